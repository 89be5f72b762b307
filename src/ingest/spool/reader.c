#include "ingest/spool/reader.h"

#include "base/clock.h"
#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/perf/spool.h"
#include "ingest/logs/spool.h"
#include "ingest/residence.h"
#include "ingest/spool/jit_sources.h"
#include "ingest/spool/sample_backlog.h"
#include "ingest/spool/stashing.h"
#include "ingest/state.h"
#include "ingest/unwind/marks.h"
#include "ingest/unwind/stacks.h"

struct spool_reader {
	char *directory;
	struct growing_file file;
	struct perf_data data;
	struct ingest *ingest;
	struct jit_sources sources;
	struct sample_backlog backlog;
	struct stashing stashing;
	size_t aliases_read, lines_read;
	uint64_t watermark_ns;
};

struct spool_reader *spool_reader_create(const char *directory, const struct open_options *options)
{
	struct spool_reader *reader = xcalloc(1, sizeof(*reader));
	reader->directory = xstrdup(directory);
	reader->file.view.name =
		xasprintf("%s%s" SPOOL_DATA_NAME, directory, ends_with(directory, "/") ? "" : "/");
	reader->ingest = ingest_create(reader->file.view.name, options);
	ingest_mark_local(reader->ingest, directory);
	return reader;
}

void spool_reader_destroy(struct spool_reader *reader)
{
	if (!reader)
		return;
	perf_data_deinit(&reader->data);
	jit_sources_deinit(&reader->sources);
	sample_backlog_deinit(&reader->backlog);
	stashing_deinit(&reader->stashing);
	ingest_destroy(reader->ingest);
	free(reader->file.view.name);
	free(reader->directory);
	free(reader);
}

void spool_reader_destroy_at(struct spool_reader **reader)
{
	spool_reader_destroy(*reader);
}

static struct error *read_records(struct spool_reader *reader, bool is_last)
{
	struct perf_data *data = &reader->data;
	struct event_sink *sink = ingest_sink(reader->ingest);
	struct input_file mapping;
	TRY(growing_file_update(&reader->file, "perf.data", MAX_PERF_DATA_MIB, &mapping));
	if (mapping.data)
		sink->keep_file(sink, &mapping);
	if (!data->parts.count) {
		TRY(perf_data_init(data, &reader->file.view, sink));
		data->is_file_kept = true;
		reader->backlog.next = data->parts.items->start;
	}
	TRY(perf_data_read_growth(data, is_last));
	if (data->arch == ARCH_UNKNOWN)
		data->arch = ARCH_HOST;
	sink->machine(sink, data->arch);
	return NULL;
}

static void pass_on_notes(struct spool_reader *reader)
{
	struct perf_data *data = &reader->data;
	for (; reader->aliases_read < data->spool_aliases.count; reader->aliases_read++) {
		const struct perf_alias *alias = &data->spool_aliases.items[reader->aliases_read];
		ingest_alias_file(reader->ingest, alias->path, alias->alias);
	}
	ingest_take_facts(reader->ingest, &data->spool_facts);
	for (; reader->lines_read < data->spool_interpreted.count; reader->lines_read++) {
		const struct perf_interpreted *line =
			&data->spool_interpreted.items[reader->lines_read];
		marks_add_line(reader->ingest, line->pid, line->symbol, line->file, line->line);
	}
}

static struct error *read_all_but_samples(struct spool_reader *reader, enum jit_reading reading)
{
	TRY(read_records(reader, reading == READ_TO_THE_END));
	pass_on_notes(reader);
	reader->ingest->expects_more = reading == READ_DUMPS_SO_FAR;
	if (jit_sources_read(&reader->sources, &reader->data, reader->directory, reading) &&
	    ingest_place(reader->ingest))
		return NULL;
	return error_new("%s: a record came after the samples that it bears on were resolved",
	                 reader->data.name);
}

struct error *spool_reader_advance(struct spool_reader *reader, uint64_t lag_ns)
{
	TRY(read_all_but_samples(reader, READ_DUMPS_SO_FAR));
	uint64_t latest_ns = reader->data.clock.last_ns;
	reader->watermark_ns = latest_ns - MIN_OF(latest_ns, lag_ns);
	stashing_begin_round(&reader->stashing, reader->watermark_ns);
	return NULL;
}

size_t spool_reader_placed_items(const struct spool_reader *reader)
{
	return reader->ingest->bodies.count + reader->ingest->mappings.count;
}

bool spool_reader_work(struct spool_reader *reader, struct detail_stash *stash)
{
	return sample_backlog_work(&reader->backlog, &reader->data, reader->ingest,
	                           reader->watermark_ns) ||
	       stashing_work(&reader->stashing, reader->ingest, stash);
}

struct error *spool_reader_finish(struct spool_reader *reader, struct detail_stash *stash,
                                  struct profile **out)
{
	residence_release_all(reader->ingest);
	TRY(read_all_but_samples(reader, READ_TO_THE_END));
	sample_backlog_drain(&reader->backlog, &reader->data);
	stashing_drop_outdated(&reader->stashing, reader->ingest, stash);
	*out = ingest_finish(reader->ingest);
	reader->ingest = NULL;
	spool_logs_join(reader->directory, *out);
	return NULL;
}

struct error *spool_reader_snapshot(struct spool_reader *reader, const struct open_options *options,
                                    struct profile **out)
{
	TRY(read_all_but_samples(reader, READ_ALL_SO_FAR));
	sample_backlog_drain(&reader->backlog, &reader->data);
	*out = ingest_snapshot(reader->ingest, options);
	return NULL;
}
