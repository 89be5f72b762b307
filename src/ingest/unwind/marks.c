#include "ingest/unwind/marks.h"

#include "ingest/bodies.h"
#include "model/stack_marks.h"

struct marked_line {
	uint32_t method, line;
	uint32_t previous; // The same method's line before this one, or NO_ID.
	const char *file;
};

struct marked_method {
	const char *symbol;
	uint32_t pid, body, last_line;
};

struct marks {
	VEC(struct marked_line) lines;
	VEC(struct marked_method) methods;
	struct string_map method_by_name;
	struct id_map method_by_body;
	uint32_t cut_body;
};

static struct marks *marks_of(struct ingest *ingest)
{
	if (!ingest->marks) {
		ingest->marks = xcalloc(1, sizeof(*ingest->marks));
		ingest->marks->cut_body = NO_ID;
	}
	return ingest->marks;
}

void marks_add_line(struct ingest *ingest, uint32_t pid, const char *symbol, const char *file,
                    uint32_t line)
{
	struct marks *marks = marks_of(ingest);
	AUTO_BUFFER struct buffer key = {0};
	buffer_printf(&key, "%u %s", pid, symbol);
	uint32_t *id = string_map_slot(&marks->method_by_name, key.data, key.size);
	if (*id == NO_ID) {
		*id = (uint32_t)marks->methods.count;
		vec_push(&marks->methods,
		         (struct marked_method){arena_strdup(&ingest->arena, symbol), pid, NO_ID,
		                                NO_ID});
	}
	struct marked_method *method = &marks->methods.items[*id];
	vec_push(&marks->lines,
	         (struct marked_line){*id, line, method->last_line,
	                              *file ? profile_intern(ingest->profile, file) : NULL});
	method->last_line = (uint32_t)marks->lines.count - 1;
}

struct location marks_locate(struct ingest *ingest, uint64_t mark)
{
	struct marks *marks = marks_of(ingest);
	struct body body = body_blank(ingest, BODY_MARK);
	uint64_t number = interpreted_mark_number(mark);
	if (number >= marks->lines.count) {
		if (marks->cut_body == NO_ID)
			marks->cut_body = body_add_named(
				ingest, body, (struct symbol_name){{.name = STACK_CUT_NAME}});
		return (struct location){
			.body = marks->cut_body, .valid = ALL_TIME, .is_settled = true};
	}
	const struct marked_line *line = &marks->lines.items[number];
	struct marked_method *method = &marks->methods.items[line->method];
	if (method->body == NO_ID) {
		body.symbol = method->symbol;
		body.pid = method->pid;
		method->body = body_add(ingest, &body);
		*id_map_slot(&marks->method_by_body, method->body) = line->method;
	}
	return (struct location){
		.body = method->body, .offset = line->line, .valid = ALL_TIME, .is_settled = true};
}

static int compare_positions(const void *left, const void *right)
{
	const struct source_position *a = left, *b = right;
	return COMPARE(a->offset, b->offset);
}

void marks_fill_code(struct ingest *ingest, uint32_t id, struct code *code)
{
	const struct marks *marks = ingest->marks;
	uint32_t method = id_map_get(&marks->method_by_body, id);
	if (method == NO_ID) {
		code->why_no_bytes = "this is no code: it stands for the callers of stacks that "
				     "could not be followed to their thread's entry";
		return;
	}
	code->why_no_bytes =
		"the method was interpreted, so it had no machine code of its own; "
		"each offset is a line number, and annotate --source shows those lines";
	const struct function_name *name = &body_name(ingest, id)->function;
	AUTO_VEC VEC(struct source_position) positions = {0};
	for (uint32_t at = marks->methods.items[method].last_line; at != NO_ID;
	     at = marks->lines.items[at].previous) {
		const struct marked_line *line = &marks->lines.items[at];
		struct source_frame frame = {.function = name->name,
		                             .signature = name->signature,
		                             .position = name->position,
		                             .file = line->file,
		                             .line = line->line,
		                             .bytecode = UNKNOWN_COUNT};
		vec_push(&positions,
		         (struct source_position){line->line, 1,
		                                  arena_copy(&code->arena, &frame, sizeof(frame))});
	}
	vec_sort(&positions, compare_positions);
	code->position_count = positions.count;
	code->positions = arena_copy(&code->arena, positions.items,
	                             positions.count * sizeof(*positions.items));
}

void marks_destroy(struct marks *marks)
{
	if (!marks)
		return;
	vec_deinit(&marks->lines);
	vec_deinit(&marks->methods);
	string_map_deinit(&marks->method_by_name);
	id_map_deinit(&marks->method_by_body);
	free(marks);
}
