#include "render/words/benchmark_diff.h"

#include "base/text.h"
#include "render/words/benchmark.h"
#include "render/words/diff.h"

enum {
	PARTS_SHOWN = 5,
	FINDINGS_OF_A_PART = 2,
	LISTINGS_OF_A_BENCHMARK = 3,
};

static const char *describe_forks(struct arena *arena, const struct compared_benchmark *benchmark)
{
	size_t base = benchmark->forks[SIDE_BASE].count,
	       new_side = benchmark->forks[SIDE_NEW].count;
	if (!base || !new_side)
		return "";
	const char *forks =
		base == new_side
			? arena_printf(arena, "%zu fork%s a side", base, plural((int64_t)base))
			: arena_printf(arena, "%zu and %zu forks", base, new_side);
	return benchmark->machines > 1
	               ? arena_printf(arena, "%s on %u machines", forks, benchmark->machines)
	               : forks;
}

static const char *before_and_after(struct arena *arena, uint32_t base, uint32_t new_side,
                                    const char *noun)
{
	if (base && new_side && base != new_side)
		return arena_printf(arena, "%u -> %u %ss", base, new_side, noun);
	uint32_t count = MAX_OF(base, new_side);
	return count ? arena_printf(arena, "%u %s%s", count, noun, plural(count)) : "";
}

struct benchmark_words benchmark_words_of(struct arena *arena,
                                          const struct compared_benchmark *benchmark)
{
	struct interval change = benchmark->change;
	struct benchmark_words words = {
		.change = isnan(change.estimate) ? ""
	                                         : arena_printf(arena, "%+.1f%%", change.estimate),
		.interval = isnan(change.low) ? ""
	                                      : arena_printf(arena,
	                                                     change.high < 1e4 ? "%+.1f to %+.1f"
	                                                                       : "%+.0f to %+.2g",
	                                                     change.low, change.high),
		.forks = describe_forks(arena, benchmark),
		.size = "",
		.verdict = benchmark->why_unknown
	                           ?: benchmark->verdict == VERDICT_NO_DIFFERENCE
	                              ? "no difference"
	                              : verdict_name(benchmark->verdict),
	};
	if (benchmark->is_judged_by_cpu) {
		struct interval on_cpu = benchmark->cpu_change;
		words.verdict =
			arena_printf(arena, "%s by its time on the CPU: %+.1f%% (%+.1f to %+.1f)",
		                     words.verdict, on_cpu.estimate, on_cpu.low, on_cpu.high);
		words.interval = "";
	}
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		bool is_absent = !benchmark_is_paired(benchmark) &&
		                 benchmark->runs.items->input->side != side;
		words.ns_per_op[side] =
			is_absent ? "-"
				  : arena_strdup(arena, format_ns(benchmark->ns_per_op[side]).text);
	}
	uint32_t base = benchmark_code_size(benchmark, SIDE_BASE),
		 new_side = benchmark_code_size(benchmark, SIDE_NEW);
	if (base && new_side)
		words.size = before_and_after(arena, base, new_side, "byte");
	return words;
}

static const struct benchmark_function *function_of(const struct compared_benchmark *benchmark,
                                                    const struct cost_part *part)
{
	vec_each(function, &benchmark->functions)
		if (function->diff == part->function)
			return function;
	return NULL;
}

static void append_code_change(struct buffer *out, struct arena *arena,
                               const struct benchmark_function *function,
                               const struct cost_part *part)
{
	const struct diff_function *diff = function->diff;
	const struct diff_loop_side *loop =
		part->loop == NO_ID ? NULL : diff->loops[part->loop].sides;
	uint32_t instructions[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		if (!diff->sides[side].function) {
			buffer_puts(out,
			            side == SIDE_BASE ? "no samples in base" : "no samples in new");
			return;
		}
		if (loop && !loop[side].exists) {
			buffer_puts(out, side == SIDE_BASE ? "only in new" : "only in base");
			return;
		}
		instructions[side] = (loop ? loop[side].profile : diff->sides[side].profile)
		                             .figures[FIGURE_INSTRUCTIONS];
	}
	if (!diff->has_details)
		return;
	if (!part->lacks_loops)
		buffer_puts(out, before_and_after(arena, instructions[SIDE_BASE],
		                                  instructions[SIDE_NEW], "instruction"));
	const char *separator = out->size ? ": " : "";
	if (!benchmark_function_changed(function)) {
		buffer_printf(out, "%s%s", separator,
		              function->shares_variant ? "the code varies between forks"
		                                       : "the same code");
		return;
	}
	for (uint32_t i = 0, said = 0; i < diff->finding_count && said < FINDINGS_OF_A_PART; i++)
		if (diff->findings[i].kind == FINDING_DETAIL &&
		    diff->findings[i].loop == part->loop)
			buffer_printf(out, "%s%s", said++ ? "; " : separator,
			              diff->findings[i].text);
}

