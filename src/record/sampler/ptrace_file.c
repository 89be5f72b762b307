#include "record/sampler/ptrace_file.h"

#include "base/clock.h"
#include "record/process/proc.h"

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

enum {
	// A terminal is read through a buffer of this size, which also caps VMIN (iterate_tty_read
	// in drivers/tty/tty_io.c, Linux 6.1).
	TERMINAL_CHUNK = 64,
	MAX_PEEK = 256 << 10,
};

static enum file_kind kind_of(pid_t tid, uint64_t fd)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", tid, (int)fd);
	struct stat status;
	if (stat(path, &status))
		return FILE_OTHER;
	if (S_ISFIFO(status.st_mode))
		return FILE_PIPE;
	if (S_ISCHR(status.st_mode)) {
		unsigned number = major(status.st_rdev) == 1 ? minor(status.st_rdev) : 0;
		return number == 5 || (number >= 7 && number <= 9) ? FILE_ENDLESS : FILE_DEVICE;
	}
	char protocol[32] = {0};
	if (!S_ISSOCK(status.st_mode) ||
	    getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) <= 0)
		return FILE_OTHER;
	if (strstr(protocol, "TCP"))
		return FILE_TCP;
	return strstr(protocol, "STREAM") ? FILE_UNIX_STREAM : FILE_OTHER;
}

static int copy_descriptor(pid_t tid, uint64_t fd)
{
	struct process_identity identity;
	int process =
		proc_identity(tid, &identity) ? (int)syscall(SYS_pidfd_open, identity.pid, 0) : -1;
	if (process < 0)
		return -1;
	int copy = (int)syscall(SYS_pidfd_getfd, process, (int)fd, 0);
	close(process);
	return copy;
}

static bool describe_stream(struct open_file *file)
{
	struct pollfd state = {file->copy};
	file->has_error = poll(&state, 1, 0) > 0 && state.revents & POLLERR;
	int minimum = 0;
	getsockopt(file->copy, SOL_SOCKET, SO_RCVLOWAT, &minimum, &(socklen_t){sizeof(minimum)});
	file->minimum = (uint64_t)minimum;
	return true;
}

static bool describe_terminal(struct open_file *file)
{
	// A pseudoterminal's master shows the settings of the other end, which do not apply to it.
	struct termios settings;
	if (tcgetattr(file->copy, &settings) || settings.c_lflag & ICANON ||
	    !ioctl(file->copy, TIOCGPTN, &(unsigned){0}))
		return false;
	file->minimum = MIN_OF(settings.c_cc[VMIN], TERMINAL_CHUNK);
	file->patience_ns = settings.c_cc[VTIME] * (NS_PER_SECOND / 10);
	return true;
}

void open_file_init(struct open_file *file, pid_t tid, uint64_t fd)
{
	*file = (struct open_file){kind_of(tid, fd), .copy = -1};
	if (open_file_is_stream(file) || file->kind == FILE_DEVICE)
		file->copy = copy_descriptor(tid, fd);
	int available;
	if (file->copy >= 0 &&
	    (file->kind == FILE_DEVICE ? describe_terminal(file) : describe_stream(file)) &&
	    !ioctl(file->copy, FIONREAD, &available))
		file->available = (uint64_t)available;
}

void open_file_deinit(struct open_file *file)
{
	if (file->copy >= 0)
		close(file->copy);
}

const struct cmsghdr *message_descriptors(struct msghdr *message)
{
	struct cmsghdr *part = CMSG_FIRSTHDR(message);
	while (part && (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS))
		part = CMSG_NXTHDR(message, part);
	return part;
}

uint64_t open_file_peek(const struct open_file *file, uint64_t limit, size_t *descriptor_count)
{
	size_t size = MIN_OF(limit, MAX_PEEK);
	AUTO_FREE void *bytes = xmalloc(size);
	struct cmsghdr control[128];
	struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
	                         .msg_iovlen = 1,
	                         .msg_control = control,
	                         .msg_controllen = sizeof(control)};
	ssize_t got = recvmsg(file->copy, &message, MSG_PEEK | MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	const struct cmsghdr *rights = got > 0 ? message_descriptors(&message) : NULL;
	*descriptor_count = rights ? (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
	for (size_t i = 0; i < *descriptor_count; i++)
		close(((const int *)(rights + 1))[i]);
	return got > 0 && !(message.msg_flags & MSG_CTRUNC) ? (uint64_t)got : 0;
}
