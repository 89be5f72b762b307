#include "check.h"

#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>

static struct test *tests, **last_test = &tests, *running;
static uint64_t latest_seed, random_state;
static char scratch[PATH_MAX];

void add_test(struct test *test)
{
	*last_test = test;
	last_test = &test->next;
}

void fail_at(const char *file, int line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fprintf(stderr, "%s:%d: %s (seed %" PRIu64 ") failed: ", file, line, running->name,
	        latest_seed);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
	va_end(arguments);
	_Exit(1);
}

void check_equal(const char *file, int line, const char *what, uint64_t actual, uint64_t expected)
{
	if (actual != expected)
		fail_at(file, line, "%s is %" PRIu64 ", not %" PRIu64, what, actual, expected);
}

void check_text(const char *file, int line, const char *actual, const char *expected)
{
	if (strcmp(actual, expected) != 0)
		fail_at(file, line, "got\n%s\nbut expected\n%s", actual, expected);
}

void seed_random(uint64_t seed)
{
	latest_seed = seed;
	random_state = seed * 0x9e3779b97f4a7c15;
}

uint64_t random_bits(void)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	uint64_t bits = (random_state ^ random_state >> 32) * 0xd6e8feb86659fd93;
	return bits ^ bits >> 32;
}

uint32_t random_below(uint32_t bound)
{
	return random_bits() % bound;
}

struct watched_block {
	size_t size;
	max_align_t data[];
};

static void *allocate_watched(void *context, size_t size)
{
	struct watched_memory *memory = context;
	if (++memory->requests == memory->refused_request)
		return NULL;
	struct watched_block *block = malloc(sizeof(*block) + size);
	CHECK(block);
	block->size = size;
	memory->live_blocks++;
	memory->total_bytes += size;
	return memset(block->data, 0xa5, size);
}

static void release_watched(void *context, void *data, size_t size)
{
	struct watched_memory *memory = context;
	struct watched_block *block = (struct watched_block *)data - 1;
	CHECK_EQUAL(size, block->size);
	memory->live_blocks--;
	free(block);
}

void watch_memory(struct watched_memory *memory, size_t refused_request)
{
	*memory = (struct watched_memory){{allocate_watched, release_watched, memory},
	                                  .refused_request = refused_request};
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static void remove_scratch(void)
{
	if (*scratch)
		CHECK(!nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS));
	*scratch = '\0';
}

const char *scratch_directory(void)
{
	remove_scratch();
	const char *parent = getenv("TMPDIR");
	snprintf(scratch, sizeof(scratch), "%s/jitscope-test-XXXXXX", parent ? parent : "/tmp");
	CHECK(mkdtemp(scratch));
	return scratch;
}

static int write_to_file(void *file, const char *text, size_t length)
{
	return fwrite(text, 1, length, file) != length;
}

char *report_of(struct jitscope_counters *counters)
{
	char *text;
	size_t length;
	FILE *file = open_memstream(&text, &length);
	CHECK_OK(jitscope_counters_report(counters, write_to_file, file));
	CHECK(!fclose(file));
	return text;
}

static bool is_chosen(const struct test *test, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char file[64];
		snprintf(file, sizeof(file), "/test_%s.c", argv[i]);
		if (strstr(test->file, file))
			return true;
	}
	return argc == 1;
}

int main(int argc, char **argv)
{
	int passed = 0;
	setvbuf(stdout, NULL, _IONBF, 0);
	for (running = tests; running; running = running->next) {
		if (!is_chosen(running, argc, argv))
			continue;
		seed_random(0);
		running->run();
		remove_scratch();
		printf("ok %s\n", running->name);
		passed++;
	}
	printf("%d passed\n", passed);
	return !passed;
}
