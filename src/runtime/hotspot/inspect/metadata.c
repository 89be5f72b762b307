// Names the classes, methods and profiles that code embeds. None of these ever moves. A profile is
// a MethodData (share/oops/methodData.hpp).
#include "runtime/hotspot/inspect/inspection.h"
#include "runtime/hotspot/vm/classes.h"
#include "runtime/hotspot/vm/names.h"

static void name_metadata(const struct inspection *inspection, struct embedded_number number,
                          uint64_t metadata)
{
	const struct vm *vm = inspection->vm;
	if (vm_is_class(vm, metadata)) {
		name_number(inspection, number, REFERENCE_CLASS, NULL,
		            java_class_name(inspection, metadata));
		inspection->sites[number.first + number.count - 1].loaded_class = metadata;
		return;
	}
	uint64_t owner = vm_pointer(vm, metadata, "MethodData::_method");
	bool is_profile = vm_pointer(vm, owner, "Method::_method_data") == metadata;
	const char *method = function_of_symbol(
		inspection, vm_method_symbol(vm, is_profile ? owner : metadata, inspection->arena));
	name_number(inspection, number, is_profile ? REFERENCE_RUNTIME : REFERENCE_METHOD,
	            is_profile ? "profile of" : NULL, method);
}

void java_inspect_metadata(const struct inspection *inspection)
{
	vec_each(relocation, &inspection->nmethod->relocations) {
		if (relocation->type != RELOCATION_METADATA)
			continue;
		struct embedded_number number = embedded_number(
			inspection, instruction_starting(inspection, relocation->offset));
		// The table has the full address where the instruction has a compressed one.
		uint64_t metadata =
			relocation->index ? nmethod_metadata(inspection->nmethod, relocation->index)
					  : number.value;
		if (metadata && number.count)
			name_metadata(inspection, number, metadata);
	}
}
