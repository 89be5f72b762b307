#pragma once

#include "render/style.h"
#include "view/annotation.h"

void render_annotation_text(struct buffer *out, const struct annotation *annotation,
                            const struct render_options *options);
void render_annotation_markdown(struct buffer *out, const struct annotation *annotation);
// Writes the annotation's members into an object that the caller has opened.
void render_annotation_json(struct json *json, const struct annotation *annotation);

// The points between the title and the listing, and an empty line if there are any.
void render_annotation_summary(struct buffer *out, const struct annotation *annotation,
                               const struct render_options *options);
// The part of the text below the summary: a heading line, then one line for each row. Without
// instructions, the samples by offset.
void render_annotation_listing(struct buffer *out, const struct annotation *annotation,
                               const struct render_options *options);
