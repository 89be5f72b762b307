#include "store/code_row.h"

// A compilation's detail is a run of sections: one of these tags, a 32-bit size, then the content.
enum section {
	SECTION_BYTES = 1,
	SECTION_LISTING = 2,
	SECTION_TARGETS = 3,
	SECTION_POSITIONS = 4,
	SECTION_SOURCE_FRAMES = 5,
	SECTION_COUNTS = 6,
	SECTION_BLOCKS = 7,
	SECTION_EDGES = 8,
	SECTION_CASES = 9,
	SECTION_OPEN_FRAMES = 10,
	SECTION_ENTRIES_ERROR = 11,
	SECTION_COLD_JUMPS = 12,
	SECTION_CONSTANTS = 13,
	SECTION_ALIASES = 14,
	SECTION_SOURCE_CHECKSUMS = 15,
	SECTION_INSPECTED = 16,
	SECTION_REFERENCES = 17,
	SECTION_PLAIN_NUMBERS = 18,
	SECTION_ROLES = 19,
	SECTION_LIMIT
};

_Static_assert(BYTES_NONE == 0 && BYTES_JITDUMP == 1 && BYTES_FILE == 2 && BYTES_LIVE == 3,
               "saved profiles hold these numbers");

static const struct field listing_fields[] = {
	FIELD(struct listing_row, offset, FIELD_ID),
	FIELD(struct listing_row, text, FIELD_TEXT, FIELD_REQUIRED),
	FIELD(struct listing_row, jump_row, FIELD_ID),
	FIELD(struct listing_row, target, FIELD_TEXT),
	FIELD(struct listing_row, samples, FIELD_COUNT),
	FIELD(struct listing_row, percent, FIELD_REAL),
	FIELD(struct listing_row, source, FIELD_TEXT),
	FIELD(struct listing_row, follows_gap, FIELD_BOOL),
	FIELD(struct listing_row, target_signature, FIELD_TEXT),
};

_Static_assert(COUNT_OF(listing_fields) <= MAX_PACKED_FIELDS, "the widest section must fit");

static const struct field target_fields[] = {
	FIELD(struct call_target, offset, FIELD_U32),
	FIELD(struct call_target, name, FIELD_TEXT, FIELD_REQUIRED),
	FIELD(struct call_target, signature, FIELD_TEXT),
};

static const struct field position_fields[] = {
	FIELD(struct source_position, offset, FIELD_U32),
	FIELD(struct source_position, frame_count, FIELD_U32),
};

static const struct field source_frame_fields[] = {
	FIELD(struct source_frame, function, FIELD_TEXT),
	FIELD(struct source_frame, file, FIELD_TEXT),
	FIELD(struct source_frame, line, FIELD_U32),
	FIELD(struct source_frame, bytecode, FIELD_SIGNED),
	FIELD(struct source_frame, signature, FIELD_TEXT, FIELD_SINCE_2),
	FIELD(struct source_frame, position, FIELD_TEXT, FIELD_SINCE_2),
};

static const struct field counts_fields[] = {
	FIELD(struct execution_counts, minimal, FIELD_BOOL),
	FIELD(struct execution_counts, exact, FIELD_BOOL),
	FIELD(struct execution_counts, entries, FIELD_COUNT),
	FIELD(struct execution_counts, hits, FIELD_COUNT),
	FIELD(struct execution_counts, ns_per_execution, FIELD_REAL),
	FIELD(struct execution_counts, timed_block, FIELD_ID),
	FIELD(struct execution_counts, caveat, FIELD_TEXT),
};

static const struct field block_fields[] = {
	FIELD(struct block_count, offset, FIELD_U32),
	FIELD(struct block_count, count, FIELD_COUNT),
	FIELD(struct block_count, error, FIELD_REAL),
};

static const struct field edge_fields[] = {
	FIELD(struct edge_count, from, FIELD_U32),     FIELD(struct edge_count, to, FIELD_ID),
	FIELD(struct edge_count, count, FIELD_COUNT),  FIELD(struct edge_count, error, FIELD_REAL),
	FIELD(struct edge_count, assumed, FIELD_BOOL), FIELD(struct edge_count, probed, FIELD_BOOL),
};

static const struct field case_fields[] = {
	FIELD(struct switch_case, jump, FIELD_U32),
	FIELD(struct switch_case, destination, FIELD_U32),
};

static const struct field open_fields[] = {
	FIELD(struct open_frames, block, FIELD_U32),
	FIELD(struct open_frames, frames, FIELD_U32),
};

