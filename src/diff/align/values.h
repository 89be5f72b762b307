// Decides whether two values, one from each side, are the same value under a match.
//
// They are if the instructions that can have produced them are partners. The result of an edited
// instruction counts as equal to the value that it replaced, so that the edit is reported once and
// not at each use.
#pragma once

#include "diff/align/match.h"

struct value_match {
	const struct match *match;
	uint32_t *partner[SIDE_COUNT]; // By value.
	uint32_t *visited[SIDE_COUNT], visit; // By value: the last search that came there.
	struct id_map web_pairs; // Webs that hold partners.
	struct id_map place_votes,
		// How many pairs support each renaming of a slot, or each distance moved.
		shift_votes;
	register_set renames[REG_COUNT]; // What each base register is called somewhere in new.
	bool frame_differs; // The stack or frame pointer is set up differently.
};

void value_match_init(struct value_match *values, const struct match *match);
void value_match_deinit(struct value_match *values);

// Treats a result as an edit from now on.
void value_match_part(struct value_match *values, uint32_t base_value);
bool inputs_agree(struct value_match *values, const struct input *base, const struct input *new_one,
                  bool same_location);
// Whether other instructions confirm that the one stack slot became the other.
bool slot_was_renamed(const struct value_match *values, int64_t base_place, int64_t new_place);

static inline uint64_t id_pair(uint32_t base, uint32_t new_one)
{
	return (uint64_t)base << 32 | new_one;
}
