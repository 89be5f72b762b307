#include "code/scan/shape.h"

#include "base/containers/map.h"
#include "base/text.h"

enum {
	FILLER_SIZE = 8,
	// So many filler bytes in a row cannot be an instruction's constants.
	GAP_SIZE = 12,
	MAX_LOOK_BACK = 8192,
	// A jump this short is taken to stay in its routine, and one this long to leave it.
	SHORT_JUMP = 128,
	LONG_JUMP = 4096,
	MAX_INSTRUCTION = 15,
};

static size_t alignment(enum arch arch)
{
	return arch == ARCH_ARM64 ? 4 : 1;
}

static bool is_run_of_filler(struct code_span code, size_t at, size_t size)
{
	const uint8_t *bytes = code.bytes + at;
	return at + size <= code.size && (!bytes[0] || bytes[0] == 0xcc) &&
	       !memcmp(bytes, bytes + 1, size - 1);
}

bool code_is_filler(struct code_span code)
{
	return code.size && is_run_of_filler(code, 0, MIN_OF(code.size, FILLER_SIZE));
}

uint32_t code_count_differences(const uint8_t *a, const uint8_t *b, size_t size)
{
	uint32_t count = 0;
	if (memcmp(a, b, size) != 0)
		for (size_t at = 0; at < size; at++)
			count += a[at] != b[at];
	return count;
}

bool code_is_wiped(struct code_span code, const uint8_t *later)
{
	size_t run = 0;
	for (size_t at = 0; at < code.size && run < FILLER_SIZE; at++)
		run = later[at] != 0xcc ? 0 : run + (code.bytes[at] != 0xcc);
	return run == FILLER_SIZE;
}

static bool is_patch_point(const struct insn *insn)
{
	return insn->flow == FLOW_CALL || insn->flow == FLOW_JUMP || insn->flow == FLOW_TRAP;
}

// Runtimes rewrite the pointers in inline caches and barriers, and relink branches.
static bool only_constant_differs(const struct insn *a, const struct insn *b)
{
	if (a->size != b->size || strcmp(a->mnemonic, b->mnemonic) != 0)
		return false;
	if (a->flow == FLOW_BRANCH || a->traits & INSN_PADDING)
		return true;
	return (starts_with(a->mnemonic, "mov") || !strcmp(a->mnemonic, "adrp")) &&
	       a->operand_count >= 2 && a->operands[0].kind == OPERAND_REGISTER &&
	       a->operands[0].size == 8 && a->operands[0].reg == b->operands[0].reg &&
	       a->operands[1].kind == b->operands[1].kind &&
	       (a->operands[1].kind == OPERAND_IMMEDIATE || a->operands[1].kind == OPERAND_ADDRESS);
}

// The end of the instructions of `covered` that a patch of that size lies over, or 0 if any byte
// of them beyond the patch differs from `patched`.
static size_t end_of_covered(struct code_span covered, const uint8_t *patched, size_t at,
                             size_t size)
{
	size_t end = at;
	for (struct insn insn; end < at + size; end += insn.size)
		if (!code_decode(covered, end, &insn))
			return 0;
	return memcmp(covered.bytes + at + size, patched + at + size, end - at - size) ? 0 : end;
}

// Where to go on after a difference at `at`, or 0 if it is more than a patch.
static size_t skip_patch(struct code_span a, struct code_span b, size_t at)
{
	struct insn old, new;
	bool has_old = code_decode(a, at, &old), has_new = code_decode(b, at, &new);
	if (!has_old || !has_new)
		return has_old || has_new ? 0 : at + alignment(a.arch);
	if (only_constant_differs(&old, &new))
		return at + old.size;
	if (is_patch_point(&new))
		return end_of_covered(a, b.bytes, at, new.size);
	return is_patch_point(&old) ? end_of_covered(b, a.bytes, at, old.size) : 0;
}

