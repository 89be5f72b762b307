#include "diff/align/values.h"

#include "isa/isa.h"

enum {
	// Limits each search, to keep the total time linear. Past it, values are compared by their
	// webs.
	MAX_VISITS = 96
};

// The results and entry values that can reach a read.
struct origins {
	uint32_t items[MAX_VISITS];
	unsigned count;
	bool has_edit, has_entry, is_cut_short;
};

static const struct value *value_of(const struct value_match *v, enum side side, uint32_t id)
{
	return &v->match->sides[side].values.items.items[id];
}

static void count_vote(struct id_map *votes, uint64_t key)
{
	uint32_t *count = id_map_slot(votes, key);
	*count = *count == NO_ID ? 1 : *count + 1;
}

static bool is_seconded(const struct id_map *votes, uint64_t key)
{
	uint32_t count = id_map_get(votes, key);
	return count != NO_ID && count > 1;
}

bool slot_was_renamed(const struct value_match *values, int64_t base_place, int64_t new_place)
{
	return is_seconded(&values->place_votes,
	                   hash_mix((uint64_t)base_place, (uint64_t)new_place)) ||
	       is_seconded(&values->shift_votes, (uint64_t)(new_place - base_place));
}

static void vote_on_frame(struct value_match *v, uint32_t base, uint32_t new_one)
{
	const struct frame_reference *a = &v->match->sides[SIDE_BASE].values.frame[base];
	const struct frame_reference *b = &v->match->sides[SIDE_NEW].values.frame[new_one];
	if (!a->use || !b->use || a->operand == NO_OPERAND ||
	    !(v->match->judged[SIDE_BASE][base].renamed_operands >> a->operand & 1))
		return;
	count_vote(&v->place_votes, hash_mix((uint64_t)a->place, (uint64_t)b->place));
	count_vote(&v->shift_votes, (uint64_t)(b->place - a->place));
}

static void pair_results(struct value_match *v, uint32_t base, uint32_t new_one)
{
	each_result(result, &v->match->sides[SIDE_BASE].values, base) {
		const struct value *a = value_of(v, SIDE_BASE, result);
		uint32_t other = values_result(&v->match->sides[SIDE_NEW].values, new_one, a->role);
		if (other == NO_ID)
			continue;
		const struct value *b = value_of(v, SIDE_NEW, other);
		v->partner[SIDE_BASE][result] = other;
		v->partner[SIDE_NEW][other] = result;
		*id_map_slot(&v->web_pairs, id_pair(a->web, b->web)) = 0;
		if (a->location < REG_COUNT && b->location < REG_COUNT)
			v->renames[a->location] |= REG_BIT(b->location);
	}
}

static bool edits_frame(const struct match *match, enum side side, uint32_t instruction)
{
	const struct align_side *own = &match->sides[side];
	const struct abi *abi = isa_abi(own->code->arch);
	const struct judgement *judged = &match->judged[side][instruction];
	return (side_insn(own, instruction)->writes &
	        (REG_BIT(abi->stack_pointer) | REG_BIT(abi->frame_pointer))) &&
	       (match->partner[side][instruction] == NO_ID ||
	        judged->differences >= DIFFERS_PLACE ||
	        (judged->renamed_operands && own->values.frame[instruction].use == FRAME_ADDRESS));
}

static int lowest_register(register_set set)
{
	return (uint64_t)set ? __builtin_ctzll((uint64_t)set)
	                     : 64 + __builtin_ctzll((uint64_t)(set >> 64));
}

// A register that is never written has no write to show that it was renamed. Its reads show it if
// there are several and they all agree, or if other registers changed places with it.
static void find_renamed_inputs(struct value_match *v)
{
	const struct match *match = v->match;
	uint32_t reads[REG_COUNT] = {0};
	register_set read_as[REG_COUNT] = {0};
	for (uint32_t i = 0; i < match->sides[SIDE_BASE].code->count; i++) {
		uint32_t partner = match->partner[SIDE_BASE][i];
		each_input(input, &match->sides[SIDE_BASE].values, i) {
			const struct input *other =
				partner == NO_ID ? NULL
						 : values_input(&match->sides[SIDE_NEW].values,
			                                        partner, input->role);
			if (other && input->location < REG_COUNT && other->location < REG_COUNT) {
				reads[input->location]++;
				read_as[input->location] |= REG_BIT(other->location);
			}
		}
	}
	unsigned renamed = 0;
	for (int reg = 0; reg < REG_FLAGS; reg++) {
		if (read_as[reg] & (read_as[reg] - 1))
			read_as[reg] = 0;
		renamed += read_as[reg] && read_as[reg] != REG_BIT(reg);
	}
	for (int reg = 0; reg < REG_FLAGS; reg++) {
		bool gave_way =
			read_as[reg] && !(read_as[lowest_register(read_as[reg])] & read_as[reg]);
		if (reads[reg] > 1 || (renamed > 1 && gave_way))
			v->renames[reg] |= read_as[reg];
	}
}

void value_match_init(struct value_match *values, const struct match *match)
{
	*values = (struct value_match){.match = match, .frame_differs = match->paths_differ};
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		size_t count = match->sides[side].values.items.count;
		values->partner[side] = arena_ids(match->arena, count);
		values->visited[side] = arena_ids(match->arena, count);
		for (uint32_t i = 0; i < match->sides[side].code->count; i++)
			values->frame_differs |= edits_frame(match, side, i);
	}
	for (uint32_t i = 0; i < match->sides[SIDE_BASE].code->count; i++) {
		uint32_t partner = match->partner[SIDE_BASE][i];
		if (partner != NO_ID) {
			pair_results(values, i, partner);
			vote_on_frame(values, i, partner);
		}
	}
	find_renamed_inputs(values);
}

