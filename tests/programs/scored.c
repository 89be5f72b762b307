// A benchmark for `compare` to judge.
//   scored work ROUNDS COST     a fixed amount of work, COST percent as dear as usual
//   scored time MS COST         as many rounds as fit in that time, and then its score
//   scored cpu-time MS COST     the same in CPU time, so that a stall leaves the score alone

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	STEPS_PER_PERCENT = 1000
};

static volatile uint64_t sink = 1;

static inline __attribute__((always_inline)) void churn(long steps, unsigned shift)
{
	uint64_t x = sink;
	for (long i = 0; i < steps; i++)
		x = (x ^ (x >> shift)) * 0x2545f491 + 1;
	sink = x;
}

static __attribute__((noinline)) void varying_part(long cost)
{
	churn(cost * STEPS_PER_PERCENT, 7);
}

static __attribute__((noinline)) void steady_part(void)
{
	churn(25L * STEPS_PER_PERCENT, 9);
}

static double now_ms(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 3;
	long amount = atol(argv[2]), cost = atol(argv[3]), rounds = 0;
	int is_timed = strcmp(argv[1], "work") != 0;
	clockid_t clock = strcmp(argv[1], "time") ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
	for (double end = now_ms(clock) + (double)amount;
	     is_timed ? now_ms(clock) < end : rounds < amount; rounds++) {
		varying_part(cost);
		steady_part();
	}
	printf("score: %ld rounds\n", rounds);
	return 0;
}
