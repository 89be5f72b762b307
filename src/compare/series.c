#include "compare/series.h"

#include "base/clock.h"
#include "base/file/output_file.h"
#include "base/progress.h"
#include "base/text.h"
#include "formats/text/pasted_text.h"
#include "model/redact.h"
#include "record/harness_watch.h"
#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	OUTPUT_KEPT = 1 << 20
};

static const char *const side_names[SIDE_COUNT] = {"base", "new"};

struct series {
	const struct series_options *options;
	struct progress progress;
	uint64_t start_ns;
	unsigned runs, warmups; // Of each side. A harness may need fewer than the options say.
	unsigned finished; // Runs, warm-ups included.
	bool is_harness;
	bool interrupted;
};

static char *profile_path(const struct series_options *options, size_t side, unsigned number)
{
	return xasprintf("%s/%s-%u.profile", options->directory, side_names[side], number);
}

// Of the pair at hand, from 1. 0 is a warm-up, which is recorded alike but not kept.
static unsigned run_number(const struct series *series)
{
	unsigned pairs = series->finished / SIDE_COUNT;
	return pairs < series->warmups ? 0 : pairs - series->warmups + 1;
}

static void show_progress(struct series *series, size_t side)
{
	unsigned number = run_number(series);
	unsigned left = (series->runs + series->warmups) * SIDE_COUNT - series->finished;
	char stage[48] = "warm-up", remaining[48] = "";
	if (number)
		snprintf(stage, sizeof(stage), "run %u of %u", number, series->runs);
	if (series->finished)
		snprintf(remaining, sizeof(remaining), ", about %.0f s left",
		         (double)(monotonic_ns() - series->start_ns) / NS_PER_SECOND /
		                 (series->finished + 0.5) * (left - 0.5));
	progress_update(&series->progress, "%s, %s%s", side_names[side], stage, remaining);
}

static char *read_output_tail(int fd)
{
	AUTO_BUFFER struct buffer raw = {0}, text = {0};
	off_t size = lseek(fd, 0, SEEK_END), start = MAX_OF(size - OUTPUT_KEPT, 0);
	ssize_t got = pread(fd, buffer_extend(&raw, OUTPUT_KEPT), OUTPUT_KEPT, start);
	pasted_text_clean((const uint8_t *)raw.data, got > 0 ? (size_t)got : 0, &text);
	return xstrdup(buffer_text(&text));
}

static struct error *command_failed(const struct record_status *status, char *output)
{
	size_t length = strlen(output);
	while (length && strchr(" \n", output[length - 1]))
		output[--length] = '\0';
	const char *newline = strrchr(output, '\n');
	return error_new("exited with status %d%s%.200s", status->exit_status,
	                 length ? "; its last words: " : "", newline ? newline + 1 : output);
}

static struct error *save_profile(struct recorder *recorder, const struct harness_watch *watch,
                                  const char *path)
{
	AUTO_PROFILE struct profile *recorded = NULL;
	TRY(recorder_finish(recorder, NULL, &recorded));
	if (harness_watch_found_any(watch))
		TRY(harness_watch_refine(watch, &recorded));
	return store_save_recording(recorded, path);
}

// Reading the output as it comes can slow a talkative command, so that stops after the first pair
// unless it showed a harness.
static bool watches_output(const struct series *series)
{
	return !series->options->metric && (series->is_harness || series->finished < SIDE_COUNT);
}

static void follow(struct series *series, size_t side, struct recorder *recorder,
                   struct harness_watch *watch)
{
	bool watches = watches_output(series);
	if (watches)
		harness_watch_start(watch, recorder);
	while (watches ? harness_watch_step(watch, recorder) : recorder_step(recorder))
		show_progress(series, side);
	recorder_wait(recorder);
	harness_watch_finish(watch);
	series->is_harness |= harness_watch_found_any(watch);
	if (series->is_harness && !series->finished && series->options->may_skip_warmups)
		series->warmups = 0;
}

static struct error *record_run(struct series *series, size_t side, int input, int output,
                                struct measured_run *run)
{
	const struct series_options *options = series->options;
	struct record_options record = options->record;
	record.argv = (char *const[]){"/bin/sh", "-c", (char *)options->commands[side], NULL};
	record.stacks |= !options->metric && harness_needs_stacks(record.argv);
	record.stdio[STDIN_FILENO] = input;
	record.stdio[STDOUT_FILENO] = record.stdio[STDERR_FILENO] = output;
	CLEANUP(harness_watch_deinit) struct harness_watch watch = {0};
	if (watches_output(series))
		TRY(harness_watch_init(&watch, output, output, &record));
	AUTO_RECORDER struct recorder *recorder = NULL;
	TRY(recorder_create(&record, &recorder));
	TRY(recorder_start(recorder));
	follow(series, side, recorder, &watch);

