// What the JIT recorded of one compilation: which IL each stretch of code comes from, and what it
// inlined. The encodings are those of coreclr/vm/debuginfostore.cpp in .NET 8 and 10.
#pragma once

#include "base/containers/vec.h"
#include "record/inspect/target.h"

enum {
	IL_PROLOGUE = -2
};

struct inlinee {
	uint64_t method;
	uint32_t parent; // NO_ID for the first, which is the compiled method itself.
	uint32_t call_site; // An IL offset in the parent. .NET 10.0.12 leaves garbage here.
};

// It holds from `offset` up to the next one. Several may have one offset.
struct il_mapping {
	uint32_t offset;
	uint32_t inlinee;
	int32_t il; // Negative in a prologue or an epilogue, and for code from no statement.
};

struct debug_info {
	uint64_t method;
	VEC(struct il_mapping) bounds; // Of the method's own statements.
	// These two are empty unless the process was started with DOTNET_RichDebugInfo=1.
	VEC(struct inlinee) inlinees;
	VEC(struct il_mapping) rich_bounds;
};

// `code` is the start of code that the JIT compiled. Lists that cannot be read are left empty.
void debug_info_read(struct debug_info *info, struct target *target, unsigned version,
                     uint64_t code);
// Reads only `bounds`, from the part that precompiled code has too.
void debug_info_read_bounds(struct debug_info *info, struct target *target, unsigned version,
                            uint64_t at);
void debug_info_deinit(struct debug_info *info);
