#include "base/text.h"
#include "code/scan/shape.h"
#include "ingest/rules.h"
#include "support/scene.h"
#include "support/testing.h"

// L: add eax, edi; dec edi; jne L; ret
#define ADDS "\x01\xf8\xff\xcf\x75\xfa\xc3"
#define XORS "\x31\xf8\xff\xcf\x75\xfa\xc3"
// mov [rdi], rsi; mov rax, CONSTANT; shr rdi, 11; ret
#define BARRIER(constant) "\x48\x89\x37\x48\xb8" constant "\x48\xc1\xef\x0b\xc3"
#define PLACEHOLDER "\xf0\xf0\xf0\xf0\xf0\xf0\xf0\xf0"
#define POINTER "\x11\x22\x33\x44\x55\x7f\x00\x00"

enum {
	POOL_SIZE = 2 * MEMORY_PAGE
};

static void assert_code(const struct code *code, const uint8_t *bytes, size_t size)
{
	assert_non_null(code->bytes);
	assert_memory_equal(code->bytes, bytes, size);
}

static void live_bytes_replace_a_template(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 10, 0x1000, "f", CODE(BARRIER(PLACEHOLDER)));
	scene_reading(&s, 30, 0x1000, CODE(BARRIER(POINTER)));
	scene_sample(&s, 20, 0x1003);
	scene_finish(&s);
	const struct code *code = scene_code(&s, "f", 1);
	assert_code(code, CODE(BARRIER(POINTER)));
	assert_int_equal(code->source, BYTES_LIVE);
	assert_int_equal(code->patched_bytes, 8);
	assert_false(code->changed_while_sampled);
	scene_deinit(&s);
}

static void readings_outside_a_compilations_life_are_ignored(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_reading(&s, 5, 0x1000, CODE(XORS));
	scene_load(&s, 10, 0x1000, "f", CODE(ADDS));
	scene_load(&s, 30, 0x1000, "g", CODE(XORS));
	scene_reading(&s, 40, 0x1000, CODE(XORS "\x90"));
	scene_sample(&s, 20, 0x1000);
	scene_finish(&s);
	assert_code(scene_code(&s, "f", 1), CODE(ADDS));
	assert_int_equal(scene_code(&s, "f", 1)->source, BYTES_JITDUMP);
	scene_deinit(&s);
}

// What V8 leaves of freed code: a link of its free list, then the old bytes.
#define FREED POINTER "\xf8\xff\xcf\x75\xfa\xc3"

static void assert_only_the_dumps_code(struct scene *s, const uint8_t *bytes, size_t size)
{
	scene_finish(s);
	assert_int_equal(scene_function(s, "f")->compilation_count, 1);
	assert_code(scene_code(s, "f", 1), bytes, size);
	assert_int_equal(scene_code(s, "f", 1)->patched_bytes, 0);
	scene_deinit(s);
}

static void memory_read_after_the_last_sample_does_not_replace_the_dump(void **state)
{
	static const char *const symbols[] = {"JS:*f a.js:1:1", "f"};
	for (size_t i = 0; i < COUNT_OF(symbols); i++) {
		struct scene s;
		scene_init(&s, ARCH_X86_64);
		scene_load(&s, 10, 0x1000, symbols[i], CODE(ADDS ADDS));
		scene_reading(&s, 30, 0x1000, CODE(FREED));
		scene_reading(&s, 40, 0x1000, CODE(FREED));
		scene_sample(&s, 20, 0x1009);
		assert_only_the_dumps_code(&s, CODE(ADDS ADDS));
	}
}

static void the_last_samples_of_freed_code_stay_with_it(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 10, 0x1000, "JS:*f a.js:1:1", CODE(ADDS ADDS));
	scene_reading(&s, 20, 0x1000, CODE(ADDS ADDS));
	scene_reading(&s, 30, 0x1000, CODE(FREED));
	scene_sample(&s, 15, 0x1009);
	scene_sample(&s, 25, 0x1009);
	assert_only_the_dumps_code(&s, CODE(ADDS ADDS));
}

