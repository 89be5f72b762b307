// Finds out what works on this machine, by trying each thing on ourselves or on a child.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"

struct check {
	const char *id; // For scripts.
	const char *title;
	bool works;
	const char *detail;
	const char *fix; // NULL if there is nothing to do.
};

struct diagnosis {
	bool can_record;
	const char *summary;
	VEC(struct check) checks;
	struct arena strings;
};

void diagnosis_init(struct diagnosis *diagnosis);
// Copies the detail and the fix. The fix is dropped if the check works.
void diagnosis_add(struct diagnosis *diagnosis, struct check check);
void diagnosis_deinit(struct diagnosis *diagnosis);
