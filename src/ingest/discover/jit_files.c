#include "ingest/discover/jit_files.h"

#include "base/clock.h"
#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/jit/jitdump.h"
#include "formats/jit/perf_map.h"
#include "formats/reading.h"
#include "ingest/discover/clock.h"
#include "ingest/discover/injected.h"

#include <inttypes.h>

// A dump, and a process that may have written it.
struct claim {
	struct jit_file file;
	uint32_t pid;
	uint64_t time_ns; // When the process mapped it; 0 if it was inherited, or is not known.
	bool is_guess; // Nothing but the pid in its name ties it to the process.
	bool is_done;
	struct claim *next; // A later claim on a file with the same inode number, or NULL.
};

struct binder {
	struct perf_data *data;
	struct jit_search search;
	VEC(struct claim) claims;
	struct string_map seen; // Pairs of a pid and a file's base name.
	struct id_map pids_with_dump, pids_with_map;
};

static const struct perf_process *process_of(const struct perf_data *data, uint32_t pid)
{
	uint32_t id = id_map_get(&data->process_by_pid, pid);
	return id < data->processes.count ? &data->processes.items[id] : NULL;
}

static uint32_t *seen_slot(struct binder *binder, uint32_t pid, const char *path)
{
	AUTO_FREE char *key = xasprintf("%" PRIu32 "/%s", pid, path_base_name(path));
	return string_map_slot(&binder->seen, key, strlen(key));
}

static bool is_first_mention(struct binder *binder, uint32_t pid, const char *path)
{
	uint32_t *slot = seen_slot(binder, pid, path);
	bool is_first = *slot == NO_ID;
	*slot = 0;
	return is_first;
}

static bool has_pid(const struct id_map *pids, uint32_t pid)
{
	return id_map_get(pids, pid) != NO_ID;
}

static bool open_file(struct event_sink *sink, const char *path, bool is_dump,
                      struct input_file *file)
{
	struct error *err =
		is_dump ? input_file_init_within(file, path, "jitdump", MAX_JITDUMP_MIB)
			: input_file_init_within(file, path, "perf map", MAX_PERF_MAP_MIB);
	if (err)
		sink_warn_error(sink, err);
	return !err;
}

static void bind_dump(struct binder *binder, const struct jitdump *dump, const struct claim *claim)
{
	struct perf_data *data = binder->data;
	const struct perf_process *process = process_of(data, claim->pid);
	struct clock_verdict verdict =
		jit_clock_judge(dump, &data->clock, process ? process->start_ns : 0);
	if (verdict.may_be_other_run && claim->is_guess && !claim->file.is_users_choice) {
		sink_warn(data->sink,
		          "%s: ignored, since its times are those of another process "
		          "with that pid",
		          claim->file.path);
		return;
	}
	if (verdict.remark && data->sample_count)
		sink_warn(data->sink, "%s: %s", claim->file.path, verdict.remark);
	if (data->arch == ARCH_UNKNOWN)
		data->arch = dump->arch;
	jitdump_emit(dump,
	             &(struct jitdump_binding){.pid = claim->pid,
	                                       .clock = verdict.clock,
	                                       .tsc = data->clock.tsc,
	                                       .other_pids = &data->process_by_pid},
	             data->sink);
	*id_map_slot(&binder->pids_with_dump, claim->pid) = 0;
}

