// Aligns two sequences of instructions, keeping their order. Long sequences are first split at runs
// that occur exactly once on each side. Each part is then aligned by dynamic programming in a band
// around the diagonal, so the time stays linear.
#include "diff/align/match.h"

#include <string.h>

enum {
	BAND = 96, // To each side of the diagonal.
	MARGIN = 12, // The ends of an equal run are still scored, in case an edit lies there.
	WINDOW = 2 * MARGIN + 1,
	SHORT_WINDOW = 5,
	MAX_CUTS = 6, // The limit on recursive splitting.
};

// Half-open, by side.
struct range {
	uint32_t start[SIDE_COUNT], end[SIDE_COUNT];
};

// What scoring needs of an instruction, in one place.
struct token {
	struct fingerprint print;
	uint32_t instruction;
	uint32_t strand, mate;
	uint32_t context; // Its place in its strand and in loops.
	uint8_t flow, access, destination;
};

struct aligner {
	struct match *match;
	struct token *tokens[SIDE_COUNT];
};

static struct token *make_tokens(const struct align_side *side, const struct sequence *sequence)
{
	struct token *tokens = xcalloc(sequence->count, sizeof(*tokens));
	for (uint32_t i = 0; i < sequence->count; i++) {
		uint32_t at = sequence->items[i], s = side->strands.strand_of[at];
		const struct insn *insn = side_insn(side, at);
		const struct operand *first = &insn->operands[0];
		bool writes = insn->operand_count && first->kind == OPERAND_REGISTER &&
		              (first->access & ACCESS_WRITE);
		tokens[i] = (struct token){
			.print = side->prints[at],
			.instruction = at,
			.strand = s,
			.mate = side->mate[s],
			.context = side_depth(side, at) << 1 | !side->strands.place[at],
			.flow = insn->flow,
			.access = insn->traits & (INSN_LOAD | INSN_STORE),
			.destination = writes ? first->reg : REG_NONE,
		};
	}
	return tokens;
}

static int both(uint64_t a, uint64_t b)
{
	return a && a == b;
}

// 0 if the two have too little in common to be one instruction, edited.
static int32_t score(const struct token *a, const struct token *b, bool trusts_spelling)
{
	if (a->flow != b->flow)
		return 0;
	const struct fingerprint *x = &a->print, *y = &b->print;
	int32_t place = 10 * (a->mate == b->strand) + 4 * (a->context / 2 == b->context / 2) +
	                2 * (a->context % 2 == b->context % 2);
	// Branches and calls count double, since scheduling moves other instructions around them.
	int32_t weight = a->flow == FLOW_NEXT ? 1 : 2;
	if (trusts_spelling && x->spelling == y->spelling)
		return weight * (200 + place + (x->inputs == y->inputs) + (x->users == y->users));
	if (x->shape == y->shape)
		return weight *
		       (64 + place + 10 * (x->inputs == y->inputs) +
		        4 * (x->ancestry == y->ancestry) + 10 * (x->users == y->users) +
		        4 * (x->descent == y->descent) + 12 * (x->registers == y->registers));
	int32_t likeness = (a->access == b->access ? 20 : 4) * (x->operation == y->operation) +
	                   10 * both(x->inputs, y->inputs) + 8 * both(x->users, y->users) +
	                   10 * both(x->memory, y->memory) + 10 * (x->registers == y->registers) +
	                   6 * (a->destination != REG_NONE && a->destination == b->destination) +
	                   6 * (a->flow != FLOW_NEXT);
	return likeness ? likeness + place / 2 : 0;
}

enum step {
	SKIP_BASE,
	SKIP_NEW,
	PAIR
};

// The columns that row `row` of the table covers. Neighbouring rows always overlap.
static void band_of(uint32_t row, uint32_t rows, uint32_t columns, uint32_t *low, uint32_t *high)
{
	uint64_t slack = BAND + MIN_OF(MAX_OF(rows, columns) - MIN_OF(rows, columns), 4U * BAND);
	uint64_t from = (uint64_t)(row ? row - 1 : 0) * columns / rows;
	uint64_t to = (uint64_t)(row + 1) * columns / rows + slack;
	*low = from > slack ? (uint32_t)(from - slack) : 0;
	*high = (uint32_t)MIN_OF(to, columns);
}

