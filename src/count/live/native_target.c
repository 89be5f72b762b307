#include "count/live/native_target.h"

#include "base/clock.h"
#include "base/containers/map.h"
#include "model/names/mapping_path.h"
#include "model/names/symbol_name.h"
#include "record/adapter/adapter.h"
#include "record/process/proc.h"
#include "symbols/native_file.h"

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define LOADER_PATIENCE_NS (500 * NS_PER_MS)

struct matches {
	uint64_t address;
	unsigned count;
};

struct search {
	pid_t pid;
	const char *pattern;
	const char *last_word; // The pattern's last word, which name mangling leaves intact.
	char *executable;
	struct id_map seen_mappings;
	struct matches exact, partial;
	// These describe the mapping that is being searched.
	const struct proc_mapping *mapping;
	uint64_t file_address;
};

// The file's own address for the mapping's start goes to *file_address.
static struct native_file *open_mapped(pid_t pid, const struct proc_mapping *mapping,
                                       uint64_t *file_address)
{
	if (mapping->path[0] != '/' || mapping_is_anonymous(mapping->path))
		return NULL;
	AUTO_FREE char *alias = xasprintf("/proc/%d/root%s", proc_live_thread(pid), mapping->path);
	struct native_request request = {.path = mapping->path, .alias = alias, .trust_path = true};
	struct native_file *file = NULL;
	error_destroy(native_file_open(&request, &file));
	if (file && native_file_code_mapping_address(file, mapping->file_offset,
	                                             mapping->end - mapping->start, file_address))
		return file;
	native_file_destroy(file);
	return NULL;
}

static void add_match(struct matches *matches, uint64_t address)
{
	matches->count += address != matches->address;
	matches->address = address;
}

static void consider_symbol(const struct native_symbol *symbol, void *context)
{
	struct search *search = context;
	const struct proc_mapping *mapping = search->mapping;
	uint64_t offset = symbol->address - search->file_address;
	if (offset >= mapping->end - mapping->start ||
	    !strcasestr(symbol->raw_name, search->last_word) ||
	    (strstr(symbol->raw_name, ".cold") && !strstr(search->pattern, ".cold")))
		return;
	CLEANUP(arena_deinit) struct arena arena = {0};
	const char *full = demangle(symbol->raw_name, &arena);
	const char *name = symbol_name_native(full, NULL, &arena).function.name;
	if (!strcmp(name, search->pattern) || !strcmp(full, search->pattern) ||
	    !strcmp(symbol->raw_name, search->pattern))
		add_match(&search->exact, mapping->start + offset);
	else if (same_text(mapping->path, search->executable) && strcasestr(full, search->pattern))
		add_match(&search->partial, mapping->start + offset);
}

static void search_mapping(const struct proc_mapping *mapping, void *context)
{
	struct search *search = context;
	uint32_t *seen =
		id_map_slot(&search->seen_mappings, hash_mix(mapping->start, mapping->end));
	bool is_new = *seen == NO_ID;
	*seen = 0;
	// The executable is mapped lowest, and the first file to have the name is the one meant.
	if (!is_new || search->exact.count)
		return;
	struct native_file *file = open_mapped(search->pid, mapping, &search->file_address);
	search->mapping = mapping;
	if (file)
		native_file_each_function(file, consider_symbol, search);
	native_file_destroy(file);
}

static uint64_t loader_base(pid_t pid)
{
	AUTO_BUFFER struct buffer vector = {0};
	proc_read(&vector, "/proc/%d/auxv", pid);
	for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= vector.size; at += sizeof(Elf64_auxv_t)) {
		Elf64_auxv_t entry;
		memcpy(&entry, vector.data + at, sizeof(entry));
		if (entry.a_type == AT_BASE)
			return entry.a_un.a_val;
	}
	return 0;
}

