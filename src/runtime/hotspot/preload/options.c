// Gives a JVM the options that --inlining needs. A JVM announces JAVA_TOOL_OPTIONS on
// standard error, so in a JDK's launcher this takes ours out of that variable, and starts the
// launcher again with them on its command line. See src/runtime/hotspot/launcher.c.
#include "record/preload/number.h"
#include "record/preload/spool.h"
#include "runtime/hotspot/agent/protocol.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Only a JDK's launchers have this. A failed dlsym would leave an error for the program to find.
extern void JLI_Launch(void) __attribute__((weak));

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
	if (!name || !JLI_Launch)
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

static bool has_word(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++)
		if (!strcmp(words->items[i], word))
			return true;
	return false;
}

// 0 if the JDK's release file does not tell.
static long major_version(const char *program)
{
	char text[PATH_MAX + 16];
	snprintf(text, sizeof(text), "%.*s/../release", (int)(strrchr(program, '/') - program),
	         program);
	FILE *file = fopen(text, "re");
	if (!file)
		return 0;
	const char key[] = "JAVA_VERSION=\"";
	long major = 0;
	while (!major && fgets(text, sizeof(text), file))
		if (!strncmp(text, key, strlen(key)))
			major = leading_number(text + strlen(key));
	fclose(file);
	return major;
}

// A JVM that cannot open its log says so on standard output, and JDK 17 can then abort.
static bool is_log_option(const char *option)
{
	return strstr(option, "-XX:LogFile=") || strstr(option, "-XX:+LogCompilation");
}

__attribute__((constructor)) static void configure_java(void)
{
	const char *ours = getenv(JAVA_OPTIONS_VARIABLE);
	const char *directory = getenv(JAVA_DIRECTORY_VARIABLE);
	char program[PATH_MAX] = "";
	if (!directory || readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		return;
	const char *prefix = option_prefix(program);
	if (!prefix)
		return;
	spool_restore_directories();
	mkdir(directory, 0700);
	struct words arguments = read_arguments(), options = {0}, command = {0};
	if (arguments.failed || !arguments.count)
		return;
	if (ours) {
		withdraw_from_variable(ours);
		add_options(&options, prefix, ours);
	}
	// The recorder attaches to a JVM that cannot reach the directory.
	if (access(directory, W_OK) && major_version(program) >= JAVA_FIRST_WITH_ATTACH_NOTICE)
		add_word(&options, prefix, JAVA_QUIET_ATTACH_OPTION);
	bool lacks_option = false;
	add_word(&command, "", arguments.items[0]);
	for (size_t i = 0; i < options.count; i++) {
		if (is_log_option(options.items[i]) &&
		    (access(directory, W_OK) || spool_recording_has_ended()))
			continue;
		lacks_option |= !has_word(&arguments, options.items[i]);
		add_word(&command, "", options.items[i]);
	}
	for (size_t i = 1; i < arguments.count; i++)
		add_word(&command, "", arguments.items[i]);
	if (lacks_option && !command.failed)
		execv(program, command.items);
}