static void a_stale_second_page_is_not_mixed_in(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 10, 0x2000 - 7, "JS:*f a.js:1:1", CODE(ADDS ADDS));
	scene_reading(&s, 11, 0x2000, CODE(XORS));
	scene_reading(&s, 15, 0x2000 - 7, CODE(ADDS));
	scene_reading(&s, 30, 0x2000, CODE(ADDS));
	scene_sample(&s, 20, 0x2000 - 7);
	assert_only_the_dumps_code(&s, CODE(ADDS ADDS));
}

static void a_page_that_was_restored_unseen_is_not_mixed_in(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_reading(&s, 5, 0x2000, CODE(XORS));
	scene_load(&s, 10, 0x2000 - 7, "f", CODE(ADDS ADDS));
	scene_reading(&s, 15, 0x2000 - 7, CODE(ADDS));
	scene_reading(&s, 50, 0x2000, CODE(XORS));
	scene_sample(&s, 20, 0x2000 - 7);
	scene_sample(&s, 21, 0x2000);
	assert_only_the_dumps_code(&s, CODE(ADDS ADDS));
}

static void a_successor_of_the_same_shape_is_not_taken_for_a_patch(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 10, 0x1000, "f", CODE(BARRIER(PLACEHOLDER)));
	scene_reading(&s, 30, 0x1000, CODE(BARRIER(POINTER)));
	scene_load(&s, 40, 0x1000, "g", CODE(BARRIER(POINTER)));
	scene_sample(&s, 20, 0x1003);
	assert_only_the_dumps_code(&s, CODE(BARRIER(PLACEHOLDER)));
}

static void other_code_that_is_seen_to_run_replaces_the_dump(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 10, 0x1000, "f", CODE(ADDS));
	scene_reading(&s, 30, 0x1000, CODE(XORS));
	scene_sample(&s, 20, 0x1000);
	scene_sample(&s, 40, 0x1000);
	scene_finish(&s);
	assert_int_equal(scene_function(&s, "f")->compilation_count, 1);
	assert_code(scene_code(&s, "f", 1), CODE(XORS));
	scene_deinit(&s);
}

static void replaced_code_is_another_compilation_and_doubt_is_kept_apart(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_map_line(&s, 0x1000, 7, "f");
	scene_reading(&s, 10, 0x1000, CODE(ADDS));
	scene_reading(&s, 30, 0x1000, CODE(ADDS));
	scene_reading(&s, 40, 0x1000, CODE(XORS));
	for (uint64_t time_ns = 5; time_ns < 60; time_ns += 10)
		scene_sample(&s, time_ns, 0x1002);
	scene_finish(&s);
	assert_int_equal(scene_function(&s, "f")->compilation_count, 3);
	assert_code(scene_code(&s, "f", 1), CODE(ADDS));
	assert_int_equal(scene_compilation(&s, "f", 1)->samples, 3);
	assert_contains(scene_code(&s, "f", 2)->why_no_bytes, "replaced");
	assert_int_equal(scene_compilation(&s, "f", 2)->samples, 1);
	assert_code(scene_code(&s, "f", 3), CODE(XORS));
	assert_int_equal(scene_compilation(&s, "f", 3)->samples, 2);
	scene_deinit(&s);
}

static void a_patched_call_is_the_same_compilation(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 1, 0x1000, "f", CODE("\xe8\xfb\x0f\0\0" ADDS));
	scene_load(&s, 1, 0x2000, "resolver", NULL, 8);
	scene_load(&s, 1, 0x3000, "callee", NULL, 8);
	scene_reading(&s, 10, 0x1000, CODE("\xe8\xfb\x0f\0\0" ADDS));
	scene_reading(&s, 20, 0x1000, CODE("\xe8\xfb\x1f\0\0" ADDS));
	for (uint64_t time_ns = 5; time_ns < 90; time_ns += 10)
		scene_sample(&s, time_ns, 0x1005);
	scene_finish(&s);
	assert_int_equal(scene_function(&s, "f")->compilation_count, 1);
	assert_true(scene_code(&s, "f", 1)->changed_while_sampled);
	assert_string_equal(scene_target(&s, "f", 0), "callee");
	scene_deinit(&s);
}

