#include "record/spool/writer.h"

#include "base/clock.h"
#include "base/file/output_file.h"
#include "base/text.h"
#include "model/redact.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// Holds the directory that the recording was started from.
#define ORIGIN_NAME "origin"

enum {
	PERF_RECORD_HEADER_ATTR = 64,
	MAX_TEXT = 16384,
	FLUSH_BYTES = 64 * 1024,
};

// If we are killed, this much is lost, as are the records that still wait in a batch.
#define FLUSH_NS (50 * NS_PER_MS)

int spool_create_file(struct spool_writer *spool, const char *name)
{
	return spool_files_create(&spool->files, spool->directory, name);
}

void spool_hold(struct spool_writer *spool, const char *name)
{
	spool_files_hold(&spool->files, spool->directory, name);
}

static void note_origin(struct spool_writer *spool)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	int fd = here ? spool_create_file(spool, ORIGIN_NAME) : -1;
	if (fd < 0)
		return;
	if (!write_all(fd, here, strlen(here)))
		spool->failure = errno;
	close(fd);
}

static struct error *cannot_spool(const char *directory)
{
	return error_new("%s: cannot hold the recording's temporary files: %s; set TMPDIR to "
	                 "another directory",
	                 directory, strerror(errno));
}

struct error *spool_writer_init(struct spool_writer *spool)
{
	*spool = (struct spool_writer){.fd = -1};
	TRY(spool_make_directory(&spool->directory));
	spool->fd = spool_create_file(spool, SPOOL_DATA_NAME);
	if (spool->fd < 0)
		return cannot_spool(spool->directory);
	flock(spool->fd, LOCK_EX);
	note_origin(spool);

	const uint64_t pipe_mode_header_size = 16;
	buffer_puts(&spool->pending, "PERFILE2");
	buffer_append(&spool->pending, &pipe_mode_header_size, sizeof(pipe_mode_header_size));
	spool_flush(spool);
	errno = spool->failure;
	return spool->failure ? cannot_spool(spool->directory) : NULL;
}

void spool_writer_deinit(struct spool_writer *spool)
{
	if (!spool->directory)
		return;
	if (!same_text(spool->directory, spool->kept))
		spool_remove_directory(spool->directory);
	spool_files_deinit(&spool->files, spool->kept);
	if (spool->fd >= 0)
		close(spool->fd);
	free(spool->directory);
	buffer_deinit(&spool->pending);
	string_map_deinit(&spool->notes);
	*spool = (struct spool_writer){0};
}

void spool_flush(struct spool_writer *spool)
{
	bool is_open = !spool->failure && !spool->is_complete;
	if (is_open && write_all(spool->fd, spool->pending.data, spool->pending.size)) {
		spool->written += spool->pending.size;
	} else if (is_open) {
		spool->failure = errno;
		if (ftruncate(spool->fd, (off_t)spool->written))
			spool->failure = errno;
	}
	buffer_truncate(&spool->pending, 0);
	spool->flushed_ns = monotonic_ns();
}

void spool_flush_if_due(struct spool_writer *spool)
{
	if (spool->pending.size >= FLUSH_BYTES || monotonic_ns() - spool->flushed_ns >= FLUSH_NS)
		spool_flush(spool);
}

static void add_record(struct spool_writer *spool, uint32_t type, const void *head,
                       size_t head_size, const void *rest, size_t rest_size)
{
	size_t start = record_begin(&spool->pending, type, 0);
	buffer_append(&spool->pending, head, head_size);
	buffer_append(&spool->pending, rest, rest_size);
	record_end(&spool->pending, start);
}

static void add_texts(struct spool_writer *spool, uint32_t type, const char *first,
                      const char *second)
{
	add_record(spool, type, first, strlen(first) + 1, second, second ? strlen(second) + 1 : 0);
}

// A setting, or a warning if there is no key.
PRINTF_LIKE(3, 0)
static void add_note(struct spool_writer *spool, const char *key, const char *format,
                     va_list arguments)
{
	AUTO_FREE char *given = xvasprintf(format, arguments);
	AUTO_FREE char *text = key ? redact_setting(key, given) : xstrdup(given);
	if (!text)
		return;
	text[strnlen(text, MAX_TEXT)] = 0;
	AUTO_FREE char *note = xasprintf("%s=%s", key ? key : "", text);
	uint32_t *seen = string_map_slot(&spool->notes, note, strlen(note));
	if (*seen != NO_ID)
		return;
	*seen = 0;
	if (key)
		add_texts(spool, SPOOL_SETTING, key, text);
	else
		add_texts(spool, SPOOL_WARNING, text, NULL);
}

