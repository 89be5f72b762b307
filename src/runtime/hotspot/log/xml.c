// The log is XML, but it is often cut short, and a thread's file has no root element. So expat is
// given a root of ours and then one line at a time. After damage, a new parser starts at the next
// compilation. Because the input is inside our root, it cannot declare entities.
#include "runtime/hotspot/log/xml.h"

#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/text/log_lines.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/log/elements.h"
#include "runtime/hotspot/log/text.h"

#include <expat.h>
#include <limits.h>

struct reader {
	XML_Parser parser; // NULL while looking for a place to start.
	struct hotspot_elements elements;
	bool is_main_file, has_ended, in_tty;
	size_t damaged_line;
	// With -XX:+LogVMOutput, the text in <tty> may be -XX:+PrintInlining's.
	struct hotspot_text printed;
	struct buffer printed_line;
};

static const char *skip_blanks(const char *line)
{
	return line + strspn(line, " \t");
}

static bool hotspot_log_recognise(const char *line)
{
	line = skip_blanks(line);
	return starts_with(line, "<hotspot_log ") || starts_with(line, "<start_compile_thread ") ||
	       starts_with(line, "<task compile_id=") || starts_with(line, "<nmethod compile_id=");
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct reader *reader = context;
	reader->is_main_file |= !strcmp(name, "hotspot_log");
	reader->in_tty |= !strcmp(name, "tty");
	hotspot_element_start(&reader->elements, name, attributes);
}

static void on_end(void *context, const char *name)
{
	struct reader *reader = context;
	reader->in_tty &= strcmp(name, "tty") != 0;
	hotspot_element_end(&reader->elements, name);
}

static void on_text(void *context, const char *text, int length)
{
	struct reader *reader = context;
	if (!reader->in_tty || reader->elements.has_compilations || !length)
		return;
	// Expat gives a line's end by itself.
	if (*text != '\n') {
		buffer_append(&reader->printed_line, text, (size_t)length);
	} else if (reader->printed_line.size) {
		hotspot_text_add_line(&reader->printed, reader->printed_line.data);
		buffer_truncate(&reader->printed_line, 0);
	}
}

static void start_parser(struct reader *reader)
{
	reader->parser = XML_ParserCreate("UTF-8");
	if (!reader->parser)
		exit_out_of_memory();
	XML_SetUserData(reader->parser, reader);
	XML_SetElementHandler(reader->parser, on_start, on_end);
	XML_SetCharacterDataHandler(reader->parser, on_text);
	XML_Parse(reader->parser, "<log>", strlen("<log>"), false);
}

static void stop_parser(struct reader *reader)
{
	if (reader->parser)
		XML_ParserFree(reader->parser);
	reader->parser = NULL;
}

static void add_line(struct reader *reader, struct log_lines *lines)
{
	char *line = lines->text;
	reader->has_ended |= starts_with(skip_blanks(line), "</hotspot_log>");
	if (!reader->parser && hotspot_log_recognise(line))
		start_parser(reader);
	if (!reader->parser)
		return;
	// HotSpot lets through control characters that XML forbids.
	size_t length = 0;
	for (; line[length]; length++)
		if ((uint8_t)line[length] < ' ' && line[length] != '\t')
			line[length] = '?';
	line[length] = '\n';
	if (length < INT_MAX && XML_Parse(reader->parser, line, (int)length + 1, false))
		return;
	// A part that was cut out of a log closes elements that it never opened.
	if (!reader->damaged_line && !lines->is_unended &&
	    (reader->is_main_file || !starts_with(skip_blanks(line), "</")))
		reader->damaged_line = lines->number;
	reader->elements.task = NO_ID;
	stop_parser(reader);
}

static void reader_deinit(struct reader *reader)
{
	stop_parser(reader);
	hotspot_elements_deinit(&reader->elements);
	hotspot_text_deinit(&reader->printed);
	buffer_deinit(&reader->printed_line);
}

