// What a pointer points to, as far as signatures tell, and which field lies at an offset from it.
#pragma once

#include "runtime/dotnet/inspect/clr.h"

// A zeroed one is unknown.
struct pointee {
	uint64_t class; // The object may be of a subclass.
	uint8_t array_depth; // Above 0, it is an array, or an array of arrays, of such objects.
	bool is_struct; // The pointer is to a struct's first field, and not to an object.
};

struct found_field {
	const struct module *module;
	uint32_t token;
	uint32_t offset; // Of the place that was asked for, from the field's start.
	uint32_t size; // 0 for a struct.
};

// For a variable of the type that comes next in a signature.
struct pointee pointee_of_type(struct clr *clr, const struct module *module, struct cursor type);
// For the address of a field. Unknown unless it is a struct.
struct pointee pointee_of_struct_field(struct clr *clr, const struct found_field *field);
// For `this` in a method of the class.
struct pointee pointee_of_this(struct clr *clr, uint64_t class);

// False if no field, or more than one, is known to lie there.
bool field_at(struct clr *clr, struct pointee pointee, int64_t offset, struct found_field *out);
// Whether a generic class's own instance fields, or else its static ones, have the same offsets in
// every instantiation.
bool has_fixed_layout(struct clr *clr, uint64_t class, bool of_statics);
