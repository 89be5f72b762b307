#include "unwind/sites.h"

#include "model/names/symbol_name.h"
#include "unwind/cfi.h"
#include "unwind/code_rule.h"

enum {
	CACHE_BITS = 16,
	UNNAMED_BYTES = 1024, // How far to look ahead in code that has no symbol.
	MAX_ROUTINE_BYTES = 256 << 10,
	MAX_KEPT_ROUTINES_BYTES = 2 << 20,
	MAX_CALL_SIZE = 8,
	SIGNAL_RETURN_SIZE = 9,
};

void sites_init(struct sites *sites, enum arch arch)
{
	*sites = (struct sites){.arch = arch,
	                        .slots = xcalloc(1 << CACHE_BITS, sizeof(*sites->slots)),
	                        .cache = xcalloc(1 << CACHE_BITS, sizeof(*sites->cache))};
}

void sites_deinit(struct sites *sites)
{
	vec_each(cfi, &sites->cfis)
		cfi_destroy(*cfi);
	vec_deinit(&sites->cfis);
	id_map_deinit(&sites->cfi_by_file);
	string_map_deinit(&sites->rule_by_content);
	vec_deinit(&sites->rules);
	arena_deinit(&sites->arena);
	buffer_deinit(&sites->bytes);
	buffer_deinit(&sites->routines);
	id_map_deinit(&sites->routine_by_key);
	free(sites->slots);
	free(sites->cache);
}

// A call can be the last instruction of its function, so a return address is looked up less one.
static uint64_t inner_address(const struct frame_site *where)
{
	return where->pc - !where->is_interrupted;
}

static void refine_site(struct unwind_process *process, struct frame_site *where)
{
	for (size_t i = 0; process->for_runtime && all_runtimes[i]; i++) {
		const struct frame_rules *rules = runtime_table(all_runtimes[i], frames);
		if (!rules->refine_site)
			continue;
		struct frame_process view = process->for_runtime(process, i);
		rules->refine_site(&view, where);
	}
}

static void name_site(struct unwind_process *process, struct site *site,
                      const struct unwind_code *code)
{
	struct frame_site *where = &site->where;
	struct native_symbol native;
	if (code->symbol) {
		struct arena scratch = {0};
		where->symbol = code->symbol;
		where->owner = symbol_name_parse(code->symbol, &scratch).function.runtime;
		where->code.address = code->start;
		where->code.size = code->size;
		arena_deinit(&scratch);
	} else if (code->file && native_file_symbol_at(code->file, code->file_address, &native) &&
	           native.raw_name) {
		where->symbol = native.raw_name;
		where->owner = &native_runtime;
		where->code.address = inner_address(where) - (code->file_address - native.address);
		where->code.size = native.size;
		site->starts_thread = !strcmp(native.raw_name, "start_thread") ||
		                      !strcmp(native.raw_name, "__libc_start_call_main");
	}
	if (!code->file)
		refine_site(process, where);
	for (size_t i = 0; where->symbol && all_runtimes[i] && !site->interpreter_part; i++) {
		const struct frame_rules *rules = runtime_table(all_runtimes[i], frames);
		site->interpreter_owner = (uint8_t)i;
		if (rules->interpreter_part && rules->name_interpreted)
			site->interpreter_part = rules->interpreter_part(where);
	}
}

struct site *sites_find(struct sites *sites, struct unwind_process *process, uint64_t pc,
                        bool is_interrupted)
{
	struct unwind_code code = {0};
	if (!pc || !process->find_code(process, pc - !is_interrupted, &code))
		return NULL;
	uint32_t *slot = &sites->slots[hash_mix(code.identity, pc * 2 + is_interrupted) >>
	                               (64 - CACHE_BITS)];
	*slot = *slot ?: ++sites->cached_count;
	struct site *site = &sites->cache[*slot - 1];
	if (site->where.pc == pc && site->identity == code.identity &&
	    site->where.is_interrupted == is_interrupted)
		return site;
	*site = (struct site){.where = {pc, is_interrupted, {.arch = sites->arch, .address = pc}},
	                      .identity = code.identity,
	                      .file = code.file,
	                      .file_address = code.file_address,
	                      .bytes = code.bytes};
	name_site(process, site, &code);
	return site;
}

// Some bytes near a site, from its file or record if possible. The result may be short or empty.
static struct code_span read_near(struct sites *sites, struct unwind_process *process,
                                  const struct site *site, uint64_t address, size_t size)
{
	struct code_span span = {sites->arch, NULL, size, address};
	const struct code_span *routine = &site->where.code;
	uint64_t offset = address - routine->address;
	if (site->bytes && offset < routine->size && size <= routine->size - offset)
		span.bytes = site->bytes + offset;
	else if (site->file)
		span.bytes = native_file_bytes(
			site->file, site->file_address + (address - inner_address(&site->where)),
			size);
	if (span.bytes)
		return span;
	buffer_truncate(&sites->bytes, 0);
	uint8_t *room = buffer_extend(&sites->bytes, MIN_OF(size, MAX_ROUTINE_BYTES));
	span.size = process->read_code(process, address, room, sites->bytes.size);
	span.bytes = span.size ? room : NULL;
	return span;
}

