#include "runtime/v8/inspect/layout.h"

#include "base/attributes.h"
#include "code/scan/span.h"

#include <stdio.h>

#define MODES(first, last) ((2U << (last)) - (1U << (first)))

// layout.h names the source file of each field. bench/v8-references.js checks a row against that
// version's --print-opt-code, and the rows for Node 24 and 26 rest on that check.
static const struct v8_version versions[] = {
	{
		// Node 20
		.major = 11,
		.minor = 3,
		.stream_header_size = 16,
		.code_relocations = 8,
		.code_deopt_data = 16,
		.code_positions = 24,
		.bytecode_constants = 16,
		.modes_with_data = MODES(12, 18),
		.deopt_reason_mode = 16,
		.long_jump_mode = 20,
		.position_flag_bits = 1,
		.module_scope_type = 3,
		.module_exports = 64,
		.page_heap = 16,
		.isolate_first_builtins = 72,
		.isolate_roots = 496,
		.root_count = 830,
		.undefined_root = 4,
		.script_list_root = 806,
	},
	{
		// Node 22
		.major = 12,
		.minor = 4,
		.stream_header_size = 32,
		.stream_relocations = 16,
		.code_deopt_data = 8,
		.code_positions = 16,
		.bytecode_constants = 40,
		.modes_with_data = MODES(13, 19) | 1 << 9,
		.deopt_reason_mode = 17,
		.long_jump_mode = 20,
		.position_flag_bits = 1,
		.module_count_is_early = true,
		.module_scope_type = 3,
		.module_exports = 64,
		.page_metadata = 8,
		.page_heap = 24,
		.isolate_first_builtins = 80,
		.isolate_roots = 592,
		.root_count = 862,
		.undefined_root = 4,
		.script_list_root = 836,
	},
	{
		// Node 24
		.major = 13,
		.minor = 6,
		.stream_header_size = 32,
		.stream_relocations = 16,
		.code_deopt_data = 8,
		.code_positions = 16,
		.bytecode_constants = 40,
		.modes_with_data = MODES(15, 21),
		.deopt_reason_mode = 19,
		.long_jump_mode = 22,
		.dispatch_handle_mode = 12,
		.position_flag_bits = 1,
		.scope_has_fixed_positions = true,
		.module_count_is_early = true,
		.module_scope_type = 5,
		.module_exports = 64,
		.page_metadata = 8,
		.page_heap = 64,
		.isolate_first_builtins = 88,
		.isolate_roots = 640,
		.root_count = 1140,
		.undefined_root = 4,
		.script_list_root = 1113,
	},
	{
		// Node 26
		.major = 14,
		.minor = 6,
		.stream_header_size = 32,
		.stream_relocations = 16,
		.code_deopt_data = 8,
		.code_positions = 16,
		.bytecode_constants = 40,
		.modes_with_data = MODES(15, 21),
		.deopt_reason_mode = 19,
		.long_jump_mode = 22,
		.reason_follows_exit = true,
		.dispatch_handle_mode = 12,
		.position_flag_bits = 2,
		.scope_has_fixed_positions = true,
		.module_count_is_early = true,
		.module_scope_type = 5,
		.module_exports = 72,
		.page_metadata = 8,
		.page_heap = 64,
		.isolate_first_builtins = 88,
		.isolate_roots = 688,
		.root_count = 1156,
		.undefined_root = 0,
		.script_list_root = 1131,
	},
};

struct reader {
	struct target *target;
	const struct target_module *module;
	bool incomplete;
};

static uint64_t address_of(const struct reader *reader, const char *symbol)
{
	return target_symbol(reader->target, reader->module, symbol);
}

static uint32_t number_at(const struct reader *reader, const char *symbol)
{
	uint64_t address = address_of(reader, symbol);
	return address ? (uint32_t)target_number(reader->target, address, 4) : 0;
}

static uint32_t optional(const struct reader *reader, const char *name)
{
	char symbol[128];
	snprintf(symbol, sizeof symbol, "v8dbg_%s", name);
	return number_at(reader, symbol);
}

// None of the constants that are needed is 0. Some were renamed, and so have several names.
static uint32_t first_of(struct reader *reader, const char *const *names)
{
	for (; *names; names++) {
		uint32_t value = optional(reader, *names);
		if (value)
			return value;
	}
	reader->incomplete = true;
	return 0;
}

#define required(reader, ...) first_of(reader, (const char *const[]){__VA_ARGS__, NULL})

static void read_types(struct reader *reader, struct v8_layout *layout)
{
	layout->type = (__typeof__(layout->type)){
		.map = required(reader, "type_Map__MAP_TYPE"),
		.code = required(reader, "type_Code__CODE_TYPE"),
		.bytecode = required(reader, "type_BytecodeArray__BYTECODE_ARRAY_TYPE"),
		.shared_info =
			required(reader, "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"),
		.scope_info = required(reader, "type_ScopeInfo__SCOPE_INFO_TYPE"),
		.script = required(reader, "type_Script__SCRIPT_TYPE"),
		.symbol = required(reader, "type_Symbol__SYMBOL_TYPE"),
		.number = required(reader, "type_HeapNumber__HEAP_NUMBER_TYPE"),
		.oddball = required(reader, "type_Oddball__ODDBALL_TYPE"),
		.cell = required(reader, "type_Cell__CELL_TYPE"),
		.property_cell = required(reader, "type_PropertyCell__PROPERTY_CELL_TYPE"),
		.context_cell = optional(reader, "type_ContextCell__CONTEXT_CELL_TYPE"),
		.array = required(reader, "type_JSArray__JS_ARRAY_TYPE"),
		.global_proxy = required(reader, "type_JSGlobalProxy__JS_GLOBAL_PROXY_TYPE"),
		.first_receiver = required(reader, "type_JSProxy__JS_PROXY_TYPE"),
		.first_function = required(reader, "type_JSFunction__JS_FUNCTION_TYPE"),
		.first_context = required(reader, "FirstContextType"),
		.last_context = required(reader, "LastContextType"),
	};
}

