// Decides which of one process's compilations to inspect, and when.
//
// A compilation is inspected as soon as it is sampled, hottest first, and again each time that its
// samples have grown fourfold, since runtimes patch code as it runs. Apart from the hottest, that
// happens only within a budget, or while the machine is half idle.
#pragma once

#include "record/inspect/worker.h"
#include "record/spool/writer.h"

// What the budget still has room for. Each includes those before it.
enum allowance {
	ALLOWS_HOT_CODE,
	ALLOWS_FIRST_LOOKS, // At code that was sampled more than once, or is often a caller.
	ALLOWS_ALL,
};

struct code_heat {
	uint32_t id; // In the code map.
	uint32_t samples; // Its own.
	uint32_t appearances; // As a caller too.
	uint32_t due_at; // The appearances at which it is next inspected; UINT32_MAX for never.
	bool is_waiting;
};

// Set the first four members, and zero the rest.
struct schedule {
	pid_t pid;
	inspector_choice *choose;
	struct spool_writer *spool;
	uint64_t patience_ns; // How long the worker may take over one answer.

	VEC(struct code_heat) heats;
	struct id_map heat_by_id;
	VEC(uint32_t) waiting, asked; // Of `heats`.
	// None that waits needs less. Tens of thousands may wait for good, and this spares
	// searching them at every poll.
	enum allowance least_needed;
	uint64_t samples; // In code that can be inspected.
	struct worker worker;
	unsigned failures;
	uint64_t last_progress_ns;
	uint64_t first_cpu_ns; // The process's CPU time when it was first inspected.
	uint64_t spent_bytes, spent_ns; // By workers, while no processor was spare.
	bool has_spare_processor;
	uint64_t next_load_check_ns;
};

void schedule_note(struct schedule *schedule, const struct code_map *map, uint64_t address,
                   bool is_caller);
// Writes the answers that have come to the spool, and asks for more. True while any is awaited.
bool schedule_poll(struct schedule *schedule, const struct code_map *map, uint64_t now_ns);
void schedule_deinit(struct schedule *schedule);
