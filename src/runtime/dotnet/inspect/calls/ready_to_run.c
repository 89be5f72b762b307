#include "runtime/dotnet/inspect/calls/ready_to_run.h"

#include "runtime/dotnet/helpers.h"

enum {
	PE_CLI_DIRECTORY = 24 + 112 + 14 * 8,
	CLI_NATIVE_HEADER = 64,
	HEADER_SIGNATURE = 0x00525452,
	HEADER_SECTION_COUNT = 12,
	HEADER_SIZE = 16,
	MAX_SECTIONS = 64,
	SECTION_IMPORTS = 101,
	SECTION_FUNCTIONS = 102,
	SECTION_DEBUG_INFO = 105,
	SECTION_MANIFEST = 112,
	MAX_MANIFEST_SIZE = 16 << 20,
	MAX_SIGNATURE_SIZE = 1024,
};

enum fixup {
	FIXUP_THIS_LOOKUP = 0x07,
	FIXUP_TYPE_LOOKUP,
	FIXUP_METHOD_LOOKUP,
	FIXUP_TYPE_HANDLE = 0x10,
	FIXUP_METHOD_HANDLE,
	FIXUP_FIELD_HANDLE,
	FIXUP_METHOD_ENTRY,
	FIXUP_METHOD_ENTRY_BY_DEFINITION,
	FIXUP_METHOD_ENTRY_BY_REFERENCE,
	FIXUP_VIRTUAL_ENTRY,
	FIXUP_VIRTUAL_ENTRY_BY_DEFINITION,
	FIXUP_VIRTUAL_ENTRY_BY_REFERENCE,
	FIXUP_HELPER = 0x1a,
	FIXUP_STRING,
	FIXUP_NEW_OBJECT,
	FIXUP_NEW_ARRAY,
	FIXUP_IS_INSTANCE,
	FIXUP_CAST,
	FIXUP_FIELD_ADDRESS,
	FIXUP_CLASS_CONSTRUCTOR,
	FIXUP_PRIMITIVE_STATICS,
	FIXUP_REFERENCE_STATICS,
	FIXUP_PRIMITIVE_THREAD_STATICS,
	FIXUP_REFERENCE_THREAD_STATICS,
	FIXUP_FIELD_BASE_OFFSET,
	FIXUP_FIELD_OFFSET,
	FIXUP_TYPE_DICTIONARY,
	FIXUP_METHOD_DICTIONARY,
	FIXUP_DELEGATE = 0x2c,
	FIXUP_DECLARING_TYPE,
	FIXUP_INDIRECT_NATIVE_CALL,
	FIXUP_NATIVE_CALL,
	FIXUP_IN_OTHER_MODULE = 0x80,
};

enum member_flag {
	MEMBER_HAS_ARGUMENTS = 0x04,
	MEMBER_BY_SLOT = 0x08,
	MEMBER_BY_REFERENCE = 0x10,
	MEMBER_HAS_OWNER = 0x40,
	MEMBER_IN_OTHER_MODULE = 0x80,
};

// The helpers that the runtime makes for one cell, by the JIT's names for them.
static const char *const fixup_helpers[] = {
	[FIXUP_NEW_OBJECT] = "READYTORUN_NEW",
	[FIXUP_NEW_ARRAY] = "READYTORUN_NEWARR_1",
	[FIXUP_IS_INSTANCE] = "READYTORUN_ISINSTANCEOF",
	[FIXUP_CAST] = "READYTORUN_CHKCAST",
	[FIXUP_FIELD_ADDRESS] = "GETSTATICFIELDADDR",
	[FIXUP_CLASS_CONSTRUCTOR] = "READYTORUN_CCTOR_TRIGGER",
	[FIXUP_PRIMITIVE_STATICS] = "READYTORUN_NONGCSTATIC_BASE",
	[FIXUP_REFERENCE_STATICS] = "READYTORUN_GCSTATIC_BASE",
	[FIXUP_PRIMITIVE_THREAD_STATICS] = "READYTORUN_NONGCTHREADSTATIC_BASE",
	[FIXUP_REFERENCE_THREAD_STATICS] = "READYTORUN_THREADSTATIC_BASE",
	[FIXUP_DELEGATE] = "READYTORUN_DELEGATE_CTOR",
};

