#include "runtime/dotnet/inspect/metadata/signature.h"

enum {
	MAX_DEPTH = 24,
	MAX_RANK = 32,
	MAX_SPELLING = 4096, // A TypeSpec can refer to others, so text can grow exponentially.
};

static const struct primitive {
	const char *name, *assembler;
	unsigned size;
} primitives[] = {
	[0x01] = {"Void", "void"},
	[0x02] = {"Boolean", "bool", 1},
	[0x03] = {"Char", "char", 2},
	[0x04] = {"SByte", "int8", 1},
	[0x05] = {"Byte", "uint8", 1},
	[0x06] = {"Int16", "int16", 2},
	[0x07] = {"UInt16", "uint16", 2},
	[0x08] = {"Int32", "int32", 4},
	[0x09] = {"UInt32", "uint32", 4},
	[0x0a] = {"Int64", "int64", 8},
	[0x0b] = {"UInt64", "uint64", 8},
	[0x0c] = {"Single", "float32", 4},
	[0x0d] = {"Double", "float64", 8},
	[ELEMENT_STRING] = {"String", "string"},
	[0x16] = {"TypedReference", "typedref"},
	[0x18] = {"IntPtr", "native int", 8},
	[0x19] = {"UIntPtr", "native uint", 8},
	[ELEMENT_OBJECT] = {"Object", "object"},
	[ELEMENT_CANONICAL] = {"__Canon", "System.__Canon"},
};

unsigned primitive_size(uint32_t element)
{
	if (element == ELEMENT_POINTER || element == ELEMENT_FUNCTION)
		return sizeof(uint64_t);
	return element < COUNT_OF(primitives) ? primitives[element].size : 0;
}

uint32_t signature_token(struct cursor *c)
{
	static const uint8_t tables[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC,
	                                 TABLE_MODULE};
	uint32_t coded = cursor_compressed(c);
	return token_of(tables[coded & 3], coded >> 2);
}

static void type(const struct spelling *spelling, struct cursor *c, unsigned depth);

static bool type_token(const struct spelling *spelling, uint32_t token, unsigned depth)
{
	const struct metadata *metadata = spelling->metadata;
	enum metadata_table table = token_table(token);
	if (table == TABLE_TYPE_SPEC) {
		struct cursor c = metadata_blob(metadata, token, TYPE_SPEC_SIGNATURE);
		type(spelling, &c, depth + 1);
		return !c.overrun;
	}
	if (depth > MAX_DEPTH || (table != TABLE_TYPE_DEF && table != TABLE_TYPE_REF))
		return false;
	uint32_t outer = metadata_outer_type(metadata, token);
	if (outer) {
		if (!type_token(spelling, outer, depth + 1))
			return false;
		buffer_putc(spelling->out, spelling->is_assembler ? '/' : '+');
	} else if (table == TABLE_TYPE_REF && spelling->is_assembler) {
		uint32_t scope = metadata_value(metadata, token, TYPE_REF_SCOPE);
		if (token_table(scope) == TABLE_ASSEMBLY_REF)
			buffer_printf(spelling->out, "[%s]",
			              metadata_text(metadata, scope, ASSEMBLY_REF_NAME));
	}
	const char *space = metadata_text(metadata, token, TYPE_NAMESPACE);
	const char *name = metadata_text(metadata, token, TYPE_NAME);
	buffer_printf(spelling->out, "%s%s%s", space, *space ? "." : "", name);
	return *name;
}

static void type_list(const struct spelling *spelling, struct cursor *c, uint32_t count,
                      const char brackets[2], unsigned depth)
{
	buffer_putc(spelling->out, brackets[0]);
	for (uint32_t i = 0; i < count && !c->overrun; i++) {
		buffer_puts(spelling->out, i ? "," : "");
		type(spelling, c, depth + 1);
	}
	buffer_putc(spelling->out, brackets[1]);
}

