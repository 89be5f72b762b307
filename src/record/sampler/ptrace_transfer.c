// The calls here are those that test signal_pending() in mid-transfer and return their progress:
// see Linux 6.1's fs/pipe.c, fs/splice.c, fs/aio.c, net/socket.c, net/ipv4/tcp.c,
// net/unix/af_unix.c, drivers/char/mem.c, drivers/char/random.c, drivers/tty/n_tty.c, fs/readdir.c
// and io_uring/io_uring.c.
#include "record/sampler/ptrace_transfer.h"

#include "record/sampler/ptrace_file.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
	MAX_TRANSFER = 0x7ffff000, // MAX_RW_COUNT: no call moves more.
	URING_WAIT = 1, // IORING_ENTER_GETEVENTS.
	IO_EVENT_SIZE = 32,
	RED_ZONE = 128, // Bytes beneath the stack pointer that x86-64 code may be using.
};

struct piece {
	uint64_t address, size;
};

// A call that returned early, with the file that it was working on.
struct transfer {
	pid_t tid;
	const struct system_call *call;
	uint64_t done;
	struct open_file file;
};

#define READ_VALUE(tid, address, out) \
	(proc_read_memory(tid, address, out, sizeof(*(out))) == sizeof(*(out)))

static struct piece rest_of(uint64_t address, uint64_t size, uint64_t done)
{
	size = MIN_OF(size, MAX_TRANSFER);
	return done < size ? (struct piece){address + done, size - done} : (struct piece){0};
}

// A vector is finished one element at a time, so that it need not be edited.
static struct piece rest_of_vector(pid_t tid, uint64_t vector, uint64_t count, uint64_t done)
{
	struct piece pieces[IOV_MAX];
	count = proc_read_memory(tid, vector, pieces, MIN_OF(count, IOV_MAX) * sizeof(pieces[0])) /
	        sizeof(pieces[0]);
	uint64_t allowed = MAX_TRANSFER - MIN_OF(done, MAX_TRANSFER);
	for (uint64_t i = 0; i < count; done -= pieces[i++].size)
		if (done < pieces[i].size)
			return (struct piece){pieces[i].address + done,
			                      MIN_OF(pieces[i].size - done, allowed)};
	return (struct piece){0};
}

static bool move_piece(const struct transfer *t, uint64_t number, struct piece piece,
                       uint64_t flags, struct transfer_part *out)
{
	*out = (struct transfer_part){
		{number, {t->call->arguments[0], piece.address, piece.size, flags}}, piece.size};
	return piece.size;
}

static bool send_rest(const struct transfer *t, struct piece rest, uint64_t flags,
                      struct transfer_part *out)
{
	// The kernel raises no SIGPIPE for a call that has sent anything.
	return move_piece(t, SYS_sendto, rest, (flags & ~(uint64_t)MSG_FASTOPEN) | MSG_NOSIGNAL,
	                  out);
}

// Only a fatal signal ends a write to a regular file. If that is short, the file is at its limit.
static bool write_rest(const struct transfer *t, struct piece rest, struct transfer_part *out)
{
	if (open_file_is_stream(&t->file))
		return send_rest(t, rest, 0, out);
	return t->file.kind != FILE_OTHER && move_piece(t, SYS_write, rest, 0, out);
}

// How much of `rest` a read should get next. One that waits for a minimum first gets just that,
// since a larger part would wait for a whole minimum again. It then gets what else has arrived.
static uint64_t wanted_size(const struct transfer *t, struct piece rest, uint64_t flags)
{
	const struct open_file *file = &t->file;
	if (file->kind == FILE_ENDLESS || (flags & MSG_WAITALL && open_file_is_stream(file)))
		return rest.size;
	if (file->minimum <= 1 || flags & (MSG_OOB | MSG_ERRQUEUE))
		return 0;
	uint64_t missing = file->minimum - MIN_OF(t->done, file->minimum);
	if (missing && file->patience_ns)
		missing = 1;
	return MIN_OF(rest.size, MAX_OF(missing, flags & MSG_PEEK ? 0 : file->available));
}

static bool read_rest(const struct transfer *t, struct piece rest, struct transfer_part *out)
{
	rest.size = wanted_size(t, rest, 0);
	move_piece(t, SYS_read, rest, 0, out);
	out->patience_ns = t->file.patience_ns;
	return rest.size;
}

static bool receive_rest(const struct transfer *t, struct piece rest, uint64_t flags,
                         struct transfer_part *out)
{
	rest.size = wanted_size(t, rest, flags);
	move_piece(t, SYS_recvfrom, rest, flags, out);
	if (flags & MSG_PEEK)
		*out = (struct transfer_part){*t->call, UINT64_MAX, PART_REPLACES};
	return rest.size;
}

static bool has_received_descriptors(pid_t tid, struct msghdr message)
{
	struct cmsghdr control[128];
	message.msg_controllen = proc_read_memory(tid, (uintptr_t)message.msg_control, control,
	                                          MIN_OF(message.msg_controllen, sizeof(control)));
	message.msg_control = control;
	return message.msg_flags & MSG_CTRUNC || message_descriptors(&message);
}