// By enum ReadyToRunHelper. The first three are variables of the runtime.
static const char *const variables[] = {NULL, "this module", "stack cookie", "GC trap flag"};
static const char *const helpers[] = {
	[0x20] = "THROW",
	"RETHROW",
	"OVERFLOW",
	"RNGCHKFAIL",
	"FAIL_FAST",
	"THROWNULLREF",
	"THROWDIVZERO",
	[0x30] = "ASSIGN_REF",
	"CHECKED_ASSIGN_REF",
	"ASSIGN_BYREF",
	"BULK_WRITEBARRIER",
	[0x38] = "ARRADDR_ST",
	"LDELEMA_REF",
	[0x3e] = "MEMZERO",
	"MEMSET",
	"MEMSET",
	"MEMCPY",
	"JIT_PINVOKE_BEGIN",
	"JIT_PINVOKE_END",
	"POLL_GC",
	"JIT_REVERSE_PINVOKE_ENTER",
	"JIT_REVERSE_PINVOKE_EXIT",
	[0x50] = "STRCNS",
	[0x54] = "TYPEHANDLE_TO_RUNTIMETYPE",
	"METHODDESC_TO_STUBRUNTIMEMETHOD",
	"FIELDDESC_TO_STUBRUNTIMEFIELD",
	[0x58] = "BOX",
	"BOX_NULLABLE",
	"UNBOX",
	"UNBOX_NULLABLE",
	"NEW_MDARR",
	"UNBOX_TYPETEST",
	[0x60] = "NEWFAST",
	"NEWARR_1_DIRECT",
	"CHKCASTANY",
	"ISINSTANCEOFANY",
	"GET_GCSTATIC_BASE",
	"GET_NONGCSTATIC_BASE",
	"GET_GCTHREADSTATIC_BASE",
	"GET_NONGCTHREADSTATIC_BASE",
	"VIRTUAL_FUNC_PTR",
	"ISINSTANCEOF_EXCEPTION",
	"NEWARR_1_MAYBEFROZEN",
	"NEWFAST_MAYBEFROZEN",
	[0xca] = "LNG2DBL",
	"ULNG2DBL",
	[0xd0] = "DBL2INT",
	"DBL2INT_OVF",
	"DBL2LNG",
	"DBL2LNG_OVF",
	"DBL2UINT",
	"DBL2UINT_OVF",
	"DBL2ULNG",
	"DBL2ULNG_OVF",
	[0xe0] = "DBLREM",
	"FLTREM",
	[0xf8] = "MON_ENTER",
	"MON_EXIT",
	[0x111] = "STACK_PROBE",
	"GETCURRENTMANAGEDTHREADID",
};

static uint32_t number_at(const struct image *image, uint64_t rva)
{
	return (uint32_t)target_number(image->clr->target, image->base + rva, 4);
}

static void read_section(struct image *image, uint32_t type, uint32_t rva, uint32_t size)
{
	struct clr *clr = image->clr;
	if (type == SECTION_IMPORTS && size <= sizeof(image->sections) &&
	    target_read(clr->target, image->base + rva, image->sections, size))
		image->section_count = size / sizeof(*image->sections);
	if (type == SECTION_FUNCTIONS)
		image->functions = (struct image_range){rva, size};
	if (type == SECTION_DEBUG_INFO)
		image->debug_info = (struct image_range){rva, size};
	if (type == SECTION_MANIFEST && size <= MAX_MANIFEST_SIZE) {
		uint8_t *bytes = arena_new(&clr->scratch, uint8_t, size);
		if (target_read(clr->target, image->base + rva, bytes, size))
			metadata_init(&image->manifest, bytes, size);
	}
}

