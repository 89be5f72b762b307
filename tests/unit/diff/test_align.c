// What is a change and what is not, case by case.
#include "runtime/dotnet/dotnet.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/v8/v8.h"
#include "support/assembly.h"
#include "support/testing.h"

struct example {
	const char *base, *new_side;
	const char *changes; // As aligned_list_changes gives them.
	const struct runtime *runtime;
};

static void check(enum arch arch, const struct example *examples, size_t count)
{
	unsigned failures = 0;
	for (const struct example *example = examples; example < examples + count; example++) {
		CLEANUP(arena_deinit) struct arena arena = {0};
		AUTO_ASSEMBLY struct assembly base =
			assembly_parse(arch, example->runtime, example->base, &arena);
		AUTO_ASSEMBLY struct assembly new_side =
			assembly_parse(arch, example->runtime, example->new_side, &arena);
		AUTO_ALIGNED struct aligned aligned;
		aligned_init(&aligned, &base, &new_side);
		AUTO_BUFFER struct buffer changes = {0};
		aligned_list_changes(&aligned, &changes);
		if (!strcmp(buffer_text(&changes), example->changes))
			continue;
		print_message("%s\nwanted \"%s\", got \"%s\"\n", example->new_side,
		              example->changes, buffer_text(&changes));
		failures++;
	}
	assert_int_equal(failures, 0);
}

#define CHECK(arch, ...) \
	do { \
		static const struct example examples[] = {__VA_ARGS__}; \
		check(arch, examples, COUNT_OF(examples)); \
	} while (0)

static void follows_values(void **state)
{
	CHECK(ARCH_X86_64,
	      {"mov r10, [rdi]; mov r11, [rsi]; sub r10, r11; mov rax, r10; ret",
	       "mov r11, [rdi]; mov r10, [rsi]; sub r11, r10; mov rax, r11; ret", ""},
	      {"mov r10, [rdi]; mov r11, [rsi]; cmp r10, r11; setl al; ret",
	       "mov r11, [rdi]; mov r10, [rsi]; cmp r10, r11; setl al; ret", "changed cmp"},
	      {"mov eax, [rdi]; sub eax, [rsi]; ret", "mov eax, [rsi]; sub eax, [rdi]; ret",
	       "changed mov|changed sub"},
	      {"lea rax, [rdi+rsi]; ret", "lea rax, [rsi+rdi]; ret", ""},
	      {"mov eax, [rdi]; inc rdi; mov [rsi], rdi; ret",
	       "inc rdi; mov eax, [rdi]; mov [rsi], rdi; ret", "changed mov"},
	      {"mov eax, edi; add eax, 1; imul eax, eax; mov [rsi], eax; ret",
	       "mov ecx, edi; add ecx, 2; imul ecx, ecx; mov [rsi], ecx; ret", "changed add"},
	      {"mov rax, [rdi]; mov [rsi], rax; ret",
	       "mov rcx, [rdi]; mov rdx, rcx; mov [rsi], rdx; ret", "added mov"},
	      {"mov edi, 5; call 0x1000 =f; ret", "mov esi, 5; call 0x1000 =f; ret", "changed mov"},
	      {"mov eax, 5; ret", "mov ecx, 5; ret", "changed mov"});
}

static void follows_stack_slots(void **state)
{
	CHECK(ARCH_X86_64,
	      {"mov [rsp-8], rdi; mov [rsp-16], rsi; mov rax, [rsp-8]; sub rax, [rsp-16]; ret",
	       "mov [rsp-24], rdi; mov [rsp-8], rsi; mov rax, [rsp-24]; sub rax, [rsp-8]; ret", ""},
	      {"mov [rsp-8], rdi; mov [rsp-16], rsi; mov rax, [rsp-8]; sub rax, [rsp-16]; ret",
	       "mov [rsp-8], rdi; mov [rsp-16], rsi; mov rax, [rsp-16]; sub rax, [rsp-16]; ret",
	       "changed mov"},
	      {"push rbp; mov rbp, rsp; mov rax, [rbp+16]; pop rbp; ret",
	       "push rbp; mov rbp, rsp; mov rax, [rsp+16]; pop rbp; ret", ""},
	      {"mov rax, [rsp+8]; ret", "mov rax, [rsp+16]; ret", "changed mov"});
}

