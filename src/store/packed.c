#include "store/packed.h"

#include "base/containers/map.h"
#include "base/containers/vec.h"

#include <math.h>

// A text is encoded as one of these codes. A repeat of an earlier text in the array is that text's
// number plus FIRST_EARLIER_TEXT.
enum {
	NO_TEXT,
	NEW_TEXT,
	FIRST_EARLIER_TEXT
};

enum {
	STORED_PLAIN,
	STORED_ZSTD
};

enum {
	// These two keep what a crafted blob can expand to in proportion to its size.
	LONGEST_REPEATED_TEXT = 4096,
	MAX_COMPRESSION_RATIO = 32,
	// Below this, zstd's cost per call outweighs what it saves.
	SMALLEST_COMPRESSED = 4096,
	RECENT_TEXTS = 32,
	LONGEST_VARINT = 10,
	ROOM_STEP = 1024,
	// Level 1 spends a third more time on a file that is hardly smaller.
	COMPRESSION_LEVEL = -1,
};

struct packed_text {
	const char *text;
	uint32_t number;
};

// A profile has millions of fields, so they are written through a plain pointer, into room that is
// made once for each record.
struct packer {
	struct buffer *out;
	size_t record_room; // What a record may take, besides its new texts.
	struct packed_text by_hash[RECENT_TEXTS];
	uint32_t text_count;
};

static char *make_room(struct buffer *out, char *next, size_t size)
{
	size_t used = (size_t)(next - out->data);
	if (out->size - used >= size)
		return next;
	buffer_extend(out, size + ROOM_STEP);
	return out->data + used;
}

// Unsigned LEB128, as cursor_varint reads it.
static inline char *put_varint(char *next, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next = (char)value;
	return next + 1;
}

// What a text field held in the record before. Most records repeat it, as lines do their file.
struct previous_text {
	const char *text;
	uint64_t code;
};

static char *pack_text(struct packer *packer, char *next, struct span text,
                       struct previous_text *previous)
{
	struct packed_text *slot =
		&packer->by_hash[hash_bytes(text.data, text.size) % RECENT_TEXTS];
	bool may_repeat = text.size <= LONGEST_REPEATED_TEXT;
	if (slot->text && may_repeat && !strcmp(slot->text, text.data)) {
		next = put_varint(next, (uint64_t)slot->number + FIRST_EARLIER_TEXT);
	} else {
		*slot = (struct packed_text){text.data, packer->text_count++};
		next = make_room(packer->out, next, packer->record_room + text.size + 1);
		next = mempcpy(put_varint(next, NEW_TEXT), text.data, text.size + 1);
	}
	if (may_repeat)
		*previous = (struct previous_text){text.data,
		                                   (uint64_t)slot->number + FIRST_EARLIER_TEXT};
	return next;
}

static char *pack_value(struct packer *packer, char *next, const struct field *field,
                        const void *record, struct previous_text *previous)
{
	struct value value = field_get(field, record);
	if (value.type == VALUE_TEXT)
		return pack_text(packer, next, value.span, previous);
	if (field->kind == FIELD_REAL)
		return mempcpy(next, &value.real, sizeof(value.real));
	return put_varint(next, value.type == VALUE_NULL ? 0 : (uint64_t)value.integer + 1);
}

static inline char *pack_field(struct packer *packer, char *next, const struct field *field,
                               const void *record, struct previous_text *previous)
{
	const void *member = (const char *)record + field->offset;
	if (field->kind == FIELD_TEXT) {
		const char *text = *(const char *const *)member;
		if (!text && !(field->flags & FIELD_REQUIRED))
			return put_varint(next, NO_TEXT);
		if (text && text == previous->text)
			return put_varint(next, previous->code);
	} else if (field->kind == FIELD_U32) {
		return put_varint(next, *(const uint32_t *)member + 1ULL);
	} else if (field->kind == FIELD_SIGNED || field->kind == FIELD_COUNT) {
		// UNKNOWN_COUNT wraps to 0, the code for NULL.
		return put_varint(next, *(const uint64_t *)member + 1);
	}
	return pack_value(packer, next, field, record, previous);
}

void pack_records(struct buffer *out, const struct layout *layout, const void *records,
                  size_t count)
{
	const struct field *fields = layout->fields;
	size_t field_count = layout->field_count, room = field_count * LONGEST_VARINT;
	struct packer packer = {out, room};
	struct previous_text previous[MAX_PACKED_FIELDS];
	memset(previous, 0, field_count * sizeof(*previous));
	char *next = put_varint(buffer_extend(out, LONGEST_VARINT), count);
	for (const char *record = records; count--; record += layout->record_size) {
		next = make_room(out, next, room);
		for (size_t i = 0; i < field_count; i++)
			next = pack_field(&packer, next, &fields[i], record, &previous[i]);
	}
	buffer_truncate(out, (size_t)(next - out->data));
}

typedef VEC(struct span) text_list;

