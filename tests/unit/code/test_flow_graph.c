#include "code/flow/class_proofs.h"
#include "code/flow/graph.h"
#include "code/scan/throws.h"
#include "runtime/dotnet/dotnet.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/v8/v8.h"
#include "support/one_function.h"
#include "support/testing.h"

struct analysed {
	struct profile *profile;
	struct disassembly code;
	struct flow_graph graph;
	struct buffer text;
};

static void analysed_deinit(struct analysed *it)
{
	buffer_deinit(&it->text);
	flow_graph_deinit(&it->graph);
	disassembly_deinit(&it->code);
	profile_destroy(it->profile);
}

static void analyse(struct analysed *it, const struct one_function *function)
{
	uint32_t compilation;
	it->profile = one_function_profile(function, &compilation);
	assert_ok(disassembly_init(&it->code, it->profile, compilation, SYNTAX_INTEL));
	flow_graph_init(&it->graph, &it->code);
}

// Declares `it`.
#define ANALYSE(...) \
	CLEANUP(analysed_deinit) struct analysed it = {0}; \
	analyse(&it, &(struct one_function){__VA_ARGS__})

static const struct block *block_at(const struct analysed *it, uint32_t offset)
{
	uint32_t index = disassembly_find(&it->code, offset);
	assert_int_not_equal(index, NO_ID);
	return &it->graph.blocks[it->graph.block_of[index]];
}

static const char *offsets(struct analysed *it)
{
	buffer_truncate(&it->text, 0);
	for (uint32_t i = 0; i < it->code.count; i++)
		buffer_printf(&it->text, "%s%x", i ? " " : "", it->code.instructions[i].offset);
	return buffer_text(&it->text);
}

// Each as header/depth/instructions/guards.
static const char *loops(struct analysed *it)
{
	buffer_truncate(&it->text, 0);
	for (uint32_t i = 0; i < it->graph.loop_count; i++) {
		const struct loop *loop = &it->graph.loops[i];
		buffer_printf(&it->text, "%s%x/%u/%u/%u", i ? " " : "",
		              it->code.instructions[it->graph.blocks[loop->header].first].offset,
		              loop->depth, loop->instructions, loop->guards);
	}
	return buffer_text(&it->text);
}

static void data_that_is_jumped_over_or_read_is_no_code(void **state)
{
	const char *hex = "eb03" // 0: jmp 1f
			  "48b801" // 2: .byte 0x48, 0xb8, 1
			  "f20f100501000000" // 5: 1: movsd xmm0, [rip+2f]
			  "c3" // d: ret
			  "90909090909090c3" // e: 2: .quad 0xc390909090909090
			  "0300000010000000" // 16: .long 3, 0x10
		;
	ANALYSE(.hex = hex);
	assert_string_equal(offsets(&it), "0 5 d");
	assert_true(it.code.instructions[1].follows_gap);
	assert_null(it.graph.incomplete);
}

static void a_handler_that_nothing_jumps_to_is_code(void **state)
{
	const char *hex = "c3" // 0: 1: ret
			  "90" // 1: nop
			  "b801000000" // 2: mov eax, 1
			  "ebf7" // 7: jmp 1b
		;
	ANALYSE(.hex = hex);
	assert_string_equal(offsets(&it), "0 1 2 7");
	assert_true(block_at(&it, 1)->is_padding);
	assert_true(block_at(&it, 2)->is_entry);
}

static void a_sample_starts_decoding_only_in_free_bytes(void **state)
{
	const char *hex = "b801000000" // 0: mov eax, 1
			  "ffe0" // 5: jmp rax
			  "48b8" // 7: .byte 0x48, 0xb8
			  "488b8778563412" // 9: mov rax, [rdi+0x12345678]
			  "83c001" // 10: add eax, 1
			  "c3" // 13: ret
		;
	ANALYSE(.hex = hex, .hits = {{0, 2}, {1, 3}, {9, 5}});
	assert_string_equal(offsets(&it), "0 5 9 10 13");
	assert_int_equal(it.code.instructions[0].samples, 2);
	assert_int_equal(it.code.instructions[0].samples_inside, 3);
	assert_float_equal(it.code.instructions[0].percent, 50, 1e-9);
	assert_int_equal(it.code.instructions[2].samples, 5);
}

