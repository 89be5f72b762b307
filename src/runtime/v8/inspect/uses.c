// Follows constants and shape checks through the registers and the frame. That proves which field
// an access touches, and which function an indirect call reaches. The patterns were observed in the
// code of Node 20 to 26.
#include "base/text.h"
#include "code/flow/graph.h"
#include "runtime/v8/inspect/inspection.h"
#include "runtime/v8/registers.h"

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_OBJECT, // The object that the instruction `source` embeds.
	VALUE_ROUTINE, // The address of the routine that it names.
	VALUE_SHAPED, // An object with the map that it embeds.
	VALUE_PROPERTIES, // Such an object's array of further properties.
	VALUE_MAP_OF, // The map of the object in the register `source`.
};

struct value {
	enum value_kind kind;
	uint32_t source;
};

enum {
	REGISTERS = 32,
	SLOTS = 64, // Slot N is N words below the frame pointer. 0 stands for none.
	X86_FRAME_POINTER = REG_GENERAL + 5,
};

struct registers {
	struct value in[REGISTERS];
	uint32_t maybe_known; // A bit for each register. Those without one hold an unknown value.
	// A slot outlasts calls, which may change its object's shape. But code that then uses a
	// field without a new check depends on the old shape, and is deoptimised if that changes.
	struct value slots[SLOTS];
	uint8_t equal_slot[REGISTERS]; // For each register, a slot that has the same value.
	// What the register `compared` holds if the last comparison found equality.
	struct value if_equal;
	uint32_t compared;
	bool is_reached;
	bool is_followed; // At a block's entry: its successors have had these values.
};

static const struct value unknown = {VALUE_UNKNOWN};

static void set_value(struct registers *state, uint32_t reg, struct value value)
{
	state->in[reg] = value;
	state->maybe_known |= (uint32_t)(value.kind != VALUE_UNKNOWN) << reg;
}

// Notes a new fact about the value that the register already has, and so about the slot that holds
// a copy of it.
static void learn_value(struct registers *state, uint32_t reg, struct value value)
{
	set_value(state, reg, value);
	if (state->equal_slot[reg])
		state->slots[state->equal_slot[reg]] = value;
}

static bool is_pointer_register(const struct operand *operand)
{
	return operand->kind == OPERAND_REGISTER && operand->reg < REGISTERS &&
	       operand->size == WORD;
}

static bool is_plain_access(const struct operand *operand)
{
	return operand->kind == OPERAND_MEMORY && operand->reg < REGISTERS &&
	       operand->index == REG_NONE && !operand->modifier[0];
}

static bool is_word_at(const struct operand *operand, int64_t offset)
{
	return is_plain_access(operand) && operand->size == WORD &&
	       operand->value == offset - HEAP_TAG;
}

static struct value value_of(const struct registers *state, const struct operand *operand)
{
	if (is_pointer_register(operand))
		return state->in[operand->reg];
	if (is_word_at(operand, 0))
		return (struct value){VALUE_MAP_OF, operand->reg};
	if (is_word_at(operand, OBJECT_PROPERTIES) && state->in[operand->reg].kind == VALUE_SHAPED)
		return (struct value){VALUE_PROPERTIES, state->in[operand->reg].source};
	return unknown;
}

static void note_comparison(struct registers *state, const struct insn *insn)
{
	for (int side = 0; side < 2; side++) {
		const struct operand *operand = &insn->operands[side];
		struct value own = value_of(state, operand);
		struct value other = value_of(state, &insn->operands[!side]);
		if (other.kind != VALUE_OBJECT)
			continue;
		if (own.kind == VALUE_MAP_OF) {
			state->compared = own.source;
			state->if_equal = (struct value){VALUE_SHAPED, other.source};
		} else if (is_pointer_register(operand)) {
			state->compared = operand->reg;
			state->if_equal = other;
		}
	}
}

