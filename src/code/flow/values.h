// Which value does each instruction read? Static single assignment over registers, flags and
// stack slots. The stack pointer counts as constant: stack_frame.h follows it.
#pragma once

#include "base/containers/vec.h"
#include "code/flow/stack_frame.h"

enum value_kind {
	VALUE_ENTRY, // What its location held on entry.
	VALUE_RESULT,
	VALUE_MERGE, // One of several, depending on the path: a phi.
};

// The "role" of an input or result says which operand of the instruction it is.
enum role {
	// Below ROLE_SLOT: twice the operand's number, plus 1 for an index register.
	ROLE_SLOT = 2 * MAX_OPERANDS,
	ROLE_SECOND_SLOT, // Of ldp and stp.
	ROLE_FLAGS,
	ROLE_IMPLICIT, // Plus a count.
};

struct value {
	uint8_t kind; // enum value_kind.
	uint8_t role; // Of a result.
	bool is_read; // By some instruction's operands, maybe through merges.
	bool is_passed_on; // It is in a register that a call or a return may read.
	uint32_t location; // A register, or from REG_COUNT up a stack slot.
	uint32_t instruction; // Of a result; else NO_ID.
	uint32_t previous; // What a result replaced in its register; else NO_ID.
	uint32_t first_source, source_count; // Of a merge, in values.sources.
	// Values that can reach a common read form a "web", and have the same number here.
	uint32_t web;
};

struct input {
	uint32_t value;
	uint32_t location;
	uint8_t role;
};

// An instruction's inputs, and its results, which are consecutive values.
struct effects {
	uint32_t first_input, first_result;
	uint8_t input_count, result_count;
};

struct values {
	const struct strands *strands;
	const struct frame_reference *frame; // By instruction.
	struct effects *effects; // By instruction.
	VEC(struct value) items;
	VEC(struct input) inputs;
	VEC(uint32_t) sources;
	VEC(int64_t) slot_places; // By location less REG_COUNT.
	register_set written; // By any instruction.
};

void values_init(struct values *values, const struct strands *strands, struct arena *arena);
void values_deinit(struct values *values);

// NULL, or NO_ID, if it has none in that role.
const struct input *values_input(const struct values *values, uint32_t instruction, uint8_t role);
uint32_t values_result(const struct values *values, uint32_t instruction, uint8_t role);
// The value that a result is a plain copy, spill or reload of; or NO_ID.
uint32_t values_copied(const struct values *values, uint32_t value);
// The value at the start of a chain of such copies, which may be itself. NO_ID gives NO_ID.
uint32_t values_original(const struct values *values, uint32_t value);
// The instruction that computed an input, before any copies; or NO_ID. NO_ID gives NO_ID.
uint32_t values_maker(const struct values *values, uint32_t instruction, uint8_t role);

#define each_input(input, values, instruction) \
	for (const struct input * \
	             input = (values)->inputs.items + (values)->effects[instruction].first_input, \
	            *input##_end = input + (values)->effects[instruction].input_count; \
	     input < input##_end; input++)

#define each_result(result, values, instruction) \
	for (uint32_t result = (values)->effects[instruction].first_result, \
	              result##_end = result + (values)->effects[instruction].result_count; \
	     result < result##_end; result++)
