// What stacks and the JIT's log say about each call.
#include "view/annotation/parts.h"

#include "model/decision_index.h"

static void add_callees(struct annotation *annotation, uint32_t call, const struct callee_hit *hits,
                        size_t hit_count)
{
	struct callee_total *callees =
		arena_new(&annotation->arena, struct callee_total, hit_count);
	struct annotation_line *line = &annotation->lines[call];
	line->callees = callees;
	line->callee_count = callees_total(annotation->profile, hits, hit_count, callees);
	const struct runtime *runtime =
		profile_function(annotation->profile, callees->function)->id.runtime;
	if (!line->target && runtime != NULL && runtime != &kernel_runtime &&
	    callee_dominates(callees, &annotation->disassembly.instructions[call])) {
		line->target = callees->name;
		line->target_from_stacks = true;
	}
}

static void add_decisions(struct annotation *annotation, struct decision_index *index)
{
	decisions_each(id, index, annotation->profile, annotation->compilation_id) {
		const struct inlining_decision *decision =
			&annotation->profile->decisions.items[id];
		if (decision->inlined)
			continue;
		uint32_t call = disassembly_find(&annotation->disassembly, decision->offset);
		if (call != NO_ID)
			annotation->lines[call].not_inlined =
				arena_copy(&annotation->arena, decision, sizeof(*decision));
	}
}

void annotation_add_calls(struct annotation *annotation, struct decision_index *decisions)
{
	struct hits_beneath beneath = {0};
	while (calls_next_beneath(&annotation->disassembly, annotation->code, &beneath))
		add_callees(annotation, beneath.call, beneath.hits, beneath.count);
	CLEANUP(decision_index_deinit) struct decision_index own = {0};
	add_decisions(annotation, decisions ?: &own);
}
