// Names the declared method of an interface call from its dispatch cell.
//
// The cell leads to stubs that hold a token: a number for the interface, and the method's slot. See
// coreclr/vm/{contractimpl.h,virtualcallstub.cpp} in .NET 8 and 10.
#pragma once

#include "runtime/dotnet/inspect/clr.h"

// A zeroed one is ready.
struct interface_numbers {
	uint64_t buckets_cell; // Where the runtime points to its table of them; 0 until found.
};

// The name is NULL if the address is no dispatch cell.
struct call_target interface_call_name(struct clr *clr, struct interface_numbers *numbers,
                                       uint64_t cell);
// The method in a slot of an interface.
struct call_target interface_method(struct clr *clr, uint64_t interface, uint64_t slot);
