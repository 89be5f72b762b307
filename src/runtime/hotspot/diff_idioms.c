// What differs between two runs of the same program under HotSpot.
#include "base/text.h"
#include "diff/idioms.h"
#include "diff/pointers/guess.h"
#include "runtime/hotspot/arm64_pointers.h"
#include "runtime/hotspot/hotspot.h"

enum {
	// r12_heapbase and r15_thread in cpu/x86/assembler_x86.hpp, JDK 17.
	X86_RAX = REG_GENERAL,
	X86_HEAP_BASE = REG_GENERAL + 12,
	X86_THREAD = REG_GENERAL + 15,
	X86_REX_W = 0x48,
	X86_MOV_IMMEDIATE = 0xb8,
	DISARMED_OFFSET = 0x20, // In the thread: the number that an entry barrier compares with.
	XOR_TO_BRANCH = 6, // Instructions.

	CLASS_OFFSET = 8,
	CLASS_BASE_ALIGNMENT = 1 << 24,
	// A compact header has the class in its top bits (klass_shift in share/oops/markWord.hpp,
	// JDK 25), in units of 1 KB.
	COMPACT_CLASS_SHIFT = 42,
	COMPACT_CLASS_SCALE = 10,
	// Evidence that a number is added to turn a class word into an address, or back; and that
	// this happens before a compact class word is scaled.
	OFFSETS_CLASS = RUNTIME_EVIDENCE,
	OFFSETS_COMPACT_CLASS = RUNTIME_EVIDENCE << 1,

	HEAP_NEIGHBOURHOOD = 1 << 27,
	FUNCTIONS_TO_FIND_HEAP = 4096,
	BYTES_TO_FIND_HEAP = 1 << 19,
};

// Where HotSpot puts a heap whose references it compresses without a base.
#define LOWEST_HEAP (2ULL << 30)
#define HIGHEST_HEAP (32ULL << 30)
// No heap lies between these two, whereas today's date in milliseconds does.
#define ABOVE_BASED_HEAPS ((1ULL << 40) + 2 * HIGHEST_HEAP)
#define LOWEST_ZGC_HEAP (1ULL << 42)

static bool is_address(uint64_t number, bool is_mapped)
{
	// The base of the card table or of the classes, or one of the first classes.
	if (is_mapped && number % ((uint32_t)number <= UINT16_MAX ? 8 : 4096) == 0)
		return true;
	return number % 8 == 0 && !looks_made_up(number) &&
	       (number < ABOVE_BASED_HEAPS || number >= LOWEST_ZGC_HEAP);
}

// The first object of one of the heap's regions always has a round address.
static bool may_be_round_address(uint64_t number)
{
	return number >= CLASS_BASE_ALIGNMENT && number < HIGHEST_HEAP && number % 1000;
}

// The write barrier and type profiles compare two addresses by xor, ignoring low bits.
static bool compares_by_xor(const struct guess *guess, uint32_t instruction)
{
	const struct insn *mix = insn_at(guess, instruction);
	if (!is_named(mix, "xor") && !is_named(mix, "eor"))
		return false;
	bool drops_low_bits = false;
	for (uint32_t i = instruction + 1;
	     i < MIN_OF(instruction + XOR_TO_BRANCH, guess->code->count); i++) {
		const struct insn *insn = insn_at(guess, i);
		if (insn->flow != FLOW_NEXT)
			return drops_low_bits && insn->flow == FLOW_BRANCH;
		if (!(insn->reads & mix->writes & ~REG_BIT(REG_FLAGS)))
			continue;
		int64_t number =
			insn->operands[insn->operand_count ? insn->operand_count - 1 : 0].value;
		if (is_named(insn, "shr") || is_named(insn, "lsr") ||
		    (starts_with(insn->mnemonic, "t") && number == -4))
			drops_low_bits = true;
		else if (!is_named(insn, "cmp") && !is_named(insn, "test"))
			return false;
	}
	return false;
}

