#include "model/builder/profile_builder.h"
#include "store/packed.h"
#include "store/store.h"
#include "support/example_profile.h"
#include "support/testing.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char path[] = "a b\xc3\xa9.profile";

static struct profile *open_saved(const char *name)
{
	struct input_file file;
	struct profile *profile = NULL;
	assert_ok(input_file_init(&file, name));
	assert_true(store_recognise(file.data, file.size));
	assert_ok(store_open(&file, &profile));
	return profile;
}

static void assert_holds(const char *name, struct profile *expected)
{
	AUTO_PROFILE struct profile *saved = open_saved(name);
	AUTO_BUFFER struct buffer before = {0}, after = {0};
	assert_ok(profile_describe(expected, &before));
	assert_ok(profile_describe(saved, &after));
	assert_string_equal(before.data, after.data);
}

static void assert_round_trip(struct profile *profile)
{
	assert_ok(store_save(profile, path));
	assert_holds(path, profile);
	profile_destroy(profile);
}

static void everything_comes_back(void **state)
{
	assert_round_trip(example_profile(0));
	assert_round_trip(example_listing());
	assert_round_trip(profile_create("nothing"));
}

// A member that is added to the model must be added to src/store and to profile_describe.
static void the_model_has_no_member_that_is_not_saved(void **state)
{
	assert_int_equal(sizeof(struct function), 80);
	assert_int_equal(sizeof(struct compilation), 152);
	assert_int_equal(sizeof(struct code), 288);
	assert_int_equal(sizeof(struct listing_row), 72);
	assert_int_equal(sizeof(struct execution_counts), 104);
	assert_int_equal(sizeof(struct inlining_decision), 112);
}

static struct profile *large_profile(uint32_t compilations)
{
	uint64_t seed = 7;
	struct profile_builder builder;
	profile_builder_init(&builder, "large");
	builder.profile->has_stacks = true;
	vec_push(&builder.profile->events, (struct sampled_event){.name = "cpu-clock"});
	for (uint32_t id = 0; id < compilations; id++) {
		AUTO_FREE char *name = xasprintf("f%u", random_below(&seed, compilations / 2));
		struct compilation compilation = compilation_unknown(
			profile_builder_function(&builder, &(struct function_name){name}), name);
		compilation.size = 20000;
		compilation.load_ns = random_below(&seed, 100);
		profile_builder_compilation(&builder, &compilation);
	}
	struct sample sample = {.thread = profile_builder_thread(&builder, 1, 1)};
	for (sample.time_ns = 1; sample.time_ns < SAMPLES_PER_BLOCK + 99; sample.time_ns++) {
		sample.frame = profile_builder_frame(
			&builder, sample.time_ns % 4 == 1 ? NO_ID : sample.frame,
			random_below(&seed, compilations), random_below(&seed, 20000));
		profile_builder_sample(&builder, &sample);
	}
	struct profile *profile = profile_builder_finish(&builder, NULL);
	// Bytes that compress too well to be trusted, well, and not at all. Together they
	// are more than one block takes.
	for (uint32_t id = 0; id < 6; id++) {
		struct code *code = profile_code(profile, id);
		uint8_t *bytes = arena_array(&code->arena, 20000, 1);
		for (size_t i = 0; i < 20000; i++)
			bytes[i] = (uint8_t)random_below(&seed, 1U << (4 * (id % 3)));
		code->bytes = bytes;
		code->source = BYTES_JITDUMP;
	}
	return profile;
}

static void many_pages_and_blocks_come_back(void **state)
{
	assert_round_trip(large_profile(12000));
}

// A reader refuses a blob that expands too far, so the writer pads one that would.
static void a_very_repetitive_blob_is_compressed_and_comes_back(void **state)
{
	CLEANUP(blob_codec_deinit) struct blob_codec writer = {0};
	CLEANUP(blob_codec_deinit) struct blob_codec reader = {0};
	AUTO_BUFFER struct buffer text = {0};
	buffer_repeat(blob_begin(&text), "ab", 50000);
	struct span blob = blob_finish(&writer, &text);
	assert_in_range(blob.size, 100000 / 32, 100000 / 30);
	struct cursor content;
	assert_ok(blob_open(&reader, blob, &content));
	assert_int_equal(content.size, 100000);
	assert_memory_equal(content.data, text.data + 1, content.size);
}

static void only_what_is_asked_for_is_fetched_or_kept(void **state)
{
	AUTO_PROFILE struct profile *profile = large_profile(500);
	assert_ok(store_save(profile, path));
	size_t kept = 0;
	for (uint32_t id = 0; id < profile->compilation_count; id++)
		kept += profile_holds_code(profile, id);
	assert_int_equal(kept, 6);

	AUTO_PROFILE struct profile *saved = open_saved(path);
	assert_null(saved->functions[0].id.name);
	assert_true(profile_code(saved, profile_hottest_compilation(saved, 0))->hit_count > 0);
	assert_string_equal(profile_peek_name(saved, 100), profile_function(profile, 100)->id.name);
	assert_null(saved->functions[100].id.name);
	assert_false(saved->has_frames);
}

static void a_profile_saves_over_its_own_file_with_its_changes(void **state)
{
	AUTO_PROFILE struct profile *original = example_profile(0);
	assert_ok(store_save(original, path));
	AUTO_PROFILE struct profile *saved = open_saved(path);
	profile_code(saved, 1)->counts->entries = profile_code(original, 1)->counts->entries = 77;
	struct loaded_constant constants[] = {{4, "000000000000f83f"}, {12, "ff"}};
	profile_code(saved, 1)->constants = profile_code(original, 1)->constants = constants;
	profile_code(saved, 1)->constant_count = profile_code(original, 1)->constant_count =
		COUNT_OF(constants);
	assert_ok(store_save(saved, path));
	assert_holds(path, original);
	assert_holds(path, saved);
}

