// Splits a harness's output into lines and shows each to every reader. No line is kept.
#pragma once

#include "base/containers/buffer.h"
#include "bench/harness.h"

enum {
	STREAM_COUNT = 2 // Standard output and error.
};

struct partial_line {
	struct buffer text;
	uint64_t first_ns;
};

struct active_reader {
	const struct harness_reader *reader;
	void *state;
};

struct transcript {
	struct harness_log log;
	VEC(struct active_reader) readers;
	struct partial_line lines[STREAM_COUNT];
};

void transcript_init(struct transcript *transcript);
// Takes bytes that came at that time. A size of 0 is the end of the stream.
void transcript_add(struct transcript *transcript, int stream, const char *bytes, size_t size,
                    uint64_t time_ns);
// Appends a list of the lines that the readers understand.
void transcript_describe_readers(const struct transcript *transcript, struct buffer *out);
void transcript_deinit(struct transcript *transcript);
