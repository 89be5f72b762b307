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
// A runtime that is started again with a switch cannot tell it from one that the user gave, so the
// first of these leaves a note for the second, and for the recorder. If it returns false, the
// switch must not be given.
bool spool_note_switch(void);
bool spool_switch_is_ours(void);
