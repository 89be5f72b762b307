// What an address in .NET's code stands for.
#include "runtime/dotnet/inspect/inspection.h"

#include "base/text.h"
#include "runtime/dotnet/inspect/calls/callees.h"
#include "runtime/dotnet/inspect/fields/static_bases.h"

#include <inttypes.h>

enum {
	// Objects, as in coreclr/vm/object.h of .NET 8 and 10.
	OBJECT_LENGTH = 8,
	STRING_TEXT = 12,
	RUNTIME_TYPE_CLASS = 24,
	MAX_LITERAL_LENGTH = 1 << 16,
};

static bool mean(struct meaning *out, enum reference_kind kind, const char *noun, const char *name)
{
	*out = (struct meaning){kind, name, noun};
	return name;
}

static const char *with_offset(struct clr *clr, const char *name, uint64_t offset)
{
	return name && offset ? arena_printf(&clr->scratch, "%s+%" PRIu64, name, offset) : name;
}

static const char *joined(struct clr *clr, const char *words, const char *name)
{
	return name ? arena_printf(&clr->scratch, "%s %s", words, name) : NULL;
}

// The runtime freezes only the strings that an ldstr instruction asks for. A string that the
// program made, even an interned one in a read-only field, is reached through that field.
static bool literal_meaning(struct clr *clr, uint64_t string, struct meaning *out)
{
	uint64_t size = 2 * target_number(clr->target, string + OBJECT_LENGTH, 4);
	if (size > 2UL * MAX_LITERAL_LENGTH)
		return false;
	uint8_t *text = arena_new(&clr->scratch, uint8_t, size + 2);
	*out = (struct meaning){REFERENCE_STRING, .literal = {.data = text, .size = size}};
	return target_read(clr->target, string + STRING_TEXT, text, size + 2);
}

static bool object_meaning(struct inspection *inspection, uint64_t address, struct meaning *out)
{
	struct clr *clr = inspection->clr;
	uint64_t object = frozen_object_at(&inspection->process->frozen, clr, address);
	const char *class = object ? clr_class_name(clr, clr_word(clr, object)) : NULL;
	if (!class)
		return false;
	if (!strcmp(class, "System.String"))
		return literal_meaning(clr, object, out);
	if (!strcmp(class, "System.RuntimeType") &&
	    mean(out, REFERENCE_CLASS, "typeof",
	         clr_class_name(clr, clr_word(clr, object + RUNTIME_TYPE_CLASS))))
		return true;
	// Many fields share an empty array, and which of them are loaded differs between runs.
	bool is_shared =
		ends_with(class, "[]") && !target_number(clr->target, object + OBJECT_LENGTH, 4);
	const struct static_field *holder =
		is_shared ? NULL : statics_find_holder(&inspection->process->statics, clr, object);
	uint64_t offset = address - object;
	if (!holder)
		return mean(out, REFERENCE_OBJECT, NULL, with_offset(clr, class, offset));
	if (holder->kind == STATIC_STRUCT && offset >= WORD)
		offset -= WORD;
	return mean(out, REFERENCE_STATIC, NULL,
	            with_offset(clr, static_field_name(clr, holder), offset));
}

// C# keeps a "..."u8 literal as data in the image, with a zero after it.
static bool utf8_meaning(struct clr *clr, const struct static_field *field, struct meaning *out)
{
	if (field->size < 2 || field->size > MAX_LITERAL_LENGTH)
		return false;
	size_t length = field->size - 1;
	uint8_t *bytes = arena_new(&clr->scratch, uint8_t, field->size);
	uint16_t *text = arena_new(&clr->scratch, uint16_t, length);
	if (!target_read(clr->target, field->address, bytes, field->size) || bytes[length])
		return false;
	for (size_t i = 0; i < length; i++) {
		if ((bytes[i] < ' ' && bytes[i] != '\n' && bytes[i] != '\r') || bytes[i] > '~')
			return false;
		text[i] = bytes[i];
	}
	*out = (struct meaning){REFERENCE_STRING,
	                        .literal = {.data = (const uint8_t *)text, .size = 2 * length}};
	return true;
}

static bool static_meaning(struct inspection *inspection, uint64_t address, struct meaning *out)
{
	struct clr *clr = inspection->clr;
	struct statics *statics = &inspection->process->statics;
	const struct module *image = inspection->image.module;
	const struct static_field *field =
		image ? statics_find_in_image(statics, clr, image, address)
		      : statics_find(statics, clr, address);
	if (!field)
		return false;
	if (field->kind == STATIC_CLASS_FLAG)
		return mean(out, REFERENCE_RUNTIME, NULL,
		            joined(clr, "init flag of", clr_class_name(clr, field->class)));
	// The compiler names other data by a hash of its content, so a changed table has a new
	// name.
	const char *name = static_field_name(clr, field);
	if (field->kind == STATIC_IN_IMAGE && address == field->address && name &&
	    starts_with(name, "<PrivateImplementationDetails>") && utf8_meaning(clr, field, out))
		return true;
	return mean(out, REFERENCE_STATIC, NULL, with_offset(clr, name, address - field->address));
}

static bool bookkeeping_meaning(struct inspection *inspection, uint64_t address,
                                struct meaning *out)
{
	struct clr *clr = inspection->clr;
	const struct module *module = clr_module(clr, address);
	if (module)
		return mean(out, REFERENCE_RUNTIME, NULL, joined(clr, "module", module->name));
	if (clr->version > 8) {
		uint64_t flagged = class_with_auxiliary_data(clr, address);
		uint64_t described = class_with_auxiliary_data(clr, address + STATICS_INFO_SIZE);
		return mean(out, REFERENCE_RUNTIME, NULL,
		            joined(clr, flagged ? "init flag of" : "statics of",
		                   clr_class_name(clr, flagged ? flagged : described)));
	}
	vec_each(each, &clr->modules)
		if ((*each)->data.id == address)
			return mean(out, REFERENCE_RUNTIME, NULL,
			            joined(clr, "statics of module", (*each)->name));
	return false;
}

static bool import_meaning(const struct import *import, struct meaning *out)
{
	*out = (struct meaning){import->kind, import->name, .literal = import->literal};
	return import->name || import->literal.data ||
	       mean(out, REFERENCE_METHOD, NULL, import->callee.name);
}

bool meaning_of(struct inspection *inspection, uint64_t address, struct meaning *out)
{
	struct clr *clr = inspection->clr;
	struct import import;
	if (image_import(&inspection->image, address, &import))
		return import_meaning(&import, out);
	if (inspection->image.module)
		return static_meaning(inspection, address, out);
	return mean(out, REFERENCE_CLASS, NULL, clr_class_name(clr, address)) ||
	       object_meaning(inspection, address, out) ||
	       bookkeeping_meaning(inspection, address, out) ||
	       mean(out, REFERENCE_METHOD, NULL, clr_method_name(clr, address).name) ||
	       mean(out, REFERENCE_METHOD, NULL, method_at(clr, address).name) ||
	       static_meaning(inspection, address, out) ||
	       (frozen_heap_catch_up(&inspection->process->frozen, clr) &&
	        object_meaning(inspection, address, out));
}
