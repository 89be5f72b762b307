#include "base/file/files_read.h"
#include "base/file/output_file.h"
#include "cli/common.h"
#include "cli/help.h"
#include "cli/overwrite.h"
#include "view/source_lookup.h"

#include <malloc.h>
#include <string.h>

enum {
	EXIT_BAD_INPUT = 2
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < command_count; i++)
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	return NULL;
}

// With no command, the overview.
static struct error *print_help(const struct command *command)
{
	AUTO_BUFFER struct buffer text = {0};
	if (command)
		help_command(&text, command);
	else
		help_overview(&text);
	return output_file_save(NULL, text.data, text.size);
}

static struct error *add_source_directories(const struct arguments *arguments)
{
	vec_each(given, &arguments->options) {
		if (strcmp(given->option->name, "source-dir") != 0)
			continue;
		struct error *err = source_lookup_add_directory(given->value);
		if (err)
			return error_wrap(err, "--source-dir");
	}
	return NULL;
}

static struct error *run(char **words, int *status)
{
	static const char version[] = "jitscope " JITSCOPE_RELEASE "\n";
	const char *name = words[0];
	if (!name)
		return error_new("no command given; 'jitscope --help' lists them");
	if (!strcmp(name, "--version") || !strcmp(name, "version"))
		return output_file_save(NULL, version, strlen(version));
	if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help"))
		return print_help(words[1] ? find_command(words[1]) : NULL);

	const struct command *command = find_command(name);
	if (!command)
		return error_new("unknown command '%s'; 'jitscope --help' lists them", name);
	CLEANUP(arguments_deinit) struct arguments arguments = {0};
	TRY(arguments_parse(&arguments, command, words + 1));
	if (arguments.wants_help)
		return print_help(command);
	TRY(refuse_overwriting_inputs(&arguments));
	TRY(add_source_directories(&arguments));
	files_read_begin();
	return command->run(&arguments, status);
}

int main(int argc, char **argv)
{
	// Left alone, glibc raises this threshold, and then copies large tables as they grow and
	// keeps their old places. Setting it also fixes the other, whose default has the heap
	// shrink too often.
	mallopt(M_MMAP_THRESHOLD, 1 << 19);
	mallopt(M_TRIM_THRESHOLD, 1 << 22);
	int status = 0;
	struct error *err = run(argv + (argc > 0), &status);
	if (!err)
		return status;
	cli_say("%s", error_message(err));
	error_destroy(err);
	return EXIT_BAD_INPUT;
}