void value_match_deinit(struct value_match *values)
{
	id_map_deinit(&values->web_pairs);
	id_map_deinit(&values->place_votes);
	id_map_deinit(&values->shift_votes);
}

void value_match_part(struct value_match *values, uint32_t base_value)
{
	values->partner[SIDE_NEW][values->partner[SIDE_BASE][base_value]] = NO_ID;
	values->partner[SIDE_BASE][base_value] = NO_ID;
}

static bool entries_agree(const struct value_match *v, uint32_t base, uint32_t new_one)
{
	const struct align_side *sides = v->match->sides;
	if (base >= REG_COUNT && new_one >= REG_COUNT) {
		int64_t a = sides[SIDE_BASE].values.slot_places.items[base - REG_COUNT];
		int64_t b = sides[SIDE_NEW].values.slot_places.items[new_one - REG_COUNT];
		return a == b || (a < 0 && b < 0 && slot_was_renamed(v, a, b));
	}
	if (base >= REG_COUNT || new_one >= REG_COUNT)
		return false;
	// Which register an argument arrives in is not the compiler's choice.
	register_set fixed = sides->code->is_fragment ? 0 : isa_abi(sides->code->arch)->arguments;
	return base == new_one || (!(fixed & (REG_BIT(base) | REG_BIT(new_one))) &&
	                           (v->renames[base] & REG_BIT(new_one)));
}

struct search {
	uint32_t queue[MAX_VISITS];
	unsigned queued;
	bool is_cut_short;
};

static void visit(struct value_match *v, enum side side, struct search *search, uint32_t id)
{
	if (id == NO_ID || v->visited[side][id] == v->visit)
		return;
	search->is_cut_short |= search->queued == MAX_VISITS;
	if (search->queued < MAX_VISITS) {
		v->visited[side][id] = v->visit;
		search->queue[search->queued++] = id;
	}
}

// Finds the instructions that may have produced a value, looking through merges and through copies
// that only one side has. With `past_edits`, the search also goes past an edited instruction, to
// its inputs and to the value that it overwrote.
static void find_origins(struct value_match *v, enum side side, uint32_t start, bool past_edits,
                         struct origins *origins)
{
	const struct values *values = &v->match->sides[side].values;
	struct search search;
	search.queued = origins->count = 0;
	search.is_cut_short = origins->has_edit = origins->has_entry = false;
	visit(v, side, &search, start);
	for (unsigned i = 0; i < search.queued; i++) {
		uint32_t id = search.queue[i];
		const struct value *value = value_of(v, side, id);
		for (uint32_t k = 0; k < value->source_count && !search.is_cut_short; k++)
			visit(v, side, &search, values->sources.items[value->first_source + k]);
		if (value->kind == VALUE_MERGE)
			continue;
		origins->has_entry |= value->kind == VALUE_ENTRY;
		if (value->kind == VALUE_ENTRY || v->partner[side][id] != NO_ID) {
			origins->items[origins->count++] = id;
			// A copy that was itself changed no longer tells its value from its
			// source's.
			if (past_edits && value->kind == VALUE_RESULT &&
			    v->match->judged[side][value->instruction].differences >= DIFFERS_PLACE)
				visit(v, side, &search, values_copied(values, id));
			continue;
		}
		origins->has_edit = true;
		if (past_edits) {
			visit(v, side, &search, value->previous);
			each_input(input, values, value->instruction)
				visit(v, side, &search, input->value);
		}
	}
	origins->is_cut_short = search.is_cut_short;
}

static unsigned count_shared(const struct value_match *v, const struct origins *base,
                             const struct origins *new_one)
{
	unsigned shared = 0;
	for (unsigned i = 0; i < base->count; i++) {
		const struct value *a = value_of(v, SIDE_BASE, base->items[i]);
		bool found = false;
		if (a->kind == VALUE_RESULT)
			found = v->visited[SIDE_NEW][v->partner[SIDE_BASE][base->items[i]]] ==
			        v->visit;
		for (unsigned k = 0; a->kind == VALUE_ENTRY && k < new_one->count && !found; k++) {
			const struct value *b = value_of(v, SIDE_NEW, new_one->items[k]);
			found = b->kind == VALUE_ENTRY &&
			        entries_agree(v, a->location, b->location);
		}
		shared += found;
	}
	return shared;
}

bool inputs_agree(struct value_match *values, const struct input *base, const struct input *new_one,
                  bool same_location)
{
	if (values->partner[SIDE_BASE][base->value] == new_one->value)
		return true;
	struct origins a, b;
	values->visit++;
	find_origins(values, SIDE_BASE, base->value, false, &a);
	find_origins(values, SIDE_NEW, new_one->value, false, &b);
	unsigned shared = count_shared(values, &a, &b);
	bool has_edit = a.has_edit || b.has_edit, paths_differ = values->match->paths_differ;

	if (a.is_cut_short || b.is_cut_short)
		return shared || (has_edit && same_location) ||
		       id_map_get(&values->web_pairs,
		                  id_pair(value_of(values, SIDE_BASE, base->value)->web,
		                          value_of(values, SIDE_NEW, new_one->value)->web)) !=
		               NO_ID;
	if (!has_edit && !paths_differ && shared == a.count && shared == b.count)
		return true;
	if (((has_edit || paths_differ) && shared) || (a.has_edit && b.has_edit))
		return true;
	if (same_location && (has_edit || (paths_differ && a.has_entry != b.has_entry)))
		return true;
	values->visit++;
	unsigned direct = a.count + b.count;
	find_origins(values, SIDE_BASE, base->value, true, &a);
	find_origins(values, SIDE_NEW, new_one->value, true, &b);
	return a.count + b.count > direct && count_shared(values, &a, &b) > shared;
}
