#include "runtime/dotnet/inspect/clr.h"

#include "base/text.h"
#include "runtime/dotnet/inspect/dac_search.h"
#include "runtime/dotnet/inspect/metadata/il.h"

enum {
	MAX_MODULES = 8192,
	MAX_METADATA_SIZE = 256 << 20,
	MAX_NESTING = 64,
	PE_IMAGE_SIZE = 24 + 56,
	MAX_NAME_SIZE = 4096,
	DEFINITION_TAGS = 3,
	CLASS_ARGUMENTS =
		0x30, // Leads to lists of type arguments, or is the class of an array's elements.
	VECTOR_BASE_SIZE = 24,
	// Flags, in the first four bytes of a class.
	CLASS_KIND = 0xc0000,
	CLASS_IS_ARRAY = 0x80000,
	CLASS_IS_VECTOR = 0x20000,
	CLASS_IS_COLLECTIBLE_8 = 0x10000000,
	CLASS_IS_COLLECTIBLE_10 = 0x200000,
	METHOD_SIZE_8 = 8,
	METHOD_SIZE_10 = 16,
	TOKEN_PART_BITS = 12,
	TOKEN_PART = 0xfff,
};

// A MethodDesc lies in a chunk with others of its class. Each holds half of its token's row.
struct chunk_header {
	uint64_t class, next;
	uint8_t last_word, last_method;
	uint16_t high_row;
};

struct method_header {
	uint16_t low_row;
	uint8_t place; // In words, after the chunk's header.
};

bool clr_init(struct clr *clr, struct target *target)
{
	*clr = (struct clr){.target = target};
	const struct target_module *library = find_runtime_module(target);
	if (!library)
		return false;
	routines_init(&clr->routines, target, library);
	clr->version = clr->routines.version;
	if (clr->version == 8 || clr->version == 10)
		clr->dac = dac_open(target, library);
	// The DAC of another build reports success, and finds nothing.
	if (!clr->dac || !clr_module_named(clr, CORE_LIBRARY)) {
		clr_deinit(clr);
		return false;
	}
	routines_add_helpers(&clr->routines, clr->dac);
	return true;
}

static void forget_answers(struct clr *clr)
{
	struct id_map *maps[] = {&clr->class_names, &clr->method_names, &clr->class_ids,
	                         &clr->method_ids, &clr->field_list_ids};
	for (size_t i = 0; i < COUNT_OF(maps); i++) {
		id_map_deinit(maps[i]);
		*maps[i] = (struct id_map){0};
	}
	arena_deinit(&clr->kept);
	clr->kept = (struct arena){0};
	clr->names.count = clr->classes.count = clr->methods.count = clr->field_lists.count = 0;
}

static struct call_target remember(struct clr *clr, struct id_map *map, uint64_t address,
                                   struct call_target found)
{
	found.name = arena_strdup(&clr->kept, found.name);
	found.signature = arena_strdup(&clr->kept, found.signature);
	*id_map_slot(map, address) = (uint32_t)clr->names.count;
	vec_push(&clr->names, found);
	return found;
}

void clr_deinit(struct clr *clr)
{
	forget_answers(clr);
	vec_deinit(&clr->names);
	vec_deinit(&clr->classes);
	vec_deinit(&clr->methods);
	vec_deinit(&clr->field_lists);
	if (clr->dac)
		dac_close(clr->dac);
	vec_each(module, &clr->modules)
		free(*module);
	vec_deinit(&clr->modules);
	routines_deinit(&clr->routines);
	arena_deinit(&clr->scratch);
}

static struct module *load_module(struct clr *clr, const struct dac_module *data)
{
	size_t size = data->is_reflection || data->metadata_size > MAX_METADATA_SIZE
	                      ? 0
	                      : data->metadata_size;
	struct module *module = xcalloc(1, sizeof(*module) + size);
	module->data = *data;
	uint64_t header = data->image + target_number(clr->target, data->image + DOS_PE_HEADER, 4);
	module->image_size = (uint32_t)target_number(clr->target, header + PE_IMAGE_SIZE, 4);
	if (size && target_read(clr->target, data->metadata, module->bytes, size))
		metadata_init(&module->metadata, module->bytes, size);
	module->name = metadata_text(&module->metadata, token_of(TABLE_ASSEMBLY, 1), ASSEMBLY_NAME);
	return module;
}

