// What the recorder and an inspectors' worker send each other.
#pragma once

#include "record/inspect/live_target.h"
#include "record/inspect/worker.h"

// Either a new entry of the code map, which its symbol follows, or a request to inspect one.
struct worker_request {
	uint64_t address;
	uint32_t size, symbol_length;
	uint32_t inspected_id; // NO_ID for a new entry.
	uint32_t is_from_perf_map;
};

// The encoded facts follow.
struct worker_reply {
	uint64_t cpu_ns, size;
	char warning[TARGET_WARNING_SIZE];
};

// Runs in the child, straight after the fork, and takes over its copy of the map.
_Noreturn void worker_main(int socket, pid_t target_pid, const struct process_access *access,
                           const struct code_map *map, inspector_choice *choose);