static void tells_scheduling_from_reordered_effects(void **state)
{
	CHECK(ARCH_X86_64,
	      {"mov r10, [rdi]; mov r11, [rsi]; sub r10, r11; mov [rdx], r10; ret",
	       "mov r10, [rsi]; mov r11, [rdi]; sub r11, r10; mov [rdx], r11; ret", ""},
	      {"mov eax, [rdi]; mov [rdi], esi; ret", "mov [rdi], esi; mov eax, [rdi]; ret",
	       "changed mov"},
	      {"mov [rdi], ecx; mov eax, [rsi+8]; ret", "mov eax, [rsi+8]; mov [rdi], ecx; ret",
	       "changed mov"},
	      {"mov [rdi], rcx; mov eax, [rdi+4]; ret", "mov eax, [rdi+4]; mov [rdi], rcx; ret",
	       "changed mov"},
	      {"mov [rdi], ecx; mov eax, [rdi+4]; ret", "mov eax, [rdi+4]; mov [rdi], ecx; ret",
	       ""},
	      {"push rbx; push r12; call 0x1000 =f; pop r12; pop rbx; ret",
	       "push rbx; push r12; call 0x1000 =f; pop rbx; pop r12; ret",
	       "removed pop|added pop"},
	      {"push rbx; push r12; call 0x1000 =f; pop r12; pop rbx; ret",
	       "push r12; push rbx; call 0x1000 =f; pop rbx; pop r12; ret", ""},
	      {"push rdi; push rsi; call 0x1000 =f; add rsp, 16; ret",
	       "push rsi; push rdi; call 0x1000 =f; add rsp, 16; ret", "removed push|added push"},
	      {"mov [rbx], r12; call 0x1000 =f; ret", "call 0x1000 =f; mov [rbx], r12; ret",
	       "changed mov"});
	CHECK(ARCH_ARM64, {"str w2, [x3]; stlr w1, [x0]; ret", "stlr w1, [x0]; str w2, [x3]; ret",
	                   "changed str"});
}

static void sees_through_layout(void **state)
{
	CHECK(ARCH_X86_64,
	      {"test edi, edi; je @no; mov eax, 1; jmp @out; no: mov eax, 2; out: ret",
	       "test edi, edi; jne @yes; mov eax, 2; out: ret; nop; yes: mov eax, 1; jmp @out", ""},
	      {"test edi, edi; je @no; mov eax, 1; ret; no: mov eax, 2; ret",
	       "test edi, edi; jne @no; mov eax, 1; ret; no: mov eax, 2; ret", "changed jne"},
	      {"test edi, edi; je @no; call 0x1000; ret; no: call 0x2000; ret",
	       "test edi, edi; jne @no; call 0x1000; ret; no: call 0x2000; ret", "changed jne"},
	      {"test edi, edi; je @no; inc esi; jmp @out; no: dec edx; out: ret",
	       "test edi, edi; je @no; inc esi; no: dec edx; ret", "removed jmp"},
	      {"ret; jmp @a; mov rsi, rax; jmp @b; a: mov rsi, rdx; b: call 0x10 =f; ret",
	       "ret; mov rsi, rax; jmp @b; jmp @a; a: mov rsi, rdx; b: call 0x10 =f; ret", ""});
}

static void finds_moves(void **state)
{
	CHECK(ARCH_X86_64,
	      {"xor eax, eax; top: inc eax; mov ecx, [rdi+8]; add edx, ecx; cmp eax, esi; jl @top; "
	       "ret",
	       "mov ecx, [rdi+8]; xor eax, eax; top: inc eax; add edx, ecx; cmp eax, esi; jl @top; "
	       "ret",
	       "moved mov"},
	      {"mov eax, [rsi]; test edi, edi; je @out; mov [rdx], eax; out: ret",
	       "test edi, edi; je @out; mov eax, [rsi]; mov [rdx], eax; out: ret", "moved mov"});
}

