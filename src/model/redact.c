#include "model/redact.h"

#include "base/alloc.h"
#include "base/shell_words.h"
#include "base/text.h"
#include "model/known_settings.h"
#include "model/runtime.h"

#include <ctype.h>
#include <fnmatch.h>

#define MASK "***"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARACTERS LETTERS "0123456789_"

enum {
	MAX_NUMBER_LENGTH = 12,
	MAX_NAME_LENGTH = 200,
	MAX_NESTED_SHELLS = 4,
};

// Programs that run the command that follows their own options.
static const struct known_settings wrapper = {
	.programs = PATTERNS("env", "taskset", "timeout", "nice", "nohup", "numactl", "chrt",
                             "setarch", "stdbuf", "sudo", "time", "exec", "perf", "perf_[0-9]*",
                             "if", "then", "elif", "else", "while", "until", "do", "{", "!"),
	.scripts = PATTERNS("./*"),
	.switches = PATTERNS("record", "--"),
};

static const struct known_settings shell = {
	.programs = PATTERNS("sh", "bash", "dash", "zsh", "ksh", "ash"),
	.scripts = PATTERNS("*.sh"),
	.switches = PATTERNS("-[elux]", "-eu", "-ex", "-eux"),
};

static const struct known_settings unknown_program = {0};

// The runtimes' tables and then those above. NULL past the last.
static const struct known_settings *table_at(size_t index)
{
	static const struct known_settings *const others[] = {&wrapper, &shell, NULL};
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++)
		if (!index--)
			return runtime_table(*runtime, settings);
	return others[index];
}

// The first pattern that matches, or NULL.
static const char *match(const char *const *patterns, const char *text)
{
	if (strnlen(text, MAX_NAME_LENGTH + 1) > MAX_NAME_LENGTH)
		return NULL;
	for (; patterns && *patterns; patterns++)
		if (!fnmatch(*patterns, text, 0))
			return *patterns;
	return NULL;
}

static bool consists_of(const char *text, const char *characters)
{
	return !text[strspn(text, characters)];
}

// .NET's numbers are hexadecimal, and sizes may have a unit.
static bool is_number_or_boolean(const char *value)
{
	return match(PATTERNS("true", "false"), value) ||
	       (strlen(value) <= MAX_NUMBER_LENGTH &&
	        consists_of(value, "0123456789abcdefABCDEFxkKmMgG.-"));
}

// `value` may be NULL.
static bool is_listed(const char *const *patterns, const char *name, const char *value)
{
	const char *pattern = match(patterns, name);
	return pattern && consists_of(name, NAME_CHARACTERS ".:+-") &&
	       (!value || !strchr(pattern, '*') || is_number_or_boolean(value));
}

static bool is_codegen_option(const struct known_settings *known, const char *word)
{
	const char *equals = strchrnul(word, '=');
	AUTO_FREE char *copy = xstrndup(word, (size_t)(equals - word));
	char *name = copy;
	if (starts_with(name, "--")) {
		for (char *underscore = name; (underscore = strchr(underscore, '_'));)
			*underscore = '-';
		if (starts_with(name, "--no-")) {
			name += strlen("--n");
			*name = '-';
		}
	}
	return is_listed(known->codegen_options, name, *equals ? equals + 1 : NULL);
}

static char *codegen_options_in(const struct known_settings *known, const char *options)
{
	struct buffer kept = {0};
	// Runtimes split these variables only at blanks outside quotes. A shell's operators are
	// plain characters here, so a token counts only if it starts after a blank.
	CLEANUP(shell_reader_deinit) struct shell_reader reader = {.next = options};
	while (shell_next(&reader)) {
		const char *word = buffer_text(&reader.word);
		if (reader.token == SHELL_WORD && is_codegen_option(known, word) &&
		    (reader.start == options || isspace((unsigned char)reader.start[-1])))
			buffer_printf(&kept, strpbrk(word, " \t") ? "%s\"%s\"" : "%s%s",
			              kept.size ? " " : "", word);
		else if (reader.token == SHELL_COMMENT || reader.token == SHELL_UNREAD)
			reader.next = reader.start + strcspn(reader.start, " \t\n");
	}
	return kept.data;
}

