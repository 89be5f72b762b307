// The processor's side of ptrace: a stopped thread's registers, as a sample and as a system call.
#pragma once

#include "base/error.h"
#include "record/sampler/perf_records.h"

#include <pthread.h>
#include <sys/user.h>

typedef struct user_regs_struct thread_registers;

struct system_call {
	uint64_t number, arguments[6];
	uint64_t stack_pointer;
};

MUST_CHECK struct error *ptrace_start_thread(pthread_t *thread, void *(*run)(void *),
                                             void *context);
// Whether we may trace that process, found out without stopping it.
MUST_CHECK struct error *ptrace_check(pid_t pid);
bool thread_get_registers(pid_t tid, thread_registers *out);
bool thread_set_registers(pid_t tid, const thread_registers *registers);
bool thread_write_memory(pid_t tid, uint64_t address, const void *bytes, size_t size);
uint64_t registers_ip(const thread_registers *registers);
uint64_t registers_sp(const thread_registers *registers);
bool thread_is_in_syscall(pid_t tid, const thread_registers *registers);
// The call that a stopped thread is returning from. False if there is none.
bool thread_get_finished_call(pid_t tid, const thread_registers *registers,
                              struct system_call *out);
int64_t registers_result(const thread_registers *registers);
void registers_set_result(thread_registers *registers, int64_t result);
// Winds the registers at a call's return back to its instruction, to make another call from there.
void registers_prepare_call(thread_registers *registers, const struct system_call *call);
// Points the registers just past a system call instruction in the vDSO, as if at a call's return.
bool registers_borrow_instruction(thread_registers *registers, pid_t tid, uint64_t vdso);
// Appends a sample record. It copies the stack, or without `stacks` only its top, so the thread
// must be stopped.
void thread_add_sample(struct buffer *out, struct record_trailer thread,
                       const thread_registers *registers, uint64_t period, bool stacks);
