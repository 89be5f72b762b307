// .NET's stubs, and what else its records of code leave unsaid. Paths are under src/coreclr in
// dotnet/runtime. The versions tested are .NET 8 and 10.
#include "base/text.h"
#include "formats/jit/jitdump.h"
#include "ingest/rules.h"
#include "model/names/tier.h"
#include "runtime/dotnet/dotnet.h"

// An interface call goes through a resolve stub once it has met several classes. See ResolveStub in
// vm/amd64/virtualcallstubcpu.hpp.
enum {
	RESOLVE_STUB_SIZE = 112,
	RESOLVE_STUB_LOGGED_SIZE = 24, // The runtime logs it with the size of a lookup stub.
	// Before it hashes, the stub saves a register and loads the class and the cache's address.
	RESOLVE_STUB_HASH_AT = 14,
	LOOKUP_HELPER_SIZE = 48,
};

#define LOOKUP_HELPER_END "\x48\x85\xc0\x74\x01\xc3\x48\xbe"

static bool is_stub(const char *symbol)
{
	return starts_with(symbol, "stub ") || starts_with(symbol, "stub<");
}

static void correct_load(struct code_load_event *load)
{
	if (load->size == RESOLVE_STUB_LOGGED_SIZE && is_stub(load->symbol) &&
	    strstr(load->symbol, "GenerateResolveStub")) {
		load->size = RESOLVE_STUB_SIZE;
		load->bytes = NULL; // They are only the first few.
	}
}

static struct code_traits traits(const char *symbol, const struct symbol_name *name)
{
	// Tier0 code jumps to its OSR code, which goes on using the same frame.
	if (!is_stub(symbol))
		return (struct code_traits){.inherits_frame = tier_is_osr(name->tier)};
	bool is_stub_block = strstr(symbol, "ReportStubBlock");
	return (struct code_traits){
		.is_stub = true,
		.is_block = is_stub_block || strstr(symbol, "<JIT_CopiedWriteBarriers>"),
		.hides_callee = is_stub_block || strstr(symbol, "Precode") ||
	                        strstr(symbol, "PRECODE") || strstr(symbol, "CallCounting") ||
	                        strstr(symbol, "JumpStub")};
}

// mov rax, [counter]; dec word [rax]; je
static bool is_counting_stub(struct code_span code)
{
	return code_has_at(code, 0, "\x48\x8b\x05") && code_has_at(code, 7, "\x66\xff\x08\x74\x06");
}

// The write barrier has no record of its own, and nor has a stub that is older than the jitdump.
static struct function_name name_routine(const struct found_routine *routine, struct arena *arena)
{
	struct function_name name = {.runtime = &dotnet_runtime};
	struct code_span code = routine->code;
	// The JIT's heap is a memfd of this name: see minipal/Unix/doublemapping.cpp.
	if (routine->block_owner != &dotnet_runtime && !strstr(routine->mapping, "doublemapper"))
		return name;
	// The barrier stores the reference first: stlr x15, [x14], or mov [rdi], rsi.
	if (code.size > 16 &&
	    code_has_at(code, 0, code.arch == ARCH_ARM64 ? "\xcf\xfd\x9f\xc8" : "\x48\x89\x37"))
		name.name = "JIT_WriteBarrier";
	// mov rdx, rax; shr rax, 12; add rax, rdx
	else if (code_has_at(code, RESOLVE_STUB_HASH_AT,
	                     "\x48\x8b\xd0\x48\xc1\xe8\x0c\x48\x03\xc2"))
		name.name = "stub GenerateResolveStub<GenerateResolveStub>";
	else if (is_counting_stub(code))
		name.name = "stub CallCountingStub<CallCountingStub>";
	// test rax, rax; je; ret; movabs rsi. .NET 10 logs it under this name, and .NET 8 not at
	// all. See DynamicHelpers::CreateDictionaryLookupHelper in vm/amd64/cgenamd64.cpp.
	else if (memmem(code.bytes, MIN_OF(code.size, (size_t)LOOKUP_HELPER_SIZE),
	                LOOKUP_HELPER_END, strlen(LOOKUP_HELPER_END)))
		name.name = "stub CreateDictionaryLookupHelper<DynamicHelper>";
	return name;
}

// Precode puts its method in a register, for the runtime to compile. A counting stub counts down
// the calls to Tier0 code. See vm/amd64/thunktemplates.S and vm/arm64/thunktemplates.S.
static size_t stub_opening(struct code_span code, bool *is_lazy)
{
	if (code.arch == ARCH_X86_64) {
		if (code_has_at(code, 0, "\x4c\x8b\x15")) { // mov r10, [method]
			*is_lazy = true;
			return 7;
		}
		return is_counting_stub(code) ? 12 : 0;
	}
	// Newer sources (051e07140065) begin arm64 stubs with a dmb. Those are not followed.
	if (code_has_at(code, 4,
	                "\x2a\x01\x40\x79")) // ldrh w10, [x9], the second of five instructions
		return 20;
	// Whether x12 is set before the first branch.
	for (size_t at = 0; at + 4 <= code.size && (code.bytes[at + 3] & 0x1c) != 0x14; at += 4)
		*is_lazy |= (code.bytes[at] & 31) == 12;
	return 0;
}

const struct ingest_rules dotnet_ingest_rules = {
	.correct_load = correct_load,
	.traits = traits,
	.precompiled_advice = "this is precompiled .NET code that the runtime did not announce; "
			      "DOTNET_ReadyToRun=0 has it compiled and named",
	.announces_all_code = true,
	.name_routine = name_routine,
	.stub_opening = stub_opening,
};

// .NET 10 stops logging for good when it fails to copy a block of stubs.
static const char *truncation_advice(const char *symbol)
{
	return is_stub(symbol) && strchr(symbol, '<')
	               ? ".NET 10 needs DOTNET_PerfMapStubGranularity=2 to write a whole one"
	               : NULL;
}

const struct jitdump_repairs dotnet_jitdump_repairs = {.truncation_advice = truncation_advice};
