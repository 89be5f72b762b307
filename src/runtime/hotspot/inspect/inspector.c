#include "base/text.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/inspect/inspection.h"
#include "runtime/hotspot/vm/names.h"

#include <stdlib.h>

static void close_jvm(void *state)
{
	struct inspected_jvm *jvm = state;
	vm_deinit(&jvm->vm);
	id_map_deinit(&jvm->thread_fields);
	vec_deinit(&jvm->field_names);
	arena_deinit(&jvm->arena);
	free(jvm);
}

static uint64_t find_card_table(const struct inspected_jvm *jvm)
{
	const struct vm *vm = &jvm->vm;
	if (jvm->heap.collector != COLLECTOR_PAUSING || vm_flag(vm, "UseEpsilonGC", 1))
		return 0;
	uint64_t barriers = vm_static(vm, "BarrierSet::_barrier_set", sizeof(uint64_t));
	return vm_pointer(vm, vm_pointer(vm, barriers, "CardTableBarrierSet::_card_table"),
	                  "CardTable::_byte_map_base");
}

static void *open_jvm(struct target *target)
{
	struct inspected_jvm *jvm = xcalloc(1, sizeof(*jvm));
	if (!vm_init(&jvm->vm, target) || !heap_init(&jvm->heap, &jvm->vm)) {
		close_jvm(jvm);
		return NULL;
	}
	jvm->card_table = find_card_table(jvm);
	learn_thread_fields(jvm);
	return jvm;
}

static void inspect_nmethod(struct inspected_jvm *jvm, const struct inspected_code *code,
                            const struct nmethod *nmethod, struct fact_list *facts)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	CLEANUP(flow_graph_deinit) struct flow_graph graph = {0};
	CLEANUP(values_deinit) struct values values = {0};
	struct strands strands;
	flow_graph_init(&graph, code->disassembly);
	strands_init(&strands, &graph, &arena);
	values_init(&values, &strands, &arena);
	struct inspection inspection = {
		.jvm = jvm,
		.vm = &jvm->vm,
		.code = code,
		.disassembly = code->disassembly,
		.graph = &graph,
		.values = &values,
		.nmethod = nmethod,
		.sites = arena_new(&arena, struct site, code->disassembly->count),
		.facts = facts,
		.arena = &arena,
	};
	java_inspect_metadata(&inspection);
	java_inspect_objects(&inspection);
	java_inspect_calls(&inspection);
	java_inspect_lazy_links(&inspection);
	java_inspect_thread_fields(&inspection);
	java_inspect_fields(&inspection);
	java_inspect_numbers(&inspection);
}

// The JVM may have put another method at the address since it announced this one.
static bool is_announced_method(const struct vm *vm, const struct nmethod *nmethod,
                                const struct inspected_code *code)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	const char *symbol = vm_method_symbol(vm, nmethod->method, &arena);
	return symbol &&
	       same_text(symbol_name_parse(symbol, &arena).function.name, code->name.function.name);
}

static void withdraw(struct fact_list *facts)
{
	facts->references.count = facts->plain_numbers.count = 0;
	facts->roles.count = facts->targets.count = 0;
	facts->level = 0;
}

static void inspect(void *state, const struct inspected_code *code, struct fact_list *facts)
{
	struct inspected_jvm *jvm = state;
	CLEANUP(nmethod_deinit) struct nmethod nmethod;
	if (!nmethod_init(&nmethod, &jvm->vm, code->address, code->size) ||
	    !is_announced_method(&jvm->vm, &nmethod, code))
		return;
	facts->level = nmethod.level;
	vm_begin_caching(&jvm->vm);
	if (nmethod.is_understood && code->disassembly->count)
		inspect_nmethod(jvm, code, &nmethod, facts);
	vm_end_caching(&jvm->vm);
	// This also fails if the process has ended, when failed reads look like plain numbers.
	if (!nmethod_is_still_there(&nmethod, &jvm->vm))
		withdraw(facts);
}

const struct inspector hotspot_inspector = {
	.open = open_jvm,
	.inspect = inspect,
	.close = close_jvm,
};
