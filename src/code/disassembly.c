#include "code/disassembly.h"

#include "code/idioms.h"
#include "code/scan/constants.h"
#include "code/scan/finder.h"
#include "isa/isa.h"

#include <string.h>

// The last instruction that starts at or before the offset, or NO_ID.
static uint32_t find_at_or_before(const struct disassembly *disassembly, uint32_t offset)
{
	uint32_t low = 0, high = disassembly->count;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2, known = middle;
		while (known > low && disassembly->instructions[known].offset == NO_ID)
			known--;
		uint32_t start = disassembly->instructions[known].offset;
		if (start == NO_ID || start <= offset)
			low = middle + 1;
		else
			high = known;
	}
	while (low && disassembly->instructions[low - 1].offset == NO_ID)
		low--;
	return low - 1;
}

uint32_t disassembly_find(const struct disassembly *disassembly, uint32_t offset)
{
	uint32_t index = offset == NO_ID ? NO_ID : find_at_or_before(disassembly, offset);
	if (index == NO_ID)
		return NO_ID;
	const struct instruction *found = &disassembly->instructions[index];
	return offset - found->offset < MAX_OF(found->insn.size, 1u) ? index : NO_ID;
}

static void link_jumps(struct disassembly *disassembly)
{
	for (uint32_t i = 0; i < disassembly->count; i++) {
		struct instruction *from = &disassembly->instructions[i];
		uint64_t offset = from->insn.target - disassembly->address;
		if (offset + code_idioms_of(disassembly)->entry_distance == 0)
			offset = 0;
		if (!from->insn.has_target || from->insn.flow == FLOW_CALL ||
		    offset >= disassembly->size)
			continue;
		from->jump = disassembly_find(disassembly, (uint32_t)offset);
		from->jumps_inside = from->jump != NO_ID &&
		                     disassembly->instructions[from->jump].offset != offset;
	}
}

static void mark_cold_jumps(struct disassembly *disassembly, const struct code *code)
{
	for (size_t i = 0; i < code->cold_jump_count; i++) {
		const struct cold_jump *cold = &code->cold_jumps[i];
		uint32_t jump = disassembly_find(disassembly, cold->jump);
		uint32_t way_back = disassembly_find(disassembly, cold->way_back);
		if (way_back != NO_ID)
			disassembly->instructions[way_back].is_way_back = true;
		else if (jump != NO_ID && cold->way_back == NO_ID)
			disassembly->instructions[jump].jumps_to_throw = true;
	}
}

// NULL unless an instruction starts there. A listing gives the number of a row instead.
static struct instruction *starting_at(struct disassembly *disassembly, uint32_t offset)
{
	if (disassembly->is_listing)
		return offset < disassembly->count ? &disassembly->instructions[offset] : NULL;
	uint32_t index = disassembly_find(disassembly, offset);
	return index != NO_ID && disassembly->instructions[index].offset == offset
	               ? &disassembly->instructions[index]
	               : NULL;
}

static void attach_facts(struct disassembly *disassembly, const struct code *code)
{
	struct instruction *at;
	disassembly->is_inspected = code->is_inspected;
	for (size_t i = 0; i < code->reference_count; i++) {
		at = starting_at(disassembly, code->references[i].offset);
		if (at && !at->reference_count++)
			at->references = &code->references[i];
	}
	for (size_t i = 0; i < code->constant_count; i++)
		if ((at = starting_at(disassembly, code->constants[i].offset)))
			at->constant = code->constants[i].hex;
	for (size_t i = 0; i < code->plain_number_count; i++)
		if ((at = starting_at(disassembly, code->plain_numbers[i].offset)))
			at->has_plain_number = true;
	for (size_t i = 0; i < code->role_count; i++) {
		if (!(at = starting_at(disassembly, code->roles[i].offset)))
			continue;
		at->role = at->role ?: code->roles[i].role;
		at->guard_reason = at->guard_reason ?: code->roles[i].reason;
	}
}