// A safepoint poll tests a word of the polling page against eax, whatever that holds, and ignores
// the result (safePoint_poll_tls in cpu/x86/x86_64.ad, JDK 17).
static bool is_logic_on_pointers(const struct guess *guess, uint32_t instruction)
{
	const struct insn *insn = insn_at(guess, instruction);
	const struct operand *page = &insn->operands[0], *other = &insn->operands[1];
	bool is_poll = is_named(insn, "test") && page->kind == OPERAND_MEMORY && !page->value &&
	               page->index == REG_NONE && other->kind == OPERAND_REGISTER &&
	               other->reg == X86_RAX && other->size == 4;
	return is_poll || compares_by_xor(guess, instruction);
}

// The instruction that made the register that this one shifts by `distance`, or NO_ID.
static uint32_t shifted_from(const struct guess *guess, uint32_t instruction, const char *mnemonic,
                             int64_t distance)
{
	const struct insn *insn = instruction == NO_ID ? NULL : insn_at(guess, instruction);
	if (!insn || !is_named(insn, mnemonic) || insn->operands[1].kind != OPERAND_IMMEDIATE ||
	    insn->operands[1].value != distance)
		return NO_ID;
	return values_maker(guess->values, instruction, 0);
}

static bool loads_field(const struct guess *guess, uint32_t instruction, int64_t offset)
{
	const struct insn *insn = instruction == NO_ID ? NULL : insn_at(guess, instruction);
	return insn && is_named(insn, "mov") && insn->operands[1].kind == OPERAND_MEMORY &&
	       insn->operands[1].index == REG_NONE && insn->operands[1].value == offset;
}

static bool extracts_compact_class(const struct guess *guess, uint32_t instruction)
{
	return instruction != NO_ID &&
	       (loads_field(guess, shifted_from(guess, instruction, "shr", COMPACT_CLASS_SHIFT),
	                    0) ||
	        loads_field(guess,
	                    shifted_from(guess, instruction, "shr", COMPACT_CLASS_SHIFT - 32), 4));
}

static bool extracts_class(const struct guess *guess, uint32_t instruction)
{
	return extracts_compact_class(guess, instruction) ||
	       extracts_compact_class(guess,
	                              shifted_from(guess, instruction, "shl", COMPACT_CLASS_SCALE));
}

static void find_class_arithmetic(struct guess *guess, uint32_t instruction)
{
	const struct insn *insn = insn_at(guess, instruction);
	if (!is_named(insn, "add") && !is_named(insn, "sub"))
		return;
	bool is_class =
		evidence_from_result(guess, instruction) & (USED_IN_ADDRESS | MEETS_CLASS_WORD);
	uint8_t evidence = is_class ? OFFSETS_CLASS : 0;
	each_input(input, guess->values, instruction) {
		uint32_t maker = value_at(guess, input->value)->instruction;
		evidence |= maker != NO_ID && names_class_word(guess, maker) ? OFFSETS_CLASS : 0;
		evidence |= extracts_compact_class(guess, maker) ? OFFSETS_COMPACT_CLASS : 0;
	}
	each_input(input, guess->values, instruction)
		guess->evidence[value_at(guess, input->value)->web] |= evidence;
}

static bool is_class_base(uint64_t number, uint8_t evidence)
{
	uint64_t base = evidence & OFFSETS_COMPACT_CLASS ? number << COMPACT_CLASS_SCALE : number;
	return (evidence & OFFSETS_CLASS) && base && base % CLASS_BASE_ALIGNMENT == 0;
}

// Before a virtual call HotSpot loads the class that it last met there, or -1 until it has.
static void mark_inline_caches(const struct guess *guess)
{
	const struct disassembly *code = guess->code;
	for (uint32_t i = 0; i + 1 < code->count; i++) {
		const struct insn *insn = insn_at(guess, i);
		if (insn_at(guess, i + 1)->flow == FLOW_CALL &&
		    strstr(code->instructions[i].text, "movabs") &&
		    insn->operands[0].kind == OPERAND_REGISTER &&
		    insn->operands[0].reg == X86_RAX) {
			guess->uses[i].operands |= 1 << 1;
			guess->uses[i + 1].is_inline_cache = true;
		}
	}
}

