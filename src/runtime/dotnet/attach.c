// .NET 8 and later switch their jitdump and perf map on and off by a diagnostics command, and then
// describe the code that they have already. Both are asked for: .NET 10's dump ends at the next
// block of stubs, unless the process was started with DOTNET_PerfMapStubGranularity=2.
//
// The socket's name and the messages are those of documentation/design-docs/ipc-protocol.md in
// dotnet/diagnostics at 3c9f99e8.
#include "record/adapter/attach.h"

#include "base/cursor.h"
#include "base/text.h"
#include "formats/perf/spool.h"
#include "runtime/dotnet/launcher.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "DOTNET_IPC_V1"

enum {
	PROCESS_COMMANDS = 4,
	ENABLE_PERF_MAP = 5,
	DISABLE_PERF_MAP = 6,
	DUMP_AND_MAP = 1,
	REPLY_OK = 0,
	STARTUP_MS = 300,
	JITDUMP_HEADER_SIZE = 40,
};

struct message_header {
	char magic[sizeof(MAGIC)];
	uint16_t size;
	uint8_t command_set, command;
	uint16_t reserved;
};

static char *setting(const struct attachment *attachment, const char *name)
{
	AUTO_FREE char *current = xasprintf("DOTNET_%s", name),
		       *old = xasprintf("COMPlus_%s", name);
	char *value = attach_variable(attachment, current);
	return value ? value : attach_variable(attachment, old);
}

// `format` takes the directory and the pid.
static char *file_path(const struct attachment *attachment, const char *format)
{
	AUTO_FREE char *place = setting(attachment, "PerfMapJitDumpPath");
	return xasprintf(format, place && *place ? place : "/tmp",
	                 attachment->process.identity.inner_pid);
}

static int connect_to_runtime(const struct attachment *attachment)
{
	const struct process *process = &attachment->process;
	AUTO_FREE char *tmp = attach_variable(attachment, "TMPDIR");
	AUTO_FREE char *path = xasprintf("%s/.", tmp && *tmp == '/' ? tmp : "/tmp");
	int directory = proc_open_path(process->pid, path);
	if (directory < 0)
		return -1;
	// The key is the start time, or 0 where the runtime could not read that.
	const uint64_t keys[] = {process->start_ticks, 0};
	int socket = -1;
	for (size_t i = 0; socket < 0 && i < COUNT_OF(keys); i++) {
		AUTO_FREE char *name = xasprintf("dotnet-diagnostic-%d-%" PRIu64 "-socket",
		                                 process->identity.inner_pid, keys[i]);
		socket = attach_connect(attachment, directory, name);
	}
	close(directory);
	return socket;
}

static struct error *send_command(const struct attachment *attachment, uint8_t command,
                                  const void *payload, uint16_t size)
{
	int socket = connect_to_runtime(attachment);
	if (socket < 0)
		return error_new(
			"it has no diagnostics socket, as with DOTNET_EnableDiagnostics=0");
	AUTO_BUFFER struct buffer request = {0}, reply = {0};
	struct message_header header = {MAGIC, sizeof(header) + size, PROCESS_COMMANDS, command};
	buffer_append(&request, &header, sizeof(header));
	buffer_append(&request, payload, size);
	TRY(attach_exchange(socket, &request, &reply));
	struct cursor in = {.data = (const uint8_t *)reply.data, .size = reply.size};
	cursor_take(&in, offsetof(struct message_header, command));
	uint8_t kind = cursor_u8(&in);
	cursor_u16(&in);
	uint32_t result = cursor_u32(&in);
	if (in.overrun || kind != REPLY_OK || result)
		return error_new("it refused with error 0x%" PRIx32 "; this needs .NET 8 or later",
		                 result);
	return NULL;
}

