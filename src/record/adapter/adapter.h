// How a runtime is recorded. This folder has the table that each runtime fills in for that, and
// what those adapters share: editing a command's environment, preloading, and attaching.
//
// Any runtime's jitdump is found by its marker mapping, and /tmp/perf-PID.map by its name, so an
// adapter only has to switch them on. Every adapter sees every recording, since any command may
// start any runtime. Trouble is reported with spool_add_warning.
#pragma once

#include "model/profile.h"
#include "record/options.h"
#include "record/process/launch.h"
#include "record/spool/jit_copies.h"

struct runtime_context {
	const struct runtime_adapter *adapter;
	void *state; // The adapter's own: state_size bytes, at first zero.
	const struct record_options *options;
	struct spool_writer *spool;
	struct jit_copies *files;
	const char *directory; // For the runtimes to write in; removed with the spool.
	const char *log_directory; // The same for logs of inlining; NULL unless they are wanted.
};

// A program that starts the runtime.
struct runtime_program {
	const char *name;
	const char *title; // `doctor` looks for it on PATH under this title, unless that is NULL.
};

struct diagnosis;

// Any pointer may be NULL.
struct runtime_adapter {
	const struct runtime_program *programs; // Ends with a NULL name.
	// Adds checks to those of `doctor` (record/doctor.h).
	void (*diagnose)(struct diagnosis *);
	// How to make a process that is already running describe its code (attach.h).
	const struct attach_method *attach;
	// A warning for when a process has samples but no names, and has mapped a file whose base
	// name matches one of these fnmatch patterns. The list ends with NULL.
	const char *const *own_files, *naming_advice;

	// The rest follow one recording.
	size_t state_size;
	// Edits the command's environment and arguments.
	void (*prepare)(struct runtime_context *, struct launch *);
	// The same, only for a command that gets the preloaded library (preload.h).
	void (*prepare_preloaded)(struct runtime_context *, struct launch *);
	// With --inlining, after those: makes the runtime log its decisions in log_directory.
	void (*log_inlining)(struct runtime_context *, struct launch *);
	// A process mapped a file as code. A jitdump's marker counts as such a mapping.
	void (*mapping)(struct runtime_context *, const struct process *, const char *path);
	// For each process: several times a second, soon after it starts a thread, and at its end.
	void (*poll)(struct runtime_context *, const struct process *);
	// The process has samples but no dump or map: warn if it runs this runtime.
	void (*explain_missing_names)(struct runtime_context *, const struct process *);
	// The process has ended or exec'd, or we are about to leave it running.
	void (*leave)(struct runtime_context *, const struct process *);
	// Sets the flag while a process is being asked something, so that the end has to wait.
	void (*check_busy)(struct runtime_context *, bool *is_busy);
	// Before the spool is read; `final` is false for a snapshot.
	void (*collect)(struct runtime_context *, bool final);
	void (*deinit)(struct runtime_context *);
};

// These follow a recording in the same way, on behalf of all runtimes.
extern const struct runtime_adapter log_keeping_adapter, attach_adapter, advice_adapter,
	preload_adapter;

// The adapters of one recording.
struct runtimes {
	struct runtime_context *items;
	size_t count, capacity;
	char *directory, *log_directory;
};

// `shared` gives options, spool and files.
void runtimes_init(struct runtimes *runtimes, struct runtime_context shared);
// Edits the command so that every runtime that it may start can be recorded.
void runtimes_prepare(struct runtimes *runtimes, struct launch *launch);
void runtimes_deinit(struct runtimes *runtimes);

// Calls one of the functions above on every adapter that has it.
#define runtimes_call(runtimes, function, ...) \
	vec_each(called_runtime, runtimes) \
		if (called_runtime->adapter->function) \
	called_runtime->adapter->function(called_runtime, ##__VA_ARGS__)

// For adapters. These note the addition as added.NAME, with our own directories' names left out.
void runtime_set_variable(struct runtime_context *runtime, struct launch *launch, const char *name,
                          const char *value);
// Puts `addition` after the user's own value.
void runtime_extend_variable(struct runtime_context *runtime, struct launch *launch,
                             const char *name, const char *separator, const char *addition);
void runtime_note_addition(struct runtime_context *runtime, const char *name, const char *value);
// A file that is built or installed with the program, to be freed; NULL if it is missing.
char *runtime_support_file(const char *name);
// Deletes a file that our settings made the process write.
void runtime_remove_file(const struct process *process, const char *path);
