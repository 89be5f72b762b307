// Works out a block's offsets, jumps and shares, and whether it shows all of its function.
#include "formats/listing/profilers/profiler.h"

static void mark_gaps(struct listing_block *block)
{
	for (size_t i = 1; i < block->rows.count; i++) {
		struct block_row *row = &block->rows.items[i];
		uint64_t step = row->address - row[-1].address;
		if (block->is_addressed && block->arch == ARCH_ARM64)
			row->row.follows_gap = step != ARM64_SIZE;
		else if (block->is_addressed)
			row->row.follows_gap |= step > MAX_X86_SIZE;
	}
}

// Between labels, arm64's offsets follow from its fixed size, unless rows were left out unmarked.
static void spread_arm64_labels(struct listing_block *block)
{
	struct block_row *rows = block->rows.items;
	size_t count = block->rows.count, anchor = count;
	for (size_t i = 0; i <= count; i++) {
		bool ends_run = i == count || rows[i].row.follows_gap;
		if (!ends_run && !rows[i].has_address)
			continue;
		bool agrees = anchor < count &&
		              (ends_run ||
		               rows[i].address - rows[anchor].address == (i - anchor) * ARM64_SIZE);
		for (size_t k = anchor + 1; agrees && k < i; k++) {
			rows[k].address = rows[k - 1].address + ARM64_SIZE;
			rows[k].has_address = true;
		}
		block->is_fragment |= anchor < count && !agrees;
		bool is_first_label = i < count && rows[i].has_address && anchor == count;
		for (size_t k = i; is_first_label && k && !rows[k].row.follows_gap &&
		                   rows[k].address >= ARM64_SIZE;
		     k--) {
			rows[k - 1].address = rows[k].address - ARM64_SIZE;
			rows[k - 1].has_address = true;
		}
		anchor = i < count && rows[i].has_address ? i : count;
	}
}

static void set_offsets(struct listing_block *block)
{
	struct block_row *first = block->rows.items;
	if (block->is_addressed) {
		block->shows_start = block->has_start && first->address == block->start;
	} else {
		block->shows_start = first->has_address
		                             ? !first->address
		                             : block->shows_start && !first->row.follows_gap;
		block->start = 0;
		block->has_start = true;
		first->address = first->has_address ? first->address : 0;
		first->has_address |= block->shows_start;
		if (block->arch == ARCH_ARM64)
			spread_arm64_labels(block);
	}
	first->row.follows_gap = false;
	vec_each(row, &block->rows)
		if (block->has_start && row->has_address && row->address - block->start < NO_ID)
			row->row.offset = (uint32_t)(row->address - block->start);
}

// Returns the amount that makes 100% of the compilation, in the rows' unit.
static double settle_total(struct listing_block *block, double sum)
{
	// The header of a group can claim no samples above rows that have some.
	block->exceeds_header =
		block->unit == UNIT_SAMPLES && block->samples > 0 && (double)block->samples < sum;
	if ((!block->samples && sum > 0) || block->exceeds_header)
		block->samples = UNKNOWN_COUNT;
	switch (block->unit) {
	case UNIT_RUN_PERCENT:
		block->lacks_total = block->is_fragment && isnan(block->run_percent);
		if (isnan(block->run_percent))
			block->run_percent = sum;
		return MAX_OF(block->run_percent, sum);
	case UNIT_SAMPLES:
		if (block->samples < 0 && !block->is_fragment && sum < 1e18)
			block->samples = (int64_t)sum;
		block->lacks_total = block->samples < 0;
		return block->lacks_total ? sum : (double)block->samples;
	case UNIT_WEIGHT:
		block->lacks_total = block->is_fragment;
		return sum;
	default:
		return 100;
	}
}

static void set_shares(struct listing_block *block)
{
	double sum = 0;
	vec_each(row, &block->rows)
		sum += row->value;
	double total = settle_total(block, sum);
	vec_each(row, &block->rows) {
		row->row.samples =
			block->unit == UNIT_SAMPLES ? (int64_t)row->value : UNKNOWN_COUNT;
		row->row.percent = total == 100 ? row->value
		                   : total > 0  ? 100 * row->value / total
		                                : NAN;
	}
	block->lacks_total &= sum > 0;
	block->percent_shown = total > 0 ? 100 * sum / total : NAN;
}

static bool has_return(const struct listing_block *block)
{
	vec_each(row, &block->rows)
		if (row->flow == FLOW_RETURN)
			return true;
	return false;
}

// perf shows a table after the code as instructions, whose jumps may lead anywhere.
static bool ends_in_table(const struct listing_block *block)
{
	size_t count = runtime_table(block->name.function.runtime, listing)->code_ends_in_data
	                       ? block->rows.count
	                       : 0;
	for (size_t i = count - MIN_OF(count, TABLE_ENTRY_INSNS); i < count; i++)
		if (block->rows.items[i].is_zero_byte)
			return true;
	return false;
}

void block_resolve(struct listing_block *block)
{
	bool claims_start = block->shows_start;
	mark_gaps(block);
	set_offsets(block);
	bool has_table = ends_in_table(block), has_gaps = block->is_fragment && !has_table;
	vec_each(row, &block->rows)
		has_gaps |= row->row.follows_gap;
	bool may_end_in_data =
		runtime_table(block->name.function.runtime, listing)->code_ends_in_data &&
		has_return(block);
	bool stops_early = block_link_jumps(block) ||
	                   (!vec_last(&block->rows)->ends_function && !may_end_in_data);
	stops_early &= !has_table;
	block->is_fragment = has_gaps || stops_early || !block->shows_start || block->is_region;
	set_shares(block);

	double rounding = 0.5 + 0.005 * (double)block->rows.count;
	bool lacks_samples = (block->percent_shown > 0 || block->samples > 0) &&
	                     block->percent_shown < 100 - rounding;
	block->is_fragment |= lacks_samples;
	block->is_cut =
		claims_start && !has_gaps && block->shows_start && (stops_early || lacks_samples);
}
