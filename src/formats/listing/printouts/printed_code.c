// Turns the rows of one printed function into a block: instructions, jumps and names.
#include "formats/listing/printouts/printout.h"

#include "base/containers/map.h"
#include "base/text.h"
#include "formats/text/pasted_text.h"
#include "isa/isa.h"

#include <ctype.h>

enum {
	ARM64_SIZE = 4,
	MAX_X86_SIZE = 15,
	CLEAR_LEAD = 8, // In the vote on the architecture.
	MAX_VOTERS = 200,
};

struct converter {
	struct printout *printout;
	struct printed_function *function;
	const struct listing_dialect *dialect;
	struct arena *arena;
	struct listing_block block;
	struct buffer scratch;
	struct buffer bytes; // From the function's start up to the first that is missing.
	struct string_map row_of_label;
	struct id_map row_at;
	VEC(const char *) destinations; // For each of the block's rows, the label that it jumps to.
	uint64_t end; // The address after the last row, or 0 if that is unknown.
};

// Printers show an arm64 instruction either as bytes, or as one number.
static void append_bytes(struct buffer *out, const struct printed_row *row, enum arch arch)
{
	for (const char *at = row->bytes; at && at != row->text;) {
		size_t digits = strspn(at, "0123456789abcdefABCDEF");
		if (!digits || digits % 2)
			break;
		bool is_number = arch == ARCH_ARM64 && digits / 2 == ARM64_SIZE;
		for (size_t i = 0; i < digits; i += 2) {
			const char *pair = at + (is_number ? digits - 2 - i : i);
			buffer_putc(out, (char)strtoul((char[]){pair[0], pair[1], '\0'}, NULL, 16));
		}
		at += digits + strspn(at + digits, " \t|");
	}
}

static struct instruction_text text_of(struct converter *c, const char *text, enum arch arch)
{
	if (c->dialect->respell) {
		buffer_truncate(&c->scratch, 0);
		c->dialect->respell(text, arch, &c->scratch);
		text = buffer_text(&c->scratch);
	}
	return instruction_text_split(text, &(struct listing_block){.is_addressed = true},
	                              c->arena);
}

static bool is_known(struct converter *c, const char *text, enum arch arch)
{
	struct insn insn;
	return isa_parse(arch, text_of(c, text, arch).text, &insn) && !(insn.traits & INSN_UNKNOWN);
}

// Whether the bytes hold an aligned nop or ret of arm64, one of which every function has.
static bool has_arm64_word(struct converter *c, const struct printed_row *row)
{
	buffer_truncate(&c->scratch, 0);
	append_bytes(&c->scratch, row, ARCH_X86_64);
	for (size_t i = 0; i + ARM64_SIZE <= c->scratch.size; i += ARM64_SIZE)
		if (!memcmp(c->scratch.data + i, "\x1f\x20\x03\xd5", ARM64_SIZE) ||
		    !memcmp(c->scratch.data + i, "\xc0\x03\x5f\xd6", ARM64_SIZE))
			return true;
	return false;
}

static enum arch vote_on_arch(struct converter *c)
{
	int lead = 0, voters = 0;
	vec_each(row, &c->function->rows) {
		if (!row->text) {
			lead -= has_arm64_word(c, row);
			continue;
		}
		lead += is_known(c, row->text, ARCH_X86_64) - is_known(c, row->text, ARCH_ARM64);
		if (abs(lead) >= CLEAR_LEAD || ++voters == MAX_VOTERS)
			break;
	}
	return lead < 0 ? ARCH_ARM64 : ARCH_X86_64;
}

// Only 32-bit code pushes a 32-bit register, or addresses the stack through esp.
static bool is_32_bit(const char *text)
{
	const char *operand = after_blanks(text + strcspn(text, " \t"));
	operand += *operand == '%';
	return strstr(text, "[esp") || strstr(text, "(%esp") ||
	       (starts_with(text, "push") && operand[0] == 'e' && strlen(operand) == 3);
}

// The operand that a reference stands for: the number, or else the place in memory.
static uint32_t named_operand(const struct insn *insn)
{
	uint32_t found = BESIDE_OPERANDS;
	for (uint32_t i = 0; i < insn->operand_count; i++) {
		const struct operand *operand = &insn->operands[i];
		if (operand->kind == OPERAND_MEMORY || operand->kind == OPERAND_ADDRESS)
			found = i;
		else if (operand->kind == OPERAND_IMMEDIATE &&
		         (found == BESIDE_OPERANDS || (uint64_t)operand->value + 0x1000 > 0x2000))
			return i;
	}
	return found;
}

