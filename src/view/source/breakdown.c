#include "view/source/breakdown.h"

#include "base/text.h"
#include "model/source_file.h"
#include "view/source/categories.h"
#include "view/source/stack_tree.h"

const char *breakdown_kind_name(enum breakdown_kind kind)
{
	static const char *const names[] = {
		[BREAKDOWN_SOURCE] = "source",     [BREAKDOWN_LINE] = "line",
		[BREAKDOWN_CATEGORY] = "category", [BREAKDOWN_MODULE] = "module",
		[BREAKDOWN_TIER] = "tier",
	};
	return names[kind];
}

struct tally {
	struct breakdown *breakdown;
	struct written written;
	struct categories categories;
	struct id_map hosts; // From runtimes_by_process.
	struct string_map row_by_key;
	// What each function adds to each row, and for each row the most that one adds.
	struct id_map part_by_pair;
	VEC(int64_t) parts, largest_parts;
};

static void tally_deinit(struct tally *tally)
{
	written_deinit(&tally->written);
	categories_deinit(&tally->categories);
	id_map_deinit(&tally->hosts);
	string_map_deinit(&tally->row_by_key);
	id_map_deinit(&tally->part_by_pair);
	vec_deinit(&tally->parts);
	vec_deinit(&tally->largest_parts);
}

// Finds the row with that key, or adds one. `row.name` may be NULL for a line.
static uint32_t row_for(struct tally *tally, const void *key, size_t size, struct breakdown_row row)
{
	uint32_t *slot = string_map_slot(&tally->row_by_key, key, size);
	if (*slot == NO_ID) {
		*slot = (uint32_t)tally->breakdown->rows.count;
		if (!row.name)
			row.name = arena_printf(&tally->breakdown->arena, "%s:%u",
			                        source_file_path(row.file), row.line);
		row.events = tally->breakdown->events;
		vec_push(&tally->breakdown->rows, row);
		vec_push(&tally->largest_parts, 0);
	}
	return *slot;
}

static uint32_t row_named(struct tally *tally, const char *name)
{
	return row_for(tally, name, strlen(name), (struct breakdown_row){.name = name});
}

static void add_samples(struct tally *tally, uint32_t row_id, uint32_t function,
                        struct amount amount, struct cost cost)
{
	struct breakdown_row *row = &tally->breakdown->rows.items[row_id];
	row->cost = cost_add(row->cost, cost);
	row->self = amount_add(row->self, amount);
	uint32_t *slot = id_map_slot(&tally->part_by_pair, (uint64_t)row_id << 32 | function);
	if (*slot == NO_ID) {
		*slot = (uint32_t)tally->parts.count;
		vec_push(&tally->parts, 0);
	}
	int64_t part = tally->parts.items[*slot] =
		count_add(tally->parts.items[*slot], amount.weight);
	if (part > tally->largest_parts.items[row_id]) {
		tally->largest_parts.items[row_id] = part;
		row->function = written_name(&tally->written, function);
	}
}

static void add_to_category(const struct sample *sample, void *context)
{
	struct tally *tally = context;
	struct profile *profile = tally->breakdown->profile;
	uint32_t compilation = profile->frames.items[sample->frame].compilation;
	add_samples(tally, category_of_sample(&tally->categories, sample),
	            profile_compilation(profile, compilation)->function,
	            (struct amount){1, sample_weight(sample)},
	            cost_on_thread(profile, sample->thread, sample_weight(sample)));
}

static void tally_categories(struct tally *tally)
{
	for (enum category category = 0; category < CATEGORY_COUNT; category++)
		row_named(tally, category_name(category));
	categories_init(&tally->categories, tally->breakdown->profile);
	profile_each_sample(tally->breakdown->profile, add_to_category, tally);
}

// Code that has no line stays under its function's name, so that the rows still add up.
static uint32_t row_of_source(struct tally *tally, const struct written_frame *frame)
{
	struct function_name id = written_name(&tally->written, frame->function);
	if (tally->breakdown->kind == BREAKDOWN_SOURCE || !frame->file || !frame->line)
		return row_for(tally, &frame->function, sizeof(frame->function),
		               (struct breakdown_row){.name = id.name, .function = id});
	const uintptr_t key[] = {(uintptr_t)frame->file, frame->line};
	return row_for(
		tally, key, sizeof(key),
		(struct breakdown_row){.function = id, .file = frame->file, .line = frame->line});
}

