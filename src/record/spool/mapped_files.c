#include "record/spool/mapped_files.h"

#include "base/clock.h"
#include "model/names/mapping_path.h"
#include "record/spool/loaded_elf.h"
#include "symbols/elf_image.h"
#include "symbols/native_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MISC_HAS_BUILD_ID = 1 << 14, // PERF_RECORD_MISC_MMAP_BUILD_ID, which older headers lack.
	// Limits on the copies that are kept in memory.
	MAX_COPY_SIZE = 16 << 20,
	MAX_COPIED_BYTES = 256 << 20,
};

// A file this new was probably written by the recorded programs, which may write it again.
#define FRESH_NS (10 * NS_PER_SECOND)
// File times come from a coarse clock.
#define STAMP_SLACK_NS (20 * NS_PER_MS)

struct file_use {
	uint32_t pid;
	uint64_t time_ns, address;
};

struct held_file {
	char *path;
	int fd; // The file or a copy of it, or -1.
	bool is_copy, was_opened;
	struct native_file *native;
	struct stat status; // Of the file when it was found; zeroed if it was not.
	uint32_t searched_pid; // The last process that it was looked for in.
	VEC(struct file_use) uses; // The mappings that have no alias yet.
};

static uint64_t stamp_ns(struct timespec stamp)
{
	return (uint64_t)stamp.tv_sec * NS_PER_SECOND + (uint64_t)stamp.tv_nsec;
}

static bool is_older_than(const struct stat *status, uint64_t age_ns)
{
	return stamp_ns(status->st_ctim) + age_ns < clock_ns(CLOCK_REALTIME);
}

static bool is_unchanged(const struct stat *then, const struct stat *now)
{
	return then->st_dev == now->st_dev && then->st_ino == now->st_ino &&
	       then->st_size == now->st_size && stamp_ns(then->st_ctim) == stamp_ns(now->st_ctim);
}

// Reads rather than maps the file, since the program may truncate it at any moment.
static bool has_mapped_build_id(int fd, const struct mmap2_record *mapping)
{
	const uint8_t *identity = (const uint8_t *)&mapping->identity;
	struct build_id recorded, found = {0};
	build_id_set(&recorded, identity + sizeof(uint32_t), identity[0]);
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	const void *bytes;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0)
		build_id_set(&found, bytes, (size_t)size);
	elf_end(elf);
	return build_id_matches(&recorded, &found);
}

