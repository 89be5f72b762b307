// How HotSpot patches its code while it runs. The versions tested are JDK 17 and 25.
#include "base/text.h"
#include "ingest/rules.h"
#include "runtime/hotspot/hotspot.h"

enum {
	// A method's verified entry is aligned, and lies this near its start.
	ENTRY_REACH = 128,
	ENTRY_ALIGNMENT = 8,
	JUMP = 0xe9,
	JUMP_SIZE = 5,
	X86_SLOT_OPENING = 10,
	ARM64_LONGEST_SLOT = 16,
};

// A method is edited in many small ways: C1's accesses to classes that were not loaded yet, and in
// newer JDKs the entry barrier's constant at every collection. Only methods have a signature.
static struct code_traits traits(const char *symbol, const struct symbol_name *name)
{
	return (struct code_traits){.is_edited = name->function.signature != NULL};
}

// A method is made not entrant by a jump over its first instruction: see
// NativeJump::patch_verified_entry in cpu/x86/nativeInst_x86.cpp.
void hotspot_undo_retirement(struct code_span code, uint8_t *later)
{
	for (size_t at = 0;
	     code.arch == ARCH_X86_64 && at <= ENTRY_REACH && at + JUMP_SIZE <= code.size;
	     at += ENTRY_ALIGNMENT) {
		// A stack probe, or a subtraction from rsp.
		bool is_entry = code_has_at(code, at, "\x89\x84\x24") ||
		                code_has_at(code, at, "\x48\x81\xec");
		if (is_entry && later[at] == JUMP)
			memcpy(later + at, code.bytes + at, JUMP_SIZE);
	}
}

// While an inline cache changes state, its call goes through a slot of the inline cache buffer: mov
// rax, class; jmp. See cpu/x86/icBuffer_x86.cpp, JDK 17 and 21. JDK 25 has no such buffer.
static size_t stub_opening(struct code_span code, bool *is_lazy)
{
	return code.arch == ARCH_X86_64 && code_has_at(code, 0, "\x48\xb8") &&
	                       code_has_at(code, X86_SLOT_OPENING, "\xe9")
	               ? X86_SLOT_OPENING
	               : 0;
}

// On arm64 a slot is `ldr x9, class` and a jump, which is `adrp; add; br` in a large code cache.
// See cpu/aarch64/icBuffer_aarch64.cpp, JDK 17.
static bool is_inline_cache_slot(struct code_span code)
{
	if (code.arch == ARCH_X86_64)
		return code.size == X86_SLOT_OPENING + JUMP_SIZE && stub_opening(code, NULL);
	struct insn load, jump;
	return code.size <= ARM64_LONGEST_SLOT && code_decode(code, 0, &load) &&
	       code_decode(code, code.size - load.size, &jump) && jump.flow == FLOW_JUMP &&
	       !strcmp(load.mnemonic, "ldr") && load.operands[0].reg == REG_GENERAL + 9 &&
	       load.operands[1].kind == OPERAND_ADDRESS;
}

// The agent leaves the buffer out, so that no call is said to go there.
static struct function_name name_routine(const struct found_routine *routine, struct arena *arena)
{
	bool is_slot = same_text(routine->program, "java") && is_inline_cache_slot(routine->code);
	return (struct function_name){.name = is_slot ? "InlineCacheBuffer" : NULL,
	                              .runtime = &hotspot_runtime};
}

// A call goes to a routine such as resolve_static_call before it first runs, and again after its
// callee is thrown away.
static bool links_calls(const char *name)
{
	return strstr(name, "resolve_") && strstr(name, "_call");
}

const struct ingest_rules hotspot_ingest_rules = {
	.traits = traits,
	.announces_all_code = true,
	.undo_retirement = hotspot_undo_retirement,
	.name_routine = name_routine,
	.stub_opening = stub_opening,
	.reuses_distant_stubs = true, // The slots of the inline cache buffer.
	.links_calls = links_calls,
};
