// The second tier: inlines the hottest calls, then lays out blocks so that likely edges fall
// through. A call that is not inlined keeps its reason, and is counted when it is emitted.
#include "tiered.h"

#include <stdlib.h>

// In instructions.
enum {
	LARGEST_CALLEE = 40,
	BUDGET = 100,
};
#define COLD 0.05 // Runs per call.

struct site {
	int block, position;
};

static int size_of(const struct body *body)
{
	int size = 0;
	for (int b = 0; b < body->block_count; b++)
		size += body->blocks[b].length;
	return size;
}

static bool has_handler(const struct body *body)
{
	for (int b = 0; b < body->block_count; b++)
		if (body->blocks[b].is_handler)
			return true;
	return false;
}

// The reasons have OpenJ9's names.
static const char *reason_to_drop(const struct block *block, const struct instruction *call)
{
	if (call->callee == call->caller)
		return "Recursive_Callee";
	if (has_handler(&call->callee->body))
		return "EH_Aware_Callee";
	if (size_of(&call->callee->body) > LARGEST_CALLEE)
		return "Callee_Too_Many_Bytecodes";
	return block->runs < COLD ? "Cold_Call" : NULL;
}

// Drops the calls that are not worth weighing, and finds the hottest of the rest.
static bool next_site(struct body *body, struct site *hottest)
{
	double most = 0;
	for (int b = 0; b < body->block_count; b++) {
		struct block *block = &body->blocks[b];
		for (int i = 0; i < block->length; i++) {
			struct instruction *call = &block->code[i];
			if (call->opcode != OP_CALL || call->not_inlined)
				continue;
			call->not_inlined = reason_to_drop(block, call);
			if (!call->not_inlined && block->runs > most) {
				most = block->runs;
				*hottest = (struct site){b, i};
			}
		}
	}
	return most > 0;
}

// Removes the call, and moves what followed it to a new block.
static int split_at(struct body *body, struct site site)
{
	int rest = add_block(body);
	struct block *before = &body->blocks[site.block], *after = &body->blocks[rest];
	*after = (struct block){.next = {before->next[0], before->next[1]},
	                        .runs = before->runs,
	                        .likelihoods = {before->likelihoods[0], before->likelihoods[1]}};
	for (int i = site.position + 1; i < before->length; i++)
		append(after, before->code[i]);
	before->length = site.position;
	return rest;
}

static void renumber(struct block *block, int first_block, int first_slot)
{
	for (int i = 0; i < successor_count(block); i++)
		block->next[i] += first_block;
	for (int i = 0; i < block->length; i++) {
		block->code[i].result += first_slot;
		for (int j = 0; j < MAX_ARGUMENTS; j++)
			block->code[i].operands[j] += first_slot;
	}
}

static void inline_call(struct body *body, struct site site)
{
	struct instruction call = body->blocks[site.block].code[site.position];
	struct body callee = profiled_body(call.callee);
	int rest = split_at(body, site);
	int first_block = body->block_count, first_slot = body->slot_count;
	body->slot_count += callee.slot_count;

	struct block *before = &body->blocks[site.block];
	for (int i = 0; i < call.callee->parameter_count; i++)
		append(before,
		       (struct instruction){
			       OP_COPY, first_slot + i, {call.operands[i]}, .line = call.line});
	append_jump(before, first_block, call.line);

	for (int b = 0; b < callee.block_count; b++) {
		struct block block = callee.blocks[b];
		renumber(&block, first_block, first_slot);
		block.runs *= body->blocks[rest].runs;
		struct instruction *last = last_instruction(&block);
		if (last->opcode == OP_RETURN) {
			last->opcode = OP_COPY;
			last->result = call.result;
			append_jump(&block, rest, last->line);
		}
		add_block(body);
		body->blocks[first_block + b] = block;
	}
	free(callee.blocks);
}

static void inline_calls(struct body *body)
{
	int budget = BUDGET;
	for (struct site site = {0}; next_site(body, &site);) {
		struct instruction *call = &body->blocks[site.block].code[site.position];
		int size = size_of(&call->callee->body);
		if (size > budget) {
			call->not_inlined = "Exceeded_Caller_Budget";
			continue;
		}
		budget -= size;
		inline_call(body, site);
	}
}

// The likelier successor if it is still free, else the hottest block that is.
static int next_block(const struct body *body, const struct block *previous, const bool *placed)
{
	int successors = successor_count(previous);
	int likelier = successors == 2 && previous->likelihoods[1] > previous->likelihoods[0];
	if (successors && !placed[previous->next[likelier]])
		return previous->next[likelier];
	int hottest = NO_BLOCK;
	for (int b = 0; b < body->block_count; b++)
		if (!placed[b] &&
		    (hottest == NO_BLOCK || body->blocks[b].runs > body->blocks[hottest].runs))
			hottest = b;
	return hottest;
}

static int *lay_out(const struct body *body)
{
	int *order = calloc(body->block_count, sizeof(*order));
	bool *placed = calloc(body->block_count, sizeof(*placed));
	if (!order || !placed)
		fail("out of memory");
	for (int i = 1; i < body->block_count; i++) {
		placed[order[i - 1]] = true;
		order[i] = next_block(body, &body->blocks[order[i - 1]], placed);
	}
	free(placed);
	return order;
}

void compile_optimized(struct function *function)
{
	struct body body = profiled_body(function);
	inline_calls(&body);
	int *order = lay_out(&body);
	x86_compile(function, OPTIMIZED, &body, order);
	free(order);
	free_body(&body);
}
