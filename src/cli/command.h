// The command line. A command parses its arguments, calls an engine and prints the result; the work
// is done elsewhere. Each is described by a table, from which parsing, --help, the manual page and
// completions all come.
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"

struct cli_option {
	const char *name; // Without dashes. NULL ends a list.
	char letter; // 0 if it has none.
	// What it takes: NULL for nothing, a placeholder such as "FILE", or choices such as
	// "intel|att". A list of lower-case choices is enforced. A placeholder that ends in
	// "..." also takes the words that follow, up to the next option.
	const char *value;
	const char *help;
};

// Options that several commands take, handled in common.h.
enum shared_options {
	OPTIONS_INPUT = 1 << 0, // --jit-dir, --symfs
	OPTIONS_FILTER = 1 << 1, // --event, --time, --thread, --pid
	OPTIONS_RESULT = 1 << 2, // --format, --color, --width
	OPTIONS_RESULT_FILE = 1 << 3, // -o
	OPTIONS_SOURCE = 1 << 4, // --source-dir, which OPTIONS_INPUT has too
	OPTIONS_VIEW = OPTIONS_INPUT | OPTIONS_FILTER | OPTIONS_RESULT | OPTIONS_RESULT_FILE,
};

enum {
	MANY_OPERANDS = 1 << 30
};

struct arguments;

struct command {
	const char *name;
	const char *summary; // One line, lower case, no full stop.
	const char *usage; // What follows the name; one form per line.
	const char *description; // Wrapped at 80 columns.
	const char *examples; // One command per line, each after a "# comment" line.
	const struct cli_option *options;
	unsigned shared_options;
	int min_operands, max_operands;
	bool saves_input; // It saves its input as a profile.
	bool runs_program; // The first operand ends the options.
	// An error exits with 2; otherwise *status, which starts as 0, is the exit status.
	struct error *(*run)(const struct arguments *arguments, int *status);
};

struct given_option {
	const struct cli_option *option;
	const char *value;
};

struct arguments {
	const struct command *command;
	VEC(struct given_option) options;
	char **operands; // NULL-terminated.
	int operand_count;
	bool wants_help;
};

// In the order that --help lists them.
extern const struct command *const commands[];
extern const size_t command_count;

// The command's own options, then its shared ones; NULL past the last.
const struct cli_option *command_option(const struct command *command, size_t index);

// Whether option->value lists the only values allowed.
bool option_has_choices(const struct cli_option *option);

// `argv` starts after the command's name.
MUST_CHECK struct error *arguments_parse(struct arguments *arguments, const struct command *command,
                                         char **argv);
void arguments_deinit(struct arguments *arguments);

bool arguments_has(const struct arguments *arguments, const char *name);
// The last value given, or the fallback.
const char *arguments_text(const struct arguments *arguments, const char *name,
                           const char *fallback);
// These leave *out alone if the option was not given.
MUST_CHECK struct error *arguments_integer(const struct arguments *arguments, const char *name,
                                           int64_t min, int64_t max, int64_t *out);
MUST_CHECK struct error *arguments_real(const struct arguments *arguments, const char *name,
                                        double min, double max, double *out);
