#include "ingest/namesakes.h"

#include "base/text.h"
#include "ingest/bodies.h"

struct load {
	uint64_t name; // A hash of the function's name, module and position.
	uint32_t pid, body;
};

static int compare_loads(const void *left, const void *right)
{
	const struct load *a = left, *b = right;
	if (a->name != b->name)
		return COMPARE(a->name, b->name);
	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->body, b->body);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return hash_mix(hash, text ? hash_bytes(text, strlen(text)) : 0);
}

static void sign(struct ingest *ingest, const struct load *loads, size_t count)
{
	AUTO_FREE struct code_record *records = xcalloc(count, sizeof(*records));
	AUTO_FREE const char **signatures = xcalloc(count, sizeof(*signatures));
	for (size_t i = 0; i < count; i++)
		records[i] = body_record(ingest, loads[i].body);
	if (!body_rules(ingest, loads->body)
	             ->sign_namesakes(records, count, signatures, &ingest->arena))
		return;
	for (size_t i = 0; i < count; i++) {
		struct symbol_name name = *records[i].name;
		if (same_text(name.function.signature, signatures[i]))
			continue;
		name.function.signature = signatures[i];
		body_set_name(ingest, body_at(ingest, loads[i].body), name);
	}
}

static void separate_for(struct ingest *ingest, const struct ingest_rules *rules)
{
	AUTO_VEC VEC(struct load) loads = {0};
	vec_each(loaded, &ingest->loads) {
		uint32_t id = *loaded;
		const struct body *body = body_at(ingest, id);
		if (!rules->may_have_namesakes(body->symbol) || body_rules(ingest, id) != rules)
			continue;
		const struct function_name *name = &body->name->function;
		uint64_t hash = hash_text(hash_text(hash_text(0, name->name), name->module),
		                          name->position);
		// A perf map may list the same code as a dump, so each is judged by itself.
		hash = hash_mix(hash, body->origin == CODE_FROM_PERF_MAP);
		vec_push(&loads, (struct load){hash, body->pid, id});
	}
	vec_sort(&loads, compare_loads);
	for (size_t first = 0, end = 0; first < loads.count; first = end) {
		while (end < loads.count && loads.items[end].name == loads.items[first].name)
			end++;
		if (end - first > 1)
			sign(ingest, &loads.items[first], end - first);
	}
}

void namesakes_separate(struct ingest *ingest)
{
	for (size_t i = 0; all_runtimes[i]; i++)
		if (runtime_table(all_runtimes[i], ingest)->may_have_namesakes)
			separate_for(ingest, all_runtimes[i]->ingest);
}
