#include "formats/source_map/source_map.h"

#include "base/containers/sort.h"

#include <jansson.h>
#include <string.h>

enum {
	VLQ_BITS = 5,
	VLQ_MORE = 1 << VLQ_BITS,
	MAX_NUMBER = 1 << 30,
};

// A segment has the first of these, the first four, or all. Each is a change from the last.
enum segment_field {
	SEGMENT_COLUMN,
	SEGMENT_SOURCE,
	SEGMENT_SOURCE_LINE,
	SEGMENT_SOURCE_COLUMN,
	SEGMENT_NAME,
	SEGMENT_FIELDS
};

// Where a section of an index map begins in the script, from 0.
struct origin {
	int64_t line, column;
};

static int digit_value(char c)
{
	if (c >= 'A' && c <= 'Z')
		return c - 'A';
	if (c >= 'a' && c <= 'z')
		return c - 'a' + 26;
	if (c >= '0' && c <= '9')
		return c - '0' + 52;
	return c == '+' ? 62 : c == '/' ? 63 : -1;
}

// Adds one base 64 VLQ number, whose lowest bit is its sign. False unless the sum is in range.
static bool add_number(const char **text, int64_t *sum)
{
	int64_t value = 0;
	for (int shift = 0, digit = VLQ_MORE; digit & VLQ_MORE; shift += VLQ_BITS, ++*text) {
		digit = digit_value(**text);
		if (digit < 0 || shift > 32)
			return false;
		value |= (int64_t)(digit & (VLQ_MORE - 1)) << shift;
	}
	*sum += value & 1 ? -(value >> 1) : value >> 1;
	return *sum >= 0 && *sum < MAX_NUMBER;
}

// Returns how many fields it has, or 0 if it is malformed.
static size_t read_segment(const char **text, int64_t fields[SEGMENT_FIELDS])
{
	size_t count = 0;
	while (**text && **text != ',' && **text != ';')
		if (count == SEGMENT_FIELDS || !add_number(text, &fields[count++]))
			return 0;
	return count == 1 || count >= SEGMENT_NAME ? count : 0;
}

static struct map_segment *add_segment(struct source_map *map, int64_t line, int64_t column)
{
	vec_push(&map->segments,
	         (struct map_segment){(uint64_t)(line + 1) << 32 | (uint32_t)(column + 1),
	                              (uint32_t)map->segments.count, NO_ID});
	return vec_last(&map->segments);
}

static struct error *read_mappings(struct source_map *map, const char *text, const json_t *names,
                                   size_t first_source, struct origin origin)
{
	int64_t fields[SEGMENT_FIELDS] = {0};
	for (const char *at = text; *at;) {
		if (*at == ';') {
			origin = (struct origin){origin.line + 1};
			fields[SEGMENT_COLUMN] = 0;
		}
		if (*at == ';' || *at == ',') {
			at++;
			continue;
		}
		size_t start = (size_t)(at - text), count = read_segment(&at, fields);
		size_t source = first_source + (size_t)fields[SEGMENT_SOURCE];
		if (!count || (count > 1 && source >= map->sources.count))
			return error_new("\"mappings\" has a bad segment at character %zu",
			                 start + 1);
		struct map_segment *segment =
			add_segment(map, origin.line, origin.column + fields[SEGMENT_COLUMN]);
		if (count == 1 || !map->sources.items[source].url)
			continue;
		segment->source = (uint32_t)source;
		segment->line = (uint32_t)fields[SEGMENT_SOURCE_LINE] + 1;
		segment->column = (uint32_t)fields[SEGMENT_SOURCE_COLUMN] + 1;
		if (count > SEGMENT_NAME)
			segment->name = json_string_value(
				json_array_get(names, (size_t)fields[SEGMENT_NAME]));
	}
	return NULL;
}

