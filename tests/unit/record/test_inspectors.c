// Toy inspectors, on replayed memory and in a worker that reads this very process.
#include "base/text.h"
#include "record/inspect/live_target.h"
#include "record/inspect/replay.h"
#include "record/inspect/schedule.h"
#include "record/process/proc.h"
#include "support/testing.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define AUTO_FACTS CLEANUP(facts_deinit)

static void *open_toy(struct target *target)
{
	return target;
}

static const char *describe_rights(struct arena *arena)
{
	AUTO_BUFFER struct buffer status = {0};
	proc_read(&status, "/proc/self/status");
	return arena_printf(arena, "uid %u, capabilities %llx.", geteuid(),
	                    strtoull(strstr(status.data, "CapPrm:") + strlen("CapPrm:"), NULL, 16));
}

// Code that begins with `movabs rax, POINTER` points at a word, which points at a class's name.
static void inspect_toy(void *state, const struct inspected_code *code, struct fact_list *facts)
{
	if (!strcmp(code->symbol, "crashes"))
		raise(SIGSEGV);
	while (!strcmp(code->symbol, "hangs"))
		pause();
	if (!strcmp(code->symbol, "rights"))
		facts_name_function(facts, describe_rights(&facts->arena));
	struct target *target = state;
	size_t mark = target_mark(target);
	uint64_t object = target_number(target, code->address + 2, sizeof(uint64_t));
	char name[32];
	if (target_text(target, target_number(target, object, sizeof(uint64_t)), name,
	                sizeof(name)) &&
	    target_unchanged_since(target, mark))
		facts_add_reference(facts, (struct reference){0, REFERENCE_OBJECT, 1, name});
}

static const struct inspector toy = {.open = open_toy, .inspect = inspect_toy};

#define SAVED \
	"arch x86-64\n" \
	"code 1000 b f\n" \
	"memory 1000 48b80020000000000000c3\n" \
	"memory 2000 0030000000000000\n" \
	"memory 3000 436972636c6500\n"

static struct fact_list replayed(const char *text, const char *symbol)
{
	struct target *target = NULL;
	struct fact_list facts = {0};
	assert_ok(replay_open(text, &target));
	assert_true(replay_inspect(target, &toy, symbol, &facts));
	target_destroy(target);
	return facts;
}

static void a_replay_names_an_object_unless_it_moved(void **state)
{
	AUTO_FACTS struct fact_list still = replayed(SAVED, "f");
	assert_int_equal(still.references.count, 1);
	assert_string_equal(still.references.items[0].name, "Circle");
	AUTO_FACTS struct fact_list moved = replayed(SAVED "later 1003 28\n", "f");
	assert_int_equal(moved.references.count, 0);
	struct target *target = NULL;
	assert_error(replay_open(SAVED "memory 4000 1\n", &target), "line 6");
}

static void strings_are_cut_short_and_escaped(void **state)
{
	AUTO_FACTS struct fact_list facts = {0};
	char first[100], second[100];
	memset(first, 'a', sizeof(first));
	memcpy(second, first, sizeof(first));
	second[99] = 'b';
	facts_add_string(&facts, 0, 1, "\"\xe9\n\x1b\0", 5, 1);
	facts_add_string(&facts, 0, 1, (uint16_t[]){0xd83d, 0xde00, 0xd800, 0x202e}, 4, 2);
	facts_add_string(&facts, 0, 1, "", 0, 1);
	facts_add_string(&facts, 0, 1, first, sizeof(first), 1);
	facts_add_string(&facts, 0, 1, second, sizeof(second), 1);
	const struct reference *strings = facts.references.items;
	assert_string_equal(strings[0].name, "\\\"é\\n\\x1b\\u0000");
	assert_string_equal(strings[1].name, "😀\\ud800\\u202e");
	assert_string_equal(strings[2].name, "");
	assert_int_equal(strspn(strings[3].name, "a"), MAX_STRING_CHARACTERS);
	assert_string_not_equal(strings[3].name, strings[4].name);
}

static void a_live_target_has_its_modules_symbols(void **state)
{
	CLEANUP(process_access_close) struct process_access access;
	assert_true(process_access_open(&access, getpid()));
	struct target *target = live_target_create(&access);
	const struct target_module *program = target_module(target, "test_insp*");
	assert_non_null(program);
	assert_int_equal(target_symbol(target, program, "inspect_toy"), (uintptr_t)inspect_toy);
	assert_int_equal(target_symbol(target, program, "no_such_symbol"), 0);
	assert_string_equal(target_symbol_at(target, (uintptr_t)open_toy), "open_toy");
	assert_ptr_equal(target_module_at(target, (uintptr_t)&toy), program);
	assert_null(target_module(target, "libabsent.so"));
	uint8_t byte;
	assert_false(target_read(target, 8, &byte, 1));
	target_destroy(target);
}

