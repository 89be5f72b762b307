#include "base/json.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

static bool is_plain(char c)
{
	return c >= ' ' && c < 0x7f && c != '"' && c != '\\' && c != '<';
}

static void write_string(struct buffer *out, const char *text)
{
	buffer_putc(out, '"');
	for (const char *end = text + strlen(text); text < end;) {
		const char *run = text;
		while (is_plain(*text))
			text++;
		buffer_append(out, run, (size_t)(text - run));
		if (text == end)
			break;
		uint32_t c = utf8_next(&text, end);
		// Only "</" and "<!" mean anything in a script element; templates stay readable.
		if (c == '<' && *text != '/' && *text != '!')
			buffer_putc(out, '<');
		else if (c == '"' || c == '\\')
			buffer_printf(out, "\\%c", (char)c);
		else if (c < 0xa0 || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069))
			buffer_printf(out, "\\u%04x", c);
		else
			utf8_append(out, c);
	}
	buffer_putc(out, '"');
}

static void new_line(struct json *json)
{
	buffer_putc(json->out, '\n');
	buffer_repeat(json->out, "  ", json->depth);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		buffer_putc(json->out, ',');
	if (json->depth && json->depth <= json->indented_levels)
		new_line(json);
	else if (json->needs_comma && json->indented_levels)
		buffer_putc(json->out, ' ');
	if (key) {
		write_string(json->out, key);
		buffer_puts(json->out, json->indented_levels ? ": " : ":");
	}
	json->needs_comma = true;
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	buffer_putc(json->out, bracket);
	json->depth++;
	json->needs_comma = false;
}

static void end_container(struct json *json, char bracket)
{
	if (json->depth-- <= json->indented_levels && json->needs_comma)
		new_line(json);
	buffer_putc(json->out, bracket);
	json->needs_comma = true;
	if (!json->depth && json->indented_levels)
		buffer_putc(json->out, '\n');
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_null(struct json *json, const char *key)
{
	begin_value(json, key);
	buffer_puts(json->out, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	buffer_puts(json->out, value ? "true" : "false");
}

void json_int(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	char digits[20], *first = digits + sizeof(digits);
	uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
	do
		*--first = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		*--first = '-';
	buffer_append(json->out, first, (size_t)(digits + sizeof(digits) - first));
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (!text) {
		json_null(json, key);
		return;
	}
	begin_value(json, key);
	write_string(json->out, text);
}

void json_count(struct json *json, const char *key, int64_t count)
{
	if (count < 0)
		json_null(json, key);
	else
		json_int(json, key, count);
}

void json_id(struct json *json, const char *key, uint32_t id)
{
	json_count(json, key, id == NO_ID ? -1 : (int64_t)id);
}

void json_number(struct json *json, const char *key, double value, int decimals)
{
	if (!isfinite(value)) {
		json_null(json, key);
		return;
	}
	begin_value(json, key);
	struct buffer *out = json->out;
	buffer_printf(out, "%.*f", decimals, value);
	while (decimals > 0 && out->data[out->size - 1] == '0' && out->data[out->size - 2] != '.')
		buffer_truncate(out, out->size - 1);
}

void json_address(struct json *json, const char *key, uint64_t address)
{
	begin_value(json, key);
	buffer_printf(json->out, "\"0x%" PRIx64 "\"", address);
}
