// See share/oops/{oop,arrayOop,compressedOops,markWord}.hpp and share/gc/z/zAddress.hpp, in JDK 17
// and 25.
#include "runtime/hotspot/vm/heap.h"

#include "runtime/hotspot/vm/classes.h"

#include <stdio.h>

enum {
	FORWARDED = 3, // In the low bits of an object's first word.
	CLASS_WORD = 8,
};

// The fields were renamed in JDK 13, and again before 25.
static struct compression read_compression(const struct vm *vm, const char *flag, const char *type,
                                           const char *what)
{
	char prefixes[3][64], base[256], shift[256];
	snprintf(prefixes[0], sizeof(*prefixes), "%s::", type);
	snprintf(prefixes[1], sizeof(*prefixes), "%s::_narrow_%s.", type, what);
	snprintf(prefixes[2], sizeof(*prefixes), "Universe::_narrow_%s.", what);
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		snprintf(base, sizeof(base), "%s_base", prefixes[i]);
		snprintf(shift, sizeof(shift), "%s_shift", prefixes[i]);
		if (vm_static_address(vm, base))
			return (struct compression){vm_flag(vm, flag, 1), vm_static(vm, base, 8),
			                            vm_static(vm, shift, 4) & 31};
	}
	return (struct compression){0};
}

static enum collector find_collector(const struct vm *vm)
{
	if (vm_flag(vm, "UseShenandoahGC", 1))
		return vm->version >= 17 ? COLLECTOR_SHENANDOAH : COLLECTOR_UNKNOWN;
	if (!vm_flag(vm, "UseZGC", 1))
		return COLLECTOR_PAUSING;
	if (vm->version == 17)
		return COLLECTOR_ZGC;
	return vm->version == 25 ? COLLECTOR_GENERATIONAL_ZGC : COLLECTOR_UNKNOWN;
}

static uint64_t known_class(const struct vm *vm, const char *name)
{
	char field[128];
	snprintf(field, sizeof(field),
	         vm->version >= 17
	                 ? "vmClasses::_klasses[static_cast<int>(vmClassID::%s_klass_knum)]"
	                 : "SystemDictionary::_well_known_klasses[SystemDictionary::%s_klass_knum]",
	         name);
	return vm_static(vm, field, 8);
}

static uint64_t collected_heap(const struct vm *vm)
{
	return vm_static(vm, "Universe::_collectedHeap", 8);
}

bool heap_init(struct heap *heap, const struct vm *vm)
{
	uint64_t reserved =
		collected_heap(vm) + (uint64_t)vm_offset(vm, "CollectedHeap::_reserved");
	*heap = (struct heap){
		.vm = vm,
		.collector = find_collector(vm),
		.oops = read_compression(vm, "UseCompressedOops", "CompressedOops", "oop"),
		.classes = read_compression(vm, "UseCompressedClassPointers",
	                                    "CompressedKlassPointers", "klass"),
		.start = vm_pointer(vm, reserved, "MemRegion::_start"),
		.size = vm_pointer(vm, reserved, "MemRegion::_word_size") * 8,
		.string_class = known_class(vm, "String"),
		.class_class = known_class(vm, "Class"),
		.mirror_class = (uint32_t)vm_static(vm, "java_lang_Class::_klass_offset", 4),
	};
	if (vm_flag(vm, "UseCompactObjectHeaders", 1))
		heap->header_class_shift = vm_constant(vm, "markWord::klass_shift", 0) & 63;
	heap->string_value = vm_field_offset(vm, heap->string_class, "value");
	heap->first_static = (uint32_t)vm_int(vm, heap->class_class, "Klass::_layout_helper") & ~7u;
	return heap->mirror_class != 0;
}

// One of the masks and shifts that ZGC changes at the start of each phase.
static uint64_t zgc_value(const struct heap *heap, const char *field)
{
	const struct vm *vm = heap->vm;
	uint64_t address =
		vm_pointer(vm, vm_static(vm, "ZGlobalsForVMStructs::_instance_p", 8), field);
	return target_number(vm->target, address, 8);
}

