// Shares each kind of handle between threads. tsan.test.js also runs this under TSan.
#include "dumps.h"
#include "graphs.h"

#include <pthread.h>
#include <unistd.h>

enum {
	THREADS = 4,
	ROUNDS = 500,
};

static pthread_barrier_t start;

static void run_together(void *(*work)(void *), void *shared)
{
	pthread_t threads[THREADS];
	pthread_barrier_init(&start, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, work, shared));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&start);
}

static void *compile_and_report(void *counters)
{
	pthread_barrier_wait(&start);
	for (int i = 0; i < ROUNDS; i++) {
		char method[16];
		uint64_t *address;
		snprintf(method, sizeof(method), "m%d", i);
		CHECK_OK(jitscope_counters_failed_call(counters, "why", method, "hot", &address));
		__atomic_fetch_add(address, 2, __ATOMIC_RELAXED);
		CHECK_OK(jitscope_counters_add(counters, "methods", 1));
		CHECK(jitscope_counters_value(counters, JITSCOPE_STATIC, "methods") > i);
		if (i % 100 == 0)
			free(report_of(counters));
	}
	return NULL;
}

TEST(counters_lose_nothing)
{
	struct jitscope_counters_options options = {sizeof(options), NULL, "*", "*"};
	struct jitscope_counters *counters;
	CHECK_OK(jitscope_counters_create(&options, &counters));
	run_together(compile_and_report, counters);
	const char *all = "inliner.callSites/failed", *one = "inliner.callSites/failed/why/(m7)";
	CHECK_EQUAL(jitscope_counters_value(counters, JITSCOPE_STATIC, all), THREADS * ROUNDS);
	CHECK_EQUAL(jitscope_counters_value(counters, JITSCOPE_DYNAMIC, all), 2 * THREADS * ROUNDS);
	CHECK_EQUAL(jitscope_counters_value(counters, JITSCOPE_STATIC, one), THREADS);
	jitscope_counters_destroy(counters);
}

static void *load_and_move(void *dump)
{
	pthread_barrier_wait(&start);
	for (int i = 0; i < ROUNDS; i++) {
		struct jitscope_code code = {.size = sizeof(code),
		                             .name = "f",
		                             .address = (uint64_t)gettid() << 16 | i,
		                             .code_size = 4,
		                             .bytes = "code",
		                             .lines = &(struct jitscope_line){0, 1, "a"},
		                             .line_count = 1};
		uint64_t index;
		CHECK_OK(jitscope_jitdump_load(dump, &code, &index));
		CHECK_OK(jitscope_jitdump_move(dump, index, code.address, 0x1000, 4));
	}
	return NULL;
}

TEST(each_load_follows_its_own_lines)
{
	const char *directory = scratch_directory();
	struct jitscope_jitdump *dump = open_dump(directory);
	run_together(load_and_move, dump);
	jitscope_jitdump_close(dump);

	struct dump_bytes bytes = read_dump(directory, getpid());
	uint64_t loads = 0, moves = 0;
	for (const uint8_t *at = bytes.data + FIRST_RECORD; u32_at(at) != 3; at = next_record(at)) {
		moves += u32_at(at) == 1;
		if (u32_at(at) != 2)
			continue;
		const uint8_t *load = next_record(at);
		CHECK(u32_at(load) == 0 && u64_at(load + 32) == u64_at(at + 16));
		CHECK_EQUAL(u32_at(load + 20), u64_at(at + 16) >> 16);
		CHECK_EQUAL(u64_at(load + 48), ++loads);
	}
	CHECK(loads == THREADS * ROUNDS && moves == loads);
	free(bytes.data);
}

static uint64_t live_counters[MAX_EDGES];

static void *count_and_solve(void *plan)
{
	pthread_barrier_wait(&start);
	for (uint64_t i = 1; i <= ROUNDS; i++) {
		for (uint32_t probe = 0; probe < jitscope_plan_probe_count(plan); probe++)
			__atomic_fetch_add(&live_counters[probe], 1, __ATOMIC_RELAXED);
		struct jitscope_solution *solution = solution_of(
			plan, (struct jitscope_solve_options){.counters = live_counters});
		CHECK(jitscope_solution_block_count(solution, 1) >= 2 * i);
		jitscope_solution_destroy(solution);
	}
	return NULL;
}

TEST(one_plan_solves_counters_that_are_still_running)
{
	struct test_graph graph = graph_from("E>0 0>1 1>1 1>R");
	struct jitscope_plan *plan = plan_of(&graph, JITSCOPE_FULL);
	run_together(count_and_solve, plan);
	jitscope_plan_destroy(plan);
}
