#include "record/sampler/ptrace_syscall.h"

#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

// The kernel's own results for an interrupted call, from include/linux/errno.h.
enum {
	ERESTARTSYS = 512,
	ERESTARTNOHAND = 514,
};

#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))

struct signal_sets {
	uint64_t pending, ignored;
};

static uint64_t status_mask(const char *status, const char *label)
{
	const char *line = strstr(status, label);
	return line ? strtoull(line + strlen(label), NULL, 16) : 0;
}

static struct signal_sets read_signal_sets(pid_t tid)
{
	const uint64_t ignored_by_default = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) |
	                                    SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH);
	AUTO_BUFFER struct buffer file = {0};
	proc_read(&file, "/proc/%d/task/%d/status", tid, tid);
	const char *status = buffer_text(&file);
	return (struct signal_sets){
		.pending = (status_mask(status, "\nSigPnd:") | status_mask(status, "\nShdPnd:")) &
	                   ~status_mask(status, "\nSigBlk:"),
		.ignored = status_mask(status, "\nSigIgn:") |
	                   (ignored_by_default & ~status_mask(status, "\nSigCgt:"))};
}

bool signal_is_ignored(pid_t tid, int signal)
{
	return read_signal_sets(tid).ignored & SIGNAL_BIT(signal);
}

static void start_part(struct unfinished_call *call, pid_t tid)
{
	thread_registers registers = call->returned;
	registers_prepare_call(&registers, &call->part.call);
	call->active = thread_set_registers(tid, &registers);
	call->has_entered = false;
	call->deadline_ns = call->part.patience_ns ? monotonic_ns() + call->part.patience_ns : 0;
}

static bool has_timed_out(const struct unfinished_call *call)
{
	return call->deadline_ns && monotonic_ns() >= call->deadline_ns;
}

bool syscall_is_overdue(const struct unfinished_call *call, pid_t tid)
{
	return call->active && (has_timed_out(call) || transfer_has_overslept(tid, &call->part));
}

void syscall_end(struct unfinished_call *call, pid_t tid)
{
	registers_set_result(&call->returned, call->result);
	thread_set_registers(tid, &call->returned);
	call->active = false;
}

static void transfer_rest(struct unfinished_call *call, pid_t tid)
{
	if (call->result >= 0 &&
	    transfer_next_part(tid, &call->call, (uint64_t)call->result, &call->part))
		start_part(call, tid);
	else
		syscall_end(call, tid);
}

void syscall_repair(struct unfinished_call *call, pid_t tid, const thread_registers *registers)
{
	call->returned = *registers;
	call->result = registers_result(registers);
	if ((call->result < 0 && call->result != -EINTR) ||
	    !thread_get_finished_call(tid, registers, &call->call))
		return;
	call->part = (struct transfer_part){call->call};
	// A close that fails has still closed its descriptor.
	if (call->result == -EINTR
	            ? call->call.number != SYS_close
	            : transfer_next_part(tid, &call->call, (uint64_t)call->result, &call->part))
		start_part(call, tid);
}

// Any signal that is pending has a stop of its own next, where a real one ends the call.
static bool was_cut_by_signal(pid_t tid, int64_t result)
{
	return result == -EINTR || (result <= -ERESTARTSYS && result >= -ERESTARTNOHAND) ||
	       (result >= 0 && read_signal_sets(tid).pending);
}

static void finish_part(struct unfinished_call *call, pid_t tid, int64_t result)
{
	if (result > 0)
		call->result = (int64_t)transfer_take_result(
			tid, &call->part, (uint64_t)call->result, (uint64_t)result);
	// A part that is short for any other reason met a timeout, an error or the end of its data.
	if ((result > 0 && (uint64_t)result == call->part.size) ||
	    (was_cut_by_signal(tid, result) && !has_timed_out(call)))
		transfer_rest(call, tid);
	else
		syscall_end(call, tid);
}

// A call that failed with EINTR is entered again, and at once interrupted again. Only at its exit
// stop does every architecture let us ask the kernel for a restart, which a handler that runs first
// turns back into EINTR. The thread then waits untraced.
void syscall_continue(struct unfinished_call *call, pid_t tid)
{
	bool is_restart = call->result == -EINTR;
	thread_registers now;
	if (!call->has_entered) {
		call->has_entered = true;
		if (is_restart)
			ptrace(PTRACE_INTERRUPT, tid, 0L, 0L);
	} else if (!thread_get_registers(tid, &now)) {
		call->active = false;
	} else if (is_restart) {
		int64_t result = registers_result(&now);
		call->result = result == -EINTR ? -ERESTARTNOHAND : result;
		transfer_rest(call, tid);
	} else {
		finish_part(call, tid, registers_result(&now));
	}
}
