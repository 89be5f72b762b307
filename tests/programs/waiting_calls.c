// waiting_calls [noisy]: like blocking_calls, for the calls that wait for a minimum or for several
// messages or events. A second process sends each answer in two parts, with a pause between them.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	FIRST = 15,
	SECOND = 25,
	WHOLE = FIRST + SECOND,
	BLOCK = 1 << 18,
	ROUNDS = 50,
	FIRST_PART_ONLY = 1,
	WITH_DESCRIPTOR,
};

struct channel {
	int ours, theirs;
};

struct request {
	int first_fd, second_fd, manner;
};

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static const char answer[] = "the first part, and then the second part";
static char received[3 * BLOCK], block[BLOCK];
static struct channel requests, stream, low_unix, low_tcp, packets, terminal, timed_terminal, sink,
	first_pipe, second_pipe;
static bool is_noisy;

static struct channel socket_pair(int type)
{
	int ends[2];
	if (socketpair(AF_UNIX, type, 0, ends))
		abort();
	return (struct channel){ends[0], ends[1]};
}

static struct channel tcp_pair(void)
{
	struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	struct sockaddr *name = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0), theirs = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, name, size) || listen(listener, 1) ||
	    getsockname(listener, name, &size) || connect(theirs, name, size))
		abort();
	setsockopt(theirs, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	return (struct channel){accept(listener, NULL, NULL), theirs};
}

static struct channel with_low_mark(struct channel channel)
{
	setsockopt(channel.ours, SOL_SOCKET, SO_RCVLOWAT, &(int){FIRST + 1}, sizeof(int));
	return channel;
}

static struct channel terminal_pair(cc_t tenths)
{
	struct termios settings = {.c_cflag = CS8 | CREAD | B38400,
	                           .c_cc = {[VMIN] = WHOLE, [VTIME] = tenths}};
	struct channel channel;
	if (openpty(&channel.theirs, &channel.ours, NULL, &settings, NULL))
		abort();
	return channel;
}

static void send_part(int fd, const char *part, ssize_t size, bool with_descriptor)
{
	union control control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
	memcpy(CMSG_DATA(&control.header), &requests.theirs, sizeof(int));
	struct msghdr message = {.msg_iov = &(struct iovec){(char *)part, (size_t)size},
	                         .msg_iovlen = 1,
	                         .msg_control = &control,
	                         .msg_controllen = sizeof(control)};
	if ((with_descriptor ? sendmsg(fd, &message, 0) : write(fd, part, (size_t)size)) != size)
		abort();
}

static void serve(void)
{
	for (struct request r; read(requests.theirs, &r, sizeof(r)) == sizeof(r);) {
		send_part(r.first_fd, answer, FIRST, false);
		for (int i = 0; i < 3; i++) {
			usleep(50);
			if (is_noisy)
				kill(getppid(), SIGWINCH);
		}
		if (r.manner != FIRST_PART_ONLY)
			send_part(r.second_fd, answer + FIRST, SECOND, r.manner == WITH_DESCRIPTOR);
	}
}

static void drain(void)
{
	while (recv(sink.theirs, received, BLOCK, MSG_WAITALL) == BLOCK)
		if (memcmp(received, block, BLOCK) != 0)
			_exit(1);
}

static void start(void (*work)(void))
{
	if (fork())
		return;
	close(requests.ours);
	close(sink.ours);
	work();
	_exit(0);
}

// The sampler stops only a thread that has used CPU time, so some is used before each call.
static int ask_two(struct channel first, struct channel second, int manner)
{
	memset(received, 0, WHOLE);
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5000; clock() < end;)
		continue;
	struct request request = {first.theirs, second.theirs, manner};
	if (write(requests.ours, &request, sizeof(request)) < 0)
		abort();
	return first.ours;
}

static int ask(struct channel channel, int manner)
{
	return ask_two(channel, channel, manner);
}

static bool got_answer(ssize_t size)
{
	return size == WHOLE && !memcmp(received, answer, WHOLE);
}

static bool receives_with_control(int manner)
{
	union control control;
	struct iovec pieces[] = {{received, 5}, {received + 5, WHOLE - 5}};
	struct msghdr message = {NULL, 0, pieces, 2, &control, sizeof(control)};
	if (!got_answer(recvmsg(ask(stream, manner), &message, MSG_WAITALL)) || message.msg_flags)
		return false;
	if (!manner)
		return !message.msg_controllen;
	int fd;
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return message.msg_controllen == sizeof(control) && !close(fd);
}

static bool receives_two_messages(void)
{
	struct iovec parts[] = {{received, FIRST}, {received + FIRST, SECOND}};
	struct mmsghdr messages[] = {{{NULL, 0, parts, 1}}, {{NULL, 0, parts + 1, 1}}};
	return recvmmsg(ask(packets, 0), messages, 2, 0, NULL) == 2 &&
	       got_answer(messages[0].msg_len + messages[1].msg_len);
}

static bool sends_two_messages(void)
{
	struct iovec pieces[] = {{block, 1000}, {block + 1000, BLOCK - 1000}};
	struct mmsghdr messages[] = {{{NULL, 0, pieces, 2}}, {{NULL, 0, pieces, 2}}};
	return sendmmsg(sink.ours, messages, 2, 0) == 2 && messages[0].msg_len == BLOCK &&
	       messages[1].msg_len == BLOCK;
}

static bool splices(void)
{
	int ends[2];
	bool is_whole = !pipe(ends) && fcntl(ends[1], F_SETPIPE_SZ, BLOCK) >= BLOCK &&
	                write(ends[1], block, BLOCK) == BLOCK &&
	                splice(ends[0], NULL, sink.ours, NULL, BLOCK, 0) == BLOCK;
	return !close(ends[0]) && !close(ends[1]) && is_whole;
}