static void freed_and_not_yet_written_memory_takes_no_samples(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_map_line(&s, 0x1000, 7, "f");
	scene_reading(&s, 10, 0x1000, CODE(""));
	scene_reading(&s, 20, 0x1000, CODE(ADDS));
	scene_reading(&s, 30, 0x1000, CODE("\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc"));
	scene_sample(&s, 15, 0x1000);
	scene_sample(&s, 25, 0x1000);
	scene_finish(&s);
	assert_int_equal(scene_function(&s, "f")->compilation_count, 1);
	assert_code(scene_code(&s, "f", 1), CODE(ADDS));
	scene_deinit(&s);
}

static void a_method_that_hotspot_edited_is_the_same_compilation(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	// cmp dword [r15 + 0x20], GUARD
	scene_load(&s, 1, 0x1000, "int A.f()[C2]", CODE("\x41\x81\x7f\x20\1\0\0\0" ADDS));
	scene_reading(&s, 10, 0x1000, CODE("\x41\x81\x7f\x20\1\0\0\0" ADDS));
	scene_reading(&s, 20, 0x1000, CODE("\x41\x81\x7f\x20\2\0\0\0" ADDS));
	for (uint64_t time_ns = 5; time_ns < 60; time_ns += 10)
		scene_sample(&s, time_ns, 0x1008);
	scene_finish(&s);
	assert_int_equal(scene_function(&s, "A.f")->compilation_count, 1);
	assert_true(scene_code(&s, "A.f", 1)->changed_while_sampled);
	scene_deinit(&s);
}

// mov [rsp - 0x14000], eax
#define STACK_PROBE "\x89\x84\x24\x00\xc0\xfe\xff"

static void a_method_that_hotspot_retired_is_shown_as_it_ran(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 1, 0x1000, "int A.f()[C1]", CODE(STACK_PROBE ADDS));
	scene_sample(&s, 5, 0x1007);
	scene_reading(&s, 10, 0x1000, CODE("\xe9\x11\x22\x33\x00\xfe\xff" ADDS));
	scene_finish(&s);
	assert_code(scene_code(&s, "A.f", 1), CODE(STACK_PROBE ADDS));
	scene_deinit(&s);
}

static void code_that_v8_wiped_is_not_another_compilation(void **state)
{
	for (int has_dump = 0; has_dump < 2; has_dump++) {
		struct scene s;
		scene_init(&s, ARCH_X86_64);
		if (has_dump)
			scene_load(&s, 1, 0x1000, "JS:*f a.js:1:1", CODE(ADDS ADDS ADDS));
		else
			scene_map_line(&s, 0x1000, 21, "JS:*f a.js:1:1");
		scene_reading(&s, 10, 0x1000, CODE(ADDS ADDS ADDS));
		scene_reading(
			&s, 20, 0x1000,
			CODE("\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc" ADDS));
		for (uint64_t time_ns = 5; time_ns < 60; time_ns += 10)
			scene_sample(&s, time_ns, 0x100e);
		scene_finish(&s);
		assert_int_equal(scene_function(&s, "f")->compilation_count, 1);
		assert_code(scene_code(&s, "f", 1), CODE(ADDS ADDS ADDS));
		scene_deinit(&s);
	}
}

static void code_that_runs_before_its_record_is_known_by_its_bytes(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 1, 0x1000, "old", CODE(ADDS));
	scene_load(&s, 50, 0x1000, "new", CODE(XORS));
	scene_reading(&s, 10, 0x1000, CODE(ADDS));
	scene_reading(&s, 20, 0x1000, CODE(XORS));
	scene_reading(&s, 60, 0x1000, CODE(XORS));
	scene_sample(&s, 5, 0x1002);
	scene_sample(&s, 30, 0x1002);
	scene_sample(&s, 40, 0x1000);
	scene_finish(&s);
	assert_int_equal(scene_function(&s, "old")->samples, 1);
	assert_int_equal(scene_function(&s, "new")->samples, 2);
	scene_deinit(&s);
}

