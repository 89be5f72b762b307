// The first pass over a perf.data: processes, mappings and losses, and which events have samples.
#include "formats/perf/reader.h"

#include "base/text.h"
#include "formats/jit/file_name.h"
#include "formats/perf/throttle.h"
#include "formats/reading.h"
#include "model/builder/sample_log.h"
#include "model/names/mapping_path.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#define DELETED_SUFFIX " (deleted)"

enum {
	FILE_IDENTITY_SIZE = 24,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_FILTERED_NOT_LOST = 1 << 15,
	UPDATE_NAME = 2,
};

struct structure_reader {
	struct perf_data *data;
	struct perf_readings readings;
	struct perf_throttling throttling;
	uint32_t last_sampled_pid;
	uint64_t samples;
	// Since 6.0 perf ends with each event's total loss, which repeats the kernel's notices.
	uint64_t lost_in_notices, lost_in_totals, lost_by_hardware;
	size_t bad_records, first_bad_at;
	const char *first_bad_file;
};

static uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static struct perf_process *process_of(struct perf_data *data, uint32_t pid)
{
	uint32_t *slot = id_map_slot(&data->process_by_pid, pid);
	if (*slot == NO_ID) {
		*slot = (uint32_t)data->processes.count;
		vec_push(&data->processes, (struct perf_process){.pid = pid});
	}
	return &data->processes.items[*slot];
}

static uint64_t note_time(struct perf_clock *clock, uint64_t time_ns)
{
	if (time_ns && (!clock->first_ns || time_ns < clock->first_ns))
		clock->first_ns = time_ns;
	clock->last_ns = MAX_OF(clock->last_ns, time_ns);
	return time_ns;
}

static uint64_t record_time(struct perf_data *data, const struct perf_record *record)
{
	return note_time(&data->clock, perf_attrs_record_time(&data->attrs, record->body));
}

static void count_members(struct structure_reader *reader, struct perf_group_reading group)
{
	uint64_t counted;
	for (struct perf_attr *member;
	     (member = perf_next_member(reader->data, &reader->readings, &group, &counted));)
		member->is_counted_member |= counted > 0;
}

static bool count_sample(struct structure_reader *reader, struct cursor *body, uint16_t misc)
{
	struct perf_data *data = reader->data;
	struct perf_attr *attr = perf_attrs_of_sample(&data->attrs, *body);
	struct sample_event sample;
	if (!attr || !perf_read_sample_head(attr, body, &sample))
		return false;
	attr->samples++;
	attr->exact_samples += (misc & PERF_RECORD_MISC_EXACT_IP) != 0;
	note_time(&data->clock, sample.time_ns);
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (data->subsample && mode <= PERF_RECORD_MISC_USER)
		subsample_offer(
			data->subsample,
			(struct picked_sample){
				sample.ip, sample.time_ns,
				(double)sample_weight(&(struct sample){.period = sample.period}),
				.pid = sample.pid, .in_kernel = mode == PERF_RECORD_MISC_KERNEL});
	if (!reader->samples++ || sample.pid != reader->last_sampled_pid)
		process_of(data, sample.pid)->is_sampled = true;
	reader->last_sampled_pid = sample.pid;
	if (attr->sample_type & PERF_SAMPLE_READ)
		count_members(reader, perf_take_group_reading(attr, body, sample.tid));
	return true;
}

// True if the mapping is of a jitdump or of perf inject's making, rather than of code that ran.
static bool note_jit_file(struct perf_data *data, const struct mapping_event *mapping)
{
	if (!starts_with(path_base_name(mapping->path), "jit"))
		return false;
	char *path = arena_strdup(&data->arena, mapping->path);
	if (ends_with(path, DELETED_SUFFIX))
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
	struct perf_mention mention = {.pid = mapping->pid,
	                               .time_ns = mapping->time_ns,
	                               .path = path,
	                               .address = mapping->address,
	                               .size = mapping->size};
	enum jit_file_kind kind = jit_file_name_parse(path).kind;
	if (kind == JIT_FILE_DUMP)
		vec_push(&data->dumps, mention);
	else if (kind == JIT_FILE_INJECTED)
		vec_push(&data->injected, mention);
	return kind != JIT_FILE_NONE;
}

static bool read_mapping(struct perf_data *data, struct perf_record *record)
{
	struct cursor *in = &record->body;
	struct mapping_event mapping = {.time_ns = record_time(data, record)};
	mapping.pid = cursor_u32(in);
	cursor_u32(in);
	mapping.address = cursor_u64(in);
	mapping.size = cursor_u64(in);
	mapping.file_offset = cursor_u64(in);
	if (record->type == PERF_RECORD_MMAP2) {
		const uint8_t *identity = cursor_take(in, FILE_IDENTITY_SIZE);
		if (identity && record->misc & MISC_MMAP_BUILD_ID) {
			mapping.build_id.size = MIN_OF(identity[0], (uint8_t)MAX_BUILD_ID);
			memcpy(mapping.build_id.bytes, identity + 4, mapping.build_id.size);
		}
		cursor_u64(in);
	}
	mapping.path = cursor_string(in);
	if (in->overrun)
		return false;
	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_GUEST_KERNEL)
		return true;
	struct perf_process *process = process_of(data, mapping.pid);
	if (note_jit_file(data, &mapping) || record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return true;
	process->has_jit_memory |= mapping_is_anonymous(mapping.path) && *mapping.path == '/';
	mapping.size = MIN_OF(mapping.size, UINT64_MAX - mapping.address);
	data->sink->mapping(data->sink, &mapping);
	return true;
}

