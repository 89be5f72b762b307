// Functions whose counts are known by construction, for `jitscope count`.
//   counted CASE N   runs one N times, and prints a checksum
#include "pace.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define KEPT __attribute__((noipa))
#else
#define KEPT __attribute__((noinline, used))
#endif
// Work that the compiler can neither drop, merge nor turn into a conditional move.
#define WORK(sum, n) __asm__ volatile("add %0, %0, " #n : "+r"(sum))
#ifdef __x86_64__
#undef WORK
#define WORK(sum, n) __asm__ volatile("add $" #n ", %0" : "+r"(sum))
#endif

KEPT static long straight(long i)
{
	WORK(i, 1);
	return i;
}

KEPT static long diamond(long i)
{
	if (i % 4 == 0)
		WORK(i, 1);
	else
		WORK(i, 2);
	WORK(i, 3);
	return i;
}

KEPT static long diamonds(long i)
{
	long sum = 0;
	if (i % 2 == 0)
		WORK(sum, 1);
	else
		WORK(sum, 2);
	if (i % 5 == 0)
		WORK(sum, 3);
	else
		WORK(sum, 4);
	if (i % 7 < 3)
		WORK(sum, 5);
	return sum;
}

KEPT static long nest(long rows, long columns)
{
	long sum = 0;
	for (long row = 0; row < rows; row++) {
		WORK(sum, 1);
		for (long column = 0; column < columns; column++)
			WORK(sum, 2);
	}
	return sum;
}

// The table's address is taken before the loop, and one case falls into another.
KEPT static long dispatch(long steps)
{
	long sum = 0;
	for (long i = 0; i < steps; i++) {
		switch (i % 9) {
		case 0:
			WORK(sum, 1);
			break;
		case 1:
			WORK(sum, 2);
			__attribute__((fallthrough));
		case 2:
			WORK(sum, 3);
			break;
		case 3:
		case 5:
			WORK(sum, 4);
			break;
		case 4:
			WORK(sum, 5);
			break;
		case 6:
			WORK(sum, 6);
			break;
		default:
			WORK(sum, 7);
		}
	}
	return sum;
}

KEPT static long early(long i)
{
	if (i % 10 == 0)
		return 1;
	WORK(i, 1);
	if (i % 3 == 0)
		return straight(i);
	WORK(i, 2);
	return i;
}

KEPT static long guarded(long i, long limit)
{
	if (i < 0)
		abort();
	WORK(limit, 0);
	if (i >= limit)
		exit(3);
	if (i % 4 == 0)
		WORK(i, 1);
	return i;
}

KEPT static long fibonacci(long n)
{
	if (n < 2)
		return n;
	long sum = fibonacci(n - 1) + fibonacci(n - 2);
	WORK(sum, 0);
	return sum;
}

// More independent branches than four slots can tell.
KEPT static long wide(unsigned long bits, long trips)
{
	long sum = 0;
#define MAYBE(shift, mask, n) \
	if (!(bits >> (shift) & (mask))) \
	WORK(sum, n)
	MAYBE(0, 1, 1);
	MAYBE(4, 3, 2);
	MAYBE(8, 1, 3);
	MAYBE(12, 7, 4);
	MAYBE(16, 1, 5);
	MAYBE(20, 3, 6);
	MAYBE(24, 1, 7);
	MAYBE(28, 3, 8);
	MAYBE(32, 1, 9);
	for (long i = 0; i < trips; i++)
		WORK(sum, 10);
	return sum;
}

static jmp_buf escape;

KEPT static void may_escape(long i)
{
	if (i % 10 == 0)
		longjmp(escape, 1);
}

KEPT static long leaky(long i)
{
	if (i % 2)
		WORK(i, 0);
	may_escape(i);
	WORK(i, 2);
	return i;
}

// Part of it lies in `split.cold`, and jumps back.
__attribute__((cold)) KEPT static long rarely(long i)
{
	return i + 1;
}

KEPT static long split(long i)
{
	long sum = i;
	if (i % 8 == 0)
		sum += rarely(i);
	WORK(sum, 1);
	if (i % 2)
		WORK(sum, 2);
	return sum;
}

static long repeat(long (*function)(long), long times)
{
	long sum = 0;
	for (long i = 0; i < times; i++)
		sum += function(i);
	return sum;
}

