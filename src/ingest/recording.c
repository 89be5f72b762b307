#include "ingest/recording.h"

#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/jit/file_name.h"
#include "formats/jit/jitdump.h"
#include "formats/jit/perf_map.h"
#include "formats/perf/spool.h"
#include "formats/reading.h"
#include "ingest/discover/jit_files.h"
#include "ingest/ingest.h"
#include "ingest/spool/reader.h"

#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#define THREADS_DATA_NAME "data"

struct recording {
	struct ingest *ingest;
	struct perf_data data;
	char *directory; // NULL for standard input.
	VEC(struct input_file) parts;
	struct subsample subsample;
};

char *recording_in_directory(const char *directory)
{
	static const char *const names[] = {SPOOL_DATA_NAME, THREADS_DATA_NAME};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		char *path = xasprintf("%s%s%s", directory, ends_with(directory, "/") ? "" : "/",
		                       names[i]);
		struct stat status;
		if (!stat(path, &status) && S_ISREG(status.st_mode))
			return path;
		free(path);
	}
	return NULL;
}

static void recording_deinit(struct recording *recording)
{
	perf_data_deinit(&recording->data);
	vec_each(part, &recording->parts)
		input_file_deinit(part);
	vec_deinit(&recording->parts);
	vec_deinit(&recording->subsample.samples);
	ingest_destroy(recording->ingest);
	free(recording->directory);
}

// `perf record --threads` writes the samples to data.0, data.1 and so on.
static struct error *add_other_parts(struct recording *recording, const char *path)
{
	struct perf_data *data = &recording->data;
	for (size_t number = 0; !strcmp(path_base_name(path), THREADS_DATA_NAME); number++) {
		AUTO_FREE char *part_path = xasprintf("%s.%zu", path, number);
		if (access(part_path, F_OK))
			break;
		struct input_file part;
		TRY(input_file_init_within(&part, part_path, "perf.data", MAX_PERF_DATA_MIB));
		// Not a part, but another recording.
		if (perf_data_recognise(part.data, part.size)) {
			input_file_deinit(&part);
			break;
		}
		vec_push(&recording->parts, part);
	}
	vec_each(part, &recording->parts)
		perf_data_add_part(data, part);
	if (data->has_other_parts && !recording->parts.count)
		return error_new(
			"%s: holds only the header of a 'perf record --threads' recording; "
			"name the whole directory, with its data.N files",
			data->name);
	return NULL;
}

static char *directory_of(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	return strcmp(path, "-") ? xstrdup(dirname(copy)) : NULL;
}

struct error *recording_open(struct input_file *file, const char *path,
                             const struct open_options *options, struct profile **out)
{
	CLEANUP(recording_deinit) struct recording recording = {.directory = directory_of(path)};
	if (!strcmp(path_base_name(path), SPOOL_DATA_NAME)) {
		AUTO_SPOOL_READER struct spool_reader *reader =
			spool_reader_create(recording.directory, options);
		return spool_reader_finish(reader, NULL, out);
	}
	recording.ingest = ingest_create(file->name, options);
	struct perf_data *data = &recording.data;
	struct event_sink *sink = ingest_sink(recording.ingest);
	TRY(perf_data_init(data, file, sink));
	TRY(add_other_parts(&recording, path));
	if (options && options->shows_only_hottest)
		data->subsample = &recording.subsample;
	TRY(perf_data_read_structure(data));
	jit_files_read(data, recording.directory, options);
	sink->setting(sink, "input", path_base_name(file->name));
	if (!data->sample_count)
		sink_warn(sink, "%s: the recording holds no samples", data->name);
	sink->machine(sink, data->arch);
	if (data->subsample)
		ingest_focus(recording.ingest, data->subsample);
	perf_data_read_samples(data);
	*out = ingest_finish(recording.ingest);
	recording.ingest = NULL;
	return NULL;
}

struct error *recording_open_jitdump(struct input_file *file, const struct open_options *options,
                                     struct profile **out)
{
	CLEANUP(jitdump_deinit) struct jitdump dump;
	TRY(jitdump_init(&dump, file));
	struct ingest *ingest = ingest_create(file->name, options);
	struct event_sink *sink = ingest_sink(ingest);
	sink->machine(sink, dump.arch);
	sink->setting(sink, "input", path_base_name(file->name));
	jitdump_emit(&dump, &(struct jitdump_binding){.pid = dump.pid}, sink);
	if (!dump.entries.count)
		sink_warn(sink, "%s: the jitdump describes no code", file->name);
	sink->keep_file(sink, file);
	*out = ingest_finish(ingest);
	return NULL;
}

struct error *recording_open_perf_map(struct input_file *file, const struct open_options *options,
                                      struct profile **out)
{
	TRY(input_check_lines(file, "perf map", MAX_CODE_ENTRIES));
	struct ingest *ingest = ingest_create(file->name, options);
	struct event_sink *sink = ingest_sink(ingest);
	sink->setting(sink, "input", path_base_name(file->name));
	struct perf_map_binding binding = {.pid = jit_file_name_parse(file->name).pid,
	                                   .is_pasted = true};
	perf_map_emit(file, &binding, sink);
	*out = ingest_finish(ingest);
	return NULL;
}
