#include "ingest/address/placement.h"

#include "ingest/address/moved_text.h"
#include "ingest/address/native_code.h"

// A load or a move, or a task event, by its number among its kind.
struct step {
	uint64_t time_ns;
	uint32_t id;
	bool is_move;
};

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;
	if (a->time_ns != b->time_ns)
		return COMPARE(a->time_ns, b->time_ns);
	return a->is_move != b->is_move ? COMPARE(a->is_move, b->is_move) : COMPARE(a->id, b->id);
}

static void place_new_tasks(struct ingest *ingest)
{
	size_t first = ingest->placed_tasks, count = ingest->tasks.count - first;
	AUTO_FREE struct step *steps = xcalloc(count, sizeof(*steps));
	AUTO_FREE struct task_event *unsorted = xcalloc(count, sizeof(*unsorted));
	for (uint32_t id = 0; id < count; id++) {
		unsorted[id] = ingest->tasks.items[first + id];
		steps[id] = (struct step){unsorted[id].time_ns, id};
	}
	sort_items(steps, count, sizeof(*steps), compare_steps);
	for (size_t i = 0; i < count; i++) {
		const struct task_event *task = &unsorted[steps[i].id];
		ingest->tasks.items[first + i] = *task;
		spaces_add_task(&ingest->spaces, task);
		if (task_starts_image(task))
			ingest->last_image_ns = task->time_ns;
	}
	ingest->placed_tasks = ingest->tasks.count;
}

static void place_mappings(struct ingest *ingest)
{
	for (uint32_t id = 0; id < ingest->mappings.count; id++) {
		struct mapping *mapping = &ingest->mappings.items[id];
		mapping->space = spaces_at(&ingest->spaces, mapping->pid, mapping->time_ns);
		range_index_add(spaces_layer(&ingest->spaces, mapping->space, LAYER_MAPPINGS),
		                mapping->address, mapping->size, mapping->time_ns, id);
		const struct mapped_file *file = &ingest->files.items[mapping->file];
		// [vsyscall] and [uprobes] are anonymous too, but no sign of a JIT.
		if (file->kind == FILE_ANONYMOUS && file->path[0] != '[')
			ingest->spaces.all.items[mapping->space].has_anonymous_code = true;
	}
}

static void assign_spaces(struct ingest *ingest)
{
	for (uint32_t number = 0; number < ingest->loads.count; number++) {
		struct body *body = body_at(ingest, ingest->loads.items[number]);
		body->space = body->load_ns ? spaces_at(&ingest->spaces, body->pid, body->load_ns)
		                            : spaces_likely_jit(&ingest->spaces, body->pid);
		struct space *space = &ingest->spaces.all.items[body->space];
		space->first_load = space->end_load ? space->first_load : number;
		space->end_load = number + 1;
		if (body->origin != CODE_FROM_JITDUMP)
			body->load_ns = 0;
		if (body->arch == ARCH_UNKNOWN && body->origin == CODE_FROM_PERF_MAP)
			body->arch = ingest->arch;
	}
}

static void place_load(struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	enum layer layer = body->origin == CODE_FROM_JITDUMP ? LAYER_DUMP : LAYER_UNTIMED;
	struct range_index *index = spaces_layer(&ingest->spaces, body->space, layer);
	range_index_add(index, body->address, body->size,
	                layer == LAYER_DUMP ? body->load_ns : index->ranges.count + 1, id);
}

static void place_loads_from(struct ingest *ingest, enum code_origin origin)
{
	vec_each(id, &ingest->loads)
		if (body_at(ingest, *id)->origin == origin)
			place_load(ingest, *id);
}

// `starts` tells which code begins at an address of a space, as of the step being replayed.
static uint32_t *start_slot(struct string_map *starts, uint32_t space, uint64_t address)
{
	uint64_t key[] = {space, address};
	return string_map_slot(starts, key, sizeof(key));
}

