#include "formats/perf/subsample.h"

#include "base/containers/map.h"

#include <math.h>

enum {
	MAX_KEPT = 1 << 14
};

static void raise_threshold(struct subsample *subsample)
{
	double lowest = INFINITY;
	vec_each(sample, &subsample->samples)
		lowest = MIN_OF(lowest, sample->priority);
	subsample->threshold = 2 * lowest;
	size_t kept = 0;
	vec_each(sample, &subsample->samples)
		if (sample->priority > subsample->threshold)
			subsample->samples.items[kept++] = *sample;
	subsample->samples.count = kept;
}

void subsample_offer(struct subsample *subsample, struct picked_sample sample)
{
	double random = (double)((hash_mix(1, subsample->draws++) >> 32) + 1) * 0x1p-32;
	if (sample.weight <= subsample->threshold * random)
		return;
	sample.priority = sample.weight / random;
	vec_push(&subsample->samples, sample);
	if (subsample->samples.count == MAX_KEPT)
		raise_threshold(subsample);
}