// C1 keeps an instruction that names a class in a stub, with 0 for the class until it first runs.
// A record of what to patch lies between it and the call that does so.
static void mark_patching_stubs(const struct guess *guess)
{
	const struct disassembly *code = guess->code;
	for (uint32_t i = 0; i + 2 < code->count; i++) {
		const char *callee = code->instructions[i + 2].target;
		if (callee && strstr(callee, "_patching") &&
		    strstr(code->instructions[i].text, "movabs"))
			guess->uses[i].operands |= 1 << 1;
	}
}

// Since JDK 20 a method's entry compares a number that every garbage collection changes
// (nmethod_entry_barrier in cpu/x86/gc/shared/barrierSetAssembler_x86.cpp, JDK 25).
static void mark_entry_barriers(const struct guess *guess)
{
	const struct disassembly *code = guess->code;
	for (uint32_t i = 0; i < code->count; i++) {
		const struct insn *insn = insn_at(guess, i);
		const struct operand *first = &insn->operands[0];
		if (!insn->operand_count || first->size != sizeof(uint32_t))
			continue;
		if (code->arch == ARCH_ARM64)
			guess->uses[i].has_literal &= insn->vector_bytes != 0;
		else if (!strcmp(insn->mnemonic, "cmp") && first->kind == OPERAND_MEMORY &&
		         first->reg == X86_THREAD && first->value == DISARMED_OFFSET)
			guess->uses[i].operands |= 1 << 1;
	}
}

// The number that a mov or cmp has for its second operand, or 0.
static uint64_t plain_number(const struct insn *insn)
{
	bool has_one = (is_named(insn, "mov") || is_named(insn, "cmp")) &&
	               insn->operand_count == 2 && insn->operands[1].kind == OPERAND_IMMEDIATE;
	return has_one ? (uint64_t)insn->operands[1].value : 0;
}

static void note_heap_object(struct id_map *heap, uint64_t address)
{
	if (address < LOWEST_HEAP || address >= HIGHEST_HEAP || address % 8 ||
	    looks_made_up(address))
		return;
	for (int near = -1; near <= 1; near++)
		*id_map_slot(heap, address / HEAP_NEIGHBOURHOOD + (uint64_t)near) = 0;
}

// Notes the objects that x86-64 code names by their full address.
static void scan_for_heap(struct id_map *heap, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i + X86_MOVABS_SIZE <= size; i++) {
		if ((bytes[i] & ~1) != X86_REX_W || (bytes[i + 1] & ~7) != X86_MOV_IMMEDIATE)
			continue;
		uint64_t address;
		memcpy(&address, bytes + i + 2, sizeof(address));
		note_heap_object(heap, address);
	}
}

static void find_heap(struct profile *profile, enum arch arch, struct id_map *heap)
{
	if (arch != ARCH_X86_64)
		return;
	size_t bytes = 0;
	for (uint32_t id = 0; id < MIN_OF(profile->function_count, FUNCTIONS_TO_FIND_HEAP) &&
	                      bytes < BYTES_TO_FIND_HEAP;
	     id++) {
		const struct function_name *name = &profile_function(profile, id)->id;
		if (name->runtime != &hotspot_runtime || !name->signature)
			continue;
		uint32_t hottest = profile_hottest_compilation(profile, id);
		const struct code *code = profile_code(profile, hottest);
		size_t size = code->bytes ? profile_compilation(profile, hottest)->size : 0;
		scan_for_heap(heap, code->bytes, size);
		bytes += size;
	}
}

static bool lies_in(const struct id_map *heap, uint64_t address)
{
	return heap && address % 8 == 0 && !looks_made_up(address) &&
	       id_map_get(heap, address / HEAP_NEIGHBOURHOOD) != NO_ID;
}

