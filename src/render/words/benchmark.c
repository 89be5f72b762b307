#include "render/words/benchmark.h"

#include "base/text.h"

#include <stdio.h>

struct short_text format_ns(double ns)
{
	if (!(ns >= 0 && ns < 1e18))
		return (struct short_text){"?"};
	if (ns >= 99.95 || ns == 0)
		return format_count(llround(ns));
	struct short_text result = {"<0.001"};
	if (ns >= 0.0005)
		snprintf(result.text, sizeof(result.text), "%.*f",
		         ns >= 9.995    ? 1
		         : ns >= 0.9995 ? 2
		                        : 3,
		         ns);
	return result;
}

static void append_runs(struct buffer *out, const struct benchmarks *benchmarks, uint32_t id)
{
	uint32_t forks = benchmark_fork_count(benchmarks, id), threads = 1;
	vec_each(fork, &benchmarks->forks)
		if (fork->benchmark == id)
			threads = MAX_OF(threads, fork->threads);
	buffer_printf(out, " (%s", benchmarks->list.items[id].harness);
	if (forks > 1)
		buffer_printf(out, ", %u forks", forks);
	if (threads > 1)
		buffer_printf(out, ", on each of %u threads", threads);
	buffer_putc(out, ')');
}

void benchmark_describe(struct buffer *out, struct profile *profile, uint32_t id)
{
	double ns_per_op = profile->benchmarks.list.items[id].ns_per_op;
	const struct benchmark_cost *cost = profile_benchmark_cost(profile, id);
	if (isnan(ns_per_op))
		buffer_puts(out, "unknown time per operation");
	else
		buffer_printf(out, "%s ns/op", format_ns(ns_per_op).text);
	append_runs(out, &profile->benchmarks, id);
	if (!isnan(cost->on_cpu))
		buffer_printf(out, ": %s on the CPU", format_ns(cost->on_cpu).text);
	if (!isnan(cost->off_cpu))
		buffer_printf(out, ", %s off it%s", format_ns(cost->off_cpu).text,
		              ends_with(profile->events.items->name, ":u") ? " or in the kernel"
		                                                           : "");
	if (cost->extra > 0)
		buffer_printf(out, "; other threads add %s", format_ns(cost->extra).text);
	buffer_printf(out, "; %s sample%s", format_count(cost->samples).text,
	              plural(cost->samples));
}

struct short_text format_cost(double ns_per_op, double extra_ns_per_op)
{
	// Either figure is left out if it is under a hundredth of the other.
	if (!(extra_ns_per_op > ns_per_op / 100))
		return format_ns(ns_per_op);
	struct short_text result;
	snprintf(result.text, sizeof(result.text), "%.15s+%.15s",
	         ns_per_op > extra_ns_per_op / 100 ? format_ns(ns_per_op).text : "",
	         format_ns(extra_ns_per_op).text);
	return result;
}

void benchmarks_summarise(benchmark_lines *lines, struct arena *arena, struct profile *profile)
{
	for (uint32_t id = 0; id < profile->benchmarks.list.count; id++) {
		AUTO_BUFFER struct buffer figures = {0};
		benchmark_describe(&figures, profile, id);
		vec_push(lines,
		         arena_printf(arena, "%s: %s", profile->benchmarks.list.items[id].name,
		                      figures.data));
	}
	if (profile->benchmarks.list.count > 1)
		vec_push(lines, SEVERAL_BENCHMARKS_HINT);
	else if (profile_has_costs(profile) && profile_benchmark_cost(profile, 0)->extra > 0)
		vec_push(lines,
		         "A cost after + is other threads' work, on top of the benchmark's time.");
}