// Runs the process to its next system call's start or end, and returns where that is made. 0 if it
// ended, got a signal or made none for too long; it is then stopped or gone all the same.
static uint64_t run_to_system_call(pid_t pid)
{
	if (ptrace(PTRACE_SYSCALL, pid, 0L, 0L))
		return 0;
	siginfo_t info = {0};
	uint64_t deadline_ns = monotonic_ns() + LOADER_PATIENCE_NS;
	while (!waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT | WNOHANG) && !info.si_pid) {
		if (monotonic_ns() > deadline_ns)
			ptrace(PTRACE_INTERRUPT, pid, 0L, 0L);
		nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
	}
	if (info.si_code != CLD_TRAPPED || info.si_status >> 8)
		return 0;
	if (info.si_status != (SIGTRAP | 0x80)) {
		// Releasing the process drops the signal that stopped it, so it is sent again.
		kill(pid, info.si_status);
		return 0;
	}
	struct __ptrace_syscall_info call = {0};
	ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call);
	return call.instruction_pointer;
}

struct loader_code {
	uint64_t base, start, end;
};

static void find_loader_code(const struct proc_mapping *mapping, void *context)
{
	struct loader_code *loader = context;
	if (!loader->end && mapping->start >= loader->base)
		*loader = (struct loader_code){loader->base, mapping->start, mapping->end};
}

// The first system call from outside the loader shows that it has mapped all there is.
static void search_while_loading(struct search *search)
{
	struct loader_code loader = {loader_base(search->pid)};
	if (!loader.base || ptrace(PTRACE_SETOPTIONS, search->pid, 0L,
	                           (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)))
		return;
	proc_each_mapping(search->pid, find_loader_code, &loader);
	while (!search->exact.count) {
		uint64_t address = run_to_system_call(search->pid);
		if (address < loader.start || address >= loader.end)
			return;
		proc_each_mapping(search->pid, search_mapping, search);
	}
}

static uint64_t find_by_name(pid_t pid, const char *pattern, bool at_start, unsigned *matches)
{
	AUTO_FREE char *word = xstrndup(pattern, strcspn(pattern, "(<"));
	AUTO_FREE char *executable = proc_read_link("/proc/%d/exe", pid);
	const char *scope = strrchr(word, ':');
	struct search search = {pid, pattern, scope ? scope + 1 : word, executable};
	proc_each_mapping(pid, search_mapping, &search);
	// Once the loader is done, the executable may have run unseen.
	if (at_start && !search.exact.count && search.partial.count != 1)
		search_while_loading(&search);
	id_map_deinit(&search.seen_mappings);
	const struct matches *found = search.exact.count ? &search.exact : &search.partial;
	*matches = found->count;
	return found->count == 1 ? found->address : 0;
}

uint64_t native_target_at_start(pid_t pid, const char *pattern, unsigned *matches)
{
	return find_by_name(pid, pattern, true, matches);
}

uint64_t native_target_by_name(pid_t pid, const char *pattern)
{
	unsigned matches;
	return find_by_name(pid, pattern, false, &matches);
}

struct place {
	pid_t pid;
	const char *path;
	uint64_t file_address, address;
};

static void find_place(const struct proc_mapping *mapping, void *context)
{
	struct place *place = context;
	uint64_t first = 0;
	struct native_file *file = same_text(mapping->path, place->path)
	                                   ? open_mapped(place->pid, mapping, &first)
	                                   : NULL;
	if (file && place->file_address - first < mapping->end - mapping->start)
		place->address = mapping->start + (place->file_address - first);
	native_file_destroy(file);
}

uint64_t native_target_by_place(pid_t pid, const char *path, uint64_t file_address)
{
	struct place place = {pid, path, file_address};
	proc_each_mapping(pid, find_place, &place);
	return place.address;
}

static bool starts_a_runtime(const char *program)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++) {
		const struct runtime_program *known = runtime_table(*runtime, adapter)->programs;
		for (; known && known->name; known++)
			if (!strcmp(program, known->name))
				return true;
	}
	return false;
}

static void note_generated_code(const struct proc_mapping *mapping, void *context)
{
	bool *found = context;
	*found |= (mapping->path[0] == '/' && mapping_is_anonymous(mapping->path)) ||
	          starts_a_runtime(path_base_name(mapping->path));
}

bool process_has_jit(pid_t pid)
{
	AUTO_VEC struct pid_list family = {0};
	proc_family(pid, &family);
	bool found = false;
	vec_each(member, &family)
		proc_each_mapping(*member, note_generated_code, &found);
	return found;
}