// arm64 code loads pointers from a pool among its instructions, where a collector rewrites them.
static bool loads_from_pool(enum arch arch, const struct insn *insn)
{
	return arch == ARCH_ARM64 && !strcmp(insn->mnemonic, "ldr") && !insn->vector_bytes &&
	       insn->operands[0].size == sizeof(uint64_t) && insn->operands[0].reg != REG_ZERO &&
	       insn->operands[1].kind == OPERAND_ADDRESS;
}

bool code_is_same_stream(struct code_span code, const uint8_t *other)
{
	size_t end = code.size;
	while (end && code.bytes[end - 1] == other[end - 1])
		end--;
	if (end && !code_can_decode(code.arch))
		return false;
	struct code_span later = {code.arch, other, code.size, code.address};
	CLEANUP(id_map_deinit) struct id_map pool = {0};
	for (size_t at = 0; at < end;) {
		if (id_map_get(&pool, code.address + at) != NO_ID) {
			at += sizeof(uint64_t);
			continue;
		}
		struct insn insn;
		bool is_insn = code_decode(code, at, &insn);
		size_t size = is_insn ? insn.size : alignment(code.arch);
		if (is_insn && loads_from_pool(code.arch, &insn))
			*id_map_slot(&pool, (uint64_t)insn.operands[1].value) = 0;
		if (!memcmp(code.bytes + at, other + at, MIN_OF(size, code.size - at)))
			at += size;
		else if (is_run_of_filler(code, at, GAP_SIZE) ||
		         is_run_of_filler(later, at, GAP_SIZE) ||
		         !(at = skip_patch(code, later, at)))
			return false;
	}
	return true;
}

// The first code at or after `at`.
static size_t skip_filler(struct code_span code, size_t at, const struct routine_search *search)
{
	size_t step = alignment(code.arch);
	while (is_run_of_filler(code, at, 4))
		at += 4;
	if (step > 1)
		return at;
	while (at >= 4 && is_run_of_filler(code, at - 4, 5))
		at++;
	// A JIT that assembles backwards, as LuaJIT does, leaves stray bytes below its newest code.
	struct insn insn;
	for (size_t stray = 1; stray <= 4 && at >= 4 && is_run_of_filler(code, at - 4, 4); stray++)
		if (code_decode(code, at + stray, &insn) && search->starts_routine(&insn))
			return at + stray;
	return at;
}

static bool falls_through(const struct insn *insn)
{
	return insn->flow == FLOW_NEXT || insn->flow == FLOW_CALL || insn->flow == FLOW_BRANCH;
}

// Other code falls into the middle of a loop, but never into the start of another routine.
static bool is_inner_jump(struct code_span code, size_t at, size_t target)
{
	if (target <= at + SHORT_JUMP || target > at + LONG_JUMP)
		return target <= at + SHORT_JUMP;
	bool is_fallen_into = false;
	for (struct insn insn; at < target; at += insn.size) {
		if (is_run_of_filler(code, at, 4) || !code_decode(code, at, &insn))
			return false;
		if (!(insn.traits & INSN_PADDING))
			is_fallen_into = falls_through(&insn);
	}
	return at == target && is_fallen_into;
}

// Decodes onwards from `at`. A routine ends where control neither falls through nor branches any
// further.
static bool sweep(struct code_span code, size_t at, const struct routine_search *search,
                  struct extent *out)
{
	size_t offset = search->offset, start = at, reach = at;
	bool was_met = false;
	while (at < code.size && (was_met || at <= offset)) {
		struct insn insn;
		bool is_code = !is_run_of_filler(code, at, 4) && code_decode(code, at, &insn);
		if (!is_code && was_met)
			break;
		size_t next = at + (is_code ? insn.size : alignment(code.arch));
		was_met |= is_code && (search->is_call ? next == offset + 1 : at == offset);
		if (!is_code || (at == start && !was_met && insn.traits & INSN_PADDING)) {
			start = reach = at =
				is_code ? next : MAX_OF(next, skip_filler(code, at, search));
			continue;
		}
		uint64_t target = insn.has_target ? insn.target - code.address : 0;
		if (target > reach && target < code.size &&
		    (insn.flow == FLOW_BRANCH ||
		     (insn.flow == FLOW_JUMP && is_inner_jump(code, next, target))))
			reach = target;
		at = next;
		if (!falls_through(&insn) && reach < at) {
			if (was_met)
				break;
			start = at;
		}
	}
	*out = (struct extent){start, at};
	return was_met;
}

