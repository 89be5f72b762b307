// Draws a plan of probes, or the counts that they gave.
#pragma once

#include "count/report.h"
#include "render/render.h"

void render_probes_text(struct buffer *out, const struct probe_report *report,
                        const struct render_options *options);
void render_probes_markdown(struct buffer *out, const struct probe_report *report);
// Writes the report's members into an object that the caller has opened.
void render_probes_json(struct json *json, const struct probe_report *report);
