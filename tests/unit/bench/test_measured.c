// Which samples are kept, on recordings that are spelled out a millisecond at a time.
#include "base/clock.h"
#include "base/text.h"
#include "bench/measured.h"
#include "model/benchmark/cost.h"
#include "model/builder/profile_builder.h"
#include "support/testing.h"

#define HEADING "# Measurement: 2 iterations, 100 ms each\n# Benchmark: b.Copy.run\n"
#define LABEL "Iteration   1: "
#define SCORE "1000.000 ns/op\n"

// A function that runs for some milliseconds, or NULL for sleep; then output, or NULL.
struct step {
	const char *function;
	unsigned ms;
	const char *output;
};

static struct profile *bench_of(const struct step *steps)
{
	CLEANUP(profile_builder_deinit) struct profile_builder builder;
	profile_builder_init(&builder, "run");
	vec_push(&builder.profile->events, (struct sampled_event){"cpu-clock", 0, 1000});
	uint32_t thread = profile_builder_thread(&builder, 7, 8);
	struct harness_run run = {.to_ns = UINT64_MAX};
	transcript_init(&run.transcript);
	uint64_t time_ns = NS_PER_SECOND;
	for (const struct step *step = steps; step->ms; step++) {
		struct function_name id = {step->function ?: "", .runtime = &generic_runtime};
		struct compilation compilation =
			compilation_unknown(profile_builder_function(&builder, &id), id.name);
		uint32_t frame = profile_builder_frame(
			&builder, NO_ID, profile_builder_compilation(&builder, &compilation), 0);
		for (unsigned ms = 0; ms < step->ms; ms++, time_ns += NS_PER_MS)
			if (step->function)
				profile_builder_sample(
					&builder,
					&(struct sample){time_ns, NS_PER_MS, frame, thread});
		if (step->output)
			transcript_add(&run.transcript, 0, step->output, strlen(step->output),
			               time_ns);
	}
	struct profile *profile = profile_builder_finish(&builder, NULL);
	assert_null(keep_measured_phases(&profile, &run));
	transcript_deinit(&run.transcript);
	return profile;
}

static void assert_kept(const struct step *steps, const char *function, int64_t samples)
{
	AUTO_PROFILE struct profile *profile = bench_of(steps);
	assert_string_equal(profile_function(profile, 0)->id.name, function);
	assert_int_equal(profile_function(profile, 0)->samples, samples);
	assert_int_equal(profile->samples, samples);
}

static void set_up_and_clean_up_are_left_out(void **state)
{
	assert_kept((const struct step[]){{"warm", 50, HEADING LABEL},
	                                  {"set up", 30},
	                                  {"callee", 100},
	                                  {"clean up", 20, SCORE},
	                                  {0}},
	            "callee", 100);
	assert_kept((const struct step[]){{"warm", 50, HEADING LABEL},
	                                  {"set up", 300},
	                                  {"b.Copy.run", 100},
	                                  {"clean up", 200, SCORE},
	                                  {0}},
	            "b.Copy.run", 100);
}

static void lines_that_come_late_let_no_clean_up_in(void **state)
{
	assert_kept((const struct step[]){{"b.Copy.run", 40, HEADING LABEL},
	                                  {"b.Copy.run", 60},
	                                  {"clean up", 80, SCORE},
	                                  {0}},
	            "b.Copy.run", 60);
	assert_kept((const struct step[]){{"warm", 50, HEADING LABEL},
	                                  {"callee", 100, SCORE},
	                                  {"callee", 40, LABEL},
	                                  {"callee", 60},
	                                  {"clean up", 80, SCORE},
	                                  {0}},
	            "callee", 160);
	// The second fork's only iteration is over before its label comes.
	assert_kept((const struct step[]){{"warm", 50, HEADING LABEL},
	                                  {"b.Copy.run", 100, SCORE "# Fork: 2 of 2\n"},
	                                  {"b.Copy.run", 200},
	                                  {"clean up", 30, LABEL},
	                                  {"clean up", 120, SCORE},
	                                  {0}},
	            "b.Copy.run", 100);
}

static void sleep_is_time_off_the_cpu(void **state)
{
	AUTO_PROFILE struct profile *profile =
		bench_of((const struct step[]){{"warm", 50, "# jitscope start a\n"},
	                                       {NULL, 50},
	                                       {"work", 25},
	                                       {NULL, 25, "# jitscope stop 1000\n"},
	                                       {"after", 50},
	                                       {0}});
	assert_int_equal(llround(profile->benchmarks.list.items->ns_per_op), 100000);
	assert_int_equal(llround(function_ns_per_op(profile, 0)), 25000);
	assert_int_equal(llround(profile_benchmark_cost(profile, 0)->off_cpu), 75000);
}

static void set_up_is_no_time_off_the_cpu(void **state)
{
	const struct step steps[] = {
		{"warm", 50, HEADING LABEL}, {"work", 25}, {NULL, 75, SCORE}, {0}};
	const double shares[] = {0.5, 1}, expected[] = {500, NAN};
	for (size_t i = 0; i < COUNT_OF(shares); i++) {
		AUTO_PROFILE struct profile *profile = bench_of(steps);
		profile->benchmarks.forks.items->set_up_share = shares[i];
		double off_cpu = profile_benchmark_cost(profile, 0)->off_cpu;
		assert_true(isnan(expected[i]) ? isnan(off_cpu) : fabs(off_cpu - expected[i]) < 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(set_up_and_clean_up_are_left_out),
		cmocka_unit_test(lines_that_come_late_let_no_clean_up_in),
		cmocka_unit_test(set_up_is_no_time_off_the_cpu),
		cmocka_unit_test(sleep_is_time_off_the_cpu),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
