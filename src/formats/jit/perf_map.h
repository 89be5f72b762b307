// The text file in which a runtime names its code: "START SIZE NAME" on each line, in hex.
#pragma once

#include "base/file/input_file.h"
#include "model/events.h"

// `text` has been through pasted_text_clean.
bool perf_map_recognise(const char *text, size_t size);

struct perf_map_binding {
	uint32_t pid;
	enum arch arch;
	bool is_pasted; // Then a missing last line end is no sign of a cut.
};

// Gives the file to the sink's keep_file. One that is too long gives only a warning.
void perf_map_emit(struct input_file *file, const struct perf_map_binding *binding,
                   struct event_sink *sink);
