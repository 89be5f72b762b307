#include "record/inspect/live_target.h"

#include "model/names/mapping_path.h"
#include "record/inspect/kept_memory.h"
#include "record/inspect/target_source.h"
#include "record/process/proc.h"
#include "symbols/elf_image.h"
#include "symbols/native_file.h"

#include <fcntl.h>
#include <unistd.h>

struct elf_symbol {
	const char *name;
	uint64_t address; // In the process.
};

struct live_module {
	struct module module;
	struct elf_image image;
	bool has_symbols, has_addresses;
	VEC(struct elf_symbol) symbols;
	// In the same order. An inspector asks for few names, so they are searched without an
	// index.
	VEC(uint32_t) name_hashes;
	struct id_map by_address;
};

struct live_target {
	struct target target;
	struct process_access access;
	struct kept_memory memory;
};

static int open_entry(pid_t thread, const char *name, int flags)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", thread, name);
	return open(path, flags | O_CLOEXEC);
}

// The real id, which is the first on its line.
static bool read_id(const struct buffer *status, const char *key, unsigned *out)
{
	const char *line = strstr(buffer_text(status), key);
	if (line)
		*out = (unsigned)strtoul(line + strlen(key), NULL, 10);
	return line;
}

bool process_access_open(struct process_access *access, pid_t pid)
{
	pid_t thread = proc_live_thread(pid);
	*access = (struct process_access){.memory = open_entry(thread, "mem", O_RDONLY),
	                                  .maps = open_entry(thread, "maps", O_RDONLY),
	                                  .root = open_entry(thread, "root", O_PATH)};
	AUTO_BUFFER struct buffer status = {0};
	return access->memory >= 0 && access->maps >= 0 && access->root >= 0 &&
	       proc_read(&status, "/proc/%d/status", thread) &&
	       read_id(&status, "\nUid:", &access->uid) && read_id(&status, "\nGid:", &access->gid);
}

void process_access_close(struct process_access *access)
{
	int descriptors[] = {access->memory, access->maps, access->root};
	for (size_t i = 0; i < COUNT_OF(descriptors); i++)
		if (descriptors[i] >= 0)
			close(descriptors[i]);
}

static const struct process_access *access_of(const struct target *target)
{
	return &((const struct live_target *)target)->access;
}

static struct kept_memory *memory_of(struct target *target)
{
	return &((struct live_target *)target)->memory;
}

static bool read_memory(struct target *target, uint64_t address, void *out, size_t size,
                        bool is_recheck)
{
	return is_recheck ? kept_memory_recheck(memory_of(target), address, out, size)
	                  : kept_memory_read(memory_of(target), address, out, size);
}

static void forget_reads(struct target *target)
{
	kept_memory_forget(memory_of(target));
}

static struct module *module_for(struct target *target, const char *path, uint64_t base)
{
	vec_each(known, &target->modules)
		if ((*known)->shown.base == base && mapping_is_of(path, (*known)->shown.path))
			return *known;
	AUTO_FREE char *root = xasprintf("/proc/self/fd/%d", access_of(target)->root);
	// Under chroot, the kernel gives paths as we see them.
	AUTO_FREE char *prefix = proc_read_link("%s", root);
	size_t skip = prefix && prefix[1] && starts_with(path, prefix) ? strlen(prefix) : 0;
	size_t suffix = ends_with(path, MAPPING_DELETED) ? strlen(MAPPING_DELETED) : 0;
	struct module *module = &arena_new(&target->arena, struct live_module, 1)->module;
	// A replaced file keeps its suffix in the local path, so its successor is never opened.
	module->shown = (struct target_module){
		.path = arena_strndup(&target->arena, path, strlen(path) - suffix),
		.local_path = arena_printf(&target->arena, "%s%s", root, path + skip),
		.base = base};
	vec_push(&target->modules, module);
	return module;
}

