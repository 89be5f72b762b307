// What `probes` and `count` do alike.
#pragma once

#include "cli/common.h"
#include "model/count_window.h"

// From --mode.
bool cli_mode_is_minimal(const struct arguments *arguments);
// Draws a compilation's plan, or with a window its counts.
MUST_CHECK struct error *result_draw_probes(struct result *result,
                                            const struct arguments *arguments,
                                            struct profile *profile, uint32_t compilation,
                                            const struct count_window *window);
