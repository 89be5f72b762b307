#include "record/sampler/ptrace_thread.h"

#include "unwind/rules.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
	// The thread waits while its stack is copied. Most copies end far sooner, at unmapped
	// memory.
	MAX_STACK_BYTES = 512 << 10,
};

#if defined(__x86_64__)
#define IP rip
#define SP rsp
#define RESULT rax
static const uint8_t call_instruction[] = {0x0f, 0x05};
#else
#define IP pc
#define SP sp
#define RESULT regs[0]
static const uint8_t call_instruction[] = {0x01, 0x00, 0x00, 0xd4};
#endif

struct trial {
	pid_t pid;
	int failure;
};

static void *try_to_seize(void *context)
{
	struct trial *trial = context;
	trial->failure = ptrace(PTRACE_SEIZE, trial->pid, 0L, 0L) ? errno : 0;
	return NULL;
}

struct error *ptrace_start_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
	int failure = pthread_create(thread, NULL, run, context);
	return failure ? error_new("cannot start the ptrace sampler's thread: %s; see `ulimit -u`",
	                           strerror(failure))
	               : NULL;
}

struct error *ptrace_check(pid_t pid)
{
	// Only a stopped tracee can be detached, but any is let go when its tracing thread ends.
	struct trial trial = {proc_live_thread(pid)};
	pthread_t thread;
	TRY(ptrace_start_thread(&thread, try_to_seize, &trial));
	pthread_join(thread, NULL);
	if (!trial.failure)
		return NULL;
	int64_t scope = 0;
	proc_read_number(&scope, "/proc/sys/kernel/yama/ptrace_scope");
	if (scope)
		return error_new(
			"process %d: ptrace is refused (kernel.yama.ptrace_scope is %d); at 1, "
			"start the program with `jitscope record -- COMMAND`, or run as root",
			pid, (int)scope);
	return error_new("process %d: ptrace is refused: %s; run as its user with no debugger "
	                 "attached, or in Docker add `--cap-add SYS_PTRACE`",
	                 pid, strerror(trial.failure));
}

bool thread_get_registers(pid_t tid, thread_registers *out)
{
	struct iovec place = {out, sizeof(*out)};
	return !ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &place) &&
	       place.iov_len == sizeof(*out);
}

uint64_t registers_ip(const thread_registers *registers)
{
	return registers->IP;
}

uint64_t registers_sp(const thread_registers *registers)
{
	return registers->SP;
}

bool thread_write_memory(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
	struct iovec ours = {(void *)bytes, size}, theirs = {(void *)(uintptr_t)address, size};
	return process_vm_writev(tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

bool registers_borrow_instruction(thread_registers *registers, pid_t tid, uint64_t vdso)
{
	uint8_t code[2 * 4096];
	const size_t length = sizeof(call_instruction);
	size_t size = proc_read_memory(tid, vdso, code, sizeof(code));
	for (size_t at = 0; at + length <= size; at += length == 4 ? 4 : 1)
		if (!memcmp(code + at, call_instruction, length)) {
			registers->IP = vdso + at + length;
			return true;
		}
	return false;
}

bool thread_set_registers(pid_t tid, const thread_registers *registers)
{
	struct iovec place = {(void *)registers, sizeof(*registers)};
	return !ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &place);
}

int64_t registers_result(const thread_registers *registers)
{
	return (int64_t)registers->RESULT;
}

void registers_set_result(thread_registers *registers, int64_t result)
{
	registers->RESULT = (uint64_t)result;
}

#if defined(__x86_64__)

bool thread_is_in_syscall(pid_t tid, const thread_registers *registers)
{
	return (int64_t)registers->orig_rax >= 0;
}

bool thread_get_finished_call(pid_t tid, const thread_registers *r, struct system_call *out)
{
	*out = (struct system_call){
		r->orig_rax, {r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9}, r->rsp};
	// `syscall` leaves its return address in rcx. `int 0x80` does not, and has other numbers.
	return thread_is_in_syscall(tid, r) && r->rcx == r->rip;
}

void registers_prepare_call(thread_registers *r, const struct system_call *call)
{
	unsigned long long *arguments[] = {&r->rdi, &r->rsi, &r->rdx, &r->r10, &r->r8, &r->r9};
	for (size_t i = 0; i < COUNT_OF(arguments); i++)
		*arguments[i] = call->arguments[i];
	r->rax = call->number;
	r->orig_rax = UINT64_MAX;
	r->rip -= sizeof(call_instruction);
}

#else

static bool is_svc(pid_t tid, uint64_t address)
{
	uint32_t instruction = 0;
	proc_read_memory(tid, address, &instruction, sizeof(instruction));
	return !memcmp(&instruction, call_instruction, sizeof(instruction));
}

bool thread_is_in_syscall(pid_t tid, const thread_registers *registers)
{
	// A call that will be restarted has been wound back to its instruction.
	return is_svc(tid, registers->pc - 4) || is_svc(tid, registers->pc);
}

// The result has overwritten the first argument. The kernel keeps a copy, orig_x0, but shows it
// only at a stop whose signal code is that of a call's entry (ptrace_get_syscall_info in
// Linux 6.1's kernel/ptrace.c). So the stop is given such a code for a moment.
static bool read_first_argument(pid_t tid, uint64_t *out)
{
	siginfo_t real,
		entry = {.si_signo = SIGTRAP, .si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8};
	if (ptrace(PTRACE_GETSIGINFO, tid, 0L, &real) || ptrace(PTRACE_SETSIGINFO, tid, 0L, &entry))
		return false;
	struct __ptrace_syscall_info call = {0};
	ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(call), &call);
	ptrace(PTRACE_SETSIGINFO, tid, 0L, &real);
	*out = call.seccomp.args[0];
	return call.op == PTRACE_SYSCALL_INFO_SECCOMP;
}

