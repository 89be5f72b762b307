#include "record/inspect/schedule.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/perf/spool_facts.h"
#include "record/process/load.h"
#include "record/process/proc.h"

enum {
	MAX_ASKED = 32,
	MAX_FAILURES = 4,
	GROWTH_BETWEEN_INSPECTIONS = 4,
	// Code is hot if it has this many samples, and one in HOT_SHARE of those in compiled code.
	HOT_SAMPLES = 3,
	// A real program's profile is flat: javac's tenth hottest compilation has under 1%.
	HOT_SHARE = 400,
	// With stacks, every sample has dozens of callers, and start-up's would use up the budget.
	FREQUENT_APPEARANCES = 32,
	// The budget counts bytes of code, so that the speed and load of the machine do not decide
	// which code gets names.
	BYTES_PER_INSPECTION = 512, // What one costs whatever its size.
	FIRST_BUDGET_BYTES = 600 << 10,
	BUDGET_BYTES_PER_CPU_MS = 60,
	// Where inspecting is slow, the worker's CPU time runs out first. It gets this percentage
	// of the process's, but no less than LEAST_TIME_MS.
	TIME_PERCENT = 3,
	LEAST_TIME_MS = 400,
};

#define LOAD_CHECK_NS (100 * NS_PER_MS)
#define NEVER UINT32_MAX

static enum allowance allowance_needed(const struct schedule *schedule,
                                       const struct code_heat *heat)
{
	if (heat->samples >= HOT_SAMPLES && heat->samples >= schedule->samples / HOT_SHARE)
		return ALLOWS_HOT_CODE;
	bool recurs = heat->samples > 1 || heat->appearances >= FREQUENT_APPEARANCES;
	return heat->due_at == 1 && recurs ? ALLOWS_FIRST_LOOKS : ALLOWS_ALL;
}

static void wait_for_turn(struct schedule *schedule, uint32_t index)
{
	struct code_heat *heat = &schedule->heats.items[index];
	if (!heat->is_waiting)
		vec_push(&schedule->waiting, index);
	heat->is_waiting = true;
	schedule->least_needed = MIN_OF(schedule->least_needed, allowance_needed(schedule, heat));
}

void schedule_note(struct schedule *schedule, const struct code_map *map, uint64_t address,
                   bool is_caller)
{
	const struct mapped_code *code = code_map_find(map, address);
	if (!code)
		return;
	uint32_t *slot = id_map_slot(&schedule->heat_by_id, code->id);
	if (*slot == NO_ID) {
		*slot = (uint32_t)schedule->heats.count;
		vec_push(&schedule->heats,
		         (struct code_heat){.id = code->id,
		                            .due_at = schedule->choose(code->symbol) ? 1 : NEVER});
	}
	struct code_heat *heat = &schedule->heats.items[*slot];
	if (heat->due_at == NEVER)
		return;
	schedule->samples += !is_caller;
	heat->samples += !is_caller;
	if (++heat->appearances >= heat->due_at)
		wait_for_turn(schedule, *slot);
}

static void give_up_on_first(struct schedule *schedule, const struct code_map *map)
{
	worker_stop(&schedule->worker);
	schedule->failures++;
	struct code_heat *culprit = &schedule->heats.items[schedule->asked.items[0]];
	culprit->due_at = NEVER;
	spool_add_warning(schedule->spool,
	                  "asking the runtime about %.200s crashed or hung, so %s may lack names",
	                  map->entries.items[culprit->id].symbol,
	                  schedule->failures < MAX_FAILURES ? "it" : "it and later code");
	for (size_t i = 1; i < schedule->asked.count; i++)
		wait_for_turn(schedule, schedule->asked.items[i]);
	schedule->asked.count = 0;
}

static void take_answers(struct schedule *schedule, const struct code_map *map, uint64_t now_ns)
{
	AUTO_BUFFER struct buffer facts = {0};
	while (schedule->asked.count) {
		struct answer answer = worker_poll(&schedule->worker, &facts);
		if (answer.kind == ANSWER_PENDING &&
		    now_ns - schedule->last_progress_ns < schedule->patience_ns)
			return;
		if (answer.kind == ANSWER_PENDING || answer.kind == ANSWER_WORKER_DIED) {
			give_up_on_first(schedule, map);
			return;
		}
		uint32_t *asked = schedule->asked.items;
		const struct mapped_code *code =
			&map->entries.items[schedule->heats.items[*asked].id];
		struct spool_facts header = {now_ns, code->first_address ?: code->address,
		                             (uint32_t)schedule->pid, (uint32_t)facts.size};
		if (answer.kind == ANSWER_FACTS)
			spool_add_facts(schedule->spool, header, facts.data);
		if (*answer.warning)
			spool_add_warning(schedule->spool, "%s", answer.warning);
		memmove(asked, asked + 1, --schedule->asked.count * sizeof(*asked));
		schedule->spent_ns += schedule->has_spare_processor ? 0 : answer.cpu_ns;
		schedule->last_progress_ns = now_ns;
	}
}

// Code that was never inspected goes before a second look at any.
static uint64_t urgency(const struct code_heat *heat)
{
	return (uint64_t)(heat->due_at == 1) << 63 | (uint64_t)heat->samples << 31 |
	       heat->appearances >> 1;
}

struct candidates {
	uint32_t heats[MAX_ASKED]; // The most urgent first.
	size_t count;
};

