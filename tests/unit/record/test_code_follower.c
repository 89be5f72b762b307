// A code map follows a file however its growth is cut into pieces.
#include "base/containers/buffer.h"
#include "record/spool/code_follower.h"
#include "support/testing.h"

#include <sys/mman.h>
#include <unistd.h>

#define PUT(out, type, ...) \
	buffer_append((out), (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))

static void put_load(struct buffer *dump, uint64_t address, char name)
{
	PUT(dump, uint32_t, 0, 56 + 2 + 16, 1, 0, 7, 7);
	PUT(dump, uint64_t, address, address, 16, 0);
	PUT(dump, char, name, 0, [17] = name); // The symbol, and code that ends in the same letter.
}

// Returns the file's descriptor.
static int follow(const struct buffer *file, bool is_jitdump, size_t step, struct code_map *map)
{
	struct code_follower follower = {0};
	int fd = memfd_create("followed", 0);
	for (size_t done = 0; done < file->size; done += step) {
		assert_true(write(fd, file->data + done, MIN_OF(step, file->size - done)) > 0);
		code_follower_read(&follower, fd, is_jitdump, map);
	}
	return fd;
}

static const char *symbol_at(const struct code_map *map, uint64_t address)
{
	const struct mapped_code *code = code_map_find(map, address);
	return code ? code->symbol : "";
}

static void the_newest_load_wins_and_a_dump_beats_a_map(void **state)
{
	AUTO_BUFFER struct buffer dump = {0}, lines = {0};
	PUT(&dump, uint32_t, 0x4a695444, 1, 40, 62, 0, 7, 0, 0, 0, 0);
	put_load(&dump, 0x1ff8, 'a');
	put_load(&dump, 0x3000, 'b');
	PUT(&dump, uint32_t, 1, 64, 1, 0, 7, 7);
	PUT(&dump, uint64_t, 0x5000, 0x3000, 0x5000, 16, 0);
	put_load(&dump, 0x3000, 'c');
	PUT(&dump, uint32_t, 1, 64, 1, 0, 7, 7);
	PUT(&dump, uint64_t, 0x7000, 0x5000, 0x7000, 16, 0);
	buffer_puts(&lines, "3000 10 stale\n9000 20 only in the map\n");
	for (size_t step = 1; step <= dump.size; step++) {
		CLEANUP(code_map_deinit) struct code_map map = {0};
		int dump_fd = follow(&dump, true, step, &map);
		close(follow(&lines, false, step, &map));
		char code[8];
		assert_int_equal(code_map_read(&map, 0x700e, code, sizeof(code)), 2);
		assert_memory_equal(code, "\0b", 2);
		assert_int_equal(code_map_read(&map, 0x9000, code, sizeof(code)), 0);
		close(dump_fd);
		assert_int_equal(map.entries.count, 7);
		assert_string_equal(symbol_at(&map, 0x7001), "b");
		assert_string_equal(symbol_at(&map, 0x2007), "a");
		assert_string_equal(symbol_at(&map, 0x2008), "");
		assert_string_equal(symbol_at(&map, 0x3000), "c");
		assert_string_equal(symbol_at(&map, 0x5001), "b");
		assert_int_equal(code_map_find(&map, 0x5001)->first_address, 0x3000);
		assert_string_equal(symbol_at(&map, 0x901f), "only in the map");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_newest_load_wins_and_a_dump_beats_a_map),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
