// Deals a web diff's alternating lines back to their two listings, by a beam search for the dealing
// that keeps each side's addresses in order and departs least from taking turns.
#include "formats/listing/pairs/pairs.h"

#include "base/text.h"
#include "formats/listing/pairs/labels.h"
#include "formats/listing/profilers/profiler.h"
#include "isa/isa.h"

enum {
	BEAM_WIDTH = 200,
	NARROW_BEAM_WIDTH = 48, // For rows with addresses, and for long texts.
	LONG_TEXT_LINES = 3000,
	MISFIT_COST = 10,
	MAX_DEALT_ROWS = 50000,
	OUT_OF_TURN_COST = 2,
	UNLIKE_PAIR_COST = 3,
	UNREACHABLE_COST = 3,
	SKIP_COST = 30,
	HOPELESS_COST = 120, // Above the cheapest dealing.
	DISORDER_COST = 1000,
};

enum {
	TO_BASE = 1,
	TO_NEW = 2,
	TO_BOTH = 3
};

struct pane {
	uint64_t next, reach; // The addresses between which its next row should lie; 0 if any.
	struct label_check labels;
	double percent;
	const struct listing_line *latest;
	bool falls_through, is_filler;
	bool can_end; // Its latest row can be a function's last.
};

struct dealing {
	struct pane panes[2];
	int64_t cost;
	int misfits;
	uint8_t sides; // Where the latest row went.
	bool is_tail; // The other side has ended.
	bool in_surplus; // Its latest line stands beside a blank in the other pane.
	uint8_t parent; // Its place in the beam before.
};

struct beam {
	struct dealing items[BEAM_WIDTH];
	size_t count, width;
};

// A line to be dealt. Source lines take their turns too.
struct card {
	const struct listing_line *line;
	bool is_row, has_twin; // Twin: the next line is equal.
	struct pane after;
	struct row_extent extent;
};

struct step {
	uint32_t line;
	bool is_row;
	uint8_t sides[BEAM_WIDTH], parents[BEAM_WIDTH];
};

static bool is_heading(const struct listing_line *line)
{
	return line->kind >= LINE_STDIO_HEADER && line->kind <= LINE_REGION;
}

static bool is_row(const struct listing_line *line, bool addressed)
{
	struct insn insn;
	if (addressed || line->kind != LINE_TEXT)
		return line_is_addressed(line);
	return line_is_marked_row(line) ||
	       (!ends_with(line->body, ";") && (isa_parse(ARCH_X86_64, line->body, &insn) ||
	                                        isa_parse(ARCH_ARM64, line->body, &insn)));
}

// Two headings before any row, or most addresses twice over.
static bool has_two_panes(const listing_lines *lines)
{
	size_t headings[LINE_KIND_COUNT] = {0}, rows = 0, repeats = 0;
	const struct listing_line *previous = NULL;
	bool seen_row = false, seen_symbol = false;
	vec_each(line, lines) {
		seen_row |= line_is_marked_row(line);
		if (!seen_row && is_heading(line) && !(seen_symbol && line->kind != LINE_SYMBOL) &&
		    ++headings[line->kind] == 2 && line[-1].kind == line->kind)
			return true;
		seen_symbol |= line->kind == LINE_SYMBOL;
		if (line_is_addressed(line)) {
			rows++;
			repeats += previous && line->address <= previous->address;
			previous = line;
		}
	}
	return repeats >= 3 && repeats * 4 >= rows;
}

// Works out what a pane would be like after this row, but for its running sums.
static void read_card(struct card *card, enum arch arch)
{
	const struct listing_line *line = card->line;
	struct insn insn;
	bool known = isa_parse(arch, line->body, &insn);
	if (!line_is_addressed(line))
		card->extent = row_extent_of(line, known ? &insn : NULL, arch);
	bool is_one_byte =
		known && (!strcmp(insn.mnemonic, "int3") || starts_with(line->body, "ret"));
	uint64_t longest = arch == ARCH_ARM64                   ? ARM64_SIZE
	                   : is_one_byte && !insn.operand_count ? 1
	                                                        : MAX_X86_SIZE;
	card->after = (struct pane){
		.next = line->has_address ? line->address + 1 : 0,
		.reach = line_is_addressed(line) ? line->address + longest : 0,
		.latest = line,
		.falls_through = !known || insn.flow == FLOW_NEXT || insn.flow == FLOW_BRANCH ||
	                         insn.flow == FLOW_CALL,
		.is_filler = !known || insn.flow == FLOW_TRAP || (insn.traits & INSN_PADDING),
		.percent = line->value_is_whole ? 0 : line->value,
		.can_end = !known || insn_can_end_function(&insn),
	};
}

