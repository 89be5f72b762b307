#include "ingest/inputs.h"

#include "formats/jit/jitdump.h"
#include "formats/perf/data.h"
#include "ingest/logs/logs.h"
#include "store/store.h"

// A log goes into `logs`, unless that is NULL, and leaves *out alone.
static struct error *open_one(const char *path, const struct input_options *options,
                              struct jit_logs *logs, struct profile **out)
{
	struct sample_filter filter = options->filter;
	if (!options->is_for_saving)
		filter.event = NULL;
	TRY(profile_open_or_log(path, &options->open, logs, out));
	return *out ? profile_narrow(out, &filter) : NULL;
}

// Leaves *out alone if there are only logs.
static struct error *open_and_merge(const char *const *paths, size_t count,
                                    const struct input_options *options, struct jit_logs *logs,
                                    struct profile **out)
{
	AUTO_FREE struct profile **profiles = xcalloc(count, sizeof(struct profile *));
	size_t opened = 0;
	for (size_t i = 0; i < count; i++) {
		struct error *err = open_one(paths[i], options, logs, &profiles[opened]);
		opened += profiles[opened] != NULL;
		if (!err)
			continue;
		while (opened)
			profile_destroy(profiles[--opened]);
		return err;
	}
	if (opened > 1)
		return profile_merge(profiles, opened, out);
	*out = profiles[0];
	return NULL;
}

struct error *inputs_open(const char *const *paths, size_t count,
                          const struct input_options *options, struct profile **out)
{
	CLEANUP(jit_logs_deinit) struct jit_logs logs = {0};
	AUTO_PROFILE struct profile *profile = NULL;
	TRY(open_and_merge(paths, count, options, count > 1 ? &logs : NULL, &profile));
	if (!profile) {
		*out = jit_logs_profile(&logs);
		return NULL;
	}
	if (!options->is_for_saving)
		TRY(profile_rank_by_event(&profile, options->filter.event,
		                          options->preferred_event));
	if (count > 1)
		TRY(jit_logs_join(&logs, profile));
	*out = profile;
	profile = NULL;
	return NULL;
}

struct error *inputs_open_pair(const char *path, const struct sample_filter *filter,
                               struct profile **base, struct profile **new_side)
{
	AUTO_PROFILE struct profile *first = NULL, *second = NULL;
	TRY(profile_open_pair(path, &first, &second));
	TRY(profile_narrow(&first, filter));
	TRY(profile_narrow(&second, filter));
	*base = first;
	*new_side = second;
	first = second = NULL;
	return NULL;
}

bool inputs_recognise_recording(const uint8_t *head, size_t size)
{
	return store_recognise(head, size) || perf_data_recognise(head, size) ||
	       jitdump_recognise(head, size);
}
