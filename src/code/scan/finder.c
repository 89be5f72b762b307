// Code is found from the strongest evidence to the weakest: what the entry branches to, what
// follows a call, and where samples fell. The gaps come last, and count only if they decode cleanly
// up to a jump or a return.
#include "code/scan/finder.h"

#include "base/text.h"
#include "code/idioms.h"
#include "code/scan/jump_table.h"
#include "code/scan/throws.h"
#include "isa/isa.h"

enum byte_role {
	BYTE_FREE,
	BYTE_DATA, // Something reads it. It may still turn out to be part of an instruction.
	BYTE_START,
	BYTE_INSIDE,
};

enum {
	RUN_AFTER_CALL = 4, // How many instructions after a call must look like code.
	ARM64_INSN_SIZE = 4,
};

typedef VEC(uint32_t) offset_list;

struct finder {
	struct disassembly *out;
	const struct code *code;
	enum syntax syntax;
	uint8_t *roles; // enum byte_role, by offset.
	uint32_t *found_at; // For the bytes of an instruction, its place in `found`.
	bool *address_taken; // By offset: a handler or a table may begin there.
	VEC(struct instruction) found; // Their tables hold offsets until the end.
	offset_list certain, after_calls, indirect_jumps;
	uint64_t table_budget; // Entries, so that jumps that share one huge table stay linear.
	struct buffer text;
};

static uint32_t offset_of(const struct finder *finder, uint64_t address)
{
	uint64_t offset = address - finder->out->address;
	return offset < finder->out->size ? (uint32_t)offset : NO_ID;
}

static bool is_decoded(const struct finder *finder, uint32_t offset)
{
	return finder->roles[offset] >= BYTE_START;
}

// glibc branches over a lock prefix while there is one thread, so the prefix stands alone.
static bool is_optional_lock(const struct finder *finder, uint32_t offset)
{
	static const uint8_t je_over_lock[] = {0x74, 0x01, 0xf0};
	return finder->out->arch == ARCH_X86_64 && offset >= 2 && offset < finder->out->size &&
	       finder->roles[offset - 2] == BYTE_START &&
	       !memcmp(finder->code->bytes + offset - 2, je_over_lock, sizeof(je_over_lock));
}

// False too if it would overlap an instruction already found.
static bool decode(const struct finder *finder, uint32_t offset, struct insn *insn,
                   struct buffer *text)
{
	const struct disassembly *out = finder->out;
	if (is_optional_lock(finder, offset)) {
		*insn = (struct insn){.mnemonic = "lock", .size = 1, .condition = COND_NONE};
		if (text)
			buffer_puts(text, insn->mnemonic);
		return true;
	}
	if (offset >= out->size || (out->arch == ARCH_ARM64 && offset % ARM64_INSN_SIZE) ||
	    !isa_decode(out->arch, finder->code->bytes + offset, out->size - offset,
	                out->address + offset, finder->syntax, insn, text))
		return false;
	for (uint32_t i = 0; i < insn->size; i++)
		if (is_decoded(finder, offset + i))
			return false;
	return true;
}

static void mark_data(struct finder *finder, uint32_t offset, uint64_t size)
{
	for (uint64_t at = offset; at < offset + size && at < finder->out->size; at++)
		if (finder->roles[at] == BYTE_FREE)
			finder->roles[at] = BYTE_DATA;
}

static void mark_references(struct finder *finder, const struct insn *insn)
{
	uint64_t address = !strcmp(insn->mnemonic, "lea")   ? insn->referenced
	                   : !strcmp(insn->mnemonic, "adr") ? (uint64_t)insn->operands[1].value
	                                                    : 0;
	if (address && offset_of(finder, address) != NO_ID)
		finder->address_taken[offset_of(finder, address)] = true;
	for (size_t i = 0; i < insn->operand_count; i++) {
		const struct operand *operand = &insn->operands[i];
		if (operand->kind == OPERAND_MEMORY && operand->access && insn->referenced)
			mark_data(finder, offset_of(finder, insn->referenced), operand->size);
		else if (operand->kind == OPERAND_ADDRESS && starts_with(insn->mnemonic, "ldr"))
			mark_data(finder, offset_of(finder, (uint64_t)operand->value),
			          strcmp(insn->mnemonic, "ldr") ? 4 : insn->operands[0].size);
	}
}

static int compare_targets(const void *a, const void *b)
{
	return COMPARE(((const struct call_target *)a)->offset,
	               ((const struct call_target *)b)->offset);
}

