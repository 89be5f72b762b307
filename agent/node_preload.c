// Preloaded into a recorded command, to give Node the V8 flags that NODE_OPTIONS does not allow:
// no log file, and the dump out of the working directory. It replaces no function, and does
// nothing in any other program. See src/record/runtime_node.c.
#include "record/node_flags.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// v8::V8::SetFlagsFromCommandLine
#define SET_FLAGS_SYMBOL "_ZN2v82V823SetFlagsFromCommandLineEPiPPcb"
typedef void set_flags_function(int *count, const char **arguments, bool remove_known);

// False if this V8 has no such flag.
static bool set_flag(set_flags_function *set_flags, const char *flag)
{
	const char *arguments[] = {"node", flag, NULL};
	int count = 2;
	set_flags(&count, arguments, true);
	return count == 1;
}

static bool read_link(const char *path, char target[PATH_MAX])
{
	ssize_t length = readlink(path, target, PATH_MAX - 1);
	target[length > 0 ? length : 0] = 0;
	return length > 0;
}

static bool is_node(void)
{
	char program[PATH_MAX];
	return read_link("/proc/self/exe", program) && !strncmp(strrchr(program, '/'), "/node", 5);
}

static struct node_wishes read_wishes(void)
{
	struct node_wishes wishes = {0};
	const char *options = getenv("NODE_OPTIONS");
	if (options)
		node_wishes_add(&wishes, options, strlen(options));
	int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return wishes;
	char arguments[8192] = {0};
	ssize_t size = read(fd, arguments, sizeof(arguments) - 1);
	node_wishes_add(&wishes, arguments, size > 0 ? (size_t)size : 0);
	close(fd);
	return wishes;
}

// For a process that starts after the recording has ended.
static void withdraw_flags(void)
{
	char *options = getenv("NODE_OPTIONS");
	char *ours = options ? strstr(options, NODE_FLAGS) : NULL;
	if (ours)
		memset(ours, ' ', strlen(NODE_FLAGS));
}

static bool is_over(const char *place, const char *directory)
{
	char namespace[PATH_MAX];
	return access(directory, F_OK) && errno == ENOENT &&
	       read_link("/proc/self/ns/mnt", namespace) &&
	       !strncmp(place, namespace, strlen(namespace));
}

// V8 aborts if it cannot open the map.
static bool can_write_map(void)
{
	char map[64];
	snprintf(map, sizeof(map), "/tmp/perf-%d.map", getpid());
	return !access("/tmp", W_OK) && (access(map, F_OK) || !access(map, W_OK));
}

// V8 takes only a regular file, so not /dev/null. "+" asks for a nameless one in /tmp.
static void place_log(set_flags_function *set_flags, const char *directory)
{
	char flag[PATH_MAX + 32];
	snprintf(flag, sizeof(flag), "--logfile=%s/v8.log", directory);
	set_flag(set_flags, "--no-logfile-per-isolate");
	set_flag(set_flags, access("/tmp", W_OK) ? flag : "--logfile=+");
}

// Makes the file that V8 is about to open.
static bool can_dump_here(void)
{
	char dump[64];
	snprintf(dump, sizeof(dump), "jit-%d.dump", getpid());
	int fd = open(dump, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
	return fd >= 0 && !close(fd);
}

static void place_dump(set_flags_function *set_flags, const char *directory)
{
	char flag[PATH_MAX + 32];
	snprintf(flag, sizeof(flag), "--perf-prof-path=%s", directory);
	if ((!access(directory, W_OK) && set_flag(set_flags, flag)) || can_dump_here()) {
		set_flag(set_flags, "--perf-prof");
		return;
	}
	withdraw_flags();
	if (can_write_map())
		set_flag(set_flags, "--perf-basic-prof");
}

__attribute__((constructor)) static void configure_node(void)
{
	const char *place = getenv(NODE_DIRECTORY_VARIABLE);
	const char *directory = place ? strchr(place, '/') : NULL;
	set_flags_function *set_flags =
		directory && is_node() ? dlsym(RTLD_DEFAULT, SET_FLAGS_SYMBOL) : NULL;
	if (!set_flags)
		return;
	if (is_over(place, directory)) {
		withdraw_flags();
		return;
	}
	struct node_wishes wishes = read_wishes();
	if (!wishes.log)
		place_log(set_flags, directory);
	// A script may have replaced NODE_OPTIONS.
	set_flag(set_flags, "--interpreted-frames-native-stack");
	if (!wishes.dump)
		place_dump(set_flags, directory);
}
