#include "base/alloc.h"
#include "base/containers/map.h"
#include "base/text.h"
#include "isa/isa.h"
#include "isa/x86/statement.h"
#include "support/insn_equal.h"
#include "support/testing.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
	ADDRESS = 0x1000
};

static size_t read_bytes(const char *hex, uint8_t out[static 16])
{
	size_t size = 0;
	for (char *end; size < 16; hex = end) {
		out[size] = (uint8_t)strtoul(hex, &end, 16);
		if (end == hex)
			break;
		size++;
	}
	return size;
}

static struct insn parse(const char *text)
{
	struct insn insn;
	if (!isa_parse(ARCH_X86_64, text, &insn))
		fail_msg("cannot parse: %s", text);
	return insn;
}

static void assert_reads_as(const char *text, const struct insn *decoded)
{
	struct insn parsed = parse(text);
	if (!insn_equal(&parsed, decoded))
		fail_msg("differs from its bytes: %s", text);
}

static void every_spelling_reads_like_the_bytes(void **state)
{
	// The bytes, our Intel and AT&T texts, then other printers'.
	static const char *const cases[][7] = {
		{"48 8b 44 cb f0", "mov rax, qword ptr [rbx+rcx*8-0x10]",
	         "mov -0x10(%rbx,%rcx,8), %rax", "movq\t-16(%rbx,%rcx,8), %rax",
	         "mov rax, qword ptr [rbx + 8*rcx - 16]", "MOV RAX, [RBX+RCX*8-10h]"},
		{"83 c0 9f", "add eax, 0xffffff9f", "add $0xffffff9f, %eax", "addl $-97, %eax",
	         "add eax, -0x61"},
		{"ff 15 f0 ff ff ff", "call qword ptr [rip-0x10]", "call *-0x10(%rip)",
	         "callq *-16(%rip)  # 0xff6 <cell>", "call QWORD PTR [rip+0xfffffffffffffff0]"},
		{"74 0e", "je 0x1010", "je 0x1010", "jz 1010 <f<int>+0x10>",
	         "je     0x0000000000001010  ;*ifeq"},
		{"48 63 07", "movsxd rax, dword ptr [rdi]", "movslq (%rdi), %rax"},
		{"d1 e0", "shl eax, 0x1", "shl $0x1, %eax", "sall %eax", "shl eax,1"},
		{"66 90", "nop", "nop", "xchg %ax,%ax", "data16 data16 xchg ax,ax"},
		{"f3 c3", "ret", "ret", "repz retq", "bnd ret"},
		{"f3 48 ab", "rep stosq", "rep stosq", "rep stos %rax,%es:(%rdi)",
	         "rep stos QWORD PTR es:[rdi],rax"},
		{"f0 64 ff 04 25 08 00 00 00", "lock inc dword ptr fs:[0x8]", "lock incl %fs:0x8",
	         "lock   inc DWORD PTR fs:0x8"},
		{"f2 48 0f 2a 07", "cvtsi2sd xmm0, qword ptr [rdi]", "cvtsi2sdq (%rdi), %xmm0"},
		{"f2 0f c2 c1 01", "cmpsd xmm0, xmm1, 0x1", "cmpsd $0x1, %xmm1, %xmm0",
	         "cmpltsd %xmm1,%xmm0"},
		{"de e9", "fsubp st(1), st(0)", "fsubrp %st(0), %st(1)", "fsubrp %st,%st(1)"},
		{"62 f1 6c d9 58 08", "vaddps zmm1{k1}{z}, zmm2, dword ptr [rax]{1to16}",
	         "vaddps (%rax){1to16}, %zmm2, %zmm1{%k1}{z}",
	         "vaddps zmm1{k1}{z},zmm2,DWORD BCST [rax]",
	         "vaddps zmm1 {k1} {z}, zmm2, dword ptr [rax] {1to16}"},
		{"62 f1 6c 18 58 cb", "vaddps zmm1, zmm2, zmm3, {rn-sae}",
	         "vaddps {rn-sae}, %zmm3, %zmm2, %zmm1", "vaddps zmm1,zmm2,zmm3{rn-sae}"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint8_t bytes[16];
		size_t size = read_bytes(cases[i][0], bytes);
		struct insn insn;
		for (int syntax = SYNTAX_INTEL; syntax <= SYNTAX_ATT; syntax++) {
			AUTO_BUFFER struct buffer text = {0};
			assert_true(isa_decode(ARCH_X86_64, bytes, size, ADDRESS, syntax, &insn,
			                       &text));
			assert_int_equal(insn.size, size);
			assert_string_equal(text.data, cases[i][1 + syntax]);
		}
		for (size_t k = 1; k < COUNT_OF(cases[i]) && cases[i][k]; k++)
			assert_reads_as(cases[i][k], &insn);
	}
}

static register_set registers(const char *names)
{
	register_set set = 0;
	while (*names) {
		size_t length = strcspn(names, " ");
		set |= REG_BIT(isa_register_from_name(ARCH_X86_64, names, length));
		names += length + (names[length] == ' ');
	}
	return set;
}

static void effects_include_the_implicit(void **state)
{
	static const struct {
		const char *text, *reads, *writes;
		unsigned traits;
	} cases[] = {
		{"idiv ecx", "rax rdx rcx", "rax rdx rflags"},
		{"cmovg eax, ebx", "rax rbx rflags", "rax"},
		{"mov al, bh", "rax rbx", "rax"},
		{"mov eax, [rbx+rsi]", "rbx rsi", "rax", INSN_LOAD | INSN_COPY},
		{"lea rax, [rbx+rsi]", "rbx rsi", "rax"},
		{"xor r8d, r8d", "", "r8 rflags", INSN_ZEROING},
		{"vxorps xmm0, xmm1, xmm1", "", "xmm0", INSN_ZEROING},
		{"push rbx", "rbx rsp", "rsp", INSN_STORE},
		{"call rax", "rax rsp", "rsp"},
		{"nop dword ptr [rax]", "", "", INSN_PADDING},
		{"mulsd xmm1, xmm2", "xmm1 xmm2", "xmm1", INSN_COMMUTES},
		{"vpsubd ymm1{k2}, ymm2, ymm3", "ymm1 ymm2 ymm3 k2", "ymm1", INSN_PACKED},
		{"vnotyetinvented ymm1, [rax]", "ymm1 rax", "ymm1", INSN_UNKNOWN | INSN_LOAD},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct insn insn = parse(cases[i].text);
		if (insn.reads != registers(cases[i].reads) ||
		    insn.writes != registers(cases[i].writes) || insn.traits != cases[i].traits)
			fail_msg("%s", cases[i].text);
	}
	assert_true(parse("shl rax, cl").operands[1].fixed);
	assert_false(parse("add eax, 0x12345").operands[0].fixed);
	assert_int_equal(parse("jnb 10").condition, COND_ABOVE_OR_EQUAL);
	assert_int_equal(parse("ud2").flow, FLOW_TRAP);
}

static void names_stand_in_for_addresses(void **state)
{
	struct insn call = parse("call   void [app] A::B(int32,int32)");
	assert_int_equal(call.flow, FLOW_CALL);
	assert_false(call.has_target);
	struct insn load = parse("mov    table+0x8,%rax");
	assert_int_equal(load.operands[1].reg, REG_PC);
	assert_int_equal(load.operands[1].text_start, strlen("mov    "));
	assert_int_equal(load.operands[1].text_length, strlen("table+0x8"));
}

static void other_text_is_refused(void **state)
{
	static const char *const texts[] = {"",
	                                    "(bad)",
	                                    "mov rax",
	                                    "add the numbers, then",
	                                    "int i",
	                                    "ret = 1",
	                                    "ldr x0, [x1]",
	                                    "mov rax, [rbx",
	                                    "add $1,%r99",
	                                    "mov eax, 0x1ffffffffffffffff"};
	struct insn insn;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (isa_parse(ARCH_X86_64, texts[i], &insn))
			fail_msg("parsed: %s", texts[i]);
}

static void every_mnemonic_is_found(void **state)
{
	for (int mnemonic = 1; mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE; mnemonic++) {
		struct x86_statement statement = {0};
		snprintf(statement.name, sizeof(statement.name), "%s",
		         ZydisMnemonicGetString(mnemonic));
		if (!x86_normalise(&statement, false))
			fail_msg("%s", statement.name);
	}
}

// One of objdump's lines: "address:\tbytes\ttext". Returns whether it was an instruction.
static bool check_against_objdump(char *line, enum syntax syntax, struct string_map *seen)
{
	char *hex = strchr(line, '\t'), *text = hex ? strchr(hex + 1, '\t') : NULL;
	if (!text)
		return false;
	*text++ = '\0';
	uint32_t *slot = string_map_slot(seen, hex, strlen(hex));
	if (*slot != NO_ID)
		return true;
	*slot = 0;

	uint8_t bytes[16];
	size_t size = read_bytes(hex, bytes);
	struct insn insn;
	AUTO_BUFFER struct buffer own = {0};
	if (!isa_decode(ARCH_X86_64, bytes, size, strtoull(line, NULL, 16), syntax, &insn, &own))
		fail_msg("cannot decode: %s", text);
	if (!strcmp(insn.mnemonic, "fwait")) // objdump joins it to the next instruction.
		return true;
	assert_int_equal(insn.size, size);
	assert_reads_as(text, &insn);
	assert_reads_as(own.data, &insn);
	return true;
}

static void objdump_agrees_over_all_of_libc(void **state)
{
	Dl_info libc = {0};
	if (!same_text(arch_name(ARCH_HOST), "x86-64"))
		skip_without_hardware("x86-64 processor");
	assert_true(dladdr(stdout, &libc));
	for (int syntax = SYNTAX_INTEL; syntax <= SYNTAX_ATT; syntax++) {
		AUTO_FREE char *command =
			xasprintf("objdump -dw -M %s '%s'", syntax == SYNTAX_ATT ? "att" : "intel",
		                  libc.dli_fname);
		FILE *output =
			popen(command, "r"); // NOLINT(cert-env33-c): the oracle is a program.
		assert_non_null(output);
		struct string_map seen = {0};
		size_t count = 0;
		for (char line[1024]; fgets(line, sizeof(line), output);)
			count += check_against_objdump(line, syntax, &seen);
		string_map_deinit(&seen);
		assert_int_equal(pclose(output), 0);
		assert_true(count > 100000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_reads_like_the_bytes),
		cmocka_unit_test(effects_include_the_implicit),
		cmocka_unit_test(names_stand_in_for_addresses),
		cmocka_unit_test(other_text_is_refused),
		cmocka_unit_test(every_mnemonic_is_found),
		cmocka_unit_test(objdump_agrees_over_all_of_libc),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
