// Gives a program back the privileges that it lost by being executed during a sample.
//
// The kernel ignores a file's set-user-ID bit, set-group-ID bit and capabilities if the thread that
// executes it has an unprivileged tracer (cap_bprm_creds_from_file in security/commoncap.c,
// Linux 6.1). Before the new program has run an instruction, it is made to repeat the exec
// untraced.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// For a process that is stopped at the end of an exec.
bool exec_lost_privileges(pid_t pid);
// For the same process, stopped at its entry point. It must be detached next.
void exec_repeat(pid_t pid);
