#include "model/profile.h"

#include "base/progress.h"
#include "base/text.h"
#include "model/builder/frame_index.h"
#include "model/profile_source.h"
#include "model/redact.h"

// Each new one is compared with all others. No real profile comes near these.
enum {
	MAX_SETTINGS = 10000,
	MAX_WARNINGS = 1000,
};

struct profile *profile_create(const char *name)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));
	profile->name = profile_intern(profile, name);
	return profile;
}

void profile_allocate(struct profile *profile, uint32_t functions, uint32_t compilations)
{
	profile->function_count = functions;
	profile->compilation_count = compilations;
	profile->functions = xcalloc(functions, sizeof(*profile->functions));
	profile->compilations = xcalloc(compilations, sizeof(*profile->compilations));
	profile->codes = xcalloc(compilations, sizeof(struct code *));
}

static void code_destroy(struct code *code)
{
	if (code)
		arena_deinit(&code->arena);
	free(code);
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	if (profile->source && profile->source->destroy)
		profile->source->destroy(profile->source);
	for (uint32_t id = 0; id < profile->compilation_count; id++)
		code_destroy(profile->codes[id]);
	free(profile->codes);
	vec_deinit(&profile->events);
	vec_deinit(&profile->other_events);
	vec_each(column, &profile->columns)
		vec_deinit(&column->hits);
	vec_deinit(&profile->columns);
	vec_deinit(&profile->threads);
	vec_deinit(&profile->settings);
	vec_deinit(&profile->warnings);
	vec_deinit(&profile->decisions);
	benchmarks_deinit(&profile->benchmarks);
	free(profile->benchmark_costs);
	string_map_deinit(&profile->strings);
	sample_log_deinit(&profile->sample_log);
	frame_index_destroy(profile->frame_index);
	error_destroy(profile->failure);
	free(profile->frames.items);
	free(profile->functions);
	free(profile->compilations);
	free(profile);
}

void profile_destroy_at(struct profile **profile)
{
	profile_destroy(*profile);
}

void profile_fail(struct profile *profile, struct error *err)
{
	if (profile->failure)
		error_destroy(err);
	else
		profile->failure = err;
}

struct error *profile_check(struct profile *profile)
{
	return profile->failure ? error_new("%s", error_message(profile->failure)) : NULL;
}

// Calls one of the source's functions, if it has it. False if that failed.
#define FETCH(profile, load, ...) \
	({ \
		struct error *fetch_error = (profile)->source && (profile)->source->load \
		                                    ? (profile)->source->load(__VA_ARGS__) \
		                                    : NULL; \
		if (fetch_error) \
			profile_fail((profile), fetch_error); \
		!fetch_error; \
	})

static const char unreadable[] = "[unreadable]";

struct function *profile_function(struct profile *profile, uint32_t id)
{
	struct function *function = &profile->functions[id];
	if (!function->id.name &&
	    (!FETCH(profile, load_function, profile, id) || !function->id.name))
		*function = (struct function){.id.name = unreadable, .compilation_count = 1};
	return function;
}

const char *profile_peek_name(struct profile *profile, uint32_t id)
{
	const char *name = profile->functions[id].id.name;
	if (!name && !profile->failure)
		(void)FETCH(profile, peek_name, profile, id, &name);
	return name ?: profile_function(profile, id)->id.name;
}

struct compilation *profile_compilation(struct profile *profile, uint32_t id)
{
	struct compilation *compilation = &profile->compilations[id];
	if (!compilation->symbol &&
	    (!FETCH(profile, load_compilation, profile, id) || !compilation->symbol))
		*compilation = (struct compilation){.symbol = unreadable, .index = 1};
	return compilation;
}

struct code *profile_code_without_hits(struct profile *profile, uint32_t compilation)
{
	struct code *code = profile->codes[compilation] = xcalloc(1, sizeof(*code));
	if (!FETCH(profile, load_code, profile, compilation, code))
		*code = (struct code){.arena = code->arena};
	return code;
}

void profile_fill_hits(struct profile *profile, uint32_t compilation, struct code *code)
{
	if (profile->frame_index)
		frame_index_fill_hits(profile->frame_index, compilation, code);
}

struct code *profile_code(struct profile *profile, uint32_t compilation)
{
	if (!profile->codes[compilation])
		profile_fill_hits(profile, compilation,
		                  profile_code_without_hits(profile, compilation));
	return profile->codes[compilation];
}

bool profile_holds_code(const struct profile *profile, uint32_t compilation)
{
	return profile->codes[compilation];
}

void profile_forget_code(struct profile *profile, uint32_t compilation)
{
	code_destroy(profile->codes[compilation]);
	profile->codes[compilation] = NULL;
}

void profile_leave_module(struct profile *profile, uint32_t compilation)
{
	if (profile->source && profile->source->leave_module)
		profile->source->leave_module(profile, compilation);
}

const struct frame_table *profile_frames(struct profile *profile)
{
	if (!profile->has_frames && !FETCH(profile, load_frames, profile))
		profile->frames.count = 0;
	profile->has_frames = true;
	return &profile->frames;
}