static const struct field entries_error_fields[] = {
	FIELD(struct execution_counts, entries_error, FIELD_REAL),
};

static const struct field cold_jump_fields[] = {
	FIELD(struct cold_jump, jump, FIELD_U32),
	FIELD(struct cold_jump, way_back, FIELD_ID),
};

static const struct field constant_fields[] = {
	FIELD(struct loaded_constant, offset, FIELD_U32),
	FIELD(struct loaded_constant, hex, FIELD_TEXT, FIELD_REQUIRED),
};

static const struct field source_checksum_fields[] = {
	FIELD(struct source_checksum, file, FIELD_TEXT, FIELD_REQUIRED),
	FIELD(struct source_checksum, checksum, FIELD_TEXT, FIELD_REQUIRED),
	FIELD(struct source_checksum, script, FIELD_TEXT, FIELD_SINCE_2),
};

static const struct field inspected_fields[] = {{"is_inspected", 0, FIELD_BOOL}};

static const struct field reference_fields[] = {
	FIELD(struct reference, offset, FIELD_U32),
	FIELD(struct reference, kind, FIELD_U32),
	FIELD(struct reference, operand, FIELD_ID),
	FIELD(struct reference, name, FIELD_TEXT, FIELD_REQUIRED),
	FIELD(struct reference, noun, FIELD_TEXT),
};

static const struct field plain_number_fields[] = {FIELD(struct plain_number, offset, FIELD_U32)};

static const struct field role_fields[] = {
	FIELD(struct stated_role, offset, FIELD_U32),
	FIELD(struct stated_role, role, FIELD_U32),
	FIELD(struct stated_role, reason, FIELD_TEXT),
};

static const struct layout sections[SECTION_LIMIT] = {
	[SECTION_LISTING] = LAYOUT("listing rows", struct listing_row, listing_fields),
	[SECTION_TARGETS] = LAYOUT("call targets", struct call_target, target_fields),
	[SECTION_POSITIONS] = LAYOUT("source positions", struct source_position, position_fields),
	[SECTION_SOURCE_FRAMES] = LAYOUT("source frames", struct source_frame, source_frame_fields),
	[SECTION_COUNTS] = LAYOUT("counts", struct execution_counts, counts_fields),
	[SECTION_BLOCKS] = LAYOUT("block counts", struct block_count, block_fields),
	[SECTION_EDGES] = LAYOUT("edge counts", struct edge_count, edge_fields),
	[SECTION_CASES] = LAYOUT("switch cases", struct switch_case, case_fields),
	[SECTION_OPEN_FRAMES] = LAYOUT("open frames", struct open_frames, open_fields),
	[SECTION_ENTRIES_ERROR] =
		LAYOUT("entries' error", struct execution_counts, entries_error_fields),
	[SECTION_COLD_JUMPS] = LAYOUT("cold jumps", struct cold_jump, cold_jump_fields),
	[SECTION_CONSTANTS] = LAYOUT("constants", struct loaded_constant, constant_fields),
	[SECTION_ALIASES] = LAYOUT("aliases", struct call_target, target_fields),
	[SECTION_SOURCE_CHECKSUMS] =
		LAYOUT("source checksums", struct source_checksum, source_checksum_fields),
	[SECTION_INSPECTED] = LAYOUT("inspection", bool, inspected_fields),
	[SECTION_REFERENCES] = LAYOUT("references", struct reference, reference_fields),
	[SECTION_PLAIN_NUMBERS] = LAYOUT("plain numbers", struct plain_number, plain_number_fields),
	[SECTION_ROLES] = LAYOUT("roles", struct stated_role, role_fields),
};

// Leaves room for the 32-bit size of what follows, and returns where that starts.
static size_t begin_sized(struct buffer *out)
{
	buffer_extend(out, sizeof(uint32_t));
	return out->size;
}

static void end_sized(struct buffer *out, size_t start)
{
	uint32_t size = (uint32_t)(out->size - start);
	memcpy(out->data + start - sizeof(size), &size, sizeof(size));
}

static void write_section(struct buffer *out, enum section section, const void *items, size_t count)
{
	if (!items || !count)
		return;
	buffer_putc(out, (char)section);
	size_t start = begin_sized(out);
	if (section == SECTION_BYTES)
		buffer_append(out, items, count);
	else
		pack_records(out, &sections[section], items, count);
	end_sized(out, start);
}

