// Hash maps from a number or a string to a table index. A zeroed map is empty.
//
// The `slot` functions find or insert in one step: a new slot holds NO_ID and the caller must
// store an index in it before the next call.
#pragma once

#include "base/containers/arena.h"

struct id_map {
	struct id_slot *slots;
	size_t count, capacity;
};

// NO_ID if absent.
uint32_t id_map_get(const struct id_map *map, uint64_t key);
uint32_t *id_map_slot(struct id_map *map, uint64_t key);
void id_map_deinit(struct id_map *map);

struct string_map {
	struct string_slot *slots;
	size_t count, capacity;
	struct arena keys;
};

// Keys are any bytes, and are copied.
uint32_t string_map_get(const struct string_map *map, const void *key, size_t size);
uint32_t *string_map_slot(struct string_map *map, const void *key, size_t size);
// The map's own copy of the text, one per distinct text. NULL gives NULL.
const char *string_map_intern(struct string_map *map, const char *text);
void string_map_deinit(struct string_map *map);

uint64_t hash_bytes(const void *data, size_t size);

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9ULL + value;
	hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15ULL;
	return hash ^ (hash >> 32);
}
