#include "formats/source_map/script.h"

#include "base/file/input_file.h"
#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/source_map/url.h"

#include <ctype.h>
#include <sys/stat.h>

enum {
	MAX_NAME_DISTANCE = 32, // Room for " = async function* " before the parameters.
	LINE_SEPARATOR = 0x2028,
	PARAGRAPH_SEPARATOR = 0x2029,
	NOT_ASCII = '\x7f',
};

// NULL unless the line ends in "//# sourceMappingURL=URL", or in its older or block form.
static char *url_in_line(const char *line, const char *end)
{
	static const char key[] = "sourceMappingURL=";
	const char *found = NULL;
	for (const char *at = line; (at = memmem(at, (size_t)(end - at), key, strlen(key))); at++)
		found = at;
	if (!found)
		return NULL;
	const char *mark = found;
	while (mark > line && isblank((unsigned char)mark[-1]))
		mark--;
	if (mark - line < 3 || mark[-3] != '/' || (mark[-2] != '/' && mark[-2] != '*') ||
	    (mark[-1] != '#' && mark[-1] != '@'))
		return NULL;
	found += strlen(key);
	char *url = xstrndup(found, (size_t)(end - found));
	// With a quote, it is in a string of a program that writes such comments.
	if (strpbrk(url, "\"'`")) {
		free(url);
		return NULL;
	}
	url[strcspn(url, mark[-2] == '*' ? " \t\r*" : " \t\r")] = 0;
	return url;
}

char *source_map_url(const char *text, size_t size)
{
	while (size) {
		const char *end = text + size, *newline = memrchr(text, '\n', size);
		const char *line = newline ? newline + 1 : text;
		char *url = url_in_line(line, end);
		while (line < end && isspace((unsigned char)*line))
			line++;
		bool has_code = line < end && (end - line < 2 || memcmp(line, "//", 2) != 0);
		if (url || has_code)
			return url;
		size = newline ? (size_t)(newline - text) : 0;
	}
	return NULL;
}

static struct error *read_inline_map(struct mapped_script *script, const char *url)
{
	AUTO_BUFFER struct buffer text = {0};
	TRY(url_read_data(url, &text));
	return source_map_init(&script->map, text.data, text.size);
}

static struct error *read_map_file(struct mapped_script *script)
{
	if (*script->base != '/' || script->base[1] == '/')
		return error_new("only local files are read");
	struct stat status;
	// Many packages are published without the maps that they name.
	if (stat(script->base, &status))
		return NULL;
	if (status.st_size > MAX_SOURCE_MAP_MIB << 20)
		return error_new("it is larger than %d MiB, the limit for a source map",
		                 MAX_SOURCE_MAP_MIB);
	CLEANUP(input_file_deinit) struct input_file file = {0};
	TRY(input_file_init_regular(&file, script->base));
	return source_map_init(&script->map, (const char *)file.data, file.size);
}

static void append_units(struct buffer *out, uint32_t character)
{
	buffer_putc(out, (char)(character < 0x80 ? character : NOT_ASCII));
	if (character > 0xffff)
		buffer_putc(out, NOT_ASCII);
}

static void index_text(struct mapped_script *script, const char *text, const char *end)
{
	vec_push(&script->line_starts, 0);
	while (text < end) {
		uint32_t character = utf8_next(&text, end);
		append_units(&script->units, character);
		if (character == '\n' || character == LINE_SEPARATOR ||
		    character == PARAGRAPH_SEPARATOR ||
		    (character == '\r' && (text == end || *text != '\n')))
			vec_push(&script->line_starts, script->units.size);
	}
}

static bool has_names(const struct source_map *map)
{
	vec_each(segment, &map->segments)
		if (segment->name)
			return true;
	return false;
}

struct error *mapped_script_init(struct mapped_script *script, const char *path, const char *text,
                                 size_t size)
{
	*script = (struct mapped_script){0};
	AUTO_FREE char *url = source_map_url(text, size);
	if (!url || !*url)
		return NULL;
	bool is_inline = starts_with(url, "data:");
	if (!is_inline)
		url[strcspn(url, "?#")] = 0;
	script->base = is_inline ? xstrdup(path) : url_resolve(url, path);
	struct error *err = is_inline ? read_inline_map(script, url) : read_map_file(script);
	if (err)
		return error_wrap(err, is_inline ? "the source map in %s" : "source map %s",
		                  script->base);
	if (has_names(&script->map))
		index_text(script, text, text + size);
	return NULL;
}

void mapped_script_deinit(struct mapped_script *script)
{
	source_map_deinit(&script->map);
	free(script->base);
	buffer_deinit(&script->units);
	vec_deinit(&script->line_starts);
	*script = (struct mapped_script){0};
}

char *mapped_script_source(const struct mapped_script *script, const struct mapped_source *source)
{
	bool needs_slash = *source->root && !ends_with(source->root, "/");
	AUTO_FREE char *url =
		xasprintf("%s%s%s", source->root, needs_slash ? "/" : "", source->url);
	return url_resolve(url, script->base);
}

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || c == NOT_ASCII;
}

// A map names identifiers, not functions. So this finds the identifier that the function has its
// name from, as in "function f(", "f = async (" or "f: function(".
const char *mapped_script_function(const struct mapped_script *script, const char *name,
                                   uint32_t line, uint32_t column)
{
	if (line - 1 >= script->line_starts.count || !column)
		return NULL;
	size_t start = script->line_starts.items[line - 1], end = column - 1;
	if (end > script->units.size - start)
		return NULL;
	const char *text = script->units.data + start;
	for (size_t limit = end - MIN_OF(end, (size_t)MAX_NAME_DISTANCE); end > limit;) {
		size_t first = end;
		while (first && is_word_character(text[first - 1]))
			first--;
		if (first == end && !strchr(" \t=:*", text[--end]))
			return NULL;
		if (first > end)
			continue;
		AUTO_FREE char *word = xstrndup(text + first, end - first);
		if (!strcmp(word, name)) {
			const struct map_segment *segment =
				source_map_find(&script->map, line, (uint32_t)first + 1);
			return segment && (uint32_t)segment->place == first + 1 ? segment->name
			                                                        : NULL;
		}
		if (strcmp(word, "function") != 0 && strcmp(word, "async") != 0)
			return NULL;
		end = first;
	}
	return NULL;
}