void code_detail_encode(struct code_encoder *encoder, const struct code *code, uint32_t compilation,
                        uint32_t code_size, struct buffer *out)
{
	encoder->frames.count = 0;
	for (size_t i = 0; i < code->position_count; i++)
		for (uint32_t depth = 0; depth < code->positions[i].frame_count; depth++)
			vec_push(&encoder->frames, code->positions[i].frames[depth]);

	buffer_append(out, &compilation, sizeof(compilation));
	size_t start = begin_sized(out);
	write_section(out, SECTION_BYTES, code->bytes, code_size);
	write_section(out, SECTION_LISTING, code->rows, code->row_count);
	write_section(out, SECTION_TARGETS, code->targets, code->target_count);
	write_section(out, SECTION_POSITIONS, code->positions, code->position_count);
	write_section(out, SECTION_SOURCE_FRAMES, encoder->frames.items, encoder->frames.count);
	if (code->counts) {
		write_section(out, SECTION_COUNTS, code->counts, 1);
		write_section(out, SECTION_BLOCKS, code->counts->blocks, code->counts->block_count);
		write_section(out, SECTION_EDGES, code->counts->edges, code->counts->edge_count);
	}
	write_section(out, SECTION_CASES, code->cases, code->case_count);
	if (code->counts) {
		write_section(out, SECTION_OPEN_FRAMES, code->counts->open,
		              code->counts->open_count);
		write_section(out, SECTION_ENTRIES_ERROR, code->counts,
		              code->counts->entries_error > 0);
	}
	write_section(out, SECTION_COLD_JUMPS, code->cold_jumps, code->cold_jump_count);
	write_section(out, SECTION_CONSTANTS, code->constants, code->constant_count);
	write_section(out, SECTION_ALIASES, code->aliases, code->alias_count);
	write_section(out, SECTION_SOURCE_CHECKSUMS, code->source_checksums,
	              code->source_checksum_count);
	write_section(out, SECTION_INSPECTED, &code->is_inspected, code->is_inspected);
	write_section(out, SECTION_REFERENCES, code->references, code->reference_count);
	write_section(out, SECTION_PLAIN_NUMBERS, code->plain_numbers, code->plain_number_count);
	write_section(out, SECTION_ROLES, code->roles, code->role_count);
	end_sized(out, start);
}

// Hits are JSON arrays of tuples, "[[4,10,2500],[9,2,500]]": SQL can read them, and they cost a
// tenth of what rows would.
enum {
	MAX_DIGITS = 19,
	MAX_TUPLE = 4
};

static void write_tuple(struct buffer *out, const uint64_t *numbers, size_t count)
{
	char text[MAX_TUPLE * 21 + 2], *start = text + sizeof(text);
	*--start = ']';
	while (count--) {
		uint64_t number = numbers[count];
		do
			*--start = (char)('0' + number % 10);
		while (number /= 10);
		*--start = count ? ',' : '[';
	}
	*--start = out->size ? ',' : '[';
	buffer_append(out, start, (size_t)(text + sizeof(text) - start));
}

static struct span finish_tuples(struct buffer *text, struct arena *texts)
{
	if (!text->size)
		return (struct span){0};
	buffer_putc(text, ']');
	struct span kept = {arena_strndup(texts, text->data, text->size), text->size};
	buffer_truncate(text, 0);
	return kept;
}

struct code_state code_state_describe(const struct code *code, uint32_t code_size)
{
	return (struct code_state){
		.byte_source = code->bytes && code_size ? code->source : BYTES_NONE,
		.patched_bytes = code->patched_bytes,
		.changed_while_sampled = code->changed_while_sampled,
		.is_fragment = code->is_fragment,
		.why_no_bytes = code->why_no_bytes,
	};
}

struct code_hits code_hits_encode(struct code_encoder *encoder, const struct code *code,
                                  struct arena *texts)
{
	for (size_t i = 0; i < code->hit_count; i++) {
		const struct hit *hit = &code->hits[i];
		write_tuple(&encoder->scratch,
		            (uint64_t[]){hit->offset, (uint64_t)hit->samples,
		                         (uint64_t)MAX_OF(hit->weight, 0)},
		            3);
	}
	struct span hits = finish_tuples(&encoder->scratch, texts);
	for (size_t i = 0; i < code->callee_count; i++) {
		const struct callee_hit *hit = &code->callees[i];
		write_tuple(&encoder->scratch,
		            (uint64_t[]){hit->offset, hit->callee, (uint64_t)hit->samples,
		                         (uint64_t)MAX_OF(hit->weight, 0)},
		            4);
	}
	return (struct code_hits){hits, finish_tuples(&encoder->scratch, texts)};
}

