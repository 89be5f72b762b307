// Which programs the preloaded library may be passed to. A loader that cannot use it complains on
// standard error, or gives up on the program, so it goes only to programs that use our own loader.
// That leaves out 32-bit programs, musl's, and those of another glibc. Static programs and Go's
// start others without libc, so nothing would make this check for those. They are left out too,
// unless their arguments show that they start a runtime which cannot do without the library.
//
// This is also built into the library, which calls it after vfork, so it allocates nothing.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

// The names of the programs that start such a runtime, parted by blanks.
#define PRELOAD_PROGRAMS_VARIABLE "JITSCOPE_PRELOAD_PROGRAMS"
// An empty file in the runtimes' directory, which tells the library to stop their writing.
#define RECORDING_ENDED_NOTE "ended"
// Another, named after a pid, which says that the library gave that process its switch.
#define SWITCH_NOTE "switched-%d"

// Whether one of `programs`, which may be NULL, is a word of the arguments or ends a path there.
bool preload_is_asked_for(const char *programs, char *const *arguments);
// Finds the file of the calling process's dynamic loader.
bool preload_own_loader(struct stat *loader);
// For a script, the answer is that for its interpreter.
bool preload_suits_file(const struct stat *loader, const char *path, bool may_be_static);
// Looks for the command in PATH, as execvp does.
bool preload_suits_command(const struct stat *loader, const char *command, bool may_be_static);
