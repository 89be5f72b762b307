// A saved profile as a source, which fetches and validates each part on first use.
#include "base/text.h"
#include "model/profile_source.h"
#include "model/redact.h"
#include "model/subset/subset.h"
#include "store/code_row.h"
#include "store/row_reader.h"
#include "store/store.h"
#include "store/validate.h"

enum {
	FUNCTIONS_PER_PAGE = 32
};

struct stored_source {
	struct profile_source source;
	struct row_reader reader;
	struct blob_codec codec;
	// The block of details that the codec holds, and its id or NO_ID.
	struct open_details details;
	uint32_t detail_block;
	uint32_t decision_count, frame_count, sample_block_count;
	int64_t function_samples; // Of those fetched so far.
};

static struct stored_source *stored(const struct profile *profile)
{
	return (struct stored_source *)profile->source;
}

static struct error *blame(const struct profile *profile, enum table table, uint32_t id,
                           struct error *cause)
{
	return row_reader_blame(&stored(profile)->reader, table, id, cause);
}

static struct error *copy_rows(struct profile *profile, enum table table, uint32_t first,
                               uint32_t count, void *records)
{
	return row_reader_copy(&stored(profile)->reader, table, first, count, &profile->strings,
	                       records);
}

#define COPY_TABLE(profile, table, vec, rows) \
	({ \
		vec_reserve((vec), (rows)); \
		struct error *copy_error = copy_rows((profile), (table), 0, (rows), (vec)->items); \
		(vec)->count = copy_error ? 0 : (rows); \
		copy_error; \
	})

// Rows enter the profile only once they have passed every check.
static struct error *publish_function(struct profile *profile, uint32_t id,
                                      const struct function *function)
{
	uint32_t first = function->first_compilation, count = function->compilation_count;
	AUTO_FREE struct compilation *compilations = xcalloc(count, sizeof(*compilations));
	TRY(copy_rows(profile, TABLE_COMPILATIONS, first, count, compilations));
	TRY(blame(profile, TABLE_FUNCTIONS, id,
	          validate_compilations(profile, id, function, compilations)));
	for (uint32_t i = 0; i < count; i++) {
		compilations[i].origin = first + i;
		profile->compilations[first + i] = compilations[i];
	}
	profile->functions[id] = *function;
	return NULL;
}

// Fetches from `id` to the end of its page, or to the next function that is there already.
static struct error *load_function(struct profile *profile, uint32_t id)
{
	TRY(profile_check(profile));
	do {
		const struct function *previous = id && profile->functions[id - 1].id.name
		                                          ? &profile->functions[id - 1]
		                                          : NULL;
		struct function function = {0};
		TRY(copy_rows(profile, TABLE_FUNCTIONS, id, 1, &function));
		TRY(blame(profile, TABLE_FUNCTIONS, id,
		          validate_function(profile, id, &function, previous,
		                            &stored(profile)->function_samples)));
		TRY(publish_function(profile, id, &function));
	} while (++id % FUNCTIONS_PER_PAGE && id < profile->function_count &&
	         !profile->functions[id].id.name);
	return NULL;
}

static struct error *peek_name(struct profile *profile, uint32_t id, const char **name)
{
	struct function row = {0};
	TRY(row_reader_borrow(&stored(profile)->reader, TABLE_FUNCTIONS, id, &row));
	*name = row.id.name;
	return NULL;
}

static struct error *load_compilation(struct profile *profile, uint32_t id)
{
	TRY(profile_check(profile));
	struct compilation row = {0};
	TRY(row_reader_borrow(&stored(profile)->reader, TABLE_COMPILATIONS, id, &row));
	if (row.function < profile->function_count && !profile->functions[row.function].id.name)
		TRY(load_function(profile, row.function));
	if (!profile->compilations[id].symbol)
		return blame(profile, TABLE_COMPILATIONS, id, error_new("it has no function"));
	return NULL;
}

