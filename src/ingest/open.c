#include "ingest/open.h"

#include "base/file/input_limits.h"
#include "base/file/unpack.h"
#include "base/text.h"
#include "formats/jit/jitdump.h"
#include "formats/jit/perf_map.h"
#include "formats/listing/listing.h"
#include "formats/perf/data.h"
#include "formats/stacks/folded.h"
#include "formats/stacks/perf_script.h"
#include "formats/text/log_lines.h"
#include "formats/text/pasted_text.h"
#include "ingest/logs/logs.h"
#include "ingest/recording.h"
#include "store/store.h"

#include <sys/stat.h>

enum {
	HEAD_BYTES = 1 << 16, // Longer text is judged by this much, so that refusing it is quick.
	TEXT_BYTES_PER_CONTROL = 16,
};

struct input {
	const char *path;
	const struct open_options *options;
	struct jit_logs *logs; // To add a runtime's log to, instead of opening it; or NULL.
	struct input_file file;
	struct buffer text; // The file through pasted_text_clean, once a kind has needed it.
	size_t bad_line; // The first line of `text` with bytes that are not text, or 0.
};

// One of the two tests is set: of the raw bytes, or of the cleaned text.
struct input_kind {
	const char *name;
	size_t max_mib;
	bool (*has_bytes)(const uint8_t *data, size_t size);
	bool (*has_text)(const char *text, size_t size);
	struct error *(*open)(struct input *input, struct profile **out);
};

static struct error *open_store(struct input *input, struct profile **out)
{
	return store_open(&input->file, out);
}

static struct error *open_perf_data(struct input *input, struct profile **out)
{
	return recording_open(&input->file, input->path, input->options, out);
}

static struct error *open_jitdump(struct input *input, struct profile **out)
{
	return recording_open_jitdump(&input->file, input->options, out);
}

static struct error *open_perf_script(struct input *input, struct profile **out)
{
	return perf_script_read(&input->file, out);
}

static struct error *open_folded(struct input *input, struct profile **out)
{
	buffer_deinit(&input->text);
	return folded_read(&input->file, out);
}

static struct error *warn_of_bad_line(const struct input *input, struct profile *profile)
{
	if (input->bad_line)
		profile_warn(profile, "%s, line %zu: " NOT_TEXT_ADVICE, input->file.name,
		             input->bad_line);
	return NULL;
}

static struct error *open_listing(struct input *input, struct profile **out)
{
	TRY(listing_read(input->file.name, buffer_text(&input->text), input->text.size, out));
	return warn_of_bad_line(input, *out);
}

static struct error *open_perf_map(struct input *input, struct profile **out)
{
	buffer_deinit(&input->text);
	return recording_open_perf_map(&input->file, input->options, out);
}

static struct error *read_log(struct jit_logs *logs, const struct input_file *file)
{
	TRY(jit_logs_read(logs, file));
	if (jit_logs_recognise_binary(file->data, file->size) || !logs->count)
		return NULL;
	CLEANUP(log_lines_deinit) struct log_lines lines = {file};
	while (!lines.bad_line && log_lines_next(&lines))
		continue;
	if (lines.bad_line)
		jit_log_warn(*vec_last(logs), "%s, line %zu: " NOT_TEXT_ADVICE, file->name,
		             lines.bad_line);
	return NULL;
}

static struct error *open_log(struct input *input, struct profile **out)
{
	buffer_deinit(&input->text);
	AUTO_PROFILE struct profile *profile = NULL;
	TRY(jit_logs_read_samples(&input->file, &profile));
	CLEANUP(jit_logs_deinit) struct jit_logs own_logs = {0};
	TRY(read_log(input->logs ? input->logs : &own_logs, &input->file));
	if (!input->logs && profile)
		TRY(jit_logs_join(&own_logs, profile));
	else if (!input->logs)
		profile = jit_logs_profile(&own_logs);
	if (profile)
		*out = profile;
	profile = NULL;
	return NULL;
}

