#include "render/html/document.h"

#include "base/alloc.h"

#include <zlib.h>

enum {
	HASH_SIZE = 32,
	MAX_PLAIN_BLOCK = 64 << 10, // Up to here a block stays readable, also by grep.
	DEFLATE_LEVEL = 4,
	ITEM_BLOCK_SIZE = 512 << 10, // Of JSON.
};

// From cmake/Web.cmake.
extern const char web_script[], web_style[];
extern const uint8_t web_script_hash[HASH_SIZE], web_style_hash[HASH_SIZE];

static void append_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
	char *text = buffer_extend(out, (size + 2) / 3 * 4);
	for (size_t at = 0; at < size; at += 3) {
		size_t count = MIN_OF(size - at, 3);
		uint32_t group = 0;
		for (size_t i = 0; i < count; i++)
			group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			*text++ = digits[i <= count ? group >> (18 - 6 * i) & 63 : 64];
	}
}

// Nothing may be fetched, and only our own script and style may apply.
static void append_policy(struct buffer *out)
{
	buffer_puts(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
	                 "'none'; base-uri 'none'; form-action 'none'; img-src data:; "
	                 "require-trusted-types-for 'script'; script-src 'sha256-");
	append_base64(out, web_script_hash, HASH_SIZE);
	buffer_puts(out, "'; style-src 'sha256-");
	append_base64(out, web_style_hash, HASH_SIZE);
	buffer_puts(out, "'\">\n");
}

void html_begin_document(struct buffer *out)
{
	buffer_puts(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n");
	append_policy(out);
	buffer_printf(out,
	              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	              "<meta name=\"generator\" content=\"jitscope " JITSCOPE_RELEASE "\">\n"
	              "<title>jitscope</title>\n<link rel=\"icon\" href=\"data:,\">\n"
	              "<style>%s</style>\n</head>\n<body>\n"
	              "<p class=\"notice\">This jitscope page is drawn by its own script. If this "
	              "line stays, save the file and open it in a browser.</p>\n",
	              web_style);
}

// Escaping every '<' keeps even a sanitiser or a careless viewer from taking a name for markup.
static void append_without_tags(struct buffer *out, const struct buffer *json)
{
	for (size_t i = 0; i < json->size; i++)
		if (json->data[i] == '<')
			buffer_puts(out, "\\u003c");
		else
			buffer_putc(out, json->data[i]);
}

void html_append_block(struct buffer *out, const char *name, const struct buffer *json)
{
	bool is_plain = json->size <= MAX_PLAIN_BLOCK;
	buffer_printf(out, "<script type=\"application/%s\" id=\"block-%s\">",
	              is_plain ? "json" : "zlib", name);
	if (is_plain) {
		append_without_tags(out, json);
	} else {
		uLongf size = compressBound(json->size);
		AUTO_FREE uint8_t *packed = xmalloc(size);
		if (compress2(packed, &size, (const Bytef *)json->data, json->size, DEFLATE_LEVEL))
			exit_out_of_memory();
		append_base64(out, packed, size);
	}
	buffer_puts(out, "</script>\n");
}

static void flush_items(struct html_blocks *blocks)
{
	json_end_array(&blocks->json);
	AUTO_FREE char *name = xasprintf("%s-%u", blocks->prefix, blocks->current++);
	html_append_block(blocks->out, name, &blocks->text);
	buffer_truncate(&blocks->text, 0);
}

struct json *html_blocks_next(struct html_blocks *blocks)
{
	if (blocks->text.size >= ITEM_BLOCK_SIZE)
		flush_items(blocks);
	if (!blocks->text.size) {
		blocks->json = (struct json){.out = &blocks->text};
		json_begin_array(&blocks->json, NULL);
	}
	return &blocks->json;
}

void html_blocks_finish(struct html_blocks *blocks)
{
	if (blocks->text.size)
		flush_items(blocks);
	buffer_deinit(&blocks->text);
}

void html_end_document(struct buffer *out)
{
	buffer_printf(out, "<script type=\"module\">%s</script>\n</body>\n</html>\n", web_script);
}
