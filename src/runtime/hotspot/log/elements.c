#include "runtime/hotspot/log/elements.h"

#include "base/text.h"
#include "formats/text/log_lines.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/log/xml.h"

#include <inttypes.h>

enum {
	// Far beyond what HotSpot inlines. Deeper calls get no path, which bounds the work for
	// each.
	MAX_PATH_DEPTH = 64
};

struct hotspot_site {
	const char *method;
	int64_t bytecode;
	size_t outer_count; // Of a <parse>: how many sites were open before it.
};

struct hotspot_trap {
	const char *reason, *place;
	int64_t thread;
	bool ends_code;
};

static const char *text_of(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (!strcmp(*attributes, name))
			return attributes[1];
	return NULL;
}

static int64_t number_of(const char **attributes, const char *name)
{
	const char *text = text_of(attributes, name);
	return text && *text >= '0' && *text <= '9' ? strtoll(text, NULL, 0) : UNKNOWN_COUNT;
}

const char *hotspot_method_name(struct jit_log *log, const char *holder, const char *method)
{
	// A hidden class ends in its address, which differs between runs.
	const char *address = strstr(holder, "/0x");
	AUTO_FREE char *name =
		xasprintf("%.*s.%s", (int)(address ? (size_t)(address - holder) : strlen(holder)),
	                  holder, method);
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	return jit_log_text(log, name);
}

// From "HOLDER NAME DESCRIPTOR". Kotlin's names may hold blanks.
static struct function_name parse_method(struct jit_log *log, const char *text)
{
	AUTO_FREE char *holder = xstrdup(text);
	char *name = text_split(holder, " "), *descriptor = name ? strrchr(name, ' ') : NULL;
	if (descriptor)
		*descriptor++ = '\0';
	return (struct function_name){.name = name ? hotspot_method_name(log, holder, name)
	                                           : jit_log_text(log, text),
	                              .signature = jit_log_text(log, descriptor),
	                              .runtime = &hotspot_runtime};
}

struct jit_log *hotspot_elements_log(struct hotspot_elements *elements)
{
	if (!elements->log)
		elements->log =
			jit_logs_for(elements->logs, &hotspot_xml_log, 0, elements->file_name);
	return elements->log;
}

static void on_process(struct hotspot_elements *elements, const char **attributes)
{
	int64_t pid = number_of(attributes, "process");
	if (!elements->log && pid > 0)
		elements->log = jit_logs_for(elements->logs, &hotspot_xml_log, (uint32_t)pid,
		                             elements->file_name);
}

static const char *compiler_named(const char *text)
{
	static const char *const compilers[] = {"C1", "C2", "JVMCI"};
	for (size_t i = 0; text && i < COUNT_OF(compilers); i++)
		if (!strncasecmp(text, compilers[i], strlen(compilers[i])))
			return compilers[i];
	return NULL;
}

static void on_thread(struct hotspot_elements *elements, const char **attributes)
{
	on_process(elements, attributes);
	elements->compiler = compiler_named(text_of(attributes, "name"));
}

static void on_thread_file(struct hotspot_elements *elements, const char **attributes)
{
	struct jit_log *log = hotspot_elements_log(elements);
	const char *path = text_of(attributes, "filename");
	if (path)
		vec_push(&log->continuations, jit_log_text(log, path));
}

static uint32_t known_compilation(struct hotspot_elements *elements, const char **attributes)
{
	return id_map_get(&hotspot_elements_log(elements)->compilation_by_id,
	                  (uint64_t)number_of(attributes, "compile_id"));
}