static const struct inspector *choose_toy(const char *symbol)
{
	return strcmp(symbol, "stub") ? &toy : NULL;
}

struct bench {
	struct spool_writer spool;
	struct code_map map;
	struct schedule schedule;
	uint64_t now_ns;
	uint8_t code[8][11];
	const char *classes[8];
};

static void bench_init(struct bench *bench)
{
	*bench = (struct bench){.schedule = {getpid(), choose_toy, &bench->spool, 10}, .now_ns = 1};
	bench->schedule.next_load_check_ns = UINT64_MAX; // So the machine counts as busy.
	assert_ok(spool_writer_init(&bench->spool));
}

static void bench_deinit(struct bench *bench)
{
	schedule_deinit(&bench->schedule);
	code_map_deinit(&bench->map);
	spool_writer_deinit(&bench->spool);
}

static void sample(struct bench *bench, size_t id, int times)
{
	while (times--)
		schedule_note(&bench->schedule, &bench->map, (uintptr_t)bench->code[id], false);
}

static void add_code(struct bench *bench, const char *symbol, const char *class, int samples)
{
	size_t id = bench->map.entries.count;
	const char **object = &bench->classes[id];
	*object = class;
	memcpy(bench->code[id], (uint8_t[]){0x48, 0xb8, [10] = 0xc3}, sizeof(bench->code[id]));
	memcpy(bench->code[id] + 2, (const void *)&object, sizeof(object));
	struct mapped_code code = {(uintptr_t)bench->code[id], sizeof(bench->code[id]),
	                           .symbol = symbol};
	code_map_add(&bench->map, code, strlen(symbol));
	sample(bench, id, samples);
}

static void add_caller(struct bench *bench, const char *symbol, const char *class, int stacks)
{
	const uint8_t *code = bench->code[bench->map.entries.count];
	add_code(bench, symbol, class, 0);
	while (stacks--)
		schedule_note(&bench->schedule, &bench->map, (uintptr_t)code, true);
}

// The clock moves only while the worker hangs, so a slow machine changes nothing.
static void settle(struct bench *bench)
{
	struct schedule *schedule = &bench->schedule;
	while (schedule_poll(schedule, &bench->map, bench->now_ns)) {
		uint32_t id = schedule->heats.items[schedule->asked.items[0]].id;
		bench->now_ns += !strcmp(bench->map.entries.items[id].symbol, "hangs");
		poll(NULL, 0, 1);
	}
}

static const char *spooled(const struct bench *bench, const char *text)
{
	return memmem(buffer_text(&bench->spool.pending), bench->spool.pending.size, text,
	              strlen(text));
}

static void a_crash_or_a_hang_costs_only_its_own_names(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	add_code(&bench, "cold", "ColdClass", 1);
	add_code(&bench, "crashes", "CrashedClass", 8);
	add_code(&bench, "hangs", "HungClass", 5);
	add_code(&bench, "hot", "HotClass", 9);
	add_code(&bench, "stub", "StubClass", 9);
	add_code(&bench, "unsampled", "UnsampledClass", 0);
	settle(&bench);
	assert_non_null(spooled(&bench, "HotClass"));
	assert_true(spooled(&bench, "ColdClass") > spooled(&bench, "HotClass"));
	assert_non_null(spooled(&bench, "about crashes crashed or hung"));
	assert_non_null(spooled(&bench, "about hangs crashed or hung"));
	assert_null(spooled(&bench, "CrashedClass") ?: spooled(&bench, "HungClass"));
	assert_null(spooled(&bench, "StubClass") ?: spooled(&bench, "UnsampledClass"));
	sample(&bench, 1, 100);
	settle(&bench);
	assert_int_equal(bench.schedule.failures, 2);
}

static void later_and_patched_code_is_inspected_too(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	add_code(&bench, "f", "FirstClass", 1);
	settle(&bench);
	add_code(&bench, "g", "LaterClass", 1);
	bench.classes[0] = "PatchedClass";
	settle(&bench);
	assert_non_null(spooled(&bench, "LaterClass"));
	assert_null(spooled(&bench, "PatchedClass"));
	sample(&bench, 0, 3);
	settle(&bench);
	assert_non_null(spooled(&bench, "PatchedClass"));
}

static void half_of_the_budget_is_saved_for_code_that_is_sampled_again(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	bench.schedule.spent_bytes = 500 << 10;
	add_code(&bench, "once", "OnceClass", 1);
	add_code(&bench, "twice", "TwiceClass", 2);
	add_caller(&bench, "passing", "PassingClass", 10);
	add_caller(&bench, "driver", "DriverClass", 100);
	settle(&bench);
	assert_non_null(spooled(&bench, "DriverClass"));
	assert_null(spooled(&bench, "PassingClass"));
	assert_non_null(spooled(&bench, "TwiceClass"));
	assert_null(spooled(&bench, "OnceClass"));
}

