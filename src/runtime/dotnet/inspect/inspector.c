#include "runtime/dotnet/dotnet.h"

#include "base/text.h"
#include "runtime/dotnet/inspect/inspection.h"
#include "runtime/dotnet/inspect/routine_owners.h"
#include "runtime/dotnet/lines/positions.h"

enum {
	// The search in routine_owners.h takes as long as dozens of inspections, so it waits until
	// the hottest compilations have had theirs.
	INSPECTIONS_BEFORE_OWNERS = 4
};

static void *open_process(struct target *target)
{
	struct inspected_process *process = xcalloc(1, sizeof(*process));
	if (!clr_init(&process->clr, target)) {
		free(process);
		return NULL;
	}
	frozen_heap_catch_up(&process->frozen, &process->clr);
	return process;
}

static void close_process(void *state)
{
	struct inspected_process *process = state;
	statics_deinit(&process->statics);
	module_pdbs_deinit(&process->pdbs);
	frozen_heap_deinit(&process->frozen);
	clr_deinit(&process->clr);
	free(process);
}

// A symbol has the arguments of a generic class, but not those of a generic method.
static void name_instantiation(struct inspection *inspection, uint64_t method)
{
	const char *given = inspection->code->name.function.name;
	const char *full = clr_method_name(inspection->clr, method).name;
	if (full && starts_with(full, given) && full[strlen(given)] == '[')
		facts_name_function(inspection->facts, full);
}

static bool find_image(struct inspection *inspection)
{
	vec_each(each, &inspection->clr->modules)
		if (inspection->code->address - (*each)->data.image < (*each)->image_size &&
		    image_init(&inspection->image, inspection->clr, *each))
			return true;
	return false;
}

static void read_method(struct inspection *inspection)
{
	struct clr *clr = inspection->clr;
	struct debug_info *info = &inspection->debug_info;
	uint64_t address = inspection->code->address;
	if (tier_kind(inspection->code->name.tier) != TIER_PRECOMPILED) {
		debug_info_read(info, clr->target, clr->version, address);
	} else {
		do
			info->method = dac_method_starting_at(clr->dac, address);
		while (!info->method && dac_catch_up(clr->dac));
		// An instantiation may be in the image of any module that uses it.
		if (!find_image(inspection)) {
			clr_list_modules(clr);
			find_image(inspection);
		}
	}
	name_instantiation(inspection, info->method);
}

static void inspect(void *state, const struct inspected_code *code, struct fact_list *facts)
{
	struct inspected_process *process = state;
	struct clr *clr = &process->clr;
	if (!process->inspections)
		vec_each(routine, &clr->routines.list)
			facts_name_routine(facts, routine->address, routine->name);
	if (++process->inspections == INSPECTIONS_BEFORE_OWNERS)
		name_owned_routines(&clr->routines, clr->target, facts);
	// The numbers in a stub are those of one call site or class, among many of its name.
	if (!code->name.function.signature || !code->disassembly->count)
		return;
	clr_refresh(clr);
	statics_expire(&process->statics, clr);
	uint32_t count = code->disassembly->count;
	struct inspection inspection = {process,
	                                clr,
	                                code,
	                                facts,
	                                .callees = arena_new(&clr->scratch, const char *, count),
	                                .looked_up = arena_new(&clr->scratch, const char *, count),
	                                .is_named = arena_new(&clr->scratch, bool, count)};
	trace_init(&inspection.trace, code->disassembly);
	read_method(&inspection);
	inspect_calls(&inspection);
	inspect_operands(&inspection);
	inspect_based_statics(&inspection);
	inspect_instance_fields(&inspection);
	dotnet_add_positions(&process->pdbs, &inspection);
	debug_info_deinit(&inspection.debug_info);
	trace_deinit(&inspection.trace);
}

const struct inspector dotnet_inspector = {
	.open = open_process,
	.inspect = inspect,
	.close = close_process,
};
