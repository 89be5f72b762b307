// Where V8 keeps things. Node exports many offsets and type numbers for debuggers, as v8dbg_*
// (tools/gen-postmortem-metadata.py). The rest are listed in layout.c for each version, and a
// version that is not listed there is not inspected.
#pragma once

#include "record/inspect/target.h"

// These hold in every listed version, on x86-64 and arm64, without pointer compression.
enum {
	WORD = 8,
	// include/v8-internal.h
	HEAP_TAG = 1,
	WEAK_BIT = 2,
	FIRST_NONSTRING_TYPE = 128,
	// src/objects/fixed-array.h. Contexts and byte arrays begin alike.
	ARRAY_LENGTH = 8,
	ARRAY_DATA = 16,
	// src/objects/js-objects.tq and js-array.tq
	OBJECT_PROPERTIES = 8,
	JS_ARRAY_LENGTH = 24,
	STRING_LENGTH = 12, // src/objects/string.tq
	// src/objects/map.tq
	MAP_SIZE_IN_WORDS = 8,
	MAP_FIRST_FIELD_WORD = 9,
	MAP_INSTANCE_TYPE = 12,
	MAP_BIT_FIELD2 = 15,
	MAP_BIT_FIELD3 = 16,
	MAP_PROTOTYPE = 24,
	MAP_CONSTRUCTOR = 32,
	MAP_DESCRIPTORS = 40,
	// src/objects/shared-function-info.tq
	SHARED_FUNCTION_DATA = 8,
};

// What v8dbg_* does not say. Offsets are in bytes, from the start of the object.
struct v8_version {
	uint32_t major, minor;
	// src/objects/code.h and instruction-stream.h
	uint32_t stream_header_size; // The instructions follow it.
	uint32_t code_deopt_data, code_positions;
	uint32_t code_relocations, stream_relocations; // One of the two is 0.
	uint32_t bytecode_constants; // src/objects/bytecode-array.tq
	// RelocInfo::Mode, in src/codegen/reloc-info.h
	uint32_t modes_with_data; // A bit for each mode whose record ends in a number.
	uint8_t deopt_reason_mode, long_jump_mode;
	bool reason_follows_exit; // A reason is at the end of its exit's call, not at the start.
	uint8_t dispatch_handle_mode; // 0 if there are none.
	uint8_t position_flag_bits; // src/codegen/source-position-table.cc
	// src/objects/scope-info.tq. These say whether a scope's start and end in the source, and a
	// module's number of variables, come before the variables' names or after them.
	bool scope_has_fixed_positions, module_count_is_early;
	uint8_t module_scope_type;
	uint32_t module_exports; // src/objects/source-text-module.tq. The imports come next.
	// src/heap/memory-chunk*.h. Without metadata, the heap's address is in the page itself.
	uint32_t page_metadata, page_heap;
	// src/execution/isolate-data.h and src/roots/roots.h
	uint32_t isolate_first_builtins, isolate_roots;
	uint32_t root_count, undefined_root, script_list_root;
};

struct v8_layout {
	const struct v8_version *version;
	struct {
		uint32_t map, code, bytecode, shared_info, scope_info, script, symbol, number;
		uint32_t oddball, cell, property_cell, context_cell, array, global_proxy;
		uint32_t first_receiver, first_function, first_context, last_context;
	} type;
	uint32_t descriptors_header, function_shared, function_context;
	uint32_t shared_name, shared_script, shared_flags;
	uint32_t deopt_literals, deopt_shared, deopt_inlinings; // Indexes in the deopt data.
	// The addresses of V8's tables of names. Each is 0 if it was not found.
	uint64_t root_names, reference_names, builtin_names, deopt_reasons;
};

// False unless the process has a version and a configuration of V8 that is known here.
bool v8_layout_init(struct v8_layout *layout, struct target *target);
