// A generated script, such as a bundle or TypeScript's output, together with its source map.
#pragma once

#include "base/containers/buffer.h"
#include "formats/source_map/source_map.h"

struct mapped_script {
	struct source_map map; // Empty if the script names none, or that file does not exist.
	char *base; // The path that the map's sources are relative to.
	// One byte for each UTF-16 unit, so that columns index it. Empty unless the map has names.
	struct buffer units;
	VEC(size_t) line_starts;
};

// `path` is absolute, and `text` is its contents. Deinit the script even after an error.
MUST_CHECK struct error *mapped_script_init(struct mapped_script *script, const char *path,
                                            const char *text, size_t size);
void mapped_script_deinit(struct mapped_script *script);

// The absolute path of one of the map's sources, or a URL such as "webpack://app/a.ts". The caller
// frees it.
char *mapped_script_source(const struct mapped_script *script, const struct mapped_source *source);
// What a function was called before it was minified; NULL if the map does not say. The line and
// column are where its parameters begin.
const char *mapped_script_function(const struct mapped_script *script, const char *name,
                                   uint32_t line, uint32_t column);
// The URL in the comment that ends a script, or NULL. The caller frees it.
char *source_map_url(const char *text, size_t size);