static void emit_task(struct perf_data *data, const struct task_event *task)
{
	struct perf_process *process = process_of(data, task->pid);
	if (task_starts_image(task) && (!process->start_ns || task->time_ns < process->start_ns))
		process->start_ns = task->time_ns;
	data->sink->task(data->sink, task);
}

static bool read_name(struct perf_data *data, struct perf_record *record)
{
	struct task_event task = {.change = record->misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXEC
	                                                                              : TASK_NAME,
	                          .time_ns = record_time(data, record)};
	task.pid = cursor_u32(&record->body);
	task.tid = cursor_u32(&record->body);
	task.name = cursor_string(&record->body);
	if (!record->body.overrun)
		emit_task(data, &task);
	return !record->body.overrun;
}

static bool read_fork_or_exit(struct perf_data *data, struct perf_record *record)
{
	struct cursor *in = &record->body;
	struct task_event task = {.change =
	                                  record->type == PERF_RECORD_FORK ? TASK_FORK : TASK_EXIT,
	                          .time_ns = record_time(data, record)};
	task.pid = cursor_u32(in);
	task.parent_pid = cursor_u32(in);
	task.tid = cursor_u32(in);
	task.parent_tid = cursor_u32(in);
	uint64_t own_time = cursor_u64(in);
	if (in->overrun)
		return false;
	// Its own time is used only if the other records have times too, in their sample_id
	// trailers. Otherwise it would sort after all of them.
	if (!task.time_ns && data->attrs.list.count && data->attrs.list.items->has_trailer &&
	    data->attrs.list.items->sample_type & PERF_SAMPLE_TIME && own_time != UINT64_MAX)
		task.time_ns = own_time;
	// perf makes up a fork for each process that was already running. It inherits nothing.
	bool is_made_up = task.change == TASK_FORK && task.pid != task.parent_pid &&
	                  (record->misc & PERF_RECORD_MISC_FORK_EXEC || !task.time_ns);
	if (!is_made_up)
		emit_task(data, &task);
	return true;
}

static bool read_loss(struct structure_reader *reader, struct perf_record *record)
{
	const struct perf_attrs *attrs = &reader->data->attrs;
	uint64_t *sum = &reader->lost_by_hardware;
	if (record->type == PERF_RECORD_LOST) {
		sum = &reader->lost_in_notices;
		cursor_u64(&record->body);
	} else if (record->misc & MISC_FILTERED_NOT_LOST) {
		return true;
	} else if (!perf_attrs_record_time(attrs, record->body)) {
		sum = &reader->lost_in_totals;
	}
	*sum = add_saturating(*sum, cursor_u64(&record->body));
	return !record->body.overrun;
}

static bool read_piped_attr(struct perf_data *data, struct cursor body)
{
	struct cursor head = body;
	cursor_u32(&head);
	uint32_t size = cursor_u32(&head);
	struct cursor attr = cursor_slice(&body, size ? size : PERF_ATTR_SIZE_VER0);
	if (!perf_attrs_add(&data->attrs, attr, body))
		return false;
	vec_last(&data->attrs.list)->name = data->next_event_name;
	data->next_event_name = NULL;
	return true;
}

static bool read_event_update(struct perf_data *data, struct cursor body)
{
	if (cursor_u64(&body) != UPDATE_NAME)
		return true;
	struct perf_attr *attr = perf_attrs_by_id(&data->attrs, cursor_u64(&body));
	const char *name = cursor_string(&body);
	if (attr && *name)
		attr->name = arena_strdup(&data->arena, name);
	return true;
}

static bool read_tsc_conversion(struct perf_data *data, struct cursor body)
{
	struct tsc_conversion tsc = {.shift = cursor_u64(&body)};
	tsc.multiplier = cursor_u64(&body);
	tsc.zero = cursor_u64(&body);
	if (body.overrun || tsc.shift >= 64)
		return false;
	tsc.cycles = cursor_u64(&body);
	uint64_t mask = cursor_u64(&body);
	cursor_u8(&body);
	tsc.mask = cursor_u8(&body) ? mask : 0;
	data->clock.tsc = tsc;
	return true;
}

