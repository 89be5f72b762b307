// Summarises the changed rows of a function in a few lines, hottest loop first.
#include "base/text.h"
#include "diff/parts.h"

enum {
	MAX_REGIONS = 4
};

// The rows that lie directly in one loop, or in none.
struct region {
	uint32_t loop; // In diff_function.loops, or NO_ID.
	double percent;
	uint32_t changes; // Rows, and loops that only one side has.
	uint32_t rank;
};

void diff_say(struct comparison *c, enum finding_kind kind, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	struct diff_finding finding = {kind, arena_strdup(c->arena, text), .loop = NO_ID};
	finding.standalone = kind == FINDING_DETAIL && c->subject
	                             ? arena_printf(c->arena, "%s: %s", c->subject, text)
	                             : finding.text;
	vec_push(&c->findings, finding);
}

static const char *estimate_mark(const struct comparison *c)
{
	const struct diff_side *sides = c->function->sides;
	return sides[SIDE_BASE].executed_is_estimate || sides[SIDE_NEW].executed_is_estimate
	               ? " (estimated)"
	               : "";
}

static void append_figures(struct buffer *out, const struct loop_profile *base,
                           const struct loop_profile *new_one)
{
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		uint32_t before = base->figures[figure], after = new_one->figures[figure];
		const char *comma = figure ? ", " : "", *name = figure_name(figure);
		if (before != after)
			buffer_printf(out, "%s%u -> %u %ss", comma, before, after, name);
		else if (figure == FIGURE_INSTRUCTIONS || (base == new_one && after))
			buffer_printf(out, "%s%s%u %s%s", comma, base == new_one ? "" : "still ",
			              after, name, plural(after));
	}
	if (base->vector_bits != new_one->vector_bits) {
		for (int side = 0; side < SIDE_COUNT; side++) {
			uint32_t bits = (side == SIDE_BASE ? base : new_one)->vector_bits;
			buffer_puts(out, side == SIDE_BASE ? ", " : " -> ");
			buffer_printf(out, bits ? "%u-bit vectors" : "scalar", bits);
		}
	} else if (base == new_one && base->vector_bits) {
		buffer_printf(out, ", %u-bit vectors", base->vector_bits);
	}
}

static void append_shares(struct buffer *out, double base, double new_one)
{
	if (isnan(base) && isnan(new_one))
		return;
	base = isnan(base) ? new_one : base;
	new_one = isnan(new_one) ? base : new_one;
	if (fmax(base, new_one) < 0.5)
		buffer_puts(out, fmax(base, new_one) > 0 ? ", under 1%" : ", no");
	else if (lround(base) == lround(new_one))
		buffer_printf(out, ", %ld%%", lround(base));
	else
		buffer_printf(out, ", %ld%% -> %ld%%", lround(base), lround(new_one));
	buffer_puts(out, fmax(base, new_one) > 0 ? " of samples" : " samples");
}

const char *diff_loop_name(struct arena *arena, const struct diff_function *function, uint32_t loop)
{
	if (loop == NO_ID)
		return function->loop_count ? "outside loops" : "the code";
	const struct diff_loop_side *sides = function->loops[loop].sides;
	const struct diff_loop_side *side = &sides[sides[SIDE_NEW].exists];
	const char *kind = side->depth > 1 && side->is_innermost ? "inner loop"
	                   : side->is_innermost                  ? "loop"
	                                                         : "outer loop";
	return side->header == NO_ID ? kind : arena_printf(arena, "%s at %x", kind, side->header);
}

// What lies in no loop.
static struct loop_profile outside_loops(const struct comparison *c, enum side side,
                                         double *percent)
{
	struct loop_profile rest = c->function->sides[side].profile;
	*percent = 0;
	for (uint32_t i = 0; i < c->function->row_count; i++) {
		const struct diff_cell *cell = &c->function->rows[i].cells[side];
		*percent += cell->text && cell->loop == NO_ID ? cell->percent : 0;
	}
	for (uint32_t i = 0; i < c->function->loop_count; i++) {
		const struct diff_loop_side *loop = &c->function->loops[i].sides[side];
		for (int figure = 0; loop->depth == 1 && figure < FIGURE_COUNT; figure++)
			rest.figures[figure] -= loop->profile.figures[figure];
		rest.vector_bits = loop->exists ? 0 : rest.vector_bits;
	}
	return rest;
}

