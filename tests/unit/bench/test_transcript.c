// The readers of harnesses' output, on text in their formats that comes at known times.
#include "base/clock.h"
#include "bench/transcript.h"
#include "support/testing.h"

#include <math.h>
#include <string.h>

#define AUTO_TRANSCRIPT CLEANUP(transcript_deinit) struct transcript

// Each part that ends in '|' comes a second after the one before, the first at one second.
static struct transcript transcript_of(const char *text)
{
	struct transcript transcript;
	transcript_init(&transcript);
	for (uint64_t second = 1; *text; second++) {
		size_t length = strcspn(text, "|");
		transcript_add(&transcript, 0, text, length, second * NS_PER_SECOND);
		text += length + (text[length] == '|');
	}
	return transcript;
}

static void assert_near(double value, double expected)
{
	if (!(fabs(value - expected) <= expected * 1e-9))
		fail_msg("%g is not %g", value, expected);
}

static void jmh_scores_become_time_per_operation(void **state)
{
	static const struct {
		const char *score;
		unsigned threads;
		double ns_per_op;
	} cases[] = {
		{"764.599 ns/op", 1, 764.599},
		{"764,599 us/op", 1, 764599},
		{"1.500 ±(99.9%) 0.200 ms/op", 4, 1.5e6},
		{"1,500 ?(99.9%) 0,200 s/op", 4, 1.5e9},
		{"2.000 min/op", 1, 120e9},
		{"2000000.000 ops/s", 1, 500},
		{"8.000 ops/us", 4, 500},
		{"٢٫٥٠٠ ns/op", 1, 2.5},
		{"the benchmark's own line\n12.000 ns/op", 1, 12},
		{"≈ 10⁻⁶ s/op", 1, NAN},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *text = xasprintf(
			"# Threads: %u threads\n# Benchmark: b.Copy.run\n# Fork: 1 of 1\n|"
			"Iteration   1: |%s\n                 gc.time: 3.000 ms/op\n",
			cases[i].threads, cases[i].score);
		AUTO_TRANSCRIPT transcript = transcript_of(text);
		assert_int_equal(transcript.log.iterations.count, 1);
		const struct harness_iteration *iteration = transcript.log.iterations.items;
		assert_int_equal(iteration->from_ns, 2 * NS_PER_SECOND);
		assert_int_equal(iteration->to_ns, 3 * NS_PER_SECOND);
		assert_int_equal(transcript.log.warnings.count, !!isnan(cases[i].ns_per_op));
		if (isnan(cases[i].ns_per_op))
			assert_true(isnan(iteration->ns_per_op));
		else
			assert_near(iteration->ns_per_op, cases[i].ns_per_op);
	}
}

static void jmh_warm_up_is_left_out_and_forks_are_apart(void **state)
{
	AUTO_TRANSCRIPT transcript = transcript_of(
		"# Measurement: 1 iterations, 200 ms each\n# Benchmark: a.b.Copy.run\n"
		"# Parameters: (kind = int, size = 1000)\n"
		"# Warmup Fork: 1 of 1\nIteration   1: |9.000 ns/op\n"
		"# Fork: 1 of 2\n# Warmup Iteration   1: |8.000 ns/op\nIteration   1: |1.000 "
		"ns/op\n"
		"# Fork: 2 of 2\nIteration   1: |2.000 ns/op\nIteration   2: |<failure>\n"
		"# Benchmark mode: Single shot invocation time\n"
		"# Benchmark: a.b.Copy.other\n# Fork: N/A, test runs in the host VM\n"
		"Iteration   1: |4.000 ns/op\n");
	const struct harness_log *log = &transcript.log;
	assert_string_equal(log->benchmarks.items[0].name, "Copy.run (kind=int, size=1000)");
	assert_string_equal(log->benchmarks.items[1].name, "Copy.other");
	assert_int_equal(log->iterations.count, 3);
	for (uint32_t i = 0; i < 3; i++) {
		assert_int_equal(log->iterations.items[i].fork, i);
		assert_near(log->iterations.items[i].ns_per_op, 1 << i);
	}
	assert_int_equal(log->iterations.items[0].length_ns, 200 * NS_PER_MS);
	assert_int_equal(log->iterations.items[2].length_ns, 4);
}

static void benchmarkdotnet_gives_launches_and_its_own_results(void **state)
{
	AUTO_TRANSCRIPT transcript = transcript_of(
		"\x1b[35m// Benchmark: Bench.'Copy: fast': Job-AB(LaunchCount=2) "
		"[Size=10]\r\n\x1b[0m"
		"// Launch: 1 / 2\n// Execute: dotnet x.dll --benchmarkName \"N.Bench.Copy(Size: "
		"10)\"\n"
		"OverheadActual   1: 100 op, 100.00 ns, 1.0000 ns/op\n"
		"WorkloadWarmup   1: 100 op, 9000.00 ns, 90.0000 ns/op\n|"
		"the benchmark's own line\n|WorkloadActual   1: 100 op, 5000.00 ns, 50.0000 ns/op\n"
		"WorkloadResult   1: 100 op, 4900.00 ns, 49.0000 ns/op\n"
		"// Benchmark Process 77 has exited with code 0.\n// Launch: 2 / 2\n|"
		"WorkloadActual  10: 100 op, 7000.00 ns, 70.0000 ns/op\n");
	const struct harness_log *log = &transcript.log;
	assert_int_equal(log->benchmarks.count, 1);
	assert_string_equal(log->benchmarks.items->name, "Bench.'Copy: fast' (Size=10)");
	assert_int_equal(
		log->benchmarks.items->reader->code_of(log->benchmarks.items, "N.Bench::Copy"),
		CODE_OF_METHOD);
	assert_int_equal(log->forks.count, 2);
	assert_int_equal(log->forks.items[0].pid, 77);
	assert_near(log->forks.items[0].result.sum, 49);
	assert_int_equal(log->iterations.count, 2);
	assert_int_equal(log->iterations.items[0].from_ns, NS_PER_SECOND);
	assert_int_equal(log->iterations.items[0].length_ns, 5000);
	assert_near(log->iterations.items[1].ns_per_op, 70);
}

