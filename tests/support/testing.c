#include "support/testing.h"

#include "base/map.h"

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

const char *corpus_path(const char *relative)
{
	static char path[PATH_MAX];
	const char *corpus = getenv("JITSCOPE_CORPUS");
	snprintf(path, sizeof(path), "%s/%s", corpus ? corpus : SOURCE_DIR "/../shared/corpus",
	         relative);
	if (access(path, R_OK)) {
		print_message("skipped: the reference corpus has no %s\n", relative);
		skip();
	}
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