void spool_add_setting(struct spool_writer *spool, const char *key, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	add_note(spool, key, format, arguments);
	va_end(arguments);
}

void spool_add_warning(struct spool_writer *spool, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	add_note(spool, NULL, format, arguments);
	va_end(arguments);
}

// An event's id in the spool is its index.
void spool_add_event(struct spool_writer *spool, uint32_t index, const char *name,
                     struct perf_event_attr attr)
{
	const uint64_t id = index;
	attr.sample_type |= spool->has_event_ids ? PERF_SAMPLE_IDENTIFIER : 0;
	add_texts(spool, SPOOL_SETTING, "event", name);
	add_record(spool, PERF_RECORD_HEADER_ATTR, &attr, attr.size, &id, sizeof(id));
}

size_t spool_begin_sample(struct spool_writer *spool, const struct sample_record *head)
{
	size_t start = record_begin(&spool->pending, PERF_RECORD_SAMPLE,
	                            head->header.misc & ~SAMPLE_MISC_EVENT);
	const uint64_t id = (head->header.misc & SAMPLE_MISC_EVENT) >> SAMPLE_MISC_EVENT_SHIFT;
	if (spool->has_event_ids)
		buffer_append(&spool->pending, &id, sizeof(id));
	buffer_append(&spool->pending, &head->header + 1, sizeof(*head) - sizeof(head->header));
	return start;
}

void spool_add_record(struct spool_writer *spool, const struct perf_event_header *record)
{
	const uint64_t first_event = 0;
	size_t start = spool->pending.size;
	buffer_append(&spool->pending, record, record->size);
	if (spool->has_event_ids)
		buffer_append(&spool->pending, &first_event, sizeof(first_event));
	record_end(&spool->pending, start);
}

void spool_add_memory(struct spool_writer *spool, struct spool_memory memory, const void *bytes)
{
	add_record(spool, SPOOL_MEMORY, &memory, sizeof(memory), bytes, memory.size);
}

static void add_fact_bytes(struct spool_writer *spool, const char *bytes, uint32_t size)
{
	for (uint32_t piece; (piece = MIN_OF(size, SPOOL_MAX_MEMORY));
	     bytes += piece, size -= piece)
		add_record(spool, SPOOL_FACTS, &piece, sizeof(piece), bytes, piece);
}

void spool_add_facts(struct spool_writer *spool, struct spool_facts facts, const void *encoded)
{
	add_fact_bytes(spool, (const char *)&facts, sizeof(facts));
	add_fact_bytes(spool, encoded, facts.size);
}

void spool_add_jit_file(struct spool_writer *spool, struct spool_jit_file file, const char *name)
{
	add_record(spool, SPOOL_JIT_FILE, &file, sizeof(file), name, strlen(name) + 1);
}

void spool_add_alias(struct spool_writer *spool, const char *mapped_path, const char *our_path)
{
	spool->has_aliases = true;
	add_texts(spool, SPOOL_FILE_ALIAS, mapped_path, our_path);
}

void path_list_deinit(struct path_list *paths)
{
	vec_each(path, paths)
		free(*path);
	vec_deinit(paths);
}

static bool is_abandoned(const char *directory)
{
	struct stat status;
	if (lstat(directory, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		return false;
	AUTO_FREE char *path = xasprintf("%s/" SPOOL_DATA_NAME, directory);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return false;
	// An empty one may be about to be locked.
	bool abandoned = !fstat(fd, &status) && status.st_size && !flock(fd, LOCK_SH | LOCK_NB);
	close(fd);
	return abandoned;
}

static bool was_begun_here(const char *directory)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_BUFFER struct buffer origin = {0};
	return proc_read(&origin, "%s/" ORIGIN_NAME, directory) && same_text(origin.data, here);
}

void spool_find_abandoned(bool from_here, struct path_list *out)
{
	AUTO_FREE char *parent = spool_parent_directory();
	DIR *listing = parent ? opendir(parent) : NULL;
	if (!listing)
		return;
	for (struct dirent *entry; (entry = readdir(listing));) {
		if (!starts_with(entry->d_name, SPOOL_PREFIX))
			continue;
		AUTO_FREE char *path = xasprintf("%s/%s", parent, entry->d_name);
		if (is_abandoned(path) && (!from_here || was_begun_here(path)))
			vec_push(out, xstrdup(path));
	}
	closedir(listing);
}
