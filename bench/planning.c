// Times planning and solving on graphs of a thousand to a million blocks, as a Markdown table.
// Given a number of blocks, it does the hardest shape once instead, for callgrind.
#include <jitscope.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	MOST_BLOCKS = 1000000,
	BLOCKS_PER_FIGURE = 5 * MOST_BLOCKS,
};

// Each block goes on to the next, and to the one that its shape picks.
struct shape {
	const char *name;
	uint32_t (*target)(uint32_t block, uint32_t blocks);
};

// Guards, small loops and short jumps ahead, as in compiled code.
static uint32_t local_target(uint32_t block, uint32_t blocks)
{
	uint32_t distance = lrand48() % 8, kind = lrand48() % 4;
	if (kind == 0)
		return JITSCOPE_THROW;
	if (kind == 1)
		return block > distance ? block - distance : 0;
	return block + distance < blocks ? block + distance : JITSCOPE_RETURN;
}

static uint32_t nested_target(uint32_t block, uint32_t blocks)
{
	return blocks - 1 - block;
}

static uint32_t random_target(uint32_t block, uint32_t blocks)
{
	return lrand48() % blocks;
}

static double cpu_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static void check(enum jitscope_status status)
{
	if (status) {
		fprintf(stderr, "planning: %s\n", jitscope_status_text(status));
		exit(1);
	}
}

static double least(double a, double b)
{
	return a < b ? a : b;
}

static void measure(const struct shape *shape, uint32_t blocks, uint32_t blocks_in_all)
{
	static struct jitscope_edge edges[2 * MOST_BLOCKS + 1];
	static uint64_t counters[2 * MOST_BLOCKS];
	struct jitscope_plan_options graph = {sizeof(graph), NULL, edges, .block_count = blocks};
	srand48(1);
	edges[graph.edge_count++] = (struct jitscope_edge){JITSCOPE_ENTRY, 0};
	for (uint32_t block = 0; block < blocks; block++) {
		uint32_t next = block + 1 < blocks ? block + 1 : JITSCOPE_RETURN;
		edges[graph.edge_count++] = (struct jitscope_edge){block, next};
		edges[graph.edge_count++] =
			(struct jitscope_edge){block, shape->target(block, blocks)};
	}
	for (uint32_t i = 0; i < 2 * blocks; i++)
		counters[i] = lrand48() % 1000;

	double planning = 1e18, solving = 1e18;
	for (uint32_t done = 0; done < blocks_in_all; done += blocks) {
		struct jitscope_plan *plan;
		struct jitscope_solution *solution;
		double start = cpu_ns();
		check(jitscope_plan_create(&graph, &plan));
		double planned = cpu_ns();
		struct jitscope_solve_options counts = {sizeof(counts),
		                                        jitscope_plan_fingerprint(plan), counters,
		                                        NULL, jitscope_plan_probe_count(plan)};
		check(jitscope_solve(plan, &counts, &solution));
		solving = least(solving, cpu_ns() - planned);
		planning = least(planning, planned - start);
		jitscope_solution_destroy(solution);
		jitscope_plan_destroy(plan);
	}
	printf(" %.0f + %.0f |", planning / blocks, solving / blocks);
}

int main(int argc, char **argv)
{
	const struct shape shapes[] = {{"local branches", local_target},
	                               {"nested loops", nested_target},
	                               {"random jumps", random_target}};
	unsigned long given = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	if (given && given <= MOST_BLOCKS) {
		measure(&shapes[2], given, given);
		return 0;
	}
	puts("| ns per block, to plan + to solve | 1,000 blocks | 10,000 | 100,000 | 1,000,000 |\n"
	     "| --- | ---: | ---: | ---: | ---: |");
	for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++) {
		printf("| %s |", shapes[i].name);
		for (uint32_t blocks = 1000; blocks <= MOST_BLOCKS; blocks *= 10)
			measure(&shapes[i], blocks, BLOCKS_PER_FIGURE);
		putchar('\n');
	}
	return 0;
}
