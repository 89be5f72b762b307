#include "formats/perf/walk.h"

#include "base/alloc.h"

enum {
	HEADER_SIZE = 8,
	WINDOW_SIZE = 256 << 10, // A record has under 64 KiB.
	// Far above any type in use, and below any four letters of text.
	MAX_RECORD_TYPE = 0xffff,
};

void perf_walk_init(struct perf_walk *walk, const struct perf_part *part, const char *activity)
{
	*walk = (struct perf_walk){.file = part->file,
	                           .activity = activity,
	                           .outer = {.data = part->file->data,
	                                     .size = part->end,
	                                     .pos = part->start,
	                                     .big_endian = part->big_endian},
	                           .pass = {part->start},
	                           .inner = {.big_endian = part->big_endian},
	                           .inflation_allowed = FREE_PERF_INFLATION};
}

void perf_walk_seek(struct perf_walk *walk, size_t start, size_t end)
{
	walk->outer.pos = walk->pass.prefetched = start;
	walk->outer.size = end;
}

// PERF_WALK_WHOLE if there was a record; otherwise the cursor stays.
static inline enum perf_walk_end take_record(struct cursor *in, struct perf_record *record)
{
	struct cursor header = *in;
	record->type = cursor_u32(&header);
	record->misc = cursor_u16(&header);
	size_t size = cursor_u16(&header);
	if (header.overrun)
		return PERF_WALK_CUT;
	if (size < HEADER_SIZE || record->type > MAX_RECORD_TYPE)
		return PERF_WALK_DAMAGED;
	record->body = cursor_slice(&header, size - HEADER_SIZE);
	if (header.overrun)
		return PERF_WALK_CUT;
	in->pos = header.pos;
	return PERF_WALK_WHOLE;
}

static bool stop(struct perf_walk *walk, enum perf_walk_end end)
{
	walk->end = end;
	return false;
}

static bool inflate_more(struct perf_walk *walk)
{
	size_t kept = cursor_left(&walk->inner);
	memmove(walk->window, walk->window + walk->inner.pos, kept);
	ZSTD_outBuffer out = {.dst = walk->window, .size = WINDOW_SIZE, .pos = kept};
	if (ZSTD_isError(ZSTD_decompressStream(walk->zstd, &out, &walk->compressed)))
		return stop(walk, PERF_WALK_DAMAGED);
	walk->inner.pos = 0;
	walk->inner.size = out.pos;
	walk->may_hold_output = out.pos == out.size;
	walk->inflated += out.pos - kept;
	return walk->inflated <= walk->inflation_allowed || stop(walk, PERF_WALK_TOO_LARGE);
}

static bool start_inflating(struct perf_walk *walk, const struct perf_record *record)
{
	struct cursor body = record->body;
	uint64_t size = record->type == PERF_TOOL_COMPRESSED2 ? cursor_u64(&body) : body.size;
	const uint8_t *data = cursor_take(&body, size);
	if (body.overrun)
		return stop(walk, PERF_WALK_DAMAGED);
	if (!walk->zstd) {
		walk->zstd = ZSTD_createDStream();
		if (!walk->zstd)
			exit_out_of_memory();
		walk->inner.data = walk->window = xmalloc(WINDOW_SIZE);
	}
	walk->compressed = (ZSTD_inBuffer){.src = data, .size = size};
	walk->inflation_allowed += size * MAX_PERF_RATIO;
	return true;
}

// Two kinds of record are followed by bytes that their size does not include.
static bool skip_payload(struct perf_walk *walk, const struct perf_record *record)
{
	struct cursor body = record->body;
	if (record->type == PERF_TOOL_AUXTRACE)
		cursor_take(&walk->outer, cursor_u64(&body));
	else if (record->type == PERF_TOOL_TRACING_DATA)
		cursor_take(&walk->outer, ((uint64_t)cursor_u32(&body) + 7) & ~7ULL);
	return !walk->outer.overrun || stop(walk, PERF_WALK_CUT);
}

static bool next_in_file(struct perf_walk *walk, struct perf_record *record)
{
	struct cursor *in = &walk->outer;
	if (!cursor_left(in))
		return stop(walk, cursor_left(&walk->inner) ? PERF_WALK_CUT : PERF_WALK_WHOLE);
	walk->record_start = in->pos;
	if (file_pass_advance(&walk->pass, walk->file, in->pos))
		progress_update(&walk->progress, "%s %s: %zu%%", walk->activity, walk->file->name,
		                100 * in->pos / in->size);
	enum perf_walk_end end = take_record(in, record);
	return end == PERF_WALK_WHOLE ? skip_payload(walk, record) : stop(walk, end);
}

bool perf_walk_next(struct perf_walk *walk, struct perf_record *record)
{
	for (;;) {
		if (walk->zstd) {
			enum perf_walk_end end = take_record(&walk->inner, record);
			if (end != PERF_WALK_CUT)
				return end == PERF_WALK_WHOLE || stop(walk, end);
			if (walk->may_hold_output || walk->compressed.pos < walk->compressed.size) {
				if (!inflate_more(walk))
					return false;
				continue;
			}
		}
		if (!next_in_file(walk, record))
			return false;
		if (record->type != PERF_TOOL_COMPRESSED && record->type != PERF_TOOL_COMPRESSED2)
			return true;
		if (!start_inflating(walk, record))
			return false;
	}
}

void perf_walk_deinit(struct perf_walk *walk)
{
	progress_clear(&walk->progress);
	input_file_release(walk->file, walk->pass.released, walk->outer.pos);
	ZSTD_freeDStream(walk->zstd);
	free(walk->window);
}
