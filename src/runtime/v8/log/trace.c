// An inlining line names no compilation. It belongs to the one whose "[compiling" and "[completed"
// lines enclose it, which is certain only while a single one of that compiler is open.
#include "base/text.h"
#include "formats/text/log_lines.h"
#include "runtime/v8/log/lines.h"

#include <ctype.h>

enum {
	// V8 runs far fewer compilations at once. Any beyond these were dropped without a message.
	MAX_OPEN = 64
};

static const char turbofan[] = "TurboFan", maglev[] = "Maglev";

struct js_function {
	const char *name; // NULL if the line has none.
	uint64_t identity; // The address of its SharedFunctionInfo.
	char *rest; // Of the line; NULL if it stops early.
};

static const char *function_name(struct jit_log *log, const char *name)
{
	name += *name == ' ';
	return *name ? jit_log_text(log, name) : "(anonymous)";
}

// "<JSFunction NAME (sfi = 0x..)>", with " <SCRIPT>" after the name under --trace-file-names.
static struct js_function read_closure(struct jit_log *log, char *text)
{
	char *name = text_after(text, "<JSFunction"), *address = text_split(name, " (sfi = ");
	if (!address)
		return (struct js_function){0};
	if (ends_with(name, ">"))
		text_split(name, " <");
	return (struct js_function){function_name(log, name), strtoull(address, NULL, 16),
	                            text_after(address, ")>")};
}

// "0x.. <SharedFunctionInfo NAME>", in which `end` stands for the last bracket.
static struct js_function read_shared(struct jit_log *log, char *text, const char *end)
{
	char *name = text_after(text, " <SharedFunctionInfo"), *rest = text_split(name, end);
	if (!rest)
		return (struct js_function){0};
	char *address = name - strlen(" <SharedFunctionInfo");
	while (address > text && isxdigit((unsigned char)address[-1]))
		address--;
	return (struct js_function){function_name(log, name), strtoull(address, NULL, 16), rest};
}

static const char *compiler_in(const char *text)
{
	return strstr(text, "MAGLEV") ? maglev : strstr(text, "TURBOFAN") ? turbofan : NULL;
}

static bool is_by(const struct logged_compilation *compilation, const char *compiler)
{
	return starts_with(compilation->tier, compiler);
}

static uint64_t function_key(uint64_t identity, const char *compiler)
{
	return hash_mix(identity, compiler == maglev);
}

static uint32_t add_compilation(struct v8_trace *trace, const struct js_function *function,
                                const char *compiler, bool is_osr)
{
	struct jit_log *log = trace->log;
	uint32_t index = jit_log_add_compilation(
		log, function->name, jit_log_printf(log, "%s%s", compiler, is_osr ? " OSR" : ""));
	log->compilations.items[index].identity = function->identity;
	return index;
}

static bool on_start(struct v8_trace *trace, char *line)
{
	struct js_function function = read_closure(trace->log, line);
	if (!function.rest)
		return false;
	const char *compiler = compiler_in(function.rest);
	if (!compiler)
		return true;
	if (trace->open.count == MAX_OPEN)
		trace->open.items[0] = trace->open.items[--trace->open.count];
	vec_push(&trace->open,
	         add_compilation(trace, &function, compiler, strstr(function.rest, " OSR")));
	return true;
}

// Removes the compilation that this line ends from the open ones. The collector may have moved the
// function since the compilation started, so a match by name is accepted too.
static uint32_t take_open(struct v8_trace *trace, const struct js_function *function,
                          const char *compiler)
{
	bool is_osr = strstr(function->rest, " OSR");
	uint32_t *best = NULL;
	int best_score = -1;
	vec_each(index, &trace->open) {
		const struct logged_compilation *open = &trace->log->compilations.items[*index];
		int score = 2 * (open->identity == function->identity) +
		            (tier_is_osr(open->tier) == is_osr);
		if (is_by(open, compiler) && same_text(open->function.name, function->name) &&
		    score > best_score) {
			best = index;
			best_score = score;
		}
	}
	if (!best)
		return NO_ID;
	uint32_t index = *best;
	*best = trace->open.items[--trace->open.count];
	return index;
}

static bool on_completed(struct v8_trace *trace, char *line)
{
	struct jit_log *log = trace->log;
	struct js_function function = read_closure(log, line);
	const char *compiler = function.rest ? compiler_in(function.rest) : NULL;
	if (!compiler)
		return function.rest;
	uint32_t index = take_open(trace, &function, compiler);
	if (index == NO_ID)
		index = add_compilation(trace, &function, compiler, strstr(function.rest, " OSR"));
	log->compilations.items[index].identity = function.identity;
	log->compilations.items[index].order = ++log->clock;
	uint32_t *latest =
		id_map_slot(&trace->latest_by_function, function_key(function.identity, compiler));
	while (trace->earlier.count <= index)
		vec_push(&trace->earlier, NO_ID);
	trace->earlier.items[index] = *latest;
	*latest = index;
	return true;
}

