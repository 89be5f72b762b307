#include "record/adapter/preload.h"

#include "base/text.h"
#include "record/adapter/preload_target.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

char *preload_find(void)
{
	return runtime_support_file(PRELOAD_NAME);
}

// LD_PRELOAD has no quoting, so a library whose path holds a separator is named through a link in
// the spool. To be freed; NULL if there is no such path.
static char *preloadable_path(const struct runtime_context *runtime)
{
	const char *separators = " :";
	AUTO_FREE char *library = preload_find();
	if (!library || !strpbrk(library, separators))
		return library ? xstrdup(library) : NULL;
	AUTO_FREE char *link = xasprintf("%s/" PRELOAD_NAME, runtime->directory);
	bool is_usable = !strpbrk(link, separators) && (!symlink(library, link) || errno == EEXIST);
	return is_usable ? xstrdup(link) : NULL;
}

bool preload_add(struct runtime_context *runtime, struct launch *launch)
{
	AUTO_FREE char *library = preloadable_path(runtime);
	const char *programs = launch_variable(launch, PRELOAD_PROGRAMS_VARIABLE);
	bool may_be_static = false;
	vec_each(argument, &launch->arguments)
		may_be_static |= preload_is_asked_for(programs, (char *[]){*argument, NULL});
	struct stat loader;
	if (!library || !preload_own_loader(&loader) ||
	    !preload_suits_command(&loader, launch->arguments.items[0], may_be_static))
		return false;
	const char *theirs = launch_variable(launch, "LD_PRELOAD");
	// A recording within a recording finds it there already.
	if (!theirs || !ends_with(theirs, library)) {
		AUTO_FREE char *list =
			xasprintf("%s%s%s", theirs ?: "", theirs ? ":" : "", library);
		launch_set_variable(launch, "LD_PRELOAD", list);
	}
	AUTO_FREE char *link =
		xasprintf("/proc/%d/fd/%d", getpid(),
	                  spool_files_descriptor(&runtime->spool->files, SPOOL_RUNTIMES_NAME));
	launch_set_variable(launch, SPOOL_LINK_VARIABLE, link);
	runtime_note_addition(runtime, "LD_PRELOAD", PRELOAD_NAME);
	// A program built with AddressSanitizer would refuse to start after any preloaded library.
	runtime_extend_variable(runtime, launch, "ASAN_OPTIONS", ":", "verify_asan_link_order=0");
	return true;
}

// We may go on waiting for the command for long after this, as with --duration.
static void announce_end(struct runtime_context *runtime, bool final)
{
	AUTO_FREE char *note = xasprintf("%s/" RECORDING_ENDED_NOTE, runtime->directory);
	int fd = final ? open(note, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600) : -1;
	if (fd >= 0)
		close(fd);
}

// A map that the library has diverted from /tmp: see spool_divert_stream.
static void look_for_map(struct runtime_context *runtime, const struct process *process)
{
	if (!process->samples || !runtime->options->argv)
		return;
	int pid = process->identity.inner_pid;
	AUTO_FREE char *note = xasprintf("%s/" SWITCH_NOTE, runtime->directory, pid);
	AUTO_FREE char *map = xasprintf("%s/perf-%d.map", runtime->directory, pid);
	if (!access(note, F_OK))
		jit_copies_follow(runtime->files, process, map, false);
}

const struct runtime_adapter preload_adapter = {.poll = look_for_map, .collect = announce_end};
