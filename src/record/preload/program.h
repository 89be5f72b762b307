// This folder is the shared part of libjitscope-preload.so, which is loaded into the recorded
// programs. With this header, a runtime's constructor recognises the program, and gives it a switch
// before it starts. Doing this from inside means that no other program sees the switch, and that a
// version which would refuse it does not get it.
#pragma once

#include <stdbool.h>

// Whether it was started under this name, perhaps with a version after it, as in "php8.2".
bool program_is_named(const char *name);
// Whether its constants hold the text. A version manager's shim has the name but not the text.
bool program_has_text(const char *text);

// Only glibc passes argc and argv to constructors.
bool program_uses_glibc(void);
// For these two, `argv` is the constructor's second parameter.
// Whether it is certain that none of the program's arguments contains the text.
bool program_lacks_argument(char **argv, const char *text);
// Starts the program again with these arguments, which end with NULL, before its own. The
// constructor then runs again, so ask program_lacks_argument first. It returns if the exec fails.
void program_restart_with(char **argv, const char *const *added);

// NULL if the variable is not set.
const char *program_variable(const char *name);
// Sets the variable, or appends to it after a comma.
void program_add_to_variable(const char *name, const char *addition);
void program_replace_variable(const char *name, const char *value);
// A child must not inherit an addition: it may be another program or version, lack this library, or
// outlive the recording. exec.c therefore passes on what this returns in place of each
// "NAME=VALUE": the same pointer, the assignment from before the addition, or NULL if there was
// none.
char *program_original_assignment(char *assignment);
// Undoes the additions in this process's own environment.
void program_undo_additions(void);
// Undoes a parent's addition, for a child that was started past exec.c. Call it in every program.
void program_restore_variable(const char *name);