static bool on_aborted(struct v8_trace *trace, char *line)
{
	struct js_function function = read_closure(trace->log, line);
	const char *compiler = function.rest ? compiler_in(function.rest) : NULL;
	uint32_t index = compiler ? take_open(trace, &function, compiler) : NO_ID;
	if (index != NO_ID)
		trace->log->compilations.items[index].abandoned = true;
	return function.rest;
}

// Finds the compilation that was deoptimised. Its "opt id" numbers all compilations from 0, which
// is its index if the trace is whole. Otherwise it is the function's latest that has not ended.
static struct logged_compilation *find_deoptimized(struct v8_trace *trace,
                                                   const struct js_function *function,
                                                   const char *compiler, const char *opt_id)
{
	struct jit_log *log = trace->log;
	uint64_t id = opt_id ? strtoull(opt_id, NULL, 10) : UINT64_MAX;
	if (id < log->compilations.count && is_by(&log->compilations.items[id], compiler) &&
	    same_text(log->compilations.items[id].function.name, function->name))
		return &log->compilations.items[id];
	uint64_t key = hash_mix(function_key(function->identity, compiler), id);
	uint32_t *known = id_map_slot(&log->compilation_by_id, key);
	if (*known != NO_ID)
		return &log->compilations.items[*known];

	uint32_t live = 0, index = id_map_get(&trace->latest_by_function,
	                                      function_key(function->identity, compiler));
	for (int step = 0; index != NO_ID && step < MAX_OPEN; step++) {
		if (!log->compilations.items[index].end_reason && !live++)
			*known = index;
		index = trace->earlier.items[index];
	}
	if (!live)
		*known = add_compilation(trace, function, compiler, false);
	if (live > 1)
		jit_log_note(log, "The trace is not whole, so where a function had several "
		                  "compilations, a deoptimisation is taken to be of the latest.");
	return &log->compilations.items[*known];
}

// [bailout (kind: K, reason: R): begin. deoptimizing F, <Code T>, opt id N, bytecode offset N, ...
static bool on_bailout(struct v8_trace *trace, char *line)
{
	struct jit_log *log = trace->log;
	char *reason = text_after(line, "reason: ");
	struct js_function function = read_closure(log, text_split(reason, "): begin."));
	const char *compiler = function.rest ? compiler_in(function.rest) : NULL;
	trace->has_bailout = false;
	if (!compiler || v8_reason_keeps_code(reason))
		return function.rest;
	struct logged_compilation *compilation =
		find_deoptimized(trace, &function, compiler, text_after(function.rest, "opt id "));
	const char *pc = text_after(function.rest, ", pc "),
		   *bytecode = text_after(function.rest, "bytecode offset ");
	if (pc && ends_with(pc, "]"))
		compilation->inner_address = strtoull(pc, NULL, 16);
	if (compilation->end_reason)
		return true;
	compilation->end_reason = jit_log_printf(log, END_DEOPTIMIZED ": %s", reason);
	if (bytecode && strchr(bytecode, ','))
		compilation->end_place =
			jit_log_printf(log, "bytecode %ld", strtol(bytecode, NULL, 10));
	trace->has_bailout = true;
	trace->bailout = (uint32_t)(compilation - log->compilations.items);
	return true;
}

// --trace-deopt-verbose follows a bailout with ";;; deoptimize at <PLACE>".
static bool on_bailout_place(struct v8_trace *trace, char *line)
{
	char *place = text_after(line, "<");
	if (trace->has_bailout && text_split(place, ">"))
		trace->log->compilations.items[trace->bailout].end_place =
			jit_log_text(trace->log, path_base_name(place));
	return true;
}

// [marking dependent code 0x.. <Code T> (0x.. <SharedFunctionInfo F>) (opt id N) ..., reason: R]
static bool on_invalidated(struct v8_trace *trace, char *line)
{
	const char *compiler = compiler_in(line);
	struct js_function function = read_shared(trace->log, line, ">)");
	char *reason = text_after(function.rest, "reason: ");
	if (!compiler || !reason || !ends_with(reason, "]"))
		return false;
	reason[strlen(reason) - 1] = '\0';
	struct logged_compilation *compilation =
		find_deoptimized(trace, &function, compiler, text_after(function.rest, "opt id "));
	if (!compilation->end_reason)
		compilation->end_reason =
			jit_log_printf(trace->log, END_DEOPTIMIZED ": %s", reason);
	return true;
}

// `root` is NULL unless the line names it. No reason means inlined.
static void add_decision(struct v8_trace *trace, const char *compiler, const char *root,
                         struct js_function callee, const char *reason)
{
	struct jit_log *log = trace->log;
	uint32_t compilation = NO_ID, candidates = 0;
	vec_each(index, &trace->open) {
		const struct logged_compilation *open = &log->compilations.items[*index];
		if (is_by(open, compiler) && (!root || same_text(root, open->function.name)))
			compilation = candidates++ ? NO_ID : *index;
	}
	struct inlining_decision *decision =
		&jit_log_add_decision(log, compilation, !reason)->decision;
	decision->root = root ? root : UNKNOWN_ROOT;
	decision->tier = compiler;
	decision->callee = callee.name;
	vec_last(&log->decisions)->callee_identity = callee.identity;
	decision->reason = jit_log_text(log, reason);
	if (compilation == NO_ID)
		decision->doubt =
			candidates ? "several compilations were under way; "
				     "--no-concurrent-recompilation keeps them apart"
				   : "no compilation had started; --trace-opt tells of them, "
				     "if it goes to the same file";
}

