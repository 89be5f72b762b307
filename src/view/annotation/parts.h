// The steps of annotation_init, in the order that they run.
#pragma once

#include "view/annotation/annotation.h"

void annotation_add_calls(struct annotation *annotation, struct decision_index *decisions);
void annotation_name_operands(struct annotation *annotation, uint32_t index);
void annotation_add_source(struct annotation *annotation, bool with_text);
void annotation_add_marks(struct annotation *annotation, const struct inlined_focus *focus);
void annotation_add_counts(struct annotation *annotation);
void annotation_add_notes(struct annotation *annotation);
void annotation_add_folds(struct annotation *annotation, bool open);
// For annotation_lay_out.
void annotation_add_arrows(struct annotation *annotation);