static void say_heading(struct comparison *c, uint32_t id)
{
	AUTO_BUFFER struct buffer line = {0};
	c->subject = diff_loop_name(c->arena, c->function, id);
	buffer_puts(&line, c->subject);
	struct loop_profile profiles[SIDE_COUNT];
	double percents[SIDE_COUNT];
	const struct diff_loop_side *sides = id == NO_ID ? NULL : c->function->loops[id].sides;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		percents[side] = sides ? sides[side].own_percent : NAN;
		profiles[side] =
			sides ? sides[side].profile : outside_loops(c, side, &percents[side]);
	}
	enum side first = sides && !sides[SIDE_BASE].exists,
		  last = !sides || sides[SIDE_NEW].exists;
	if (first == last)
		buffer_puts(&line, first == SIDE_NEW ? ", only in new" : ", only in base");
	if (c->function->loop_count)
		append_shares(&line, percents[SIDE_BASE], percents[SIDE_NEW]);
	if (sides && !sides[last].is_innermost && !isnan(percents[last]))
		buffer_puts(&line, " outside inner loops");
	buffer_puts(&line, ": ");
	append_figures(&line, &profiles[first], &profiles[last]);
	diff_say(c, FINDING_HEADING, "%s", line.data);
	if (sides && !isnan(sides[SIDE_BASE].executed_per_iteration +
	                    sides[SIDE_NEW].executed_per_iteration))
		diff_say(c, FINDING_DETAIL, "%.1f -> %.1f instructions executed per iteration%s",
		         sides[SIDE_BASE].executed_per_iteration,
		         sides[SIDE_NEW].executed_per_iteration, estimate_mark(c));
}

// Whether the row moved into that loop or, for SIDE_BASE, out of it.
static bool crossed(const struct comparison *c, const struct diff_row *row, uint32_t loop,
                    enum side side)
{
	return (row->differences & DIFFERS_PLACE) && row->cells[side].loop == loop &&
	       row->cells[!side].loop != loop && depth_of(c, row, side) >= depth_of(c, row, !side);
}

static void append_count(struct buffer *out, uint32_t count, const char *noun, uint32_t left)
{
	buffer_puts(out, !out->size ? "" : left ? ", " : " and ");
	if (count == 1 && starts_with(noun, "other"))
		buffer_printf(out, "an%s", noun);
	else if (count == 1)
		buffer_printf(out, "%s %s", strchr("aeiou", *noun) ? "an" : "a", noun);
	else
		buffer_printf(out, "%u %ss", count, noun);
}

// Counts instructions by kind: by the check that they make, or else by `enum figure`.
struct tally {
	uint32_t checks[INSTRUCTION_ROLE_COUNT], figures[FIGURE_COUNT], total;
};

// A check counts once, at its branch.
static enum instruction_role check_at(const struct instruction *instruction)
{
	bool is_check = role_is_check(instruction->role) && instruction->insn.flow == FLOW_BRANCH;
	return is_check ? instruction->role : ROLE_WORK;
}

static void append_tally(struct buffer *out, const struct tally *tally)
{
	uint32_t left = tally->total;
	for (enum instruction_role role = 0; role < INSTRUCTION_ROLE_COUNT; role++) {
		left -= tally->checks[role];
		if (tally->checks[role])
			append_count(out, tally->checks[role], role_words(role), left);
	}
	for (int i = 1; i <= FIGURE_COUNT; i++) {
		enum figure figure = i % FIGURE_COUNT;
		left -= tally->figures[figure];
		if (tally->figures[figure])
			append_count(out, tally->figures[figure],
			             !figure && out->size ? "other instruction"
			                                  : figure_name(figure),
			             left);
	}
}

static struct tally tally_moves(const struct comparison *c, uint32_t loop, enum side side)
{
	struct tally moves = {0};
	uint32_t branches = 0;
	for (uint32_t i = 0; i < c->function->row_count; i++) {
		if (!crossed(c, &c->function->rows[i], loop, side))
			continue;
		unsigned bits =
			c->sides[side].profiles.counts_as[c->alignment.rows[i].instruction[side]];
		enum instruction_role check = check_at(instruction_of(c, i, side));
		if (check)
			moves.checks[check]++;
		else
			moves.figures[bits > 1 ? __builtin_ctz(bits & ~1U) : FIGURE_INSTRUCTIONS]++;
		branches += check != ROLE_WORK;
		moves.total++;
	}
	// Each guard brings its comparison along.
	uint32_t comparisons =
		MIN_OF(branches + moves.figures[FIGURE_GUARDS], moves.figures[FIGURE_INSTRUCTIONS]);
	moves.figures[FIGURE_INSTRUCTIONS] -= comparisons;
	moves.total -= comparisons;
	return moves;
}

