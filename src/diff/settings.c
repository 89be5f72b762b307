// Warns where two profiles were not recorded alike.
#include "base/text.h"
#include "diff/parts.h"

#include <inttypes.h>

enum {
	MAX_WARNINGS = 8
};

static bool matters(const char *key)
{
	return starts_with(key, "added.") || starts_with(key, "user.") ||
	       starts_with(key, "runtime.") || !strcmp(key, "sampler") || !strcmp(key, "cpu");
}

// Each recording has a scratch directory of its own, so the paths that we add always differ.
static void append_without_paths(struct buffer *out, const char *value)
{
	for (const char *at = value; *at;) {
		if (*at == '/') {
			buffer_puts(out, "PATH");
			at += strcspn(at, " ,:;");
		} else {
			buffer_putc(out, *at++);
		}
	}
}

// The values that each side has under one key.
struct compared_setting {
	const char *key;
	struct buffer values[SIDE_COUNT];
};

static void append_value(struct buffer *out, const struct setting *setting)
{
	buffer_puts(out, out->size ? " '" : "'");
	if (starts_with(setting->key, "added."))
		append_without_paths(out, setting->value);
	else
		buffer_puts(out, setting->value);
	buffer_putc(out, '\'');
}

static void warn_if_different(struct diff *diff, const char *what, const struct buffer *base,
                              const struct buffer *new_one)
{
	if (!strcmp(buffer_text(base), buffer_text(new_one)) ||
	    diff->warnings.count >= MAX_WARNINGS)
		return;
	vec_push(&diff->warnings, arena_printf(&diff->arena,
	                                       "the sides were recorded with different settings: "
	                                       "%s is %s in base and %s in new",
	                                       what, base->size ? base->data : "not set",
	                                       new_one->size ? new_one->data : "not set"));
}

static void append_events(struct buffer *out, const struct profile *profile, bool with_rate)
{
	vec_each(event, &profile->events) {
		if (!event->name)
			continue;
		// perf adds modifiers such as ":u" by itself.
		buffer_printf(out, "%s%.*s", out->size ? " + " : "", (int)strcspn(event->name, ":"),
		              event->name);
		if (with_rate)
			buffer_printf(out, " at %" PRId64 " Hz", event->frequency_hz);
	}
}

static bool knows_rate(const struct profile *profile)
{
	return profile->events.count && profile->events.items[0].frequency_hz > 0;
}

static void compare_events(struct diff *diff)
{
	const struct profile *base = diff->profiles[SIDE_BASE],
			     *new_side = diff->profiles[SIDE_NEW];
	AUTO_BUFFER struct buffer before = {0}, after = {0};
	bool with_rate = knows_rate(base) && knows_rate(new_side);
	append_events(&before, base, with_rate);
	append_events(&after, new_side, with_rate);
	if (before.size && after.size)
		warn_if_different(diff, "the event", &before, &after);
}

void diff_warn_of_settings(struct diff *diff)
{
	const struct profile *base = diff->profiles[SIDE_BASE],
			     *new_side = diff->profiles[SIDE_NEW];
	compare_events(diff);
	// Only our own recordings note everything, so only between them does absence mean "not
	// set".
	bool both_ours = profile_setting(base, "sampler") && profile_setting(new_side, "sampler");
	CLEANUP(string_map_deinit) struct string_map by_key = {0};
	AUTO_VEC VEC(struct compared_setting) compared = {0};
	for (int side = 0; side < SIDE_COUNT; side++) {
		vec_each(setting, &diff->profiles[side]->settings) {
			if (!matters(setting->key))
				continue;
			uint32_t *id = string_map_slot(&by_key, setting->key, strlen(setting->key));
			if (*id == NO_ID) {
				*id = (uint32_t)compared.count;
				vec_push(&compared, (struct compared_setting){setting->key});
			}
			append_value(&compared.items[*id].values[side], setting);
		}
	}
	vec_each(setting, &compared) {
		struct buffer *before = &setting->values[SIDE_BASE],
			      *after = &setting->values[SIDE_NEW];
		if (both_ours || (before->size && after->size))
			warn_if_different(diff, setting->key, before, after);
		buffer_deinit(before);
		buffer_deinit(after);
	}
}

bool diff_runtimes_differ(const struct profile *base, const struct profile *new_side)
{
	vec_each(setting, &base->settings) {
		const char *version = starts_with(setting->key, "runtime.")
		                              ? profile_setting(new_side, setting->key)
		                              : NULL;
		if (version && strcmp(version, profile_setting(base, setting->key)) != 0)
			return true;
	}
	return false;
}
