#include "check.h"

#include <fnmatch.h>

static struct jitscope_counters *counters_for(const char *statics, const char *dynamics)
{
	struct jitscope_counters_options options = {sizeof(options), NULL, statics, dynamics};
	struct jitscope_counters *counters;
	CHECK_OK(jitscope_counters_create(&options, &counters));
	return counters;
}

static void check_report(struct jitscope_counters *counters, const char *expected)
{
	char *report = report_of(counters);
	CHECK_TEXT(report, expected);
	free(report);
	jitscope_counters_destroy(counters);
}

static int64_t static_value(struct jitscope_counters *counters, const char *name)
{
	return jitscope_counters_value(counters, JITSCOPE_STATIC, name);
}

TEST(a_slash_adds_to_the_parent_and_a_colon_does_not)
{
	struct jitscope_counters *counters = counters_for("*", NULL);
	CHECK_OK(jitscope_counters_add(counters, "a/b/c", 1));
	CHECK_OK(jitscope_counters_add(counters, "a/b", 10));
	CHECK_OK(jitscope_counters_add(counters, "a:bytes/x", 100));
	CHECK_OK(jitscope_counters_add(counters, "a/(p/Q.f(I)V)/hot", 1000));
	CHECK_OK(jitscope_counters_add(counters, "a/b/c", -3));
	CHECK_EQUAL(static_value(counters, "a"), 1008);
	CHECK_EQUAL(static_value(counters, "a/b/c"), -2);
	CHECK_EQUAL(static_value(counters, "a:bytes"), 100);
	CHECK_EQUAL(static_value(counters, "a/(p/Q.f(I)V)"), 1000);
	CHECK_EQUAL(static_value(counters, "a/(p"), 0);
	CHECK_EQUAL(jitscope_counters_value(counters, JITSCOPE_DYNAMIC, "a"), 0);
	jitscope_counters_destroy(counters);
}

TEST(the_report_has_openj9s_layout)
{
	struct jitscope_counters *counters = counters_for("*", "*");
	const char *names[] = {"gc/size=10", "gc/size=9", "gc:#bytes", "one/only",
	                       "zero",       "z:r",       "t\n"};
	const int amounts[] = {1, 3, 10, 7, 0, -2, 1};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		CHECK_OK(jitscope_counters_add(counters, names[i], amounts[i]));
	uint64_t *address;
	CHECK_OK(jitscope_counters_address(counters, "never", &address));
	check_report(counters, "\n== Static debug counters ==\n"
	                       "  0: gc         |            4 |   __   0 __\n"
	                       "  1: gc/size=9  |            3 |     75.00% |  __   1 __\n"
	                       "  2: gc/size=10 |            1 |     25.00% |  __   2 __\n"
	                       "  3: gc:#bytes  |           10 |      2.50  |  __   3 __\n"
	                       "  5: one/only   |            7 |    100.00% |  __   5 __\n"
	                       "  6: t?         |            1 |   __   6 __\n"
	                       "  8: z:r        |           -2 |      ---   |  __   8 __\n"
	                       "\n== Dynamic debug counters ==\n");
	check_report(counters_for("*", "*"), "");
}

TEST(one_reason_lists_every_compilation)
{
	struct jitscope_counters *counters = counters_for("inliner.*", "*/Cold_Call/*");
	uint64_t *first, *again, *other, *off;
	CHECK_OK(jitscope_counters_failed_call(counters, "Cold_Call", "a/B.f(I)V", "hot", &first));
	CHECK_OK(jitscope_counters_failed_call(counters, "Cold_Call", "a/B.f(I)V", "hot", &again));
	CHECK_OK(jitscope_counters_failed_call(counters, "Cold_Call", "g", "warm", &other));
	CHECK_OK(jitscope_counters_failed_call(counters, "JNI_Callee", "g", "warm", &off));
	CHECK(first == again && first != other && !off);
	*first += 40;
	*other += 2;
	CHECK_EQUAL(static_value(counters, "inliner.callSites/failed"), 4);
	CHECK_EQUAL(static_value(counters, "inliner.callSites/failed/Cold_Call/(a/B.f(I)V)/hot"),
	            2);
	CHECK_EQUAL(jitscope_counters_value(counters, JITSCOPE_DYNAMIC,
	                                    "inliner.callSites/failed/Cold_Call"),
	            42);
	jitscope_counters_destroy(counters);
}

TEST(no_text_changes_the_shape_of_a_failed_call)
{
	struct jitscope_counters *counters = counters_for("*", NULL);
	CHECK_OK(jitscope_counters_failed_call(counters, "/IL/cached: (a/b) (", "f) (x/y", ":1/2",
	                                       NULL));
	CHECK_EQUAL(static_value(counters,
	                         "inliner.callSites/failed/_IL_cached_ (a/b) _/(f_ _x/y)/_1_2"),
	            1);
	char long_name[5000] = {0};
	memset(long_name, '(', sizeof(long_name) - 1);
	CHECK_OK(jitscope_counters_failed_call(counters, "why", long_name, "hot", NULL));
	CHECK_EQUAL(static_value(counters, "inliner.callSites/failed/why"), 1);
	jitscope_counters_destroy(counters);
}

TEST(addresses_never_move)
{
	struct jitscope_counters *counters = counters_for(NULL, "*");
	static uint64_t *addresses[3000];
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < COUNT_OF(addresses); i++) {
			char name[32];
			uint64_t *address;
			snprintf(name, sizeof(name), "all/%zu/%zu", i % 7, i);
			CHECK_OK(jitscope_counters_address(counters, name, &address));
			CHECK((uintptr_t)address % 8 == 0 && (!pass || address == addresses[i]));
			addresses[i] = address;
			++*address;
		}
	}
	CHECK_EQUAL(jitscope_counters_value(counters, JITSCOPE_DYNAMIC, "all"), 6000);
	jitscope_counters_destroy(counters);
}