static struct error *open_detail_block(struct profile *profile, uint32_t id)
{
	struct stored_source *store = stored(profile);
	if (store->detail_block == id && id != NO_ID)
		return NULL;
	store->detail_block = NO_ID;
	struct detail_block block = {0};
	TRY(row_reader_borrow(&store->reader, TABLE_DETAIL_BLOCKS, id, &block));
	store->details.owners = (struct cursor){block.owners.data, block.owners.size};
	TRY(blame(profile, TABLE_DETAIL_BLOCKS, id,
	          blob_open(&store->codec, block.data, &store->details.entries)));
	store->detail_block = id;
	return NULL;
}

static struct error *load_code(struct profile *profile, uint32_t id, struct code *code)
{
	const struct compilation *compilation = profile_compilation(profile, id);
	TRY(profile_check(profile));
	struct code_row row = {0};
	TRY(row_reader_borrow(&stored(profile)->reader, TABLE_CODE, id, &row));
	TRY(open_detail_block(profile, row.state.detail_block));
	struct error *cause =
		code_row_decode(&row, stored(profile)->reader.format, stored(profile)->details, id,
	                        compilation->size, code);
	return blame(profile, TABLE_CODE, id,
	             cause ? cause : validate_code(profile, compilation, code));
}

static struct error *append_frames(struct profile *profile, struct span blob, size_t *capacity)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct frame_table *frames = &profile->frames;
	struct cursor content;
	void *records;
	size_t count;
	stored(profile)->detail_block = NO_ID;
	TRY(blob_open(&stored(profile)->codec, blob, &content));
	TRY(unpack_records(&content, frame_layout(), stored(profile)->reader.format, &arena,
	                   &records, &count));
	if (count != MIN_OF(stored(profile)->frame_count - frames->count, FRAMES_PER_BLOCK))
		return error_new("wrong number of frames");
	if (frames->count + count > *capacity)
		frames->items = vec_grown(frames->items, capacity, frames->count + count,
		                          sizeof(struct frame));
	memcpy(frames->items + frames->count, records, count * sizeof(struct frame));
	frames->count += count;
	return NULL;
}

static struct error *load_frames(struct profile *profile)
{
	size_t capacity = 0;
	for (uint32_t id = 0; profile->frames.count < stored(profile)->frame_count; id++) {
		struct span blob = {0};
		TRY(row_reader_borrow(&stored(profile)->reader, TABLE_FRAME_BLOCKS, id, &blob));
		TRY(blame(profile, TABLE_FRAME_BLOCKS, id,
		          append_frames(profile, blob, &capacity)));
	}
	// The frames refer to nearly every compilation, and fetching those in order is fastest.
	for (uint32_t id = 0; id < profile->function_count; id++)
		profile_function(profile, id);
	TRY(blame(profile, TABLE_FRAME_BLOCKS, NO_ID, validate_frames(profile)));
	return profile_check(profile);
}

static struct error *load_decisions(struct profile *profile)
{
	TRY(COPY_TABLE(profile, TABLE_DECISIONS, &profile->decisions,
	               stored(profile)->decision_count));
	for (uint32_t id = 0; id < profile->decisions.count; id++)
		TRY(blame(profile, TABLE_DECISIONS, id,
		          validate_decision(profile, &profile->decisions.items[id])));
	return profile_check(profile);
}

static struct error *load_sample_block(struct profile *profile, size_t index, struct buffer *out)
{
	if (index >= stored(profile)->sample_block_count)
		return NULL;
	struct span blob = {0};
	TRY(row_reader_borrow(&stored(profile)->reader, TABLE_SAMPLE_BLOCKS, (uint32_t)index,
	                      &blob));
	buffer_append(out, blob.data, blob.size);
	return NULL;
}

static void destroy(struct profile_source *source)
{
	struct stored_source *store = (struct stored_source *)source;
	row_reader_deinit(&store->reader);
	blob_codec_deinit(&store->codec);
	free(store);
}

