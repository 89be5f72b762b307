#include "ingest/detail/call_targets.h"

#include "base/text.h"
#include "ingest/address/native_code.h"
#include "ingest/bodies.h"
#include "ingest/detail/root_slots.h"
#include "ingest/live/code.h"
#include "symbols/native_file.h"

enum {
	MAX_HOPS = 6,
	MAX_READINGS_TRIED = 16,
	CACHE_BITS = 11,
	X86_SHORT_JUMP = 0xeb,
	SHORT_JUMP_REACH = 128,
};

// A cached destination that is the start of a function, and not a stub.
struct known_target {
	uint64_t address;
	struct span valid;
	uint32_t space;
	const struct function_name *name;
	uint32_t body;
};

// The other names of a native function, as a stretch of `alias_names`.
struct alias_list {
	uint32_t first, count;
};

struct target_cache {
	struct known_target known[1 << CACHE_BITS];
	struct root_slots root_slots;
	struct id_map alias_list_by_body;
	VEC(struct alias_list) alias_lists;
	VEC(const struct function_name *) alias_names;
	VEC(struct call_target) found, aliases;
	bool has_read_cell; // For the present call.
};

struct naming {
	struct ingest *ingest;
	uint32_t caller;
	struct spot start; // Of the caller.
	struct code_span code;
	const struct ingest_rules *rules; // The caller's.
	unsigned root_register;
};

static const struct function_name *native_name(struct ingest *ingest, const char *symbol,
                                               size_t length)
{
	struct arena *arena = &ingest->arena;
	const char *plain = demangle(arena_strndup(arena, symbol, length), arena);
	struct symbol_name name = symbol_name_native(plain, NULL, arena);
	return arena_copy(arena, &name.function, sizeof(name.function));
}

static void note_callee(struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	if (ingest->expects_more && (body->kind == BODY_JIT || body->has_made_up_symbol))
		vec_push(&ingest->named_callees, id);
}

static const struct function_name *name_of(struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	note_callee(ingest, id);
	if (body->kind == BODY_NATIVE && ends_with(body->symbol, "@plt"))
		return native_name(ingest, body->symbol, strlen(body->symbol) - strlen("@plt"));
	return &body_name(ingest, id)->function;
}

// A GOT slot is named by its relocation. It lies beside the caller's mapping rather than in it.
static const struct function_name *slot_name(const struct naming *naming, uint64_t cell)
{
	const struct body *caller = body_at(naming->ingest, naming->caller);
	if (caller->kind != BODY_NATIVE)
		return NULL;
	const char *symbol = native_file_slot_name(naming->ingest->files.items[caller->file].native,
	                                           cell - caller->seen_at + caller->address);
	return symbol ? native_name(naming->ingest, symbol, strlen(symbol)) : NULL;
}

static struct target_cache *cache_of(struct ingest *ingest)
{
	if (!ingest->target_cache)
		ingest->target_cache = xcalloc(1, sizeof(*ingest->target_cache));
	return ingest->target_cache;
}

static const struct function_name *root_slot_name(const struct naming *naming, uint64_t offset)
{
	struct ingest *ingest = naming->ingest;
	uint32_t id =
		root_slots_body(&ingest->target_cache->root_slots, ingest, naming->caller, offset);
	return id == NO_ID ? NULL : name_of(ingest, id);
}

static bool read_cell(const struct naming *naming, struct spot cell, uint64_t *value)
{
	uint64_t offset = cell.address - naming->code.address;
	if (offset < naming->code.size && naming->code.size - offset >= sizeof(*value))
		return memcpy(value, naming->code.bytes + offset, sizeof(*value));
	naming->ingest->target_cache->has_read_cell = true;
	const struct space *space = &naming->ingest->spaces.all.items[cell.space];
	struct page_query query = {space->pid, space->life, cell.address, cell.time_ns};
	return page_history_read(&naming->ingest->history, query, value, sizeof(*value), NULL) ==
	       sizeof(*value);
}

