// Spells the types and methods that tokens and signatures stand for (ECMA-335, II.23.2), as the
// runtime's perf map spells them. Malformed input sets the cursor's `overrun`, or gives false.
#pragma once

#include "base/containers/buffer.h"
#include "runtime/dotnet/inspect/metadata/metadata.h"

enum element_type {
	ELEMENT_VOID = 0x01,
	ELEMENT_FLOAT = 0x0c,
	ELEMENT_DOUBLE,
	ELEMENT_STRING,
	ELEMENT_POINTER,
	ELEMENT_BY_REF,
	ELEMENT_VALUE_TYPE,
	ELEMENT_CLASS,
	ELEMENT_TYPE_VARIABLE,
	ELEMENT_ARRAY,
	ELEMENT_INSTANCE,
	ELEMENT_FUNCTION = 0x1b,
	ELEMENT_OBJECT,
	ELEMENT_VECTOR,
	ELEMENT_METHOD_VARIABLE,
	ELEMENT_REQUIRED_MODIFIER,
	ELEMENT_OPTIONAL_MODIFIER,
	ELEMENT_INTERNAL, // Only in signatures that the runtime makes. A class's address follows.
	// Only in ReadyToRun images: coreclr/inc/corcompile.h, .NET 8 and 10.
	ELEMENT_CANONICAL = 0x3e,
	ELEMENT_OTHER_MODULE,
};

// In the first byte of a method's signature.
enum {
	SIGNATURE_IS_GENERIC = 0x10,
	SIGNATURE_HAS_THIS = 0x20,
};

struct spelling {
	struct buffer *out;
	const struct metadata *metadata; // That the tokens belong to.
	// As in a parameter list: "class List`1<int32>". Otherwise as in a method's name:
	// "List`1[System.Int32]".
	bool is_assembler;
	// For ReadyToRun signatures, which can switch to another module. NULL if that is not
	// loaded.
	const struct metadata *(*other_module)(void *context, uint32_t index);
	// For the runtime's own signatures. NULL if the address is no class.
	const char *(*class_at)(void *context, uint64_t address);
	void *context;
};

// The TypeDef, TypeRef or TypeSpec that comes next in a signature.
uint32_t signature_token(struct cursor *c);
void spell_type(const struct spelling *spelling, struct cursor *c);
// Steps past a type.
void signature_skip_type(const struct metadata *metadata, struct cursor *c);
// Steps past any modifiers, and gives the element that comes next without taking it.
enum element_type signature_peek(struct cursor *c);
// The type of a Field.
struct cursor field_signature(const struct metadata *metadata, uint32_t field);
// A count and that many types, in brackets.
void spell_type_arguments(const struct spelling *spelling, struct cursor *c);
bool spell_type_token(const struct spelling *spelling, uint32_t token);
// "Type::Member", of a Field, Method or MemberRef.
bool spell_member(const struct spelling *spelling, uint32_t token);
// "(int32,string)", of a Method or MemberRef.
bool spell_parameters(struct buffer *out, const struct metadata *metadata, uint32_t token);

// The name alone of a Field, Method or MemberRef.
const char *member_name(const struct metadata *metadata, uint32_t token);
// How many a Method has of its own.
uint32_t method_type_parameters(const struct metadata *metadata, uint32_t token);
// The TypeDef or TypeRef of which a TypeSpec is an instantiation, or 0. Other tokens stay.
uint32_t type_definition(const struct metadata *metadata, uint32_t token);
// The bytes that a value of a primitive type or an unmanaged pointer takes, or 0 for any other
// type.
unsigned primitive_size(uint32_t element);