// Finds or adds what a <task> or <nmethod> describes. NO_ID for a wrapper of native code.
static uint32_t described_compilation(struct hotspot_elements *elements, const char **attributes,
                                      const char *compiler)
{
	struct jit_log *log = hotspot_elements_log(elements);
	const char *method = text_of(attributes, "method"),
		   *kind = text_of(attributes, "compile_kind");
	int64_t id = number_of(attributes, "compile_id");
	if (!method || id <= 0 || same_text(kind, "c2n"))
		return NO_ID;
	elements->has_compilations = true;
	uint32_t *slot = id_map_slot(&log->compilation_by_id, (uint64_t)id);
	if (*slot == NO_ID) {
		*slot = jit_log_add_compilation(log, NULL, NULL);
		struct logged_compilation *added = vec_last(&log->compilations);
		added->function = parse_method(log, method);
		added->identity = hash_bytes(method, strlen(method)) | 1;
		added->id = (uint32_t)id;
	}
	struct logged_compilation *compilation = &log->compilations.items[*slot];
	if (compiler && !compilation->tier)
		compilation->tier =
			jit_log_printf(log, "%s%s", compiler, same_text(kind, "osr") ? " OSR" : "");
	return *slot;
}

static void on_code(struct hotspot_elements *elements, const char **attributes)
{
	uint32_t index = described_compilation(elements, attributes,
	                                       compiler_named(text_of(attributes, "compiler")));
	if (index == NO_ID)
		return;
	struct logged_compilation *compilation = &elements->log->compilations.items[index];
	int64_t entry = number_of(attributes, "entry");
	compilation->address = (uint64_t)MAX_OF(entry, 0);
	compilation->order = ++elements->log->clock;
}

// A trap that fired has a compile id. The same element inside a task only says that one was
// compiled.
static void on_trap(struct hotspot_elements *elements, const char **attributes)
{
	const char *reason = text_of(attributes, "reason"), *action = text_of(attributes, "action");
	elements->trapped = known_compilation(elements, attributes);
	if (elements->trapped == NO_ID || !reason) {
		elements->trapped = NO_ID;
		return;
	}
	while (elements->traps.count <= elements->trapped)
		vec_push(&elements->traps, (struct hotspot_trap){0});
	// Other threads may fall into traps of code that has ended already.
	struct hotspot_trap *trap = &elements->traps.items[elements->trapped];
	if (trap->ends_code || same_text(action, "none")) {
		elements->trapped = NO_ID;
		return;
	}
	*trap = (struct hotspot_trap){jit_log_text(elements->log, reason),
	                              .thread = number_of(attributes, "thread"),
	                              .ends_code = !same_text(action, "maybe_recompile")};
}

static void on_broken_dependency(struct hotspot_elements *elements, const char **attributes)
{
	const char *type = text_of(attributes, "type"), *witness = text_of(attributes, "witness");
	if (elements->task != NO_ID || !type)
		return;
	struct jit_log *log = hotspot_elements_log(elements);
	elements->dependency_thread = elements->writer;
	elements->broken_dependency = witness ? jit_log_printf(log, "%s, by %.*s", type,
	                                                       (int)strcspn(witness, " "), witness)
	                                      : jit_log_text(log, type);
}

// JDK 25 gives a reason (InvalidationReason in share/code/nmethod.hpp), and JDK 17 does not.
static void on_end_of_code(struct hotspot_elements *elements, const char **attributes)
{
	uint32_t index = known_compilation(elements, attributes);
	if (index == NO_ID)
		return;
	struct jit_log *log = elements->log;
	struct logged_compilation *compilation = &log->compilations.items[index];
	const char *reason = text_of(attributes, "reason");
	const struct hotspot_trap *trap =
		index < elements->traps.count ? &elements->traps.items[index] : NULL;
	int64_t thread = number_of(attributes, "thread");
	bool by_trap =
		trap && trap->reason &&
		(reason ? !!strstr(reason, "trap") : trap->ends_code || thread == trap->thread);
	compilation->end_order = ++log->clock;
	if (by_trap) {
		compilation->end_reason = jit_log_printf(log, END_DEOPTIMIZED ": %s", trap->reason);
		compilation->end_place = trap->place;
	} else if (reason && (!strcmp(reason, "not used") || strcasestr(reason, "lower level") ||
	                      strstr(reason, "replaced") || strstr(reason, "OSR invalidation") ||
	                      strstr(reason, "cold"))) {
		compilation->end_order = OUTGROWN;
	} else if (elements->broken_dependency && thread == elements->dependency_thread) {
		compilation->end_reason = jit_log_printf(
			log, END_DEOPTIMIZED ": broken assumption %s", elements->broken_dependency);
	} else if (reason) {
		compilation->end_reason = jit_log_printf(log, END_DEOPTIMIZED ": %s", reason);
	}
}