static void v8_ends_in_deopt_exits_and_tables(void **state)
{
	const char *hex = "4839d8" // 0: 1: cmp rax, rbx
			  "750a" // 3: jne 2f
			  "a801" // 5: test al, 1
			  "740a" // 7: je 3f
			  "ffc9" // 9: dec ecx
			  "75f3" // b: jne 1b
			  "c3" // d: ret
			  "90" // e: nop
			  "41ff55c8" // f: 2: call [r13-0x38]
			  "41ff55c8" // 13: 3: call [r13-0x38]
			  "41ff55d0" // 17: call [r13-0x30]
			  "02000000110000002aff001d" // 1b: .long 2, 0x11, 0x1d00ff2a
		;
	ANALYSE(.hex = hex, .runtime = &v8_runtime);
	assert_string_equal(offsets(&it), "0 3 5 7 9 b d e f 13 17");
	assert_string_equal(loops(&it), "0/1/6/2");
	assert_int_equal(block_at(&it, 0xf)->edge_count, 0);
}

static void hotspot_has_uncommon_traps_and_stubs(void **state)
{
	const char *hex = "85c0" // 0: test eax, eax
			  "7403" // 2: je 1f
			  "780b" // 4: js 2f
			  "c3" // 6: ret
			  "bef6ffffff" // 7: 1: mov esi, -10
			  "e8efff0700" // c: call away
			  "31c0" // 11: 2: xor eax, eax
			  "c3" // 13: ret
			  "f4f4f4" // 14: .byte 0xf4, 0xf4, 0xf4
			  "48bb0000000000000000" // 17: movabs rbx, 0
			  "e9fbffffff" // 21: .byte 0xe9, 0xfb, 0xff, 0xff, 0xff
		;
	ANALYSE(.hex = hex, .runtime = &hotspot_runtime);
	assert_string_equal(offsets(&it), "0 2 4 6 7 c 11 13");
	assert_true(block_at(&it, 0)->is_guard);
	assert_false(block_at(&it, 4)->is_guard);
	assert_int_equal(it.graph.loop_count, 0);
}

static const char bounds_check[] = "39d8" // 0: cmp eax, ebx
				   "7305" // 2: jae 1f
				   "85c0" // 4: test eax, eax
				   "7506" // 6: jne 2f
				   "c3" // 8: ret
				   "e8f2ff0700" // 9: 1: call away
				   "c3" // e: 2: ret
	;

static void a_nameless_call_after_failed_bounds_checks_throws(void **state)
{
	ANALYSE(.hex = bounds_check, .runtime = &dotnet_runtime);
	assert_int_equal(block_at(&it, 9)->exit, EXIT_THROW);
	assert_true(block_at(&it, 0)->is_guard);
}

static void a_name_or_samples_show_that_such_a_call_returns(void **state)
{
	const struct one_function functions[] = {
		{.hex = bounds_check, .runtime = &dotnet_runtime, .targets = {{9, "List::Grow"}}},
		{.hex = bounds_check, .runtime = &dotnet_runtime, .beneath = {0xd, 7}},
		{.hex = bounds_check, .runtime = &native_runtime},
	};
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		CLEANUP(analysed_deinit) struct analysed it = {0};
		analyse(&it, &functions[i]);
		assert_false(block_at(&it, 9)->throws);
	}
}

static void throws_are_known_by_name_trap_or_the_end(void **state)
{
	const char *hex = "740b" // 0: je 1f
			  "780e" // 2: js 2f
			  "7017" // 4: jo 3f
			  "7a17" // 6: jp 4f
			  "e9f3ff0700" // 8: jmp away
			  "e8eeff0700" // d: 1: call away
			  "e8e90f0800" // 12: 2: call away2
			  "e8e40f0800" // 17: call away2
			  "cc" // 1c: int3
			  "0f0b" // 1d: 3: ud2
			  "e8dc0f0800" // 1f: 4: call away2
		;
	ANALYSE(.hex = hex, .targets = {{0xd, "abort@plt"}});
	for (uint32_t offset = 0; offset < 8; offset += 2)
		assert_true(block_at(&it, offset)->is_guard);
	assert_int_equal(block_at(&it, 8)->exit, EXIT_TAIL_CALL);
	assert_int_equal(block_at(&it, 0xd)->edge_count, 0);
	assert_int_equal(block_at(&it, 0x12)->count, 3);
	assert_null(it.graph.incomplete);
}

