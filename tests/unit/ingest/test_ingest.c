#include "support/scene.h"
#include "support/testing.h"

#define TIER0 "void [a] A::Run()[QuickJitted]"
#define OSR "void [a] A::Run()[OptimizedTier1OSR]"

static int64_t samples_of(struct scene *scene, const char *name)
{
	const struct function *function = scene_function(scene, name);
	return function ? function->samples : 0;
}

static void a_reused_address_goes_by_time(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 300, 0x1000, "f", NULL, 0x20);
	scene_load(&s, 100, 0x1000, "f", NULL, 0x40);
	scene_load(&s, 200, 0x1000, "g", NULL, 0x40);
	scene_load(&s, 250, 0x5000, "f", NULL, 0x40);
	scene_load(&s, 250, 0x6000, "never sampled", NULL, 0x40);
	const uint64_t times[] = {350, 150, 299, 300, 199, 200, 301};
	for (size_t i = 0; i < COUNT_OF(times); i++)
		scene_sample(&s, times[i], 0x1008);
	scene_finish(&s);
	assert_int_equal(samples_of(&s, "g"), 2);
	assert_int_equal(scene_compilation(&s, "f", 1)->samples, 2);
	assert_int_equal(scene_compilation(&s, "f", 1)->end_ns, 200);
	assert_int_equal(scene_compilation(&s, "f", 2)->samples, 0);
	assert_int_equal(scene_compilation(&s, "f", 3)->samples, 3);
	assert_int_equal(scene_compilation(&s, "f", 3)->end_ns, 0);
	assert_int_equal(scene_code(&s, "f", 3)->hits[0].offset, 8);
	assert_null(scene_function(&s, "never sampled"));
	scene_deinit(&s);
}

static void moved_code_stays_one_compilation(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 100, 0x1000, "f", NULL, 0x40);
	s.sink->code_move(s.sink, &(struct code_move_event){300, SCENE_PID, 0x2000, 0x2020, 0x40});
	s.sink->code_move(s.sink, &(struct code_move_event){200, SCENE_PID, 0x1000, 0x2000, 0x40});
	scene_sample(&s, 150, 0x1004);
	scene_sample(&s, 250, 0x2004);
	scene_sample(&s, 350, 0x2024);
	scene_sample(&s, 250, 0x1004);
	scene_finish(&s);
	const struct code *code = scene_code(&s, "f", 1);
	assert_int_equal(code->hit_count, 1);
	assert_int_equal(code->hits[0].samples, 3);
	assert_int_equal(scene_compilation(&s, "f", 1)->end_ns, 0);
	assert_int_equal(samples_of(&s, "[unknown]"), 1);
	scene_deinit(&s);
}

static void a_child_inherits_as_of_the_fork_until_it_execs(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 100, 0x1000, "old", NULL, 0x40);
	scene_load(&s, 300, 0x1000, "new", NULL, 0x40);
	scene_fork(&s, 200, 11);
	scene_fork(&s, 700, 11);
	s.pid = 11;
	scene_fork(&s, 350, 12);
	scene_exec(&s, 500);
	scene_sample(&s, 400, 0x1000);
	scene_sample(&s, 600, 0x1000);
	scene_sample(&s, 800, 0x1000);
	s.pid = 12;
	scene_sample(&s, 900, 0x1000);
	scene_finish(&s);
	assert_int_equal(samples_of(&s, "old"), 2);
	assert_int_equal(samples_of(&s, "[unknown]"), 1);
	assert_int_equal(samples_of(&s, "new"), 1);
	scene_deinit(&s);
}

static void a_long_chain_of_forks_still_sees_the_first_parent(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 1, 0x1000, "f", NULL, 0x40);
	for (; s.pid < 20000; s.pid++)
		scene_fork(&s, s.pid, s.pid + 1);
	for (; s.pid > SCENE_PID; s.pid--)
		scene_sample(&s, 30000, 0x1000);
	scene_finish(&s);
	assert_int_equal(samples_of(&s, "f"), 20000 - SCENE_PID);
	scene_deinit(&s);
}