static bool is_mapped_elf(int fd, const struct stat *status, const struct mmap2_record *mapping)
{
	char magic[SELFMAG];
	if (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
		return false;
	// Age comes first because it is cheap, and inode numbers can differ under overlayfs.
	uint64_t time_ns = record_trailer(&mapping->header)->time_ns;
	if (!time_ns || is_older_than(status, monotonic_ns() - time_ns + STAMP_SLACK_NS))
		return true;
	return mapping->header.misc & MISC_HAS_BUILD_ID ? has_mapped_build_id(fd, mapping)
	                                                : status->st_ino == mapping->identity.inode;
}

// Closes an O_PATH descriptor, and gives a readable one if it was of the mapped file; else -1.
static int keep_if_mapped(int located, const struct mmap2_record *mapping, struct stat *status)
{
	if (located < 0)
		return -1;
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", located);
	int fd = !fstat(located, status) && S_ISREG(status->st_mode)
	                 ? open(link, O_RDONLY | O_CLOEXEC)
	                 : -1;
	close(located);
	if (fd >= 0 && is_mapped_elf(fd, status, mapping))
		return fd;
	if (fd >= 0)
		close(fd);
	*status = (struct stat){0};
	return -1;
}

PRINTF_LIKE(1, 2) static int open_link(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *link = xvasprintf(format, arguments);
	va_end(arguments);
	return open(link, O_PATH | O_CLOEXEC);
}

static int open_mapped(const struct mmap2_record *mapping, struct stat *status)
{
	int fd =
		keep_if_mapped(proc_open_path((pid_t)mapping->pid, mapping->path), mapping, status);
	if (fd >= 0)
		return fd;
	pid_t reader = proc_live_thread((pid_t)mapping->pid);
	// This needs CAP_CHECKPOINT_RESTORE.
	fd = keep_if_mapped(open_link("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, reader,
	                              mapping->address, mapping->address + mapping->size),
	                    mapping, status);
	AUTO_FREE char *program = fd < 0 ? proc_read_link("/proc/%d/exe", reader) : NULL;
	if (mapping_is_of(program, mapping->path))
		fd = keep_if_mapped(open_link("/proc/%d/exe", reader), mapping, status);
	return fd >= 0 ? fd
	               : keep_if_mapped(proc_open_descriptor(reader, mapping->path), mapping,
	                                status);
}

static int create_copy(const struct mapped_files *files, size_t size)
{
	return files->copied_bytes + size <= MAX_COPIED_BYTES
	               ? memfd_create("mapped file", MFD_CLOEXEC)
	               : -1;
}

// Holds the copy in place of the file, provided that all of it was written.
static void adopt_copy(struct mapped_files *files, struct held_file *file, int copy, bool is_whole)
{
	int unwanted = is_whole ? file->fd : copy;
	if (unwanted >= 0)
		close(unwanted);
	if (!is_whole)
		return;
	files->copied_bytes += (uint64_t)lseek(copy, 0, SEEK_END);
	file->fd = copy;
	file->is_copy = true;
}

// A descriptor does not protect a file from being overwritten in place, as `cp` does.
static void copy_if_fresh(struct mapped_files *files, struct held_file *file)
{
	off_t size = file->status.st_size;
	if (is_older_than(&file->status, FRESH_NS) || size > MAX_COPY_SIZE)
		return;
	int copy = create_copy(files, (size_t)size);
	adopt_copy(files, file, copy, sendfile(copy, file->fd, NULL, (size_t)size) == size);
}

static void copy_from_process(struct mapped_files *files, struct held_file *file,
                              const struct mmap2_record *mapping)
{
	pid_t pid = (pid_t)mapping->pid;
	AUTO_BUFFER struct buffer bytes = {0};
	uint64_t base = proc_file_base(pid, mapping->address, mapping->path);
	if (!base || !loaded_elf_rebuild(pid, base, &bytes))
		return;
	int copy = create_copy(files, bytes.size);
	adopt_copy(files, file, copy, write(copy, bytes.data, bytes.size) == (ssize_t)bytes.size);
}

// Half of the descriptors are left for everything else.
static bool can_spare(int fd)
{
	struct rlimit limit;
	return !getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd < limit.rlim_cur / 2;
}

static void hold(struct mapped_files *files, struct held_file *file,
                 const struct mmap2_record *mapping)
{
	file->searched_pid = mapping->pid;
	file->fd = open_mapped(mapping, &file->status);
	if (file->fd >= 0)
		copy_if_fresh(files, file);
	else
		copy_from_process(files, file, mapping);
	if (file->fd >= 0 && !can_spare(file->fd)) {
		close(file->fd);
		file->fd = -1;
	}
}

// Without a build id, an inode that was overwritten or reused looks like the file it was before.
static bool was_rewritten(const struct held_file *file, const struct mmap2_record *mapping)
{
	if (mapping->header.misc & MISC_HAS_BUILD_ID || !file->status.st_ino)
		return false;
	struct stat now;
	int fd = proc_open_path((pid_t)mapping->pid, mapping->path);
	if (fd < 0)
		return false;
	bool differs = !fstat(fd, &now) && now.st_ino == file->status.st_ino &&
	               !is_unchanged(&file->status, &now);
	close(fd);
	return differs;
}

static struct held_file *find_or_add(struct mapped_files *files, const struct mmap2_record *mapping)
{
	AUTO_BUFFER struct buffer key = {0};
	buffer_append(&key, &mapping->identity, sizeof(mapping->identity));
	buffer_append(&key, mapping->path, strlen(mapping->path));
	uint32_t *slot = string_map_slot(&files->held_by_identity, key.data, key.size);
	if (*slot == NO_ID || was_rewritten(&files->held.items[*slot], mapping)) {
		*slot = (uint32_t)files->held.count;
		vec_push(&files->held,
		         (struct held_file){.path = xstrdup(mapping->path), .fd = -1});
	}
	return &files->held.items[*slot];
}

uint32_t mapped_files_note(struct mapped_files *files, const struct mmap2_record *mapping)
{
	const char *path = mapping->path;
	// A library can be loaded from a memfd, although most of those are a JIT's heap.
	bool is_anonymous = mapping_is_anonymous(path);
	if (path[0] != '/' || mapping_is_precompiled(path) ||
	    (is_anonymous && !starts_with(path, "/memfd:")))
		return NO_ID;
	struct held_file *file = find_or_add(files, mapping);
	if (file->fd < 0 && !file->status.st_ino && file->searched_pid != mapping->pid)
		hold(files, file, mapping);
	if (file->fd >= 0 || !is_anonymous)
		vec_push(&file->uses,
		         (struct file_use){mapping->pid, record_trailer(&mapping->header)->time_ns,
		                           mapping->address});
	return file->fd >= 0 ? (uint32_t)(file - files->held.items) : NO_ID;
}

struct native_file *mapped_files_native(struct mapped_files *files, uint32_t id)
{
	struct held_file *file = &files->held.items[id];
	if (file->was_opened)
		return file->native;
	file->was_opened = true;
	AUTO_FREE char *alias = xasprintf("/proc/self/fd/%d", file->fd);
	error_destroy(native_file_open(&(struct native_request){.path = file->path, .alias = alias},
	                               &file->native));
	return file->native;
}

void mapped_files_release(const struct mapped_files *files)
{
	vec_each(file, &files->held)
		if (file->native)
			native_file_release(file->native);
}

void mapped_files_release_code(const struct mapped_files *files)
{
	vec_each(file, &files->held)
		if (file->native)
			native_file_release_code(file->native);
}

static bool still_holds_content(const struct held_file *file)
{
	struct stat now;
	return file->fd >= 0 &&
	       (file->is_copy || (!fstat(file->fd, &now) &&
	                          stamp_ns(now.st_mtim) == stamp_ns(file->status.st_mtim)));
}

void mapped_files_write_aliases(struct mapped_files *files, struct spool_writer *spool)
{
	vec_each(file, &files->held) {
		struct stat named;
		if (!file->uses.count ||
		    (!stat(file->path, &named) && is_unchanged(&file->status, &named)))
			continue;
		AUTO_FREE char *alias =
			still_holds_content(file) ? xasprintf("/proc/self/fd/%d", file->fd) : NULL;
		vec_each(use, &file->uses)
			spool_add_alias(spool,
			                mapping_key(use->pid, use->time_ns, use->address).text,
			                alias ?: "");
		file->uses.count = 0;
	}
}

void mapped_files_deinit(struct mapped_files *files)
{
	vec_each(file, &files->held) {
		if (file->fd >= 0)
			close(file->fd);
		native_file_destroy(file->native);
		free(file->path);
		vec_deinit(&file->uses);
	}
	vec_deinit(&files->held);
	string_map_deinit(&files->held_by_identity);
}