static void array_shape(const struct spelling *spelling, struct cursor *c)
{
	uint32_t rank = cursor_compressed(c);
	for (int list = 0; list < 2; list++) // Sizes, then lower bounds.
		for (uint32_t left = cursor_compressed(c); left && !c->overrun; left--)
			cursor_compressed(c);
	c->overrun |= rank > MAX_RANK;
	buffer_putc(spelling->out, '[');
	for (uint32_t i = 0; i < rank && !c->overrun; i++)
		buffer_printf(spelling->out, "%s%s", i ? "," : "",
		              spelling->is_assembler ? "0..." : "");
	buffer_putc(spelling->out, ']');
}

// Reads up to the return type, and gives the number of parameters.
static uint32_t method_header(struct cursor *c)
{
	if (cursor_u8(c) & SIGNATURE_IS_GENERIC)
		cursor_compressed(c);
	return cursor_compressed(c);
}

// A ReadyToRun signature can switch to another module for one type. The arguments of an
// instantiation belong to the outer module again.
static void type_in_other_module(const struct spelling *spelling, struct cursor *c, unsigned depth)
{
	struct spelling inner = *spelling;
	uint32_t index = cursor_compressed(c);
	inner.metadata =
		spelling->other_module ? spelling->other_module(spelling->context, index) : NULL;
	if (!inner.metadata) {
		c->overrun = true;
		return;
	}
	bool is_instance = cursor_left(c) && c->data[c->pos] == ELEMENT_INSTANCE;
	cursor_take(c, is_instance);
	type(&inner, c, depth + 1);
	if (is_instance)
		type_list(spelling, c, cursor_compressed(c), "[]", depth);
}

static void modified_type(const struct spelling *spelling, struct cursor *c, uint8_t element,
                          unsigned depth)
{
	uint32_t modifier = signature_token(c);
	type(spelling, c, depth + 1);
	if (!spelling->is_assembler)
		return;
	buffer_puts(spelling->out, element == ELEMENT_REQUIRED_MODIFIER ? " modreq(" : " modopt(");
	c->overrun |= !type_token(spelling, modifier, depth);
	buffer_putc(spelling->out, ')');
}

static void type(const struct spelling *spelling, struct cursor *c, unsigned depth)
{
	struct buffer *out = spelling->out;
	uint8_t element = cursor_u8(c);
	c->overrun |= depth > MAX_DEPTH || out->size > MAX_SPELLING;
	if (c->overrun)
		return;
	switch (element) {
	case ELEMENT_POINTER:
	case ELEMENT_BY_REF:
	case ELEMENT_VECTOR:
		type(spelling, c, depth + 1);
		buffer_puts(out, element == ELEMENT_VECTOR   ? "[]"
		                 : element == ELEMENT_BY_REF ? "&"
		                                             : "*");
		break;
	case ELEMENT_VALUE_TYPE:
	case ELEMENT_CLASS:
		if (spelling->is_assembler)
			buffer_puts(out, element == ELEMENT_CLASS ? "class " : "valuetype ");
		if (!type_token(spelling, signature_token(c), depth))
			c->overrun = true;
		break;
	case ELEMENT_TYPE_VARIABLE:
	case ELEMENT_METHOD_VARIABLE:
		buffer_printf(out, "%s%u", element == ELEMENT_TYPE_VARIABLE ? "!" : "!!",
		              cursor_compressed(c));
		break;
	case ELEMENT_ARRAY:
		type(spelling, c, depth + 1);
		array_shape(spelling, c);
		break;
	case ELEMENT_INSTANCE:
		type(spelling, c, depth + 1);
		type_list(spelling, c, cursor_compressed(c), spelling->is_assembler ? "<>" : "[]",
		          depth);
		break;
	case ELEMENT_FUNCTION: {
		uint32_t count = method_header(c);
		buffer_puts(out, "method ");
		type(spelling, c, depth + 1);
		buffer_puts(out, " *");
		type_list(spelling, c, count, "()", depth);
		break;
	}
	case ELEMENT_REQUIRED_MODIFIER:
	case ELEMENT_OPTIONAL_MODIFIER:
		modified_type(spelling, c, element, depth);
		break;
	case ELEMENT_INTERNAL: {
		uint64_t address = cursor_u64(c);
		const char *name =
			spelling->class_at ? spelling->class_at(spelling->context, address) : NULL;
		c->overrun |= !name;
		buffer_puts(out, name ?: "");
		break;
	}
	case ELEMENT_OTHER_MODULE:
		type_in_other_module(spelling, c, depth);
		break;
	default:
		if (element >= COUNT_OF(primitives) || !primitives[element].name)
			c->overrun = true;
		else if (spelling->is_assembler)
			buffer_puts(out, primitives[element].assembler);
		else
			buffer_printf(out, "System.%s", primitives[element].name);
	}
}

