#include "store/store.h"
#include "support/crafted_profile.h"
#include "support/example_profile.h"
#include "support/testing.h"

#include <sqlite3.h>
#include <unistd.h>

// Small pages leave little of the file unused. Takes the profile over.
static struct buffer saved_bytes(struct profile *profile)
{
	char path[] = "/tmp/jitscope-damage-XXXXXX";
	int fd = mkstemp(path);
	assert_true(fd >= 0);
	close(fd);
	assert_ok(store_save(profile, path));
	profile_destroy(profile);
	sqlite3 *database;
	sqlite3_open(path, &database);
	assert_int_equal(sqlite3_exec(database,
	                              "PRAGMA synchronous = OFF; PRAGMA page_size = 512; VACUUM",
	                              NULL, NULL, NULL),
	                 SQLITE_OK);
	sqlite3_close(database);
	CLEANUP(input_file_deinit) struct input_file file = {0};
	assert_ok(input_file_init(&file, path));
	unlink(path);
	struct buffer bytes = {0};
	buffer_append(&bytes, file.data, file.size);
	return bytes;
}

static void assert_refused(const char *data, size_t size, const char *cause)
{
	AUTO_BUFFER struct buffer description = {0};
	struct error *err = describe_file(data, size, &description);
	if (!err)
		fail_msg("accepted a file that should fail with '%s'", cause);
	assert_contains(error_message(err), "test.profile");
	assert_null(strchr(error_message(err), '\n'));
	assert_error(err, cause);
}

static void a_cut_file_is_called_truncated(void **state)
{
	AUTO_BUFFER struct buffer file = saved_bytes(example_profile(0));
	assert_refused(file.data, 0, "the file is empty");
	assert_refused("#!/bin/sh\n", 10, "not a jitscope profile");
	for (size_t size = 9; size < file.size; size++)
		assert_refused(file.data, size, "truncated profile");
}

static void a_flipped_bit_never_gives_another_answer(void **state)
{
	AUTO_BUFFER struct buffer file = saved_bytes(example_profile(0)), right = {0}, read = {0};
	assert_ok(describe_file(file.data, file.size, &right));
	uint64_t seed = 1;
	size_t refused = 0;
	for (size_t at = 0; at < file.size; at++) {
		bool is_unused =
			at > 1 && !file.data[at] && !file.data[at - 1] && !file.data[at + 1];
		if (is_unused && at % 512 > 12)
			continue;
		uint8_t *byte = (uint8_t *)&file.data[at],
			bit = (uint8_t)(1U << random_below(&seed, 8));
		*byte ^= bit;
		struct error *err = describe_file(file.data, file.size, &read);
		if (!err)
			assert_string_equal(read.data, right.data);
		refused += err != NULL;
		error_destroy(err);
		*byte ^= bit;
	}
	assert_true(refused > 2000);
}

#define SET_DETAILS "UPDATE detail_blocks SET data = "
#define ENTRY(compilation, size, sections) compilation "000000" size "000000" sections
#define EVERY_DETAIL(size, sections) \
	SET_DETAILS "x'00" ENTRY("00", size, sections) ENTRY("01", size, sections) \
		ENTRY("02", size, sections) ENTRY("03", size, sections) "'"

