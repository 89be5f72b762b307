#include "code/scan/call_sites.h"

enum {
	MAX_SETUP_INSTRUCTIONS = 8,
	LANES = 16,
	BLOCK = 64,
	RM_RIP = 5,
};

struct scan {
	struct code_span code;
	unsigned root;
	uint8_t root_rm; // Its low bits, as a ModRM byte has them; RM_RIP if there is no root.
	call_site_visitor *visit;
	void *context;
};

// The caller has checked that the bytes are there.
static uint64_t signed_at(struct code_span code, size_t at, size_t size)
{
	if (size == 1)
		return (uint64_t)(int64_t)(int8_t)code.bytes[at];
	int32_t narrow;
	uint64_t wide;
	if (size == 8)
		return memcpy(&wide, code.bytes + at, 8), wide;
	memcpy(&narrow, code.bytes + at, 4);
	return (uint64_t)(int64_t)narrow;
}

// For an instruction that ends in a 32-bit displacement at `at`.
static struct destination relative(struct code_span code, size_t at, enum destination_kind kind)
{
	if (at + 4 > code.size)
		return (struct destination){0};
	return (struct destination){kind, code.address + at + 4 + signed_at(code, at, 4)};
}

// bnd, notrack, and the padding that linkers and some JITs put before a call.
static bool is_idle_prefix(uint8_t byte)
{
	return byte == 0xf2 || byte == 0x3e || byte == 0x67 || byte == 0x66 || byte == 0x48 ||
	       byte == 0x40;
}

static void report(const struct scan *scan, size_t at, bool is_call, struct destination destination)
{
	if (!destination.kind || (!is_call && destination.kind == DESTINATION_DIRECT &&
	                          destination.value - scan->code.address < scan->code.size))
		return;
	for (int prefixes = 0;; prefixes++, at--) {
		scan->visit(scan->context, &(struct call_site){(uint32_t)at, is_call, destination});
		if (!at || prefixes == 3 || !is_idle_prefix(scan->code.bytes[at - 1]))
			return;
	}
}

static bool is_call_modrm(uint8_t modrm)
{
	return (modrm & 0x38) == 0x10;
}

static bool is_transfer_modrm(uint8_t modrm)
{
	return is_call_modrm(modrm) || (modrm & 0x38) == 0x20;
}

// A memory operand at `at` whose base is rip, or the root register if `rex` says so.
static struct destination memory_operand(const struct scan *scan, size_t at, uint8_t rex,
                                         size_t *end)
{
	struct code_span code = scan->code;
	uint8_t mode = code.bytes[at] & 0xc7;
	size_t size = mode >> 6 == 1 ? 1 : 4;
	*end = at + 1 + size;
	if (mode == RM_RIP)
		return relative(code, at + 1, DESTINATION_CELL);
	bool has_offset = mode >> 6 == 1 || mode >> 6 == 2;
	if (has_offset && (mode & 7U) + 8 == scan->root && (rex & 0xf1) == 0x41 &&
	    *end <= code.size)
		return (struct destination){DESTINATION_ROOT_SLOT, signed_at(code, at + 1, size)};
	return (struct destination){0};
}

static void scan_indirect(const struct scan *scan, size_t at)
{
	const uint8_t *bytes = scan->code.bytes;
	size_t end;
	struct destination destination = memory_operand(scan, at + 1, at ? bytes[at - 1] : 0, &end);
	report(scan, at - (destination.kind == DESTINATION_ROOT_SLOT), is_call_modrm(bytes[at + 1]),
	       destination);
}

// What a load through a register that holds `held` gives.
static struct destination loaded(struct destination held, const struct operand *operand, int reg)
{
	if (held.kind != DESTINATION_DIRECT || operand->kind != OPERAND_MEMORY ||
	    operand->reg != reg || operand->index != REG_NONE || operand->modifier[0])
		return (struct destination){0};
	return (struct destination){DESTINATION_CELL, held.value + (uint64_t)operand->value};
}

static bool may_transfer_through(struct code_span code, size_t at, int reg)
{
	for (size_t end = MIN_OF(code.size, at + MAX_CALL_SEQUENCE - 16); at + 1 < end; at++)
		if (code.bytes[at] == 0xff && is_transfer_modrm(code.bytes[at + 1]) &&
		    (code.bytes[at + 1] & 7) == (reg & 7))
			return true;
	return false;
}

// Follows a register that was just given an address to the call or jump that uses it.
static void follow_register(const struct scan *scan, size_t at, int reg, struct destination held)
{
	struct code_span code = scan->code;
	if (!held.kind || !may_transfer_through(code, at, reg))
		return;
	const uint8_t *next = code.bytes + at + (reg >= 8);
	if ((reg < 8 || code.bytes[at] == 0x41) && next + 2 <= code.bytes + code.size &&
	    next[0] == 0xff) {
		if (next[1] == (0xd0 | (reg & 7))) {
			report(scan, at, true, held);
			return;
		}
		// `call [reg]`. With 4 or 5 in its low bits, the byte would mean another address.
		if (next[1] == (0x10 | (reg & 7)) && (reg & 6) != 4 &&
		    held.kind == DESTINATION_DIRECT) {
			report(scan, at, true, (struct destination){DESTINATION_CELL, held.value});
			return;
		}
	}
	struct insn insn;
	for (int steps = 0;
	     steps < MAX_SETUP_INSTRUCTIONS && held.kind && code_decode(code, at, &insn);
	     steps++, at += insn.size) {
		const struct operand *first = &insn.operands[0];
		bool names_it = insn.operand_count && first->kind == OPERAND_REGISTER &&
		                first->reg == reg && first->size == 8;
		if ((insn.flow == FLOW_CALL || insn.flow == FLOW_JUMP) && !insn.has_target)
			report(scan, at, insn.flow == FLOW_CALL,
			       names_it ? held : loaded(held, first, reg));
		if (insn.flow != FLOW_NEXT)
			return;
		if (insn.writes & REG_BIT(reg))
			held = names_it && !strcmp(insn.mnemonic, "mov")
			               ? loaded(held, &insn.operands[1], reg)
			               : (struct destination){0};
	}
}