// Says how many more checks of each kind one side has, among the rows that only one side has.
static void say_lone_checks(struct comparison *c, uint32_t loop, enum side side)
{
	uint32_t counts[SIDE_COUNT][INSTRUCTION_ROLE_COUNT] = {0};
	for (uint32_t i = 0; i < c->function->row_count; i++) {
		const struct diff_row *row = &c->function->rows[i];
		enum side owner = row->kind == ROW_ADDED ? SIDE_NEW : SIDE_BASE;
		if (row->kind >= ROW_REMOVED && home_of(row) == loop)
			counts[owner][check_at(instruction_of(c, i, owner))]++;
	}
	struct tally more = {0};
	for (enum instruction_role role = ROLE_WORK + 1; role < INSTRUCTION_ROLE_COUNT; role++) {
		more.checks[role] = counts[side][role] - MIN_OF(counts[0][role], counts[1][role]);
		more.total += more.checks[role];
	}
	AUTO_BUFFER struct buffer list = {0};
	append_tally(&list, &more);
	if (more.total)
		diff_say(c, FINDING_DETAIL, "%s %s %s", list.data, more.total == 1 ? "was" : "were",
		         side == SIDE_NEW ? "added" : "removed");
}

static void say_moves(struct comparison *c, uint32_t loop, enum side side)
{
	struct tally moves = tally_moves(c, loop, side);
	if (!moves.total)
		return;
	AUTO_BUFFER struct buffer list = {0};
	append_tally(&list, &moves);
	const char *verb = side == SIDE_NEW ? "moved into" : "moved out of";
	diff_say(c, FINDING_DETAIL, "%s %s it", list.data, verb);
	vec_last(&c->findings)->standalone =
		arena_printf(c->arena, "%s %s the %s", list.data, verb, c->subject);
}

static int compare_regions(const void *left, const void *right)
{
	const struct region *a = left, *b = right;
	return a->percent != b->percent ? COMPARE(b->percent, a->percent)
	                                : COMPARE(a->rank, b->rank);
}

// Returns a region for each loop and one for the code outside loops, hottest first.
static struct region *rank_regions(const struct comparison *c)
{
	const struct diff_function *function = c->function;
	uint32_t outside = function->loop_count;
	struct region *regions = xcalloc(outside + 1, sizeof(*regions));
	for (uint32_t i = 0; i < outside; i++) {
		const struct diff_loop_side *sides = function->loops[i].sides;
		regions[i] =
			(struct region){i, larger_share(sides[0].own_percent, sides[1].own_percent),
		                        sides[0].exists != sides[1].exists, i};
	}
	double percents[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++)
		outside_loops(c, side, &percents[side]);
	regions[outside] =
		(struct region){NO_ID, larger_share(percents[0], percents[1]), 0, outside};
	for (const struct diff_row *row = function->rows;
	     row < function->rows + function->row_count; row++) {
		if (row->kind < ROW_MOVED)
			continue;
		uint32_t from = row->cells[SIDE_BASE].loop;
		bool left_loop = crossed(c, row, from, SIDE_BASE);
		if (left_loop && from != NO_ID)
			regions[from].changes++;
		if (!left_loop || row->kind != ROW_MOVED)
			regions[MIN_OF(home_of(row), outside)].changes++;
	}
	sort_items(regions, outside + 1, sizeof(*regions), compare_regions);
	return regions;
}

