// Turns the rows of one printed function into a block: instructions, jumps and names.
#include "formats/listing/printouts/printout.h"

#include "base/text.h"
#include "formats/listing/printouts/printed_data.h"
#include "isa/isa.h"

#include <ctype.h>

enum {
	MAX_VOTERS = 200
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
	data_uses data_uses;
	uint64_t end; // The address after the last row, or 0 if that is unknown.
};

// Printers show an arm64 instruction either as bytes, or as one number.
static void append_bytes(struct buffer *out, const struct printed_row *row, enum arch arch)
{
	for (const char *at = row->bytes; at;) {
		size_t digits = strspn(at, HEX_DIGITS);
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

static struct instruction_text text_of(struct converter *c, const char *text)
{
	if (c->dialect->respell)
		text = c->dialect->respell(text, c->function->variant, c->arena);
	return instruction_text_split(text, c->arena);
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
		lead += vote_for_arch(text_of(c, row->text).text);
		if (abs(lead) >= CLEAR_LEAD || ++voters == MAX_VOTERS)
			break;
	}
	return lead < 0 ? ARCH_ARM64 : ARCH_X86_64;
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

// A disassembler's text gives the address of data in a comment, or as an operand.
static void note_data_use(struct converter *c, const char *text, const char *label,
                          const struct insn *insn)
{
	struct data_use use = {(uint32_t)c->block.rows.count - 1, label, insn->referenced};
	bool loads = insn->traits & INSN_LOAD;
	use.loaded_bytes = loads ? insn->operands[0].size : 0;
	for (const struct operand *at = insn->operands; at < insn->operands + insn->operand_count;
	     at++) {
		if (at->kind == OPERAND_MEMORY && loads)
			use.loaded_bytes = at->size;
		else if (at->kind == OPERAND_ADDRESS || (at->kind == OPERAND_IMMEDIATE && !loads))
			use.address = use.address ?: (uint64_t)at->value;
	}
	const char *comment = strstr(text, "# 0x");
	use.address = comment ? hex_value(comment + strlen("# ")) : use.address;
	if (c->function->data.count && insn->flow == FLOW_NEXT && (use.label || use.address))
		vec_push(&c->data_uses, use);
}

static void add_names(struct converter *c, const struct printed_row *printed, const char *symbol,
                      const struct insn *insn)
{
	struct printed_names names =
		symbol ? names_in_symbol(c, symbol, insn) : (struct printed_names){0};
	if (c->dialect->read_names)
		c->dialect->read_names(printed, insn, c->arena, &names);
	struct block_row *row = vec_last(&c->block.rows);
	row->has_destination &= !names.is_relocated;
	if (insn->flow != FLOW_NEXT) {
		row->row.target = names.target.name;
		row->row.target_signature = names.target.signature;
	}
	uint32_t number = (uint32_t)c->block.rows.count - 1;
	names.reference.offset = names.role.offset = number;
	names.reference.operand = named_operand(insn);
	if (names.reference.name)
		vec_push(&c->block.references, names.reference);
	if (names.role.role || names.role.reason)
		vec_push(&c->block.roles, names.role);
	note_data_use(c, printed->text, names.data_label, insn);
}

static const char *source_of(struct converter *c, const struct printed_row *row)
{
	const char *notes = row->before;
	notes_append(&notes, row->comments, c->arena);
	char *text = arena_strdup(c->arena, notes);
	for (char *tab = text; tab && (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return text;
}

// What a printer writes for bytes that it could not decode itself, or knows to be data.
static const char no_instruction[] = "{(bad)|<unknown>|.inst |.word |.long |.short |.byte }*";

// `insn` is NULL if the row cannot be read.
static void add_instruction(struct converter *c, const struct printed_row *printed,
                            struct instruction_text parts, const struct insn *insn)
{
	uint32_t number = (uint32_t)c->block.rows.count;
	for (const char *at = printed->labels; at; at = strchr(at, '\n')) {
		at += *at == '\n';
		*string_map_slot(&c->row_of_label, at, strcspn(at, "\n")) = number;
	}
	struct block_row *row = block_add_row(&c->block, printed->line_number, parts.text, insn);
	row->has_address = printed->has_address;
	row->address = printed->address;
	if (row->has_address && c->block.has_start && row->address - c->block.start < NO_ID)
		row->row.offset = (uint32_t)(row->address - c->block.start);
	row->row.source = source_of(c, printed);
	row->row.follows_gap = printed->follows_gap && number;
	if (insn)
		add_names(c, printed, parts.symbol, insn);
	else if (matches(parts.text, no_instruction))
		row->readable = row->ends_function = true;
	else
		listing_count_unreadable(c->printout->listing, printed->line_number);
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

// Compares a row's address with the end of the row before, or takes it from there.
static void place_row(struct converter *c, struct printed_row *row)
{
	if (row == c->function->rows.items || row->follows_gap)
		return;
	if (!row->has_address) {
		row->has_address = c->end != 0;
		row->address = c->end;
	} else if (c->end && !c->function->counts_from_start) {
		row->follows_gap = row->address != c->end;
	} else if (row[-1].has_address) {
		row->follows_gap = row->address - row[-1].address > MAX_X86_SIZE;
	}
}

static void read_rows(struct converter *c)
{
	enum arch arch = c->block.arch;
	vec_each(row, &c->function->rows) {
		place_row(c, row);
		buffer_truncate(&c->scratch, 0);
		append_bytes(&c->scratch, row, arch);
		size_t size = c->scratch.size ?: arch == ARCH_ARM64 ? ARM64_SIZE : 0;
		c->end = row->has_address && size ? row->address + size : 0;
		if (row->is_data)
			continue;
		struct instruction_text parts = text_of(c, row->text ?: "");
		struct insn insn;
		bool is_read =
			c->dialect->decodes_bytes
				? decode_one(c, row, c->scratch.data, c->scratch.size, &insn,
		                             &parts) > 0
				: instruction_parse(arch, row->has_address ? row->text : NULL,
		                                    &parts, &insn, c->arena);
		add_instruction(c, row, parts, is_read ? &insn : NULL);
	}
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

static void take_comments(struct converter *c, const struct printed_row *from,
                          struct printed_row *to, const struct insn *insn)
{
	const char *text = from->comments ? from->comments : "";
	for (struct line_reader line = {text, text + strlen(text)}; line_next(&line);) {
		const char *comment = arena_strndup(c->arena, line.text, line.length);
		if (c->dialect->comment_applies(comment, from->address, to->address, insn))
			notes_append(&to->comments, comment, c->arena);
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
		for (const struct printed_row *from = near;
		     from < MIN_OF(end, near + MAX_X86_SIZE) && from->address < row.address + size;
		     from++)
			take_comments(c, from, &row, &insn);
		row.text = parts.text;
		add_instruction(c, &row, parts, &insn);
	}
	c->end = c->block.start + c->bytes.size;
}

// Returns whether a branch leads to a label that the listing lacks.
static bool link_labels(struct converter *c)
{
	bool lacks_label = false;
	vec_each(row, &c->block.rows) {
		const char *blank = strrchr(row->row.text, ' ');
		if (!blank || (row->flow != FLOW_JUMP && row->flow != FLOW_BRANCH))
			continue;
		uint32_t labelled = string_map_get(&c->row_of_label, blank + 1, strlen(blank + 1));
		if (labelled != NO_ID) {
			row->row.jump_row = labelled;
			row->row.target = row->row.target_signature = NULL;
		} else if (row->flow == FLOW_BRANCH && !row->row.target) {
			lacks_label |= !row->has_destination;
			if (row->has_destination && row->row.jump_row == NO_ID &&
			    (c->function->counts_from_start || !row->has_address))
				listing_warn(c->printout->listing, row->line_number,
				             "the listing does not show where this branch leads, "
				             "so a loop "
				             "may be missing");
		}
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
	block_link_jumps(block);
	bool stops_early = link_labels(c) || c->printout->next.follows_gap ||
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
	bool decodes = is_bytes || c->dialect->decodes_bytes;
	struct error *err = decodes ? isa_prepare(block->arch) : NULL;
	if (err) {
		c->printout->listing->refusal = arena_printf(
			c->arena, "line %u: %s", c->function->line_number, error_message(err));
		error_destroy(err);
		return;
	}
	bool has_all_bytes = decodes && gather_bytes(c);
	(is_bytes ? sweep_bytes : read_rows)(c);
	if (!block->rows.count)
		return;
	judge_extent(c);
	printed_data_link(c->function, &c->data_uses, &c->row_of_label, block, c->arena);
	if (has_all_bytes && !block->is_cut && block->size == c->bytes.size)
		block->bytes = arena_copy(c->arena, c->bytes.data, c->bytes.size);
}

void printed_code_add(struct printout *printout)
{
	struct printed_function *function = &printout->function;
	// Only 32-bit code pushes or pops a 32-bit register, or addresses the stack through one.
	vec_each(row, &function->rows)
		if (row->text &&
		    matches(row->text, "{*{[|(%}e{sp|bp}*|{push|pop}{l|} {%|}e{?x|si|di|bp}}"))
			printout_refuse_arch(printout, &(struct fields){.name = "32-bit x86"});
	struct converter c = {printout, function, printout->dialect, printout->arena};
	c.block = block_new(function->line_number);
	c.block.symbol = function->symbol;
	c.block.name = function->name;
	c.block.is_printout = true;
	c.block.has_header = function->symbol != NULL;
	c.block.arch = vote_on_arch(&c);
	if (function->rows.count)
		convert(&c);
	if (block_count_readable(&c.block)) {
		vec_push(&printout->listing->blocks, c.block);
	} else {
		listing_warn(printout->listing, function->line_number, NO_ROWS_FORMAT,
		             function->name.function.name);
		block_deinit(&c.block);
	}
	buffer_deinit(&c.scratch);
	buffer_deinit(&c.bytes);
	string_map_deinit(&c.row_of_label);
	vec_deinit(&c.data_uses);
}
