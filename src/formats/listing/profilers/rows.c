// Decides which of a block's lines are instructions, and reads them.
#include "formats/listing/profilers/profiler.h"

#include "base/text.h"
#include "isa/isa.h"

#include <ctype.h>
#include <inttypes.h>

struct row_reader {
	struct listing_block *block;
	struct listing *listing;
	struct arena *arena;
	const char *source; // Printed since the last row.
	const char *comments; // HotSpot's, which follow their row.
	bool in_code, after_gap, at_entry;
	uint32_t first_column_end, column_count;
};

static bool has_value(const struct listing_block *block, const struct listing_line *line)
{
	bool wants_whole = block->unit == UNIT_SAMPLES || block->unit == UNIT_WEIGHT;
	return line->value_count && (wants_whole || !line->value_is_whole || line->has_colon);
}

static bool may_be_row(const struct listing_block *block, const struct listing_line *line)
{
	if (line->kind != LINE_TEXT || !*line->body || (block->is_region && line->body[0] == ';'))
		return false;
	// HotSpot prints a method's constants as numbers.
	if (block->is_region && !line->value_count && starts_with(line->body, "0x"))
		return false;
	return block->is_addressed ? line->has_address
	                           : line_is_marked_row(line) || !ends_with(line->body, ";");
}

enum arch listing_vote_on_arch(const struct listing_line *lines, size_t count)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	const struct listing_block nameless = {0};
	int lead = 0;
	for (size_t i = 0; i < count && abs(lead) < CLEAR_LEAD; i++)
		if (lines[i].has_address || may_be_row(&nameless, &lines[i]))
			lead += vote_for_arch(
				block_row_text(&nameless, lines[i].body, &arena).text);
	return lead < 0 ? ARCH_ARM64 : ARCH_X86_64;
}

// A fragment's branches can tell the function's name and where it starts: "1f0 <name+0x170>".
static void name_from_branches(struct listing_block *block, struct arena *arena)
{
	uint64_t low = UINT64_MAX, high = 0;
	for (size_t i = 0; i < block->line_count; i++) {
		if (line_is_addressed(&block->lines[i])) {
			low = MIN_OF(low, block->lines[i].address);
			high = MAX_OF(high, block->lines[i].address);
		}
	}
	for (size_t i = 0; i < block->line_count && !block->has_start; i++) {
		if (!line_is_addressed(&block->lines[i]))
			continue;
		struct instruction_text parts = block_row_text(block, block->lines[i].body, arena);
		struct insn insn;
		if (!parts.symbol || !isa_parse(block->arch, parts.text, &insn) || !insn.has_target)
			continue;
		uint64_t offset;
		size_t length = symbol_split_offset(parts.symbol, &offset);
		if (insn.flow == FLOW_CALL || offset > insn.target || insn.target - offset > low ||
		    (insn.target < low && !offset) ||
		    (insn.target > high && insn.target - high > 4096))
			continue;
		block->has_start = true;
		block->start = insn.target - offset;
		block->symbol =
			block->symbol ? block->symbol : arena_strndup(arena, parts.symbol, length);
		block_parse_name(block, arena);
	}
}

// For a line that has nothing but its words to go by, and that the parser refused.
static bool resembles_instruction(enum arch arch, const char *text)
{
	if (matches(text, "{(bad)|.byte |.inst |.word }*"))
		return true;
	const char *operand = text + strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789.");
	if (!islower((unsigned char)*text) || *operand++ != ' ' || strpbrk(text, "=\""))
		return false;
	operand += *operand == '*';
	const char *last = strrchr(operand, ',');
	size_t first = strspn(operand, "abcdefghijklmnopqrstuvwxyz0123456789");
	return matches(operand, "{%|\\$0x|*word ptr|*WORD PTR|BYTE PTR|{-*|0*|(*|}(%}*") ||
	       (last && last[1] == '%' &&
	        isa_register_from_name(arch, last + 2, strlen(last + 2)) != REG_NONE) ||
	       (operand[first] && strchr(",.{", operand[first]) &&
	        isa_register_from_name(arch, operand, first) != REG_NONE);
}

static bool names_destination(const struct insn *insn)
{
	return !insn->has_target && insn->flow != FLOW_NEXT && insn->operand_count &&
	       insn->operands[insn->operand_count - 1].kind == OPERAND_ADDRESS;
}

