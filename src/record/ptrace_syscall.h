// Hides our interruption from a thread that was inside a system call.
//
// The kernel restarts most calls by itself. Some fail with EINTR instead, and a long transfer
// returns short; we restart the first kind and have the thread carry on with the second.
// On arm64 the first argument is gone by the time of the stop, so neither can be done there.
#pragma once

#include "record/ptrace_thread.h"

struct unfinished_call {
	bool active;
	bool has_entered;
	thread_registers returned; // As at the short return, with the running total as its result.
};

// For a thread in our interrupt stop. Sets call->active if it must be run with PTRACE_SYSCALL.
void syscall_repair(struct unfinished_call *call, pid_t tid, const thread_registers *registers);
// For each later stop while the call is active; `at_syscall` is false for a signal.
void syscall_continue(struct unfinished_call *call, pid_t tid, bool at_syscall);