static void forget(struct registers *state, register_set written)
{
	for (uint32_t left = state->maybe_known; left; left &= left - 1) {
		unsigned reg = (unsigned)__builtin_ctz(left);
		struct value *value = &state->in[reg];
		if (written & REG_BIT(reg) ||
		    (value->kind == VALUE_MAP_OF && written & REG_BIT(value->source))) {
			*value = unknown;
			state->maybe_known &= ~(1U << reg);
		}
	}
	for (uint32_t left = (uint32_t)written; left; left &= left - 1)
		state->equal_slot[__builtin_ctz(left)] = 0;
	if (written & (REG_BIT(REG_FLAGS) | REG_BIT(state->compared)))
		state->if_equal = unknown;
}

static bool is_move(const struct insn *insn)
{
	static const char *const moves[] = {"mov", "ldr", "ldur", "str", "stur"};
	for (size_t i = 0; i < COUNT_OF(moves); i++)
		if (!strcmp(insn->mnemonic, moves[i]))
			return insn->operand_count == 2;
	return false;
}

// The name of the builtin or routine that a call goes to. It does not look at which JavaScript
// function a register holds.
static const char *callee_of(const struct inspection *inspection, const struct registers *state,
                             uint32_t index)
{
	const struct instruction *call = &inspection->code->disassembly->instructions[index];
	struct value through = value_of(state, &call->insn.operands[0]);
	if (through.kind == VALUE_ROUTINE)
		return inspection->constants[through.source].routine;
	return inspection->constants[index].routine ?: call->target;
}

// A transition only adds fields, so what other registers say of this object stays true.
static void note_map_store(struct registers *state, const struct insn *insn)
{
	bool memory_is_first = insn->operands[0].kind == OPERAND_MEMORY;
	const struct operand *place = &insn->operands[!memory_is_first];
	if (!is_word_at(place, 0))
		return;
	struct value map = value_of(state, &insn->operands[memory_is_first]);
	for (uint32_t reg = 0; reg < REGISTERS; reg++)
		if (state->in[reg].kind == VALUE_MAP_OF)
			state->in[reg] = unknown;
	learn_value(state, place->reg,
	            map.kind == VALUE_OBJECT ? (struct value){VALUE_SHAPED, map.source} : unknown);
}

// The slot in which the operand starts, or 0. On arm64 a slot may have two addresses, and in
// Sparkplug's code a callee may write to one, so there they are not followed.
static uint32_t slot_of(const struct inspection *inspection, const struct operand *operand)
{
	bool is_followed = inspection->object.shared &&
	                   inspection->code->disassembly->arch == ARCH_X86_64 &&
	                   is_plain_access(operand) && operand->reg == X86_FRAME_POINTER;
	return is_followed && operand->value < 0 && operand->value > -(int64_t)(SLOTS - 1) * WORD
	               ? (uint32_t)(WORD - 1 - operand->value) / WORD
	               : 0;
}

static void note_slot_store(struct registers *state, const struct insn *insn, uint32_t slot)
{
	// A vector covers several slots.
	uint32_t covered = MIN_OF(slot, MAX_OF(insn->operands[0].size / WORD, 1U));
	for (uint32_t i = 0; i < covered; i++)
		state->slots[slot - i] = unknown;
	for (uint32_t reg = 0; reg < REGISTERS; reg++)
		if (slot - state->equal_slot[reg] < covered)
			state->equal_slot[reg] = 0;
	const struct operand *source = &insn->operands[1];
	if (!is_move(insn) || !is_pointer_register(source))
		return;
	state->equal_slot[source->reg] = (uint8_t)slot;
	struct value value = state->in[source->reg];
	if (value.kind == VALUE_OBJECT || value.kind == VALUE_SHAPED)
		state->slots[slot] = value;
}