static void find_aliases(const struct code *code, const struct call_target *key,
                         struct instruction *instruction)
{
	const struct call_target *alias = code->alias_count
	                                          ? bsearch(key, code->aliases, code->alias_count,
	                                                    sizeof(*key), compare_targets)
	                                          : NULL;
	if (!alias)
		return;
	while (alias > code->aliases && alias[-1].offset == key->offset)
		alias--;
	instruction->aliases = alias;
	for (; alias < code->aliases + code->alias_count && alias->offset == key->offset; alias++)
		instruction->alias_count++;
}

static void name_target(const struct code *code, struct instruction *instruction)
{
	struct call_target key = {.offset = instruction->offset};
	const struct call_target *target =
		code->target_count ? bsearch(&key, code->targets, code->target_count, sizeof(key),
	                                     compare_targets)
				   : NULL;
	if (target) {
		instruction->target = target->name;
		instruction->target_signature = target->signature;
		find_aliases(code, &key, instruction);
	}
}

static const struct instruction *add_instruction(struct finder *finder, uint32_t offset)
{
	struct instruction instruction = {.offset = offset, .jump = NO_ID};
	buffer_truncate(&finder->text, 0);
	if (!decode(finder, offset, &instruction.insn, &finder->text))
		return NULL;
	instruction.text = arena_strdup(&finder->out->arena, buffer_text(&finder->text));
	if (instruction.insn.flow != FLOW_NEXT)
		name_target(finder->code, &instruction);
	for (uint32_t i = 0; i < instruction.insn.size; i++) {
		finder->roles[offset + i] = i ? BYTE_INSIDE : BYTE_START;
		finder->found_at[offset + i] = (uint32_t)finder->found.count;
	}
	mark_references(finder, &instruction.insn);
	vec_push(&finder->found, instruction);
	return vec_last(&finder->found);
}

// The size of the runtime's data or filler that begins here, or 0. `first` may be NULL.
static uint64_t known_data_size(const struct finder *finder, uint32_t offset,
                                const struct insn *first)
{
	const struct code_idioms *idioms = code_idioms_of(finder->out);
	if (!idioms->data_size)
		return 0;
	struct code_gap gap = {finder->out, offset, finder->code->bytes + offset, .first = first};
	if (offset && is_decoded(finder, offset - 1))
		gap.before = &finder->found.items[finder->found_at[offset - 1]].insn;
	while (gap.size < MIN_OF(finder->out->size - offset, (uint32_t)MAX_GAP_LOOKAHEAD) &&
	       !is_decoded(finder, offset + gap.size))
		gap.size++;
	return idioms->data_size(&gap);
}

// On arm64 a call may reach its callee through a stub, which is no part of the function.
static bool calls_stub(const struct finder *finder, const struct insn *insn)
{
	uint32_t target = offset_of(finder, insn->target);
	struct insn first;
	return finder->out->arch == ARCH_ARM64 && insn->flow == FLOW_CALL && target != NO_ID &&
	       decode(finder, target, &first, NULL) && known_data_size(finder, target, &first);
}

static void follow(struct finder *finder, uint32_t offset)
{
	while (offset < finder->out->size && !is_decoded(finder, offset)) {
		const struct instruction *instruction = add_instruction(finder, offset);
		if (!instruction)
			return;
		const struct insn *insn = &instruction->insn;
		offset += insn->size;
		if (insn->has_target && !calls_stub(finder, insn))
			vec_push(&finder->certain, offset_of(finder, insn->target));
		else if (insn->flow == FLOW_JUMP)
			vec_push(&finder->indirect_jumps, instruction->offset);
		if (insn->flow == FLOW_CALL && !name_never_returns(instruction->target))
			vec_push(&finder->after_calls, offset);
		if (insn->flow != FLOW_NEXT && insn->flow != FLOW_BRANCH)
			return;
	}
}

// What data tends to decode to, and compilers do not emit.
static bool looks_like_data(const struct finder *finder, uint32_t offset, const struct insn *insn)
{
	static const char *const privileged[] = {
		"in",  "out", "insb", "insw", "insd",  "outsb", "outsw", "outsd",   "cli",
		"sti", "int", "int1", "iret", "iretd", "iretq", "retf",  "ret far", "enter",
		"lar", "lsl", "sldt", "sgdt", "sidt",  "xlat",  "loope", "loopne",  "cmc",
	};
	const uint8_t *bytes = finder->code->bytes + offset;
	if (insn->size >= 2 && !bytes[0] && !bytes[1])
		return finder->out->arch == ARCH_X86_64 || (!bytes[2] && !bytes[3]);
	if (insn->has_target) {
		uint32_t target = offset_of(finder, insn->target);
		if (target != NO_ID)
			return finder->roles[target] == BYTE_INSIDE;
		return insn->flow == FLOW_BRANCH && insn->size == 2;
	}
	if (finder->out->arch != ARCH_X86_64)
		return !strcmp(insn->mnemonic, "udf");
	for (size_t i = 0; i < COUNT_OF(privileged); i++)
		if (!strcmp(insn->mnemonic, privileged[i]))
			return true;
	return false;
}

