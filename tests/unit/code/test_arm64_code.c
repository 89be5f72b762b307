// The shapes that compilers for arm64 give to switches, constants, stubs and exits. The bytes are
// what GNU as makes of the text beside them.
#include "code/flow/graph.h"
#include "code/scan/constants.h"
#include "code/scan/switch_tables.h"
#include "runtime/generic/generic.h"
#include "runtime/hotspot/hotspot.h"
#include "support/one_function.h"
#include "support/testing.h"

enum {
	TABLE_ADDRESS = 0x20040 // Of the symbol `table`.
};

struct subject {
	struct profile *profile;
	struct disassembly code;
	struct flow_graph graph;
	struct buffer text;
};

static void subject_deinit(struct subject *it)
{
	buffer_deinit(&it->text);
	flow_graph_deinit(&it->graph);
	disassembly_deinit(&it->code);
	profile_destroy(it->profile);
}

// The bytes after the first four entries would make good entries too.
static bool read_table(void *context, uint64_t address, void *out, size_t size)
{
	static const uint8_t table[] = {1, 0, 2, 1, 0, 0, 0, 0};
	uint64_t offset = address - TABLE_ADDRESS;
	return offset < sizeof(table) && size <= sizeof(table) - offset &&
	       memcpy(out, table + offset, size);
}

static void subject_init(struct subject *it, const char *hex, const struct runtime *runtime)
{
	uint32_t id;
	it->profile = one_function_profile(&(struct one_function){hex, ARCH_ARM64, runtime}, &id);
	assert_ok(disassembly_init(&it->code, it->profile, id, SYNTAX_INTEL));
	switch_tables_read(&it->code, read_table, NULL, profile_code(it->profile, id));
	disassembly_deinit(&it->code);
	assert_ok(disassembly_init(&it->code, it->profile, id, SYNTAX_INTEL));
	flow_graph_init(&it->graph, &it->code);
}

// Declares `it`.
#define SUBJECT(hex, runtime) \
	CLEANUP(subject_deinit) struct subject it = {0}; \
	subject_init(&it, hex, runtime)

static void assert_cases(const char *hex, const char *expected)
{
	SUBJECT(hex, &native_runtime);
	for (const struct instruction *at = it.code.instructions;
	     at < it.code.instructions + it.code.count; at++)
		for (uint32_t k = 0; k < at->table_size; k++)
			buffer_printf(&it.text, "%s%x", k ? " " : "",
			              it.code.instructions[at->table[k]].offset);
	assert_string_equal(buffer_text(&it.text), expected);
	assert_int_equal(it.graph.incomplete != NULL, !*expected);
}

static void gcc_branches_to_its_switch(void **state)
{
	const char *hex = "7f0c0071" // 0: cmp w3, #3
			  "49000054" // 4: b.ls 1f
			  "c0035fd6" // 8: ret
			  "84000090" // c: 1: adrp x4, table
			  "84000191" // 10: add x4, x4, :lo12:table
			  "84486338" // 14: ldrb w4, [x4, w3, uxtw]
			  "63000010" // 18: adr x3, 2f
			  "6488248b" // 1c: add x4, x3, w4, sxtb #2
			  "80001fd6" // 20: br x4
			  "c0035fd6" // 24: 2: ret
			  "c0035fd6" // 28: ret
			  "c0035fd6" // 2c: ret
		;
	assert_cases(hex, "28 24 2c 28");
}

static void gcc_takes_the_address_before_a_loop(void **state)
{
	const char *hex = "82000090" // 0: adrp x2, table
			  "030080d2" // 4: mov x3, #0
			  "42000191" // 8: add x2, x2, :lo12:table
			  "03000014" // c: b 2f
			  "63040091" // 10: 1: add x3, x3, #1
			  "230100b4" // 14: cbz x3, 4f
			  "7f080071" // 18: 2: cmp w3, #2
			  "a8ffff54" // 1c: b.hi 1b
			  "41486338" // 20: ldrb w1, [x2, w3, uxtw]
			  "66000010" // 24: adr x6, 3f
			  "c188218b" // 28: add x1, x6, w1, sxtb #2
			  "20001fd6" // 2c: br x1
			  "f8ffff17" // 30: 3: b 1b
			  "f7ffff17" // 34: b 1b
			  "c0035fd6" // 38: 4: ret
		;
	assert_cases(hex, "34 30 38");
}

