// The arm64 side of isa.h, which has the contracts.
#pragma once

#include "base/error.h"
#include "isa/insn.h"

extern const struct abi arm64_abi;

MUST_CHECK struct error *arm64_prepare(void);
bool arm64_decode(const uint8_t *bytes, size_t size, uint64_t address, struct insn *out,
                  struct buffer *text);
bool arm64_parse(const char *text, struct insn *out);
const char *arm64_register_name(uint8_t reg);
uint8_t arm64_register_from_name(const char *name, size_t length);