static const char *function_name(struct arena *arena, const struct diff_function *function)
{
	AUTO_BUFFER struct buffer name = {0};
	diff_append_name(&name, function);
	return arena_strdup(arena, buffer_text(&name));
}

static const char *place_of(struct arena *arena, const struct cost_part *part, bool is_own)
{
	static const char *const places[] = {[COST_CALL] = "call to",
	                                     [COST_FUNCTION] = "",
	                                     [COST_OTHER_CODE] = "other code",
	                                     [COST_OFF_CPU] = "off the CPU",
	                                     [COST_OTHER_THREADS] = "other threads (extra)",
	                                     [COST_UNDER_CALL] = "all under calls to"};
	if (part->kind != COST_LOOP && !part->lacks_loops)
		return places[part->kind];
	return arena_printf(arena, is_own ? "%s" : "%s in",
	                    diff_loop_name(arena, part->function, part->loop));
}

struct part_words part_words_of(struct arena *arena, const struct compared_benchmark *benchmark,
                                const struct cost_part *part)
{
	bool is_own = part->function == benchmark->own;
	struct part_words words = {place_of(arena, part, is_own), ""};
	if (part->callee)
		words.function = part->callee;
	else if (part->function && !(is_own && *words.place))
		words.function = function_name(arena, part->function);
	words.name = arena_printf(arena, "%s%s%s", words.place,
	                          *words.place && *words.function ? " " : "", words.function);
	words.costs =
		arena_printf(arena, "%s -> %s ns/op", format_ns(part->ns_per_op[SIDE_BASE]).text,
	                     format_ns(part->ns_per_op[SIDE_NEW]).text);
	AUTO_BUFFER struct buffer code = {0};
	const struct benchmark_function *function = function_of(benchmark, part);
	if (function)
		append_code_change(&code, arena, function, part);
	words.code = arena_strdup(arena, buffer_text(&code));
	return words;
}

const char *benchmark_diff_headline(struct arena *arena, const struct benchmark_diff *diff)
{
	return arena_printf(arena, "%s: %s",
	                    diff->verdict == VERDICT_NO_DIFFERENCE ? "no difference found"
	                                                           : verdict_name(diff->verdict),
	                    diff->reason);
}

const char *benchmark_diff_method(struct arena *arena, const struct benchmark_diff *diff)
{
	return diff->judged_count
	               ? arena_printf(arena,
	                              "Forks are the unit. The intervals are in percent, and hold "
	                              "together with %.0f%% confidence.",
	                              VERDICT_CONFIDENCE * 100)
	               : NULL;
}

bool part_is_shown(const struct compared_benchmark *benchmark, const struct cost_part *part)
{
	// Costs can't be compared unless some machine ran both sides.
	if (!part->is_notable || !benchmark->machines)
		return false;
	uint32_t rank = 0;
	for (const struct cost_part *other = benchmark->parts.items; other < part; other++)
		rank += other->is_notable;
	const struct benchmark_function *function = function_of(benchmark, part);
	return rank < PARTS_SHOWN && (benchmark->verdict != VERDICT_NO_DIFFERENCE ||
	                              (function && benchmark_function_changed(function)));
}

static bool is_listed(const struct benchmark_diff *diff, const struct compared_benchmark *benchmark,
                      const struct benchmark_function *function)
{
	bool has_changed_speed =
		benchmark->verdict == VERDICT_SLOWER || benchmark->verdict == VERDICT_FASTER;
	const struct cost_part *first = benchmark->parts.items;
	size_t left = benchmark->parts.count;
	for (; left && first->kind == COST_UNDER_CALL; left--)
		first++;
	return function->diff->has_details &&
	       (diff->options.function || benchmark_function_changed(function) ||
	        (has_changed_speed && left && first->function == function->diff));
}

void benchmark_diff_listings(benchmark_listing_list *out, struct arena *arena,
                             const struct benchmark_diff *diff)
{
	for (size_t i = 0; i < COUNT_OF(verdicts_gravest_first); i++)
		vec_each(benchmark, &diff->benchmarks) {
			size_t end = out->count + (benchmark->verdict == verdicts_gravest_first[i]
			                                   ? LISTINGS_OF_A_BENCHMARK
			                                   : 0);
			vec_each(function, &benchmark->functions)
				if (out->count < end && is_listed(diff, benchmark, function))
					vec_push(out,
					         (struct benchmark_listing){
							 benchmark, function->diff,
							 arena_printf(
								 arena, "%s: %s", benchmark->name,
								 function_name(arena,
					                                       function->diff))});
		}
}
