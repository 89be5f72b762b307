// Names the calls of one compilation, and the arguments that only the callee gives a meaning to.
// The sequences are those of LowerVirtualVtableCall, LowerVirtualStubCall and LowerDelegateInvoke
// in coreclr/jit/lower.cpp, .NET 8 and 10.
#include "runtime/dotnet/inspect/inspection.h"

#include "base/text.h"
#include "runtime/dotnet/inspect/calls/callees.h"
#include "runtime/dotnet/inspect/calls/virtual_calls.h"

enum {
	CELL_REGISTER = REG_GENERAL + 11, // Has the dispatch cell, on both architectures.
	DELEGATE_TARGET = 8,
	DELEGATE_CODE = 24,
};

static const struct instruction *instruction_at(const struct inspection *inspection, uint32_t index)
{
	return &inspection->code->disassembly->instructions[index];
}

// Code that rarely runs calls a helper to create a string literal, and passes it an offset in the
// module's heap of literals.
static void name_lazy_literal(struct inspection *inspection, uint32_t call)
{
	struct constant place, scope;
	if (!trace_constant(&inspection->trace, trace_nth_argument(&inspection->trace, call, 0),
	                    &place) ||
	    !trace_constant(&inspection->trace, trace_nth_argument(&inspection->trace, call, 1),
	                    &scope))
		return;
	if (!clr_module(inspection->clr, scope.number))
		clr_list_modules(inspection->clr);
	const struct module *module = clr_module(inspection->clr, scope.number);
	if (module)
		report_constant(inspection, &place,
		                (struct meaning){REFERENCE_STRING,
		                                 .literal = metadata_literal(
							 &module->metadata,
							 token_row((uint32_t)place.number))});
}

static void name_arguments(struct inspection *inspection, uint32_t call, const char *callee)
{
	struct constant data;
	if (!strcmp(callee, "CORINFO_HELP_STRCNS"))
		name_lazy_literal(inspection, call);
	if (!strcmp(callee, TLS_HELPER) &&
	    trace_constant(&inspection->trace, trace_nth_argument(&inspection->trace, call, 0),
	                   &data))
		report_constant(inspection, &data,
		                (struct meaning){REFERENCE_RUNTIME, "thread statics"});
	if (is_lookup_helper(callee))
		inspect_generic_lookup(inspection, call);
	if (!starts_with(callee, "CORINFO_HELP_") || !strstr(callee, "PROFILE"))
		return;
	bool is_counter = strstr(callee, "COUNTPROFILE");
	unsigned index = is_counter ? 0 : 1;
	if (trace_constant(&inspection->trace, trace_nth_argument(&inspection->trace, call, index),
	                   &data))
		report_constant(inspection, &data,
		                (struct meaning){REFERENCE_RUNTIME, is_counter
		                                                            ? "profile counter"
		                                                            : "profile histogram"});
}

// `way` is the constant through which the call goes, or NULL.
static bool report_call(struct inspection *inspection, uint32_t call, struct call_target callee,
                        const struct constant *way)
{
	if (!callee.name)
		return false;
	const char *shown = helper_display_name(callee.name);
	if (shown != callee.name)
		callee = (struct call_target){.name = shown};
	callee.offset = instruction_at(inspection, call)->offset;
	facts_add_target(inspection->facts, callee);
	inspection->callees[call] = callee.name;
	inspection->is_named[call] = true;
	if (way)
		report_constant(inspection, way, (struct meaning){REFERENCE_METHOD, callee.name});
	name_arguments(inspection, call, callee.name);
	return true;
}

static bool name_call_through(struct inspection *inspection, uint32_t call,
                              const struct constant *cell)
{
	struct clr *clr = inspection->clr;
	struct import import;
	if (image_import(&inspection->image, cell->number, &import)) {
		if (import.name)
			report_meaning(inspection, call, BESIDE_OPERANDS,
			               (struct meaning){import.kind, import.name});
		return report_call(inspection, call, import.callee, cell);
	}
	struct constant passed;
	if (trace_constant(&inspection->trace,
	                   trace_argument(&inspection->trace, call, CELL_REGISTER), &passed) &&
	    passed.number == cell->number) {
		struct call_target declared =
			interface_call_name(clr, &inspection->process->interfaces, cell->number);
		// The stubs of an interface call lead to whichever class came last.
		if (declared.name || inspection->code->disassembly->arch != ARCH_ARM64)
			return report_call(inspection, call, declared, cell);
	}
	return report_call(inspection, call, callee_in_cell(clr, cell->number), cell);
}

