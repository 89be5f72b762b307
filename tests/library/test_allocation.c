// Refuses each request for memory in turn. The call must say so, change nothing and leak nothing,
// and work when it is tried again.
#include "dumps.h"
#include "graphs.h"

#include <unistd.h>

static struct watched_memory memory;
static int failures;

// Whether the call must be repeated.
static bool failed(enum jitscope_status status)
{
	CHECK(status == JITSCOPE_OK || status == JITSCOPE_NO_MEMORY);
	failures += status == JITSCOPE_NO_MEMORY;
	return status;
}

static void refuse_each_request(void (*scenario)(void), size_t least_requests)
{
	watch_memory(&memory, 0);
	scenario();
	size_t requests = memory.requests;
	CHECK(requests >= least_requests);
	for (size_t refused = 1; refused <= requests; refused++) {
		seed_random(refused);
		watch_memory(&memory, refused);
		failures = 0;
		scenario();
		CHECK_EQUAL(failures, 1);
		CHECK_EQUAL(memory.live_blocks, 0);
	}
}

// Enough edges for both of the planner's ways to sort.
static void plan_and_solve(void)
{
	struct test_graph graph = graph_from("E>0 0>T 0>1 1>R");
	for (int size = 0; size < 2; size++) {
		struct jitscope_plan_options options = {sizeof(options), &memory.allocator,
		                                        graph.edges, graph.edge_count, 2};
		struct jitscope_plan *plan;
		while (failed(jitscope_plan_create(&options, &plan)))
			CHECK(!plan);
		CHECK_EQUAL(jitscope_plan_probe_count(plan), size ? 101 : 0);

		uint64_t counters[MAX_EDGES];
		for (size_t i = 0; i < MAX_EDGES; i++)
			counters[i] = 1;
		struct jitscope_solve_options counts = {sizeof(counts),
		                                        jitscope_plan_fingerprint(plan), counters,
		                                        NULL, jitscope_plan_probe_count(plan)};
		struct jitscope_solution *solution;
		while (failed(jitscope_solve(plan, &counts, &solution)))
			CHECK(!solution);
		CHECK_EQUAL(jitscope_solution_block_count(solution, 1), size ? 101 : 1);
		jitscope_plan_destroy(plan);
		jitscope_solution_destroy(solution);
		for (int i = 0; i < 100 && !size; i++)
			add_edge(&graph, 1, 1);
	}
}

TEST(planning_and_solving)
{
	refuse_each_request(plan_and_solve, 50);
}

static int count_lines(void *lines, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		*(int *)lines += text[i] == '\n';
	return 0;
}

// Enough counters to make the tables grow, and a name too long for the stack.
static void count_and_report(void)
{
	struct jitscope_counters_options options = {sizeof(options), &memory.allocator, "*", "*"};
	struct jitscope_counters *counters;
	while (failed(jitscope_counters_create(&options, &counters)))
		CHECK(!counters);
	char method[2000] = {0};
	uint64_t *address;
	for (int i = 0; i < 20; i++) {
		memset(method, 'm', 100 * i + 1);
		while (failed(
			jitscope_counters_failed_call(counters, "why", method, "hot", &address))) {
			CHECK(!address);
			CHECK_EQUAL(jitscope_counters_value(counters, JITSCOPE_STATIC,
			                                    "inliner.callSites"),
			            i);
		}
		++*address;
	}
	while (failed(jitscope_counters_add(counters, "a/b", 5)))
		continue;
	while (failed(jitscope_counters_address(counters, "c/d", &address)))
		CHECK(!address);
	CHECK_EQUAL(jitscope_counters_value(counters, JITSCOPE_STATIC, "a"), 5);
	int lines = 0;
	while (failed(jitscope_counters_report(counters, count_lines, &lines)))
		CHECK_EQUAL(lines, 0);
	CHECK_EQUAL(lines, 2 * (2 + 1 + 20) + 1);
	jitscope_counters_destroy(counters);
}

TEST(counting_and_reporting)
{
	refuse_each_request(count_and_report, 50);
}

static void write_dump(void)
{
	struct jitscope_jitdump_options options = {sizeof(options), &memory.allocator,
	                                           scratch_directory()};
	struct jitscope_jitdump *dump;
	while (failed(jitscope_jitdump_open(&options, &dump)))
		CHECK(!dump && access(dump_path(options.directory, getpid()), F_OK));
	struct jitscope_code code = {.size = sizeof(code),
	                             .name = "f",
	                             .code_size = 4,
	                             .bytes = "code",
	                             .lines = &(struct jitscope_line){0, 1, "a"},
	                             .line_count = 1};
	uint64_t index;
	while (failed(jitscope_jitdump_load(dump, &code, &index)))
		CHECK_EQUAL(index, 0);
	CHECK_EQUAL(index, 1);
	jitscope_jitdump_close(dump);
	CHECK_TEXT(record_ids(options.directory, getpid()), "2 0 3");
}

TEST(writing_a_dump)
{
	refuse_each_request(write_dump, 2);
}
