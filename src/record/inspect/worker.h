// The child process in which inspectors run, as the recorder sees it. Nothing here blocks.
#pragma once

#include "base/containers/buffer.h"
#include "record/inspect/inspector.h"
#include "record/spool/code_map.h"

#include <sys/types.h>

// The inspector for the code of that symbol, or NULL if it is not to be inspected.
typedef const struct inspector *inspector_choice(const char *symbol);

// A zeroed worker is stopped.
struct worker {
	pid_t pid;
	int socket;
	size_t known_entries; // Of the code map: those that it has been told of.
	struct buffer to_send, received;
};

enum answer_kind {
	ANSWER_PENDING,
	ANSWER_FACTS,
	ANSWER_NONE, // The code was unreadable, or the inspector does not know the runtime.
	ANSWER_WORKER_DIED,
};

struct answer {
	enum answer_kind kind;
	uint64_t cpu_ns; // What the worker spent on it.
	char warning[TARGET_WARNING_SIZE]; // Usually empty.
};

// False if the process cannot be read, or no child can be made.
bool worker_start(struct worker *worker, pid_t target_pid, const struct code_map *map,
                  inspector_choice *choose);
// Queues a request. Answers come in the same order.
void worker_ask(struct worker *worker, const struct code_map *map, uint32_t id);
// Sends as much of the queue as the worker has room for.
void worker_send(struct worker *worker);
// Sends what is queued, and takes the next answer. With ANSWER_FACTS, `facts` gets them as
// spool_facts_encode wrote them.
struct answer worker_poll(struct worker *worker, struct buffer *facts);
void worker_stop(struct worker *worker);
