#include "record/ptrace_syscall.h"

#if defined(__x86_64__)

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

enum {
	RESTART_UNLESS_HANDLED = 514, // The kernel's ERESTARTNOHAND.
	SYSCALL_LENGTH = 2,
	MEMORY_DEVICES = 1, // The major number of /dev/zero and /dev/urandom.
};

struct piece {
	uint64_t address, size;
};

static bool is_memory_device(pid_t tid, int fd)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", tid, fd);
	struct stat status;
	return !stat(path, &status) && S_ISCHR(status.st_mode) &&
	       major(status.st_rdev) == MEMORY_DEVICES;
}

// On a datagram socket a short read is a whole message.
static bool is_stream_socket(pid_t tid, int fd)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", tid, fd);
	char protocol[32] = {0};
	return getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) > 0 &&
	       (strstr(protocol, "TCP") || strstr(protocol, "STREAM"));
}

static struct piece rest_of(struct piece whole, uint64_t done)
{
	return done < whole.size ? (struct piece){whole.address + done, whole.size - done}
	                         : (struct piece){0};
}

static struct piece rest_of_vector(pid_t tid, uint64_t vector, uint64_t count, uint64_t done)
{
	struct piece pieces[IOV_MAX];
	count = proc_read_memory(tid, vector, pieces, MIN_OF(count, IOV_MAX) * sizeof(pieces[0])) /
	        sizeof(pieces[0]);
	for (uint64_t i = 0; i < count; done -= pieces[i++].size)
		if (done < pieces[i].size)
			return rest_of(pieces[i], done);
	return (struct piece){0};
}

// Turns the registers at a short return into a call for the next part. False if it was not short,
// or is a call that may always be.
static bool prepare_rest(pid_t tid, thread_registers *r)
{
	uint64_t done = r->rax, number = r->orig_rax;
	unsigned long long *address = &r->rsi, *size = &r->rdx;
	if (number == SYS_getrandom) {
		address = &r->rdi;
		size = &r->rsi;
	}
	struct piece rest = {0};
	if (number == SYS_writev)
		rest = rest_of_vector(tid, r->rsi, r->rdx, done);
	else if (number == SYS_write || number == SYS_sendto || number == SYS_getrandom ||
	         (number == SYS_recvfrom && (r->r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
	          is_stream_socket(tid, (int)r->rdi)) ||
	         (number == SYS_read && done < r->rdx && is_memory_device(tid, (int)r->rdi)))
		rest = rest_of((struct piece){*address, *size}, done);
	*address = rest.address;
	*size = rest.size;
	r->rax = number == SYS_writev ? SYS_write : number;
	r->orig_rax = (uint64_t)-1;
	r->rip -= SYSCALL_LENGTH;
	return rest.size;
}

// Either sets the thread up for the next part, or gives it the total as its result.
static void go_on(struct unfinished_call *call, pid_t tid, bool may_continue)
{
	thread_registers next = call->returned;
	bool was_active = call->active;
	call->active = may_continue && prepare_rest(tid, &next);
	call->has_entered = false;
	if (call->active || was_active)
		ptrace(PTRACE_SETREGS, tid, 0L, call->active ? &next : &call->returned);
}

void syscall_repair(struct unfinished_call *call, pid_t tid, const thread_registers *registers)
{
	if ((int64_t)registers->orig_rax < 0)
		return;
	call->returned = *registers;
	if ((int64_t)registers->rax > 0) {
		go_on(call, tid, true);
	} else if ((int64_t)registers->rax == -EINTR && registers->orig_rax != SYS_close) {
		call->returned.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
		ptrace(PTRACE_SETREGS, tid, 0L, &call->returned);
	}
}

void syscall_continue(struct unfinished_call *call, pid_t tid, bool at_syscall)
{
	if (at_syscall && !call->has_entered) {
		call->has_entered = true;
		return;
	}
	thread_registers now;
	bool made_progress = at_syscall && thread_get_registers(tid, &now) && (int64_t)now.rax > 0;
	if (made_progress)
		call->returned.rax += now.rax;
	// A part that is itself short was ended by a real signal, a timeout or a full buffer.
	go_on(call, tid,
	      made_progress && now.rax == now.rdx && call->returned.orig_rax == SYS_writev);
}

#else

void syscall_repair(struct unfinished_call *call, pid_t tid, const thread_registers *registers)
{
}

void syscall_continue(struct unfinished_call *call, pid_t tid, bool at_syscall)
{
}

#endif
