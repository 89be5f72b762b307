// Hides our interruption from a thread that was inside a system call.
//
// To the kernel a ptrace stop is a signal without a handler. It restarts most calls by itself. Any
// that fails with EINTR instead is restarted here, and a transfer that returns early is completed
// by further calls, whose results are added up. Signals that the program ignores need the same
// care, since the kernel discards them only for a thread that is not traced.
//
// Stopping a thread only outside the kernel would not make this needless: docs/guide/record.md
// says why.
#pragma once

#include "record/sampler/ptrace_transfer.h"

struct unfinished_call {
	bool active; // The thread must be resumed with PTRACE_SYSCALL.
	bool has_entered;
	thread_registers returned; // As at the early return.
	struct system_call call;
	int64_t result; // The total so far, or -EINTR.
	struct transfer_part part; // What the thread is running now.
	uint64_t deadline_ns; // For that part; or 0.
};

// Whether the signal would have been discarded, had the thread not been traced.
bool signal_is_ignored(pid_t tid, int signal);

// For a thread that has stopped only because of us. May make the call active.
void syscall_repair(struct unfinished_call *call, pid_t tid, const thread_registers *registers);
// For each system call stop while the call is active.
void syscall_continue(struct unfinished_call *call, pid_t tid);
// Whether the thread should be interrupted, because the call would have returned by now.
bool syscall_is_overdue(const struct unfinished_call *call, pid_t tid);
// Gives the thread the result so far, as a real signal does.
void syscall_end(struct unfinished_call *call, pid_t tid);