static bool on_considered(struct v8_trace *trace, char *line)
{
	struct js_function callee = read_shared(trace->log, line, ">}");
	trace->considered = callee.name;
	trace->considered_identity = callee.identity;
	return true;
}

// Node 20 prints the number of a reason that later versions spell out (enum Inlineability in
// src/objects/shared-function-info.h, V8 11.6).
static const char *spelled_reason(struct jit_log *log, const char *reason)
{
	static const char *const reasons[] = {
		"has no script",           "needs binary coverage",    "is builtin",
		"is not user code",        "has no bytecode",          "exceeds bytecode limit",
		"may contain breakpoints", "has optimization disabled"};
	size_t number = (size_t)(*reason - '0');
	return number < COUNT_OF(reasons) && !reason[1]
	               ? jit_log_printf(log, "%s (reason: %s)", reasons[number], reason)
	               : reason;
}

// "Cannot consider F for inlining (reason: R)". "Not considering" may stand for the first two
// words, and "reason: " may be missing.
static bool on_unfit(struct v8_trace *trace, char *line)
{
	char *reason = text_split(line, " for inlining (");
	if (!reason || !ends_with(reason, ")"))
		return false;
	reason[strlen(reason) - 1] = '\0';
	reason += starts_with(reason, "reason: ") ? strlen("reason: ") : 0;
	add_decision(trace, turbofan, NULL, read_shared(trace->log, line, ">}"),
	             spelled_reason(trace->log, reason));
	return true;
}

// Not considering call site #N:OP, because [of] R
static bool on_site_refused(struct v8_trace *trace, char *line)
{
	const char *reason = text_after(line, ", because ");
	if (reason)
		add_decision(trace, turbofan, NULL,
		             (struct js_function){trace->considered, trace->considered_identity},
		             reason + (starts_with(reason, "of ") ? strlen("of ") : 0));
	return reason;
}

// Inlining F into ROOT, or Not inlining F into ROOT because R
static bool on_verdict(struct v8_trace *trace, char *line)
{
	bool inlined = *line == 'I';
	struct js_function callee = read_shared(trace->log, line, ">}");
	struct js_function root = read_shared(trace->log, callee.rest, ">}");
	const char *reason = inlined ? NULL : text_after(root.rest, " because ");
	if (!root.rest || (!inlined && !reason))
		return false;
	add_decision(trace, turbofan, root.name, callee, reason);
	return true;
}

static bool on_maglev_refusal(struct v8_trace *trace, char *line)
{
	struct js_function callee = read_shared(trace->log, line, ">}: ");
	if (callee.rest)
		add_decision(trace, maglev, NULL, callee, callee.rest);
	return callee.rest;
}

static bool on_maglev_inlined(struct v8_trace *trace, char *line)
{
	char *end = strrchr(line, '>');
	if (end)
		*end = '\n';
	struct js_function callee = read_shared(trace->log, line, "\n");
	if (callee.rest)
		add_decision(trace, maglev, NULL, callee, NULL);
	return callee.rest;
}

static bool on_other(struct v8_trace *trace, char *line)
{
	return true;
}

// The first that matches is taken.
static const struct line_kind {
	const char *start;
	bool (*read)(struct v8_trace *, char *);
} line_kinds[] = {
	{"[compiling method 0x", on_start},
	{"[completed compiling 0x", on_completed},
	{"[aborted optimizing 0x", on_aborted},
	{"[bailout (kind: ", on_bailout},
	{"[marking dependent code 0x", on_invalidated},
	{"[marking 0x", on_other},
	{";;; deoptimize at <", on_bailout_place},
	{"Considering 0x", on_considered},
	{"Cannot consider 0x", on_unfit},
	{"Not considering 0x", on_unfit},
	{"Not considering call site #", on_site_refused},
	{"Not inlining 0x", on_verdict},
	{"cannot inline 0x", on_maglev_refusal},
	{"== Inlining 0x", on_maglev_inlined},
	{"Inlining 0x", on_verdict},
};

// A program's output, or a CI system's time stamp, may come before V8's text.
static const struct line_kind *kind_of(const char *line)
{
	for (size_t i = 0; i < COUNT_OF(line_kinds); i++)
		if (strstr(line, line_kinds[i].start))
			return &line_kinds[i];
	return NULL;
}

bool v8_trace_recognise(const char *line)
{
	return (strstr(line, "<JSFunction") || strstr(line, "<SharedFunctionInfo")) &&
	       kind_of(line);
}

bool v8_trace_add_line(struct v8_trace *trace, char *line)
{
	const struct line_kind *kind = kind_of(line);
	return !kind || kind->read(trace, strstr(line, kind->start));
}

void v8_trace_deinit(struct v8_trace *trace)
{
	vec_deinit(&trace->open);
	vec_deinit(&trace->earlier);
	id_map_deinit(&trace->latest_by_function);
}
