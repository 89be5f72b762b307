#include "bench/transcript.h"

#include "model/runtime.h"

#include <ctype.h>
#include <string.h>

enum {
	LONGEST_LINE = 16384, // The rest of a longer line is not read.
	ESCAPE = 0x1b,
	BELL = 0x07,
};

static void add_reader(struct transcript *transcript, const struct harness_reader *reader)
{
	if (reader)
		vec_push(&transcript->readers,
		         (struct active_reader){reader, xcalloc(1, reader->state_size)});
}

void transcript_init(struct transcript *transcript)
{
	*transcript = (struct transcript){0};
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++)
		add_reader(transcript, (*runtime)->harness);
	add_reader(transcript, &marker_reader);
}

// Returns what follows the escape sequence (ECMA-48) that starts at `text`.
static const char *skip_escape(const char *text)
{
	text++;
	if (*text == ']') {
		while (*text && *text != BELL && *text != ESCAPE)
			text++;
		return text + (*text == BELL);
	}
	bool has_parameters = *text == '[';
	text += has_parameters;
	while (*text >= ' ' && *text < (has_parameters ? '@' : '0'))
		text++;
	return text + (*text != '\0');
}

// On a terminal, harnesses colour their lines and write over progress messages.
static void keep_visible_text(char *text)
{
	char *end = text;
	bool starts_over = false;
	for (const char *next = text; *next;) {
		if (*next == ESCAPE) {
			next = skip_escape(next);
			continue;
		}
		if (*next != '\r' && starts_over)
			end = text;
		starts_over = *next == '\r';
		if (!starts_over)
			*end++ = *next;
		next++;
	}
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
}

static void end_line(struct transcript *transcript, struct partial_line *line, uint64_t time_ns)
{
	if (!line->text.size)
		return;
	keep_visible_text(line->text.data);
	struct output_line whole = {line->text.data, line->first_ns, time_ns};
	if (!harness_log_check_full(&transcript->log))
		vec_each(active, &transcript->readers)
			active->reader->read(active->state, &whole, &transcript->log);
	buffer_truncate(&line->text, 0);
}

void transcript_add(struct transcript *transcript, int stream, const char *bytes, size_t size,
                    uint64_t time_ns)
{
	struct partial_line *line = &transcript->lines[stream];
	if (!size)
		end_line(transcript, line, time_ns);
	for (const char *end = bytes + size; bytes < end;) {
		const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
		size_t length = (size_t)((newline ?: end) - bytes);
		if (!line->text.size)
			line->first_ns = time_ns;
		buffer_append(&line->text, bytes, MIN_OF(length, LONGEST_LINE - line->text.size));
		if (newline)
			end_line(transcript, line, time_ns);
		bytes = newline ? newline + 1 : end;
	}
}

void transcript_describe_readers(const struct transcript *transcript, struct buffer *out)
{
	for (size_t i = 0; i < transcript->readers.count; i++)
		buffer_printf(out, "%s%s",
		              !i                                   ? ""
		              : i + 1 == transcript->readers.count ? "; or "
		                                                   : "; ",
		              transcript->readers.items[i].reader->looks_for);
}

void transcript_deinit(struct transcript *transcript)
{
	harness_log_deinit(&transcript->log);
	vec_each(active, &transcript->readers)
		free(active->state);
	vec_deinit(&transcript->readers);
	for (int stream = 0; stream < STREAM_COUNT; stream++)
		buffer_deinit(&transcript->lines[stream].text);
}