// A pasted listing may have a few lines of a runtime's log around it, and is still a listing.
static bool starts_as_log(const uint8_t *data, size_t size)
{
	if (jit_logs_recognise_binary(data, size))
		return true;
	size = MIN_OF(size, (size_t)HEAD_BYTES);
	if (!jit_logs_recognise(data, size))
		return false;
	AUTO_BUFFER struct buffer head = {0}, rest = {0};
	pasted_text_clean(data, size, &head);
	const char *text = buffer_text(&head);
	for (struct line_reader line = {text, text + head.size}; line_next(&line);)
		if (!jit_logs_recognise((const uint8_t *)line.text, line.length))
			buffer_printf(&rest, "%.*s\n", (int)line.length, line.text);
	return !listing_recognise(buffer_text(&rest), rest.size);
}

static bool holds_log(const char *text, size_t size)
{
	return jit_logs_recognise((const uint8_t *)text, size);
}

// The first that matches is taken.
static const struct input_kind kinds[] = {
	{"profile", MAX_PROFILE_MIB, .has_bytes = store_recognise, .open = open_store},
	{"perf.data", MAX_PERF_DATA_MIB, .has_bytes = perf_data_recognise, .open = open_perf_data},
	{"jitdump", MAX_JITDUMP_MIB, .has_bytes = jitdump_recognise, .open = open_jitdump},
	{"'perf script' text", MAX_PERF_SCRIPT_MIB, .has_bytes = perf_script_recognise,
         .open = open_perf_script},
	{"runtime's log", MAX_LOG_MIB, .has_bytes = starts_as_log, .open = open_log},
	{"listing", MAX_PASTE_MIB, .has_text = listing_recognise, .open = open_listing},
	{"perf map", MAX_PASTE_MIB, .has_text = perf_map_recognise, .open = open_perf_map},
	{"file of folded stacks", MAX_FOLDED_MIB, .has_bytes = folded_recognise,
         .open = open_folded},
};

// The last resort: a single line of a listing or a log, after any amount of other output.
static const struct input_kind late_log = {"runtime's log", MAX_LOG_MIB, .has_text = holds_log,
                                           .open = open_log};
static const struct input_kind late_listing = {
	"listing", MAX_PASTE_MIB, .has_text = listing_is_announced, .open = open_listing};

// Files that users may give by mistake, with what to do instead.
static const struct {
	const char *magic, *advice;
} foreign_kinds[] = {
	{"PK\x03\x04", "is a zip archive; unpack it first"},
	{"\x7f"
         "ELF",
         "is a program; to profile it, run 'jitscope record -- PROGRAM'"},
	{"version https://git-lfs", "is a Git LFS pointer; run 'git lfs pull'"},
};

static const char *advice_for(const struct input_file *file)
{
	for (size_t i = 0; i < COUNT_OF(foreign_kinds); i++) {
		size_t length = strlen(foreign_kinds[i].magic);
		if (file->size >= length && !memcmp(file->data, foreign_kinds[i].magic, length))
			return foreign_kinds[i].advice;
	}
	return NULL;
}

static struct error *refuse(const struct input *input)
{
	const struct input_file *file = &input->file;
	const char *advice = advice_for(file);
	if (advice)
		return error_new("%s: %s", file->name, advice);
	AUTO_BUFFER struct buffer names = {0};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		buffer_printf(&names, "%s%s",
		              !i                        ? ""
		              : i + 1 < COUNT_OF(kinds) ? ", "
		                                        : " or ",
		              kinds[i].name);
	if (input->bad_line)
		return error_new("%s: not a jitscope %s: line %zu " NOT_TEXT_ADVICE, file->name,
		                 names.data, input->bad_line);
	return error_new("%s: not a jitscope %s", file->name, names.data);
}

// Spares a large binary file from being cleaned as text. UTF-16 may hold any byte.
static bool may_be_text(const struct input_file *file)
{
	size_t size = MIN_OF(file->size, (size_t)HEAD_BYTES), controls = 0;
	if (pasted_text_declared_encoding(file->data, size))
		return true;
	for (size_t i = 0; i < size; i++)
		controls += file->data[i] && file->data[i] < ' ' &&
		            !strchr("\t\n\r\f\x1b", file->data[i]);
	return !advice_for(file) && controls <= size / TEXT_BYTES_PER_CONTROL + 1;
}