// Whether the bytes read as code up to a transfer of control, known code, or `limit` instructions.
static bool reads_as_code(const struct finder *finder, uint32_t offset, uint32_t limit)
{
	for (uint32_t count = 0; count < limit; count++) {
		// Known code may run past the end of the recorded bytes, but code that is only
		// guessed at may not.
		if (offset >= finder->out->size)
			return limit == RUN_AFTER_CALL;
		if (finder->roles[offset] != BYTE_FREE)
			return finder->roles[offset] == BYTE_START;
		struct insn insn;
		if (!decode(finder, offset, &insn, NULL) || looks_like_data(finder, offset, &insn))
			return false;
		if (insn.flow != FLOW_NEXT && insn.flow != FLOW_BRANCH)
			return true;
		offset += insn.size;
	}
	return true;
}

static size_t window_before(const struct finder *finder, uint32_t offset,
                            const struct insn **window)
{
	size_t first = JUMP_TABLE_WINDOW;
	const struct instruction *at = &finder->found.items[finder->found_at[offset]];
	for (;;) {
		window[--first] = &at->insn;
		if (!first || !at->offset || !is_decoded(finder, at->offset - 1))
			return first;
		at = &finder->found.items[finder->found_at[at->offset - 1]];
		if (at->insn.flow != FLOW_NEXT && at->insn.flow != FLOW_BRANCH)
			return first;
	}
}

// The offset that a table's entry leads to, or NO_ID where the table cannot go on.
static uint32_t table_destination(const struct finder *finder, const struct jump_table *table,
                                  uint32_t index)
{
	uint64_t destination;
	if (!jump_table_entry(table, index, finder->code->bytes, finder->out->address,
	                      finder->out->size, &destination))
		return NO_ID;
	uint32_t start = offset_of(finder, table->table), offset = offset_of(finder, destination);
	uint32_t entry = start + index * table->entry_size;
	if (offset == NO_ID || finder->roles[offset] == BYTE_INSIDE)
		return NO_ID;
	if (table->holds_code)
		return table->bound ? offset : NO_ID;
	if (is_decoded(finder, entry) || (offset >= start && offset < entry + table->entry_size))
		return NO_ID;
	return offset;
}

static void set_table(struct finder *finder, uint32_t jump_offset, const offset_list *cases)
{
	struct instruction *jump = &finder->found.items[finder->found_at[jump_offset]];
	jump->table =
		arena_copy(&finder->out->arena, cases->items, cases->count * sizeof(uint32_t));
	jump->table_size = (uint32_t)cases->count;
	vec_each(offset, cases)
		vec_push(&finder->certain, *offset);
}

static int compare_jump_to_case(const void *jump, const void *entry)
{
	return COMPARE(*(const uint32_t *)jump, ((const struct switch_case *)entry)->jump);
}

// For a table that lies outside the bytes, and was read while the code was recorded.
static bool use_recorded_table(struct finder *finder, uint32_t jump_offset)
{
	const struct code *code = finder->code;
	const struct switch_case *entry =
		code->case_count ? bsearch(&jump_offset, code->cases, code->case_count,
	                                   sizeof(*entry), compare_jump_to_case)
				 : NULL;
	if (!entry)
		return false;
	while (entry > code->cases && entry[-1].jump == jump_offset)
		entry--;
	AUTO_VEC offset_list cases = {0};
	for (; entry < code->cases + code->case_count && entry->jump == jump_offset; entry++)
		vec_push(&cases, entry->destination);
	set_table(finder, jump_offset, &cases);
	return true;
}

static void read_table(struct finder *finder, uint32_t jump_offset)
{
	if (use_recorded_table(finder, jump_offset))
		return;
	const struct insn *window[JUMP_TABLE_WINDOW];
	size_t first = window_before(finder, jump_offset, window);
	struct jump_table table;
	if (!jump_table_recognise(window + first, JUMP_TABLE_WINDOW - first, &table))
		return;
	AUTO_VEC offset_list cases = {0};
	while ((!table.bound || cases.count < table.bound) && finder->table_budget) {
		uint32_t offset = table_destination(finder, &table, (uint32_t)cases.count);
		if (offset == NO_ID)
			break;
		vec_push(&cases, offset);
		finder->table_budget--;
	}
	if (!cases.count || cases.count < table.bound || !finder->table_budget)
		return;
	if (!table.holds_code)
		mark_data(finder, offset_of(finder, table.table), cases.count * table.entry_size);
	set_table(finder, jump_offset, &cases);
}

