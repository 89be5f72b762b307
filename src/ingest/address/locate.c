#include "ingest/address/locate.h"

#include "ingest/address/native_code.h"
#include "ingest/bodies.h"

#include <string.h>

enum {
	// How many of a file's first mappings may hold the original of code that was mapped twice.
	MAX_SEGMENTS = 8
};

const struct mapping *locate_mapping(const struct ingest *ingest, struct spot spot,
                                     struct span *valid)
{
	struct space_match match = spaces_find(&ingest->spaces, spot.space, LAYER_MAPPINGS,
	                                       spot.address, spot.time_ns, valid);
	const struct timed_range *range = match.current ? match.current : match.next;
	return range ? &ingest->mappings.items[range->value] : NULL;
}

static bool take_range(struct location *out, const struct timed_range *range, uint64_t address)
{
	if (!range || range->value == NO_ID)
		return false;
	out->body = range->value;
	out->offset = (uint32_t)(address - range->start);
	return true;
}

// Whether a library lies here now that did not when that code was announced.
static bool is_other_library(struct ingest *ingest, struct spot spot, const struct mapping *mapping,
                             const struct timed_range *code)
{
	if (!mapping || !code->time || !native_is_library(ingest, mapping->file))
		return false;
	struct span ignored = ALL_TIME;
	const struct timed_range *then = spaces_find(&ingest->spaces, spot.space, LAYER_MAPPINGS,
	                                             spot.address, code->time, &ignored)
	                                         .current;
	return !then || ingest->mappings.items[then->value].file != mapping->file;
}

static bool take_untimed(const struct ingest *ingest, struct spot spot, struct location *out)
{
	struct space_match match = spaces_find(&ingest->spaces, spot.space, LAYER_UNTIMED,
	                                       spot.address, 0, &out->valid);
	if (!take_range(out, match.current, spot.address))
		return false;
	const struct body *body = body_at(ingest, out->body);
	const struct range_index *index =
		&ingest->spaces.all.items[match.owner].layers[LAYER_UNTIMED];
	const struct timed_range *earlier = match.current;
	for (int repeats = 0; repeats < 16 && !out->is_ambiguous; repeats++) {
		earlier = range_index_find(index, spot.address, earlier->time - 1).current;
		if (!earlier || body_at(ingest, earlier->value)->origin != body->origin)
			break;
		out->is_ambiguous =
			earlier->start != match.current->start ||
			strcmp(body_at(ingest, earlier->value)->symbol, body->symbol) != 0;
	}
	return true;
}

// The dump's record of the same bytes of a file, at the address where it was first mapped.
static const struct timed_range *find_original(const struct ingest *ingest, struct spot *spot,
                                               const struct mapping *mapping)
{
	uint64_t offset = spot->address - mapping->address + mapping->file_offset;
	size_t first = ingest->files.items[mapping->file].first_mapping;
	for (size_t id = first; id < MIN_OF(first + MAX_SEGMENTS, ingest->mappings.count); id++) {
		const struct mapping *other = &ingest->mappings.items[id];
		if (other->file != mapping->file || other == mapping ||
		    offset - other->file_offset >= other->size)
			continue;
		struct span ignored = ALL_TIME;
		spot->address = other->address + offset - other->file_offset;
		struct space_match match = spaces_find(&ingest->spaces, other->space, LAYER_DUMP,
		                                       spot->address, END_OF_TIME, &ignored);
		return match.current && match.current->value != NO_ID ? match.current : NULL;
	}
	return NULL;
}

// V8 maps its builtins a second time, near its heap, and describes only the originals. That names
// the copies where node itself is not at hand.
static bool take_copy(struct ingest *ingest, struct spot spot, const struct mapping *mapping,
                      struct location *out)
{
	struct spot original_spot = spot;
	const struct timed_range *original = find_original(ingest, &original_spot, mapping);
	if (!original || ingest->files.items[mapping->file].native)
		return false;
	out->offset = (uint32_t)(original_spot.address - original->start);
	uint64_t start = spot.address - out->offset;
	uint32_t *slot = id_map_slot(&ingest->files.items[mapping->file].body_by_address, start);
	if (*slot == NO_ID) {
		struct body copy = *body_at(ingest, original->value);
		copy.address = start;
		copy.space = mapping->space;
		copy.pid = mapping->pid;
		copy.code_index = UNKNOWN_COUNT;
		copy.compilation = NO_ID;
		copy.live = NULL;
		*slot = body_add(ingest, &copy);
	}
	out->body = *slot;
	return true;
}

static uint32_t unknown_body(struct ingest *ingest, const struct mapping *mapping)
{
	if (!mapping)
		return body_unmapped(ingest);
	if (ingest->files.items[mapping->file].kind == FILE_ANONYMOUS)
		return body_unknown(ingest, &ingest->anonymous_body, "[unknown JIT code]", NULL);
	return native_unknown_body(ingest, mapping->file);
}

struct location locate(struct ingest *ingest, struct spot spot)
{
	struct location found = {.valid = ALL_TIME};
	const struct mapping *mapping = locate_mapping(ingest, spot, &found.valid);
	struct space_match dump = spaces_find(&ingest->spaces, spot.space, LAYER_DUMP, spot.address,
	                                      spot.time_ns, &found.valid);
	if (dump.current && !is_other_library(ingest, spot, mapping, dump.current) &&
	    take_range(&found, dump.current, spot.address)) {
		found.successor = dump.next;
		found.is_settled = true;
		return found;
	}

	bool is_file = mapping && ingest->files.items[mapping->file].kind != FILE_ANONYMOUS;
	found.body = is_file ? native_body(ingest, mapping, spot.address, &found.offset) : NO_ID;
	found.is_settled = found.body != NO_ID;
	if (found.is_settled)
		return found;
	// A runtime may run code before it has written the record.
	if (dump.next && !is_other_library(ingest, spot, mapping, dump.next) &&
	    take_range(&found, dump.next, spot.address))
		return found;
	// A map still lists code that the dump knows to be gone.
	if (!dump.current && take_untimed(ingest, spot, &found))
		return found;
	if (!is_file || ingest->expects_more || !take_copy(ingest, spot, mapping, &found))
		found.body = unknown_body(ingest, mapping);
	return found;
}