static void align_by_score(struct aligner *aligner, struct range range)
{
	const struct token *a = aligner->tokens[SIDE_BASE] + range.start[SIDE_BASE];
	const struct token *b = aligner->tokens[SIDE_NEW] + range.start[SIDE_NEW];
	uint32_t rows = range.end[SIDE_BASE] - range.start[SIDE_BASE];
	uint32_t columns = range.end[SIDE_NEW] - range.start[SIDE_NEW], low, high;
	if (!rows || !columns)
		return;
	AUTO_FREE size_t *row_start = xcalloc(rows + 2, sizeof(*row_start));
	for (uint32_t row = 1; row <= rows; row++) {
		band_of(row, rows, columns, &low, &high);
		row_start[row + 1] = row_start[row] + high - low + 1;
	}
	AUTO_FREE uint8_t *steps = xcalloc(row_start[rows + 1], 1);
	AUTO_FREE int64_t *best = xcalloc(columns + 1, sizeof(*best));
	for (uint32_t row = 1; row <= rows; row++) {
		band_of(row, rows, columns, &low, &high);
		int64_t diagonal = best[low];
		for (uint32_t column = low + 1; column <= high; column++) {
			int32_t gain =
				score(&a[row - 1], &b[column - 1], aligner->match->trusts_spelling);
			int64_t above = best[column], left = best[column - 1];
			enum step step = gain && diagonal + gain > MAX_OF(above, left) ? PAIR
			                 : above > left                                ? SKIP_BASE
			                                                               : SKIP_NEW;
			best[column] = step == PAIR ? diagonal + gain : MAX_OF(above, left);
			steps[row_start[row] + column - low] = step;
			diagonal = above;
		}
	}
	for (uint32_t row = rows, column = columns; row && column;) {
		band_of(row, rows, columns, &low, &high);
		enum step step = column > high ? SKIP_NEW : steps[row_start[row] + column - low];
		if (step == PAIR)
			match_pair(aligner->match, a[row - 1].instruction,
			           b[column - 1].instruction);
		row -= step != SKIP_NEW;
		column -= step != SKIP_BASE;
	}
}

static bool plainly_equal(const struct aligner *aligner, const struct token *a,
                          const struct token *b)
{
	return a->print.shape == b->print.shape && a->print.inputs == b->print.inputs &&
	       a->print.users == b->print.users && a->mate == b->strand &&
	       (!aligner->match->trusts_spelling || a->print.registers == b->print.registers);
}

static uint32_t shorter_length(const struct range *range)
{
	return MIN_OF(range->end[SIDE_BASE] - range->start[SIDE_BASE],
	              range->end[SIDE_NEW] - range->start[SIDE_NEW]);
}

// Pairs the equal instructions at one end of the range, and takes them out of it.
static void trim(struct aligner *aligner, struct range *range, bool at_end)
{
	uint32_t most = shorter_length(range), equal = 0;
	if (!most)
		return;
	uint32_t *edge = at_end ? range->end : range->start;
	const struct token *a = aligner->tokens[SIDE_BASE] + edge[SIDE_BASE] - at_end;
	const struct token *b = aligner->tokens[SIDE_NEW] + edge[SIDE_NEW] - at_end;
	ptrdiff_t stride = at_end ? -1 : 1;
	while (equal < most && plainly_equal(aligner, &a[stride * equal], &b[stride * equal]))
		equal++;
	bool is_all = equal == range->end[SIDE_BASE] - range->start[SIDE_BASE] &&
	              equal == range->end[SIDE_NEW] - range->start[SIDE_NEW];
	if (!is_all)
		equal -= MIN_OF(equal, MARGIN);
	for (uint32_t i = 0; i < equal; i++)
		match_pair(aligner->match, a[stride * i].instruction, b[stride * i].instruction);
	for (int side = 0; side < SIDE_COUNT; side++)
		edge[side] = at_end ? edge[side] - equal : edge[side] + equal;
}

struct anchor {
	uint32_t at[SIDE_COUNT];
	uint32_t previous;
};

struct anchors {
	VEC(struct anchor) list;
};

