// The processor's side of ptrace: a stopped thread's registers, as a sample and as a system call.
#pragma once

#include "base/error.h"
#include "record/perf_records.h"

#include <sys/user.h>

typedef struct user_regs_struct thread_registers;

// Whether we may trace that process, found out without stopping it.
MUST_CHECK struct error *ptrace_check(pid_t pid);
bool thread_get_registers(pid_t tid, thread_registers *out);
uint64_t registers_ip(const thread_registers *registers);
bool thread_is_in_syscall(pid_t tid, const thread_registers *registers);
// Appends a sample record. With `stacks` it walks the frame pointers, so the thread must be
// stopped.
void thread_add_sample(struct buffer *out, struct record_trailer thread,
                       const thread_registers *registers, uint64_t period, bool stacks);