static void on_writer(struct hotspot_elements *elements, const char **attributes)
{
	elements->writer = number_of(attributes, "thread");
}

static void on_task(struct hotspot_elements *elements, const char **attributes)
{
	int64_t level = number_of(attributes, "level");
	const char *compiler = elements->compiler       ? elements->compiler
	                       : level > 0 && level < 4 ? "C1"
	                                                : NULL;
	uint32_t index = described_compilation(elements, attributes, compiler);
	struct jit_log *log = elements->log;
	elements->task =
		index != NO_ID && !log->compilations.items[index].has_decisions ? index : NO_ID;
	if (elements->task != NO_ID)
		log->compilations.items[index].has_decisions = true;
	elements->first_decision = log->decisions.count;
	elements->callee = NULL;
	elements->names.count = elements->sites.count = elements->late_sites.count = 0;
	id_map_deinit(&elements->name_by_id);
	elements->name_by_id = (struct id_map){0};
}

static const char *name_of(const struct hotspot_elements *elements, const char **attributes,
                           const char *key)
{
	uint32_t index = id_map_get(&elements->name_by_id, (uint64_t)number_of(attributes, key));
	return index == NO_ID ? NULL : elements->names.items[index];
}

static void define(struct hotspot_elements *elements, const char **attributes, const char *name)
{
	int64_t id = number_of(attributes, "id");
	if (id < 0)
		return;
	*id_map_slot(&elements->name_by_id, (uint64_t)id) = (uint32_t)elements->names.count;
	vec_push(&elements->names, name);
}

static void on_class(struct hotspot_elements *elements, const char **attributes)
{
	define(elements, attributes, jit_log_text(elements->log, text_of(attributes, "name")));
}

static void on_method(struct hotspot_elements *elements, const char **attributes)
{
	const char *holder = name_of(elements, attributes, "holder"),
		   *name = text_of(attributes, "name");
	if (holder && name)
		define(elements, attributes, hotspot_method_name(elements->log, holder, name));
}

// C2 parses a method that it inlines late after the compiled method has ended. The <jvms> elements
// just before it say where it was called.
static void on_parse(struct hotspot_elements *elements, const char **attributes)
{
	size_t outer_count = elements->sites.count;
	while (elements->late_sites.count) {
		struct hotspot_site site = elements->late_sites.items[--elements->late_sites.count];
		if (!outer_count)
			vec_push(&elements->sites, site);
	}
	vec_push(&elements->sites, (struct hotspot_site){name_of(elements, attributes, "method"),
	                                                 UNKNOWN_COUNT, outer_count});
}

static void on_bytecode(struct hotspot_elements *elements, const char **attributes)
{
	if (elements->sites.count)
		vec_last(&elements->sites)->bytecode = number_of(attributes, "bci");
}

static void on_late_inline(struct hotspot_elements *elements, const char **attributes)
{
	elements->late_sites.count = 0;
	elements->in_late_inline = true;
	elements->callee = name_of(elements, attributes, "method");
	elements->call_count = UNKNOWN_COUNT;
}

static void on_frame(struct hotspot_elements *elements, const char **attributes)
{
	int64_t bytecode = number_of(attributes, "bci");
	const char *method = text_of(attributes, "method");
	if (elements->in_late_inline)
		vec_push(&elements->late_sites,
		         (struct hotspot_site){name_of(elements, attributes, "method"), bytecode});
	if (elements->trapped != NO_ID && method) {
		const char *name = parse_method(elements->log, method).name;
		elements->traps.items[elements->trapped].place =
			bytecode < 0 ? name
				     : jit_log_printf(elements->log, "%s@%" PRId64, name, bytecode);
	}
	elements->trapped = NO_ID;
}

static void on_call(struct hotspot_elements *elements, const char **attributes)
{
	elements->callee = name_of(elements, attributes, "method");
	elements->call_count = number_of(attributes, "count");
}