static void only_names_that_never_return_count(void **state)
{
	const char *never[] = {"__stack_chk_fail",
	                       "std::__throw_length_error",
	                       "core::panicking::panic_bounds_check",
	                       "System.ThrowHelper::ThrowArgumentException",
	                       "Builtin:DeoptimizationEntry_Eager",
	                       "UncommonTrapBlob"};
	const char *may[] = {"atexit",
	                     "error",
	                     "exit_handler",
	                     "Dice::Throw",
	                     "System.ArgumentNullException::ThrowIfNull",
	                     "Builtin:ThrowIfBroken",
	                     ""};
	for (size_t i = 0; i < COUNT_OF(never); i++)
		assert_true(name_never_returns(never[i]));
	for (size_t i = 0; i < COUNT_OF(may); i++)
		assert_false(name_never_returns(may[i]));
}

static void assert_switch(const struct one_function *function, uint32_t jump, const char *code)
{
	CLEANUP(analysed_deinit) struct analysed it = {0};
	analyse(&it, function);
	assert_string_equal(offsets(&it), code);
	assert_int_equal(it.code.instructions[disassembly_find(&it.code, jump)].table_size, 3);
	assert_int_equal(block_at(&it, jump)->edge_count, 2);
	assert_null(it.graph.incomplete);
}

static void x86_jump_tables_are_read(void **state)
{
	const char *absolute =
		"83f803" // 0: cmp eax, 3
		"730c" // 3: jae 2f
		"4c8d1506000000" // 5: lea r10, [rip+3f]
		"41ff24c2" // c: jmp [r10+rax*8]
		"c3" // 10: 1: ret
		"c3" // 11: 2: ret
		"1000010000000000110001000000000010000100000000001100010000000000" // 12: 3: .quad
	                                                                           // 1b, 2b, 1b, 2b
		;
	assert_switch(&(struct one_function){.hex = absolute}, 0xc, "0 3 5 c 10 11");
	const char *from_table = "488d150b000000" // 0: lea rdx, [rip+3f]
				 "48630482" // 7: movsxd rax, dword ptr [rdx+rax*4]
				 "4801d0" // b: add rax, rdx
				 "ffe0" // e: jmp rax
				 "c3" // 10: 1: ret
				 "c3" // 11: 2: ret
				 "fefffffffffffffffeffffff" // 12: 3: .long 1b-3b, 2b-3b, 1b-3b
		;
	assert_switch(&(struct one_function){.hex = from_table}, 0xe, "0 7 b e 10 11");
	const char *from_start = "83f802" // 0: 0: cmp eax, 2
				 "7717" // 3: ja 2f
				 "488d0d11000000" // 5: lea rcx, [rip+3f]
				 "8b0c81" // c: mov ecx, [rcx+rax*4]
				 "488d15eaffffff" // f: lea rdx, [rip+0b]
				 "4801d1" // 16: add rcx, rdx
				 "ffe1" // 19: jmp rcx
				 "c3" // 1b: 1: ret
				 "c3" // 1c: 2: ret
				 "1b0000001c0000001b000000" // 1d: 3: .long 1b-0b, 2b-0b, 1b-0b
		;
	assert_switch(&(struct one_function){.hex = from_start}, 0x19, "0 3 5 c f 16 19 1b 1c");
}

