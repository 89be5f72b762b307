#include "formats/listing/printouts/printed_data.h"

#include "base/containers/sort.h"

enum {
	MAX_ROWS_TO_JUMP = 8, // From the row that takes a table's address.
	MAX_CASES = 1 << 16, // Of one function. Any number of jumps can share a table.
};

struct linker {
	struct printed_data *first, *end;
	struct string_map data_of_label;
	struct id_map data_at;
	const struct string_map *row_of_label;
	struct listing_block *block;
};

// `end` if there is none.
static struct printed_data *find_data(const struct linker *linker, const struct data_use *use)
{
	uint32_t index =
		use->label ? string_map_get(&linker->data_of_label, use->label, strlen(use->label))
			   : id_map_get(&linker->data_at, use->address);
	return index == NO_ID ? linker->end : linker->first + index;
}

// Returns the item after those that it read, or NULL if they hold too few bytes.
static const struct printed_data *
read_bytes(const struct linker *linker, const struct printed_data *data, uint8_t *out, size_t size)
{
	for (size_t done = 0; done < size; done += data++->size) {
		if (data == linker->end || !data->size)
			return NULL;
		memcpy(out + done, data->bytes, MIN_OF(data->size, size - done));
	}
	return data;
}

static void add_constant(const struct linker *linker, const struct data_use *use,
                         struct arena *arena)
{
	uint8_t bytes[UINT8_MAX];
	if (!read_bytes(linker, find_data(linker, use), bytes, use->loaded_bytes))
		return;
	AUTO_BUFFER struct buffer hex = {0};
	for (size_t i = 0; i < use->loaded_bytes; i++)
		buffer_printf(&hex, "%02x", bytes[i]);
	vec_push(&linker->block->constants,
	         (struct loaded_constant){use->row, arena_strdup(arena, hex.data)});
}

// Reads an entry, which is a label or an address, and moves past it. NO_ID if it leads to no row.
static uint32_t next_case(const struct linker *linker, const struct printed_data **data)
{
	const char *label = (*data)->destination;
	if (label) {
		++*data;
		return string_map_get(linker->row_of_label, label, strlen(label));
	}
	uint64_t address;
	if (!(*data)->address ||
	    !(*data = read_bytes(linker, *data, (uint8_t *)&address, sizeof(address))))
		return NO_ID;
	const struct block_row *rows = linker->block->rows.items;
	size_t count = linker->block->rows.count;
	size_t row = COUNT_LEADING(i, count, rows[i].address < address);
	return row < count && rows[row].address == address ? (uint32_t)row : NO_ID;
}

// A table ends where other data begins. One of labels must lead to rows throughout.
static void add_cases(const struct linker *linker, const struct data_use *use)
{
	struct listing_block *block = linker->block;
	uint32_t jump = use->row,
		 last = (uint32_t)MIN_OF(block->rows.count - 1, use->row + MAX_ROWS_TO_JUMP);
	while (jump < last && block->rows.items[jump].flow == FLOW_NEXT)
		jump++;
	const struct block_row *row = &block->rows.items[jump];
	size_t before = block->cases.count;
	// A fragment may lack a part of the table.
	if (block->is_fragment || before > MAX_CASES || row->flow != FLOW_JUMP ||
	    row->has_destination || row->row.jump_row != NO_ID ||
	    (before && vec_last(&block->cases)->jump == jump))
		return;
	const struct printed_data *table = find_data(linker, use), *data = table;
	while (data != linker->end && (data == table || !(data->label || data->is_referred_to))) {
		bool is_label = data->destination;
		uint32_t destination = next_case(linker, &data);
		if (destination == NO_ID) {
			block->cases.count = is_label ? before : block->cases.count;
			return;
		}
		vec_push(&block->cases, (struct switch_case){jump, destination});
	}
}

void printed_data_link(struct printed_function *function, const data_uses *uses,
                       const struct string_map *row_of_label, struct listing_block *block,
                       struct arena *arena)
{
	if (!function->data.count)
		return;
	struct linker linker = {function->data.items, function->data.items + function->data.count,
	                        .row_of_label = row_of_label, .block = block};
	vec_each(data, &function->data) {
		uint32_t index = (uint32_t)(data - linker.first);
		if (data->label)
			*string_map_slot(&linker.data_of_label, data->label, strlen(data->label)) =
				index;
		else if (data->address)
			*id_map_slot(&linker.data_at, data->address) = index;
	}
	vec_each(use, uses)
		if (find_data(&linker, use) != linker.end)
			find_data(&linker, use)->is_referred_to = true;
	vec_each(use, uses) {
		if (use->loaded_bytes)
			add_constant(&linker, use, arena);
		else
			add_cases(&linker, use);
	}
	string_map_deinit(&linker.data_of_label);
	id_map_deinit(&linker.data_at);
}
