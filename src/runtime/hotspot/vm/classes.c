#include "runtime/hotspot/vm/classes.h"

#include "base/text.h"
#include "runtime/hotspot/vm/names.h"
#include "runtime/hotspot/vm/nmethod.h"

// From the Java Virtual Machine Specification, and share/utilities/constantTag.hpp.
enum {
	ACCESS_STATIC = 0x8,
	ACCESS_FINAL = 0x10,
	TAG_CLASS = 7,
	TAG_FIELD = 9,
	TAG_INTERFACE_METHOD = 11,
	TAG_NAME_AND_TYPE = 12,
	TAG_UNRESOLVED_CLASS = 100,
};

// Those above 202 are HotSpot's own: see share/interpreter/bytecodes.hpp, JDK 11 to 25.
enum {
	LDC = 18,
	LDC_W = 19,
	GETSTATIC = 178,
	PUTSTATIC = 179,
	GETFIELD = 180,
	PUTFIELD = 181,
	INVOKEVIRTUAL = 182,
	INVOKEINTERFACE = 185,
	NEW = 187,
	ANEWARRAY = 189,
	CHECKCAST = 192,
	INSTANCEOF = 193,
	MULTIANEWARRAY = 197,
	FIRST_FAST_GETFIELD = 203,
	FIRST_FAST_PUTFIELD = 211,
	LAST_FAST_PUTFIELD = 219,
	FAST_INVOKEVFINAL = 227,
	INVOKEHANDLE = 233,
	NOFAST_GETFIELD = 234,
	NOFAST_PUTFIELD = 235,
};

enum {
	MAX_FIELD_LIST = 1 << 20,
	MAX_SUPERCLASSES = 64,
};

bool vm_is_class(const struct vm *vm, uint64_t klass)
{
	if (vm_int(vm, klass, "Klass::_layout_helper") >= 0) {
		uint64_t pool = vm_pointer(vm, klass, "InstanceKlass::_constants");
		return pool && vm_pointer(vm, pool, "ConstantPool::_pool_holder") == klass;
	}
	// What is no symbol seems to be up to 64 KiB long, so its first letter is tried first.
	uint64_t name = vm_pointer(vm, klass, "Klass::_name");
	CLEANUP(arena_deinit) struct arena arena = {0};
	return vm_read(vm, name, "Symbol::_body", 1) == '[' && vm_symbol_text(vm, name, &arena);
}

struct field_record {
	uint32_t access, name, descriptor, offset; // The middle two are indices in the pool.
};

// Steps through the fields that a class declares. See share/oops/fieldInfo.hpp.
struct field_list {
	const struct vm *vm;
	bool is_stream; // Since JDK 21. Before, each field is six 16-bit words.
	uint32_t left;
	struct cursor bytes;
};

static struct field_list field_list_of(const struct vm *vm, uint64_t klass, struct arena *arena)
{
	struct field_list list = {vm, vm_has(vm, "InstanceKlass::_fieldinfo_stream")};
	if (vm_int(vm, klass, "Klass::_layout_helper") <= 0)
		return list;
	uint64_t array = vm_pointer(vm, klass,
	                            list.is_stream ? "InstanceKlass::_fieldinfo_stream"
	                                           : "InstanceKlass::_fields");
	size_t size = (size_t)vm_array_length(vm, array, MAX_FIELD_LIST) * (list.is_stream ? 1 : 2);
	uint8_t *bytes = arena_new(arena, uint8_t, size + 1);
	if (!size || !vm_bytes(vm, vm_array_items(vm, array, 1), bytes, size))
		return list;
	list.bytes = (struct cursor){.data = bytes, .size = size};
	if (list.is_stream) {
		list.left = vm_unsigned5(vm, &list.bytes);
		vm_unsigned5(vm, &list.bytes); // How many more the JVM has added.
	} else {
		list.left = (uint32_t)vm_read(vm, klass, "InstanceKlass::_java_fields_count", 2);
	}
	return list;
}

static struct field_record read_streamed_field(const struct vm *vm, struct cursor *bytes)
{
	static const char *const optional_parts[] = {"FieldInfo::FieldFlags::_ff_initialized",
	                                             "FieldInfo::FieldFlags::_ff_generic",
	                                             "FieldInfo::FieldFlags::_ff_contended"};
	struct field_record field;
	field.name = vm_unsigned5(vm, bytes);
	field.descriptor = vm_unsigned5(vm, bytes);
	field.offset = vm_unsigned5(vm, bytes);
	field.access = vm_unsigned5(vm, bytes);
	uint64_t flags = vm_unsigned5(vm, bytes);
	for (size_t i = 0; flags && i < COUNT_OF(optional_parts); i++)
		if (flags >> (vm_constant(vm, optional_parts[i], 63) & 63) & 1)
			vm_unsigned5(vm, bytes);
	return field;
}

