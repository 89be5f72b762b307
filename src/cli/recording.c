#include "cli/recording.h"

#include "base/text.h"
#include "cli/common.h"
#include "model/subset/subset.h"
#include "record/process/signal_relay.h"
#include "record/spool/writer.h"
#include "store/store.h"

#include <limits.h>
#include <stdio.h>

const struct cli_option recording_options[] = {
	{"pid", 'p', "PID", "record a running process and its children"},
	{"output", 'o', "FILE", "write the profile here (default: " DEFAULT_PROFILE ")"},
	{"event", 'e', "EVENT[,EVENT]", "what to sample (default: precise cycles, else cpu-clock)"},
	{"frequency", 'F', "HZ",
         "samples a second for each thread (default: 3999; -g, ptrace: 999)"},
	{"stacks", 'g', NULL, "record call stacks"},
	{"delay", 0, "SECONDS", "start sampling after this long, to leave out warm-up"},
	{"duration", 0, "SECONDS", "sample for this long and save; the program runs on"},
	{"inlining", 0, NULL, "log inlining decisions and deoptimisations; implies -g"},
	{"no-stacks", 0, NULL, "record no call stacks, even with --inlining"},
	{"sampler", 0, "auto|perf|ptrace", "auto uses ptrace where perf events are refused"},
	{0},
};

// As in perf, -e may be repeated.
static struct error *read_events(const struct arguments *arguments, struct record_options *out)
{
	vec_each(given, &arguments->options) {
		if (strcmp(given->option->name, "event") != 0)
			continue;
		size_t used = strlen(out->events), room = sizeof(out->events) - used;
		if (!*given->value || (size_t)snprintf(out->events + used, room, "%s%s",
		                                       used ? "," : "", given->value) >= room)
			return error_new("-e takes 1 to %d events, as in `-e cycles,cache-misses`",
			                 MAX_RECORDED_EVENTS);
	}
	return NULL;
}

struct error *cli_read_record_options(const struct arguments *arguments, struct record_options *out)
{
	const double year = 365 * 24 * 3600;
	const char *sampler = arguments_text(arguments, "sampler", "auto");
	*out = (struct record_options){.argv = arguments->operand_count ? arguments->operands
	                                                                : NULL,
	                               .stacks = arguments_has(arguments, "stacks"),
	                               .inlining = arguments_has(arguments, "inlining")};
	// Only stacks tell what a call costs.
	out->stacks = (out->stacks || out->inlining) && !arguments_has(arguments, "no-stacks");
	if (strcmp(sampler, "auto") != 0)
		out->sampler = !strcmp(sampler, "perf") ? SAMPLER_PERF : SAMPLER_PTRACE;
	TRY(read_events(arguments, out));
	int64_t pid = 0;
	TRY(arguments_integer(arguments, "pid", 1, INT_MAX, &pid));
	TRY(arguments_integer(arguments, "frequency", 1, 1000000, &out->frequency_hz));
	TRY(arguments_real(arguments, "delay", 0, year, &out->delay_seconds));
	TRY(arguments_real(arguments, "duration", 0.001, year, &out->duration_seconds));
	out->pid = (pid_t)pid;
	if (out->argv && pid)
		return error_new("record takes a command or -p PID, not both");
	if (pid && out->inlining)
		return error_new("--inlining needs a command, not -p: a runtime logs only if told "
		                 "to at its start");
	if (!out->argv && !pid)
		return error_new(
			"nothing to record; give a command, as in `jitscope record -- node "
			"app.js`, or -p PID");
	out->hands_over_files = true;
	return cli_recording_path(arguments, &out->own_outputs[0]);
}

static void mention_abandoned_spools(void)
{
	CLEANUP(path_list_deinit) struct path_list spools = {0};
	spool_find_abandoned(true, &spools);
	vec_each(spool, &spools)
		cli_say("an earlier recording here was not saved; recover it with `jitscope import "
		        "-o FILE %s`, then delete that directory",
		        *spool);
}

static void summarise(const struct profile *profile, const struct record_status *status,
                      const char *path)
{
	vec_each(setting, &profile->settings)
		if (same_text(setting->key, SETTING_INLINING_EFFECT))
			cli_say("note: %s", setting->value);
	const char *next = profile_setting(profile, SETTING_INLINING_LOG) ? "inlining" : "report";
	AUTO_BUFFER struct buffer line = {0};
	buffer_printf(&line, "%lld sample%s", (long long)profile->samples,
	              plural(profile->samples));
	if (profile->lost)
		buffer_printf(&line, " (%lld lost)", (long long)profile->lost);
	buffer_printf(&line, " in %.1f s, saved to %s; ", status->wall_seconds, path);
	if (!profile->samples)
		buffer_puts(&line, "the program used no CPU time to speak of while it was sampled");
	else if (!strcmp(path, DEFAULT_PROFILE))
		buffer_printf(&line, "next: jitscope %s, or jitscope annotate", next);
	else
		buffer_printf(&line,
		              strpbrk(path, " \"$&()*;<>?") ? "next: jitscope %s '%s'"
		                                            : "next: jitscope %s %s",
		              next, path);
	cli_say("%s", line.data);
}

static struct error *save(struct recorder *recorder, const struct recording_steps *steps,
                          const char *path)
{
	AUTO_PROFILE struct profile *profile = NULL;
	if (recorder_finish_saved(recorder)) {
		TRY(profile_open(path, &(struct open_options){0}, &profile));
	} else {
		TRY(recorder_finish(recorder, NULL, &profile));
		if (steps->refine)
			TRY(steps->refine(&profile, steps->context));
		TRY(store_save_recording(profile, path));
	}
	profile->name = profile_intern(profile, path);
	TRY(profile_rank_by_event(&profile, NULL, NULL));
	TRY(cli_finish_profile(profile));
	if (steps->describe)
		steps->describe(profile);
	summarise(profile, recorder_status(recorder), path);
	return NULL;
}

struct error *cli_record(const struct record_options *options, const struct recording_steps *steps,
                         int *exit_status)
{
	AUTO_RECORDER struct recorder *recorder = NULL;
	TRY(recorder_create(options, &recorder));
	const struct record_status *status = recorder_status(recorder);
	mention_abandoned_spools();
	if (status->fallback)
		cli_say("sampling with ptrace, since perf events are refused: %s",
		        status->fallback);

	struct error *err = recorder_start(recorder);
	if (err) {
		cli_say("%s", error_message(err));
		error_destroy(err);
		*exit_status = status->exit_status;
		return NULL;
	}
	if (steps->run)
		steps->run(recorder, steps->context);
	else
		recorder_run(recorder);
	err = save(recorder, steps, options->own_outputs[0]);
	if (err) {
		err = recorder_keep_spool_after(recorder, err);
		cli_say("%s", error_message(err));
		error_destroy(err);
	}
	if (options->argv && !status->ended)
		cli_say("the program runs on unrecorded as process %d; waiting for it to end",
		        status->pid);
	recorder_wait(recorder);
	if (steps->finish)
		steps->finish(steps->context);
	*exit_status = err ? 2 : status->exit_status;
	// A shell ends the loop or script around us only if we too die of the Ctrl-C.
	if (!err && status->fatal_signal == SIGINT) {
		recorder_destroy(recorder);
		recorder = NULL;
		die_of_signal(SIGINT);
	}
	return NULL;
}