static bool is_still_loaded(struct clr *clr, const struct module *module, const uint64_t *loaded,
                            size_t count)
{
	const struct dac_module *then = &module->data;
	struct dac_module now;
	for (size_t i = 0; i < count; i++)
		if (loaded[i] == then->address)
			return dac_module(clr->dac, loaded[i], &now) &&
			       now.assembly == then->assembly && now.types == then->types &&
			       (now.is_reflection || (now.metadata == then->metadata &&
			                              now.metadata_size == then->metadata_size));
	return false;
}

static void drop_unloaded_modules(struct clr *clr)
{
	AUTO_FREE uint64_t *loaded = xmalloc(MAX_MODULES * sizeof(*loaded));
	size_t count = dac_list_modules(clr->dac, loaded, MAX_MODULES), kept = 0;
	vec_each(module, &clr->modules) {
		if (is_still_loaded(clr, *module, loaded, count)) {
			clr->modules.items[kept++] = *module;
			continue;
		}
		free(*module);
		clr->unloads++;
		forget_answers(clr);
	}
	clr->modules.count = kept;
}

void clr_refresh(struct clr *clr)
{
	arena_deinit(&clr->scratch);
	clr->scratch = (struct arena){0};
	clr->has_listed_modules = false;
	dac_expire(clr->dac);
	if (clr->may_unload)
		drop_unloaded_modules(clr);
}

void clr_list_modules(struct clr *clr)
{
	if (clr->has_listed_modules)
		return;
	clr->has_listed_modules = true;
	AUTO_FREE uint64_t *loaded = xmalloc(MAX_MODULES * sizeof(*loaded));
	size_t count = dac_list_modules(clr->dac, loaded, MAX_MODULES);
	for (size_t i = 0; i < count; i++) {
		struct dac_module data;
		if (!clr_module(clr, loaded[i]) && dac_module(clr->dac, loaded[i], &data))
			vec_push(&clr->modules, load_module(clr, &data));
	}
	clr->may_unload |= clr->modules.count != count;
}

const struct module *clr_module(const struct clr *clr, uint64_t address)
{
	vec_each(module, &clr->modules)
		if ((*module)->data.address == address)
			return *module;
	return NULL;
}

static const struct module *find_named(const struct clr *clr, const char *name)
{
	const struct module *found = NULL;
	vec_each(module, &clr->modules) {
		if (strcmp((*module)->name, name) != 0)
			continue;
		if (found)
			return NULL;
		found = *module;
	}
	return found;
}

const struct module *clr_module_named(struct clr *clr, const char *name)
{
	if (!find_named(clr, name))
		clr_list_modules(clr);
	return find_named(clr, name);
}

bool clr_is_collectible(const struct clr *clr, uint64_t class)
{
	return target_number(clr->target, class, 4) &
	       (clr->version > 8 ? CLASS_IS_COLLECTIBLE_10 : CLASS_IS_COLLECTIBLE_8);
}

// A class leads to its EEClass, which points back, from a place that depends on the version.
static bool has_shape_of_class(struct clr *clr, uint64_t address)
{
	if (!address || address % WORD)
		return false;
	uint64_t definition = clr_word(clr, address + CLASS_DEFINITION), head[3];
	if (definition & DEFINITION_TAGS) {
		address = definition & ~(uint64_t)DEFINITION_TAGS;
		definition = clr_word(clr, address + CLASS_DEFINITION);
	}
	return definition && target_read(clr->target, definition, head, sizeof(head)) &&
	       (head[1] == address || head[2] == address);
}

uint64_t clr_resolve(struct clr *clr, const struct module *module, uint32_t token)
{
	enum metadata_table table = token_table(token);
	uint64_t map = table == TABLE_TYPE_DEF   ? module->data.types
	               : table == TABLE_TYPE_REF ? module->data.referenced_types
	               : table == TABLE_METHOD   ? module->data.methods
	                                         : 0;
	if (!map || token_row(token) > module->metadata.tables[table].count)
		return 0;
	return clr_word(clr, map + (uint64_t)token_row(token) * WORD) & ~(uint64_t)MAP_FLAGS;
}

