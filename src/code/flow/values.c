#include "code/flow/values.h"

#include "base/text.h"
#include "isa/isa.h"

#define SEVERAL (NO_ID - 1)

enum {
	MAX_MERGE_PASSES = 64,
	MAX_TRACED_SLOTS = 1 << 20, // A limit on the number of slots times the number of strands.
};

// A possible merge. One is first made at the head of every strand into which its location is live.
struct candidate {
	uint32_t value, strand;
};

struct builder {
	struct values *values;
	const struct disassembly *code;
	const struct abi *abi;
	register_set call_results;
	struct id_map slot_by_place;
	struct id_map at_head, at_end; // Values by strand and location.
	uint32_t *entry_value; // By location.
	uint32_t *only_result; // By location: its one result, SEVERAL or NO_ID.
	VEC(struct candidate) merges;
};

static const struct insn *insn_at(const struct builder *b, uint32_t instruction)
{
	return &b->code->instructions[instruction].insn;
}

static uint32_t add_value(struct values *values, enum value_kind kind, uint32_t location)
{
	uint32_t id = (uint32_t)values->items.count;
	vec_push(&values->items, (struct value){.kind = kind,
	                                        .location = location,
	                                        .instruction = NO_ID,
	                                        .previous = NO_ID,
	                                        .web = id});
	return id;
}

static void add_access(struct values *values, uint32_t instruction, unsigned access,
                       uint32_t location, unsigned role)
{
	struct effects *effects = &values->effects[instruction];
	if (access & ACCESS_READ) {
		vec_push(&values->inputs, (struct input){NO_ID, location, (uint8_t)role});
		effects->input_count++;
	}
	if (access & ACCESS_WRITE) {
		add_value(values, VALUE_RESULT, location);
		vec_last(&values->items)->instruction = instruction;
		vec_last(&values->items)->role = (uint8_t)role;
		effects->result_count++;
	}
}

static uint32_t slot_location(struct builder *b, int64_t place)
{
	uint32_t *slot = id_map_slot(&b->slot_by_place, (uint64_t)place);
	if (*slot == NO_ID) {
		*slot = (uint32_t)b->values->slot_places.count;
		vec_push(&b->values->slot_places, place);
	}
	return REG_COUNT + *slot;
}

static void add_slot_accesses(struct builder *b, uint32_t instruction)
{
	const struct frame_reference *reference = &b->values->frame[instruction];
	const struct insn *insn = insn_at(b, instruction);
	if (reference->use != FRAME_SLOT)
		return;
	unsigned access = reference->operand != NO_OPERAND
	                          ? insn->operands[reference->operand].access
	                  : starts_with(insn->mnemonic, "push") ? ACCESS_WRITE
	                                                        : ACCESS_READ;
	add_access(b->values, instruction, access, slot_location(b, reference->place), ROLE_SLOT);
	if (!strcmp(insn->mnemonic, "ldp") || !strcmp(insn->mnemonic, "stp"))
		add_access(b->values, instruction, access,
		           slot_location(b, reference->place + insn->operands[0].size),
		           ROLE_SECOND_SLOT);
}

static register_set bit_of(uint8_t reg)
{
	return reg <= REG_FLAGS ? REG_BIT(reg) : 0;
}

static unsigned access_in(register_set reads, register_set writes, uint8_t reg)
{
	return (reads & bit_of(reg) ? ACCESS_READ : 0) | (writes & bit_of(reg) ? ACCESS_WRITE : 0);
}

// The operand that is read only because the instruction preserves its other bits, which compiled
// code never uses.
static uint8_t kept_operand(const struct insn *insn)
{
	const char *name = insn->mnemonic;
	bool has_vex = name[0] == 'v';
	if (starts_with(name + has_vex, "cvtsi2s") || starts_with(name + has_vex, "cvtss2sd") ||
	    starts_with(name + has_vex, "cvtsd2ss") || starts_with(name + has_vex, "sqrts") ||
	    starts_with(name + has_vex, "rounds"))
		return has_vex;
	return starts_with(name, "set") && insn->operand_count == 1 ? 0 : NO_OPERAND;
}

