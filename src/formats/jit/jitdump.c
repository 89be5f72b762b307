#include "formats/jit/jitdump.h"

#include "base/cursor.h"
#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/jit/jitdump_inline.h"
#include "formats/reading.h"

#include <inttypes.h>

#define MAGIC 0x4a695444u

enum {
	HEADER_SIZE = 40,
	PREFIX_SIZE = 16,
	LOAD_HEAD = 56,
	LOAD_ADDRESS_AT = 32,
	LINE_ENTRY_HEAD = 16,
	MAX_PADDING = 7,
	FLAG_TSC = 1,
	// V8 and LLVM add the size of an ELF header to line addresses, for an old perf's sake.
	LINE_BIAS = 0x40,
	// No writer has come near this id; a higher one is not a record.
	MAX_RECORD_ID = 0xffff,
};

enum record_id {
	RECORD_LOAD,
	RECORD_MOVE,
	RECORD_DEBUG_INFO,
	RECORD_CLOSE,
	RECORD_UNWINDING_INFO,
};

// A place between records at which reading can stop, and later go on with nothing remembered.
struct resting_place {
	size_t end, entry_count;
	bool has_unbiased_lines;
};

struct indexer {
	struct jitdump *dump;
	const struct input_file *file;
	// A line table is emptied once its load has come. That is usually the next record, so only
	// those that a later table overtakes are put away by their address.
	struct cursor latest_table;
	uint64_t latest_table_address;
	VEC(struct cursor) line_tables;
	struct id_map line_table_by_address;
	size_t unclaimed_tables; // Among those that were put away.
	struct resting_place rest;
	bool has_unbiased_lines;
	size_t skipped_bytes, first_damage, extra_headers;
};

bool jitdump_recognise(const uint8_t *data, size_t size)
{
	struct cursor in = {.data = data, .size = size};
	uint32_t magic = cursor_u32(&in);
	return magic == MAGIC || magic == __builtin_bswap32(MAGIC);
}

static struct cursor cursor_at(const struct indexer *indexer, size_t pos)
{
	return (struct cursor){.data = indexer->file->data,
	                       .size = indexer->file->size,
	                       .pos = pos,
	                       .big_endian = indexer->dump->big_endian};
}

static struct error *read_header(struct indexer *indexer, size_t *first_record)
{
	const struct input_file *file = indexer->file;
	struct jitdump *dump = indexer->dump;
	if (!jitdump_recognise(file->data, file->size))
		return error_new("%s: %s", file->name,
		                 file->size ? "not a jitdump" : "the jitdump is empty");
	dump->big_endian = file->data[0] == MAGIC >> 24;
	struct cursor in = cursor_at(indexer, sizeof(uint32_t));
	uint32_t version = cursor_u32(&in);
	*first_record = cursor_u32(&in);
	dump->arch = arch_from_elf_machine(cursor_u32(&in));
	cursor_u32(&in);
	dump->pid = cursor_u32(&in);
	cursor_u64(&in); // V8 writes the time of day here.
	dump->claims_tsc = cursor_u64(&in) & FLAG_TSC;
	if (in.overrun)
		return error_new("%s, byte %zu: the jitdump ends inside its header", file->name,
		                 file->size);
	// Mono once wrote the specification's revision, 2, for the same layout.
	if (version != 1 && version != 2)
		return error_new("%s, byte 4: jitdump version %" PRIu32 " is not supported",
		                 file->name, version);
	if (*first_record < HEADER_SIZE || *first_record > file->size)
		return error_new("%s, byte 8: impossible jitdump header size %zu", file->name,
		                 *first_record);
	return NULL;
}

static bool add_entry(struct jitdump *dump, struct jitdump_entry *entry, uint64_t size)
{
	if (size > UINT32_MAX || entry->address > UINT64_MAX - size)
		return false;
	entry->size = (uint32_t)size;
	if (!dump->entries.count || entry->time < dump->first_time)
		dump->first_time = entry->time;
	dump->last_time = MAX_OF(dump->last_time, entry->time);
	entry->symbol_copy = dump->symbols.size;
	vec_push(&dump->entries, *entry);
	buffer_append(&dump->symbols, entry->symbol, entry->symbol_length);
	return true;
}

