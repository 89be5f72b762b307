// HotSpot's pc descriptors give the address at which their instructions end, so that of a call is
// its return address. Our table gives the address at which they begin. JVMTI gets them from
// create_inline_record in share/prims/jvmtiExport.cpp, JDK 17.
#include "runtime/hotspot/agent/positions.h"

#include "runtime/hotspot/agent/method.h"

#include <jvmticmlr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct position {
	size_t offset;
	const PCStackInfo *stack; // NULL if unknown.
};

struct encoder {
	jvmtiEnv *jvmti;
	struct position *positions;
	struct java_method *methods;
	size_t position_count, method_count, method_capacity;
	bool failed;
};

static const jvmtiCompiledMethodLoadInlineRecord *find_record(const void *compile_info)
{
	const jvmtiCompiledMethodLoadRecordHeader *header = compile_info;
	while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
		header = header->next;
	return (const jvmtiCompiledMethodLoadInlineRecord *)header;
}

static bool same_stack(const PCStackInfo *a, const PCStackInfo *b)
{
	if (!a || !b)
		return a == b;
	size_t count = (size_t)a->numstackframes;
	return a->numstackframes == b->numstackframes &&
	       !memcmp(a->methods, b->methods, count * sizeof(jmethodID)) &&
	       !memcmp(a->bcis, b->bcis, count * sizeof(*a->bcis));
}

static void add_position(struct encoder *encoder, size_t offset, const PCStackInfo *stack)
{
	size_t count = encoder->position_count;
	if (!same_stack(count ? encoder->positions[count - 1].stack : NULL, stack))
		encoder->positions[encoder->position_count++] = (struct position){offset, stack};
}

// The size of the direct call that ends a stretch of code, or 0.
static size_t final_call_size(const char *start, const char *end)
{
#ifdef __aarch64__
	bool is_call = end - start >= 4 && ((uint8_t)end[-1] & 0xfc) == 0x94;
	return is_call ? 4 : 0;
#else
	bool is_call = end - start >= 5 && (uint8_t)end[-5] == 0xe8;
	return is_call ? 5 : 0;
#endif
}

static void place(struct encoder *encoder, const jvmtiCompiledMethodLoadInlineRecord *record,
                  struct java_code code, bool calls_only)
{
	const char *start = code.start;
	for (jint i = 0; i < record->numpcs; i++) {
		const PCStackInfo *stack = &record->pcinfo[i];
		const char *end = stack->pc;
		if (end <= start || end > code.start + code.size || stack->numstackframes <= 0)
			continue;
		const char *known = calls_only ? end - final_call_size(start, end) : start;
		if (known > start)
			add_position(encoder, (size_t)(start - code.start), NULL);
		if (known < end)
			add_position(encoder, (size_t)(known - code.start), stack);
		start = end;
	}
	if (start < code.start + code.size)
		add_position(encoder, (size_t)(start - code.start), NULL);
}

// Adds the method if it is new. A compilation has few, and the latest are the likeliest.
static size_t method_number(struct encoder *encoder, jmethodID id)
{
	for (size_t i = encoder->method_count; i--;)
		if (encoder->methods[i].id == id)
			return i;
	if (encoder->method_count == encoder->method_capacity) {
		size_t capacity = 2 * encoder->method_capacity + 8;
		struct java_method *grown = realloc(encoder->methods, capacity * sizeof(*grown));
		if (!grown) {
			encoder->failed = true;
			return 0;
		}
		encoder->methods = grown;
		encoder->method_capacity = capacity;
	}
	java_method_init(&encoder->methods[encoder->method_count], encoder->jvmti, id);
	return encoder->method_count++;
}

static void find_methods(struct encoder *encoder)
{
	for (size_t i = 0; i < encoder->position_count; i++) {
		const PCStackInfo *stack = encoder->positions[i].stack;
		for (jint frame = 0; stack && frame < stack->numstackframes; frame++)
			method_number(encoder, stack->methods[frame]);
	}
}

static void write_number(FILE *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		putc_unlocked((int)(value & 0x7f) | 0x80, out);
	putc_unlocked((int)value, out);
}

static void write_text(FILE *out, const char *text)
{
	fputs(text ? text : "", out);
	putc(0, out);
}

static void write_frames(struct encoder *encoder, const PCStackInfo *stack, FILE *out)
{
	write_number(out, stack ? (uint64_t)stack->numstackframes : 0);
	for (jint frame = 0; stack && frame < stack->numstackframes; frame++) {
		size_t number = method_number(encoder, stack->methods[frame]);
		jint index = stack->bcis[frame];
		write_number(out, number);
		write_number(out, (uint64_t)java_method_line(&encoder->methods[number], index));
		write_number(out, index < 0 ? 0 : (uint64_t)index + 1);
	}
}

static struct java_positions write_table(struct encoder *encoder)
{
	struct java_positions table = {0};
	FILE *out = open_memstream(&table.data, &table.size);
	if (!out)
		return (struct java_positions){0};
	write_number(out, encoder->method_count);
	for (size_t i = 0; i < encoder->method_count; i++) {
		write_text(out, encoder->methods[i].symbol);
		write_text(out, encoder->methods[i].file);
	}
	write_number(out, encoder->position_count);
	for (size_t i = 0; i < encoder->position_count; i++) {
		write_number(out, encoder->positions[i].offset);
		write_frames(encoder, encoder->positions[i].stack, out);
	}
	if (!(ferror(out) | fclose(out)))
		return table;
	free(table.data);
	return (struct java_positions){0};
}

struct java_positions java_positions_encode(jvmtiEnv *jvmti, struct java_code code,
                                            const void *compile_info, bool calls_only)
{
	struct java_positions table = {0};
	const jvmtiCompiledMethodLoadInlineRecord *record = find_record(compile_info);
	if (!record || record->numpcs <= 0)
		return table;
	struct encoder encoder = {
		.jvmti = jvmti,
		.positions = calloc(2 * (size_t)record->numpcs + 1, sizeof(struct position))};
	if (!encoder.positions)
		return table;
	place(&encoder, record, code, calls_only);
	find_methods(&encoder);
	if (encoder.method_count && !encoder.failed)
		table = write_table(&encoder);
	for (size_t i = 0; i < encoder.method_count; i++)
		java_method_deinit(&encoder.methods[i], jvmti);
	free(encoder.methods);
	free(encoder.positions);
	return table;
}
