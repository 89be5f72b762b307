#include "record/inspect/target.h"

#include "base/text.h"
#include "model/events.h"
#include "record/inspect/replay.h"
#include "record/inspect/target_source.h"

#include <fnmatch.h>
#include <inttypes.h>

enum {
	TEXT_STEP = 64
};

enum arch target_arch(const struct target *target)
{
	return target->arch;
}

void target_forget_reads(struct target *target)
{
	if (target->source->forget_reads)
		target->source->forget_reads(target);
}

void target_begin_inspection(struct target *target)
{
	target->past_reads.count = target->reads_before_move = 0;
	target->has_fresh_modules = false;
	target_forget_reads(target);
}

void target_warn(struct target *target, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(target->warning, sizeof(target->warning), format, arguments);
	va_end(arguments);
}

static void note_read(struct target *target, uint64_t address, const void *bytes, size_t size)
{
	vec_push(&target->past_reads, (struct past_read){address, size, hash_bytes(bytes, size)});
	if (!target->saved)
		return;
	fprintf(target->saved, "memory %" PRIx64 " ", address);
	for (size_t i = 0; i < size; i++)
		fprintf(target->saved, "%02x", ((const uint8_t *)bytes)[i]);
	fputc('\n', target->saved);
}

bool target_read(struct target *target, uint64_t address, void *out, size_t size)
{
	if (!size)
		return true;
	if (address > UINT64_MAX - size || !target->source->read(target, address, out, size, false))
		return false;
	note_read(target, address, out, size);
	return true;
}

uint64_t target_number(struct target *target, uint64_t address, size_t size)
{
	uint64_t number = 0;
	return size <= sizeof(number) && target_read(target, address, &number, size) ? number : 0;
}

uint64_t target_number_now(struct target *target, uint64_t address, size_t size)
{
	uint64_t number = 0;
	target_forget_reads(target);
	if (size > sizeof(number) || !target->source->read(target, address, &number, size, true))
		return 0;
	note_read(target, address, &number, size);
	return number;
}

bool target_text(struct target *target, uint64_t address, char *out, size_t capacity)
{
	// The bytes after the NUL may be unreadable, and are kept out of saved files.
	for (size_t size = 0, step = TEXT_STEP; size < capacity;) {
		size_t wanted = MIN_OF(step, capacity - size);
		if (!target->source->read(target, address + size, out + size, wanted, false)) {
			if (step == 1)
				return false;
			step = 1;
			continue;
		}
		const char *end = memchr(out + size, 0, wanted);
		if (end) {
			note_read(target, address, out, (size_t)(end + 1 - out));
			return true;
		}
		size += wanted;
	}
	return false;
}

size_t target_mark(const struct target *target)
{
	return target->past_reads.count;
}

void target_note_move(struct target *target)
{
	target->reads_before_move = target->past_reads.count;
	target_forget_reads(target);
}

bool target_saw_move(const struct target *target)
{
	return target->reads_before_move;
}

bool target_unchanged_since(struct target *target, size_t mark)
{
	struct buffer *now = &target->rechecked;
	if (mark < target->reads_before_move)
		return false;
	for (size_t i = target->past_reads.count; i-- > mark;) {
		const struct past_read *read = &target->past_reads.items[i];
		buffer_truncate(now, 0);
		if (!target->source->read(target, read->address, buffer_extend(now, read->size),
		                          read->size, true) ||
		    hash_bytes(now->data, read->size) != read->hash) {
			target_forget_reads(target);
			return false;
		}
	}
	return true;
}

// By `pattern` unless that is NULL.
static const struct target_module *find_module(struct target *target, const char *pattern,
                                               uint64_t address)
{
	for (;;) {
		vec_each(entry, &target->modules) {
			const struct target_module *module = &(*entry)->shown;
			const char *name = path_base_name(module->path);
			if (pattern ? fnmatch(pattern, name, 0) != 0
			            : address < module->base || address >= (*entry)->end)
				continue;
			if (target->saved)
				fprintf(target->saved, "module %" PRIx64 " %" PRIx64 " %s\n",
				        module->base, (*entry)->end, name);
			return module;
		}
		if (target->has_fresh_modules || !target->source->find_modules)
			return NULL;
		target->has_fresh_modules = true;
		target->source->find_modules(target);
	}
}

const struct target_module *target_module(struct target *target, const char *pattern)
{
	return find_module(target, pattern, 0);
}

const struct target_module *target_module_at(struct target *target, uint64_t address)
{
	return find_module(target, NULL, address);
}

uint64_t target_symbol(struct target *target, const struct target_module *module, const char *name)
{
	uint64_t address =
		module ? target->source->symbol(target, (struct module *)module, name) : 0;
	if (address && target->saved)
		fprintf(target->saved, "symbol %" PRIx64 " %s\n", address, name);
	return address;
}

const char *target_symbol_at(struct target *target, uint64_t address)
{
	const char *name = target->source->symbol_at(target, address);
	if (name && target->saved)
		fprintf(target->saved, "name %" PRIx64 " %s\n", address, name);
	return name;
}

void target_save_code(struct target *target, const struct mapped_code *code)
{
	if (target->saved)
		fprintf(target->saved, "code %" PRIx64 " %" PRIx32 " %s\n", code->address,
		        code->size, code->symbol);
}

const char *target_code_at(struct target *target, uint64_t address, uint64_t *start)
{
	const struct mapped_code *code = code_map_find(&target->code, address);
	if (!code)
		return NULL;
	target_save_code(target, code);
	if (start)
		*start = code->address;
	return code->symbol;
}

void target_destroy(struct target *target)
{
	if (!target)
		return;
	target->source->deinit(target);
	vec_deinit(&target->modules);
	code_map_deinit(&target->code);
	vec_deinit(&target->past_reads);
	buffer_deinit(&target->rechecked);
	arena_deinit(&target->arena);
	free(target);
}