static void add_hits(struct disassembly *disassembly, const struct code *code)
{
	for (size_t i = 0; i < code->hit_count; i++) {
		const struct hit *hit = &code->hits[i];
		uint32_t index = disassembly_find(disassembly, hit->offset);
		int64_t *total = &disassembly->samples_outside;
		if (index != NO_ID) {
			struct instruction *sampled = &disassembly->instructions[index];
			total = sampled->offset == hit->offset ? &sampled->samples
			                                       : &sampled->samples_inside;
			sampled->weight = count_add(sampled->weight, hit->weight);
		}
		*total = count_add(*total, hit->samples);
	}
	for (uint32_t i = 0; i < disassembly->count; i++) {
		struct instruction *at = &disassembly->instructions[i];
		at->percent = percent_of(at->weight, disassembly->weight);
	}
}

static void add_time_beneath(struct disassembly *disassembly, const struct code *code,
                             bool has_stacks)
{
	for (uint32_t i = 0; i < disassembly->count; i++) {
		struct instruction *at = &disassembly->instructions[i];
		at->samples_beneath = at->weight_beneath =
			has_stacks && at->insn.flow == FLOW_CALL ? 0 : UNKNOWN_COUNT;
	}
	for (size_t i = 0; i < code->callee_count; i++) {
		uint32_t index = disassembly_find(disassembly, code->callees[i].offset);
		if (index == NO_ID)
			continue;
		struct instruction *call = &disassembly->instructions[index];
		call->samples_beneath = count_add(call->samples_beneath, code->callees[i].samples);
		call->weight_beneath = count_add(call->weight_beneath, code->callees[i].weight);
	}
}

// For code whose bytes a runtime printed.
static void mark_samples_unknown(struct disassembly *disassembly)
{
	for (uint32_t i = 0; i < disassembly->count; i++) {
		struct instruction *at = &disassembly->instructions[i];
		at->samples = at->samples_inside = at->weight = UNKNOWN_COUNT;
		at->percent = NAN;
	}
}

static void read_row(const struct disassembly *disassembly, const struct listing_row *row,
                     struct instruction *out)
{
	*out = (struct instruction){
		.text = row->text,
		.offset = row->offset,
		.jump = NO_ID,
		.target = row->target,
		.target_signature = row->target_signature,
		.samples = row->samples,
		// perf gives such a sample to no row, so a listing cannot tell.
		.samples_inside = UNKNOWN_COUNT,
		.samples_beneath = UNKNOWN_COUNT,
		.weight = row->samples,
		.weight_beneath = UNKNOWN_COUNT,
		.percent = row->percent,
		.follows_gap = row->follows_gap,
	};
	if (!isa_parse(disassembly->arch, row->text, &out->insn)) {
		out->insn = (struct insn){.traits = INSN_UNKNOWN, .condition = COND_NONE};
		size_t length = MIN_OF(strcspn(row->text, " \t"), sizeof(out->insn.mnemonic) - 1);
		memcpy(out->insn.mnemonic, row->text, length);
	}
	bool jumps = out->insn.flow == FLOW_JUMP || out->insn.flow == FLOW_BRANCH;
	if (jumps && row->jump_row < disassembly->count)
		out->jump = row->jump_row;
}

// Whether a table that perf printed as instructions can begin here.
static bool starts_table(const struct disassembly *disassembly, uint32_t index)
{
	const struct insn *before = &disassembly->instructions[index - 1].insn;
	if (before->flow == FLOW_BRANCH ||
	    (before->flow == FLOW_NEXT && !(before->traits & INSN_PADDING)))
		return false;
	for (uint32_t i = index; i < MIN_OF(index + TABLE_ENTRY_INSNS, disassembly->count); i++) {
		const struct insn *insn = &disassembly->instructions[i].insn;
		if (insn->flow == FLOW_CALL || insn->flow == FLOW_JUMP || insn_is_zero_byte(insn))
			return insn_is_zero_byte(insn);
	}
	return false;
}

