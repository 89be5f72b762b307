// Compares crafted benchmarks, in which one sample stands for one nanosecond of an operation.
#include "diff/benchmarks/benchmarks.h"
#include "render/benchmark_diff.h"
#include "support/scene.h"
#include "support/testing.h"

#include <string.h>

enum {
	ADDRESS = 0x10000,
	CALLEE = 0x10100,
	MOST_FORKS = 4,
	MOST_RUNS = 4,
	// Where the samples go.
	FIRST_LOOP = 0,
	SECOND_LOOP = 7,
};

// add eax, ebx; dec ecx; jne 0; nop; then imul eax, edx; dec esi; jne 7; call callee; ret.
#define TWO_LOOPS "\x01\xd8\xff\xc9\x75\xfa\x90\x0f\xaf\xc2\xff\xce\x75\xf9\xe8\xed\0\0\0\xc3"
// The same, with `xor eax, edi` added to the second loop.
#define LONGER_LOOP \
	"\x01\xd8\xff\xc9\x75\xfa\x90\x0f\xaf\xc2\x31\xf8\xff\xce\x75\xf7\xe8\xeb\0\0\0\xc3"

struct fork_plan {
	uint32_t first_loop, second_loop, callee, asleep;
	bool has_longer_loop;
};

struct run_plan {
	enum side side;
	const char *boot;
	struct fork_plan forks[MOST_FORKS]; // Up to the first without a first loop.
};

struct fixture {
	benchmark_input_list inputs;
	struct benchmark_diff diff;
	const struct compared_benchmark *benchmark;
};

static void add_samples(struct scene *scene, uint64_t *time_ns, uint64_t ip, uint32_t count)
{
	while (count--)
		scene_sample(scene, (*time_ns)++, ip);
}

static void load_code(struct scene *scene, const struct run_plan *plan)
{
	for (uint32_t id = 0; id < MOST_FORKS; id++) {
		scene->pid = SCENE_PID + id;
		if (plan->forks[id].has_longer_loop)
			scene_load(scene, 1, ADDRESS, "run", CODE(LONGER_LOOP));
		else
			scene_load(scene, 1, ADDRESS, "run", CODE(TWO_LOOPS));
		scene_load(scene, 1, CALLEE, "callee", CODE("\xc3"));
	}
}

// Every fork runs the same number of operations, in a process with its own copy of the code.
static struct profile *craft(const struct run_plan *plan)
{
	struct scene scene;
	scene_init(&scene, ARCH_X86_64);
	load_code(&scene, plan);
	struct benchmarks benchmarks = {0};
	uint64_t time_ns = 10;
	double sum = 0;
	for (uint32_t id = 0; id < MOST_FORKS && plan->forks[id].first_loop; id++) {
		const struct fork_plan *fork = &plan->forks[id];
		scene.pid = SCENE_PID + id;
		uint64_t start_ns = time_ns;
		add_samples(&scene, &time_ns, ADDRESS + FIRST_LOOP, fork->first_loop);
		add_samples(&scene, &time_ns, ADDRESS + SECOND_LOOP, fork->second_loop);
		add_samples(&scene, &time_ns, CALLEE, fork->callee);
		time_ns += fork->asleep;
		double ns = (double)(time_ns - start_ns);
		sum += ns;
		vec_push(&benchmarks.forks, (struct benchmark_fork){0, scene.pid, 1, ns});
		vec_push(&benchmarks.phases, (struct benchmark_phase){id, start_ns, time_ns, ns});
		vec_push(&benchmarks.workers, (struct benchmark_worker){id, scene.pid});
	}
	vec_push(&benchmarks.list, (struct benchmark){"<b>|run", "markers", NULL, "run",
	                                              sum / (double)benchmarks.forks.count});
	struct profile *profile = scene_finish(&scene);
	profile->benchmarks = benchmarks;
	profile_add_setting(profile, "boot", plan->boot ?: "a");
	return profile;
}

static void compare(struct fixture *fixture, const struct run_plan plans[MOST_RUNS])
{
	*fixture = (struct fixture){0};
	for (int i = 0; i < MOST_RUNS && plans[i].forks->first_loop; i++)
		vec_push(&fixture->inputs,
		         (struct benchmark_input){craft(&plans[i]), plans[i].side});
	assert_null(benchmark_diff_init(&fixture->diff, &fixture->inputs,
	                                &(struct benchmark_diff_options){.threshold_percent = 1}));
	fixture->benchmark = fixture->diff.benchmarks.items;
}

static void fixture_deinit(struct fixture *fixture)
{
	benchmark_diff_deinit(&fixture->diff);
	vec_each(input, &fixture->inputs)
		profile_destroy(input->profile);
	vec_deinit(&fixture->inputs);
}

static void assert_part(const struct cost_part *part, enum cost_kind kind, double base,
                        double new_side)
{
	assert_int_equal(part->kind, kind);
	assert_float_equal(part->ns_per_op[SIDE_BASE], base, 0.01);
	assert_float_equal(part->ns_per_op[SIDE_NEW], new_side, 0.01);
}

