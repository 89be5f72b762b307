// Reads what JVMTI does not tell, through the tables in which libjvm describes its own structures
// to debuggers. Anything that they lack, or that is inconsistent, is unknown. Nothing is ever
// written.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Offsets of fields and sizes of types, -1 where missing.
struct java_vm {
	bool is_hotspot;
	// Addresses of static fields, or NULL. JDK 8 has one heap of code, and later ones a list.
	const char *only_heap, *heaps, *interpreter;
	long array_length, array_data;
	long heap_memory, heap_segment_map, heap_segment_shift, space_low, space_high;
	long block_size, blob_name, blob_code_begin, blob_code_offset;
	long level, entry_bci, compile_id;
	long method, fixed_part, pool, pool_header, name_index, descriptor_index;
	long symbol_length, symbol_text;
	long queue_buffer, queue_end, codelet_header, codelet_size, codelet_name;
	// Addresses of flags, or NULL. Their values are not final yet when an agent loads.
	const char *code_alignment, *uses_jvmci, *debugs_non_safepoints;
};

// `inside` is any address in libjvm.
void java_vm_init(struct java_vm *vm, const void *inside);

struct java_compilation {
	const char *tier; // NULL if unknown, and for the wrapper of a native method.
	bool is_osr;
	uint32_t id; // 0 if unknown.
};

// The code must be kept alive, as it is during its load event.
struct java_compilation java_vm_compilation(const struct java_vm *vm, const char *code);

// The symbol of a method handle's linker, such as MethodHandle.linkToStatic, which the caller
// frees; or NULL. The JVM makes a method for each linker and list of parameters, but
// gives them all one jmethodID, so JVMTI names each after the first.
char *java_vm_linker_symbol(const struct java_vm *vm, const char *code);

struct java_code {
	const char *name, *start;
	size_t size;
	uint32_t compile_id; // 0 for a stub.
};

// Visits the interpreter's routine for each bytecode and entry. False if it cannot be split.
bool java_vm_each_codelet(const struct java_vm *vm, struct java_code interpreter,
                          void (*visit)(void *context, struct java_code), void *context);