// A disassembler names an address by the symbol that it lies in.
static struct printed_names names_in_symbol(struct converter *c, const char *symbol,
                                            const struct insn *insn)
{
	struct printed_names names = {0};
	const char *plus = strrchr(symbol, '+');
	bool is_inside = plus && isdigit((unsigned char)plus[1]);
	if (insn->flow != FLOW_NEXT && !is_inside)
		names.target = block_name_target(&c->block, symbol, insn->flow, c->arena);
	else if (insn->flow == FLOW_NEXT && !is_inside && c->block.arch == ARCH_X86_64)
		names.reference = (struct reference){.kind = REFERENCE_STATIC, .name = symbol};
	return names;
}

static void add_names(struct converter *c, struct printed_names names, const struct insn *insn,
                      struct listing_row *row)
{
	if (insn->flow != FLOW_NEXT) {
		row->target = names.target.name;
		row->target_signature = names.target.signature;
	}
	if (row->offset == NO_ID)
		return;
	names.reference.offset = names.role.offset = row->offset;
	names.reference.operand = named_operand(insn);
	if (names.reference.name)
		vec_push(&c->block.references, names.reference);
	if (names.role.role || names.role.reason)
		vec_push(&c->block.roles, names.role);
}

static const char *source_of(struct converter *c, const struct printed_row *row)
{
	char *text = arena_printf(c->arena, "%s%s", row->before ? row->before : "",
	                          row->comments ? row->comments : "");
	if (!*text)
		return NULL;
	text[strlen(text) - 1] = '\0';
	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return text;
}

static void note_place(struct converter *c, const struct printed_row *printed)
{
	uint32_t index = (uint32_t)c->block.rows.count;
	if (printed->has_address)
		*id_map_slot(&c->row_at, printed->address) = index;
	for (const char *at = printed->labels; at && *at; at += strcspn(at, "\n") + 1)
		*string_map_slot(&c->row_of_label, at, strcspn(at, "\n")) = index;
}

// `insn` is NULL if the row cannot be read.
static void add_instruction(struct converter *c, const struct printed_row *printed,
                            struct instruction_text parts, const struct insn *insn)
{
	uint64_t offset = printed->address - c->block.start;
	bool has_offset = printed->has_address && c->block.has_start && offset < NO_ID;
	struct block_row row = {
		.row = {.offset = has_offset ? (uint32_t)offset : NO_ID,
	                .text = parts.text,
	                .jump_row = NO_ID,
	                .samples = UNKNOWN_COUNT,
	                .percent = NAN,
	                .source = source_of(c, printed),
	                .follows_gap = printed->follows_gap && c->block.rows.count},
		.line_number = printed->line_number,
		.readable = insn != NULL,
	};
	const char *label = NULL;
	if (insn) {
		bool jumps = insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH;
		row.flow = insn->flow;
		row.ends_function = (insn->flow != FLOW_NEXT && insn->flow != FLOW_BRANCH) ||
		                    (insn->traits & INSN_PADDING);
		row.has_destination = jumps && insn->has_target;
		row.destination = insn->target;
		label = jumps ? strrchr(parts.text, ' ') : NULL;
		struct printed_names names = parts.symbol ? names_in_symbol(c, parts.symbol, insn)
		                                          : (struct printed_names){0};
		if (c->dialect->read_names)
			c->dialect->read_names(printed, insn, c->arena, &names);
		row.has_destination &= !names.is_relocated;
		add_names(c, names, insn, &row.row);
	}
	note_place(c, printed);
	vec_push(&c->block.rows, row);
	vec_push(&c->destinations, label ? label + 1 : NULL);
}

