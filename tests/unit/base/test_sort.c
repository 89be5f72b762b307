#include "base/alloc.h"
#include "base/containers/map.h"
#include "base/containers/sort.h"
#include "support/testing.h"

static int by_key_then_id(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;
	return COMPARE(a->key, b->key) ?: COMPARE(a->id, b->id);
}

// The counts reach the insertion sort and both widths of digit. The masks make many keys equal.
static void sorts_as_qsort_does_and_keeps_ties_in_order(void **state)
{
	static const size_t counts[] = {0, 1, 47, 48, 4095, 4096, 20000};
	static const uint64_t masks[] = {0, 0x30, 0xf00000000000ff00, UINT64_MAX};
	for (size_t run = 0; run < COUNT_OF(counts) * COUNT_OF(masks); run++) {
		size_t count = counts[run / COUNT_OF(masks)];
		AUTO_FREE struct keyed *items = xcalloc(count, sizeof(*items));
		AUTO_FREE struct keyed *expected = xcalloc(count, sizeof(*expected));
		for (uint32_t i = 0; i < count; i++)
			items[i] = expected[i] = (struct keyed){
				hash_mix(run, i) & masks[run % COUNT_OF(masks)], i, ~i};
		sort_keyed(items, count);
		qsort(expected, count, sizeof(*expected), by_key_then_id);
		assert_memory_equal(items, expected, count * sizeof(*items));
	}
}

static void the_search_finds_every_boundary(void **state)
{
	for (size_t count = 0; count < 10; count++)
		for (size_t boundary = 0; boundary <= count + 1; boundary++)
			assert_int_equal(COUNT_LEADING(i, count, i < boundary),
			                 MIN_OF(boundary, count));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorts_as_qsort_does_and_keeps_ties_in_order),
		cmocka_unit_test(the_search_finds_every_boundary),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
