// One model of an instruction for both architectures. Decoded bytes and the text of any printer,
// in either x86 syntax, give equal structs for the same instruction, so analyses never read text.
#pragma once

#include "base/containers/buffer.h"
#include "model/arch.h"

#include <string.h>

// A register is named by its family: al, ax, eax and rax are one, as are w3 and x3.
enum {
	REG_GENERAL = 0, // Plus the hardware number; on arm64, 31 is sp.
	REG_VECTOR = 32, // Plus 0 to 31.
	REG_MASK = 64, // Plus the number of an AVX-512 mask or SVE predicate.
	REG_FLAGS = 80,
	REG_PC,
	REG_ZERO, // wzr and xzr. Never in a register_set.
	REG_OTHER, // x87, MMX, segment and system registers; operand.modifier has the name.
	REG_COUNT,
	REG_NONE = 255,
};

typedef unsigned __int128 register_set;
#define REG_BIT(reg) ((register_set)1 << (reg))

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP, // Unconditional; indirect unless has_target.
	FLOW_BRANCH, // Conditional.
	FLOW_RETURN,
	FLOW_TRAP, // int3, ud2, hlt, brk, udf.
};

// What a conditional branch tests. `condition ^ 1` is its opposite. arm64's are mapped by meaning.
enum condition {
	COND_OVERFLOW,
	COND_NO_OVERFLOW,
	COND_BELOW,
	COND_ABOVE_OR_EQUAL,
	COND_EQUAL,
	COND_NOT_EQUAL, // Also cbz and tbz, and cbnz and tbnz, which read no flags.
	COND_BELOW_OR_EQUAL,
	COND_ABOVE,
	COND_SIGN,
	COND_NO_SIGN,
	COND_PARITY,
	COND_NO_PARITY,
	COND_LESS,
	COND_GREATER_OR_EQUAL,
	COND_LESS_OR_EQUAL,
	COND_GREATER,
	COND_NONE, // Not a branch, or one without an opposite, such as loop and jrcxz.
};

enum operand_kind {
	OPERAND_REGISTER,
	OPERAND_IMMEDIATE,
	OPERAND_MEMORY,
	OPERAND_ADDRESS, // A code-relative address: a branch's, or that of adr, adrp or a literal.
	OPERAND_OTHER, // A condition, shift, barrier option and so on: all in `modifier`.
};

enum {
	ACCESS_READ = 1,
	ACCESS_WRITE = 2
};

struct operand {
	uint8_t kind; // enum operand_kind.
	uint8_t access; // Of the register or the memory; 0 for the address of a lea or nop.
	uint8_t size; // In bytes; 0 if it has none, and for immediates.
	uint8_t reg; // The register, or a memory operand's base, or REG_NONE.
	uint8_t index, scale; // REG_NONE and 0 if there is no index.
	bool fixed; // The instruction allows no other register here, as with a shift's cl.
	// An immediate, sign-extended from the operation's size; a displacement, also from REG_PC;
	// an OPERAND_ADDRESS's absolute address.
	int64_t value;
	// All else that tells it apart, in one spelling: "fs", "high" for ah, "4s", "uxtw", "pre".
	char modifier[16];
	uint16_t text_start, text_length; // Where it stands in the instruction's text.
};

enum insn_trait {
	INSN_LOAD = 1 << 0, // With pop, but not ret, lea or nop.
	INSN_STORE = 1 << 1, // With push, but not call.
	INSN_PADDING = 1 << 2, // Any nop.
	INSN_COPY = 1 << 3, // Copies a whole register or slot: operand 0 gets operand 1's value.
	INSN_COMMUTES = 1 << 4, // Its two sources may change places.
	INSN_ZEROING =
		1 << 5, // xor r, r and the like. Its result depends on nothing: `reads` is 0.
	INSN_PACKED =
		1 << 6, // Works on all lanes of a vector, as opposed to scalar floating point.
	INSN_UNKNOWN = 1 << 7, // Its effects are guessed from its operands.
	INSN_NO_ADDRESS = 1 << 8, // Its text has "[?]" for the address in memory.
};

enum {
	MAX_OPERANDS = 6,
	TABLE_ENTRY_INSNS = 8,
};

struct insn {
	// Lower case, in Intel's or Arm's spelling, one per operation: je and never jz, mov and
	// never movabs, b.hs and never b.cs. Prefixes that change the operation lead: "lock add".
	char mnemonic[32];
	uint8_t size; // 0 if it came from x86 text.
	uint8_t flow; // enum flow.
	uint8_t condition; // enum condition.
	uint8_t operand_count;
	uint16_t traits; // enum insn_trait.
	uint8_t vector_bytes; // Its widest vector register, or 0.
	bool has_target; // `target` holds a direct destination.
	uint64_t target;
	// What a pc-relative memory operand points at; 0 if none, or not known from text.
	uint64_t referenced;
	struct operand operands[MAX_OPERANDS]; // The explicit ones, destination first as in Intel.
	// Implicit ones and address registers included. A write that keeps part of the old value
	// (al, movk, cmov) is a read too. A call's arguments and results are not included; see
	// struct abi.
	register_set reads, writes;
};

// Whether this is what x86 makes of a zero byte, `add [mem], r8`. Compilers rarely emit it, but a
// table that was disassembled as code has at least one in every TABLE_ENTRY_INSNS instructions.
static inline bool insn_is_zero_byte(const struct insn *insn)
{
	return !strcmp(insn->mnemonic, "add") && insn->operands[0].kind == OPERAND_MEMORY &&
	       insn->operands[0].size == 1 && insn->operands[1].kind == OPERAND_REGISTER;
}

enum syntax {
	SYNTAX_INTEL,
	SYNTAX_ATT
}; // arm64 has only one, and ignores this.

struct abi {
	uint8_t stack_pointer, frame_pointer;
	uint8_t link_register; // REG_NONE on x86-64.
	register_set arguments, results; // As the System V ABI and AAPCS64 pass them.
};