static void find_modules(struct target *target)
{
	AUTO_BUFFER struct buffer text = {0};
	char chunk[MEMORY_PAGE];
	for (ssize_t got;
	     (got = pread(access_of(target)->maps, chunk, sizeof(chunk), (off_t)text.size)) > 0;)
		buffer_append(&text, chunk, (size_t)got);
	struct module *module = NULL;
	char *rest = text.data;
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct proc_mapping mapping;
		if (!proc_parse_mapping(line, &mapping) || mapping.path[0] != '/' ||
		    mapping_is_anonymous(mapping.path))
			continue;
		bool continues = module && mapping_is_of(mapping.path, module->shown.path);
		if (!continues)
			module = mapping.file_offset
			                 ? NULL
			                 : module_for(target, mapping.path, mapping.start);
		if (module)
			module->end = mapping.end;
	}
}

static void add_symbols(struct live_module *module, uint32_t section_type)
{
	const struct elf_image *image = &module->image;
	const struct elf_section *section = elf_image_section_of_type(image, section_type);
	Elf_Data *entries = elf_section_data(section);
	if (!entries || !image->segments.count)
		return;
	const struct elf_segment *first = &image->segments.items[0];
	uint64_t bias = module->module.shown.base - (first->address - first->offset);
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(entries, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS || type > STT_FUNC)
			continue;
		const char *name = elf_strptr(image->elf, section->header.sh_link, symbol.st_name);
		if (name && *name && *name != '$')
			vec_push(&module->symbols,
			         (struct elf_symbol){name, symbol.st_value + bias});
	}
}

static void load_symbols(struct live_module *module)
{
	if (module->has_symbols)
		return;
	module->has_symbols = true;
	struct error *err = elf_image_init(&module->image, module->module.shown.local_path);
	if (!err) {
		add_symbols(module, SHT_DYNSYM);
		add_symbols(module, SHT_SYMTAB);
	}
	error_destroy(err);
}

static uint32_t hash_of(const char *name)
{
	return (uint32_t)hash_bytes(name, strlen(name));
}

static uint64_t find_symbol(struct target *target, struct module *base, const char *name)
{
	struct live_module *module = (struct live_module *)base;
	load_symbols(module);
	const struct elf_symbol *symbols = module->symbols.items;
	if (module->name_hashes.count < module->symbols.count) {
		vec_each(symbol, &module->symbols)
			vec_push(&module->name_hashes, hash_of(symbol->name));
		elf_image_release(&module->image);
	}
	uint32_t hash = hash_of(name);
	for (size_t i = 0; i < module->symbols.count; i++)
		if (module->name_hashes.items[i] == hash && !strcmp(symbols[i].name, name))
			return symbols[i].address;
	return 0;
}

static const char *find_symbol_at(struct target *target, uint64_t address)
{
	struct live_module *module = (struct live_module *)target_module_at(target, address);
	if (!module)
		return NULL;
	load_symbols(module);
	// Going backwards lets the first of several aliases win.
	for (size_t id = module->has_addresses ? 0 : module->symbols.count; id--;)
		*id_map_slot(&module->by_address, module->symbols.items[id].address) = (uint32_t)id;
	module->has_addresses = true;
	uint32_t id = id_map_get(&module->by_address, address);
	return id == NO_ID ? NULL : demangle(module->symbols.items[id].name, &target->arena);
}

static void deinit(struct target *target)
{
	kept_memory_deinit(memory_of(target));
	vec_each(entry, &target->modules) {
		struct live_module *module = (struct live_module *)*entry;
		elf_image_deinit(&module->image);
		vec_deinit(&module->symbols);
		vec_deinit(&module->name_hashes);
		id_map_deinit(&module->by_address);
	}
}

struct target *live_target_create(const struct process_access *access)
{
	static const struct target_source source = {read_memory,    find_modules, find_symbol,
	                                            find_symbol_at, deinit,       forget_reads};
	struct live_target *live = xmalloc(sizeof(*live));
	*live = (struct live_target){
		{.source = &source, .arch = ARCH_HOST}, *access, {access->memory}};
	return &live->target;
}
