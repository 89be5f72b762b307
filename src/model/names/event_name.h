// perf's names for events: "cycles:ppp", "cycles/period=1000/u", "cpu_core/cycles/P".
#pragma once

#include <stdbool.h>

// Whether `wanted` is the name, or the name without its modifiers, its kind of core or both.
bool event_name_matches(const char *name, const char *wanted);
// Whether both name the same event. A hybrid processor lists an event once per kind of core.
bool event_names_agree(const char *a, const char *b);
// "cycles:u" for "cpu_core/cycles/u". To be freed.
char *event_name_for_all_cores(const char *name);
