#include "bench/harness.h"

#include "base/shell_words.h"
#include "base/text.h"
#include "model/runtime.h"

enum {
	MAX_WARNINGS = 8,
	MAX_BENCHMARKS = 5000,
	MAX_ITERATIONS = 1000 * 1000,
};

static uint32_t find_or_add(struct harness_log *log, struct harness_benchmark wanted)
{
	AUTO_FREE char *identity = xasprintf("%s\n%s\n%s\n%s", wanted.reader->name, wanted.name,
	                                     wanted.method ?: "", wanted.variant ?: "");
	uint32_t *id = string_map_slot(&log->benchmark_by_identity, identity, strlen(identity));
	if (*id != NO_ID)
		return *id;
	*id = (uint32_t)log->benchmarks.count;
	wanted.name = arena_strdup(&log->arena, wanted.name);
	wanted.method = arena_strdup(&log->arena, wanted.method);
	wanted.variant = arena_strdup(&log->arena, wanted.variant);
	vec_push(&log->benchmarks, wanted);
	return *id;
}

uint32_t harness_log_fork(struct harness_log *log, struct harness_benchmark benchmark,
                          uint32_t threads)
{
	uint32_t id = find_or_add(log, benchmark);
	if (benchmark.reader->hides_forks) {
		uint32_t *fork = id_map_slot(&log->fork_by_benchmark, id);
		if (*fork != NO_ID)
			return *fork;
		*fork = (uint32_t)log->forks.count;
	}
	vec_push(&log->forks, (struct harness_fork){.benchmark = id, .threads = threads});
	return (uint32_t)log->forks.count - 1;
}

void harness_log_iteration(struct harness_log *log, struct harness_iteration iteration)
{
	if (log->iterations.count)
		iteration.from_ns = MAX_OF(iteration.from_ns, vec_last(&log->iterations)->to_ns);
	iteration.to_ns = MAX_OF(iteration.to_ns, iteration.from_ns);
	vec_push(&log->iterations, iteration);
}

bool harness_log_check_full(struct harness_log *log)
{
	if (log->benchmarks.count < MAX_BENCHMARKS && log->iterations.count < MAX_ITERATIONS)
		return false;
	harness_log_warn(
		log,
		"the command's output reached the limit of %d benchmarks or %d iterations, "
		"so later ones are left out",
		MAX_BENCHMARKS, MAX_ITERATIONS);
	return true;
}

void harness_log_warn(struct harness_log *log, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	vec_each(warning, &log->warnings)
		if (same_text(*warning, text))
			return;
	if (log->warnings.count < MAX_WARNINGS)
		vec_push(&log->warnings, arena_strdup(&log->arena, text));
}

static bool runs_harness_with_set_up(const char *word)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++) {
		const struct harness_reader *reader = (*runtime)->harness;
		if (reader && reader->is_run_by && reader->is_run_by(word))
			return true;
	}
	return false;
}

bool harness_needs_stacks(char *const *argv)
{
	for (; *argv; argv++) {
		if (runs_harness_with_set_up(*argv))
			return true;
		// An argument may be a command line for a shell.
		CLEANUP(shell_reader_deinit) struct shell_reader words = {*argv};
		while (shell_next(&words))
			if (words.token == SHELL_WORD &&
			    runs_harness_with_set_up(buffer_text(&words.word)))
				return true;
	}
	return false;
}

void harness_log_deinit(struct harness_log *log)
{
	arena_deinit(&log->arena);
	vec_deinit(&log->benchmarks);
	vec_deinit(&log->forks);
	vec_deinit(&log->iterations);
	vec_deinit(&log->warnings);
	string_map_deinit(&log->benchmark_by_identity);
	id_map_deinit(&log->fork_by_benchmark);
}