static void a_slowdown_is_put_on_its_loop(void **state)
{
	CLEANUP(fixture_deinit) struct fixture fixture;
	// The forks divide their time differently, so no single copy of the code gives the means.
	compare(&fixture,
	        (struct run_plan[MOST_RUNS]){{SIDE_BASE, .forks = {{2000, 6900, 800, 200},
	                                                           {3000, 6000, 800, 200},
	                                                           {4000, 5100, 800, 200}}},
	                                     {SIDE_NEW, .forks = {{4000, 5900, 800, 200, true},
	                                                          {3000, 7000, 800, 200, true},
	                                                          {2000, 8100, 800, 200, true}}}});
	const struct compared_benchmark *benchmark = fixture.benchmark;
	assert_int_equal(benchmark->verdict, VERDICT_SLOWER);
	// The logarithms' pooled deviation is 0.009556, and t is 2.776 at four degrees of freedom.
	assert_float_equal(benchmark->change.estimate, 10, 0.001);
	assert_float_equal(benchmark->change.low, 7.643, 0.005);
	assert_float_equal(benchmark->change.high, 12.409, 0.005);
	assert_part(benchmark->parts.items, COST_LOOP, 6000, 7000);
	double sums[SIDE_COUNT] = {0};
	vec_each(part, &benchmark->parts) {
		assert_int_equal(part->is_notable, part == benchmark->parts.items);
		for (int side = 0; side < SIDE_COUNT; side++)
			sums[side] += part->ns_per_op[side];
	}
	assert_float_equal(sums[SIDE_BASE], 10000, 0.01);
	assert_float_equal(sums[SIDE_NEW], 11000, 0.01);

	AUTO_BUFFER struct buffer text = {0}, markdown = {0};
	render_benchmark_diff_text(&text, &fixture.diff, true,
	                           &(struct render_options){.width = SIZE_MAX});
	assert_non_null(strstr(
		text.data,
		"10,000 -> 11,000 ns/op (+10.0%, 3 forks a side)   20 -> 22 bytes   slower"));
	assert_non_null(
		strstr(text.data,
	               "\n  loop at 7   6,000 -> 7,000 ns/op   3 -> 4 instructions: added: xor"));
	render_benchmark_diff_markdown(&markdown, &fixture.diff);
	const char *at = markdown.data;
	// The unchanged first loop is hot, so its row is not folded.
	const char *const in_order[] = {"| benchmark |",
	                                "- loop at 7: ", "<details><summary><code>&#60;b&#62;|run",
	                                "add    eax, ebx", "xor    eax, edi"};
	for (size_t i = 0; i < COUNT_OF(in_order); i++) {
		at = strstr(at, in_order[i]);
		assert_non_null(at);
	}
}

static void calls_and_waiting_are_parts_too(void **state)
{
	CLEANUP(fixture_deinit) struct fixture fixture;
	compare(&fixture,
	        (struct run_plan[MOST_RUNS]){{SIDE_BASE, .forks = {{500, 500, 2000, 900}}},
	                                     {SIDE_NEW, .forks = {{500, 500, 900, 100}}}});
	assert_int_equal(fixture.benchmark->verdict, VERDICT_UNKNOWN);
	assert_int_equal(fixture.diff.judged_count, 0);
	assert_part(&fixture.benchmark->parts.items[0], COST_CALL, 2000, 900);
	assert_part(&fixture.benchmark->parts.items[1], COST_OFF_CPU, 900, 100);
}

static void time_on_the_cpu_decides_where_waiting_is_too_noisy(void **state)
{
	CLEANUP(fixture_deinit) struct fixture fixture;
	compare(&fixture,
	        (struct run_plan[MOST_RUNS]){{SIDE_BASE, .forks = {{1000, 5000, 0, 100},
	                                                           {1000, 5010, 0, 9000},
	                                                           {1000, 4990, 0, 2000}}},
	                                     {SIDE_NEW, .forks = {{1000, 5600, 0, 6000},
	                                                          {1000, 5610, 0, 100},
	                                                          {1000, 5590, 0, 200}}}});
	assert_true(fixture.benchmark->change.estimate < 0);
	assert_int_equal(fixture.benchmark->verdict, VERDICT_SLOWER);
	assert_float_equal(fixture.benchmark->cpu_change.estimate, 10, 0.001);
	// The time off the CPU moved further, but no further than it does from fork to fork.
	assert_part(fixture.benchmark->parts.items, COST_LOOP, 5000, 5600);
	assert_false(fixture.benchmark->parts.items[1].is_notable);
}

