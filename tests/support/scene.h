// Plays timed events into an ingest, as a reader would, and asks the resulting profile about them.
#pragma once

#include "ingest/ingest.h"

enum {
	SCENE_PID = 10
};

struct scene {
	struct ingest *ingest;
	struct event_sink *sink;
	struct profile *profile; // After scene_finish.
	enum arch arch;
	uint32_t pid; // Of the events that follow.
	int64_t code_index; // The next load's.
};

// Bytes from a string literal, and how many.
#define CODE(literal) (const uint8_t *)(literal), sizeof(literal) - 1
// Return addresses, innermost first, and how many.
#define CALLERS(...) \
	(const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

// With one sampled event, which has stacks.
void scene_init(struct scene *scene, enum arch arch);
struct profile *scene_finish(struct scene *scene);
// Also checks that the functions' samples add up.
void scene_deinit(struct scene *scene);

// Symbols and bytes must outlive the scene. `bytes` may be NULL.
void scene_load(struct scene *scene, uint64_t time_ns, uint64_t address, const char *symbol,
                const uint8_t *bytes, size_t size);
void scene_map_line(struct scene *scene, uint64_t address, uint64_t size, const char *symbol);
void scene_mapping(struct scene *scene, uint64_t time_ns, uint64_t address, uint64_t size,
                   const char *path);
void scene_fork(struct scene *scene, uint64_t time_ns, uint32_t child);
void scene_exec(struct scene *scene, uint64_t time_ns);
// A reading of the whole page, which holds nothing but those bytes.
void scene_reading(struct scene *scene, uint64_t time_ns, uint64_t address, const uint8_t *bytes,
                   size_t size);
void scene_sample(struct scene *scene, uint64_t time_ns, uint64_t ip);
void scene_stack(struct scene *scene, uint64_t time_ns, uint64_t ip, const uint64_t *callers,
                 size_t count);

// NULL if it was not kept.
const struct function *scene_function(struct scene *scene, const char *name);
// These fail the test if there is no such compilation. `index` counts from 1.
const struct compilation *scene_compilation(struct scene *scene, const char *name, uint32_t index);
const struct code *scene_code(struct scene *scene, const char *name, uint32_t index);
// NULL if none is known at that offset.
const char *scene_target(struct scene *scene, const char *name, uint32_t offset);
// All of them, one to a line.
const char *scene_warnings(struct scene *scene);