void code_encoder_deinit(struct code_encoder *encoder)
{
	buffer_deinit(&encoder->scratch);
	vec_deinit(&encoder->frames);
}

static void expect(struct cursor *in, uint8_t expected)
{
	if (cursor_u8(in) != expected)
		in->overrun = true;
}

static uint64_t read_decimal(struct cursor *in, uint64_t limit)
{
	uint64_t number = 0;
	size_t digits = 0;
	for (; digits < MAX_DIGITS && cursor_left(in) && in->data[in->pos] - (unsigned)'0' < 10;
	     digits++)
		number = number * 10 + (in->data[in->pos++] - (unsigned)'0');
	in->overrun |= !digits || number > limit;
	return number;
}

// After `ids` numbers of 32 bits come a count of samples and, except in format 1, their weight.
static void read_tuple(struct cursor *in, unsigned format, uint64_t *numbers, size_t ids)
{
	size_t count = ids + (format < 2 ? 1 : 2);
	numbers[ids + 1] = (uint64_t)UNKNOWN_COUNT;
	expect(in, in->pos ? ',' : '[');
	for (size_t i = 0; i < count; i++) {
		expect(in, i ? ',' : '[');
		numbers[i] = read_decimal(in, i < ids ? UINT32_MAX : INT64_MAX);
	}
	expect(in, ']');
}

static size_t count_tuples(struct span json)
{
	const char *text = json.data;
	size_t count = 0;
	for (size_t i = 1; i < json.size; i++)
		count += text[i] == '[' && text[i - 1] != text[i];
	return json.size ? count + 1 : 0;
}

static bool ends_well(struct cursor *in)
{
	if (in->size)
		expect(in, ']');
	return !in->overrun && !cursor_left(in);
}

static struct error *decode_hits(const struct code_hits *row, unsigned format, struct code *code)
{
	uint64_t tuple[MAX_TUPLE];
	struct cursor hits = {row->hits.data, row->hits.size};
	code->hit_count = count_tuples(row->hits);
	code->hits = arena_new(&code->arena, struct hit, code->hit_count);
	for (size_t i = 0; i < code->hit_count; i++) {
		read_tuple(&hits, format, tuple, 1);
		code->hits[i] =
			(struct hit){(uint32_t)tuple[0], (int64_t)tuple[1], (int64_t)tuple[2]};
	}
	struct cursor callees = {row->callees.data, row->callees.size};
	code->callee_count = count_tuples(row->callees);
	code->callees = arena_new(&code->arena, struct callee_hit, code->callee_count);
	for (size_t i = 0; i < code->callee_count; i++) {
		read_tuple(&callees, format, tuple, 2);
		code->callees[i] = (struct callee_hit){(uint32_t)tuple[0], (uint32_t)tuple[1],
		                                       (int64_t)tuple[2], (int64_t)tuple[3]};
	}
	return ends_well(&hits) && ends_well(&callees) ? NULL : error_new("malformed hits");
}

struct section_items {
	void *items;
	size_t count;
};

static struct error *read_sections(struct cursor *in, unsigned format, struct arena *arena,
                                   struct section_items found[SECTION_LIMIT])
{
	for (uint8_t previous = 0, tag; cursor_left(in); previous = tag) {
		tag = cursor_u8(in);
		struct cursor content = cursor_slice(in, cursor_u32(in));
		if (in->overrun || tag <= previous)
			return error_new("malformed detail");
		// Sections with higher tags come from a later release, and are skipped.
		if (tag == SECTION_BYTES)
			found[tag] = (struct section_items){(void *)content.data, content.size};
		else if (tag < SECTION_LIMIT &&
		         layout_in_format(&sections[tag], format).field_count)
			TRY(unpack_records(&content, &sections[tag], format, arena,
			                   &found[tag].items, &found[tag].count));
	}
	return NULL;
}

static struct error *attach_source_frames(struct code *code, struct section_items all)
{
	const struct source_frame *frames = all.items;
	size_t used = 0;
	for (size_t i = 0; i < code->position_count && used <= all.count; i++) {
		struct source_position *position = &code->positions[i];
		if (position->frame_count && frames)
			position->frames = frames + used;
		used += position->frame_count;
	}
	return used == all.count ? NULL : error_new("its source positions and frames disagree");
}

