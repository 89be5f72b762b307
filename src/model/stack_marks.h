// Special values in a sample's list of addresses, for frames that have no machine code. They are
// not valid addresses on any processor. In a list of callers each is stored plus one, since readers
// subtract one from every return address.
#pragma once

#include "base/attributes.h"

#define FIRST_STACK_MARK 0x7f00000000000000ULL
// The outermost caller of a stack that does not reach its thread's entry.
#define STACK_CUT_ADDRESS (FIRST_STACK_MARK + 1)
// The name of that frame's function.
#define STACK_CUT_NAME "[cut stack]"
// A profile has this setting if its cut stacks are marked. It says how stacks were found.
#define SETTING_STACKS "stacks"

static inline bool is_stack_mark(uint64_t address)
{
	return address >> 56 == FIRST_STACK_MARK >> 56;
}

// The mark for a line of an interpreted method. The recording numbers such lines from 0.
static inline uint64_t interpreted_mark(uint32_t number)
{
	return STACK_CUT_ADDRESS + 1 + number;
}

// The inverse of interpreted_mark. STACK_CUT_ADDRESS gives a number that no line has.
static inline uint64_t interpreted_mark_number(uint64_t mark)
{
	return mark - interpreted_mark(0);
}
