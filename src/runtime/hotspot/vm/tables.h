// This folder reads a running HotSpot's own data structures from outside the process.
//
// HotSpot describes those structures to debuggers, in tables that libjvm.so exports
// (share/runtime/vmStructs.cpp). Everything here goes by those tables, under the names that they
// use. What a JVM does not describe, or what cannot be read, gives 0.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "record/inspect/target.h"

struct vm_field_place {
	const char *name; // "JavaThread::_anchor".
	uint64_t offset;
};

struct vm_constant {
	const char *name; // "Deoptimization::Reason_range_check".
	int64_t value;
};

struct vm {
	struct target *target; // Borrowed.
	int version; // 17 for JDK 17. JDK 8 gives 8.
	VEC(struct vm_field_place) fields; // Without the static ones.
	VEC(struct vm_constant) constants;

	// Private: each name, behind a letter for its table, leads to an index in `numbers`.
	struct string_map index;
	VEC(uint64_t) numbers;
	struct arena arena;
	struct read_cache *cache;
};

// False if the process has no HotSpot, or its tables cannot be read. Call vm_deinit either way.
bool vm_init(struct vm *vm, struct target *target);
void vm_deinit(struct vm *vm);

// Naming one thing takes dozens of small reads, close together. Between these two calls, the
// functions of this folder keep what they read of the JVM's structures, and so may not see changes.
// The Java heap is never kept.
void vm_begin_caching(struct vm *vm);
void vm_end_caching(struct vm *vm);
// As target_read and target_number, through that cache.
bool vm_bytes(const struct vm *vm, uint64_t address, void *out, size_t size);
uint64_t vm_number(const struct vm *vm, uint64_t address, size_t size);

// A field is named as in "Method::_constMethod". These two give -1 if it is not described.
int64_t vm_offset(const struct vm *vm, const char *field);
int64_t vm_size(const struct vm *vm, const char *type);
// Reads `size` bytes, at most 8, of a field of the structure at `object`, which may be 0.
uint64_t vm_read(const struct vm *vm, uint64_t object, const char *field, size_t size);
uint64_t vm_static_address(const struct vm *vm, const char *field);
uint64_t vm_static(const struct vm *vm, const char *field, size_t size);
int64_t vm_constant(const struct vm *vm, const char *name, int64_t otherwise);
// The value of a -XX flag of that size.
uint64_t vm_flag(const struct vm *vm, const char *name, size_t size);

static inline bool vm_has(const struct vm *vm, const char *field)
{
	return vm_offset(vm, field) >= 0;
}

static inline uint64_t vm_pointer(const struct vm *vm, uint64_t object, const char *field)
{
	return vm_read(vm, object, field, sizeof(uint64_t));
}

static inline int32_t vm_int(const struct vm *vm, uint64_t object, const char *field)
{
	return (int32_t)vm_read(vm, object, field, sizeof(int32_t));
}
