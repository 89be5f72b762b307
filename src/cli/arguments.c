// Parses a command line against a command's tables.

#include "base/text.h"
#include "cli/command.h"

#include <errno.h>
#include <inttypes.h>

static const struct {
	unsigned group;
	struct cli_option option;
} shared[] = {
	{OPTIONS_RESULT, {"format", 0, "text|json|markdown|html", "how to print the result"}},
	{OPTIONS_RESULT_FILE,
         {"output", 'o', "FILE", "write the result there; .json, .md and .html set the format"}},
	{OPTIONS_RESULT,
         {"color", 0, "auto|always|never", "colour in text (default: on a terminal)"}},
	{OPTIONS_RESULT, {"width", 0, "N", "columns of text (default: the terminal's)"}},
	{OPTIONS_FILTER, {"event", 0, "NAME", "the event to rank by; import keeps only this one"}},
	{OPTIONS_FILTER,
         {"time", 0, "FROM,TO",
          "only these seconds since the first sample; either end may be left out"}},
	{OPTIONS_FILTER, {"thread", 0, "THREAD", "only this thread, by number or name"}},
	{OPTIONS_FILTER, {"pid", 0, "PID", "only this process"}},
	{OPTIONS_FILTER,
         {"benchmark", 0, "NAME", "only this benchmark, by its name or a part of it"}},
	{OPTIONS_INPUT, {"jit-dir", 0, "DIR", "another place to look for jitdumps and perf maps"}},
	{OPTIONS_INPUT, {"symfs", 0, "DIR", "look for native files under this root"}},
	{OPTIONS_INPUT | OPTIONS_SOURCE,
         {"source-dir", 0, "DIR", "a place where source files may be read; can be repeated"}},
};

const struct cli_option *command_option(const struct command *command, size_t index)
{
	for (const struct cli_option *own = command->options; own && own->name; own++)
		if (!index--)
			return own;
	for (size_t i = 0; i < COUNT_OF(shared); i++)
		if (command->shared_options & shared[i].group && !index--)
			return &shared[i].option;
	return NULL;
}

bool option_has_choices(const struct cli_option *option)
{
	return option->value && strchr(option->value, '|') &&
	       !option->value[strspn(option->value, "abcdefghijklmnopqrstuvwxyz0123456789-|")];
}

static bool is_choice(const char *choices, const char *value)
{
	for (;; choices++) {
		size_t length = strcspn(choices, "|");
		if (length == strlen(value) && !strncmp(choices, value, length))
			return true;
		choices += length;
		if (!*choices)
			return false;
	}
}

// Finds "--name", "--name=value", "-n" or "-nvalue". *attached gets the value, if there is one.
static const struct cli_option *find_option(const struct command *command, const char *word,
                                            const char **attached)
{
	size_t length = strcspn(word + 2, "=");
	const struct cli_option *option;
	for (size_t i = 0; (option = command_option(command, i)); i++) {
		if (word[1] == '-' && strlen(option->name) == length &&
		    !strncmp(option->name, word + 2, length)) {
			*attached = word[2 + length] ? word + 3 + length : NULL;
			return option;
		}
		if (word[1] == option->letter) {
			*attached = word[2] ? word + 2 : NULL;
			return option;
		}
	}
	return NULL;
}

// Takes the option at **next, and its value.
static struct error *take_option(struct arguments *arguments, char ***next)
{
	const char *word = *(*next)++, *value = NULL;
	const struct cli_option *option = find_option(arguments->command, word, &value);
	if (!option)
		return error_new("unknown option '%s'", word);
	if (!option->value && value)
		return error_new("--%s takes no value, but got '%s'", option->name, word);
	if (option->value && !value) {
		if (!**next)
			return error_new("%s needs a value (%s)", word, option->value);
		value = *(*next)++;
	}
	if (value && option_has_choices(option) && !is_choice(option->value, value))
		return error_new("--%s takes %s, not '%s'", option->name, option->value, value);
	vec_push(&arguments->options, (struct given_option){option, value});
	while (value && ends_with(option->value, "...") && **next && ***next != '-')
		vec_push(&arguments->options, (struct given_option){option, *(*next)++});
	return NULL;
}

static struct error *take_words(struct arguments *arguments, char **next)
{
	const struct command *command = arguments->command;
	for (bool options_ended = false; *next;) {
		const char *word = *next;
		if (options_ended || word[0] != '-' || !word[1]) {
			arguments->operands[arguments->operand_count++] = *next++;
			options_ended |= command->runs_program;
		} else if (!strcmp(word, "--")) {
			options_ended = true;
			next++;
		} else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
			arguments->wants_help = true;
			return NULL;
		} else {
			TRY(take_option(arguments, &next));
		}
	}
	if (arguments->operand_count < command->min_operands)
		return error_new("too few arguments for %.*s", (int)strcspn(command->usage, "\n"),
		                 command->usage);
	if (arguments->operand_count > command->max_operands)
		return error_new("unexpected argument '%s'",
		                 arguments->operands[command->max_operands]);
	return NULL;
}

struct error *arguments_parse(struct arguments *arguments, const struct command *command,
                              char **argv)
{
	size_t count = 0;
	while (argv[count])
		count++;
	*arguments = (struct arguments){.command = command,
	                                .operands = xcalloc(count + 1, sizeof(char *))};
	struct error *cause = take_words(arguments, argv);
	if (!cause)
		return NULL;
	struct error *err = error_new("%s: %s; see 'jitscope %s --help'", command->name,
	                              error_message(cause), command->name);
	error_destroy(cause);
	return err;
}

void arguments_deinit(struct arguments *arguments)
{
	vec_deinit(&arguments->options);
	free(arguments->operands);
}

static const struct given_option *last_given(const struct arguments *arguments, const char *name)
{
	for (size_t i = arguments->options.count; i-- > 0;)
		if (!strcmp(arguments->options.items[i].option->name, name))
			return &arguments->options.items[i];
	return NULL;
}

bool arguments_has(const struct arguments *arguments, const char *name)
{
	return last_given(arguments, name);
}

const char *arguments_text(const struct arguments *arguments, const char *name,
                           const char *fallback)
{
	const struct given_option *given = last_given(arguments, name);
	return given ? given->value : fallback;
}

struct error *arguments_integer(const struct arguments *arguments, const char *name, int64_t min,
                                int64_t max, int64_t *out)
{
	const char *text = arguments_text(arguments, name, NULL);
	if (!text)
		return NULL;
	char *end;
	errno = 0;
	int64_t value = strtoll(text, &end, 10);
	if (errno || end == text || *end || value < min || value > max)
		return error_new("%s: --%s takes a whole number from %" PRId64 " to %" PRId64
		                 ", not '%s'",
		                 arguments->command->name, name, min, max, text);
	*out = value;
	return NULL;
}

struct error *arguments_real(const struct arguments *arguments, const char *name, double min,
                             double max, double *out)
{
	const char *text = arguments_text(arguments, name, NULL);
	if (!text)
		return NULL;
	char *end;
	double value = strtod(text, &end);
	if (end == text || *end || !(value >= min && value <= max))
		return error_new("%s: --%s takes a number from %g to %g, not '%s'",
		                 arguments->command->name, name, min, max, text);
	*out = value;
	return NULL;
}