static void clang_only_masks_the_index(void **state)
{
	const char *hex = "8b000090" // 0: adrp x11, table
			  "6b010191" // 4: add x11, x11, :lo12:table
			  "01000014" // 8: b 1f
			  "0c050012" // c: 1: and w12, w8, #3
			  "8d000010" // 10: adr x13, 2f
			  "6e696c38" // 14: ldrb w14, [x11, x12]
			  "ad090e8b" // 18: add x13, x13, x14, lsl #2
			  "a0011fd6" // 1c: br x13
			  "c0035fd6" // 20: 2: ret
			  "faffff17" // 24: b 1b
			  "c0035fd6" // 28: ret
		;
	assert_cases(hex, "24 20 28 24");
}

static void an_address_that_depends_on_the_path_gives_no_table(void **state)
{
	const char *hex = "8b000090" // 0: adrp x11, table
			  "400000b4" // 4: cbz x0, 3f
			  "0b010090" // 8: adrp x11, other
			  "6b010191" // c: 3: add x11, x11, :lo12:table
			  "01000014" // 10: b 1f
			  "0c050012" // 14: 1: and w12, w8, #3
			  "8d000010" // 18: adr x13, 2f
			  "6e696c38" // 1c: ldrb w14, [x11, x12]
			  "ad090e8b" // 20: add x13, x13, x14, lsl #2
			  "a0011fd6" // 24: br x13
			  "c0035fd6" // 28: 2: ret
			  "c0035fd6" // 2c: ret
			  "c0035fd6" // 30: ret
		;
	assert_cases(hex, "");
}

static void assert_constants(const char *hex, const char *expected)
{
	SUBJECT(hex, &generic_runtime);
	for (const struct instruction *at = it.code.instructions;
	     at < it.code.instructions + it.code.count; at++) {
		if (!at->constant)
			continue;
		buffer_puts(&it.text, it.text.size ? "; " : "");
		constant_describe(&it.text, &it.code, at);
	}
	assert_string_equal(buffer_text(&it.text), expected);
}

static void a_constant_reads_as_its_user_takes_it(void **state)
{
	const char *literals = "0101005c" // 0: ldr d1, 1f
			       "e200005c" // 4: ldr d2, 1f
			       "0301009c" // 8: ldr q3, 2f
			       "0008611e" // c: fmul d0, d0, d1
			       "8484a20e" // 10: add v4.2s, v4.2s, v2.2s
			       "651ca34e" // 14: mov v5.16b, v3.16b
			       "c5cc274e" // 18: fmla v5.4s, v6.4s, v7.4s
			       "c0035fd6" // 1c: ret
			       "9a9999999999b93f" // 20: 1: .double 0.1
			       "0000803e0000803e" // 28: 2: .quad 0x3e8000003e800000
			       "0000803e0000803e" // 30: .quad 0x3e8000003e800000
		;
	assert_constants(literals, "0.1; 0x3fb999999999999a; 4 x 0.25");
	const char *built = "82249752" // 0: mov w2, #0xb924
			    "82bfa772" // 4: movk w2, #0x3dfc, lsl #16
			    "4200271e" // 8: fmov s2, w2
			    "e311e8d2" // c: mov x3, #0x408f000000000000
			    "0300c8f2" // 10: movk x3, #0x4000, lsl #32
			    "6300679e" // 14: fmov d3, x3
			    "6400679e" // 18: fmov d4, x3
			    "0500679e" // 1c: fmov d5, x0
			    "2000021f" // 20: fmadd s0, s1, s2, s0
			    "a118631e" // 24: fdiv d1, d5, d3
			    "8000669e" // 28: fmov x0, d4
			    "c0035fd6" // 2c: ret
		;
	assert_constants(built, "0.1234; 1000");
}