// What may be kept of a variable's value, to be freed; or NULL.
static char *redact_variable(const char *name, const char *value)
{
	for (size_t i = 0; table_at(i); i++) {
		const struct known_settings *known = table_at(i);
		if (match(known->option_variables, name))
			return codegen_options_in(known, value);
		for (const char *const *prefix = known->variable_prefixes; prefix && *prefix;
		     prefix++)
			if (starts_with(name, *prefix) &&
			    is_listed(known->codegen_variables, name + strlen(*prefix), value))
				return xstrdup(value);
	}
	return NULL;
}

// Where we are in one simple command.
struct command_state {
	struct buffer *out;
	const struct known_settings *known; // NULL before the program.
	bool wants_script; // A wrapper's "script" is the program that it runs.
	// An earlier option may or may not have taken a value, so a word's place no longer tells
	// whether it is the script.
	bool is_in_doubt;
	enum {
		NEXT_ANYTHING,
		NEXT_VALUE,
		NEXT_MAYBE_VALUE,
		NEXT_SHELL_COMMAND
	} next;
	int depth;
};

// Each of the functions below either appends the word in a redacted form and returns true, or
// returns false to have it kept as it was written.

static bool mask_after(struct command_state *state, const char *word, size_t kept)
{
	buffer_printf(state->out, "%.*s" MASK, (int)kept, word);
	return true;
}

static bool is_assignment(const char *word)
{
	size_t length = strspn(word, NAME_CHARACTERS);
	return length && word[length] == '=';
}

static bool redact_assignment(struct command_state *state, const char *word)
{
	size_t length = strcspn(word, "=");
	AUTO_FREE char *name = xstrndup(word, length);
	AUTO_FREE char *value = redact_variable(name, word + length + 1);
	if (!value)
		return mask_after(state, word, length + 1);
	if (!strcmp(value, word + length + 1))
		return false;
	buffer_printf(state->out, "%s=", name);
	shell_append_quoted(state->out, value);
	return true;
}

static bool redact_option(struct command_state *state, const char *word)
{
	const struct known_settings *known = state->known;
	// A runtime may stand behind a launcher that we do not know.
	size_t length = 0;
	for (size_t i = 0; table_at(i); i++) {
		if (is_codegen_option(table_at(i), word))
			return false;
		const char *prefix = table_at(i)->option_prefix;
		if (prefix && starts_with(word, prefix))
			length = strlen(prefix);
	}
	length += strspn(word + length, NAME_CHARACTERS ".+-");
	AUTO_FREE char *name = xstrndup(word, length);
	bool is_switch = match(known->switches, name),
	     is_valued = match(known->valued_options, name);
	bool is_long = word[1] == '-' || is_switch || is_valued || match(known->long_options, name);
	if (known == &shell && state->wants_script && consists_of(word + 1, "celux") &&
	    ends_with(word, "c")) {
		state->next = NEXT_SHELL_COMMAND;
		return false;
	}
	// As in -pPASSWORD.
	if (!is_long && strlen(word) > 2)
		return mask_after(state, word, isalpha((unsigned char)word[1]) ? 2 : 0);
	if (word[length])
		return mask_after(state, word, length + (strchr("=:", word[length]) != NULL));
	if (!is_switch)
		state->next = is_valued ? NEXT_VALUE : NEXT_MAYBE_VALUE;
	return false;
}

// Whether it looks like a file's path, and not like a URL, inline code or a substitution.
static bool is_path(const char *word)
{
	return *word && !strpbrk(word, "=:;?*()`\"\n") && !strstr(word, " -") &&
	       (!strchr(word, ' ') || *word == '/' || starts_with(word, "./") ||
	        match(PATTERNS("*.[jt]s", "*.[cm]js", "*.jar", "*.dll"), word));
}

static const struct known_settings *table_of(const char *program)
{
	for (size_t i = 0; is_path(program) && table_at(i); i++)
		if (match(table_at(i)->programs, path_base_name(program)))
			return table_at(i);
	return NULL;
}

static bool redact_program(struct command_state *state, const char *word)
{
	state->known = table_of(word) ?: &unknown_program;
	state->wants_script = state->known != &unknown_program;
	state->is_in_doubt = false;
	if (is_path(word))
		return false;
	// A process that sets its title, as npm does, shows a whole command line as one word.
	size_t length = strspn(word, NAME_CHARACTERS "./-");
	return mask_after(state, word, word[length] == ' ' ? length + 1 : 0);
}

