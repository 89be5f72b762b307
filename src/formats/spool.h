// What `record` writes while it runs, and what survives if it is killed.
//
// A spool is a private directory. Its file SPOOL_DATA_NAME is a perf.data in pipe mode, on
// CLOCK_MONOTONIC, with the records below among perf's own; the runtimes' dumps, maps and logs
// lie beside it. Either sampler writes the same records, and the ordinary importer reads them.
#pragma once

#include <stdint.h>

#define SPOOL_DATA_NAME "jitscope.spool"

// Each follows a perf_event_header, is padded with zeros to 8 bytes and has no sample_id trailer.
enum spool_record_type {
	SPOOL_SETTING = 0x4a01, // Key, NUL, value, NUL. The key "event" names the next attribute.
	SPOOL_WARNING, // Text, NUL.
	SPOOL_MEMORY, // struct spool_memory, then the bytes.
	SPOOL_JIT_FILE, // struct spool_jit_file, then a name within the directory, NUL.
	SPOOL_FILE_ALIAS, // A path as mapped, NUL, a path that we can open it under, NUL.
};

enum {
	SPOOL_MAX_MEMORY = 32768
};

struct spool_memory {
	uint64_t time_ns, address;
	uint32_t pid, size;
};

// Binds a jitdump or perf map to a process. A spool's files are found only this way.
struct spool_jit_file {
	uint64_t time_ns; // Any moment in the life of the process image that wrote it.
	uint32_t pid;
	uint32_t flags;
};

// The runtime described code that already existed, so its loads hold from the start.
enum {
	SPOOL_JIT_FILE_ATTACHED = 1
};
