// Reports that show only the hot regions of each compilation, as JMH's perfasm does.
#include "formats/listing/profilers/profiler.h"

#include "base/containers/map.h"
#include "base/text.h"

const struct region_grammar *region_grammar(void)
{
	const struct runtime *const *runtime = all_runtimes;
	while (!runtime_table(*runtime, listing)->regions)
		runtime++;
	return runtime_table(*runtime, listing)->regions;
}

// A title and its line in the tables differ only in commas and spaces.
static uint32_t *slot_for_title(struct string_map *map, uint32_t run, const char *title)
{
	AUTO_BUFFER struct buffer key = {0};
	buffer_printf(&key, "%u:", run);
	for (; *title; title++)
		if (!strchr(", \t", *title))
			buffer_putc(&key, *title);
	return string_map_slot(map, key.data, key.size);
}

// The table of methods has a compilation's whole share, also that outside the regions shown.
static void read_method_shares(struct listing *listing, struct string_map *by_title,
                               const listing_lines *lines)
{
	uint32_t run = 0;
	bool in_table = false;
	vec_each(line, lines) {
		run += line->kind == LINE_REGION &&
		       strstr(line->whole, region_grammar()->first_region);
		if (line->kind != LINE_TEXT)
			in_table = line->kind == LINE_TABLE &&
			           strstr(line->whole, region_grammar()->table_of_methods);
		if (!in_table || !line->value_has_percent_sign)
			continue;
		uint32_t *slot = slot_for_title(by_title, run, line->body);
		if (*slot == NO_ID)
			*slot = NO_ID - 1;
		else if (*slot < listing->blocks.count)
			listing->blocks.items[*slot].run_percent = line->value;
	}
}

static int compare_addresses(const void *left, const void *right)
{
	const struct block_row *a = left, *b = right;
	return a->address != b->address ? COMPARE(a->address, b->address)
	                                : COMPARE(a->line_number, b->line_number);
}

// Regions are printed with a margin, so two can show the same rows.
static void sort_rows(struct listing_block *block)
{
	vec_sort(&block->rows, compare_addresses);
	size_t kept = 0;
	vec_each(row, &block->rows) {
		struct block_row *last = kept ? &block->rows.items[kept - 1] : NULL;
		if (last && last->address == row->address)
			last->value = MAX_OF(last->value, row->value);
		else
			block->rows.items[kept++] = *row;
	}
	block->rows.count = kept;
}

static void absorb(struct listing_block *into, struct listing_block *region)
{
	vec_each(row, &region->rows)
		vec_push(&into->rows, *row);
	vec_deinit(&region->rows);
	into->has_doubtful_columns |= region->has_doubtful_columns;
	into->unit = into->unit == UNIT_SAMPLES ? region->unit : into->unit;
	if (region->has_start) {
		into->has_start = true;
		into->start = region->start;
	}
}

void regions_merge(struct listing *listing, size_t first, const listing_lines *lines)
{
	struct string_map by_title = {0};
	struct listing_block *blocks = listing->blocks.items;
	size_t kept = first;
	for (size_t i = first; i < listing->blocks.count; i++) {
		uint32_t *slot =
			blocks[i].is_region && blocks[i].symbol
				? slot_for_title(&by_title, blocks[i].run, blocks[i].symbol)
				: NULL;
		if (slot && *slot != NO_ID && blocks[*slot].arch == blocks[i].arch) {
			absorb(&blocks[*slot], &blocks[i]);
			continue;
		}
		if (slot)
			*slot = (uint32_t)kept;
		blocks[kept++] = blocks[i];
	}
	listing->blocks.count = kept;
	for (size_t i = first; i < kept; i++)
		if (blocks[i].is_region)
			sort_rows(&blocks[i]);
	read_method_shares(listing, &by_title, lines);
	string_map_deinit(&by_title);
}
