// Reads a jitdump back, by the format's specification.
#pragma once

#include "check.h"

#include <sys/types.h>

struct dump_bytes {
	uint8_t *data; // To be freed.
	size_t size;
};

struct jitscope_jitdump *open_dump(const char *directory);
// Valid until the next call.
const char *dump_path(const char *directory, pid_t pid);
// Checks the header, and that the file holds only whole records.
struct dump_bytes read_dump(const char *directory, pid_t pid);
// The records' ids, as in "2 0 3". Valid until the next call.
const char *record_ids(const char *directory, pid_t pid);

enum {
	FIRST_RECORD = 40
};

uint32_t u32_at(const uint8_t *at);
uint64_t u64_at(const uint8_t *at);
const uint8_t *next_record(const uint8_t *record);