static bool lists_directory(void)
{
	static ssize_t first_size;
	int fd = open("/proc/sys/kernel", O_RDONLY);
	ssize_t size = syscall(SYS_getdents64, fd, received, sizeof(received));
	first_size = first_size ?: size;
	return !close(fd) && size == first_size;
}

static bool both_pipes_answered(void)
{
	return got_answer(recv(first_pipe.ours, received, FIRST, MSG_DONTWAIT) +
	                  recv(second_pipe.ours, received + FIRST, SECOND, MSG_DONTWAIT));
}

static bool gets_two_events(aio_context_t context)
{
	struct iocb polls[] = {
		{.aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = first_pipe.ours, .aio_buf = POLLIN},
		{.aio_lio_opcode = IOCB_CMD_POLL,
	         .aio_fildes = second_pipe.ours,
	         .aio_buf = POLLIN}};
	struct io_event events[2];
	syscall(SYS_io_submit, context, 2, (struct iocb *[]){polls, polls + 1});
	ask_two(first_pipe, second_pipe, 0);
	return syscall(SYS_io_getevents, context, 2, 2, events, &(struct timespec){60}) == 2 &&
	       events[0].obj != events[1].obj && both_pipes_answered();
}

struct ring {
	int fd;
	struct io_uring_params layout;
	unsigned *words;
	struct io_uring_sqe *entries;
};

#define RING_WORD(ring, offset) ((ring)->words[(ring)->layout.offset / sizeof(unsigned)])

static bool ring_init(struct ring *ring)
{
	ring->fd = (int)syscall(SYS_io_uring_setup, 2, &ring->layout);
	if (ring->fd < 0 || !(ring->layout.features & IORING_FEAT_EXT_ARG))
		return false;
	const int access = PROT_READ | PROT_WRITE;
	ring->words = mmap(NULL, 4096, access, MAP_SHARED, ring->fd, IORING_OFF_SQ_RING);
	ring->entries = mmap(NULL, 4096, access, MAP_SHARED, ring->fd, IORING_OFF_SQES);
	(&RING_WORD(ring, sq_off.array))[1] = 1;
	for (int i = 0; i < 2; i++)
		ring->entries[i] = (struct io_uring_sqe){.opcode = IORING_OP_POLL_ADD,
		                                         .fd = (i ? second_pipe : first_pipe).ours,
		                                         .poll32_events = POLLIN};
	return true;
}

static bool gets_two_completions(struct ring *ring, int submitted_first)
{
	struct io_uring_getevents_arg timed = {.ts = (uintptr_t) & (struct timespec){60}};
	RING_WORD(ring, sq_off.tail) += 2;
	syscall(SYS_io_uring_enter, ring->fd, submitted_first, 0, 0, NULL, 0);
	ask_two(first_pipe, second_pipe, 0);
	long submitted =
		syscall(SYS_io_uring_enter, ring->fd, 2 - submitted_first, 2,
	                IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &timed, sizeof(timed));
	RING_WORD(ring, cq_off.head) += 2;
	return submitted == 2 - submitted_first &&
	       RING_WORD(ring, cq_off.head) == RING_WORD(ring, cq_off.tail) &&
	       both_pipes_answered();
}

#define REPEAT(rounds, ends_as_it_should) \
	for (int round = 0; round < (rounds); round++) \
		if (!(ends_as_it_should)) { \
			puts(#ends_as_it_should); \
			break; \
		}

int main(int argc, char **argv)
{
	is_noisy = argc > 1;
	setvbuf(stdout, NULL, _IONBF, 0);
	for (size_t i = 0; i < BLOCK; i++)
		block[i] = (char)(i % 251 + i / 4096);
	requests = socket_pair(SOCK_STREAM);
	stream = socket_pair(SOCK_STREAM);
	sink = socket_pair(SOCK_STREAM);
	first_pipe = socket_pair(SOCK_STREAM);
	second_pipe = socket_pair(SOCK_STREAM);
	low_unix = with_low_mark(socket_pair(SOCK_STREAM));
	low_tcp = with_low_mark(tcp_pair());
	packets = socket_pair(SOCK_DGRAM);
	terminal = terminal_pair(0);
	timed_terminal = terminal_pair(255);
	struct channel impatient_terminal = terminal_pair(1);
	start(serve);
	start(drain);

	REPEAT(ROUNDS, got_answer(read(ask(low_unix, 0), received, BLOCK)));
	REPEAT(ROUNDS, got_answer(recv(ask(low_tcp, 0), received, BLOCK, 0)));
	REPEAT(ROUNDS, got_answer(read(ask(terminal, 0), received, BLOCK)));
	REPEAT(ROUNDS, got_answer(read(ask(timed_terminal, 0), received, BLOCK)));
	REPEAT(5, read(ask(impatient_terminal, FIRST_PART_ONLY), received, BLOCK) == FIRST);
	REPEAT(ROUNDS, receives_with_control(0));
	REPEAT(ROUNDS, receives_with_control(WITH_DESCRIPTOR));
	REPEAT(ROUNDS, receives_two_messages());
	REPEAT(ROUNDS, sends_two_messages());
	REPEAT(ROUNDS, splices());
	REPEAT(10 * ROUNDS, lists_directory());
	// A kernel or a container may have neither of these.
	aio_context_t context = 0;
	if (!syscall(SYS_io_setup, 2, &context))
		REPEAT(ROUNDS, gets_two_events(context));
	struct ring ring = {0};
	if (ring_init(&ring))
		REPEAT(2 * ROUNDS, gets_two_completions(&ring, round % 2 * 2));

	closefrom(3);
	for (int status; wait(&status) > 0;)
		if (status)
			puts("a stream was damaged");
	puts("done");
}
