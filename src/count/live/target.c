#include "count/live/target.h"

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "code/inlined_function.h"
#include "count/live/native_target.h"
#include "record/process/proc.h"
#include "view/select.h"

enum {
	ENOUGH_SAMPLES = 40, // Fewer give the planner no useful weights.
	CLEAR_LEAD_PERCENT = 15, // The share that makes a function clearly the hottest.
	LOOKS_PER_DOUBLING = 8, // A look costs more as the program gains code, so they grow rarer.
};

#define LOOK_NS (200 * NS_PER_MS)
// How long a compilation must have been the hottest before it is counted. A runtime may be slow to
// replace it: .NET, for example, waits 100 ms before it even begins to count calls.
#define OPTIMIZED_SETTLING_NS (400 * NS_PER_MS)
#define OTHER_SETTLING_NS (3000 * NS_PER_MS)
#define LONGEST_WAIT_NS (12 * NS_PER_SECOND)
#define NATIVE_PATIENCE_NS (400 * NS_PER_MS)

// A look is one snapshot of the recording. This holds its samples since the look before.
struct look {
	struct profile *profile;
	const struct frame_table *frames;
	uint64_t since_ns;
	int64_t *samples; // By compilation.
	uint32_t *threads; // By compilation: the one that ran it last.
	int64_t total;
	double cpu_ns; // The CPU time that the timed thread used meanwhile.
	const char *guest; // The wanted function, if it ran only inlined into the leader.
};

// What is kept from look to look. The leader is the compilation that would be counted now.
struct watch {
	struct recorder *recorder;
	const char *pattern;
	bool attached;
	uint64_t start_ns, last_look_ns, leading_since_ns;
	pid_t timed_tid; // The leader's thread; 0 until there is one.
	double last_cpu_ns; // Its CPU time at the last look.
	double leader_ns, thread_ns; // CPU time, over the looks that the leader has led throughout.
	struct count_target leader;
	struct error *why_none;
};

static const struct compilation *row_of(const struct count_target *target)
{
	return profile_compilation(target->profile, target->compilation);
}

static const struct function_name *name_of(struct profile *profile, uint32_t compilation)
{
	return &profile_function(profile, profile_compilation(profile, compilation)->function)->id;
}

struct open_options count_target_options(const struct count_target *target)
{
	return (struct open_options){.function = target->is_native ? NULL : row_of(target)->symbol,
	                             .kept_pid = target->is_native ? (uint32_t)target->pid : 0,
	                             .kept_address = target->address,
	                             .kept_ns = target->found_ns};
}

uint32_t count_target_find(const struct count_target *target, struct profile *profile)
{
	const struct compilation *wanted = row_of(target);
	const char *module = name_of(target->profile, target->compilation)->module;
	uint32_t found = NO_ID;
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		const struct compilation *row = profile_compilation(profile, id);
		if (row->address == wanted->address && row->pid == wanted->pid &&
		    row->size == wanted->size && row->load_ns <= target->found_ns &&
		    row->code_index == wanted->code_index &&
		    same_text(row->symbol, wanted->symbol) &&
		    same_text(name_of(profile, id)->module, module))
			found = id;
	}
	return found;
}

void count_target_deinit(struct count_target *target)
{
	profile_destroy(target->profile);
	*target = (struct count_target){0};
}

struct error *count_target_at(struct recorder *recorder, uint64_t address,
                              struct count_target *target)
{
	*target = (struct count_target){.pid = recorder_status(recorder)->pid,
	                                .address = address,
	                                .is_native = true,
	                                .cpu_share = NAN,
	                                .found_ns = monotonic_ns()};
	struct open_options options = count_target_options(target);
	TRY(recorder_snapshot(recorder, &options, &target->profile));
	for (uint32_t id = 0; id < target->profile->compilation_count; id++) {
		const struct function_name *name = name_of(target->profile, id);
		uint64_t own_address = profile_compilation(target->profile, id)->address;
		target->compilation = id;
		// Files are mapped by whole pages.
		if (name->runtime == &native_runtime && (address - own_address) % 4096 == 0 &&
		    native_target_by_place(target->pid, name->module, own_address) == address)
			return NULL;
	}
	return error_new("process %d: the function at 0x%llx could not be read", target->pid,
	                 (unsigned long long)address);
}

static void add_sample(const struct sample *sample, void *context)
{
	struct look *look = context;
	if (sample->time_ns < look->since_ns)
		return;
	uint32_t compilation = look->frames->items[sample->frame].compilation;
	look->samples[compilation]++;
	look->threads[compilation] = sample->thread;
	look->total++;
}

static bool can_be_counted(struct profile *profile, uint32_t id)
{
	const struct function_name *name = name_of(profile, id);
	return profile_compilation(profile, id)->size && name->runtime != &kernel_runtime &&
	       !starts_with(name->name, "[unknown");
}

