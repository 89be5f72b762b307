// Checks HotSpot's frame rules at each instruction of crafted code, with no JVM to ask.
#include "model/names/symbol_name.h"
#include "runtime/hotspot/hotspot.h"
#include "support/testing.h"
#include "unwind/rules.h"

#define CODE(arch, text) \
	((struct code_span){arch, (const uint8_t *)(text), sizeof(text) - 1, 0x10000})

// As in "4+8 [4+0] 5+0": the caller's stack pointer, the return address and the caller's frame
// pointer, each as a register's number and an offset. Brackets mean the word at that address.
struct expectation {
	uint32_t offset;
	const char *rule;
	bool is_return_address;
};

static void describe(struct buffer *out, struct frame_value value)
{
	buffer_printf(out, value.is_saved ? "%s[%d%+d]" : "%s%d%+d", out->size ? " " : "",
	              value.base, value.offset);
}

static void assert_rules(const char *symbol, struct code_span code, const struct expectation *all)
{
	if (!code_can_decode(code.arch))
		skip();
	CLEANUP(arena_deinit) struct arena arena = {0};
	for (const struct expectation *at = all; at->rule; at++) {
		struct frame_site site = {code.address + at->offset, !at->is_return_address, code,
		                          symbol,
		                          symbol_name_parse(symbol, &arena).function.runtime};
		struct frame_rule rule;
		assert_true(hotspot_frames.rule_at(&(struct frame_process){0}, &site, &rule));
		AUTO_BUFFER struct buffer text = {0};
		if (rule.kind == FRAME_ORDINARY) {
			describe(&text, rule.cfa);
			describe(&text, rule.return_address);
			describe(&text, rule.restored[0].value);
		}
		if (strcmp(buffer_text(&text), at->rule) != 0)
			fail_msg("at %u: '%s' is not '%s'", at->offset, buffer_text(&text),
			         at->rule);
	}
}

#define ASSERT_RULES(symbol, code, ...) \
	assert_rules(symbol, code, (const struct expectation[]){__VA_ARGS__, {0}})

static void an_x86_method_has_its_caller_at_every_instruction(void **state)
{
	// mov [rsp-0x14000], eax; push rbp; sub rsp, 32; push rcx; inc eax; pop rax; call;
	// add rsp, 32; pop rbp; cmp rsp, [r15+40]; ja; ret
	const char *whole = "4+48 [4+40] [4+32]", *none = "4+8 [4+0] 5+0";
	ASSERT_RULES("int A.f()[C2]",
	             CODE(ARCH_X86_64,
	                  "\x89\x84\x24\x00\xc0\xfe\xff\x55\x48\x83\xec\x20\x51\xff\xc0\x58"
	                  "\xe8\x00\x10\x00\x00\x48\x83\xc4\x20\x5d\x49\x3b\x67\x28\x77\x7f"
	                  "\xc3"),
	             {0, none}, {7, none}, {8, "4+16 [4+8] [4+0]"}, {12, whole},
	             {13, "4+56 [4+48] [4+40]"}, {16, whole}, {21, whole, true}, {21, whole},
	             {25, "4+16 [4+8] [4+0]"}, {26, none}, {32, none});
}

static void an_arm64_method_has_its_caller_at_every_instruction(void **state)
{
	// sub sp, sp, #48; stp x29, x30, [sp, #32]; bl; ldp x29, x30, [sp, #32]; add sp, sp, #48;
	// ret
	const char *whole = "31+48 [31+40] [31+32]", *none = "31+0 30+0 29+0",
		   *room = "31+48 30+0 29+0";
	ASSERT_RULES("int A.f()[C1]",
	             CODE(ARCH_ARM64,
	                  "\xff\xc3\x00\xd1\xfd\x7b\x02\xa9\x00\x04\x00\x94\xfd\x7b\x42\xa9"
	                  "\xff\xc3\x00\x91\xc0\x03\x5f\xd6"),
	             {0, none}, {4, room}, {8, whole}, {12, whole, true}, {16, room}, {20, none});
}