static void add_anchor(void *context, uint32_t base, uint32_t new_one)
{
	vec_push(&((struct anchors *)context)->list, (struct anchor){{base, new_one}, NO_ID});
}

static int compare_anchors(const void *left, const void *right)
{
	const struct anchor *a = left, *b = right;
	return COMPARE(a->at[SIDE_BASE], b->at[SIDE_BASE]);
}

// The middles of the stretches of that length which each side has once.
static void find_anchors(const struct aligner *aligner, const struct range *range, uint32_t window,
                         struct anchors *anchors)
{
	struct keyed_items items = {0};
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct token *tokens = aligner->tokens[side];
		for (uint32_t i = range->start[side]; i + window <= range->end[side]; i++) {
			uint64_t key = tokens[i + window / 2].print.inputs;
			for (uint32_t k = 0; k < window; k++)
				key = key * 31 + tokens[i + k].print.shape;
			vec_push(&items.side[side], (struct keyed_item){key, i + window / 2});
		}
	}
	pair_equal_keys(&items, true, add_anchor, anchors);
	keyed_items_deinit(&items);
	vec_sort(&anchors->list, compare_anchors);
}

// Links the longest chain of anchors that are in the same order on both sides, and returns its last
// anchor or NO_ID.
static uint32_t link_longest_chain(struct anchors *anchors)
{
	struct anchor *list = anchors->list.items;
	AUTO_FREE uint32_t *chain_ends = xcalloc(anchors->list.count, sizeof(*chain_ends));
	uint32_t longest = 0;
	for (uint32_t i = 0; i < anchors->list.count; i++) {
		uint32_t low = 0, high = longest;
		while (low < high) {
			uint32_t middle = (low + high) / 2;
			if (list[chain_ends[middle]].at[SIDE_NEW] < list[i].at[SIDE_NEW])
				low = middle + 1;
			else
				high = middle;
		}
		list[i].previous = low ? chain_ends[low - 1] : NO_ID;
		chain_ends[low] = i;
		longest = MAX_OF(longest, low + 1);
	}
	return longest ? chain_ends[longest - 1] : NO_ID;
}

struct task {
	struct range range;
	unsigned cuts;
};

struct tasks {
	VEC(struct task) list;
};

// False if there is nowhere to cut.
static bool cut_at_anchors(const struct aligner *aligner, struct task task, struct tasks *tasks)
{
	struct anchors anchors = {0};
	find_anchors(aligner, &task.range, WINDOW, &anchors);
	if (!anchors.list.count)
		find_anchors(aligner, &task.range, SHORT_WINDOW, &anchors);
	bool found = anchors.list.count > 0;
	task.cuts++;
	for (uint32_t i = link_longest_chain(&anchors); i != NO_ID;
	     i = anchors.list.items[i].previous) {
		const struct anchor *anchor = &anchors.list.items[i];
		if (task.range.end[SIDE_BASE] - anchor->at[SIDE_BASE] < WINDOW)
			continue;
		struct task after = task;
		memcpy(after.range.start, anchor->at, sizeof(anchor->at));
		memcpy(task.range.end, anchor->at, sizeof(anchor->at));
		vec_push(&tasks->list, after);
	}
	if (found)
		vec_push(&tasks->list, task);
	vec_deinit(&anchors.list);
	return found;
}

void align_sequences(struct match *match, const struct sequence sequences[SIDE_COUNT])
{
	struct aligner aligner = {.match = match};
	struct task whole = {0};
	for (int side = 0; side < SIDE_COUNT; side++) {
		aligner.tokens[side] = make_tokens(&match->sides[side], &sequences[side]);
		whole.range.end[side] = sequences[side].count;
	}
	struct tasks tasks = {0};
	vec_push(&tasks.list, whole);
	while (tasks.list.count) {
		struct task task = tasks.list.items[--tasks.list.count];
		trim(&aligner, &task.range, false);
		trim(&aligner, &task.range, true);
		if (shorter_length(&task.range) <= 2 * BAND || task.cuts == MAX_CUTS ||
		    !cut_at_anchors(&aligner, task, &tasks))
			align_by_score(&aligner, task.range);
	}
	vec_deinit(&tasks.list);
	free(aligner.tokens[SIDE_BASE]);
	free(aligner.tokens[SIDE_NEW]);
}
