// Writes pprof's profile.proto. All tiers of a function share one entry, and each sample has the
// tier of its innermost frame as a label.

#include "base/text.h"
#include "export/export.h"
#include "export/per_op.h"
#include "export/places.h"
#include "export/string_table.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER
};
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILE
};

#define COST_TYPE "time_per_million_ops"
#define EXTRA_COST_TYPE "extra_per_million_ops"

// The samples of one stack and thread.
struct sample_group {
	uint32_t frame, thread;
	uint64_t samples, weight;
};

struct pprof {
	struct profile *profile;
	struct places places;
	struct string_table strings;
	struct string_map group_by_key;
	VEC(struct sample_group) groups;
	struct buffer out, message, inner;
};

static void pprof_deinit(struct pprof *pprof)
{
	places_deinit(&pprof->places);
	string_table_deinit(&pprof->strings);
	string_map_deinit(&pprof->group_by_key);
	vec_deinit(&pprof->groups);
	buffer_deinit(&pprof->out);
	buffer_deinit(&pprof->message);
	buffer_deinit(&pprof->inner);
}

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
	buffer_varint(out, field << 3);
	buffer_varint(out, value);
}

// Empties `content` for the next use.
static void put_bytes(struct buffer *out, unsigned field, struct buffer *content)
{
	buffer_varint(out, field << 3 | 2);
	buffer_varint(out, content->size);
	buffer_append(out, content->data, content->size);
	buffer_truncate(content, 0);
}

static void put_text(struct pprof *pprof, struct buffer *out, unsigned field, const char *text)
{
	if (text)
		put_number(out, field, string_table_add(&pprof->strings, text));
}

static void add_to_group(const struct sample *sample, void *context)
{
	struct pprof *pprof = context;
	const uint32_t key[] = {sample->frame, sample->thread};
	uint32_t *slot = string_map_slot(&pprof->group_by_key, key, sizeof(key));
	if (*slot == NO_ID) {
		*slot = (uint32_t)pprof->groups.count;
		vec_push(&pprof->groups, (struct sample_group){sample->frame, sample->thread});
	}
	pprof->groups.items[*slot].samples++;
	pprof->groups.items[*slot].weight += (uint64_t)sample_weight(sample);
}

static void write_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
	put_text(pprof, &pprof->message, TYPE_NAME, name);
	put_text(pprof, &pprof->message, TYPE_UNIT, unit);
	put_bytes(&pprof->out, PROFILE_SAMPLE_TYPE, &pprof->message);
}

// Counts are the default only where they give the same shares as weights do.
static bool weighs_evenly(const struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	vec_each(group, &pprof->groups)
		if ((__int128)group->weight * profile->samples !=
		    (__int128)group->samples * profile->weight)
			return false;
	return true;
}

static void write_sample_types(struct pprof *pprof, bool per_op)
{
	// A hybrid processor has the event under a name for each kind of core.
	AUTO_BUFFER struct buffer events = {0};
	vec_each(event, &pprof->profile->events)
		if (event->samples)
			buffer_printf(&events, "%s%s", events.size ? "+" : "",
			              event->name ?: "events");
	const char *name = buffer_text(&events);
	bool is_time = starts_with(name, "cpu-clock") || starts_with(name, "task-clock");
	name = is_time ? "cpu" : name;
	write_sample_type(pprof, "samples", "count");
	write_sample_type(pprof, name, is_time ? "nanoseconds" : "count");
	if (profile_has_costs(pprof->profile)) {
		write_sample_type(pprof, COST_TYPE, "nanoseconds");
		write_sample_type(pprof, EXTRA_COST_TYPE, "nanoseconds");
	}
	put_text(pprof, &pprof->out, PROFILE_DEFAULT_TYPE,
	         per_op                 ? COST_TYPE
	         : weighs_evenly(pprof) ? "samples"
	                                : name);
}

