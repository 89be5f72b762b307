#include "record/preload.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

char *preload_find(void)
{
	// LD_PRELOAD has no quoting.
	return runtime_support_file(PRELOAD_NAME, " :");
}

static bool is_script(const char *command)
{
	AUTO_FREE char *path = find_on_path(command);
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (fd < 0)
		return false;
	char magic[4];
	bool is_elf =
		read(fd, magic, sizeof(magic)) == sizeof(magic) && !memcmp(magic, "\177ELF", 4);
	close(fd);
	return !is_elf;
}

bool preload_command_is_launcher(const char *command)
{
	const char *name = path_base_name(command);
	const char *launchers[] = {"sh", "bash", "dash", "zsh", "fish", "make", "xargs", "perl"};
	for (size_t i = 0; i < COUNT_OF(launchers); i++)
		if (!strcmp(name, launchers[i]))
			return true;
	return is_wrapper_command(command) || starts_with(name, "python") || is_script(command);
}

bool preload_add(struct runtime_context *runtime, struct launch *launch)
{
	AUTO_FREE char *library = preload_find();
	if (!library)
		return false;
	const char *theirs = launch_variable(launch, "LD_PRELOAD");
	if (theirs && ends_with(theirs, library))
		return true;
	AUTO_FREE char *list = theirs ? xasprintf("%s:%s", theirs, library) : xstrdup(library);
	launch_set_variable(launch, "LD_PRELOAD", list);
	runtime_note_addition(runtime, "LD_PRELOAD", PRELOAD_NAME);
	// A program built with AddressSanitizer would refuse to start after any preloaded library.
	runtime_extend_variable(runtime, launch, "ASAN_OPTIONS", ":", "verify_asan_link_order=0");
	return true;
}