static bool next_field(struct field_list *list, struct field_record *field)
{
	if (!list->left)
		return false;
	list->left--;
	if (list->is_stream) {
		*field = read_streamed_field(list->vm, &list->bytes);
	} else {
		field->access = cursor_u16(&list->bytes);
		field->name = cursor_u16(&list->bytes);
		field->descriptor = cursor_u16(&list->bytes);
		cursor_u16(&list->bytes); // Its initial value.
		field->offset = cursor_u32(&list->bytes) >> 2; // The low bits are a tag.
	}
	return !list->bytes.overrun;
}

bool vm_field_at(const struct vm *vm, uint64_t klass, uint64_t offset, bool is_static,
                 struct java_field *out)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	for (int depth = 0; klass && depth < (is_static ? 1 : MAX_SUPERCLASSES); depth++) {
		struct field_list list = field_list_of(vm, klass, &arena);
		for (struct field_record field; next_field(&list, &field);) {
			if (field.offset != offset || !!(field.access & ACCESS_STATIC) != is_static)
				continue;
			uint64_t pool = vm_pointer(vm, klass, "InstanceKlass::_constants");
			*out = (struct java_field){klass, vm_pool_symbol(vm, pool, field.name),
			                           vm_pool_symbol(vm, pool, field.descriptor),
			                           field.offset, field.access & ACCESS_FINAL};
			return out->name && out->descriptor;
		}
		klass = vm_pointer(vm, klass, "Klass::_super");
	}
	return false;
}

uint32_t vm_field_offset(const struct vm *vm, uint64_t klass, const char *name)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	uint64_t pool = vm_pointer(vm, klass, "InstanceKlass::_constants");
	struct field_list list = field_list_of(vm, klass, &arena);
	for (struct field_record field; next_field(&list, &field);)
		if (!(field.access & ACCESS_STATIC) &&
		    same_text(vm_symbol_text(vm, vm_pool_symbol(vm, pool, field.name), &arena),
		              name))
			return field.offset;
	return 0;
}

static uint64_t method_symbol_part(const struct vm *vm, uint64_t method, const char *field)
{
	uint64_t fixed = vm_pointer(vm, method, "Method::_constMethod");
	return vm_pool_symbol(vm, vm_pointer(vm, fixed, "ConstMethod::_constants"),
	                      (uint32_t)vm_read(vm, fixed, field, 2));
}

// A class's methods are sorted by the addresses of their names.
static uint64_t declared_method(const struct vm *vm, uint64_t klass, uint64_t name,
                                uint64_t descriptor)
{
	uint64_t methods = vm_pointer(vm, klass, "InstanceKlass::_methods");
	uint64_t items = vm_array_items(vm, methods, 8);
	uint64_t count = vm_array_length(vm, methods, UINT16_MAX), low = 0;
	for (uint64_t high = count; low < high;) {
		uint64_t middle = (low + high) / 2;
		uint64_t method = vm_number(vm, items + 8 * middle, 8);
		if (method_symbol_part(vm, method, "ConstMethod::_name_index") < name)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count; low++) {
		uint64_t method = vm_number(vm, items + 8 * low, 8);
		if (method_symbol_part(vm, method, "ConstMethod::_name_index") != name)
			break;
		if (method_symbol_part(vm, method, "ConstMethod::_signature_index") == descriptor)
			return method;
	}
	return 0;
}

uint64_t vm_find_method(const struct vm *vm, uint64_t klass, uint64_t name, uint64_t descriptor)
{
	uint64_t method = 0;
	for (int depth = 0; klass && !method && depth < MAX_SUPERCLASSES; depth++) {
		if (vm_int(vm, klass, "Klass::_layout_helper") > 0)
			method = declared_method(vm, klass, name, descriptor);
		klass = vm_pointer(vm, klass, "Klass::_super");
	}
	return method;
}

// A class entry holds the index of its name, above its index among the pool's resolved classes.
static struct bytecode class_entry(const struct vm *vm, uint64_t pool, uint32_t index,
                                   enum bytecode_kind kind)
{
	uint8_t tag = vm_pool_tag(vm, pool, index);
	if (tag != TAG_CLASS && tag != TAG_UNRESOLVED_CLASS)
		return (struct bytecode){BYTECODE_OTHER};
	uint32_t entry = (uint32_t)vm_pool_entry(vm, pool, index, tag);
	struct bytecode found = {kind, .class_name = vm_pool_symbol(vm, pool, entry >> 16)};
	uint64_t classes = vm_pointer(vm, pool, "ConstantPool::_resolved_klasses");
	uint64_t slot = (uint16_t)entry;
	if (tag == TAG_CLASS && slot < vm_array_length(vm, classes, UINT16_MAX))
		found.klass = vm_number(vm, vm_array_items(vm, classes, 8) + 8 * slot, 8);
	return found.class_name ? found : (struct bytecode){BYTECODE_OTHER};
}