// Writes a label with either a text or a number, or nothing if there is neither.
static void write_label(struct pprof *pprof, const char *key, const char *text, uint32_t number)
{
	if (!text && !number)
		return;
	put_text(pprof, &pprof->inner, LABEL_KEY, key);
	put_text(pprof, &pprof->inner, LABEL_TEXT, text);
	if (!text)
		put_number(&pprof->inner, LABEL_NUMBER, number);
	put_bytes(&pprof->message, SAMPLE_LABEL, &pprof->inner);
}

static void write_sample(struct pprof *pprof, const struct sample_group *group)
{
	struct profile *profile = pprof->profile;
	const struct frame *frames = profile_frames(profile)->items;
	for (uint32_t id = group->frame; id != NO_ID; id = frames[id].parent)
		buffer_varint(&pprof->inner, pprof->places.of_frame[id] + 1);
	put_bytes(&pprof->message, SAMPLE_LOCATIONS, &pprof->inner);
	buffer_varint(&pprof->inner, group->samples);
	buffer_varint(&pprof->inner, group->weight);
	if (profile_has_costs(profile)) {
		struct cost cost = cost_on_thread(profile, group->thread, (int64_t)group->weight);
		buffer_varint(&pprof->inner, (uint64_t)ns_per_million_ops(cost.ns_per_op));
		buffer_varint(&pprof->inner, (uint64_t)ns_per_million_ops(cost.extra_ns_per_op));
	}
	put_bytes(&pprof->message, SAMPLE_VALUES, &pprof->inner);

	const struct compilation *leaf =
		profile_compilation(profile, frames[group->frame].compilation);
	const struct thread *thread = &profile->threads.items[group->thread];
	write_label(pprof, "tier", leaf->tier, 0);
	write_label(pprof, "runtime",
	            runtime_name(profile_function(profile, leaf->function)->id.runtime), 0);
	write_label(pprof, "compilation", NULL, leaf->index);
	write_label(pprof, "thread", thread->name, 0);
	write_label(pprof, "pid", NULL, thread->pid);
	write_label(pprof, "tid", NULL, thread->tid);
	put_bytes(&pprof->out, PROFILE_SAMPLE, &pprof->message);
}

static void write_function(struct pprof *pprof, uint32_t id)
{
	struct function_name function = written_name(&pprof->places.written, id);
	AUTO_BUFFER struct buffer name = {0};
	append_export_name(&name, &function);
	put_number(&pprof->message, FUNCTION_ID, id + 1);
	put_text(pprof, &pprof->message, FUNCTION_NAME, buffer_text(&name));
	// pprof rewrites a name that equals its system name, dropping whatever is in brackets.
	buffer_puts(&name, function.signature ?: "()");
	put_text(pprof, &pprof->message, FUNCTION_SYSTEM_NAME, buffer_text(&name));
	put_text(pprof, &pprof->message, FUNCTION_FILE, pprof->places.files[id] ?: function.module);
	put_bytes(&pprof->out, PROFILE_FUNCTION, &pprof->message);
}

static void write_locations(struct pprof *pprof)
{
	struct profile *profile = pprof->profile;
	const struct written *written = &pprof->places.written;
	vec_each(place, &pprof->places.all) {
		const struct compilation *compilation =
			profile_compilation(profile, place->compilation);
		put_number(&pprof->message, LOCATION_ID,
		           (uint64_t)(place - pprof->places.all.items) + 1);
		put_number(&pprof->message, LOCATION_MAPPING, 1);
		put_number(&pprof->message, LOCATION_ADDRESS, compilation->address + place->offset);
		// A location lists its inlined functions first, and the compiled one last.
		for (uint32_t depth = written->sites.items[place->site].frame_count; depth--;) {
			const struct written_frame *frame =
				&site_frames(written, place->site)[depth];
			put_number(&pprof->inner, LINE_FUNCTION, frame->function + 1);
			put_number(&pprof->inner, LINE_NUMBER,
			           line_in_own_file(&pprof->places, frame));
			put_bytes(&pprof->message, LOCATION_LINE, &pprof->inner);
		}
		put_bytes(&pprof->out, PROFILE_LOCATION, &pprof->message);
	}
	for (uint32_t id = 0; id < written_count(written); id++)
		write_function(pprof, id);

	// One mapping that says its names are known keeps pprof from looking for binaries.
	put_number(&pprof->message, MAPPING_ID, 1);
	put_number(&pprof->message, MAPPING_LIMIT, UINT64_MAX);
	put_text(pprof, &pprof->message, MAPPING_FILE, "[jitscope]");
	put_number(&pprof->message, MAPPING_HAS_FUNCTIONS, 1);
	put_bytes(&pprof->out, PROFILE_MAPPING, &pprof->message);
}