static void arm64_jump_tables_are_read(void **state)
{
	const char *bytes = "1f080071" // 0: cmp w0, #2
			    "e8000054" // 4: b.hi 2f
			    "e1000010" // 8: adr x1, 3f
			    "20486038" // c: ldrb w0, [x1, w0, uxtw]
			    "61000010" // 10: adr x1, 1f
			    "2088208b" // 14: add x0, x1, w0, sxtb #2
			    "00001fd6" // 18: br x0
			    "c0035fd6" // 1c: 1: ret
			    "c0035fd6" // 20: 2: ret
			    "00010000" // 24: 3: .byte 0, 1, 0, 0
		;
	assert_switch(&(struct one_function){.hex = bytes, .arch = ARCH_ARM64}, 0x18,
	              "0 4 8 c 10 14 18 1c 20");
	const char *branches = "1f080071" // 0: cmp w0, #2
			       "c2000054" // 4: b.hs 2f
			       "70000010" // 8: adr x16, 1f
			       "104a208b" // c: add x16, x16, w0, uxtw #2
			       "00021fd6" // 10: br x16
			       "02000014" // 14: 1: b 2f
			       "01000014" // 18: b 2f
			       "4000005c" // 1c: 2: ldr d0, 3f
			       "c0035fd6" // 20: ret
			       "c0035fd6c0035fd6" // 24: 3: .quad 0xd65f03c0d65f03c0
		;
	ANALYSE(.hex = branches, .arch = ARCH_ARM64);
	assert_string_equal(offsets(&it), "0 4 8 c 10 14 18 1c 20");
	assert_int_equal(block_at(&it, 0x10)->edge_count, 2);
}

static void a_table_elsewhere_leaves_the_graph_incomplete_but_keeps_the_loop(void **state)
{
	const char *hex = "8b07" // 0: 1: mov eax, [rdi]
			  "ff24c500000900" // 2: jmp [rax*8+away]
			  "ffc3" // 9: inc ebx
			  "ebf3" // b: jmp 1b
			  "c3" // d: ret
		;
	ANALYSE(.hex = hex, .runtime = &native_runtime);
	assert_non_null(it.graph.incomplete);
	assert_true(it.graph.edges[0].guessed);
	assert_string_equal(loops(&it), "0/1/4/0");
}

static void an_indirect_tail_call_is_complete(void **state)
{
	const char *hex = "488b07" // 0: mov rax, [rdi]
			  "5d" // 3: pop rbp
			  "ff6020" // 4: jmp [rax+0x20]
		;
	ANALYSE(.hex = hex);
	assert_int_equal(it.graph.blocks[0].exit, EXIT_TAIL_CALL);
	assert_null(it.graph.incomplete);
}

static void an_osr_entry_does_not_decide_the_nesting(void **state)
{
	const char *hex = "eb0c" // 0: jmp 4f
			  "31db" // 2: 1: xor ebx, ebx
			  "31c9" // 4: 2: xor ecx, ecx
			  "85d2" // 6: test edx, edx
			  "7e08" // 8: jle 5f
			  "01c8" // a: 3: add eax, ecx
			  "ffc1" // c: inc ecx
			  "39d1" // e: 4: cmp ecx, edx
			  "7cf8" // 10: jl 3b
			  "ffc3" // 12: 5: inc ebx
			  "39d3" // 14: cmp ebx, edx
			  "7cec" // 16: jl 2b
			  "ffce" // 18: dec esi
			  "75e6" // 1a: jne 1b
			  "c3" // 1c: ret
		;
	ANALYSE(.hex = hex, .runtime = &dotnet_runtime, .tier = "OptimizedTier1OSR");
	assert_string_equal(loops(&it), "2/1/13/0 4/2/10/0 a/3/4/0");
}

static void a_return_from_an_inner_loop_does_not_either(void **state)
{
	const char *hex = "31c9" // 0: 1: xor ecx, ecx
			  "85d2" // 2: test edx, edx
			  "7e08" // 4: jle 3f
			  "39c8" // 6: 2: cmp eax, ecx
			  "7408" // 8: je 4f
			  "ffc1" // a: inc ecx
			  "7cf8" // c: jl 2b
			  "ffce" // e: 3: dec esi
			  "75ee" // 10: jne 1b
			  "c3" // 12: 4: ret
		;
	ANALYSE(.hex = hex, .tier = "C2 OSR", .hits = {{6, 90}, {0xe, 10}});
	assert_string_equal(loops(&it), "0/1/9/0 6/2/4/0");
	assert_float_equal(it.graph.loops[0].percent, 100, 1e-9);
	assert_float_equal(it.graph.loops[1].percent, 90, 1e-9);
}