bool clr_class(struct clr *clr, uint64_t address, struct dac_class *out)
{
	uint32_t known = id_map_get(&clr->class_ids, address);
	if (known != NO_ID) {
		*out = clr->classes.items[known];
	} else if (has_shape_of_class(clr, address) && dac_class(clr->dac, address, out)) {
		*id_map_slot(&clr->class_ids, address) = (uint32_t)clr->classes.count;
		vec_push(&clr->classes, *out);
		clr->may_unload |= clr_is_collectible(clr, address);
	} else {
		return false;
	}
	if (!clr_module(clr, out->module))
		clr_list_modules(clr);
	return clr_module(clr, out->module);
}

// The DAC crashes on some data that merely follows a pointer to a class, so all that can be checked
// without it is checked first.
static bool read_method(struct clr *clr, uint64_t address, struct dac_method *out)
{
	struct method_header method;
	struct chunk_header chunk;
	struct dac_class owner;
	if (address % WORD || !target_read(clr->target, address, &method, sizeof(method)) ||
	    !target_read(clr->target, address - sizeof(chunk) - (uint64_t)method.place * WORD,
	                 &chunk, sizeof(chunk)) ||
	    method.place > chunk.last_word || chunk.last_method > chunk.last_word ||
	    (chunk.next && clr_word(clr, chunk.next) != chunk.class) ||
	    !clr_class(clr, chunk.class, &owner))
		return false;
	const struct metadata *metadata = &clr_module(clr, owner.module)->metadata;
	uint32_t token =
		token_of(TABLE_METHOD, (uint32_t)(chunk.high_row & TOKEN_PART) << TOKEN_PART_BITS |
	                                       (method.low_row & TOKEN_PART));
	return *member_name(metadata, token) && metadata_owner(metadata, token) == owner.token &&
	       dac_method(clr->dac, address, out) && out->token == token &&
	       out->module == owner.module;
}

bool clr_method(struct clr *clr, uint64_t address, struct dac_method *out)
{
	uint32_t known = id_map_get(&clr->method_ids, address);
	if (known != NO_ID) {
		*out = clr->methods.items[known];
		return true;
	}
	if (!read_method(clr, address, out))
		return false;
	*id_map_slot(&clr->method_ids, address) = (uint32_t)clr->methods.count;
	vec_push(&clr->methods, *out);
	return true;
}

static struct field_list read_fields(struct clr *clr, uint64_t address)
{
	struct dac_class class;
	struct dac_fields fields, inherited = {0};
	if (!clr_class(clr, address, &class) || !dac_fields(clr->dac, address, &fields) ||
	    (class.parent && !dac_fields(clr->dac, class.parent, &inherited)))
		return (struct field_list){0};
	const struct module *module = clr_module(clr, class.module);
	uint32_t count =
		(uint16_t)(fields.instance_count - inherited.instance_count) + fields.static_count;
	struct field_desc *items = arena_new(&clr->kept, struct field_desc, count + 1);
	if (!target_read(clr->target, fields.first, items, count * sizeof(*items)))
		return (struct field_list){0};
	uint32_t kept = 0;
	for (uint32_t i = 0; i < count; i++)
		if (metadata_owner(&module->metadata, token_of(TABLE_FIELD, items[i].row)) ==
		    class.token)
			items[kept++] = items[i];
	return (struct field_list){module, items, kept};
}

struct field_list clr_fields(struct clr *clr, uint64_t class)
{
	uint32_t known = id_map_get(&clr->field_list_ids, class);
	if (known != NO_ID)
		return clr->field_lists.items[known];
	struct field_list list = read_fields(clr, class);
	if (list.module) {
		*id_map_slot(&clr->field_list_ids, class) = (uint32_t)clr->field_lists.count;
		vec_push(&clr->field_lists, list);
	}
	return list;
}

struct cursor clr_il(struct clr *clr, const struct module *module, uint32_t token)
{
	uint32_t rva = metadata_value(&module->metadata, token, METHOD_RVA);
	return il_read(clr->target, dac_address_of_rva(clr->dac, module->data.address, rva),
	               &clr->scratch);
}

// A count and the address of that many classes.
static bool append_arguments(struct clr *clr, uint64_t count, uint64_t list, struct buffer *out)
{
	for (uint64_t i = 0; i < count; i++) {
		const char *name = clr_class_name(clr, clr_word(clr, list + i * WORD));
		if (!name || out->size > MAX_NAME_SIZE)
			return false;
		buffer_printf(out, "%c%s", i ? ',' : '[', name);
	}
	buffer_putc(out, ']');
	return count;
}

