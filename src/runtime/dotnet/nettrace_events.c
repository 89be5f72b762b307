#include "runtime/dotnet/nettrace_events.h"

#include "base/text.h"

// Events are declared in src/coreclr/vm/ClrEtwAll.man of dotnet/runtime, .NET 8 and 10.
enum {
	EVENT_METHOD_LOAD = 143,
	EVENT_JITTING_STARTED = 145,
	EVENT_INLINED = 185,
	EVENT_IL_MAP = 190,
	EVENT_NOT_INLINED = 192,
};

enum {
	LOAD_IS_DYNAMIC = 0x1,
	LOAD_IS_JITTED = 0x8,
	LOAD_TIER_SHIFT = 7,
};

// The JIT gives this reason both for the NoInlining attribute and for a callee that it has refused
// before, for a reason that holds for every caller.
#define REMEMBERED_REASON "noinline per IL/cached result"

struct jit_thread {
	uint32_t open, loaded; // Compilations, or NO_ID.
};

struct jit_start {
	uint64_t time;
	uint32_t compilation;
};

struct method {
	struct cursor type, name, signature;
};

struct cursor cursor_wide_string(struct cursor *c)
{
	size_t left = cursor_left(c), length = 0;
	while (length + 2 <= left && (c->data[c->pos + length] | c->data[c->pos + length + 1]))
		length += 2;
	struct cursor text = cursor_slice(c, length);
	cursor_take(c, 2);
	return text;
}

static void append_wide(struct buffer *out, struct cursor text)
{
	while (cursor_left(&text)) {
		uint32_t unit = cursor_u16(&text);
		struct cursor ahead = text;
		uint32_t low = unit >> 10 == 0x36 ? cursor_u16(&ahead) : 0;
		if (low >> 10 == 0x37) {
			unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
			text = ahead;
		}
		utf8_append(out, unit >> 11 == 0x1b ? REPLACEMENT_CHARACTER : unit);
	}
}

static struct method read_method(struct cursor *c)
{
	struct method method;
	method.type = cursor_wide_string(c);
	method.name = cursor_wide_string(c);
	method.signature = cursor_wide_string(c);
	return method;
}

static const char *text_of(struct jit_events *events, struct cursor text)
{
	buffer_truncate(&events->text, 0);
	append_wide(&events->text, text);
	return jit_log_text(events->log, buffer_text(&events->text));
}

static const char *name_of(struct jit_events *events, const struct method *method)
{
	buffer_truncate(&events->text, 0);
	append_wide(&events->text, method->type);
	buffer_puts(&events->text, "::");
	append_wide(&events->text, method->name);
	return jit_log_text(events->log, events->text.data);
}

static const char *parameters_of(struct jit_events *events, const struct method *method)
{
	// It reads "int32  (int32)".
	const char *parameters = strstr(text_of(events, method->signature), "  (");
	return parameters ? parameters + 2 : NULL;
}

static uint32_t add_compilation(struct jit_events *events, struct jit_thread *thread,
                                uint64_t method_id, const struct method *method)
{
	struct jit_log *log = events->log;
	uint32_t index = jit_log_add_compilation(log, name_of(events, method), NULL);
	log->compilations.items[index].function.signature = parameters_of(events, method);
	log->compilations.items[index].identity = method_id;
	vec_push(&events->outer, thread->open);
	return thread->open = index;
}

static void on_start(struct jit_events *events, struct jit_thread *thread, struct cursor *c)
{
	uint64_t method_id = cursor_u64(c);
	cursor_take(c, 16);
	struct method method = read_method(c);
	if (!c->overrun)
		add_compilation(events, thread, method_id, &method);
}

// Compilations nest on a thread. One that fails gets no load event, so the search skips over it.
static uint32_t find_open(struct jit_events *events, struct jit_thread *thread, uint64_t method_id)
{
	enum {
		MAX_NESTING = 16
	};
	uint32_t index = thread->open;
	for (int depth = 0; index != NO_ID && depth < MAX_NESTING; depth++) {
		if (events->log->compilations.items[index].identity == method_id)
			return index;
		index = events->outer.items[index];
	}
	return NO_ID;
}

static void on_load(struct jit_events *events, struct jit_thread *thread, struct cursor *c)
{
	// As the jitdump's symbols spell them.
	static const char *const tiers[] = {NULL,
	                                    "MinOptJitted",
	                                    "Optimized",
	                                    "QuickJitted",
	                                    "OptimizedTier1",
	                                    "OptimizedTier1OSR",
	                                    "InstrumentedTier",
	                                    "InstrumentedTierOptimized"};
	uint64_t method_id = cursor_u64(c);
	cursor_u64(c);
	uint64_t address = cursor_u64(c);
	uint32_t size = cursor_u32(c);
	cursor_u32(c);
	uint32_t flags = cursor_u32(c);
	struct method method = read_method(c);
	uint32_t index = find_open(events, thread, method_id);
	if (c->overrun || (index == NO_ID && !(flags & (LOAD_IS_JITTED | LOAD_IS_DYNAMIC))))
		return;
	if (index == NO_ID)
		index = add_compilation(events, thread, method_id, &method);
	struct logged_compilation *compilation = &events->log->compilations.items[index];
	compilation->tier = tiers[flags >> LOAD_TIER_SHIFT & 7];
	compilation->address = address;
	compilation->size = size;
	thread->open = events->outer.items[index];
	thread->loaded = index;
}

static int by_offset(const void *left, const void *right)
{
	const struct bytecode_offset *a = left, *b = right;
	return a->offset != b->offset ? COMPARE(a->offset, b->offset)
	                              : COMPARE(a->bytecode, b->bytecode);
}

