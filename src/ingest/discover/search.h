// Where a recording's jitdumps and perf maps may lie, and whether to trust what is there.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "formats/jit/file_name.h"
#include "ingest/open.h"
#include "model/events.h"

#include <sys/stat.h>

struct jit_place {
	const char *directory;
	bool is_users_choice; // Beside the input, or --jit-dir: whoever owns a file there is
	                      // trusted.
};

struct jit_file {
	const char *path; // NULL if none was found.
	struct jit_file_name name;
	bool is_users_choice;
	struct stat status; // Set by jit_search_accept.
};

struct jit_search {
	struct event_sink *sink;
	const char *symfs;
	struct arena arena;
	VEC(struct jit_place) near; // Tried before the path that the recording gives.
	// The dumps and maps in those, then in the runtimes' usual directories.
	VEC(struct jit_file) listed;
};

// `directory` holds the input, or is NULL.
void jit_search_init(struct jit_search *search, const char *directory,
                     const struct open_options *options, struct event_sink *sink);
// Checks that the file is there and may be read. Warns if it is there and may not.
bool jit_search_accept(struct jit_search *search, struct jit_file *file);
// For a file that the recording names by the path that it had.
struct jit_file jit_search_find(struct jit_search *search, const char *recorded_path);
void jit_search_deinit(struct jit_search *search);
