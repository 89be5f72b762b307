// The phrases that the text and Markdown forms of `inlining` share. They append untrusted text.
#pragma once

#include "render/inlining.h"

// Which figures are known for any failure.
struct inlining_columns {
	bool samples, callee_samples, dynamic, static_count;
};

struct inlining_columns inlining_columns(const struct inlining *inlining);
void inlining_describe_totals(struct buffer *out, const struct inlining *inlining);
// "CALLER -> CALLEE", or as much as is known. Nothing if neither is.
void inlining_describe_call(struct buffer *out, const struct inlining_failure *failure);
void inlining_describe_reason(struct buffer *out, const struct inlining_failure *failure);
void inlining_describe_compilation(struct buffer *out, struct profile *profile,
                                   const struct inlining_decision *decision);
// Nothing if it is unknown.
void inlining_describe_site(struct buffer *out, const struct inlining_failure *failure);
// What the group's failures have in common.
void inlining_describe_group(struct buffer *out, const struct inlining *inlining,
                             const struct inlining_group *group);
const char *inlining_demotion_heading(enum demotion demotion);

// Moves to a higher tier are routine, so they are told only of a function that was asked for.
bool inlining_shows_history(const struct inlining *inlining,
                            const struct inlining_history *history);
void inlining_describe_history(struct buffer *out, const struct inlining *inlining,
                               const struct inlining_history *history);