static const char *current_path(struct hotspot_elements *elements)
{
	if (elements->sites.count > MAX_PATH_DEPTH)
		return NULL;
	buffer_truncate(&elements->path, 0);
	for (size_t i = elements->sites.count; i--;)
		jit_log_append_path_step(&elements->path, elements->sites.items[i].method,
		                         elements->sites.items[i].bytecode);
	return jit_log_text(elements->log, elements->path.data);
}

static void add_verdict(struct hotspot_elements *elements, const char **attributes, bool inlined)
{
	// A success outside any method body repeats the verdict on a call that was inlined late.
	if (inlined && !elements->sites.count)
		return;
	struct logged_decision *logged =
		jit_log_add_decision(elements->log, elements->task, inlined);
	struct inlining_decision *decision = &logged->decision;
	decision->reason = jit_log_text(elements->log, text_of(attributes, "reason"));
	if (!elements->sites.count) {
		decision->doubt = "it was decided late, and the log does not say for which call";
		return;
	}
	decision->callee = elements->callee;
	decision->warmup_count = elements->call_count;
	decision->caller = vec_last(&elements->sites)->method;
	decision->site = vec_last(&elements->sites)->bytecode;
	logged->path = inlined ? NULL : current_path(elements);
}

static void on_inlined(struct hotspot_elements *elements, const char **attributes)
{
	add_verdict(elements, attributes, true);
}

static void on_not_inlined(struct hotspot_elements *elements, const char **attributes)
{
	add_verdict(elements, attributes, false);
}

// C2 may start again with other settings, and then decides everything anew (the "retry" reasons in
// share/opto/c2compiler.cpp).
static void on_failure(struct hotspot_elements *elements, const char **attributes)
{
	const char *reason = text_of(attributes, "reason");
	if (reason && starts_with(reason, "retry"))
		elements->log->decisions.count = elements->first_decision;
}

static void on_task_done(struct hotspot_elements *elements, const char **attributes)
{
	elements->log->compilations.items[elements->task].abandoned =
		number_of(attributes, "success") == 0;
}

void hotspot_element_start(struct hotspot_elements *elements, const char *name,
                           const char **attributes)
{
	static const struct {
		const char *name;
		void (*start)(struct hotspot_elements *, const char **);
		bool needs_task;
	} handlers[] = {
		{"bc", on_bytecode, true},
		{"klass", on_class, true},
		{"method", on_method, true},
		{"call", on_call, true},
		{"parse", on_parse, true},
		{"inline_success", on_inlined, true},
		{"inline_fail", on_not_inlined, true},
		{"late_inline", on_late_inline, true},
		{"failure", on_failure, true},
		{"task_done", on_task_done, true},
		{"task", on_task},
		{"jvms", on_frame},
		{"writer", on_writer},
		{"nmethod", on_code},
		{"uncommon_trap", on_trap},
		{"dependency_failed", on_broken_dependency},
		{"make_not_entrant", on_end_of_code},
		{"hotspot_log", on_process},
		{"start_compile_thread", on_thread},
		{"thread_logfile", on_thread_file},
	};
	for (size_t i = 0; i < COUNT_OF(handlers); i++) {
		if (*name != *handlers[i].name || strcmp(name, handlers[i].name) != 0)
			continue;
		if (!handlers[i].needs_task || elements->task != NO_ID)
			handlers[i].start(elements, attributes);
		return;
	}
}

void hotspot_element_end(struct hotspot_elements *elements, const char *name)
{
	if (!strcmp(name, "parse") && elements->sites.count)
		elements->sites.count = vec_last(&elements->sites)->outer_count;
	else if (!strcmp(name, "late_inline"))
		elements->in_late_inline = false;
	else if (!strcmp(name, "task"))
		elements->task = NO_ID;
	else if (!strcmp(name, "uncommon_trap"))
		elements->trapped = NO_ID;
}

void hotspot_elements_deinit(struct hotspot_elements *elements)
{
	id_map_deinit(&elements->name_by_id);
	vec_deinit(&elements->names);
	vec_deinit(&elements->sites);
	vec_deinit(&elements->late_sites);
	vec_deinit(&elements->traps);
	buffer_deinit(&elements->path);
}