static void step(const struct inspection *inspection, struct registers *state, uint32_t index)
{
	const struct insn *insn = &inspection->code->disassembly->instructions[index].insn;
	const struct constant *constant = &inspection->constants[index];
	if (insn->flow == FLOW_CALL) {
		// The code around a write barrier's call saves the registers that it changes.
		if (!strstr(callee_of(inspection, state, index) ?: "", "RecordWrite"))
			forget(state, ~(register_set)0);
		return;
	}
	const struct operand *first = &insn->operands[0], *source = &insn->operands[1];
	struct value result = unknown;
	uint32_t equal_slot = 0;
	if (first->access & ACCESS_WRITE && slot_of(inspection, first)) {
		note_slot_store(state, insn, slot_of(inspection, first));
	} else if (constant->object || constant->routine) {
		result = (struct value){constant->object ? VALUE_OBJECT : VALUE_ROUTINE, index};
	} else if (is_move(insn) && insn->traits & INSN_STORE) {
		note_map_store(state, insn);
	} else if (is_move(insn) && slot_of(inspection, source)) {
		equal_slot = slot_of(inspection, source);
		result = state->slots[equal_slot];
	} else if (is_move(insn)) {
		equal_slot = is_pointer_register(source) ? state->equal_slot[source->reg] : 0;
		result = value_of(state, source);
	}
	forget(state, insn->writes);
	if (equal_slot && is_pointer_register(first))
		state->equal_slot[first->reg] = (uint8_t)equal_slot;
	if (!strcmp(insn->mnemonic, "cmp") && insn->operand_count == 2)
		note_comparison(state, insn);
	else if (is_pointer_register(first) && first->access & ACCESS_WRITE &&
	         !(result.kind == VALUE_MAP_OF && result.source == first->reg))
		set_value(state, first->reg, result);
}

static bool same_value(const struct inspection *inspection, struct value a, struct value b)
{
	if (a.kind != b.kind || a.source == b.source)
		return a.kind == b.kind;
	if (a.kind == VALUE_MAP_OF || a.kind == VALUE_ROUTINE)
		return false;
	return inspection->constants[a.source].object == inspection->constants[b.source].object;
}

// Keeps what holds on both ways into a block. Returns whether that changed anything.
static bool merge(const struct inspection *inspection, struct registers *into,
                  const struct registers *from)
{
	if (!into->is_reached) {
		*into = *from;
		into->if_equal = unknown;
		return true;
	}
	bool changed = false;
	for (uint32_t left = into->maybe_known; left; left &= left - 1) {
		unsigned reg = (unsigned)__builtin_ctz(left);
		if (into->in[reg].kind && !same_value(inspection, into->in[reg], from->in[reg])) {
			into->in[reg] = unknown;
			changed = true;
		}
	}
	for (uint32_t slot = 1; slot < SLOTS; slot++) {
		if (into->slots[slot].kind &&
		    !same_value(inspection, into->slots[slot], from->slots[slot])) {
			into->slots[slot] = unknown;
			changed = true;
		}
	}
	for (uint32_t reg = 0; reg < REGISTERS; reg++) {
		if (into->equal_slot[reg] && into->equal_slot[reg] != from->equal_slot[reg]) {
			into->equal_slot[reg] = 0;
			changed = true;
		}
	}
	into->is_followed &= !changed;
	return changed;
}

// Returns whether the registers at any block's entry changed.
static bool follow_block(const struct inspection *inspection, const struct flow_graph *graph,
                         struct registers *entries, const struct block *block)
{
	struct registers *entry = &entries[block - graph->blocks];
	if (!entry->is_reached || entry->is_followed)
		return false;
	struct registers state = *entry;
	entry->is_followed = true;
	for (uint32_t i = 0; i < block->count; i++)
		step(inspection, &state, block->first + i);
	const struct insn *last =
		&graph->disassembly->instructions[block->first + block->count - 1].insn;
	bool changed = false;
	for (uint32_t i = 0; i < block->edge_count; i++) {
		const struct flow_edge *edge = &graph->edges[block->first_edge + i];
		struct registers after = state;
		if (state.if_equal.kind && last->reads & REG_BIT(REG_FLAGS) &&
		    last->condition == (edge->kind == EDGE_TAKEN ? COND_EQUAL : COND_NOT_EQUAL))
			learn_value(&after, state.compared, state.if_equal);
		changed |= merge(inspection, &entries[edge->to], &after);
	}
	return changed;
}

