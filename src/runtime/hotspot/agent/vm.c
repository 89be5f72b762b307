#include "runtime/hotspot/agent/vm.h"

#include "runtime/hotspot/spelling.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	FREE_SEGMENT = 0xff,
	INVOCATION_ENTRY_BCI = -1,
	TOP_LEVEL = 4,
};

#define READ(type, address) \
	({ \
		type read_value; \
		memcpy(&read_value, (address), sizeof(read_value)); \
		read_value; \
	})

static const char *pointer_at(const char *address)
{
	return READ(const char *, address);
}

// `table` is "Struct" or "Type", and `column` a part of its rows. -1 if there is no such thing.
static long column_offset(void *library, const char *table, const char *column)
{
	char name[80];
	snprintf(name, sizeof(name), "gHotSpotVM%sEntry%s", table, column);
	const uint64_t *offset = dlsym(library, name);
	return offset ? (long)*offset : -1;
}

// Where the row about a type, or about its field, has that column; or NULL.
static const char *find_cell(void *library, const char *type, const char *field, const char *column)
{
	const char *table = field ? "Struct" : "Type";
	const char *rows = dlsym(library, field ? "gHotSpotVMStructs" : "gHotSpotVMTypes");
	long stride = column_offset(library, table, "ArrayStride");
	long type_at = column_offset(library, table, "TypeNameOffset");
	long field_at = field ? column_offset(library, table, "FieldNameOffset") : 0;
	long wanted_at = column_offset(library, table, column);
	if (!rows || stride <= 0 || (type_at | field_at | wanted_at) < 0)
		return NULL;
	for (const char *row = pointer_at(rows); row && pointer_at(row + type_at); row += stride)
		if (!strcmp(pointer_at(row + type_at), type) &&
		    (!field || !strcmp(pointer_at(row + field_at), field)))
			return row + wanted_at;
	return NULL;
}

static long field_offset(void *library, const char *type, const char *field)
{
	const char *cell = find_cell(library, type, field, "OffsetOffset");
	return cell ? READ(long, cell) : -1;
}

static const char *static_field(void *library, const char *type, const char *field)
{
	const char *cell = find_cell(library, type, field, "AddressOffset");
	return cell ? pointer_at(cell) : NULL;
}

static long type_size(void *library, const char *type)
{
	const char *cell = find_cell(library, type, NULL, "SizeOffset");
	return cell ? READ(long, cell) : -1;
}

// Where the value of a -XX flag is, or NULL.
static const char *find_flag(void *library, const char *name)
{
	// The type is Flag in JDK 8's runtime/vmStructs.cpp.
	const char *type = type_size(library, "JVMFlag") >= 0 ? "JVMFlag" : "Flag";
	const char *flags = static_field(library, type, "flags");
	const char *count = static_field(library, type, "numFlags");
	long size = type_size(library, type);
	long name_at = field_offset(library, type, "_name");
	long value_at = field_offset(library, type, "_addr");
	if (!flags || !count || (size | name_at | value_at) < 0)
		return NULL;
	const char *flag = pointer_at(flags);
	for (size_t left = READ(size_t, count); flag && left; left--, flag += size)
		if (pointer_at(flag + name_at) && !strcmp(pointer_at(flag + name_at), name))
			return pointer_at(flag + value_at);
	return NULL;
}