// Finds where the code ends and tables begin. Their rows are kept, but count as padding.
static void set_tables_aside(struct disassembly *disassembly)
{
	uint32_t code_end = 1, at = 0;
	for (uint32_t i = 0; i < disassembly->count; i++)
		code_end = disassembly->instructions[i].percent > 0 ? i + 1 : code_end;
	for (; at < disassembly->count && (at < code_end || !starts_table(disassembly, at)); at++)
		if (disassembly->instructions[at].jump != NO_ID)
			code_end = MAX_OF(code_end, disassembly->instructions[at].jump + 1);
	for (; at < disassembly->count; at++) {
		struct instruction *row = &disassembly->instructions[at];
		row->insn = (struct insn){.traits = INSN_PADDING, .condition = COND_NONE};
		row->jump = NO_ID;
	}
}

static void attach_listed_cases(struct disassembly *disassembly, const struct code *code)
{
	uint32_t *destinations = arena_new(&disassembly->arena, uint32_t, code->case_count);
	for (size_t i = 0; i < code->case_count; i++) {
		struct instruction *jump = &disassembly->instructions[code->cases[i].jump];
		destinations[i] = code->cases[i].destination;
		if (!jump->table_size++)
			jump->table = &destinations[i];
	}
}

static void read_listing(struct disassembly *disassembly, const struct code *code)
{
	disassembly->is_listing = true;
	disassembly->is_fragment = code->is_fragment;
	disassembly->count = (uint32_t)code->row_count;
	disassembly->instructions =
		arena_new(&disassembly->arena, struct instruction, code->row_count);
	for (uint32_t i = 0; i < disassembly->count; i++)
		read_row(disassembly, &code->rows[i], &disassembly->instructions[i]);
	attach_listed_cases(disassembly, code);
	if (code_idioms_of(disassembly)->tables_follow_code)
		set_tables_aside(disassembly);
}

static bool may_be_osr(const char *tier, const struct runtime *runtime)
{
	if (tier)
		return tier_is_osr(tier);
	return runtime != &native_runtime && runtime != &kernel_runtime;
}

static struct error *disassemble(struct disassembly *disassembly,
                                 const struct compilation *compilation,
                                 const struct runtime *runtime, const struct code *code,
                                 enum syntax syntax, bool has_stacks)
{
	*disassembly = (struct disassembly){
		.arch = compilation->arch,
		.runtime = runtime,
		.address = compilation->address,
		.size = compilation->size,
		.is_optimized = tier_is_optimized(compilation->tier),
		.may_be_osr = may_be_osr(compilation->tier, runtime),
		.samples = compilation->samples,
		.weight = compilation->weight,
	};
	if (code->row_count) {
		read_listing(disassembly, code);
		attach_facts(disassembly, code);
		return NULL;
	}
	if (code->bytes && compilation->size) {
		TRY(isa_prepare(compilation->arch));
		code_finder_run(disassembly, code, syntax);
		link_jumps(disassembly);
		mark_cold_jumps(disassembly, code);
		constants_attach(disassembly, code);
		attach_facts(disassembly, code);
	}
	add_hits(disassembly, code);
	add_time_beneath(disassembly, code, has_stacks);
	if (compilation->listed_at)
		mark_samples_unknown(disassembly);
	return NULL;
}

struct error *disassembly_init_code(struct disassembly *disassembly,
                                    const struct compilation *compilation,
                                    const struct runtime *runtime, const struct code *code,
                                    enum syntax syntax)
{
	return disassemble(disassembly, compilation, runtime, code, syntax, code->callee_count > 0);
}

struct error *disassembly_init(struct disassembly *disassembly, struct profile *profile,
                               uint32_t compilation, enum syntax syntax)
{
	const struct compilation *row = profile_compilation(profile, compilation);
	return disassemble(disassembly, row, profile_function(profile, row->function)->id.runtime,
	                   profile_code(profile, compilation), syntax, profile->has_stacks);
}

void disassembly_deinit(struct disassembly *disassembly)
{
	arena_deinit(&disassembly->arena);
	*disassembly = (struct disassembly){0};
}
