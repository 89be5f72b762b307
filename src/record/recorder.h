// Recording: runs a command or follows a running process, writes what happens into a spool (a
// temporary directory), and reads that as a profile. sampler/ takes the samples, process/ starts
// and watches processes, spool/ saves them and their code, and adapter/ sets up the runtimes.
//
//	recorder_create, recorder_start
//	while (recorder_step(recorder)) ...    or recorder_run
//	recorder_finish, recorder_wait, recorder_destroy
//
// From create to destroy, the signals that would end us are passed on to the command and end only
// the recording. One recorder at a time, used from one thread. Nothing here prints.
#pragma once

#include "ingest/open.h"
#include "record/options.h"

struct recorder;

struct record_status {
	pid_t pid;
	int64_t samples, lost;
	double wall_seconds; // So far; once the program has ended, its whole run.
	double cpu_seconds; // Of a command that has ended, and the children it waited for; or NAN.
	bool sampling; // False during the delay, a pause, and after the end.
	bool is_held; // See recorder_start.
	bool ended; // The program has.
	int exit_status; // As a shell gives it: 126 or 127 if it could not run, 128+N for a signal.
	int fatal_signal; // That the command died of, or 0.
	int interrupt; // The first signal that asked us to stop, or 0.
	const char *fallback; // Why perf events are not being used although wanted, or NULL.
};

// A command is forked but held before its exec, so that events can be opened on its pid.
MUST_CHECK struct error *recorder_create(const struct record_options *options,
                                         struct recorder **out);
// Lets the command run; an error means that it could not, and sets the exit status. With
// hold_at_exec, and where ptrace is allowed, it stays stopped at its first instruction until
// recorder_release.
MUST_CHECK struct error *recorder_start(struct recorder *recorder);
void recorder_release(struct recorder *recorder);

// Waits up to 10 ms and takes in what happened. False once the recording is over: the program
// ended, the duration passed, a signal came or the spool filled its disk.
bool recorder_step(struct recorder *recorder);
// The same without waiting.
bool recorder_step_at_once(struct recorder *recorder);
// Steps to the end, with a progress line on a terminal.
void recorder_run(struct recorder *recorder);
// Processes and their code are still followed while sampling is off.
void recorder_set_sampling(struct recorder *recorder, bool on);
// Valid until the recorder is destroyed, and updated by each call above and below.
const struct record_status *recorder_status(const struct recorder *recorder);
// Appends the live processes that are being recorded to a VEC(pid_t).
struct pid_list;
void recorder_processes(const struct recorder *recorder, struct pid_list *out);

// A profile of what has been seen so far; recording goes on. Only what is new since the last
// snapshot is read, and profile_each_sample may visit only that. `options` may be NULL.
MUST_CHECK struct error *recorder_snapshot(struct recorder *recorder,
                                           const struct open_options *options,
                                           struct profile **out);
// Ends the recording, and has it saved as `saves_ahead` asked. If that gives false, nothing was
// written, and recorder_finish still works.
bool recorder_finish_saved(struct recorder *recorder);
// Ends the recording and gives its profile. Fetch from it before destroying the recorder.
MUST_CHECK struct error *recorder_finish(struct recorder *recorder,
                                         const struct open_options *options, struct profile **out);
// Waits for a launched command to end, still removing the files that our settings cause.
void recorder_wait(struct recorder *recorder);

// Leaves the spool in place, for when its profile could not be saved. Takes that error over, and
// returns one that also says how to recover the recording.
MAKES_ERROR struct error *recorder_keep_spool_after(struct recorder *recorder, struct error *cause);
// A command that has started is left running. Accepts NULL.
void recorder_destroy(struct recorder *recorder);
void recorder_destroy_at(struct recorder **recorder);
#define AUTO_RECORDER CLEANUP(recorder_destroy_at)
