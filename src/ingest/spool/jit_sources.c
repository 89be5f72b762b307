#include "ingest/spool/jit_sources.h"

#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/jit/jitdump.h"
#include "formats/jit/perf_map.h"
#include "formats/reading.h"
#include "ingest/discover/clock.h"

#include <inttypes.h>

struct jit_source {
	struct growing_file file;
	size_t mention_number; // Of the first record in the spool that names it.
	size_t consumed;
	// How its first piece was read, which must hold for the rest.
	uint32_t old_code_size;
	enum jitdump_clock clock;
	bool has_biased_lines, has_unbiased_lines;
};

// Mentions can be corrected, so each reading goes through them all.
static struct jit_source *source_for(struct jit_sources *sources, const char *directory,
                                     const struct perf_mention *mention, size_t number)
{
	if (strchr(mention->path, '/'))
		return NULL;
	AUTO_FREE char *key = xasprintf("%" PRIu32 "/%s", mention->pid, mention->path);
	uint32_t *id = string_map_slot(&sources->by_name, key, strlen(key));
	if (*id == NO_ID) {
		*id = (uint32_t)sources->all.count;
		vec_push(&sources->all,
		         (struct jit_source){.file.view.name =
		                                     xasprintf("%s/%s", directory, mention->path),
		                             .mention_number = number});
	}
	struct jit_source *source = &sources->all.items[*id];
	return source->mention_number == number ? source : NULL;
}

static struct clock_verdict judge(const struct perf_data *data, const struct jitdump *dump,
                                  const struct perf_mention *mention)
{
	struct perf_clock clock = data->clock;
	// A runtime may answer an attach long after the last sample.
	if (mention->old_code_size)
		clock.last_ns = MAX_OF(clock.last_ns, mention->time_ns);
	uint32_t process = id_map_get(&data->process_by_pid, mention->pid);
	return jit_clock_judge(dump, &clock,
	                       process == NO_ID ? 0 : data->processes.items[process].start_ns);
}

// Whether the line tables so far were read as the whole file needs them to be.
static bool keep_line_bias(struct jit_source *source, struct jitdump *dump)
{
	source->has_unbiased_lines |= !dump->line_bias;
	if (source->has_unbiased_lines)
		dump->line_bias = 0;
	vec_each(entry, &dump->entries)
		source->has_biased_lines |=
			entry->lines && !entry->has_inline_table && dump->line_bias;
	return !source->has_biased_lines || !source->has_unbiased_lines;
}

static bool read_dump(struct jit_source *source, const struct perf_mention *mention,
                      struct perf_data *data, enum jit_reading reading)
{
	const struct input_file *file = &source->file.view;
	bool is_last = reading == READ_TO_THE_END;
	CLEANUP(jitdump_deinit) struct jitdump dump;
	struct error *err = jitdump_init_piece(&dump, file, source->consumed, is_last);
	if (err) {
		is_last ? sink_warn_error(data->sink, err) : error_destroy(err);
		return true;
	}
	if (!is_last && !dump.entries.count)
		return true;
	jitdump_mark_old_code(&dump, file->data + MIN_OF(mention->old_code_size, file->size));
	if (!source->consumed) {
		struct clock_verdict verdict = judge(data, &dump, mention);
		if (verdict.remark && reading == READ_DUMPS_SO_FAR)
			return true;
		if (verdict.remark && data->sample_count)
			sink_warn(data->sink, "%s: %s", file->name, verdict.remark);
		source->clock = verdict.clock;
		source->old_code_size = mention->old_code_size;
	}
	if (!keep_line_bias(source, &dump))
		return false;
	jitdump_emit(&dump,
	             &(struct jitdump_binding){.pid = mention->pid,
	                                       .clock = source->clock,
	                                       .tsc = data->clock.tsc,
	                                       .other_pids = &data->process_by_pid},
	             data->sink);
	source->consumed = dump.entries_end;
	return true;
}

static void read_map(struct jit_source *source, uint32_t pid, struct perf_data *data, bool is_last)
{
	const struct input_file *file = &source->file.view;
	const uint8_t *start = file->data + source->consumed;
	size_t size = file->size - source->consumed;
	const uint8_t *last_line_end = is_last ? NULL : memrchr(start, '\n', size);
	if (!is_last)
		size = last_line_end ? (size_t)(last_line_end + 1 - start) : 0;
	if (!size)
		return;
	struct input_file lines = {xstrdup(file->name), memcpy(xmalloc(size), start, size), size};
	perf_map_emit(&lines, &(struct perf_map_binding){.pid = pid, .arch = data->arch},
	              data->sink);
	source->consumed += size;
}

static bool read_source(struct jit_source *source, const struct perf_mention *mention,
                        struct perf_data *data, enum jit_reading reading)
{
	const struct input_file *file = &source->file.view;
	bool is_last = reading == READ_TO_THE_END, is_named_map = ends_with(file->name, ".map");
	if (source->consumed && !is_named_map && source->old_code_size != mention->old_code_size)
		return false;
	size_t size_before = file->size;
	struct input_file mapping;
	struct error *err =
		growing_file_update(&source->file, is_named_map ? "perf map" : "jitdump",
	                            is_named_map ? MAX_PERF_MAP_MIB : MAX_JITDUMP_MIB, &mapping);
	if (mapping.data)
		data->sink->keep_file(data->sink, &mapping);
	if (err) {
		is_last ? sink_warn_error(data->sink, err) : error_destroy(err);
		return !source->consumed;
	}
	if (!is_last && file->size == size_before)
		return true;
	// A spool's files may have any name.
	if (ends_with(file->name, ".dump") || jitdump_recognise(file->data, file->size))
		return read_dump(source, mention, data, reading);
	if (reading != READ_DUMPS_SO_FAR && file->size)
		read_map(source, mention->pid, data, is_last);
	return true;
}

bool jit_sources_read(struct jit_sources *sources, struct perf_data *data, const char *directory,
                      enum jit_reading reading)
{
	for (size_t i = 0; i < data->spool_files.count; i++) {
		const struct perf_mention *mention = &data->spool_files.items[i];
		struct jit_source *source = source_for(sources, directory, mention, i);
		if (source && !read_source(source, mention, data, reading))
			return false;
	}
	return true;
}

void jit_sources_deinit(struct jit_sources *sources)
{
	vec_each(source, &sources->all)
		free(source->file.view.name);
	vec_deinit(&sources->all);
	string_map_deinit(&sources->by_name);
}
