// Turns optimised code's table of source positions into lines, each with the functions that were
// inlined there (src/codegen/source-position-table.cc and source-position.h).
#include "base/cursor.h"
#include "runtime/v8/inspect/inspection.h"

enum {
	// A position has a flag, an offset in the script and an inlining's number, each plus one.
	IS_EXTERNAL = 1,
	SCRIPT_OFFSET_BITS = 30,
	INLINING_BITS = 16,
	MAX_DEPTH = 64,
};

// InliningPosition
struct inlining {
	uint64_t call_position;
	int32_t function; // Among the literals, or -1 for the compiled function itself.
	int32_t padding;
};

static void read_function(struct inspection *inspection, struct source_function *function)
{
	struct v8_heap *heap = inspection->heap;
	uint64_t shared = function->shared;
	size_t mark = target_mark(heap->target);
	if (heap_type(heap, shared) != heap->layout.type.shared_info)
		return;
	const char *name = function_debug_name(heap, shared);
	struct v8_script *script = scripts_of_function(inspection->scripts, heap, shared);
	int64_t start = function_start(heap, shared);
	if (!target_unchanged_since(heap->target, mark)) {
		target_note_move(heap->target);
		return;
	}
	function->script = script;
	function->frame = (struct source_frame){.function = *name ? name : "(anonymous)",
	                                        .file = script ? script->name : NULL,
	                                        .bytecode = UNKNOWN_COUNT};
	uint32_t line, column;
	if (script && script_line(script, start, &line, &column))
		function->frame.position = arena_printf(&heap->arena, "%u:%u", line, column);
}

void v8_find_functions(struct inspection *inspection)
{
	const struct code_object *code = &inspection->object;
	inspection->functions = arena_new(&inspection->heap->arena, struct source_function,
	                                  code->inlined_count + 1);
	for (uint32_t i = 0; i <= code->inlined_count; i++) {
		struct source_function *function = &inspection->functions[i];
		function->shared =
			i ? code->literals.items[i - 1] & ~(uint64_t)WEAK_BIT : code->shared;
		function->constants =
			bytecode_constants(inspection->heap, function->shared ?: code->bytecode);
		read_function(inspection, function);
	}
}

// Returns how many frames it filled in, or 0 if the position is unknown.
static uint32_t find_frames(const struct code_object *code, const struct source_function *functions,
                            uint64_t position, struct source_frame frames[MAX_DEPTH])
{
	for (uint32_t depth = 0; depth < MAX_DEPTH && !(position & IS_EXTERNAL); depth++) {
		int64_t offset = (int64_t)(position >> 1 & ((1 << SCRIPT_OFFSET_BITS) - 1)) - 1;
		size_t number = position >> (1 + SCRIPT_OFFSET_BITS) & ((1 << INLINING_BITS) - 1);
		struct inlining inlining = {.function = -1};
		if (number * sizeof inlining > code->inlinings.size)
			return 0;
		if (number)
			memcpy(&inlining, code->inlinings.data + (number - 1) * sizeof inlining,
			       sizeof inlining);
		uint32_t index = (uint32_t)inlining.function + 1, line, column;
		if (index > code->inlined_count || !functions[index].frame.function)
			return 0;
		frames[depth] = functions[index].frame;
		if (functions[index].script &&
		    script_line(functions[index].script, offset, &line, &column)) {
			frames[depth].line = line;
			frames[depth].column = column;
		}
		if (!number)
			return depth + 1;
		position = inlining.call_position;
	}
	return 0;
}

void v8_add_positions(struct inspection *inspection)
{
	const struct code_object *code = &inspection->object;
	const struct source_function *functions = inspection->functions;
	if (!functions[0].script)
		return;
	// Each entry has two differences from the one before. Offsets start from -1.
	struct cursor table = {.data = code->positions.data, .size = code->positions.size};
	uint64_t offset = UINT64_MAX, position = 0;
	while (cursor_left(&table)) {
		offset += cursor_varint(&table) >>
		          inspection->heap->layout.version->position_flag_bits;
		position += (uint64_t)zigzag_decode(cursor_varint(&table));
		if (table.overrun)
			return;
		if (offset >= inspection->code->size)
			continue;
		struct source_frame frames[MAX_DEPTH];
		uint32_t count = find_frames(code, functions, position, frames);
		facts_add_position(inspection->facts,
		                   (struct source_position){.offset = (uint32_t)offset,
		                                            .frame_count = count,
		                                            .frames = frames});
	}
}
