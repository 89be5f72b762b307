#include "runtime/dotnet/inspect/fields/statics.h"

#include "runtime/dotnet/inspect/fields/instantiations.h"
#include "runtime/dotnet/inspect/fields/static_bases.h"

enum {
	FIELD_IS_STATIC = 0x10,
	FIELD_IS_READ_ONLY = 0x20,
	FIELD_IS_LITERAL = 0x40,
	FIELD_IS_IN_IMAGE = 0x100,
	PAGE = 4096,
};

struct indexed_module {
	const struct module *module;
	VEC(uint32_t) waiting; // The TypeDefs that have statics, and are not yet indexed.
	struct instantiations instantiations;
	class_list waiting_instantiations;
};

static uint32_t flags_of(const struct module *module, uint32_t field)
{
	return metadata_value(&module->metadata, field, FIELD_FLAGS);
}

static bool has_storage(const struct module *module, uint32_t field)
{
	return (flags_of(module, field) &
	        (FIELD_IS_STATIC | FIELD_IS_LITERAL | FIELD_IS_IN_IMAGE)) == FIELD_IS_STATIC;
}

static bool has_statics(const struct module *module, uint32_t type)
{
	uint32_t end = metadata_members_end(&module->metadata, type, TYPE_DEF_FIELDS);
	for (uint32_t field = metadata_value(&module->metadata, type, TYPE_DEF_FIELDS);
	     field && field < end; field++)
		if (has_storage(module, field))
			return true;
	return false;
}

// False if it is to be tried again, as the runtime has not allocated its statics yet.
static bool index_class(struct statics *statics, struct clr *clr, uint64_t address,
                        bool is_instantiation)
{
	struct dac_class class;
	struct static_bases bases;
	if (!static_bases_find(clr, address, is_instantiation, &bases))
		return true;
	if ((!bases.primitives && !bases.references) || !clr_class(clr, address, &class))
		return false;
	const struct module *module = clr_module(clr, class.module);
	struct field_list fields = clr_fields(clr, address);
	size_t first = statics->fields.count;
	for (uint32_t i = 0; i < fields.count; i++) {
		struct field_desc field = fields.items[i];
		uint32_t token = token_of(TABLE_FIELD, field.row);
		if (!field.is_static || field.is_thread_local || !has_storage(module, token))
			continue;
		unsigned size = primitive_size(field.element);
		uint64_t base = size ? bases.primitives : bases.references;
		if (!base) {
			statics->fields.count = first;
			return false;
		}
		enum static_kind kind = size                                  ? STATIC_PRIMITIVE
		                        : field.element == ELEMENT_VALUE_TYPE ? STATIC_STRUCT
		                                                              : STATIC_REFERENCE;
		vec_push(&statics->fields,
		         (struct static_field){base + field.offset, size ? size : WORD, kind,
		                               module, token, address});
	}
	if (bases.flag)
		vec_push(&statics->fields, (struct static_field){bases.flag, 1, STATIC_CLASS_FLAG,
		                                                 module, class.token, address});
	return true;
}

static uint32_t size_in_image(const struct metadata *metadata, uint32_t field)
{
	struct cursor c = field_signature(metadata, field);
	uint8_t element = cursor_u8(&c);
	if (element != ELEMENT_VALUE_TYPE)
		return primitive_size(element);
	uint32_t layout =
		metadata_find(metadata, TABLE_CLASS_LAYOUT, CLASS_LAYOUT_TYPE, signature_token(&c));
	return metadata_value(metadata, layout, CLASS_LAYOUT_SIZE);
}

static struct indexed_module *indexed(struct statics *statics, struct clr *clr,
                                      const struct module *module)
{
	vec_each(known, &statics->modules)
		if (known->module == module)
			return known;
	const struct metadata *metadata = &module->metadata;
	struct indexed_module added = {module};
	for (uint32_t row = 1; row <= metadata->tables[TABLE_TYPE_DEF].count; row++)
		if (has_statics(module, token_of(TABLE_TYPE_DEF, row)))
			vec_push(&added.waiting, row);
	for (uint32_t row = 1; row <= metadata->tables[TABLE_FIELD_RVA].count; row++) {
		uint32_t entry = token_of(TABLE_FIELD_RVA, row);
		uint32_t field = metadata_value(metadata, entry, FIELD_RVA_FIELD);
		uint64_t address =
			dac_address_of_rva(clr->dac, module->data.address,
		                           metadata_value(metadata, entry, FIELD_RVA_RVA));
		if (address)
			vec_push(&statics->fields,
			         (struct static_field){address, size_in_image(metadata, field),
			                               STATIC_IN_IMAGE, module, field});
	}
	vec_push(&statics->modules, added);
	return vec_last(&statics->modules);
}

