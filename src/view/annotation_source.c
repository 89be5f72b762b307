// Source positions by instruction, and their text where the file is on this machine.
#include "base/input_file.h"
#include "base/text.h"
#include "view/annotation_parts.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_FILE_SIZE = 64 << 20,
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

// A Java path starts at its package, which build tools keep under one of these. To be freed.
static char *find_source(const struct annotation *annotation, const char *path)
{
	static const char *const roots[] = {"src",          "src/main/java",   "src/test/java",
	                                    "src/jmh/java", "src/main/kotlin", "src/main/scala"};
	bool is_java = annotation->disassembly.runtime == RUNTIME_HOTSPOT;
	for (size_t i = 0; is_java && i < COUNT_OF(roots) && access(path, F_OK); i++) {
		char *candidate = xasprintf("%s/%s", roots[i], path);
		if (!access(candidate, F_OK))
			return candidate;
		free(candidate);
	}
	return xstrdup(path);
}

// The lines are of one file, in order.
static void read_lines(struct annotation *annotation, struct annotation_source_line **lines,
                       size_t count)
{
	const char *path = lines[0]->file;
	if (starts_with(path, "file://"))
		path += strlen("file://");
	struct stat source, profile;
	AUTO_FREE char *found = find_source(annotation, path);
	if (stat(found, &source) || !source.st_size || source.st_size > MAX_FILE_SIZE)
		return;
	CLEANUP(input_file_deinit) struct input_file file = {0};
	struct error *err = input_file_init_regular(&file, found);
	if (err || !file.size) {
		error_destroy(err);
		return;
	}
	if (!stat(annotation->profile->name, &profile) && source.st_mtime > profile.st_mtime)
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

// Node 20 gives each line the script of the function that it compiled. Only a line above that
// function's first is known to be inlined, since nothing says where the function ends.
static bool files_in_doubt(const struct annotation *annotation)
{
	const struct function_name *id = &annotation->function->id;
	if (id->runtime != RUNTIME_V8 || !id->position)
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
