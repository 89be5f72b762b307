// Where the static fields of a class are kept. .NET 9 changed that: see DomainLocalModule in
// coreclr/vm/appdomain.hpp of .NET 8, and DynamicStaticsInfo in coreclr/vm/methodtable.h of
// .NET 10.
#pragma once

#include "runtime/dotnet/inspect/clr.h"

enum {
	// On .NET 10, a record of this size lies just before a class's auxiliary data.
	STATICS_INFO_SIZE = 24
};

// What the offsets of fields count from. Each is 0 until the runtime has allocated it.
struct static_bases {
	uint64_t references, primitives;
	uint64_t flag; // On .NET 8, the byte that says whether the class is initialised; or 0.
};

// False if the class has no statics at fixed addresses. It takes any number for a class.
bool static_bases_find(struct clr *clr, uint64_t class, bool is_instantiation,
                       struct static_bases *out);
// On .NET 10, the class with statics whose auxiliary data is at the address; or 0.
uint64_t class_with_auxiliary_data(struct clr *clr, uint64_t address);
