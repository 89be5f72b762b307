#include "cli/common.h"

#include "base/file/output_file.h"
#include "base/text.h"
#include "ingest/inputs.h"
#include "view/select.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

void cli_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	AUTO_BUFFER struct buffer line = {0};
	text_append_printable(&line, text);
	free(text);
	fprintf(stderr, "jitscope: %s\n", buffer_text(&line));
}

const char *cli_input_path(const struct arguments *arguments, int index)
{
	return index < arguments->operand_count ? arguments->operands[index] : DEFAULT_PROFILE;
}

struct error *cli_recording_path(const struct arguments *arguments, const char **out)
{
	*out = arguments_text(arguments, "output", DEFAULT_PROFILE);
	if (!strcmp(*out, "-"))
		return error_new("-o -: standard output is the program's; give the profile a file");
	return output_file_check(*out);
}

// Leaves *seconds alone where no number stands.
static const char *read_seconds(const char *text, double *seconds)
{
	if (!*text || !strchr("0123456789.", *text) || starts_with(text, ".."))
		return text;
	char *end;
	*seconds = strtod(text, &end);
	if (end > text && end[-1] == '.' && *end == '.')
		end--;
	return end + (*end == 's');
}

// "FROM,TO" as perf has it, and also "FROM-TO", "FROM:TO" and "FROM..TO".
static struct error *read_time_range(const char *text, struct sample_filter *filter)
{
	filter->has_time = true;
	filter->to_seconds = INFINITY;
	const char *rest = read_seconds(text, &filter->from_seconds);
	size_t separator = starts_with(rest, "..") ? 2 : *rest && strchr(",-:", *rest);
	if (!separator || *read_seconds(rest + separator, &filter->to_seconds) ||
	    filter->from_seconds >= filter->to_seconds)
		return error_new(
			"--time takes seconds as FROM,TO, such as '1.5,4' or '10,', not '%s'",
			text);
	return NULL;
}

static struct error *read_filter(const struct arguments *arguments, struct sample_filter *filter)
{
	if (!(arguments->command->shared_options & OPTIONS_FILTER))
		return NULL;
	int64_t pid = 0;
	TRY(arguments_integer(arguments, "pid", 1, INT32_MAX, &pid));
	filter->pid = (uint32_t)pid;
	filter->thread = arguments_text(arguments, "thread", NULL);
	filter->event = arguments_text(arguments, "event", NULL);
	filter->benchmark = arguments_text(arguments, "benchmark", NULL);
	const char *time = arguments_text(arguments, "time", NULL);
	return time ? read_time_range(time, filter) : NULL;
}

// With `first`, the inputs show the benchmark and the event that it shows.
static struct error *read_input_options(const struct arguments *arguments,
                                        struct input_options *out)
{
	*out = (struct input_options){
		.open.jit_dir = arguments_text(arguments, "jit-dir", NULL),
		.open.symfs = arguments_text(arguments, "symfs", NULL),
		.open.function = arguments_text(arguments, "function", NULL),
		.is_for_saving = arguments->command->saves_input,
	};
	return read_filter(arguments, &out->filter);
}

struct error *cli_open_beside(const struct arguments *arguments, const char *path,
                              const struct profile *first, struct profile **out)
{
	struct input_options options;
	TRY(read_input_options(arguments, &options));
	const char *benchmark = first ? profile_setting(first, "narrowed.benchmark") : NULL;
	if (first && first->events.count)
		options.preferred_event = first->events.items->name;
	if (options.filter.benchmark && benchmark)
		options.filter.benchmark = benchmark;
	return inputs_open(&path, 1, &options, out);
}

struct error *cli_open(const struct arguments *arguments, const char *path, struct profile **out)
{
	return cli_open_beside(arguments, path, NULL, out);
}

struct error *cli_open_for_hottest(const struct arguments *arguments, const char *path,
                                   struct profile **out)
{
	struct input_options options;
	TRY(read_input_options(arguments, &options));
	const struct sample_filter *filter = &options.filter;
	options.open.shows_only_hottest = !filter->has_time && !filter->thread && !filter->pid &&
	                                  !filter->event && !filter->benchmark;
	return inputs_open(&path, 1, &options, out);
}

struct error *cli_open_pair(const struct arguments *arguments, const char *path,
                            struct profile **base, struct profile **new_side)
{
	struct sample_filter filter = {0};
	TRY(read_filter(arguments, &filter));
	return inputs_open_pair(path, &filter, base, new_side);
}

bool cli_is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static struct error *check_distinct(const char *const *paths, int count)
{
	CLEANUP(string_map_deinit) struct string_map seen = {0};
	for (int i = 0; i < count; i++) {
		struct stat status;
		if (stat(paths[i], &status))
			continue;
		const uint64_t identity[] = {status.st_dev, status.st_ino};
		uint32_t *slot = string_map_slot(&seen, identity, sizeof(identity));
		if (*slot != NO_ID)
			return error_new("%s: given twice, so what it holds would count double",
			                 paths[i]);
		*slot = 0;
	}
	return NULL;
}