static struct value unpack_text(struct cursor *in, text_list *earlier)
{
	uint64_t code = cursor_varint(in);
	if (code == NEW_TEXT) {
		const char *text = cursor_string(in);
		vec_push(earlier, (struct span){text, strlen(text)});
		return (struct value){.type = VALUE_TEXT, .span = *vec_last(earlier)};
	}
	uint64_t number = code - FIRST_EARLIER_TEXT;
	if (number < earlier->count && earlier->items[number].size <= LONGEST_REPEATED_TEXT)
		return (struct value){.type = VALUE_TEXT, .span = earlier->items[number]};
	in->overrun |= code != NO_TEXT;
	return (struct value){.type = VALUE_NULL};
}

static struct value unpack_value(struct cursor *in, text_list *earlier, enum value_type type)
{
	if (type == VALUE_TEXT)
		return unpack_text(in, earlier);
	if (type == VALUE_REAL) {
		struct value value = {.integer = (int64_t)cursor_u64(in)};
		value.type = isnan(value.real) ? VALUE_NULL : VALUE_REAL;
		return value;
	}
	uint64_t code = cursor_varint(in);
	return (struct value){.type = code ? VALUE_INTEGER : VALUE_NULL,
	                      .integer = (int64_t)(code - 1)};
}

struct error *unpack_records(struct cursor *in, const struct layout *layout, unsigned format,
                             struct arena *arena, void **records, size_t *count)
{
	uint64_t claimed = cursor_varint(in);
	size_t field_count = layout_in_format(layout, format).field_count;
	if (claimed > cursor_left(in) / field_count)
		return error_new("more %s than there is room for", layout->name);
	*count = claimed;
	*records = arena_array(arena, claimed, layout->record_size);

	AUTO_VEC text_list earlier = {0};
	for (char *record = *records; claimed-- && !in->overrun; record += layout->record_size) {
		layout_fill_lacking(layout, field_count, record);
		for (size_t i = 0; i < field_count; i++) {
			const struct field *field = &layout->fields[i];
			struct value value = unpack_value(in, &earlier, field_value_type(field));
			if (!field_set(field, record, &value))
				return error_new("invalid %s in its %s", field->name, layout->name);
		}
	}
	return in->overrun || cursor_left(in) ? error_new("malformed %s", layout->name) : NULL;
}

struct buffer *blob_begin(struct buffer *content)
{
	buffer_truncate(content, 0);
	buffer_putc(content, STORED_PLAIN);
	return content;
}

// Writes padding as a frame that zstd skips. Returns its size, which is a little more than `size`.
static size_t write_padding(char *out, size_t size)
{
	uint32_t header[] = {ZSTD_MAGIC_SKIPPABLE_START, (uint32_t)size};
	memcpy(out, header, sizeof(header));
	memset(out + sizeof(header), 0, size);
	return sizeof(header) + size;
}

struct span blob_finish(struct blob_codec *codec, const struct buffer *content)
{
	struct span plain = {content->data, content->size};
	size_t content_size = plain.size - 1;
	if (content_size < SMALLEST_COMPRESSED)
		return content_size ? plain : (struct span){0};
	if (!codec->compressor && !(codec->compressor = ZSTD_createCCtx()))
		exit_out_of_memory();
	buffer_truncate(&codec->compressed, 0);
	char *out = buffer_extend(&codec->compressed, plain.size);
	out[0] = STORED_ZSTD;
	// The output gets no more room than the input takes, so zstd fails if compressing would not
	// save space.
	size_t size = ZSTD_compressCCtx(codec->compressor, out + 1, content_size, content->data + 1,
	                                content_size, COMPRESSION_LEVEL);
	if (ZSTD_isError(size))
		return plain;
	size_t least = content_size / MAX_COMPRESSION_RATIO + 1;
	if (size < least)
		size += write_padding(out + 1 + size, least - size);
	return (struct span){out, size + 1};
}

struct error *blob_open(struct blob_codec *codec, struct span blob, struct cursor *content)
{
	struct cursor in = {.data = blob.data, .size = blob.size};
	uint8_t method = cursor_u8(&in);
	size_t stored_size = cursor_left(&in);
	const uint8_t *stored = cursor_take(&in, stored_size);
	buffer_truncate(&codec->plain, 0);
	if (method == STORED_PLAIN) {
		buffer_append(&codec->plain, stored, stored_size);
		*content =
			(struct cursor){(const uint8_t *)buffer_text(&codec->plain), stored_size};
		return NULL;
	}
	if (method != STORED_ZSTD)
		return error_new("unknown compression");
	// zstd's answers for "unknown" and "error" are huge too.
	unsigned long long size = ZSTD_getFrameContentSize(stored, stored_size);
	if (size > stored_size * MAX_COMPRESSION_RATIO)
		return error_new("compressed data of an impossible size");
	if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx()))
		exit_out_of_memory();
	uint8_t *data = buffer_extend(&codec->plain, size);
	*content = (struct cursor){data, size};
	if (ZSTD_decompressDCtx(codec->decompressor, data, size, stored, stored_size) != size)
		return error_new("malformed compressed data");
	return NULL;
}

void blob_codec_deinit(struct blob_codec *codec)
{
	ZSTD_freeCCtx(codec->compressor);
	ZSTD_freeDCtx(codec->decompressor);
	buffer_deinit(&codec->plain);
	buffer_deinit(&codec->compressed);
}
