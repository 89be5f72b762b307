#include "base/containers/map.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct id_slot {
	uint64_t key;
	uint32_t value;
	bool used;
};

struct string_slot {
	const char *key;
	size_t size;
	uint32_t hash, value;
};

uint64_t hash_bytes(const void *data, size_t size)
{
	return size ? XXH3_64bits(data, size) : 0;
}

static bool is_crowded(size_t count, size_t capacity)
{
	return count * 3 >= capacity * 2;
}

static struct id_slot *id_probe(const struct id_map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, at = hash_mix(0, key) & mask;
	while (map->slots[at].used && map->slots[at].key != key)
		at = (at + 1) & mask;
	return &map->slots[at];
}

uint32_t id_map_get(const struct id_map *map, uint64_t key)
{
	const struct id_slot *slot = map->count ? id_probe(map, key) : NULL;
	return slot && slot->used ? slot->value : NO_ID;
}

uint32_t *id_map_slot(struct id_map *map, uint64_t key)
{
	if (is_crowded(map->count, map->capacity)) {
		struct id_map old = *map;
		map->capacity = old.capacity ? old.capacity * 2 : 16;
		map->slots = xcalloc_resident(map->capacity, sizeof(*map->slots));
		for (size_t i = 0; i < old.capacity; i++)
			if (old.slots[i].used)
				*id_probe(map, old.slots[i].key) = old.slots[i];
		free(old.slots);
	}
	struct id_slot *slot = id_probe(map, key);
	if (!slot->used) {
		*slot = (struct id_slot){.key = key, .value = NO_ID, .used = true};
		map->count++;
	}
	return &slot->value;
}

void id_map_deinit(struct id_map *map)
{
	free(map->slots);
	*map = (struct id_map){0};
}

static struct string_slot *string_probe(const struct string_map *map, const void *key, size_t size,
                                        uint32_t hash)
{
	size_t mask = map->capacity - 1;
	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct string_slot *slot = &map->slots[at];
		if (!slot->key || (slot->hash == hash && slot->size == size &&
		                   (!size || !memcmp(slot->key, key, size))))
			return slot;
	}
}

uint32_t string_map_get(const struct string_map *map, const void *key, size_t size)
{
	if (!map->count)
		return NO_ID;
	const struct string_slot *slot =
		string_probe(map, key, size, (uint32_t)hash_bytes(key, size));
	return slot->key ? slot->value : NO_ID;
}

static struct string_slot *string_insert(struct string_map *map, const void *key, size_t size)
{
	if (is_crowded(map->count, map->capacity)) {
		struct string_slot *old = map->slots;
		size_t old_capacity = map->capacity;
		map->capacity = old_capacity ? old_capacity * 2 : 16;
		map->slots = xcalloc_resident(map->capacity, sizeof(*map->slots));
		for (size_t i = 0; i < old_capacity; i++)
			if (old[i].key)
				*string_probe(map, old[i].key, old[i].size, old[i].hash) = old[i];
		free(old);
	}
	uint32_t hash = (uint32_t)hash_bytes(key, size);
	struct string_slot *slot = string_probe(map, key, size, hash);
	if (!slot->key) {
		*slot = (struct string_slot){arena_strndup(&map->keys, key, size), size, hash,
		                             NO_ID};
		map->count++;
	}
	return slot;
}

uint32_t *string_map_slot(struct string_map *map, const void *key, size_t size)
{
	return &string_insert(map, key, size)->value;
}

const char *string_map_intern(struct string_map *map, const char *text)
{
	return text ? string_insert(map, text, strlen(text))->key : NULL;
}

void string_map_deinit(struct string_map *map)
{
	free(map->slots);
	arena_deinit(&map->keys);
	*map = (struct string_map){0};
}