static void a_rotated_loop_with_two_ways_back_is_one_loop(void **state)
{
	const char *hex = "eb02" // 0: jmp 2f
			  "ffc0" // 2: 1: inc eax
			  "ffc9" // 4: 2: dec ecx
			  "7406" // 6: je 3f
			  "a801" // 8: test al, 1
			  "75f6" // a: jne 1b
			  "ebf6" // c: jmp 2b
			  "c3" // e: 3: ret
		;
	ANALYSE(.hex = hex);
	assert_string_equal(loops(&it), "4/1/6/0");
}

static void a_v8_throw_makes_no_loop(void **state)
{
	const char *hex = "493b65a0" // 0: cmp rsp, [r13-0x60]
			  "760c" // 4: jbe 3f
			  "85c0" // 6: 1: test eax, eax
			  "7407" // 8: je 2f
			  "e8f1ff0700" // a: call away
			  "eb01" // f: jmp 3f
			  "c3" // 11: 2: ret
			  "e8e9ff0700" // 12: 3: call away
			  "ebed" // 17: jmp 1b
		;
	ANALYSE(.hex = hex, .runtime = &v8_runtime);
	assert_int_equal(it.graph.loop_count, 0);
	assert_true(block_at(&it, 8)->is_guard);
	assert_false(block_at(&it, 0)->is_guard);
}

static void a_handler_that_rejoins_a_loop_adds_no_level(void **state)
{
	const char *hex = "a801" // 0: 1: test al, 1
			  "7402" // 2: je 3f
			  "ffc0" // 4: 2: inc eax
			  "ffc9" // 6: 3: dec ecx
			  "75f6" // 8: jne 1b
			  "c3" // a: ret
			  "ebf7" // b: jmp 2b
		;
	ANALYSE(.hex = hex, .tier = "C2");
	assert_string_equal(loops(&it), "0/1/5/0");
}

static void code_behind_data_is_found_by_its_address(void **state)
{
	const char *hex = "488d0505000000" // 0: lea rax, [rip+1f]
			  "c3" // 7: ret
			  "07000000" // 8: .long 7
			  "ffc0" // c: 1: inc eax
			  "c3" // e: ret
		;
	ANALYSE(.hex = hex);
	assert_string_equal(offsets(&it), "0 7 c e");
}

static void a_lock_prefix_may_be_jumped_over(void **state)
{
	const char *hex = "7401" // 0: je 1f
			  "f0" // 2: .byte 0xf0
			  "0fb137" // 3: 1: cmpxchg [rdi], esi
			  "c3" // 6: ret
		;
	ANALYSE(.hex = hex, .hits = {{3, 9}});
	assert_string_equal(offsets(&it), "0 2 3 6");
	assert_int_equal(it.code.instructions[2].samples, 9);
	assert_null(it.graph.incomplete);
}

static void a_retired_hotspot_method_keeps_its_body(void **state)
{
	const char *hex = "e9fbff0700" // 0: jmp away
			  "feff" // 5: .byte 0xfe, 0xff
			  "55" // 7: push rbp
			  "ffc8" // 8: 1: dec eax
			  "75fc" // a: jne 1b
			  "c3" // c: ret
		;
	ANALYSE(.hex = hex, .runtime = &hotspot_runtime, .hits = {{0xa, 1}});
	assert_string_equal(offsets(&it), "0 7 8 a c");
}

static void huge_and_deep_code_needs_no_deep_stack(void **state)
{
	enum {
		BRANCHES = 30000
	};
	// Every branch goes back one more than the last, which nests them all.
	AUTO_BUFFER struct buffer hex = {0};
	buffer_repeat(&hex, "90", BRANCHES);
	for (uint32_t i = 0; i < BRANCHES; i++)
		buffer_printf(&hex, "0f85%08x", __builtin_bswap32(-(7 * (i + 1))));
	buffer_puts(&hex, "c3");
	ANALYSE(.hex = buffer_text(&hex));
	assert_int_equal(it.code.count, 2 * BRANCHES + 1);
	assert_int_equal(it.graph.loops[0].instructions, 2 * BRANCHES);
	assert_int_equal(it.graph.loops[1].instructions, 2 * BRANCHES - 2);
}