// `run` calls `callee` through `near` and through `far`, which spend no time themselves.
static struct profile *craft_calls(uint32_t through_near, uint32_t through_far)
{
	enum {
		NEAR = 0x10200,
		FAR = 0x10300
	};
	struct scene scene;
	scene_init(&scene, ARCH_X86_64);
	scene_load(&scene, 1, ADDRESS, "run", CODE("\x90\xc3"));
	scene_load(&scene, 1, CALLEE, "callee", CODE("\xc3"));
	scene_load(&scene, 1, NEAR, "near", CODE("\x90\xc3"));
	scene_load(&scene, 1, FAR, "far", CODE("\x90\xc3"));
	uint32_t ns = through_near + through_far;
	for (uint32_t i = 0; i < ns; i++)
		scene_stack(&scene, 10 + i, CALLEE,
		            CALLERS((i < through_near ? NEAR : FAR) + 1, ADDRESS + 1));
	struct profile *profile = scene_finish(&scene);
	vec_push(&profile->benchmarks.list, (struct benchmark){"run", "markers", NULL, "run", ns});
	vec_push(&profile->benchmarks.forks, (struct benchmark_fork){0, SCENE_PID, 1, ns});
	vec_push(&profile->benchmarks.phases, (struct benchmark_phase){0, 10, 10 + ns, ns});
	vec_push(&profile->benchmarks.workers, (struct benchmark_worker){0, SCENE_PID});
	return profile;
}

static void a_shared_callees_change_is_put_on_its_caller(void **state)
{
	CLEANUP(fixture_deinit) struct fixture fixture = {0};
	vec_push(&fixture.inputs, (struct benchmark_input){craft_calls(2000, 3000), SIDE_BASE});
	vec_push(&fixture.inputs, (struct benchmark_input){craft_calls(2000, 4000), SIDE_NEW});
	assert_null(benchmark_diff_init(&fixture.diff, &fixture.inputs,
	                                &(struct benchmark_diff_options){0}));
	AUTO_BUFFER struct buffer text = {0};
	render_benchmark_diff_text(&text, &fixture.diff, true,
	                           &(struct render_options){.width = SIZE_MAX});
	assert_non_null(strstr(text.data, "\n  all under calls to far   3,000 -> 4,000 ns/op"));
	assert_null(strstr(text.data, "near"));
	assert_null(strstr(text.data, "calls to run"));
}

static void code_that_both_sides_made_is_no_change(void **state)
{
	CLEANUP(fixture_deinit) struct fixture fixture;
	compare(&fixture,
	        (struct run_plan[MOST_RUNS]){
			{SIDE_BASE, .forks = {{900, 900}, {100, 100}}},
			{SIDE_NEW, .forks = {{900, 900, .has_longer_loop = true}, {100, 100}}}});
	assert_int_equal(fixture.benchmark->own->code, CODE_CHANGED);
	assert_int_equal(fixture.diff.changed_count, 0);
	assert_string_equal(fixture.benchmark->why_unknown, "too noisy to tell; run more forks");
}

static void two_machines_are_never_compared(void **state)
{
	CLEANUP(fixture_deinit) struct fixture fixture;
	compare(&fixture, (struct run_plan[MOST_RUNS]){{SIDE_BASE, "a", {{100}, {100}}},
	                                               {SIDE_NEW, "b", {{200}, {200}}}});
	assert_int_equal(fixture.diff.verdict, VERDICT_UNKNOWN);
	assert_int_equal(fixture.diff.judged_count, 0);
	assert_true(isnan(fixture.benchmark->change.estimate));
}

static void a_slow_machine_with_more_forks_of_one_side_is_no_change(void **state)
{
	CLEANUP(fixture_deinit) struct fixture fixture;
	compare(&fixture, (struct run_plan[MOST_RUNS]){{SIDE_BASE, "fast", {{99}, {100}, {101}}},
	                                               {SIDE_NEW, "slow", {{297}, {300}, {303}}},
	                                               {SIDE_BASE, "slow", {{300}}},
	                                               {SIDE_NEW, "fast", {{100}}}});
	assert_int_equal(fixture.benchmark->machines, 2);
	assert_int_equal(fixture.diff.verdict, VERDICT_NO_DIFFERENCE);
	assert_part(fixture.benchmark->parts.items, COST_LOOP, 200, 200);
}

static void blocks_of_one_pair_give_the_paired_interval(void **state)
{
	const double base[] = {10, 20, 40}, new_side[] = {11, 23, 43};
	struct measurement_block blocks[COUNT_OF(base)];
	for (size_t i = 0; i < COUNT_OF(base); i++)
		blocks[i] = (struct measurement_block){&base[i], &new_side[i], 1, 1};
	struct interval blocked = blocked_ratio_change(blocks, COUNT_OF(base), 0.95);
	struct interval paired = paired_ratio_change(base, new_side, COUNT_OF(base), 0.95);
	assert_float_equal(blocked.low, paired.low, 1e-4);
	assert_float_equal(blocked.high, paired.high, 1e-4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slowdown_is_put_on_its_loop),
		cmocka_unit_test(calls_and_waiting_are_parts_too),
		cmocka_unit_test(time_on_the_cpu_decides_where_waiting_is_too_noisy),
		cmocka_unit_test(a_shared_callees_change_is_put_on_its_caller),
		cmocka_unit_test(code_that_both_sides_made_is_no_change),
		cmocka_unit_test(two_machines_are_never_compared),
		cmocka_unit_test(a_slow_machine_with_more_forks_of_one_side_is_no_change),
		cmocka_unit_test(blocks_of_one_pair_give_the_paired_interval),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
