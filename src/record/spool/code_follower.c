#include "record/spool/code_follower.h"

#include "formats/jit/jitdump.h"
#include "formats/jit/perf_map.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	JITDUMP_HEADER_SIZE = 40,
	CHUNK_SIZE = 1 << 20,
};

struct map_sink {
	struct event_sink sink;
	struct code_map *map;
	int fd;
	// The bytes that are being read, and where their first would be in the file.
	const struct buffer *bytes;
	off_t offset;
};

static void add_load(struct event_sink *sink, const struct code_load_event *load)
{
	const struct map_sink *self = (struct map_sink *)sink;
	struct mapped_code code = {.address = load->address,
	                           .size = (uint32_t)load->size,
	                           .symbol = load->symbol,
	                           .is_from_perf_map = load->origin == CODE_FROM_PERF_MAP};
	if (load->bytes) {
		code.dump_fd = self->fd;
		code.dump_offset = (uint64_t)(self->offset +
		                              (load->bytes - (const uint8_t *)self->bytes->data));
	}
	code_map_add(self->map, code, load->symbol_length);
}

static void add_move(struct event_sink *sink, const struct code_move_event *move)
{
	struct code_map *map = ((struct map_sink *)sink)->map;
	const struct mapped_code *old = code_map_find(map, move->old_address);
	if (!old || old->address != move->old_address)
		return;
	struct mapped_code moved = *old;
	moved.first_address = old->first_address ?: old->address;
	moved.address = move->new_address;
	code_map_add(map, moved, strlen(moved.symbol));
}

// Ingest reads the whole file later, and warns then.
static void ignore_warning(struct event_sink *sink, const char *text)
{
}

static void free_file(struct event_sink *sink, struct input_file *file)
{
	input_file_deinit(file);
}

// These two return how many of the bytes they have dealt with.
static size_t read_jitdump(const struct buffer *bytes, struct event_sink *sink)
{
	struct input_file file = {
		.name = "jitdump", .data = (const uint8_t *)bytes->data, .size = bytes->size};
	struct jitdump dump;
	error_destroy(jitdump_init(&dump, &file));
	size_t end = dump.entries_end;
	jitdump_emit(&dump, &(struct jitdump_binding){0}, sink);
	jitdump_deinit(&dump);
	return end;
}

static size_t read_perf_map(const struct buffer *bytes, struct event_sink *sink)
{
	const char *last = memrchr(bytes->data, '\n', bytes->size);
	if (!last)
		return 0;
	size_t size = (size_t)(last + 1 - bytes->data);
	struct input_file file = {.name = xstrdup("perf map"),
	                          .data = memcpy(xmalloc(size), bytes->data, size),
	                          .size = size};
	perf_map_emit(&file, &(struct perf_map_binding){0}, sink);
	return size;
}

static bool append_from(struct buffer *out, int fd, off_t offset, size_t size)
{
	return pread(fd, buffer_extend(out, size), size, offset) == (ssize_t)size;
}

void code_follower_read(struct code_follower *follower, int fd, bool is_jitdump,
                        struct code_map *map)
{
	struct stat status;
	if (fstat(fd, &status) || status.st_size == follower->seen)
		return;
	follower->seen = status.st_size;
	AUTO_BUFFER struct buffer bytes = {0};
	struct map_sink sink = {{.code_load = add_load,
	                         .code_move = add_move,
	                         .warning = ignore_warning,
	                         .keep_file = free_file},
	                        map,
	                        fd,
	                        &bytes};
	for (size_t chunk = CHUNK_SIZE; follower->consumed < status.st_size;) {
		size_t left = (size_t)(status.st_size - follower->consumed);
		// With the header before it, any run of whole records is a jitdump.
		size_t header = is_jitdump && follower->consumed ? JITDUMP_HEADER_SIZE : 0;
		buffer_truncate(&bytes, 0);
		if (!append_from(&bytes, fd, 0, header) ||
		    !append_from(&bytes, fd, follower->consumed, MIN_OF(left, chunk)))
			return;
		sink.offset = follower->consumed - (off_t)header;
		size_t used = (is_jitdump ? read_jitdump : read_perf_map)(&bytes, &sink.sink);
		if (used)
			follower->consumed += (off_t)(used - header);
		if (left <= chunk)
			return;
		chunk *= used ? 1 : 2;
	}
}
