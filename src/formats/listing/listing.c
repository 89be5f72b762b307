#include "formats/listing/listing.h"

#include "base/text.h"
#include "formats/listing/printouts/printout.h"
#include "formats/listing/profile.h"
#include "formats/listing/split.h"

#define AUTO_LISTING CLEANUP(listing_deinit)

struct two_texts {
	struct buffer sides[2];
};

static void two_texts_deinit(struct two_texts *texts)
{
	buffer_deinit(&texts->sides[0]);
	buffer_deinit(&texts->sides[1]);
}

static bool contains(const char *text, size_t size, const char *part)
{
	return size && memmem(text, size, part, strlen(part));
}

// Whether the text starts with instructions that have no address, label or share.
static bool has_bare_instructions(const char *text, size_t size)
{
	size_t count = 0;
	for (struct line_reader line = {text, text + size};
	     line_next(&line) && line.number < 1000;) {
		char copy[LINE_START_BYTES];
		count += text_is_instruction(listing_line_peek(line.text, line.length, copy).whole);
	}
	return count > 1;
}

bool listing_is_announced(const char *text, size_t size)
{
	return contains(text, size, "Source code & Disassembly of") ||
	       contains(text, size, region_grammar()->region) || printer_of(text, size).dialect ||
	       has_bare_instructions(text, size);
}

bool listing_recognise(const char *text, size_t size)
{
	enum {
		EXAMINED_BYTES = 256 << 10
	};
	if (!size)
		return false;
	AUTO_BUFFER struct buffer plain = {0};
	AUTO_LISTING struct listing listing = {0};
	listing_unwrap(text, MIN_OF(size, EXAMINED_BYTES), &plain);
	CLEANUP(two_texts_deinit) struct two_texts texts = {0};
	const struct buffer *head =
		listing_split_unified(buffer_text(&plain), plain.size, texts.sides)
			? &texts.sides[1]
			: &plain;
	listing_read_blocks(&listing, buffer_text(head), head->size);
	size_t readable = listing.refusal ? 2 : 0;
	vec_each(block, &listing.blocks)
		readable += block_count_readable(block) * (block->has_header ? 2 : 1);
	return readable >= 2;
}

static struct error *check_limits(const char *name, const char *text, size_t size)
{
	if (size > MAX_LISTING_BYTES)
		return error_new("%s: a listing can have at most %d MiB; annotate fewer functions, "
		                 "or open the perf.data",
		                 name, MAX_LISTING_BYTES >> 20);
	size_t lines = 0;
	for (size_t i = 0; i < size; i++)
		lines += text[i] == '\n';
	if (lines > MAX_LISTING_LINES)
		return error_new("%s: a listing can have at most %d lines; annotate fewer "
		                 "functions, or open the perf.data",
		                 name, MAX_LISTING_LINES);
	return NULL;
}

// Returns the number of the first block of the second side.
static size_t read_sides(struct listing *listing, const struct two_texts *texts)
{
	listing_read_blocks(listing, buffer_text(&texts->sides[0]), texts->sides[0].size);
	size_t boundary = listing->blocks.count;
	listing_read_blocks(listing, buffer_text(&texts->sides[1]), texts->sides[1].size);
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
		CLEANUP(two_texts_deinit) struct two_texts texts = {0};
		struct pane_fit fit;
		if (!listing_split_panes(buffer_text(text), text->size, order, texts.sides, &fit))
			return false;
		AUTO_LISTING struct listing candidate = {0};
		size_t first_new = read_sides(&candidate, &texts);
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

// Sets *boundary to the second listing's first block if the lines of two are mixed, else to 0.
static struct error *read_text(const char *name, const char *text, size_t size,
                               struct listing *listing, size_t *boundary)
{
	TRY(check_limits(name, text, size));
	AUTO_BUFFER struct buffer plain = {0};
	CLEANUP(two_texts_deinit) struct two_texts texts = {0};
	if (size)
		listing_unwrap(text, size, &plain);
	const char *start = buffer_text(&plain);
	*boundary = 0;
	bool is_printout = printer_of(start, plain.size).dialect;
	if (listing_split_unified(start, plain.size, texts.sides) ||
	    (!is_printout && (listing_split_cells(start, plain.size, texts.sides) ||
	                      listing_split_columns(start, plain.size, texts.sides))))
		*boundary = read_sides(listing, &texts);
	else if (is_printout || !read_panes(listing, &plain, boundary))
		listing_read_blocks(listing, start, plain.size);
	if (listing->refusal)
		return error_new("%s, %s", name, listing->refusal);

	if (*boundary == listing->blocks.count)
		*boundary = 0;
	if (listing->blocks.count)
		return NULL;
	if (listing->unreadable.count)
		return error_new("%s, line %zu: no instruction in this listing can be read as "
		                 "x86-64 or arm64",
		                 name, listing->unreadable.first);
	if (contains(text, size, region_grammar()->tables[0]))
		return error_new("%s: %s", name, region_grammar()->advice);
	if (is_printout)
		return error_new(
			"%s: the listing has a heading but no instructions; it is cut short", name);
	if (has_bare_instructions(start, plain.size))
		return error_new("%s: nothing shows who printed these instructions, so their "
		                 "numbers could be hex or decimal; paste them with their heading, "
		                 "labels or addresses",
		                 name);
	return error_new("%s: the listing has no instructions; it is cut short, or perf could not "
	                 "disassemble the function",
	                 name);
}

struct error *listing_read(const char *name, const char *text, size_t size, struct profile **out)
{
	AUTO_LISTING struct listing listing = {0};
	size_t boundary;
	TRY(read_text(name, text, size, &listing, &boundary));
	if (boundary)
		vec_push(&listing.warnings, "this holds two listings, shown together here; "
		                            "`jitscope diff` compares them");
	else if (vec_last(&listing.blocks)->run > MAX_OF(listing.blocks.items[0].run, 1))
		vec_push(&listing.warnings,
		         "this holds several perfasm reports; each share is of its own run");
	*out = listing_to_profile(name, &listing, 0, listing.blocks.count);
	return NULL;
}

static bool are_other_runs(const struct listing_block *a, const struct listing_block *b)
{
	return a->run != b->run || (a->pid && b->pid && a->pid != b->pid) ||
	       (a->run_header && b->run_header && strcmp(a->run_header, b->run_header) != 0);
}

// Where the second of two listings that follow each other starts, or 0.
static size_t find_boundary(const struct listing *listing)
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

struct error *listing_read_pair(const char *name, const char *text, size_t size,
                                struct profile **base, struct profile **new_side)
{
	AUTO_LISTING struct listing listing = {0};
	size_t boundary;
	TRY(read_text(name, text, size, &listing, &boundary));
	boundary = boundary ? boundary : find_boundary(&listing);
	if (!boundary)
		return error_new("%s: this does not divide into two listings; give two inputs, as "
		                 "in `jitscope diff BASE NEW`",
		                 name);
	*base = listing_to_profile(name, &listing, 0, boundary);
	// What concerns the whole text is said once.
	listing.unreadable.count = 0;
	listing.ends_mid_line = false;
	listing.warnings.count = 0;
	*new_side = listing_to_profile(name, &listing, boundary, listing.blocks.count - boundary);
	return NULL;
}
