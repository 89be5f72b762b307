// An instruction's text taken apart, before anything is known of what the instruction does.
#pragma once

#include "isa/x86/zydis.h"

struct x86_argument {
	ZydisEncoderOperand operand; // A memory size of 0 means that the text gives none.
	uint16_t text_start, text_length;
};

struct x86_statement {
	char name[24]; // In lower case, as spelled.
	bool att;
	ZydisInstructionAttributes prefixes;
	bool is_branch; // Its operand, unless a register or memory, is a destination.
	bool is_far;
	bool names_symbol; // A name stands in for a destination or a rip-relative address.
	bool keeps_memory_size; // No other size is tried if the one in the text does not assemble.
	bool lacks_address; // It has "[?]".
	unsigned count;
	struct x86_argument arguments[MAX_OPERANDS]; // Destination first.
	struct x86_argument mask, rounding_text;
	struct ZydisEncoderRequestEvexFeatures_ evex;
	bool broadcasts; // Set alone by objdump's "dword bcst", which leaves the count open.
};

bool x86_read_statement(const char *text, struct x86_statement *out);
// Reads the operand in [at, end), without its {decorations}.
bool x86_read_operand(const char *at, const char *end, struct x86_statement *statement,
                      ZydisEncoderOperand *out);
// A whole number: 0x1f, 1fh or 31; with `bare_hex`, 1f.
bool x86_read_number(const char *at, const char *end, bool bare_hex, uint64_t *out);
// Respells the statement as Zydis knows it. ZYDIS_MNEMONIC_INVALID if it knows no such name.
// A last letter that may be AT&T's size is taken for one only with `strip_suffix`.
ZydisMnemonic x86_normalise(struct x86_statement *statement, bool strip_suffix);