static void finish(struct reader *reader, const struct input_file *file, size_t line_count)
{
	struct jit_logs *logs = reader->elements.logs;
	struct jit_log *log = hotspot_elements_log(&reader->elements),
		       *printed = reader->printed.log;
	if (reader->damaged_line)
		jit_log_warn(log,
		             "%s, line %zu: damaged XML; the rest of that compilation is left out",
		             file->name, reader->damaged_line);
	if (reader->has_ended)
		log->continuations.count = 0;
	else if (reader->is_main_file || reader->elements.task != NO_ID)
		jit_log_warn(log,
		             "%s, line %zu: is cut short, as when the JVM is killed or still runs; "
		             "the last compilations may be missing",
		             file->name, line_count);
	if (reader->elements.has_compilations || !printed->compilations.count)
		jit_logs_remove(logs, printed);
	else if (!log->warnings.count && !log->compilations.count)
		jit_logs_remove(logs, log);
}

static struct error *hotspot_log_read(const struct input_file *file, struct jit_logs *logs)
{
	CLEANUP(reader_deinit)
	struct reader reader = {
		.elements = {.logs = logs,
	                     .file_name = file->name,
	                     .task = NO_ID,
	                     .trapped = NO_ID},
		.printed = {.log = jit_logs_for(logs, &hotspot_text_log, 0, file->name)},
	};
	CLEANUP(log_lines_deinit) struct log_lines lines = {file};
	while (log_lines_next(&lines)) {
		if (!reader.elements.log && strstr(lines.text, "<!DOCTYPE"))
			return error_new("%s, line %zu: has a DOCTYPE, which HotSpot never writes",
			                 file->name, lines.number);
		add_line(&reader, &lines);
	}
	// Expat may hold lines back until it is told of the end, at which our root is still open.
	if (reader.parser)
		XML_Parse(reader.parser, "", 0, true);
	finish(&reader, file, lines.number);
	return NULL;
}

const struct log_kind hotspot_xml_log = {"HotSpot LogCompilation", &hotspot_runtime,
                                         .has_line = hotspot_log_recognise,
                                         .read = hotspot_log_read};

// The path comes from the log and could name any file, so the file must give the same process id.
static bool read_thread_file(struct jit_logs *logs, const struct jit_log *log, const char *path)
{
	CLEANUP(input_file_deinit) struct input_file file = {0};
	AUTO_FREE char *mark = xasprintf(" process='%u'", log->pid);
	struct error *err = input_file_init_within(&file, path, "runtime's log", MAX_LOG_MIB);
	bool is_ours =
		!err && file.size && memmem(file.data, MIN_OF(file.size, 256), mark, strlen(mark));
	if (is_ours)
		err = hotspot_log_read(&file, logs);
	error_destroy(err);
	return is_ours && !err;
}

static void read_thread_files(struct jit_logs *logs, struct jit_log *log)
{
	const char *missing = NULL;
	for (size_t i = 0, count = log->continuations.count;
	     i < MIN_OF(count, log->continuations.count); i++) {
		const char *path = log->continuations.items[i], *name = path_base_name(path);
		AUTO_FREE char *beside = xasprintf(
			"%.*s%s", (int)(path_base_name(log->name) - log->name), log->name, name);
		if (starts_with(name, THREAD_FILE_PREFIX) && !read_thread_file(logs, log, beside) &&
		    !read_thread_file(logs, log, path))
			missing = path;
	}
	if (missing && !log->decisions.count)
		jit_log_warn(log,
		             "%s: its decisions are in files such as %s, which is gone; name "
		             "them too if they were moved",
		             log->name, missing);
}

void hotspot_read_thread_files(struct jit_logs *logs)
{
	for (size_t i = 0; i < logs->count; i++)
		if (logs->items[i]->kind == &hotspot_xml_log)
			read_thread_files(logs, logs->items[i]);
}
