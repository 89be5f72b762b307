// The header of a perf.data, and the features that describe the machine and the run.
#include "base/shell_words.h"
#include "formats/perf/reader.h"

#include "base/text.h"
#include "formats/reading.h"

#include <inttypes.h>
#include <linux/perf_event.h>

enum {
	MAGIC_SIZE = 8,
	PIPE_HEADER_SIZE = 16,
	FEATURELESS_HEADER_SIZE = 72,
	SECTION_SIZE = 16,
	FEATURE_WORDS = 4,
	BUILD_ID_FIELD = 24,
	MISC_BUILD_ID_SIZE = 1 << 15,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOST = 3,
	FEATURE_KERNEL = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU = 8,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_CLOCK_DATA = 29,
};

bool perf_data_recognise(const uint8_t *data, size_t size)
{
	return size >= MAGIC_SIZE &&
	       (!memcmp(data, "PERFILE2", MAGIC_SIZE) || !memcmp(data, "2ELIFREP", MAGIC_SIZE) ||
	        !memcmp(data, "PERFFILE", MAGIC_SIZE));
}

// "" if it is malformed.
static const char *read_string(struct cursor *in)
{
	struct cursor text = cursor_slice(in, cursor_u32(in));
	return cursor_string(&text);
}

void perf_read_build_id(struct perf_data *data, uint16_t misc, struct cursor body)
{
	cursor_u32(&body);
	const uint8_t *field = cursor_take(&body, BUILD_ID_FIELD);
	const char *path = cursor_string(&body);
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (body.overrun || mode >= PERF_RECORD_MISC_GUEST_KERNEL)
		return;
	struct build_id id = {.size = MAX_BUILD_ID};
	memcpy(id.bytes, field, MAX_BUILD_ID);
	if (misc & MISC_BUILD_ID_SIZE)
		id.size = MIN_OF(field[MAX_BUILD_ID], (uint8_t)MAX_BUILD_ID);
	else // An old perf pads a shorter id with zeros.
		while (id.size && !memcmp(id.bytes + id.size - 4, "\0\0\0", 4))
			id.size -= 4;
	if (id.size)
		data->sink->build_id(data->sink, path, &id);
}

static void read_build_ids(struct perf_data *data, struct cursor in)
{
	while (cursor_left(&in)) {
		cursor_u32(&in);
		uint16_t misc = cursor_u16(&in);
		uint64_t size = cursor_u16(&in);
		perf_read_build_id(data, misc,
		                   cursor_slice(&in, size - sizeof(struct perf_event_header)));
	}
}

static void emit_setting(struct perf_data *data, const char *key, const char *value)
{
	if (*value)
		data->sink->setting(data->sink, key, value);
}

// What follows "--" is the profiled command. Without one, perf's own words stay in front.
static void read_command_line(struct perf_data *data, struct cursor in)
{
	AUTO_BUFFER struct buffer command = {0};
	bool is_past_options = false;
	for (uint32_t count = cursor_u32(&in); count && cursor_left(&in); count--) {
		const char *word = read_string(&in);
		// perf inject puts its own command line in the place of the recording's.
		if (!strcmp(word, "inject") && ends_with(buffer_text(&command), "perf"))
			return;
		if (!is_past_options && !strcmp(word, "--")) {
			is_past_options = true;
			buffer_truncate(&command, 0);
			continue;
		}
		shell_add_word(&command, word);
	}
	emit_setting(data, "command", buffer_text(&command));
}

static void read_event_names(struct perf_data *data, struct cursor in)
{
	uint32_t count = cursor_u32(&in), attr_size = cursor_u32(&in);
	data->described_names.count = 0;
	for (uint32_t i = 0; i < count && i < MAX_PERF_ATTRS; i++) {
		cursor_take(&in, attr_size);
		uint64_t id_count = cursor_u32(&in);
		const char *name = read_string(&in);
		cursor_take(&in, id_count * sizeof(uint64_t));
		if (in.overrun)
			return;
		vec_push(&data->described_names, arena_strdup(&data->arena, name));
	}
}

static void read_version(struct perf_data *data, struct cursor in)
{
	const char *version = read_string(&in);
	AUTO_FREE char *sampler = xasprintf("perf record%s%s", *version ? " " : "", version);
	emit_setting(data, "sampler", sampler);
}

static void read_clock_data(struct perf_data *data, struct cursor in)
{
	cursor_u64(&in);
	uint64_t time_of_day = cursor_u64(&in), on_clock = cursor_u64(&in);
	if (!in.overrun && time_of_day > on_clock)
		data->clock.epoch_ns = time_of_day - on_clock;
}

void perf_read_feature(struct perf_data *data, uint64_t feature, struct cursor in)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		read_build_ids(data, in);
		break;
	case FEATURE_HOST:
		emit_setting(data, "host", read_string(&in));
		break;
	case FEATURE_KERNEL:
		emit_setting(data, "kernel", read_string(&in));
		break;
	case FEATURE_VERSION:
		read_version(data, in);
		break;
	case FEATURE_ARCH:
		data->arch = arch_from_name(read_string(&in));
		break;
	case FEATURE_CPU:
		emit_setting(data, "cpu", read_string(&in));
		break;
	case FEATURE_COMMAND_LINE:
		read_command_line(data, in);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(data, in);
		break;
	case FEATURE_DIRECTORY:
		data->has_other_parts = true;
		break;
	case FEATURE_CLOCK_DATA:
		read_clock_data(data, in);
		break;
	default:
		break;
	}
}

