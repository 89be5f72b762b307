#include "view/source/listing.h"

#include "base/containers/sort.h"
#include "base/text.h"

#include <ctype.h>

enum {
	CONTEXT_LINES = 3, // On each side of a line that has code.
	TAB_WIDTH = 4,
	MAX_LINE_LENGTH = 400, // A longer line is minified, and says nothing.
};

// While lines are gathered, they are in the order in which they were met.
struct gathering {
	struct source_listing *listing;
	struct string_map file_by_name;
	struct id_map line_by_place;
	struct id_map last_visit_by_line;
	uint32_t visit;
};

static uint64_t place_key(uint32_t file, uint32_t number)
{
	return (uint64_t)file << 32 | number;
}

// NULL if the frame has no line. Valid until the next call.
static struct listed_line *line_of(struct gathering *gathering, const struct source_frame *frame)
{
	struct source_listing *listing = gathering->listing;
	if (!frame->file || !frame->line)
		return NULL;
	uint32_t *file =
		string_map_slot(&gathering->file_by_name, frame->file, strlen(frame->file));
	if (*file == NO_ID) {
		*file = (uint32_t)listing->files.count;
		vec_push(&listing->files, (struct listed_file){frame->file});
	}
	uint32_t *line = id_map_slot(&gathering->line_by_place, place_key(*file, frame->line));
	if (*line == NO_ID) {
		*line = (uint32_t)listing->lines.count;
		vec_push(&listing->lines, (struct listed_line){*file, frame->line});
	}
	return &listing->lines.items[*line];
}

// A recursive function that was inlined into itself has one line in several frames of a position.
// This is true for the first of them since `visit` was last raised.
static bool is_first_visit(struct gathering *gathering, const struct listed_line *line)
{
	uint32_t *last = id_map_slot(&gathering->last_visit_by_line,
	                             (uint64_t)(line - gathering->listing->lines.items));
	bool is_first = *last != gathering->visit;
	*last = gathering->visit;
	return is_first;
}

static void add_hit(struct gathering *gathering, const struct code *code, const struct hit *hit)
{
	struct source_listing *listing = gathering->listing;
	size_t number =
		COUNT_LEADING(i, code->position_count, code->positions[i].offset <= hit->offset);
	const struct source_position *position = number ? &code->positions[number - 1] : NULL;
	if (!position || !position->frame_count || !line_of(gathering, position->frames))
		listing->without_line = amount_add(listing->without_line, AMOUNT_OF(hit));
	gathering->visit++;
	for (uint32_t depth = 0; position && depth < position->frame_count; depth++) {
		struct listed_line *line = line_of(gathering, &position->frames[depth]);
		if (!line || !is_first_visit(gathering, line))
			continue;
		struct listed_file *file = &listing->files.items[line->file];
		file->is_sampled = true;
		line->total = amount_add(line->total, AMOUNT_OF(hit));
		if (!depth) {
			line->self = amount_add(line->self, AMOUNT_OF(hit));
			file->self = amount_add(file->self, AMOUNT_OF(hit));
		}
	}
}

static void add_instruction(struct gathering *gathering, uint32_t index)
{
	const struct source_position *position =
		gathering->listing->annotation->lines[index].position;
	gathering->visit++;
	for (uint32_t depth = 0; position && depth < position->frame_count; depth++) {
		struct listed_line *line = line_of(gathering, &position->frames[depth]);
		if (line && is_first_visit(gathering, line))
			vec_push(&line->instructions, index);
	}
}

static const char *shown_text(struct arena *arena, const char *start, const char *end)
{
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	if (end - start > MAX_LINE_LENGTH || memchr(start, 0, (size_t)(end - start)))
		return NULL;
	AUTO_BUFFER struct buffer text = {0};
	for (const char *at = start; at < end; at++) {
		if (*at == '\t')
			buffer_repeat(&text, " ", TAB_WIDTH - text.size % TAB_WIDTH);
		else
			buffer_putc(&text, *at);
	}
	return arena_strdup(arena, buffer_text(&text));
}

