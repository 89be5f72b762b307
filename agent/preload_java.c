// The Java half of the preloaded library. A JVM announces JAVA_TOOL_OPTIONS on standard error, so
// in a JDK's launcher this takes our options out of that variable, and starts the launcher again
// with them on its command line. See src/record/runtime_java.c.
#include "record/java_agent.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AGENT_OPTION "-agentpath:"

// Ends in a NULL. The strings are never freed: there are few, and an exec usually follows.
struct words {
	char **items;
	size_t count;
	bool failed;
};

static void add_word(struct words *words, const char *prefix, const char *text)
{
	char **items = realloc(words->items, (words->count + 2) * sizeof(*items));
	words->items = items ? items : words->items;
	if (!items || asprintf(&items[words->count], "%s%s", prefix, text) < 0)
		words->failed = true;
	else
		items[++words->count] = NULL;
}

// Splits as the JVM does: at blanks outside quotes.
static void add_options(struct words *words, const char *prefix, const char *options)
{
	char word[2 * PATH_MAX + 32], quote = 0;
	size_t size = 0;
	for (const char *c = options; size < sizeof(word); c++) {
		if (!*c || (*c == ' ' && !quote)) {
			word[size] = 0;
			add_word(words, prefix, word);
			size = 0;
			if (!*c)
				return;
		} else if (quote ? *c == quote : *c == '"' || *c == '\'') {
			quote = (char)(quote ? 0 : *c);
		} else {
			word[size++] = *c;
		}
	}
	words->failed = true;
}

static struct words read_arguments(void)
{
	struct words arguments = {0};
	FILE *file = fopen("/proc/self/cmdline", "re");
	char *word = NULL;
	size_t capacity = 0;
	while (file && getdelim(&word, &capacity, 0, file) > 0)
		add_word(&arguments, "", word);
	free(word);
	if (file)
		fclose(file);
	return arguments;
}

// What a JVM's option needs before it on this program's command line; NULL unless it is `java` or
// one of the tools beside it.
static const char *option_prefix(const char *program)
{
	const char *name = strrchr(program, '/');
	if (!name || !dlsym(RTLD_DEFAULT, "JLI_Launch"))
		return NULL;
	char java[PATH_MAX + 8];
	snprintf(java, sizeof(java), "%.*s/java", (int)(name - program), program);
	return !strcmp(program, java) ? "" : !access(java, X_OK) ? "-J" : NULL;
}

static void withdraw_from_variable(const char *ours)
{
	const char *all = getenv("JAVA_TOOL_OPTIONS"), *start = all ? strstr(all, ours) : NULL;
	if (!start)
		return;
	const char *end = start + strlen(ours);
	char *theirs;
	if (asprintf(&theirs, "%.*s%s", (int)(start - all), all, end + (*end == ' ')) < 0)
		return;
	if (theirs[strspn(theirs, " ")])
		setenv("JAVA_TOOL_OPTIONS", theirs, 1);
	else
		unsetenv("JAVA_TOOL_OPTIONS");
	free(theirs);
}

// False if a JVM would load the agent twice, or would refuse to start for lack of it.
static bool can_add_agent(const struct words *options, const struct words *arguments)
{
	for (size_t i = 0; i < options->count; i++) {
		const char *agent = strstr(options->items[i], AGENT_OPTION);
		if (!agent)
			continue;
		for (size_t k = 1; k < arguments->count; k++)
			if (!strcmp(arguments->items[k], options->items[i]))
				return false;
		char path[PATH_MAX];
		agent += strlen(AGENT_OPTION);
		snprintf(path, sizeof(path), "%.*s", (int)strcspn(agent, "="), agent);
		return !access(path, R_OK);
	}
	return false;
}

__attribute__((constructor)) static void configure_java(void)
{
	char program[PATH_MAX] = "";
	const char *ours = getenv(JAVA_OPTIONS_VARIABLE);
	if (!ours || readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		return;
	const char *prefix = option_prefix(program);
	if (!prefix)
		return;
	struct words arguments = read_arguments(), command = {0};
	if (arguments.failed || !arguments.count)
		return;
	withdraw_from_variable(ours);
	add_word(&command, "", arguments.items[0]);
	add_options(&command, prefix, ours);
	if (!can_add_agent(&command, &arguments))
		return;
	for (size_t i = 1; i < arguments.count; i++)
		add_word(&command, "", arguments.items[i]);
	if (!command.failed)
		execv(program, command.items);
}