static struct stub stub_at(const struct naming *naming, struct spot spot)
{
	uint8_t bytes[MAX_CALL_SEQUENCE];
	size_t size = live_read(naming->ingest, spot, bytes, sizeof(bytes));
	return rules_read_stub((struct code_span){naming->code.arch, bytes, size, spot.address},
	                       naming->root_register);
}

static bool is_same_code(const struct naming *naming, struct spot spot,
                         const struct location *found)
{
	return spot.address - found->offset == naming->start.address &&
	       spot.address - naming->start.address < naming->code.size;
}

// For a destination that no record calls a function, and that passes control nowhere else.
static const struct function_name *last_resort(const struct naming *naming, struct spot spot)
{
	struct ingest *ingest = naming->ingest;
	ingest->has_doubt = true;
	if (ingest->expects_more)
		return NULL;
	struct location found = live_locate(ingest, spot);
	const struct body *body = body_at(ingest, found.body);
	if (body->kind == BODY_UNKNOWN || body_traits(ingest, found.body).hides_callee ||
	    (body->kind == BODY_LIVE && found.offset))
		return NULL;
	// A name that we made up helps only if the profile has a function of that name.
	const struct function_name *name = name_of(ingest, found.body);
	return body->kind == BODY_LIVE && name->position && body->compilation == NO_ID ? NULL
	                                                                               : name;
}

// A function's own stubs follow its code, and take no more room than the code and a page.
static bool is_borrowed_stub(const struct naming *naming, uint64_t address)
{
	return naming->rules->reuses_distant_stubs &&
	       address - naming->code.address > 2 * naming->code.size + MEMORY_PAGE;
}

static struct known_target *cache_slot(const struct naming *naming, uint64_t address)
{
	return &naming->ingest->target_cache
	                ->known[address * 0x9e3779b97f4a7c15ULL >> (64 - CACHE_BITS)];
}

// NULL unless the cache has it.
static const struct known_target *known_at(const struct naming *naming, struct spot spot)
{
	const struct known_target *known = cache_slot(naming, spot.address);
	return known->address == spot.address && known->space == spot.space &&
	                       span_holds(known->valid, spot.time_ns)
	               ? known
	               : NULL;
}

static const struct function_name *follow(const struct naming *naming, struct destination next,
                                          uint64_t time_ns)
{
	struct ingest *ingest = naming->ingest;
	bool passed_lazy_stub = false;
	for (int hops = 0; hops < MAX_HOPS; hops++) {
		struct spot spot = {naming->start.space, next.value, time_ns};
		if (next.kind == DESTINATION_ROOT_SLOT)
			return root_slot_name(naming, next.value);
		if (next.kind == DESTINATION_CELL && !read_cell(naming, spot, &spot.address))
			return NULL;
		spot.time_ns = naming->start.time_ns;
		const struct known_target *known = known_at(naming, spot);
		if (known && !passed_lazy_stub) {
			note_callee(ingest, known->body);
			return known->name;
		}

		struct location found = locate(ingest, spot);
		const struct body *body = body_at(ingest, found.body);
		ingest->has_doubt |= !found.is_settled && found.body != ingest->unmapped_body;
		bool is_inside = is_same_code(naming, spot, &found) && found.offset;
		if (body->kind != BODY_UNKNOWN && !body_traits(ingest, found.body).is_stub &&
		    !is_inside) {
			if (passed_lazy_stub && body->kind == BODY_NATIVE)
				return NULL;
			const struct function_name *name = name_of(ingest, found.body);
			if (!found.offset && (found.is_settled || !ingest->expects_more))
				*cache_slot(naming, spot.address) = (struct known_target){
					spot.address, found.valid, spot.space, name, found.body};
			return name;
		}
		if (found.body == ingest->unmapped_body || is_borrowed_stub(naming, spot.address))
			return NULL;
		struct stub stub = stub_at(naming, spot);
		if (!stub.destination.kind)
			return passed_lazy_stub || is_inside ? NULL : last_resort(naming, spot);
		passed_lazy_stub |= stub.is_lazy;
		next = stub.destination;
	}
	return NULL;
}

