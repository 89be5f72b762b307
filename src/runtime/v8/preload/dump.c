// The records are those of tools/perf/Documentation/jitdump-specification.txt in Linux 6.1.
#include "runtime/v8/preload/dump.h"

#include "record/preload/ending.h"
#include "record/preload/spool.h"
#include "runtime/v8/preload/protocol.h"

#include <errno.h>
#include <jitdump_file.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	RECORD_LOAD,
	RECORD_MOVE,
	RECORD_LINES,
	CHECK_INTERVAL_NS = 100 * 1000 * 1000,
	MAX_HELD_BYTES = 64 * 1024,
};

struct prefix {
	uint32_t id, size;
	uint64_t time_ns;
};

struct lines_record {
	struct prefix prefix;
	uint64_t address, count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct dump_file file;
static uint32_t process_id;
static atomic_bool is_wanted;
static _Atomic uint64_t next_check_ns, last_code_index;
static __thread uint32_t thread_id;
static __thread bool is_holding;
static __thread struct record_buffer held;

bool dump_is_written_by_v8(void)
{
	char name[32], *line = NULL;
	snprintf(name, sizeof(name), "/jit-%d.dump", getpid());
	FILE *maps = fopen("/proc/self/maps", "re");
	if (!maps)
		return false;
	bool found = false;
	for (size_t size = 0; !found && getline(&line, &size, maps) > 0;)
		found = strstr(line, name);
	free(line);
	fclose(maps);
	return found;
}

// In another mount namespace, the directory may only be out of sight.
static bool has_recorder_gone(const char *place, const char *directory)
{
	char namespace[64];
	ssize_t length = readlink("/proc/self/ns/mnt", namespace, sizeof(namespace));
	return access(directory, F_OK) && errno == ENOENT && length > 0 &&
	       !strncmp(place, namespace, (size_t)length);
}

static bool create_in_spare_directory(const char *parent)
{
	char directory[64];
	snprintf(directory, sizeof(directory), "%s/" NODE_SPARE_DIRECTORY "XXXXXX", parent);
	if (!mkdtemp(directory))
		return false;
	if (jitscope_dump_file_create(&file, directory, getpid(), 0))
		return true;
	rmdir(directory);
	return false;
}

bool dump_open(void)
{
	const char *place = getenv(NODE_DIRECTORY_VARIABLE);
	const char *directory = place ? strchr(place, '/') : NULL;
	if (!directory)
		return false;
	spool_restore_directories();
	if (spool_recording_has_ended() || has_recorder_gone(place, directory))
		return false;
	spool_watch_recorder();
	process_id = (uint32_t)getpid();
	// A directory is also of no use if it is mounted noexec, since the dump must be mapped.
	is_wanted = jitscope_dump_file_create(&file, directory, getpid(), 0) ||
	            create_in_spare_directory("/tmp") || create_in_spare_directory("/var/tmp") ||
	            create_in_spare_directory("/dev/shm") || create_in_spare_directory(".");
	return is_wanted;
}

bool dump_is_wanted(void)
{
	// The dump is not for a child that an addon has forked.
	if (!is_wanted || (uint32_t)getpid() != process_id)
		return false;
	uint64_t now = jitscope_monotonic_ns();
	if (now < next_check_ns)
		return true;
	next_check_ns = now + CHECK_INTERVAL_NS;
	pthread_mutex_lock(&lock);
	if (is_wanted && spool_recorder_has_left(file.fd)) {
		is_wanted = false;
		jitscope_dump_file_close(&file);
		spool_abandon_logs();
	}
	pthread_mutex_unlock(&lock);
	return is_wanted;
}

static void append(struct record_buffer *records, const void *bytes, size_t size)
{
	if (records->is_out_of_memory || !size)
		return;
	if (size > records->capacity - records->size) {
		size_t capacity = 2 * (records->size + size) + 512;
		uint8_t *data = realloc(records->data, capacity);
		records->is_out_of_memory = !data;
		if (!data)
			return;
		records->data = data;
		records->capacity = capacity;
	}
	memcpy(records->data + records->size, bytes, size);
	records->size += size;
}

// A full disk must not trouble the program, so what cannot be written is dropped.
static void write_out(void *data, size_t size)
{
	pthread_mutex_lock(&lock);
	if (file.is_open && size)
		jitscope_dump_file_append(&file, &(struct iovec){data, size}, 1);
	pthread_mutex_unlock(&lock);
}

static void release_held(void)
{
	write_out(held.data, held.size);
	free(held.data);
	held = (struct record_buffer){0};
}

void dump_hold_records(bool hold)
{
	is_holding = hold;
	if (!hold)
		release_held();
}

static uint32_t current_thread(void)
{
	if (!thread_id)
		thread_id = (uint32_t)syscall(SYS_gettid);
	return thread_id;
}

void dump_add_line(struct record_buffer *records, const uint8_t *start, uint32_t offset,
                   uint32_t line, uint32_t column, const char *file_name)
{
	if (!records->size) {
		struct lines_record head = {{RECORD_LINES, 0, jitscope_monotonic_ns()},
		                            (uintptr_t)start};
		append(records, &head, sizeof(head));
	}
	struct {
		uint64_t address;
		uint32_t line, column;
	} entry = {(uintptr_t)start + offset, line, column};
	append(records, &entry, sizeof(entry));
	const char *name = file_name ? file_name : "\xff";
	append(records, name, strlen(name) + 1);
	if (records->is_out_of_memory)
		return;
	struct lines_record *head = (struct lines_record *)records->data;
	head->prefix.size = (uint32_t)records->size;
	head->count++;
}

void dump_load(const struct code_event *event, struct record_buffer *records)
{
	size_t name_length = strnlen(event->name, event->name_length);
	size_t byte_count = event->code_type == BYTE_CODE ? 0 : event->size;
	struct {
		struct prefix prefix;
		uint32_t pid, tid;
		uint64_t mapped_address, address, size, code_index;
	} load = {{RECORD_LOAD, (uint32_t)(sizeof(load) + name_length + 1 + byte_count),
	           jitscope_monotonic_ns()},
	          process_id,
	          current_thread(),
	          (uintptr_t)event->start,
	          (uintptr_t)event->start,
	          event->size,
	          ++last_code_index};
	append(records, &load, sizeof(load));
	append(records, event->name, name_length);
	append(records, "", 1);
	append(records, event->start, byte_count);
	if (records->is_out_of_memory)
		return;
	if (!is_holding) {
		write_out(records->data, records->size);
		return;
	}
	append(&held, records->data, records->size);
	if (held.size > MAX_HELD_BYTES)
		release_held();
}

void dump_move(const struct code_event *event)
{
	struct {
		struct prefix prefix;
		uint32_t pid, tid;
		uint64_t mapped_address, old_address, new_address, size, code_index;
	} move = {{RECORD_MOVE, sizeof(move), jitscope_monotonic_ns()},
	          process_id,
	          current_thread(),
	          (uintptr_t)event->new_start,
	          (uintptr_t)event->start,
	          (uintptr_t)event->new_start,
	          event->size};
	write_out(&move, sizeof(move));
}
