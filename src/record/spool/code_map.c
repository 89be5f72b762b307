#include "record/spool/code_map.h"

#include "model/events.h"

#include <unistd.h>

// A larger entry describes a region rather than a routine, and would need a link for each page.
#define MAX_CODE_SIZE (16u << 20)

void code_map_add(struct code_map *map, struct mapped_code code, size_t symbol_length)
{
	if (!code.size || code.size > MAX_CODE_SIZE || code.address > UINT64_MAX - code.size)
		return;
	code.id = (uint32_t)map->entries.count;
	code.symbol = arena_strndup(&map->symbols, code.symbol, symbol_length);
	vec_push(&map->entries, code);
	uint64_t last_page = (code.address + code.size - 1) / MEMORY_PAGE;
	for (uint64_t page = code.address / MEMORY_PAGE; page <= last_page; page++) {
		uint32_t *first = id_map_slot(&map->first_link_by_page, page);
		vec_push(&map->links, (struct code_map_link){code.id, *first});
		*first = (uint32_t)map->links.count - 1;
	}
}

const struct mapped_code *code_map_find(const struct code_map *map, uint64_t address)
{
	const struct mapped_code *from_perf_map = NULL;
	for (uint32_t link = id_map_get(&map->first_link_by_page, address / MEMORY_PAGE);
	     link != NO_ID; link = map->links.items[link].next) {
		const struct mapped_code *code = &map->entries.items[map->links.items[link].entry];
		if (address - code->address >= code->size)
			continue;
		if (!code->is_from_perf_map)
			return code;
		from_perf_map = from_perf_map ?: code;
	}
	return from_perf_map;
}

size_t code_map_read(const struct code_map *map, uint64_t address, void *out, size_t size)
{
	const struct mapped_code *code = code_map_find(map, address);
	if (!code || !code->dump_offset)
		return 0;
	uint64_t skipped = address - code->address;
	ssize_t got = pread(code->dump_fd, out, MIN_OF(size, code->size - skipped),
	                    (off_t)(code->dump_offset + skipped));
	return got > 0 ? (size_t)got : 0;
}

void code_map_deinit(struct code_map *map)
{
	vec_deinit(&map->entries);
	id_map_deinit(&map->first_link_by_page);
	vec_deinit(&map->links);
	arena_deinit(&map->symbols);
}
