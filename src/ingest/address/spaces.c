#include "ingest/address/spaces.h"

static struct process *process_of(struct spaces *spaces, uint32_t pid)
{
	uint32_t *slot = id_map_slot(&spaces->process_by_pid, pid);
	if (*slot == NO_ID) {
		*slot = (uint32_t)spaces->processes.count;
		vec_push(&spaces->processes, (struct process){0});
	}
	return &spaces->processes.items[*slot];
}

// A process's first space also stands for all earlier times.
static struct space *add_space(struct spaces *spaces, uint32_t pid, uint64_t time_ns)
{
	struct process *process = process_of(spaces, pid);
	struct space space = {.pid = pid, .life = ALL_TIME, .forked_from = NO_ID, .parent = NO_ID};
	if (process->spaces.count)
		spaces->all.items[*vec_last(&process->spaces)].life.until = space.life.from =
			time_ns;
	vec_push(&process->spaces, (uint32_t)spaces->all.count);
	vec_push(&spaces->all, space);
	return vec_last(&spaces->all);
}

uint32_t spaces_at(struct spaces *spaces, uint32_t pid, uint64_t time_ns)
{
	const struct process *process = process_of(spaces, pid);
	if (!process->spaces.count)
		add_space(spaces, pid, 0);
	const uint32_t *id = process->spaces.items;
	for (size_t left = process->spaces.count; left > 1; left -= left / 2)
		id += spaces->all.items[id[left / 2]].life.from <= time_ns ? left / 2 : 0;
	return *id;
}

void spaces_add_task(struct spaces *spaces, const struct task_event *task)
{
	// perf describes processes that already ran as forks at time 0, and lists their mappings.
	if (task->change == TASK_FORK && task->pid != task->parent_pid && task->time_ns) {
		uint32_t parent = spaces_at(spaces, task->parent_pid, task->time_ns);
		struct space *child = add_space(spaces, task->pid, task->time_ns);
		child->parent = child->forked_from = parent;
		child->inherited_ns = child->forked_ns = task->time_ns;
		child->program = spaces->all.items[parent].program;
	} else if (task->change == TASK_EXEC) {
		spaces_at(spaces, task->pid, task->time_ns);
		add_space(spaces, task->pid, task->time_ns)->program = task->name;
	} else if (task->change == TASK_NAME && task->pid == task->tid) {
		uint32_t id = spaces_at(spaces, task->pid, task->time_ns);
		if (!spaces->all.items[id].program)
			spaces->all.items[id].program = task->name;
	}
}

uint32_t spaces_likely_jit(struct spaces *spaces, uint32_t pid)
{
	uint32_t last = spaces_at(spaces, pid, END_OF_TIME);
	const struct process *process = process_of(spaces, pid);
	for (size_t i = process->spaces.count; i-- > 0;)
		if (spaces->all.items[process->spaces.items[i]].has_anonymous_code)
			return process->spaces.items[i];
	return last;
}

struct range_index *spaces_layer(struct spaces *spaces, uint32_t id, enum layer layer)
{
	struct space *space = &spaces->all.items[id];
	if (!space->layers)
		space->layers = xcalloc(LAYER_COUNT, sizeof(*space->layers));
	return &space->layers[layer];
}

void spaces_build(struct spaces *spaces)
{
	vec_each(space, &spaces->all) {
		for (int layer = 0; space->layers && layer < LAYER_COUNT; layer++)
			range_index_build(&space->layers[layer]);
		// Skipping empty ancestors keeps a long chain of forks linear.
		const struct space *parent =
			space->parent == NO_ID ? NULL : &spaces->all.items[space->parent];
		if (parent && !parent->layers) {
			space->inherited_ns = parent->inherited_ns;
			space->parent = parent->parent;
		}
	}
}

struct space_match spaces_find(const struct spaces *spaces, uint32_t id, enum layer layer,
                               uint64_t address, uint64_t time_ns, struct span *valid)
{
	struct space_match found = {0};
	for (uint32_t at = id; at != NO_ID && !found.current; at = spaces->all.items[at].parent) {
		const struct space *space = &spaces->all.items[at];
		struct range_match match = {0};
		if (space->layers)
			match = range_index_find(&space->layers[layer], address,
			                         layer == LAYER_UNTIMED ? END_OF_TIME : time_ns);
		if (at == id && layer != LAYER_UNTIMED) {
			found.next = match.next;
			span_narrow(valid, match.current ? match.current->time : 0,
			            match.next ? match.next->time : END_OF_TIME);
		}
		found.current = match.current;
		found.owner = at;
		time_ns = space->inherited_ns;
	}
	return found;
}

void spaces_clear_content(struct spaces *spaces)
{
	vec_each(space, &spaces->all) {
		for (int layer = 0; space->layers && layer < LAYER_COUNT; layer++)
			range_index_deinit(&space->layers[layer]);
		free(space->layers);
		space->layers = NULL;
		space->parent = space->forked_from;
		space->inherited_ns = space->forked_ns;
		space->has_anonymous_code = false;
		space->first_load = space->end_load = 0;
	}
}

void spaces_deinit(struct spaces *spaces)
{
	spaces_clear_content(spaces);
	vec_each(process, &spaces->processes)
		vec_deinit(&process->spaces);
	vec_deinit(&spaces->all);
	vec_deinit(&spaces->processes);
	id_map_deinit(&spaces->process_by_pid);
}
