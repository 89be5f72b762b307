// The structures are those of share/oops/{symbol,klass,method,constMethod,constantPool}.hpp, in
// JDK 17 and 25.
#include "runtime/hotspot/vm/names.h"

#include "base/alloc.h"
#include "runtime/hotspot/spelling.h"

#include <string.h>

enum {
	TAG_UTF8 = 1
};

const char *vm_symbol_text(const struct vm *vm, uint64_t symbol, struct arena *arena)
{
	int64_t length_at = vm_offset(vm, "Symbol::_length"), body = vm_offset(vm, "Symbol::_body");
	uint16_t length;
	if (!symbol || length_at < 0 || body < 0 ||
	    !vm_bytes(vm, symbol + (uint64_t)length_at, &length, sizeof(length)))
		return NULL;
	char *text = arena_new(arena, char, length + 1u);
	if (length && !vm_bytes(vm, symbol + (uint64_t)body, text, length))
		return NULL;
	return strlen(text) == length ? text : NULL;
}

uint16_t vm_text_next(const char **text)
{
	const uint8_t *at = (const uint8_t *)*text;
	unsigned more = *at >= 0xe0 ? 2 : *at >= 0xc0, unit = *at++;
	unit &= more ? 0x3fu >> more : 0xff;
	for (; more && (*at & 0xc0) == 0x80; more--)
		unit = unit << 6 | (*at++ & 0x3f);
	*text = (const char *)at;
	return (uint16_t)unit;
}

const char *vm_spell_class(const char *internal_name, struct arena *arena)
{
	AUTO_FREE char *text =
		internal_name && *internal_name ? java_spell_class(internal_name) : NULL;
	return arena_strdup(arena, text);
}

const char *vm_spell_method(const char *holder, const char *name, const char *descriptor,
                            struct arena *arena)
{
	AUTO_FREE char *text = holder && *holder && name && descriptor
	                               ? java_spell_method(holder, name, descriptor)
	                               : NULL;
	return arena_strdup(arena, text);
}

static const char *internal_name(const struct vm *vm, uint64_t klass, struct arena *arena)
{
	return vm_symbol_text(vm, vm_pointer(vm, klass, "Klass::_name"), arena);
}

const char *vm_class_name(const struct vm *vm, uint64_t klass, struct arena *arena)
{
	return vm_spell_class(internal_name(vm, klass, arena), arena);
}

uint64_t vm_method_pool(const struct vm *vm, uint64_t method)
{
	return vm_pointer(vm, vm_pointer(vm, method, "Method::_constMethod"),
	                  "ConstMethod::_constants");
}

const char *vm_method_symbol(const struct vm *vm, uint64_t method, struct arena *arena)
{
	uint64_t fixed = vm_pointer(vm, method, "Method::_constMethod");
	uint64_t pool = vm_pointer(vm, fixed, "ConstMethod::_constants");
	uint16_t name = (uint16_t)vm_read(vm, fixed, "ConstMethod::_name_index", 2);
	uint16_t descriptor = (uint16_t)vm_read(vm, fixed, "ConstMethod::_signature_index", 2);
	return vm_spell_method(
		internal_name(vm, vm_pointer(vm, pool, "ConstantPool::_pool_holder"), arena),
		vm_symbol_text(vm, vm_pool_symbol(vm, pool, name), arena),
		vm_symbol_text(vm, vm_pool_symbol(vm, pool, descriptor), arena), arena);
}

uint32_t vm_array_length(const struct vm *vm, uint64_t array, uint32_t limit)
{
	uint32_t length = (uint32_t)vm_int(vm, array, "Array<int>::_length");
	return length <= limit ? length : 0;
}

uint64_t vm_array_items(const struct vm *vm, uint64_t array, size_t item_size)
{
	const char *field = item_size < 8 ? "Array<u1>::_data" : "Array<Klass*>::_data";
	return array + (uint64_t)vm_offset(vm, field);
}

uint8_t vm_pool_tag(const struct vm *vm, uint64_t pool, uint32_t index)
{
	uint64_t tags = vm_pointer(vm, pool, "ConstantPool::_tags");
	if (index >= vm_array_length(vm, tags, INT32_MAX))
		return 0;
	return (uint8_t)vm_number(vm, vm_array_items(vm, tags, 1) + index, 1);
}

uint64_t vm_pool_entry(const struct vm *vm, uint64_t pool, uint32_t index, uint8_t tag)
{
	int64_t header = vm_size(vm, "ConstantPool");
	if (header <= 0 || !tag || vm_pool_tag(vm, pool, index) != tag)
		return 0;
	return vm_number(vm, pool + (uint64_t)header + index * sizeof(uint64_t), sizeof(uint64_t));
}

uint64_t vm_pool_symbol(const struct vm *vm, uint64_t pool, uint32_t index)
{
	return vm_pool_entry(vm, pool, index, TAG_UTF8);
}
