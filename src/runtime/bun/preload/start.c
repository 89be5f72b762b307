// Makes Bun's engine, JavaScriptCore, write a jitdump.
#include "record/preload/program.h"
#include "record/preload/spool.h"
#include "runtime/bun/preload/finish.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SWITCH_VARIABLE "BUN_JSC_useJITDump"
#define DIRECTORY_VARIABLE "BUN_JSC_jitDumpDirectory"

// Bun 1.3.11 opens its dump only for writing, and then aborts because it cannot map it. So in Bun,
// this takes the place of `open`. No child inherits the switch, since it might lack this function.
static int open_dump_readable(const char *path, int flags, mode_t mode)
{
	const char *directory = program_variable(DIRECTORY_VARIABLE);
	if ((flags & O_ACCMODE) == O_WRONLY && directory &&
	    !strncmp(path, directory, strlen(directory)))
		flags = (flags & ~O_ACCMODE) | O_RDWR;
	return open(path, flags, mode);
}

struct imports {
	const ElfW(Rela) * relocations;
	size_t size;
	const ElfW(Sym) * symbols;
	const char *names;
	uintptr_t read_only_start, read_only_end; // What the loader protects once it is done.
};

// glibc has already added the program's base to these addresses.
static void read_dynamic_section(const ElfW(Dyn) * entry, struct imports *imports)
{
	for (; entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_JMPREL)
			imports->relocations = (void *)entry->d_un.d_ptr;
		else if (entry->d_tag == DT_PLTRELSZ)
			imports->size = entry->d_un.d_val;
		else if (entry->d_tag == DT_SYMTAB)
			imports->symbols = (void *)entry->d_un.d_ptr;
		else if (entry->d_tag == DT_STRTAB)
			imports->names = (void *)entry->d_un.d_ptr;
	}
}

static bool redirect(const struct imports *imports, uintptr_t slot)
{
	size_t page_size = (size_t)getpagesize();
	void *page = (void *)(slot & -page_size);
	bool is_protected =
		slot >= imports->read_only_start && slot < (imports->read_only_end & -page_size);
	if (is_protected && mprotect(page, page_size, PROT_READ | PROT_WRITE))
		return false;
	*(void **)slot = (void *)open_dump_readable;
	if (is_protected)
		mprotect(page, page_size, PROT_READ);
	return true;
}

// Edits the program's own table of imports, since a function that this library exported would
// replace libc's in every program. The first module is the program. Returns 1 if it is done.
static int redirect_open(struct dl_phdr_info *program, size_t size, void *unused)
{
	struct imports imports = {0};
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		uintptr_t start = program->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_DYNAMIC)
			read_dynamic_section((void *)start, &imports);
		if (segment->p_type == PT_GNU_RELRO) {
			imports.read_only_start = start;
			imports.read_only_end = start + segment->p_memsz;
		}
	}
	if (!imports.relocations || !imports.symbols || !imports.names)
		return -1;
	bool is_done = false;
	for (size_t i = 0; i < imports.size / sizeof(*imports.relocations); i++) {
		const ElfW(Rela) *relocation = &imports.relocations[i];
		const char *name =
			imports.names + imports.symbols[ELF64_R_SYM(relocation->r_info)].st_name;
		if (strcmp(name, "open") != 0 && strcmp(name, "open64") != 0)
			continue;
		if (!redirect(&imports, program->dlpi_addr + relocation->r_offset))
			return -1;
		is_done = true;
	}
	return is_done ? 1 : -1;
}

__attribute__((constructor)) static void configure_bun(void)
{
	program_restore_variable(SWITCH_VARIABLE);
	program_restore_variable(DIRECTORY_VARIABLE);
	if ((!program_is_named("bun") && !program_is_named("bunx")) ||
	    program_variable(SWITCH_VARIABLE) || program_variable(DIRECTORY_VARIABLE))
		return;
	// Bun stops at a variable that it does not know. The directory's is the newer of the two.
	const char *directory = spool_usable_directory();
	if (!directory || !program_has_text("jitDumpDirectory") ||
	    dl_iterate_phdr(redirect_open, NULL) != 1)
		return;
	program_add_to_variable(SWITCH_VARIABLE, "1");
	program_add_to_variable(DIRECTORY_VARIABLE, directory);
	finish_dump_at_exit();
}