// The look's hottest compilation, if it leads clearly and has the function inlined; or NO_ID.
static uint32_t find_host(const struct look *look, uint32_t function)
{
	uint32_t hottest = 0;
	for (uint32_t id = 1; id < look->profile->compilation_count; id++)
		if (look->samples[id] > look->samples[hottest])
			hottest = id;
	return look->total && look->samples[hottest] * 100 >= look->total * CLEAR_LEAD_PERCENT &&
	                       can_be_counted(look->profile, hottest) &&
	                       compilation_has_inlined(look->profile, hottest, function)
	               ? hottest
	               : NO_ID;
}

// The compilation that ran the wanted function most in this look, or NO_ID.
static uint32_t find_leader(struct watch *watch, struct look *look)
{
	struct profile *profile = look->profile;
	uint32_t first = 0, end = profile->compilation_count, function, leader = NO_ID;
	if (watch->pattern) {
		error_destroy(watch->why_none);
		watch->why_none = select_function(profile, watch->pattern, &function, NULL);
		if (watch->why_none)
			return NO_ID;
		first = profile_function(profile, function)->first_compilation;
		end = first + profile_function(profile, function)->compilation_count;
	}
	for (uint32_t id = first; id < end; id++)
		if (look->samples[id] > (leader == NO_ID ? 0 : look->samples[leader]) &&
		    can_be_counted(profile, id))
			leader = id;
	if (leader != NO_ID || !watch->pattern)
		return leader;
	leader = find_host(look, function);
	if (leader != NO_ID) {
		look->guest = profile_function(profile, function)->id.name;
		return leader;
	}
	// Code that is too brief or rare to be sampled can still be counted, in its latest form.
	const struct compilation *latest = profile_compilation(profile, end - 1);
	uint64_t quiet_since_ns = MAX_OF(watch->start_ns, latest->load_ns);
	return latest->pid && can_be_counted(profile, end - 1) && !latest->end_ns &&
	                       watch->last_look_ns >= quiet_since_ns + OTHER_SETTLING_NS
	               ? end - 1
	               : NO_ID;
}

static bool has_settled(const struct watch *watch, const struct look *look, uint64_t now)
{
	const struct count_target *leader = &watch->leader;
	const struct compilation *row = row_of(leader);
	const struct function *function = profile_function(leader->profile, row->function);
	uint64_t since_ns = watch->leading_since_ns;
	for (uint32_t i = 0; i < function->compilation_count; i++)
		since_ns = MAX_OF(since_ns, profile_compilation(leader->profile,
		                                                function->first_compilation + i)
		                                    ->load_ns);
	int64_t samples = look->samples[leader->compilation];
	if (!samples)
		return true;
	bool is_clear = row->samples >= ENOUGH_SAMPLES &&
	                (watch->pattern || samples * 100 >= look->total * CLEAR_LEAD_PERCENT);
	// A runtime's own native code is hottest while it starts.
	bool is_final = leader->is_native ? watch->pattern || !process_has_jit(leader->pid)
	                                  : !row->tier || tier_is_optimized(row->tier);
	uint64_t patience_ns = is_clear && is_final ? OPTIMIZED_SETTLING_NS : OTHER_SETTLING_NS;
	// Code that never settles, or a tie for the lead, must not keep us waiting for ever.
	return now >= since_ns + patience_ns || now >= watch->start_ns + LONGEST_WAIT_NS;
}

// The leader's share of its own thread's CPU time. Other threads, such as the JIT's, are left out
// because their work comes and goes.
static double follow_share(struct watch *watch, const struct look *look, uint32_t id, pid_t tid,
                           bool is_new)
{
	int64_t hz = look->profile->events.items[0].frequency_hz;
	if (is_new || tid != watch->timed_tid || hz <= 0) {
		watch->timed_tid = tid;
		watch->last_cpu_ns = proc_thread_cpu_ns(tid);
		watch->leader_ns = watch->thread_ns = 0;
		return NAN;
	}
	watch->leader_ns += (double)look->samples[id] / (double)hz * NS_PER_SECOND;
	watch->thread_ns += look->cpu_ns;
	return watch->thread_ns > 0 ? fmin(watch->leader_ns / watch->thread_ns, 1) : NAN;
}