static void explore(struct finder *finder, uint32_t start)
{
	follow(finder, start);
	for (;;) {
		if (finder->certain.count) {
			follow(finder, finder->certain.items[--finder->certain.count]);
		} else if (finder->indirect_jumps.count) {
			read_table(finder,
			           finder->indirect_jumps.items[--finder->indirect_jumps.count]);
		} else if (finder->after_calls.count) {
			uint32_t offset = finder->after_calls.items[--finder->after_calls.count];
			if (reads_as_code(finder, offset, RUN_AFTER_CALL))
				follow(finder, offset);
		} else {
			return;
		}
	}
}

// Zeros up to an aligned address or to known bytes are filler.
static uint32_t skip_zeros(const struct finder *finder, uint32_t offset)
{
	uint32_t end = offset;
	while (end < finder->out->size && finder->roles[end] == BYTE_FREE &&
	       !finder->code->bytes[end])
		end++;
	// An arm64 instruction's own first bytes may be zeros.
	if (finder->out->arch == ARCH_ARM64)
		return MAX_OF(offset, end - end % ARM64_INSN_SIZE);
	return (finder->out->address + end) % 8 == 0 ? end : offset;
}

// Returns the next offset worth a look.
static uint64_t explore_gap(struct finder *finder, uint32_t offset)
{
	struct insn insn;
	bool decodes = decode(finder, offset, &insn, NULL);
	uint64_t data_size = known_data_size(finder, offset, decodes ? &insn : NULL);
	uint64_t after_data = data_size ? offset + data_size : skip_zeros(finder, offset);
	if (after_data > offset)
		return after_data;
	if (decodes) {
		if (insn.traits & INSN_PADDING && add_instruction(finder, offset))
			return offset + insn.size;
		if (reads_as_code(finder, offset, UINT32_MAX)) {
			explore(finder, offset);
			return offset + insn.size;
		}
	}
	// Data may look like code from any byte on, so only the addresses that the code refers to
	// are tried.
	do
		offset++;
	while (offset < finder->out->size && finder->roles[offset] == BYTE_FREE &&
	       !finder->address_taken[offset]);
	return offset;
}

static void put_in_order(struct finder *finder)
{
	struct disassembly *out = finder->out;
	out->instructions = arena_new(&out->arena, struct instruction, finder->found.count);
	uint32_t end = 0;
	for (uint32_t offset = 0; offset < out->size; offset++) {
		if (finder->roles[offset] != BYTE_START)
			continue;
		struct instruction *instruction = &out->instructions[out->count];
		*instruction = finder->found.items[finder->found_at[offset]];
		instruction->follows_gap = offset != end;
		end = offset + instruction->insn.size;
		finder->found_at[offset] = out->count++;
	}
	for (uint32_t i = 0; i < out->count; i++) {
		struct instruction *jump = &out->instructions[i];
		uint32_t *table = (uint32_t *)jump->table;
		for (uint32_t k = 0; k < jump->table_size; k++) {
			if (finder->roles[table[k]] == BYTE_START) {
				table[k] = finder->found_at[table[k]];
			} else {
				jump->table = NULL;
				jump->table_size = 0;
			}
		}
	}
}

void code_finder_run(struct disassembly *disassembly, const struct code *code, enum syntax syntax)
{
	struct finder finder = {
		.out = disassembly,
		.code = code,
		.syntax = syntax,
		.roles = xcalloc(disassembly->size, sizeof(uint8_t)),
		.found_at = xcalloc(disassembly->size, sizeof(uint32_t)),
		.address_taken = xcalloc(disassembly->size, sizeof(bool)),
		.table_budget = 16 * (uint64_t)disassembly->size,
	};
	explore(&finder, 0);
	for (size_t i = 0; i < code->hit_count; i++)
		explore(&finder, code->hits[i].offset);
	for (uint64_t offset = 0; offset < disassembly->size;)
		offset = finder.roles[offset] == BYTE_FREE ? explore_gap(&finder, (uint32_t)offset)
		                                           : offset + 1;
	put_in_order(&finder);

	free(finder.roles);
	free(finder.address_taken);
	free(finder.found_at);
	vec_deinit(&finder.found);
	vec_deinit(&finder.certain);
	vec_deinit(&finder.after_calls);
	vec_deinit(&finder.indirect_jumps);
	buffer_deinit(&finder.text);
}
