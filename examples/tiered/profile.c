// The first tier: describes each flow graph to libjitscope, counts where the plan says, and later
// has all other counts rebuilt.
#include "tiered.h"

#include <inttypes.h>
#include <stdio.h>

static void add_edge(struct profile *profile, uint32_t from, uint32_t to)
{
	profile->edges = grow(profile->edges, profile->edge_count, sizeof(*profile->edges));
	profile->edges[profile->edge_count++] = (struct jitscope_edge){.from = from, .to = to};
}

// Edge 0 is the entry. The edges that leave a block are neighbours, in the order of `next`.
static void describe(struct profile *profile, const struct body *body)
{
	add_edge(profile, JITSCOPE_ENTRY, 0);
	for (int b = 0; b < body->block_count; b++) {
		const struct block *block = &body->blocks[b];
		if (block->is_handler)
			add_edge(profile, JITSCOPE_HANDLER, b);
		for (int i = 0; i < successor_count(block); i++)
			add_edge(profile, b, block->next[i]);
		if (last_instruction(block)->opcode == OP_RETURN)
			add_edge(profile, b, JITSCOPE_RETURN);
		if (last_instruction(block)->opcode == OP_THROW)
			add_edge(profile, b, JITSCOPE_THROW);
	}
}

static bool is_entry(struct jitscope_edge edge)
{
	return edge.from == JITSCOPE_ENTRY || edge.from == JITSCOPE_HANDLER;
}

static int successor_number(const struct profile *profile, uint32_t edge)
{
	return profile->edges[edge - 1].from == profile->edges[edge].from;
}

static void insert_probe(struct body *body, const struct profile *profile,
                         struct jitscope_probe probe, uint64_t *counter)
{
	struct jitscope_edge edge = profile->edges[probe.edge];
	struct instruction count = {OP_COUNT, .address = counter};
	if (probe.place == JITSCOPE_IN_TARGET) {
		struct block *target = &body->blocks[edge.to];
		count.line = target->code[0].line;
		insert(target, target->is_handler, count); // After OP_CATCH.
		return;
	}
	// Nothing else leads to an entry's target here, so no entry is ever split.
	struct block *source = &body->blocks[edge.from];
	count.line = last_instruction(source)->line;
	if (probe.place == JITSCOPE_IN_SOURCE) {
		insert(source, source->length - 1, count);
		return;
	}
	int middle = add_block(body);
	append(&body->blocks[middle], count);
	append_jump(&body->blocks[middle], edge.to, count.line);
	body->blocks[edge.from].next[successor_number(profile, probe.edge)] = middle;
}

static void insert_planned_probes(struct body *body, struct profile *profile, enum probes probes)
{
	struct jitscope_plan_options options = {
		.size = sizeof(options),
		.edges = profile->edges,
		.edge_count = profile->edge_count,
		.block_count = body->block_count,
		.mode = probes == PROBES_FULL ? JITSCOPE_FULL : JITSCOPE_MINIMAL,
	};
	// If this fails there are no probes, and the second tier does without a profile.
	jitscope_plan_create(&options, &profile->plan);
	profile->counter_count = jitscope_plan_probe_count(profile->plan);
	profile->counters = allocate_near_code(profile->counter_count * sizeof(uint64_t));
	for (uint32_t i = 0; i < profile->counter_count; i++)
		insert_probe(body, profile, jitscope_plan_probes(profile->plan)[i],
		             &profile->counters[i]);
}

static int ways_into(const struct profile *profile, uint32_t block)
{
	int ways = 0;
	for (uint32_t edge = 0; edge < profile->edge_count; edge++)
		ways += profile->edges[edge].to == block;
	return ways;
}

