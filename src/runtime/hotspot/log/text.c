#include "runtime/hotspot/log/text.h"

#include "formats/text/unread_lines.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/log/elements.h"
#include "runtime/hotspot/log/text_line.h"
#include "runtime/hotspot/log/unfold.h"

#include <ctype.h>

#define REFUSAL "failed to inline: "

enum {
	MAX_DEPTH = 64,
	// In columns. With tiers, headings have a level and all calls are one step further in.
	DEPTH_STEP = 2,
	TOP_COLUMN = 28,
	TOP_AFTER_METHOD = 3,
	LEVEL_TO_METHOD = 8,
	// A call "misfits" if its indentation fits no caller. Compilers that print at the same time
	// cause a few misfits, and seldom any if compilations block. A filtered log has more.
	CALLS_PER_MISFIT = 10,
	BLOCKING_CALLS_PER_MISFIT = 200,
};

struct printed_call {
	size_t column;
	const char *callee;
	int64_t bytecode;
	uint32_t size; // Of the callee's bytecode; 0 if it was refused, and so holds no calls.
	bool reaches_root; // Its caller is known, and so on up to the compilation.
};

static bool hotspot_text_recognise(const char *line)
{
	struct printed_line parts;
	return printed_line_parse(line, &parts);
}

static const char *name_in(struct jit_log *log, const struct printed_line *parts)
{
	AUTO_FREE char *holder = xstrndup(parts->method, (size_t)(parts->size - parts->method));
	char *method = text_split(holder, "::");
	text_split(method, " @ ");
	return hotspot_method_name(log, holder, method);
}

// JDK 25 says why: "made not entrant: uncommon trap".
static void end_compilation(struct jit_log *log, struct logged_compilation *compilation,
                            const char *message)
{
	const char *cause = text_after(message, ": ");
	compilation->end_order = ++log->clock;
	if (cause && (starts_with(cause, "uncommon trap") ||
	              starts_with(cause, "marked for deoptimization")))
		compilation->end_reason = jit_log_printf(log, END_DEOPTIMIZED ": %s", cause);
}

static uint32_t size_in(const struct printed_line *parts)
{
	return (uint32_t)strtoul(parts->size + strlen(" ("), NULL, 10);
}

// -Xlog prints no time before the id, so a second number may be the id or the level.
static uint32_t id_in(const struct printed_line *parts, char **flags)
{
	char *end;
	unsigned long first = strtoul(parts->start, flags, 10), second = strtoul(*flags, &end, 10);
	if (end == *flags || (end - 1 + LEVEL_TO_METHOD == parts->method && second <= 4))
		return (uint32_t)first;
	*flags = end;
	return (uint32_t)second;
}

static void forget_callers(struct hotspot_text *text)
{
	text->calls.count = 0;
	text->follows_own_heading = false;
}

static void count_id(struct hotspot_text *text, uint32_t id)
{
	text->lowest_id = text->id_count++ ? MIN_OF(text->lowest_id, id) : id;
	text->highest_id = MAX_OF(text->highest_id, id);
}

// Not every JDK pads the time, and a paste may be indented, so two columns are possible.
static void expect_calls(struct hotspot_text *text, const struct printed_line *parts,
                         bool has_level)
{
	size_t column = TOP_COLUMN + (has_level ? DEPTH_STEP : 0);
	size_t blanks = strspn(parts->start, " \t");
	text->top_column =
		MAX_OF(column, (size_t)(parts->method - parts->start) + TOP_AFTER_METHOD);
	text->indented_top_column = blanks + column;
	text->top_size = size_in(parts);
}

