#include "diff/pairs/choice.h"

#include "base/text.h"
#include "diff/pairs/pairing.h"
#include "view/select.h"

struct error *diff_choose_functions(struct profile *base, const char *pattern,
                                    struct profile *new_side, const char *new_pattern,
                                    uint32_t chosen[SIDE_COUNT], struct buffer remarks[SIDE_COUNT])
{
	TRY(select_function(base, pattern, &chosen[SIDE_BASE], &remarks[SIDE_BASE]));
	if (new_pattern)
		return select_function(new_side, new_pattern, &chosen[SIDE_NEW],
		                       &remarks[SIDE_NEW]);
	CLEANUP(function_pairing_deinit) struct function_pairing pairing;
	function_pairing_init(&pairing, base, new_side);
	chosen[SIDE_NEW] = pairing.partner[SIDE_BASE][chosen[SIDE_BASE]];
	if (chosen[SIDE_NEW] != NO_ID)
		return NULL;
	TRY(select_function(new_side, pattern, &chosen[SIDE_NEW], &remarks[SIDE_NEW]));
	const struct function_name *a = &profile_function(base, chosen[SIDE_BASE])->id;
	const struct function_name *b = &profile_function(new_side, chosen[SIDE_NEW])->id;
	if (a->runtime == &native_runtime && same_text(a->name, b->name) && a->position &&
	    b->position && !same_text(a->position, b->position))
		return error_new(
			"%s: its %s (%s) is another function than base's (%s); name it with "
			"--new-function to compare them anyway",
			new_side->name, b->name, b->position, a->position);
	return NULL;
}
