// Plans the methods of the reference corpus, and compares with the probes that .NET itself chose.
#include "graphs.h"

#include <limits.h>

static FILE *open_corpus(const char *name)
{
	const char *corpus = getenv("JITSCOPE_CORPUS");
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/probes/%s",
	         corpus ? corpus : SOURCE_DIR "/../shared/corpus", name);
	return fopen(path, "r");
}

// The edge counters in .NET's dump of its profile data, which leaves out methods that have none.
static uint32_t dotnet_probes(const char *method, enum jitscope_mode mode)
{
	FILE *file = open_corpus(mode == JITSCOPE_FULL ? "pgo-full.txt" : "pgo-minimal.txt");
	CHECK(file);
	char line[256], current[64] = "";
	uint32_t probes = 0;
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "@@@", 3))
			*current = '\0';
		else if (sscanf(line, "MethodName: P.%63s", current) != 1)
			probes += !strcmp(current, method) &&
			          strstr(line, "InstrumentationKind 385 ");
	}
	fclose(file);
	return probes;
}

struct method {
	char name[64];
	struct test_graph graph;
	uint32_t offsets[MAX_BLOCKS], offset_count; // By block.
};

static uint32_t block_at(struct method *method, const char *word)
{
	uint32_t offset = strtoul(word, NULL, 10), block = 0;
	while (block < method->offset_count && method->offsets[block] != offset)
		block++;
	if (block == method->offset_count)
		method->offsets[method->offset_count++] = offset;
	return block;
}

// "handler OFFSET KIND" or "block OFFSET KIND TARGET...".
static void read_line(struct method *method, char *line)
{
	const char *what = strtok(line, " \n");
	uint32_t block = block_at(method, strtok(NULL, " \n"));
	const char *kind = strtok(NULL, " \n");
	if (!strcmp(what, "handler"))
		add_edge(&method->graph, JITSCOPE_HANDLER, block);
	else if (!strcmp(kind, "throw"))
		add_edge(&method->graph, block, JITSCOPE_THROW);
	// A finally runs without any exception too, so its end is not a throw.
	else if (!strcmp(kind, "return") || !strcmp(kind, "endfinally"))
		add_edge(&method->graph, block, JITSCOPE_RETURN);
	for (const char *target; (target = strtok(NULL, " \n"));)
		add_edge(&method->graph, block, block_at(method, target));
}

static void compare_with_dotnet(const struct method *method)
{
	bool only_guards = !strcmp(method->name, "Guard") || !strcmp(method->name, "TwoGuards") ||
	                   !strcmp(method->name, "SharedThrow");
	printf("%-12s", method->name);
	for (enum jitscope_mode mode = JITSCOPE_MINIMAL; mode <= JITSCOPE_FULL; mode++) {
		struct jitscope_plan *plan = plan_of(&method->graph, mode);
		uint32_t ours = jitscope_plan_probe_count(plan);
		uint32_t theirs = dotnet_probes(method->name, mode);
		printf(" %s %u (.NET %u)", mode == JITSCOPE_FULL ? "full" : "minimal", ours,
		       theirs);
		CHECK(ours <= theirs);
		CHECK(!(ours && only_guards && mode == JITSCOPE_MINIMAL));
		jitscope_plan_destroy(plan);
	}
	putchar('\n');
}

TEST(no_method_has_more_probes_than_in_dotnet)
{
	FILE *file = open_corpus("cfg.txt");
	if (!file) {
		puts("skipped: the reference corpus has no probes/cfg.txt");
		return;
	}
	struct method method = {0};
	int methods = 0;
	for (char line[256]; fgets(line, sizeof(line), file);) {
		if (*line == ' ') {
			read_line(&method, line);
			continue;
		}
		if (methods++)
			compare_with_dotnet(&method);
		method = (struct method){0};
		CHECK(sscanf(line, "method %63s", method.name) == 1);
		add_edge(&method.graph, JITSCOPE_ENTRY, block_at(&method, "0"));
	}
	compare_with_dotnet(&method);
	CHECK(methods >= 14);
	fclose(file);
}