// A compressed reference lands near the objects that code names in full: as it is in a heap below
// 4 GB, and times eight in a larger one.
static void mark_compressed_references(const struct guess *guess)
{
	CLEANUP(id_map_deinit) struct id_map heap = {0};
	for (uint32_t i = 0; i < guess->code->count; i++)
		if (guess->uses[i].operands & 1 << 1 && insn_at(guess, i)->operands[0].size == 8)
			note_heap_object(&heap, plain_number(insn_at(guess, i)));
	for (uint32_t i = 0; i < guess->code->count; i++) {
		const struct insn *insn = insn_at(guess, i);
		uint64_t number = (uint32_t)plain_number(insn);
		if (insn->operands[0].size != 4 || number < LOWEST_HEAP / 8 ||
		    number > UINT32_MAX - LOWEST_ADDRESS ||
		    (evidence_from_result(guess, i) & USED_AS_NUMBER))
			continue;
		if ((UINT32_MAX - number + 1) % 1000 == 0)
			continue; // A round negative number.
		for (uint64_t scale = 1; scale <= 8; scale *= 8)
			if ((scale == 1 || number * scale > UINT32_MAX) &&
			    (lies_in(&heap, number * scale) ||
			     lies_in(guess->heap, number * scale)))
				guess->uses[i].operands |= 1 << 1;
	}
}

static void mark_sequences(const struct guess *guess)
{
	mark_entry_barriers(guess);
	if (guess->code->arch == ARCH_X86_64) {
		mark_inline_caches(guess);
		mark_patching_stubs(guess);
		mark_compressed_references(guess);
	} else {
		hotspot_mark_arm64_pointers(guess);
	}
}

static const struct pointer_idioms pointers = {
	.is_address = is_address,
	.may_be_round_address = may_be_round_address,
	.lowest_patchable = LOWEST_ADDRESS,
	.class_word_offset = CLASS_OFFSET,
	.extracts_class = extracts_class,
	.x86_heap_base = X86_HEAP_BASE,
	.is_logic_on_pointers = is_logic_on_pointers,
	.add_evidence = find_class_arithmetic,
	.is_base = is_class_base,
	.mark_sequences = mark_sequences,
	.rebases = hotspot_rebases_arm64_class,
	.find_heap = find_heap,
};

static bool links_calls(const char *name)
{
	static const char *const parts[] = {"resolve_", "ic_miss", "wrong_method",
	                                    "InlineCacheBuffer"};
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strstr(name, parts[i]))
			return !strchr(name, '.'); // With a dot it is a Java method.
	return false;
}

// C1's stub is a copy of the instruction, a record, this call, and a jump back to the site. The
// record ends with how far back the copy ends and how long it is (PatchingStub::emit_code in
// cpu/x86/c1_CodeStubs_x86.cpp, JDK 17 and 25). On arm64, C1 deoptimises instead.
static bool find_lazy_link(const struct disassembly *code, const uint8_t *bytes,
                           uint32_t instruction, struct lazy_link *link)
{
	const struct instruction *call = &code->instructions[instruction], *back = call + 1;
	if (code->arch != ARCH_X86_64 || instruction + 1 == code->count || call->offset < 2 ||
	    !call->target || call->target_signature || !strstr(call->target, "_patching") ||
	    back->jump == NO_ID)
		return false;
	uint32_t size = bytes[call->offset - 1], skipped = bytes[call->offset - 2];
	*link = (struct lazy_link){code->instructions[back->jump].offset,
	                           call->offset - skipped - size, size};
	return true;
}

const struct diff_idioms hotspot_diff_idioms = {
	.counter_marks[COUNTS_IN_RUN] =
		(const char *const[]){"$$Lambda$", "$Proxy", "Accessor", "jdk.proxy", NULL},
	.counter_marks[COUNTS_IN_SOURCE] = (const char *const[]){"$", NULL},
	.links_calls = links_calls,
	.find_lazy_link = find_lazy_link,
	.undo_retirement = hotspot_undo_retirement,
	.pointers = &pointers,
};
