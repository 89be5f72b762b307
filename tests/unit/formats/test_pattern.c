#include "formats/listing/pattern.h"
#include "support/testing.h"

static void each_part_matches_what_it_should(void **state)
{
	static const struct {
		const char *pattern, *fits, *fits_not;
	} cases[] = {
		{"a b", "a \t b", "ab"},
		{"a  b", "a   b", "a b"},
		{"L??", "L0f", "L0g"},
		{"a*c", "ac", "acd"},
		{"a{b|c{d|}|}e", "acde", "ade"},
		{"\\{\\*}|", "{*}|", "{x}|"},
		{"a$name", "ab c", "a"},
		{"$word:", "a.b:", "a b:"},
		{"$number", "042", "4a"},
		{"$hex", "0x7Fa", "12345678901234567"},
		{"$address", "0x00401000", "0x401000"},
		{"$bytes", "4883ec", "488"},
		{"$BYTES", "4883EC", "fadd"},
		{"$spaced_bytesret", "48 c3 ret", "48c3 ret"},
		{"$instruction", "add eax, 1", "add more salt"},
		{"$art$hex:", "/--> 10:", "at 10:"},
		{"*; $name.", "x\n; a.\ny", "; a\nb."},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (!matches(cases[i].fits, cases[i].pattern) ||
		    matches(cases[i].fits_not, cases[i].pattern))
			fail_msg("%s", cases[i].pattern);
}

static void only_the_alternative_that_matched_fills_fields(void **state)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct fields found;
	assert_true(
		match_fields("12: a, b, c", "{$number |$hex: }$text={$name, *}", &arena, &found));
	assert_null(found.number);
	assert_string_equal(found.hex, "12");
	assert_string_equal(found.name, "a");
	assert_string_equal(found.text, "a, b, c");
}

static void only_whole_words_are_rewritten(void **state)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	static const struct rewrite table[] = {{"r$number", "r$numberd"}, {NULL}};
	assert_string_equal(rewrite_words("r8, [r9+cr0+r10b]", table, &arena),
	                    "r8d, [r9d+cr0+r10b]");
}

// Trying every placement of the wildcards would not end.
static void wildcards_do_not_multiply_the_work(void **state)
{
	AUTO_BUFFER struct buffer text = {0};
	buffer_repeat(&text, "a ", 30000);
	assert_false(matches(text.data, "*a $name a*a $text a*b"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_part_matches_what_it_should),
		cmocka_unit_test(only_the_alternative_that_matched_fills_fields),
		cmocka_unit_test(only_whole_words_are_rewritten),
		cmocka_unit_test(wildcards_do_not_multiply_the_work),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