static void sets_aside_only_pointers(void **state)
{
	CHECK(ARCH_X86_64,
	      {"mov rax, 0x7f12a4c01238; mov eax, [rax]; ret",
	       "mov rax, 0x7e99b7c45670; mov eax, [rax]; ret", ""},
	      {"mov rdi, 0x7f12a4c01238; call 0x10 =f; ret",
	       "mov rdi, 0x7e99b7c45670; call 0x20 =f; ret", ""},
	      {"mov eax, [rip+0x1234]; ret", "mov eax, [rip+0x5678]; ret", ""},
	      {"mov eax, [0x41c81230]; ret", "mov eax, [0x40a95670]; ret", ""},
	      {"mov rax, fs:[0x28]; ret", "mov rax, fs:[0x30]; ret", "changed mov"},
	      {"mov eax, [rdi+0x10]; ret", "mov eax, [rdi+0x18]; ret", "changed mov"},
	      {"call 0x10 =f; ret", "call 0x10 =g; ret", "changed call"},
	      {"call 0x10 =A::<F>g__Local|125_0; ret", "call 0x10 =A::<F>g__Local|132_0; ret", ""},
	      {"call 0x10 =A::<F>b__5_0; ret", "call 0x10 =A::<F>b__5_1; ret", "changed call"},
	      {"movabs rax, 86400000; add rax, rdi; ret", "movabs rax, 3600000; add rax, rdi; ret",
	       "changed mov", &hotspot_runtime},
	      {"mov rax, 0x9e3779b97f4a7c15; ret", "mov rax, 0xbf58476d1ce4e5b9; ret",
	       "changed mov"},
	      {"mov rax, 0x7f12a4c01238; imul rax, rdi; ret",
	       "mov rax, 0x7e99b7c45670; imul rax, rdi; ret", "changed mov"},
	      {"mov rax, 0x4008000000000000; ret", "mov rax, 0x4010000000000000; ret",
	       "changed mov"},
	      {"mov rax, 0x5af3107a4000; ret", "mov rax, 0x640b5eece000; ret", "changed mov"},
	      {"mov rax, 0x6f6c6c656873; cmp [rdi], rax; ret",
	       "mov rax, 0x646c726f7773; cmp [rdi], rax; ret", "changed mov"},
	      {"mov rax, 0x7d0000000000; ret", "mov rax, 0x7d0100000000; ret", "changed mov",
	       &v8_runtime},
	      {"mov rcx, 0x63dc5e05181; cmp [rdx-1], rcx; ret",
	       "mov rcx, 0x2f2c1438bc19; cmp [rdx-1], rcx; ret", "", &v8_runtime},
	      {"mov r10d, [rsi+8]; cmp r10d, 0xc01234; ret",
	       "mov r10d, [rsi+8]; cmp r10d, 0xc05678; ret", "", &hotspot_runtime},
	      {"mov r10d, [rsi+8]; cmp r10d, 0xc01234; ret",
	       "mov r10d, [rsi+8]; cmp r10d, 0xc05678; ret", "changed cmp", &dotnet_runtime},
	      {"mov r10d, [rsi+8]; mov r11d, 0x49000000; add r11, r10; mov rax, [r11+0x70]; ret",
	       "mov r10d, [rsi+8]; mov r11d, 0x1f000000; add r11, r10; mov rax, [r11+0x70]; ret",
	       "", &hotspot_runtime},
	      {"mov eax, 0x49000000; add eax, esi; ret", "mov eax, 0x1f000000; add eax, esi; ret",
	       "changed mov", &hotspot_runtime},
	      {"mov rax, 0x69c401238; mov dword ptr [rax+20], 0xd388086b; ret",
	       "mov rax, 0x69c405678; mov dword ptr [rax+20], 0xd3880a6d; ret", "",
	       &hotspot_runtime},
	      {"mov rax, 0x69c401238; mov dword ptr [rax+20], 0x9e3779b1; ret",
	       "mov rax, 0x69c405678; mov dword ptr [rax+20], 0x9e3779b9; ret", "changed mov",
	       &hotspot_runtime},
	      {"call 0x10 =f; ret",
	       "call 0x10 =f; ret; mov rbx, 0x7f817b316cb0; jmp 0x9000 =adapter", "",
	       &hotspot_runtime},
	      {"mov r10d, [rsi+12]; cmp r10d, 0xc01234; ret",
	       "mov r10d, [rsi+12]; cmp r10d, 0xc05678; ret", "changed cmp", &hotspot_runtime});
	CHECK(ARCH_ARM64,
	      {"mov x2, #0x7528; movk x2, #0xa16c, lsl #16; movk x2, #0xf647, lsl #32; ldr x0, "
	       "[x2]; ret",
	       "mov x2, #0x1230; movk x2, #0x616c, lsl #16; movk x2, #0xf0cb, lsl #32; ldr x0, "
	       "[x2]; ret",
	       ""},
	      {"mov x2, #0x7528; movk x2, #0xa16c, lsl #16; movk x2, #0xf647, lsl #32; ldr x0, "
	       "[x2]; ret",
	       "mov x2, #0x1230; movk x2, #0xf0cb, lsl #32; ldr x0, [x2]; ret", ""},
	      {"mov w2, #0x79b1; movk w2, #0x9e37, lsl #16; mul w0, w0, w2; ret",
	       "mov w2, #0x79b1; movk w2, #0x9e38, lsl #16; mul w0, w0, w2; ret", "changed movk"},
	      {"adrp x1, 0x5000; ldr x1, [x1, #16]; ldr x0, [x1, #8]; ret",
	       "adrp x1, 0x9000; ldr x1, [x1, #48]; ldr x0, [x1, #24]; ret", "changed ldr"});
}

