#include "runtime/dotnet/inspect/fields/layouts.h"

#include "base/text.h"

enum {
	MAX_ARRAY_DEPTH = 8,
	MAX_ANCESTORS = 64,
	// A struct's base size is that of its box, which has a header and a class before the
	// fields.
	BOX_OVERHEAD = 2 * WORD,
	TYPE_LAYOUT = 0x18, // TypeAttributes in ECMA-335, II.23.1.15.
	TYPE_HAS_EXPLICIT_LAYOUT = 0x10,
};

static uint64_t parent_of(struct clr *clr, uint64_t class)
{
	struct dac_class data;
	return clr_class(clr, class, &data) ? data.parent : 0;
}

bool has_fixed_layout(struct clr *clr, uint64_t class, bool of_statics)
{
	struct field_list fields = clr_fields(clr, class);
	for (uint32_t i = 0; i < fields.count; i++) {
		if (fields.items[i].is_static != of_statics)
			continue;
		struct cursor type = field_signature(&fields.module->metadata,
		                                     token_of(TABLE_FIELD, fields.items[i].row));
		enum element_type element = signature_peek(&type);
		cursor_u8(&type);
		if (element == ELEMENT_TYPE_VARIABLE ||
		    (element == ELEMENT_INSTANCE && cursor_u8(&type) == ELEMENT_VALUE_TYPE))
			return false;
	}
	return fields.module;
}

// The class or struct that comes next in a signature, or 0. For an instantiation it gives the
// generic class itself, if that has the same layout.
static uint64_t class_in(struct clr *clr, const struct module *module, struct cursor type,
                         enum element_type wanted)
{
	bool is_instance = signature_peek(&type) == ELEMENT_INSTANCE;
	cursor_take(&type, is_instance);
	if (cursor_u8(&type) != wanted)
		return 0;
	uint64_t class = clr_resolve(clr, module, signature_token(&type)), ancestor = class;
	for (int i = 0; is_instance && ancestor; i++, ancestor = parent_of(clr, ancestor))
		if (i == MAX_ANCESTORS || !has_fixed_layout(clr, ancestor, false))
			return 0;
	return class;
}

static uint64_t string_class(struct clr *clr)
{
	const struct module *core = clr->string_class ? NULL : clr_module_named(clr, CORE_LIBRARY);
	for (uint32_t row = 1;
	     core && !clr->string_class && row <= core->metadata.tables[TABLE_TYPE_DEF].count;
	     row++) {
		uint32_t type = token_of(TABLE_TYPE_DEF, row);
		if (!strcmp(metadata_text(&core->metadata, type, TYPE_NAME), "String") &&
		    !strcmp(metadata_text(&core->metadata, type, TYPE_NAMESPACE), "System"))
			clr->string_class = clr_resolve(clr, core, type);
	}
	return clr->string_class;
}

struct pointee pointee_of_type(struct clr *clr, const struct module *module, struct cursor type)
{
	struct pointee found = {.is_struct = signature_peek(&type) == ELEMENT_BY_REF};
	cursor_take(&type, found.is_struct);
	if (found.is_struct) {
		found.class = class_in(clr, module, type, ELEMENT_VALUE_TYPE);
		return found.class ? found : (struct pointee){0};
	}
	for (; signature_peek(&type) == ELEMENT_VECTOR && found.array_depth < MAX_ARRAY_DEPTH;
	     found.array_depth++)
		cursor_u8(&type);
	found.class = signature_peek(&type) == ELEMENT_STRING
	                      ? string_class(clr)
	                      : class_in(clr, module, type, ELEMENT_CLASS);
	return found.class ? found : (struct pointee){0};
}

struct pointee pointee_of_struct_field(struct clr *clr, const struct found_field *field)
{
	uint64_t class = field->size
	                         ? 0
	                         : class_in(clr, field->module,
	                                    field_signature(&field->module->metadata, field->token),
	                                    ELEMENT_VALUE_TYPE);
	return (struct pointee){class, .is_struct = class};
}

struct pointee pointee_of_this(struct clr *clr, uint64_t class)
{
	const char *parent = clr_class_name(clr, parent_of(clr, class));
	return (struct pointee){class,
	                        .is_struct = same_text(parent, "System.ValueType") &&
	                                     !same_text(clr_class_name(clr, class), "System.Enum")};
}

// The field of this class itself that starts nearest before the offset.
static bool own_field_before(struct clr *clr, uint64_t class, uint64_t offset,
                             struct found_field *out)
{
	struct field_list fields = clr_fields(clr, class);
	const struct field_desc *nearest = NULL;
	for (const struct field_desc *each = fields.items; each < fields.items + fields.count;
	     each++)
		if (!each->is_static && each->offset <= offset &&
		    (!nearest || each->offset > nearest->offset))
			nearest = each;
	if (nearest)
		*out = (struct found_field){fields.module, token_of(TABLE_FIELD, nearest->row),
		                            (uint32_t)(offset - nearest->offset),
		                            nearest->element == ELEMENT_VALUE_TYPE
		                                    ? 0
		                                    : primitive_size(nearest->element) ?: WORD};
	return nearest;
}

bool field_at(struct clr *clr, struct pointee pointee, int64_t offset, struct found_field *out)
{
	offset -= pointee.is_struct ? 0 : WORD;
	uint64_t class = pointee.class;
	struct dac_class data;
	for (int i = 0; offset >= 0 && !pointee.array_depth && i < MAX_ANCESTORS &&
	                clr_class(clr, class, &data);
	     i++, class = data.parent) {
		// The fields of an explicit layout may overlap.
		if ((data.attributes & TYPE_LAYOUT) == TYPE_HAS_EXPLICIT_LAYOUT)
			return false;
		if (own_field_before(clr, class, (uint64_t)offset, out))
			return out->size ? !out->offset : offset + BOX_OVERHEAD < data.base_size;
	}
	return false;
}
