// Source positions by instruction, and their text where it may be shown.
#include "base/text.h"
#include "code/idioms.h"
#include "model/source_file.h"
#include "view/annotation/parts.h"
#include "view/source_lookup.h"

#include <ctype.h>
#include <sys/stat.h>

enum {
	MAX_LINE_LENGTH = 400, // A longer line is minified, and says nothing.
};

static uint32_t source_line_of(struct annotation *annotation, struct string_map *known,
                               const struct source_frame *frame)
{
	if (!frame->file || !frame->line)
		return NO_ID;
	AUTO_FREE char *key = xasprintf("%u %s", frame->line, frame->file);
	uint32_t *id = string_map_slot(known, key, strlen(key));
	if (*id == NO_ID) {
		*id = (uint32_t)annotation->source_lines.count;
		vec_push(&annotation->source_lines,
		         (struct annotation_source_line){.file = frame->file, .line = frame->line});
	}
	return *id;
}

static void add_positions(struct annotation *annotation)
{
	const struct code *code = annotation->code;
	CLEANUP(string_map_deinit) struct string_map known = {0};
	const struct source_position *position = NULL;
	uint32_t source_line = NO_ID;
	size_t next = 0;
	for (uint32_t i = 0; i < annotation->disassembly.count; i++) {
		const struct instruction *instruction = &annotation->disassembly.instructions[i];
		if (code->row_count)
			annotation->lines[i].listing_source = code->rows[i].source;
		if (instruction->offset == NO_ID)
			continue;
		size_t before = next;
		while (next < code->position_count &&
		       code->positions[next].offset <= instruction->offset)
			next++;
		if (next != before) {
			position = code->positions[next - 1].frame_count
			                   ? &code->positions[next - 1]
			                   : NULL;
			source_line = position
			                      ? source_line_of(annotation, &known, position->frames)
			                      : NO_ID;
		}
		annotation->lines[i].position = position;
		annotation->lines[i].source_line = source_line;
		if (source_line != NO_ID)
			annotation->source_lines.items[source_line].percent += instruction->percent;
	}
}

static const char *trimmed_line(struct arena *arena, const char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	size_t length = (size_t)(end - start);
	if (!length || length > MAX_LINE_LENGTH || memchr(start, 0, length))
		return NULL;
	char *text = arena_strndup(arena, start, length);
	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return text;
}

// For a file that has no checksum.
static bool is_newer_than(const struct input_file *file, const struct profile *profile)
{
	struct stat source, saved;
	return !stat(file->name, &source) && !stat(profile->name, &saved) &&
	       source.st_mtime > saved.st_mtime;
}

// The lines are of one file, in order.
static void read_lines(struct annotation *annotation, struct annotation_source_line **lines,
                       size_t count)
{
	const char *name = lines[0]->file, *path = source_file_path(name);
	CLEANUP(input_file_deinit) struct input_file file = {0};
	enum source_lookup outcome = source_lookup_open(annotation->code, name, &file);
	if (outcome == SOURCE_CHANGED)
		annotation->changed_source = path;
	if (outcome == SOURCE_NOT_ALLOWED)
		annotation->withheld_source = path;
	if (outcome != SOURCE_FOUND)
		return;
	if (!source_checksum_of(annotation->code, name) &&
	    is_newer_than(&file, annotation->profile))
		annotation->newer_source = path;
	const char *at = (const char *)file.data, *end = at + file.size;
	size_t next = 0;
	for (uint32_t number = 1; next < count; number++) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		if (lines[next]->line == number)
			lines[next++]->text =
				trimmed_line(&annotation->arena, at, newline ? newline : end);
		if (!newline)
			return;
		at = newline + 1;
	}
}

static int by_file_and_line(const void *left, const void *right)
{
	const struct annotation_source_line *a = *(struct annotation_source_line *const *)left;
	const struct annotation_source_line *b = *(struct annotation_source_line *const *)right;
	int order = strcmp(a->file, b->file);
	return order ? order : COMPARE(a->line, b->line);
}

// Whether some lines were inlined, yet all name one file, which may then be wrong for those. Only a
// line above the function's first is known to be inlined, since nothing says where it ends.
static bool files_in_doubt(const struct annotation *annotation)
{
	const struct function_name *id = &annotation->function->id;
	if (!runtime_table(id->runtime, code)->inlined_lines_lose_file || !id->position)
		return false;
	// A table that names its functions gives each one's own file.
	for (size_t i = 0; i < annotation->code->position_count; i++)
		if (annotation->code->positions[i].frame_count &&
		    annotation->code->positions[i].frames->function)
			return false;
	unsigned long first_line = strtoul(id->position, NULL, 10);
	bool has_inlined = false;
	vec_each(line, &annotation->source_lines) {
		if (strcmp(line->file, annotation->source_lines.items[0].file) != 0)
			return false;
		has_inlined |= line->line < first_line;
	}
	return has_inlined;
}

void annotation_add_source(struct annotation *annotation, bool with_text)
{
	add_positions(annotation);
	annotation->files_in_doubt = files_in_doubt(annotation);
	if (!with_text)
		return;
	AUTO_VEC VEC(struct annotation_source_line *) sorted = {0};
	vec_each(line, &annotation->source_lines)
		vec_push(&sorted, line);
	vec_sort(&sorted, by_file_and_line);
	for (size_t first = 0, end = 0; first < sorted.count; first = end) {
		while (end < sorted.count &&
		       !strcmp(sorted.items[end]->file, sorted.items[first]->file))
			end++;
		read_lines(annotation, sorted.items + first, end - first);
	}
}

void annotation_add_marks(struct annotation *annotation, const struct inlined_focus *focus)
{
	const struct holder *holder = inlined_focus_holder(focus, annotation->compilation_id);
	if (holder) {
		annotation->focus = focus;
		annotation->marked = holder->amount;
	}
	for (uint32_t i = 0; annotation->focus && i < annotation->disassembly.count; i++) {
		struct annotation_line *line = &annotation->lines[i];
		if (!line->position)
			continue;
		uint32_t site = written_site_at(focus->written, annotation->compilation_id,
		                                line->position->offset);
		line->is_marked = site_inlines(focus->written, site, focus->function);
		annotation->marked_instructions += line->is_marked;
	}
}