static enum dispatch dispatch_of(const struct inspection *inspection, uint32_t call,
                                 const struct place *cell, uint32_t *slot)
{
	const struct trace *trace = &inspection->trace;
	struct place receiver, chunk, class;
	bool passes_target =
		cell->offset == DELEGATE_CODE &&
		trace_load(trace, trace_nth_argument(&inspection->trace, call, 0), &receiver) &&
		receiver.offset == DELEGATE_TARGET;
	if (passes_target && receiver.base == cell->base && cell->base != NO_ID)
		return DISPATCH_DELEGATE;
	// A virtual call loads the object's class, then a chunk of its slots, and then the code's
	// address. The class may have been loaded much earlier.
	if (trace_load(trace, cell->base, &chunk) && chunk.offset >= CLASS_VIRTUAL_CHUNKS &&
	    cell->offset >= 0 && cell->offset < (int64_t)SLOTS_PER_CHUNK * WORD &&
	    (!trace_load(trace, chunk.base, &class) || !class.offset)) {
		*slot = (uint32_t)((chunk.offset - CLASS_VIRTUAL_CHUNKS) / WORD * SLOTS_PER_CHUNK +
		                   cell->offset / WORD);
		return DISPATCH_VIRTUAL;
	}
	if (passes_target)
		return DISPATCH_DELEGATE;
	const struct operand *through = &instruction_at(inspection, call)->insn.operands[0];
	bool passes_cell = (through->kind == OPERAND_MEMORY && through->reg == CELL_REGISTER) ||
	                   trace_argument(trace, call, CELL_REGISTER) != NO_ID;
	return passes_cell && !cell->offset && !cell->is_fixed ? DISPATCH_INTERFACE : DISPATCH_NONE;
}

// True if it needs no more than that.
static bool name_fixed_call(struct inspection *inspection, uint32_t call)
{
	const struct insn *insn = &instruction_at(inspection, call)->insn;
	struct constant code;
	struct place cell;
	if (insn->has_target) {
		if (insn->target - inspection->code->address >= inspection->code->size ||
		    insn->target == inspection->code->address)
			report_call(inspection, call, callee_at(inspection->clr, insn->target),
			            NULL);
		return true;
	}
	if (insn->operands[0].kind == OPERAND_REGISTER &&
	    trace_constant(&inspection->trace, trace_operand(&inspection->trace, call, 0), &code))
		return report_call(inspection, call, callee_at(inspection->clr, code.number),
		                   &code);
	return trace_destination_cell(&inspection->trace, call, &cell) && cell.is_fixed &&
	       name_call_through(inspection, call, &cell.address);
}

// Precompiled generic code first calls a helper for the callee's address or dispatch cell.
static bool name_looked_up_call(struct inspection *inspection, uint32_t call)
{
	const struct trace *trace = &inspection->trace;
	struct place cell;
	struct import import;
	bool is_through_cell = trace_destination_cell(trace, call, &cell);
	uint32_t lookup =
		trace_maker(trace, is_through_cell ? cell.base : trace_operand(trace, call, 0));
	return lookup != NO_ID && instruction_at(inspection, lookup)->insn.flow == FLOW_CALL &&
	       trace_destination_cell(trace, lookup, &cell) && cell.is_fixed &&
	       image_import(&inspection->image, cell.address.number, &import) &&
	       report_call(inspection, call, import.looked_up, NULL);
}

// Compiled generic code reads the same from a dictionary, and calls a helper only if it is missing.
static void name_dictionary_call(struct inspection *inspection, uint32_t call)
{
	const struct trace *trace = &inspection->trace;
	struct place cell;
	uint32_t value = trace_destination_cell(trace, call, &cell)
	                         ? (cell.offset ? NO_ID : cell.base)
	                         : values_original(&trace->values, trace_operand(trace, call, 0));
	if (value == NO_ID || trace->values.items.items[value].source_count != 2)
		return;
	const uint32_t *sources =
		&trace->values.sources.items[trace->values.items.items[value].first_source];
	for (int i = 0; i < 2; i++) {
		uint32_t lookup = trace_maker(trace, sources[i]),
			 read = trace_maker(trace, sources[!i]);
		if (lookup != NO_ID && inspection->looked_up[lookup] && read != NO_ID &&
		    inspection->is_named[read])
			report_call(inspection, call,
			            (struct call_target){.name = inspection->looked_up[lookup]},
			            NULL);
	}
}

void inspect_calls(struct inspection *inspection)
{
	const struct disassembly *code = inspection->code->disassembly;
	AUTO_VEC VEC(struct virtual_call) unnamed = {0};
	for (uint32_t i = 0; i < code->count; i++) {
		const struct instruction *call = &code->instructions[i];
		bool leaves = call->insn.flow == FLOW_CALL ||
		              (call->insn.flow == FLOW_JUMP && call->jump == NO_ID && !call->table);
		struct place cell;
		if (!leaves || name_fixed_call(inspection, i) ||
		    name_looked_up_call(inspection, i) ||
		    !trace_destination_cell(&inspection->trace, i, &cell))
			continue;
		struct virtual_call found = {i};
		found.dispatch = dispatch_of(inspection, i, &cell, &found.slot);
		if (found.dispatch)
			vec_push(&unnamed, found);
	}
	if (unnamed.count)
		virtual_calls_name(
			inspection->clr, &inspection->debug_info, &inspection->trace.graph,
			tier_may_inline(inspection->code->name.tier), unnamed.items, unnamed.count);
	vec_each(call, &unnamed)
		report_call(inspection, call->instruction, call->declared, NULL);
	for (uint32_t i = 0; i < code->count; i++)
		if (code->instructions[i].insn.flow == FLOW_CALL && !inspection->callees[i])
			name_dictionary_call(inspection, i);
}
