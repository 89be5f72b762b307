// A view of one running runtime: its modules, and the names of its classes and methods.
//
// A class is the address of a MethodTable, and a method that of a MethodDesc. Layouts are those of
// coreclr/vm/{methodtable.h,class.h,method.hpp} in dotnet/runtime, and hold for .NET 8 and 10 on
// both architectures.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "model/code.h"
#include "runtime/dotnet/inspect/dac.h"
#include "runtime/dotnet/inspect/metadata/signature.h"
#include "runtime/dotnet/inspect/routines.h"

enum {
	WORD = 8,
	MAP_FLAGS = 7, // In the low bits of an entry of a module's map of types or methods.
	DOS_PE_HEADER = 0x3c,
	CLASS_AUXILIARY_DATA = 0x20,
	CLASS_DEFINITION = 0x28, // Its EEClass, or with a tag in the low bits its canonical class.
	CLASS_VIRTUAL_CHUNKS = 0x40,
	SLOTS_PER_CHUNK = 8,
	// In the first four bytes of a class, unless it has elements.
	CLASS_GENERICS = 0x30,
	CLASS_IS_SHARED_GENERIC = 0x20,
	CLASS_IS_OPEN_GENERIC = 0x30,
};

#define CORE_LIBRARY "System.Private.CoreLib"

// In the first four bytes of the class of a string or array. Their low half is an element's size.
#define CLASS_HAS_ELEMENTS 0x80000000U

struct module {
	struct dac_module data;
	struct metadata metadata; // Empty for a module that was emitted at run time.
	const char *name; // Of its assembly.
	uint32_t image_size; // As it is when mapped for running.
	uint8_t bytes[]; // A copy of the metadata.
};

// FieldDesc in coreclr/vm/field.h, .NET 8 and 10. The DAC can describe one too, but looks up its
// type to do so, which takes a thousand times as long.
struct field_desc {
	uint64_t owner;
	uint32_t row : 24, is_static : 1, is_thread_local : 1;
	// An instance field's offset does not count the word with which an object points to its
	// class.
	uint32_t offset : 27, element : 5;
};

// The fields that one class declares.
struct field_list {
	const struct module *module;
	const struct field_desc *items;
	uint32_t count;
};

struct clr {
	struct target *target;
	struct dac *dac;
	unsigned version; // The major one.
	struct routines routines;
	VEC(struct module *) modules;
	unsigned unloads; // How many modules have gone. What was learnt before one went may be
	                  // stale.
	bool may_unload; // Code that can be unloaded has been met.
	bool has_listed_modules; // Since clr_refresh.
	uint64_t string_class; // 0 until it is needed.
	unsigned nesting; // Of the class name that is being spelled.
	// Names take many reads, so these keep them by address, until a module goes.
	struct id_map class_names, method_names;
	VEC(struct call_target) names;
	// The DAC's answers, kept in the same way.
	struct id_map class_ids, method_ids, field_list_ids;
	VEC(struct dac_class) classes;
	VEC(struct dac_method) methods;
	VEC(struct field_list) field_lists;
	struct arena kept; // Owns their texts and fields.
	struct arena scratch; // Owns the names given out, until clr_refresh.
};

// False if the process has no runtime of a known version, or that is still starting.
bool clr_init(struct clr *clr, struct target *target);
// Catches up with the process. Call it before each batch of questions.
void clr_refresh(struct clr *clr);
// Makes `modules` complete. Until then it may lack those that were loaded of late.
void clr_list_modules(struct clr *clr);
void clr_deinit(struct clr *clr);

static inline uint64_t clr_word(const struct clr *clr, uint64_t address)
{
	return target_number(clr->target, address, WORD);
}

// NULL if there is none.
const struct module *clr_module(const struct clr *clr, uint64_t address);
// Also NULL if several have the name.
const struct module *clr_module_named(struct clr *clr, const char *name);

// These take any number, and give false unless it is a class or a method.
bool clr_class(struct clr *clr, uint64_t address, struct dac_class *out);
bool clr_method(struct clr *clr, uint64_t address, struct dac_method *out);

// The class of a TypeDef or TypeRef, or the method of a Method token. 0 if it is not loaded.
uint64_t clr_resolve(struct clr *clr, const struct module *module, uint32_t token);

// Empty for any number that is no class.
struct field_list clr_fields(struct clr *clr, uint64_t class);
// The instructions of a Method token. Empty if it has none, or they cannot be read.
struct cursor clr_il(struct clr *clr, const struct module *module, uint32_t token);

// Whether the class belongs to code that can be unloaded.
bool clr_is_collectible(const struct clr *clr, uint64_t class);

// Names are spelled as in the perf map, with a generic method's arguments added:
// "List`1[System.Int32]::ConvertAll[System.__Canon]". They are NULL for any other number.
const char *clr_class_name(struct clr *clr, uint64_t address);
struct call_target clr_method_name(struct clr *clr, uint64_t address);
// A method of a class. `owner` is that class's name.
struct call_target clr_member_name(struct clr *clr, const char *owner, const struct module *module,
                                   uint32_t token);
