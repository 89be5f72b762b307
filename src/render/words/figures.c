#include "render/words/figures.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

struct short_text format_count(int64_t count)
{
	struct short_text result = {"?"};
	if (count < 0)
		return result;
	char digits[24], *next = result.text;
	int length = snprintf(digits, sizeof(digits), "%" PRId64, count);
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*next++ = ',';
		*next++ = digits[i];
	}
	return result;
}

struct short_text format_percent(double percent)
{
	struct short_text result = {"?"};
	if (percent > 0 && percent < 0.05)
		return (struct short_text){"<0.1%"};
	if (fabs(percent) < 1e15)
		snprintf(result.text, sizeof(result.text), "%.1f%%", percent);
	return result;
}

struct short_text format_share(double percent)
{
	struct short_text share = {""};
	if (percent > 0)
		snprintf(share.text, sizeof(share.text), percent < 0.005 ? "<0.01" : "%.2f",
		         fmin(percent, 1e6));
	return share;
}

void append_narrowing(struct buffer *out, const struct profile *profile)
{
	const char *before = "; only ";
	vec_each(setting, &profile->settings) {
		if (!starts_with(setting->key, "narrowed."))
			continue;
		const char *kind = setting->key + strlen("narrowed."), *value = setting->value;
		if (strcmp(kind, "time") != 0)
			buffer_printf(out, "%s%s %s", before, kind, value);
		else if (ends_with(value, "-inf"))
			buffer_printf(out, "%sfrom %.*s s on", before,
			              (int)(strlen(value) - strlen("-inf")), value);
		else
			buffer_printf(out, "%s%s s", before, value);
		before = ", ";
	}
}

void append_ending(struct buffer *out, const struct compilation *compilation)
{
	if (compilation->end_reason)
		buffer_puts(out, compilation->end_reason);
	if (compilation->end_place)
		buffer_printf(out, " at %s", compilation->end_place);
}