static void place_move(struct ingest *ingest, const struct code_move_event *move,
                       struct string_map *starts)
{
	struct spaces *spaces = &ingest->spaces;
	uint32_t space = spaces_at(spaces, move->pid, move->time_ns), id = NO_ID;
	for (uint32_t at = space; at != NO_ID && id == NO_ID; at = spaces->all.items[at].parent)
		id = *start_slot(starts, at, move->old_address);
	if (id == NO_ID) {
		space = spaces_likely_jit(spaces, move->pid);
		id = *start_slot(starts, space, move->old_address);
	}
	if (id == NO_ID)
		return;
	*start_slot(starts, space, move->old_address) = NO_ID;
	*start_slot(starts, space, move->new_address) = id;
	const struct body *body = body_at(ingest, id);
	if (body->origin == CODE_FROM_UNTIMED_JITDUMP) {
		struct range_index *index = spaces_layer(spaces, space, LAYER_UNTIMED);
		range_index_add(index, move->new_address, body->size, index->ranges.count + 1, id);
		return;
	}
	struct range_index *index = spaces_layer(spaces, space, LAYER_DUMP);
	range_index_add(index, move->old_address, body->size, move->time_ns, NO_ID);
	range_index_add(index, move->new_address, body->size, move->time_ns, id);
}

static void place_moves(struct ingest *ingest)
{
	AUTO_VEC VEC(struct step) steps = {0};
	vec_each(id, &ingest->loads)
		if (body_at(ingest, *id)->origin != CODE_FROM_PERF_MAP)
			vec_push(&steps, (struct step){body_at(ingest, *id)->load_ns, *id});
	for (uint32_t id = 0; id < ingest->moves.count; id++)
		vec_push(&steps, (struct step){ingest->moves.items[id].time_ns, id, true});
	vec_sort(&steps, compare_steps);
	struct string_map starts = {0};
	vec_each(step, &steps) {
		if (step->is_move) {
			place_move(ingest, &ingest->moves.items[step->id], &starts);
		} else {
			const struct body *body = body_at(ingest, step->id);
			*start_slot(&starts, body->space, body->address) = step->id;
		}
	}
	string_map_deinit(&starts);
}

// Code ends when other code is put over its last place.
static void find_ends(struct ingest *ingest)
{
	for (uint32_t space = 0; space < ingest->spaces.all.count; space++) {
		if (!ingest->spaces.all.items[space].layers)
			continue;
		const struct range_index *index = spaces_layer(&ingest->spaces, space, LAYER_DUMP);
		vec_each(range, &index->ranges) {
			if (range->value == NO_ID || body_at(ingest, range->value)->space != space)
				continue;
			const struct timed_range *next = range_index_successor(index, range);
			body_at(ingest, range->value)->end_ns = next ? next->time : 0;
		}
	}
}

void placement_build(struct ingest *ingest)
{
	ingest->is_placed = true;
	spaces_clear_content(&ingest->spaces);
	place_new_tasks(ingest);
	native_apply_aliases(ingest);
	place_mappings(ingest);
	assign_spaces(ingest);
	place_loads_from(ingest, CODE_FROM_PERF_MAP);
	place_loads_from(ingest, CODE_FROM_UNTIMED_JITDUMP);
	place_loads_from(ingest, CODE_FROM_JITDUMP);
	if (ingest->moves.count)
		place_moves(ingest);
	spaces_build(&ingest->spaces);
	moved_text_restore(ingest);
	find_ends(ingest);
}

void placement_name_threads(struct ingest *ingest)
{
	struct id_map naming_task = {0};
	for (uint32_t id = 0; id < ingest->tasks.count; id++) {
		const struct task_event *task = &ingest->tasks.items[id];
		uint32_t source = task->name ? id : NO_ID;
		if (task->change == TASK_FORK && task->time_ns)
			source = id_map_get(&naming_task,
			                    (uint64_t)task->parent_pid << 32 | task->parent_tid);
		if (source != NO_ID)
			*id_map_slot(&naming_task, (uint64_t)task->pid << 32 | task->tid) = source;
	}
	vec_each(thread, &ingest->profile->threads) {
		uint32_t id = id_map_get(&naming_task, (uint64_t)thread->pid << 32 | thread->tid);
		if (id != NO_ID)
			thread->name =
				profile_intern(ingest->profile, ingest->tasks.items[id].name);
	}
	id_map_deinit(&naming_task);
}