static const struct {
	const char *sql, *cause;
} crafted[] = {
	{"PRAGMA application_id = 0", "SQLite database, but not a jitscope profile"},
	{"PRAGMA user_version = 3", "format 3 is too new"},
	{"DROP TABLE threads", "table threads: damaged profile: the table is missing"},
	{"ALTER TABLE warnings RENAME TO w; CREATE VIEW warnings AS SELECT * FROM w", "altered"},
	{"DROP TABLE warnings; CREATE TABLE warnings(id INTEGER PRIMARY KEY,"
         " text TEXT AS (hex(zeroblob(1e8))), checksum INTEGER)",
         "altered"},
	{"DELETE FROM code WHERE id = 1", "table code, row 1: damaged profile: the row is missing"},
	{"DELETE FROM sample_blocks", "the row is missing"},
	{"UPDATE profile SET compilations = 4e9", "more rows than"},
	{"UPDATE profile SET frames = 4e9", "more rows than"},
	{"UPDATE profile SET frames = 4", "wrong number of frames"},
	{"UPDATE profile SET functions = 0", "disagree"},
	{"UPDATE profile SET functions = 2", "it has no function"},
	{"UPDATE profile SET samples = 1e12", "more samples than"},
	{"UPDATE profile SET samples = 3", "more samples than"},
	{"UPDATE profile SET has_stacks = 2", "invalid has_stacks"},
	{"UPDATE profile SET start_ns = end_ns + 1", "ends before"},
	{"UPDATE profile SET end_ns = start_ns", "outside the run"},
	{"UPDATE profile SET threads = 1", "a sample does not belong"},
	{"UPDATE profile SET events = 1", "a sample does not belong"},
	{"UPDATE functions SET name = NULL", "invalid name"},
	{"UPDATE functions SET name = x'41'", "invalid name"},
	{"UPDATE functions SET weight = 1", "weights do not add up"},
	{"UPDATE profile SET weight = 1", "more weight than"},
	{"UPDATE functions SET samples = -5", "invalid samples"},
	{"UPDATE functions SET samples = 0", "do not add up"},
	{"UPDATE functions SET total_samples = 13", "more samples than"},
	{"UPDATE functions SET compilation_count = 0", "out of range"},
	{"UPDATE functions SET compilation_count = 4294967295", "out of range"},
	{"UPDATE compilations SET function = 99", "it has no function"},
	{"UPDATE compilations SET number = 7", "misnumbered"},
	{"UPDATE compilations SET size = 65", "bytes and its size"},
	{"UPDATE compilations SET size = 1 << 32", "invalid size"},
	{"UPDATE compilations SET load_ns = 1 WHERE id = 1", "load order"},
	{"UPDATE compilations SET run_percent = 1e999", "impossible share"},
	{"UPDATE code SET byte_source = 9", "invalid byte_source"},
	{"UPDATE code SET detail_block = 7", "detail_blocks, row 7: damaged profile: the row is"},
	{"UPDATE code SET detail_block = 4294967295", "the row is missing"},
	{SET_DETAILS "x'00'", "not in the block"},
	{SET_DETAILS "x'0000000000ffffff7f'", "malformed detail"},
	{SET_DETAILS "x'0128b52ffde00000000000010000010000'", "impossible size"},
	{EVERY_DETAIL("00", ""), "bytes and its size"},
	{EVERY_DETAIL("05", "01ffffffff"), "malformed detail"},
	{EVERY_DETAIL("0a", "0305000000ffffffff0f"), "more call targets than"},
	{EVERY_DETAIL("09", "030400000001010900"), "invalid name"},
	{"UPDATE code SET byte_source = 0;" EVERY_DETAIL("08", "0403000000010164"),
         "frames disagree"},
	{"UPDATE code SET hits = '[[64,1,1]]'", "a hit is out of range"},
	{"UPDATE code SET hits = '[[2,0,0],[1,1,1]]'", "out of order"},
	{"UPDATE code SET hits = '[[1,999999999999999999,1]]'", "more hits than"},
	{"UPDATE code SET hits = '[[1,1,99999]]'", "more weight than"},
	{"UPDATE code SET hits = '[[1,1,1],'", "malformed hits"},
	{"UPDATE code SET callees = '[[1,4,1,1]]'", "a call is out of range"},
	{"UPDATE decisions SET compilation = 4", "outside the code"},
	{"UPDATE decisions SET offset = 64", "outside the code"},
	{"UPDATE sample_blocks SET data = x'00'", "damaged block of samples"},
};

static void crafted_rows_are_refused(void **state)
{
	AUTO_BUFFER struct buffer original = saved_bytes(example_profile(0));
	for (size_t i = 0; i < COUNT_OF(crafted); i++) {
		AUTO_BUFFER struct buffer file = {0};
		buffer_append(&file, original.data, original.size);
		assert_true(craft_profile(&file, crafted[i].sql));
		assert_refused(file.data, file.size, crafted[i].cause);
	}
}

// Saving checks nothing, so a change in memory crafts a blob.
#define ASSERT_CHANGE_REFUSED(example, compilation, change, cause) \
	do { \
		struct profile *profile = (example); \
		struct code *code = profile_code(profile, (compilation)); \
		(void)code, (change); \
		assert_saved_refused(profile, (cause)); \
	} while (0)

