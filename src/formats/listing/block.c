// Divides a listing's lines into blocks.
#include "formats/listing/block.h"

#include "base/text.h"
#include "formats/listing/printouts/printout.h"

// What the lines since the last division held.
struct division {
	bool has_header, has_run_header, has_symbol, has_rows, is_addressed, is_region, is_table;
	uint64_t last_address, last_symbol;
};

static bool starts_block(const struct division *seen, const struct listing_line *line)
{
	switch (line->kind) {
	case LINE_STDIO_HEADER:
	case LINE_RUN_HEADER:
	case LINE_REGION:
	case LINE_REGION_END:
	case LINE_TABLE:
		return true;
	case LINE_COLUMNS:
		return seen->has_rows || seen->has_symbol || !seen->has_header;
	case LINE_SYMBOL: // Assembly code can have symbols inside a function.
		if (seen->has_run_header && seen->has_symbol)
			return line->address <= seen->last_symbol;
		if (seen->has_header && seen->is_addressed)
			return line->address <= seen->last_address;
		return seen->has_rows || seen->has_symbol || !seen->has_header;
	case LINE_FENCE:
		return !seen->is_addressed &&
		       (seen->has_rows || seen->has_symbol || !seen->has_header);
	default:
		return line_is_addressed(line) &&
		       (seen->is_table || (seen->is_addressed && !seen->is_region &&
		                           line->address < seen->last_address));
	}
}

static void note_line(struct division *seen, const struct listing_line *line)
{
	seen->has_header |= line->kind == LINE_STDIO_HEADER || line->kind == LINE_RUN_HEADER ||
	                    line->kind == LINE_COLUMNS || line->kind == LINE_REGION;
	seen->is_region |= line->kind == LINE_REGION;
	seen->is_table |= line->kind == LINE_REGION_END || line->kind == LINE_TABLE;
	seen->has_run_header |= line->kind == LINE_RUN_HEADER;
	if (line->kind == LINE_SYMBOL) {
		seen->has_symbol = true;
		seen->last_symbol = line->address;
	}
	seen->has_rows |= line_is_marked_row(line);
	if (line_is_addressed(line)) {
		seen->is_addressed = true;
		seen->last_address = line->address;
	}
}

// Before an instruction, "4885F6" can only be its bytes. Then "395608" is no count either.
static bool shows_code_bytes(const struct listing_block *block)
{
	for (size_t i = 0; i < block->line_count; i++) {
		const char *text = block->lines[i].whole;
		size_t digits = strspn(text, "0123456789abcdefABCDEF");
		if (digits % 2 == 0 && digits > strspn(text, "0123456789") && text[digits] == ' ' &&
		    text_is_instruction(text + digits))
			return true;
	}
	return false;
}

// Without a header, instructions are a listing only if they have samples.
static bool is_worth_keeping(const struct listing_block *block)
{
	size_t readable = 0, sampled = 0;
	vec_each(row, &block->rows) {
		readable += row->readable;
		sampled += row->readable && row->value > 0;
	}
	bool is_stdio = block->is_addressed && !block->is_region;
	return readable && (block->has_header || is_stdio ||
	                    (sampled && !(block->unit == UNIT_SAMPLES && shows_code_bytes(block))));
}

static void read_block(struct listing *listing, const listing_lines *lines, size_t start,
                       size_t end, const struct division *seen, uint32_t run)
{
	if (start == end || seen->is_table)
		return;
	struct listing_block block = {
		.lines = lines->items + start,
		.line_count = end - start,
		.first_line_number = lines->items[start].number,
		.has_header = seen->has_header || seen->has_symbol,
		.is_addressed = seen->is_addressed,
		.run = run,
		.frequency_hz = UNKNOWN_COUNT,
		.code_index = UNKNOWN_COUNT,
		.samples = UNKNOWN_COUNT,
		.run_percent = NAN,
	};
	uint32_t unreadable_before = listing->unreadable_count;
	block_read_heading(&block, start ? &lines->items[start - 1] : NULL, &listing->arena);
	block_read_rows(&block, listing);
	if (is_worth_keeping(&block)) {
		block.lines = NULL;
		vec_push(&listing->blocks, block);
		return;
	}
	vec_deinit(&block.rows);
	if (!block.has_header && !block.is_addressed)
		listing->unreadable_count = unreadable_before;
	else if ((block.symbol || block.dso || block.run_header) && !block.is_region)
		vec_push(&listing->warnings,
		         arena_printf(&listing->arena,
		                      "line %u: no instructions follow the heading of %s",
		                      block.first_line_number, block.name.function.name));
}

static void read_profiler_blocks(struct listing *listing, const char *text, size_t size)
{
	AUTO_VEC listing_lines lines = {0};
	listing_lines_read(text, size, &listing->arena, &lines);
	size_t first_block = listing->blocks.count, start = 0;
	struct division seen = {0};
	uint32_t run = 0;
	for (size_t i = 0; i < lines.count; i++) {
		const struct listing_line *line = &lines.items[i];
		if (starts_block(&seen, line)) {
			read_block(listing, &lines, start, i, &seen, run);
			seen = (struct division){0};
			start = i;
		}
		run += line->kind == LINE_REGION &&
		       strstr(line->whole, region_grammar()->first_region);
		note_line(&seen, line);
	}
	read_block(listing, &lines, start, lines.count, &seen, run);
	regions_merge(listing, first_block, &lines);
	for (size_t i = first_block; i < listing->blocks.count; i++)
		block_resolve(&listing->blocks.items[i]);

	if (listing->blocks.count > first_block && text[size - 1] != '\n') {
		const struct listing_block *last = vec_last(&listing->blocks);
		listing->ends_mid_line = last->is_cut && vec_last(&last->rows)->line_number ==
		                                                 vec_last(&lines)->number;
	}
}

void listing_read_blocks(struct listing *listing, const char *text, size_t size)
{
	struct printer_evidence printer = printer_of(text, size);
	if (!printer.dialect)
		read_profiler_blocks(listing, text, size);
	else if (!printer.dialect->advice)
		printout_read(listing, printer.dialect, text, size);
	else
		listing->refusal = arena_printf(
			&listing->arena, "line %u: this is %s, which jitscope does not read; %s",
			printer.line_number, printer.dialect->name, printer.dialect->advice);
	if (printer.other)
		vec_push(&listing->warnings,
		         arena_printf(&listing->arena,
		                      "line %u: the listing from %s is not read beside one of "
		                      "another kind; save it in a file of its own",
		                      printer.other_line_number, printer.other->name));
}

void block_deinit(struct listing_block *block)
{
	vec_deinit(&block->rows);
	vec_deinit(&block->references);
	vec_deinit(&block->roles);
}

void listing_count_unreadable(struct listing *listing, uint32_t line_number)
{
	if (!listing->unreadable_count++ || line_number < listing->first_unreadable)
		listing->first_unreadable = line_number;
}

void listing_deinit(struct listing *listing)
{
	vec_each(block, &listing->blocks)
		block_deinit(block);
	vec_deinit(&listing->blocks);
	vec_deinit(&listing->warnings);
	arena_deinit(&listing->arena);
	*listing = (struct listing){0};
}
