// When each process wrote nothing at all. One that was silent when a marker line came did not print
// it, which tells a harness from a process that is just as busy beside it.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"

#include <sys/types.h>

struct silence {
	uint64_t from_ns, to_ns; // `to_ns` is 0 until a second look has found it silent.
	uint64_t bytes; // How many it had written before.
	uint32_t earlier; // The same process's previous silence, or NO_ID.
};

// A zeroed log is empty.
struct silence_log {
	VEC(struct silence) silences;
	struct id_map latest_by_pid;
	uint64_t next_look_ns;
};

// Whether it is time for silence_log_look again.
bool silence_log_is_due(const struct silence_log *log);
void silence_log_look(struct silence_log *log, const pid_t *pids, size_t count);
// False where that is unknown.
bool was_silent(const struct silence_log *log, uint32_t pid, uint64_t time_ns);
void silence_log_deinit(struct silence_log *log);
