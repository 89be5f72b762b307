// Decoding and parsing, by architecture. Thread-safe.
#pragma once

#include "base/error.h"
#include "isa/insn.h"

// Loads the architecture's decoder. The error names the package to install. Parsing needs none.
MUST_CHECK struct error *isa_prepare(enum arch arch);

// Decodes the instruction at `address`; false if the bytes are none. Unless `text` is NULL,
// appends it as "mnemonic operand, operand", with absolute addresses in hex, and sets the
// operands' spans relative to where that starts. Call isa_prepare first.
bool isa_decode(enum arch arch, const uint8_t *bytes, size_t size, uint64_t address,
                enum syntax syntax, struct insn *out, struct buffer *text);

// Parses one instruction as objdump, LLVM, Capstone, Zydis, hsdis or perf print it, telling the
// syntax from the text. A branch's operand is hex with or without 0x, or a name, which leaves
// has_target false. Ignores a trailing comment or <symbol>. False if it is no instruction.
bool isa_parse(enum arch arch, const char *text, struct insn *out);

// Equal but for size, `referenced` and text spans.
bool insn_equal(const struct insn *a, const struct insn *b);

const struct abi *isa_abi(enum arch arch);
// The family's widest name, such as "rax", "zmm3", "x3" or "v3".
const char *isa_register_name(enum arch arch, uint8_t reg);
// The family of any spelling of a register, without a leading '%'; or REG_NONE.
uint8_t isa_register_from_name(enum arch arch, const char *name, size_t length);
