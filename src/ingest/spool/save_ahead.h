// Does most of the work of saving a recording while it is still being made.
#pragma once

#include "base/error.h"

// It lasts as long as the process, which exists only for this.
struct save_ahead *save_ahead_create(const char *spool_directory);
// Works for a few milliseconds. Returns how many to wait before there is more to do, or -1 if the
// rest has to wait for the end.
int save_ahead_work(struct save_ahead *ahead);
// For when the spool is complete, as store_save_recording would for its profile. It fails
// too if a late record has outdated the work.
MUST_CHECK struct error *save_ahead_finish(struct save_ahead *ahead, const char *path);
