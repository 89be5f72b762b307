// This folder turns the hits that breakpoints logged into counts: exact ones if all the breakpoints
// were armed at once (exact.h), and estimates if they took turns (estimated.h). This header has the
// log.
#pragma once

#include "count/plan/sites.h"

struct probe_hit {
	uint64_t time_ns;
	uint32_t thread; // Numbered from 0.
	uint32_t arc; // NO_ID for a jump that the graph has no edge for.
	uint32_t node; // The probe_site_node of the site that was hit.
	uint32_t stack; // The low half of the stack pointer.
};

struct hit_log {
	VEC(struct probe_hit) hits;
	uint32_t thread_count;
};

void hit_log_sort(struct hit_log *log);
// Of a sorted log: how many hits came before that time.
size_t hit_log_rank(const struct hit_log *log, uint64_t time_ns);

struct arc_counts {
	struct arena arena;
	double *values; // By arc; NAN if unknown.
	double *errors; // Half-widths of 95% intervals, or bounds; 0 if exact.
	bool *measured, *assumed;
	uint32_t *open_frames; // By block.
	bool is_unbounded; // Frames often left unseen, and nothing tells how often.
	struct buffer caveat;
};

// Every count starts as unknown.
void arc_counts_init(struct arc_counts *counts, const struct probe_plan *plan);
PRINTF_LIKE(2, 3) void arc_counts_warn(struct arc_counts *counts, const char *format, ...);
// Gives the solver a 0 for each arc that is assumed and still unknown.
void arc_counts_assume(struct arc_counts *counts, struct flow_solver *solver);
// Warns of flow that the graph cannot follow, and returns how often it occurred.
double arc_counts_check_exits(struct arc_counts *counts, const struct probe_plan *plan,
                              double strays);
// How many more times handlers ran than the graph was seen to throw. Each of those exceptions left
// some block halfway.
double arc_counts_unseen_throws(const struct arc_counts *counts, const struct probe_plan *plan);
// Converts the counts to the form that a profile stores. Leaves `hits` and the timing unknown.
struct execution_counts *arc_counts_export(const struct arc_counts *counts,
                                           const struct probe_plan *plan, struct arena *arena);
// Accepts a zeroed struct.
void arc_counts_deinit(struct arc_counts *counts);