	const struct record_status *status = recorder_status(recorder);
	series->interrupted = status->interrupt;
	if (series->interrupted)
		return NULL;
	run->wall_seconds = status->wall_seconds;
	run->cpu_seconds = status->cpu_seconds;
	run->output = read_output_tail(output);
	run->score.value = NAN;
	if (status->exit_status)
		return command_failed(status, run->output);
	if (options->metric)
		TRY(score_find(options->metric, run->output, &run->score));
	unsigned number = run_number(series);
	if (!number)
		return NULL;
	run->profile_path = profile_path(options, side, number);
	struct error *err = save_profile(recorder, &watch, run->profile_path);
	if (err)
		return recorder_keep_spool_after(recorder, err);
	return profile_open(run->profile_path, &(struct open_options){0}, &run->profile);
}

static struct error *measure(struct series *series, size_t side, struct measured_run *run)
{
	// A file rather than a pipe, so that a talkative command never waits for us.
	FILE *output = tmpfile();
	int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct error *err = NULL;
	if (!output || input < 0 || fcntl(fileno(output), F_SETFD, FD_CLOEXEC))
		err = error_errno("cannot make a file for its output");
	else
		err = record_run(series, side, input, fileno(output), run);
	if (output)
		fclose(output);
	if (input >= 0)
		close(input);
	series->finished++;
	AUTO_FREE char *shown = redact_command(series->options->commands[side]);
	return err ? error_wrap(err, "the %s command '%s'", side_names[side], shown) : NULL;
}

static void pair_deinit(struct run_pair *pair)
{
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		free(pair->sides[side].output);
		free(pair->sides[side].profile_path);
		profile_destroy(pair->sides[side].profile);
	}
}

static struct error *measure_pair(struct series *series, run_pair_list *pairs)
{
	unsigned number = run_number(series);
	struct run_pair pair = {0};
	struct error *err = NULL;
	// The sides take turns at going first, so that drift and any cost of going second affect
	// both equally.
	for (size_t turn = 0; turn < SIDE_COUNT && !err && !series->interrupted; turn++) {
		size_t side = number && number % 2 == 0 ? SIDE_COUNT - 1 - turn : turn;
		err = measure(series, side, &pair.sides[side]);
	}
	if (pair.sides[SIDE_BASE].profile && !err && !series->interrupted)
		vec_push(pairs, pair);
	else
		pair_deinit(&pair);
	return err;
}

// Runs enough pairs for each benchmark to get as many forks as runs were planned, and at least two,
// so that each side goes first once.
static void count_forks_as_runs(struct series *series, const struct run_pair *first)
{
	unsigned fewest = UINT_MAX;
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		const struct benchmarks *benchmarks = &first->sides[side].profile->benchmarks;
		for (uint32_t id = 0; id < benchmarks->list.count; id++)
			fewest = MIN_OF(fewest, MAX_OF(benchmark_fork_count(benchmarks, id), 1));
	}
	series->runs = MAX_OF((series->options->runs - 1) / fewest + 1, 2);
}

// No number of further runs would make these comparable.
static struct error *check_both_are_harnesses(const struct run_pair *pair)
{
	for (size_t side = 0; side < SIDE_COUNT; side++)
		if (!pair->sides[side].profile->benchmarks.list.count)
			return error_new("the %s command printed no measured iteration of a "
			                 "benchmark, unlike the other runs; `jitscope bench` on it "
			                 "says what is looked for",
			                 side_names[side]);
	return NULL;
}

static struct error *measure_all(struct series *series, run_pair_list *pairs)
{
	while (!series->interrupted && pairs->count < series->runs) {
		TRY(measure_pair(series, pairs));
		if (!series->is_harness || !pairs->count)
			continue;
		TRY(check_both_are_harnesses(vec_last(pairs)));
		if (series->options->may_count_forks)
			count_forks_as_runs(series, pairs->items);
	}
	return NULL;
}

// Profiles left by a longer, earlier series would pass for this one's.
static void retire_later_profiles(const struct series_options *options, unsigned first)
{
	for (size_t side = 0; side < SIDE_COUNT; side++)
		for (unsigned number = first;; number++) {
			AUTO_FREE char *path = profile_path(options, side, number);
			AUTO_FREE char *old = xasprintf("%s" OLD_FILE_SUFFIX, path);
			if (rename(path, old))
				break;
		}
}

struct error *series_run(const struct series_options *options, run_pair_list *pairs,
                         bool *was_interrupted)
{
	bool made_directory = !mkdir(options->directory, 0777);
	if (!made_directory && errno != EEXIST)
		return error_errno("%s: cannot make the directory for the profiles",
		                   options->directory);
	AUTO_FREE char *first_path = profile_path(options, 0, 1);
	struct error *err = output_file_check(first_path);

	struct series series = {.options = options,
	                        .runs = options->runs,
	                        .warmups = options->warmups,
	                        .start_ns = monotonic_ns()};
	err = err ?: measure_all(&series, pairs);
	*was_interrupted = series.interrupted;
	progress_clear(&series.progress);
	if (pairs->count)
		retire_later_profiles(options, (unsigned)pairs->count + 1);
	else if (made_directory)
		rmdir(options->directory);
	return err;
}

void series_deinit(run_pair_list *pairs)
{
	vec_each(pair, pairs)
		pair_deinit(pair);
	vec_deinit(pairs);
}
