// This folder is the engine of `jitscope inlining`. It takes the decisions that ingest/logs added
// to a profile, finds what each call that was not inlined costs, and ranks the calls. It also
// lists why compilations ended.
#pragma once

#include "model/profile.h"

// Why a failure comes last, whatever its counts.
enum demotion {
	DEMOTED_NOT,
	DEMOTED_SUPERSEDED, // A higher tier replaced its compilation.
	DEMOTED_THROWS, // The call only throws.
	DEMOTED_NOISE, // The runtime logs this for built-ins that it expands in other ways.
};

// A call instruction that a failure stands for.
struct inlining_call {
	uint32_t offset;
	int64_t samples, executions;
};

struct inlining_failure {
	// The sum of identical decisions. `root` is NULL if unknown, and `offset` is the hottest
	// call's.
	struct inlining_decision decision;
	bool logged; // False for a hot call about which the log says nothing.
	uint32_t other_callees; // How many more functions stacks show beneath such a call.
	const char *advice; // Or NULL.
	const char *place; // "FILE:LINE" of the call, or NULL.
	struct inlining_call *calls;
	uint32_t call_count;
	int64_t samples; // Beneath the call; needs stacks.
	int64_t own_samples; // Of those, the samples not beneath a further call into JIT code.
	int64_t callee_samples; // The callee's own, from all its callers.
	int64_t weight, own_weight, callee_weight; // The weights of those three counts.
	double cost; // To rank by: `own_weight`, else a likely share of `callee_weight`.
	enum demotion demotion;
};

enum inlining_grouping {
	GROUP_BY_NOTHING,
	GROUP_BY_REASON,
	GROUP_BY_COMPILATION,
	GROUP_BY_CALLEE,
};

struct inlining_group {
	uint32_t *failures; // Indices into inlining.failures, in order. The first gives the key.
	uint32_t count;
	const char *reason; // By reason: theirs, with "(N)" for any figure that it quotes; or NULL.
	int64_t static_count, dynamic_count;
	int64_t samples; // Of each call once; one beneath several nested calls counts in each.
	int64_t own_samples;
	int64_t callee_samples; // Known only in a group of one callee.
	int64_t weight, own_weight, callee_weight; // The weights of those three counts.
	double cost;
};

// A function with a compilation that ended. Its compilations have the reasons.
struct inlining_history {
	uint32_t function;
	uint32_t deoptimizations;
	bool keeps_deoptimizing;
};

enum inlining_ranking {
	RANKED_BY_SAMPLES,
	RANKED_BY_CALLEE_SAMPLES,
	RANKED_BY_DYNAMIC,
	RANKED_BY_STATIC,
};

struct inlining {
	struct arena arena;
	struct profile *profile; // Borrowed.
	bool has_log;
	const char *function; // The one that was asked for, or NULL.
	const char *reason; // The text that reasons were filtered by, or NULL.
	enum inlining_ranking ranking;
	enum inlining_grouping grouping;
	VEC(struct inlining_failure) failures;
	VEC(struct inlining_group) groups;
	VEC(struct inlining_history) histories; // The most deoptimised first.
	VEC(const char *) notes;
	int64_t inlined; // Decisions to inline, over the whole log.
};

// A zeroed one shows everything.
struct inlining_options {
	const char *reason; // A case-insensitive part of the reason.
	const char *function; // The root; failing that a caller, then a callee.
	enum inlining_grouping grouping;
	struct buffer *remark; // Gets a line if `function` matches several; may be NULL.
};

// Fails only if `function` matches nothing.
MUST_CHECK struct error *inlining_init(struct inlining *inlining, struct profile *profile,
                                       const struct inlining_options *options);
// Replaces the groups. The failures stay as they are.
void inlining_regroup(struct inlining *inlining, enum inlining_grouping grouping);
// Accepts a zeroed struct.
void inlining_deinit(struct inlining *inlining);

// What stands for the reason of a failure that is not `logged`.
#define NO_REASON_LOGGED "no reason logged"