#define COOKIE(stored, checked) \
	"sub rsp, 0x48; mov qword ptr [rsp+0x40], " stored \
	"; call 0x10 =f; cmp qword ptr [rsp+0x40], " checked \
	"; je @out; call 0x20; out: add rsp, 0x48; ret"
#define WIDE_COOKIE(number) \
	"mov rax, " number "; mov [rsp-8], rax; mov rcx, " number \
	"; cmp [rsp-8], rcx; je @out; call 0x20; out: ret"
#define ARM64_COOKIE(low) \
	"sub sp, sp, #0x20; mov x9, #" low \
	"; movk x9, #0xb, lsl #16; str x9, [sp, #8]; mov x16, #" low \
	"; movk x16, #0xb, lsl #16; ldr x17, [sp, #8]; cmp x16, x17; b.eq @out; bl 0x20; out: " \
	"add sp, sp, #0x20; ret"

static void sets_aside_stack_cookies(void **state)
{
	CHECK(ARCH_X86_64,
	      {COOKIE("0xba1e2", "0xba1e2"), COOKIE("0xc3f92", "0xc3f92"), "", &dotnet_runtime},
	      {WIDE_COOKIE("0x1234ba1e2"), WIDE_COOKIE("0x1234c3f92"), "", &dotnet_runtime},
	      {COOKIE("0xba1e2", "0xba1e3"), COOKIE("0xc3f92", "0xc3f93"),
	       "changed mov|changed cmp", &dotnet_runtime},
	      {COOKIE("0xba1e2", "0xba1e2"), COOKIE("0xc3f92", "0xc3f92"),
	       "changed mov|changed cmp", &v8_runtime});
	CHECK(ARCH_ARM64, {ARM64_COOKIE("0xa1e2"), ARM64_COOKIE("0x3f92"), "", &dotnet_runtime});
}

#define IS_EQUAL(number) number "; cmp w10, w13; cset w0, eq; ret"
#define CLASS_OF(expansion) "ldr w8, [x1, #8]; " expansion "; ldr x0, [x8, #0x70]; ret"
#define NEW_OBJECT(compression) compression "; stp w10, wzr, [x0, #8]; ret"

