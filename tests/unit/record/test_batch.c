#include "base/clock.h"
#include "record/batch.h"
#include "record/process/proc.h"
#include "record/sampler/perf_records.h"
#include "support/testing.h"

enum {
	DUMPING_PID = 10,
	PLAIN_PID = 11,
};

struct bench {
	struct batch batch;
	struct live_memory *live;
};

static void add_samples(struct bench *bench, uint32_t pid, int count)
{
	struct sample_record sample = {{PERF_RECORD_SAMPLE, .size = sizeof(sample)}, .pid = pid};
	while (count--)
		buffer_append(&bench->batch.records, &sample, sizeof(sample));
}

static bool can_wait(struct bench *bench, uint64_t now_ms)
{
	return batch_can_wait(&bench->batch, bench->live, now_ms * NS_PER_MS);
}

// Afterwards, fewer than 100 samples can wait.
static void bench_init(struct bench *bench)
{
	*bench = (struct bench){.live = live_memory_create(NULL, NULL)};
	live_memory_note_mapping(bench->live, &(struct mapping_event){.pid = DUMPING_PID,
	                                                              .path = "/tmp/jit-10.dump"});
	add_samples(bench, DUMPING_PID, 6400);
	assert_false(can_wait(bench, 0));
	batch_clear(&bench->batch);
}

static void bench_deinit(struct bench *bench)
{
	buffer_deinit(&bench->batch.records);
	live_memory_destroy(bench->live);
}

static void a_small_share_of_the_samples_waits(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	assert_false(can_wait(&bench, 0));
	add_samples(&bench, DUMPING_PID, 99);
	assert_true(can_wait(&bench, 10));
	add_samples(&bench, DUMPING_PID, 1);
	assert_false(can_wait(&bench, 20));
}

static void nothing_waits_long(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	add_samples(&bench, DUMPING_PID, 1);
	assert_true(can_wait(&bench, 1000));
	assert_true(can_wait(&bench, 1030));
	assert_false(can_wait(&bench, 1040));
}

static void code_without_a_jitdump_is_read_at_once(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	add_samples(&bench, PLAIN_PID, 1);
	add_samples(&bench, DUMPING_PID, 1);
	assert_false(can_wait(&bench, 0));
}

static void a_mapped_file_is_opened_at_once(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	struct record_trailer task = {.pid = DUMPING_PID};
	records_add_mapping(&bench.batch.records, task, &(struct proc_mapping){.path = "//anon"});
	assert_true(can_wait(&bench, 0));
	records_add_mapping(&bench.batch.records, task, &(struct proc_mapping){.path = "/a.so"});
	assert_false(can_wait(&bench, 0));
}

static void a_new_program_may_be_brief(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	records_add_name(&bench.batch.records, (struct record_trailer){.pid = DUMPING_PID}, "node",
	                 true);
	assert_false(can_wait(&bench, 0));
	batch_clear(&bench.batch);
	add_samples(&bench, DUMPING_PID, 1);
	assert_false(can_wait(&bench, 10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_small_share_of_the_samples_waits),
		cmocka_unit_test(nothing_waits_long),
		cmocka_unit_test(code_without_a_jitdump_is_read_at_once),
		cmocka_unit_test(a_mapped_file_is_opened_at_once),
		cmocka_unit_test(a_new_program_may_be_brief),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