// Appends one file's lines with code, which are in order, and the lines around them.
static void list_file(struct source_listing *listing, const struct listed_line *coded, size_t count)
{
	uint32_t id = coded->file;
	struct listed_file *file = &listing->files.items[id];
	CLEANUP(input_file_deinit) struct input_file text = {0};
	file->outcome = source_lookup_open(listing->annotation->code, file->name, &text);
	file->first_line = (uint32_t)listing->lines.count;
	const char *at = (const char *)text.data, *end = text.size ? at + text.size : at;
	if (text.size >= 3 && !memcmp(at, "\xef\xbb\xbf", 3))
		at += 3;
	size_t next = 0;
	for (uint32_t number = 1; at != end; number++) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		bool is_before = next < count && coded[next].number - number <= CONTEXT_LINES;
		bool is_after = next && number - coded[next - 1].number <= CONTEXT_LINES;
		if (is_before || is_after) {
			bool has_code = is_before && coded[next].number == number;
			vec_push(&listing->lines,
			         has_code ? coded[next++] : (struct listed_line){id, number});
			vec_last(&listing->lines)->text =
				shown_text(&listing->arena, at, newline ?: end);
		} else if (next == count) {
			break;
		}
		at = newline ? newline + 1 : end;
	}
	while (next < count)
		vec_push(&listing->lines, coded[next++]);
	file->line_count = (uint32_t)listing->lines.count - file->first_line;
}

static int hottest_first(const void *left, const void *right)
{
	const struct listed_file *a = left, *b = right;
	return COMPARE(b->self.weight, a->self.weight) ?: strcmp(a->name, b->name);
}

static int by_place(const void *left, const void *right)
{
	const struct listed_line *a = left, *b = right;
	return COMPARE(place_key(a->file, a->number), place_key(b->file, b->number));
}

static void put_in_order(struct gathering *gathering)
{
	struct source_listing *listing = gathering->listing;
	vec_sort(&listing->files, hottest_first);
	AUTO_FREE uint32_t *ranks = xcalloc(listing->files.count, sizeof(*ranks));
	for (uint32_t rank = 0; rank < listing->files.count; rank++) {
		const char *name = listing->files.items[rank].name;
		ranks[string_map_get(&gathering->file_by_name, name, strlen(name))] = rank;
	}
	AUTO_VEC __typeof__(listing->lines) coded = listing->lines;
	listing->lines = (__typeof__(coded)){0};
	vec_each(line, &coded)
		line->file = ranks[line->file];
	vec_sort(&coded, by_place);
	for (size_t first = 0, end = 0; first < coded.count; first = end) {
		while (end < coded.count && coded.items[end].file == coded.items[first].file)
			end++;
		list_file(listing, coded.items + first, end - first);
	}
}

static void link_instructions(struct source_listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	listing->line_of_instruction =
		arena_new(&listing->arena, uint32_t, annotation->disassembly.count);
	for (uint32_t i = 0; i < annotation->disassembly.count; i++)
		listing->line_of_instruction[i] = NO_ID;
	vec_each(line, &listing->lines) {
		vec_each(index, &line->instructions) {
			const struct source_frame *innermost =
				annotation->lines[*index].position->frames;
			if (innermost->line == line->number &&
			    same_text(innermost->file, listing->files.items[line->file].name))
				listing->line_of_instruction[*index] =
					(uint32_t)(line - listing->lines.items);
		}
	}
}

void source_listing_init(struct source_listing *listing, const struct annotation *annotation)
{
	*listing = (struct source_listing){.annotation = annotation};
	struct gathering gathering = {listing};
	const struct code *code = annotation->code;
	// Interpreted code has positions and samples, but no instructions.
	for (size_t i = 0; i < code->position_count; i++)
		if (code->positions[i].frame_count)
			line_of(&gathering, code->positions[i].frames);
	for (size_t i = 0; i < code->hit_count; i++)
		add_hit(&gathering, code, &code->hits[i]);
	for (uint32_t i = 0; i < annotation->disassembly.count; i++)
		add_instruction(&gathering, i);
	put_in_order(&gathering);
	string_map_deinit(&gathering.file_by_name);
	id_map_deinit(&gathering.line_by_place);
	id_map_deinit(&gathering.last_visit_by_line);
	link_instructions(listing);
	int64_t whole = annotation->compilation->weight;
	vec_each(file, &listing->files)
		file->percent = percent_of(file->self.weight, whole);
	vec_each(line, &listing->lines) {
		line->percent = percent_of(line->self.weight, whole);
		line->total_percent = percent_of(line->total.weight, whole);
	}
}

void source_listing_deinit(struct source_listing *listing)
{
	vec_each(line, &listing->lines)
		vec_deinit(&line->instructions);
	vec_deinit(&listing->lines);
	vec_deinit(&listing->files);
	arena_deinit(&listing->arena);
}