static void assert_saved_refused(struct profile *profile, const char *cause)
{
	AUTO_BUFFER struct buffer file = saved_bytes(profile);
	assert_refused(file.data, file.size, cause);
}

static void crafted_code_is_refused(void **state)
{
	ASSERT_CHANGE_REFUSED(example_profile(0), 1, code->targets[1].offset = 64, "call target");
	ASSERT_CHANGE_REFUSED(example_profile(0), 1, code->positions[0].offset = 9, "positions");
	ASSERT_CHANGE_REFUSED(example_profile(0), 1, code->counts->blocks[1].offset = 0, "block");
	ASSERT_CHANGE_REFUSED(example_profile(0), 1, code->counts->edges[0].to = 9, "edge");
	ASSERT_CHANGE_REFUSED(example_listing(), 0, code->rows[1].jump_row = 2, "missing row");
	ASSERT_CHANGE_REFUSED(example_listing(), 0, code->rows[1].percent = -1, "impossible share");
}

static void crafted_frames_are_refused(void **state)
{
	static const char *const frames[][2] = {{"01010101", "before its caller"},
	                                        {"00050101", "outside the code"},
	                                        {"00014101", "outside the code"},
	                                        {"0001010e", "more samples than"}};
	for (size_t i = 0; i < COUNT_OF(frames); i++) {
		AUTO_BUFFER struct buffer file = saved_bytes(example_profile(0));
		AUTO_FREE char *sql = xasprintf(
			"UPDATE profile SET frames = 1; UPDATE frame_blocks SET data = x'0001%s01'",
			frames[i][0]);
		assert_true(craft_profile(&file, sql));
		assert_refused(file.data, file.size, frames[i][1]);
	}
}

static void additions_by_users_and_later_releases_are_skipped(void **state)
{
	AUTO_BUFFER struct buffer file = saved_bytes(example_profile(0)), before = {0}, after = {0};
	assert_ok(describe_file(file.data, file.size, &before));
	assert_true(craft_profile(
		&file, "CREATE TABLE notes(text);"
		       "CREATE INDEX by_name ON functions(name);"
		       "ALTER TABLE compilations ADD COLUMN more;"
		       "INSERT INTO detail_blocks VALUES(1, x'00" ENTRY(
			       "03", "06",
			       "c8010000002a") "', NULL, 0);"
					       "UPDATE code SET detail_block = 1 WHERE id = 3"));
	assert_ok(describe_file(file.data, file.size, &after));
	assert_string_equal(before.data, after.data);
}

static void unknown_runtimes_and_architectures_open(void **state)
{
	AUTO_BUFFER struct buffer file = saved_bytes(example_profile(0)), read = {0};
	assert_true(craft_profile(&file, "UPDATE functions SET runtime = 'cobol';"
	                                 "UPDATE compilations SET arch = 'vax'"));
	assert_ok(describe_file(file.data, file.size, &read));
	const char *row = "function hot a.js (x) 3:14 jit 9 ";
	assert_contains(read.data, row);
}

// The fixture was written by the first release, and must never be written again.
static void format_1_still_opens(void **state)
{
	CLEANUP(input_file_deinit) struct input_file file = {0};
	assert_ok(input_file_init(&file, SOURCE_DIR "/tests/fixtures/format-1.profile"));
	AUTO_PROFILE struct profile *profile = example_profile(0);
	AUTO_BUFFER struct buffer expected = {0}, read = {0};
	assert_ok(profile_describe(profile, &expected));
	assert_ok(describe_file(file.data, file.size, &read));
	assert_string_equal(read.data, expected.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_file_is_called_truncated),
		cmocka_unit_test(a_flipped_bit_never_gives_another_answer),
		cmocka_unit_test(crafted_rows_are_refused),
		cmocka_unit_test(crafted_code_is_refused),
		cmocka_unit_test(crafted_frames_are_refused),
		cmocka_unit_test(additions_by_users_and_later_releases_are_skipped),
		cmocka_unit_test(unknown_runtimes_and_architectures_open),
		cmocka_unit_test(format_1_still_opens),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