// The code of a site that has a symbol.
static struct code_span read_routine(struct sites *sites, struct unwind_process *process,
                                     const struct site *site)
{
	struct code_span code = site->where.code;
	if (site->file || site->bytes)
		return read_near(sites, process, site, code.address, code.size);
	struct buffer *kept = &sites->routines;
	uint64_t key = hash_mix(hash_mix(site->identity, code.address), code.size);
	uint32_t start = id_map_get(&sites->routine_by_key, key);
	if (start != NO_ID) {
		code.bytes = (const uint8_t *)kept->data + start;
		return code;
	}
	struct code_span read = read_near(sites, process, site, code.address, code.size);
	if (!read.bytes || read.size != code.size)
		return read;
	if (kept->size + read.size > MAX_KEPT_ROUTINES_BYTES) {
		buffer_truncate(kept, 0);
		id_map_deinit(&sites->routine_by_key);
	}
	*id_map_slot(&sites->routine_by_key, key) = (uint32_t)kept->size;
	buffer_append(kept, read.bytes, read.size);
	return read;
}

static struct cfi *cfi_of(struct sites *sites, struct native_file *file)
{
	uint32_t *slot = id_map_slot(&sites->cfi_by_file, (uintptr_t)file);
	if (*slot == NO_ID) {
		*slot = (uint32_t)sites->cfis.count;
		vec_push(&sites->cfis, cfi_create(file));
	}
	return sites->cfis.items[*slot];
}

static bool ask_runtimes(struct unwind_process *process, const struct frame_site *where,
                         struct frame_rule *out)
{
	for (size_t i = 0; all_runtimes[i]; i++) {
		const struct frame_rules *rules = runtime_table(all_runtimes[i], frames);
		if (!rules->rule_at)
			continue;
		struct frame_process view = process->for_runtime ? process->for_runtime(process, i)
		                                                 : (struct frame_process){0};
		if (rules->rule_at(&view, where, out))
			return true;
	}
	return false;
}

static struct frame_rule find_rule(struct sites *sites, struct unwind_process *process,
                                   struct site *site)
{
	struct frame_rule rule;
	struct frame_site where = site->where;
	// arm64's vDSO and musl have no CFI for the return from a signal handler.
	if (site->file &&
	    code_rule_for_signal(read_near(sites, process, site, where.pc, SIGNAL_RETURN_SIZE),
	                         &rule))
		return rule;
	struct code_span code =
		where.symbol ? read_routine(sites, process, site)
			     : read_near(sites, process, site, where.code.address, UNNAMED_BYTES);
	where.code.bytes = code.bytes;
	where.code.size = code.bytes ? code.size : where.code.size;
	site->is_from_runtime = ask_runtimes(process, &where, &rule);
	if (site->is_from_runtime)
		return rule;
	site->is_from_dwarf =
		site->file && cfi_rule_at(cfi_of(sites, site->file), site->file_address, &rule);
	return site->is_from_dwarf ? rule : code_rule_at(&where, (struct code_habits){0});
}

static uint64_t packed(struct frame_value value)
{
	return (uint64_t)(uint32_t)value.offset << 16 | (uint64_t)value.base << 1 | value.is_saved;
}

static const struct frame_rule *intern_rule(struct sites *sites, const struct frame_rule *rule)
{
	// The struct has padding, so the key is made of its members.
	uint64_t key[4 + FRAME_REGISTERS] = {(uint64_t)rule->kind << 1 | rule->cfa_is_inexact,
	                                     (uint64_t)rule->kept << 32 |
	                                             (uint32_t)rule->cfa_addend,
	                                     packed(rule->cfa), packed(rule->return_address)};
	size_t length = 4;
	for (size_t i = 0; i < rule->restored_count; i++)
		key[length++] = packed(rule->restored[i].value) << 8 | rule->restored[i].number;
	uint32_t *slot = string_map_slot(&sites->rule_by_content, key, length * sizeof(key[0]));
	if (*slot == NO_ID) {
		*slot = (uint32_t)sites->rules.count;
		vec_push(&sites->rules, arena_copy(&sites->arena, rule, sizeof(*rule)));
	}
	return sites->rules.items[*slot];
}

const struct frame_rule *sites_rule(struct sites *sites, struct unwind_process *process,
                                    struct site *site)
{
	if (!site->rule) {
		struct frame_rule rule = find_rule(sites, process, site);
		site->rule = intern_rule(sites, &rule);
	}
	return site->rule;
}

bool sites_may_follow_call(struct sites *sites, struct unwind_process *process, struct site *site)
{
	if (site->has_checked_call)
		return site->follows_call;
	const struct frame_site *where = &site->where;
	size_t size = where->symbol ? MIN_OF(MAX_CALL_SIZE, where->pc - where->code.address)
	                            : MAX_CALL_SIZE;
	struct code_span before = read_near(sites, process, site, where->pc - size, size);
	site->has_checked_call = true;
	site->follows_call = before.size < size || code_ends_in_call(before) ||
	                     sites_rule(sites, process, site)->kind == FRAME_SIGNAL;
	return site->follows_call;
}
