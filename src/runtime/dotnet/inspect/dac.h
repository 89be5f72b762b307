// Drives the data access component (DAC): the library beside libcoreclr.so through which debuggers
// read the runtime's structures. It is given only a way to read memory.
//
// Interfaces and structs are those of coreclr/inc/{clrdata.idl,sospriv.idl,dacprivate.h} in
// dotnet/runtime, which are the same in .NET 8 and 10. The DAC can crash on an address that is not
// what it is said to be, so callers check first (see clr.h). It is not asked for names of classes
// and methods, since it would read a module's whole metadata again each time that it catches up.
#pragma once

#include "base/containers/buffer.h"
#include "record/inspect/target.h"

struct dac;

struct dac_module {
	uint64_t address, file, image, metadata, metadata_size, assembly;
	uint32_t is_reflection, is_file;
	uint64_t base_class_index, id;
	uint32_t flags;
	// Arrays by row, of the classes of TypeDefs and TypeRefs and of MethodDescs. An entry is 0
	// until it is loaded, and has flags in its low bits.
	uint64_t types, referenced_types, methods;
	uint64_t rest[7];
};

struct dac_class {
	uint32_t is_free;
	uint64_t module, canonical, parent;
	uint16_t counts[4];
	uint32_t base_size, component_size, token, attributes;
	uint32_t is_shared, has_own_statics, has_pointers;
};

struct dac_method {
	uint32_t has_code, is_dynamic;
	uint16_t slot;
	uint64_t code, code_slot, address, class, module;
	uint32_t token;
	uint64_t rest[11];
};

struct dac_fields {
	uint16_t instance_count; // With inherited ones, which are not in the list.
	uint16_t static_count, thread_static_count;
	uint64_t first;
	uint16_t rest[2];
};

// Up to .NET 8, the statics of all of a module's non-generic classes lie together.
struct dac_module_statics {
	uint64_t domain, id;
	uint64_t class_flags; // A byte for each TypeDef.
	uint64_t changing[2]; // static_bases.c reads these afresh.
	uint64_t primitives; // The DomainLocalModule itself.
};

struct dac_range {
	uint64_t start, end;
};

// NULL if the library is missing, or does not accept the process.
struct dac *dac_open(struct target *target, const struct target_module *runtime);
void dac_close(struct dac *dac);
// The DAC keeps all that it has read. Making it read again costs more than all the rest of an
// inspection, and classes and methods never change, so that is done only for the answers that do.
// dac_expire says that the process has moved on.
void dac_expire(struct dac *dac);
// Makes it read again, unless it has done so since dac_expire. In that case it gives false.
bool dac_catch_up(struct dac *dac);

// The address of the one AppDomain, or 0.
uint64_t dac_domain(struct dac *dac);
// These two return how many they stored.
size_t dac_list_modules(struct dac *dac, uint64_t *out, size_t capacity);
// The segments whose objects never move or die, and so can be addressed by code. A range includes
// the room for future objects.
size_t dac_list_frozen_segments(struct dac *dac, struct dac_range *out, size_t capacity);

bool dac_module(struct dac *dac, uint64_t address, struct dac_module *out);
bool dac_class(struct dac *dac, uint64_t address, struct dac_class *out);
bool dac_method(struct dac *dac, uint64_t address, struct dac_method *out);
bool dac_fields(struct dac *dac, uint64_t class, struct dac_fields *out);
bool dac_module_statics(struct dac *dac, uint64_t module, struct dac_module_statics *out);

// These give 0 if there is no answer.
// The method whose code starts exactly at the address. New code may need dac_catch_up.
uint64_t dac_method_starting_at(struct dac *dac, uint64_t code);
uint64_t dac_address_of_rva(struct dac *dac, uint64_t module, uint32_t rva);

// Appends the JIT's name for the helper at the address.
bool dac_helper_name(struct dac *dac, uint64_t code, struct buffer *out);
