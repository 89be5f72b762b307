// Finds a function that may have been inlined, and its "holders": the compilations that it was
// inlined into.
#pragma once

#include "view/source/written.h"

// As select_function, but among inlined functions too. An exact name comes before a part of one,
// and among equals a function that was compiled on its own comes first.
MUST_CHECK struct error *select_written_function(struct written *written, const char *pattern,
                                                 uint32_t *function, struct buffer *remark);

struct holder {
	uint32_t compilation;
	struct amount
		amount; // In the function's instructions, and in those that it inlined in turn.
};

typedef VEC(struct holder) holder_list;

// A function, seen in the compilations of others that it was inlined into.
struct inlined_focus {
	struct written *written; // Borrowed.
	uint32_t function;
	holder_list holders; // Hottest first.
	struct id_map rank_by_compilation;
};

void inlined_focus_init(struct inlined_focus *focus, struct written *written, uint32_t function);
// Accepts a zeroed struct.
void inlined_focus_deinit(struct inlined_focus *focus);
// NULL if the function was not inlined into that compilation.
const struct holder *inlined_focus_holder(const struct inlined_focus *focus, uint32_t compilation);

// Whether the function has no code of its own, or one holder has more of its time than that code.
bool is_mostly_inlined(struct written *written, uint32_t function);