static uint64_t zgc_colours(const struct heap *heap)
{
	if (heap->collector == COLLECTOR_ZGC)
		return zgc_value(heap, "ZGlobalsForVMStructs::_ZAddressBadMask");
	return heap->collector == COLLECTOR_GENERATIONAL_ZGC
	               ? zgc_value(heap, "ZGlobalsForVMStructs::_ZPointerStoreGoodMask")
	               : 0;
}

uint64_t heap_epoch(const struct heap *heap)
{
	const struct vm *vm = heap->vm;
	int64_t active_at = MAX_OF(vm_offset(vm, "CollectedHeap::_is_gc_active"),
	                           vm_offset(vm, "CollectedHeap::_is_stw_gc_active"));
	int64_t count_at = vm_offset(vm, "CollectedHeap::_total_collections");
	uint64_t all = collected_heap(vm);
	if (!all || active_at < 0 || count_at < 0)
		return HEAP_MOVING;
	// A pause sets the flag, counts itself, and only then moves objects.
	uint64_t count = target_number_now(vm->target, all + (uint64_t)count_at, 4);
	if (target_number_now(vm->target, all + (uint64_t)active_at, 1) ||
	    target_number_now(vm->target, all + (uint64_t)count_at, 4) != count)
		return HEAP_MOVING;
	return hash_mix(zgc_colours(heap), count) >> 1;
}

static uint64_t current_address(const struct heap *heap, uint64_t pointer)
{
	if (!pointer)
		return 0;
	switch (heap->collector) {
	case COLLECTOR_PAUSING:
		return pointer;
	case COLLECTOR_SHENANDOAH: {
		uint64_t header = target_number(heap->vm->target, pointer, 8);
		return (header & FORWARDED) == FORWARDED && header != FORWARDED ? header - FORWARDED
		                                                                : pointer;
	}
	case COLLECTOR_ZGC:
		return pointer & zgc_colours(heap) ? STALE_OBJECT : pointer;
	case COLLECTOR_GENERATIONAL_ZGC: {
		// The colour is in the low bits, and a null pointer has one too.
		if (pointer <= UINT16_MAX)
			return 0;
		if (pointer & zgc_value(heap, "ZGlobalsForVMStructs::_ZPointerLoadBadMask"))
			return STALE_OBJECT;
		return pointer >>
		       (zgc_value(heap, "ZGlobalsForVMStructs::_ZPointerLoadShift") & 63);
	}
	default:
		return STALE_OBJECT;
	}
}

uint64_t heap_decode(const struct heap *heap, uint64_t bits)
{
	return current_address(heap, heap->oops.is_on ? decompress(&heap->oops, bits) : bits);
}

uint64_t heap_code_pointer(const struct heap *heap, uint64_t pointer, uint32_t guard)
{
	if (heap->collector != COLLECTOR_GENERATIONAL_ZGC)
		return current_address(heap, pointer);
	// Pointers in code have no colour. The guard has it for all of them.
	return !pointer || guard == (uint32_t)zgc_colours(heap) ? pointer : STALE_OBJECT;
}

uint64_t heap_handle(const struct heap *heap, uint64_t structure, const char *field)
{
	uint64_t slot = vm_pointer(heap->vm, structure, field);
	return slot ? current_address(heap, target_number(heap->vm->target, slot, 8)) : 0;
}

uint64_t heap_class_of(const struct heap *heap, uint64_t object)
{
	struct target *target = heap->vm->target;
	if (object <= STALE_OBJECT)
		return 0;
	if (heap->header_class_shift)
		return decompress(&heap->classes,
		                  target_number(target, object, 8) >> heap->header_class_shift);
	return heap->classes.is_on
	               ? decompress(&heap->classes, target_number(target, object + CLASS_WORD, 4))
	               : target_number(target, object + CLASS_WORD, 8);
}

// An array's class has a negative layout helper, whose third byte is the size of the header.
struct java_array heap_array(const struct heap *heap, uint64_t object)
{
	int32_t layout = vm_int(heap->vm, heap_class_of(heap, object), "Klass::_layout_helper");
	if (layout >= 0)
		return (struct java_array){0};
	uint64_t class_size = heap->header_class_shift ? 0 : heap->classes.is_on ? 4 : 8;
	return (struct java_array){
		object + ((uint32_t)layout >> 16 & 0xff),
		(uint32_t)target_number(heap->vm->target, object + CLASS_WORD + class_size, 4)};
}