// The part needs a header of its own, which goes where a signal's frame would.
static bool receive_descriptor(const struct transfer *t, struct msghdr message, struct piece piece,
                               struct transfer_part *out)
{
	struct {
		struct msghdr message;
		struct piece piece;
	} spare = {{.msg_iovlen = 1,
	            .msg_control = message.msg_control,
	            .msg_controllen = message.msg_controllen + CMSG_SPACE(sizeof(int))},
	           piece};
	uint64_t address = t->call->stack_pointer - RED_ZONE - sizeof(spare);
	spare.message.msg_iov = (struct iovec *)(uintptr_t)(address + sizeof(spare.message));
	*out = (struct transfer_part){*t->call, piece.size, PART_BRINGS_DESCRIPTOR,
	                              t->call->arguments[1]};
	out->call.arguments[1] = address;
	return thread_write_memory(t->tid, address, &spare, sizeof(spare));
}

// Descriptors end a read on a Unix stream, and a read with no room for them drops them. The kernel
// has overwritten the size of the program's room, so we can count only on the least that makes
// sense, which is for one descriptor. Each part therefore takes only data that we have looked at.
static bool receive_rest_with_control(const struct transfer *t, struct msghdr message,
                                      struct piece rest, struct transfer_part *out)
{
	uint64_t flags = t->call->arguments[2];
	rest.size = wanted_size(t, rest, flags);
	if (!rest.size || t->file.copy < 0 || flags & MSG_PEEK ||
	    has_received_descriptors(t->tid, message))
		return false;
	if (!t->file.available) {
		move_piece(t, SYS_recvfrom, (struct piece){rest.address, 1}, flags | MSG_PEEK, out);
		out->effect = PART_WAITS;
		return true;
	}
	size_t descriptor_count;
	rest.size = open_file_peek(&t->file, rest.size, &descriptor_count);
	if (!descriptor_count)
		return move_piece(t, SYS_recvfrom, rest, flags, out);
	return rest.size && descriptor_count == 1 && receive_descriptor(t, message, rest, out);
}

static struct piece rest_of_message(pid_t tid, const struct msghdr *message, uint64_t done)
{
	return rest_of_vector(tid, (uintptr_t)message->msg_iov, message->msg_iovlen, done);
}

static bool message_rest(const struct transfer *t, struct transfer_part *out)
{
	const uint64_t *a = t->call->arguments;
	struct msghdr message;
	if (!READ_VALUE(t->tid, a[1], &message))
		return false;
	struct piece rest = rest_of_message(t->tid, &message, t->done);
	if (t->call->number == SYS_sendmsg)
		return send_rest(t, rest, a[2], out);
	if (message.msg_control && t->file.kind == FILE_UNIX_STREAM)
		return receive_rest_with_control(t, message, rest, out);
	return !(message.msg_flags & MSG_CTRUNC) && receive_rest(t, rest, a[2], out);
}

// The same call again, with `done` taken off the count in one of its arguments.
static bool count_down(const struct system_call *call, size_t argument, uint64_t done,
                       struct transfer_part *out)
{
	*out = (struct transfer_part){*call, rest_of(0, call->arguments[argument], done).size};
	out->call.arguments[argument] = out->size;
	return out->size;
}

// recvmmsg counts its timeout down in place.
static bool has_time_left(pid_t tid, uint64_t timeout)
{
	struct timespec left = {0};
	proc_read_memory(tid, timeout, &left, sizeof(left));
	return !timeout || left.tv_sec || left.tv_nsec;
}

// On a stream, the last message that sendmmsg counts may have been sent only in part.
static bool last_message_rest(const struct transfer *t, struct transfer_part *out)
{
	const uint64_t *a = t->call->arguments;
	struct mmsghdr last;
	uint64_t address = a[1] + (t->done - 1) * sizeof(last);
	if (!open_file_is_stream(&t->file) || !READ_VALUE(t->tid, address, &last) ||
	    !send_rest(t, rest_of_message(t->tid, &last.msg_hdr, last.msg_len), a[3], out))
		return false;
	out->effect = PART_EXTENDS_MESSAGE;
	out->message = address;
	return true;
}

static bool messages_rest(const struct transfer *t, struct transfer_part *out)
{
	const uint64_t *a = t->call->arguments;
	bool sends = t->call->number == SYS_sendmmsg;
	if (sends && last_message_rest(t, out))
		return true;
	if (t->done >= IOV_MAX || !count_down(t->call, 2, t->done, out))
		return false;
	out->call.arguments[1] += t->done * sizeof(struct mmsghdr);
	return sends || (!(a[3] & (MSG_WAITFORONE | MSG_DONTWAIT)) && has_time_left(t->tid, a[4]));
}

