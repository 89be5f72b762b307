// Arguments are passed as the design note clr-abi.md of dotnet/runtime says, for .NET
// 8 and 10: `this` first, then any hidden ones, then those of the signature.
#include "runtime/dotnet/inspect/fields/pointees.h"

#include "base/text.h"
#include "isa/isa.h"

enum {
	MAX_PASSES = 16,
	ARRAY_ELEMENTS = 16,
	ARM64_VOLATILE_REGISTERS = 18,
};

static const struct trace *trace_of(const struct pointees *pointees)
{
	return &pointees->inspection->trace;
}

static const struct insn *insn_at(const struct trace *trace, uint32_t instruction)
{
	return &trace->code->instructions[instruction].insn;
}

// code/flow/values.h assumes that a call writes only the first result register. But a struct comes
// back in two registers, and a write barrier advances its pointers.
static void find_clobbered(struct pointees *pointees, struct arena *arena)
{
	const struct trace *trace = trace_of(pointees);
	const struct flow_graph *graph = &trace->graph;
	const struct abi *abi = isa_abi(trace->code->arch);
	register_set changed = trace->code->arch == ARCH_ARM64
	                               ? REG_BIT(ARM64_VOLATILE_REGISTERS) - 1
	                               : abi->arguments | abi->results;
	changed &= ~REG_BIT(REG_GENERAL);
	register_set *clobbered = arena_new(arena, register_set, trace->code->count);
	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		for (const struct block *block = graph->blocks;
		     block < graph->blocks + graph->block_count; block++) {
			register_set now = clobbered[block->first];
			for (uint32_t i = block->first; i < block->first + block->count; i++) {
				const struct insn *insn = insn_at(trace, i);
				clobbered[i] = now;
				now = (now & ~insn->writes) |
				      (insn->flow == FLOW_CALL ? changed : 0);
			}
			for (uint32_t i = 0; i < block->edge_count; i++) {
				uint32_t next =
					graph->blocks[graph->edges[block->first_edge + i].to].first;
				has_grown |= (now & ~clobbered[next]) != 0;
				clobbered[next] |= now;
			}
		}
	}
	pointees->clobbered = clobbered;
}

static uint32_t input_value(const struct pointees *pointees, uint32_t instruction, uint32_t operand)
{
	uint8_t reg = insn_at(trace_of(pointees), instruction)->operands[operand].reg;
	return reg >= REG_VECTOR || pointees->clobbered[instruction] & REG_BIT(reg)
	               ? NO_ID
	               : trace_operand(trace_of(pointees), instruction, operand);
}

static struct class_proof read_class_test(const void *context, uint32_t at, uint8_t operand)
{
	const struct pointees *pointees = context;
	const struct trace *trace = trace_of(pointees);
	const struct operand *operands = insn_at(trace, at)->operands;
	struct constant class = {(uint64_t)operands[!operand].value};
	struct place word;
	struct dac_class data;
	bool is_test = (operands[!operand].kind == OPERAND_IMMEDIATE ||
	                (operands[!operand].kind == OPERAND_REGISTER &&
	                 trace_constant(trace, input_value(pointees, at, !operand), &class))) &&
	               (operands[operand].kind == OPERAND_MEMORY
	                        ? input_value(pointees, at, operand) != NO_ID &&
	                                  trace_place(trace, at, &word)
	                        : trace_load(trace, input_value(pointees, at, operand), &word)) &&
	               !word.offset && clr_class(pointees->inspection->clr, class.number, &data);
	return is_test ? (struct class_proof){word.base, class.number} : (struct class_proof){0};
}

struct pointee pointee_of_base(const struct pointees *pointees, uint32_t instruction,
                               uint32_t operand)
{
	uint32_t value = input_value(pointees, instruction, operand);
	if (value == NO_ID ||
	    !pointees->is_in_body[trace_of(pointees)->graph.block_of[instruction]])
		return (struct pointee){0};
	struct pointee declared = pointees->by_value[value];
	const struct class_proof *proof = class_proofs_next(
		&pointees->proofs, values_original(&trace_of(pointees)->values, value), instruction,
		NULL);
	return proof && !declared.array_depth && !declared.is_struct
	               ? (struct pointee){proof->class}
	               : declared;
}

// Whether a value of the type that comes next is sure to take one register, and no hidden argument.
static bool is_scalar(struct cursor type)
{
	enum element_type element = signature_peek(&type);
	cursor_u8(&type);
	if (element == ELEMENT_INSTANCE)
		element = cursor_u8(&type);
	return primitive_size(element) || element == ELEMENT_VOID || element == ELEMENT_STRING ||
	       element == ELEMENT_BY_REF || element == ELEMENT_CLASS || element == ELEMENT_ARRAY ||
	       element == ELEMENT_OBJECT || element == ELEMENT_VECTOR;
}

