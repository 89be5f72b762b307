// The records that a spool has beside perf's own.
#include "formats/perf/spool.h"

#include "formats/perf/reader.h"

static void read_setting(struct perf_data *data, struct cursor *in)
{
	const char *key = cursor_string(in), *value = cursor_string(in);
	if (in->overrun)
		return;
	if (!strcmp(key, "event"))
		data->next_event_name = arena_strdup(&data->arena, value);
	else
		data->sink->setting(data->sink, key, value);
}

static void read_warning(struct perf_data *data, struct cursor *in)
{
	const char *text = cursor_string(in);
	if (!in->overrun)
		data->sink->warning(data->sink, text);
}

static void read_memory(struct perf_data *data, struct cursor *in)
{
	struct memory_event memory = {.time_ns = cursor_u64(in)};
	memory.address = cursor_u64(in);
	memory.pid = cursor_u32(in);
	memory.size = cursor_u32(in);
	memory.bytes = cursor_take(in, memory.size);
	const struct input_file *file = data->parts.items->file;
	memory.is_in_kept_file =
		data->is_file_kept && (uintptr_t)memory.bytes - (uintptr_t)file->data < file->size;
	if (!in->overrun && memory.size && memory.address <= UINT64_MAX - memory.size)
		data->sink->memory(data->sink, &memory);
}

static void read_jit_file(struct perf_data *data, struct cursor *in)
{
	struct perf_mention file = {.time_ns = cursor_u64(in)};
	file.pid = cursor_u32(in);
	file.old_code_size = cursor_u32(in);
	file.path = arena_strdup(&data->arena, cursor_string(in));
	if (in->overrun)
		return;
	for (size_t i = 0; file.old_code_size && i < data->spool_files.count; i++)
		if (!strcmp(data->spool_files.items[i].path, file.path))
			data->spool_files.items[i] = file;
	vec_push(&data->spool_files, file);
}

static void read_alias(struct perf_data *data, struct cursor *in)
{
	struct perf_alias alias = {.path = arena_strdup(&data->arena, cursor_string(in))};
	alias.alias = arena_strdup(&data->arena, cursor_string(in));
	if (!in->overrun)
		vec_push(&data->spool_aliases, alias);
}

static void read_facts(struct perf_data *data, struct cursor *in)
{
	struct cursor piece = cursor_slice(in, cursor_u32(in));
	buffer_append(&data->spool_facts, piece.data, piece.size);
}

static void read_interpreted(struct perf_data *data, struct cursor *in)
{
	struct perf_interpreted line = {.pid = cursor_u32(in)};
	line.line = cursor_u32(in);
	line.symbol = arena_strdup(&data->arena, cursor_string(in));
	line.file = arena_strdup(&data->arena, cursor_string(in));
	if (!in->overrun)
		vec_push(&data->spool_interpreted, line);
}

bool spool_read_record(struct perf_data *data, struct perf_record *record)
{
	struct cursor *in = &record->body;
	switch (record->type) {
	case SPOOL_SETTING:
		read_setting(data, in);
		break;
	case SPOOL_WARNING:
		read_warning(data, in);
		break;
	case SPOOL_MEMORY:
		read_memory(data, in);
		break;
	case SPOOL_JIT_FILE:
		read_jit_file(data, in);
		break;
	case SPOOL_FILE_ALIAS:
		read_alias(data, in);
		break;
	case SPOOL_FACTS:
		read_facts(data, in);
		break;
	case SPOOL_INTERPRETED:
		read_interpreted(data, in);
		break;
	default:
		break;
	}
	return !in->overrun;
}