static void what_a_runtime_said_comes_back(void **state)
{
	struct profile *profile = example_profile(0);
	struct code *code = profile_code(profile, 1);
	profile_compilation(profile, 1)->level = 3;
	code->is_inspected = true;
	code->references = (struct reference[]){{4, REFERENCE_CLASS, 1, "Circle {r}", "shape"},
	                                        {4, REFERENCE_STRING, BESIDE_OPERANDS, ""}};
	code->reference_count = 2;
	code->plain_numbers = &(struct plain_number){8};
	code->roles = &(struct stated_role){12, ROLE_TYPE_CHECK, "wrong map"};
	code->plain_number_count = code->role_count = 1;
	assert_round_trip(profile);
}

static void a_profile_goes_to_standard_output(void **state)
{
	AUTO_PROFILE struct profile *profile = example_profile(0);
	assert_int_equal(fflush(stdout), 0);
	int original = dup(STDOUT_FILENO), file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	assert_true(original >= 0 && file >= 0);
	dup2(file, STDOUT_FILENO);
	struct error *err = store_save(profile, "-");
	dup2(original, STDOUT_FILENO);
	close(original);
	close(file);
	assert_ok(err);
	assert_holds(path, profile);
	assert_error(store_save(profile, "/dev/full"), "No space left");
}

static void odd_paths_work(void **state)
{
	AUTO_PROFILE struct profile *profile = example_profile(0);
	char long_name[251] = {0};
	memset(long_name, 'x', sizeof(long_name) - 1);
	AUTO_FREE char *two = xasprintf("%s/%s", long_name, long_name);
	const char *directories[] = {"file:x?mode=memory", long_name, two};
	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		AUTO_FREE char *name = xasprintf("%s/p", directories[i]);
		assert_int_equal(mkdir(directories[i], 0700), 0);
		assert_ok(store_save(profile, name));
		assert_holds(name, profile);
		unlink(name);
	}
	for (size_t i = COUNT_OF(directories); i-- > 0;)
		assert_int_equal(rmdir(directories[i]), 0);
	assert_error(store_save(profile, "missing/p"), "missing/p: cannot write: No such file");
}

static void assert_no_litter(void)
{
	struct dirent **entries;
	int count = scandir(".", &entries, NULL, NULL);
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	assert_int_equal(count, 3);
}

static void a_failed_save_leaves_the_old_file_and_nothing_else(void **state)
{
	AUTO_PROFILE struct profile *old = example_profile(0), *large = large_profile(5000);
	assert_ok(store_save(old, path));
	struct rlimit limit;
	getrlimit(RLIMIT_FSIZE, &limit);
	assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){150000, limit.rlim_max});
	struct error *err = store_save(large, path);
	setrlimit(RLIMIT_FSIZE, &limit);
	assert_error(err, "cannot write: File too large");

	profile_fail(large, error_new("the input broke"));
	assert_error(store_save(large, path), "the input broke");
	assert_holds(path, old);
	assert_no_litter();
}

static int append_row(void *out, int count, char **values, char **names)
{
	for (int i = 0; i < count; i++)
		buffer_printf(out, "%s%c", values[i] ? values[i] : "", i + 1 < count ? '|' : '\n');
	return 0;
}

static void the_documented_queries_work(void **state)
{
	AUTO_PROFILE struct profile *profile = example_profile(0);
	assert_ok(store_save(profile, path));
	CLEANUP(input_file_deinit) struct input_file file = {0};
	assert_ok(input_file_init(&file, SOURCE_DIR "/docs/reference/profile-format.md"));
	AUTO_FREE char *page = xstrndup((const char *)file.data, file.size);
	AUTO_BUFFER struct buffer rows = {0};
	sqlite3 *database;
	assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
	for (char *query = page, *end; (query = strstr(query, "```sql\n")); query = end + 1) {
		query += strlen("```sql\n");
		end = strstr(query, "```");
		*end = '\0';
		assert_int_equal(sqlite3_exec(database, query, append_row, &rows, NULL), SQLITE_OK);
	}
	sqlite3_close(database);
	assert_string_equal(buffer_text(&rows), "TurboFan|6|50.0\nSparkplug|3|24.9\n"
	                                        "native|2|16.7\n|1|8.4\n"
	                                        "hot|2|0x8|5\nhot|1|0x4|3\nmemcpy|1|0x3f|2\n"
	                                        "main|1|0x9|1\nhot|2|0x14|1\n"
	                                        "hot|2\n");
}

static int enter_directory(void **state)
{
	*state = xstrdup("/tmp/jitscope-store-XXXXXX");
	return !mkdtemp(*state) || chdir(*state);
}

static int remove_directory(void **state)
{
	AUTO_FREE char *directory = *state;
	unlink(path);
	return rmdir(directory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(everything_comes_back),
		cmocka_unit_test(the_model_has_no_member_that_is_not_saved),
		cmocka_unit_test(many_pages_and_blocks_come_back),
		cmocka_unit_test(a_very_repetitive_blob_is_compressed_and_comes_back),
		cmocka_unit_test(only_what_is_asked_for_is_fetched_or_kept),
		cmocka_unit_test(a_profile_saves_over_its_own_file_with_its_changes),
		cmocka_unit_test(what_a_runtime_said_comes_back),
		cmocka_unit_test(a_profile_goes_to_standard_output),
		cmocka_unit_test(odd_paths_work),
		cmocka_unit_test(a_failed_save_leaves_the_old_file_and_nothing_else),
		cmocka_unit_test(the_documented_queries_work),
	};
	return cmocka_run_group_tests(tests, enter_directory, remove_directory);
}