static void undescribed_memory_is_split_into_routines(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_mapping(&s, 1, 0x1000, 0x1000, "//anon");
	// The second has a return in its middle, which a branch skips.
	scene_reading(&s, 10, 0x1103, CODE(ADDS "\x90\x90\x74\x01\xc3" XORS "\xcc\xcc" XORS));
	scene_sample(&s, 5, 0x1103 + 14);
	scene_sample(&s, 6, 0x1103 + 9);
	scene_sample(&s, 7, 0x1103 + 2);
	scene_sample(&s, 8, 0x1800);
	struct profile *profile = scene_finish(&s);
	assert_int_equal(profile->function_count, 3);
	assert_true(starts_with(profile_function(profile, 0)->id.name, "jit_code_"));
	assert_int_equal(profile_compilation(profile, 0)->address, 0x1103 + 9);
	assert_int_equal(profile_compilation(profile, 0)->size, 10);
	assert_code(profile_code(profile, 1), CODE(ADDS));
	assert_int_equal(profile_compilation(profile, 1)->size, 7);
	assert_int_equal(scene_function(&s, "[unknown JIT code]")->samples, 1);
	scene_deinit(&s);
}

static void a_luajit_trace_is_named_by_the_number_that_it_stores(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_mapping(&s, 1, 0x1000, 0x1000, "//anon");
	// Two stray bytes, then mov dword [r14 - 0xec8], 7
	scene_reading(&s, 10, 0x1801, CODE("\xfe\0\x41\xc7\x86\x38\xf1\xff\xff\7\0\0\0" ADDS));
	scene_sample(&s, 5, 0x1801 + 15);
	scene_finish(&s);
	assert_int_equal(scene_compilation(&s, "TRACE_7", 1)->address, 0x1803);
	scene_deinit(&s);
}

static void a_long_jump_joins_a_loop_but_not_another_routine(void **state)
{
	for (uint32_t is_loop = 0; is_loop < 2; is_loop++) {
		// jmp L; cld, 299 times; cld or ret; L: ret
		uint8_t bytes[306] = {0xe9, 300 % 256, 300 / 256};
		memset(bytes + 5, 0xfc, 300);
		memset(bytes + 304 + is_loop, 0xc3, 2 - is_loop);
		struct scene s;
		scene_init(&s, ARCH_X86_64);
		scene_reading(&s, 10, 0x1000, bytes, sizeof(bytes));
		scene_sample(&s, 5, 0x1000);
		assert_int_equal(profile_compilation(scene_finish(&s), 0)->size, is_loop ? 306 : 5);
		scene_deinit(&s);
	}
}

static void a_moved_pointer_in_an_arm64_pool_is_no_new_code(void **state)
{
	// ldr x0, .+8; ret; and the pointer, whose halves decode as other instructions each time.
	struct code_span code = {
		ARCH_ARM64, CODE("\x40\0\0\x58\xc0\x03\x5f\xd6\x01\x04\0\x91\xa3\x0d\0\0"), 0x1000};
	const char *moved = "\x40\0\0\x58\xc0\x03\x5f\xd6\x41\x00\x40\xf9\x4e\x2a\0\0";
	const char *other = "\x40\0\0\x58\x01\x04\0\x91\x01\x04\0\x91\xa3\x0d\0\0";
	assert_int_equal(code_is_same_stream(code, (const uint8_t *)moved),
	                 code_can_decode(ARCH_ARM64));
	assert_false(code_is_same_stream(code, (const uint8_t *)other));
}

static const char *name_in(const char *program, enum arch arch, const uint8_t *bytes, size_t size)
{
	struct found_routine routine = {{arch, bytes, size, 0x1000}, NULL, "", program};
	CLEANUP(arena_deinit) struct arena arena = {0};
	return rules_name_routine(&routine, &arena).name;
}