// Returning from a signal handler also leaves a thread just after an svc, but with an orig_x0 that
// is not that call's. The handler's frame, which holds these very registers, then lies just
// beneath the stack pointer.
static bool has_left_handler(pid_t tid, const thread_registers *registers)
{
	const size_t page = 4096, size = offsetof(thread_registers, pstate);
	uint8_t beneath[4 * 4096];
	for (size_t length = sizeof(beneath); length; length -= page)
		if (proc_read_memory(tid, registers->sp - length, beneath, length) == length)
			return memmem(beneath, length, registers, size);
	return false;
}

bool thread_get_finished_call(pid_t tid, const thread_registers *registers, struct system_call *out)
{
	out->number = registers->regs[8];
	out->stack_pointer = registers->sp;
	memcpy(out->arguments, registers->regs, sizeof(out->arguments));
	return is_svc(tid, registers->pc - 4) && !has_left_handler(tid, registers) &&
	       read_first_argument(tid, &out->arguments[0]);
}

void registers_prepare_call(thread_registers *registers, const struct system_call *call)
{
	memcpy(registers->regs, call->arguments, sizeof(call->arguments));
	registers->regs[8] = call->number;
	registers->pc -= 4;
}

#endif

// In the order of perf's register numbers.
static void add_registers(struct buffer *out, const thread_registers *r)
{
#if defined(__x86_64__)
	const uint64_t values[] = {r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi,
	                           r->rbp, r->rsp, r->rip, r->r8,  r->r9,  r->r10,
	                           r->r11, r->r12, r->r13, r->r14, r->r15};
	buffer_append(out, values, sizeof(values));
#else
	buffer_append(out, r, offsetof(thread_registers, pstate));
#endif
}

static void add_stack(struct buffer *out, pid_t tid, uint64_t sp, size_t limit)
{
	size_t start = out->size;
	struct stack_record *record = buffer_extend(out, sizeof(*record) + limit);
	size_t size = proc_read_memory(tid, sp, record->bytes, limit) & ~(sizeof(uint64_t) - 1);
	record->header = (struct perf_event_header){RECORD_STACK, 0, sizeof(*record)};
	record->size = size;
	buffer_truncate(out, start + sizeof(*record) + size);
}

void thread_add_sample(struct buffer *out, struct record_trailer thread,
                       const thread_registers *registers, uint64_t period, bool stacks)
{
	add_stack(out, (pid_t)thread.tid, registers->SP,
	          stacks ? MAX_STACK_BYTES : LEAF_STACK_BYTES);
	size_t start = out->size;
	struct sample_record sample = {
		.header = {.type = PERF_RECORD_SAMPLE, .misc = PERF_RECORD_MISC_USER},
		.ip = registers->IP,
		.pid = thread.pid,
		.tid = thread.tid,
		.time_ns = thread.time_ns,
		.period = period};
	buffer_append(out, &sample, sizeof(sample));
	const uint64_t empty = 0, abi = PERF_SAMPLE_REGS_ABI_64;
	if (stacks)
		buffer_append(out, &empty, sizeof(empty)); // The call chain.
	buffer_append(out, &abi, sizeof(abi));
	add_registers(out, registers);
	buffer_append(out, &empty, sizeof(empty)); // The stack, which went ahead.
	record_end(out, start);
}
