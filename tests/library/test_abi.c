// What compiled hosts rely on. Add to this file; never change a number in it.
#include "graphs.h"

#define AT(type, member, offset) CHECK_EQUAL(offsetof(struct jitscope_##type, member), offset)

TEST(members_stay_where_they_are)
{
	AT(allocator, release, 8);
	AT(allocator, context, 16);
	AT(edge, to, 4);
	AT(edge, weight, 8);
	AT(edge, flags, 16);
	AT(probe, place, 4);
	AT(plan_options, allocator, 8);
	AT(plan_options, edges, 16);
	AT(plan_options, edge_count, 24);
	AT(plan_options, block_count, 28);
	AT(plan_options, mode, 32);
	AT(solve_options, fingerprint, 8);
	AT(solve_options, counters, 16);
	AT(solve_options, stopped_blocks, 24);
	AT(solve_options, counter_count, 32);
	AT(solve_options, stopped_count, 36);
	AT(solve_options, counter_limit, 40);
	AT(solve_options, calls, 48);
	AT(counters_options, allocator, 8);
	AT(counters_options, static_pattern, 16);
	AT(counters_options, dynamic_pattern, 24);
	AT(jitdump_options, allocator, 8);
	AT(jitdump_options, directory, 16);
	AT(jitdump_options, flags, 24);
	AT(line, line, 4);
	AT(line, file, 8);
	AT(line, column, 16);
	AT(record, data_size, 4);
	AT(record, data, 8);
	AT(code, name, 8);
	AT(code, tier, 16);
	AT(code, address, 24);
	AT(code, code_size, 32);
	AT(code, bytes, 40);
	AT(code, lines, 48);
	AT(code, records, 56);
	AT(code, line_count, 64);
	AT(code, record_count, 68);
	AT(code, time_ns, 72);
	AT(code, code_index, 80);
}

TEST(structs_without_a_size_never_grow)
{
	CHECK_EQUAL(sizeof(struct jitscope_allocator), 24);
	CHECK_EQUAL(sizeof(struct jitscope_edge), 24);
	CHECK_EQUAL(sizeof(struct jitscope_probe), 8);
	CHECK_EQUAL(sizeof(struct jitscope_line), 24);
	CHECK_EQUAL(sizeof(struct jitscope_record), 16);
}

TEST(constants_keep_their_values)
{
	const uint32_t statuses[] = {JITSCOPE_OK,
	                             JITSCOPE_NO_MEMORY,
	                             JITSCOPE_INVALID_ARGUMENT,
	                             JITSCOPE_UNSUPPORTED,
	                             JITSCOPE_INVALID_GRAPH,
	                             JITSCOPE_WRONG_PLAN,
	                             JITSCOPE_INVALID_PATTERN,
	                             JITSCOPE_SYSTEM_ERROR,
	                             JITSCOPE_STOPPED};
	for (uint32_t i = 0; i < COUNT_OF(statuses); i++) {
		CHECK_EQUAL(statuses[i], i);
		CHECK(strcmp(jitscope_status_text(i), jitscope_status_text(1000)) != 0);
	}
	const uint32_t ends[] = {JITSCOPE_ENTRY, JITSCOPE_OSR_ENTRY, JITSCOPE_HANDLER,
	                         JITSCOPE_RETURN, JITSCOPE_THROW};
	for (uint32_t i = 0; i < COUNT_OF(ends); i++)
		CHECK_EQUAL(ends[i], UINT32_MAX - i);
	const uint32_t flags[] = {JITSCOPE_COUNT_ASSUMED,    JITSCOPE_COUNT_UNREACHABLE,
	                          JITSCOPE_COUNT_REPAIRED,   JITSCOPE_COUNT_SATURATED,
	                          JITSCOPE_COUNT_PER_CALL,   JITSCOPE_COUNT_UNSEEN_THROW,
	                          JITSCOPE_COUNT_NO_EVIDENCE};
	for (uint32_t i = 0; i < COUNT_OF(flags); i++)
		CHECK_EQUAL(flags[i], 1U << i);
	const uint32_t others[][2] = {{JITSCOPE_MINIMAL, 0},
	                              {JITSCOPE_FULL, 1},
	                              {JITSCOPE_IN_SOURCE, 0},
	                              {JITSCOPE_IN_TARGET, 1},
	                              {JITSCOPE_SPLIT_EDGE, 2},
	                              {JITSCOPE_STATIC, 0},
	                              {JITSCOPE_DYNAMIC, 1},
	                              {JITSCOPE_EDGE_AVOID_SPLIT, 1},
	                              {JITSCOPE_JITDUMP_KEEP_EXISTING, 1},
	                              {JITSCOPE_JITDUMP_UNANNOUNCED, 2}};
	for (uint32_t i = 0; i < COUNT_OF(others); i++)
		CHECK_EQUAL(others[i][0], others[i][1]);
}