static bool sweep_from_below(struct code_span code, const struct routine_search *search,
                             struct extent *out)
{
	size_t offset = search->offset;
	size_t step = alignment(code.arch), aligned = offset - offset % step, start = aligned;
	while (start && offset - start < MAX_LOOK_BACK &&
	       !(start >= GAP_SIZE && is_run_of_filler(code, start - GAP_SIZE, GAP_SIZE)))
		start -= step;
	if (sweep(code, skip_filler(code, start, search), search, out))
		return true;
	// Data among the code made the decoder lose the instruction boundaries. x86 decoding finds
	// them again within a few instructions, so try starting ever closer.
	for (size_t back = MIN_OF(aligned - start, 4 * MAX_INSTRUCTION + 4);; back -= step) {
		if (sweep(code, aligned - back, search, out))
			return true;
		if (!back)
			return false;
	}
}

// The end of the last bytes before `limit` that the routine reads as data, or 0.
static size_t end_of_own_data(struct code_span code, struct extent routine, size_t limit)
{
	size_t end = 0;
	struct insn insn;
	for (size_t at = routine.start; at < routine.end && code_decode(code, at, &insn);
	     at += insn.size) {
		uint64_t cell = insn.referenced - code.address;
		if (!insn.referenced || !(insn.traits & INSN_LOAD) || cell >= at)
			continue;
		for (const struct operand *operand = insn.operands;
		     operand < insn.operands + insn.operand_count; operand++)
			if (operand->kind == OPERAND_MEMORY && cell + operand->size <= limit)
				end = MAX_OF(end, cell + operand->size);
	}
	return end;
}

bool code_find_routine(struct code_span code, const struct routine_search *search,
                       struct extent *out)
{
	if (!code_can_decode(code.arch) || !sweep_from_below(code, search, out))
		return false;
	// A JIT may put a table just before the entry, as PyPy does with its pointers. Those decode
	// as other instructions in each run, but the routine's loads show where they end.
	size_t data_end = end_of_own_data(code, *out, search->offset);
	size_t entry = data_end ? skip_filler(code, data_end, search) : 0;
	struct extent after_data;
	if (entry && sweep(code, entry, search, &after_data) &&
	    (after_data.start == entry || data_end > out->start))
		*out = after_data;
	return true;
}

// Which instructions load an address, and how many, depends on where things lie in that run.
static bool loads_constant(const struct insn *insn)
{
	const struct operand *to = &insn->operands[0], *from = &insn->operands[1];
	if (insn->operand_count < 2 || to->kind != OPERAND_REGISTER)
		return false;
	if (!strcmp(insn->mnemonic, "lea"))
		return from->index == REG_NONE && (from->reg == to->reg || from->reg == REG_PC);
	return (starts_with(insn->mnemonic, "mov") || starts_with(insn->mnemonic, "adr")) &&
	       (from->kind == OPERAND_IMMEDIATE || from->kind == OPERAND_ADDRESS);
}

uint32_t code_fingerprint(struct code_span routine)
{
	uint64_t hash = 0, kept = 0;
	struct insn insn;
	for (size_t at = 0; code_decode(routine, at, &insn); at += insn.size) {
		if (!(insn.traits & INSN_PADDING) && !loads_constant(&insn))
			hash = hash_mix(hash, hash_bytes(insn.mnemonic, strlen(insn.mnemonic)));
		// The exits at a routine's end are left out, since they are patched as it runs.
		bool stays = insn.flow == FLOW_RETURN ||
		             (insn.has_target && insn.target - routine.address < routine.size);
		if (!falls_through(&insn) && (stays || !kept))
			kept = hash;
	}
	return (uint32_t)(kept ? kept : hash);
}
