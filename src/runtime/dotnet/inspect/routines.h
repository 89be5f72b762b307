// Names the routines of libcoreclr.so that managed code calls. The library is stripped, but keeps
// tables of them in its data: JIT helpers, FCalls and QCalls.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "record/inspect/fact_list.h"
#include "runtime/dotnet/inspect/dac.h"

struct routines {
	unsigned version; // The runtime's major version, or 0 if it was not found.
	struct dac_range code; // The library's.
	VEC(struct named_routine) list; // The name is NULL where the linker merged several.
	struct id_map by_address;
	VEC(uint64_t) code_pointers; // All that the data holds.
	struct arena names;
};

// `base` is where the library is mapped. Finds the FCalls and QCalls.
void routines_init(struct routines *routines, struct target *target, uint64_t base);
// Adds the JIT helpers, under the JIT's names for them, which stay the same between versions.
void routines_add_helpers(struct routines *routines, struct dac *dac);
void routines_deinit(struct routines *routines);

// The routine that starts at the address, or NULL.
const char *routines_name(const struct routines *routines, uint64_t address);
// The name by which jitscope shows a helper, given the JIT's.
const char *helper_display_name(const char *name);
