// The shared part of the library that `record` preloads into a command. Each runtime's own part is
// in src/runtime/NAME/preload, and starts from a constructor there. The library is loaded into
// every program that the command runs, so it uses nothing but libc.
#pragma once

#include <stdbool.h>

// Makes the directories that runtimes write in again, if the recorded program has deleted them and
// the recording still goes on. Call it only in a runtime: other programs should find them gone.
void spool_restore_directories(void);
// Whether the recorder has saved its profile, and is now only waiting for the command.
bool spool_recording_has_ended(void);
// The directory for runtimes to write in. NULL if the recording has ended, or if this process could
// not create a file there and map it as code, which some runtimes take for a fatal error.
const char *spool_usable_directory(void);
// Has the recorder delete /tmp/PREFIX-PID.SUFFIX when it ends. Returns false if it will not, and
// the runtime should then not be made to write that file.
bool spool_leave_in_tmp(const char *prefix, const char *suffix);
// Takes that back, once it turns out that the user asked for the file too.
void spool_keep_in_tmp(const char *prefix, const char *suffix);

// A process may outlive its recording, and must then stop writing. Call the first of these once,
// early. `fd` is a file that the recorder deletes when it leaves, which is all that a process in
// another pid namespace can go by; or -1.
void spool_watch_recorder(void);
bool spool_recorder_has_left(int fd);
// Points the descriptors of the runtime's logs at /dev/null, which also gives their space back.
void spool_abandon_logs(void);
// Does all three from a thread, for a runtime that never calls this library. It also stops the logs
// outside the spool whose paths match the fnmatch pattern, which may be empty.
void spool_stop_logs_later(const char *pattern);
