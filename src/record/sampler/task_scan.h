// Follows a process and its descendants by reading /proc, and writes the records about tasks and
// mappings that the kernel would. A process that lives for less than a scan can be missed.
#pragma once

#include "base/containers/map.h"
#include "record/sampler/perf_records.h"

struct scanned_thread {
	pid_t tid; // First, for searching.
	char name[TASK_NAME_SIZE];
	uint64_t cpu_ns; // Used so far.
	uint64_t kernel_ns,
		kernel_sampled_ns; // The part used in the kernel, and how much is sampled.
	uint64_t retry_cpu_ns; // Not to be sampled before it has used this much.
	uint64_t owed_ns; // Used but not yet sampled.
	uint64_t active_ns; // When it was last seen to run.
	bool is_listed;
};

struct scanned_process {
	pid_t pid;
	uint64_t start_ticks, image;
	uint64_t image_ns; // When the image began.
	uint64_t image_seen_ns; // The last time that we know the image was still this one.
	uint64_t mapped_ns; // When `mappings` was read.
	uint64_t remap_cost_ns; // The CPU time that it took.
	bool has_ended;
	VEC(struct scanned_thread) threads;
	VEC(struct scanned_mapping) mappings;
};

struct task_scan {
	struct buffer *out;
	VEC(struct scanned_process *) processes;
	uint64_t next_full_scan_ns, previous_scan_ns;
};

// `exec_ns` is a time just before a launched command's exec; 0 for a process that we attach to.
void task_scan_init(struct task_scan *scan, struct buffer *out, pid_t pid, uint64_t exec_ns);
// Looks at the threads that ran lately, and every few milliseconds at everything. Visits those
// that are on a CPU or waiting for one.
void task_scan_update(struct task_scan *scan,
                      void (*visit)(pid_t pid, struct scanned_thread *, void *), void *context);
// NULL if it is unknown.
struct scanned_thread *task_scan_find_thread(const struct task_scan *scan, pid_t pid, pid_t tid);
// Makes sure that the mapping around an address has been reported.
void task_scan_cover(struct task_scan *scan, pid_t pid, uint64_t address);
void task_scan_deinit(struct task_scan *scan);
