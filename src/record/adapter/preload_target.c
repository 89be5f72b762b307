#include "record/adapter/preload_target.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	// Both limits are the kernel's: BINPRM_BUF_SIZE, and exec_binprm in fs/exec.c, Linux 6.1.
	HEAD_SIZE = 256,
	MAX_INTERPRETERS = 5,
};

union file_head {
	ElfW(Ehdr) elf;
	char text[HEAD_SIZE + 1];
};

// The first module is the program. Returns 1 if its loader was found, and else -1.
static int stat_loader(struct dl_phdr_info *program, size_t size, void *loader)
{
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		if (segment->p_type == PT_INTERP)
			return stat((char *)(program->dlpi_addr + segment->p_vaddr), loader) ? -1
			                                                                     : 1;
	}
	return -1;
}

bool preload_own_loader(struct stat *loader)
{
	return dl_iterate_phdr(stat_loader, loader) > 0;
}

// Go's linker gives every program this section, which stripping keeps (debug/buildinfo, Go 1.19).
static bool is_go_program(int fd, const ElfW(Ehdr) * header)
{
	static const char wanted[] = ".go.buildinfo";
	ElfW(Shdr) section;
	char names[2048];
	off_t offset = (off_t)(header->e_shoff + header->e_shstrndx * sizeof(section));
	if (!header->e_shnum || pread(fd, &section, sizeof(section), offset) != sizeof(section))
		return false;
	size_t limit = section.sh_size < sizeof(names) ? section.sh_size : sizeof(names);
	ssize_t size = pread(fd, names, limit, (off_t)section.sh_offset);
	return size > 0 && memmem(names, (size_t)size, wanted, sizeof(wanted));
}

static bool uses_loader(const struct stat *loader, int fd, const ElfW(Ehdr) * header,
                        bool may_be_static)
{
	ElfW(Phdr) segment;
	if (header->e_phentsize != sizeof(segment))
		return false;
	for (size_t i = 0; i < header->e_phnum; i++) {
		off_t offset = (off_t)(header->e_phoff + i * sizeof(segment));
		if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment))
			return false;
		if (segment.p_type != PT_INTERP)
			continue;
		char path[HEAD_SIZE + 1] = "";
		struct stat theirs;
		return pread(fd, path, HEAD_SIZE, (off_t)segment.p_offset) > 0 &&
		       !stat(path, &theirs) && theirs.st_dev == loader->st_dev &&
		       theirs.st_ino == loader->st_ino &&
		       (may_be_static || !is_go_program(fd, header));
	}
	return may_be_static;
}

static bool is_executable(const char *path)
{
	struct stat status;
	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

bool preload_suits_file(const struct stat *loader, const char *path, bool may_be_static)
{
	union file_head head;
	for (int depth = 0; depth <= MAX_INTERPRETERS; depth++) {
		int fd = is_executable(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
		if (fd < 0)
			return false;
		memset(&head, 0, sizeof(head));
		bool is_elf = read(fd, &head, HEAD_SIZE) > 0 && !memcmp(&head, ELFMAG, SELFMAG);
		bool suits = is_elf && uses_loader(loader, fd, &head.elf, may_be_static);
		close(fd);
		if (is_elf)
			return suits;
		char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");
		interpreter[strcspn(interpreter, " \t\n")] = 0;
		// execvp gives a file of no known format to the shell.
		path = !memcmp(head.text, "#!", 2) ? interpreter : "/bin/sh";
	}
	return false;
}

bool preload_suits_command(const struct stat *loader, const char *command, bool may_be_static)
{
	if (strchr(command, '/'))
		return preload_suits_file(loader, command, may_be_static);
	const char *search = getenv("PATH");
	size_t name_size = strlen(command) + 1;
	for (const char *entry = search ? search : "/bin:/usr/bin";; entry++) {
		char path[PATH_MAX];
		size_t length = strcspn(entry, ":");
		if (length + 1 + name_size <= sizeof(path)) {
			char *end = mempcpy(path, entry, length);
			if (length)
				*end++ = '/';
			memcpy(end, command, name_size);
			if (is_executable(path))
				return preload_suits_file(loader, path, may_be_static);
		}
		entry += length;
		if (!*entry)
			return false;
	}
}

static bool has_word(const char *text, const char *word, size_t length)
{
	for (const char *at = text; (at = memmem(at, strlen(at), word, length)); at++)
		if ((at == text || strchr("/ ", at[-1])) && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

bool preload_is_asked_for(const char *programs, char *const *arguments)
{
	for (; programs && arguments && *arguments; arguments++)
		for (const char *name = programs; *(name += strspn(name, " "));
		     name += strcspn(name, " "))
			if (has_word(*arguments, name, strcspn(name, " ")))
				return true;
	return false;
}
