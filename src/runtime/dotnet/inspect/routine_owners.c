#include "runtime/dotnet/inspect/routine_owners.h"

#include "base/text.h"

#include <inttypes.h>

// All that this FCall does is to call a method of the collector: see GCInterface::GetMaxGeneration
// in coreclr/vm/comutilnative.cpp, .NET 8 and 10.
#define CALLS_COLLECTOR "System.GC::GetMaxGeneration"

enum {
	// Version 1, with 32-bit distances from the index itself: the only kind that linkers write.
	UNWIND_INDEX_FORMAT = 0x3b031b01,
	MAX_FUNCTIONS = 1 << 20,
	CHUNK_SIZE = 1 << 16,
	FCALL_SIZE = 24,
	MIN_COLLECTOR_METHODS = 64, // IGCHeap in coreclr/gc/gcinterface.h has more.
	MAX_COLLECTOR_METHODS = 256,
	// Of x86-64.
	CALL = 0xe8,
	JUMP = 0xe9,
	LEA = 0x8d,
	LOAD = 0x8b,
	LONGEST_OPCODE = 2,
};

static const char collector[] = "the GC", shared[] = "several";

struct function {
	const char *owner; // NULL until something leads to it.
	bool is_root; // Its owner is given.
	bool is_called;
	int32_t pointers; // How many the library's data holds.
	uint32_t first_callee; // In call_graph.callees.
};

struct call_graph {
	const struct routines *routines;
	struct target *target;
	struct index_entry {
		int32_t start, description;
	} * index;
	uint32_t count;
	struct function *functions; // With one more, which ends the callees of the last.
	struct id_map by_start;
	VEC(uint32_t) callees;
};

static uint64_t start_of(const struct call_graph *graph, uint32_t function)
{
	return graph->routines->unwind_index + (uint64_t)graph->index[function].start;
}

static bool list_functions(struct call_graph *graph)
{
	uint32_t header[3];
	uint64_t address = graph->routines->unwind_index;
	if (!target_read(graph->target, address, header, sizeof(header)) ||
	    header[0] != UNWIND_INDEX_FORMAT || header[2] > MAX_FUNCTIONS)
		return false;
	graph->count = header[2];
	graph->index = xcalloc(graph->count + 1, sizeof(*graph->index));
	graph->functions = xcalloc(graph->count + 1, sizeof(*graph->functions));
	if (!target_read(graph->target, address + sizeof(header), graph->index,
	                 graph->count * sizeof(*graph->index)))
		return false;
	for (uint32_t i = 0; i < graph->count; i++)
		*id_map_slot(&graph->by_start, start_of(graph, i)) = i;
	return true;
}

static bool is_relative_operand(uint8_t modrm)
{
	return (modrm & 0xc7) == 0x05;
}

// Whether these two bytes may end the opcode of a call, jump, branch or lea with a 32-bit distance.
static bool precede_distance(const uint8_t bytes[LONGEST_OPCODE])
{
	return bytes[1] == CALL || bytes[1] == JUMP || (bytes[0] == 0x0f && bytes[1] >> 4 == 8) ||
	       (bytes[0] == LEA && is_relative_operand(bytes[1]));
}

static uint64_t destination(const uint8_t *distance, uint64_t address)
{
	int32_t value;
	memcpy(&value, distance, sizeof(value));
	return address + sizeof(value) + (uint64_t)value;
}

// Decoding megabytes would take too long, so this tries every byte. Bytes that are no such
// instruction hardly ever give the exact start of a function.
static bool find_callees(struct call_graph *graph)
{
	struct dac_range code = graph->routines->code;
	AUTO_FREE uint8_t *bytes = xmalloc(CHUNK_SIZE);
	const size_t overlap = LONGEST_OPCODE + sizeof(int32_t);
	uint32_t begun = 0; // How many functions start before the current byte.
	for (uint64_t chunk = code.start; chunk + overlap < code.end;
	     chunk += CHUNK_SIZE - overlap) {
		size_t size = MIN_OF((uint64_t)CHUNK_SIZE, code.end - chunk);
		if (!target_read(graph->target, chunk, bytes, size))
			return false;
		for (size_t at = 0; at + overlap < size; at++) {
			if (!precede_distance(bytes + at))
				continue;
			uint64_t address = chunk + at + LONGEST_OPCODE;
			uint64_t to = destination(bytes + at + LONGEST_OPCODE, address);
			uint32_t callee = to - code.start < code.end - code.start
			                          ? id_map_get(&graph->by_start, to)
			                          : NO_ID;
			if (callee == NO_ID)
				continue;
			for (; begun < graph->count && start_of(graph, begun) < address; begun++)
				graph->functions[begun].first_callee =
					(uint32_t)graph->callees.count;
			vec_push(&graph->callees, callee);
			graph->functions[callee].is_called |= callee + 1 != begun;
		}
	}
	for (; begun <= graph->count; begun++)
		graph->functions[begun].first_callee = (uint32_t)graph->callees.count;
	return true;
}

