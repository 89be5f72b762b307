#include "code/calls.h"

#include "base/text.h"
#include "code/idioms.h"

enum {
	// A call is named from stacks when one function has this share of the samples beneath it.
	// The rest are stubs on the way, or callees of a frame that the stack skipped.
	NAMING_PERCENT = 95,
	MIN_NAMING_SAMPLES = 10,
};

static void find_reached(struct calls *calls, struct call *call, uint32_t compilation,
                         const constructor_calls *constructors)
{
	call->reached = call->callees;
	call->reached_count = call->callee_count;
	if (!call->callee_count)
		return;
	uint32_t last_byte = call->callees[call->callee_count - 1].offset;
	size_t first = constructor_calls_seek(constructors, compilation, call->offset),
	       count = constructor_calls_seek(constructors, compilation, last_byte + 1) - first;
	if (!count)
		return;
	struct callee_hit *hits =
		arena_new(&calls->arena, struct callee_hit, call->callee_count + count);
	memcpy(hits, call->callees, call->callee_count * sizeof(*hits));
	for (size_t i = 0; i < count; i++)
		hits[call->reached_count++] = constructors->items[first + i].hit;
	call->reached = hits;
}

void calls_init(struct calls *calls, struct profile *profile, uint32_t compilation,
                const constructor_calls *constructors)
{
	*calls = (struct calls){0};
	struct error *err =
		disassembly_init(&calls->disassembly, profile, compilation, SYNTAX_INTEL);
	if (err) {
		error_destroy(err);
		return;
	}
	const struct code *code = profile_code(profile, compilation);
	size_t callee = 0, position = 0;
	for (uint32_t i = 0; i < calls->disassembly.count; i++) {
		const struct instruction *instruction = &calls->disassembly.instructions[i];
		bool is_tail = instruction->insn.flow == FLOW_JUMP && instruction->target;
		if (instruction->offset == NO_ID ||
		    (!is_tail && instruction->insn.flow != FLOW_CALL))
			continue;
		struct call call = {i, instruction->offset, is_tail, instruction->target};
		while (callee < code->callee_count && code->callees[callee].offset < call.offset)
			callee++;
		for (; callee < code->callee_count &&
		       disassembly_find(&calls->disassembly, code->callees[callee].offset) == i;
		     callee++)
			if (!call.callee_count++)
				call.callees = &code->callees[callee];
		find_reached(calls, &call, compilation, constructors);
		while (position < code->position_count &&
		       code->positions[position].offset <= call.offset)
			position++;
		if (position && code->positions[position - 1].frame_count)
			call.position = &code->positions[position - 1];
		vec_push(&calls->list, call);
	}
}

void calls_deinit(struct calls *calls)
{
	disassembly_deinit(&calls->disassembly);
	vec_deinit(&calls->list);
	arena_deinit(&calls->arena);
}

bool calls_next_beneath(const struct disassembly *disassembly, const struct code *code,
                        struct hits_beneath *beneath)
{
	while (beneath->end < code->callee_count) {
		beneath->hits = &code->callees[beneath->end];
		beneath->call = disassembly_find(disassembly, beneath->hits->offset);
		for (beneath->count = 0;
		     beneath->end < code->callee_count &&
		     disassembly_find(disassembly, code->callees[beneath->end].offset) ==
		             beneath->call;
		     beneath->end++)
			beneath->count++;
		if (beneath->call != NO_ID &&
		    disassembly->instructions[beneath->call].insn.flow == FLOW_CALL)
			return true;
	}
	return false;
}

static int by_function(const void *left, const void *right)
{
	const struct callee_total *a = left, *b = right;
	return COMPARE(a->function, b->function) ?: COMPARE(b->weight, a->weight) ?: COMPARE(a->compilation, b->compilation);
}

static int hottest_first(const void *left, const void *right)
{
	const struct callee_total *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: strcmp(a->name, b->name) ?: COMPARE(a->function, b->function);
}

uint32_t callees_total(struct profile *profile, const struct callee_hit *hits, size_t hit_count,
                       struct callee_total *totals)
{
	for (size_t i = 0; i < hit_count; i++) {
		uint32_t function = profile_compilation(profile, hits[i].callee)->function;
		totals[i] = (struct callee_total){function, hits[i].callee,
		                                  profile_function(profile, function)->id.name,
		                                  hits[i].samples, hits[i].weight};
	}
	sort_items(totals, hit_count, sizeof(*totals), by_function);
	uint32_t count = 0;
	for (size_t i = 0; i < hit_count; i++) {
		if (count && totals[count - 1].function == totals[i].function) {
			struct callee_total *last = &totals[count - 1];
			last->samples = count_add(last->samples, totals[i].samples);
			last->weight = count_add(last->weight, totals[i].weight);
		} else {
			totals[count++] = totals[i];
		}
	}
	sort_items(totals, count, sizeof(*totals), hottest_first);
	return count;
}

bool callee_dominates(const struct callee_total *callee, const struct instruction *call)
{
	return percent_of(callee->samples, call->samples_beneath) >= NAMING_PERCENT;
}

void calls_name_from_stacks(struct disassembly *disassembly, struct profile *profile,
                            const struct code *code)
{
	if (!code_idioms_of(disassembly)->register_calls_are_fixed)
		return;
	for (struct hits_beneath beneath = {0}; calls_next_beneath(disassembly, code, &beneath);) {
		struct instruction *call = &disassembly->instructions[beneath.call];
		AUTO_FREE struct callee_total *hottest = xcalloc(beneath.count, sizeof(*hottest));
		callees_total(profile, beneath.hits, beneath.count, hottest);
		if (!call->target && hottest->samples >= MIN_NAMING_SAMPLES &&
		    callee_dominates(hottest, call) &&
		    function_has_source(&profile_function(profile, hottest->function)->id))
			call->target = hottest->name;
	}
}

const char *method_part(const char *name)
{
	const char *scope = NULL;
	for (const char *found = name; (found = strstr(found, "::")); found += 2)
		scope = found + 2;
	const char *dot = strrchr(scope ? scope : name, '.');
	return dot && dot != scope ? dot + 1 : scope ? scope : name;
}

static const char *skip_type_arguments(const char *name)
{
	for (size_t depth = 0; *name && (depth || *name == '['); name++)
		depth += *name == '[' ? 1 : *name == ']' ? (size_t)-1 : 0;
	return name;
}

bool names_match(const char *a, const char *b, enum name_match match)
{
	if (!a || !b || match == MATCH_NAME)
		return a && b && !strcmp(a, b);
	if (match == MATCH_METHOD) {
		a = method_part(a);
		b = method_part(b);
	}
	for (;; a++, b++) {
		a = skip_type_arguments(a);
		b = skip_type_arguments(b);
		if (!*a || *a != *b)
			return *a == *b;
	}
}

bool call_reaches(struct profile *profile, const struct call *call, const char *name,
                  enum name_match match)
{
	// If the call's own target is beneath it, any other function there was called by that
	// target, whose frame the stack skipped.
	if (names_match(call->target, name, match))
		return true;
	for (size_t i = 0; i < call->callee_count; i++) {
		uint32_t function = profile_compilation(profile, call->callees[i].callee)->function;
		const struct function_name *id = &profile_function(profile, function)->id;
		if (call->target && !strcmp(call->target, id->name) && function_has_source(id))
			return false;
	}
	for (size_t i = 0; i < call->reached_count; i++) {
		uint32_t function = profile_compilation(profile, call->reached[i].callee)->function;
		if (names_match(profile_function(profile, function)->id.name, name, match))
			return true;
	}
	return false;
}