static void add_heading(struct hotspot_text *text, const struct printed_line *parts)
{
	struct jit_log *log = text->log;
	char *flags;
	uint32_t id = id_in(parts, &flags);
	// A class's name may start with digits, which are no id.
	if (flags > parts->method)
		return;
	size_t flag_count = (size_t)(parts->method - flags);
	uint32_t known = id_map_get(&log->compilation_by_id, id);
	if (known != NO_ID && starts_with(parts->message, "made not entrant"))
		end_compilation(log, &log->compilations.items[known], parts->message);
	// The code that a compilation replaces may end between its heading and its calls.
	if (starts_with(parts->message, "made ") && !text->calls.count)
		return;
	forget_callers(text);
	if (known != NO_ID && starts_with(parts->message, "COMPILE SKIPPED"))
		log->compilations.items[known].abandoned = true;
	if (id && (!*parts->message || memchr(flags, 'n', flag_count)))
		count_id(text, id);
	if (!id || *parts->message || memchr(flags, 'n', flag_count))
		return;

	// Without tiers there is no level, and the compiler is C2 on all but 32-bit client VMs.
	const char *level = flags + strcspn(flags, "123");
	const char *tier = jit_log_printf(log, "%s%s", level < parts->method ? "C1" : "C2",
	                                  memchr(flags, '%', flag_count) ? " OSR" : "");
	*id_map_slot(&log->compilation_by_id, id) =
		jit_log_add_compilation(log, name_in(log, parts), tier);
	struct logged_compilation *compilation = vec_last(&log->compilations);
	compilation->id = id;
	compilation->order = ++log->clock;
	// The line has no signature, so overloads are told apart by their size.
	compilation->identity = hash_mix((uintptr_t)compilation->function.name, size_in(parts)) | 1;
	text->follows_own_heading = memchr(flags, 'b', flag_count);
	text->blocking_count += text->follows_own_heading;
	expect_calls(text, parts, flags + strcspn(flags, "01234") < parts->method);
}

// JDK 21 and earlier do not mark a refusal with "failed to inline", so only the wording tells. The
// phrases are from share/opto/{bytecodeInfo,callGenerator}.cpp and share/c1/c1_GraphBuilder.cpp.
static const char *const successes[] = {"inline ",
                                        "accessor",
                                        "intrinsic",
                                        "(intrinsic",
                                        "force inline",
                                        "late inline succeeded",
                                        "many throws",
                                        "force (incremental)",
                                        NULL};

static bool is_success(const char *message)
{
	// JDK 25 prints a call's verdicts on one line, and one that was put off may succeed later.
	return !strcmp(message, "inline") || after_any_prefix(message, successes) ||
	       strstr(message, "late inline succeeded");
}

// The message stops before it tells the verdict, or another thread's line has taken its place.
static bool is_broken(const char *message)
{
	if (!*message || is_success(message))
		return false;
	for (const char *const *success = successes; *success; success++)
		if (starts_with(*success, message))
			return true;
	return starts_with(REFUSAL, message) || isdigit((unsigned char)*message) ||
	       printed_line_starts(message);
}

static const char *path_of(struct hotspot_text *text, const char *root)
{
	buffer_truncate(&text->path, 0);
	for (size_t i = text->calls.count; i--;)
		jit_log_append_path_step(&text->path, i ? text->calls.items[i - 1].callee : root,
		                         text->calls.items[i].bytecode);
	return jit_log_text(text->log, text->path.data);
}

// The method that the call is in, or NULL. Afterwards `calls` holds only the calls through which
// that method was inlined.
static const char *find_caller(struct hotspot_text *text, const char *root,
                               struct printed_call *call)
{
	size_t outermost = text->calls.count ? text->calls.items[0].column : call->column;
	while (text->calls.count &&
	       (vec_last(&text->calls)->column >= call->column || text->calls.count >= MAX_DEPTH))
		text->calls.count--;
	const struct printed_call *outer = text->calls.count ? vec_last(&text->calls) : NULL;
	if (!outer && !root)
		return NULL;
	bool fits = outer ? outer->column + DEPTH_STEP == call->column && outer->size &&
	                            call->bytecode < outer->size
	                  : call->column == outermost && call->bytecode < text->top_size &&
	                            (call->column <= text->top_column ||
	                             call->column == text->indented_top_column);
	text->misfits += !fits;
	if (!fits)
		return NULL;
	call->reaches_root = !outer || outer->reaches_root;
	return outer ? outer->callee : root;
}