void profile_load_decisions(struct profile *profile)
{
	if (!profile->has_decisions && !FETCH(profile, load_decisions, profile))
		profile->decisions.count = 0;
	profile->has_decisions = true;
}

bool profile_sample_block(struct profile *profile, size_t index, struct buffer *out)
{
	buffer_truncate(out, 0);
	if (index >= profile->sample_log.blocks.count)
		return FETCH(profile, load_sample_block, profile, index, out) && out->size;
	struct error *err = sample_log_block(&profile->sample_log, index, out);
	if (err)
		profile_fail(profile, err);
	return !err;
}

static bool is_in_profile(const struct sample *sample, const struct profile *profile)
{
	return sample->frame < profile->frames.count && sample->thread < profile->threads.count &&
	       sample->event < profile->events.count &&
	       (!sample->time_ns ||
	        (sample->time_ns >= profile->start_ns && sample->time_ns <= profile->end_ns));
}

void profile_each_sample(struct profile *profile, void (*visit)(const struct sample *, void *),
                         void *context)
{
	profile_frames(profile);
	int64_t left = profile->samples == UNKNOWN_COUNT ? INT64_MAX : profile->samples;
	AUTO_BUFFER struct buffer block = {0};
	AUTO_FREE struct sample *samples = xcalloc(SAMPLES_PER_BLOCK, sizeof(*samples));
	CLEANUP(progress_clear) struct progress progress = {0};
	for (size_t index = 0; profile_sample_block(profile, index, &block); index++) {
		if (profile->samples > 0)
			progress_update(&progress, "reading the samples of %s: %.0f%%",
			                profile->name,
			                100 - 100 * (double)left / (double)profile->samples);
		size_t count = 0;
		struct error *err = sample_block_decode(block.data, block.size, samples, &count);
		for (const struct sample *sample = samples; !err && sample < samples + count;
		     sample++) {
			if (is_in_profile(sample, profile) && left-- > 0)
				visit(sample, context);
			else
				err = error_new(
					"damaged: a sample does not belong to this profile");
		}
		if (err) {
			profile_fail(profile,
			             error_wrap(err, "%s, sample block %zu", profile->name, index));
			return;
		}
	}
}

static int compare_heat(struct profile *profile, uint32_t a, uint32_t b)
{
	int order = compilation_compare_heat(profile_compilation(profile, a),
	                                     profile_compilation(profile, b));
	if (order || !profile->columns.count)
		return order;
	struct event_shares of_a = compilation_event_shares(profile, a);
	struct event_shares of_b = compilation_event_shares(profile, b);
	return COMPARE(event_shares_peak(&of_a), event_shares_peak(&of_b));
}

uint32_t profile_hottest_compilation(struct profile *profile, uint32_t id)
{
	const struct function *function = profile_function(profile, id);
	uint32_t hottest = function->first_compilation;
	for (uint32_t i = 1; i < function->compilation_count; i++)
		if (compare_heat(profile, function->first_compilation + i, hottest) >= 0)
			hottest = function->first_compilation + i;
	return hottest;
}

double profile_compilation_percent(struct profile *profile, uint32_t id)
{
	const struct compilation *compilation = profile_compilation(profile, id);
	return isnan(compilation->run_percent) ? percent_of(compilation->weight, profile->weight)
	                                       : compilation->run_percent;
}

double profile_function_percent(struct profile *profile, uint32_t id)
{
	const struct function *function = profile_function(profile, id);
	if (!profile->is_listing)
		return percent_of(function->weight, profile->weight);
	double percent = 0;
	for (uint32_t i = 0; i < function->compilation_count; i++)
		percent += profile_compilation_percent(profile, function->first_compilation + i);
	return percent;
}

const char *profile_setting(const struct profile *profile, const char *key)
{
	vec_each(setting, &profile->settings)
		if (same_text(setting->key, key))
			return setting->value;
	return NULL;
}

const char *profile_intern(struct profile *profile, const char *text)
{
	return string_map_intern(&profile->strings, text);
}

void profile_add_setting(struct profile *profile, const char *key, const char *value)
{
	if (profile->settings.count >= MAX_SETTINGS) {
		profile_warn(profile, "%s: settings past the limit of %d are left out",
		             profile->name, MAX_SETTINGS);
		return;
	}
	AUTO_FREE char *kept = redact_setting(key, value);
	if (!kept)
		return;
	struct setting added = {profile_intern(profile, key), profile_intern(profile, kept)};
	vec_each(setting, &profile->settings)
		if (setting->key == added.key && setting->value == added.value)
			return;
	vec_push(&profile->settings, added);
}

void profile_warn(struct profile *profile, const char *format, ...)
{
	if (profile->warnings.count > MAX_WARNINGS)
		return;
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	const char *added = profile_intern(profile, text);
	free(text);
	vec_each(warning, &profile->warnings)
		if (*warning == added)
			return;
	if (profile->warnings.count == MAX_WARNINGS) {
		AUTO_FREE char *last = xasprintf("%s: warnings past the limit of %d are left out",
		                                 profile->name, MAX_WARNINGS);
		added = profile_intern(profile, last);
	}
	vec_push(&profile->warnings, added);
}