static const char *destination_text(const char *text, const struct insn *insn)
{
	for (unsigned i = 0; i < insn->operand_count; i++) {
		const char *next = strchr(text, i ? ',' : ' ');
		text = next ? next + 1 + (next[1] == ' ') : text;
	}
	return text;
}

// "call me later" parses. Unless perf marked it, a name with spaces must look like a symbol.
static bool is_prose(const struct listing_line *line, const char *text, const struct insn *insn)
{
	if (line_is_marked_row(line) || line->has_address || line->after_separator)
		return false;
	const char *name = names_destination(insn) ? destination_text(text, insn) : "";
	return (isupper((unsigned char)text[0]) && !isupper((unsigned char)text[1])) ||
	       (strchr(name, ' ') && !strpbrk(name, ":(+"));
}

// Zing prints a branch's distance in decimal, and its address in the comment.
static void take_address_from_comment(struct instruction_text *parts, struct arena *arena)
{
	struct fields branch, comment;
	if (parts->comment && match_fields(parts->comment, "; 0x$hex*", arena, &comment) &&
	    match_fields(parts->text, "$text={{j|call|b|cb|tb}*} {#|}{-|}$number", arena, &branch))
		parts->text =
			arena_printf(arena, "%s 0x%" PRIx64, branch.text, hex_value(comment.hex));
}

static void read_destination(const struct row_reader *reader, const char *body,
                             const struct instruction_text *parts, const struct insn *insn,
                             struct block_row *row)
{
	const struct listing_block *block = reader->block;
	if (insn->flow != FLOW_CALL && insn->flow != FLOW_JUMP && insn->flow != FLOW_BRANCH)
		return;
	const char *symbol =
		names_destination(insn) ? destination_text(parts->text, insn) : parts->symbol;
	struct function_name target =
		symbol && (block->is_addressed || !row_is_clipped(body, parts->text))
			? block_name_target(block, symbol, insn->flow, reader->arena)
			: (struct function_name){0};
	row->row.target = target.name;
	row->row.target_signature = target.signature;
	row->has_destination &= block->is_addressed || row->arrow != ARROW_OUT;
	// Between labels that are offsets, an operand that still has its symbol is an address.
	if (row->has_destination && !block->is_addressed && symbol)
		row->has_destination = block_owns_symbol(block, symbol, &row->destination);
}

static void attach_comments(struct row_reader *reader)
{
	const char *comments = reader->comments;
	reader->comments = NULL;
	if (!comments || !reader->block->rows.count)
		return;
	struct block_row *row = vec_last(&reader->block->rows);
	notes_append(&row->row.source, comments, reader->arena);
	if (!row->row.target && row->flow != FLOW_NEXT)
		row->row.target = region_grammar()->target_in_comments(comments, reader->arena);
}

// perfasm leaves any one of its columns blank, so there only its place tells which a number is in.
static double first_value(struct row_reader *reader, const struct listing_line *line)
{
	if (!has_value(reader->block, line))
		return 0;
	if (!reader->block->is_region || line->value_count >= reader->column_count)
		return line->value;
	reader->block->has_doubtful_columns |= reader->first_column_end <= strlen("0.00% ");
	return line->value_end <= reader->first_column_end + 3 ? line->value : 0;
}

static void measure_columns(struct row_reader *reader)
{
	for (size_t i = 0; i < reader->block->line_count; i++) {
		const struct listing_line *line = &reader->block->lines[i];
		if (line_is_addressed(line) && line->value_count > reader->column_count) {
			reader->column_count = line->value_count;
			reader->first_column_end = line->value_end;
		}
	}
}

static void add_row(struct row_reader *reader, const struct listing_line *line,
                    const struct instruction_text *parts, const struct insn *insn)
{
	struct listing_block *block = reader->block;
	attach_comments(reader);
	struct block_row *row = block_add_row(block, line->number, parts->text, insn);
	row->row.source = reader->source;
	row->row.follows_gap = reader->after_gap;
	row->value = first_value(reader, line);
	row->has_address = line->has_address;
	row->address = line->address;
	row->arrow = line->arrow;
	if (insn)
		read_destination(reader, line->body, parts, insn, row);
	else
		listing_count_unreadable(reader->listing, line->number);
	if (line->value_is_clipped)
		listing_warn(reader->listing, line->number,
		             "the share has lost its first digits, and is read as less than 1");
	if (reader->at_entry && !block->has_start) {
		block->has_start = true;
		block->start = line->address;
	}
	reader->source = NULL;
	reader->comments = parts->comment;
	reader->in_code = true;
	reader->after_gap = reader->at_entry = false;
}

