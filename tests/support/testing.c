#include "support/testing.h"

#include "base/containers/map.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

void assert_contains(const char *text, const char *expected_part)
{
	if (!text || !strstr(text, expected_part))
		fail_msg("expected \"%s\" in \"%s\"", expected_part, text ? text : "(null)");
}

void assert_error(struct error *err, const char *expected_part)
{
	assert_contains(err ? error_message(err) : "no error", expected_part);
	assert_non_null(err);
	error_destroy(err);
}

static const char *corpus_directory(void)
{
	const char *corpus = getenv("JITSCOPE_CORPUS");
	return corpus ? corpus : SOURCE_DIR "/../shared/corpus";
}

void skip_without(const char *what)
{
	const char *ci = getenv("CI");
	if (ci && !strcmp(ci, "true") && !access(corpus_directory(), R_OK))
		fail_msg("%s is not available, and CI may skip nothing", what);
	print_message("skipped: %s is not available\n", what);
	skip();
}

void skip_without_hardware(const char *what)
{
	print_message("skipped: this hardware has no %s\n", what);
	skip();
}

const char *corpus_path(const char *relative)
{
	static char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/%s", corpus_directory(), relative);
	if (access(path, R_OK))
		skip_without(path);
	return path;
}

uint64_t random_next(uint64_t *state)
{
	*state += 0x9e3779b97f4a7c15ULL;
	return hash_mix(*state, 1);
}

uint32_t random_below(uint64_t *state, uint32_t bound)
{
	return (uint32_t)(random_next(state) % bound);
}
