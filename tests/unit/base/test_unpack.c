#include "base/alloc.h"
#include "base/file/unpack.h"
#include "support/testing.h"

#include <zstd.h>

static struct input_file packed_zeros(size_t size)
{
	AUTO_FREE void *zeros = xcalloc(size, 1);
	size_t room = ZSTD_compressBound(size);
	uint8_t *packed = xmalloc(room);
	return (struct input_file){xstrdup("zeros"), packed,
	                           ZSTD_compress(packed, room, zeros, size, 1)};
}

static void the_limit_is_exact(void **state)
{
	CLEANUP(input_file_deinit) struct input_file fits = packed_zeros(1 << 20);
	assert_null(input_file_unpack(&fits, 1, NULL));
	assert_int_equal(fits.size, 1 << 20);

	CLEANUP(input_file_deinit) struct input_file too_long = packed_zeros((1 << 20) + 1);
	struct error *err = input_file_unpack(&too_long, 1, NULL);
	assert_string_equal(error_message(err),
	                    "zeros: unpacks to more than 1 MiB; unpack it to a file first");
	error_destroy(err);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(the_limit_is_exact)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