static bool read_record(struct structure_reader *reader, struct perf_record *record)
{
	struct perf_data *data = reader->data;
	if (record->type == PERF_RECORD_SAMPLE)
		return count_sample(reader, &record->body, record->misc);
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return read_mapping(data, record);
	case PERF_RECORD_COMM:
		return read_name(data, record);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return read_fork_or_exit(data, record);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return read_loss(reader, record);
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return perf_throttling_add(&reader->throttling, data, record);
	case PERF_DEFERRED_RECORD:
		return perf_deferred_add(&data->deferred, record->body);
	case PERF_TOOL_ATTR:
		return read_piped_attr(data, record->body);
	case PERF_TOOL_BUILD_ID:
		perf_read_build_id(data, record->misc, record->body);
		return true;
	case PERF_TOOL_EVENT_UPDATE:
		return read_event_update(data, record->body);
	case PERF_TOOL_TIME_CONV:
		return read_tsc_conversion(data, record->body);
	case PERF_TOOL_FEATURE: {
		uint64_t feature = cursor_u64(&record->body);
		perf_read_feature(data, feature, record->body);
		return true;
	}
	default:
		return spool_read_record(data, record);
	}
}

static struct error *explain_end(struct perf_data *data, const struct perf_part *part,
                                 const struct perf_walk *walk)
{
	const char *name = part->file->name;
	size_t left = part->end - walk->record_start;
	if (walk->end == PERF_WALK_TOO_LARGE)
		return error_new("%s, byte %zu: its records decompress to more than %d times their "
		                 "size, which no recording does",
		                 name, walk->record_start, MAX_PERF_RATIO);
	if (walk->end == PERF_WALK_DAMAGED)
		sink_warn(data->sink,
		          "%s, byte %zu: the remaining %zu bytes are damaged or are not records; "
		          "any samples in them are missing",
		          name, walk->record_start, left);
	else if (walk->end == PERF_WALK_CUT || part->missing_bytes)
		sink_warn(data->sink,
		          "%s, byte %zu: the recording is truncated; its whole records were read, "
		          "and later samples are missing",
		          name, part->end);
	return NULL;
}

static struct error *read_part(struct structure_reader *reader, const struct perf_part *part,
                               bool is_whole)
{
	CLEANUP(perf_walk_deinit) struct perf_walk walk;
	perf_walk_init(&walk, part, "indexing");
	for (struct perf_record record; perf_walk_next(&walk, &record);) {
		if (!read_record(reader, &record) && !reader->bad_records++) {
			reader->first_bad_file = part->file->name;
			reader->first_bad_at = walk.record_start;
		}
	}
	reader->data->structure_end = walk.outer.pos;
	return is_whole ? explain_end(reader->data, part, &walk) : NULL;
}

static void report_losses(const struct structure_reader *reader)
{
	struct event_sink *sink = reader->data->sink;
	uint64_t lost = add_saturating(MAX_OF(reader->lost_in_notices, reader->lost_in_totals),
	                               reader->lost_by_hardware);
	if (lost)
		sink->loss(sink, MIN_OF(lost, (uint64_t)INT64_MAX));
	if (reader->bad_records)
		sink_warn(sink, "%s, byte %zu: skipped %zu malformed record%s, starting here",
		          reader->first_bad_file, reader->first_bad_at, reader->bad_records,
		          plural((int64_t)reader->bad_records));
}

static void describe_clock(struct perf_data *data)
{
	data->clock.has_times = data->clock.last_ns > 0;
	data->clock.is_monotonic = true;
	vec_each(attr, &data->attrs.list) {
		if (attr->samples) {
			data->clock.has_times &= !!(attr->sample_type & PERF_SAMPLE_TIME);
			data->clock.is_monotonic &= attr->is_monotonic;
		}
	}
}

static struct structure_reader *structure_reader_of(struct perf_data *data)
{
	if (!data->structure_reader) {
		data->structure_reader = xcalloc(1, sizeof(*data->structure_reader));
		data->structure_reader->data = data;
	}
	return data->structure_reader;
}

void structure_reader_destroy(struct structure_reader *reader)
{
	if (!reader)
		return;
	perf_readings_deinit(&reader->readings);
	perf_throttling_deinit(&reader->throttling);
	free(reader);
}

static struct error *sum_up(struct structure_reader *reader, bool is_last)
{
	struct perf_data *data = reader->data;
	if (!data->attrs.list.count)
		return error_new("%s: the perf.data describes no event; it is truncated or damaged",
		                 data->name);
	describe_clock(data);
	perf_announce_events(data);
	data->sample_count = reader->samples;
	if (is_last) {
		report_losses(reader);
		perf_throttling_report(&reader->throttling, data);
	}
	return NULL;
}

struct error *perf_data_read_structure(struct perf_data *data)
{
	struct structure_reader *reader = structure_reader_of(data);
	vec_each(part, &data->parts)
		TRY(read_part(reader, part, true));
	return sum_up(reader, true);
}

struct error *perf_data_read_growth(struct perf_data *data, bool is_last)
{
	struct structure_reader *reader = structure_reader_of(data);
	struct perf_part *part = data->parts.items;
	part->start = MAX_OF(part->start, data->structure_end);
	part->end = part->file->size;
	TRY(read_part(reader, part, is_last));
	return sum_up(reader, is_last);
}
