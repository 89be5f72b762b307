// What the samples say of a harness's iterations: which process and threads ran them, and when.
#pragma once

#include "base/containers/sort.h"
#include "bench/harness.h"
#include "bench/silence.h"
#include "model/profile.h"

struct evidence {
	struct profile *profile;
	VEC(struct keyed) samples; // By time. `id` is the frame and `extra` the thread.
	// By function, for the benchmark at hand: an enum benchmark_code.
	uint8_t *codes;
	// By frame: its function, and whether it or a caller is that benchmark's code.
	uint32_t *functions;
	bool *in_benchmark;
	bool *has_source; // By function.
	bool *in_set_up; // By frame: in or beneath code that the harness runs without timing it.
};

void evidence_init(struct evidence *evidence, struct profile *profile);
// Makes this the benchmark at hand.
void evidence_turn_to(struct evidence *evidence, const struct harness_benchmark *benchmark);
// Sets `in_set_up`, for the harness of the benchmark at hand.
void evidence_find_set_up(struct evidence *evidence, const struct harness_reader *reader);
void evidence_deinit(struct evidence *evidence);

struct sample_range {
	const struct keyed *first, *end;
};

struct sample_range evidence_between(const struct evidence *evidence, uint64_t from_ns,
                                     uint64_t to_ns);

// Consecutive iterations of one benchmark.
struct iteration_list {
	struct harness_iteration *items;
	size_t count, capacity;
};

// The process that ran the iterations, or 0 if nothing was sampled. `expected` is preferred if it
// did a fair part of the work. `silences` is NULL unless that process is likely to have printed the
// lines around them.
uint32_t choose_process(const struct evidence *evidence, const struct iteration_list *iterations,
                        uint32_t expected, const struct silence_log *silences);
// Sets `is_worker`, by thread, for that many threads of the process. A count of 0 stands for one
// thread of a harness that is likely to use its main thread.
void choose_workers(const struct evidence *evidence, const struct iteration_list *iterations,
                    uint32_t pid, uint32_t count, bool *is_worker);
// Moves each iteration's two times inwards, to leave out its set-up and clean-up.
void trim_iterations(const struct evidence *evidence, const bool *is_worker,
                     struct iteration_list *iterations);
