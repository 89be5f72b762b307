// Finds the compilation that a call or a far jump leads to.
#pragma once

#include "view/annotation/annotation.h"

// An index of one profile's code. Zero it to begin; it is filled on first use.
struct destinations {
	bool is_filled;
	struct string_map function_of_name;
	struct id_map compilation_at;
};

// The callee that stacks show beneath the instruction. Without one, the compilation of that name at
// the target address, or else the hottest compilation of the only function of that name. NO_ID if
// the profile has no such function, or several.
uint32_t destinations_find(struct destinations *index, const struct annotation *annotation,
                           uint32_t instruction);
void destinations_deinit(struct destinations *index);