static void read_offsets(struct reader *reader, struct v8_layout *layout)
{
	layout->descriptors_header =
		required(reader, "class_DescriptorArray__header_size__uintptr_t");
	layout->function_shared = required(reader, "class_JSFunction__shared__SharedFunctionInfo");
	layout->function_context = required(reader, "class_JSFunction__context__Context");
	layout->shared_name =
		required(reader, "class_SharedFunctionInfo__name_or_scope_info__Object",
	                 "class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_",
	                 "class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_");
	layout->shared_script =
		required(reader, "class_SharedFunctionInfo__script_or_debug_info__HeapObject",
	                 "class_SharedFunctionInfo__script__Tagged_HeapObject_");
	layout->shared_flags = required(reader, "class_SharedFunctionInfo__flags__int");
	layout->deopt_literals = required(reader, "DeoptimizationDataLiteralArrayIndex");
	layout->deopt_inlinings = required(reader, "DeoptimizationDataInliningPositionsIndex");
	layout->deopt_shared = required(reader, "DeoptimizationDataSharedFunctionInfoIndex",
	                                "DeoptimizationDataWrappedSharedFunctionInfoIndex");
}

static const struct v8_version *find_version(const struct reader *reader)
{
	uint32_t major = number_at(reader, "_ZN2v88internal7Version6major_E");
	uint32_t minor = number_at(reader, "_ZN2v88internal7Version6minor_E");
	for (size_t i = 0; i < COUNT_OF(versions); i++)
		if (versions[i].major == major && versions[i].minor == minor)
			return &versions[i];
	return NULL;
}

// The first address that a function makes: with `lea`, or with `adrp` and `add`. 0 if there is
// none.
static uint64_t first_address_in(const struct reader *reader, const char *function)
{
	uint8_t bytes[32];
	struct code_span code = {target_arch(reader->target), bytes, sizeof(bytes),
	                         address_of(reader, function)};
	if (!code.address || !target_read(reader->target, code.address, bytes, sizeof(bytes)))
		return 0;
	struct insn insn, page = {0};
	for (size_t at = 0; code_decode(code, at, &insn) && insn.flow == FLOW_NEXT;
	     at += insn.size) {
		if (!strcmp(insn.mnemonic, "lea") && insn.referenced)
			return insn.referenced;
		if (!strcmp(insn.mnemonic, "adrp"))
			page = insn;
		if (!strcmp(insn.mnemonic, "add") && insn.reads & page.writes &&
		    insn.operands[2].kind == OPERAND_IMMEDIATE)
			return (uint64_t)(page.operands[1].value + insn.operands[2].value);
	}
	return 0;
}

// A table of names that V8 does not export. Distributions strip its symbol from their libnode, but
// keep that of the function which indexes it. `first` is the name that it must begin with.
static uint64_t private_table(const struct reader *reader, const char *symbol, const char *function,
                              const char *first)
{
	uint64_t table = address_of(reader, symbol);
	if (table)
		return table;
	table = first_address_in(reader, function);
	char name[64];
	uint64_t text = table ? target_number(reader->target, table, WORD) : 0;
	bool is_read = text && target_text(reader->target, text, name, sizeof(name));
	return is_read && !strcmp(name, first) ? table : 0;
}

bool v8_layout_init(struct v8_layout *layout, struct target *target)
{
	struct reader reader = {.target = target, .module = target_module(target, "libnode.so*")};
	// Otherwise V8 is in the executable, which has any name and is mapped first.
	if (!reader.module)
		reader.module = target_module(target, "*");
	if (!reader.module)
		return false;
	*layout = (struct v8_layout){.version = find_version(&reader)};
	if (!layout->version || optional(&reader, "TaggedSize") != WORD)
		return false;
	read_types(&reader, layout);
	read_offsets(&reader, layout);
	layout->root_names = address_of(&reader, "_ZN2v88internal10RootsTable11root_names_E");
	layout->reference_names =
		address_of(&reader, "_ZN2v88internal22ExternalReferenceTable9ref_name_E");
	layout->builtin_names = private_table(
		&reader, "_ZN2v88internal12_GLOBAL__N_1L16builtin_metadataE",
		"_ZN2v88internal8Builtins4nameENS0_7BuiltinE", "DeoptimizationEntry_Eager");
	layout->deopt_reasons =
		private_table(&reader,
	                      "_ZZN2v88internal24DeoptimizeReasonToStringENS0_"
	                      "16DeoptimizeReasonEE24kDeoptimizeReasonStrings",
	                      "_ZN2v88internal24DeoptimizeReasonToStringENS0_16DeoptimizeReasonE",
	                      "array buffer was detached");
	return !reader.incomplete;
}