static void a_late_load_and_a_later_anonymous_mapping_keep_the_name(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_mapping(&s, 10, 0x1000, 0x1000, "/memfd:doublemapper (deleted)");
	scene_load(&s, 100, 0x1000, "f", NULL, 0x40);
	scene_mapping(&s, 200, 0, 0x9000, "//anon");
	scene_mapping(&s, 300, 0, 0x9000, "/no/such/code-cache");
	scene_mapping(&s, 400, 0, 0x9000, "/no/such/libz.so.1");
	for (uint64_t time_ns = 50; time_ns < 500; time_ns += 100)
		scene_sample(&s, time_ns, 0x1000);
	scene_finish(&s);
	assert_int_equal(samples_of(&s, "f"), 4);
	assert_int_equal(samples_of(&s, "[unknown in libz.so.1]"), 1);
	assert_contains(scene_warnings(&s),
	                "no names for 1 sample in native code: /no/such/libz.so.1");
	scene_deinit(&s);
}

static void a_map_fills_in_where_the_dump_is_silent(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_mapping(&s, 1, 0, 0x9000, "//anon");
	scene_load(&s, 10, 0x3000, "both", CODE("\x90\xc3"));
	scene_map_line(&s, 0x3000, 2, "both");
	scene_map_line(&s, 0x1000, 0x40, "a");
	scene_map_line(&s, 0x1020, 0x40, "b");
	scene_map_line(&s, 0x1020, 0x40, "b");
	const uint64_t addresses[] = {0x3000, 0x1010, 0x1030, 0x1050, 0x1060};
	for (size_t i = 0; i < COUNT_OF(addresses); i++)
		scene_sample(&s, 20, addresses[i]);
	scene_finish(&s);
	assert_int_equal(scene_function(&s, "both")->compilation_count, 1);
	assert_int_equal(scene_code(&s, "both", 1)->source, BYTES_JITDUMP);
	assert_int_equal(samples_of(&s, "a"), 1);
	assert_int_equal(samples_of(&s, "b"), 2);
	assert_int_equal(scene_function(&s, "b")->compilation_count, 1);
	assert_int_equal(samples_of(&s, "[unknown JIT code]"), 1);
	assert_contains(scene_warnings(&s), "1 sample is ambiguous");
	assert_contains(scene_code(&s, "a", 1)->why_no_bytes, "jitscope record");
	scene_deinit(&s);
}

static void a_repeated_stack_follows_replaced_callers(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 1, 0x1000, "first", NULL, 0x10);
	scene_load(&s, 50, 0x1000, "second", NULL, 0x10);
	scene_load(&s, 1, 0x1010, "leaf", NULL, 0x10);
	// A call that ends its function returns to the first byte of the next.
	for (uint64_t time_ns = 10; time_ns < 80; time_ns += 10)
		scene_stack(&s, time_ns, 0x1014, CALLERS(0x1010));
	scene_finish(&s);
	assert_int_equal(scene_function(&s, "first")->total_samples, 4);
	assert_int_equal(scene_function(&s, "second")->total_samples, 3);
	assert_int_equal(scene_code(&s, "second", 1)->callees[0].offset, 0xf);
	scene_deinit(&s);
}

static void an_osr_frame_replaces_its_own_tier0_frame(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 1, 0x1000, "main", NULL, 0x40);
	scene_load(&s, 2, 0x2000, TIER0, NULL, 0x40);
	scene_load(&s, 3, 0x3000, OSR, NULL, 0x40);
	scene_stack(&s, 10, 0x3008, CALLERS(0x2010, 0x1010));
	scene_finish(&s);
	assert_int_equal(scene_compilation(&s, "A::Run", 1)->total_samples, 0);
	assert_int_equal(scene_code(&s, "main", 1)->callees[0].callee,
	                 scene_function(&s, "A::Run")->first_compilation + 1);
	scene_deinit(&s);
}

