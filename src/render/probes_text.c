// A plan or its counts for people: as text, Markdown or a plain page.
#include "base/text.h"
#include "render/probes.h"
#include "render/probes_words.h"

enum {
	TOPIC_WIDTH = 10,
	MAX_CELL_WIDTH = 36
};

static void append_text_row(struct buffer *out, const struct probe_row *row, const size_t *widths,
                            const struct render_options *options)
{
	AUTO_BUFFER struct buffer line = {0};
	for (size_t column = 0; column < COLUMN_EDGES; column++) {
		size_t spare =
			widths[column] - MIN_OF(text_width(row->cells[column]), widths[column]);
		size_t before = column == COLUMN_FIGURE ? spare : 0;
		buffer_repeat(&line, " ", before);
		append_column(&line, row->cells[column], widths[column] - before);
		buffer_puts(&line, "  ");
	}
	buffer_puts(&line, row->cells[COLUMN_EDGES]);
	style_text(out, options, row->style, buffer_text(&line));
	buffer_putc(out, '\n');
}

void render_probes_text(struct buffer *out, const struct probe_report *report,
                        const struct render_options *options)
{
	CLEANUP(probe_words_deinit) struct probe_words words;
	probe_words_init(&words, report);
	style_text(out, options, STYLE_BOLD, words.name);
	buffer_puts(out, "  ");
	text_append_printable(out, words.subtitle);
	buffer_puts(out, "\n\n");
	vec_each(point, &words.points) {
		style_set(out, options, STYLE_DIM);
		append_column(out, point->topic ?: "", TOPIC_WIDTH);
		style_set(out, options, STYLE_PLAIN);
		style_text(out, options, point->style, buffer_text(&point->text));
		buffer_putc(out, '\n');
	}
	buffer_putc(out, '\n');
	size_t widths[COLUMN_COUNT] = {0};
	vec_each(row, &words.rows)
		for (size_t column = 0; column < COLUMN_COUNT; column++)
			widths[column] =
				MIN_OF(MAX_OF(widths[column], text_width(row->cells[column])),
			               MAX_CELL_WIDTH);
	for (size_t i = 0; words.rows.count > 1 && i < words.rows.count; i++)
		append_text_row(out, &words.rows.items[i], widths, options);
	if (words.footnote) {
		style_text(out, options, STYLE_DIM, words.footnote);
		buffer_putc(out, '\n');
	}
}

void render_probes_markdown(struct buffer *out, const struct probe_report *report)
{
	CLEANUP(probe_words_deinit) struct probe_words words;
	probe_words_init(&words, report);
	buffer_puts(out, "### ");
	markdown_code(out, words.name);
	buffer_putc(out, ' ');
	markdown_text(out, words.subtitle);
	buffer_putc(out, '\n');
	vec_each(point, &words.points) {
		buffer_printf(out, point->topic ? "\n- **%s:** " : "; ", point->topic);
		markdown_text(out, buffer_text(&point->text));
	}
	buffer_puts(out, "\n\n");
	vec_each(row, &words.rows) {
		for (size_t column = 0; column < COLUMN_COUNT; column++) {
			buffer_puts(out, column ? " | " : "| ");
			markdown_text(out, row->cells[column]);
		}
		buffer_puts(out, " |\n");
		if (row == words.rows.items)
			buffer_puts(out, "| --- | --- | ---: | --- | --- |\n");
	}
	if (words.footnote)
		buffer_printf(out, "\n%s.\n", words.footnote);
}

static void append_element(struct buffer *out, const char *tag, const char *text)
{
	AUTO_BUFFER struct buffer printable = {0};
	text_append_printable(&printable, text);
	buffer_printf(out, "<%s>", tag);
	for (const char *c = buffer_text(&printable); *c; c++)
		if (strchr("<>&\"'", *c))
			buffer_printf(out, "&#%d;", *c);
		else
			buffer_putc(out, *c);
	buffer_printf(out, "</%s>", tag);
}

void render_probes_html(struct buffer *out, const struct probe_report *report)
{
	CLEANUP(probe_words_deinit) struct probe_words words;
	probe_words_init(&words, report);
	buffer_puts(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	                 "<meta name=\"viewport\" content=\"width=device-width\">\n");
	append_element(out, "title", words.name);
	buffer_puts(out,
	            "\n<style>\n"
	            ":root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }\n"
	            "body { margin: 2em; overflow-wrap: anywhere }\n"
	            "dl { display: grid; grid-template-columns: 6em auto }\n"
	            "dt, .dim { opacity: .7 }\n"
	            "dd { margin: 0 }\n"
	            "table { border-collapse: collapse; font: 13px/1.6 monospace }\n"
	            "th, td { padding: 0 1em; text-align: left; border-top: 1px solid #8884 }\n"
	            "tr > :nth-child(3) { text-align: right }\n"
	            "</style>\n");
	append_element(out, "h1", words.name);
	append_element(out, "p", words.subtitle);
	buffer_puts(out, "\n<dl>\n");
	vec_each(point, &words.points) {
		append_element(out, "dt", point->topic ?: "");
		append_element(out, "dd", buffer_text(&point->text));
		buffer_putc(out, '\n');
	}
	buffer_puts(out, "</dl>\n<table>\n");
	vec_each(row, &words.rows) {
		buffer_puts(out, row->style == STYLE_DIM ? "<tr class=\"dim\">" : "<tr>");
		for (size_t column = 0; column < COLUMN_COUNT; column++)
			append_element(out, row == words.rows.items ? "th" : "td",
			               row->cells[column]);
		buffer_puts(out, "</tr>\n");
	}
	buffer_puts(out, "</table>\n");
	if (words.footnote)
		append_element(out, "p", words.footnote);
	buffer_puts(out, "</html>\n");
}
