#include "runtime/dotnet/inspect/routines.h"

#include "base/text.h"
#include "runtime/dotnet/helpers.h"

#include <elf.h>

#define VERSION_MARK "@(#)Version "
#define KNOWN_QCALL "ThreadNative_Start"

enum {
	MAX_SEGMENTS = 32,
	MAX_DATA_SIZE = 16 << 20,
	MAX_IDENTIFIER = 96,
	// ECFunc in coreclr/vm/ecall.h, .NET 8 and 10: flags, code, name and maybe a signature.
	FCALL_IS_LAST = 1,
	FCALL_HAS_SIGNATURE = 2,
	FCALL_UNUSED_FLAGS = 0xfffff0,
};

// One writable segment of the library.
struct scan {
	struct routines *routines;
	struct target *target;
	struct dac_range constants; // The read-only segment, which holds the names.
	uint64_t address;
	const uint64_t *words;
	size_t count;
};

static bool is_in(struct dac_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

static bool read_identifier(const struct scan *scan, uint64_t address, char out[MAX_IDENTIFIER])
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				      "0123456789_.`";
	return is_in(scan->constants, address) &&
	       target_text(scan->target, address, out, MAX_IDENTIFIER) && *out &&
	       !out[strspn(out, letters)];
}

static struct named_routine *routine_at(struct routines *routines, uint64_t address, bool *is_new)
{
	uint32_t *slot = id_map_slot(&routines->by_address, address);
	*is_new = *slot == NO_ID;
	if (*is_new) {
		*slot = (uint32_t)routines->list.count;
		vec_push(&routines->list, (struct named_routine){address});
	}
	return &routines->list.items[*slot];
}

static void add(struct routines *routines, uint64_t address, const char *name)
{
	bool is_new;
	struct named_routine *routine = routine_at(routines, address, &is_new);
	if (is_new)
		routine->name = arena_strdup(&routines->names, name);
	else if (!same_text(routine->name, name))
		routine->name = NULL;
}

// Tries the words at `at` as an ECClass: its name, its namespace and its FCalls.
static void add_fcalls(const struct scan *scan, size_t at)
{
	const uint64_t *class = &scan->words[at];
	size_t entry = (class[2] - scan->address) / sizeof(uint64_t);
	char type[MAX_IDENTIFIER], space[MAX_IDENTIFIER], method[MAX_IDENTIFIER];
	if (entry >= scan->count || scan->words[entry] & FCALL_UNUSED_FLAGS ||
	    !read_identifier(scan, class[0], type) || !read_identifier(scan, class[1], space) ||
	    !starts_with(space, "System"))
		return;
	while (entry + 3 <= scan->count) {
		const uint64_t *fcall = &scan->words[entry];
		if (fcall[0] & (FCALL_IS_LAST | FCALL_UNUSED_FLAGS) ||
		    !read_identifier(scan, fcall[2], method))
			return;
		AUTO_FREE char *name = xasprintf("%s.%s::%s", space, type, method);
		if (is_in(scan->routines->code, fcall[1]))
			add(scan->routines, fcall[1], name);
		entry += fcall[0] & FCALL_HAS_SIGNATURE ? 4 : 3;
	}
}

static bool read_qcall(const struct scan *scan, size_t at, char name[MAX_IDENTIFIER])
{
	return at + 1 < scan->count && is_in(scan->routines->code, scan->words[at + 1]) &&
	       read_identifier(scan, scan->words[at], name);
}

// Tries the words at `at` as the entry of a known QCall. The table, s_QCall in
// coreclr/vm/qcallentrypoints.cpp, holds pairs of a C function's name and its address.
static void add_qcalls(const struct scan *scan, size_t at)
{
	char name[MAX_IDENTIFIER];
	if (!read_qcall(scan, at, name) || strcmp(name, KNOWN_QCALL) != 0)
		return;
	while (at >= 2 && read_qcall(scan, at - 2, name))
		at -= 2;
	for (; read_qcall(scan, at, name); at += 2)
		add(scan->routines, scan->words[at + 1], name);
}

static void scan_segment(struct scan *scan, uint64_t address, size_t size)
{
	if (size > MAX_DATA_SIZE)
		return;
	AUTO_FREE uint64_t *words = xcalloc(size / sizeof(*words) + 2, sizeof(*words));
	if (!target_read(scan->target, address, words, size))
		return;
	const char *version = memmem(words, size, VERSION_MARK, strlen(VERSION_MARK));
	if (version)
		scan->routines->version =
			(unsigned)strtoul(version + strlen(VERSION_MARK), NULL, 10);
	struct scan segment = *scan;
	segment.address = address;
	segment.words = words;
	segment.count = size / sizeof(*words);
	for (size_t at = 0; at < segment.count; at++) {
		if (is_in(scan->routines->code, words[at]))
			vec_push(&scan->routines->code_pointers, words[at]);
		if (is_in(scan->constants, words[at])) {
			add_fcalls(&segment, at);
			add_qcalls(&segment, at);
		}
	}
}

void routines_init(struct routines *routines, struct target *target,
                   const struct target_module *library)
{
	*routines = (struct routines){.library = library};
	uint64_t base = library->base;
	Elf64_Ehdr header;
	Elf64_Phdr segments[MAX_SEGMENTS];
	if (!target_read(target, base, &header, sizeof(header)) || header.e_phnum > MAX_SEGMENTS ||
	    !target_read(target, base + header.e_phoff, segments,
	                 header.e_phnum * sizeof(*segments)))
		return;
	routines->entry = base + header.e_entry;
	struct scan scan = {routines, target, {base, base}};
	// Writable segments come last.
	for (const Elf64_Phdr *each = segments; each < segments + header.e_phnum; each++) {
		uint64_t start = base + each->p_vaddr;
		if (each->p_type == PT_GNU_EH_FRAME)
			routines->unwind_index = start;
		if (each->p_type != PT_LOAD)
			continue;
		if (each->p_flags & PF_W)
			scan_segment(&scan, start, each->p_filesz);
		else
			scan.constants.end = start + each->p_filesz;
		if (each->p_flags & PF_X)
			routines->code = (struct dac_range){start, start + each->p_filesz};
	}
}

void routines_add_helpers(struct routines *routines, struct dac *dac)
{
	AUTO_BUFFER struct buffer name = {0};
	vec_each(address, &routines->code_pointers) {
		bool is_new;
		buffer_truncate(&name, 0);
		if (dac_helper_name(dac, *address, &name))
			routine_at(routines, *address, &is_new)->name =
				arena_strdup(&routines->names, helper_display_name(name.data));
	}
}

void routines_deinit(struct routines *routines)
{
	vec_deinit(&routines->list);
	vec_deinit(&routines->code_pointers);
	id_map_deinit(&routines->by_address);
	arena_deinit(&routines->names);
}

const char *routines_name(const struct routines *routines, uint64_t address)
{
	uint32_t index = id_map_get(&routines->by_address, address);
	return index == NO_ID ? NULL : routines->list.items[index].name;
}
