// Divides a listing's lines into blocks.
#include "formats/listing/profilers/profiler.h"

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

// Without a header, instructions are a listing only if they have samples. A branch to a name is no
// evidence: a wrapped line of HotSpot's log, "12 3 b Type::method", reads as one.
static bool is_worth_keeping(const struct listing_block *block)
{
	bool is_sampled = false;
	vec_each(row, &block->rows)
		is_sampled |= row->value > 0 && text_is_instruction(row->row.text);
	bool is_stdio = block->is_addressed && !block->is_region;
	return block_count_readable(block) && (block->has_header || is_stdio || is_sampled);
}

static void read_block(struct listing *listing, const listing_lines *lines, size_t start,
                       size_t end, const struct division *seen, uint32_t run)
{
	if (start == end || seen->is_table)
		return;
	struct listing_block block = block_new(lines->items[start].number);
	block.lines = lines->items + start;
	block.line_count = end - start;
	block.has_header = seen->has_header || seen->has_symbol;
	block.is_addressed = seen->is_addressed;
	block.run = run;
	struct unread_lines unreadable_before = listing->unreadable;
	block_read_heading(&block, start ? &lines->items[start - 1] : NULL, &listing->arena);
	block_read_rows(&block, listing);
	if (is_worth_keeping(&block)) {
		block.lines = NULL;
		vec_push(&listing->blocks, block);
		return;
	}
	block_deinit(&block);
	if (!block.has_header && !block.is_addressed)
		listing->unreadable = unreadable_before;
	else if ((block.symbol || block.dso || block.run_header) && !block.is_region)
		listing_warn(listing, block.first_line_number, NO_ROWS_FORMAT,
		             block.name.function.name);
}

void profiler_read(struct listing *listing, const char *text, size_t size)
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
