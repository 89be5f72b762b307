#include "code/constructor_calls.h"

#include "base/containers/sort.h"
#include "base/text.h"
#include "code/idioms.h"

static bool is_stub(const struct function *function)
{
	// The stub may be known by its ELF symbol, so its own runtime does not say whom to ask.
	for (const struct runtime *const *each = all_runtimes; *each; each++) {
		const char *stub = runtime_table(*each, code)->constructor_stub;
		if (stub && ends_with(function->id.name, stub))
			return true;
	}
	return false;
}

bool compilation_is_constructor_stub(struct profile *profile, uint32_t compilation)
{
	return is_stub(
		profile_function(profile, profile_compilation(profile, compilation)->function));
}

static bool has_stub(struct profile *profile)
{
	for (uint32_t id = 0; id < profile->function_count; id++)
		if (is_stub(profile_function(profile, id)))
			return true;
	return false;
}

static int by_place(const void *left, const void *right)
{
	const struct constructor_call *a = left, *b = right;
	return a->caller != b->caller           ? COMPARE(a->caller, b->caller)
	       : a->hit.offset != b->hit.offset ? COMPARE(a->hit.offset, b->hit.offset)
	                                        : COMPARE(a->hit.callee, b->hit.callee);
}

static void add_up_repeats(constructor_calls *calls)
{
	size_t kept = 0;
	vec_each(call, calls) {
		struct constructor_call *last = &calls->items[kept ? kept - 1 : 0];
		if (kept && !by_place(last, call)) {
			last->hit.samples = count_add(last->hit.samples, call->hit.samples);
			last->hit.weight = count_add(last->hit.weight, call->hit.weight);
		} else {
			calls->items[kept++] = *call;
		}
	}
	calls->count = kept;
}

void constructor_calls_find(struct profile *profile, constructor_calls *out)
{
	if (!profile->has_stacks || !has_stub(profile))
		return;
	const struct frame_table *frames = profile_frames(profile);
	for (size_t id = 0; id < frames->count; id++) {
		const struct frame *frame = &frames->items[id];
		const struct frame *stub =
			frame->parent == NO_ID ? NULL : &frames->items[frame->parent];
		if (!stub || stub->parent == NO_ID ||
		    !compilation_is_constructor_stub(profile, stub->compilation))
			continue;
		const struct frame *caller = &frames->items[stub->parent];
		vec_push(out, (struct constructor_call){caller->compilation,
		                                        {caller->offset, frame->compilation,
		                                         frame->samples, frame->weight}});
	}
	vec_sort(out, by_place);
	add_up_repeats(out);
}

size_t constructor_calls_seek(const constructor_calls *calls, uint32_t caller, uint32_t offset)
{
	const struct constructor_call place = {caller, {.offset = offset}};
	return COUNT_LEADING(i, calls->count, by_place(&calls->items[i], &place) < 0);
}
