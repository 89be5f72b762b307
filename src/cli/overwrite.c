#include "cli/overwrite.h"

#include "base/file/output_file.h"
#include "base/text.h"
#include "cli/common.h"
#include "ingest/inputs.h"
#include "store/store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define STANDARD_INPUT "/proc/self/fd/0"

static bool is_regular_file(const char *path)
{
	struct stat status;
	return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISREG(status.st_mode);
}

static bool holds(const char *path, bool (*recognise)(const uint8_t *, size_t))
{
	uint8_t head[128];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t size = read(fd, head, sizeof(head));
	close(fd);
	return size > 0 && recognise(head, (size_t)size);
}

static bool is_operand(const struct arguments *arguments, const char *output)
{
	for (int i = 0; i < MAX_OF(arguments->operand_count, 1); i++) {
		const char *input = cli_input_path(arguments, i);
		if (cli_is_same_file(strcmp(input, "-") ? input : STANDARD_INPUT, output))
			return true;
	}
	return false;
}

// A word of a command need not be a file: `record -o test -- npm test` may run twice.
static bool is_named_by_command(const struct arguments *arguments, const char *output)
{
	if (holds(output, store_recognise))
		return false;
	for (int i = 0; i < arguments->operand_count; i++) {
		if (cli_is_same_file(arguments->operands[i], output))
			return true;
		AUTO_FREE char *script = xstrdup(arguments->operands[i]);
		for (char *rest = script, *word; (word = strsep(&rest, " \t\n'\"<;&|()="));)
			if (cli_is_same_file(word, output))
				return true;
	}
	return cli_is_same_file(STANDARD_INPUT, output);
}

static bool is_in_list_option(const struct arguments *arguments, const char *output)
{
	vec_each(given, &arguments->options)
		if (given->value && ends_with(given->option->value, "...") &&
		    cli_is_same_file(given->value, output))
			return true;
	return false;
}

static bool is_input(const struct arguments *arguments, const char *output)
{
	if (!is_regular_file(output) || !arguments->command->max_operands)
		return false;
	if (is_in_list_option(arguments, output))
		return true;
	return arguments->command->shared_options & OPTIONS_INPUT
	               ? is_operand(arguments, output)
	               : is_named_by_command(arguments, output);
}

// Neither has to exist yet.
static bool is_same_place(const char *a, const char *b)
{
	AUTO_FREE char *a_directory = xasprintf("%.*s.", (int)(path_base_name(a) - a), a);
	AUTO_FREE char *b_directory = xasprintf("%.*s.", (int)(path_base_name(b) - b), b);
	if (!access(a, F_OK))
		return is_regular_file(a) && cli_is_same_file(a, b);
	return same_text(path_base_name(a), path_base_name(b)) &&
	       cli_is_same_file(a_directory, b_directory);
}

struct error *refuse_overwriting_inputs(const struct arguments *arguments)
{
	const struct command *command = arguments->command;
	bool saves_profile = command->saves_input || command->runs_program;
	const char *output =
		arguments_text(arguments, "output", saves_profile ? DEFAULT_PROFILE : "-");
	const char *report = arguments_text(arguments, "report", "-");
	if (is_input(arguments, output))
		return error_new("%s: is an input too; name another file with -o", output);
	if (is_input(arguments, report))
		return error_new("%s: is an input too; name another file with --report", report);
	AUTO_FREE char *old = xasprintf("%s" OLD_FILE_SUFFIX, output);
	if (strcmp(report, "-") != 0 &&
	    (is_same_place(output, report) || is_same_place(old, report)))
		return error_new("%s: is where a profile is kept; name another file with --report",
		                 report);
	// `report -o run.profile` is an easy slip for `report run.profile`.
	const char *result = saves_profile ? report : output;
	if (is_regular_file(result) && holds(result, inputs_recognise_recording))
		return error_new("%s: holds a recording, which this result would replace; name "
		                 "another file with %s",
		                 result, saves_profile ? "--report" : "-o");
	return NULL;
}
