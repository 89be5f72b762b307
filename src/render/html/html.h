// This folder writes a result as one self-contained page, which holds the data as JSON and the
// scripts of web/ that draw it. A failure to fetch from a profile is left for profile_check.
#pragma once

#include "isa/insn.h"
#include "view/report.h"

struct diff;
struct inlining;
struct inlined_focus;
struct judgement;
struct probe_report;

// The filter options as they were typed, or NULL. The commands that a page offers repeat these, and
// not the filters that a saved profile has already been through.
struct html_filters {
	const char *time, *thread, *pid, *event, *benchmark;
};

struct html_options {
	enum syntax syntax;
	bool no_source; // Leave out the text of source lines.
	bool unfolded;
	const struct inlined_focus *focus; // An inlined function to mark, or NULL.
	enum report_order order;
	uint32_t limit; // Rows of the function table; 0 is as many as fit.
	struct html_filters filters;
};

void render_report_html(struct buffer *out, struct profile *profile,
                        const struct html_options *options);
// Opens on that compilation, and holds the code of its function and of those that it calls.
void render_annotation_html(struct buffer *out, struct profile *profile, uint32_t compilation,
                            const struct html_options *options);
void render_diff_html(struct buffer *out, const struct diff *diff,
                      const struct html_options *options);
void render_judgement_html(struct buffer *out, const struct judgement *judgement,
                           const struct html_options *options);
// Regroups the failures, since the page offers every grouping.
void render_inlining_html(struct buffer *out, struct inlining *inlining, size_t limit);
void render_probes_html(struct buffer *out, const struct probe_report *report, enum syntax syntax);
