#include "diff/printouts.h"

#include "base/text.h"
#include "diff/idioms.h"

#include <ctype.h>

bool code_is_printout(const struct disassembly *code)
{
	return code->samples < 0 && code->count && code->instructions[0].samples < 0 &&
	       isnan(code->instructions[0].percent);
}

bool profile_is_printout(struct profile *profile)
{
	if (!profile->is_listing || !profile->function_count || profile->samples >= 0)
		return false;
	const struct code *code = profile_code(profile, 0);
	return code->bytes || (code->row_count && isnan(code->rows[0].percent));
}

// The last word of a name, without type arguments: "Add" for "List`1[System.Int32]::Add".
static bool have_same_last_word(const char *a, const char *b)
{
	const char *words[] = {a, b};
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		int depth = 0;
		for (const char *at = words[i]; *at; at++) {
			depth += (*at == '[') - (*at == ']');
			if (!depth && (*at == '.' || *at == ':'))
				words[i] = at + 1;
		}
	}
	size_t length = strcspn(words[0], "[");
	return length == strcspn(words[1], "[") && !memcmp(words[0], words[1], length);
}

static bool calls_user_code(const struct runtime *runtime, const struct instruction *call)
{
	const struct diff_idioms *idioms = runtime_table(runtime, diff);
	const struct function_name id = {
		.name = call->target, .signature = call->target_signature, .runtime = runtime};
	return function_role(&id) == FUNCTION_USER &&
	       !(idioms->inspector_renames && idioms->inspector_renames(&id));
}

// A printer may name the declared method, and a recording the one that ran. Each has its own names
// for the runtime's routines.
enum name_verdict compare_printed_callee(const struct runtime *runtime, const struct instruction *a,
                                         const struct instruction *b)
{
	if (have_same_last_word(a->target, b->target))
		return NAMES_SAME;
	return calls_user_code(runtime, a) && calls_user_code(runtime, b) ? NAMES_DIFFER
	                                                                  : NAMES_UNKNOWN;
}

// Whether the first difference is between two letters or digits. Any other may come from an escape,
// or from a name that was cut short.
static bool differ_in_letters(const char *a, const char *b)
{
	size_t same = 0;
	while (a[same] && a[same] == b[same] && a[same] != '\\')
		same++;
	return isalnum((unsigned char)a[same]) && isalnum((unsigned char)b[same]);
}

// Both sides name a class or a string after the program's source. For objects, shapes and the
// runtime's own data, each has words of its own.
enum name_verdict compare_printed_reference(const struct reference *a, const struct reference *b)
{
	if (a->kind != b->kind || a->noun || b->noun)
		return NAMES_UNKNOWN;
	bool differ = a->kind == REFERENCE_STRING
	                      ? differ_in_letters(a->name, b->name)
	                      : a->kind == REFERENCE_CLASS &&
	                                !have_same_last_word(a->name, b->name) &&
	                                differ_in_letters(a->name, b->name);
	return differ ? NAMES_DIFFER : NAMES_UNKNOWN;
}

bool is_hidden_number(const struct disassembly *code, const struct operand *operand)
{
	uint32_t hidden = runtime_table(code->runtime, diff)->hidden_number;
	return hidden && code->is_listing && (uint32_t)operand->value == hidden;
}

static uint8_t widest_operand(const struct insn *insn)
{
	uint8_t widest = 0;
	for (uint8_t i = 0; i < insn->operand_count; i++)
		widest = MAX_OF(widest, insn->operands[i].size);
	return widest;
}

bool may_be_misprint(const struct runtime *runtime, const struct insn *a, const struct insn *b)
{
	// A move of 32 bits is printed with a 64-bit register, and so reads as one of 64.
	bool are_moves = (!strcmp(a->mnemonic, "vmovd") && !strcmp(b->mnemonic, "vmovq")) ||
	                 (!strcmp(a->mnemonic, "vmovq") && !strcmp(b->mnemonic, "vmovd"));
	// So is the result of a conversion to an integer, which from memory has no vector operand.
	bool is_same_width = ends_with(a->mnemonic, "2si") ||
	                     (a->vector_bytes && widest_operand(a) == widest_operand(b));
	return runtime_table(runtime, diff)->misprints_vectors && is_same_width &&
	       (!strcmp(a->mnemonic, b->mnemonic) ||
	        (are_moves && !((a->traits | b->traits) & (INSN_LOAD | INSN_STORE))));
}
