#include "render/markdown/markdown.h"

#include "base/text.h"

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
	// A '|' in a code span needs different escaping inside and outside a table, so such text is
	// not put in one. Nor is text that looks like a tag, in case a reader does not support code
	// spans.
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

void markdown_title(struct buffer *out, const char *name, const char *subtitle)
{
	buffer_puts(out, "### ");
	markdown_code(out, name);
	if (subtitle) {
		buffer_putc(out, ' ');
		markdown_text(out, subtitle);
	}
	buffer_putc(out, '\n');
}

void markdown_points(struct buffer *out, const annotation_summary *points)
{
	vec_each(point, points) {
		if (point->topic)
			buffer_printf(out, "\n- **%s:** ", point->topic);
		else
			buffer_puts(out, "; ");
		markdown_text(out, buffer_text(&point->text));
	}
	buffer_repeat(out, "\n", points->count > 0);
}

struct markdown_table markdown_table_begin(struct buffer *out,
                                           const struct markdown_column *columns, size_t count)
{
	AUTO_BUFFER struct buffer rule = {0};
	for (size_t i = 0; i < count; i++) {
		if (!columns[i].title)
			continue;
		buffer_puts(out, "| ");
		markdown_text(out, columns[i].title);
		buffer_putc(out, ' ');
		buffer_puts(&rule, columns[i].content == MARKDOWN_FIGURE ? "| ---: " : "| --- ");
	}
	buffer_printf(out, "|\n%s|\n", buffer_text(&rule));
	return (struct markdown_table){out, columns, count};
}

void markdown_row(const struct markdown_table *table, const struct markdown_cell *cells)
{
	for (size_t i = 0; i < table->column_count; i++) {
		if (!table->columns[i].title)
			continue;
		buffer_puts(table->out, cells[i].is_bold ? "| **" : "| ");
		if (table->columns[i].content == MARKDOWN_CODE)
			markdown_code(table->out, cells[i].text ?: "");
		else
			markdown_text(table->out, cells[i].text ?: "");
		buffer_puts(table->out, cells[i].is_bold ? "** " : " ");
	}
	buffer_puts(table->out, "|\n");
}