static void consider(struct candidates *best, const struct code_heat *heats, uint32_t index)
{
	size_t at = best->count;
	for (; at && urgency(&heats[index]) > urgency(&heats[best->heats[at - 1]]); at--)
		if (at < MAX_ASKED)
			best->heats[at] = best->heats[at - 1];
	if (at < MAX_ASKED)
		best->heats[at] = index;
	best->count = MIN_OF(best->count + 1, MAX_ASKED);
}

static struct candidates find_most_urgent(struct schedule *schedule, enum allowance allowance)
{
	struct candidates best = {0};
	if (allowance < schedule->least_needed)
		return best;
	schedule->least_needed = ALLOWS_ALL;
	vec_each(index, &schedule->waiting) {
		const struct code_heat *heat = &schedule->heats.items[*index];
		if (heat->due_at == NEVER)
			continue;
		enum allowance needed = allowance_needed(schedule, heat);
		schedule->least_needed = MIN_OF(schedule->least_needed, needed);
		if (needed <= allowance)
			consider(&best, schedule->heats.items, *index);
	}
	return best;
}

static void remove_asked_from_waiting(struct schedule *schedule)
{
	size_t kept = 0;
	vec_each(index, &schedule->waiting)
		if (schedule->heats.items[*index].is_waiting)
			schedule->waiting.items[kept++] = *index;
	schedule->waiting.count = kept;
}

// The budget grows with this and not with the clock, which runs on just when the machine has no
// time to spare.
static uint64_t cpu_time_so_far(struct schedule *schedule)
{
	clockid_t clock;
	struct timespec used;
	if (clock_getcpuclockid(schedule->pid, &clock) || clock_gettime(clock, &used))
		return 0;
	uint64_t cpu_ns = (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
	schedule->first_cpu_ns = schedule->first_cpu_ns ?: cpu_ns;
	return cpu_ns - schedule->first_cpu_ns;
}

// Time on an idle processor costs the program nothing, unless the two share a container's quota.
// Half must be idle, since the program's other threads come and go, and two may share a core.
static bool has_spare_processor(void)
{
	return processors_in_demand() <= 0.5;
}

// Half of the budget is saved for code that turns out to matter.
static enum allowance allowance_at(struct schedule *schedule, uint64_t cpu_ns, uint64_t now_ns)
{
	if (now_ns >= schedule->next_load_check_ns) {
		schedule->next_load_check_ns = now_ns + LOAD_CHECK_NS;
		schedule->has_spare_processor = has_spare_processor();
	}
	if (schedule->has_spare_processor)
		return ALLOWS_ALL;
	uint64_t budget = FIRST_BUDGET_BYTES + cpu_ns / NS_PER_MS * BUDGET_BYTES_PER_CPU_MS;
	uint64_t time_ns = MAX_OF(LEAST_TIME_MS * NS_PER_MS, cpu_ns / 100 * TIME_PERCENT);
	if (schedule->spent_bytes > budget || schedule->spent_ns > time_ns)
		return ALLOWS_HOT_CODE;
	bool is_half_spent = schedule->spent_bytes > budget / 2 || schedule->spent_ns > time_ns / 2;
	return is_half_spent ? ALLOWS_FIRST_LOOKS : ALLOWS_ALL;
}

static bool ask(struct schedule *schedule, const struct code_map *map, uint32_t index,
                uint64_t now_ns)
{
	if (!schedule->worker.pid &&
	    !worker_start(&schedule->worker, schedule->pid, map, schedule->choose)) {
		schedule->failures++;
		return false;
	}
	struct code_heat *heat = &schedule->heats.items[index];
	heat->is_waiting = false;
	heat->due_at =
		(uint32_t)MIN_OF((uint64_t)heat->appearances * GROWTH_BETWEEN_INSPECTIONS, NEVER);
	if (!schedule->asked.count)
		schedule->last_progress_ns = now_ns;
	vec_push(&schedule->asked, index);
	if (!schedule->has_spare_processor)
		schedule->spent_bytes += map->entries.items[heat->id].size + BYTES_PER_INSPECTION;
	worker_ask(&schedule->worker, map, heat->id);
	return true;
}

static void ask_more(struct schedule *schedule, const struct code_map *map, uint64_t now_ns)
{
	// Hot code may come at any moment, and should not find a long queue before it.
	size_t queued = schedule->asked.count;
	uint64_t cpu_ns = queued ? 0 : cpu_time_so_far(schedule);
	enum allowance allowance =
		queued ? ALLOWS_HOT_CODE : allowance_at(schedule, cpu_ns, now_ns);
	struct candidates best = find_most_urgent(schedule, allowance);
	for (size_t i = 0; i < best.count && schedule->asked.count < MAX_ASKED; i++) {
		if (allowance_needed(schedule, &schedule->heats.items[best.heats[i]]) > allowance)
			continue;
		if (!ask(schedule, map, best.heats[i], now_ns))
			break;
		if (!queued)
			allowance = allowance_at(schedule, cpu_ns, now_ns);
	}
	if (schedule->asked.count > queued)
		remove_asked_from_waiting(schedule);
}

bool schedule_poll(struct schedule *schedule, const struct code_map *map, uint64_t now_ns)
{
	take_answers(schedule, map, now_ns);
	if (schedule->waiting.count && schedule->failures < MAX_FAILURES)
		ask_more(schedule, map, now_ns);
	worker_send(&schedule->worker);
	return schedule->asked.count;
}

void schedule_deinit(struct schedule *schedule)
{
	worker_stop(&schedule->worker);
	vec_deinit(&schedule->heats);
	id_map_deinit(&schedule->heat_by_id);
	vec_deinit(&schedule->waiting);
	vec_deinit(&schedule->asked);
}
