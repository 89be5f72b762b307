// What differs between two runs of the same .NET program.
#include "base/text.h"
#include "diff/idioms.h"
#include "diff/pointers/guess.h"
#include "runtime/dotnet/assigned_numbers.h"
#include "runtime/dotnet/dotnet.h"
#include "runtime/dotnet/helpers.h"

enum {
	MIN_COOKIE = 0x1000,
	MAX_PIECES = 4,
	MAX_CALL_SETUP = 5,
};

// A number, and the instructions that spell it.
struct constant {
	uint64_t number;
	uint32_t pieces[MAX_PIECES], count; // None if it is not a constant.
};

// The instruction that computed a register operand, or NO_ID.
static uint32_t maker_of(const struct guess *guess, uint32_t instruction, uint8_t operand)
{
	const struct input *input = values_input(guess->values, instruction, 2 * operand);
	return input && insn_at(guess, instruction)->operands[operand].kind == OPERAND_REGISTER
	               ? value_at(guess, input->value)->instruction
	               : NO_ID;
}

// An immediate, or a register that mov and movk filled. Pieces are taken to come low half first.
static struct constant constant_in(const struct guess *guess, uint32_t instruction, uint8_t operand)
{
	const struct operand *own = &insn_at(guess, instruction)->operands[operand];
	if (own->kind == OPERAND_IMMEDIATE)
		return (struct constant){(uint64_t)own->value, {instruction}, 1};
	struct constant constant = {0};
	for (uint32_t at = maker_of(guess, instruction, operand);
	     at != NO_ID && constant.count < MAX_PIECES; at = maker_of(guess, at, 0)) {
		const struct insn *insn = insn_at(guess, at);
		if (!starts_with(insn->mnemonic, "mov") || insn->operand_count < 2 ||
		    insn->operands[1].kind != OPERAND_IMMEDIATE)
			break;
		constant.number = constant.number << 16 | (uint64_t)insn->operands[1].value;
		constant.pieces[constant.count++] = at;
		if (strcmp(insn->mnemonic, "movk") != 0)
			return constant;
	}
	return (struct constant){0};
}

static void set_aside(const struct constant *constant, struct pointer_use *uses)
{
	for (uint32_t i = 0; i < constant->count; i++) {
		uses[constant->pieces[i]].operands |= 1 << 1;
		uses[constant->pieces[i]].is_piece |= constant->count > 1;
	}
}

// Whether all that a mismatch in this comparison does is to call something, with no arguments.
static bool calls_if_unequal(const struct guess *guess, uint32_t comparison)
{
	const struct disassembly *code = guess->code;
	// On arm64 the callee's address is built first.
	uint32_t call = call_after_mismatch(code, comparison,
	                                    code->arch == ARCH_ARM64 ? MAX_CALL_SETUP : 0);
	const char *callee = call == NO_ID ? NULL : code->instructions[call].target;
	return call != NO_ID && (!callee || !strstr(callee, "::") || strstr(callee, "FailFast"));
}

// The key of a constant in a slot, where this instruction stores it or checks that it is intact.
static uint64_t cookie_key(const struct guess *guess, uint32_t instruction,
                           struct constant *constant)
{
	const struct insn *insn = insn_at(guess, instruction);
	bool compares = !strcmp(insn->mnemonic, "cmp");
	if (insn->operand_count != 2 || insn->operands[0].size != sizeof(uint64_t) ||
	    !(compares ? calls_if_unequal(guess, instruction) : insn->traits & INSN_STORE))
		return 0;
	for (uint8_t operand = 0; operand < 2; operand++) {
		*constant = constant_in(guess, instruction, operand);
		uint32_t load = compares ? maker_of(guess, instruction, !operand) : NO_ID;
		const struct frame_reference *slot =
			&guess->values->frame[load == NO_ID ? instruction : load];
		if (constant->number >= MIN_COOKIE && slot->use == FRAME_SLOT)
			return hash_mix(constant->number, (uint64_t)slot->place) | 1;
	}
	return 0;
}