// A number in front proves little: sentences start with them too.
static bool is_unreadable_row(const struct row_reader *reader, const struct listing_line *line,
                              const char *text)
{
	const struct listing_block *block = reader->block;
	if (block->is_addressed)
		return line_is_addressed(line);
	if (resembles_instruction(block->arch, text))
		return true;
	bool valued = has_value(block, line);
	if (line->arrow || (valued && line->after_separator))
		return reader->in_code;
	const char *space = strchr(text, ' ');
	const char *second = space ? strchr(space + 1, ' ') : NULL;
	bool is_sentence = second && !(second[-1] == ',' && isdigit((unsigned char)second[-2]));
	return (valued || line->has_address) && reader->in_code &&
	       islower((unsigned char)text[0]) && !is_sentence && !strpbrk(text, "={}");
}

static bool read_row(struct row_reader *reader, const struct listing_line *line)
{
	struct instruction_text parts = block_row_text(reader->block, line->body, reader->arena);
	take_address_from_comment(&parts, reader->arena);
	struct insn insn;
	bool is_read =
		instruction_parse(reader->block->arch, line_is_marked_row(line) ? line->body : NULL,
	                          &parts, &insn, reader->arena);
	if (is_read ? is_prose(line, parts.text, &insn)
	            : !is_unreadable_row(reader, line, parts.text))
		return false;
	add_row(reader, line, &parts, is_read ? &insn : NULL);
	return true;
}

static void read_region_text(struct row_reader *reader, const struct listing_line *line)
{
	const char *text = line->body;
	if (text[0] == ';' && text[1] != ';') {
		notes_append(&reader->comments, text, reader->arena);
	} else if (text[0] && strchr(";#[", text[0]) && !strstr(text, "] in ")) {
		notes_append(&reader->source, text, reader->arena);
		reader->at_entry |= matches(text, region_grammar()->entry_mark);
	}
}

// Between rows that have addresses, one without has been damaged, or wrapped.
static bool is_stray_row(const struct row_reader *reader, const struct listing_line *line)
{
	if (reader->in_code && matches(line->body, "\\* $instruction"))
		return true;
	if (!reader->block->is_addressed || !reader->in_code || line->has_address || !*line->body)
		return line->has_colon && line->value_count && !*line->body && !line->has_raw_bytes;
	if (line->has_raw_bytes || (line->value_count && !line->value_is_whole &&
	                            (line->has_colon || line->value_has_percent_sign)))
		return true;
	return !line->after_separator &&
	       resembles_instruction(reader->block->arch,
	                             block_row_text(reader->block, line->body, reader->arena).text);
}

static void read_other_line(struct row_reader *reader, const struct listing_line *line)
{
	const struct listing_block *block = reader->block;
	const char *text = line->after_separator ? line->after_separator : line->whole;
	bool names_function =
		line > block->lines && line[-1].kind == LINE_SYMBOL && ends_with(text, "():");
	if (is_stray_row(reader, line))
		listing_count_unreadable(reader->listing, line->number);
	else if (block->is_region)
		read_region_text(reader, line);
	else if (reader->in_code && !names_function &&
	         (line->after_separator || !block->is_addressed))
		notes_append(&reader->source, text, reader->arena);
}

void block_read_rows(struct listing_block *block, struct listing *listing)
{
	struct row_reader reader = {.block = block, .listing = listing, .arena = &listing->arena};
	block->arch = listing_vote_on_arch(block->lines, block->line_count);
	if (block->is_addressed && !block->has_start && !block->is_region)
		name_from_branches(block, reader.arena);
	measure_columns(&reader);
	for (size_t i = 0; i < block->line_count; i++) {
		const struct listing_line *line = &block->lines[i];
		reader.in_code |= line->kind == LINE_SYMBOL;
		reader.after_gap |= line->kind == LINE_GAP;
		if (line->kind == LINE_TEXT &&
		    !(may_be_row(block, line) && read_row(&reader, line)))
			read_other_line(&reader, line);
	}
	attach_comments(&reader);
	block->is_fragment = reader.after_gap && !block->is_addressed;
}
