#include "runtime/dotnet/inspect/dac_search.h"

#include "base/alloc.h"
#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <unistd.h>

#define DAC_NAME "libmscordaccore.so"
#define RUNTIME_INFO "DotNetRuntimeInfo"
#define IN_INSTALLATION "shared/Microsoft.NETCore.App/*"
// `dotnet publish` takes a single-file app's runtime from this package.
#define IN_PACKAGES "microsoft.netcore.app.runtime.linux-*/*/runtimes/*/native"

// RuntimeInfo in coreclr/debug/inc/runtimeinfo.h, .NET 8 and 10.
struct runtime_info {
	char signature[18];
	int32_t version;
	struct module_id {
		uint8_t size, bytes[23];
	} runtime_id, dac_id;
};

// The dynamic linker's list for debuggers begins with the program.
static const struct target_module *find_program(struct target *target)
{
	uint64_t debug = target_symbol(target, target_module(target, "ld-*.so*"), "_r_debug");
	uint64_t first = target_number(target, debug + offsetof(struct r_debug, r_map), 8);
	return target_module_at(target,
	                        target_number(target, first + offsetof(struct link_map, l_ld), 8));
}

const struct target_module *find_runtime_module(struct target *target)
{
	const struct target_module *library = target_module(target, "libcoreclr.so");
	if (library)
		return library;
	const struct target_module *program = find_program(target);
	return target_symbol(target, program, RUNTIME_INFO) ? program : NULL;
}

static bool has_build_id(const char *path, const struct module_id *wanted)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	const void *id;
	bool matches = elf && dwelf_elf_gnu_build_id(elf, &id) == wanted->size &&
	               !memcmp(id, wanted->bytes, wanted->size);
	elf_end(elf);
	close(fd);
	return matches;
}

// `root` may be NULL, and `below` is a pattern.
static char *search_below(const char *root, const char *below, const struct module_id *wanted)
{
	if (!root)
		return NULL;
	AUTO_FREE char *pattern = xasprintf("%s/%s/" DAC_NAME, root, below);
	CLEANUP(globfree) glob_t paths = {0};
	if (glob(pattern, 0, NULL, &paths))
		return NULL;
	for (size_t i = 0; i < paths.gl_pathc; i++)
		if (has_build_id(paths.gl_pathv[i], wanted))
			return xstrdup(paths.gl_pathv[i]);
	return NULL;
}

// An installation has the `dotnet` command at its root.
static char *search_along_path(const struct module_id *wanted)
{
	AUTO_FREE char *directories = xstrdup(getenv("PATH") ?: "");
	char *found = NULL, *rest = directories;
	for (const char *directory; !found && (directory = strsep(&rest, ":"));) {
		AUTO_FREE char *command = xasprintf("%s/dotnet", directory);
		AUTO_FREE char *root = realpath(command, NULL);
		if (!root)
			continue;
		*strrchr(root, '/') = '\0';
		found = search_below(root, IN_INSTALLATION, wanted);
	}
	return found;
}

static char *search_machine(const struct module_id *wanted)
{
	const char *const places[][2] = {
		{getenv("DOTNET_ROOT"), IN_INSTALLATION},
		{getenv("NUGET_PACKAGES"), IN_PACKAGES},
		{getenv("HOME"), ".nuget/packages/" IN_PACKAGES},
		{getenv("HOME"), ".dotnet/" IN_INSTALLATION},
		{"/usr", "*/dotnet/" IN_INSTALLATION},
	};
	char *found = NULL;
	for (size_t i = 0; !found && i < COUNT_OF(places); i++)
		found = search_below(places[i][0], places[i][1], wanted);
	return found ?: search_along_path(wanted);
}

char *find_dac(struct target *target, const struct target_module *runtime)
{
	const char *path = runtime->local_path;
	if (!path)
		return NULL;
	AUTO_FREE char *beside =
		xasprintf("%.*s" DAC_NAME, (int)(path_base_name(path) - path), path);
	if (!strcmp(path_base_name(runtime->path), "libcoreclr.so"))
		return xstrdup(beside);
	// A single-file app ships without a DAC, but says which build it needs.
	struct runtime_info info;
	if (!target_read(target, target_symbol(target, runtime, RUNTIME_INFO), &info,
	                 sizeof(info)) ||
	    !info.dac_id.size || info.dac_id.size > sizeof(info.dac_id.bytes))
		return NULL;
	return has_build_id(beside, &info.dac_id) ? xstrdup(beside) : search_machine(&info.dac_id);
}
