#include "store/field.h"

#include "model/arch.h"
#include "model/count.h"
#include "model/names/symbol_name.h"

#include <limits.h>
#include <string.h>

enum value_type field_value_type(const struct field *field)
{
	switch (field->kind) {
	case FIELD_REAL:
		return VALUE_REAL;
	case FIELD_TEXT:
	case FIELD_ARCH:
	case FIELD_RUNTIME:
	case FIELD_JSON:
		return VALUE_TEXT;
	case FIELD_BLOB:
		return VALUE_BLOB;
	default:
		return VALUE_INTEGER;
	}
}

static struct value integer_value(int64_t integer, bool is_null)
{
	return (struct value){.type = is_null ? VALUE_NULL : VALUE_INTEGER, .integer = integer};
}

static struct value text_value(const char *text)
{
	return text ? (struct value){.type = VALUE_TEXT, .span = {text, strlen(text)}}
	            : (struct value){.type = VALUE_NULL};
}

struct value field_get(const struct field *field, const void *record)
{
	const void *member = (const char *)record + field->offset;
	const uint32_t *u32 = member;
	const int64_t *i64 = member;
	const int *number = member;
	const double *real = member;
	const char *const *text = member;
	const struct span *span = member;
	switch (field->kind) {
	case FIELD_BOOL:
		return integer_value(*(const bool *)member, false);
	case FIELD_U32:
	case FIELD_ID:
		return integer_value(*u32, field->kind == FIELD_ID && *u32 == NO_ID);
	case FIELD_ADDRESS:
	case FIELD_TIME:
		return integer_value(*i64, field->kind == FIELD_TIME && !*i64);
	case FIELD_COUNT:
	case FIELD_SIGNED:
		return integer_value(*i64, *i64 == UNKNOWN_COUNT);
	case FIELD_INT:
		return integer_value(*number, *number == -1);
	case FIELD_REAL:
		// Adding 0 drops the sign of a zero, as SQLite would.
		return (struct value){.type = isnan(*real) ? VALUE_NULL : VALUE_REAL,
		                      .real = *real + 0.0};
	case FIELD_TEXT:
		return text_value(!*text && (field->flags & FIELD_REQUIRED) ? "" : *text);
	case FIELD_ARCH:
		return text_value(arch_name(*(const enum arch *)member));
	case FIELD_RUNTIME:
		return text_value(runtime_name(*(const struct runtime *const *)member));
	default:
		return (struct value){.type = span->size ? field_value_type(field) : VALUE_NULL,
		                      .span = *span};
	}
}

static bool set_integer(enum field_kind kind, void *member, const struct value *value)
{
	bool is_null = value->type == VALUE_NULL;
	int64_t integer = is_null ? -1 : value->integer;
	switch (kind) {
	case FIELD_BOOL:
		*(bool *)member = integer == 1;
		return integer == 0 || integer == 1;
	case FIELD_U32:
	case FIELD_ID:
		*(uint32_t *)member = (uint32_t)integer;
		return is_null ? kind == FIELD_ID : integer >= 0 && integer <= UINT32_MAX;
	case FIELD_ADDRESS:
	case FIELD_TIME:
		*(int64_t *)member = is_null ? 0 : integer;
		return !is_null || kind == FIELD_TIME;
	case FIELD_INT:
		*(int *)member = (int)integer;
		return integer >= INT_MIN && integer <= INT_MAX;
	default:
		*(int64_t *)member = integer;
		return is_null || integer >= 0 || kind == FIELD_SIGNED;
	}
}

bool field_set(const struct field *field, void *record, const struct value *value)
{
	void *member = (char *)record + field->offset;
	enum value_type type = field_value_type(field);
	bool is_null = value->type == VALUE_NULL;
	if (is_null ? field->flags & FIELD_REQUIRED : value->type != type)
		return false;
	if (type == VALUE_INTEGER)
		return set_integer(field->kind, member, value);
	if (type == VALUE_REAL) {
		*(double *)member = is_null ? NAN : value->real;
		return true;
	}
	struct span span = is_null ? (struct span){0} : value->span;
	switch (field->kind) {
	case FIELD_TEXT:
		*(const char **)member = span.data;
		return true;
	case FIELD_ARCH:
		*(enum arch *)member = arch_from_name(span.data);
		return true;
	case FIELD_RUNTIME:
		*(const struct runtime **)member = runtime_from_name(is_null ? NULL : span.data);
		return true;
	default:
		*(struct span *)member = span;
		return true;
	}
}

struct layout layout_in_format(const struct layout *layout, unsigned format)
{
	struct layout cut = *layout;
	while (format < 2 && cut.field_count &&
	       cut.fields[cut.field_count - 1].flags & FIELD_SINCE_2)
		cut.field_count--;
	return cut;
}

void layout_fill_lacking(const struct layout *layout, size_t first, void *record)
{
	const struct value null = {.type = VALUE_NULL}, zero = {.type = VALUE_INTEGER};
	for (size_t i = first; i < layout->field_count; i++)
		if (!field_set(&layout->fields[i], record, &null))
			(void)!field_set(&layout->fields[i], record, &zero);
}