struct error *cli_open_all(const struct arguments *arguments, struct profile **out)
{
	if (!arguments->operand_count)
		return cli_open(arguments, DEFAULT_PROFILE, out);
	const char *const *paths = (const char *const *)arguments->operands;
	TRY(check_distinct(paths, arguments->operand_count));
	struct input_options options;
	TRY(read_input_options(arguments, &options));
	options.open.prefers_log = !options.is_for_saving;
	return inputs_open(paths, (size_t)arguments->operand_count, &options, out);
}

struct error *cli_function(struct profile *profile, const char *pattern, uint32_t *function)
{
	AUTO_BUFFER struct buffer remark = {0};
	TRY(select_function(profile, pattern, function, &remark));
	if (remark.size)
		cli_say("%s", remark.data);
	return NULL;
}

struct error *cli_check_tier(const struct arguments *arguments)
{
	if (arguments_has(arguments, "tier") && arguments_has(arguments, "compilation"))
		return error_new(
			"--tier and --compilation both pick the compilation; give only one");
	return NULL;
}

struct error *cli_compilation(const struct arguments *arguments, struct profile *profile,
                              uint32_t function, uint32_t *compilation)
{
	const char *tier = arguments_text(arguments, "tier", NULL);
	TRY(cli_check_tier(arguments));
	if (tier)
		return select_tier(profile, function, tier, compilation);
	int64_t index = 0;
	TRY(arguments_integer(arguments, "compilation", 1, INT32_MAX, &index));
	return select_compilation(profile, function, (uint32_t)index, compilation);
}

enum syntax cli_syntax(const struct arguments *arguments)
{
	return same_text(arguments_text(arguments, "syntax", NULL), "att") ? SYNTAX_ATT
	                                                                   : SYNTAX_INTEL;
}

static void name_other_events(const struct profile *profile)
{
	AUTO_BUFFER struct buffer shown = {0}, others = {0};
	vec_each(event, &profile->events)
		buffer_printf(&shown, "%s%s", shown.size ? " + " : "", event->name ?: "unknown");
	vec_each(event, &profile->other_events)
		if (event->samples > 0 && event->name)
			buffer_printf(&others, "%s%s", others.size ? ", " : "", event->name);
	if (others.size)
		cli_say("%s: ranked by %s; it also has %s, which --event picks", profile->name,
		        buffer_text(&shown), others.data);
}

struct error *cli_finish_profile(struct profile *profile)
{
	TRY(profile_check(profile));
	name_other_events(profile);
	vec_each(warning, &profile->warnings)
		cli_say("warning: %s", *warning);
	return NULL;
}

static enum format chosen_format(const struct arguments *arguments, const char *path)
{
	static const char *const names[][2] = {
		[FORMAT_TEXT] = {"text", ".txt"},
		[FORMAT_JSON] = {"json", ".json"},
		[FORMAT_MARKDOWN] = {"markdown", ".md"},
		[FORMAT_HTML] = {"html", ".html"},
	};
	const char *name = arguments_text(arguments, "format", NULL);
	for (size_t format = 0; format < COUNT_OF(names); format++)
		if (name ? !strcmp(name, names[format][0])
		         : path && ends_with(path, names[format][1]))
			return (enum format)format;
	return FORMAT_TEXT;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);
	return value && *value;
}

// Read from the environment, since setlocale would also change how numbers are printed.
static bool locale_is_utf8(void)
{
	const char *locale = getenv(is_set("LC_ALL")     ? "LC_ALL"
	                            : is_set("LC_CTYPE") ? "LC_CTYPE"
	                                                 : "LANG");
	return locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"));
}

struct error *result_init(struct result *result, const struct arguments *arguments,
                          const char *file_option)
{
	const char *path = arguments_text(arguments, file_option, NULL);
	*result = (struct result){.path = same_text(path, "-") ? NULL : path};
	result->format = chosen_format(arguments, result->path);

	struct winsize window = {0};
	bool is_text = result->format == FORMAT_TEXT;
	bool on_terminal = is_text && !result->path && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	int64_t width = window.ws_col;
	TRY(arguments_integer(arguments, "width", 40, 10000, &width));
	const char *color = arguments_text(arguments, "color", "auto");
	bool color_suits = on_terminal && !same_text(getenv("TERM"), "dumb");
	result->options = (struct render_options){
		.color = is_text && !is_set("NO_COLOR") &&
	                 (!strcmp(color, "auto") ? color_suits : !strcmp(color, "always")),
		.unicode = !is_text || locale_is_utf8(),
		.width = width ? (size_t)MAX_OF(width, 40) : SIZE_MAX,
	};
	return result->path ? output_file_check(result->path) : NULL;
}

struct error *result_limit(const struct result *result, const struct arguments *arguments,
                           uint32_t for_reading, uint32_t *out)
{
	int64_t limit =
		result->format == FORMAT_JSON || result->format == FORMAT_HTML ? 0 : for_reading;
	TRY(arguments_integer(arguments, "limit", 0, INT32_MAX, &limit));
	*out = (uint32_t)limit;
	return NULL;
}

struct error *result_deliver(struct result *result)
{
	return output_file_save(result->path, result->out.data, result->out.size);
}

void result_deinit(struct result *result)
{
	buffer_deinit(&result->out);
}