static bool same_file(const struct claim *a, const struct claim *b)
{
	return a->file.status.st_dev == b->file.status.st_dev &&
	       a->file.status.st_ino == b->file.status.st_ino;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

// Processes in different containers can have the same pid, and so name their dumps alike. The one
// at hand is taken for that of the process that mapped its dump nearest to the first record.
static const struct claim *likeliest_writer(const struct claim *first, const struct jitdump *dump)
{
	const struct claim *best = NULL;
	for (const struct claim *claim = first; claim; claim = claim->next)
		if (claim->time_ns && same_file(claim, first) &&
		    (!best || distance(claim->time_ns, dump->first_time) <
		                      distance(best->time_ns, dump->first_time)))
			best = claim;
	return best;
}

// Decides which process wrote the file, among this claim and all later claims on it.
static void read_dump(struct binder *binder, struct claim *first)
{
	struct event_sink *sink = binder->data->sink;
	struct input_file file;
	if (!open_file(sink, first->file.path, true, &file))
		return;
	CLEANUP(jitdump_deinit) struct jitdump dump;
	struct error *err = jitdump_init(&dump, &file);
	if (err) {
		sink_warn_error(sink, err);
		input_file_deinit(&file);
		return;
	}
	const struct claim *writer = likeliest_writer(first, &dump);
	for (struct claim *claim = first; claim; claim = claim->next) {
		if (!same_file(claim, first))
			continue;
		claim->is_done = true;
		if (claim == writer || !writer || (!claim->time_ns && !claim->is_guess))
			bind_dump(binder, &dump, claim);
		else if (!claim->is_guess && claim->pid != writer->pid)
			sink_warn(sink,
			          "%s: taken for process %" PRIu32 "'s; process %" PRIu32
			          " wrote another file of that name, which is missing",
			          file.name, writer->pid, claim->pid);
	}
	sink->keep_file(sink, &file);
}

static void read_dumps(struct binder *binder)
{
	CLEANUP(id_map_deinit) struct id_map latest_by_inode = {0};
	vec_each(claim, &binder->claims) {
		uint32_t *latest = id_map_slot(&latest_by_inode, claim->file.status.st_ino);
		if (*latest != NO_ID)
			binder->claims.items[*latest].next = claim;
		*latest = (uint32_t)(claim - binder->claims.items);
	}
	vec_each(claim, &binder->claims)
		if (!claim->is_done)
			read_dump(binder, claim);
}

static void claim_announced_dumps(struct binder *binder)
{
	struct perf_data *data = binder->data;
	const struct perf_mention *first_missing = NULL;
	size_t missing = 0;
	vec_each(marker, &data->dumps) {
		if (!is_first_mention(binder, marker->pid, marker->path))
			continue;
		struct claim claim = {.file = jit_search_find(&binder->search, marker->path),
		                      .pid = marker->pid,
		                      .time_ns = marker->time_ns};
		if (claim.file.path)
			vec_push(&binder->claims, claim);
		else if (process_of(data, marker->pid)->is_sampled && !missing++)
			first_missing = marker;
	}
	if (!first_missing)
		return;
	AUTO_FREE char *others = xasprintf(" (nor were %zu more)", missing - 1);
	sink_warn(data->sink,
	          "%s: process %" PRIu32 " wrote the jitdump %s, which was not found%s; put it "
	          "beside the input or name its directory with --jit-dir",
	          data->name, first_missing->pid, first_missing->path, missing > 1 ? others : "");
}

// perf inject removes the dump's mapping, but writes its objects beside the dump.
static void claim_injected_dumps(struct binder *binder)
{
	vec_each(object, &binder->data->injected) {
		AUTO_FREE char *path =
			xasprintf("%.*sjit-%" PRIu32 ".dump",
		                  (int)(path_base_name(object->path) - object->path), object->path,
		                  jit_file_name_parse(object->path).pid);
		if (!is_first_mention(binder, object->pid, path))
			continue;
		struct claim claim = {.file = jit_search_find(&binder->search, path),
		                      .pid = object->pid};
		if (claim.file.path)
			vec_push(&binder->claims, claim);
	}
}

// Some runtimes announce nothing, and a recording that starts late may miss it.
static void claim_dumps_by_name(struct binder *binder)
{
	vec_each(file, &binder->search.listed) {
		uint32_t pid = file->name.pid;
		if (file->name.kind == JIT_FILE_DUMP && process_of(binder->data, pid) &&
		    is_first_mention(binder, pid, file->path) &&
		    jit_search_accept(&binder->search, file))
			vec_push(&binder->claims,
			         (struct claim){.file = *file, .pid = pid, .is_guess = true});
	}
}

static void read_map(struct binder *binder, const char *path, uint32_t pid)
{
	struct input_file file;
	if (!open_file(binder->data->sink, path, false, &file))
		return;
	perf_map_emit(&file, &(struct perf_map_binding){.pid = pid, .arch = binder->data->arch},
	              binder->data->sink);
	*id_map_slot(&binder->pids_with_map, pid) = 0;
}

// Old perf maps stay in /tmp and pids are reused, so a map may be an earlier process's.
static bool is_stale(const struct binder *binder, const struct jit_file *file)
{
	const struct perf_data *data = binder->data;
	uint64_t start_ns = process_of(data, file->name.pid)->start_ns;
	uint64_t started = (start_ns + data->clock.epoch_ns) / NS_PER_SECOND;
	if (file->is_users_choice || !start_ns || !data->clock.epoch_ns ||
	    (uint64_t)file->status.st_mtime + 2 >= started)
		return false;
	sink_warn(data->sink, "%s: ignored, since it is older than the process with that pid",
	          file->path);
	return true;
}

// A process in a pid namespace names its map as it named its dump.
static void read_maps_of_containers(struct binder *binder)
{
	vec_each(claim, &binder->claims) {
		const char *dump_path = claim->file.path;
		if (claim->file.name.pid == claim->pid || !claim->time_ns ||
		    !has_pid(&binder->pids_with_dump, claim->pid))
			continue;
		struct jit_file map = claim->file;
		map.path = arena_printf(&binder->search.arena, "%.*sperf-%" PRIu32 ".map",
		                        (int)(path_base_name(dump_path) - dump_path), dump_path,
		                        map.name.pid);
		if (!is_first_mention(binder, claim->pid, map.path) ||
		    !jit_search_accept(&binder->search, &map))
			continue;
		read_map(binder, map.path, claim->pid);
		// So it is not the map of whatever has that pid outside.
		*seen_slot(binder, map.name.pid, map.path) = 0;
	}
}

static void read_maps_by_name(struct binder *binder)
{
	vec_each(file, &binder->search.listed) {
		uint32_t pid = file->name.pid;
		if (file->name.kind == JIT_FILE_MAP && process_of(binder->data, pid) &&
		    !has_pid(&binder->pids_with_map, pid) &&
		    jit_search_accept(&binder->search, file) &&
		    is_first_mention(binder, pid, file->path) && !is_stale(binder, file))
			read_map(binder, file->path, pid);
	}
}

// With no dump to tie them together, only the user knows which process was pid 1 in its container.
static void hint_at_unbound_file(const struct binder *binder)
{
	const struct perf_data *data = binder->data;
	if (binder->pids_with_dump.count || binder->pids_with_map.count || data->injected.count)
		return;
	const struct perf_process *jit = NULL;
	vec_each(process, &data->processes)
		if (!jit && process->is_sampled && process->has_jit_memory)
			jit = process;
	vec_each(file, &binder->search.listed) {
		if (!jit || !file->is_users_choice || process_of(data, file->name.pid))
			continue;
		sink_warn(data->sink,
		          "%s: not used, since the recording has no process %" PRIu32
		          "; if process %" PRIu32
		          " wrote it inside a container, put that number in its name",
		          file->path, file->name.pid, jit->pid);
		return;
	}
}

static void binder_deinit(struct binder *binder)
{
	jit_search_deinit(&binder->search);
	vec_deinit(&binder->claims);
	string_map_deinit(&binder->seen);
	id_map_deinit(&binder->pids_with_dump);
	id_map_deinit(&binder->pids_with_map);
}

void jit_files_read(struct perf_data *data, const char *directory,
                    const struct open_options *options)
{
	CLEANUP(binder_deinit) struct binder binder = {.data = data};
	jit_search_init(&binder.search, directory, options, data->sink);
	claim_announced_dumps(&binder);
	claim_injected_dumps(&binder);
	claim_dumps_by_name(&binder);
	read_dumps(&binder);
	jit_files_read_injected(data, &binder.search, &binder.pids_with_dump);
	read_maps_of_containers(&binder);
	read_maps_by_name(&binder);
	hint_at_unbound_file(&binder);
}