static void say_regions(struct comparison *c)
{
	AUTO_FREE struct region *regions = rank_regions(c);
	uint32_t count = 0;
	for (uint32_t i = 0; i <= c->function->loop_count; i++) {
		if (!regions[i].changes && !i && regions[i].percent >= 50)
			diff_say(c, FINDING_HEADING, "%s, where most samples are, did not change",
			         regions[i].loop == NO_ID
			                 ? "the code outside loops"
			                 : diff_loop_name(c->arena, c->function, regions[i].loop));
		if (!regions[i].changes || ++count > MAX_REGIONS)
			continue;
		size_t first = c->findings.count;
		say_heading(c, regions[i].loop);
		if (regions[i].loop != NO_ID) {
			say_moves(c, regions[i].loop, SIDE_NEW);
			say_moves(c, regions[i].loop, SIDE_BASE);
		}
		say_lone_checks(c, regions[i].loop, SIDE_NEW);
		say_lone_checks(c, regions[i].loop, SIDE_BASE);
		diff_say_edits(c, regions[i].loop);
		for (size_t said = first; said < c->findings.count; said++)
			c->findings.items[said].loop = regions[i].loop;
	}
	if (count > MAX_REGIONS)
		diff_say(c, FINDING_HEADING, "%u colder part%s changed too", count - MAX_REGIONS,
		         plural(count - MAX_REGIONS));
	c->subject = NULL;
}

static void say_no_change(struct comparison *c)
{
	uint32_t layout = 0, renamed = c->function->kind_counts[ROW_RENAMED];
	for (const struct diff_row *row = c->function->rows;
	     row < c->function->rows + c->function->row_count; row++)
		layout += (row->is_layout && (!row->cells[0].text || !row->cells[1].text)) ||
		          (row->differences & DIFFERS_POLARITY);
	AUTO_BUFFER struct buffer line = {0};
	uint32_t unknown = c->function->unknown_operands;
	if (unknown && !c->function->has_facts)
		buffer_printf(&line, "%u operand%s could not be compared; all else is the same",
		              unknown, plural(unknown));
	else
		buffer_puts(&line, "no change in the code");
	if (renamed)
		buffer_printf(&line, "; %u instruction%s other registers or slots", renamed,
		              renamed == 1 ? " uses" : "s use");
	if (layout)
		buffer_printf(&line, "; only jumps or padding differ, in %u place%s", layout,
		              plural(layout));
	diff_say(c, FINDING_HEADING, "%s", line.data);
}

static void say_caveats(struct comparison *c)
{
	uint32_t pointers = c->alignment.unknown_operands;
	if (pointers)
		diff_say(c, FINDING_CAVEAT,
		         "%u pointer%s no name on one side or both, so %s not compared", pointers,
		         pointers == 1 ? " has" : "s have", pointers == 1 ? "it was" : "they were");
	uint32_t unnamed = c->alignment.unnamed_calls;
	if (unnamed)
		diff_say(c, FINDING_CAVEAT,
		         "%u call%s no name on one side or both, so %s not compared", unnamed,
		         unnamed == 1 ? " has" : "s have",
		         unnamed == 1 ? "its callee was" : "their callees were");
	uint32_t unknown = c->alignment.unknown_constants;
	if (unknown)
		diff_say(
			c, FINDING_CAVEAT,
			"%u floating-point or vector operand%s in memory that was not recorded, so "
			"%s not compared",
			unknown, unknown == 1 ? " lies" : "s lie",
			unknown == 1 ? "its value was" : "their values were");
	for (int side = 0; side < SIDE_COUNT; side++)
		if (c->sides[side].disassembly.is_fragment)
			diff_say(c, FINDING_CAVEAT,
			         "%s is only a part of its code: what it lacks shows as %s",
			         side == SIDE_BASE ? "base" : "new",
			         side == SIDE_BASE ? "added" : "removed");
}

void diff_add_findings(struct comparison *c)
{
	struct diff_function *function = c->function;
	const struct diff_side *base = &function->sides[SIDE_BASE],
			       *new_one = &function->sides[SIDE_NEW];
	const char *before = base->compilation->tier, *after = new_one->compilation->tier;
	if (before && after && strcmp(before, after) != 0)
		diff_say(c, FINDING_HEADING, "the tier changed: %s -> %s", before, after);
	if (function->code == CODE_SAME) {
		say_no_change(c);
	} else {
		diff_say_named_edits(c);
		say_regions(c);
	}
	diff_say_calls(c, SIDE_NEW);
	diff_say_calls(c, SIDE_BASE);
	diff_find_inlining_changes(c);
	if (!isnan(base->executed_per_call + new_one->executed_per_call))
		diff_say(c, FINDING_HEADING, "%.1f -> %.1f instructions executed per call%s",
		         base->executed_per_call, new_one->executed_per_call, estimate_mark(c));
	say_caveats(c);
	function->finding_count = (uint32_t)c->findings.count;
	function->findings = arena_copy(c->arena, c->findings.items,
	                                c->findings.count * sizeof(*c->findings.items));
}
