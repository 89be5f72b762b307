// Deals a web diff's alternating lines back to their two listings, by a beam search for the dealing
// that keeps each side's addresses in order and departs least from taking turns.
#include "formats/listing_split.h"

#include "base/text.h"
#include "formats/listing_block.h"
#include "formats/pasted_text.h"
#include "isa/isa.h"

enum {
	BEAM_WIDTH = 48,
	MAX_DEALT_ROWS = 50000,
	OUT_OF_TURN_COST = 2,
	UNLIKE_PAIR_COST = 3,
	UNREACHABLE_COST = 3,
	SKIP_COST = 30,
	DISORDER_COST = 1000,
};

enum {
	TO_BASE = 1,
	TO_NEW = 2,
	TO_BOTH = 3
};

struct pane {
	uint64_t next, reach; // The addresses between which its next row should lie; 0 if any.
	uint64_t furthest_label; // That its jumps lead to.
	double percent;
	const struct listing_line *latest;
	bool falls_through, is_filler;
	bool can_end; // Its latest row can be a function's last.
};

struct dealing {
	struct pane panes[2];
	int64_t cost;
	uint8_t sides; // Where the latest row went.
	bool is_tail; // The other side has ended.
	uint8_t parent; // Its place in the beam before.
};

struct beam {
	struct dealing items[BEAM_WIDTH];
	size_t count;
};

struct step {
	uint32_t line;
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

// What a pane would be like after this row, but for its running sum.
static struct pane pane_after(const struct listing_line *line, enum arch arch)
{
	struct insn insn;
	bool known = isa_parse(arch, line->body, &insn);
	bool is_one_byte =
		known && (!strcmp(insn.mnemonic, "int3") || starts_with(line->body, "ret"));
	uint64_t longest = arch == ARCH_ARM64 ? 4 : is_one_byte && !insn.operand_count ? 1 : 15;
	return (struct pane){
		.next = line->has_address ? line->address + 1 : 0,
		.reach = line_is_addressed(line) ? line->address + longest : 0,
		.furthest_label = known && line->arrow == ARROW_INSIDE ? insn.target : 0,
		.latest = line,
		.falls_through = !known || insn.flow == FLOW_NEXT || insn.flow == FLOW_BRANCH ||
	                         insn.flow == FLOW_CALL,
		.is_filler = !known || insn.flow == FLOW_TRAP || (insn.traits & INSN_PADDING),
		.percent = line->value_is_whole ? 0 : line->value,
		.can_end = !known || (insn.flow != FLOW_NEXT && insn.flow != FLOW_BRANCH) ||
	                   (insn.traits & INSN_PADDING),
	};
}

// Returns the cost.
static int64_t extend_pane(struct pane *pane, const struct listing_line *line, struct pane after)
{
	int64_t cost = 0;
	if (line->has_address && line->address < pane->next)
		cost = DISORDER_COST;
	else if (line->has_address && pane->reach && line->address > pane->reach)
		cost = SKIP_COST;
	if (after.percent > 0 && pane->percent + after.percent > 100.6)
		cost += SKIP_COST;
	if (pane->latest && !pane->falls_through && !line->has_address && !after.is_filler)
		cost += UNREACHABLE_COST;
	after.furthest_label = MAX_OF(after.furthest_label, pane->furthest_label);
	after.percent += pane->percent;
	after.next = after.next ? after.next : pane->next;
	*pane = after;
	return cost;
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
		    a->panes[side].furthest_label != b->panes[side].furthest_label ||
		    fabs(a->panes[side].percent - b->panes[side].percent) > 0.001)
			return false;
	return a->sides == b->sides && a->is_tail == b->is_tail;
}

static void offer(struct beam *beam, struct dealing dealing)
{
	size_t worst = 0;
	for (size_t i = 0; i < beam->count; i++) {
		struct dealing *held = &beam->items[i];
		if (is_same_state(held, &dealing)) {
			*held = dealing.cost < held->cost ? dealing : *held;
			return;
		}
		worst = held->cost > beam->items[worst].cost ? i : worst;
	}
	if (beam->count < BEAM_WIDTH)
		beam->items[beam->count++] = dealing;
	else if (dealing.cost < beam->items[worst].cost)
		beam->items[worst] = dealing;
}

struct dealer {
	enum pane_order order;
	enum arch arch;
	const struct listing_line *previous_row;
	struct beam beam;
};

static int64_t turn_cost(const struct dealer *dealer, uint8_t before, uint8_t now,
                         const struct listing_line *line)
{
	if (dealer->order == PANES_MERGED)
		return now == TO_BOTH                       ? -1
		       : before == TO_NEW && now == TO_BASE ? SKIP_COST / 2
		                                            : before == TO_BOTH && now == TO_NEW;
	if (now == TO_BOTH || (before == TO_BASE) == (now == TO_BASE))
		return OUT_OF_TURN_COST;
	if (now != TO_NEW || dealer->order == PANES_LINE_BY_LINE)
		return 0;
	if (dealer->order == PANES_ALIGNED_BY_LINE)
		return strcmp(dealer->previous_row->whole, line->whole) ? 0 : -SKIP_COST / 2;
	return are_alike(dealer->previous_row, line) ? 0 : UNLIKE_PAIR_COST;
}

