// A test runner that needs only libc. `library_tests [SUITE...]` runs the tests of test_SUITE.c, or
// all of them, and stops at the first failure.
#pragma once

#include <jitscope.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct test {
	const char *file, *name;
	void (*run)(void);
	struct test *next;
};

void add_test(struct test *test);
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#define TEST(name) \
	static void name(void); \
	__attribute__((constructor)) static void add_##name(void) \
	{ \
		static struct test test = {__FILE__, #name, name}; \
		add_test(&test); \
	} \
	static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, "%s", #condition))
#define CHECK_EQUAL(actual, expected) check_equal(__FILE__, __LINE__, #actual, actual, expected)
#define CHECK_TEXT(actual, expected) check_text(__FILE__, __LINE__, actual, expected)
#define CHECK_OK(call) CHECK_EQUAL(call, JITSCOPE_OK)
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

void check_equal(const char *file, int line, const char *what, uint64_t actual, uint64_t expected);
void check_text(const char *file, int line, const char *actual, const char *expected);

// A failure names the latest seed.
void seed_random(uint64_t seed);
uint64_t random_bits(void);
uint32_t random_below(uint32_t bound);

// An allocator that checks what is released, and can refuse one request. Not thread-safe.
struct watched_memory {
	struct jitscope_allocator allocator;
	size_t requests, live_blocks, total_bytes;
	size_t refused_request; // From 1; 0 for none.
};

void watch_memory(struct watched_memory *memory, size_t refused_request);

// A new directory, which is removed with its files when the test ends.
const char *scratch_directory(void);
// The counters' report, to be freed.
char *report_of(struct jitscope_counters *counters);