static void attach_facts(struct code *code, const struct section_items found[SECTION_LIMIT])
{
	code->is_inspected = found[SECTION_INSPECTED].count;
	code->references = found[SECTION_REFERENCES].items;
	code->reference_count = found[SECTION_REFERENCES].count;
	code->plain_numbers = found[SECTION_PLAIN_NUMBERS].items;
	code->plain_number_count = found[SECTION_PLAIN_NUMBERS].count;
	code->roles = found[SECTION_ROLES].items;
	code->role_count = found[SECTION_ROLES].count;
}

// Entries name their compilation, so that no crafted file can make many rows share a huge one.
static struct error *find_detail(struct open_details details, uint32_t compilation,
                                 struct cursor *out)
{
	struct cursor block = details.entries;
	for (int i = 0; i < DETAILS_PER_BLOCK && cursor_left(&block); i++) {
		uint32_t owner = cursor_u32(&block);
		if (details.owners.size)
			owner = cursor_u32(&details.owners);
		*out = cursor_slice(&block, cursor_u32(&block));
		if (block.overrun || details.owners.overrun)
			return error_new("malformed detail");
		if (owner == compilation)
			return NULL;
	}
	return error_new("its detail is not in the block that it names");
}

struct error *code_row_decode(const struct code_row *row, unsigned format,
                              struct open_details block, uint32_t compilation, uint32_t code_size,
                              struct code *code)
{
	struct cursor detail = {0};
	struct section_items found[SECTION_LIMIT] = {0};
	TRY(find_detail(block, compilation, &detail));
	detail.data = arena_copy(&code->arena, detail.data, detail.size);
	TRY(read_sections(&detail, format, &code->arena, found));
	if (row->state.byte_source > BYTES_LIVE)
		return error_new("invalid byte_source");
	if (found[SECTION_BYTES].items ? found[SECTION_BYTES].count != code_size
	                               : row->state.byte_source != BYTES_NONE)
		return error_new("its bytes and its size disagree");
	if (found[SECTION_COUNTS].count > 1)
		return error_new("malformed counts");

	code->bytes = found[SECTION_BYTES].items;
	code->source = (enum byte_source)row->state.byte_source;
	code->patched_bytes = row->state.patched_bytes;
	code->changed_while_sampled = row->state.changed_while_sampled;
	code->why_no_bytes = arena_strdup(&code->arena, row->state.why_no_bytes);
	code->rows = found[SECTION_LISTING].items;
	code->row_count = found[SECTION_LISTING].count;
	code->is_fragment = row->state.is_fragment;
	code->targets = found[SECTION_TARGETS].items;
	code->target_count = found[SECTION_TARGETS].count;
	code->aliases = found[SECTION_ALIASES].items;
	code->alias_count = found[SECTION_ALIASES].count;
	code->positions = found[SECTION_POSITIONS].items;
	code->position_count = found[SECTION_POSITIONS].count;
	code->source_checksums = found[SECTION_SOURCE_CHECKSUMS].items;
	code->source_checksum_count = found[SECTION_SOURCE_CHECKSUMS].count;
	code->cold_jumps = found[SECTION_COLD_JUMPS].items;
	code->cold_jump_count = found[SECTION_COLD_JUMPS].count;
	code->constants = found[SECTION_CONSTANTS].items;
	code->constant_count = found[SECTION_CONSTANTS].count;
	code->cases = found[SECTION_CASES].items;
	code->case_count = found[SECTION_CASES].count;
	if (found[SECTION_COUNTS].count) {
		code->counts = found[SECTION_COUNTS].items;
		code->counts->blocks = found[SECTION_BLOCKS].items;
		code->counts->block_count = found[SECTION_BLOCKS].count;
		code->counts->edges = found[SECTION_EDGES].items;
		code->counts->edge_count = found[SECTION_EDGES].count;
		code->counts->open = found[SECTION_OPEN_FRAMES].items;
		code->counts->open_count = found[SECTION_OPEN_FRAMES].count;
		const struct execution_counts *more = found[SECTION_ENTRIES_ERROR].items;
		if (found[SECTION_ENTRIES_ERROR].count)
			code->counts->entries_error = more->entries_error;
	}
	attach_facts(code, found);
	TRY(attach_source_frames(code, found[SECTION_SOURCE_FRAMES]));
	return decode_hits(&row->samples, format, code);
}