static void offer_choices(const struct dealer *dealer, size_t parent,
                          const struct listing_line *line, struct pane after, struct beam *next)
{
	const struct dealing *before = &dealer->beam.items[parent];
	// A view with one pane shows an unchanged line once.
	int last_choice = line_is_addressed(line) ? TO_BOTH : TO_NEW;
	for (int sides = TO_BASE; sides <= last_choice; sides++) {
		if (before->is_tail && sides != before->sides)
			continue;
		struct dealing dealing = *before;
		dealing.sides = (uint8_t)sides;
		dealing.parent = (uint8_t)parent;
		for (int side = 0; side < 2; side++)
			if (sides >> side & 1)
				dealing.cost += extend_pane(&dealing.panes[side], line, after);
		if (!before->is_tail)
			dealing.cost += turn_cost(dealer, before->sides, dealing.sides, line);
		offer(next, dealing);
		dealing.is_tail = true;
		if (!before->is_tail && sides != TO_BOTH && dealing.panes[sides == TO_BASE].can_end)
			offer(next, dealing);
	}
}

static int64_t final_cost(const struct dealing *dealing)
{
	const struct pane *panes = dealing->panes;
	int64_t cost = dealing->cost;
	for (int side = 0; side < 2; side++)
		if (!panes[side].can_end || panes[side].furthest_label > panes[side].next)
			cost += SKIP_COST;
	bool end_alike =
		panes[0].latest && panes[1].latest && are_alike(panes[0].latest, panes[1].latest);
	return cost + (end_alike ? 0 : UNLIKE_PAIR_COST);
}

static struct step deal_row(struct dealer *dealer, const struct listing_line *line)
{
	struct beam next = {0};
	struct pane after = pane_after(line, dealer->arch);
	for (size_t i = 0; i < dealer->beam.count; i++)
		offer_choices(dealer, i, line, after, &next);
	dealer->beam = next;
	dealer->previous_row = line;
	struct step step = {0};
	for (size_t i = 0; i < next.count; i++) {
		step.sides[i] = next.items[i].sides;
		step.parents[i] = next.items[i].parent;
	}
	return step;
}

static void restart_panes(struct beam *beam, uint8_t sides, uint64_t address)
{
	for (size_t i = 0; i < beam->count; i++)
		for (int side = 0; side < 2; side++)
			if (sides >> side & 1)
				beam->items[i].panes[side] =
					(struct pane){.next = address, .reach = address};
}

// Headings and titles take turns among their own kind. Fills in the sides of each line.
static void deal(const listing_lines *lines, enum pane_order order, uint8_t *sides)
{
	size_t totals[LINE_KIND_COUNT] = {0}, turns[LINE_KIND_COUNT] = {0};
	bool addressed = false, in_heading = false;
	vec_each(line, lines) {
		totals[line->kind]++;
		addressed |= line_is_addressed(line);
	}
	struct dealer dealer = {order, listing_vote_on_arch(lines->items, lines->count),
	                        .beam = {.items = {{.sides = TO_NEW}}, .count = 1}};
	AUTO_VEC VEC(struct step) steps = {0};
	for (size_t i = 0; i < lines->count; i++) {
		const struct listing_line *line = &lines->items[i];
		if (is_row(line, addressed)) {
			vec_push(&steps, deal_row(&dealer, line));
			vec_last(&steps)->line = (uint32_t)i;
		} else if (is_heading(line) || (in_heading && line->kind == LINE_TEXT)) {
			bool is_shared = is_heading(line) && totals[line->kind] == 1;
			sides[i] = is_shared ? TO_BOTH : turns[line->kind]++ % 2 ? TO_NEW : TO_BASE;
			if (is_heading(line))
				restart_panes(&dealer.beam, sides[i],
				              line->kind == LINE_SYMBOL && addressed ? line->address
				                                                     : 0);
		}
		if (line->kind != LINE_TEXT)
			in_heading = line->kind == LINE_RUN_HEADER || line->kind == LINE_REGION;
	}
	size_t best = 0;
	for (size_t i = 1; i < dealer.beam.count; i++)
		best = final_cost(&dealer.beam.items[i]) < final_cost(&dealer.beam.items[best])
		               ? i
		               : best;
	for (size_t i = steps.count; i--;) {
		sides[steps.items[i].line] = steps.items[i].sides[best];
		best = steps.items[i].parents[best];
	}
}

bool listing_split_panes(const char *text, size_t size, enum pane_order order,
                         struct buffer sides[2])
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	AUTO_VEC listing_lines lines = {0};
	listing_lines_read(text, size, &arena, &lines);
	if (lines.count > MAX_DEALT_ROWS || !has_two_panes(&lines))
		return false;
	uint8_t *owners = arena_new(&arena, uint8_t, lines.count);
	deal(&lines, order, owners);
	size_t next = 0;
	for (struct line_reader line = {.rest = text, .end = text + size}; line_next(&line);) {
		uint8_t owner = 0;
		for (; next < lines.count && lines.items[next].number == line.number; next++)
			owner = owner ? owner : owners[next];
		for (int side = 0; side < 2; side++) {
			if (owner >> side & 1)
				buffer_append(&sides[side], line.text, line.length);
			buffer_putc(&sides[side], '\n');
		}
	}
	return true;
}
