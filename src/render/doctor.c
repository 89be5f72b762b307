#include "render/doctor.h"

#include "base/text.h"

enum {
	ANSWER_COLUMN = 5,
	TITLE_COLUMN = 22
};

void render_doctor_text(struct buffer *out, const struct diagnosis *diagnosis,
                        const struct render_options *options)
{
	style_text(out, options, STYLE_BOLD, diagnosis->summary);
	buffer_puts(out, "\n\n");
	vec_each(check, &diagnosis->checks) {
		style_set(out, options, check->works ? STYLE_ADDED : STYLE_WARM);
		append_column(out, check->works ? "yes" : "no", ANSWER_COLUMN);
		style_set(out, options, STYLE_PLAIN);
		append_column(out, check->title, TITLE_COLUMN);
		style_text(out, options, STYLE_DIM, check->detail);
		buffer_putc(out, '\n');
		if (!check->fix)
			continue;
		buffer_repeat(out, " ", ANSWER_COLUMN + TITLE_COLUMN);
		buffer_puts(out, "-> ");
		text_append_printable(out, check->fix);
		buffer_putc(out, '\n');
	}
}

void render_doctor_markdown(struct buffer *out, const struct diagnosis *diagnosis)
{
	buffer_printf(out,
	              "**%s**\n\n| check | works | for | what to do |\n| --- | --- | --- | --- |\n",
	              diagnosis->summary);
	vec_each(check, &diagnosis->checks) {
		buffer_printf(out, "| %s | %s | ", check->title, check->works ? "yes" : "no");
		markdown_text(out, check->detail);
		buffer_puts(out, " | ");
		markdown_text(out, check->fix ? check->fix : "");
		buffer_puts(out, " |\n");
	}
}

void render_doctor_json(struct buffer *out, const struct diagnosis *diagnosis)
{
	struct json json = json_begin_result(out);
	json_bool(&json, "can_record", diagnosis->can_record);
	json_string(&json, "summary", diagnosis->summary);
	json_begin_array(&json, "checks");
	vec_each(check, &diagnosis->checks) {
		json_begin_object(&json, NULL);
		json_string(&json, "id", check->id);
		json_bool(&json, "works", check->works);
		json_string(&json, "detail", check->detail);
		json_string(&json, "fix", check->fix);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

void render_doctor_html(struct buffer *out, const struct diagnosis *diagnosis)
{
	AUTO_BUFFER struct buffer text = {0};
	render_doctor_text(&text, diagnosis, &(struct render_options){.width = SIZE_MAX});
	buffer_puts(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	                 "<title>jitscope doctor</title>\n<pre>");
	for (const char *c = text.data; *c; c++)
		buffer_printf(out, strchr("<>&", *c) ? "&#%d;" : "%c", *c);
	buffer_puts(out, "</pre>\n</html>\n");
}