// The runtime accepts commands before it has made the lists of code that enabling the map walks.
// See PerfMap::Enable in coreclr/vm/perfmap.cpp, which guards against that as of commit 013f5e0.
static bool has_started(struct attachment *attachment)
{
	// A single-file app has the JIT linked in.
	bool has_jit = !starts_with(path_base_name(attachment->library), DOTNET_LIBRARY) ||
	               attach_has_mapping(&attachment->process, "libclrjit.so");
	return has_jit && attach_has_thread(attachment, ".NET Finalizer") &&
	       attach_is_older_than(attachment, STARTUP_MS);
}

// An O_PATH descriptor for a deleted file that the process owns and has open, or -1.
static int open_deleted(const struct process *process, const char *path, struct stat *status)
{
	int fd = proc_open_descriptor(process->pid, path);
	if (fd < 0 || (!fstat(fd, status) && S_ISREG(status->st_mode) && !status->st_nlink &&
	               status->st_uid == process->identity.uid))
		return fd;
	close(fd);
	return -1;
}

// .NET 8 was seen never to close or unmap a dump that it was told to stop. Cutting the deleted file
// down to its header frees its space, and tells a later recorder that nothing is logged there.
static void retire_dump(const struct process *process, const char *path)
{
	struct stat status;
	int fd = open_deleted(process, path, &status);
	if (fd < 0)
		return;
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
	// If this fails, a later recorder names only the code that is in this dump.
	(void)!truncate(link, MIN_OF(status.st_size, JITDUMP_HEADER_SIZE));
	close(fd);
}

static bool dump_is_retired(const struct process *process, const char *path)
{
	struct stat status;
	int fd = open_deleted(process, path, &status);
	return fd >= 0 && !close(fd) && status.st_size == JITDUMP_HEADER_SIZE;
}

static void end(struct attachment *attachment)
{
	if (!attachment->is_on)
		return;
	struct error *err = send_command(attachment, DISABLE_PERF_MAP, "", 0);
	AUTO_FREE char *dump = file_path(attachment, dotnet_files[0].format);
	if (!err)
		retire_dump(&attachment->process, dump);
	error_destroy(err);
}

void dotnet_stop_dump(const struct process *process)
{
	end(&(struct attachment){.process = *process, .is_on = true});
}

// Whether an earlier recording started the process, and has since removed its directory.
static bool was_left_running(const struct attachment *attachment, const char *place)
{
	return place && ends_with(place, "/" SPOOL_RUNTIMES_NAME) &&
	       !attach_file_exists(attachment, place);
}

static struct error *make_directory(struct attachment *attachment, const char *place)
{
	const char *given = attachment->unreachable;
	attachment->unreachable = place;
	struct error *err = attach_make_stand_in(attachment);
	attachment->unreachable = given;
	return err;
}

static struct error *begin(struct attachment *attachment)
{
	AUTO_FREE char *theirs = setting(attachment, "PerfMapEnabled");
	AUTO_FREE char *place = setting(attachment, "PerfMapJitDumpPath");
	bool lacks_directory = (place && same_text(place, attachment->unreachable)) ||
	                       was_left_running(attachment, place);
	if (theirs && strtoul(theirs, NULL, 16) && !lacks_directory)
		return NULL;
	if (!attach_wait(attachment, has_started))
		return error_new("it has not finished starting");
	if (lacks_directory)
		TRY(make_directory(attachment, place));
	for (size_t i = 0; i < COUNT_OF(dotnet_files); i++) {
		AUTO_FREE char *path = file_path(attachment, dotnet_files[i].format);
		attach_expect_file(attachment, dotnet_files[i].describes_code, "%s", path);
	}
	// Set this before asking: if the reply times out, the runtime may still start logging, and
	// must be told to stop.
	attachment->is_on = true;
	TRY(attach_start_guard(attachment, end));
	uint32_t wanted = DUMP_AND_MAP;
	return send_command(attachment, ENABLE_PERF_MAP, &wanted, sizeof(wanted));
}

const struct attach_method dotnet_attach_method = {
	.runtime = ".NET",
	.is_runtime = dotnet_is_runtime,
	.begin = begin,
	.end = end,
	.dump_is_retired = dump_is_retired,
};