static void add_totals(struct tally *tally, const uint32_t *sites, const uint32_t *rows)
{
	struct breakdown *breakdown = tally->breakdown;
	CLEANUP(stack_tree_deinit) struct stack_tree tree;
	stack_tree_init(&tree, &tally->written, sites, rows);
	AUTO_FREE uint32_t *groups = xcalloc(tree.nodes.count, sizeof(*groups));
	for (size_t id = 0; id < tree.nodes.count; id++)
		groups[id] = tree.nodes.items[id].key;
	AUTO_FREE struct group_total *totals =
		stack_tree_totals(&tree, groups, breakdown->rows.count);
	for (size_t id = 0; id < breakdown->rows.count; id++)
		breakdown->rows.items[id].total = totals[id].amount;
}

// `sites` is by frame of the profile, and `rows` by written frame.
static void tally_frames(struct tally *tally, const uint32_t *sites, const uint32_t *rows)
{
	struct breakdown *breakdown = tally->breakdown;
	const struct frame_table *frames = profile_frames(breakdown->profile);
	for (size_t id = 0; id < frames->count; id++) {
		struct amount amount = AMOUNT_OF(&frames->items[id]);
		if (amount.samples <= 0)
			continue;
		const struct site *site = &tally->written.sites.items[sites[id]];
		uint32_t innermost = site->first_frame + site->frame_count - 1;
		add_samples(tally, rows[innermost], tally->written.frames.items[innermost].function,
		            amount, cost_in_frame(breakdown->profile, (uint32_t)id));
		struct breakdown_row *row = &breakdown->rows.items[rows[innermost]];
		if (site->frame_count > 1)
			row->inlined = amount_add(row->inlined, amount);
		if (site->inlining_is_unknown) {
			row->inlining_unknown = amount_add(row->inlining_unknown, amount);
			breakdown->inlining_unknown =
				amount_add(breakdown->inlining_unknown, amount);
		}
	}
	if (breakdown->has_totals)
		add_totals(tally, sites, rows);
}

static void tally_source(struct tally *tally)
{
	AUTO_FREE uint32_t *sites = written_sites_of_frames(&tally->written);
	AUTO_FREE uint32_t *rows = xcalloc(tally->written.frames.count, sizeof(*rows));
	for (size_t i = 0; i < tally->written.frames.count; i++)
		rows[i] = row_of_source(tally, &tally->written.frames.items[i]);
	tally_frames(tally, sites, rows);
}

static const char *module_or_tier(const struct tally *tally, uint32_t compilation_id)
{
	const struct breakdown *breakdown = tally->breakdown;
	const struct compilation *compilation =
		profile_compilation(breakdown->profile, compilation_id);
	const struct function_name *id =
		&profile_function(breakdown->profile, compilation->function)->id;
	const char *name = breakdown->kind == BREAKDOWN_TIER ? compilation->tier : id->module;
	if (id->runtime == &kernel_runtime && (!name || breakdown->kind == BREAKDOWN_TIER))
		return "[kernel]";
	if (name)
		return name;
	switch (is_bare_stub(compilation, id, &tally->hosts) ? FUNCTION_STUB : function_role(id)) {
	case FUNCTION_UNKNOWN:
	case FUNCTION_NATIVE:
		return "[unknown]";
	case FUNCTION_USER:
	case FUNCTION_HELPER:
		return breakdown->kind == BREAKDOWN_TIER ? "[unknown]" : "[JIT code]";
	case FUNCTION_INTERPRETER:
		return "[interpreter]";
	default:
		return "[runtime's routines]";
	}
}

// Modules and tiers need no code, so each whole compilation is made one site.
static void tally_compilations(struct tally *tally)
{
	struct profile *profile = tally->breakdown->profile;
	tally->hosts = runtimes_by_process(profile);
	AUTO_FREE uint32_t *rows = xcalloc(profile->compilation_count, sizeof(*rows));
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		const struct compilation *compilation = profile_compilation(profile, id);
		vec_push(&tally->written.sites, (struct site){id, id, 1});
		vec_push(&tally->written.frames, (struct written_frame){compilation->function});
		rows[id] = row_named(tally, module_or_tier(tally, id));
	}
	const struct frame_table *frames = profile_frames(profile);
	AUTO_FREE uint32_t *sites = xcalloc(frames->count, sizeof(*sites));
	for (size_t id = 0; id < frames->count; id++)
		sites[id] = frames->items[id].compilation;
	tally_frames(tally, sites, rows);
}

