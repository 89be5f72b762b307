// The objects that never move: string literals, Type objects, and what static constructors make
// for read-only fields. Only these can be addressed by code, so an object that may move is never
// named. See coreclr/vm/frozenobjectheap.cpp, .NET 8 and 10.
#pragma once

#include "runtime/dotnet/inspect/clr.h"

// A zeroed one is ready.
struct frozen_heap {
	VEC(struct frozen_segment) segments;
};

// The start of the object that holds the address, or 0.
uint64_t frozen_object_at(struct frozen_heap *heap, struct clr *clr, uint64_t address);
// Looks for new segments, and says whether it found any.
bool frozen_heap_catch_up(struct frozen_heap *heap, struct clr *clr);
void frozen_heap_deinit(struct frozen_heap *heap);
