// Runs a command as a shell would, but holds it between fork and exec until we are ready.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "record/process/signal_relay.h"

struct launch {
	VEC(char *) arguments, environment; // Neither ends in NULL. Edit them before launch_fork.
	struct arena strings;
	pid_t pid;
	int gate; // The child waits on this socket, and reports a failed exec through it.
	bool released, is_held, ended;
	int exit_status, fatal_signal;
	double cpu_seconds;
};

// Copies the arguments and our environment.
void launch_init(struct launch *launch, char *const *argv);
// NULL if it is not set.
const char *launch_variable(const struct launch *launch, const char *name);
void launch_set_variable(struct launch *launch, const char *name, const char *value);
void launch_insert_argument(struct launch *launch, size_t position, const char *argument);

// `stdio` is as in struct record_options.
MUST_CHECK struct error *launch_fork(struct launch *launch, const struct signal_relay *signals,
                                     const int stdio[3]);
// Returns once the exec is done. With `hold`, the command is then stopped under ptrace, if that
// is allowed.
MUST_CHECK struct error *launch_exec(struct launch *launch, bool hold);
// Whether the command has ended, collecting its status if so.
bool launch_poll(struct launch *launch);
// The signal by which the command is now stopped, or 0.
int launch_stop_signal(const struct launch *launch);
// A child that was never released exits without running anything. Accepts a zeroed struct.
void launch_deinit(struct launch *launch);

// The file that a command's name stands for, to be freed; or NULL.
char *find_on_path(const char *command);
// Whether it is one such as `env` or `taskset`, which runs the command in its arguments.
bool is_wrapper_command(const char *word);
