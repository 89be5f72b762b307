#include "ingest/detail/data.h"

#include "code/scan/constants.h"
#include "code/scan/span.h"
#include "code/scan/switch_tables.h"
#include "ingest/address/locate.h"
#include "ingest/bodies.h"
#include "symbols/native_file.h"

enum {
	// How far from its code a function's data may lie: .NET's follows it, HotSpot's precedes
	// it.
	POOL_REACH = 16384,
	X86_LEA = 0x8d,
	X86_INDIRECT = 0xff,
	X86_LONGEST_HEAD = 6, // An EVEX prefix, an opcode and a ModRM byte.
};

struct pool {
	struct ingest *ingest;
	const struct compilation *compilation;
	const struct native_file *file; // NULL for a JIT's code.
	uint32_t space;
	struct page_query query;
};

static bool read_pool(const struct pool *pool, struct constant_place place, uint8_t *out)
{
	if (pool->file) {
		const uint8_t *bytes = native_file_constant(pool->file, place.address, place.size);
		return bytes && memcpy(out, bytes, place.size);
	}
	uint64_t offset = place.address - pool->compilation->address;
	if (offset < pool->compilation->size ||
	    offset + POOL_REACH >= (uint64_t)pool->compilation->size + 2ULL * POOL_REACH)
		return false;
	// Memory that is not executable may hold variables.
	struct page_query query = pool->query;
	struct span valid = query.life;
	query.address = place.address;
	if (!locate_mapping(pool->ingest, (struct spot){pool->space, query.address, query.time_ns},
	                    &valid))
		return false;
	bool was_read = page_history_read(&pool->ingest->history, query, out, place.size, NULL) ==
	                place.size;
	pool->ingest->has_doubt |= !was_read;
	return was_read;
}

static bool read_table(void *pool, uint64_t address, void *out, size_t size)
{
	return read_pool(pool, (struct constant_place){address, (unsigned)size}, out);
}

// This test and may_load_constant look only at byte patterns, and spare most functions a
// disassembly.
static bool may_jump_indirectly(enum arch arch, const uint8_t *bytes, uint32_t size)
{
	for (uint32_t i = 0; i + 1 < size; i++)
		if (arch == ARCH_ARM64 ? bytes[i] == 0x1f && bytes[i + 1] == 0xd6
		                       : bytes[i] == 0xff && (bytes[i + 1] >> 3 == 0x1c ||
		                                              bytes[i + 1] == 0x24))
			return true;
	return false;
}

// An ldr of a vector register: from a literal, or with an offset after an adrp.
static bool arm64_may_load_constant(const uint8_t *bytes, uint32_t size)
{
	bool takes_page = false, loads_vector = false;
	for (uint32_t i = 0; i + 4 <= size; i += 4) {
		uint8_t top = bytes[i + 3];
		if ((top & 0x3f) == 0x1c)
			return true;
		takes_page |= (top & 0x9f) == 0x90;
		loads_vector |= (top & 0x3f) == 0x3d && bytes[i + 2] & 0x40;
	}
	return takes_page && loads_vector;
}

// Whether an x86 instruction that reads a constant can have its displacement at that offset. Such
// bytes are more often the middle of another instruction.
static bool x86_may_read_at(const struct compilation *compilation, const uint8_t *bytes,
                            uint32_t displacement)
{
	struct code_span code = {ARCH_X86_64, bytes, compilation->size, compilation->address};
	for (uint32_t head = 2; head <= MIN_OF(displacement, X86_LONGEST_HEAD); head++) {
		struct insn insn;
		struct constant_place place;
		if (code_decode(code, displacement - head, &insn) &&
		    insn.size >= head + sizeof(int32_t) && constant_place_of(&insn, &place))
			return true;
	}
	return false;
}

