// The source texts of one isolate. They turn positions into lines, and tell what the programmer
// wrote from what the program computed, which may be a secret.
#pragma once

#include "base/containers/map.h"
#include "runtime/v8/inspect/heap.h"

struct v8_script {
	const char *name; // NULL for code from `eval`.
	struct v8_text text;
	int32_t line_offset, column_offset;
	VEC(uint32_t) line_starts;
	bool words_are_noted;
};

// A zeroed one is empty.
struct v8_scripts {
	struct arena arena;
	VEC(struct v8_script *) all;
	struct id_map by_id;
	struct id_map words; // The hashes of the words in the scripts that were searched so far.
	uint64_t searched_list_length;
};

// The script of a SharedFunctionInfo, or NULL.
struct v8_script *scripts_of_function(struct v8_scripts *scripts, struct v8_heap *heap,
                                      uint64_t shared);
// Both count from 1. False if the position is outside the script.
bool script_line(struct v8_script *script, int64_t position, uint32_t *line, uint32_t *column);
// Whether the script has the text between quotes.
bool script_has_literal(const struct v8_script *script, struct v8_text text);
// Whether the text is a whole word in `likely`, which may be NULL, or in any script of the list.
bool scripts_have_word(struct v8_scripts *scripts, struct v8_heap *heap, struct v8_script *likely,
                       uint64_t list, struct v8_text text);
void scripts_deinit(struct v8_scripts *scripts);
