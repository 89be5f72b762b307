#include "render/words/report.h"

#include "base/text.h"
#include "render/words/events.h"
#include "view/stack_counts.h"

void report_describe_samples(struct buffer *out, const struct profile *profile)
{
	if (profile->samples > 0)
		buffer_printf(out, "%s sample%s", format_count(profile->samples).text,
		              plural(profile->samples));
	else
		buffer_puts(out, profile->samples ? "no sample counts" : "no samples");
	vec_each(event, &profile->events)
		if (event->name && profile->samples)
			buffer_printf(out, "%s%s", event == profile->events.items ? " of " : " + ",
			              event->name);
	if (sampled_seconds(profile) > 0)
		buffer_printf(out, " over %.2f s", sampled_seconds(profile));
	if (profile->threads.count > 1)
		buffer_printf(out, " in %zu threads", profile->threads.count);
	if (profile->lost > 0)
		buffer_printf(out, ", %s lost", format_count(profile->lost).text);
}

void report_describe(struct buffer *out, const struct report *report)
{
	const struct profile *profile = report->profile;
	report_describe_samples(out, profile);
	int64_t cut = count_stacks(report->profile).cut;
	if (cut > 0)
		buffer_printf(out, ", %s stack%s cut", format_count(cut).text, plural(cut));
	struct event_shares events = profile_event_shares(profile);
	append_event_totals(out, &events);
	buffer_printf(out, "; %s function%s", format_count(profile->function_count).text,
	              plural(profile->function_count));
	append_narrowing(out, profile);
}

// A name such as "node:internal/fs/utils" has a scheme but is no path, and its last part alone
// would say little. web/data.js has the same rule.
static bool is_built_in(const char *module)
{
	const char *rest = module + strspn(module, "abcdefghijklmnopqrstuvwxyz");
	return rest > module && *rest == ':' && rest[1] != '/' && !strchr(rest, ',');
}

void report_append_place(struct buffer *out, const struct function_name *id)
{
	if (!id->module)
		return;
	buffer_puts(out, is_built_in(id->module) ? id->module : path_base_name(id->module));
	if (id->position)
		buffer_printf(out, ":%.*s", (int)strcspn(id->position, ":"), id->position);
}

void report_append_name(struct buffer *out, const struct report_row *row,
                        const struct string_map *overloaded)
{
	const struct function_name *id = &row->function->id;
	buffer_puts(out, id->name);
	if (id->signature && string_map_get(overloaded, id->name, strlen(id->name)) > 1)
		buffer_puts(out, id->signature);
}

struct string_map report_count_names(const struct report *report)
{
	struct string_map counts = {0};
	for (uint32_t i = 0; i < report->row_count; i++) {
		const char *name = report->rows[i].function->id.name;
		uint32_t *count = string_map_slot(&counts, name, strlen(name));
		*count = *count == NO_ID ? 1 : *count + 1;
	}
	return counts;
}

void report_append_process(struct buffer *out, const struct profile *profile,
                           const struct compilation *compilation)
{
	if (compilation->pid && has_several_processes(profile))
		buffer_printf(out, "%spid %u", out->size ? ", " : "", compilation->pid);
}

const char *report_tier(const struct report_compilation *row)
{
	return row->compilation->tier ? row->compilation->tier : "";
}

void report_append_remarks(struct buffer *out, const struct report_row *row, bool with_count)
{
	if (with_count && row->function->compilation_count > 1)
		buffer_printf(out, "%s%u compilations", out->size ? ", " : "",
		              row->function->compilation_count);
	if (row->deoptimizations >= DEOPT_LOOP_THRESHOLD)
		buffer_printf(out, "%skeeps being deoptimised (%u times)", out->size ? ", " : "",
		              row->deoptimizations);
}

bool report_shows_compilation(const struct report_row *row, uint32_t index)
{
	if (row->is_of_benchmarks && !row->compilations[index].compilation->samples &&
	    index != row->hottest)
		return false;
	uint32_t hotter = 0;
	for (uint32_t i = 0; i < row->function->compilation_count && hotter < COMPILATIONS_SHOWN;
	     i++) {
		int order = compilation_compare_heat(row->compilations[i].compilation,
		                                     row->compilations[index].compilation);
		hotter += order > 0 || (!order && i < index);
	}
	return hotter < COMPILATIONS_SHOWN;
}

void report_append_omitted(struct buffer *out, const struct report *report)
{
	buffer_printf(out, "%s more function%s", format_count(report->omitted_functions).text,
	              plural(report->omitted_functions));
	if (report->profile->samples > 0)
		buffer_printf(
			out, " with %s",
			format_percent(percent_of(report->omitted_weight, report->profile->weight))
				.text);
	buffer_puts(out, "; --limit 0 shows all");
}