static bool is_unlinked(const struct naming *naming, const struct function_name *callee)
{
	return naming->rules->links_calls && (!callee || naming->rules->links_calls(callee->name));
}

static void take_destination(void *destination, const struct call_site *site)
{
	if (!site->offset && site->is_call)
		*(struct destination *)destination = site->destination;
}

// The first callee that any reading of the call shows while its code lives, or NULL.
static const struct function_name *linked_name(struct naming naming, uint32_t offset)
{
	struct ingest *ingest = naming.ingest;
	const struct body *body = body_at(ingest, naming.caller);
	const struct space *space = &ingest->spaces.all.items[body->space];
	struct page_query query = {space->pid, space->life, naming.code.address + offset};
	span_narrow(&query.life, body->load_ns, body->end_ns ? body->end_ns : END_OF_TIME);
	for (int tried = 0; tried < MAX_READINGS_TRIED; tried++) {
		const struct page_version *next =
			page_history_around(&ingest->history, query).after;
		if (!next)
			break;
		naming.start.time_ns = query.time_ns = next->first_ns;
		uint8_t bytes[8];
		struct destination destination = {0};
		size_t size =
			page_history_read(&ingest->history, query, bytes, sizeof(bytes), NULL);
		if (size == sizeof(bytes))
			call_sites_scan(
				(struct code_span){naming.code.arch, bytes, size, query.address},
				take_destination, &destination);
		const struct function_name *name =
			destination.kind ? follow(&naming, destination, query.time_ns) : NULL;
		if (!is_unlinked(&naming, name))
			return name;
	}
	return NULL;
}

struct alias_search {
	struct ingest *ingest;
	const char *shown; // The callee's symbol.
};

static void add_alias(const struct native_symbol *alias, void *context)
{
	const struct alias_search *search = context;
	if (strcmp(alias->raw_name, search->shown) != 0)
		vec_push(&search->ingest->target_cache->alias_names,
		         native_name(search->ingest, alias->raw_name, strlen(alias->raw_name)));
}

static struct alias_list aliases_of(struct ingest *ingest, uint32_t id)
{
	struct target_cache *cache = ingest->target_cache;
	uint32_t *slot = id_map_slot(&cache->alias_list_by_body, id);
	if (*slot == NO_ID) {
		const struct body *callee = body_at(ingest, id);
		uint32_t first = (uint32_t)cache->alias_names.count;
		if (callee->kind == BODY_NATIVE)
			native_file_each_alias(ingest->files.items[callee->file].native,
			                       callee->address, add_alias,
			                       &(struct alias_search){ingest, callee->symbol});
		*slot = (uint32_t)cache->alias_lists.count;
		vec_push(&cache->alias_lists,
		         (struct alias_list){first, (uint32_t)cache->alias_names.count - first});
	}
	return cache->alias_lists.items[*slot];
}

// Tools choose differently among the names of a native function, and so does jitscope with and
// without a debug file. A diff needs them all.
static void add_aliases(const struct naming *naming, const struct call_site *site)
{
	struct ingest *ingest = naming->ingest;
	struct target_cache *cache = ingest->target_cache;
	struct spot spot = {naming->start.space, site->destination.value, naming->start.time_ns};
	if (site->destination.kind != DESTINATION_DIRECT)
		return;
	const struct known_target *known = known_at(naming, spot);
	struct alias_list list =
		aliases_of(ingest, known ? known->body : locate(ingest, spot).body);
	for (uint32_t i = 0; i < list.count; i++) {
		const struct function_name *name = cache->alias_names.items[list.first + i];
		vec_push(&cache->aliases,
		         (struct call_target){site->offset, name->name, name->signature});
	}
}

