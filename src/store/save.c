#include "store/detail_stash.h"
#include "store/save_code.h"
#include "store/store.h"

static struct error *save_samples(struct row_writer *writer, struct profile *profile)
{
	AUTO_BUFFER struct buffer block = {0};
	for (size_t index = 0; profile_sample_block(profile, index, &block); index++)
		TRY(row_writer_add(writer, TABLE_SAMPLE_BLOCKS,
		                   &(struct span){block.data, block.size}, 1));
	return NULL;
}

static struct error *save_benchmarks(struct row_writer *writer, const struct benchmarks *all)
{
	TRY(row_writer_add(writer, TABLE_BENCHMARKS, all->list.items, all->list.count));
	TRY(row_writer_add(writer, TABLE_FORKS, all->forks.items, all->forks.count));
	TRY(row_writer_add(writer, TABLE_PHASES, all->phases.items, all->phases.count));
	TRY(row_writer_add(writer, TABLE_WORKERS, all->workers.items, all->workers.count));
	return NULL;
}

static struct error *save_summary(struct row_writer *writer, const struct profile *profile)
{
	TRY(row_writer_add(writer, TABLE_EVENTS, profile->events.items, profile->events.count));
	TRY(row_writer_add(writer, TABLE_THREADS, profile->threads.items, profile->threads.count));
	TRY(row_writer_add(writer, TABLE_SETTINGS, profile->settings.items,
	                   profile->settings.count));
	TRY(row_writer_add(writer, TABLE_WARNINGS, profile->warnings.items,
	                   profile->warnings.count));
	struct summary_row summary = {
		.written_by = "jitscope " JITSCOPE_RELEASE,
		.samples = profile->samples,
		.weight = profile->weight,
		.lost = profile->lost,
		.has_stacks = profile->has_stacks,
		.is_listing = profile->is_listing,
		.start_ns = profile->start_ns,
		.end_ns = profile->end_ns,
		.events = writer->row_counts[TABLE_EVENTS],
		.threads = writer->row_counts[TABLE_THREADS],
		.settings = writer->row_counts[TABLE_SETTINGS],
		.warnings = writer->row_counts[TABLE_WARNINGS],
		.functions = writer->row_counts[TABLE_FUNCTIONS],
		.compilations = writer->row_counts[TABLE_COMPILATIONS],
		.decisions = writer->row_counts[TABLE_DECISIONS],
		.frames = (uint32_t)profile->frames.count,
		.sample_blocks = writer->row_counts[TABLE_SAMPLE_BLOCKS],
		.benchmarks = writer->row_counts[TABLE_BENCHMARKS],
		.forks = writer->row_counts[TABLE_FORKS],
		.phases = writer->row_counts[TABLE_PHASES],
		.workers = writer->row_counts[TABLE_WORKERS],
	};
	return row_writer_add(writer, TABLE_PROFILE, &summary, 1);
}

static struct error *save(struct profile *profile, const char *path, bool keeps_old,
                          struct detail_stash *stash)
{
	CLEANUP(row_writer_deinit) struct row_writer writer = {0};
	TRY(row_writer_init(&writer, path, profile->compilation_count));
	if (keeps_old)
		TRY(output_file_keep_old(&writer.file));
	TRY(save_code(&writer, profile, stash));
	TRY(save_samples(&writer, profile));
	profile_load_decisions(profile);
	TRY(row_writer_add(&writer, TABLE_DECISIONS, profile->decisions.items,
	                   profile->decisions.count));
	TRY(save_benchmarks(&writer, &profile->benchmarks));
	// Last, since fetching can add warnings.
	TRY(save_summary(&writer, profile));
	TRY(profile_check(profile));
	return row_writer_commit(&writer);
}

struct error *store_save(struct profile *profile, const char *path)
{
	return save(profile, path, false, NULL);
}

struct error *store_save_keeping_old(struct profile *profile, const char *path)
{
	return save(profile, path, true, NULL);
}

struct error *store_save_recording(struct profile *profile, const char *path)
{
	struct detail_stash *stash = detail_stash_create(NULL);
	struct error *err = store_save_stashed(profile, path, stash);
	detail_stash_destroy(stash);
	return err;
}

struct error *store_save_stashed(struct profile *profile, const char *path,
                                 struct detail_stash *stash)
{
	return save(profile, path, true, stash);
}
