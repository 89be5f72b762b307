// This folder names the calls in .NET's code. calls.c goes through a compilation's calls, and the
// other files each handle one way of calling: directly (here), through an interface, through a
// virtual slot, or through a cell of precompiled code.
//
// This header names the method or helper to which a code address leads, past any stubs, whether or
// not it has ever run. A name that is not known is NULL.
#pragma once

#include "runtime/dotnet/inspect/clr.h"

struct call_target method_at(struct clr *clr, uint64_t address);
// The same, or else a function of a native library.
struct call_target callee_at(struct clr *clr, uint64_t address);
// For a call through the word at that address.
struct call_target callee_in_cell(struct clr *clr, uint64_t cell);