static void add_misfits(struct dealing *dealing, int misfits)
{
	dealing->misfits += misfits;
	dealing->cost += (int64_t)misfits * MISFIT_COST;
}

static void extend_pane(struct dealing *dealing, struct pane *pane, const struct card *card)
{
	const struct listing_line *line = card->line;
	struct pane after = card->after;
	int64_t cost = 0;
	if (line->has_address && line->address < pane->next)
		cost = DISORDER_COST;
	else if (line->has_address && pane->reach && line->address > pane->reach)
		cost = SKIP_COST;
	if (after.percent > 0 && pane->percent + after.percent > 100.6)
		cost += SKIP_COST;
	if (pane->latest && !pane->falls_through && !line->has_address && !after.is_filler)
		cost += UNREACHABLE_COST;
	after.labels = pane->labels;
	enum label_fit fit = label_check_add(&after.labels, &card->extent);
	add_misfits(dealing, fit == FITS_NOT ? 2 : 0);
	cost += fit == FITS_UNUSUALLY ? MISFIT_COST : 0;
	after.percent += pane->percent;
	after.next = after.next ? after.next : pane->next;
	*pane = after;
	dealing->cost += cost;
}

// Charges for what only a function's end shows.
static void close_pane(struct dealing *dealing, const struct pane *pane)
{
	add_misfits(dealing, pane->labels.unmatched);
	double miss = fabs(pane->percent - 100);
	if (pane->percent > 0 && miss > 0.1)
		dealing->cost += (int64_t)MIN_OF(MISFIT_COST + 10 * miss, SKIP_COST);
}

static bool are_alike(const struct listing_line *a, const struct listing_line *b)
{
	size_t length = strcspn(a->body, " \t");
	return strcspn(b->body, " \t") == length && !strncmp(a->body, b->body, length);
}

static bool is_same_state(const struct dealing *a, const struct dealing *b)
{
	for (int side = 0; side < 2; side++)
		if (a->panes[side].next != b->panes[side].next ||
		    a->panes[side].latest != b->panes[side].latest ||
		    a->panes[side].labels.offset != b->panes[side].labels.offset ||
		    a->panes[side].labels.extras != b->panes[side].labels.extras ||
		    a->panes[side].labels.unmatched != b->panes[side].labels.unmatched ||
		    fabs(a->panes[side].percent - b->panes[side].percent) > 0.001)
			return false;
	return a->sides == b->sides && a->is_tail == b->is_tail && a->in_surplus == b->in_surplus;
}

static void offer(struct beam *beam, const struct dealing *dealing)
{
	size_t worst = 0;
	for (size_t i = 0; i < beam->count; i++) {
		struct dealing *held = &beam->items[i];
		if (is_same_state(held, dealing)) {
			if (dealing->cost < held->cost)
				*held = *dealing;
			return;
		}
		worst = held->cost > beam->items[worst].cost ? i : worst;
	}
	if (beam->count < beam->width)
		beam->items[beam->count++] = *dealing;
	else if (dealing->cost < beam->items[worst].cost)
		beam->items[worst] = *dealing;
}

struct dealer {
	enum pane_order order;
	enum arch arch;
	const struct listing_line *previous_row;
	struct beam *beam, *next;
};

