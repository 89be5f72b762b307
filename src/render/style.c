#include "render/style.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

void style_set(struct buffer *out, const struct render_options *options, enum style style)
{
	// Only the terminal's own palette, so that light and dark themes both read well.
	static const char *const codes[] = {
		[STYLE_PLAIN] = "0",     [STYLE_BOLD] = "0;1",       [STYLE_DIM] = "0;2",
		[STYLE_WARM] = "0;33",   [STYLE_HOT] = "0;1;31",     [STYLE_REMOVED] = "0;31",
		[STYLE_ADDED] = "0;32",  [STYLE_CHANGED] = "0;1;33", [STYLE_MOVED] = "0;35",
		[STYLE_ACCENT] = "0;36",
	};
	if (options->color)
		buffer_printf(out, "\033[%sm", codes[style]);
}

void style_text(struct buffer *out, const struct render_options *options, enum style style,
                const char *text)
{
	if (style != STYLE_PLAIN)
		style_set(out, options, style);
	text_append_printable(out, text);
	if (style != STYLE_PLAIN)
		style_set(out, options, STYLE_PLAIN);
}

enum style style_for_heat(double percent)
{
	return percent >= 5 ? STYLE_HOT : percent >= 1 ? STYLE_WARM : STYLE_PLAIN;
}

void append_column(struct buffer *out, const char *text, size_t width)
{
	buffer_repeat(out, " ", width - text_append_clipped(out, text, width));
}

void append_shortened(struct buffer *out, const char *text, size_t width)
{
	size_t left = text_width(text), used = 0;
	if (left > width) {
		used = text_append_clipped(out, text, MIN_OF(width, width / 4 + strlen("...")));
		for (const char *end = text + strlen(text); *text && used + left > width;) {
			const char *start = text;
			utf8_next(&text, end);
			AUTO_FREE char *character = xstrndup(start, (size_t)(text - start));
			left = left - MIN_OF(left, text_width(character));
		}
	}
	append_column(out, text, width - used);
}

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

void markdown_text(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer printable = {0};
	text_append_printable(&printable, text);
	for (const char *at = buffer_text(&printable); *at; at++) {
		if (*at == '<' || *at == '>' || *at == '&') {
			buffer_puts(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
			continue;
		}
		if (strchr("\\`*_[]|~#$@", *at) || starts_with(at, "://"))
			buffer_putc(out, '\\');
		buffer_putc(out, *at);
	}
}

static size_t longest_backtick_run(const char *text)
{
	size_t longest = 0;
	while ((text = strchr(text, '`'))) {
		size_t run = strspn(text, "`");
		longest = MAX_OF(longest, run);
		text += run;
	}
	return longest;
}

void markdown_code(struct buffer *out, const char *text)
{
	// No spelling of '|' in a code span is right both inside and outside a table, and what
	// looks like a tag is safer escaped for readers that know no code spans.
	if (!*text || strchr(text, '|') || strstr(text, "</") ||
	    (strchr(text, '<') && strchr(text, '='))) {
		markdown_text(out, text);
		return;
	}
	size_t inner_run = longest_backtick_run(text);
	buffer_repeat(out, "`", inner_run + 1);
	buffer_repeat(out, " ", inner_run > 0);
	text_append_printable(out, text);
	buffer_repeat(out, " ", inner_run > 0);
	buffer_repeat(out, "`", inner_run + 1);
}

void markdown_fenced(struct buffer *out, const char *language, const char *lines)
{
	size_t fence = longest_backtick_run(lines) + 1;
	fence = MAX_OF(fence, 3);
	buffer_repeat(out, "`", fence);
	buffer_printf(out, "%s\n%s%s", language, lines,
	              !*lines || ends_with(lines, "\n") ? "" : "\n");
	buffer_repeat(out, "`", fence);
	buffer_putc(out, '\n');
}

struct json json_begin_result(struct buffer *out)
{
	struct json json = {.out = out, .indented_levels = 2};
	json_begin_object(&json, NULL);
	json_int(&json, "version", 1);
	return json;
}

void json_warnings(struct json *json, const char *key, const struct profile *profile)
{
	json_begin_array(json, key);
	vec_each(warning, &profile->warnings)
		json_string(json, NULL, *warning);
	json_end_array(json);
}
