#include "bench/harness.h"

#include "base/shell_words.h"
#include "base/text.h"
#include "model/runtime.h"

enum {
	MAX_WARNINGS = 8
};

static uint32_t find_or_add(struct harness_log *log, struct harness_benchmark wanted)
{
	for (size_t id = log->benchmarks.count; id--;) {
		const struct harness_benchmark *known = &log->benchmarks.items[id];
		if (known->reader == wanted.reader && same_text(known->name, wanted.name) &&
		    same_text(known->method, wanted.method) &&
		    same_text(known->variant, wanted.variant))
			return (uint32_t)id;
	}
	wanted.name = arena_strdup(&log->arena, wanted.name);
	wanted.method = arena_strdup(&log->arena, wanted.method);
	wanted.variant = arena_strdup(&log->arena, wanted.variant);
	vec_push(&log->benchmarks, wanted);
	return (uint32_t)log->benchmarks.count - 1;
}

uint32_t harness_log_fork(struct harness_log *log, struct harness_benchmark benchmark,
                          uint32_t threads)
{
	uint32_t id = find_or_add(log, benchmark);
	for (size_t fork = log->forks.count; benchmark.reader->hides_forks && fork--;)
		if (log->forks.items[fork].benchmark == id)
			return (uint32_t)fork;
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
}
