// A body's bytes as they were read from its process at some time.
#pragma once

#include "code/scan/span.h"
#include "ingest/state.h"

enum {
	// A larger range is a block of many routines, or a mistake.
	MAX_LIVE_SIZE = 1 << 20
};

// Where a body's bytes are found in the history of pages, and what has been seen there.
struct live_state {
	struct page_query reference; // Its time is 0 while only the record's bytes are known.
	// The reading that its first sample met. If that is not the record's code, it becomes the
	// reference only once a later sample shows that it was in use.
	struct page_query first_reading;
	bool has_changed; // Other readings differ from that one by patches.
	bool is_torn; // It holds the samples taken while the code was being replaced.
	uint32_t next; // The next to try: of a record's variants, or of a page's routines.
	uint32_t torn_body;
	// The last reading's result, which holds throughout that span of that process's time.
	struct span last_valid;
	uint64_t last_reading_ns;
	uint32_t last_pid, last_body;
};

struct live_state *live_state_create(struct ingest *ingest, struct page_query reference);
// Reads into the buffer, over the record's own bytes. A time of 0 gives only those. The result's
// bytes are NULL unless all are known. `live_bytes` and `valid` may be NULL.
struct code_span live_reading(const struct ingest *ingest, const struct body *body,
                              struct page_query query, struct buffer *out, size_t *live_bytes,
                              struct span *valid);
// Whether a reading is that body's code, perhaps patched. A patch is noted in the body's state.
bool live_matches(struct ingest *ingest, uint32_t id, struct code_span reading);
// The body for samples that may belong to this one or to what replaced it.
uint32_t live_torn_body(struct ingest *ingest, uint32_t id, uint64_t time_ns);
