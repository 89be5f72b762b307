// Names the fields that a compilation reads and writes, wherever the object's class is certain.
#include "runtime/dotnet/dotnet.h"
#include "runtime/dotnet/inspect/fields/pointees.h"

enum {
	MAX_STRUCT_DEPTH = 8
};

// The class is named without its type arguments, which are not always known.
static void report_field(struct inspection *inspection, uint32_t at,
                         const struct found_field *field)
{
	AUTO_BUFFER struct buffer name = {0};
	if (spell_member(&(struct spelling){&name, &field->module->metadata}, field->token))
		report_meaning(inspection, at, BESIDE_OPERANDS,
		               (struct meaning){REFERENCE_FIELD, name.data});
}

// How many bytes it reads or writes. On arm64 the mnemonic or the register says so.
static unsigned access_size(const struct insn *insn, const struct operand *place)
{
	const char *name = insn->mnemonic;
	char last = name[strlen(name) - 1];
	if (place->size)
		return place->size;
	return last == 'b'   ? 1
	       : last == 'h' ? 2
	       : last == 'w' ? 4
	       : last == 'p' ? 0
	                     : insn->operands[0].size;
}

static void name_access(const struct pointees *pointees, uint32_t at)
{
	struct inspection *inspection = pointees->inspection;
	const struct insn *insn = &inspection->code->disassembly->instructions[at].insn;
	struct place place;
	struct found_field outer, inner;
	if (!trace_place(&inspection->trace, at, &place) || is_null_probe(insn) ||
	    operand_writes_back(&insn->operands[place.operand]) ||
	    !field_at(inspection->clr, pointee_of_base(pointees, at, place.operand), place.offset,
	              &outer))
		return;
	if (!strcmp(insn->mnemonic, "lea")) {
		if (!outer.offset)
			report_field(inspection, at, &outer);
		return;
	}
	inner = outer;
	for (int depth = 0; !inner.size; depth++)
		if (depth == MAX_STRUCT_DEPTH ||
		    !field_at(inspection->clr, pointee_of_struct_field(inspection->clr, &inner),
		              inner.offset, &inner))
			return;
	// A wider access covers several fields. The innermost comes first, since that is the one
	// name which the memory has however it is reached.
	if (access_size(insn, &insn->operands[place.operand]) > inner.size)
		return;
	report_field(inspection, at, &inner);
	if (!outer.size)
		report_field(inspection, at, &outer);
}

void inspect_instance_fields(struct inspection *inspection)
{
	struct pointees pointees;
	pointees_init(&pointees, inspection);
	for (uint32_t i = 0; i < inspection->code->disassembly->count; i++)
		name_access(&pointees, i);
}