// Takes the look's profile over.
static void follow_leader(struct watch *watch, const struct look *look, uint32_t id, uint64_t now)
{
	struct count_target *leader = &watch->leader;
	const struct compilation *row = profile_compilation(look->profile, id);
	const struct function_name *name = name_of(look->profile, id);
	struct thread thread = look->samples[id] ? look->profile->threads.items[look->threads[id]]
	                                         : (struct thread){row->pid};
	pid_t pid = (pid_t)thread.pid;
	bool is_new = !leader->profile || count_target_find(leader, look->profile) != id;
	if (is_new)
		watch->leading_since_ns = MAX_OF(look->since_ns, row->first_sample_ns);
	double share = follow_share(watch, look, id, (pid_t)thread.tid, is_new);
	count_target_deinit(leader);
	bool is_native = name->runtime == &native_runtime;
	*leader = (struct count_target){
		.profile = look->profile,
		.compilation = id,
		.pid = pid,
		.address = is_native ? native_target_by_place(pid, name->module, row->address)
	                             : row->address,
		.is_native = is_native,
		.guest = look->guest,
		.cpu_share = share,
		.found_ns = now,
	};
}

static struct error *take_look(struct watch *watch, bool *settled)
{
	uint64_t now = monotonic_ns();
	double cpu_ns = proc_thread_cpu_ns(watch->timed_tid);
	struct look look = {.since_ns = watch->last_look_ns, .cpu_ns = cpu_ns - watch->last_cpu_ns};
	watch->last_cpu_ns = cpu_ns;
	TRY(recorder_snapshot(watch->recorder, &(struct open_options){.function = watch->pattern},
	                      &look.profile));
	watch->last_look_ns = now;
	look.profile->name = "the recording";
	AUTO_FREE int64_t *samples = xcalloc(look.profile->compilation_count, sizeof(*samples));
	AUTO_FREE uint32_t *threads = xcalloc(look.profile->compilation_count, sizeof(*threads));
	look.samples = samples;
	look.threads = threads;
	look.frames = profile_frames(look.profile);
	profile_each_sample(look.profile, add_sample, &look);
	uint32_t leader = find_leader(watch, &look);
	if (leader == NO_ID) {
		profile_destroy(look.profile);
		return NULL;
	}
	follow_leader(watch, &look, leader, now);
	*settled = watch->leader.address && has_settled(watch, &look, now);
	return NULL;
}

static struct error *explain_failure(struct watch *watch)
{
	bool unused = false;
	TRY(take_look(watch, &unused));
	const struct record_status *status = recorder_status(watch->recorder);
	const char *cause = status->interrupt ? "interrupted"
	                    : status->ended   ? "the program ended"
	                                      : "the wait ended";
	if (watch->why_none)
		return error_new("%s", error_message(watch->why_none));
	if (!watch->leader.profile && watch->pattern)
		return error_new(
			"%s while %s was not seen to run; if it was inlined, count its caller",
			cause, watch->pattern);
	if (!watch->leader.profile)
		return error_new("%s before any code was seen running", cause);
	return error_new("%s after %.1f s, before %s had settled; it must keep running for a "
	                 "second or two, and not be inlined",
	                 cause, status->wall_seconds,
	                 name_of(watch->leader.profile, watch->leader.compilation)->name);
}

static struct error *watch_until_settled(struct watch *watch, uint64_t native)
{
	CLEANUP(progress_clear) struct progress progress = {0};
	uint64_t next_look_ns = watch->start_ns + LOOK_NS;
	for (unsigned looks = 0; recorder_step(watch->recorder);) {
		progress_update(&progress, "jitscope: sampling until %.60s settles, %.1f s",
		                watch->leader.profile
		                        ? name_of(watch->leader.profile, watch->leader.compilation)->name
		                        : watch->pattern ?: "the hottest function",
		                recorder_status(watch->recorder)->wall_seconds);
		if (monotonic_ns() < next_look_ns)
			continue;
		bool settled = false;
		TRY(take_look(watch, &settled));
		if (settled)
			return NULL;
		if (native && monotonic_ns() >= watch->start_ns + NATIVE_PATIENCE_NS) {
			count_target_deinit(&watch->leader);
			return count_target_at(watch->recorder, native, &watch->leader);
		}
		// A command may come to the function yet, and has to be waited for in any case.
		if (watch->attached &&
		    monotonic_ns() >= watch->start_ns + LONGEST_WAIT_NS + OTHER_SETTLING_NS)
			break;
		looks++;
		next_look_ns = monotonic_ns() + (LOOK_NS << MIN_OF(looks / LOOKS_PER_DOUBLING, 4));
	}
	return explain_failure(watch);
}

struct error *count_target_settle(struct recorder *recorder, const char *pattern, bool attached,
                                  uint64_t native, struct count_target *target)
{
	struct watch watch = {recorder, pattern, attached, .start_ns = monotonic_ns()};
	watch.last_look_ns = watch.start_ns;
	recorder_set_sampling(recorder, true);
	struct error *err = watch_until_settled(&watch, native);
	error_destroy(watch.why_none);
	*target = watch.leader;
	return err;
}
