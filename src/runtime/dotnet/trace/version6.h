// This folder reads version 6 of the nettrace container, which `dotnet-trace collect-linux` writes.
// Unlike earlier ones it can hold many processes. The layout is from PerfView's
// src/TraceEvent/EventPipe/NetTraceFormat.md, for version 6.0.
#pragma once

#include "base/cursor.h"
#include "base/file/input_file.h"

// The cursors point into the file.
struct trace_event {
	struct cursor provider, name; // UTF-8.
	uint32_t id; // Within the provider.
	uint32_t pid, tid; // 0 if unknown.
	uint64_t time_ns;
	struct cursor stack; // 64-bit addresses, innermost first.
	struct cursor payload;
};

struct trace_summary {
	uint64_t lost; // Events that the writer dropped.
	uint64_t malformed; // Events of an undefined kind, which were left out.
	size_t stopped_at; // The byte at which reading stopped early, or 0.
	bool is_cut; // It stopped because the file ends.
};

typedef void trace_visitor(void *context, const struct trace_event *event);

// Whether a nettrace file is of version 6 or later.
bool trace6_recognise(const struct input_file *file);
// Visits the events in the file's order. Only a bad header is an error.
MUST_CHECK struct error *trace6_walk(const struct input_file *file, trace_visitor *visit,
                                     void *context, struct trace_summary *summary);

// What users should know of a walk, from malloc; or NULL.
char *trace6_warning(const char *name, const struct trace_summary *summary);

static inline bool cursor_is_text(struct cursor c, const char *text)
{
	return c.data && c.size == strlen(text) && !memcmp(c.data, text, c.size);
}
