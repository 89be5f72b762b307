// Describes the members of a struct, so that one description serves for writing a row or a packed
// record and for reading it back with its ranges checked.
#pragma once

#include "base/attributes.h"

enum field_kind {
	FIELD_BOOL,
	FIELD_U32,
	FIELD_ADDRESS, // uint64_t, stored as the signed number with the same bits.
	FIELD_ID, // uint32_t; NO_ID is null.
	FIELD_TIME, // uint64_t; 0 is null.
	FIELD_COUNT, // int64_t, not negative; UNKNOWN_COUNT is null.
	FIELD_SIGNED, // int64_t; -1 is null.
	FIELD_INT, // int; -1 is null.
	FIELD_REAL, // double; NAN is null.
	FIELD_TEXT,
	FIELD_ARCH,
	FIELD_RUNTIME,
	FIELD_JSON, // struct span; empty is null.
	FIELD_BLOB, // struct span; empty is null.
};

enum field_flag {
	FIELD_REQUIRED = 1, // Never null.
	FIELD_DISTINCT = 2, // A text that other rows seldom repeat.
	// The field was added in format 2. In an older file it reads as null, or as 0 if it is
	// required. Such fields come last in their layout. A table that has only such fields does
	// not exist in format 1.
	FIELD_SINCE_2 = 4,
	// A column that a file of format 2 may lack. It then reads as in a file of format 1.
	FIELD_OPTIONAL = 8,
};

struct field {
	const char *name;
	size_t offset;
	enum field_kind kind;
	unsigned flags;
};

struct layout {
	const char *name;
	size_t record_size;
	const struct field *fields;
	size_t field_count;
};

#define FIELD(type, member, ...) \
	{ \
#member, offsetof(type, member), __VA_ARGS__ \
	}
#define LAYOUT(name, type, fields) \
	{ \
		(name), sizeof(type), (fields), COUNT_OF(fields) \
	}

struct span {
	const void *data;
	size_t size;
};

// These numbers are part of every row's checksum.
enum value_type {
	VALUE_NULL = 0,
	VALUE_INTEGER = 1,
	VALUE_REAL = 2,
	VALUE_TEXT = 3,
	VALUE_BLOB = 4,
};

struct value {
	enum value_type type;
	union {
		int64_t integer;
		double real;
		struct span span; // Borrowed. A NUL follows a text.
	};
};

// The layout cut down to the fields that a file of that format has.
struct layout layout_in_format(const struct layout *layout, unsigned format);
// Gives a record the values of the fields that such a file lacks: those from `first` on.
void layout_fill_lacking(const struct layout *layout, size_t first, void *record);

// The type of the field's values, other than null.
enum value_type field_value_type(const struct field *field);
struct value field_get(const struct field *field, const void *record);
// False if the value is of another type or out of range. The record borrows texts and blobs.
MUST_CHECK bool field_set(const struct field *field, void *record, const struct value *value);
