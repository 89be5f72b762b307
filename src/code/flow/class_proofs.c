#include "code/flow/class_proofs.h"

#include <string.h>

enum {
	MAX_PROOFS = 1024,
	WORD_BITS = 64,
};

static const struct flow_graph *graph_of(const struct class_proofs *proofs)
{
	return proofs->values->strands->graph;
}

void class_proofs_init(struct class_proofs *proofs, const struct values *values,
                       struct arena *arena)
{
	*proofs = (struct class_proofs){values, arena};
	const struct flow_graph *graph = graph_of(proofs);
	proofs->capacity = MIN_OF(graph->disassembly->count + graph->block_count, MAX_PROOFS);
	proofs->all = arena_new(arena, struct class_proof, proofs->capacity);
	proofs->first_about = arena_ids(arena, values->items.count);
}

void class_proofs_add(struct class_proofs *proofs, struct class_proof proof)
{
	if (!proof.class || proof.object == NO_ID || proofs->count == proofs->capacity)
		return;
	proof.next = proofs->first_about[proof.object];
	proofs->first_about[proof.object] = proofs->count;
	proofs->all[proofs->count++] = proof;
}

// The `cmp` that must have found equality for the block to be entered, or NO_ID.
static uint32_t comparison_before(const struct class_proofs *proofs, const struct block *block)
{
	const struct flow_graph *graph = graph_of(proofs);
	const struct instruction *code = graph->disassembly->instructions;
	if (block->in_edge_count != 1 || block->is_entry)
		return NO_ID;
	const struct flow_edge *edge = &graph->edges[block->in_edges[0]];
	uint32_t branch = graph->blocks[edge->from].first + graph->blocks[edge->from].count - 1;
	if (code[branch].insn.flow != FLOW_BRANCH ||
	    code[branch].insn.condition != (edge->kind == EDGE_TAKEN ? COND_EQUAL : COND_NOT_EQUAL))
		return NO_ID;
	uint32_t test = values_maker(proofs->values, branch, ROLE_FLAGS);
	return test != NO_ID && !strcmp(code[test].insn.mnemonic, "cmp") ? test : NO_ID;
}

static size_t words_of(const struct class_proofs *proofs)
{
	return proofs->count / WORD_BITS + 1;
}

// Keeps, for each block that this one leads to, only what holds at this one's end.
static bool pass_on(struct class_proofs *proofs, uint32_t from, const uint64_t *added)
{
	const struct flow_graph *graph = graph_of(proofs);
	const struct block *block = &graph->blocks[from];
	size_t words = words_of(proofs);
	bool changed = false;
	for (uint32_t i = 0; i < block->edge_count; i++) {
		uint64_t *next = &proofs->on_entry[graph->edges[block->first_edge + i].to * words];
		for (size_t k = 0; k < words; k++) {
			uint64_t held =
				proofs->on_entry[from * words + k] | added[from * words + k];
			changed |= (next[k] & ~held) != 0;
			next[k] &= held;
		}
	}
	return changed;
}

static void find_where_proofs_hold(struct class_proofs *proofs)
{
	const struct flow_graph *graph = graph_of(proofs);
	size_t words = words_of(proofs);
	proofs->on_entry = arena_new(proofs->arena, uint64_t, graph->block_count * words);
	// Where edges are missing, any block may be entered from anywhere.
	if (graph->incomplete || !proofs->count)
		return;
	uint64_t *added = arena_new(proofs->arena, uint64_t, graph->block_count * words);
	for (size_t i = 0; i < proofs->count; i++)
		added[graph->block_of[proofs->all[i].instruction] * words + i / WORD_BITS] |=
			1ULL << i % WORD_BITS;
	bool *is_reached = arena_new(proofs->arena, bool, graph->block_count);
	for (uint32_t i = 0; i < graph->block_count; i++)
		if (graph->blocks[i].is_entry && !graph->blocks[i].is_padding)
			flow_graph_mark_reached(graph, i, is_reached);
	for (uint32_t i = 0; i < graph->block_count; i++)
		if (is_reached[i] && !graph->blocks[i].is_entry)
			memset(&proofs->on_entry[i * words], 0xff, words * sizeof(uint64_t));
	for (bool changed = true; changed;) {
		changed = false;
		for (uint32_t i = 0; i < graph->block_count; i++)
			changed |= is_reached[i] && pass_on(proofs, i, added);
	}
}

void class_proofs_complete(struct class_proofs *proofs, class_test_reader *read_test,
                           const void *context)
{
	const struct flow_graph *graph = graph_of(proofs);
	for (uint32_t i = 0; i < graph->block_count; i++) {
		uint32_t comparison = comparison_before(proofs, &graph->blocks[i]);
		struct class_proof proof = {0};
		for (uint8_t k = 0; k < 2 && comparison != NO_ID && !proof.class; k++)
			proof = read_test(context, comparison, k);
		proof.instruction = graph->blocks[i].first;
		class_proofs_add(proofs, proof);
	}
	find_where_proofs_hold(proofs);
}

const struct class_proof *class_proofs_next(const struct class_proofs *proofs, uint32_t object,
                                            uint32_t instruction,
                                            const struct class_proof *previous)
{
	const uint32_t *block_of = graph_of(proofs)->block_of;
	const uint64_t *held = &proofs->on_entry[block_of[instruction] * words_of(proofs)];
	for (uint32_t at = previous ? previous->next : proofs->first_about[object]; at != NO_ID;
	     at = proofs->all[at].next) {
		const struct class_proof *proof = &proofs->all[at];
		if (held[at / WORD_BITS] >> at % WORD_BITS & 1 ||
		    (block_of[proof->instruction] == block_of[instruction] &&
		     proof->instruction <= instruction))
			return proof;
	}
	return NULL;
}