static int64_t turn_cost(const struct dealer *dealer, uint8_t before, uint8_t now,
                         const struct listing_line *line)
{
	if (dealer->order == PANES_MERGED)
		return now == TO_BOTH                       ? -1
		       : before == TO_NEW && now == TO_BASE ? SKIP_COST / 2
		                                            : before == TO_BOTH && now == TO_NEW;
	// Line by line, only a blank line or a heading can have taken the other pane's turn.
	bool is_strict = dealer->order == PANES_LINE_BY_LINE && dealer->previous_row &&
	                 dealer->previous_row->number + 1 == line->number;
	if (now == TO_BOTH || (before == TO_BASE) == (now == TO_BASE))
		return is_strict ? 2 * SKIP_COST : OUT_OF_TURN_COST;
	if (now != TO_NEW || dealer->order == PANES_LINE_BY_LINE)
		return 0;
	if (dealer->order == PANES_ALIGNED_BY_LINE)
		return strcmp(dealer->previous_row->whole, line->whole) ? 0 : -SKIP_COST / 2;
	return are_alike(dealer->previous_row, line) ? 0 : UNLIKE_PAIR_COST;
}

// A diff by lines sets changed ones side by side. Those left over come last, before an equal pair.
static void follow_surplus(const struct dealing *before, const struct card *card,
                           struct dealing *now)
{
	bool starts_pair = now->sides == TO_BASE && card->has_twin;
	now->in_surplus = now->sides == before->sides && !starts_pair;
	if (before->in_surplus && !now->in_surplus && !starts_pair)
		now->cost += SKIP_COST;
}

static void offer_choices(const struct dealer *dealer, size_t parent, const struct card *card)
{
	const struct listing_line *line = card->line;
	const struct dealing *before = &dealer->beam->items[parent];
	// A view with one pane shows an unchanged line once.
	bool may_be_shared =
		line_is_addressed(line) || (!card->is_row && dealer->order == PANES_MERGED);
	int last_choice = may_be_shared ? TO_BOTH : TO_NEW;
	for (int sides = TO_BASE; sides <= last_choice; sides++) {
		if (before->is_tail && sides != before->sides)
			continue;
		struct dealing dealing = *before;
		dealing.sides = (uint8_t)sides;
		dealing.parent = (uint8_t)parent;
		for (int side = 0; side < 2; side++)
			if (sides >> side & 1 && card->is_row)
				extend_pane(&dealing, &dealing.panes[side], card);
		if (!before->is_tail)
			dealing.cost += turn_cost(dealer, before->sides, dealing.sides, line);
		if (!before->is_tail && dealer->order == PANES_ALIGNED_BY_LINE)
			follow_surplus(before, card, &dealing);
		offer(dealer->next, &dealing);
		dealing.is_tail = true;
		if (!before->is_tail && sides != TO_BOTH && dealing.panes[sides == TO_BASE].can_end)
			offer(dealer->next, &dealing);
	}
}

static void finish(struct dealing *dealing)
{
	const struct pane *panes = dealing->panes;
	for (int side = 0; side < 2; side++) {
		close_pane(dealing, &panes[side]);
		dealing->cost += panes[side].can_end ? 0 : SKIP_COST;
	}
	bool end_alike =
		panes[0].latest && panes[1].latest && are_alike(panes[0].latest, panes[1].latest);
	dealing->cost += end_alike ? 0 : UNLIKE_PAIR_COST;
}

static struct step deal_card(struct dealer *dealer, struct card card)
{
	if (card.is_row)
		read_card(&card, dealer->arch);
	struct beam *next = dealer->next;
	next->count = 0;
	int64_t lowest = INT64_MAX;
	for (size_t i = 0; i < dealer->beam->count; i++)
		lowest = MIN_OF(lowest, dealer->beam->items[i].cost);
	for (size_t i = 0; i < dealer->beam->count; i++)
		if (dealer->beam->items[i].cost - lowest <= HOPELESS_COST)
			offer_choices(dealer, i, &card);
	dealer->next = dealer->beam;
	dealer->beam = next;
	dealer->previous_row = card.line;
	struct step step = {.is_row = card.is_row};
	for (size_t i = 0; i < next->count; i++) {
		step.sides[i] = next->items[i].sides;
		step.parents[i] = next->items[i].parent;
	}
	return step;
}

static void restart_panes(struct beam *beam, uint8_t sides, const struct listing_line *heading,
                          bool addressed)
{
	bool starts_code = heading->kind == LINE_SYMBOL;
	uint64_t address = starts_code && addressed ? heading->address : 0;
	for (size_t i = 0; i < beam->count; i++) {
		for (int side = 0; side < 2; side++) {
			if (!(sides >> side & 1))
				continue;
			struct pane *pane = &beam->items[i].panes[side];
			close_pane(&beam->items[i], pane);
			*pane = (struct pane){.next = address,
			                      .reach = address,
			                      .labels.extras = starts_code && !addressed};
		}
	}
}

