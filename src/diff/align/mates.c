// Gives each strand a mate, its likely counterpart on the other side. The search spreads along
// edges from the entry and from strands that are unique on both sides. It first pairs strands with
// equal content, and then whatever lies in the same place in the graph.
#include "diff/align/match.h"

enum {
	OUTLOOK_DEPTH = 4
};

struct strand_print {
	uint64_t content; // A hash of its instructions' shapes, in any order.
	uint64_t outlook; // Also hashes their inputs, and the strands that follow.
	uint64_t spelling; // Also hashes register names.
};

struct mater {
	struct align_side *sides;
	struct strand_print *prints[SIDE_COUNT];
	VEC(uint32_t) mated; // The base strands that have a mate, in the order that they got one.
	size_t exact_done, loose_done; // How many of those have had their successors looked at.
};

static struct strand_print *take_prints(const struct align_side *side)
{
	const struct strands *strands = &side->strands;
	struct strand_print *prints = xcalloc(strands->count, sizeof(*prints));
	for (uint32_t s = 0; s < strands->count; s++) {
		for (uint32_t m = 0; m < strands->items[s].count; m++) {
			const struct fingerprint *print =
				&side->prints[strands->items[s].members[m]];
			prints[s].content += print->shape;
			prints[s].outlook +=
				hash_mix(hash_mix(print->shape, print->inputs), print->users);
			prints[s].spelling += hash_mix(print->shape, print->registers);
		}
	}
	AUTO_FREE uint64_t *before = xcalloc(strands->count, sizeof(*before));
	for (int depth = 0; depth < OUTLOOK_DEPTH; depth++) {
		for (uint32_t s = 0; s < strands->count; s++)
			before[s] = prints[s].outlook;
		for (uint32_t s = 0; s < strands->count; s++) {
			for (uint32_t way = 0; way < strands->items[s].successor_count; way++) {
				uint32_t to = strands->items[s].successors[way];
				prints[s].outlook =
					hash_mix(prints[s].outlook, to == NO_ID ? 0 : before[to]);
			}
		}
	}
	return prints;
}

static bool are_free(const struct mater *m, uint32_t base, uint32_t new_one)
{
	return base != NO_ID && new_one != NO_ID && m->sides[SIDE_BASE].mate[base] == NO_ID &&
	       m->sides[SIDE_NEW].mate[new_one] == NO_ID;
}

static void mate(struct mater *m, uint32_t base, uint32_t new_one)
{
	m->sides[SIDE_BASE].mate[base] = new_one;
	m->sides[SIDE_NEW].mate[new_one] = base;
	vec_push(&m->mated, base);
}

static bool both_throw_or_neither(const struct mater *m, uint32_t base, uint32_t new_one)
{
	bool throws[SIDE_COUNT];
	for (int s = 0; s < SIDE_COUNT; s++) {
		const struct align_side *side = &m->sides[s];
		uint32_t head = side->strands.items[s == SIDE_BASE ? base : new_one].members[0];
		throws[s] = side->graph->blocks[side->graph->block_of[head]].throws;
	}
	return throws[SIDE_BASE] == throws[SIDE_NEW];
}

static void mate_successors(struct mater *m, uint32_t base, bool exactly)
{
	const struct strand *a = &m->sides[SIDE_BASE].strands.items[base];
	const struct strand *b = &m->sides[SIDE_NEW].strands.items[m->sides[SIDE_BASE].mate[base]];
	for (uint32_t way = 0; a->successor_count == b->successor_count && way < a->successor_count;
	     way++) {
		uint32_t x = a->successors[way], y = b->successors[way];
		if (are_free(m, x, y) &&
		    (exactly ? m->prints[SIDE_BASE][x].content == m->prints[SIDE_NEW][y].content
		             : both_throw_or_neither(m, x, y)))
			mate(m, x, y);
	}
}

static void spread_exactly(struct mater *m)
{
	while (m->exact_done < m->mated.count)
		mate_successors(m, m->mated.items[m->exact_done++], true);
}

static void spread_loosely(struct mater *m)
{
	while (m->loose_done < m->mated.count) {
		mate_successors(m, m->mated.items[m->loose_done++], false);
		spread_exactly(m);
	}
}

static void seed(void *context, uint32_t base, uint32_t new_one)
{
	struct mater *m = context;
	if (are_free(m, base, new_one)) {
		mate(m, base, new_one);
		spread_exactly(m);
	}
}

enum seed_key {
	BY_SPELLING,
	BY_OUTLOOK,
	BY_CONTENT
};

static uint64_t seed_key(const struct mater *m, enum side side, uint32_t s, enum seed_key by)
{
	const struct strand_print *print = &m->prints[side][s];
	if (by == BY_CONTENT)
		return print->content;
	const struct strand *strand = &m->sides[side].strands.items[s];
	uint64_t key = hash_mix(print->outlook, by == BY_SPELLING ? print->spelling : 0);
	for (uint32_t way = 0; way < strand->successor_count; way++) {
		uint32_t to = strand->successors[way];
		uint32_t mate_of = to == NO_ID ? NO_ID : m->sides[side].mate[to];
		key = hash_mix(key, side == SIDE_BASE || mate_of == NO_ID ? mate_of : to);
	}
	return key;
}

static void seed_by(struct mater *m, enum seed_key by, bool only_unique, bool only_roots)
{
	struct keyed_items items = {0};
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (uint32_t s = 0; s < m->sides[side].strands.count; s++)
			if (m->sides[side].mate[s] == NO_ID &&
			    (!only_roots || m->sides[side].strands.items[s].is_root))
				vec_push(&items.side[side],
				         (struct keyed_item){seed_key(m, side, s, by), s});
	pair_equal_keys(&items, only_unique, seed, m);
	keyed_items_deinit(&items);
}

void align_find_mates(struct align_side *sides, struct arena *arena)
{
	struct mater m = {.sides = sides};
	for (int side = 0; side < SIDE_COUNT; side++) {
		sides[side].mate = arena_ids(arena, sides[side].strands.count);
		m.prints[side] = take_prints(&sides[side]);
	}
	seed(&m, sides[SIDE_BASE].strands.entry, sides[SIDE_NEW].strands.entry);
	seed_by(&m, BY_OUTLOOK, true, false);
	seed_by(&m, BY_SPELLING, false, true);
	seed_by(&m, BY_OUTLOOK, false, true);
	seed_by(&m, BY_CONTENT, true, false);
	spread_loosely(&m);
	seed_by(&m, BY_OUTLOOK, false, false);
	seed_by(&m, BY_CONTENT, false, false);
	spread_loosely(&m);
	free(m.prints[SIDE_BASE]);
	free(m.prints[SIDE_NEW]);
	vec_deinit(&m.mated);
}