static bool is_too_long(const struct input *input)
{
	return input->file.size > (size_t)MAX_PASTE_MIB << 20;
}

static void clean_text(struct input *input)
{
	if (!input->text.data)
		input->bad_line = pasted_text_clean(
			input->file.data, is_too_long(input) ? HEAD_BYTES : input->file.size,
			&input->text);
}

static const struct input_kind *kind_of(struct input *input)
{
	for (const struct input_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
		if (kind->has_bytes && kind->has_bytes(input->file.data, input->file.size))
			return kind;
		if (!kind->has_text || !may_be_text(&input->file))
			continue;
		clean_text(input);
		if (kind->has_text(buffer_text(&input->text), input->text.size))
			return kind;
	}
	const char *text = buffer_text(&input->text);
	return late_log.has_text(text, input->text.size)       ? &late_log
	       : late_listing.has_text(text, input->text.size) ? &late_listing
	                                                       : NULL;
}

// Refuses a large input before it is read: one that is too large for its kind, or of no kind.
static struct error *check_head(const struct input_file *head, uint64_t size)
{
	if (size <= (uint64_t)MAX_PASTE_MIB << 20 || input_file_is_packed(head))
		return NULL;
	struct input input = {.file = *head};
	const struct input_kind *kind = kind_of(&input);
	buffer_deinit(&input.text);
	return kind ? input_check_size(head->name, size, kind->name, kind->max_mib)
	            : refuse(&input);
}

static struct error *load(struct input *input)
{
	TRY(input_file_init_checked(&input->file, input->path, check_head));
	TRY(input_file_unpack(&input->file, MAX_UNPACKED_MIB, check_head));
	return input->file.size ? NULL : error_new("%s: is empty", input->file.name);
}

static void input_deinit(struct input *input)
{
	input_file_deinit(&input->file);
	buffer_deinit(&input->text);
}

static bool is_directory(const char *path)
{
	struct stat status;
	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

struct error *profile_open(const char *path, const struct open_options *options,
                           struct profile **out)
{
	return profile_open_or_log(path, options, NULL, out);
}

struct error *profile_open_or_log(const char *path, const struct open_options *options,
                                  struct jit_logs *logs, struct profile **out)
{
	if (options->jit_dir && !is_directory(options->jit_dir))
		return error_new("--jit-dir %s: no such directory", options->jit_dir);
	AUTO_FREE char *inner_path = NULL;
	if (strcmp(path, "-") && is_directory(path)) {
		inner_path = recording_in_directory(path);
		if (!inner_path)
			return error_new(
				"%s: is a directory, and not one of 'perf record --threads'; "
				"name a file in it",
				path);
	}
	CLEANUP(input_deinit)
	struct input input = {
		.path = inner_path ? inner_path : path, .options = options, .logs = logs};
	TRY(load(&input));
	const struct input_kind *kind = kind_of(&input);
	if (!kind)
		return refuse(&input);
	if (kind->open == open_listing && options->prefers_log &&
	    holds_log(buffer_text(&input.text), input.text.size))
		kind = &late_log;
	TRY(input_check_size(input.file.name, input.file.size, kind->name, kind->max_mib));
	return kind->open(&input, out);
}

struct error *profile_open_pair(const char *path, struct profile **base, struct profile **new_side)
{
	CLEANUP(input_deinit) struct input input = {.path = path};
	TRY(load(&input));
	const char *name = input.file.name;
	const struct input_kind *kind = kind_of(&input);
	if (kind && kind->has_bytes)
		return error_new("%s: a %s holds one run; name a second input to compare it with",
		                 name, kind->name);
	if (!may_be_text(&input.file))
		return refuse(&input);
	TRY(input_check_size(name, input.file.size, "listing", MAX_PASTE_MIB));
	struct error *err =
		listing_read_pair(name, buffer_text(&input.text), input.text.size, base, new_side);
	if (err && input.bad_line)
		return error_wrap(err, "%s, line %zu: " NOT_TEXT_ADVICE, name, input.bad_line);
	return err ? err : warn_of_bad_line(&input, *base);
}