static struct error *read_plain_map(struct source_map *map, const json_t *json,
                                    struct origin origin)
{
	const json_t *sources = json_object_get(json, "sources");
	const json_t *texts = json_object_get(json, "sourcesContent");
	const char *mappings = json_string_value(json_object_get(json, "mappings"));
	const char *root = json_string_value(json_object_get(json, "sourceRoot"));
	if (!mappings || !json_is_array(sources))
		return error_new("it lacks \"mappings\" or \"sources\"");
	size_t first_source = map->sources.count;
	for (size_t i = 0; i < json_array_size(sources); i++) {
		const json_t *text = json_array_get(texts, i);
		vec_push(&map->sources,
		         (struct mapped_source){root ?: "",
		                                json_string_value(json_array_get(sources, i)),
		                                json_string_value(text), json_string_length(text)});
	}
	return read_mappings(map, mappings, json_object_get(json, "names"), first_source, origin);
}

static bool add_offset(const json_t *offset, const char *key, int64_t *sum)
{
	const json_t *number = json_object_get(offset, key);
	json_int_t value = json_integer_value(number);
	if (!json_is_integer(number) || value < 0 || value >= MAX_NUMBER - *sum)
		return false;
	*sum += value;
	return true;
}

// The JSON parser limits how deeply maps can nest.
static struct error *read_map(struct source_map *map, const json_t *json, struct origin origin)
{
	if (json_integer_value(json_object_get(json, "version")) != 3)
		return error_new("it is not a source map of version 3");
	const json_t *sections = json_object_get(json, "sections");
	if (!sections)
		return read_plain_map(map, json, origin);
	for (size_t i = 0; i < json_array_size(sections); i++) {
		const json_t *section = json_array_get(sections, i);
		const json_t *offset = json_object_get(section, "offset");
		struct origin start = origin;
		bool has_line = add_offset(offset, "line", &start.line);
		if (start.line != origin.line)
			start.column = 0;
		if (!has_line || !add_offset(offset, "column", &start.column))
			return error_new("section %zu has a bad \"offset\"", i + 1);
		add_segment(map, start.line, start.column); // It ends the last section's last one.
		struct error *err = read_map(map, json_object_get(section, "map"), start);
		if (err)
			return error_wrap(err, "section %zu", i + 1);
	}
	return NULL;
}

static int compare_segments(const void *left, const void *right)
{
	const struct map_segment *a = left, *b = right;
	return a->place != b->place ? COMPARE(a->place, b->place) : COMPARE(a->order, b->order);
}

// A map may begin with a byte order mark, and with a line that keeps browsers from running it.
static size_t preamble_size(const char *text, size_t size)
{
	size_t skipped = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
	if (size - skipped >= 4 && !memcmp(text + skipped, ")]}'", 4))
		while (skipped < size && text[skipped] != '\n')
			skipped++;
	return skipped;
}

struct error *source_map_init(struct source_map *map, const char *text, size_t size)
{
	*map = (struct source_map){0};
	if (!size)
		return error_new("it is empty");
	size_t skipped = preamble_size(text, size);
	json_error_t problem;
	map->json = json_loadb(text + skipped, size - skipped, JSON_ALLOW_NUL, &problem);
	if (!map->json)
		return error_new("line %d, column %d: %s", problem.line, problem.column,
		                 problem.text);
	struct error *err = read_map(map, map->json, (struct origin){0});
	if (err)
		source_map_deinit(map);
	for (size_t i = 1; i < map->segments.count; i++)
		if (map->segments.items[i].place < map->segments.items[i - 1].place)
			vec_sort(&map->segments, compare_segments);
	return err;
}

void source_map_deinit(struct source_map *map)
{
	json_decref(map->json);
	vec_deinit(&map->sources);
	vec_deinit(&map->segments);
	*map = (struct source_map){0};
}

const struct map_segment *source_map_find(const struct source_map *map, uint32_t line,
                                          uint32_t column)
{
	uint64_t place = (uint64_t)line << 32 | column;
	size_t count = COUNT_LEADING(i, map->segments.count, map->segments.items[i].place <= place);
	const struct map_segment *segment = count ? &map->segments.items[count - 1] : NULL;
	return segment && segment->place >> 32 == line && segment->source != NO_ID ? segment : NULL;
}