static enum jitscope_status try_plan(const struct jitscope_plan_options *options)
{
	struct jitscope_plan *plan;
	enum jitscope_status status = jitscope_plan_create(options, &plan);
	CHECK(!plan != !status);
	jitscope_plan_destroy(plan);
	return status;
}

TEST(options_from_a_later_release_work_until_they_are_used)
{
	struct test_graph graph = graph_from("E>0 0>R");
	struct {
		struct jitscope_plan_options known;
		uint64_t added;
	} later = {{sizeof(later), NULL, graph.edges, 2, 1}};
	CHECK_OK(try_plan(&later.known));
	later.added = 1;
	CHECK_EQUAL(try_plan(&later.known), JITSCOPE_UNSUPPORTED);
	later.known.size = 0;
	CHECK_EQUAL(try_plan(&later.known), JITSCOPE_INVALID_ARGUMENT);

	later.known.size = sizeof(later.known);
	later.known.mode = 2;
	CHECK_EQUAL(try_plan(&later.known), JITSCOPE_UNSUPPORTED);
	later.known.mode = JITSCOPE_FULL;
	graph.edges[0].flags = 2;
	CHECK_EQUAL(try_plan(&later.known), JITSCOPE_UNSUPPORTED);
	struct jitscope_jitdump *dump;
	struct jitscope_jitdump_options options = {sizeof(options), .flags = 4};
	CHECK_EQUAL(jitscope_jitdump_open(&options, &dump), JITSCOPE_UNSUPPORTED);
}

TEST(options_from_an_earlier_release_get_the_defaults)
{
	struct jitscope_counters_options options = {
		offsetof(struct jitscope_counters_options, dynamic_pattern), NULL, "*", "*"};
	struct jitscope_counters *counters;
	CHECK_OK(jitscope_counters_create(&options, &counters));
	CHECK(jitscope_counters_enabled(counters, JITSCOPE_STATIC, "a"));
	CHECK(!jitscope_counters_enabled(counters, JITSCOPE_DYNAMIC, "a"));
	jitscope_counters_destroy(counters);
}

TEST(null_never_crashes_the_host)
{
	struct jitscope_solution *solution;
	struct jitscope_counters *counters;
	const enum jitscope_status refused[] = {
		try_plan(NULL),
		try_plan(&(struct jitscope_plan_options){sizeof(struct jitscope_plan_options),
	                                                 .edge_count = 1}),
		try_plan(&(struct jitscope_plan_options){sizeof(struct jitscope_plan_options),
	                                                 &(struct jitscope_allocator){0}}),
		jitscope_plan_create(NULL, NULL),
		jitscope_solve(NULL, NULL, &solution),
		jitscope_solve(NULL, NULL, NULL),
		jitscope_counters_create(NULL, &counters),
		jitscope_counters_create(NULL, NULL),
		jitscope_counters_add(NULL, NULL, 1),
		jitscope_counters_address(NULL, "a", NULL),
		jitscope_counters_failed_call(NULL, NULL, NULL, NULL, NULL),
		jitscope_counters_report(NULL, NULL, NULL),
		jitscope_jitdump_open(NULL, NULL),
	};
	for (size_t i = 0; i < COUNT_OF(refused); i++)
		CHECK_EQUAL(refused[i], JITSCOPE_INVALID_ARGUMENT);

	CHECK(!jitscope_plan_probe_count(NULL) && !jitscope_plan_probes(NULL) &&
	      !jitscope_plan_fingerprint(NULL) && !jitscope_solution_flags(NULL));
	CHECK(!jitscope_solution_edge_count(NULL, 0) && !jitscope_solution_block_count(NULL, 0) &&
	      jitscope_solution_likelihood(NULL, 0) == 0);
	CHECK_EQUAL(jitscope_plan_edge_flags(NULL, 0) & jitscope_plan_block_flags(NULL, 0) &
	                    jitscope_solution_edge_flags(NULL, 0) &
	                    jitscope_solution_block_flags(NULL, 0),
	            JITSCOPE_COUNT_UNREACHABLE);
	CHECK_OK(jitscope_jitdump_load(NULL, NULL, NULL));
	CHECK_OK(jitscope_jitdump_move(NULL, 1, 2, 3, 4));
	CHECK_OK(jitscope_jitdump_record(NULL, NULL));
	jitscope_jitdump_close(NULL);
	jitscope_counters_destroy(NULL);
	jitscope_solution_destroy(NULL);
}