static void list_accesses(struct builder *b, uint32_t instruction)
{
	struct values *values = b->values;
	const struct insn *insn = insn_at(b, instruction);
	values->effects[instruction] =
		(struct effects){(uint32_t)values->inputs.count, (uint32_t)values->items.count};
	register_set stack = REG_BIT(b->abi->stack_pointer);
	register_set writes = insn->writes & ~stack, named_reads = stack, named_writes = 0;
	values->written |= writes;
	if (insn->flow == FLOW_CALL)
		writes |= b->call_results | REG_BIT(REG_FLAGS);
	uint8_t kept = kept_operand(insn);
	for (uint8_t i = 0; i < insn->operand_count; i++) {
		const struct operand *operand = &insn->operands[i];
		bool is_register = operand->kind == OPERAND_REGISTER;
		if (!is_register && operand->kind != OPERAND_MEMORY)
			continue;
		unsigned access = access_in(insn->reads, writes, operand->reg) &
		                  (is_register ? operand->access : ACCESS_READ);
		named_reads |= access & ACCESS_READ || (i == kept && is_register)
		                       ? bit_of(operand->reg)
		                       : 0;
		named_writes |= access & ACCESS_WRITE ? bit_of(operand->reg) : 0;
		if (i == kept && is_register)
			access &= ACCESS_WRITE;
		add_access(values, instruction, access, operand->reg, 2U * i);
		if (!is_register && bit_of(operand->index)) {
			add_access(values, instruction, ACCESS_READ, operand->index, 2U * i + 1);
			named_reads |= bit_of(operand->index);
		}
	}
	add_slot_accesses(b, instruction);
	add_access(values, instruction, access_in(insn->reads, writes, REG_FLAGS), REG_FLAGS,
	           ROLE_FLAGS);
	register_set other_reads = insn->reads & ~named_reads,
		     other_writes = writes & ~named_writes;
	unsigned role = ROLE_IMPLICIT;
	register_set others = (other_reads | other_writes) & (REG_BIT(REG_FLAGS) - 1);
	for (uint8_t reg = 0; others >> reg; reg++) {
		unsigned access = access_in(other_reads, other_writes, reg);
		if (access)
			add_access(values, instruction, access, reg, role++);
	}
}

static uint64_t strand_key(uint32_t strand, uint32_t location)
{
	return (uint64_t)strand << 32 | location;
}

static uint32_t entry_value(struct builder *b, uint32_t location)
{
	if (b->entry_value[location] == NO_ID)
		b->entry_value[location] = add_value(b->values, VALUE_ENTRY, location);
	return b->entry_value[location];
}

static uint32_t value_at_head(struct builder *b, uint32_t strand, uint32_t location)
{
	uint32_t only = b->only_result[location];
	if (only == NO_ID || !b->values->strands->items[strand].predecessor_count)
		return entry_value(b, location);
	// Most slots are stored only once. Skipping the search for those avoids quadratic time in a
	// huge frame.
	if (only != SEVERAL && location >= REG_COUNT &&
	    b->values->slot_places.count * b->values->strands->count > MAX_TRACED_SLOTS &&
	    !b->values->frame[b->values->items.items[only].instruction].in_caller)
		return only;
	uint32_t *slot = id_map_slot(&b->at_head, strand_key(strand, location));
	if (*slot == NO_ID) {
		*slot = add_value(b->values, VALUE_MERGE, location);
		vec_push(&b->merges, (struct candidate){*slot, strand});
	}
	return *slot;
}

// `latest` is by location, and all NO_ID before and after.
static void link_within_strand(struct builder *b, uint32_t s, uint32_t *latest)
{
	struct values *values = b->values;
	const struct strand *strand = &values->strands->items[s];
	for (uint32_t m = 0; m < strand->count; m++) {
		const struct effects *effects = &values->effects[strand->members[m]];
		for (uint32_t i = 0; i < effects->input_count; i++) {
			struct input *input = &values->inputs.items[effects->first_input + i];
			input->value = latest[input->location] != NO_ID
			                       ? latest[input->location]
			                       : value_at_head(b, s, input->location);
		}
		each_result(result, values, strand->members[m]) {
			uint32_t location = values->items.items[result].location;
			uint32_t previous = latest[location];
			if (previous == NO_ID && location < REG_FLAGS)
				previous = value_at_head(b, s, location);
			values->items.items[result].previous = previous;
			latest[location] = result;
		}
	}
	for (uint32_t m = 0; m < strand->count; m++) {
		each_result(result, values, strand->members[m]) {
			uint32_t location = values->items.items[result].location;
			if (latest[location] == result) {
				*id_map_slot(&b->at_end, strand_key(s, location)) = result;
				latest[location] = NO_ID;
			}
		}
	}
}

static void find_merge_sources(struct builder *b)
{
	struct values *values = b->values;
	for (size_t i = 0; i < b->merges.count; i++) {
		struct candidate merge = b->merges.items[i];
		const struct strand *strand = &values->strands->items[merge.strand];
		uint32_t location = values->items.items[merge.value].location;
		uint32_t first = (uint32_t)values->sources.count;
		if (strand->is_root)
			vec_push(&values->sources, entry_value(b, location));
		for (uint32_t p = 0; p < strand->predecessor_count; p++) {
			uint32_t from = strand->predecessors[p];
			uint32_t source = id_map_get(&b->at_end, strand_key(from, location));
			vec_push(&values->sources,
			         source != NO_ID ? source : value_at_head(b, from, location));
		}
		values->items.items[merge.value].first_source = first;
		values->items.items[merge.value].source_count =
			(uint32_t)values->sources.count - first;
	}
}