bool image_init(struct image *image, struct clr *clr, const struct module *module)
{
	*image = (struct image){clr, module, module->data.image};
	uint32_t cli = number_at(image, number_at(image, DOS_PE_HEADER) + PE_CLI_DIRECTORY);
	uint32_t header = number_at(image, cli + CLI_NATIVE_HEADER);
	uint32_t count = number_at(image, header + HEADER_SECTION_COUNT);
	if (number_at(image, header) != HEADER_SIGNATURE || count > MAX_SECTIONS)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t section[3];
		if (target_read(clr->target,
		                image->base + header + HEADER_SIZE + i * sizeof(section), section,
		                sizeof(section)))
			read_section(image, section[0], section[1], section[2]);
	}
	return image->section_count;
}

// After the module itself come its own references, then the manifest, then the manifest's.
static const struct metadata *other_module(void *context, uint32_t index)
{
	const struct image *image = context;
	const struct metadata *holder = &image->module->metadata;
	uint32_t own_count = holder->tables[TABLE_ASSEMBLY_REF].count;
	if (index > own_count) {
		holder = &image->manifest;
		index -= own_count + 1;
	}
	if (!index)
		return holder;
	const char *name =
		metadata_text(holder, token_of(TABLE_ASSEMBLY_REF, index), ASSEMBLY_REF_NAME);
	const struct module *module = *name ? clr_module_named(image->clr, name) : NULL;
	return module ? &module->metadata : NULL;
}

struct decoder {
	struct image *image;
	struct cursor in;
	struct spelling spelling;
};

// Returns the text that was spelled so far, or NULL if it is incomplete, and empties the buffer.
static const char *take_text(struct decoder *d, bool is_whole)
{
	const char *text = is_whole && !d->in.overrun
	                           ? arena_strdup(&d->image->clr->scratch, d->spelling.out->data)
	                           : NULL;
	buffer_truncate(d->spelling.out, 0);
	return text;
}

static bool switch_module(struct decoder *d)
{
	d->spelling.metadata = other_module(d->image, cursor_compressed(&d->in));
	return d->spelling.metadata;
}

// `table` is where the member is defined, unless the flags say that it is given by reference.
static struct call_target read_member(struct decoder *d, enum metadata_table table, uint32_t flags)
{
	struct call_target found = {0};
	if (flags & MEMBER_BY_SLOT || (flags & MEMBER_IN_OTHER_MODULE && !switch_module(d)))
		return found;
	const struct metadata *metadata = d->spelling.metadata;
	if (flags & MEMBER_HAS_OWNER)
		spell_type(&d->spelling, &d->in);
	uint32_t token = token_of(flags & MEMBER_BY_REFERENCE ? TABLE_MEMBER_REF : table,
	                          cursor_compressed(&d->in));
	bool is_whole = *member_name(metadata, token);
	if (flags & MEMBER_HAS_OWNER)
		buffer_printf(d->spelling.out, "::%s", member_name(metadata, token));
	else
		is_whole = spell_member(&d->spelling, token);
	if (flags & MEMBER_HAS_ARGUMENTS)
		spell_type_arguments(&d->spelling, &d->in);
	found.name = take_text(d, is_whole);
	if (table == TABLE_METHOD)
		found.signature = take_text(d, spell_parameters(d->spelling.out, metadata, token));
	return found;
}

static void set_helper(struct decoder *d, const char *name, struct import *out)
{
	if (name)
		out->callee = (struct call_target){
			.name = helper_display_name(
				arena_printf(&d->image->clr->scratch, "CORINFO_HELP_%s", name))};
}

