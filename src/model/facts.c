#include "model/facts.h"

#include "base/containers/buffer.h"

const char *reference_kind_name(enum reference_kind kind)
{
	static const char *const names[REFERENCE_KIND_COUNT] = {
		[REFERENCE_CLASS] = "class",     [REFERENCE_METHOD] = "method",
		[REFERENCE_STATIC] = "static",   [REFERENCE_STRING] = "string",
		[REFERENCE_OBJECT] = "object",   [REFERENCE_FIELD] = "field",
		[REFERENCE_RUNTIME] = "runtime",
	};
	return names[kind];
}

static const struct {
	const char *name, *words;
} roles[INSTRUCTION_ROLE_COUNT] = {
	[ROLE_WORK] = {NULL, "work"},
	[ROLE_BOUNDS_CHECK] = {"bounds-check", "bounds check"},
	[ROLE_NULL_CHECK] = {"null-check", "null check"},
	[ROLE_TYPE_CHECK] = {"type-check", "type check"},
	[ROLE_OVERFLOW_CHECK] = {"overflow-check", "overflow check"},
	[ROLE_DEOPT_CHECK] = {"deopt-check", "deopt check"},
	[ROLE_WRITE_BARRIER] = {"write-barrier", "write barrier"},
	[ROLE_SAFEPOINT] = {"safepoint", "safepoint"},
	[ROLE_ALLOCATION] = {"allocation", "allocation"},
	[ROLE_SPILL] = {"spill", "spill"},
	[ROLE_FRAME] = {"frame", "frame"},
};

const char *role_name(enum instruction_role role)
{
	return roles[role].name;
}

const char *role_words(enum instruction_role role)
{
	return roles[role].words;
}

void reference_append(struct buffer *out, const struct reference *reference)
{
	if (reference->kind == REFERENCE_STRING)
		buffer_printf(out, "\"%s\"", reference->name);
	else
		buffer_printf(out, "%s %s", reference->noun ?: reference_kind_name(reference->kind),
		              reference->name);
}