static void add_call(struct hotspot_text *text, const struct printed_line *parts)
{
	struct jit_log *log = text->log;
	// JDK 8 prints no message where C1 inlines.
	bool is_inlined = !*parts->message || is_success(parts->message);
	struct printed_call call = {(size_t)(parts->at_sign - parts->start), name_in(log, parts),
	                            strtoll(parts->at_sign + 1, NULL, 10),
	                            is_inlined ? size_in(parts) : 0};
	call.bytecode = MAX_OF(call.bytecode, UNKNOWN_COUNT);
	uint32_t compilation =
		text->follows_own_heading ? (uint32_t)log->compilations.count - 1 : NO_ID;
	const char *root =
		compilation == NO_ID ? NULL : log->compilations.items[compilation].function.name;
	const char *caller = find_caller(text, root, &call);
	vec_push(&text->calls, call);
	text->call_count++;
	if (!*parts->message)
		return;

	const char *refusal = text_after(parts->message, REFUSAL);
	struct logged_decision *logged = jit_log_add_decision(log, compilation, is_inlined);
	logged->decision.caller = caller;
	logged->decision.callee = call.callee;
	logged->decision.site = call.bytecode;
	logged->decision.reason = jit_log_text(log, refusal ? refusal : parts->message);
	if (root) {
		logged->path = call.reaches_root ? path_of(text, root) : NULL;
		return;
	}
	logged->decision.doubt =
		"compilers print at the same time, so the heading may be another's";
	jit_log_note(log, "-XX:+PrintInlining tells the compilation only with -Xbatch and "
	                  "-XX:+PrintCompilation; -XX:+LogCompilation always does.");
}

bool hotspot_text_add_line(struct hotspot_text *text, const char *line)
{
	struct printed_line parts;
	if (printed_line_parse(line, &parts) && !(parts.at_sign && is_broken(parts.message))) {
		(parts.at_sign ? add_call : add_heading)(text, &parts);
		return true;
	}
	if (printed_line_is_type_profile(line) || line_is_filler(line))
		return true;
	// A broken line may have been a heading or a caller. grep's "--" and "..." mark a gap.
	if (printed_line_starts(line) || !line[strspn(line, " -.[]")])
		forget_callers(text);
	return false;
}

// Blocking compilations are numbered without gaps, and print one at a time.
static bool lacks_lines(const struct hotspot_text *text)
{
	uint64_t id_span = (uint64_t)text->highest_id - text->lowest_id + 1;
	if (!text->blocking_count)
		return text->misfits * CALLS_PER_MISFIT > text->call_count;
	return text->misfits * BLOCKING_CALLS_PER_MISFIT > text->call_count ||
	       id_span * 3 > (uint64_t)text->id_count * 4;
}

// If lines are missing, a call's indentation may fit the wrong caller, so all callers are dropped.
static void drop_callers(struct hotspot_text *text, const char *name)
{
	vec_each(logged, &text->log->decisions) {
		logged->decision.caller = logged->path = NULL;
		logged->decision.compilation = NO_ID;
		logged->decision.doubt = "the log lacks lines, so the caller is unknown";
	}
	jit_log_warn(text->log,
	             "%s: lines are missing or out of order, as after grep, so no call's caller is "
	             "known; give the whole log, and narrow it with -f or --reason",
	             name);
}

void hotspot_text_deinit(struct hotspot_text *text)
{
	vec_deinit(&text->calls);
	buffer_deinit(&text->path);
}

static struct error *hotspot_text_read(const struct input_file *file, struct jit_logs *logs)
{
	CLEANUP(hotspot_text_deinit)
	struct hotspot_text text = {.log = jit_logs_for(logs, &hotspot_text_log, 0, file->name)};
	CLEANUP(unfolded_lines_deinit) struct unfolded_lines lines;
	unfolded_lines_init(&lines, file);
	struct unread_lines unread = {0};
	while (unfolded_lines_next(&lines)) {
		const char *line = buffer_text(&lines.text);
		if (hotspot_text_add_line(&text, line))
			continue;
		if (lines.is_unended && strpbrk(line, "@:"))
			jit_log_warn(
				text.log,
				"%s, line %zu: is cut short; the last compilations may be missing",
				file->name, lines.number);
		else
			unread_lines_add(&unread, lines.number);
	}
	if (unread.count)
		jit_log_warn(text.log, UNREAD_LINES_FORMAT,
		             UNREAD_LINES_ARGUMENTS(file->name, unread, "a compilation or a call"));
	if (text.call_count && lacks_lines(&text))
		drop_callers(&text, file->name);
	return NULL;
}

const struct log_kind hotspot_text_log = {"HotSpot PrintInlining", &hotspot_runtime,
                                          .has_line = hotspot_text_recognise,
                                          .read = hotspot_text_read};
