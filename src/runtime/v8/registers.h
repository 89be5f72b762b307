// The registers that V8's generated code reserves, from src/codegen/x64/register-x64.h and
// src/codegen/arm64/register-arm64.h in V8 11.6.
#pragma once

#include "isa/insn.h"

enum {
	// kRootRegister, which points into the isolate.
	V8_X86_ROOT = REG_GENERAL + 13,
	V8_ARM64_ROOT = REG_GENERAL + 26,
	// kJSFunctionRegister: the function that is being called.
	V8_X86_FUNCTION = REG_GENERAL + 7,
	V8_ARM64_FUNCTION = REG_GENERAL + 1,
	// kJavaScriptCallCodeStartRegister: its first instruction.
	V8_X86_CODE_START = REG_GENERAL + 1,
	V8_ARM64_CODE_START = REG_GENERAL + 2,
	// kRuntimeCallFunctionRegister: the C++ function that CEntry is to call.
	V8_X86_ROUTINE = REG_GENERAL + 3,
	V8_ARM64_ROUTINE = REG_GENERAL + 1,
};