static void a_slot_of_the_jvms_inline_cache_buffer_is_named(void **state)
{
	// movabs rax, class; jmp. Then ldr x9, class; b.
#define X86_SLOT CODE("\x48\xb8\x08\x10\0\0\x08\0\0\0\xe9\0\x10\0\0")
#define ARM64_SLOT CODE("\x89\0\0\x58\0\x04\0\x14")
	assert_string_equal(name_in("java", ARCH_X86_64, X86_SLOT), "InlineCacheBuffer");
	assert_null(name_in("luajit", ARCH_X86_64, X86_SLOT));
	if (code_can_decode(ARCH_ARM64))
		assert_string_equal(name_in("java", ARCH_ARM64, ARM64_SLOT), "InlineCacheBuffer");
}

static void the_barrier_that_ran_is_cut_from_its_record(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 1, 0x1000, "stub InitThreadManagerPerfMapData<JIT_CopiedWriteBarriers>",
	           CODE("\xc3" BARRIER(PLACEHOLDER) BARRIER(PLACEHOLDER)));
	scene_load(&s, 1, 0x2000, "store", CODE("\xe8\xfc\xef\xff\xff\xc3"));
	scene_reading(&s, 10, 0x1000, CODE("\xc3" BARRIER(POINTER) BARRIER(PLACEHOLDER)));
	scene_stack(&s, 5, 0x1004, CALLERS(0x2005));
	scene_finish(&s);
	assert_int_equal(s.profile->function_count, 2);
	assert_int_equal(scene_compilation(&s, "JIT_WriteBarrier", 1)->size, 18);
	assert_code(scene_code(&s, "JIT_WriteBarrier", 1), CODE(BARRIER(POINTER)));
	assert_int_equal(scene_code(&s, "JIT_WriteBarrier", 1)->patched_bytes, 8);
	assert_string_equal(scene_target(&s, "store", 0), "JIT_WriteBarrier");
	scene_deinit(&s);
}

static void a_page_that_changes_often_is_rebuilt_exactly(void **state)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_reading(&s, 1, 0x1000, CODE(""));
	for (uint64_t i = 0; i < 200; i++) {
		scene_map_line(&s, 0x1000 + 16 * i, 7, "f");
		s.sink->memory(s.sink,
		               &(struct memory_event){10 + i, SCENE_PID, 0x1000 + 16 * i, 7,
		                                      (const uint8_t *)(i % 2 ? XORS : ADDS)});
	}
	for (uint64_t i = 0; i < 200; i++)
		scene_sample(&s, 1000, 0x1000 + 16 * i);
	scene_finish(&s);
	for (uint32_t i = 0; i < 200; i++)
		assert_memory_equal(scene_code(&s, "f", i + 1)->bytes, i % 2 ? XORS : ADDS, 7);
	scene_deinit(&s);
}

static void play_random_event(struct scene *scene, uint64_t *seed, uint64_t time_ns,
                              const uint8_t *pool)
{
	static const char *const symbols[] = {"f", "JS:*g a.js:1:1", "stub A<FixupPrecode>",
	                                      "stub A<JIT_CopiedWriteBarriers>"};
	const char *symbol = symbols[random_below(seed, COUNT_OF(symbols))];
	const uint8_t *bytes = pool + random_below(seed, POOL_SIZE - MEMORY_PAGE);
	uint64_t address = 0x1e00 + random_below(seed, 0x400), size = random_below(seed, 300);
	scene->pid = SCENE_PID + random_below(seed, 2);
	uint32_t kind = random_below(seed, 20);
	if (kind < 4)
		scene_load(scene, time_ns, address, symbol, kind ? bytes : NULL, size);
	else if (kind == 4)
		scene_map_line(scene, address, size, symbol);
	else if (kind == 5)
		scene_fork(scene, time_ns, 2 * SCENE_PID + 1 - scene->pid);
	else if (kind == 6)
		scene_mapping(scene, time_ns, address, size, size % 2 ? "//anon" : "/no/libz.so");
	else if (kind == 7)
		scene->sink->code_move(scene->sink,
		                       &(struct code_move_event){time_ns, scene->pid, address,
		                                                 address + 64, size});
	else if (kind < 12)
		scene_reading(scene, time_ns, address - address % MEMORY_PAGE, bytes, MEMORY_PAGE);
	else
		scene->sink->memory(scene->sink,
		                    &(struct memory_event){time_ns, scene->pid, address,
		                                           (uint32_t)size % 24, bytes});
}

