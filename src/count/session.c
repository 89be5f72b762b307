#include "count/session.h"

#include "base/clock.h"
#include "base/text.h"
#include "count/live/breakpoints.h"
#include "count/live/counter.h"
#include "count/live/native_target.h"
#include "count/live/target.h"
#include "record/process/proc.h"
#include "view/select.h"

enum {
	DEFAULT_BUDGET = 400000,
	DEFAULT_SECONDS = 10,
	IDLE_SECONDS = 2,
	ATTEMPTS = 3, // The runtime may replace the code just as counting begins.
};

// Sampling goes on for this long after counting. That shows whether the code was replaced, and
// gives the only samples of a function that was counted from the program's start.
#define AFTERMATH_NS (300 * NS_PER_MS)

struct count_session {
	struct count_request request;
	struct error *no_breakpoints; // Why this machine cannot count, or NULL.
	struct recorder *recorder;
	struct count_target target;
	unsigned native_matches; // How many native functions matched the pattern at the start.
	struct counted_code code;
	struct count_window window;
	struct execution_counts *counts; // NULL until there are any.
	struct profile *profile; // Of the finished recording.
};

static void forget_target(struct count_session *session)
{
	session->counts = NULL;
	counted_code_deinit(&session->code);
	count_target_deinit(&session->target);
}

struct error *count_session_create(const struct count_request *request, struct count_session **out)
{
	struct count_session *session = *out = xcalloc(1, sizeof(*session));
	session->request = *request;
	session->request.budget = request->budget ?: DEFAULT_BUDGET;
	session->no_breakpoints = breakpoints_check();
	struct record_options *recording = &session->request.recording;
	// A named function may be native, and can then be counted from the first instruction on.
	recording->hold_at_exec = recording->paused = !session->no_breakpoints && recording->argv &&
	                                              request->pattern && !recording->delay_seconds;
	recording->leaves_locked_memory = true;
	recording->keeps_full_rate = true;
	TRY(recorder_create(recording, &session->recorder));
	return recorder_start(session->recorder);
}

struct recorder *count_session_recorder(const struct count_session *session)
{
	return session->recorder;
}

void count_session_destroy(struct count_session **session)
{
	if (!*session)
		return;
	profile_destroy((*session)->profile);
	forget_target(*session);
	recorder_destroy((*session)->recorder);
	error_destroy((*session)->no_breakpoints);
	free(*session);
}

static struct error *count_target(struct count_session *session, struct count_options options)
{
	const struct count_target *target = &session->target;
	options.cpu_share = target->cpu_share;
	TRY(counted_code_init(&session->code, target->profile, target->compilation, target->pid,
	                      target->address, session->request.minimal));
	return counter_run(session->recorder, &session->code, &options, &session->window,
	                   &session->counts);
}

// Leaves no counts unless the pattern names a native function of the command.
static struct error *count_from_start(struct count_session *session)
{
	pid_t pid = recorder_status(session->recorder)->pid;
	uint64_t address = process_has_jit(pid)
	                           ? 0
	                           : native_target_at_start(pid, session->request.pattern,
	                                                    &session->native_matches);
	if (!address)
		return NULL;
	TRY(count_target_at(session->recorder, address, &session->target));
	struct count_options options = {session->request.budget, session->request.seconds};
	options.from_start = true;
	// A runtime's launcher may have a function of the same name, at least in its libraries.
	AUTO_FREE char *executable = proc_read_link("/proc/%d/exe", pid);
	const struct compilation *row =
		profile_compilation(session->target.profile, session->target.compilation);
	const struct function_name *name =
		&profile_function(session->target.profile, row->function)->id;
	if (!same_text(name->module, executable) ||
	    !same_text(name->name, session->request.pattern))
		options.is_hopeless = process_has_jit;
	TRY(count_target(session, options));
	if (!session->counts->hits && session->window.end != WINDOW_PROGRAM_ENDED &&
	    session->window.end != WINDOW_TIME_UP)
		forget_target(session);
	return NULL;
}

static struct error *mention_other_matches(const struct count_session *session)
{
	AUTO_BUFFER struct buffer remark = {0};
	uint32_t function;
	TRY(select_function(session->target.profile, session->request.pattern, &function, &remark));
	if (remark.size)
		session->request.say("%s", remark.data);
	return NULL;
}

