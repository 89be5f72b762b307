#include "base/containers/buffer.h"
#include "code/scan/shape.h"
#include "support/testing.h"

enum {
	BASE = 0x10000,
	GAP = 32,
	TABLE_CELLS = 4,
	ENTRY = GAP + 8 * TABLE_CELLS,
};

#define APPEND(out, bytes) buffer_append(out, bytes, sizeof(bytes) - 1)

static bool never(const struct insn *insn)
{
	return false;
}

// A loop as PyPy lays it out: a table of pointers, the code, and an exit that reads the table.
// Returns the offset of the loop's first instruction.
static size_t lay_out(uint64_t seed, struct buffer *out)
{
	memset(buffer_extend(out, GAP), 0, GAP);
	for (uint64_t i = 0; i < TABLE_CELLS; i++) {
		uint64_t pointer = 0x7f0000000000 | ((seed + i) * 0x9e3779b97f4a7c15 >> 24 & ~7ULL);
		buffer_append(out, &pointer, sizeof(pointer));
	}
	APPEND(out, "\x48\x83\xec\x08"); // sub rsp, 8
	if (seed % 2)
		APPEND(out, "\x49\xbb\x11\x22\x33\x44\x55\x7f\x00\x00"); // mov r11, 0x7f5544332211
	else
		APPEND(out, "\x4d\x8d\x5b\x38"); // lea r11, [r11+0x38]
	size_t loop = out->size;
	APPEND(out, "\x48\xff\xc0\x70\x02\xeb\xf9"); // inc rax; jo exit; jmp loop
	APPEND(out, "\xff\x35"); // exit: push [the last cell]
	int32_t distance = ENTRY - 8 - (int32_t)(out->size + 4);
	buffer_append(out, &distance, sizeof(distance));
	APPEND(out, "\x41\xff\xe3"); // jmp r11
	memset(buffer_extend(out, GAP), 0, GAP);
	return loop;
}

static void a_routine_after_its_table_has_one_entry_and_hash(void **state)
{
	uint32_t first_hash = 0;
	for (uint64_t seed = 0; seed < 500; seed++) {
		AUTO_BUFFER struct buffer bytes = {0};
		struct routine_search search = {lay_out(seed, &bytes), false, never};
		struct code_span code = {ARCH_X86_64, (uint8_t *)bytes.data, bytes.size, BASE};
		struct extent found;
		assert_true(code_find_routine(code, &search, &found));
		assert_int_equal(found.start, ENTRY);
		assert_int_equal(found.end, bytes.size - GAP);
		uint32_t hash = code_fingerprint((struct code_span){
			ARCH_X86_64, code.bytes + ENTRY, found.end - ENTRY, BASE + ENTRY});
		first_hash = seed ? first_hash : hash;
		assert_int_equal(hash, first_hash);
	}
}

static void other_operations_have_another_hash(void **state)
{
	struct code_span add = {ARCH_X86_64, (const uint8_t *)"\x48\xff\xc0\xc3", 4, BASE};
	struct code_span subtract = {ARCH_X86_64, (const uint8_t *)"\x48\xff\xc8\xc3", 4, BASE};
	assert_int_not_equal(code_fingerprint(add), code_fingerprint(subtract));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_routine_after_its_table_has_one_entry_and_hash),
		cmocka_unit_test(other_operations_have_another_hash),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