TEST(counters_that_are_off_cost_no_memory_and_no_code)
{
	struct watched_memory memory;
	watch_memory(&memory, 0);
	struct jitscope_counters_options options = {sizeof(options), &memory.allocator, "other*"};
	struct jitscope_counters *handles[2] = {NULL};
	CHECK_OK(jitscope_counters_create(&options, &handles[1]));
	size_t requests = memory.requests;
	for (int i = 0; i < 2; i++) {
		uint64_t unchanged, *address = &unchanged, *call_address = &unchanged;
		CHECK_OK(jitscope_counters_add(handles[i], "a/b", 1));
		CHECK_OK(jitscope_counters_address(handles[i], "other", &address));
		CHECK_OK(jitscope_counters_failed_call(handles[i], "why", "f", "hot",
		                                       &call_address));
		CHECK(!address && !call_address);
		CHECK_EQUAL(jitscope_counters_enabled(handles[i], JITSCOPE_STATIC, NULL), i);
		CHECK(!jitscope_counters_enabled(handles[i], JITSCOPE_DYNAMIC, NULL));
	}
	CHECK_EQUAL(memory.requests, requests);
	check_report(handles[0], "");
	check_report(handles[1], "");
}

static bool matches(const char *pattern, const char *name)
{
	struct jitscope_counters *counters = counters_for(pattern, NULL);
	bool is_on = jitscope_counters_enabled(counters, JITSCOPE_STATIC, name);
	jitscope_counters_destroy(counters);
	return is_on;
}

TEST(patterns_are_openj9s)
{
	CHECK(matches("{inliner.callsites/failed*}", "inliner.callSites/failed/X/(f)/hot"));
	CHECK(!matches("inliner", "inliner/x") && !matches("", "a") && !matches("{}", "a"));
	CHECK(matches("a|b,c", "b") && matches("a|b,c", "c") && !matches("a|b,c", "a|b"));
	CHECK(matches("{^a*|b}", "c") && !matches("{^a*|b}", "ax") && !matches("^a*|b", "b"));
	CHECK(matches("a\\|\\*", "a|*") && !matches("a\\*", "ab") && matches("[,|]", "|"));
	CHECK(matches("*([I)V", "f([I)V"));

	const char *malformed[] = {"{a", "{", "a\\"};
	for (size_t i = 0; i < COUNT_OF(malformed); i++) {
		struct jitscope_counters_options options = {sizeof(options), NULL, "*",
		                                            malformed[i]};
		struct jitscope_counters *counters;
		CHECK_EQUAL(jitscope_counters_create(&options, &counters),
		            JITSCOPE_INVALID_PATTERN);
		CHECK(!counters);
	}
}

static void random_text(char *text, const char *const *pieces, uint32_t piece_count)
{
	for (uint32_t length = 1 + random_below(6); length; length--)
		text = stpcpy(text, pieces[random_below(piece_count)]);
}

TEST(globs_match_as_fnmatch_does)
{
	const char *items[] = {"*", "*", "?", "a", "B", "/", "[a-b]", "[^a]", "\\*"};
	const char *letters[] = {"a", "A", "b", "/", "*"};
	int matched = 0;
	for (int seed = 0; seed < 20000; seed++) {
		char pattern[64], name[64];
		seed_random(seed);
		random_text(pattern, items, COUNT_OF(items));
		random_text(name, letters, COUNT_OF(letters));
		bool expected = !fnmatch(pattern, name, FNM_CASEFOLD);
		CHECK_EQUAL(matches(pattern, name), expected);
		matched += expected;
	}
	CHECK(matched > 1000);
}

TEST(any_name_or_pattern_is_safe)
{
	const char *pieces[] = {"a", "/", ":",  "(", ")", "=", ".", "9",
	                        "[", "]", "\\", "{", "}", "^", "-", "|"};
	struct jitscope_counters *all = counters_for("*", NULL);
	for (int seed = 0; seed < 3000; seed++) {
		char name[64], pattern[64];
		seed_random(seed);
		random_text(name, pieces, COUNT_OF(pieces));
		int64_t before = static_value(all, name);
		CHECK_OK(jitscope_counters_add(all, name, 1));
		CHECK_EQUAL(static_value(all, name), before + 1);

		random_text(pattern, pieces, COUNT_OF(pieces));
		struct jitscope_counters_options options = {sizeof(options), NULL, pattern};
		struct jitscope_counters *some;
		jitscope_counters_create(&options, &some);
		CHECK_OK(jitscope_counters_add(some, name, 1));
		CHECK_EQUAL(static_value(some, name),
		            jitscope_counters_enabled(some, JITSCOPE_STATIC, name));
		jitscope_counters_destroy(some);
	}
	free(report_of(all));
	jitscope_counters_destroy(all);
}

static int add_and_stop(void *counters, const char *text, size_t length)
{
	CHECK_OK(jitscope_counters_add(counters, "writes", 1));
	return 1;
}

TEST(a_report_can_be_stopped_and_holds_no_lock)
{
	struct jitscope_counters *counters = counters_for("*", NULL);
	for (char name[] = "a"; *name <= 'z'; ++*name)
		CHECK_OK(jitscope_counters_failed_call(counters, name, "f", "hot", NULL));
	CHECK_EQUAL(jitscope_counters_report(counters, add_and_stop, counters), JITSCOPE_STOPPED);
	CHECK_EQUAL(static_value(counters, "writes"), 1);
	jitscope_counters_destroy(counters);
}