// Reads an offset and a size from `in`, and gives that part of the file.
static struct cursor read_section(struct cursor *in, struct cursor file)
{
	cursor_take(&file, cursor_u64(in));
	uint64_t size = cursor_u64(in);
	file.overrun |= in->overrun;
	return cursor_slice(&file, size);
}

// False if any is missing.
static bool read_features(struct perf_data *data, struct cursor bitmap, struct cursor file,
                          size_t table_at)
{
	struct cursor table = file;
	cursor_take(&table, table_at);
	bool is_whole = true;
	for (unsigned word = 0; word < FEATURE_WORDS; word++) {
		for (uint64_t bits = cursor_u64(&bitmap); bits; bits &= bits - 1) {
			struct cursor content = read_section(&table, file);
			if (content.overrun)
				is_whole = false;
			else
				perf_read_feature(data, 64 * word + (unsigned)__builtin_ctzll(bits),
				                  content);
		}
	}
	return is_whole;
}

static struct error *read_attrs(struct perf_data *data, struct cursor *header, struct cursor file)
{
	uint64_t entry_size = cursor_u64(header);
	struct cursor entries = read_section(header, file);
	if (entries.overrun)
		return error_new("%s, byte %zu: the perf.data is truncated before the end of its "
		                 "list of events",
		                 data->name, file.size);
	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || entries.size % entry_size)
		return error_new("%s, byte 16: impossible size %" PRIu64
		                 " of an event's description",
		                 data->name, entry_size);
	size_t id_bytes = 0;
	while (cursor_left(&entries)) {
		struct cursor attr = cursor_slice(&entries, entry_size - SECTION_SIZE);
		struct cursor ids = read_section(&entries, file);
		id_bytes += ids.size;
		if (ids.overrun || id_bytes > file.size)
			return error_new("%s: the ids of event %zu lie outside the file, which is "
			                 "truncated or damaged",
			                 data->name, data->attrs.list.count + 1);
		if (!perf_attrs_add(&data->attrs, attr, ids))
			return error_new("%s: more than %d events", data->name, MAX_PERF_ATTRS);
	}
	return NULL;
}

static struct error *read_file_header(struct perf_data *data, struct cursor header,
                                      struct cursor file, struct perf_part *part)
{
	TRY(read_attrs(data, &header, file));
	uint64_t start = cursor_u64(&header), size = cursor_u64(&header);
	cursor_take(&header, SECTION_SIZE);
	if (start < header.size)
		return error_new("%s, byte 40: its records cannot start at byte %" PRIu64,
		                 data->name, start);
	if (start > file.size)
		return error_new("%s, byte %zu: the perf.data is truncated before its first record",
		                 data->name, file.size);
	part->start = start;
	if (!size) {
		sink_warn(data->sink,
		          "%s: perf did not finish this file (it was killed, or is still running); "
		          "the last samples and the build ids are missing",
		          data->name);
	} else if (size > file.size - start) {
		part->missing_bytes = size - (file.size - start);
	} else {
		part->end = start + size;
		if (!read_features(data, header, file, part->end))
			sink_warn(data->sink,
			          "%s, byte %zu: the perf.data is truncated after its records; all "
			          "samples are there, but build ids or event names may be missing",
			          data->name, file.size);
	}
	return NULL;
}

struct error *perf_data_init(struct perf_data *data, const struct input_file *file,
                             struct event_sink *sink)
{
	*data = (struct perf_data){.name = file->name, .sink = sink};
	if (!perf_data_recognise(file->data, file->size))
		return error_new("%s: %s", file->name,
		                 file->size ? "not a perf.data" : "empty file");
	if (!memcmp(file->data, "PERFFILE", MAGIC_SIZE))
		return error_new(
			"%s: version 1 of perf.data, from before Linux 3.4, is not supported",
			file->name);
	struct cursor whole = {
		.data = file->data, .size = file->size, .big_endian = file->data[0] == '2'};
	struct cursor header = whole;
	cursor_take(&header, MAGIC_SIZE);
	uint64_t header_size = cursor_u64(&header);
	if (header.overrun || header_size > file->size)
		return error_new("%s, byte %zu: the perf.data is truncated inside its header",
		                 file->name, file->size);
	if (header_size != PIPE_HEADER_SIZE && header_size < FEATURELESS_HEADER_SIZE)
		return error_new("%s, byte 8: impossible header size %" PRIu64, file->name,
		                 header_size);
	header.size = header_size;
	struct perf_part part = {.file = file,
	                         .start = header_size,
	                         .end = file->size,
	                         .big_endian = whole.big_endian};
	if (header_size != PIPE_HEADER_SIZE)
		TRY(read_file_header(data, header, whole, &part));
	vec_push(&data->parts, part);
	return NULL;
}

void perf_data_add_part(struct perf_data *data, const struct input_file *file)
{
	vec_push(&data->parts, (struct perf_part){.file = file,
	                                          .end = file->size,
	                                          .big_endian = data->parts.items->big_endian});
}

void perf_data_deinit(struct perf_data *data)
{
	structure_reader_destroy(data->structure_reader);
	vec_deinit(&data->parts);
	perf_attrs_deinit(&data->attrs);
	perf_deferred_deinit(&data->deferred);
	arena_deinit(&data->arena);
	vec_deinit(&data->described_names);
	vec_deinit(&data->processes);
	id_map_deinit(&data->process_by_pid);
	vec_deinit(&data->dumps);
	vec_deinit(&data->injected);
	vec_deinit(&data->spool_files);
	vec_deinit(&data->spool_aliases);
	vec_deinit(&data->spool_interpreted);
	buffer_deinit(&data->spool_facts);
}