static void name_access(struct inspection *inspection, const struct registers *state,
                        const struct instruction *at, const struct operand *operand)
{
	struct value base = state->in[operand->reg];
	if (base.kind != VALUE_OBJECT && base.kind != VALUE_SHAPED && base.kind != VALUE_PROPERTIES)
		return;
	uint64_t offset = (uint64_t)(operand->value + HEAP_TAG);
	if (base.kind == VALUE_OBJECT)
		offset -= offset % WORD; // A small integer is read from the upper half of its word.
	v8_add_description(inspection, at->offset, BESIDE_OPERANDS,
	                   v8_describe_constant(inspection, &inspection->constants[base.source],
	                                        base.kind == VALUE_OBJECT ? v8_describe_slot
	                                        : base.kind == VALUE_SHAPED
	                                                ? v8_describe_field
	                                                : v8_describe_outer_field,
	                                        offset));
}

static void name_call(struct inspection *inspection, const struct registers *state, uint32_t index)
{
	const struct disassembly *code = inspection->code->disassembly;
	const struct instruction *call = &code->instructions[index];
	const struct operand *through = &call->insn.operands[0];
	bool is_arm64 = code->arch == ARCH_ARM64;
	struct value function = state->in[is_arm64 ? V8_ARM64_FUNCTION : V8_X86_FUNCTION];
	struct value routine = state->in[is_arm64 ? V8_ARM64_ROUTINE : V8_X86_ROUTINE];
	const char *callee = callee_of(inspection, state, index), *name = NULL;
	if (callee && strstr(callee, "CEntry_") && routine.kind == VALUE_ROUTINE)
		name = inspection->constants[routine.source].routine;
	else if (value_of(state, through).kind == VALUE_ROUTINE)
		name = callee;
	else if (function.kind == VALUE_OBJECT && through->kind == OPERAND_REGISTER &&
	         through->reg == (is_arm64 ? V8_ARM64_CODE_START : V8_X86_CODE_START))
		name = v8_describe_constant(inspection, &inspection->constants[function.source],
		                            v8_describe_function, 0)
		               .name;
	if (!name && !call->target)
		name = inspection->constants[index].routine;
	facts_add_target(inspection->facts,
	                 (struct call_target){.offset = call->offset, .name = name});
}

static void name_block(struct inspection *inspection, struct registers state,
                       const struct block *block)
{
	for (uint32_t i = block->first; i < block->first + block->count; i++) {
		const struct instruction *at = &inspection->code->disassembly->instructions[i];
		if (at->insn.flow == FLOW_CALL || (at->insn.flow != FLOW_NEXT && at->jump == NO_ID))
			name_call(inspection, &state, i);
		for (uint8_t k = 0; k < at->insn.operand_count; k++)
			if (is_plain_access(&at->insn.operands[k]) && at->insn.operands[k].access)
				name_access(inspection, &state, at, &at->insn.operands[k]);
		step(inspection, &state, i);
	}
}

void v8_name_uses(struct inspection *inspection)
{
	CLEANUP(flow_graph_deinit) struct flow_graph graph = {0};
	flow_graph_init(&graph, inspection->code->disassembly);
	AUTO_FREE struct registers *entries = xcalloc(graph.block_count + 1, sizeof *entries);
	// Where edges are missing, any block may be entered with any values.
	for (uint32_t i = 0; i < graph.block_count; i++)
		entries[i].is_reached = (graph.blocks[i].is_entry && !graph.blocks[i].is_padding) ||
		                        graph.incomplete;
	for (bool changed = true; changed;) {
		changed = false;
		for (uint32_t i = 0; i < graph.block_count; i++)
			changed |= follow_block(inspection, &graph, entries, &graph.blocks[i]);
	}
	for (uint32_t i = 0; i < graph.block_count; i++)
		name_block(inspection, entries[i], &graph.blocks[i]);
}