static struct error *count_once_settled(struct count_session *session)
{
	const struct record_status *status = recorder_status(session->recorder);
	struct count_options options = {session->request.budget, session->request.seconds};
	options.idle_seconds = options.seconds ? 0 : IDLE_SECONDS;
	options.seconds = options.seconds ?: DEFAULT_SECONDS;
	bool may_be_native = session->request.pattern && !session->request.recording.hold_at_exec &&
	                     !process_has_jit(status->pid);
	recorder_set_sampling(session->recorder, true);
	while (!status->sampling && recorder_step(session->recorder))
		continue;
	uint64_t native =
		may_be_native ? native_target_by_name(status->pid, session->request.pattern) : 0;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		forget_target(session);
		TRY(count_target_settle(session->recorder, session->request.pattern,
		                        !session->request.recording.argv, native,
		                        &session->target));
		if (session->request.pattern && !native)
			TRY(mention_other_matches(session));
		TRY(count_target(session, options));
		if (session->counts->hits || native ||
		    (session->window.end != WINDOW_IDLE && session->window.end != WINDOW_REPLACED))
			break;
	}
	return NULL;
}

static struct error *count(struct count_session *session)
{
	if (recorder_status(session->recorder)->is_held) {
		struct error *err = count_from_start(session);
		recorder_release(session->recorder);
		if (err || session->counts)
			return err;
	}
	struct error *err = count_once_settled(session);
	if (!err || session->native_matches < 2)
		return err;
	error_destroy(err);
	return error_new("%u native functions match '%s', and none ran long enough to be picked by "
	                 "its samples; give one's whole name",
	                 session->native_matches, session->request.pattern);
}

static void sample_on(struct count_session *session, uint64_t ns)
{
	recorder_set_sampling(session->recorder, true);
	for (uint64_t start_ns = monotonic_ns();
	     monotonic_ns() - start_ns < ns && recorder_step(session->recorder);)
		continue;
}

struct error *count_session_run(struct count_session *session)
{
	struct error *err = session->no_breakpoints;
	session->no_breakpoints = NULL;
	// The command runs to its end in any case, so its samples may as well be kept.
	if (err && session->request.recording.argv)
		sample_on(session, UINT64_MAX);
	err = err ?: count(session);
	sample_on(session, AFTERMATH_NS);
	return err;
}

static void add_caveat(struct code *code, const char *text)
{
	const char *earlier = code->counts->caveat;
	code->counts->caveat =
		arena_printf(&code->arena, "%s%s%s", earlier ?: "", earlier ? "; " : "", text);
}

static void note_successor(struct profile *profile, uint32_t id, uint64_t since_ns,
                           struct code *code)
{
	const struct compilation *counted = profile_compilation(profile, id);
	const struct function *function = profile_function(profile, counted->function);
	const struct compilation *successor = NULL;
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		const struct compilation *row =
			profile_compilation(profile, function->first_compilation + i);
		if (row->load_ns > since_ns && row->pid == counted->pid && row->samples > 0)
			successor = row;
	}
	if (successor)
		add_caveat(
			code,
			arena_printf(
				&code->arena,
				"compilation %u (%s) has since replaced it; --delay waits longer",
				successor->index, successor->tier ?: "no tier"));
}

// The counts hold for the bytes and tables that were planned with, whatever was read later.
static void attach_counts(const struct count_session *session, struct profile *profile, uint32_t id)
{
	struct code *code = profile_code(profile, id);
	const struct code *counted = session->code.code;
	if (!code->bytes ||
	    memcmp(code->bytes, counted->bytes, session->code.compilation->size) != 0) {
		code->bytes = counted->bytes;
		code->source = counted->source;
		code->why_no_bytes = NULL;
	}
	code->cases = counted->cases;
	code->case_count = counted->case_count;
	code->counts = session->counts;
	profile_add_setting(profile, "counted", session->code.name->name);
	if (session->target.guest)
		add_caveat(code, arena_printf(&code->arena,
		                              "%s no longer runs by itself, so this caller, which "
		                              "appears to have it inlined, was counted",
		                              session->target.guest));
	note_successor(profile, id, session->target.found_ns, code);
}

struct error *count_session_finish(struct count_session *session, struct count_outcome *out)
{
	const struct count_target *target = &session->target;
	struct open_options options =
		session->counts ? count_target_options(target) : (struct open_options){0};
	TRY(recorder_finish(session->recorder, &options, &session->profile));
	*out = (struct count_outcome){session->profile, NO_ID, .window = &session->window};
	if (!session->counts)
		return NULL;
	out->function = session->code.name->name;
	out->compilation = count_target_find(target, session->profile);
	// The snapshot in which the code was found has it for certain.
	if (out->compilation == NO_ID) {
		out->profile = target->profile;
		out->compilation = target->compilation;
	}
	attach_counts(session, out->profile, out->compilation);
	return NULL;
}
