#include "code/scan/switch_tables.h"

#include "base/containers/sort.h"
#include "code/scan/fixed_values.h"
#include "code/scan/jump_table.h"

#include <string.h>

enum {
	MAX_CASES = 4096,
	MAX_TRIALS = 4096, // The most table addresses to try, so that crafted code can't take long.
};

typedef VEC(struct switch_case) case_list;

struct table_reader {
	const struct disassembly *code;
	memory_reader *read;
	void *context;
	struct fixed_values values;
	uint32_t trials;
	// The addresses that the code loads, sorted; gathered on first use.
	VEC(uint64_t) addresses;
};

static uint32_t read_destination(const struct table_reader *reader, struct jump_table table,
                                 uint32_t index)
{
	const struct disassembly *code = reader->code;
	uint8_t entry[sizeof(uint64_t)];
	uint64_t destination;
	table.table += (uint64_t)index * table.entry_size;
	if (table.entry_size > sizeof(entry) ||
	    !reader->read(reader->context, table.table, entry, table.entry_size) ||
	    !jump_table_entry(&table, 0, entry, table.table, table.entry_size, &destination) ||
	    destination - code->address >= code->size)
		return NO_ID;
	uint32_t offset = (uint32_t)(destination - code->address);
	uint32_t found = disassembly_find(code, offset);
	return found == NO_ID || code->instructions[found].offset == offset ? offset : NO_ID;
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void gather_addresses(struct table_reader *reader)
{
	for (uint32_t i = 0; i < reader->code->count; i++) {
		const struct insn *insn = &reader->code->instructions[i].insn;
		if (insn->referenced)
			vec_push(&reader->addresses, insn->referenced);
		for (uint8_t k = 0; k < insn->operand_count; k++)
			if (insn->operands[k].value > UINT16_MAX && insn->operands[k].reg != REG_PC)
				vec_push(&reader->addresses, (uint64_t)insn->operands[k].value);
	}
	vec_push(&reader->addresses, UINT64_MAX);
	vec_sort(&reader->addresses, compare_addresses);
}

// A function's tables lie back to back, so one without a range check ends where the next begins.
static uint32_t most_cases(struct table_reader *reader, const struct jump_table *table)
{
	if (table->bound)
		return table->bound;
	if (!reader->addresses.count)
		gather_addresses(reader);
	size_t low = COUNT_LEADING(i, reader->addresses.count - 1,
	                           reader->addresses.items[i] <= table->table);
	return (uint32_t)MIN_OF((reader->addresses.items[low] - table->table) / table->entry_size,
	                        MAX_CASES);
}

// Leaves `cases` empty unless the whole table leads to this code.
static void read_cases(struct table_reader *reader, const struct jump_table *table, uint32_t jump,
                       case_list *cases)
{
	cases->count = 0;
	// Without a range check, only the width of an address or offset shows where a table ends.
	if (!table->table || table->holds_code || (!table->bound && table->entry_size < 4))
		return;
	for (uint32_t most = most_cases(reader, table); cases->count < most;) {
		uint32_t destination = read_destination(reader, *table, (uint32_t)cases->count);
		if (destination == NO_ID)
			break;
		vec_push(cases, (struct switch_case){jump, destination});
	}
	if (cases->count < MAX_OF(table->bound, 2))
		cases->count = 0;
}

// An x86 compiler may load the table's address before a loop, far from the jump. So each address
// that the function takes is tried, and accepted if it is the only one that gives a valid table.
static void try_hoisted_addresses(struct table_reader *reader, const struct insn **window,
                                  size_t count, uint32_t jump, case_list *cases)
{
	register_set read = 0;
	for (size_t i = 1; i < count; i++)
		read |= window[i]->reads;
	uint64_t found = 0;
	AUTO_VEC case_list trial = {0};
	for (uint32_t i = 0; i < reader->code->count && reader->trials < MAX_TRIALS; i++) {
		window[0] = &reader->code->instructions[i].insn;
		if (strcmp(window[0]->mnemonic, "lea") != 0 || !window[0]->referenced ||
		    !(window[0]->writes & read))
			continue;
		reader->trials++;
		struct jump_table table;
		if (!jump_table_recognise(window, count, &table) || table.table == found)
			continue;
		read_cases(reader, &table, jump, found ? &trial : cases);
		if (trial.count) {
			cases->count = 0;
			return;
		}
		if (!found && cases->count)
			found = table.table;
	}
}

// The instructions that run up to an indirect jump.
struct window {
	const struct insn *insns[JUMP_TABLE_WINDOW + 1]; // Filled from the end, never quite full.
	size_t first;
	uint32_t start; // The index of the instruction at `first`.
	struct insn inverted_branch;
};

static void extend_window(const struct disassembly *code, struct window *window)
{
	for (const struct instruction *at = &code->instructions[window->start];
	     window->first > 1 && window->start && !at->follows_gap &&
	     (at[-1].insn.flow == FLOW_NEXT || at[-1].insn.flow == FLOW_BRANCH);
	     window->start--)
		window->insns[--window->first] = &(--at)->insn;
}

// GCC for arm64 often branches to a switch when its index is in range. That is the same as falling
// through the opposite branch.
static void add_range_check(struct table_reader *reader, struct window *window)
{
	uint32_t from = only_jump_to(&reader->values, window->start);
	if (from == NO_ID || window->first == 1)
		return;
	const struct insn *branch = &reader->code->instructions[from].insn;
	if (branch->condition != COND_BELOW && branch->condition != COND_BELOW_OR_EQUAL)
		return;
	window->inverted_branch = *branch;
	window->inverted_branch.condition ^= 1;
	window->insns[--window->first] = &window->inverted_branch;
	window->start = from;
	extend_window(reader->code, window);
}

// On arm64 the table's address may be loaded before the window. Returns it, with the base register
// of the window's last indexed load.
static struct known_register hoisted_address(struct table_reader *reader,
                                             const struct window *window)
{
	for (size_t i = COUNT_OF(window->insns); i-- > window->first;) {
		const struct operand *memory = &window->insns[i]->operands[1];
		if (memory->kind != OPERAND_MEMORY || memory->index == REG_NONE)
			continue;
		struct known_register known = {memory->reg};
		if (fixed_value_before(&reader->values, window->start, known.reg, &known.value))
			return known;
		break;
	}
	return (struct known_register){REG_NONE};
}

static void read_switch(struct table_reader *reader, uint32_t index, case_list *cases)
{
	const struct instruction *jump = &reader->code->instructions[index];
	struct window window = {.first = JUMP_TABLE_WINDOW, .start = index};
	window.insns[window.first] = &jump->insn;
	extend_window(reader->code, &window);
	if (reader->code->arch == ARCH_ARM64)
		add_range_check(reader, &window);
	const struct insn **insns = window.insns + window.first;
	size_t count = COUNT_OF(window.insns) - window.first;
	struct jump_table table;
	if (!jump_table_recognise_with(insns, count, hoisted_address(reader, &window), &table))
		return;
	if (table.table)
		read_cases(reader, &table, jump->offset, cases);
	else
		try_hoisted_addresses(reader, insns - 1, count + 1, jump->offset, cases);
}

bool switch_tables_read(const struct disassembly *disassembly, memory_reader *read, void *context,
                        struct code *code)
{
	struct table_reader reader = {disassembly, read, context, {disassembly}};
	AUTO_VEC case_list all = {0};
	size_t kept = 0;
	for (uint32_t i = 0; i < disassembly->count; i++) {
		const struct instruction *jump = &disassembly->instructions[i];
		size_t before = all.count;
		for (; kept < code->case_count && code->cases[kept].jump <= jump->offset; kept++)
			vec_push(&all, code->cases[kept]);
		if (jump->insn.flow != FLOW_JUMP || jump->insn.has_target || jump->table ||
		    all.count > before)
			continue;
		AUTO_VEC case_list cases = {0};
		read_switch(&reader, i, &cases);
		vec_each(one, &cases)
			vec_push(&all, *one);
	}
	vec_deinit(&reader.addresses);
	fixed_values_deinit(&reader.values);
	if (all.count == kept)
		return false;
	code->cases = arena_copy(&code->arena, all.items, all.count * sizeof(*all.items));
	code->case_count = all.count;
	return true;
}