static void parse_rows(struct converter *c)
{
	enum arch arch = c->block.arch;
	vec_each(row, &c->function->rows) {
		bool follows = row > c->function->rows.items && !row->follows_gap;
		if (follows && row->has_address && c->end && !c->function->counts_from_start)
			row->follows_gap = row->address != c->end;
		else if (follows && row->has_address && row[-1].has_address)
			row->follows_gap = row->address - row[-1].address > MAX_X86_SIZE;
		if (follows && !row->has_address && c->end) {
			row->has_address = true;
			row->address = c->end;
		}
		buffer_truncate(&c->scratch, 0);
		append_bytes(&c->scratch, row, arch);
		size_t size = arch == ARCH_ARM64 ? ARM64_SIZE : c->scratch.size;
		c->end = row->has_address && size ? row->address + size : 0;
		if (row->is_data)
			continue;

		struct instruction_text parts = text_of(c, row->text ? row->text : "", arch);
		struct insn insn;
		bool is_read = isa_parse(arch, parts.text, &insn);
		if (!is_read)
			listing_count_unreadable(c->printout->listing, row->line_number);
		add_instruction(c, row, parts, is_read ? &insn : NULL);
	}
}

// Returns the instruction's size, or 0 if the bytes are none.
static size_t decode_one(struct converter *c, const struct printed_row *row, const void *bytes,
                         size_t size, struct insn *insn, struct instruction_text *parts)
{
	AUTO_BUFFER struct buffer text = {0};
	if (!size ||
	    !isa_decode(c->block.arch, bytes, size, row->address, SYNTAX_INTEL, insn, &text))
		return 0;
	*parts = (struct instruction_text){.text = arena_strdup(c->arena, text.data)};
	return insn->size;
}

// Returns whether no byte is missing between the function's start and its last row.
static bool gather_bytes(struct converter *c)
{
	bool is_whole = c->block.has_start;
	vec_each(row, &c->function->rows) {
		is_whole &= row->address == c->block.start + c->bytes.size;
		if (is_whole)
			append_bytes(&c->bytes, row, c->block.arch);
		else if (!row->text)
			listing_count_unreadable(c->printout->listing, row->line_number);
	}
	return is_whole;
}

static void decode_rows(struct converter *c)
{
	vec_each(row, &c->function->rows) {
		buffer_truncate(&c->scratch, 0);
		append_bytes(&c->scratch, row, c->block.arch);
		row->follows_gap |= row->address != c->end;
		c->end = row->address + c->scratch.size;
		if (row->is_data)
			continue;
		struct insn insn;
		struct instruction_text parts = {.text = arena_strdup(c->arena, row->text ?: "")};
		bool is_read = decode_one(c, row, c->scratch.data, c->scratch.size, &insn, &parts);
		if (!is_read)
			listing_count_unreadable(c->printout->listing, row->line_number);
		add_instruction(c, row, parts, is_read ? &insn : NULL);
	}
}

static void append_comments(struct converter *c, const struct printed_row *from, uint64_t address,
                            const struct insn *insn)
{
	const char *text = from->comments ? from->comments : "";
	for (struct line_reader line = {text, text + strlen(text)}; line_next(&line);) {
		AUTO_FREE char *comment = xstrndup(line.text, line.length);
		if (c->dialect->comment_applies(comment, from->address, address, insn))
			buffer_printf(&c->scratch, "%s\n", comment);
	}
}

// Only to find which instruction each comment is about: views find the code in the bytes afresh.
static void sweep_bytes(struct converter *c)
{
	const struct printed_row *near = c->function->rows.items,
				 *end = near + c->function->rows.count;
	for (size_t offset = 0; offset < c->bytes.size;) {
		struct printed_row row = {.has_address = true, .address = c->block.start + offset};
		while (near + 1 < end && near[1].address <= row.address)
			near++;
		row.line_number = near->line_number;
		struct insn insn;
		struct instruction_text parts;
		size_t size = decode_one(c, &row, c->bytes.data + offset, c->bytes.size - offset,
		                         &insn, &parts);
		offset += size ? size : c->block.arch == ARCH_ARM64 ? ARM64_SIZE : 1;
		if (!size)
			continue;
		buffer_truncate(&c->scratch, 0);
		for (const struct printed_row *from = near;
		     from < MIN_OF(end, near + MAX_X86_SIZE) && from->address < row.address + size;
		     from++)
			append_comments(c, from, row.address, &insn);
		row.comments = c->scratch.size ? arena_strdup(c->arena, c->scratch.data) : NULL;
		row.text = parts.text;
		add_instruction(c, &row, parts, &insn);
	}
	c->end = c->block.start + c->bytes.size;
}

