#include "record/preload/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The variable of this name, followed by another's name, holds what was added to that other.
#define ADDED_PREFIX "JITSCOPE_ADDED_"

enum {
	MAX_NAME = 64,
	MAX_ADDITIONS = 8,
};

// Assignments that this process got from us, and those that they replaced.
static struct addition {
	char *name, *edited, *original;
} additions[MAX_ADDITIONS];
static size_t addition_count;

bool program_is_named(const char *name)
{
	const char *own = program_invocation_short_name;
	if (!own || strncmp(own, name, strlen(name)) != 0)
		return false;
	own += strlen(name);
	return !own[strspn(own, "0123456789.-")];
}

// The first module is the program. Returns 1 if it has the text, and else -1.
static int search_program(struct dl_phdr_info *program, size_t size, void *text)
{
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
		    memmem((char *)(program->dlpi_addr + segment->p_vaddr), segment->p_filesz, text,
		           strlen(text)))
			return 1;
	}
	return -1;
}

bool program_has_text(const char *text)
{
	return dl_iterate_phdr(search_program, (void *)text) > 0;
}

static size_t list_length(char *const *list)
{
	size_t length = 0;
	while (list && list[length])
		length++;
	return length;
}

bool program_uses_glibc(void)
{
	return dlsym(RTLD_DEFAULT, "gnu_get_libc_version");
}

bool program_lacks_argument(char **argv, const char *text)
{
	if (!program_uses_glibc())
		return false;
	while (*++argv)
		if (strstr(*argv, text))
			return false;
	return true;
}

void program_restart_with(char **argv, const char *const *added)
{
	size_t own_count = list_length(argv), added_count = list_length((char *const *)added);
	char path[PATH_MAX] = "";
	if (!own_count || readlink("/proc/self/exe", path, sizeof(path) - 1) <= 0)
		return;
	char **all = calloc(own_count + added_count + 1, sizeof(*all));
	if (!all)
		return;
	all[0] = argv[0];
	memcpy(all + 1, added, added_count * sizeof(*all));
	memcpy(all + 1 + added_count, argv + 1, (own_count - 1) * sizeof(*all));
	execv(path, all);
	free(all);
}

static bool assigns(const char *entry, const char *name)
{
	return !strncmp(entry, name, strlen(name)) && entry[strlen(name)] == '=';
}

// A program may replace getenv and setenv with its own, as bash does, and those are not ready yet.
const char *program_variable(const char *name)
{
	for (char **entry = environ; entry && *entry; entry++)
		if (assigns(*entry, name))
			return *entry + strlen(name) + 1;
	return NULL;
}

// Gives the variable the first `kept` bytes of its value, and then `ending`. With neither, it is
// removed. The kernel's array stays as it is, since some programs look for what lies behind it.
static void edit_variable(const char *name, size_t kept, const char *ending)
{
	char **edited = calloc(list_length(environ) + 2, sizeof(*edited)), **end = edited;
	if (!edited)
		return;
	for (char **entry = environ; entry && *entry; entry++)
		if (!assigns(*entry, name))
			*end++ = *entry;
	if ((kept || *ending) &&
	    asprintf(end, "%s=%.*s%s", name, (int)kept, program_variable(name) ?: "", ending) < 0)
		*end = NULL;
	static char **last_edited;
	environ = edited;
	free(last_edited);
	last_edited = edited;
}

static char *copy_assignment(const char *name)
{
	const char *value = program_variable(name);
	return value ? strdup(value - strlen(name) - 1) : NULL;
}

static void edit_and_remember(const char *name, size_t kept, const char *ending)
{
	if (addition_count == MAX_ADDITIONS)
		return;
	struct addition *addition = &additions[addition_count];
	*addition = (struct addition){.name = strdup(name), .original = copy_assignment(name)};
	edit_variable(name, kept, ending);
	addition->edited = copy_assignment(name);
	addition_count += addition->name && addition->edited;
}

static void add_after(const char *name, size_t kept, const char *addition)
{
	char note[MAX_NAME], ending[2 * PATH_MAX];
	snprintf(note, sizeof(note), ADDED_PREFIX "%s", name);
	snprintf(ending, sizeof(ending), "%s%s", kept ? "," : "", addition);
	edit_and_remember(name, kept, ending);
	edit_and_remember(note, 0, ending);
}

void program_add_to_variable(const char *name, const char *addition)
{
	add_after(name, strlen(program_variable(name) ?: ""), addition);
}

void program_replace_variable(const char *name, const char *value)
{
	add_after(name, 0, value);
}

char *program_original_assignment(char *assignment)
{
	for (size_t i = 0; i < addition_count; i++)
		if (!strcmp(assignment, additions[i].edited))
			return additions[i].original;
	return assignment;
}

void program_undo_additions(void)
{
	for (const struct addition *one = additions; one < additions + addition_count; one++) {
		const char *value = program_variable(one->name);
		if (!value || strcmp(value, one->edited + strlen(one->name) + 1) != 0)
			continue;
		if (one->original)
			putenv(one->original);
		else
			unsetenv(one->name);
	}
}

void program_restore_variable(const char *name)
{
	char note[MAX_NAME];
	snprintf(note, sizeof(note), ADDED_PREFIX "%s", name);
	const char *ending = program_variable(note), *value = program_variable(name) ?: "";
	if (!ending)
		return;
	if (strlen(value) >= strlen(ending) &&
	    !strcmp(value + strlen(value) - strlen(ending), ending))
		edit_variable(name, strlen(value) - strlen(ending), "");
	edit_variable(note, 0, "");
}