static void a_load_from_a_page_has_a_place(void **state)
{
	const char *hex = "80000090" // 0: adrp x0, table
			  "022040fd" // 4: ldr d2, [x0, :lo12:table]
			  "febf0094" // 8: bl away
			  "030440fd" // c: ldr d3, [x0, #8]
			  "c0035fd6" // 10: ret
		;
	SUBJECT(hex, &native_runtime);
	CLEANUP(fixed_values_deinit) struct fixed_values values = {&it.code};
	struct constant_place place;
	assert_true(constant_place_in(&values, 1, &place));
	assert_int_equal(place.address, TABLE_ADDRESS);
	assert_int_equal(place.size, 8);
	assert_false(constant_place_in(&values, 3, &place));
}

static void hotspot_trampolines_are_not_code(void **state)
{
	const char *hex = "04000094" // 0: bl 1f
			  "ffbf0094" // 4: bl away
			  "00040091" // 8: add x0, x0, #1
			  "c0035fd6" // c: ret
			  "48000058" // 10: 1: ldr x8, .+8
			  "00011fd6" // 14: br x8
			  "0000040000000000" // 18: .quad away
			  "48000058" // 20: ldr x8, .+8
			  "00011fd6" // 24: br x8
			  "0000040000000000" // 28: .quad away
			  "f4bf0094" // 30: bl away
			  "000020d4" // 34: brk #0
		;
	SUBJECT(hex, &hotspot_runtime);
	for (uint32_t i = 0; i < it.code.count; i++)
		buffer_printf(&it.text, "%s%x", i ? " " : "", it.code.instructions[i].offset);
	assert_string_equal(buffer_text(&it.text), "0 4 8 c 30 34");
	assert_null(it.graph.incomplete);
}

static void luajit_side_exits_are_guards(void **state)
{
	const char *hex = "1f00016b" // 0: 1: cmp w0, w1
			  "22010054" // 4: b.hs 3f
			  "00040031" // 8: adds w0, w0, #1
			  "06010054" // c: b.vs 4f
			  "1f00026b" // 10: cmp w0, w2
			  "6dffff54" // 14: b.le 1b
			  "06000014" // 18: b 5f
			  "fe0300f9" // 1c: 2: str x30, [sp]
			  "f8bf0094" // 20: bl away
			  "20008052" // 24: mov w0, #1
			  "fdffff97" // 28: 3: bl 2b
			  "fcffff97" // 2c: 4: bl 2b
			  "fbffff97" // 30: 5: bl 2b
		;
	SUBJECT(hex, &generic_runtime);
	assert_true(it.graph.blocks[0].is_guard);
	assert_true(it.graph.blocks[1].is_guard);
	assert_int_equal(it.graph.loop_count, 1);
}

static void luajit_side_exits_may_call_a_distant_handler(void **state)
{
	const char *hex = "1f00016b" // 0: 1: cmp w0, w1
			  "02010054" // 4: b.hs 3f
			  "1f00026b" // 8: cmp w0, w2
			  "adffff54" // c: b.le 1b
			  "06000014" // 10: b 4f
			  "fe0300f9" // 14: 2: str x30, [sp]
			  "de0640f9" // 18: ldr x30, [x22, #8]
			  "c0033fd6" // 1c: blr x30
			  "20008052" // 20: mov w0, #1
			  "fcffff97" // 24: 3: bl 2b
			  "fbffff97" // 28: 4: bl 2b
		;
	SUBJECT(hex, &generic_runtime);
	assert_true(it.graph.blocks[0].is_guard);
	assert_int_equal(it.graph.loop_count, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gcc_branches_to_its_switch),
		cmocka_unit_test(gcc_takes_the_address_before_a_loop),
		cmocka_unit_test(clang_only_masks_the_index),
		cmocka_unit_test(an_address_that_depends_on_the_path_gives_no_table),
		cmocka_unit_test(a_constant_reads_as_its_user_takes_it),
		cmocka_unit_test(a_load_from_a_page_has_a_place),
		cmocka_unit_test(hotspot_trampolines_are_not_code),
		cmocka_unit_test(luajit_side_exits_are_guards),
		cmocka_unit_test(luajit_side_exits_may_call_a_distant_handler),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
