// A process may outlive its recording. It must then stop writing the dumps, maps and logs that we
// switched on, or they would fill the disk under no name.
#pragma once

#include <stdbool.h>

// Call this once, early.
void spool_watch_recorder(void);
// `fd` is a file that the recorder deletes when it leaves, which is all that a process in another
// pid namespace can go by; or -1.
bool spool_recorder_has_left(int fd);
// Points the descriptors of the runtime's logs at /dev/null, which also gives their space back.
void spool_abandon_logs(void);

// Does all three from a thread, for a runtime that never calls this library. It also stops the
// files whose paths match the fnmatch pattern, which may be empty. In it, PID stands for
// the id of this process.
void spool_stop_logs_later(const char *pattern);
// When the runtime opens such a file with fopen, it gets one in the spool instead. In /tmp, other
// users could read the file, and it would stay if the recorder were killed. The pattern starts with
// "*/", and the runtime's code must be loaded by now.
//
// A stream that is only for writing, and so is not mapped, also stops by itself. That needs no
// thread, which would make a single-threaded runtime's malloc take locks, and be lost in a fork.
void spool_divert_stream(const char *pattern);

// Patterns for the two above. A deleted file's path has a remark after it.
#define OWN_PERF_MAP "*/perf-PID.map*"
#define OWN_JITDUMP "*/jit-PID.dump*"