static void assert_within_bounds(struct profile *profile)
{
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		uint32_t size = profile_compilation(profile, id)->size;
		const struct code *code = profile_code(profile, id);
		assert_true(code->bytes || code->why_no_bytes);
		for (size_t i = 0; i < code->hit_count; i++)
			assert_in_range(code->hits[i].offset, 0, size ? size - 1 : 0);
		for (size_t i = 0; i < code->target_count; i++)
			assert_in_range(code->targets[i].offset, 0, size - 1);
	}
}

static void random_events_leave_every_offset_inside_its_code(void **state)
{
	static const uint8_t common[] = {0x00, 0xcc, 0xe8, 0xe9, 0xff,
	                                 0x25, 0x48, 0xb8, 0xc3, 0x55};
	uint8_t pool[POOL_SIZE];
	for (uint64_t round = 1; round <= 150; round++) {
		uint64_t seed = round;
		for (size_t i = 0; i < sizeof(pool); i++)
			pool[i] = random_below(&seed, 4)
			                  ? common[random_below(&seed, 1 + round % 10)]
			                  : (uint8_t)random_next(&seed);
		struct scene s;
		scene_init(&s, round % 8 ? ARCH_X86_64 : ARCH_ARM64);
		for (uint64_t time_ns = 0; time_ns < 400; time_ns += 10)
			play_random_event(&s, &seed, time_ns, pool);
		for (int i = 0; i < 100; i++) {
			uint64_t words[] = {0x1e00 + random_below(&seed, 0x400),
			                    0x1e00 + random_below(&seed, 0x400)};
			s.sink->sample(s.sink, &(struct sample_event){
						       .time_ns = random_below(&seed, 450),
						       .pid = SCENE_PID + i % 2,
						       .ip = 0x1e00 + random_below(&seed, 0x400),
						       .callers = words,
						       .caller_count = 1});
		}
		assert_within_bounds(scene_finish(&s));
		scene_deinit(&s);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(live_bytes_replace_a_template),
		cmocka_unit_test(readings_outside_a_compilations_life_are_ignored),
		cmocka_unit_test(memory_read_after_the_last_sample_does_not_replace_the_dump),
		cmocka_unit_test(the_last_samples_of_freed_code_stay_with_it),
		cmocka_unit_test(a_stale_second_page_is_not_mixed_in),
		cmocka_unit_test(a_page_that_was_restored_unseen_is_not_mixed_in),
		cmocka_unit_test(a_successor_of_the_same_shape_is_not_taken_for_a_patch),
		cmocka_unit_test(other_code_that_is_seen_to_run_replaces_the_dump),
		cmocka_unit_test(replaced_code_is_another_compilation_and_doubt_is_kept_apart),
		cmocka_unit_test(a_patched_call_is_the_same_compilation),
		cmocka_unit_test(freed_and_not_yet_written_memory_takes_no_samples),
		cmocka_unit_test(a_method_that_hotspot_retired_is_shown_as_it_ran),
		cmocka_unit_test(a_method_that_hotspot_edited_is_the_same_compilation),
		cmocka_unit_test(code_that_v8_wiped_is_not_another_compilation),
		cmocka_unit_test(code_that_runs_before_its_record_is_known_by_its_bytes),
		cmocka_unit_test(undescribed_memory_is_split_into_routines),
		cmocka_unit_test(a_luajit_trace_is_named_by_the_number_that_it_stores),
		cmocka_unit_test(random_events_leave_every_offset_inside_its_code),
		cmocka_unit_test(a_long_jump_joins_a_loop_but_not_another_routine),
		cmocka_unit_test(a_moved_pointer_in_an_arm64_pool_is_no_new_code),
		cmocka_unit_test(a_slot_of_the_jvms_inline_cache_buffer_is_named),
		cmocka_unit_test(the_barrier_that_ran_is_cut_from_its_record),
		cmocka_unit_test(a_page_that_changes_often_is_rebuilt_exactly),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