// Returns whether a branch leads to a label that the listing lacks.
static bool link_jumps(struct converter *c)
{
	bool lacks_label = false;
	for (size_t i = 0; i < c->block.rows.count; i++) {
		struct block_row *row = &c->block.rows.items[i];
		const char *label = c->destinations.items[i];
		if (label)
			row->row.jump_row = string_map_get(&c->row_of_label, label, strlen(label));
		if (row->row.jump_row == NO_ID && row->has_destination)
			row->row.jump_row = id_map_get(&c->row_at, row->destination);
		if (row->row.jump_row != NO_ID)
			row->row.target = row->row.target_signature = NULL;
		else
			lacks_label |= row->flow == FLOW_BRANCH && !row->has_destination &&
			               !row->row.target;
	}
	return lacks_label;
}

static void find_start(struct converter *c)
{
	const struct printed_function *function = c->function;
	struct printed_row *first = function->rows.items;
	bool opens_function = function->symbol && !first->follows_gap;
	first->has_address |= function->counts_from_start && opens_function;
	c->block.has_start = function->has_start || function->counts_from_start ||
	                     (opens_function && first->has_address);
	c->block.start = function->has_start || function->counts_from_start ? function->start
	                                                                    : first->address;
	c->block.shows_start = c->block.has_start
	                               ? first->has_address && first->address == c->block.start
	                               : opens_function;
}

static void judge_extent(struct converter *c)
{
	struct listing_block *block = &c->block;
	bool has_gaps = false;
	vec_each(row, &block->rows)
		has_gaps |= row->row.follows_gap;
	uint64_t size = c->function->size, shown = c->end ? c->end - block->start : 0;
	bool stops_early = link_jumps(c) || c->printout->next.follows_gap ||
	                   (size && shown ? shown < size : !vec_last(&block->rows)->ends_function);
	block->is_fragment = has_gaps || stops_early || !block->shows_start;
	block->is_cut =
		stops_early && block->shows_start && !has_gaps && !c->printout->next.follows_gap;
	size = size || block->is_fragment ? size : shown;
	block->size = size < NO_ID ? (uint32_t)size : 0;
}

// Whole code is kept as bytes, so that it is analysed exactly as a recording's is.
static void convert(struct converter *c)
{
	struct listing_block *block = &c->block;
	find_start(c);
	bool is_bytes = c->dialect->comment_applies && !c->function->rows.items->text;
	if (!is_bytes && !c->dialect->decodes_bytes) {
		parse_rows(c);
		if (block->rows.count)
			judge_extent(c);
		return;
	}
	struct error *err = isa_prepare(block->arch);
	if (err) {
		c->printout->listing->refusal = arena_printf(
			c->arena, "line %u: %s", c->function->line_number, error_message(err));
		error_destroy(err);
		return;
	}
	bool has_all_bytes = gather_bytes(c);
	(is_bytes ? sweep_bytes : decode_rows)(c);
	if (!block->rows.count)
		return;
	judge_extent(c);
	if (has_all_bytes && !block->is_cut && block->size == c->bytes.size)
		block->bytes = arena_copy(c->arena, c->bytes.data, c->bytes.size);
}

void printed_code_add(struct printout *printout)
{
	struct printed_function *function = &printout->function;
	vec_each(row, &function->rows)
		if (row->text && is_32_bit(row->text))
			printout_refuse_arch(printout, "32-bit x86");
	struct converter c = {printout, function, printout->dialect, printout->arena};
	c.block = (struct listing_block){
		.first_line_number = function->line_number,
		.symbol = function->symbol,
		.name = function->name,
		.is_printout = true,
		.arch = vote_on_arch(&c),
		.frequency_hz = UNKNOWN_COUNT,
		.code_index = UNKNOWN_COUNT,
		.samples = UNKNOWN_COUNT,
		.run_percent = NAN,
	};
	if (function->rows.count)
		convert(&c);
	bool is_readable = false;
	vec_each(row, &c.block.rows)
		is_readable |= row->readable;
	if (is_readable) {
		vec_push(&printout->listing->blocks, c.block);
	} else {
		vec_push(&printout->listing->warnings,
		         arena_printf(c.arena, "line %u: no instructions follow the heading of %s",
		                      function->line_number, function->name.function.name));
		block_deinit(&c.block);
	}
	buffer_deinit(&c.scratch);
	buffer_deinit(&c.bytes);
	string_map_deinit(&c.row_of_label);
	id_map_deinit(&c.row_at);
	vec_deinit(&c.destinations);
}
