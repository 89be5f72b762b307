#include "base/text.h"
#include "export/export.h"
#include "export/per_op.h"
#include "export/places.h"
#include "export/string_table.h"
#include "view/source/stack_tree.h"

#include <inttypes.h>

// `mark` may be NULL.
static uint32_t add_name(struct string_table *names, struct function_name id, const char *mark)
{
	AUTO_BUFFER struct buffer raw = {0}, name = {0};
	append_export_name(&raw, &id);
	if (mark)
		buffer_printf(&raw, " [%s]", mark);
	text_append_printable(&name, buffer_text(&raw));
	for (size_t i = 0; i < name.size; i++)
		if (name.data[i] == ';')
			name.data[i] = ':';
	return string_table_add(names, buffer_text(&name));
}

// Frames that differ only in offset or compilation share a node, whose key is one of `names`.
static void merge_by_name(struct profile *profile, bool with_tiers, struct stack_tree *tree,
                          struct string_table *names)
{
	CLEANUP(written_deinit) struct written written;
	written_init(&written, profile);
	AUTO_FREE uint32_t *sites = written_sites_of_frames(&written);
	AUTO_FREE uint32_t *keys = xcalloc(written.frames.count, sizeof(*keys));
	vec_each(site, &written.sites) {
		const char *tier = profile_compilation(profile, site->compilation)->tier;
		for (uint32_t depth = 0; depth < site->frame_count; depth++) {
			uint32_t frame = site->first_frame + depth;
			const char *mark = depth ? "inlined" : tier;
			keys[frame] = add_name(
				names, written_name(&written, written.frames.items[frame].function),
				with_tiers ? mark : NULL);
		}
	}
	stack_tree_init(tree, &written, sites, keys);
}

// Converts a weight into the nearest whole number of samples.
static int64_t worth_in_samples(const struct profile *profile, int64_t weight)
{
	return (int64_t)(((__int128)weight * profile->samples + profile->weight / 2) /
	                 profile->weight);
}

struct folded {
	struct stack_tree tree;
	struct string_table names; // By the tree's keys.
	VEC(const char *) stack;
	struct buffer *out;
};

static void folded_deinit(struct folded *folded)
{
	stack_tree_deinit(&folded->tree);
	string_table_deinit(&folded->names);
	vec_deinit(&folded->stack);
}

// `root` is a frame to put before the node's stack, or NULL. The node may be NO_ID.
static void write_line(struct folded *folded, const char *root, uint32_t node, int64_t count)
{
	if (count <= 0)
		return;
	const struct stack_node *nodes = folded->tree.nodes.items;
	for (uint32_t at = node; at != NO_ID; at = nodes[at].parent)
		vec_push(&folded->stack, folded->names.texts.items[nodes[at].key]);
	if (root)
		vec_push(&folded->stack, root);
	while (folded->stack.count) {
		buffer_puts(folded->out, folded->stack.items[--folded->stack.count]);
		buffer_putc(folded->out, folded->stack.count ? ';' : ' ');
	}
	buffer_printf(folded->out, "%" PRId64 "\n", count);
}

// Rounding the running total, and not each line, makes the lines add up to the samples.
static void write_samples(struct folded *folded, const struct profile *profile)
{
	int64_t weight = 0, written = 0;
	for (uint32_t id = 0; id < folded->tree.nodes.count; id++) {
		weight = count_add(weight, folded->tree.nodes.items[id].self.weight);
		int64_t samples = MAX_OF(worth_in_samples(profile, weight) - written, 0);
		write_line(folded, NULL, id, samples);
		written += samples;
	}
}

static void write_costs(struct folded *folded, struct profile *profile)
{
	for (uint32_t id = 0; id < folded->tree.nodes.count; id++) {
		struct cost cost = folded->tree.nodes.items[id].cost;
		write_line(folded, NULL, id, ns_per_million_ops(cost.ns_per_op));
		write_line(folded, OTHER_THREADS_FRAME, id,
		           ns_per_million_ops(cost.extra_ns_per_op));
	}
	write_line(folded, OFF_CPU_FRAME, NO_ID, off_cpu_per_million_ops(profile));
}

struct error *export_folded(struct profile *profile, struct export_options options,
                            struct buffer *out)
{
	TRY(require_samples(profile));
	if (options.per_op)
		TRY(require_costs(profile));
	CLEANUP(folded_deinit) struct folded folded = {.out = out};
	merge_by_name(profile, options.with_tiers, &folded.tree, &folded.names);
	if (options.per_op)
		write_costs(&folded, profile);
	else
		write_samples(&folded, profile);
	return profile_check(profile);
}