static void read_fixup(struct decoder *d, uint32_t fixup, struct import *out)
{
	switch (fixup) {
	case FIXUP_METHOD_ENTRY_BY_DEFINITION:
	case FIXUP_VIRTUAL_ENTRY_BY_DEFINITION:
		out->callee = read_member(d, TABLE_METHOD, 0);
		break;
	case FIXUP_METHOD_ENTRY_BY_REFERENCE:
	case FIXUP_VIRTUAL_ENTRY_BY_REFERENCE:
		out->callee = read_member(d, TABLE_METHOD, MEMBER_BY_REFERENCE);
		break;
	case FIXUP_METHOD_ENTRY:
	case FIXUP_VIRTUAL_ENTRY:
	case FIXUP_NATIVE_CALL:
	case FIXUP_INDIRECT_NATIVE_CALL:
		out->callee = read_member(d, TABLE_METHOD, cursor_compressed(&d->in));
		break;
	case FIXUP_METHOD_HANDLE:
	case FIXUP_METHOD_DICTIONARY:
	case FIXUP_DELEGATE:
		out->kind = REFERENCE_METHOD;
		out->name = read_member(d, TABLE_METHOD, cursor_compressed(&d->in)).name;
		break;
	case FIXUP_FIELD_HANDLE:
	case FIXUP_FIELD_ADDRESS:
	case FIXUP_FIELD_OFFSET:
		out->kind = fixup == FIXUP_FIELD_ADDRESS ? REFERENCE_STATIC : REFERENCE_FIELD;
		out->name = read_member(d, TABLE_FIELD, cursor_compressed(&d->in)).name;
		break;
	case FIXUP_STRING:
		out->kind = REFERENCE_STRING;
		out->literal = metadata_literal(d->spelling.metadata, cursor_compressed(&d->in));
		break;
	case FIXUP_HELPER: {
		uint32_t id = cursor_compressed(&d->in);
		out->kind = REFERENCE_RUNTIME;
		out->name = id < COUNT_OF(variables) ? variables[id] : NULL;
		set_helper(d, id < COUNT_OF(helpers) ? helpers[id] : NULL, out);
		break;
	}
	case FIXUP_TYPE_HANDLE:
	case FIXUP_TYPE_DICTIONARY:
	case FIXUP_NEW_OBJECT ... FIXUP_CAST:
	case FIXUP_CLASS_CONSTRUCTOR ... FIXUP_FIELD_BASE_OFFSET:
		spell_type(&d->spelling, &d->in);
		out->kind = REFERENCE_CLASS;
		out->name = take_text(d, true);
		break;
	default:
		break;
	}
	set_helper(d, fixup < COUNT_OF(fixup_helpers) ? fixup_helpers[fixup] : NULL, out);
}

// Shared generic code calls such a cell to get what another fixup describes.
static void read_lookup(struct decoder *d, uint32_t fixup, struct import *out)
{
	if (fixup == FIXUP_THIS_LOOKUP) { // The class whose dictionary has it.
		spell_type(&d->spelling, &d->in);
		take_text(d, false);
	}
	uint32_t wanted = cursor_u8(&d->in);
	if (!(wanted & FIXUP_IN_OTHER_MODULE) || switch_module(d))
		read_fixup(d, wanted & ~(uint32_t)FIXUP_IN_OTHER_MODULE, out);
	if (!out->name && out->callee.signature)
		*out = (struct import){.looked_up = out->callee,
		                       .kind = REFERENCE_METHOD,
		                       .name = out->callee.name};
	set_helper(d, "READYTORUN_GENERIC_HANDLE", out);
}

static void decode(struct image *image, uint64_t signature, struct import *out)
{
	uint8_t bytes[MAX_SIGNATURE_SIZE];
	size_t size = sizeof(bytes);
	while (size && !target_read(image->clr->target, signature, bytes, size))
		size /= 2;
	AUTO_BUFFER struct buffer text = {0};
	struct decoder d = {
		image,
		{.data = bytes, .size = size},
		{&text, &image->module->metadata, .other_module = other_module, .context = image}};
	uint32_t fixup = cursor_u8(&d.in);
	if (fixup & FIXUP_IN_OTHER_MODULE && !switch_module(&d))
		return;
	fixup &= ~(uint32_t)FIXUP_IN_OTHER_MODULE;
	if (fixup >= FIXUP_THIS_LOOKUP && fixup <= FIXUP_METHOD_LOOKUP)
		read_lookup(&d, fixup, out);
	else
		read_fixup(&d, fixup, out);
}

bool image_import(struct image *image, uint64_t cell, struct import *out)
{
	*out = (struct import){0};
	for (size_t i = 0; i < image->section_count; i++) {
		const struct import_section *section = &image->sections[i];
		uint64_t place = cell - image->base - section->start;
		if (place >= section->size || place % WORD || section->entry_size != WORD)
			continue;
		if (section->signatures)
			decode(image,
			       image->base +
			               number_at(image, section->signatures + place / WORD * 4),
			       out);
		return true;
	}
	return false;
}