static void on_il_map(struct jit_events *events, const struct jit_thread *thread, struct cursor *c)
{
	struct jit_log *log = events->log;
	uint64_t method_id = cursor_u64(c);
	cursor_u64(c);
	bool is_cold_part = cursor_u8(c);
	uint32_t count = cursor_u16(c);
	struct cursor bytecodes = cursor_slice(c, 4 * count), offsets = cursor_slice(c, 4 * count);
	if (c->overrun || !count || is_cold_part || thread->loaded == NO_ID)
		return;
	struct logged_compilation *compilation = &log->compilations.items[thread->loaded];
	// A long map comes in several events.
	if (!compilation->bytecode_count)
		compilation->first_bytecode = (uint32_t)log->bytecodes.count;
	if (compilation->identity != method_id ||
	    compilation->first_bytecode + compilation->bytecode_count != log->bytecodes.count)
		return;
	compilation->bytecode_count += count;
	while (count--)
		vec_push(&log->bytecodes,
		         (struct bytecode_offset){cursor_u32(&offsets),
		                                  (int32_t)cursor_u32(&bytecodes)});
}

static void on_decision(struct jit_events *events, const struct jit_thread *thread, bool inlined,
                        struct cursor *c)
{
	struct jit_log *log = events->log;
	struct method root = read_method(c), caller = read_method(c), callee = read_method(c);
	bool holds_for_all = !inlined && cursor_u32(c);
	struct cursor reason = inlined ? (struct cursor){0} : cursor_wide_string(c);
	if (c->overrun)
		return;
	struct inlining_decision *decision =
		&jit_log_add_decision(log, thread->open, inlined)->decision;
	if (thread->open == NO_ID) {
		decision->root = name_of(events, &root);
		decision->doubt = "the trace lacks the start of this compilation";
	}
	decision->caller = name_of(events, &caller);
	// An indirect call has no callee.
	const char *name = name_of(events, &callee);
	decision->callee = strcmp(name, "<null>::<null>") != 0 ? name : NULL;
	if (inlined) {
		vec_push(&events->callees, NULL);
		return;
	}
	decision->reason = text_of(events, reason);
	vec_last(&log->decisions)->callee_mark = parameters_of(events, &callee);
	const char *key = jit_log_printf(log, "%s %s", name, text_of(events, callee.signature));
	vec_push(&events->callees, key);
	if (holds_for_all && strcmp(decision->reason, REMEMBERED_REASON) != 0)
		*string_map_slot(&events->verdict_by_callee, key, strlen(key)) =
			(uint32_t)log->decisions.count - 1;
}

static struct jit_thread *thread_of(struct jit_events *events, uint64_t id)
{
	uint32_t *slot = id_map_slot(&events->thread_by_id, id);
	if (*slot == NO_ID) {
		*slot = (uint32_t)events->threads.count;
		vec_push(&events->threads, (struct jit_thread){NO_ID, NO_ID});
	}
	return &events->threads.items[*slot];
}

bool jit_events_add(struct jit_events *events, uint32_t event_id, uint64_t thread_id,
                    struct cursor payload, uint64_t time)
{
	struct jit_thread *thread = thread_of(events, thread_id);
	size_t known = events->log->compilations.count;
	if (event_id == EVENT_JITTING_STARTED)
		on_start(events, thread, &payload);
	else if (event_id == EVENT_METHOD_LOAD)
		on_load(events, thread, &payload);
	else if (event_id == EVENT_IL_MAP)
		on_il_map(events, thread, &payload);
	else if (event_id == EVENT_INLINED || event_id == EVENT_NOT_INLINED)
		on_decision(events, thread, event_id == EVENT_INLINED, &payload);
	if (events->log->compilations.count > known)
		vec_push(&events->starts, (struct jit_start){time, (uint32_t)known});
	return !payload.overrun;
}

static int by_time(const void *left, const void *right)
{
	const struct jit_start *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time)
	                          : COMPARE(a->compilation, b->compilation);
}

// The file is in time order only within each thread.
static void order_compilations(struct jit_events *events)
{
	struct jit_log *log = events->log;
	vec_sort(&events->starts, by_time);
	vec_each(start, &events->starts) {
		struct logged_compilation *compilation =
			&log->compilations.items[start->compilation];
		compilation->id = compilation->order = ++log->clock;
		compilation->abandoned = !compilation->address;
		if (compilation->bytecode_count)
			sort_items(&log->bytecodes.items[compilation->first_bytecode],
			           compilation->bytecode_count, sizeof(struct bytecode_offset),
			           by_offset);
	}
}

void jit_events_finish(struct jit_events *events)
{
	struct jit_log *log = events->log;
	order_compilations(events);
	for (size_t i = 0; i < log->decisions.count; i++) {
		struct inlining_decision *decision = &log->decisions.items[i].decision;
		const char *key = events->callees.items[i];
		uint32_t first =
			same_text(decision->reason, REMEMBERED_REASON)
				? string_map_get(&events->verdict_by_callee, key, strlen(key))
				: NO_ID;
		if (first != NO_ID)
			decision->first_reason = log->decisions.items[first].decision.reason;
	}
	if (log->decisions.count)
		jit_log_note(log,
		             ".NET logs no call site, and for most calls within inlined code it "
		             "gives the root as the caller.");
}

void jit_events_deinit(struct jit_events *events)
{
	id_map_deinit(&events->thread_by_id);
	vec_deinit(&events->threads);
	vec_deinit(&events->outer);
	vec_deinit(&events->starts);
	vec_deinit(&events->callees);
	string_map_deinit(&events->verdict_by_callee);
	buffer_deinit(&events->text);
}