void spell_type(const struct spelling *spelling, struct cursor *c)
{
	type(spelling, c, 0);
}

void signature_skip_type(const struct metadata *metadata, struct cursor *c)
{
	AUTO_BUFFER struct buffer unused = {0};
	spell_type(&(struct spelling){&unused, metadata}, c);
}

enum element_type signature_peek(struct cursor *c)
{
	for (;;) {
		uint8_t element = !c->overrun && cursor_left(c) ? c->data[c->pos] : 0;
		if (element != ELEMENT_REQUIRED_MODIFIER && element != ELEMENT_OPTIONAL_MODIFIER)
			return element;
		cursor_u8(c);
		signature_token(c);
	}
}

struct cursor field_signature(const struct metadata *metadata, uint32_t field)
{
	struct cursor c = metadata_blob(metadata, field, FIELD_SIGNATURE);
	cursor_u8(&c); // It marks the signature as a field's.
	return c;
}

void spell_type_arguments(const struct spelling *spelling, struct cursor *c)
{
	type_list(spelling, c, cursor_compressed(c), "[]", 0);
}

bool spell_type_token(const struct spelling *spelling, uint32_t token)
{
	return type_token(spelling, token, 0);
}

const char *member_name(const struct metadata *metadata, uint32_t token)
{
	enum metadata_table table = token_table(token);
	return metadata_text(metadata, token,
	                     table == TABLE_METHOD  ? METHOD_NAME
	                     : table == TABLE_FIELD ? FIELD_NAME
	                                            : MEMBER_REF_NAME);
}

bool spell_member(const struct spelling *spelling, uint32_t token)
{
	const char *name = member_name(spelling->metadata, token);
	if (!*name || !spell_type_token(spelling, metadata_owner(spelling->metadata, token)))
		return false;
	buffer_printf(spelling->out, "::%s", name);
	return true;
}

bool spell_parameters(struct buffer *out, const struct metadata *metadata, uint32_t token)
{
	struct cursor c = metadata_blob(metadata, token,
	                                token_table(token) == TABLE_METHOD ? METHOD_SIGNATURE
	                                                                   : MEMBER_REF_SIGNATURE);
	struct spelling spelling = {out, metadata, .is_assembler = true};
	uint32_t count = method_header(&c);
	signature_skip_type(metadata, &c); // The result's.
	type_list(&spelling, &c, count, "()", 0);
	return !c.overrun;
}

uint32_t type_definition(const struct metadata *metadata, uint32_t token)
{
	if (token_table(token) != TABLE_TYPE_SPEC)
		return token;
	struct cursor c = metadata_blob(metadata, token, TYPE_SPEC_SIGNATURE);
	if (cursor_u8(&c) != ELEMENT_INSTANCE)
		return 0;
	cursor_u8(&c);
	return signature_token(&c);
}

uint32_t method_type_parameters(const struct metadata *metadata, uint32_t token)
{
	struct cursor c = metadata_blob(metadata, token, METHOD_SIGNATURE);
	return cursor_u8(&c) & SIGNATURE_IS_GENERIC ? cursor_compressed(&c) : 0;
}
