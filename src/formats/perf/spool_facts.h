// How a spool holds what inspectors found. The contents of its SPOOL_FACTS records, put together,
// are a run of inspections: each a struct spool_facts and then the encoded facts.
#pragma once

#include "base/containers/buffer.h"
#include "base/cursor.h"
#include "model/builder/fact_list.h"

void spool_facts_encode(const struct fact_list *facts, struct buffer *out);
// The facts come from a process that ran a runtime's own code, so nothing is trusted: false if
// they are malformed, and any that lies outside the code is dropped. Texts and bytes point into the
// cursor's data.
bool spool_facts_decode(struct cursor in, struct fact_list *facts);