// Format 1 stored whole command lines and variables, so they are redacted on opening.
static void redact_settings(struct profile *profile)
{
	size_t count = 0;
	vec_each(setting, &profile->settings) {
		AUTO_FREE char *kept = redact_setting(setting->key, setting->value);
		if (kept)
			profile->settings.items[count++] =
				(struct setting){setting->key, profile_intern(profile, kept)};
	}
	profile->settings.count = count;
}

static struct error *load_benchmarks(struct profile *profile, const struct summary_row *summary)
{
	struct benchmarks *all = &profile->benchmarks;
	TRY(COPY_TABLE(profile, TABLE_BENCHMARKS, &all->list, summary->benchmarks));
	TRY(COPY_TABLE(profile, TABLE_FORKS, &all->forks, summary->forks));
	TRY(COPY_TABLE(profile, TABLE_PHASES, &all->phases, summary->phases));
	TRY(COPY_TABLE(profile, TABLE_WORKERS, &all->workers, summary->workers));
	return blame(profile, TABLE_BENCHMARKS, NO_ID, validate_benchmarks(all));
}

static struct error *load_summary(struct profile *profile)
{
	struct stored_source *store = stored(profile);
	struct summary_row summary = {0};
	TRY(row_reader_borrow(&store->reader, TABLE_PROFILE, 0, &summary));
	TRY(blame(profile, TABLE_PROFILE, 0, validate_summary(&summary, store->reader.file.size)));
	profile->samples = summary.samples;
	profile->weight = summary.weight;
	profile->lost = summary.lost;
	profile->has_stacks = summary.has_stacks;
	profile->is_listing = summary.is_listing;
	profile->start_ns = summary.start_ns;
	profile->end_ns = summary.end_ns;
	store->decision_count = summary.decisions;
	store->frame_count = summary.frames;
	store->sample_block_count = summary.sample_blocks;
	profile_allocate(profile, summary.functions, summary.compilations);
	TRY(COPY_TABLE(profile, TABLE_EVENTS, &profile->events, summary.events));
	TRY(COPY_TABLE(profile, TABLE_THREADS, &profile->threads, summary.threads));
	TRY(COPY_TABLE(profile, TABLE_SETTINGS, &profile->settings, summary.settings));
	redact_settings(profile);
	TRY(COPY_TABLE(profile, TABLE_WARNINGS, &profile->warnings, summary.warnings));
	TRY(load_benchmarks(profile, &summary));
	return blame(profile, TABLE_PROFILE, 0, validate_threads_and_events(profile));
}

// Format 1 has each sample's period but no weights, and its functions are ranked by count.
static struct error *upgrade_format_1(struct profile **profile)
{
	// Drops the old warning that events are added together, which is no longer true.
	size_t kept = 0;
	vec_each(warning, &(*profile)->warnings)
		if (!ends_with(*warning, "are added together; --event picks one") &&
		    !ends_with(*warning, "their samples count alike here"))
			(*profile)->warnings.items[kept++] = *warning;
	(*profile)->warnings.count = kept;
	return profile_recount(profile);
}

struct error *store_open(struct input_file *file, struct profile **out)
{
	struct stored_source *store = xcalloc(1, sizeof(*store));
	store->source = (struct profile_source){
		.load_function = load_function,
		.load_compilation = load_compilation,
		.peek_name = peek_name,
		.load_code = load_code,
		.load_frames = load_frames,
		.load_decisions = load_decisions,
		.load_sample_block = load_sample_block,
		.destroy = destroy,
	};
	store->detail_block = NO_ID;
	AUTO_PROFILE struct profile *profile = profile_create(file->name);
	profile->source = &store->source;
	TRY(row_reader_init(&store->reader, file));
	TRY(load_summary(profile));
	if (store->reader.format == 1)
		TRY(upgrade_format_1(&profile));
	*out = profile;
	profile = NULL;
	return NULL;
}