// If all the merge's known sources are the same value, that value; otherwise the merge itself.
static uint32_t merged_value(const struct values *values, const uint32_t *stands_for, uint32_t id)
{
	const struct value *merge = &values->items.items[id];
	uint32_t only = NO_ID;
	for (uint32_t i = 0; i < merge->source_count; i++) {
		uint32_t source_id = values->sources.items[merge->first_source + i];
		uint32_t source = stands_for[source_id];
		if (source == NO_ID || source_id == id || source == only)
			continue;
		if (only != NO_ID)
			return id;
		only = source;
	}
	return only;
}

// Counting sort, into reverse postorder.
static uint32_t *merges_in_order(const struct builder *b)
{
	const struct strands *strands = b->values->strands;
	AUTO_FREE uint32_t *next = xcalloc(strands->count, sizeof(*next));
	vec_each(merge, &b->merges)
		next[merge->strand]++;
	for (uint32_t i = 0, start = 0; i < strands->count; i++) {
		uint32_t count = next[strands->order[i]];
		next[strands->order[i]] = start;
		start += count;
	}
	uint32_t *ordered = xcalloc(b->merges.count, sizeof(*ordered));
	vec_each(merge, &b->merges)
		ordered[next[merge->strand]++] = merge->value;
	return ordered;
}

static bool settle_merges(const struct builder *b, uint32_t *stands_for)
{
	AUTO_FREE uint32_t *ordered = merges_in_order(b);
	for (int pass = 0; pass < MAX_MERGE_PASSES; pass++) {
		bool changed = false;
		for (size_t i = 0; i < b->merges.count; i++) {
			uint32_t id = ordered[i];
			if (stands_for[id] == id)
				continue;
			uint32_t value = merged_value(b->values, stands_for, id);
			changed |= value != stands_for[id];
			stands_for[id] = value;
		}
		if (!changed)
			return true;
	}
	return false;
}

// Replaces each merge that has only one value to choose from with that value.
static void drop_trivial_merges(struct builder *b)
{
	struct values *values = b->values;
	AUTO_FREE uint32_t *stands_for = xcalloc(values->items.count, sizeof(*stands_for));
	for (uint32_t id = 0; id < values->items.count; id++)
		stands_for[id] = values->items.items[id].kind == VALUE_MERGE ? NO_ID : id;
	if (!settle_merges(b, stands_for))
		return;
	vec_each(merge, &b->merges)
		if (stands_for[merge->value] == NO_ID)
			stands_for[merge->value] = merge->value;
	vec_each(input, &values->inputs)
		input->value = stands_for[input->value];
	vec_each(source, &values->sources)
		*source = stands_for[*source];
	vec_each(value, &values->items)
		if (value->previous != NO_ID)
			value->previous = stands_for[value->previous];
}

static uint32_t web_root(struct value *items, uint32_t id)
{
	while (items[id].web != id)
		id = items[id].web = items[items[id].web].web;
	return id;
}

static void join_webs(struct values *values)
{
	struct value *items = values->items.items;
	AUTO_VEC VEC(uint32_t) pending = {0};
	vec_each(input, &values->inputs)
		vec_push(&pending, input->value);
	while (pending.count) {
		uint32_t id = pending.items[--pending.count];
		if (items[id].is_read)
			continue;
		items[id].is_read = true;
		for (uint32_t i = 0; i < items[id].source_count; i++) {
			uint32_t source = values->sources.items[items[id].first_source + i];
			uint32_t root = web_root(items, id);
			items[web_root(items, source)].web = root;
			vec_push(&pending, source);
		}
	}
	for (uint32_t id = 0; id < values->items.count; id++)
		items[id].web = web_root(items, id);
}

static register_set lowest_of(register_set set)
{
	return set & (0 - set);
}

static register_set first_results(const struct abi *abi)
{
	return lowest_of(abi->results) | lowest_of(abi->results >> REG_VECTOR << REG_VECTOR);
}

// Walks a strand backwards, from the registers that later calls and returns may read.
static register_set mark_passed_on(struct builder *b, const struct strand *strand,
                                   register_set wanted)
{
	for (uint32_t m = strand->count; m--;) {
		const struct instruction *instruction = &b->code->instructions[strand->members[m]];
		each_result(result, b->values, strand->members[m]) {
			struct value *value = &b->values->items.items[result];
			register_set bit =
				value->location < REG_FLAGS ? REG_BIT(value->location) : 0;
			value->is_passed_on = (wanted & bit) != 0;
			wanted &= ~bit;
		}
		if (instruction->insn.flow == FLOW_RETURN)
			wanted = first_results(b->abi);
		else if (instruction->insn.flow == FLOW_CALL ||
		         (instruction->insn.flow == FLOW_JUMP && !instruction->table))
			wanted = b->abi->arguments;
	}
	return wanted;
}