// By address, since LLVM's JITLink writes all line tables first and then all loads.
static void claim_line_table(struct indexer *indexer, struct jitdump_entry *load)
{
	uint32_t id = id_map_get(&indexer->line_table_by_address, load->address);
	struct cursor *table =
		id < indexer->line_tables.count ? &indexer->line_tables.items[id] : NULL;
	indexer->unclaimed_tables -= table && table->data;
	if (indexer->latest_table.data && indexer->latest_table_address == load->address) {
		if (table)
			*table = (struct cursor){0};
		table = &indexer->latest_table;
	}
	if (!table)
		return;
	load->lines = table->data;
	load->lines_size = (uint32_t)table->size;
	table->pos = 0;
	load->has_inline_table = cursor_u32(table) == JITDUMP_INLINE_TABLE;
	*table = (struct cursor){0};
}

static bool index_load(struct indexer *indexer, struct cursor *record, uint64_t time)
{
	struct jitdump_entry load = {.time = time, .pid = cursor_u32(record)};
	cursor_u32(record);
	cursor_u64(record); // The "vma", which LLVM leaves 0.
	load.address = cursor_u64(record);
	uint64_t size = cursor_u64(record);
	load.code_index = cursor_u64(record);
	load.symbol = cursor_string(record);
	if (record->overrun || record->pos - LOAD_HEAD - 1 > MAX_SYMBOL_BYTES)
		return false;
	load.symbol_length = (uint32_t)(record->pos - LOAD_HEAD - 1);
	// The code ends the record: some writers pad after the name, and some leave the code out.
	if (size && size <= cursor_left(record))
		load.bytes = record->data + record->size - size;
	claim_line_table(indexer, &load);
	return add_entry(indexer->dump, &load, size);
}

static bool index_move(struct indexer *indexer, struct cursor *record, uint64_t time)
{
	struct jitdump_entry move = {.time = time, .pid = cursor_u32(record)};
	cursor_u32(record);
	cursor_u64(record);
	move.old_address = cursor_u64(record);
	move.address = cursor_u64(record);
	uint64_t size = cursor_u64(record);
	return !record->overrun && add_entry(indexer->dump, &move, size);
}

static bool index_line_table(struct indexer *indexer, struct cursor *record, uint32_t id)
{
	uint64_t address = cursor_u64(record);
	uint64_t count = id == RECORD_DEBUG_INFO ? cursor_u64(record) : 0;
	if (record->overrun)
		return false;
	if (count && cursor_u64(record) - address < LINE_BIAS)
		indexer->has_unbiased_lines = true;
	if (indexer->latest_table.data) {
		*id_map_slot(&indexer->line_table_by_address, indexer->latest_table_address) =
			(uint32_t)indexer->line_tables.count;
		vec_push(&indexer->line_tables, indexer->latest_table);
		indexer->unclaimed_tables++;
	}
	indexer->latest_table = *record;
	indexer->latest_table_address = address;
	return true;
}

static bool index_record(struct indexer *indexer, struct cursor record)
{
	uint32_t id = cursor_u32(&record);
	cursor_u32(&record);
	uint64_t time = cursor_u64(&record);
	switch (id) {
	case RECORD_LOAD:
		return index_load(indexer, &record, time);
	case RECORD_MOVE:
		return index_move(indexer, &record, time);
	case RECORD_DEBUG_INFO:
	case JITDUMP_INLINE_TABLE:
		return index_line_table(indexer, &record, id);
	default:
		return true;
	}
}

// A strict test, for finding the way again after damage.
static bool load_starts_at(const struct indexer *indexer, size_t pos)
{
	struct cursor in = cursor_at(indexer, pos);
	if (cursor_u32(&in) != RECORD_LOAD)
		return false;
	uint32_t size = cursor_u32(&in);
	cursor_u64(&in);
	if (size <= LOAD_HEAD || size > in.size - pos || cursor_u32(&in) != indexer->dump->pid)
		return false;
	cursor_u32(&in);
	uint64_t vma = cursor_u64(&in), address = cursor_u64(&in), code_size = cursor_u64(&in);
	return address && (!vma || vma == address) && code_size < size - LOAD_HEAD &&
	       !in.data[pos + size - code_size - 1];
}

static size_t find_next_load(const struct indexer *indexer, size_t pos)
{
	while (pos < indexer->file->size && !load_starts_at(indexer, pos))
		pos++;
	return pos;
}

// Whether the load of the code at that address comes next, perhaps after its unwinding data.
static bool load_follows(const struct indexer *indexer, size_t pos, uint64_t address)
{
	if (pos > indexer->file->size)
		return false;
	struct cursor in = cursor_at(indexer, pos);
	if (cursor_u32(&in) == RECORD_UNWINDING_INFO)
		pos += cursor_u32(&in);
	if (pos > indexer->file->size || !load_starts_at(indexer, pos))
		return false;
	in = cursor_at(indexer, pos + LOAD_ADDRESS_AT);
	return cursor_u64(&in) == address;
}

