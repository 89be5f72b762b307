// What the readers of a profiler's rows and of a printout's both do with a block.
#include "formats/listing/block.h"

#include "base/containers/map.h"
#include "isa/isa.h"
#include "model/names/demangle.h"

#include <stdarg.h>

struct listing_block block_new(uint32_t line_number)
{
	return (struct listing_block){.first_line_number = line_number,
	                              .frequency_hz = UNKNOWN_COUNT,
	                              .code_index = UNKNOWN_COUNT,
	                              .samples = UNKNOWN_COUNT,
	                              .run_percent = NAN};
}

void block_deinit(struct listing_block *block)
{
	vec_deinit(&block->rows);
	vec_deinit(&block->references);
	vec_deinit(&block->roles);
	vec_deinit(&block->constants);
	vec_deinit(&block->cases);
}

struct block_row *block_add_row(struct listing_block *block, uint32_t line_number, const char *text,
                                const struct insn *insn)
{
	struct block_row row = {
		.row = {NO_ID, text, .jump_row = NO_ID, .samples = UNKNOWN_COUNT, .percent = NAN},
		.line_number = line_number};
	if (insn) {
		row.readable = true;
		row.flow = insn->flow;
		row.is_zero_byte = insn_is_zero_byte(insn);
		row.ends_function = insn_can_end_function(insn);
		row.has_destination =
			insn->has_target && (insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH);
		row.destination = insn->target;
	}
	vec_push(&block->rows, row);
	return vec_last(&block->rows);
}

size_t block_count_readable(const struct listing_block *block)
{
	size_t count = 0;
	vec_each(row, &block->rows)
		count += row->readable;
	return count;
}

bool block_link_jumps(struct listing_block *block)
{
	enum {
		NEARBY = 4096
	};
	struct id_map row_at = {0};
	uint64_t last = 0;
	vec_each(row, &block->rows) {
		if (row->has_address) {
			*id_map_slot(&row_at, row->address) = (uint32_t)(row - block->rows.items);
			last = MAX_OF(last, row->address);
		}
	}
	bool leads_further = false;
	vec_each(row, &block->rows) {
		if (!row->has_destination)
			continue;
		row->row.jump_row = id_map_get(&row_at, row->destination);
		if (row->row.jump_row != NO_ID)
			row->row.target = row->row.target_signature = NULL;
		else if (row->destination > last)
			leads_further |= row->arrow == ARROW_INSIDE ||
			                 (block->is_addressed && row->flow == FLOW_BRANCH &&
			                  !row->row.target && row->destination - last < NEARBY);
	}
	id_map_deinit(&row_at);
	return leads_further;
}

static bool is_known(enum arch arch, const char *text)
{
	struct insn insn;
	return isa_parse(arch, text, &insn) && !(insn.traits & INSN_UNKNOWN);
}

int vote_for_arch(const char *text)
{
	return is_known(ARCH_X86_64, text) - is_known(ARCH_ARM64, text);
}

void notes_append(const char **notes, const char *line, struct arena *arena)
{
	enum {
		MAX_LINES = 64
	};
	size_t count = 0;
	for (const char *at = *notes; at; at = strchr(at + 1, '\n'))
		count++;
	if (line && *line && count < MAX_LINES)
		*notes = count ? arena_printf(arena, "%s\n%s", *notes, line) : line;
}

struct symbol_name listed_native_name(const char *symbol, const char *file, struct arena *arena)
{
	size_t length = ends_with(symbol, "@plt") ? 0 : strcspn(symbol, "@");
	symbol = length ? arena_strndup(arena, symbol, length) : symbol;
	return symbol_name_native(demangle(symbol, arena), file, arena);
}

void listing_warn(struct listing *listing, uint32_t line_number, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	vec_push(&listing->warnings,
	         arena_printf(&listing->arena, "line %u: %s", line_number, text));
}

// The two sides of a diff are read one after the other, so lines can come out of order.
void listing_count_unreadable(struct listing *listing, uint32_t line_number)
{
	unread_lines_add(&listing->unreadable, line_number);
	listing->unreadable.first = MIN_OF(listing->unreadable.first, (size_t)line_number);
}

void listing_deinit(struct listing *listing)
{
	vec_each(block, &listing->blocks)
		block_deinit(block);
	vec_deinit(&listing->blocks);
	vec_deinit(&listing->warnings);
	arena_deinit(&listing->arena);
	*listing = (struct listing){0};
}
