#include "model/builder/profile_builder.h"
#include "support/testing.h"

static uint32_t add_compilation(struct profile_builder *builder, const char *name, uint64_t load_ns)
{
	struct compilation compilation = compilation_unknown(
		profile_builder_function(builder, &(struct function_name){.name = name}), name);
	compilation.load_ns = load_ns;
	return profile_builder_compilation(builder, &compilation);
}

static void add_samples(struct profile_builder *builder, uint32_t frame, unsigned count)
{
	if (!builder->profile->events.count)
		vec_push(&builder->profile->events, (struct sampled_event){.name = "cpu-clock"});
	struct sample sample = {.frame = frame, .thread = profile_builder_thread(builder, 1, 1)};
	for (sample.time_ns = 1; sample.time_ns <= count; sample.time_ns++)
		profile_builder_sample(builder, &sample);
}

static void functions_sort_by_heat_and_compilations_by_load(void **state)
{
	struct profile_builder builder;
	profile_builder_init(&builder, "test");
	uint32_t cold = add_compilation(&builder, "cold", 1);
	uint32_t last = add_compilation(&builder, "hot", 30);
	add_compilation(&builder, "hot", 10);
	uint32_t middle = add_compilation(&builder, "hot", 20);
	add_samples(&builder, profile_builder_frame(&builder, NO_ID, cold, 0), 4);
	add_samples(&builder, profile_builder_frame(&builder, NO_ID, last, 0), 2);
	add_samples(&builder, profile_builder_frame(&builder, NO_ID, middle, 8), 3);
	AUTO_PROFILE struct profile *profile = profile_builder_finish(&builder, NULL);

	assert_int_equal(profile->samples, 9);
	assert_string_equal(profile_function(profile, 0)->id.name, "hot");
	assert_int_equal(profile_function(profile, 0)->total_samples, UNKNOWN_COUNT);
	uint32_t hottest = profile_hottest_compilation(profile, 0);
	assert_int_equal(profile_compilation(profile, hottest)->index, 2);
	const struct code *code = profile_code(profile, hottest);
	assert_int_equal(code->hit_count, 1);
	assert_int_equal(code->hits[0].offset, 8);
	assert_int_equal(code->hits[0].samples, 3);
}

static void recursion_counts_a_sample_once(void **state)
{
	struct profile_builder builder;
	profile_builder_init(&builder, "test");
	builder.profile->has_stacks = true;
	uint32_t slow = add_compilation(&builder, "walk", 1),
		 fast = add_compilation(&builder, "walk", 2);
	uint32_t frame = profile_builder_frame(&builder, NO_ID, slow, 4);
	for (int depth = 0; depth < 3; depth++) {
		add_samples(&builder, profile_builder_frame(&builder, frame, fast, 0), 5);
		frame = profile_builder_frame(&builder, frame, fast, 20);
	}
	AUTO_PROFILE struct profile *profile = profile_builder_finish(&builder, NULL);

	assert_int_equal(profile_function(profile, 0)->total_samples, 15);
	assert_int_equal(profile_compilation(profile, 1)->total_samples, 15);
	const struct code *code = profile_code(profile, 1);
	assert_int_equal(code->hits[0].samples, 15);
	assert_int_equal(code->callee_count, 1);
	assert_int_equal(code->callees[0].samples, 10);
}

static void add_time(const struct sample *sample, void *total)
{
	*(uint64_t *)total += sample->time_ns;
}

static void samples_come_back_across_blocks(void **state)
{
	struct profile_builder builder;
	profile_builder_init(&builder, "test");
	uint64_t count = SAMPLES_PER_BLOCK * 2 + 7, total = 0;
	uint32_t compilation = add_compilation(&builder, "f", 0);
	add_samples(&builder, profile_builder_frame(&builder, NO_ID, compilation, 0),
	            (unsigned)count);
	AUTO_PROFILE struct profile *profile = profile_builder_finish(&builder, NULL);

	profile_each_sample(profile, add_time, &total);
	assert_ok(profile_check(profile));
	assert_int_equal(total, count * (count + 1) / 2);

	((uint8_t *)profile->sample_log.blocks.items[1].data)[12] ^= 1;
	profile_each_sample(profile, add_time, &total);
	assert_error(profile_check(profile), "sample block 1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_sort_by_heat_and_compilations_by_load),
		cmocka_unit_test(recursion_counts_a_sample_once),
		cmocka_unit_test(samples_come_back_across_blocks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