// A line table's stated size can be wrong, as Node 26's is when it has several files. Where that
// size does not lead to the table's load, the entries are walked to find the real end.
static uint32_t line_table_size(const struct indexer *indexer, size_t pos, uint32_t stated)
{
	struct cursor in = cursor_at(indexer, pos);
	in.size = MIN_OF(in.size, pos + stated + MAX_SYMBOL_BYTES);
	cursor_take(&in, PREFIX_SIZE);
	uint64_t address = cursor_u64(&in), count = cursor_u64(&in);
	if (count > stated / LINE_ENTRY_HEAD || load_follows(indexer, pos + stated, address))
		return stated;
	for (; count && !in.overrun; count--) {
		cursor_take(&in, LINE_ENTRY_HEAD);
		cursor_string(&in);
	}
	for (size_t end = in.pos; !in.overrun && end <= in.pos + MAX_PADDING; end++)
		if (end - pos <= UINT32_MAX && load_follows(indexer, end, address))
			return (uint32_t)(end - pos);
	return stated;
}

static void note_damage(struct indexer *indexer, size_t pos)
{
	if (!indexer->first_damage)
		indexer->first_damage = pos;
}

static bool has_too_many(const struct jitdump *dump)
{
	return dump->entries.count > MAX_CODE_ENTRIES;
}

static void note_entry_end(struct indexer *indexer, size_t end)
{
	struct jitdump *dump = indexer->dump;
	dump->entries_end = end;
	if (!indexer->first_damage && !indexer->extra_headers && !indexer->unclaimed_tables &&
	    !indexer->latest_table.data)
		indexer->rest = (struct resting_place){end, dump->entries.count,
		                                       indexer->has_unbiased_lines};
}

// Returns where the whole records end.
static size_t index_records(struct indexer *indexer, size_t pos)
{
	const struct input_file *file = indexer->file;
	for (struct file_pass pass = {pos}; pos < file->size && !has_too_many(indexer->dump);) {
		struct cursor in = cursor_at(indexer, pos);
		uint32_t id = cursor_u32(&in), size = cursor_u32(&in);
		if (id == RECORD_DEBUG_INFO)
			size = line_table_size(indexer, pos, size);
		if (id == MAGIC && file->size - pos >= HEADER_SIZE) {
			indexer->extra_headers++;
			pos += HEADER_SIZE;
		} else if (id > MAX_RECORD_ID || size < PREFIX_SIZE || size > file->size - pos) {
			size_t next = find_next_load(indexer, pos + 1);
			if (next == file->size)
				break;
			note_damage(indexer, pos);
			indexer->skipped_bytes += next - pos;
			pos = next;
		} else {
			in.pos = pos;
			if (!index_record(indexer, cursor_slice(&in, size))) {
				note_damage(indexer, pos);
				indexer->skipped_bytes += size;
			} else if (id == RECORD_LOAD || id == RECORD_MOVE) {
				note_entry_end(indexer, pos + size);
			}
			pos += size;
		}
		file_pass_advance(&pass, file, pos);
	}
	input_file_release(file, 0, file->size);
	return pos;
}

static const char *truncation_advice(const struct indexer *indexer, size_t end)
{
	struct cursor in = cursor_at(indexer, end);
	cursor_take(&in, LOAD_HEAD);
	const char *symbol = cursor_string(&in), *advice = NULL;
	for (size_t i = 0; all_runtimes[i] && !advice; i++)
		if (runtime_table(all_runtimes[i], jitdump)->truncation_advice)
			advice = all_runtimes[i]->jitdump->truncation_advice(symbol);
	return advice;
}

static void add_warnings(const struct indexer *indexer, size_t end)
{
	const struct input_file *file = indexer->file;
	struct jitdump *dump = indexer->dump;
	if (indexer->extra_headers)
		vec_push(&dump->warnings,
		         xasprintf("%s: it has a second header, so two writers shared it and may "
		                   "have overwritten each other's records",
		                   file->name));
	if (indexer->skipped_bytes)
		vec_push(&dump->warnings,
		         xasprintf(
				 "%s, byte %zu: skipped %zu damaged bytes of the jitdump; the code "
				 "that they described is missing",
				 file->name, indexer->first_damage, indexer->skipped_bytes));
	if (end == file->size)
		return;
	const char *advice = truncation_advice(indexer, end);
	vec_push(&dump->warnings,
	         xasprintf("%s, byte %zu: the jitdump is truncated, with %zu byte%s left over "
	                   "after its last whole record, so later code is missing from it%s%s",
	                   file->name, end, file->size - end, plural((int64_t)(file->size - end)),
	                   advice ? "; " : "", advice ?: ""));
}