static long run_nest(long i)
{
	return nest(10, 7);
}

static long run_wide(long i)
{
	// A stalled jitscope would lose hits, and leave one turn of its probes most of the calls.
	if (i % 64 == 0)
		paced_cpu_ms();
	unsigned long bits = (unsigned long)(i + 1) * 0x9e3779b97f4a7c15;
	bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
	return wide(bits >> 20, 5);
}

static long run_leaky(long i)
{
	return setjmp(escape) ? 0 : leaky(i);
}

static long run_library(long i)
{
	// NOLINTNEXTLINE(cert-msc30-c,cert-msc50-cpp): only its calls matter.
	return rand() & 1;
}

static void *run_diamonds(void *times)
{
	*(long *)times = repeat(diamond, *(long *)times);
	return NULL;
}

static long run_threads(long times)
{
	long sums[] = {times, 2 * times};
	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, run_diamonds, &sums[i]);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return sums[0] + sums[1];
}

static long run_fork(long times)
{
	pid_t child = fork();
	long sum = repeat(diamond, times);
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	return sum;
}

static void *run_nests(void *unused)
{
	for (;;)
		nest(10, 7);
	return NULL;
}

// Two threads, until standard input ends.
static long run_server(long unused)
{
	pthread_t thread;
	for (int i = 0; i < 2; i++)
		pthread_create(&thread, NULL, run_nests, NULL);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return 0;
}

// Turns the start of `diamond` into a return, as a JIT might reuse the place. Then it waits for
// input.
static long run_replaced(long times)
{
	long sum = repeat(diamond, times);
	usleep(300000);
	char *code = (char *)diamond,
	     *page = code - (unsigned long)code % (unsigned long)getpagesize();
	if (mprotect(page, 2 * (size_t)getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC))
		return -1;
	memset(code, 0xc3, 16);
	repeat(diamond, times);
	return sum + getchar();
}

static long run_waiting(long times)
{
	long sum = repeat(diamond, times);
	puts("ready");
	fflush(stdout);
	return sum + getchar();
}

// Keeps the jitscope that started it from reading, as a busy machine might.
static long run_stalling(long times)
{
	kill(getppid(), SIGSTOP);
	long sum = repeat(run_nest, times);
	kill(getppid(), SIGCONT);
	return sum;
}

static long run_guards(long times, long limit)
{
	long sum = 0;
	for (long i = 0; i < times; i++)
		sum += guarded(i, limit);
	return sum;
}

static long run_guarded(long times)
{
	return run_guards(times, times);
}

static long run_failing(long times)
{
	return run_guards(times, times - 1);
}

static long run_aborting(long times)
{
	return run_guards(times - 1, times) + guarded(-1, 0);
}

KEPT static long is_odd(long n);

KEPT static long is_even(long n)
{
	long result = n ? is_odd(n - 1) : 1;
	WORK(result, 0);
	return result;
}

KEPT static long is_odd(long n)
{
	long result = n ? is_even(n - 1) : 0;
	WORK(result, 0);
	return result;
}

static long run_one_nest(long rows)
{
	return nest(rows, 7);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		long (*each)(long), (*once)(long);
	} cases[] = {
		{"straight", straight},
		{"diamond", diamond},
		{"diamonds", diamonds},
		{"nest", run_nest},
		{"early", early},
		{"wide", run_wide},
		{"leaky", run_leaky},
		{"split", split},
		{"even", is_even},
		{"library", run_library},
		{"dispatch", NULL, dispatch},
		{"fibonacci", NULL, fibonacci},
		{"one-nest", NULL, run_one_nest},
		{"guarded", NULL, run_guarded},
		{"failing", NULL, run_failing},
		{"aborting", NULL, run_aborting},
		{"threads", NULL, run_threads},
		{"fork", NULL, run_fork},
		{"server", NULL, run_server},
		{"waiting", NULL, run_waiting},
		{"stalling", NULL, run_stalling},
		{"replaced", NULL, run_replaced},
	};
	for (size_t i = 0; argc == 3 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) != 0)
			continue;
		long n = strtol(argv[2], NULL, 10);
		printf("%ld\n", cases[i].each ? repeat(cases[i].each, n) : cases[i].once(n));
		return 0;
	}
	return 2;
}
