#include "runtime/dotnet/trace/version6.h"

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "formats/reading.h"

#include <inttypes.h>

#define SIGNATURE "Nettrace\0\0\0\0"

enum {
	VERSION = 6,
	DATE_AND_TICKS_BYTES = 24,
	BLOCK_SIZE_BITS = 24,
	BLOCK_IS_COMPRESSED = 1,
	NS_PER_SECOND = 1000 * 1000 * 1000,
};

enum block_kind {
	BLOCK_END = 0,
	BLOCK_TRACE = 1,
	BLOCK_EVENTS = 2,
	BLOCK_METADATA = 3,
	BLOCK_SEQUENCE_POINT = 4,
	BLOCK_STACKS = 5,
	BLOCK_THREADS = 6,
};

enum {
	HAS_METADATA_ID = 0x01,
	HAS_SEQUENCE = 0x02,
	HAS_THREAD = 0x04,
	HAS_STACK = 0x08,
	HAS_LABELS = 0x10,
	HAS_SIZE = 0x80,
};

enum thread_field {
	THREAD_NAME = 1,
	THREAD_PID = 2,
	THREAD_TID = 3,
	THREAD_PAIR = 4,
};

// Rows that events refer to by number. A later row replaces an earlier one of its number.
struct table {
	struct id_map index_by_number;
	VEC(struct cursor) rows;
};

struct event_header {
	uint64_t metadata, capture_thread, thread, stack, ticks, size;
	uint32_t sequence;
};

struct walk {
	trace_visitor *visit;
	void *context;
	struct trace_summary *summary;
	uint64_t ticks_per_second;
	uint32_t pid; // Of threads that name none.
	struct table metadata, threads, stacks;
	struct id_map sequence_by_thread;
};

static void table_put(struct table *table, uint64_t number, struct cursor row)
{
	uint32_t *index = id_map_slot(&table->index_by_number, number);
	if (*index == NO_ID) {
		*index = (uint32_t)table->rows.count;
		vec_push(&table->rows, row);
	}
	table->rows.items[*index] = row;
}

// An undefined row is empty.
static struct cursor table_get(const struct table *table, uint64_t number)
{
	uint32_t index = id_map_get(&table->index_by_number, number);
	return index == NO_ID ? (struct cursor){0} : table->rows.items[index];
}

static void table_deinit(struct table *table)
{
	id_map_deinit(&table->index_by_number);
	vec_deinit(&table->rows);
	*table = (struct table){0};
}

static struct cursor read_string(struct cursor *c)
{
	return cursor_slice(c, cursor_varint(c));
}

// Each row has its size, and then its number.
static bool read_rows(struct table *table, struct cursor block)
{
	while (cursor_left(&block)) {
		struct cursor row = cursor_slice(&block, cursor_u16(&block));
		uint64_t number = cursor_varint(&row);
		if (row.overrun)
			return false;
		table_put(table, number, row);
	}
	return !block.overrun;
}

static bool read_stacks(struct table *table, struct cursor block)
{
	uint64_t number = cursor_u32(&block);
	for (uint32_t count = cursor_u32(&block); count && !block.overrun; count--)
		table_put(table, number++, cursor_slice(&block, cursor_u32(&block)));
	return !block.overrun;
}

static void describe_thread(struct cursor row, struct trace_event *event)
{
	while (cursor_left(&row)) {
		uint8_t field = cursor_u8(&row);
		if (field == THREAD_PID)
			event->pid = (uint32_t)cursor_varint(&row);
		else if (field == THREAD_TID)
			event->tid = (uint32_t)cursor_varint(&row);
		else if (field == THREAD_NAME || field == THREAD_PAIR)
			read_string(&row);
		else
			return;
		if (field == THREAD_PAIR)
			read_string(&row);
	}
}

// It gives only the fields that differ from the header before it.
static void read_compressed_header(struct cursor *c, struct event_header *header)
{
	uint8_t flags = cursor_u8(c);
	if (flags & HAS_METADATA_ID)
		header->metadata = cursor_varint(c);
	header->sequence++;
	if (flags & HAS_SEQUENCE) {
		header->sequence += (uint32_t)cursor_varint(c);
		header->capture_thread = cursor_varint(c);
		cursor_varint(c); // The processor.
	}
	if (flags & HAS_THREAD)
		header->thread = cursor_varint(c);
	if (flags & HAS_STACK)
		header->stack = cursor_varint(c);
	header->ticks += cursor_varint(c);
	if (flags & HAS_LABELS)
		cursor_varint(c);
	if (flags & HAS_SIZE)
		header->size = cursor_varint(c);
}

static void read_plain_header(struct cursor *c, struct event_header *header)
{
	cursor_u32(c); // The size of the header and payload.
	header->metadata = cursor_u32(c) & INT32_MAX;
	header->sequence = cursor_u32(c);
	header->thread = cursor_u64(c);
	header->capture_thread = cursor_u64(c);
	cursor_u32(c); // The processor.
	header->stack = cursor_u32(c);
	header->ticks = cursor_u64(c);
	cursor_u32(c); // The labels.
	header->size = cursor_u32(c);
}