static struct function *function_at(const struct call_graph *graph, uint64_t address)
{
	uint32_t id = id_map_get(&graph->by_start, address);
	return id == NO_ID ? NULL : &graph->functions[id];
}

// The table of the collector's virtual methods, or 0. The FCall's first lea or load is of the
// variable that points to the collector.
static uint64_t find_collector_methods(const struct call_graph *graph)
{
	uint8_t bytes[FCALL_SIZE];
	vec_each(routine, &graph->routines->list) {
		if (!same_text(routine->name, CALLS_COLLECTOR) ||
		    !target_read(graph->target, routine->address, bytes, sizeof(bytes)))
			continue;
		for (size_t at = LONGEST_OPCODE; at + sizeof(int32_t) <= sizeof(bytes); at++) {
			if ((bytes[at - 2] != LEA && bytes[at - 2] != LOAD) ||
			    !is_relative_operand(bytes[at - 1]))
				continue;
			uint64_t variable = destination(bytes + at, routine->address + at);
			return target_number(graph->target,
			                     target_number(graph->target, variable, 8), 8);
		}
	}
	return 0;
}

static bool mark_collector(const struct call_graph *graph)
{
	uint64_t table = find_collector_methods(graph);
	size_t count = 0;
	for (struct function *method;
	     count < MAX_COLLECTOR_METHODS &&
	     (method = function_at(graph, target_number(graph->target, table + 8 * count, 8)));
	     count++) {
		method->owner = collector;
		method->pointers--;
	}
	return count >= MIN_COLLECTOR_METHODS && count < MAX_COLLECTOR_METHODS;
}

// Anyone may call a function that is exported, or to which the data points. That includes a method
// of the collector which the linker merged with an equal function. Any other function that nothing
// calls is dead: the library keeps many whose calls were all inlined.
static void mark_roots(const struct call_graph *graph)
{
	vec_each(address, &graph->routines->code_pointers)
		if (function_at(graph, *address))
			function_at(graph, *address)->pointers++;
	for (uint32_t id = 0; id < graph->count; id++) {
		struct function *each = &graph->functions[id];
		if (each->pointers > 0 || start_of(graph, id) == graph->routines->entry ||
		    (!each->is_called && target_symbol_at(graph->target, start_of(graph, id))))
			each->owner = shared;
		each->is_root = each->owner;
	}
	vec_each(routine, &graph->routines->list)
		if (routine->name && function_at(graph, routine->address)) {
			function_at(graph, routine->address)->owner = routine->name;
			function_at(graph, routine->address)->is_root = true;
		}
}

static void pass_owners_on(const struct call_graph *graph)
{
	AUTO_VEC VEC(uint32_t) changed = {0};
	for (uint32_t id = 0; id < graph->count; id++)
		if (graph->functions[id].is_root)
			vec_push(&changed, id);
	while (changed.count) {
		const struct function *caller = &graph->functions[changed.items[--changed.count]];
		for (uint32_t i = caller->first_callee; i < caller[1].first_callee; i++) {
			struct function *callee = &graph->functions[graph->callees.items[i]];
			if (callee->is_root || callee->owner == caller->owner ||
			    callee->owner == shared)
				continue;
			callee->owner = callee->owner ? shared : caller->owner;
			vec_push(&changed, graph->callees.items[i]);
		}
	}
}

static void report_owners(const struct call_graph *graph, struct fact_list *facts)
{
	const struct target_module *library = graph->routines->library;
	for (uint32_t id = 0; id < graph->count; id++) {
		const char *owner = graph->functions[id].owner;
		uint64_t start = start_of(graph, id);
		if (!owner || owner == shared || routines_name(graph->routines, start))
			continue;
		AUTO_FREE char *name =
			xasprintf("%s!sub_%" PRIx64 " in %s", path_base_name(library->path),
		                  start - library->base, owner);
		facts_name_routine(facts, start, name);
	}
}

void name_owned_routines(const struct routines *routines, struct target *target,
                         struct fact_list *facts)
{
	struct call_graph graph = {routines, target};
	if (target_arch(target) == ARCH_X86_64 && list_functions(&graph) &&
	    mark_collector(&graph) && find_callees(&graph)) {
		mark_roots(&graph);
		pass_owners_on(&graph);
		report_owners(&graph, facts);
	}
	free(graph.index);
	free(graph.functions);
	id_map_deinit(&graph.by_start);
	vec_deinit(&graph.callees);
}
