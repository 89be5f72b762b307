#include "runtime/v8/inspect/scripts.h"

#include <string.h>

enum {
	// src/objects/script.tq
	SCRIPT_SOURCE = 8,
	SCRIPT_NAME = 16,
	SCRIPT_LINE_OFFSET = 24,
	SCRIPT_COLUMN_OFFSET = 32,
	SCRIPT_ID = 64,
	// A WeakArrayList has its capacity where other arrays have their length.
	LIST_LENGTH = 16,
	LIST_DATA = 24,

	LINE_SEPARATOR = 0x2028,
	PARAGRAPH_SEPARATOR = 0x2029,
	MAX_SOURCE_LENGTH = 64 << 20,
	RECENT_WORDS = 4093,
	MAX_SCRIPTS = 1 << 16,
};

static struct v8_script *read_script(struct v8_scripts *scripts, struct v8_heap *heap,
                                     uint64_t object)
{
	size_t mark = target_mark(heap->target);
	if (heap_type(heap, object) != heap->layout.type.script)
		return NULL;
	// A worker's isolate may take the place of an earlier one, and use its script ids again.
	uint64_t source = heap_word(heap, object, SCRIPT_SOURCE);
	const char *name = heap_name(heap, heap_word(heap, object, SCRIPT_NAME)) ?: "";
	uint64_t id = hash_mix(
		hash_mix(hash_bytes(name, strlen(name)), heap_word(heap, object, SCRIPT_ID)),
		heap_number(heap, source, STRING_LENGTH, 4));
	uint32_t known = id_map_get(&scripts->by_id, id);
	if (known != NO_ID)
		return scripts->all.items[known];

	struct v8_script script = {
		.line_offset = smi_value(heap_word(heap, object, SCRIPT_LINE_OFFSET)),
		.column_offset = smi_value(heap_word(heap, object, SCRIPT_COLUMN_OFFSET)),
	};
	if (!heap_text(heap, source, MAX_SOURCE_LENGTH, &script.text))
		return NULL;
	if (!target_unchanged_since(heap->target, mark)) {
		target_note_move(heap->target);
		return NULL;
	}
	script.name = *name ? arena_strdup(&scripts->arena, name) : NULL;
	script.text.data = arena_copy(&scripts->arena, script.text.data,
	                              script.text.length * script.text.unit);
	*id_map_slot(&scripts->by_id, id) = (uint32_t)scripts->all.count;
	vec_push(&scripts->all, arena_copy(&scripts->arena, &script, sizeof script));
	return *vec_last(&scripts->all);
}

struct v8_script *scripts_of_function(struct v8_scripts *scripts, struct v8_heap *heap,
                                      uint64_t shared)
{
	return read_script(scripts, heap, heap_word(heap, shared, heap->layout.shared_script));
}

static void find_lines(struct v8_script *script)
{
	struct v8_text text = script->text;
	vec_push(&script->line_starts, 0);
	for (uint32_t i = 0; i < text.length; i++) {
		uint16_t character = text_at(text, i);
		if (character == '\r' && i + 1 < text.length && text_at(text, i + 1) == '\n')
			continue;
		if (character == '\n' || character == '\r' || character == LINE_SEPARATOR ||
		    character == PARAGRAPH_SEPARATOR)
			vec_push(&script->line_starts, i + 1);
	}
}

bool script_line(struct v8_script *script, int64_t position, uint32_t *line, uint32_t *column)
{
	if (position < 0 || (uint64_t)position > script->text.length)
		return false;
	if (!script->line_starts.count)
		find_lines(script);
	size_t low = 0, high = script->line_starts.count;
	while (high - low > 1) {
		size_t middle = (low + high) / 2;
		if (script->line_starts.items[middle] <= position)
			low = middle;
		else
			high = middle;
	}
	int64_t found_line = (int64_t)low + 1 + script->line_offset;
	*line = (uint32_t)found_line;
	*column = (uint32_t)(position - script->line_starts.items[low] + 1 +
	                     (low ? 0 : script->column_offset));
	return found_line > 0;
}

bool script_has_literal(const struct v8_script *script, struct v8_text text)
{
	size_t unit = script->text.unit, size = (text.length + 2) * unit;
	AUTO_FREE uint8_t *quoted = xcalloc(size, 1);
	for (size_t i = 0; i < text.length; i++) {
		uint16_t character = text_at(text, i);
		if (unit == 1 && character > UINT8_MAX)
			return false;
		memcpy(quoted + (i + 1) * unit, &character, unit);
	}
	for (const char *quote = "\"'`"; *quote; quote++) {
		quoted[0] = quoted[size - unit] = (uint8_t)*quote;
		if (memmem(script->text.data, script->text.length * unit, quoted, size))
			return true;
	}
	return false;
}

// Hashes the word that starts at *position, which may be empty, and moves past it. This runs over
// megabytes of source, so it calls nothing.
static uint64_t hash_word(struct v8_text text, size_t *position)
{
	uint64_t hash = 0;
	size_t at = *position;
	for (; at < text.length; at++) {
		unsigned character = text_at(text, at);
		if ((character | 0x20) - 'a' >= 26 && character - '0' >= 10 && character != '_' &&
		    character != '$' && character < 0x80)
			break;
		hash = (hash ^ character) * 0x100000001b3; // FNV-1a's prime.
	}
	*position = at;
	return hash;
}

static void note_words(struct v8_scripts *scripts, struct v8_script *script)
{
	if (!script || script->words_are_noted)
		return;
	script->words_are_noted = true;
	uint64_t recent[RECENT_WORDS] = {0}; // Most words repeat, and this is faster than the map.
	for (size_t at = 0; at < script->text.length; at++) {
		if (text_at(script->text, at) == ' ')
			continue;
		uint64_t hash = hash_word(script->text, &at);
		if (hash && recent[hash % RECENT_WORDS] != hash)
			*id_map_slot(&scripts->words, hash) = 0;
		recent[hash % RECENT_WORDS] = hash;
	}
}

bool scripts_have_word(struct v8_scripts *scripts, struct v8_heap *heap, struct v8_script *likely,
                       uint64_t list, struct v8_text text)
{
	size_t end = text.length && text_at(text, 0) == '#'; // A private name.
	uint64_t hash = hash_word(text, &end);
	if (!hash || end < text.length)
		return false;
	note_words(scripts, likely);
	if (id_map_get(&scripts->words, hash) != NO_ID)
		return true;
	uint64_t length = MIN_OF(heap_word(heap, list, LIST_LENGTH) >> 32, MAX_SCRIPTS);
	if (length == scripts->searched_list_length)
		return false;
	// The program's own scripts are the newest.
	for (uint64_t i = length; i-- > 0;) {
		uint64_t script = heap_word(heap, list, LIST_DATA + i * WORD) & ~(uint64_t)WEAK_BIT;
		note_words(scripts, read_script(scripts, heap, script));
		if (id_map_get(&scripts->words, hash) != NO_ID)
			return true;
	}
	if (!target_saw_move(heap->target))
		scripts->searched_list_length = length;
	return false;
}

void scripts_deinit(struct v8_scripts *scripts)
{
	vec_each(script, &scripts->all)
		vec_deinit(&(*script)->line_starts);
	vec_deinit(&scripts->all);
	id_map_deinit(&scripts->by_id);
	id_map_deinit(&scripts->words);
	arena_deinit(&scripts->arena);
}