// `at` holds a REX.W prefix, and two more bytes follow.
static void scan_register_load(const struct scan *scan, size_t at)
{
	struct code_span code = scan->code;
	uint8_t rex = code.bytes[at], opcode = code.bytes[at + 1];
	if ((opcode & 0xf8) == 0xb8 && at + 10 <= code.size) {
		follow_register(
			scan, at + 10, (opcode & 7) | (rex & 1) << 3,
			(struct destination){DESTINATION_DIRECT, signed_at(code, at + 2, 8)});
	} else if (opcode == 0x8b || opcode == 0x8d) {
		size_t end;
		struct destination held = memory_operand(scan, at + 2, rex, &end);
		if (opcode == 0x8d)
			held.kind = held.kind == DESTINATION_CELL ? DESTINATION_DIRECT
			                                          : DESTINATION_NONE;
		follow_register(scan, end, (code.bytes[at + 2] >> 3 & 7) | (rex & 4) << 1, held);
	}
}

typedef uint8_t byte_lanes __attribute__((vector_size(LANES)));

// Sets the lanes at which one of the patterns may start. Reads LANES + 2 bytes.
static byte_lanes find_candidates(const uint8_t *bytes, uint8_t root_rm)
{
	byte_lanes first, second, third;
	memcpy(&first, bytes, LANES);
	memcpy(&second, bytes + 1, LANES);
	memcpy(&third, bytes + 2, LANES);
	__auto_type is_direct =
		((first & 0xfe) == 0xe8) | ((first == 0x0f) & ((second & 0xf0) == 0x80));
	__auto_type is_indirect = (first == 0xff) &
	                          (((second & 0x38) == 0x10) | ((second & 0x38) == 0x20)) &
	                          (((second & 7) == RM_RIP) | ((second & 7) == root_rm));
	__auto_type has_known_base =
		((third & 0xc7) == RM_RIP) | (((first & 1) == 1) & ((third & 7) == root_rm));
	__auto_type loads_address = ((second & 0xf8) == 0xb8) |
	                            (((second == 0x8b) | (second == 0x8d)) & has_known_base);
	return (byte_lanes)(is_direct | is_indirect | (((first & 0xfa) == 0x48) & loads_address));
}

static void scan_candidate(const struct scan *scan, size_t at)
{
	struct code_span code = scan->code;
	if (at + 2 >= code.size)
		return;
	uint8_t first = code.bytes[at];
	if (first == 0x0f)
		report(scan, at, false, relative(code, at + 2, DESTINATION_DIRECT));
	else if (first == 0xe8 || first == 0xe9)
		report(scan, at, first == 0xe8, relative(code, at + 1, DESTINATION_DIRECT));
	else if (first == 0xff)
		scan_indirect(scan, at);
	else
		scan_register_load(scan, at);
}

// One bit for each of BLOCK bytes. Reads two more.
static uint64_t candidates_in_block(const uint8_t *bytes, uint8_t root_rm)
{
	// The product has the lowest bit of each byte in its top byte.
	const uint64_t gather = 0x0102040810204080;
	uint64_t bits = 0;
	for (size_t at = 0; at < BLOCK; at += LANES) {
		byte_lanes lanes = find_candidates(bytes + at, root_rm) & 1;
		uint64_t halves[2];
		memcpy(halves, &lanes, sizeof(halves));
		bits |= (halves[0] * gather >> 56 | halves[1] * gather >> 56 << 8) << at;
	}
	return bits;
}

void x86_call_sites_scan(struct code_span code, unsigned root, call_site_visitor *visit,
                         void *context)
{
	struct scan scan = {code, root, root ? root & 7 : RM_RIP, visit, context};
	uint8_t tail[BLOCK + 2];
	for (size_t at = 0; at < code.size; at += BLOCK) {
		const uint8_t *bytes = code.bytes + at;
		if (code.size - at < sizeof(tail))
			bytes = memcpy(memset(tail, 0, sizeof(tail)), bytes, code.size - at);
		for (uint64_t left = candidates_in_block(bytes, scan.root_rm); left;
		     left &= left - 1)
			scan_candidate(&scan, at + (size_t)__builtin_ctzll(left));
	}
}

struct destination x86_call_sites_stub(struct code_span code)
{
	size_t at = code_has_at(code, 0, "\xf3\x0f\x1e\xfa") ? 4 : 0; // endbr64
	at += code_has_at(code, at, "\xf2"); // bnd
	if (code_has_at(code, at, "\xff\x25"))
		return relative(code, at + 2, DESTINATION_CELL);
	if (code_has_at(code, at, "\xe9"))
		return relative(code, at + 1, DESTINATION_DIRECT);
	// A 64-bit address is loaded into rax, r10 or r11, and jumped to.
	if ((code_has_at(code, 0, "\x48\xb8") && code_has_at(code, 10, "\xff\xe0")) ||
	    (code_has_at(code, 0, "\x49\xba") && code_has_at(code, 10, "\x41\xff\xe2")) ||
	    (code_has_at(code, 0, "\x49\xbb") && code_has_at(code, 10, "\x41\xff\xe3")))
		return (struct destination){DESTINATION_DIRECT, signed_at(code, 2, 8)};
	return (struct destination){0};
}
