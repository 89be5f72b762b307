// This folder unwinds samples while the program runs, and writes them to the spool without their
// registers and stack memory.
//
// A sample waits until the code that it passes through is known. Usually that is at once, since a
// runtime announces code before running it. A sample that meets code which nothing describes waits
// behind a watermark instead: the time after which no earlier load is still expected.
#pragma once

#include "model/events.h"
#include "record/spool/jit_copies.h"
#include "record/spool/mapped_files.h"

struct unwinding;

// Is told the callers of each stack, as a sample that has no user address of its own.
struct caller_listener {
	void (*note)(void *context, const struct sample_event *callers);
	void *context;
};

// It copies `attr` and borrows the rest. `attr` is that of the raw samples.
struct unwinding *unwinding_create(const struct perf_event_attr *attr, struct spool_writer *spool,
                                   struct mapped_files *mapped_files, struct jit_copies *jit_copies,
                                   struct caller_listener listener);

// Each batch of records is begun, then its changes are given in time order, and then it is ended.
// The records must last until then. Beginning copies all but the samples to the spool.
void unwinding_begin_batch(struct unwinding *self, const struct buffer *records);
// `file` is what mapped_files_note gave, or NO_ID.
void unwinding_note_mapping(struct unwinding *self, const struct mmap2_record *record,
                            uint32_t file);
void unwinding_note_fork(struct unwinding *self, pid_t pid, pid_t parent);
// The process ends or runs another program at that time. Call it before jit_copies_finish.
void unwinding_leave_image(struct unwinding *self, pid_t pid, uint64_t time_ns);
void unwinding_end_batch(struct unwinding *self);

// Writes the samples that still wait.
void unwinding_flush(struct unwinding *self);
// Call it before mapped_files_deinit. Accepts NULL.
void unwinding_destroy(struct unwinding *self);