static void sets_aside_hotspots_arm64_references(void **state)
{
	CHECK(ARCH_ARM64,
	      {IS_EQUAL("mov x13, #0xc1a00000; movk x13, #0x170"),
	       IS_EQUAL("mov x13, #0x81a00000; movk x13, #0x188"), "", &hotspot_runtime},
	      {IS_EQUAL("mov x13, #0x898; movk x13, #0xe10c, lsl #16; movk x13, #0, lsl #32"),
	       IS_EQUAL("mov x13, #0x260; movk x13, #0xe19b, lsl #16; movk x13, #0, lsl #32"), "",
	       &hotspot_runtime},
	      {IS_EQUAL("mov x13, #0x170; movk x13, #0xc1a0, lsl #16"),
	       IS_EQUAL("mov x13, #0x188; movk x13, #0xc1a0, lsl #16"), "changed mov",
	       &hotspot_runtime},
	      {CLASS_OF("movk x8, #0x88, lsl #32"), CLASS_OF("movk x8, #0xd8, lsl #32"), "",
	       &hotspot_runtime},
	      {CLASS_OF("movk x8, #0x88, lsl #32"), CLASS_OF("eor x8, x8, #0xc000000000"), "",
	       &hotspot_runtime},
	      {NEW_OBJECT("mov w10, w3"), NEW_OBJECT("eor x10, x3, #0xc000000000"), "",
	       &hotspot_runtime},
	      {"eor x0, x1, #0xc000000000; ret", "eor x0, x1, #0x8000000000; ret", "changed eor",
	       &hotspot_runtime});
}

#define FROM_ROOT(a, b, c) \
	"lea rbx, [r13-" a "]; call 0x10 =CEntry; lea rbx, [r13-" b \
	"]; call 0x10 =CEntry; lea rbx, [r13-" c "]; call 0x10 =CEntry; ret"
#define V8_BARRIER(object) \
	"mov r9, " object "; mov [rdx+7], r9; mov r11, -0x40000; and r11, r9; mov rax, [r11+8]; " \
	"ret"

static void knows_v8s_addresses(void **state)
{
	CHECK(ARCH_X86_64,
	      {FROM_ROOT("0x40ed4870", "0x40ed57e0", "0x40ed5380"),
	       FROM_ROOT("0xf5fa870", "0xf5fb7e0", "0xf5fb380"), "", &v8_runtime},
	      {"mov rax, [r13+0x140]; ret", "mov rax, [r13+0x148]; ret", "changed mov",
	       &v8_runtime},
	      {V8_BARRIER("0x27315d624671"), V8_BARRIER("0x398327ba4671"), "", &v8_runtime},
	      {"mov rax, 0x27315d624671; xor rax, rdi; ret",
	       "mov rax, 0x398327ba4671; xor rax, rdi; ret", "changed mov", &v8_runtime});
}

#define G1_BARRIER(object) \
	"mov rcx, " object \
	"; xor rsi, rcx; shr rsi, 22; cmp rsi, 0; je @out; call 0x10 =post; out: ret"
#define XOR_SHIFT(number) "mov rcx, " number "; xor rsi, rcx; shr rsi, 22; mov rax, rsi; ret"

#define DISPATCH(handle) \
	"mov r15d, " handle "; mov r10, [r13+0x1e8]; mov rcx, r15; shr ecx, 8; call [r10+rcx]; " \
	"ret"

static void knows_v8s_dispatch_handles(void **state)
{
	CHECK(ARCH_X86_64, {DISPATCH("0x1c6800"), DISPATCH("0x1cbb00"), "", &v8_runtime},
	      {"mov r15d, 0x1c6800; mov eax, r15d; ret", "mov r15d, 0x1cbb00; mov eax, r15d; ret",
	       "changed mov", &v8_runtime});
}

#define COMPARES(operands, use) "cmp " operands "; " use "; inc eax; out: ret"

static void a_comparison_for_equality_commutes(void **state)
{
	CHECK(ARCH_X86_64, {COMPARES("edi, esi", "je @out"), COMPARES("esi, edi", "je @out"), ""},
	      {COMPARES("edi, esi", "jl @out"), COMPARES("esi, edi", "jl @out"), "changed cmp"},
	      {COMPARES("edi, esi", "setb al; je @out"), COMPARES("esi, edi", "setb al; je @out"),
	       "changed cmp"},
	      {COMPARES("edi, esi", "je @out"), COMPARES("edx, edi", "je @out"), "changed cmp"});
}

#define COMPACT_CLASS(use) "mov rax, [rsi]; shr rax, 42; " use "; ret"