static void redact_into(struct buffer *out, const char *command, int depth);

static bool redact_shell_command(struct command_state *state, const char *word)
{
	state->wants_script = false;
	if (state->depth >= MAX_NESTED_SHELLS)
		return mask_after(state, word, 0);
	AUTO_BUFFER struct buffer inner = {0};
	redact_into(&inner, word, state->depth + 1);
	if (!strcmp(buffer_text(&inner), word))
		return false;
	shell_append_quoted(state->out, buffer_text(&inner));
	return true;
}

static bool redact_operand(struct command_state *state, const char *word, bool may_be_value)
{
	const struct known_settings *known = state->known;
	if (!state->wants_script) {
		// This word is either a plain value, or a runtime that an unknown launcher starts.
		const struct known_settings *started = table_of(word);
		if (known != &unknown_program || !started || !started->scripts ||
		    started == &wrapper)
			return mask_after(state, word, 0);
		state->known = started;
		state->wants_script = state->is_in_doubt = true;
		return false;
	}
	// A subcommand is kept. Of an argument file such as @FILE, only the @ is.
	if (!may_be_value && match(known->switches, word))
		return !consists_of(word, LETTERS) && mask_after(state, word, 1);
	bool is_script = is_path(word) && match(known->scripts, word);
	if (known == &wrapper) {
		if (is_assignment(word))
			return redact_assignment(state, word);
		// A list of CPUs, or a time limit.
		if (isdigit((unsigned char)*word) || !strcmp(word, MASK))
			return mask_after(state, word, 0);
		if (table_of(word) || is_script || !(may_be_value || state->is_in_doubt))
			return redact_program(state, word);
	}
	state->is_in_doubt |= may_be_value || !is_path(word) || consists_of(word, "0123456789");
	if (state->is_in_doubt && !is_script)
		return mask_after(state, word, 0);
	// After an option, this may be a module to preload, and the script still to come.
	state->wants_script = may_be_value;
	return false;
}

static bool redact_word(struct command_state *state, const char *word)
{
	int expected = state->next;
	state->next = NEXT_ANYTHING;
	if (!state->known)
		return is_assignment(word) ? redact_assignment(state, word)
		                           : redact_program(state, word);
	if (expected == NEXT_VALUE)
		return mask_after(state, word, 0);
	if (expected == NEXT_SHELL_COMMAND)
		return redact_shell_command(state, word);
	if (state->known == &wrapper && !strcmp(word, "--"))
		state->is_in_doubt = false;
	if (*word == '-')
		return redact_option(state, word);
	return redact_operand(state, word, expected == NEXT_MAYBE_VALUE);
}

static void redact_into(struct buffer *out, const char *command, int depth)
{
	struct command_state state = {out, .depth = depth};
	CLEANUP(shell_reader_deinit) struct shell_reader reader = {.next = command};
	bool is_redirected = false;
	for (const char *done = command; shell_next(&reader); done = reader.end) {
		buffer_append(out, done, (size_t)(reader.start - done));
		const char *word = buffer_text(&reader.word);
		bool was_replaced = false;
		if (reader.token == SHELL_SEPARATOR)
			state = (struct command_state){out, .depth = depth};
		else if (reader.token == SHELL_COMMENT)
			was_replaced = mask_after(&state, "# ", 2);
		else if (reader.token == SHELL_UNREAD)
			was_replaced = mask_after(&state, word, 0);
		else if (reader.token == SHELL_WORD && is_redirected)
			was_replaced = !match(PATTERNS("[0-9-]", "/dev/null"), word) &&
			               mask_after(&state, word, 0);
		else if (reader.token == SHELL_WORD)
			was_replaced = redact_word(&state, word);
		if (!was_replaced)
			buffer_append(out, reader.start, (size_t)(reader.end - reader.start));
		is_redirected = reader.token == SHELL_REDIRECTION;
	}
}

char *redact_command(const char *command)
{
	AUTO_BUFFER struct buffer out = {0};
	redact_into(&out, command, 0);
	return xstrdup(buffer_text(&out));
}

char *redact_setting(const char *key, const char *value)
{
	if (!strcmp(key, "command"))
		return redact_command(value);
	return starts_with(key, "user.") ? redact_variable(key + strlen("user."), value)
	                                 : xstrdup(value);
}