static void describe_code_cache(struct java_vm *vm, void *library)
{
	vm->array_length = field_offset(library, "GrowableArrayBase", "_len");
	if (vm->array_length < 0) // As in JDK 11's runtime/vmStructs.cpp.
		vm->array_length = field_offset(library, "GenericGrowableArray", "_len");
	vm->array_data = field_offset(library, "GrowableArray<int>", "_data");
	vm->heap_memory = field_offset(library, "CodeHeap", "_memory");
	vm->heap_segment_map = field_offset(library, "CodeHeap", "_segmap");
	vm->heap_segment_shift = field_offset(library, "CodeHeap", "_log2_segment_size");
	vm->space_low = field_offset(library, "VirtualSpace", "_low");
	vm->space_high = field_offset(library, "VirtualSpace", "_high");
	vm->block_size = type_size(library, "HeapBlock");
	vm->blob_name = field_offset(library, "CodeBlob", "_name");
	vm->blob_code_begin = field_offset(library, "CodeBlob", "_code_begin");
	vm->blob_code_offset = field_offset(library, "CodeBlob", "_code_offset");
	vm->level = field_offset(library, "nmethod", "_comp_level");
	vm->entry_bci = field_offset(library, "nmethod", "_entry_bci");
	vm->compile_id = field_offset(library, "nmethod", "_compile_id");
	if ((vm->array_length | vm->array_data | vm->heap_memory | vm->heap_segment_map |
	     vm->heap_segment_shift | vm->space_low | vm->space_high | vm->block_size |
	     vm->blob_name | (vm->blob_code_begin & vm->blob_code_offset) | vm->level |
	     vm->entry_bci | vm->compile_id) < 0)
		return;
	vm->only_heap = static_field(library, "CodeCache", "_heap");
	vm->heaps = static_field(library, "CodeCache", "_heaps");
}

// See share/oops/{method,constMethod,constantPool,symbol}.hpp, JDK 17 and 25.
static void describe_methods(struct java_vm *vm, void *library)
{
	vm->method = field_offset(library, "nmethod", "_method");
	if (vm->method < 0)
		vm->method = field_offset(library, "CompiledMethod", "_method");
	vm->fixed_part = field_offset(library, "Method", "_constMethod");
	vm->pool = field_offset(library, "ConstMethod", "_constants");
	vm->pool_header = type_size(library, "ConstantPool");
	vm->name_index = field_offset(library, "ConstMethod", "_name_index");
	vm->descriptor_index = field_offset(library, "ConstMethod", "_signature_index");
	vm->symbol_length = field_offset(library, "Symbol", "_length");
	vm->symbol_text = field_offset(library, "Symbol", "_body");
	if ((vm->fixed_part | vm->pool | vm->pool_header | vm->name_index | vm->descriptor_index |
	     vm->symbol_length | vm->symbol_text) < 0)
		vm->method = -1;
}

static void describe_interpreter(struct java_vm *vm, void *library)
{
	vm->queue_buffer = field_offset(library, "StubQueue", "_stub_buffer");
	vm->queue_end = field_offset(library, "StubQueue", "_queue_end");
	vm->codelet_header = type_size(library, "InterpreterCodelet");
	vm->codelet_size = field_offset(library, "InterpreterCodelet", "_size");
	vm->codelet_name = field_offset(library, "InterpreterCodelet", "_description");
	vm->code_alignment = find_flag(library, "CodeEntryAlignment");
	if (vm->code_alignment && (vm->queue_buffer | vm->queue_end | vm->codelet_header |
	                           vm->codelet_size | vm->codelet_name) >= 0)
		vm->interpreter = static_field(library, "AbstractInterpreter", "_code");
}

