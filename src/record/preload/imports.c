#include "record/preload/imports.h"

#include "record/preload/program.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct redirection {
	const char *name;
	void *replacement;
	bool is_done;
};

struct module {
	uintptr_t base;
	const ElfW(Dyn) * dynamic;
	uintptr_t read_only_start, read_only_end; // What the loader protects once it is done.
};

// glibc has already added the module's base to the values that are addresses.
static uintptr_t dynamic_value(const struct module *module, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = module->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

static bool write_slot(const struct module *module, uintptr_t slot, void *value)
{
	size_t page_size = (size_t)getpagesize();
	void *page = (void *)(slot & -page_size);
	bool is_protected =
		slot >= module->read_only_start && slot < (module->read_only_end & -page_size);
	if (is_protected && mprotect(page, page_size, PROT_READ | PROT_WRITE))
		return false;
	*(void **)slot = value;
	if (is_protected)
		mprotect(page, page_size, PROT_READ);
	return true;
}

static void redirect_among(const struct module *module, const ElfW(Rela) * relocations,
                           size_t first, size_t size, struct redirection *redirection)
{
	const ElfW(Sym) *symbols = (void *)dynamic_value(module, DT_SYMTAB);
	const char *names = (void *)dynamic_value(module, DT_STRTAB);
	if (!relocations || !symbols || !names)
		return;
	for (size_t i = first; i < size / sizeof(*relocations); i++) {
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		if (symbol->st_shndx == SHN_UNDEF && !relocations[i].r_addend &&
		    !strcmp(names + symbol->st_name, redirection->name))
			redirection->is_done |=
				write_slot(module, module->base + relocations[i].r_offset,
			                   redirection->replacement);
	}
}

static int redirect_in_module(struct dl_phdr_info *info, size_t size, void *redirection)
{
	struct module module = {.base = info->dlpi_addr};
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		uintptr_t start = module.base + segment->p_vaddr;
		// The loader leaves the addresses in a read-only section as they are in the file.
		if (segment->p_type == PT_DYNAMIC && segment->p_flags & PF_W)
			module.dynamic = (void *)start;
		if (segment->p_type == PT_GNU_RELRO) {
			module.read_only_start = start;
			module.read_only_end = start + segment->p_memsz;
		}
	}
	if (!module.dynamic || module.dynamic == _DYNAMIC)
		return 0;
	redirect_among(&module, (void *)dynamic_value(&module, DT_JMPREL), 0,
	               dynamic_value(&module, DT_PLTRELSZ), redirection);
	// Code built with -fno-plt has its imports in this table, after those that name no symbol.
	redirect_among(&module, (void *)dynamic_value(&module, DT_RELA),
	               dynamic_value(&module, DT_RELACOUNT), dynamic_value(&module, DT_RELASZ),
	               redirection);
	return 0;
}

bool imports_redirect(const char *name, void *replacement)
{
	struct redirection redirection = {name, replacement, false};
	if (program_uses_glibc())
		dl_iterate_phdr(redirect_in_module, &redirection);
	return redirection.is_done;
}
