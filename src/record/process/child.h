// For a child that the recorder forks to work for it, without an exec.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Closes every descriptor but those, since the program must not find its pipes held open, and
// points the standard ones at /dev/null. It sorts `kept`.
void child_keep_descriptors(int *kept, size_t count, bool keeps_errors);
// Leaves the recorder's process group, and takes signals as any program does.
void child_reset_signals(void);
// For the recorder. True if the child had not ended, and so is still to be waited for.
bool child_kill(pid_t pid);