// A function, a location and a sample of its own make the costs add up to the harness's figure.
static void write_time_off_cpu(struct pprof *pprof)
{
	uint64_t function = written_count(&pprof->places.written) + 1;
	put_number(&pprof->message, FUNCTION_ID, function);
	put_text(pprof, &pprof->message, FUNCTION_NAME, OFF_CPU_FRAME);
	put_bytes(&pprof->out, PROFILE_FUNCTION, &pprof->message);

	uint64_t location = pprof->places.all.count + 1;
	put_number(&pprof->message, LOCATION_ID, location);
	put_number(&pprof->message, LOCATION_MAPPING, 1);
	put_number(&pprof->inner, LINE_FUNCTION, function);
	put_bytes(&pprof->message, LOCATION_LINE, &pprof->inner);
	put_bytes(&pprof->out, PROFILE_LOCATION, &pprof->message);

	buffer_varint(&pprof->inner, location);
	put_bytes(&pprof->message, SAMPLE_LOCATIONS, &pprof->inner);
	const int64_t values[] = {0, 0, off_cpu_per_million_ops(pprof->profile), 0};
	for (size_t i = 0; i < COUNT_OF(values); i++)
		buffer_varint(&pprof->inner, (uint64_t)values[i]);
	put_bytes(&pprof->message, SAMPLE_VALUES, &pprof->inner);
	put_bytes(&pprof->out, PROFILE_SAMPLE, &pprof->message);
}

static struct error *gzip(const struct buffer *plain, struct buffer *out)
{
	enum {
		GZIP_WINDOW = 15 + 16,
		MEMORY_LEVEL = 8,
		LARGEST_MESSAGE = INT32_MAX
	};
	if (plain->size > LARGEST_MESSAGE)
		return error_new("too large for pprof's format; narrow it with --time or --thread");
	z_stream stream = {.next_in = (const Bytef *)plain->data, .avail_in = (uInt)plain->size};
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
	                 Z_DEFAULT_STRATEGY) != Z_OK)
		exit_out_of_memory();
	stream.avail_out = (uInt)deflateBound(&stream, plain->size);
	stream.next_out = buffer_extend(out, stream.avail_out);
	int status = deflate(&stream, Z_FINISH);
	buffer_truncate(out, out->size - stream.avail_out);
	deflateEnd(&stream);
	return status == Z_STREAM_END ? NULL : error_new("cannot compress the export");
}

struct error *export_pprof(struct profile *profile, struct export_options options,
                           struct buffer *out)
{
	CLEANUP(pprof_deinit) struct pprof pprof = {.profile = profile};
	TRY(places_init(&pprof.places, profile));
	if (options.per_op)
		TRY(require_costs(profile));
	profile_each_sample(profile, add_to_group, &pprof);
	TRY(profile_check(profile));

	string_table_add(&pprof.strings, "");
	write_sample_types(&pprof, options.per_op);
	vec_each(group, &pprof.groups)
		write_sample(&pprof, group);
	write_locations(&pprof);
	if (profile_has_costs(profile))
		write_time_off_cpu(&pprof);
	put_number(&pprof.out, PROFILE_DURATION, profile->end_ns - profile->start_ns);
	put_text(&pprof, &pprof.out, PROFILE_COMMENT, profile_setting(profile, "command"));
	vec_each(text, &pprof.strings.texts) {
		text_append_printable(&pprof.message, *text);
		put_bytes(&pprof.out, PROFILE_STRING, &pprof.message);
	}
	TRY(profile_check(profile));
	return gzip(&pprof.out, out);
}