static void a_method_whose_prologue_is_gone_is_cut(void **state)
{
	// jmp; inc eax; call; hlt
	ASSERT_RULES("int A.f()[C2]", CODE(ARCH_X86_64, "\xe9\0\x10\0\0\xff\xc0\xe8\0\x10\0\0\xf4"),
	             {5, ""}, {12, "", true});
}

static void the_interpreter_has_its_caller_while_it_makes_a_frame(void **state)
{
	const char *entry = "Interpreter: method entry point (kind = zerolocals)";
	// pop rax; push 0; push rax; push rbp; mov rbp, rsp; push r13; push 0; jmp [r10+rbx*8]
	ASSERT_RULES(entry,
	             CODE(ARCH_X86_64,
	                  "\x58\x6a\x00\x50\x55\x48\x89\xe5\x41\x55\x6a\x00\x41\xff\x24\xda"),
	             {0, "13+0 [4+0] 5+0"}, {1, "13+0 0+0 5+0"}, {4, "13+0 [4+0] 5+0"},
	             {5, "13+0 [4+8] 5+0"}, {8, "13+0 [5+8] [5+0]"}, {10, "[5-8] [5+8] [5+0]"});
	// stp x20, xzr, [sp, #-96]!; stp x29, x30, [sp, #80]; add x29, sp, #80;
	// stp x8, x26, [sp, #16]; stp xzr, x19, [sp, #64]; br x9
	ASSERT_RULES(entry,
	             CODE(ARCH_ARM64,
	                  "\xf4\x7f\xba\xa9\xfd\x7b\x05\xa9\xfd\x43\x01\x91\xe8\x6b\x01\xa9"
	                  "\xff\x4f\x04\xa9\x20\x01\x1f\xd6"),
	             {0, "19+0 30+0 29+0"}, {8, "19+0 30+0 29+0"}, {16, "19+0 [29+8] [29+0]"},
	             {20, "[29-8] [29+8] [29+0]"});
}

static void the_interpreter_has_its_caller_while_it_returns(void **state)
{
	// mov rbx, [rbp-8]; leave; pop r13; mov rsp, rbx; jmp r13
	ASSERT_RULES("Interpreter: ireturn",
	             CODE(ARCH_X86_64, "\x48\x8b\x5d\xf8\xc9\x41\x5d\x48\x89\xdc\x41\xff\xe5"),
	             {4, "[5-8] [5+8] [5+0]"}, {5, "3+0 [4+0] 5+0"}, {7, "3+0 13+0 5+0"},
	             {10, "4+0 13+0 5+0"});
	// dcps1 and its data; ldp x29, x30, [sp], #16; and sp, x20, #-16; ret
	ASSERT_RULES("Interpreter: ireturn",
	             CODE(ARCH_ARM64, "\xc1\xd5\xbb\xd4\xff\xff\xff\xff\xff\xff\x00\x00"
	                              "\xfd\x7b\xc1\xa8\x9f\xee\x7c\x92\xc0\x03\x5f\xd6"),
	             {12, "[29-8] [29+8] [29+0]"}, {16, "20+0 30+0 29+0"}, {20, "31+0 30+0 29+0"});
}

static void an_adapter_gives_a_compiled_caller_its_own_stack_pointer(void **state)
{
	// jmp r11; pop rax; mov r13, rsp; sub rsp, 16; mov [rsp], rax; jmp rcx
	ASSERT_RULES("I2C/C2I adapters(0xbb)",
	             CODE(ARCH_X86_64,
	                  "\x41\xff\xe3\x58\x49\x89\xe5\x48\x83\xec\x10\x48\x89\x04\x24\xff"
	                  "\xe1"),
	             {3, "4+8 [4+0] 5+0"}, {4, "4+0 0+0 5+0"}, {11, "13+0 0+0 5+0"},
	             {15, "13+0 [4+0] 5+0"});
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_x86_method_has_its_caller_at_every_instruction),
		cmocka_unit_test(an_arm64_method_has_its_caller_at_every_instruction),
		cmocka_unit_test(a_method_whose_prologue_is_gone_is_cut),
		cmocka_unit_test(the_interpreter_has_its_caller_while_it_makes_a_frame),
		cmocka_unit_test(the_interpreter_has_its_caller_while_it_returns),
		cmocka_unit_test(an_adapter_gives_a_compiled_caller_its_own_stack_pointer),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
