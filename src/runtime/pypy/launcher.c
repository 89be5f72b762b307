// Turns PyPy's log into a perf map as it grows. The lines come from assemble_loop and
// assemble_bridge in rpython/jit/backend/x86/assembler.py, and were observed on PyPy 7.3:
//
//   Loop 1 (DESCRIPTION) has address 0x7f7b to 0x7f80 (bootstrap 0x7ff0)
//   bridge out of Guard 0x7f18 has address 0x7f10 to 0x7fb0
//
// Indented lines follow each, with the addresses of its entry and its end. A bridge has no
// description, but the section "{jit-tracing" before it has one for each bytecode that was traced.
#include "base/text.h"
#include "model/known_settings.h"
#include "record/adapter/adapter.h"
#include "runtime/pypy/preload/protocol.h"
#include "runtime/pypy/pypy.h"

#include <inttypes.h>
#include <stdio.h>

// For each pid, how many bytes of its log have been turned into entries.
struct logs {
	struct id_map read_sizes;
};

// The address in a line of the form "LABEL: 0x...", or 0.
static uint64_t labelled_address(const char *line, const char *label)
{
	line += strspn(line, " ");
	return starts_with(line, label) ? strtoull(line + strlen(label), NULL, 16) : 0;
}

// `start` describes the first bytecode of the latest trace, or is NULL.
static char *describe(const char *line, const char *start)
{
	if (starts_with(line, "bridge out of Guard "))
		return xasprintf(PYPY_BRIDGE_MARK "%s", start ?: "(bridge)");
	const char *open = starts_with(line, "Loop ") ? strchr(line, '(') : NULL;
	const char *close = open ? strstr(open, ") has address ") : NULL;
	if (!close)
		return NULL;
	return close == open + 1 ? xstrdup("(entry)")
	                         : xstrndup(open + 1, (size_t)(close - open - 1));
}

// Returns the position after the last whole trace.
static long convert(FILE *log, FILE *map)
{
	AUTO_FREE char *line = NULL;
	AUTO_FREE char *description = NULL;
	AUTO_FREE char *start = NULL;
	uint64_t entry = 0;
	long done = ftell(log);
	for (size_t capacity = 0; getline(&line, &capacity, log) > 0 && ends_with(line, "\n");) {
		if (ends_with(line, "] {jit-tracing\n")) {
			free(start);
			start = NULL;
		} else if (!start && strstr(line, "~#")) {
			start = xstrndup(line, strlen(line) - 1);
		}
		if (*line != ' ') {
			free(description);
			description = describe(line, start);
			entry = 0;
		}
		entry = entry ?: labelled_address(line, "function:") ?: labelled_address(line, "jump target:");
		uint64_t end = labelled_address(line, "end:");
		if (!description || !entry || end <= entry)
			continue;
		fprintf(map, "%" PRIx64 " %" PRIx64 " " PYPY_SYMBOL_PREFIX "%s\n", entry,
		        end - entry, description);
		done = ftell(log);
	}
	return done;
}

static void poll(struct runtime_context *runtime, const struct process *process)
{
	struct logs *logs = runtime->state;
	int pid = process->identity.inner_pid;
	AUTO_FREE char *log_path = xasprintf("%s/" PYPY_LOG_NAME, runtime->directory, pid);
	FILE *log = process->samples ? fopen(log_path, "re") : NULL;
	if (!log)
		return;
	AUTO_FREE char *map_path = xasprintf("%s/pypy-%d.map", runtime->directory, pid);
	uint32_t *read_size = id_map_slot(&logs->read_sizes, (uint32_t)process->pid);
	uint32_t before = *read_size == NO_ID ? 0 : *read_size;
	FILE *map = fopen(map_path, before ? "ae" : "we");
	if (map) {
		fseek(log, before, SEEK_SET);
		*read_size = (uint32_t)convert(log, map);
		fclose(map);
		if (*read_size != before)
			jit_copies_follow(runtime->files, process, map_path, false);
	}
	fclose(log);
}

static void leave(struct runtime_context *runtime, const struct process *process)
{
	struct logs *logs = runtime->state;
	if (id_map_get(&logs->read_sizes, (uint32_t)process->pid) != NO_ID)
		*id_map_slot(&logs->read_sizes, (uint32_t)process->pid) = NO_ID;
}

static void deinit(struct runtime_context *runtime)
{
	struct logs *logs = runtime->state;
	id_map_deinit(&logs->read_sizes);
}

const struct runtime_adapter pypy_adapter = {
	.own_files = PATTERNS("libpypy*.so"),
	.naming_advice = "a PyPy process logged no traces, so they have no names; start it under "
			 "`jitscope record`, without PYPYLOG, and let it exit normally",
	.state_size = sizeof(struct logs),
	.poll = poll,
	.leave = leave,
	.deinit = deinit,
};
