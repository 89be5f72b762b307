#include "diff/naming/names.h"

#include "base/text.h"
#include "diff/pairs/pairing.h"

// Higher is closer, and 0 is no counterpart.
static int closeness(const struct reference *a, const struct reference *b)
{
	if (a->operand == b->operand && a->operand != BESIDE_OPERANDS)
		return 3;
	if (a->kind != b->kind || (a->operand != BESIDE_OPERANDS && b->operand != BESIDE_OPERANDS))
		return 0;
	if (!strcmp(a->name, b->name))
		return 2;
	// Until C1 links an instruction, the class that it names stands beside it.
	return a->operand == b->operand || a->kind == REFERENCE_CLASS;
}

const struct reference *counterpart_in(const struct instruction *other,
                                       const struct reference *reference)
{
	const struct reference *best = NULL;
	for (uint32_t i = 0; i < other->reference_count; i++)
		if (closeness(reference, &other->references[i]) >
		    (best ? closeness(reference, best) : 0))
			best = &other->references[i];
	return best;
}

enum name_verdict compare_references(const struct reference *a, const struct reference *b)
{
	if (!a || !b)
		return NAMES_UNKNOWN;
	// An object is named by its class only if the field or literal that holds it was not found.
	if (a->kind != b->kind)
		return a->kind == REFERENCE_OBJECT || b->kind == REFERENCE_OBJECT ? NAMES_UNKNOWN
		                                                                  : NAMES_DIFFER;
	bool is_same = a->kind == REFERENCE_STRING ? !strcmp(a->name, b->name)
	                                           : same_but_for_counters(a->name, b->name);
	return is_same && same_text(a->noun, b->noun) ? NAMES_SAME : NAMES_DIFFER;
}

const struct reference *reference_for(const struct instruction *instruction, uint32_t operand)
{
	for (uint32_t i = 0; i < instruction->reference_count; i++) {
		const struct reference *reference = &instruction->references[i];
		if (reference->operand == operand && reference->kind != REFERENCE_FIELD)
			return reference;
	}
	return NULL;
}

const struct reference *declared_callee(const struct instruction *call)
{
	const struct reference *reference = reference_for(call, BESIDE_OPERANDS);
	return reference && reference->kind == REFERENCE_METHOD && call->insn.flow == FLOW_CALL
	               ? reference
	               : NULL;
}

bool have_same_references(const struct code *a, const struct code *b)
{
	if (a->reference_count != b->reference_count)
		return false;
	for (size_t i = 0; i < a->reference_count; i++) {
		const struct reference *x = &a->references[i], *y = &b->references[i];
		if (x->offset != y->offset || compare_references(x, y) != NAMES_SAME)
			return false;
	}
	return true;
}
