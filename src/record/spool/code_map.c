#include "record/spool/code_map.h"

#include "model/events.h"

#include <unistd.h>

// A larger entry describes a region rather than a routine, and would need a piece in each page.
#define MAX_CODE_SIZE (16u << 20)

// The part of an entry that lies in one page. A page can hold hundreds of stubs, and is searched
// for every sample, so its pieces are small and lie together.
struct code_piece {
	uint16_t start, size;
	uint32_t entry;
};

struct code_page {
	VEC(struct code_piece) pieces; // In order of arrival.
};

static struct code_page *page_at(struct code_map *map, uint64_t number)
{
	uint32_t *index = id_map_slot(&map->page_by_number, number);
	if (*index == NO_ID) {
		*index = (uint32_t)map->pages.count;
		vec_push(&map->pages, (struct code_page){0});
	}
	return &map->pages.items[*index];
}

void code_map_add(struct code_map *map, struct mapped_code code, size_t symbol_length)
{
	if (!code.size || code.size > MAX_CODE_SIZE || code.address > UINT64_MAX - code.size)
		return;
	code.id = (uint32_t)map->entries.count;
	code.symbol = arena_strndup(&map->symbols, code.symbol, symbol_length);
	vec_push(&map->entries, code);
	for (uint64_t done = 0, size; done < code.size; done += size) {
		uint64_t start = (code.address + done) % MEMORY_PAGE;
		size = MIN_OF(code.size - done, MEMORY_PAGE - start);
		struct code_page *page = page_at(map, (code.address + done) / MEMORY_PAGE);
		vec_push(&page->pieces,
		         (struct code_piece){(uint16_t)start, (uint16_t)size, code.id});
	}
}

const struct mapped_code *code_map_find(const struct code_map *map, uint64_t address)
{
	uint32_t index = id_map_get(&map->page_by_number, address / MEMORY_PAGE);
	if (index == NO_ID)
		return NULL;
	const struct code_page *page = &map->pages.items[index];
	const struct mapped_code *from_perf_map = NULL;
	for (size_t i = page->pieces.count; i--;) {
		struct code_piece piece = page->pieces.items[i];
		if (address % MEMORY_PAGE - piece.start >= piece.size)
			continue;
		const struct mapped_code *code = &map->entries.items[piece.entry];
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
	id_map_deinit(&map->page_by_number);
	vec_each(page, &map->pages)
		vec_deinit(&page->pieces);
	vec_deinit(&map->pages);
	arena_deinit(&map->symbols);
}