static void add_event(struct walk *walk, const struct event_header *header, struct cursor payload)
{
	// A lower number is no loss: collect-linux starts again from 1 in each block.
	uint32_t *last = id_map_slot(&walk->sequence_by_thread, header->capture_thread);
	if (*last != NO_ID && header->sequence > *last)
		walk->summary->lost += header->sequence - *last - 1;
	*last = MIN_OF(header->sequence, NO_ID - 1);

	struct trace_event event = {
		.pid = walk->pid,
		.time_ns = (uint64_t)((unsigned __int128)header->ticks * NS_PER_SECOND /
	                              walk->ticks_per_second),
		.stack = table_get(&walk->stacks, header->stack),
		.payload = payload,
	};
	struct cursor metadata = table_get(&walk->metadata, header->metadata);
	event.provider = read_string(&metadata);
	event.id = (uint32_t)cursor_varint(&metadata);
	event.name = read_string(&metadata);
	describe_thread(table_get(&walk->threads, header->thread), &event);
	if (metadata.overrun)
		walk->summary->malformed++;
	else
		walk->visit(walk->context, &event);
}

static bool read_events(struct walk *walk, struct cursor block)
{
	uint16_t header_size = cursor_u16(&block), flags = cursor_u16(&block);
	if (header_size < block.pos)
		return false;
	cursor_take(&block, header_size - block.pos);
	for (struct event_header header = {0}; cursor_left(&block);) {
		(flags & BLOCK_IS_COMPRESSED ? read_compressed_header : read_plain_header)(&block,
		                                                                           &header);
		struct cursor payload = cursor_slice(&block, header.size);
		if (!block.overrun)
			add_event(walk, &header, payload);
	}
	return !block.overrun;
}

// Readers are to pass over kinds of block that they do not know.
static bool read_block(struct walk *walk, uint32_t kind, struct cursor block)
{
	switch (kind) {
	case BLOCK_EVENTS:
		return read_events(walk, block);
	case BLOCK_METADATA:
		cursor_take(&block, cursor_u16(&block));
		return read_rows(&walk->metadata, block);
	case BLOCK_THREADS:
		return read_rows(&walk->threads, block);
	case BLOCK_STACKS:
		return read_stacks(&walk->stacks, block);
	case BLOCK_SEQUENCE_POINT:
		table_deinit(&walk->stacks);
		return true;
	default:
		return true;
	}
}

static uint32_t decimal(struct cursor text)
{
	uint32_t value = 0;
	while (cursor_left(&text))
		value = value * 10 + (uint32_t)(cursor_u8(&text) - '0');
	return value;
}

static struct error *read_header(struct walk *walk, const char *name, struct cursor *c)
{
	cursor_take(c, sizeof(SIGNATURE) - 1);
	uint32_t version = cursor_u32(c);
	if (!c->overrun && version != VERSION)
		return error_new("%s: is nettrace version %u, and only 4 to 6 can be read", name,
		                 version);
	cursor_u32(c); // Later minor versions are compatible.
	uint32_t word = cursor_u32(c);
	struct cursor block = cursor_slice(c, word % (1 << BLOCK_SIZE_BITS));
	cursor_take(&block, DATE_AND_TICKS_BYTES);
	walk->ticks_per_second = cursor_u64(&block);
	uint32_t pointer_size = cursor_u32(&block);
	for (uint32_t count = cursor_u32(&block); count && !block.overrun; count--) {
		struct cursor key = read_string(&block), value = read_string(&block);
		if (cursor_is_text(key, "ProcessId"))
			walk->pid = decimal(value);
	}
	if (block.overrun || word >> BLOCK_SIZE_BITS != BLOCK_TRACE || !walk->ticks_per_second)
		return error_new("%s, byte %zu: the nettrace header is %s", name, c->pos,
		                 c->overrun ? "cut short" : "damaged");
	if (pointer_size != sizeof(uint64_t))
		return error_new("%s: is not from a 64-bit machine", name);
	return NULL;
}

static void walk_deinit(struct walk *walk)
{
	table_deinit(&walk->metadata);
	table_deinit(&walk->threads);
	table_deinit(&walk->stacks);
	id_map_deinit(&walk->sequence_by_thread);
}

bool trace6_recognise(const struct input_file *file)
{
	return file->size >= sizeof(SIGNATURE) - 1 &&
	       !memcmp(file->data, SIGNATURE, sizeof(SIGNATURE) - 1);
}

struct error *trace6_walk(const struct input_file *file, trace_visitor *visit, void *context,
                          struct trace_summary *summary)
{
	*summary = (struct trace_summary){0};
	CLEANUP(walk_deinit) struct walk walk = {visit, context, summary};
	struct cursor c = {file->data, file->size};
	TRY(read_header(&walk, file->name, &c));
	for (struct file_pass pass = {0};;) {
		size_t start = c.pos;
		file_pass_advance(&pass, file, start);
		uint32_t word = cursor_u32(&c), size = word % (1 << BLOCK_SIZE_BITS);
		if (!c.overrun && word >> BLOCK_SIZE_BITS == BLOCK_END)
			return NULL;
		// The whole events of a block that was cut are worth having.
		struct cursor rest = c, block = cursor_slice(&rest, MIN_OF(size, cursor_left(&c)));
		cursor_take(&c, size);
		if (!read_block(&walk, word >> BLOCK_SIZE_BITS, block) || c.overrun) {
			summary->is_cut = c.overrun;
			summary->stopped_at = c.overrun ? file->size : start;
			return NULL;
		}
	}
}

char *trace6_warning(const char *name, const struct trace_summary *summary)
{
	if (summary->stopped_at)
		return xasprintf("%s, byte %zu: %s", name, summary->stopped_at,
		                 summary->is_cut ? "is cut short; the last events are missing"
		                                 : "damaged block; the rest is left out");
	if (summary->lost || summary->malformed)
		return xasprintf("%s: events are missing: %" PRIu64
		                 " dropped while recording, %" PRIu64 " damaged",
		                 name, summary->lost, summary->malformed);
	return NULL;
}
