// This folder starts the command (launch.h), passes signals on to it, and reads what /proc says of
// it. This header lists the recorded processes that are alive, as the records so far tell.
#pragma once

#include "base/containers/map.h"
#include "record/process/proc.h"

// One process image: an exec starts a new one.
struct process {
	pid_t pid;
	struct process_identity identity; // As last seen.
	uint64_t start_ticks; // As in struct task_stat; 0 if it went before we looked.
	uint64_t born_ns; // When the process began; an exec keeps it.
	uint64_t image_ns; // When it last forked or exec'd; 0 if that was before the recording.
	uint64_t seen_ns; // The time of its latest record.
	bool has_anonymous_code; // As any JIT has.
	bool main_thread_ended;
	bool started_thread; // Since the last poll.
	int64_t samples;
};

struct process_table {
	VEC(struct process) live;
	struct id_map slots;
};

// Pointers last until the next add or remove.
struct process *process_find(const struct process_table *table, pid_t pid);
// `born_ns` is 0 if its start was not seen.
struct process *process_add(struct process_table *table, pid_t pid, uint64_t born_ns);
void process_remove(struct process_table *table, struct process *process);
void process_table_deinit(struct process_table *table);

// Rereads its identity, which a change of user alters.
void process_refresh(struct process *process);
// Whether a file's time stamp is no older than the image.
bool process_could_have_written(const struct process *process, struct timespec stamp);
