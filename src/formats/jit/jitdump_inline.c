// Decodes the record that jitdump_inline.h describes. A damaged one gives no positions at all.
#include "formats/jit/jitdump.h"

#include "base/cursor.h"
#include "model/names/symbol_name.h"

enum {
	METHODS_AT = 24,
	MIN_METHOD_BYTES = 2,
	MIN_POSITION_BYTES = 2,
	MIN_FRAME_BYTES = 3,
};

struct inline_reader {
	struct cursor in;
	struct arena *arena;
	struct source_frame *methods;
	size_t method_count;
};

static size_t read_count(struct cursor *in, size_t min_item_bytes)
{
	uint64_t count = cursor_varint(in);
	in->overrun |= count > cursor_left(in) / min_item_bytes;
	return in->overrun ? 0 : count;
}

static void read_methods(struct inline_reader *reader)
{
	reader->method_count = read_count(&reader->in, MIN_METHOD_BYTES);
	reader->methods = arena_new(reader->arena, struct source_frame, reader->method_count);
	for (size_t i = 0; i < reader->method_count; i++) {
		const char *symbol = arena_strdup(reader->arena, cursor_string(&reader->in));
		const char *file = cursor_string(&reader->in);
		if (*symbol) {
			struct function_name id = symbol_name_parse(symbol, reader->arena).function;
			reader->methods[i] = (struct source_frame){.function = id.name,
			                                           .signature = id.signature,
			                                           .position = id.position};
		}
		if (*file)
			reader->methods[i].file = arena_strdup(reader->arena, file);
	}
}

static void read_frames(struct inline_reader *reader, struct source_position *position)
{
	struct cursor *in = &reader->in;
	size_t count = read_count(in, MIN_FRAME_BYTES);
	struct source_frame *frames = arena_new(reader->arena, struct source_frame, count);
	for (size_t i = 0; i < count; i++) {
		uint64_t method = cursor_varint(in), line = cursor_varint(in);
		uint64_t bytecode = cursor_varint(in);
		in->overrun |=
			method >= reader->method_count || line > INT32_MAX || bytecode > INT32_MAX;
		if (in->overrun)
			return;
		frames[i] = reader->methods[method];
		frames[i].line = (uint32_t)line;
		frames[i].bytecode = bytecode ? (int64_t)bytecode - 1 : UNKNOWN_COUNT;
	}
	position->frames = frames;
	position->frame_count = (uint32_t)count;
}

void jitdump_read_inline_table(const struct raw_line_table *table, uint32_t code_size,
                               struct code *code)
{
	struct inline_reader reader = {.in = {.data = table->data, .size = table->size},
	                               .arena = &code->arena};
	struct cursor *in = &reader.in;
	cursor_take(in, METHODS_AT);
	read_methods(&reader);
	size_t count = read_count(in, MIN_POSITION_BYTES);
	struct source_position *positions = arena_new(&code->arena, struct source_position, count);
	for (size_t i = 0; i < count && !in->overrun; i++) {
		uint64_t offset = cursor_varint(in);
		in->overrun |= offset >= code_size || (i && offset <= positions[i - 1].offset);
		positions[i].offset = (uint32_t)offset;
		read_frames(&reader, &positions[i]);
	}
	if (in->overrun)
		return;
	code->positions = positions;
	code->position_count = count;
}
