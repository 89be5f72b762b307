// behave SCENARIO: does something that a profiler could disturb, and prints what it saw.
// Every scenario ends by itself.
#include "pace.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	BLOCK = 1 << 20,
	CROWD = 200
};

static volatile sig_atomic_t signals_seen;
static volatile uint64_t sink;

#define SPINNER(name, step) \
	__attribute__((noinline)) static void name(int64_t ms) \
	{ \
		for (int64_t end = paced_cpu_ms() + ms; paced_cpu_ms() < end;) \
			for (int i = 0; i < 200000; i++) \
				sink += (step); \
	}

SPINNER(spin_early, 1)
SPINNER(spin_late, 2)

__attribute__((noinline)) static void spin_caller(int64_t ms)
{
	spin_late(ms);
	sink++;
}

static void say(const char *line)
{
	puts(line);
	fflush(stdout);
}

static void spin(void)
{
	spin_caller(300);
	say("done");
}

// Works from "ready" until its input ends or gives a byte, then works a little in another function.
static void until_told(void)
{
	fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
	spin_early(100);
	say("ready");
	char byte;
	for (int i = 0; i < 3000 && read(STDIN_FILENO, &byte, 1) < 0; i++) {
		spin_early(5);
		usleep(5000);
	}
	spin_caller(300);
	say("done");
}

static void count_signal(int signal)
{
	signals_seen++;
}

static void catch_signals(void)
{
	signal(SIGINT, count_signal);
	signal(SIGTERM, count_signal);
	spin_early(100);
	say("ready");
	for (int i = 0; i < 3000 && !signals_seen; i++)
		usleep(10000);
	spin_late(200);
	printf("%d signal\n", signals_seen);
	exit(7);
}

// Real-time signals are queued, so none may go missing or come twice.
static void raise_signals(void)
{
	signal(SIGRTMIN, count_signal);
	int sent = 0;
	for (int64_t end = paced_cpu_ms() + 300; paced_cpu_ms() < end; sent++)
		raise(SIGRTMIN);
	printf("%d lost\n", sent - signals_seen);
}

static void *drain(void *fd)
{
	static char block[BLOCK];
	while (read(*(int *)fd, block, sizeof(block)) > 0)
		continue;
	return NULL;
}

// Calls that return short or fail with EINTR when the thread is stopped inside them.
static void block(void)
{
	static char data[BLOCK];
	int ends[2], poller = epoll_create1(0), zeros = open("/dev/zero", O_RDONLY), faults = 0;
	pthread_t reader;
	if (pipe(ends) || pthread_create(&reader, NULL, drain, &ends[0]))
		abort();
	struct iovec halves[] = {{data, BLOCK / 2}, {data, BLOCK / 2}};
	for (int64_t end = paced_cpu_ms() + 400; paced_cpu_ms() < end;) {
		faults += write(ends[1], data, BLOCK) != BLOCK;
		faults += writev(ends[1], halves, 2) != BLOCK;
		faults += read(zeros, data, BLOCK) != BLOCK;
		struct epoll_event event;
		for (int i = 0; i < 20; i++)
			faults += epoll_pwait2(poller, &event, 1, &(struct timespec){0, 1000},
			                       NULL) < 0 &&
			          errno == EINTR;
	}
	printf("%d faults\n", faults);
}

static void *crowd_member(void *barrier)
{
	pthread_barrier_wait(barrier);
	// A few work long enough for the ptrace sampler to be sure of meeting them.
	static _Atomic int arrived;
	spin_late(arrived++ % 50 ? 1 : 100);
	return NULL;
}

static void crowd(void)
{
	pthread_t threads[CROWD];
	pthread_barrier_t barrier;
	pthread_barrier_init(&barrier, NULL, CROWD + 1);
	for (int i = 0; i < CROWD; i++)
		pthread_create(&threads[i], NULL, crowd_member, &barrier);
	say("ready");
	getchar();
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
	say("done");
}

static void storm(void)
{
	int failures = 0;
	for (int round = 0; round < 40; round++) {
		for (int i = 0; i < 10; i++)
			if (!fork())
				_exit(i % 2 ? execl("/proc/self/exe", "behave", "nothing", NULL)
				            : 0);
		for (int status; wait(&status) > 0;)
			failures += status != 0;
	}
	printf("%d failures\n", failures);
	fflush(stdout);
	execl("/proc/self/exe", "behave", "spin", NULL);
}

static void crash(void)
{
	spin_caller(200);
	raise(SIGSEGV);
}

static void nap(void)
{
	usleep(500000);
	spin();
}

static void nothing(void)
{
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{"spin", spin},           {"until-told", until_told}, {"catch", catch_signals},
		{"raise", raise_signals}, {"block", block},           {"crowd", crowd},
		{"storm", storm},         {"crash", crash},           {"nap", nap},
		{"nothing", nothing}};
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			scenarios[i].run();
			return 0;
		}
	}
	return 2;
}
