// This folder names the fields that .NET's code reads and writes. Instance fields follow from what
// each register points to (pointees.h and layouts.h), and statics from their address or their base.
//
// Which static field lies at an address? The runtime cannot say, so this indexes the statics of
// every loaded class, and catches up when it is asked about an address that it does not know.
#pragma once

#include "runtime/dotnet/inspect/clr.h"

enum static_kind {
	STATIC_PRIMITIVE,
	STATIC_REFERENCE, // The address holds a pointer to an object.
	STATIC_STRUCT, // The address holds a pointer to a box.
	STATIC_IN_IMAGE, // Data in the assembly's file.
	STATIC_CLASS_FLAG, // No field: the byte that says whether the class is initialised.
};

struct static_field {
	uint64_t address;
	uint32_t size;
	enum static_kind kind;
	const struct module *module;
	uint32_t token; // Of the field, or for a flag of the class.
	uint64_t class; // 0 for data in the image.
};

// A zeroed one is ready.
struct statics {
	VEC(struct static_field) fields;
	size_t sorted_count;
	VEC(struct indexed_module) modules;
	uint64_t instantiations_place;
	unsigned unloads;
	enum statics_step {
		STATICS_OF_CLASSES,
		STATICS_OF_INSTANTIATIONS,
		STATICS_OF_NEW_MODULES, // And all of the above.
		STATICS_ARE_CURRENT,
	} next_step; // Of catching up.
};

// Call it after each clr_refresh.
void statics_expire(struct statics *statics, const struct clr *clr);
void statics_deinit(struct statics *statics);

// These give NULL, or a field that lasts until the next call.
const struct static_field *statics_find(struct statics *statics, struct clr *clr, uint64_t address);
// Does not catch up.
const struct static_field *statics_look_up(struct statics *statics, uint64_t address);
// Looks only at the data in one image, which is all that precompiled code addresses directly.
const struct static_field *statics_find_in_image(struct statics *statics, struct clr *clr,
                                                 const struct module *module, uint64_t address);
// The struct that has this box, or the one read-only field that points to this object.
const struct static_field *statics_find_holder(struct statics *statics, struct clr *clr,
                                               uint64_t object);
// "Type::Field", or NULL.
const char *static_field_name(struct clr *clr, const struct static_field *field);
