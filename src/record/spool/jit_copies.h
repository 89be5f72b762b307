// Copies the runtimes' jitdumps and perf maps into the spool as they grow.
//
// Each is opened as soon as it is known, so it may be deleted, rewritten, or vanish with its
// container afterwards; and the spool holds all that is needed if we are killed.
#pragma once

#include "record/process/processes.h"
#include "record/spool/code_map.h"
#include "record/spool/writer.h"

struct jit_copies {
	struct spool_writer *spool;
	VEC(struct followed_file) followed;
	VEC(struct process_code *) code_maps;
	VEC(struct held_directory) containers_tmp;
	VEC(char *) spent; // Files in the spool's directory for runtimes, whose copies are whole.
	unsigned count; // How many copies were ever made.
};

// `path` is as the process sees it. `is_attach` says that the runtime has just listed its existing
// code there. Returns false if the file is missing, stale, or not to be trusted, which a warning
// then says.
bool jit_copies_follow(struct jit_copies *files, const struct process *process, const char *path,
                       bool is_attach);
// Follows /tmp/perf-PID.map if there is one.
void jit_copies_look_for_map(struct jit_copies *files, const struct process *process);
bool jit_copies_has_any(const struct jit_copies *files, pid_t pid);
void jit_copies_copy(struct jit_copies *files);
// What the process's runtime has said of its code, up to the last jit_copies_update_code. This
// makes no system call. The map stays in place until jit_copies_finish; NULL if no file is
// followed.
const struct code_map *jit_copies_code(const struct jit_copies *files, pid_t pid);
// Copies what the process's files have gained, and adds it to that map.
void jit_copies_update_code(struct jit_copies *files, pid_t pid);
// For a process that has ended or exec'd: copies the rest and lets go.
void jit_copies_finish(struct jit_copies *files, pid_t pid);
// Deletes the files that runtimes wrote into the spool and that were copied. No process may be
// left.
void jit_copies_remove_spent(const struct jit_copies *files);
void jit_copies_deinit(struct jit_copies *files);

// Whether a mapping of that path is a runtime's announcement of its jitdump.
bool is_jitdump_marker(const char *path);
