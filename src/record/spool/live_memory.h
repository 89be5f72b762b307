// Copies sampled code out of running processes without changing them, along with the stubs and
// pointer cells that it calls through. Hot pages are read again now and then, and only what changed
// is passed on.
#pragma once

#include "model/events.h"

struct live_memory;

// Gets at most SPOOL_MAX_MEMORY bytes at a time, each to become one SPOOL_MEMORY record.
typedef void live_memory_writer(void *context, const struct memory_event *event);

struct live_memory *live_memory_create(live_memory_writer *write, void *context);
// These four make no system calls. Give them every event, as it comes.
void live_memory_note_sample(struct live_memory *live, const struct sample_event *sample);
void live_memory_note_mapping(struct live_memory *live, const struct mapping_event *mapping);
void live_memory_note_task(struct live_memory *live, const struct task_event *task);
// The process's last thread has ended.
void live_memory_note_end(struct live_memory *live, uint32_t pid);
bool live_memory_has_jitdump(const struct live_memory *live, uint32_t pid);
// Does the reading. Call it after each batch of events, every few milliseconds: code can only be
// read while its process lives.
void live_memory_poll(struct live_memory *live, uint64_t now_ns);
// Reads whatever was sampled since its last read, however recently that was. For the end of a
// recording whose processes still live.
void live_memory_flush(struct live_memory *live, uint64_t now_ns);
// Frees its copies of the pages, after the last flush.
void live_memory_release(struct live_memory *live);
// Why the memory of a running process could not be read, as a warning; NULL if all was well.
const char *live_memory_warning(const struct live_memory *live);
// Accepts NULL.
void live_memory_destroy(struct live_memory *live);
