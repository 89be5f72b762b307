#include "base/text.h"
#include "formats/source_map/script.h"
#include "formats/source_map/url.h"
#include "support/testing.h"

#include <sys/mman.h>
#include <unistd.h>

#define MAP(mappings) \
	"{\"version\":3,\"sources\":[\"a.ts\",null],\"names\":[\"long\"],\"mappings\":\"" mappings \
	"\"}"

static void assert_place(const struct source_map *map, uint32_t line, uint32_t column,
                         uint32_t source_line)
{
	const struct map_segment *segment = source_map_find(map, line, column);
	assert_int_equal(segment ? segment->line : 0, source_line);
}

static void segments_hold_to_the_next_or_the_end_of_their_line(void **state)
{
	// The second line's segments are out of order. The last is from the source without a URL.
	const char *text = "\xef\xbb\xbf)]}'\n" MAP("EAgBA,I,EADA;UACA,TACA;;ACAA");
	CLEANUP(source_map_deinit) struct source_map map;
	assert_ok(source_map_init(&map, text, strlen(text)));
	assert_place(&map, 1, 2, 0);
	assert_place(&map, 1, 3, 17);
	assert_place(&map, 1, 6, 17);
	assert_place(&map, 1, 7, 0);
	assert_place(&map, 1, 900, 16);
	assert_place(&map, 2, 2, 18);
	assert_place(&map, 2, 11, 17);
	assert_place(&map, 3, 1, 0);
	assert_place(&map, 4, 1, 0);
}

static void a_bad_map_is_refused_with_its_cause(void **state)
{
	static const char *const cases[][2] = {
		{"", "empty"},
		{"{\"version\":3,\n]", "line 2"},
		{"{\"version\":2}", "version 3"},
		{"{\"version\":3}", "lacks"},
		{MAP("AAAA,AA"), "character 6"},
		{MAP("AEAA"), "bad segment"},
		{MAP("AADA"), "bad segment"},
		{MAP("AAAg"), "bad segment"},
		{MAP("AAAAAA"), "bad segment"},
		{MAP("////////////////A"), "bad segment"},
		{"{\"version\":3,\"sections\":[{\"map\":" MAP("") "}]}", "offset"},
		{"{\"version\":3,\"sections\":[{\"offset\":{\"line\":0,\"column\":0}}]}",
	         "section 1"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct source_map map;
		assert_error(source_map_init(&map, cases[i][0], strlen(cases[i][0])), cases[i][1]);
	}
}

static void only_a_comment_at_the_end_names_the_map(void **state)
{
	static const char *const cases[][2] = {
		{"f()\r\n//# sourceMappingURL=a.map\r\n\r\n//# debugId=1\r\n", "a.map"},
		{"f();//@ sourceMappingURL=a.map", "a.map"},
		{"f()\n/*# sourceMappingURL=a.map*/", "a.map"},
		{"//# sourceMappingURL=a.map\n//# sourceMappingURL=b.map", "b.map"},
		{"//# sourceMappingURL=a.map\nf()", NULL},
		{"f('//# sourceMappingURL=a.map')", NULL},
		{"sourceMappingURL=a.map", NULL},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *url = source_map_url(cases[i][0], strlen(cases[i][0]));
		assert_string_equal(url ?: "none", cases[i][1] ?: "none");
	}
}

static void urls_become_paths_only_if_they_are_local(void **state)
{
	static const char *const cases[][2] = {
		{"../src/./a%20b.ts", "/app/src/a b.ts"},
		{"../../../100%.ts", "/100%.ts"},
		{"file:///x/a.ts", "/x/a.ts"},
		{"webpack://app/./a.ts", "webpack://app/./a.ts"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *path = url_resolve(cases[i][0], "/app/dist/a.js.map");
		assert_string_equal(path, cases[i][1]);
	}
	const char *text = "//# sourceMappingURL=https://example.invalid/a.map";
	CLEANUP(mapped_script_deinit) struct mapped_script script;
	assert_error(mapped_script_init(&script, "/a.js", text, strlen(text)), "only local files");
}

// The map gives a name to the start of each line, and to the tenth column of the first.
static void a_map_past_the_limit_is_not_read(void **state)
{
	int fd = memfd_create("map", 0);
	assert_int_equal(ftruncate(fd, (128 << 20) + 1), 0);
	AUTO_FREE char *text = xasprintf("//# sourceMappingURL=/proc/self/fd/%d", fd);
	CLEANUP(mapped_script_deinit) struct mapped_script script;
	assert_error(mapped_script_init(&script, "/a.js", text, strlen(text)),
	             "larger than 128 MiB");
	close(fd);
}

static void a_function_takes_only_the_name_of_its_own_identifier(void **state)
{
	const char *text =
		"function f(\nf = async function* (\nf(function(\ng=(\n"
		"//# sourceMappingURL=data:,{%22version%22:3,%22sources%22:[%22a%22],"
		"%22names%22:[%22long%22],%22mappings%22:%22AAAAA,SAAAA;AAAAA;AAAAA;AAAAA%22}";
	CLEANUP(mapped_script_deinit) struct mapped_script script;
	assert_ok(mapped_script_init(&script, "/a.js", text, strlen(text)));
	assert_true(same_text(mapped_script_function(&script, "f", 1, 11), "long"));
	assert_true(same_text(mapped_script_function(&script, "f", 2, 21), "long"));
	assert_null(mapped_script_function(&script, "f", 3, 11));
	assert_null(mapped_script_function(&script, "f", 4, 3));
	assert_null(mapped_script_function(&script, "f", 4, 9000));
	assert_null(mapped_script_function(&script, "f", 9000, 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(segments_hold_to_the_next_or_the_end_of_their_line),
		cmocka_unit_test(a_bad_map_is_refused_with_its_cause),
		cmocka_unit_test(only_a_comment_at_the_end_names_the_map),
		cmocka_unit_test(urls_become_paths_only_if_they_are_local),
		cmocka_unit_test(a_map_past_the_limit_is_not_read),
		cmocka_unit_test(a_function_takes_only_the_name_of_its_own_identifier),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
