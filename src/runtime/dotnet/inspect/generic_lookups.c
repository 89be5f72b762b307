// Shared generic code finds classes and methods in a dictionary, and calls a helper while a slot is
// empty. The helper's second argument is a signature that says what belongs there. Its format is
// that which Dictionary::PopulateEntry reads, in coreclr/vm/genericdict.cpp of .NET 8 and 10.
#include "runtime/dotnet/inspect/inspection.h"

#include "base/text.h"
#include "runtime/dotnet/assigned_numbers.h"

enum {
	MAX_SIGNATURE_SIZE = 512,
	METHOD_HAS_ARGUMENTS = 0x04,
	METHOD_BY_SLOT = 0x08,
};

// DictionaryEntryKind in coreclr/vm/genericdict.h.
enum entry_kind {
	ENTRY_CLASS = 1,
	ENTRY_METHOD,
	ENTRY_METHOD_CODE,
	ENTRY_CONSTRAINED_METHOD_CODE,
	ENTRY_DISPATCH_CELL,
};

struct decoder {
	struct clr *clr;
	struct cursor in;
	struct spelling spelling;
	uint64_t first_class; // Of the type that was read last.
};

static const char *class_at(void *context, uint64_t address)
{
	struct decoder *d = context;
	d->first_class = d->first_class ?: address;
	return clr_class_name(d->clr, address);
}

static void read_type(struct decoder *d)
{
	d->first_class = 0;
	spell_type(&d->spelling, &d->in);
}

static bool read_method(struct decoder *d)
{
	struct buffer *out = d->spelling.out;
	read_type(d);
	uint32_t flags = cursor_compressed(&d->in);
	if (flags & METHOD_BY_SLOT) {
		const char *name =
			interface_method(d->clr, d->first_class, cursor_compressed(&d->in)).name;
		const char *member = name ? strstr(name, "::") : NULL;
		buffer_puts(out, member ?: "");
		return member;
	}
	size_t owner_size = out->size;
	struct dac_class definer;
	read_type(d);
	buffer_truncate(out, owner_size);
	if (!clr_class(d->clr, d->first_class, &definer))
		return false;
	const struct metadata *metadata = &clr_module(d->clr, definer.module)->metadata;
	uint32_t token = token_of(TABLE_METHOD, cursor_compressed(&d->in));
	buffer_printf(out, "::%s", member_name(metadata, token));
	if (flags & METHOD_HAS_ARGUMENTS)
		spell_type_arguments(&d->spelling, &d->in);
	return metadata_owner(metadata, token) == definer.token;
}

static bool decode(struct clr *clr, uint64_t signature, bool is_in_class, struct meaning *out)
{
	static const struct metadata no_tokens;
	uint8_t bytes[MAX_SIGNATURE_SIZE];
	size_t size = sizeof(bytes);
	while (size && !target_read(clr->target, signature, bytes, size))
		size /= 2;
	AUTO_BUFFER struct buffer name = {0};
	struct decoder d = {clr,
	                    {.data = bytes, .size = size},
	                    {&name, &no_tokens, .class_at = class_at, .context = &d}};
	enum entry_kind kind = cursor_compressed(&d.in);
	if (is_in_class)
		cursor_compressed(&d.in); // Which generic ancestor has the dictionary.
	if (kind == ENTRY_CLASS || kind == ENTRY_CONSTRAINED_METHOD_CODE)
		read_type(&d);
	if (kind != ENTRY_CLASS) {
		buffer_truncate(&name, 0);
		if (kind < ENTRY_METHOD || kind > ENTRY_DISPATCH_CELL || !read_method(&d))
			return false;
	}
	*out = (struct meaning){kind == ENTRY_CLASS ? REFERENCE_CLASS : REFERENCE_METHOD,
	                        arena_strdup(&clr->scratch, buffer_text(&name))};
	return !d.in.overrun;
}

void inspect_generic_lookup(struct inspection *inspection, uint32_t call)
{
	const struct trace *trace = &inspection->trace;
	struct constant signature;
	struct meaning meaning;
	if (!trace_constant(trace, trace_nth_argument(trace, call, 1), &signature))
		return;
	if (!decode(inspection->clr, signature.number,
	            ends_with(inspection->callees[call], "CLASS"), &meaning)) {
		for (uint32_t i = 0; i < signature.piece_count; i++)
			inspection->is_named[signature.pieces[i].instruction] = true;
		return;
	}
	report_constant(inspection, &signature, meaning);
	if (meaning.kind == REFERENCE_METHOD)
		inspection->looked_up[call] = meaning.name;
	struct dictionary_slot slot = find_dictionary_slot(&trace->values, call);
	for (uint32_t i = 0; i < slot.read_count; i++)
		report_meaning(inspection, slot.reads[i].instruction, slot.reads[i].operand,
		               meaning);
	if (slot.read_count && slot.size_check != NO_ID)
		report_meaning(inspection, slot.size_check, 1,
		               (struct meaning){REFERENCE_RUNTIME, "dictionary slot"});
}
