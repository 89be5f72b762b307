#include "export/per_op.h"

struct error *require_costs(struct profile *profile)
{
	size_t count = profile->benchmarks.list.count;
	if (profile_has_costs(profile))
		return NULL;
	return error_new("%s: has no costs per operation, %s", profile->name,
	                 !count ? "since it has no benchmarks; record it with `jitscope bench`"
	                 : count > 1
	                         ? "since it has several benchmarks; pick one with --benchmark NAME"
	                         : "which need the harness's figure and a measure of the time that "
	                           "it covers");
}

int64_t ns_per_million_ops(double ns_per_op)
{
	return ns_per_op > 0 ? llround(fmin(ns_per_op * 1e6, 9e18)) : 0;
}

int64_t off_cpu_per_million_ops(struct profile *profile)
{
	return ns_per_million_ops(profile_benchmark_cost(profile, 0)->off_cpu);
}