#define RUN_START "// ***** BenchmarkRunner: Start   *****\n"
#define ACTUAL "WorkloadActual   1: 100 op, 5000.00 ns, 50.0000 ns/op\n"

static void benchmarkdotnet_names_are_the_same_in_every_run(void **state)
{
	AUTO_TRANSCRIPT transcript = transcript_of(
		RUN_START
		"// Benchmark: B.Sort: Job-QWERTY(Server=True) [Data=Int32[9]]\n" ACTUAL
		"// Benchmark: B.Sort: Job-QWERTY(Server=True) [Data=Int32[9]]\n" ACTUAL RUN_START
		"// Benchmark: B.Sort: Job-ASDFGH(Server=True) [Data=Int32[9]]\n" ACTUAL);
	const struct harness_log *log = &transcript.log;
	assert_int_equal(log->benchmarks.count, 2);
	assert_string_equal(log->benchmarks.items[0].variant, "Server=True");
	assert_string_equal(log->benchmarks.items[1].name, "B.Sort (Data=Int32[9]) #2");
	assert_int_equal(log->forks.items[2].benchmark, 0);
}

static void a_benchmark_that_fails_is_named(void **state)
{
	AUTO_TRANSCRIPT transcript = transcript_of(
		"// Benchmark: B.Throw: DefaultJob\n// Benchmark Process Environment Information:\n"
		"// Benchmark Process 7 has exited with code 255.\n");
	assert_int_equal(transcript.log.warnings.count, 1);
	assert_string_equal(transcript.log.warnings.items[0],
	                    "the benchmark 'B.Throw' ended without a result");
}

static void an_async_benchmark_is_found_in_its_state_machine(void **state)
{
	AUTO_TRANSCRIPT transcript = transcript_of("// Benchmark: B.Read: DefaultJob\n" ACTUAL);
	const struct harness_benchmark *read = transcript.log.benchmarks.items;
	assert_int_equal(read->reader->code_of(read, "N.B+<Read>d__3::MoveNext"), CODE_OF_METHOD);
	assert_int_equal(read->reader->code_of(read, "N.B+<Open>d__2::MoveNext"), CODE_UNRELATED);
}

static void jmh_tells_set_up_by_the_name_of_its_stub(void **state)
{
	AUTO_TRANSCRIPT transcript =
		transcript_of("# Benchmark: b.C.group\nIteration   1: 1.000 ns/op\n");
	const struct harness_reader *jmh = transcript.log.benchmarks.items->reader;
	const char *stub = "b.jmh_generated.C_group_jmhTest.put_all_avgt_jmhStub";
	assert_false(jmh->is_set_up(stub, "b.Base.put_all"));
	assert_false(jmh->is_set_up(stub, "org.openjdk.jmh.infra.Blackhole.consume"));
	assert_false(jmh->is_set_up(stub, "java.lang.System.nanoTime"));
	assert_true(jmh->is_set_up(stub, "b.C$State.put"));
	assert_true(harness_needs_stacks(
		(char *[]){"sh", "-c", "java -cp 'a b' org.openjdk.jmh.Main -f 1", NULL}));
	assert_false(harness_needs_stacks((char *[]){"java", "-jar", "missing.jar", NULL}));
}

static void markers_that_cannot_be_timed_are_left_out(void **state)
{
	AUTO_TRANSCRIPT transcript = transcript_of(
		"# jitscope stop 1\n# jitscope start lost\n# jitscope start a b\n|# jitscope stop "
		"1e3\n"
		"# jitscope start buffered\n# jitscope stop 5\n# jitscope start a b\n|"
		"# jitscope stop 1,000\n");
	const struct harness_log *log = &transcript.log;
	assert_int_equal(log->benchmarks.count, 1);
	assert_string_equal(log->benchmarks.items->name, "a b");
	assert_int_equal(log->iterations.count, 2);
	assert_near(log->iterations.items[0].ns_per_op, 1e6);
	assert_true(isnan(log->iterations.items[1].ns_per_op));
	assert_int_equal(log->warnings.count, 4);
}

static void output_past_the_limit_is_left_out(void **state)
{
	AUTO_BUFFER struct buffer text = {0};
	for (int i = 0; i < 6000; i++)
		buffer_printf(&text, "# jitscope start b%d\n|# jitscope stop 1\n|", i);
	AUTO_TRANSCRIPT transcript = transcript_of(text.data);
	assert_int_equal(transcript.log.benchmarks.count, 5000);
	assert_int_equal(transcript.log.warnings.count, 1);
	assert_non_null(strstr(transcript.log.warnings.items[0], "limit of 5000 benchmarks"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jmh_scores_become_time_per_operation),
		cmocka_unit_test(jmh_warm_up_is_left_out_and_forks_are_apart),
		cmocka_unit_test(benchmarkdotnet_gives_launches_and_its_own_results),
		cmocka_unit_test(benchmarkdotnet_names_are_the_same_in_every_run),
		cmocka_unit_test(a_benchmark_that_fails_is_named),
		cmocka_unit_test(an_async_benchmark_is_found_in_its_state_machine),
		cmocka_unit_test(jmh_tells_set_up_by_the_name_of_its_stub),
		cmocka_unit_test(markers_that_cannot_be_timed_are_left_out),
		cmocka_unit_test(output_past_the_limit_is_left_out),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
