// The debug directory is described in specs/PE-COFF.md among the design documents of
// dotnet/runtime. It is read from the process, since the file may have been built again.
#include "runtime/dotnet/lines/module_pdbs.h"

#include "base/file/input_file.h"
#include "base/text.h"

#include <limits.h>

enum {
	PE_OPTIONAL_HEADER = 24,
	PE32_MAGIC = 0x10b,
	PE32_DEBUG_DIRECTORY = 96 + 6 * 8,
	PE64_DEBUG_DIRECTORY = 112 + 6 * 8,
	MAX_ENTRIES = 16,
	ENTRY_CODEVIEW = 2,
	ENTRY_EMBEDDED_PDB = 17,
	PORTABLE_MINOR_VERSION = 0x504d,
	CODEVIEW_GUID = 4,
	CODEVIEW_PATH = 24,
	GUID_SIZE = 16,
};

struct debug_entry {
	uint32_t characteristics, stamp;
	uint16_t major_version, minor_version;
	uint32_t type, size, rva, file_offset;
};

// What an assembly says of its PDB.
struct pdb_reference {
	uint8_t id[PDB_ID_SIZE];
	char path[PATH_MAX]; // On the machine that built it.
	uint64_t embedded; // An address, or 0.
	uint32_t embedded_size;
	bool is_too_large; // Some candidate for it was.
};

static size_t read_entries(struct clr *clr, const struct module *module,
                           struct debug_entry entries[MAX_ENTRIES])
{
	struct target *target = clr->target;
	uint64_t image = module->data.image;
	uint64_t header =
		image + target_number(target, image + DOS_PE_HEADER, 4) + PE_OPTIONAL_HEADER;
	uint64_t directory =
		header + (target_number(target, header, 2) == PE32_MAGIC ? PE32_DEBUG_DIRECTORY
	                                                                 : PE64_DEBUG_DIRECTORY);
	size_t count = MIN_OF(target_number(target, directory + 4, 4) / sizeof(*entries),
	                      (size_t)MAX_ENTRIES);
	uint64_t address = dac_address_of_rva(clr->dac, module->data.address,
	                                      (uint32_t)target_number(target, directory, 4));
	return address && target_read(target, address, entries, count * sizeof(*entries)) ? count
	                                                                                  : 0;
}

static bool read_reference(struct clr *clr, const struct module *module, struct pdb_reference *out)
{
	struct debug_entry entries[MAX_ENTRIES];
	size_t count = module->data.is_reflection ? 0 : read_entries(clr, module, entries);
	bool has_id = false;
	for (const struct debug_entry *entry = entries; entry < entries + count; entry++) {
		uint64_t data = dac_address_of_rva(clr->dac, module->data.address, entry->rva);
		if (entry->type == ENTRY_EMBEDDED_PDB) {
			out->is_too_large = entry->size > MAX_PDB_SIZE;
			out->embedded = out->is_too_large ? 0 : data;
			out->embedded_size = entry->size;
		}
		if (entry->type != ENTRY_CODEVIEW || entry->minor_version != PORTABLE_MINOR_VERSION)
			continue;
		memcpy(out->id + GUID_SIZE, &entry->stamp, sizeof(entry->stamp));
		has_id = target_read(clr->target, data + CODEVIEW_GUID, out->id, GUID_SIZE) &&
		         target_text(clr->target, data + CODEVIEW_PATH, out->path,
		                     sizeof(out->path));
	}
	return has_id;
}

static bool try_bytes(struct pdb *pdb, struct pdb_reference *reference, const uint8_t *data,
                      size_t size)
{
	reference->is_too_large |= pdb_unpacked_size(data, size) > MAX_PDB_SIZE;
	if (pdb_init(pdb, data, size) && pdb_has_id(pdb, reference->id))
		return true;
	pdb_deinit(pdb);
	return false;
}

static bool try_embedded(struct pdb *pdb, struct pdb_reference *reference, struct target *target)
{
	size_t size = reference->embedded_size;
	AUTO_FREE uint8_t *data = reference->embedded && size ? xmalloc(size) : NULL;
	return data && target_read(target, reference->embedded, data, size) &&
	       try_bytes(pdb, reference, data, size);
}

static bool try_file(struct pdb *pdb, struct pdb_reference *reference, const char *path)
{
	CLEANUP(input_file_deinit) struct input_file file = {0};
	struct error *err = input_file_init_regular(&file, path);
	bool is_found = !err && try_bytes(pdb, reference, file.data, file.size);
	error_destroy(err);
	return is_found;
}

// `mapped` is the assembly's file, or that of the single-file app which holds it.
static bool try_beside(struct pdb *pdb, struct pdb_reference *reference,
                       const struct target_module *mapped)
{
	if (!mapped || !mapped->local_path)
		return false;
	const char *name = path_base_name(reference->path), *backslash = strrchr(name, '\\');
	int length = (int)(path_base_name(mapped->local_path) - mapped->local_path);
	AUTO_FREE char *path =
		xasprintf("%.*s%s", length, mapped->local_path, backslash ? backslash + 1 : name);
	return try_file(pdb, reference, path);
}

static struct pdb find_pdb(struct clr *clr, const struct module *module)
{
	struct pdb pdb = {0};
	struct pdb_reference reference = {0};
	if (read_reference(clr, module, &reference) &&
	    !try_embedded(&pdb, &reference, clr->target) &&
	    !try_beside(&pdb, &reference, target_module_at(clr->target, module->data.image)) &&
	    *reference.path == '/')
		try_file(&pdb, &reference, reference.path);
	if (!pdb.bytes && reference.is_too_large)
		target_warn(clr->target,
		            "%.100s is over the limit of %d MiB for a PDB, so its assembly has no "
		            "source lines",
		            path_base_name(reference.path), MAX_PDB_MIB);
	return pdb;
}

const struct pdb *module_pdb(struct module_pdbs *pdbs, struct clr *clr, const struct module *module)
{
	// Another module may have taken the address of one that was unloaded.
	if (pdbs->unloads != clr->unloads) {
		module_pdbs_deinit(pdbs);
		pdbs->unloads = clr->unloads;
	}
	uint32_t *id = id_map_slot(&pdbs->by_module, module->data.address);
	if (*id == NO_ID) {
		*id = (uint32_t)pdbs->loaded.count;
		vec_push(&pdbs->loaded, find_pdb(clr, module));
	}
	return &pdbs->loaded.items[*id];
}

void module_pdbs_deinit(struct module_pdbs *pdbs)
{
	vec_each(pdb, &pdbs->loaded)
		pdb_deinit(pdb);
	vec_deinit(&pdbs->loaded);
	id_map_deinit(&pdbs->by_module);
	*pdbs = (struct module_pdbs){0};
}