static void kernel_samples_keep_their_user_stack(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	s.sink->counter(s.sink, &(struct counter_event){"cycles", 0, -1, .number = 1});
	scene_load(&s, 1, 0x1000, "f", NULL, 0x40);
	scene_sample(&s, 5, 0x1000);
	const uint64_t callers[] = {0xffffffff81000200, 0x1000};
	s.sink->sample(s.sink, &(struct sample_event){10, 1, SCENE_PID, SCENE_PID, 1,
	                                              0xffffffff81000100, true, callers, 2, 1});
	scene_finish(&s);
	assert_int_equal(samples_of(&s, "[kernel]"), 1);
	assert_int_equal(scene_function(&s, "f")->total_samples, 2);
	assert_int_equal(s.profile->events.items[1].samples, 1);
	scene_deinit(&s);
}

static void threads_inherit_names(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	s.sink->task(s.sink, &(struct task_event){TASK_NAME, 30, 11, 11, .name = "worker"});
	scene_exec(&s, 10);
	scene_fork(&s, 20, 11);
	scene_fork(&s, 20, 12);
	for (s.pid = 11; s.pid <= 12; s.pid++)
		scene_sample(&s, 40, 0x1000);
	const struct thread *threads = scene_finish(&s)->threads.items;
	assert_string_equal(threads[0].name, "worker");
	assert_string_equal(threads[1].name, "program");
	scene_deinit(&s);
}

static void sample_with_link_register(struct scene *scene, uint64_t ip, uint64_t link)
{
	const uint64_t callers[] = {0x1010};
	const struct user_state user = {.registers[30] = link, .known_registers = 1U << 30};
	scene->sink->sample(scene->sink, &(struct sample_event){.time_ns = 10,
	                                                        .pid = SCENE_PID,
	                                                        .ip = ip,
	                                                        .callers = callers,
	                                                        .caller_count = 1,
	                                                        .user = &user});
}

static void the_link_register_names_a_skipped_caller(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_ARM64);
	scene_mapping(&s, 1, 0, 0x9000, "//anon");
	scene_load(&s, 1, 0x1000, "main", NULL, 0x40);
	scene_load(&s, 1, 0x2000, "caller", CODE("\x00\x04\x00\x94\xc0\x03\x5f\xd6"));
	// stp x29, x30, [sp, #-16]!; mov x29, sp; nop; ldp x29, x30, [sp], #16; ret
	scene_load(&s, 1, 0x3000, "framed",
	           CODE("\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x1f\x20\x03\xd5\xfd\x7b\xc1\xa8"
	                "\xc0\x03\x5f\xd6"));
	for (uint64_t ip = 0x3000; ip < 0x3014; ip += 4)
		sample_with_link_register(&s, ip, 0x2004);
	scene_finish(&s);
	assert_int_equal(scene_function(&s, "caller")->total_samples, 3);
	scene_deinit(&s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reused_address_goes_by_time),
		cmocka_unit_test(moved_code_stays_one_compilation),
		cmocka_unit_test(a_child_inherits_as_of_the_fork_until_it_execs),
		cmocka_unit_test(a_long_chain_of_forks_still_sees_the_first_parent),
		cmocka_unit_test(a_late_load_and_a_later_anonymous_mapping_keep_the_name),
		cmocka_unit_test(a_map_fills_in_where_the_dump_is_silent),
		cmocka_unit_test(a_repeated_stack_follows_replaced_callers),
		cmocka_unit_test(an_osr_frame_replaces_its_own_tier0_frame),
		cmocka_unit_test(kernel_samples_keep_their_user_stack),
		cmocka_unit_test(threads_inherit_names),
		cmocka_unit_test(the_link_register_names_a_skipped_caller),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