// `out` is by register, in the order of arguments.
static void read_arguments(const struct inspection *inspection,
                           struct pointee out[MAX_ARGUMENT_REGISTERS])
{
	struct clr *clr = inspection->clr;
	struct dac_method method;
	struct dac_class class;
	if (tier_is_osr(inspection->code->name.tier) ||
	    !clr_method(clr, inspection->debug_info.method, &method) ||
	    !clr_class(clr, method.class, &class))
		return;
	const struct module *module = clr_module(clr, method.module);
	struct cursor c = metadata_blob(&module->metadata, method.token, METHOD_SIGNATURE);
	uint8_t flags = cursor_u8(&c);
	unsigned used = 0;
	if (flags & SIGNATURE_HAS_THIS)
		out[used++] = pointee_of_this(clr, method.class);
	if (flags & SIGNATURE_IS_GENERIC)
		cursor_compressed(&c);
	// Shared generic code is told its type arguments, unless `this` has them.
	const char *name = clr_method_name(clr, inspection->debug_info.method).name;
	bool this_has_them =
		used && !out[0].is_struct && class.parent && !(flags & SIGNATURE_IS_GENERIC);
	uint32_t count = cursor_compressed(&c);
	if (!name || (strstr(name, "__Canon") && !this_has_them) || !is_scalar(c))
		return;
	for (signature_skip_type(&module->metadata, &c);
	     count-- && used < MAX_ARGUMENT_REGISTERS && is_scalar(c);
	     signature_skip_type(&module->metadata, &c))
		if (signature_peek(&c) != ELEMENT_FLOAT && signature_peek(&c) != ELEMENT_DOUBLE)
			out[used++] = pointee_of_type(clr, module, c);
}

static struct pointee allocated_by(const struct pointees *pointees, uint32_t call)
{
	const struct trace *trace = trace_of(pointees);
	const char *callee = pointees->inspection->callees[call];
	struct constant class;
	bool allocates = same_text(callee, "CORINFO_HELP_NEWSFAST") ||
	                 same_text(callee, "CORINFO_HELP_NEWFAST");
	return (struct pointee){
		allocates && trace_constant(trace, trace_nth_argument(trace, call, 0), &class)
			? class.number
			: 0};
}

static struct pointee loaded_by(const struct pointees *pointees, uint32_t load)
{
	struct inspection *inspection = pointees->inspection;
	struct clr *clr = inspection->clr;
	const struct operand *source = &insn_at(&inspection->trace, load)->operands[1];
	struct pointee base = pointee_of_base(pointees, load, 1);
	if (base.array_depth) {
		base.array_depth--;
		return source->value >= ARRAY_ELEMENTS ? base : (struct pointee){0};
	}
	struct place place;
	struct found_field field;
	if (!trace_place(&inspection->trace, load, &place))
		return (struct pointee){0};
	const struct static_field *variable =
		place.is_fixed
			? statics_look_up(&inspection->process->statics, place.address.number)
			: NULL;
	if (variable && variable->kind == STATIC_REFERENCE)
		field = (struct found_field){variable->module, variable->token};
	else if (!field_at(clr, base, place.offset, &field))
		return (struct pointee){0};
	return pointee_of_type(clr, field.module,
	                       field_signature(&field.module->metadata, field.token));
}

static bool is_same(struct pointee a, struct pointee b)
{
	return a.class == b.class && a.array_depth == b.array_depth && a.is_struct == b.is_struct;
}

// These two give false while the value is still open.
static bool merge_sources(const struct pointees *pointees, const struct value *merge,
                          struct pointee *out)
{
	bool is_known = false;
	for (uint32_t i = 0; i < merge->source_count; i++) {
		uint32_t source = trace_of(pointees)->values.sources.items[merge->first_source + i];
		if (pointees->is_open[source])
			continue;
		*out = !is_known || is_same(*out, pointees->by_value[source])
		               ? pointees->by_value[source]
		               : (struct pointee){0};
		is_known = true;
	}
	return is_known;
}

static bool follow_result(const struct pointees *pointees, uint32_t id, struct pointee *out)
{
	const struct trace *trace = trace_of(pointees);
	uint32_t at = trace->values.items.items[id].instruction;
	uint32_t source = values_copied(&trace->values, id);
	const struct insn *insn = insn_at(trace, at);
	if (insn->flow == FLOW_CALL) {
		if (trace->values.items.items[id].location == REG_GENERAL)
			*out = allocated_by(pointees, at);
		return true;
	}
	if (insn->traits & INSN_ZEROING)
		return false;
	if (insn->operands[0].size != WORD || insn->reads & pointees->clobbered[at] ||
	    !pointees->is_in_body[trace->graph.block_of[at]])
		return true;
	if (source != NO_ID) {
		*out = pointees->by_value[source];
		return !pointees->is_open[source];
	}
	if (id != trace_result(trace, at) || insn->operands[1].kind != OPERAND_MEMORY ||
	    (strcmp(insn->mnemonic, "mov") != 0 && strcmp(insn->mnemonic, "ldr") != 0) ||
	    operand_writes_back(&insn->operands[1]))
		return true;
	uint32_t base = trace_operand(trace, at, 1);
	*out = loaded_by(pointees, at);
	return out->class || base == NO_ID || !pointees->is_open[base];
}

