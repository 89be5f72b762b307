// Address spaces over time. A space is one process image: fork makes one that inherits its
// parent's content as of that moment, and exec or the reuse of a pid makes an empty one.
#pragma once

#include "base/containers/map.h"
#include "ingest/address/range_index.h"
#include "model/events.h"

enum layer {
	LAYER_MAPPINGS,
	LAYER_DUMP, // A value of NO_ID marks the place that code moved away from.
	LAYER_UNTIMED, // Perf maps, then untimed dumps; "time" is only their order.
	LAYER_COUNT,
};

struct space {
	uint32_t pid;
	struct span life;
	uint32_t forked_from; // NO_ID unless it began with a fork.
	uint64_t forked_ns;
	uint32_t parent; // The nearest ancestor that has content, once built; or NO_ID.
	uint64_t inherited_ns; // It sees its parent as at this time.
	const char *program; // NULL if unknown.
	bool has_anonymous_code;
	uint32_t first_load, end_load; // Its own loads lie between these places in the list.
	struct range_index *layers; // LAYER_COUNT of them, or NULL while it has no content.
};

struct process {
	VEC(uint32_t) spaces; // In time order.
};

struct spaces {
	VEC(struct space) all; // A parent comes before its children.
	VEC(struct process) processes;
	struct id_map process_by_pid;
};

struct space_match {
	const struct timed_range *current, *next;
	uint32_t owner; // The space that holds `current`.
};

// Empties every space, so that all content can be added and built anew.
void spaces_clear_content(struct spaces *spaces);
// Forks and execs must come in time order, and while there is no content.
void spaces_add_task(struct spaces *spaces, const struct task_event *task);
// Makes one for a pid that is new.
uint32_t spaces_at(struct spaces *spaces, uint32_t pid, uint64_t time_ns);
// The image most likely to have written a file that has no times.
uint32_t spaces_likely_jit(struct spaces *spaces, uint32_t pid);
struct range_index *spaces_layer(struct spaces *spaces, uint32_t id, enum layer layer);
void spaces_build(struct spaces *spaces);
// Looks through ancestors too, and narrows `valid` to the times that give the same answer.
struct space_match spaces_find(const struct spaces *spaces, uint32_t id, enum layer layer,
                               uint64_t address, uint64_t time_ns, struct span *valid);
void spaces_deinit(struct spaces *spaces);