// One backward pass: values are passed on near where they are made, not around loops.
static void find_passed_on(struct builder *b)
{
	const struct strands *strands = b->values->strands;
	AUTO_FREE register_set *wanted_at = xcalloc(strands->count, sizeof(*wanted_at));
	for (uint32_t i = strands->count; i--;) {
		const struct strand *strand = &strands->items[strands->order[i]];
		register_set wanted = 0;
		for (uint32_t way = 0; way < strand->successor_count; way++)
			if (strand->successors[way] != NO_ID)
				wanted |= wanted_at[strand->successors[way]];
		wanted_at[strands->order[i]] = mark_passed_on(b, strand, wanted);
	}
}

void values_init(struct values *values, const struct strands *strands, struct arena *arena)
{
	const struct disassembly *code = strands->graph->disassembly;
	*values = (struct values){.strands = strands,
	                          .frame = stack_frame_references(strands, arena),
	                          .effects = arena_new(arena, struct effects, code->count)};
	vec_reserve(&values->inputs, 2 * (size_t)code->count + 1);
	vec_reserve(&values->items, 2 * (size_t)code->count + 1);
	if (!strands->count)
		return;
	struct builder b = {.values = values, .code = code, .abi = isa_abi(code->arch)};
	// JITs keep values in any register across calls to their helpers, so a call is taken to
	// write only its result registers. That is safe, as code never reads a register that a call
	// clobbered.
	b.call_results = code->runtime == &native_runtime ? b.abi->results : first_results(b.abi);
	for (uint32_t i = 0; i < code->count; i++)
		if (strands->strand_of[i] != NO_ID)
			list_accesses(&b, i);

	size_t locations = REG_COUNT + values->slot_places.count;
	b.entry_value = arena_ids(arena, locations);
	b.only_result = arena_ids(arena, locations);
	for (uint32_t id = 0; id < values->items.count; id++) {
		uint32_t *only = &b.only_result[values->items.items[id].location];
		*only = *only == NO_ID ? id : SEVERAL;
	}
	uint32_t *latest = arena_ids(arena, locations);
	for (uint32_t s = 0; s < strands->count; s++)
		link_within_strand(&b, s, latest);
	find_merge_sources(&b);
	drop_trivial_merges(&b);
	join_webs(values);
	find_passed_on(&b);

	id_map_deinit(&b.slot_by_place);
	id_map_deinit(&b.at_head);
	id_map_deinit(&b.at_end);
	vec_deinit(&b.merges);
}

void values_deinit(struct values *values)
{
	vec_deinit(&values->items);
	vec_deinit(&values->inputs);
	vec_deinit(&values->sources);
	vec_deinit(&values->slot_places);
}

const struct input *values_input(const struct values *values, uint32_t instruction, uint8_t role)
{
	each_input(input, values, instruction)
		if (input->role == role)
			return input;
	return NULL;
}

uint32_t values_result(const struct values *values, uint32_t instruction, uint8_t role)
{
	each_result(result, values, instruction)
		if (values->items.items[result].role == role)
			return result;
	return NO_ID;
}

uint32_t values_copied(const struct values *values, uint32_t value)
{
	const struct value *result = &values->items.items[value];
	if (result->kind != VALUE_RESULT)
		return NO_ID;
	const struct insn *insn =
		&values->strands->graph->disassembly->instructions[result->instruction].insn;
	bool is_slot = values->frame[result->instruction].use == FRAME_SLOT;
	bool moves_whole =
		(insn->traits & INSN_COPY) ||
		(is_slot && (!strcmp(insn->mnemonic, "ldr") || !strcmp(insn->mnemonic, "str")));
	if (!moves_whole || (!is_slot && (insn->traits & (INSN_LOAD | INSN_STORE))))
		return NO_ID;
	uint8_t role = 2;
	if (result->role == ROLE_SLOT)
		role = insn->operands[0].kind == OPERAND_REGISTER ? 0 : 2;
	else if (is_slot)
		role = ROLE_SLOT;
	const struct input *source = values_input(values, result->instruction, role);
	return source ? source->value : NO_ID;
}

uint32_t values_original(const struct values *values, uint32_t value)
{
	const int max_copies = 64; // So that the time stays linear in the size of the code.
	for (int i = 0; value != NO_ID && i < max_copies; i++) {
		uint32_t source = values_copied(values, value);
		if (source == NO_ID)
			break;
		value = source;
	}
	return value;
}

uint32_t values_maker(const struct values *values, uint32_t instruction, uint8_t role)
{
	const struct input *input =
		instruction == NO_ID ? NULL : values_input(values, instruction, role);
	return input ? values->items.items[values_original(values, input->value)].instruction
	             : NO_ID;
}
