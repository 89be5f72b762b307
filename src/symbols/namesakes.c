#include "symbols/namesakes.h"

#include "base/text.h"

enum {
	FILTER_BYTES_PER_FUNCTION = 4,
	RUST_HASH_LENGTH = 20, // "17h", 16 hex digits and "E".
};

static bool ends_in_rust_hash(const char *raw_name, size_t length)
{
	if (length <= RUST_HASH_LENGTH)
		return false;
	const char *hash = raw_name + length - RUST_HASH_LENGTH;
	return !memcmp(hash, "17h", 3) && starts_with(raw_name, "_ZN") &&
	       strspn(hash + 3, "0123456789abcdef") == 16;
}

bool has_rust_hash(const char *raw_name)
{
	return ends_in_rust_hash(raw_name, strlen(raw_name));
}

// A hash of the part of a name that is shown: all but a version, or Rust's hash.
static uint64_t stem_key(const char *raw_name)
{
	size_t length = (size_t)(strchrnul(raw_name, '@') - raw_name);
	return hash_bytes(raw_name,
	                  length - (ends_in_rust_hash(raw_name, length) ? RUST_HASH_LENGTH : 0));
}

void namesake_filter_init(struct namesake_filter *filter, size_t count)
{
	size_t bytes = MIN_OF((count + 1) * FILTER_BYTES_PER_FUNCTION, UINT32_MAX / 8);
	*filter = (struct namesake_filter){xcalloc(bytes, 1), xcalloc(bytes, 1), 8 * bytes,
	                                   xcalloc(count, sizeof(uint32_t))};
}

void namesake_filter_add(struct namesake_filter *filter, size_t number, const char *raw_name)
{
	uint32_t bit = (uint32_t)((stem_key(raw_name) >> 32) * filter->bits >> 32);
	filter->bit_by_function[number] = bit;
	filter->twice[bit / 8] |= filter->once[bit / 8] & 1 << bit % 8;
	filter->once[bit / 8] |= 1 << bit % 8;
}

bool namesake_filter_passes(const struct namesake_filter *filter, size_t number)
{
	uint32_t bit = filter->bit_by_function[number];
	return filter->twice[bit / 8] >> bit % 8 & 1;
}

void namesake_filter_deinit(struct namesake_filter *filter)
{
	free(filter->once);
	free(filter->twice);
	free(filter->bit_by_function);
}

static uint64_t origin_key(uint64_t stem, const struct namesake *function)
{
	return hash_mix(stem, hash_bytes(function->origin, strlen(function->origin)));
}

static uint32_t count_up(struct id_map *counts, uint64_t key)
{
	uint32_t *count = id_map_slot(counts, key);
	return *count = *count == NO_ID ? 1 : *count + 1;
}

// Fills `stems` with each function's stem, and flags the functions whose stem also occurs at
// another address. Of several aliases at one address, only one is flagged.
static void find_shared(const struct namesake *functions, size_t count, uint64_t *stems,
                        bool *is_shared)
{
	CLEANUP(id_map_deinit) struct id_map latest = {0};
	for (uint32_t i = 0; i < count; i++) {
		stems[i] = stem_key(functions[i].raw_name);
		uint32_t *before = id_map_slot(&latest, stems[i]);
		if (*before != NO_ID && functions[*before].address == functions[i].address)
			continue;
		if (*before != NO_ID)
			is_shared[*before] = is_shared[i] = true;
		*before = i;
	}
}

void namesakes_init(struct namesakes *namesakes, const struct namesake *functions, size_t count)
{
	*namesakes = (struct namesakes){0};
	AUTO_FREE uint64_t *stems = xcalloc(count, sizeof(*stems));
	AUTO_FREE bool *is_shared = xcalloc(count, sizeof(*is_shared));
	find_shared(functions, count, stems, is_shared);

	CLEANUP(id_map_deinit) struct id_map totals = {0};
	CLEANUP(id_map_deinit) struct id_map numbers = {0};
	for (size_t i = 0; i < count; i++)
		if (is_shared[i])
			count_up(&totals, origin_key(stems[i], &functions[i]));
	for (size_t i = 0; i < count; i++) {
		if (!is_shared[i])
			continue;
		uint64_t key = origin_key(stems[i], &functions[i]);
		const char *mark = functions[i].origin;
		if (id_map_get(&totals, key) > 1)
			mark = arena_printf(&namesakes->arena, "%s#%u", mark,
			                    count_up(&numbers, key));
		*id_map_slot(&namesakes->by_symbol, hash_mix(stems[i], functions[i].address)) =
			(uint32_t)namesakes->marks.count;
		vec_push(&namesakes->marks, *mark ? mark : NULL);
	}
}

void namesakes_deinit(struct namesakes *namesakes)
{
	id_map_deinit(&namesakes->by_symbol);
	vec_deinit(&namesakes->marks);
	arena_deinit(&namesakes->arena);
}

const char *namesakes_mark(const struct namesakes *namesakes, uint64_t address,
                           const char *raw_name)
{
	uint32_t id = id_map_get(&namesakes->by_symbol, hash_mix(stem_key(raw_name), address));
	return id == NO_ID ? NULL : namesakes->marks.items[id];
}
