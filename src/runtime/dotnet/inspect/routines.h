// Names the routines of libcoreclr.so that managed code calls. The library is stripped, but keeps
// tables of them in its data: JIT helpers, FCalls and QCalls.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "record/inspect/fact_list.h"
#include "runtime/dotnet/inspect/dac.h"

struct routines {
	unsigned version; // The runtime's major version, or 0 if it was not found.
	const struct target_module *library;
	struct dac_range code; // The library's.
	uint64_t entry; // Where it starts, if it is a program.
	uint64_t unwind_index; // The address of its .eh_frame_hdr, or 0.
	VEC(struct named_routine) list; // The name is NULL where the linker merged several.
	struct id_map by_address;
	VEC(uint64_t) code_pointers; // All that the data holds.
	struct arena names;
};

// Finds the FCalls and QCalls.
void routines_init(struct routines *routines, struct target *target,
                   const struct target_module *library);
// Adds the JIT helpers, under the JIT's names for them, which stay the same between versions.
void routines_add_helpers(struct routines *routines, struct dac *dac);
void routines_deinit(struct routines *routines);

// The routine that starts at the address, or NULL.
const char *routines_name(const struct routines *routines, uint64_t address);