static void index_loaded_classes(struct statics *statics, struct clr *clr,
                                 struct indexed_module *in)
{
	if (!in->waiting.count)
		return;
	size_t count = *vec_last(&in->waiting) + 1, kept = 0;
	AUTO_FREE uint64_t *classes = xcalloc(count, WORD);
	if (!target_read(clr->target, in->module->data.types, classes, count * WORD))
		return;
	target_forget_reads(clr->target);
	vec_each(row, &in->waiting)
		if (!classes[*row] ||
		    !index_class(statics, clr, classes[*row] & ~(uint64_t)MAP_FLAGS, false))
			in->waiting.items[kept++] = *row;
	in->waiting.count = kept;
}

static void index_instantiations(struct statics *statics, struct clr *clr,
                                 struct indexed_module *in)
{
	class_list *waiting = &in->waiting_instantiations;
	instantiations_take_new(&in->instantiations, &statics->instantiations_place, clr,
	                        in->module, waiting);
	size_t kept = 0;
	vec_each(class, waiting)
		if (!index_class(statics, clr, *class, true))
			waiting->items[kept++] = *class;
	waiting->count = kept;
}

// Takes the next step of bringing the index up to date. Each step is slower than the last, and less
// often needed. False once all are taken.
static bool catch_up(struct statics *statics, struct clr *clr)
{
	enum statics_step step = statics->next_step;
	if (step == STATICS_ARE_CURRENT)
		return false;
	statics->next_step++;
	if (step == STATICS_OF_NEW_MODULES)
		clr_list_modules(clr);
	// Indexing a class may add modules.
	for (size_t i = 0; i < clr->modules.count; i++) {
		struct indexed_module *in = indexed(statics, clr, clr->modules.items[i]);
		if (step != STATICS_OF_INSTANTIATIONS)
			index_loaded_classes(statics, clr, in);
		if (step != STATICS_OF_CLASSES)
			index_instantiations(statics, clr, in);
	}
	return true;
}

static int by_address(const void *left, const void *right)
{
	const struct static_field *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

static int holds_address(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct static_field *field = item;
	return address < field->address ? -1 : address - field->address >= field->size;
}

static void sort(struct statics *statics)
{
	if (statics->sorted_count != statics->fields.count)
		vec_sort(&statics->fields, by_address);
	statics->sorted_count = statics->fields.count;
}

const struct static_field *statics_look_up(struct statics *statics, uint64_t address)
{
	sort(statics);
	return statics->fields.count
	               ? bsearch(&address, statics->fields.items, statics->fields.count,
	                         sizeof(*statics->fields.items), holds_address)
	               : NULL;
}

const struct static_field *statics_find(struct statics *statics, struct clr *clr, uint64_t address)
{
	const struct static_field *found = statics_look_up(statics, address);
	while (!found && catch_up(statics, clr))
		found = statics_look_up(statics, address);
	return found;
}

const struct static_field *statics_find_in_image(struct statics *statics, struct clr *clr,
                                                 const struct module *module, uint64_t address)
{
	indexed(statics, clr, module);
	return statics_look_up(statics, address);
}

const struct static_field *statics_find_holder(struct statics *statics, struct clr *clr,
                                               uint64_t object)
{
	statics->next_step = MAX_OF(statics->next_step, (enum statics_step)STATICS_OF_NEW_MODULES);
	catch_up(statics, clr);
	sort(statics);
	const struct static_field *found = NULL;
	uint64_t page[PAGE / WORD], page_address = 0;
	vec_each(field, &statics->fields) {
		if (field->kind != STATIC_STRUCT &&
		    (field->kind != STATIC_REFERENCE ||
		     !(flags_of(field->module, field->token) & FIELD_IS_READ_ONLY)))
			continue;
		if (field->address / PAGE * PAGE != page_address) {
			page_address = field->address / PAGE * PAGE;
			if (!target_read(clr->target, page_address, page, PAGE))
				return NULL;
		}
		if (page[field->address % PAGE / WORD] != object)
			continue;
		if (found)
			return NULL;
		found = field;
	}
	return found;
}

const char *static_field_name(struct clr *clr, const struct static_field *field)
{
	AUTO_BUFFER struct buffer name = {0};
	const struct metadata *metadata = &field->module->metadata;
	if (!field->class)
		return spell_member(&(struct spelling){&name, metadata}, field->token)
		               ? arena_strdup(&clr->scratch, name.data)
		               : NULL;
	const char *owner = clr_class_name(clr, field->class);
	return owner ? arena_printf(&clr->scratch, "%s::%s", owner,
	                            member_name(metadata, field->token))
	             : NULL;
}

void statics_expire(struct statics *statics, const struct clr *clr)
{
	if (statics->unloads != clr->unloads) {
		statics_deinit(statics);
		*statics = (struct statics){.unloads = clr->unloads};
	}
	statics->next_step = STATICS_OF_CLASSES;
}

void statics_deinit(struct statics *statics)
{
	vec_each(module, &statics->modules) {
		vec_deinit(&module->waiting);
		instantiations_deinit(&module->instantiations);
		vec_deinit(&module->waiting_instantiations);
	}
	vec_deinit(&statics->modules);
	vec_deinit(&statics->fields);
}