static size_t cheapest_finish(struct beam *beam)
{
	size_t best = 0;
	for (size_t i = 0; i < beam->count; i++) {
		finish(&beam->items[i]);
		best = beam->items[i].cost < beam->items[best].cost ? i : best;
	}
	return best;
}

// Headings and titles take turns among their own kind. Fills in the sides of each line.
static struct pane_fit deal(const listing_lines *lines, enum pane_order order, uint8_t *sides)
{
	size_t totals[LINE_KIND_COUNT] = {0}, turns[LINE_KIND_COUNT] = {0};
	bool addressed = false, in_heading = false, in_code = false;
	vec_each(line, lines) {
		totals[line->kind]++;
		addressed |= line_is_addressed(line);
	}
	size_t end = lines->count;
	while (end && !is_row(&lines->items[end - 1], addressed))
		end--;
	AUTO_FREE struct beam *beams = xcalloc(2, sizeof(*beams));
	beams[0].width = beams[1].width =
		addressed || lines->count > LONG_TEXT_LINES ? NARROW_BEAM_WIDTH : BEAM_WIDTH;
	beams[0].items[beams[0].count++].sides = TO_NEW;
	struct dealer dealer = {order, listing_vote_on_arch(lines->items, lines->count),
	                        .beam = &beams[0], .next = &beams[1]};
	AUTO_VEC VEC(struct step) steps = {0};
	for (size_t i = 0; i < lines->count; i++) {
		const struct listing_line *line = &lines->items[i];
		struct card card = {line, is_row(line, addressed),
		                    i + 1 < end && !strcmp(line->whole, line[1].whole)};
		if (card.is_row || (in_code && i < end && line->kind == LINE_TEXT)) {
			vec_push(&steps, deal_card(&dealer, card));
			vec_last(&steps)->line = (uint32_t)i;
		} else if (is_heading(line) || (in_heading && line->kind == LINE_TEXT)) {
			bool is_shared = is_heading(line) && totals[line->kind] == 1;
			sides[i] = is_shared ? TO_BOTH : turns[line->kind]++ % 2 ? TO_NEW : TO_BASE;
			if (is_heading(line))
				restart_panes(dealer.beam, sides[i], line, addressed);
		}
		in_code = is_heading(line) ? line->kind == LINE_SYMBOL
		                           : in_code || (card.is_row && !in_heading);
		if (line->kind != LINE_TEXT)
			in_heading = line->kind == LINE_RUN_HEADER || line->kind == LINE_REGION;
	}
	size_t best = cheapest_finish(dealer.beam);
	struct pane_fit fit = {.misfits = dealer.beam->items[best].misfits,
	                       .is_regular = !dealer.beam->items[best].cost};
	for (size_t i = steps.count; i--;) {
		sides[steps.items[i].line] = steps.items[i].is_row ? steps.items[i].sides[best] : 0;
		uint8_t later = steps.items[i].sides[best];
		best = steps.items[i].parents[best];
		fit.departures += i && later != TO_BOTH && later == steps.items[i - 1].sides[best];
	}
	return fit;
}

bool split_panes(const struct buffer *text, enum pane_order order, struct sides *sides,
                 struct pane_fit *fit)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	AUTO_VEC listing_lines lines = {0};
	listing_lines_read(buffer_text(text), text->size, &arena, &lines);
	if (lines.count > MAX_DEALT_ROWS || !has_two_panes(&lines))
		return false;
	uint8_t *owners = arena_new(&arena, uint8_t, lines.count);
	*fit = deal(&lines, order, owners);
	size_t next = 0;
	for (struct line_reader line = LINES_OF(text); line_next(&line);) {
		uint8_t owner = 0;
		for (; next < lines.count && lines.items[next].number == line.number; next++)
			owner = owner ? owner : owners[next];
		sides_add(sides, line.text, owner & TO_BASE ? line.length : 0, line.text,
		          owner & TO_NEW ? line.length : 0);
	}
	return true;
}
