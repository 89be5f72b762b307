// A random part of a recording's samples, from which the weight of any set of addresses can be
// estimated.
//
// Each sample draws a priority, its weight divided by a random number between 0 and 1, and is kept
// if that exceeds a threshold, which rises whenever too many are kept. A kept sample then stands
// for its own weight or the threshold, whichever is greater. The variance of a sum of these is at
// most the threshold times the true sum (Duffield, Lund and Thorup, "Priority sampling", JACM
// 2007).
#pragma once

#include "base/containers/vec.h"

struct picked_sample {
	uint64_t ip, time_ns;
	double weight, priority;
	uint32_t pid;
	bool in_kernel;
};

// A zeroed one is empty.
struct subsample {
	VEC(struct picked_sample) samples;
	double threshold; // 0 while every sample is kept.
	uint64_t draws;
};

// Sets the priority itself. The draws are the same in every run.
void subsample_offer(struct subsample *subsample, struct picked_sample sample);