static bool may_load_constant(const struct pool *pool, const uint8_t *bytes)
{
	const struct compilation *compilation = pool->compilation;
	if (compilation->arch == ARCH_ARM64)
		return arm64_may_load_constant(bytes, compilation->size);
	for (uint32_t i = 2; i + 4 <= compilation->size; i++) {
		if ((bytes[i - 1] & 0xc7) != 5 || bytes[i - 2] == X86_LEA ||
		    bytes[i - 2] == X86_INDIRECT)
			continue;
		int32_t distance;
		uint8_t byte;
		memcpy(&distance, bytes + i, sizeof(distance));
		// One further, since an immediate may follow.
		uint64_t address = compilation->address + i + 4 + (uint64_t)distance + 1;
		if (read_pool(pool, (struct constant_place){address, 1}, &byte) &&
		    x86_may_read_at(compilation, bytes, i))
			return true;
	}
	return false;
}

static void keep_constants(const struct pool *pool, const struct disassembly *disassembly,
                           struct code *code)
{
	AUTO_VEC VEC(struct loaded_constant) found = {0};
	CLEANUP(fixed_values_deinit) struct fixed_values values = {disassembly};
	for (uint32_t i = 0; i < disassembly->count; i++) {
		const struct instruction *at = &disassembly->instructions[i];
		struct constant_place place;
		uint8_t bytes[MAX_CONSTANT_SIZE];
		// What else lies among a JIT's code are addresses and flags, which change.
		if (at->constant || (!pool->file && !at->insn.vector_bytes) ||
		    !constant_place_in(&values, i, &place) || !place.size ||
		    !read_pool(pool, place, bytes))
			continue;
		vec_push(&found,
		         (struct loaded_constant){
				 at->offset, constant_encode(&code->arena, bytes, place.size)});
	}
	code->constants = arena_copy(&code->arena, found.items, found.count * sizeof(*found.items));
	code->constant_count = found.count;
}

// Only a page that was read once the code existed is known to hold its data.
static bool find_readings(struct pool *pool, const struct body *body, uint64_t time_ns)
{
	uint64_t loaded = body->load_ns, sampled = pool->compilation->first_sample_ns;
	if (!pool->ingest->history.pages.count || body->space == NO_ID || (!loaded && !sampled))
		return false;
	const struct space *space = &pool->ingest->spaces.all.items[body->space];
	uint64_t since = MIN_OF(loaded ?: sampled, sampled ?: loaded);
	struct page_query query = {space->pid, space->life, pool->compilation->address, since};
	// If its page was the same on both sides of that moment, the code is as old as that
	// content.
	const struct page_version *own = page_history_around(&pool->ingest->history, query).before;
	span_narrow(&query.life, own && own->last_ns >= since ? own->first_ns : since,
	            body->end_ns ?: END_OF_TIME);
	query.time_ns = time_ns;
	pool->query = query;
	return true;
}

void code_data_fill(struct ingest *ingest, const struct compilation *compilation, uint64_t time_ns,
                    struct code *code)
{
	const struct runtime *runtime = body_name(ingest, compilation->origin)->function.runtime;
	const struct body *body = body_at(ingest, compilation->origin);
	struct pool pool = {ingest, compilation, .space = body->space};
	if (body->kind == BODY_NATIVE)
		pool.file = ingest->files.items[body->file].native;
	else if (runtime_table(runtime, ingest)->keeps_data_in_code ||
	         !find_readings(&pool, body, time_ns))
		return;
	if (!may_jump_indirectly(compilation->arch, code->bytes, compilation->size) &&
	    !may_load_constant(&pool, code->bytes))
		return;
	CLEANUP(disassembly_deinit) struct disassembly disassembly = {0};
	// Whoever shows the code reports a missing decoder.
	error_destroy(
		disassembly_init_code(&disassembly, compilation, runtime, code, SYNTAX_INTEL));
	switch_tables_read(&disassembly, read_table, &pool, code);
	keep_constants(&pool, &disassembly, code);
}