// Takes `cmp [REGISTER], NUMBER` for a test of a class.
static struct class_proof read_class_test(const void *values, uint32_t comparison, uint8_t operand)
{
	const struct disassembly *code =
		((const struct values *)values)->strands->graph->disassembly;
	const struct operand *operands = code->instructions[comparison].insn.operands;
	if (operands[operand].kind != OPERAND_MEMORY)
		return (struct class_proof){0};
	return (struct class_proof){values_input(values, comparison, 2 * operand)->value,
	                            (uint64_t)operands[!operand].value};
}

static void a_class_test_holds_where_every_path_has_passed_it(void **state)
{
	const char *hex = "833f07" // 0: cmp dword [rdi], 7
			  "750d" // 3: jne 2f
			  "85f6" // 5: test esi, esi
			  "7403" // 7: je 1f
			  "8b4708" // 9: mov eax, [rdi+8]
			  "8b4710" // c: 1: mov eax, [rdi+16]
			  "8b4e10" // f: mov ecx, [rsi+16]
			  "8b4718" // 12: 2: mov eax, [rdi+24]
			  "c3" // 15: ret
		;
	ANALYSE(.hex = hex);
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct strands strands;
	strands_init(&strands, &it.graph, &arena);
	CLEANUP(values_deinit) struct values values;
	values_init(&values, &strands, &arena);
	struct class_proofs proofs;
	class_proofs_init(&proofs, &values, &arena);
	class_proofs_complete(&proofs, read_class_test, &values);
	static const uint32_t class_at[][2] = {{0x9, 7}, {0xc, 7}, {0xf, 0}, {0x12, 0}};
	for (size_t i = 0; i < COUNT_OF(class_at); i++) {
		uint32_t load = disassembly_find(&it.code, class_at[i][0]);
		const struct class_proof *proof = class_proofs_next(
			&proofs, values_input(&values, load, 2)->value, load, NULL);
		assert_int_equal(proof ? proof->class : 0, class_at[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(data_that_is_jumped_over_or_read_is_no_code),
		cmocka_unit_test(a_handler_that_nothing_jumps_to_is_code),
		cmocka_unit_test(a_sample_starts_decoding_only_in_free_bytes),
		cmocka_unit_test(v8_ends_in_deopt_exits_and_tables),
		cmocka_unit_test(hotspot_has_uncommon_traps_and_stubs),
		cmocka_unit_test(a_nameless_call_after_failed_bounds_checks_throws),
		cmocka_unit_test(a_name_or_samples_show_that_such_a_call_returns),
		cmocka_unit_test(throws_are_known_by_name_trap_or_the_end),
		cmocka_unit_test(only_names_that_never_return_count),
		cmocka_unit_test(x86_jump_tables_are_read),
		cmocka_unit_test(arm64_jump_tables_are_read),
		cmocka_unit_test(a_table_elsewhere_leaves_the_graph_incomplete_but_keeps_the_loop),
		cmocka_unit_test(an_indirect_tail_call_is_complete),
		cmocka_unit_test(an_osr_entry_does_not_decide_the_nesting),
		cmocka_unit_test(a_return_from_an_inner_loop_does_not_either),
		cmocka_unit_test(a_rotated_loop_with_two_ways_back_is_one_loop),
		cmocka_unit_test(a_v8_throw_makes_no_loop),
		cmocka_unit_test(a_handler_that_rejoins_a_loop_adds_no_level),
		cmocka_unit_test(code_behind_data_is_found_by_its_address),
		cmocka_unit_test(a_lock_prefix_may_be_jumped_over),
		cmocka_unit_test(a_retired_hotspot_method_keeps_its_body),
		cmocka_unit_test(a_class_test_holds_where_every_path_has_passed_it),
		cmocka_unit_test(huge_and_deep_code_needs_no_deep_stack),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
