// What differs between two runs of the same program under V8.
#include "diff/idioms.h"
#include "diff/pointers/guess.h"
#include "runtime/v8/registers.h"
#include "runtime/v8/v8.h"

enum {
	// kHeapObjectTag, kWeakHeapObjectTag and kHeapObjectMapOffset in include/v8-internal.h,
	// V8 11.3.
	STRONG_TAG = 1,
	WEAK_TAG = 3,
	MAP_OFFSET = 0,

	X86_DISPATCH_HANDLE = REG_GENERAL + 15,
	HANDLE_SHIFT = 8,
	HANDLE_TO_SHIFT = 3, // Instructions from the load of a handle to its shift.
	ISOLATE_REACH = 1 << 20, // Well past its last field.
	ABOVE_NODE_EXECUTABLE = 1 << 27,
};

static bool is_tagged_pointer(uint64_t number, bool is_mapped)
{
	return (number % 8 == STRONG_TAG || number % 8 == WEAK_TAG) && !looks_made_up(number);
}

static bool looks_at_tag(const struct guess *guess, uint32_t instruction)
{
	const struct insn *insn = insn_at(guess, instruction);
	return is_named(insn, "test") || is_named(insn, "tst") || is_named(insn, "and");
}

// V8 13.6 and 14.6 call a known function through an entry in their dispatch table
// (JS_DISPATCH_HANDLE in src/codegen/reloc-info.h). Entries are handed out in the order in which
// functions are created.
static void mark_dispatch_handles(const struct guess *guess)
{
	for (uint32_t i = 0; i + HANDLE_TO_SHIFT < guess->code->count; i++) {
		const struct insn *load = insn_at(guess, i), *table = insn_at(guess, i + 1);
		const struct insn *shift = insn_at(guess, i + HANDLE_TO_SHIFT);
		if (!strcmp(load->mnemonic, "mov") &&
		    load->operands[0].reg == X86_DISPATCH_HANDLE &&
		    load->operands[1].kind == OPERAND_IMMEDIATE && table->operand_count == 2 &&
		    table->operands[1].reg == V8_X86_ROOT && !strcmp(shift->mnemonic, "shr") &&
		    shift->operands[1].value == HANDLE_SHIFT)
			guess->uses[i].operands |= 1 << 1;
	}
}

// V8 addresses its own C++ functions by their distance from the isolate, which lies on the heap and
// so moves between runs (ExternalReferenceAsOperand in src/codegen/x64/macro-assembler-x64.cc, V8
// 11.6).
static void mark_distances_from_root(const struct guess *guess)
{
	for (uint32_t i = 0; i < guess->code->count; i++) {
		const struct insn *insn = insn_at(guess, i);
		for (uint8_t k = 0; k < insn->operand_count; k++) {
			const struct operand *operand = &insn->operands[k];
			if (operand->kind != OPERAND_MEMORY || operand->reg != V8_X86_ROOT ||
			    operand->index != REG_NONE ||
			    (operand->value < ISOLATE_REACH && operand->value > -ISOLATE_REACH))
				continue;
			guess->uses[i].operands |= 1 << k;
		}
	}
}

static void mark_sequences(const struct guess *guess)
{
	if (guess->code->arch != ARCH_X86_64)
		return;
	mark_dispatch_handles(guess);
	mark_distances_from_root(guess);
}

static const struct pointer_idioms pointers = {
	.is_address = is_tagged_pointer,
	// Lower addresses are those of V8's own routines. They stay put, so they tell callees
        // apart.
	.lowest_patchable = ABOVE_NODE_EXECUTABLE,
	.class_word_offset = MAP_OFFSET - STRONG_TAG,
	.variables_are_untyped = true,
	.is_logic_on_pointers = looks_at_tag,
	.mark_sequences = mark_sequences,
};

// The inspector names the runtime function that CEntry is asked to call.
static bool inspector_renames(const struct function_name *callee)
{
	return strstr(callee->name, "CEntry");
}

const struct diff_idioms v8_diff_idioms = {
	// Where V8 happens to map its code decides whether a built-in gets its name from the
	// jitdump or from the executable's symbols.
	.equivalent_prefixes = (const char *const[]){"Builtin:", "Builtins_", NULL},
	.inspector_renames = inspector_renames,
	.signature_follows_source = true, // For code from `eval`.
	.pointers = &pointers,
};