struct error *jitdump_init(struct jitdump *dump, const struct input_file *file)
{
	return jitdump_init_piece(dump, file, 0, true);
}

struct error *jitdump_init_piece(struct jitdump *dump, const struct input_file *file, size_t start,
                                 bool is_last)
{
	*dump = (struct jitdump){0};
	struct indexer indexer = {.dump = dump, .file = file};
	size_t first_record = 0;
	TRY(read_header(&indexer, &first_record));
	size_t end = index_records(&indexer, MAX_OF(first_record, start));
	if (is_last) {
		add_warnings(&indexer, end);
	} else {
		dump->entries_end = indexer.rest.end;
		dump->entries.count = indexer.rest.entry_count;
		indexer.has_unbiased_lines = indexer.rest.has_unbiased_lines;
	}
	dump->line_bias = indexer.has_unbiased_lines ? 0 : LINE_BIAS;
	vec_deinit(&indexer.line_tables);
	id_map_deinit(&indexer.line_table_by_address);
	if (has_too_many(dump))
		return error_new("%s: has more than %d pieces of code, the limit for a jitdump",
		                 file->name, MAX_CODE_ENTRIES);
	return NULL;
}

static int compare_times(const void *left, const void *right)
{
	const struct jitdump_entry *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->symbol, b->symbol);
}

void jitdump_mark_old_code(struct jitdump *dump, const uint8_t *end)
{
	struct jitdump_entry *entries = dump->entries.items;
	size_t count = 0;
	while (count < dump->entries.count && entries[count].symbol &&
	       (const uint8_t *)entries[count].symbol < end)
		count++;
	sort_items(entries, count, sizeof(*entries), compare_times);
	for (size_t i = 0; i < count; i++)
		entries[i].time = 0;
}

static uint64_t entry_time(const struct jitdump_entry *entry, const struct jitdump_binding *binding)
{
	if (binding->clock == JITDUMP_UNTIMED)
		return 0;
	return binding->clock == JITDUMP_TSC ? tsc_to_ns(&binding->tsc, entry->time) : entry->time;
}

static uint32_t entry_pid(const struct jitdump *dump, const struct jitdump_entry *entry,
                          const struct jitdump_binding *binding)
{
	bool is_heir = entry->pid != dump->pid && dump->pid == binding->pid &&
	               binding->other_pids && id_map_get(binding->other_pids, entry->pid) != NO_ID;
	return is_heir ? entry->pid : binding->pid;
}

static void emit_load(const struct jitdump *dump, const struct jitdump_entry *entry,
                      const struct jitdump_binding *binding, struct event_sink *sink)
{
	struct code_load_event load = {
		.time_ns = entry_time(entry, binding),
		.pid = entry_pid(dump, entry, binding),
		.origin = binding->clock == JITDUMP_UNTIMED ? CODE_FROM_UNTIMED_JITDUMP
	                                                    : CODE_FROM_JITDUMP,
		.arch = dump->arch,
		.address = entry->address,
		.size = entry->size,
		.code_index = entry->code_index <= INT64_MAX ? (int64_t)entry->code_index : -1,
		.symbol = buffer_text(&dump->symbols) + entry->symbol_copy,
		.symbol_length = entry->symbol_length,
		.bytes = entry->bytes,
		.lines = {.data = entry->lines,
	                  .symbol = entry->symbol,
	                  .size = entry->lines_size,
	                  .address_bias = dump->line_bias,
	                  .big_endian = dump->big_endian,
	                  .is_inline_table = entry->has_inline_table}};
	sink->code_load(sink, &load);
}

void jitdump_emit(const struct jitdump *dump, const struct jitdump_binding *binding,
                  struct event_sink *sink)
{
	vec_each(warning, &dump->warnings)
		sink->warning(sink, *warning);
	vec_each(entry, &dump->entries) {
		if (entry->symbol) {
			emit_load(dump, entry, binding, sink);
			continue;
		}
		sink->code_move(sink,
		                &(struct code_move_event){.time_ns = entry_time(entry, binding),
		                                          .pid = entry_pid(dump, entry, binding),
		                                          .old_address = entry->old_address,
		                                          .new_address = entry->address,
		                                          .size = entry->size});
	}
}

void jitdump_deinit(struct jitdump *dump)
{
	vec_each(warning, &dump->warnings)
		free(*warning);
	vec_deinit(&dump->warnings);
	vec_deinit(&dump->entries);
	buffer_deinit(&dump->symbols);
}
