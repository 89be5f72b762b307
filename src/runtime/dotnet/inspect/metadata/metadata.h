// This folder reads what an assembly says about itself: signature.h spells its types and methods,
// il.h steps through a method's IL, and this header reads the tables and heaps of its metadata
// (ECMA-335, 6th edition, II.22 and II.24). The bytes are untrusted: whatever is out of range reads
// as 0 or as empty.
#pragma once

#include "base/cursor.h"

enum metadata_table {
	TABLE_MODULE = 0x00,
	TABLE_TYPE_REF = 0x01,
	TABLE_TYPE_DEF = 0x02,
	TABLE_FIELD = 0x04,
	TABLE_METHOD = 0x06,
	TABLE_MEMBER_REF = 0x0a,
	TABLE_CLASS_LAYOUT = 0x0f,
	TABLE_TYPE_SPEC = 0x1b,
	TABLE_FIELD_RVA = 0x1d,
	TABLE_ASSEMBLY = 0x20,
	TABLE_ASSEMBLY_REF = 0x23,
	TABLE_NESTED_CLASS = 0x29,
	TABLE_METHOD_SPEC = 0x2b,
	TABLE_DOCUMENT = 0x30, // This and the next are in a portable PDB.
	TABLE_METHOD_LINES = 0x31,
	TABLE_COUNT = 0x32,
};

// The columns that are read, by their place in a row.
enum metadata_column {
	TYPE_REF_SCOPE = 0,
	TYPE_DEF_FLAGS = 0,
	TYPE_NAME = 1, // This and the next are the same in a TypeRef and a TypeDef.
	TYPE_NAMESPACE = 2,
	TYPE_DEF_EXTENDS = 3,
	TYPE_DEF_FIELDS = 4,
	TYPE_DEF_METHODS = 5,
	FIELD_FLAGS = 0,
	FIELD_NAME = 1,
	FIELD_SIGNATURE = 2,
	METHOD_RVA = 0,
	METHOD_FLAGS = 2,
	METHOD_NAME = 3,
	METHOD_SIGNATURE = 4,
	MEMBER_REF_PARENT = 0,
	MEMBER_REF_NAME = 1,
	MEMBER_REF_SIGNATURE = 2,
	CLASS_LAYOUT_SIZE = 1,
	CLASS_LAYOUT_TYPE = 2,
	TYPE_SPEC_SIGNATURE = 0,
	FIELD_RVA_RVA = 0,
	FIELD_RVA_FIELD = 1,
	ASSEMBLY_NAME = 7,
	ASSEMBLY_REF_NAME = 6,
	NESTED_CLASS_INNER = 0,
	NESTED_CLASS_OUTER = 1,
	METHOD_SPEC_METHOD = 0,
	DOCUMENT_NAME = 0,
	DOCUMENT_HASH = 2,
	METHOD_LINES_DOCUMENT = 0,
	METHOD_LINES_POINTS = 1,
	MAX_COLUMNS = 9,
};

struct metadata {
	struct cursor strings, literals, blobs;
	struct cursor pdb; // The #Pdb stream, which begins with a portable PDB's id.
	struct metadata_rows {
		const uint8_t *first;
		uint32_t count;
		uint8_t starts[MAX_COLUMNS + 1]; // Of each column. The last is the size of a row.
	} tables[TABLE_COUNT];
};

// A token names a row: its table in the top byte, and its number, from 1, below that.
static inline uint32_t token_of(enum metadata_table table, uint32_t row)
{
	return (uint32_t)table << 24 | (row & 0xffffff);
}

static inline enum metadata_table token_table(uint32_t token)
{
	return token >> 24;
}

static inline uint32_t token_row(uint32_t token)
{
	return token & 0xffffff;
}

// Borrows the bytes, which begin with the metadata root. Leaves it empty if they are malformed.
bool metadata_init(struct metadata *metadata, const uint8_t *bytes, size_t size);

// A column that refers to a row gives that row's token.
uint32_t metadata_value(const struct metadata *metadata, uint32_t token,
                        enum metadata_column column);
const char *metadata_text(const struct metadata *metadata, uint32_t token,
                          enum metadata_column column);
struct cursor metadata_blob(const struct metadata *metadata, uint32_t token,
                            enum metadata_column column);
struct cursor metadata_blob_at(const struct metadata *metadata, uint32_t place);
// The UTF-16 text of the string literal at that place in the #US heap.
struct cursor metadata_literal(const struct metadata *metadata, uint32_t place);
// The row that has the value in a column by which its table is sorted, or 0.
uint32_t metadata_find(const struct metadata *metadata, enum metadata_table table,
                       enum metadata_column column, uint32_t value);

// The TypeDef of a field or method, or the parent of a MemberRef.
uint32_t metadata_owner(const struct metadata *metadata, uint32_t member);
// The type in which a TypeDef or TypeRef is nested, or 0.
uint32_t metadata_outer_type(const struct metadata *metadata, uint32_t type);
// The token after the last of a TypeDef's fields or methods. The column itself gives the first.
uint32_t metadata_members_end(const struct metadata *metadata, uint32_t type,
                              enum metadata_column list);

// A compressed unsigned number, as in blobs and signatures (II.23.2).
uint32_t cursor_compressed(struct cursor *c);
