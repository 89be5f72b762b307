#include "formats/listing/pairs/pairs.h"

#include "base/text.h"

// Returns the number of the first block of the second side.
static size_t read_sides(struct listing *listing, const struct sides *sides)
{
	listing_read_blocks(listing, buffer_text(&sides->texts[0]), sides->texts[0].size);
	size_t boundary = listing->blocks.count;
	listing_read_blocks(listing, buffer_text(&sides->texts[1]), sides->texts[1].size);
	return boundary;
}

// Rows dealt to the wrong side show in sums that miss 100%, and in jumps that lead nowhere.
static double implausibility(const struct listing *listing)
{
	double score = 0;
	vec_each(block, &listing->blocks) {
		double rounding =
			block->unit == UNIT_SAMPLES ? 1e-9 : 0.01 * sqrt((double)block->rows.count);
		double miss = fabs(block->percent_shown - 100);
		score += block->shows_start && miss > rounding ? miss : 0;
		score += block->is_fragment + !block->has_header + block->exceeds_header;
		vec_each(row, &block->rows) {
			bool is_inside = row->arrow == ARROW_INSIDE ||
			                 (block->is_addressed &&
			                  row->destination >= block->rows.items[0].address &&
			                  row->destination <= vec_last(&block->rows)->address);
			score += row->has_destination && is_inside && row->row.jump_row == NO_ID &&
			         !block->is_fragment;
		}
	}
	return score;
}

static bool have_same_code(const struct listing *a, const struct listing *b)
{
	if (a->blocks.count != b->blocks.count)
		return false;
	for (size_t i = 0; i < a->blocks.count; i++) {
		const struct listing_block *left = &a->blocks.items[i],
					   *right = &b->blocks.items[i];
		if (left->rows.count != right->rows.count)
			return false;
		for (size_t k = 0; k < left->rows.count; k++)
			if (strcmp(left->rows.items[k].row.text, right->rows.items[k].row.text) !=
			    0)
				return false;
	}
	return true;
}

// Takes the most plausible dealing, and is sure of it only if it has no flaw and no rival.
static bool read_panes(struct listing *listing, const struct buffer *text, size_t *boundary)
{
	double best = INFINITY;
	bool has_rival = false;
	size_t departures = 0;
	for (int order = PANES_LINE_BY_LINE; order < PANE_ORDER_COUNT; order++) {
		AUTO_SIDES struct sides sides = {0};
		struct pane_fit fit;
		if (!split_panes(text, order, &sides, &fit))
			return false;
		AUTO_LISTING struct listing candidate = {0};
		size_t first_new = read_sides(&candidate, &sides);
		double score = implausibility(&candidate) + 0.1 * fit.misfits;
		has_rival = score < best
		                    ? false
		                    : has_rival || (score == best && fit.departures <= departures &&
		                                    !have_same_code(listing, &candidate));
		if (score < best) {
			struct listing worse = *listing;
			*listing = candidate;
			candidate = worse;
			*boundary = first_new;
			best = score;
			departures = fit.departures;
		}
		if (order == PANES_LINE_BY_LINE && fit.is_regular && score == 0)
			return true;
	}
	if (best > 0 || has_rival ||
	    (listing->blocks.count && !listing->blocks.items[0].is_addressed))
		vec_push(&listing->warnings,
		         "the lines of two listings alternate here, and some may have gone to the "
		         "wrong side; save each listing in a file of its own to be sure");
	return true;
}

bool pairs_read_mixed(struct listing *listing, const struct buffer *text, bool is_printout,
                      size_t *boundary)
{
	AUTO_SIDES struct sides sides = {0};
	if (!split_unified(text, &sides) &&
	    (is_printout || (!split_cells(text, &sides) && !split_columns(text, &sides))))
		return !is_printout && read_panes(listing, text, boundary);
	*boundary = read_sides(listing, &sides);
	return true;
}

static bool are_other_runs(const struct listing_block *a, const struct listing_block *b)
{
	return a->run != b->run || (a->pid && b->pid && a->pid != b->pid) ||
	       (a->run_header && b->run_header && strcmp(a->run_header, b->run_header) != 0);
}

size_t pairs_find_boundary(const struct listing *listing)
{
	const struct listing_block *blocks = listing->blocks.items;
	size_t count = listing->blocks.count, boundary = 0, changes = 0;
	for (size_t i = 1; i < count; i++) {
		if (are_other_runs(&blocks[boundary], &blocks[i])) {
			boundary = i;
			changes++;
		}
	}
	if (changes)
		return changes == 1 ? boundary : 0;
	// Else the second starts with the same function as the first, which neither has again.
	for (size_t i = 1; i < count; i++) {
		if (same_text(blocks[0].name.function.name, blocks[i].name.function.name)) {
			boundary = i;
			changes++;
		}
	}
	if (!changes && count == 2)
		return !blocks[0].run_header && !blocks[0].run && !(blocks[0].pid && blocks[1].pid);
	return changes == 1 ? boundary : 0;
}
