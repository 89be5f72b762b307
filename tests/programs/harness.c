// Stands in for a benchmark harness: `harness jmh`, `harness bdn` or `harness markers`.
//
// It measures `copy` and then `hash`, each in two child processes. Set-up and clean-up run between
// the same lines as each iteration, and a second thread collects all the while. Every stretch lasts
// a set CPU time, and the harness prints how long it really took.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	OPERATIONS = 1000,
	ITERATION_MS = 80,
	SET_UP_MS = 25,
	FORKS = 2,
	ITERATIONS = 2,
};

// Inlined, it would take samples from its callers in some views and not in others.
static __attribute__((noinline)) double now_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// The constant keeps the compiler from merging the functions.
#define SPINNER(name, constant) \
	static __attribute__((noinline, used)) void name(double ms) \
	{ \
		double end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1e6; \
		while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) \
			for (unsigned i = 0; i < 400000; i++) \
				__asm__ volatile("" : : "r"(i * (constant))); \
	}

SPINNER(copy, 3)
SPINNER(hash, 5)
SPINNER(warm_up, 7)
SPINNER(set_up, 11)
SPINNER(collect, 13)

static atomic_bool is_done;

static void *run_collector(void *unused)
{
	while (!is_done) {
		collect(1);
		usleep(6000);
	}
	return NULL;
}

static double timed(void (*benchmark)(double))
{
	double start_ns = now_ns(CLOCK_MONOTONIC);
	benchmark(ITERATION_MS);
	return now_ns(CLOCK_MONOTONIC) - start_ns;
}

// jitscope dates output when it reads it, which on a busy machine can be late.
static void await_reader(void)
{
	for (int unread; !ioctl(STDOUT_FILENO, FIONREAD, &unread) && unread;)
		usleep(200);
}

static void iterate(const char *format, const char *name, void (*benchmark)(double), int number)
{
	if (!strcmp(format, "markers")) {
		set_up(SET_UP_MS);
		printf("# jitscope start %s\n", name);
		await_reader();
		timed(benchmark);
		printf("# jitscope stop %d\n", OPERATIONS);
		await_reader();
		// The line's time is taken a moment later, and the next set-up must start after it.
		usleep(60000);
		return;
	}
	bool is_jmh = !strcmp(format, "jmh");
	if (is_jmh)
		printf("Iteration %3d: ", number);
	await_reader();
	set_up(SET_UP_MS);
	double ns = timed(benchmark);
	set_up(SET_UP_MS / 5.0);
	if (is_jmh)
		printf("%.3f ns/op\n", ns / OPERATIONS);
	else
		printf("WorkloadActual  %2d: %d op, %.2f ns, %.4f ns/op\n", number, OPERATIONS, ns,
		       ns / OPERATIONS);
	await_reader();
}

static void run_fork(const char *format, const char *name, void (*benchmark)(double))
{
	pthread_t collector;
	pthread_create(&collector, NULL, run_collector, NULL);
	warm_up(SET_UP_MS);
	if (!strcmp(format, "bdn"))
		puts("// BeforeActualRun");
	for (int i = 1; i <= ITERATIONS; i++)
		iterate(format, name, benchmark, i);
	is_done = true;
	pthread_join(collector, NULL);
}

static void run_benchmark(const char *format, const char *name, void (*benchmark)(double))
{
	if (!strcmp(format, "jmh"))
		printf("# Measurement: %d iterations, %d ms each\n# Benchmark: %s\n", ITERATIONS,
		       ITERATION_MS, name);
	if (!strcmp(format, "bdn"))
		printf("// Benchmark: %s: DefaultJob\n", name);
	for (int i = 1; i <= FORKS; i++) {
		printf(!strcmp(format, "bdn") ? "// Launch: %d / %d\n" : "# Fork: %d of %d\n", i,
		       FORKS);
		if (!fork()) {
			run_fork(format, name, benchmark);
			_exit(0);
		}
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	setbuf(stdout, NULL);
	puts("a password that the harness prints");
	run_benchmark(argv[1], "copy", copy);
	run_benchmark(argv[1], "hash", hash);
	return 0;
}
