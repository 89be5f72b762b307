#include "runtime/dotnet/lines/pdb.h"

#include <limits.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
	EMBEDDED_SIGNATURE = 0x4244504d, // "MPDB"
	MAX_DEFLATE_RATIO = 1032,
	MAX_LINE = 0x1fffffff,
	SHA1_SIZE = 20,
	SHA256_SIZE = 32,
};

// NULL unless the stream gives exactly `size` bytes.
static uint8_t *inflated(struct cursor in, size_t size)
{
	if (size > MAX_PDB_SIZE || size / MAX_DEFLATE_RATIO >= cursor_left(&in))
		return NULL;
	uint8_t *bytes = xmalloc(size);
	z_stream stream = {.next_in = in.data + in.pos,
	                   .avail_in = (uInt)cursor_left(&in),
	                   .next_out = bytes,
	                   .avail_out = (uInt)size};
	bool is_whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
	                inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out;
	inflateEnd(&stream);
	if (is_whole)
		return bytes;
	free(bytes);
	return NULL;
}

size_t pdb_unpacked_size(const uint8_t *data, size_t size)
{
	struct cursor in = {.data = data, .size = size};
	return cursor_u32(&in) == EMBEDDED_SIGNATURE ? cursor_u32(&in) : size;
}

bool pdb_init(struct pdb *pdb, const uint8_t *data, size_t size)
{
	*pdb = (struct pdb){0};
	struct cursor in = {.data = data, .size = size};
	if (cursor_u32(&in) == EMBEDDED_SIGNATURE) {
		size = cursor_u32(&in);
		pdb->bytes = inflated(in, size);
	} else if (size && size <= MAX_PDB_SIZE) {
		pdb->bytes = memcpy(xmalloc(size), data, size);
	}
	if (pdb->bytes && metadata_init(&pdb->metadata, pdb->bytes, size) &&
	    pdb->metadata.pdb.size >= PDB_ID_SIZE)
		return true;
	pdb_deinit(pdb);
	return false;
}

void pdb_deinit(struct pdb *pdb)
{
	free(pdb->bytes);
	*pdb = (struct pdb){0};
}

bool pdb_has_id(const struct pdb *pdb, const uint8_t id[PDB_ID_SIZE])
{
	return pdb->bytes && !memcmp(pdb->metadata.pdb.data, id, PDB_ID_SIZE);
}

// The sign is rotated into the lowest of the number's 7, 14 or 29 bits (ECMA-335, II.23.2).
static int32_t take_signed(struct cursor *in)
{
	size_t start = in->pos;
	uint32_t coded = cursor_compressed(in);
	size_t size = in->pos - start;
	int32_t range = size == 1 ? 1 << 6 : size == 2 ? 1 << 13 : 1 << 28;
	return (int32_t)(coded >> 1) - (coded & 1 ? range : 0);
}

// Reads a point's place in the source, and gives its first line. `last` is that of the last point
// that was not hidden, or 0.
static uint32_t take_line(struct cursor *in, uint32_t last)
{
	uint32_t more_lines = cursor_compressed(in), more_columns = cursor_compressed(in);
	if (!more_lines && !more_columns)
		return 0;
	int64_t line = last ? (int64_t)last + take_signed(in) : cursor_compressed(in);
	cursor_compressed(in); // The first column.
	in->overrun |= line < 1 || line > MAX_LINE;
	return (uint32_t)line;
}

sequence_points pdb_sequence_points(const struct pdb *pdb, uint32_t method)
{
	uint32_t row = token_of(TABLE_METHOD_LINES, token_row(method));
	struct cursor in = metadata_blob(&pdb->metadata, row, METHOD_LINES_POINTS);
	cursor_compressed(&in); // The signature of the locals.
	struct sequence_point point = {
		.document = token_row(metadata_value(&pdb->metadata, row, METHOD_LINES_DOCUMENT))};
	if (!point.document)
		point.document = cursor_compressed(&in);
	sequence_points points = {0};
	for (uint32_t last_line = 0; cursor_left(&in);) {
		uint32_t advance = cursor_compressed(&in);
		if (!advance && points.count) {
			point.document = cursor_compressed(&in);
			continue;
		}
		in.overrun |= __builtin_add_overflow(point.il, advance, &point.il);
		point.line = take_line(&in, last_line);
		last_line = point.line ?: last_line;
		vec_push(&points, point);
	}
	if (in.overrun)
		points.count = 0;
	return points;
}

bool pdb_document_path(const struct pdb *pdb, uint32_t document, struct buffer *out)
{
	struct cursor name =
		metadata_blob(&pdb->metadata, token_of(TABLE_DOCUMENT, document), DOCUMENT_NAME);
	char separator = (char)cursor_u8(&name);
	size_t start = out->size;
	for (bool is_first = true; cursor_left(&name); is_first = false) {
		struct cursor part = metadata_blob_at(&pdb->metadata, cursor_compressed(&name));
		if (part.overrun || out->size - start + part.size > PATH_MAX)
			return false;
		if (separator && !is_first)
			buffer_append(out, separator == '\\' ? "/" : &separator, 1);
		if (part.size)
			buffer_append(out, part.data, part.size);
	}
	return !name.overrun && out->size > start;
}

// The two kinds that compilers write differ in size.
bool pdb_document_checksum(const struct pdb *pdb, uint32_t document, struct buffer *out)
{
	struct cursor hash =
		metadata_blob(&pdb->metadata, token_of(TABLE_DOCUMENT, document), DOCUMENT_HASH);
	if (hash.size != SHA1_SIZE && hash.size != SHA256_SIZE)
		return false;
	buffer_puts(out, hash.size == SHA1_SIZE ? "sha1:" : "sha256:");
	while (cursor_left(&hash))
		buffer_printf(out, "%02x", cursor_u8(&hash));
	return true;
}
