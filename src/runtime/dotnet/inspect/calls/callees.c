// The stubs are in coreclr/vm/{amd64,arm64}/thunktemplates.S, .NET 8 and 10.
#include "runtime/dotnet/inspect/calls/callees.h"

#include "model/names/symbol_name.h"
#include "runtime/dotnet/helpers.h"
#include "runtime/dotnet/inspect/calls/stub_walk.h"

enum {
	// A precode passes its method to the runtime in this register.
	METHOD_REGISTER_X86_64 = REG_GENERAL + 10,
	METHOD_REGISTER_ARM64 = REG_GENERAL + 12,
};

// A precode's data lies one page after it. See GetStubCodePageSize in coreclr/inc/loaderheap.h.
static const uint64_t stub_page_sizes[] = {0x4000, 0x10000};

static struct call_target routine_at(struct clr *clr, uint64_t address)
{
	const char *name = routines_name(&clr->routines, address);
	AUTO_BUFFER struct buffer helper = {0};
	if (!name && dac_helper_name(clr->dac, address, &helper))
		name = arena_strdup(&clr->scratch, helper_display_name(helper.data));
	if (name)
		return (struct call_target){.name = name};
	return clr_method_name(clr, dac_method_starting_at(clr->dac, address));
}

struct call_target method_at(struct clr *clr, uint64_t address)
{
	uint8_t method_register = target_arch(clr->target) == ARCH_ARM64 ? METHOD_REGISTER_ARM64
	                                                                 : METHOD_REGISTER_X86_64;
	struct stub_walk walk = {clr->target, address, .has_jumped = true};
	do {
		struct call_target found = {0};
		if (walk.has_jumped)
			found = routine_at(clr, walk.address);
		else if (walk.loaded_into == method_register)
			found = clr_method_name(clr, walk.loaded[0]);
		if (found.name)
			return found;
		if (walk.address >= clr->routines.code.start &&
		    walk.address < clr->routines.code.end)
			break;
	} while (stub_walk_step(&walk));
	return (struct call_target){0};
}

struct call_target callee_at(struct clr *clr, uint64_t address)
{
	struct call_target found = method_at(clr, address);
	if (!found.name)
		found.name = target_symbol_at(clr->target, address);
	return found.name || !dac_catch_up(clr->dac) ? found : method_at(clr, address);
}

// Most cells are a precode's own, and then its method is in the next word. That names the callee
// even where the cell leads to a stub that adapts the call.
struct call_target callee_in_cell(struct clr *clr, uint64_t cell)
{
	for (size_t i = 0; i < COUNT_OF(stub_page_sizes); i++) {
		struct stub_walk precode = {clr->target, cell - stub_page_sizes[i]};
		if (!stub_walk_step(&precode) || precode.cell != cell)
			continue;
		struct call_target found = clr_method_name(clr, clr_word(clr, cell + WORD));
		if (found.name)
			return found;
	}
	return callee_at(clr, clr_word(clr, cell));
}
