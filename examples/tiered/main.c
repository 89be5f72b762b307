#include "tiered.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
	"usage: tiered [OPTION...] PROGRAM\n"
	"  --probes none|minimal|full|every  what the first tier counts (minimal)\n"
	"  --threshold CALLS                 when to optimise a function; 0 for never (1000)\n"
	"  --counts                          print the first tier's edge counts at the end\n"
	"  --counters PATTERN                report these debug counters on stderr, such as '*'";

struct options {
	bool prints_counts;
	const char *pattern;
};

static enum probes probes_named(const char *name)
{
	static const char *const names[] = {"none", "minimal", "full", "every"};
	for (enum probes probes = PROBES_NONE; probes <= PROBES_EVERY_EDGE; probes++)
		if (!strcmp(name, names[probes]))
			return probes;
	fail("--probes takes none, minimal, full or every");
}

static int threshold_from(const char *text)
{
	char *end;
	long calls = strtol(text, &end, 10);
	if (*end || end == text || calls < 0 || calls > INT32_MAX)
		fail("--threshold takes a number of calls");
	return (int)calls;
}

static struct options read_options(struct jit *jit, int argc, char **argv)
{
	static const struct option known[] = {{"probes", required_argument, NULL, 'p'},
	                                      {"threshold", required_argument, NULL, 't'},
	                                      {"counts", no_argument, NULL, 'c'},
	                                      {"counters", required_argument, NULL, 'd'},
	                                      {0}};
	struct options options = {0};
	for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		if (option == 'p')
			jit->probes = probes_named(optarg);
		else if (option == 't')
			jit->threshold = threshold_from(optarg);
		else if (option == 'c')
			options.prints_counts = true;
		else if (option == 'd')
			options.pattern = optarg;
		else
			fail("%s", usage);
	}
	if (optind != argc - 1)
		fail("%s", usage);
	jit->path = argv[optind];
	return options;
}

static void load_program(struct jit *jit)
{
	FILE *file = fopen(jit->path, "r");
	char *text = NULL;
	size_t capacity = 0;
	if (!file || (getdelim(&text, &capacity, '\0', file) < 0 && ferror(file)))
		fail("%s: %m", jit->path);
	parse(jit, ftell(file) ? text : "");
	free(text);
	fclose(file);
}

static void *allocate_counter(void *context, size_t size)
{
	return allocate_near_code(size);
}

// Our own allocator puts the dynamic counters where one instruction can increment them.
static struct jitscope_counters *create_counters(const char *pattern)
{
	struct jitscope_counters_options options = {
		.size = sizeof(options),
		.allocator = &(struct jitscope_allocator){.allocate = allocate_counter},
		.static_pattern = pattern,
		.dynamic_pattern = pattern,
	};
	struct jitscope_counters *counters;
	enum jitscope_status status = jitscope_counters_create(&options, &counters);
	if (status)
		fail("--counters: %s", jitscope_status_text(status));
	return counters;
}

static int write_to_file(void *file, const char *text, size_t length)
{
	return fwrite(text, 1, length, file) != length;
}

int main(int argc, char **argv)
{
	static struct jit jit = {.probes = PROBES_MINIMAL, .threshold = 1000};
	struct options options = read_options(&jit, argc, argv);
	if (jitscope_jitdump_wanted() && jitscope_jitdump_open(NULL, &jit.dump))
		perror("tiered: cannot write a jitdump");
	x86_init(&jit);
	jit.counters = create_counters(options.pattern);
	load_program(&jit);

	const struct function *start = NULL;
	for (struct function *function = jit.functions; function; function = function->next) {
		compile_baseline(function);
		if (!strcmp(function->name, "main") && !function->parameter_count)
			start = function;
	}
	if (!start)
		fail("%s: there is no fn main()", jit.path);
	int64_t thrown;
	bool returned = x86_run(start, &thrown);
	if (!returned)
		fprintf(stderr, "tiered: nothing caught %" PRId64 "\n", thrown);

	for (struct function *function = jit.functions; function; function = function->next) {
		if (options.prints_counts)
			print_counts(function);
		jitscope_plan_destroy(function->profile.plan);
	}
	fflush(stdout);
	jitscope_counters_report(jit.counters, write_to_file, stderr);
	jitscope_counters_destroy(jit.counters);
	jitscope_jitdump_close(jit.dump);
	return !returned;
}
