// Lists the instantiations of generic classes that a module holds, as they are loaded. The DAC has
// no way to, so this reads the module's EETypeHashTable
// (coreclr/vm/{typehash.h,dacenumerablehash.h}, .NET 8 and 10).
#pragma once

#include "runtime/dotnet/inspect/clr.h"

// A zeroed one is ready.
struct instantiations {
	uint64_t buckets;
	uint32_t count;
	struct id_map seen; // Entries.
};

typedef VEC(uint64_t) class_list;

// Adds those that no earlier call has given. Array and pointer types are among them. `place` keeps
// where in a module the table is, and starts as 0.
void instantiations_take_new(struct instantiations *list, uint64_t *place, struct clr *clr,
                             const struct module *module, class_list *out);
void instantiations_deinit(struct instantiations *list);
