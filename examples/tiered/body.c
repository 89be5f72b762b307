// Builds and copies flow graphs.
#include "tiered.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fputs("tiered: ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
	va_end(arguments);
	exit(2);
}

void *grow(void *items, size_t count, size_t item_size)
{
	void *grown = reallocarray(items, count + 1, item_size);
	if (!grown)
		fail("out of memory");
	return grown;
}

int add_block(struct body *body)
{
	body->blocks = grow(body->blocks, body->block_count, sizeof(struct block));
	body->blocks[body->block_count] = (struct block){0};
	return body->block_count++;
}

void insert(struct block *block, int position, struct instruction instruction)
{
	block->code = grow(block->code, block->length, sizeof(instruction));
	for (int i = block->length++; i > position; i--)
		block->code[i] = block->code[i - 1];
	block->code[position] = instruction;
}

void append(struct block *block, struct instruction instruction)
{
	insert(block, block->length, instruction);
}

void append_jump(struct block *block, int target, int line)
{
	append(block, (struct instruction){OP_JUMP, .line = line});
	block->next[0] = target;
	block->likelihoods[0] = 1;
}

struct instruction *last_instruction(const struct block *block)
{
	return &block->code[block->length - 1];
}

int successor_count(const struct block *block)
{
	enum opcode opcode = last_instruction(block)->opcode;
	return opcode == OP_BRANCH ? 2 : opcode == OP_JUMP;
}

struct body copy_body(const struct body *body)
{
	struct body copy = {.slot_count = body->slot_count};
	for (int b = 0; b < body->block_count; b++) {
		add_block(&copy);
		struct block *block = &copy.blocks[b];
		*block = body->blocks[b];
		block->code = NULL;
		block->length = 0;
		for (int i = 0; i < body->blocks[b].length; i++)
			append(block, body->blocks[b].code[i]);
	}
	return copy;
}

void free_body(struct body *body)
{
	for (int b = 0; b < body->block_count; b++)
		free(body->blocks[b].code);
	free(body->blocks);
}