static void a_recheck_sees_a_change_behind_kept_reads(void **state)
{
	static volatile uint64_t words[4096];
	CLEANUP(process_access_close) struct process_access access;
	assert_true(process_access_open(&access, getpid()));
	struct target *target = live_target_create(&access);
	for (size_t changed = 0; changed < COUNT_OF(words); changed += 1024) {
		size_t mark = target_mark(target);
		for (size_t i = 0; i <= changed; i += 1024)
			assert_int_equal(target_number(target, (uintptr_t)&words[i], 8), words[i]);
		words[changed + 1]++; // A neighbour that was not read does not count.
		assert_true(target_unchanged_since(target, mark));
		words[changed]++;
		// This word is newer than the kept one, so the two may not belong together.
		uint64_t later[1024];
		assert_true(target_read(target, (uintptr_t)words, later, sizeof(later)));
		assert_false(target_unchanged_since(target, mark));
	}
	uint64_t before = target_number(target, (uintptr_t)words, 8);
	words[0]++;
	assert_int_equal(target_number_now(target, (uintptr_t)words, 8), before + 1);
	target_destroy(target);
}

static void past_the_budget_only_hot_code_is_inspected(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	bench.schedule.spent_bytes = UINT64_MAX / 2;
	add_code(&bench, "stub", "StubClass", 200000); // Only compiled code's samples count.
	add_code(&bench, "cold", "ColdClass", 5);
	add_code(&bench, "warm", "WarmClass", 50); // As a flat profile's hottest code is.
	add_code(&bench, "hot", "HotClass", 10000);
	settle(&bench);
	assert_non_null(spooled(&bench, "WarmClass"));
	assert_non_null(spooled(&bench, "HotClass"));
	assert_null(spooled(&bench, "ColdClass"));
	// Code that was passed over gets its turn once it is hot.
	sample(&bench, 1, 100);
	settle(&bench);
	assert_non_null(spooled(&bench, "ColdClass"));
}

static void the_worker_has_the_targets_user_and_no_capabilities(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	add_code(&bench, "rights", "TheirClass", 1);
	uid_t user = geteuid() ?: 12345;
	int ready[2];
	assert_int_equal(pipe(ready), 0);
	pid_t child = bench.schedule.pid = fork();
	if (!child) {
		if (!setuid(user) && !prctl(PR_SET_PDEATHSIG, SIGKILL) &&
		    write(ready[1], "", 1) == 1)
			pause();
		_exit(1);
	}
	close(ready[1]);
	assert_int_equal(read(ready[0], (char[1]){0}, 1), 1);
	close(ready[0]);
	settle(&bench);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	AUTO_FREE char *expected = xasprintf("uid %u, capabilities 0.", user);
	assert_non_null(spooled(&bench, expected));
	assert_non_null(spooled(&bench, "TheirClass"));
}

static void saved_reads_replay_to_the_same_names(void **state)
{
	CLEANUP(bench_deinit) struct bench bench;
	bench_init(&bench);
	setenv("JITSCOPE_SAVE_INSPECTIONS", bench.spool.directory, 1);
	add_code(&bench, "f", "SavedClass", 1);
	settle(&bench);
	unsetenv("JITSCOPE_SAVE_INSPECTIONS");
	AUTO_FREE char *path = xasprintf("%s/%d.memory", bench.spool.directory, getpid());
	char text[4096] = "";
	FILE *file = fopen(path, "r");
	assert_true(file && fread(text, 1, sizeof(text) - 1, file) && !fclose(file));
	AUTO_FACTS struct fact_list facts = replayed(text, "f");
	assert_int_equal(facts.references.count, 1);
	assert_string_equal(facts.references.items[0].name, "SavedClass");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_replay_names_an_object_unless_it_moved),
		cmocka_unit_test(strings_are_cut_short_and_escaped),
		cmocka_unit_test(a_live_target_has_its_modules_symbols),
		cmocka_unit_test(a_crash_or_a_hang_costs_only_its_own_names),
		cmocka_unit_test(later_and_patched_code_is_inspected_too),
		cmocka_unit_test(half_of_the_budget_is_saved_for_code_that_is_sampled_again),
		cmocka_unit_test(a_recheck_sees_a_change_behind_kept_reads),
		cmocka_unit_test(past_the_budget_only_hot_code_is_inspected),
		cmocka_unit_test(the_worker_has_the_targets_user_and_no_capabilities),
		cmocka_unit_test(saved_reads_replay_to_the_same_names),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
