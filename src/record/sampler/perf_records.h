// The perf records that both samplers deliver: their one layout, and how to make them up for what
// the kernel did not report.
#pragma once

#include "record/process/proc.h"

#include <linux/perf_event.h>

// How every sample starts.
struct sample_record {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time_ns, period;
};

// These bits of a sample's `header.misc`, which the kernel does not use, hold its event's index.
enum {
	SAMPLE_MISC_EVENT_SHIFT = 4,
	SAMPLE_MISC_EVENT = 0xf << SAMPLE_MISC_EVENT_SHIFT
};

// How every other record ends.
struct record_trailer {
	uint32_t pid, tid;
	uint64_t time_ns;
};

struct task_record { // FORK and EXIT.
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time_ns;
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, size, file_offset;
	struct file_identity { // Or a build id, of the same size.
		uint32_t major, minor;
		uint64_t inode, generation;
	} identity;
	uint32_t protection, flags;
	char path[];
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

enum {
	RECORD_STACK = 0x4aff
};

// The stack of the sample that follows, which may be too large for that record. The header's size
// leaves out the bytes.
struct stack_record {
	struct perf_event_header header;
	uint64_t size; // A multiple of 8.
	uint8_t bytes[];
};

// Sets the fields that decide the records' layout and clock.
void records_set_layout(struct perf_event_attr *attr);

// The record at *offset in a run of whole records, advancing; NULL at the end.
const struct perf_event_header *records_next(const struct buffer *records, size_t *offset);
const struct record_trailer *record_trailer(const struct perf_event_header *record);

// A record is begun, appended to, and ended, which pads it and fills in its size.
size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc);
void record_end(struct buffer *out, size_t start);

void records_add_task(struct buffer *out, uint32_t type, struct record_trailer task, pid_t parent);
void records_add_name(struct buffer *out, struct record_trailer task, const char *name,
                      bool is_exec);
void records_add_mapping(struct buffer *out, struct record_trailer task,
                         const struct proc_mapping *mapping);
void records_add_loss(struct buffer *out, uint64_t count);
// The names and mappings of a running process and its descendants.
void records_describe_family(struct buffer *out, pid_t pid, uint64_t time_ns);