void java_vm_init(struct java_vm *vm, const void *inside)
{
	*vm = (struct java_vm){0};
	Dl_info info;
	void *library =
		dladdr(inside, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	if (!library)
		return;
	vm->is_hotspot = dlsym(library, "gHotSpotVMStructs");
	describe_code_cache(vm, library);
	describe_methods(vm, library);
	describe_interpreter(vm, library);
	vm->uses_jvmci = find_flag(library, "UseJVMCICompiler");
	vm->debugs_non_safepoints = find_flag(library, "DebugNonSafepoints");
	dlclose(library);
}

// Each segment of a heap has a byte that says how far to step back towards its block's first.
static const char *blob_in_heap(const struct java_vm *vm, const char *heap, const char *code)
{
	const char *low = pointer_at(heap + vm->heap_memory + vm->space_low);
	if (code < low || code >= pointer_at(heap + vm->heap_memory + vm->space_high))
		return NULL;
	const uint8_t *steps = READ(const uint8_t *, heap + vm->heap_segment_map + vm->space_low);
	int shift = READ(int, heap + vm->heap_segment_shift);
	size_t segment = (size_t)(code - low) >> shift;
	for (uint8_t step; (step = steps[segment]); segment -= step)
		if (step == FREE_SEGMENT || step > segment)
			return NULL;
	return low + (segment << shift) + vm->block_size;
}

static const char *find_nmethod(const struct java_vm *vm, const char *code)
{
	const char *heaps = vm->heaps ? pointer_at(vm->heaps) : NULL;
	const char *blob = vm->only_heap ? blob_in_heap(vm, pointer_at(vm->only_heap), code) : NULL;
	for (int i = 0; heaps && !blob && i < READ(int, heaps + vm->array_length); i++)
		blob = blob_in_heap(vm, READ(const char **, heaps + vm->array_data)[i], code);
	if (!blob)
		return NULL;
	const char *start = vm->blob_code_begin >= 0
	                            ? pointer_at(blob + vm->blob_code_begin)
	                            : blob + READ(int, blob + vm->blob_code_offset);
	const char *name = start == code ? pointer_at(blob + vm->blob_name) : NULL;
	return name && strstr(name, "nmethod") ? blob : NULL;
}

struct java_compilation java_vm_compilation(const struct java_vm *vm, const char *code)
{
	const char *nmethod = find_nmethod(vm, code);
	if (!nmethod)
		return (struct java_compilation){0};
	struct java_compilation found = {.is_osr = READ(int, nmethod + vm->entry_bci) !=
	                                           INVOCATION_ENTRY_BCI,
	                                 .id = READ(uint32_t, nmethod + vm->compile_id)};
	// An int in some releases and a byte in others.
	uint8_t level = READ(uint8_t, nmethod + vm->level);
	if (level == TOP_LEVEL)
		found.tier = vm->uses_jvmci && *vm->uses_jvmci ? "JVMCI" : "C2";
	else if (level && level < TOP_LEVEL)
		found.tier = "C1";
	return found;
}

// The text of the Symbol whose index in the constant pool is at that offset of a ConstMethod.
static char *copy_symbol(const struct java_vm *vm, const char *fixed_part, long index_at)
{
	const char *entries = pointer_at(fixed_part + vm->pool) + vm->pool_header;
	const char *symbol =
		pointer_at(entries + READ(uint16_t, fixed_part + index_at) * sizeof(symbol));
	return strndup(symbol + vm->symbol_text, READ(uint16_t, symbol + vm->symbol_length));
}

// See Method::make_method_handle_intrinsic in share/oops/method.cpp, JDK 17 and 25.
char *java_vm_linker_symbol(const struct java_vm *vm, const char *code)
{
	const char *nmethod = vm->method >= 0 ? find_nmethod(vm, code) : NULL;
	const char *method = nmethod ? pointer_at(nmethod + vm->method) : NULL;
	if (!method)
		return NULL;
	const char *fixed_part = pointer_at(method + vm->fixed_part);
	char *name = copy_symbol(vm, fixed_part, vm->name_index);
	char *descriptor = copy_symbol(vm, fixed_part, vm->descriptor_index);
	char *symbol = name && descriptor ? java_spell_method("java/lang/invoke/MethodHandle", name,
	                                                      descriptor)
	                                  : NULL;
	free(name);
	free(descriptor);
	return symbol;
}

bool java_vm_each_codelet(const struct java_vm *vm, struct java_code interpreter,
                          void (*visit)(void *context, struct java_code), void *context)
{
	const char *queue = vm->interpreter ? pointer_at(vm->interpreter) : NULL;
	uint32_t alignment = queue ? READ(uint32_t, vm->code_alignment) : 0;
	if (!alignment)
		return false;
	const char *codelet = pointer_at(queue + vm->queue_buffer);
	const char *end = codelet + READ(int, queue + vm->queue_end);
	if (codelet < interpreter.start || end > interpreter.start + interpreter.size)
		return false;
	while (end - codelet > vm->codelet_header) {
		int size = READ(int, codelet + vm->codelet_size);
		if (size < vm->codelet_header || size > end - codelet)
			return false;
		const char *name = pointer_at(codelet + vm->codelet_name);
		const char *start = codelet + vm->codelet_header;
		start += (alignment - (uintptr_t)start % alignment) % alignment;
		codelet += size;
		if (name && start < codelet)
			visit(context, (struct java_code){name, start, (size_t)(codelet - start)});
	}
	return true;
}