static bool append_class(struct clr *clr, uint64_t address, const struct dac_class *class,
                         struct buffer *out)
{
	uint64_t flags = target_number(clr->target, address, 4);
	uint64_t arguments = clr_word(clr, address + CLASS_ARGUMENTS);
	if ((flags & CLASS_KIND) == CLASS_IS_ARRAY) {
		const char *element = clr_class_name(clr, arguments);
		if (!element || class->base_size < VECTOR_BASE_SIZE)
			return false;
		// Any other array has a length and a lower bound for each dimension.
		size_t rank =
			flags & CLASS_IS_VECTOR ? 0 : (class->base_size - VECTOR_BASE_SIZE) / WORD;
		buffer_printf(out, "%s[%s", element, rank == 1 ? "*" : "");
		buffer_repeat(out, ",", rank ? MIN_OF(rank - 1, MAX_NESTING) : 0);
		buffer_putc(out, ']');
		return true;
	}
	const struct module *module = clr_module(clr, class->module);
	if (!spell_type_token(&(struct spelling){out, &module->metadata}, class->token))
		return false;
	uint64_t generic = flags & CLASS_HAS_ELEMENTS ? 0 : flags & CLASS_GENERICS;
	if (!generic || generic == CLASS_IS_OPEN_GENERIC)
		return true;
	// There is a list for each generic ancestor, and the class's own is last.
	uint64_t lists = target_number(clr->target, arguments - 4, 2);
	return append_arguments(clr, target_number(clr->target, arguments - 2, 2),
	                        clr_word(clr, arguments + (lists - 1) * WORD), out);
}

const char *clr_class_name(struct clr *clr, uint64_t address)
{
	uint32_t known = id_map_get(&clr->class_names, address);
	if (known != NO_ID)
		return clr->names.items[known].name;
	struct dac_class data;
	AUTO_BUFFER struct buffer name = {0};
	clr->nesting++;
	bool is_named = clr->nesting < MAX_NESTING && clr_class(clr, address, &data) &&
	                append_class(clr, address, &data, &name);
	clr->nesting--;
	return is_named ? remember(clr, &clr->class_names, address,
	                           (struct call_target){.name = name.data})
	                          .name
	                : NULL;
}

struct call_target clr_member_name(struct clr *clr, const char *owner, const struct module *module,
                                   uint32_t token)
{
	const char *name = member_name(&module->metadata, token);
	AUTO_BUFFER struct buffer parameters = {0};
	if (!owner || !*name)
		return (struct call_target){0};
	return (struct call_target){.name = arena_printf(&clr->scratch, "%s::%s", owner, name),
	                            .signature =
	                                    spell_parameters(&parameters, &module->metadata, token)
	                                            ? arena_strdup(&clr->scratch, parameters.data)
	                                            : NULL};
}

// An InstantiatedMethodDesc adds a word, its list of arguments, flags and their count to a
// MethodDesc.
static bool append_method_arguments(struct clr *clr, uint64_t method, uint32_t count,
                                    struct buffer *out)
{
	uint64_t added = method + (clr->version > 8 ? METHOD_SIZE_10 : METHOD_SIZE_8) + WORD;
	return target_number(clr->target, added + WORD + 2, 2) == count &&
	       append_arguments(clr, count, clr_word(clr, added), out);
}

struct call_target clr_method_name(struct clr *clr, uint64_t address)
{
	uint32_t known = id_map_get(&clr->method_names, address);
	if (known != NO_ID)
		return clr->names.items[known];
	struct dac_method method;
	if (!clr_method(clr, address, &method))
		return (struct call_target){0};
	const struct module *module = clr_module(clr, method.module);
	struct call_target found =
		clr_member_name(clr, clr_class_name(clr, method.class), module, method.token);
	AUTO_BUFFER struct buffer arguments = {0};
	uint32_t count = method_type_parameters(&module->metadata, method.token);
	if (found.name && count && append_method_arguments(clr, address, count, &arguments))
		found.name = arena_printf(&clr->scratch, "%s%s", found.name, arguments.data);
	return found.name ? remember(clr, &clr->method_names, address, found) : found;
}