// A stack slot may get an object of another subclass without a store that we can see: through its
// address, in a handler, or as part of a struct. An argument's home keeps its declared type even
// so.
static bool *find_untraced_slots(const struct pointees *pointees, struct arena *arena)
{
	const struct trace *trace = trace_of(pointees);
	const struct values *values = &trace->values;
	const struct abi *abi = isa_abi(trace->code->arch);
	int64_t lowest = INT64_MAX;
	for (uint32_t i = 0; i < trace->code->count; i++) {
		const struct insn *insn = insn_at(trace, i);
		const struct frame_reference *slot = &values->frame[i];
		if (slot->use && !pointees->is_in_body[trace->graph.block_of[i]] &&
		    insn->traits & INSN_STORE && slot->operand != NO_OPERAND)
			lowest = INT64_MIN;
		uint32_t stored =
			insn->vector_bytes && insn->traits & INSN_STORE && slot->use
				? trace_maker(trace, trace_operand(trace, i, !slot->operand))
				: NO_ID;
		bool clears = stored != NO_ID && insn_at(trace, stored)->traits & INSN_ZEROING;
		bool copies_struct = slot->use && insn->traits & INSN_STORE && insn->vector_bytes &&
		                     slot->operand != NO_OPERAND &&
		                     insn->operands[slot->operand].size != sizeof(double) &&
		                     !clears;
		bool sets_frame =
			insn->writes & (REG_BIT(abi->frame_pointer) | REG_BIT(abi->stack_pointer));
		if (copies_struct || (slot->use == FRAME_ADDRESS && !sets_frame && !clears))
			lowest = MIN_OF(lowest, slot->place);
	}
	bool *is_untraced = arena_new(arena, bool, values->items.count);
	for (uint32_t id = 0; id < values->items.count; id++) {
		uint32_t location = values->items.items[id].location,
			 source = values_copied(values, id);
		is_untraced[id] =
			location >= REG_COUNT &&
			values->slot_places.items[location - REG_COUNT] >= lowest &&
			values->items.items[id].kind == VALUE_RESULT &&
			(source == NO_ID || values->items.items[source].kind != VALUE_ENTRY);
	}
	return is_untraced;
}

// Every value starts as open, meaning that it could be of any type. It can then become one type,
// and after that only unknown. So a pointer keeps its type around a loop that does not change it.
static bool settle(struct pointees *pointees, const bool *is_untraced)
{
	const struct values *values = &trace_of(pointees)->values;
	bool has_changed = false;
	for (uint32_t id = 0; id < values->items.count; id++) {
		const struct value *value = &values->items.items[id];
		bool was_open = pointees->is_open[id];
		if (!was_open && (value->kind == VALUE_ENTRY || !pointees->by_value[id].class))
			continue;
		struct pointee found = {0};
		if (!is_untraced[id] &&
		    !(value->kind == VALUE_MERGE ? merge_sources(pointees, value, &found)
		                                 : follow_result(pointees, id, &found)))
			continue;
		if (!was_open && is_same(found, pointees->by_value[id]))
			continue;
		pointees->by_value[id] = was_open ? found : (struct pointee){0};
		pointees->is_open[id] = false;
		has_changed = true;
	}
	return !has_changed;
}

void pointees_init(struct pointees *pointees, struct inspection *inspection)
{
	struct trace *trace = &inspection->trace;
	struct arena *arena = &trace->arena;
	size_t count = trace->values.items.count;
	*pointees = (struct pointees){inspection, arena_new(arena, struct pointee, count),
	                              arena_new(arena, bool, count),
	                              arena_new(arena, bool, trace->graph.block_count)};
	flow_graph_mark_reached(&trace->graph, 0, pointees->is_in_body);
	find_clobbered(pointees, arena);
	class_proofs_init(&pointees->proofs, &trace->values, arena);
	class_proofs_complete(&pointees->proofs, read_class_test, pointees);

	struct pointee arguments[MAX_ARGUMENT_REGISTERS] = {0};
	read_arguments(inspection, arguments);
	for (uint32_t id = 0; id < count; id++) {
		const struct value *value = &trace->values.items.items[id];
		pointees->is_open[id] = value->kind != VALUE_ENTRY;
		for (unsigned i = 0; value->kind == VALUE_ENTRY && i < MAX_ARGUMENT_REGISTERS; i++)
			if (value->location == argument_register(trace->code->arch, i))
				pointees->by_value[id] = arguments[i];
	}
	const bool *is_untraced = find_untraced_slots(pointees, arena);
	for (int pass = 0; pass < MAX_PASSES; pass++)
		if (settle(pointees, is_untraced))
			return;
	memset(pointees->by_value, 0, count * sizeof(*pointees->by_value));
}