// A frame that has a buffer is guarded by a number that is drawn once per process
// (src/coreclr/jit/gschecks.cpp, dotnet/runtime at 03b2ae8c).
static void mark_stack_cookies(const struct guess *guess)
{
	CLEANUP(id_map_deinit) struct id_map stores = {0};
	for (uint32_t i = 0; i < guess->code->count; i++) {
		struct constant constant;
		uint64_t key = cookie_key(guess, i, &constant);
		if (key && (insn_at(guess, i)->traits & INSN_STORE)) {
			*id_map_slot(&stores, key) = i;
		} else if (key && id_map_get(&stores, key) != NO_ID) {
			set_aside(&constant, guess->uses);
			cookie_key(guess, id_map_get(&stores, key), &constant);
			set_aside(&constant, guess->uses);
		}
	}
}

static void mark_assigned_numbers(const struct guess *guess)
{
	uint32_t count = guess->code->count;
	AUTO_FREE const char **callees = xcalloc(count, sizeof(*callees));
	AUTO_FREE uint8_t *operands = xcalloc(count, 1);
	for (uint32_t i = 0; i < count; i++) {
		callees[i] = guess->code->instructions[i].target;
		if (!callees[i] || !is_lookup_helper(callees[i]))
			continue;
		struct dictionary_slot slot = find_dictionary_slot(guess->values, i);
		for (uint32_t k = 0; k < slot.read_count; k++)
			operands[slot.reads[k].instruction] |= 1 << slot.reads[k].operand;
		if (slot.read_count && slot.size_check != NO_ID)
			operands[slot.size_check] |= 1 << 1;
	}
	find_statics_numbers(guess->values, callees, operands);
	for (uint32_t i = 0; i < count; i++)
		guess->uses[i].operands |= operands[i];
}

// The inspector names helpers as the JIT does. Symbols name the code that implements them, which
// for a string's constructors is String::Ctor.
static bool inspector_renames(const struct function_name *callee)
{
	return function_role(callee) != FUNCTION_USER || ends_with(callee->name, "String::Ctor");
}

// A symbol has the arguments of a generic class, but not those of a generic method.
static size_t length_without_arguments(const char *name)
{
	const char *method = strstr(name, "::");
	size_t length = strlen(name), depth = 0;
	if (!method || !ends_with(name, "]"))
		return length;
	for (const char *at = name + length - 1; at > method; at--) {
		depth += (*at == ']') - (*at == '[');
		if (!depth)
			return (size_t)(at - name);
	}
	return length;
}

const struct diff_idioms dotnet_diff_idioms = {
	.counter_marks[COUNTS_IN_RUN] = (const char *const[]){"lambda_method", NULL},
	// C#'s lambdas and local functions, F#'s closures and BenchmarkDotNet's classes.
	.counter_marks[COUNTS_IN_SOURCE] =
		(const char *const[]){"__", "|", "DisplayClass", "-", "Runnable_", NULL},
	.counter_marks[COUNTS_METHODS] = (const char *const[]){">b__", "|", "DisplayClass", NULL},
	.job_of_callee = helper_display_name,
	.inspector_renames = inspector_renames,
	.length_without_arguments = length_without_arguments,
	.type_variable = "!!",
	// See MethodDesc::TryGetMultiCallableAddrOfCode in coreclr/vm/method.cpp, .NET 8 and 10.
	.calls_directly_once_compiled = true,
	.hidden_number = 0xD1FFAB1E, // With DOTNET_JitDisasmDiffable.
	.misprints_vectors = true, // Observed on .NET 8 and 10.
	.pointers = &(const struct pointer_idioms){.mark_sequences = mark_stack_cookies,
                                                   .mark_assigned_numbers = mark_assigned_numbers},
};
