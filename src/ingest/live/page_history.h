// What pages of running processes held over time, from memory events. A zeroed history is empty.
#pragma once

#include "base/containers/map.h"
#include "ingest/address/range_index.h"
#include "model/events.h"

// One content of a page, and the first and last times that it was seen.
struct page_version {
	uint64_t first_ns, last_ns;
	const uint8_t *bytes; // Those that differ from the version before, or all.
	uint16_t offset, size;
};

struct page_versions {
	VEC(struct page_version) all;
};

struct page_history {
	VEC(struct page_versions) pages;
	VEC(struct id_map) page_by_number; // One for each process.
	struct id_map process_by_pid;
	struct arena bytes;
};

// Only what was seen during `life` counts: before and after it, other code may have been there.
struct page_query {
	uint32_t pid;
	struct span life;
	uint64_t address, time_ns;
};

struct page_moment {
	const struct page_version *before; // The last one first seen by that time, or NULL.
	const struct page_version *after; // The one that follows, or NULL.
};

// How a reading relates to a sample, from the most trustworthy to the least.
enum reading_standing {
	READING_CURRENT, // Made between the code's load and the sample, and not contradicted since.
	READING_OUTDATED, // Made before the sample, but the bytes may have changed in between.
	READING_LATE, // Made after the sample, so the code may have been freed by then.
};

void page_history_add(struct page_history *history, const struct memory_event *event);
struct page_moment page_history_around(const struct page_history *history, struct page_query query);
// Copies each page's `before`, else its `after`, and leaves `out` alone for pages with neither.
// Returns how many bytes it copied. Narrows `valid`, unless NULL, to times with the same result.
size_t page_history_read(const struct page_history *history, struct page_query query, void *out,
                         size_t size, struct span *valid);
// The worst standing among the pages that page_history_read would copy for that query.
enum reading_standing page_history_standing(const struct page_history *history,
                                            struct page_query query, size_t size,
                                            uint64_t sample_ns);
void page_history_deinit(struct page_history *history);