// For the calls whose first argument is the descriptor that they may wait for.
static bool file_rest(const struct transfer *t, struct transfer_part *out)
{
	const uint64_t *a = t->call->arguments, done = t->done;
	switch (t->call->number) {
	case SYS_write:
		return write_rest(t, rest_of(a[1], a[2], done), out);
	case SYS_writev:
		return write_rest(t, rest_of_vector(t->tid, a[1], a[2], done), out);
	case SYS_pwritev2: // With no offset and no flags it is writev.
		return a[3] == UINT64_MAX && !(uint32_t)a[5] &&
		       write_rest(t, rest_of_vector(t->tid, a[1], a[2], done), out);
	case SYS_read:
	case SYS_pread64:
		return read_rest(t, rest_of(a[1], a[2], done), out);
	case SYS_readv:
	case SYS_preadv:
		return read_rest(t, rest_of_vector(t->tid, a[1], a[2], done), out);
	case SYS_preadv2:
		return !(a[5] & RWF_NOWAIT) &&
		       read_rest(t, rest_of_vector(t->tid, a[1], a[2], done), out);
	case SYS_sendto:
		return send_rest(t, rest_of(a[1], a[2], done), a[3], out);
	case SYS_recvfrom:
		return receive_rest(t, rest_of(a[1], a[2], done), a[3], out);
	case SYS_sendmsg:
	case SYS_recvmsg:
		return message_rest(t, out);
	case SYS_sendmmsg:
	case SYS_recvmmsg:
		return messages_rest(t, out);
	// The kernel has advanced the offset. It does not wait for a pipe once it has moved data.
	case SYS_sendfile:
		return count_down(t->call, 3, done, out) && t->file.kind != FILE_PIPE;
	default:
		return false;
	}
}

static bool is_pipe(pid_t tid, uint64_t fd)
{
	CLEANUP(open_file_deinit) struct open_file file;
	open_file_init(&file, tid, fd);
	return file.kind == FILE_PIPE;
}

bool transfer_next_part(pid_t tid, const struct system_call *call, uint64_t done,
                        struct transfer_part *out)
{
	const uint64_t *a = call->arguments;
	// It counts what it submitted, whether or not it has waited for the completions.
	if (call->number == SYS_io_uring_enter) {
		*out = (struct transfer_part){*call, UINT64_MAX};
		out->call.arguments[1] = 0;
		return done == (uint32_t)a[1] && a[3] & URING_WAIT;
	}
	if (!done)
		return false;
	switch (call->number) {
	case SYS_getrandom:
		if (!count_down(call, 1, done, out))
			return false;
		out->call.arguments[0] += done;
		return true;
	case SYS_getdents64:
		if (!count_down(call, 2, done, out))
			return false;
		out->call.arguments[1] += done;
		return true;
	// These two are like sendfile.
	case SYS_copy_file_range:
		return count_down(call, 4, done, out);
	case SYS_splice:
		if (!count_down(call, 4, done, out))
			return false;
		out->call.arguments[5] |= SPLICE_F_NONBLOCK;
		return !is_pipe(tid, a[2]);
	case SYS_io_getevents:
	case SYS_io_pgetevents:
		if (done >= a[1] || !count_down(call, 2, done, out))
			return false;
		out->call.arguments[1] -= done;
		out->call.arguments[3] += done * IO_EVENT_SIZE;
		return true;
	default:
		break;
	}
	struct transfer t = {tid, call, done};
	open_file_init(&t.file, tid, a[0]);
	// An error is left for the program's next call to find, unless recvmmsg has stored our
	// interruption as the socket's error (do_recvmmsg in net/socket.c).
	bool has_rest = (!t.file.has_error || call->number == SYS_recvmmsg) && file_rest(&t, out);
	out->may_oversleep = t.file.kind == FILE_TCP && t.file.minimum > 1 &&
	                     (out->call.number == SYS_read || out->call.number == SYS_recvfrom);
	open_file_deinit(&t.file);
	return has_rest;
}

bool transfer_has_overslept(pid_t tid, const struct transfer_part *part)
{
	if (!part->may_oversleep)
		return false;
	CLEANUP(open_file_deinit) struct open_file file;
	open_file_init(&file, tid, part->call.arguments[0]);
	return file.available >= part->size;
}

uint64_t transfer_take_result(pid_t tid, const struct transfer_part *part, uint64_t done,
                              uint64_t result)
{
	struct msghdr theirs, ours;
	uint32_t length;
	uint64_t length_address = part->message + offsetof(struct mmsghdr, msg_len);
	switch (part->effect) {
	case PART_ADDS:
		break;
	case PART_REPLACES:
		return result;
	case PART_WAITS:
		return done;
	case PART_EXTENDS_MESSAGE:
		if (READ_VALUE(tid, length_address, &length)) {
			length += (uint32_t)result;
			thread_write_memory(tid, length_address, &length, sizeof(length));
		}
		return done;
	case PART_BRINGS_DESCRIPTOR:
		if (READ_VALUE(tid, part->message, &theirs) &&
		    READ_VALUE(tid, part->call.arguments[1], &ours)) {
			theirs.msg_controllen = ours.msg_controllen;
			theirs.msg_flags = ours.msg_flags;
			thread_write_memory(tid, part->message, &theirs, sizeof(theirs));
		}
		break;
	}
	return done + result;
}