static void name_site(void *context, const struct call_site *site)
{
	const struct naming *naming = context;
	if (ingest_must_retry(naming->ingest))
		return;
	struct destination destination = site->destination;
	const struct function_name *name =
		destination.kind == DESTINATION_CELL ? slot_name(naming, destination.value) : NULL;
	struct ingest *ingest = naming->ingest;
	ingest->target_cache->has_read_cell = false;
	if (!name)
		name = follow(naming, destination, naming->start.time_ns);
	ingest->has_doubt |= (!name && ingest->target_cache->has_read_cell) ||
	                     (site->is_call && is_unlinked(naming, name));
	// If the pointer that it calls through was not filled in yet, its last value names the
	// callee.
	if (!name && ingest->history.pages.count)
		name = follow(naming, destination, END_OF_TIME);
	if (site->is_call && is_unlinked(naming, name))
		name = linked_name(*naming, site->offset) ?: name;
	if (!name)
		return;
	vec_push(&ingest->target_cache->found,
	         (struct call_target){site->offset, name->name, name->signature});
	if (name->runtime == &native_runtime)
		add_aliases(naming, site);
}

// An assembler uses a two-byte jump for a tail call to a function nearby. Such a pair of bytes is
// common by chance, so it counts only if it leads to the start of a function.
static void name_short_jumps(struct naming *naming)
{
	struct code_span code = naming->code;
	for (size_t at = 0; at + 2 <= code.size; at++) {
		if (at == SHORT_JUMP_REACH && code.size > 2 * SHORT_JUMP_REACH + 2)
			at = code.size - SHORT_JUMP_REACH - 2;
		if (code.bytes[at] != X86_SHORT_JUMP)
			continue;
		uint64_t offset = at + 2 + (uint64_t)(int8_t)code.bytes[at + 1];
		if (offset < code.size)
			continue;
		struct spot spot = {naming->start.space, code.address + offset,
		                    naming->start.time_ns};
		struct location found = locate(naming->ingest, spot);
		if (body_at(naming->ingest, found.body)->kind == BODY_NATIVE && !found.offset)
			name_site(naming, &(struct call_site){(uint32_t)at,
			                                      false,
			                                      {DESTINATION_DIRECT, spot.address}});
	}
}

static int compare_targets(const void *left, const void *right)
{
	const struct call_target *a = left, *b = right;
	return COMPARE(a->offset, b->offset);
}

void call_targets_fill(struct ingest *ingest, uint32_t id, uint64_t time_ns, struct code *code)
{
	struct target_cache *cache = cache_of(ingest);
	const struct body *body = body_at(ingest, id);
	bool is_native = body->kind == BODY_NATIVE;
	uint64_t address = is_native ? body->seen_at : body->address;
	struct naming naming = {ingest,
	                        id,
	                        {body->space, address, time_ns},
	                        {body->arch, code->bytes, body->size, address},
	                        body_rules(ingest, id)};
	if (naming.rules->find_root_tables && body->arch < COUNT_OF(naming.rules->root_register))
		naming.root_register = naming.rules->root_register[body->arch];
	cache->found.count = cache->aliases.count = 0;
	call_sites_scan_rooted(naming.code, naming.root_register, name_site, &naming);
	if (is_native && naming.code.arch == ARCH_X86_64)
		name_short_jumps(&naming);
	vec_sort(&cache->found, compare_targets);
	code->targets = arena_new(&code->arena, struct call_target, cache->found.count);
	vec_each(target, &cache->found)
		if (target == cache->found.items || target->offset != target[-1].offset)
			code->targets[code->target_count++] = *target;
	vec_sort(&cache->aliases, compare_targets);
	code->alias_count = cache->aliases.count;
	code->aliases = arena_new(&code->arena, struct call_target, code->alias_count);
	for (size_t i = 0; i < code->alias_count; i++)
		code->aliases[i] = cache->aliases.items[i];
}

uint64_t call_targets_basis(struct ingest *ingest, uint32_t id)
{
	return root_slots_basis(&cache_of(ingest)->root_slots, ingest, id);
}

void call_targets_destroy(struct target_cache *cache)
{
	if (!cache)
		return;
	root_slots_deinit(&cache->root_slots);
	id_map_deinit(&cache->alias_list_by_body);
	vec_deinit(&cache->alias_lists);
	vec_deinit(&cache->alias_names);
	vec_deinit(&cache->found);
	vec_deinit(&cache->aliases);
	free(cache);
}