// Linking rewrites a member's bytecode to hold an index in the pool's cache. Newer JDKs have a
// cache for fields and one for methods. See share/oops/cpCache.hpp.
static uint32_t uncached_index(const struct vm *vm, uint64_t pool, uint64_t index, bool is_field)
{
	uint64_t cache = vm_pointer(vm, pool, "ConstantPool::_cache");
	uint64_t entries = vm_pointer(vm, cache,
	                              is_field ? "ConstantPoolCache::_resolved_field_entries"
	                                       : "ConstantPoolCache::_resolved_method_entries");
	if (index < vm_array_length(vm, entries, UINT16_MAX)) {
		int64_t size = vm_size(vm, is_field ? "ResolvedFieldEntry" : "ResolvedMethodEntry");
		return (uint32_t)vm_read(vm,
		                         vm_array_items(vm, entries, 8) + index * (uint64_t)size,
		                         is_field ? "ResolvedFieldEntry::_cpool_index"
		                                  : "ResolvedMethodEntry::_cpool_index",
		                         2);
	}
	if (entries || index >= (uint32_t)vm_int(vm, cache, "ConstantPoolCache::_length"))
		return 0;
	uint64_t entry = cache + (uint64_t)vm_size(vm, "ConstantPoolCache") +
	                 index * (uint64_t)vm_size(vm, "ConstantPoolCacheEntry");
	return (uint32_t)vm_read(vm, entry, "ConstantPoolCacheEntry::_indices", 2);
}

static struct bytecode member_entry(const struct vm *vm, uint64_t pool, uint32_t cache_index,
                                    enum bytecode_kind kind)
{
	bool is_field = kind != BYTECODE_INVOKE;
	uint32_t index = uncached_index(vm, pool, cache_index, is_field);
	uint8_t tag = vm_pool_tag(vm, pool, index);
	if (is_field ? tag != TAG_FIELD : tag <= TAG_FIELD || tag > TAG_INTERFACE_METHOD)
		return (struct bytecode){BYTECODE_OTHER};
	uint32_t entry = (uint32_t)vm_pool_entry(vm, pool, index, tag);
	uint32_t pair = (uint32_t)vm_pool_entry(vm, pool, entry >> 16, TAG_NAME_AND_TYPE);
	struct bytecode found = class_entry(vm, pool, (uint16_t)entry, kind);
	found.name = vm_pool_symbol(vm, pool, (uint16_t)pair);
	found.descriptor = vm_pool_symbol(vm, pool, pair >> 16);
	return found.name && found.descriptor ? found : (struct bytecode){BYTECODE_OTHER};
}

static enum bytecode_kind member_kind(uint8_t code)
{
	if (code == GETSTATIC || code == PUTSTATIC)
		return BYTECODE_STATIC_FIELD;
	if (code == GETFIELD || code == NOFAST_GETFIELD ||
	    (code >= FIRST_FAST_GETFIELD && code < FIRST_FAST_PUTFIELD))
		return BYTECODE_GET_FIELD;
	if (code == PUTFIELD || code == NOFAST_PUTFIELD ||
	    (code >= FIRST_FAST_PUTFIELD && code <= LAST_FAST_PUTFIELD))
		return BYTECODE_PUT_FIELD;
	bool invokes = (code >= INVOKEVIRTUAL && code <= INVOKEINTERFACE) ||
	               code == FAST_INVOKEVFINAL || code == INVOKEHANDLE;
	return invokes ? BYTECODE_INVOKE : BYTECODE_OTHER;
}

struct bytecode vm_bytecode_at(const struct vm *vm, uint64_t method, int32_t index)
{
	uint64_t fixed = vm_pointer(vm, method, "Method::_constMethod");
	uint64_t pool = vm_pointer(vm, fixed, "ConstMethod::_constants");
	uint64_t size = vm_read(vm, fixed, "ConstMethod::_code_size", 2);
	uint8_t bytes[3];
	if (index < 0 || (uint64_t)index + sizeof(bytes) > size ||
	    !vm_bytes(vm, fixed + (uint64_t)(vm_size(vm, "ConstMethod") + index), bytes,
	              sizeof(bytes)))
		return (struct bytecode){BYTECODE_OTHER};
	// An index in the cache is little-endian, unlike one in the pool.
	uint8_t code = bytes[0];
	if (member_kind(code) != BYTECODE_OTHER)
		return member_entry(vm, pool, (uint32_t)bytes[2] << 8 | bytes[1],
		                    member_kind(code));
	uint32_t operand = code == LDC ? bytes[1] : (uint32_t)bytes[1] << 8 | bytes[2];
	if (code == ANEWARRAY)
		return class_entry(vm, pool, operand, BYTECODE_NEW_ARRAY);
	bool names_class = code == LDC || code == LDC_W || code == NEW || code == CHECKCAST ||
	                   code == INSTANCEOF || code == MULTIANEWARRAY;
	return names_class ? class_entry(vm, pool, operand, BYTECODE_CLASS)
	                   : (struct bytecode){BYTECODE_OTHER};
}