static uint32_t row_of_hit(struct tally *tally, const struct event_hit *hit)
{
	struct breakdown *breakdown = tally->breakdown;
	if (breakdown->kind == BREAKDOWN_MODULE || breakdown->kind == BREAKDOWN_TIER)
		return row_named(tally, module_or_tier(tally, hit->compilation));
	uint32_t site = written_site_at(&tally->written, hit->compilation, hit->offset);
	uint32_t depth = tally->written.sites.items[site].frame_count;
	return row_of_source(tally, &site_frames(&tally->written, site)[depth - 1]);
}

static void tally_events(struct tally *tally)
{
	struct breakdown *breakdown = tally->breakdown;
	for (size_t i = 0; i < breakdown->events.count; i++) {
		vec_each(hit, &breakdown->profile->columns.items[i].hits) {
			struct event_shares shares = hit_event_shares(breakdown->profile, i, hit);
			uint32_t row = row_of_hit(tally, hit);
			event_shares_add(&breakdown->rows.items[row].events, &shares);
		}
	}
}

static int by_self(const void *left, const void *right)
{
	const struct breakdown_row *a = left, *b = right;
	return COMPARE(b->self.weight, a->self.weight) ?: COMPARE(b->total.weight, a->total.weight) ?: COMPARE(event_shares_peak(&b->events), event_shares_peak(&a->events)) ?: strcmp(a->name, b->name);
}

static int by_total(const void *left, const void *right)
{
	const struct breakdown_row *a = left, *b = right;
	return COMPARE(b->total.weight, a->total.weight) ?: by_self(a, b);
}

static void rank(struct breakdown *breakdown, enum report_order order, uint32_t limit)
{
	size_t kept = 0;
	vec_each(row, &breakdown->rows) {
		if (!breakdown->has_totals)
			row->total = UNKNOWN_AMOUNT;
		if (!profile_has_costs(breakdown->profile))
			row->cost = UNKNOWN_COST;
		row->percent = percent_of(row->self.weight, breakdown->profile->weight);
		row->total_percent = percent_of(row->total.weight, breakdown->profile->weight);
		if (row->self.samples > 0 || row->total.samples > 0 ||
		    event_shares_peak(&row->events) > 0)
			breakdown->rows.items[kept++] = *row;
	}
	breakdown->rows.count = kept;
	vec_sort(&breakdown->rows, order == REPORT_BY_TOTAL ? by_total : by_self);
	breakdown->rows.count = limit ? MIN_OF(kept, limit) : kept;
	breakdown->omitted_rows = kept - breakdown->rows.count;
	for (size_t i = breakdown->rows.count; i < kept; i++)
		breakdown->omitted_weight =
			count_add(breakdown->omitted_weight, breakdown->rows.items[i].self.weight);
}

struct error *breakdown_init(struct breakdown *breakdown, struct profile *profile,
                             enum breakdown_kind kind, enum report_order order, uint32_t limit)
{
	*breakdown = (struct breakdown){
		.profile = profile,
		.kind = kind,
		.has_totals = profile->has_stacks && kind != BREAKDOWN_CATEGORY,
	};
	if (profile->is_listing)
		return error_new("%s: a listing has no single samples to rank by %s", profile->name,
		                 breakdown_kind_name(kind));
	CLEANUP(tally_deinit) struct tally tally = {breakdown};
	written_init(&tally.written, profile);
	if (kind != BREAKDOWN_CATEGORY)
		breakdown->events = empty_event_shares(profile);
	if (kind == BREAKDOWN_CATEGORY)
		tally_categories(&tally);
	else if (kind == BREAKDOWN_SOURCE || kind == BREAKDOWN_LINE)
		tally_source(&tally);
	else
		tally_compilations(&tally);
	tally_events(&tally);
	rank(breakdown, order, limit);
	return profile_check(profile);
}

void breakdown_deinit(struct breakdown *breakdown)
{
	vec_deinit(&breakdown->rows);
	arena_deinit(&breakdown->arena);
}