// What a JIT would do without a planner, to check it and to compare the cost with.
static void insert_probe_on_every_edge(struct body *body, struct profile *profile)
{
	profile->counter_count = profile->edge_count;
	profile->counters = allocate_near_code(profile->counter_count * sizeof(uint64_t));
	for (uint32_t i = 0; i < profile->edge_count; i++) {
		struct jitscope_edge edge = profile->edges[i];
		struct jitscope_probe probe = {i, JITSCOPE_SPLIT_EDGE};
		if (!is_entry(edge) && successor_count(&body->blocks[edge.from]) < 2)
			probe.place = JITSCOPE_IN_SOURCE;
		else if (ways_into(profile, edge.to) == 1)
			probe.place = JITSCOPE_IN_TARGET;
		insert_probe(body, profile, probe, &profile->counters[i]);
	}
}

void compile_baseline(struct function *function)
{
	enum probes probes = function->jit->probes;
	struct body body = copy_body(&function->body);
	describe(&function->profile, &body);
	if (probes == PROBES_EVERY_EDGE)
		insert_probe_on_every_edge(&body, &function->profile);
	else if (probes != PROBES_NONE)
		insert_planned_probes(&body, &function->profile, probes);
	x86_compile(function, BASELINE, &body, NULL);
	free_body(&body);
}

// NULL without a plan, which reads as if nothing had run.
static struct jitscope_solution *solve(const struct profile *profile)
{
	struct jitscope_solve_options options = {
		.size = sizeof(options),
		.fingerprint = jitscope_plan_fingerprint(profile->plan),
		.counters = profile->counters,
		.counter_count = profile->counter_count,
		.calls = &profile->calls,
	};
	struct jitscope_solution *solution;
	jitscope_solve(profile->plan, &options, &solution);
	return solution;
}

struct body profiled_body(const struct function *function)
{
	const struct profile *profile = &function->profile;
	struct body body = copy_body(&function->body);
	struct jitscope_solution *solution = solve(profile);
	double calls = (double)profile->calls;
	for (int b = 0; b < body.block_count && calls > 0; b++)
		body.blocks[b].runs = (double)jitscope_solution_block_count(solution, b) / calls;
	for (uint32_t edge = 0; edge < profile->edge_count; edge++) {
		if (is_entry(profile->edges[edge]))
			continue;
		struct block *source = &body.blocks[profile->edges[edge].from];
		source->likelihoods[successor_number(profile, edge)] =
			jitscope_solution_likelihood(solution, edge);
	}
	jitscope_solution_destroy(solution);
	return body;
}

static void print_end(uint32_t block)
{
	if (block == JITSCOPE_ENTRY || block == JITSCOPE_HANDLER)
		printf("%7s", block == JITSCOPE_ENTRY ? "entry" : "handler");
	else if (block == JITSCOPE_RETURN || block == JITSCOPE_THROW)
		printf("%7s", block == JITSCOPE_RETURN ? "return" : "throw");
	else
		printf("%7" PRIu32, block);
}

void print_counts(const struct function *function)
{
	const struct profile *profile = &function->profile;
	uint64_t increments = 0;
	for (uint32_t i = 0; i < profile->counter_count; i++)
		increments += profile->counters[i];
	printf("%s: %" PRIu32 " probes, %" PRIu64 " increments\n", function->name,
	       profile->counter_count, increments);
	if (function->jit->probes == PROBES_NONE)
		return;

	struct jitscope_solution *solution = solve(profile);
	for (uint32_t edge = 0; edge < profile->edge_count; edge++) {
		uint32_t flags = jitscope_solution_edge_flags(solution, edge);
		print_end(profile->edges[edge].from);
		printf(" ->");
		print_end(profile->edges[edge].to);
		printf(" %12" PRIu64 "%s%s%s\n",
		       function->jit->probes == PROBES_EVERY_EDGE
		               ? profile->counters[edge]
		               : jitscope_solution_edge_count(solution, edge),
		       flags & JITSCOPE_COUNT_ASSUMED ? " assumed" : "",
		       flags & JITSCOPE_COUNT_REPAIRED ? " repaired" : "",
		       flags & JITSCOPE_COUNT_UNSEEN_THROW ? " unseen-throw" : "");
	}
	jitscope_solution_destroy(solution);
}