static void knows_compact_headers(void **state)
{
	CHECK(ARCH_X86_64,
	      {COMPACT_CLASS("shl rax, 10; mov r10d, 0xb000000; add rax, r10"),
	       COMPACT_CLASS("shl rax, 10; mov r10d, 0x56000000; add rax, r10"), "",
	       &hotspot_runtime},
	      {COMPACT_CLASS("mov r10d, 0x2c000; add rax, r10"),
	       COMPACT_CLASS("mov r10d, 0x158000; add rax, r10"), "", &hotspot_runtime},
	      {COMPACT_CLASS("mov r10d, 1; add rax, r10"),
	       COMPACT_CLASS("mov r10d, 2; add rax, r10"), "changed mov", &hotspot_runtime});
}

static void knows_hotspots_addresses(void **state)
{
	CHECK(ARCH_X86_64,
	      {G1_BARRIER("0x69ec152a8"), G1_BARRIER("0x69ec152c8"), "", &hotspot_runtime},
	      {"mov rax, 0x18bcfe56880; ret", "mov rax, 0x18bcfe56888; ret", "changed mov",
	       &hotspot_runtime},
	      {XOR_SHIFT("0x69ec152a8"), XOR_SHIFT("0x69ec152c8"), "changed mov", &hotspot_runtime},
	      {"mov r9, 0x69ec152a8; mov r8d, [r9+20]; " XOR_SHIFT("0x69ec152a8"),
	       "mov r9, 0x69ec152c8; mov r8d, [r9+20]; " XOR_SHIFT("0x69ec152c8"), "",
	       &hotspot_runtime},
	      {"movabs rax, 0xe0c01238; cmp dword ptr [rax+20], 0xe0c0a860; ret",
	       "movabs rax, 0xe0c05678; cmp dword ptr [rax+20], 0xe0c1b448; ret", "",
	       &hotspot_runtime},
	      {"movabs rax, -1; call 0x10 =resolve_virtual_call; ret",
	       "movabs rax, 0x7fc78c13e050; call 0x20 =A.f; ret", "", &hotspot_runtime},
	      {"movabs rax, 0x7fc78c14db80; call 0x10 =A.resolve_all; ret",
	       "movabs rax, 0x7fc78c13e050; call 0x20 =A.f; ret", "changed call", &hotspot_runtime},
	      {"movabs rax, 0x7fc78c14db80; call 0x10 =B.f; ret",
	       "movabs rax, 0x7fc78c13e050; call 0x20 =A.f; ret", "", &hotspot_runtime},
	      {"movabs rdx, 0; mov eax, 0xa050f00; call 0x10 =load_klass_patching; ret",
	       "movabs rdx, 0x7fc0a00fdd70; mov eax, 0xa050f00; call 0x10 =load_klass_patching; "
	       "ret",
	       "", &hotspot_runtime},
	      {"cmp dword ptr [r15+0x20], 1; jne @out; inc eax; out: ret",
	       "cmp dword ptr [r15+0x20], 3; jne @out; inc eax; out: ret", "", &hotspot_runtime},
	      {"cmp dword ptr [r14+0x20], 1; jne @out; inc eax; out: ret",
	       "cmp dword ptr [r14+0x20], 3; jne @out; inc eax; out: ret", "changed cmp",
	       &hotspot_runtime},
	      {"movabs rax, 0x7f8900008200; ret", "movabs rax, 0x7f915c008200; ret", "",
	       &hotspot_runtime},
	      {"call 0x10 =B.f; ret", "call 0x20 =A.f; ret", "changed call", &hotspot_runtime});
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(follows_values),
		cmocka_unit_test(follows_stack_slots),
		cmocka_unit_test(tells_scheduling_from_reordered_effects),
		cmocka_unit_test(sees_through_layout),
		cmocka_unit_test(finds_moves),
		cmocka_unit_test(sets_aside_only_pointers),
		cmocka_unit_test(sets_aside_stack_cookies),
		cmocka_unit_test(sets_aside_hotspots_arm64_references),
		cmocka_unit_test(knows_v8s_addresses),
		cmocka_unit_test(knows_v8s_dispatch_handles),
		cmocka_unit_test(a_comparison_for_equality_commutes),
		cmocka_unit_test(knows_compact_headers),
		cmocka_unit_test(knows_hotspots_addresses),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
