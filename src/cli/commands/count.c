#include "cli/probe_result.h"
#include "count/session.h"
#include "store/store.h"

#include <limits.h>

static struct error *read_request(const struct arguments *arguments, struct count_request *out)
{
	*out = (struct count_request){.pattern = arguments_text(arguments, "function", NULL),
	                              .minimal = cli_mode_is_minimal(arguments),
	                              .say = cli_say};
	int64_t pid = 0;
	TRY(arguments_integer(arguments, "pid", 1, INT_MAX, &pid));
	TRY(arguments_integer(arguments, "budget", 1, INT64_MAX / 16, &out->budget));
	TRY(arguments_real(arguments, "duration", 0.001, 1e6, &out->seconds));
	TRY(arguments_real(arguments, "delay", 0, 1e6, &out->recording.delay_seconds));
	if (arguments->operand_count && pid)
		return error_new("count takes a command or -p PID, not both");
	if (!arguments->operand_count && !pid)
		return error_new(
			"nothing to count; give a command, as in `jitscope count -f hot -- "
			"node app.js`, or -p PID");
	out->recording.argv = pid ? NULL : arguments->operands;
	out->recording.pid = (pid_t)pid;
	out->recording.stacks = out->recording.inlining = arguments_has(arguments, "inlining");
	return NULL;
}

// The profile is saved even if nothing could be counted.
static struct error *draw_and_save(const struct arguments *arguments, struct count_session *session,
                                   const char *path, struct result *result,
                                   struct count_outcome *outcome)
{
	struct error *err = count_session_finish(session, outcome);
	if (!err && outcome->compilation != NO_ID)
		err = result_draw_probes(result, arguments, outcome->profile, outcome->compilation,
		                         outcome->window);
	err = err ?: store_save_recording(outcome->profile, path);
	if (err)
		return recorder_keep_spool_after(count_session_recorder(session), err);
	return outcome->compilation != NO_ID ? cli_finish_profile(outcome->profile) : NULL;
}

// Takes both errors over. `unsaved` may be NULL.
static struct error *explain_failure(struct error *failure, struct error *unsaved, const char *path)
{
	struct error *err =
		unsaved ? error_new("%s; %s", error_message(failure), error_message(unsaved))
			: error_new("%s; nothing was counted, but the samples are in %s",
	                            error_message(failure), path);
	error_destroy(failure);
	error_destroy(unsaved);
	return err;
}

static struct error *count_and_report(const struct arguments *arguments,
                                      struct count_session *session, const char *path,
                                      struct result *result)
{
	struct recorder *recorder = count_session_recorder(session);
	const struct record_status *status = recorder_status(recorder);
	struct error *failure = count_session_run(session);
	struct count_outcome outcome = {0};
	struct error *unsaved = draw_and_save(arguments, session, path, result, &outcome);
	if (arguments->operand_count && !status->ended && !status->interrupt)
		cli_say("%s follows when the program ends (process %d)",
		        failure ? "nothing could be counted; the reason" : "counted; the result",
		        status->pid);
	recorder_wait(recorder);
	if (failure)
		return explain_failure(failure, unsaved, path);
	struct error *undelivered = result->out.size ? result_deliver(result) : NULL;
	if (unsaved) {
		error_destroy(undelivered);
		return unsaved;
	}
	TRY(undelivered);
	if (status->exit_status)
		cli_say("the command exited with status %d", status->exit_status);
	bool is_default = !strcmp(path, DEFAULT_PROFILE);
	cli_say("counts saved to %s; next: jitscope annotate%s%s -f '%s'", path,
	        is_default ? "" : " ", is_default ? "" : path, outcome.function);
	return NULL;
}

static struct error *run_count(const struct arguments *arguments, int *status)
{
	struct count_request request;
	TRY(read_request(arguments, &request));
	const char *path;
	TRY(cli_recording_path(arguments, &path));
	CLEANUP(result_deinit) struct result result = {0};
	TRY(result_init(&result, arguments, "report"));
	request.recording.hands_over_files = true;
	request.recording.own_outputs[0] = path;
	request.recording.own_outputs[1] = result.path ?: "/proc/self/fd/1";
	CLEANUP(count_session_destroy) struct count_session *session = NULL;
	TRY(count_session_create(&request, &session));
	return count_and_report(arguments, session, path, &result);
}

const struct command count_command = {
	.name = "count",
	.summary = "count how often a function's blocks and edges run",
	.usage = "[OPTIONS] -- COMMAND...\n[OPTIONS] -p PID",
	.description =
		"Counts with hardware breakpoints, which change no code and need no PMU. A named\n"
		"native function is counted from the start; any other once sampling shows that\n"
		"its tiering has settled. Counts are exact if the CPU has enough breakpoints,\n"
		"and otherwise estimates with their error. They are saved in the profile, for\n"
		"annotate and diff, and printed after the command's own output.",
	.examples = "# trip counts and branch odds of a hot function\n"
		    "jitscope count -f hot -- node app.js\n"
		    "# every call of a native function, failed guards included\n"
		    "jitscope count -f parse --mode full -- ./server --check\n"
		    "# the hottest function of a running process, stalling it less\n"
		    "jitscope count -p 4242 --budget 50000",
	.options =
		(const struct cli_option[]){
			{"function", 'f', "FUNCTION",
                         "a name, or a part of one (default: the hottest function)"},
			{"output", 'o', "FILE",
                         "write the profile here (default: " DEFAULT_PROFILE ")"},
			{"report", 0, "FILE", "write the result here instead of printing it"},
			{"pid", 'p', "PID", "count in a running process"},
			{"mode", 0, "minimal|full",
                         "whether to assume that nothing throws (default: minimal, which does)"},
			{"budget", 0, "HITS",
                         "stop after this many breakpoint hits (default: 400000)"},
			{"duration", 0, "SECONDS",
                         "stop after this long (default: 10, or none from the start)"},
			{"delay", 0, "SECONDS", "leave the program alone for this long first"},
			{"inlining", 0, NULL, "log inlining decisions too, and record call stacks"},
			{"syntax", 0, "intel|att", "how to spell x86-64 code (default: intel)"},
			{0},
		},
	.shared_options = OPTIONS_RESULT | OPTIONS_SOURCE,
	.max_operands = MANY_OPERANDS,
	.runs_program = true,
	.run = run_count,
};
