#include "render/words/annotation_summary.h"

#include "base/text.h"
#include "render/words/annotation.h"
#include "render/words/benchmark.h"
#include "render/words/events.h"

enum {
	HOLDERS_SHOWN = 4,
	SIBLINGS_SHOWN = 6
};

void annotation_summary_deinit(annotation_summary *points)
{
	vec_each(point, points)
		buffer_deinit(&point->text);
	vec_deinit(points);
}

// The result holds until the next point is added.
static struct buffer *add_point(annotation_summary *points, const char *topic, enum style style)
{
	vec_push(points,
	         (struct summary_point){.topic = topic, .style = style, .instruction = NO_ID});
	return &vec_last(points)->text;
}

void annotation_describe_figures(struct buffer *out, const struct annotation *annotation)
{
	const struct compilation *compilation = annotation->compilation;
	if (compilation->samples >= 0)
		buffer_printf(out, "%s sample%s", format_count(compilation->samples).text,
		              plural(compilation->samples));
	else
		buffer_puts(out, "no sample counts");
	if (!isnan(annotation->run_percent))
		buffer_printf(out, ", %s of the %s", format_percent(annotation->run_percent).text,
		              annotation->profile->is_listing && compilation->samples >= 0
		                      ? "listing"
		                      : "run");
	if (compilation->total_samples > compilation->samples)
		buffer_printf(out, " (%s with callees)",
		              format_percent(percent_of(compilation->total_weight,
		                                        annotation->profile->weight))
		                      .text);
	if (!isnan(annotation->ns_per_op))
		buffer_printf(
			out, "; %s of the benchmark's %s ns/op",
			format_ns(annotation->ns_per_op).text,
			format_ns(annotation->profile->benchmarks.list.items->ns_per_op).text);
	append_event_totals(out, &annotation->events);
	append_narrowing(out, annotation->profile);
	const struct disassembly *disassembly = &annotation->disassembly;
	if (!disassembly->count)
		return;
	const char *arch = arch_name(disassembly->arch);
	buffer_printf(out, "; %s %s%sinstruction%s", format_count(disassembly->count).text,
	              arch ? arch : "", arch ? " " : "", plural(disassembly->count));
	if (!disassembly->is_listing)
		buffer_printf(out, ", %s byte%s", format_count(disassembly->size).text,
		              plural(disassembly->size));
}

static int by_heat(const void *left, const void *right)
{
	const struct annotation_sibling *a = left, *b = right;
	int order = compilation_compare_heat(b->compilation, a->compilation);
	return order ? order : COMPARE(a->id, b->id);
}

static int by_load_order(const void *a, const void *b)
{
	return COMPARE(((const struct annotation_sibling *)a)->id,
	               ((const struct annotation_sibling *)b)->id);
}

static void add_siblings(annotation_summary *points, const struct annotation *annotation)
{
	AUTO_VEC VEC(struct annotation_sibling) others = {0};
	bool any_ended = false;
	for (uint32_t i = 0; i < annotation->function->compilation_count; i++)
		if (i + 1 != annotation->compilation->index)
			vec_push(&others, annotation_sibling_at(annotation, i));
	vec_sort(&others, by_heat);
	size_t all = others.count;
	others.count = MIN_OF(all, SIBLINGS_SHOWN);
	vec_sort(&others, by_load_order);
	vec_each(other, &others)
		any_ended |= other->compilation->end_reason != NULL;
	struct buffer *text = NULL;
	vec_each(other, &others) {
		const struct compilation *compilation = other->compilation;
		if (text && !any_ended)
			buffer_puts(text, ", ");
		else
			text = add_point(points, text ? NULL : "others", STYLE_PLAIN);
		buffer_printf(text, "%u: %s", compilation->index,
		              compilation->tier ? compilation->tier : "unknown tier");
		if (compilation->level)
			buffer_printf(text, " (level %u)", compilation->level);
		if (!isnan(other->percent))
			buffer_printf(text, " %s", format_percent(other->percent).text);
		if (compilation->end_reason) {
			buffer_puts(text, ", ended: ");
			append_ending(text, compilation);
		}
	}
	if (text && all > others.count)
		buffer_printf(text, ", and %zu more", all - others.count);
}

// Ends the newest point with the instruction that it is about.
static void name_instruction(annotation_summary *points, const struct annotation *annotation,
                             uint32_t index)
{
	struct buffer *out = &vec_last(points)->text;
	vec_last(points)->instruction = index;
	const struct annotation_line *line = &annotation->lines[index];
	buffer_printf(out, "%s  %s%s%s", annotation_place(annotation, index).text, line->mnemonic,
	              *line->operands ? " " : "", line->operands);
	if (line->target && !line->target_in_operands)
		buffer_printf(out, " (%s)", line->target);
}

static void add_hottest(annotation_summary *points, const struct annotation *annotation)
{
	uint32_t loop = annotation->hottest_loop, index = annotation->hottest_instruction;
	if (loop != NO_ID && annotation->graph.loops[loop].percent >= HOT_LOOP_PERCENT) {
		struct buffer *text = add_point(points, "hot loop", STYLE_ACCENT);
		vec_last(points)->instruction = annotation->loops[loop].first;
		annotation_describe_loop(text, annotation, loop);
		buffer_printf(text, "; from %s",
		              annotation_place(annotation, annotation->loops[loop].first).text);
		if (annotation->graph.loops[loop].depth > 1)
			buffer_printf(text, ", at depth %u", annotation->graph.loops[loop].depth);
	}
	if (index == NO_ID)
		return;
	struct buffer *text = add_point(points, "hot spot", STYLE_PLAIN);
	buffer_printf(text, "%s at ",
	              format_percent(annotation->disassembly.instructions[index].percent).text);
	name_instruction(points, annotation, index);
	struct skid_cause cause = annotation->lines[index].cause;
	if (cause.kind == SKID_CALLER) {
		buffer_puts(add_point(points, NULL, STYLE_PLAIN),
		            "probably from the caller's call");
	} else if (cause.kind != SKID_UNKNOWN) {
		text = add_point(points, NULL, STYLE_PLAIN);
		buffer_puts(text, cause.ambiguous ? "perhaps from " : "probably from ");
		name_instruction(points, annotation, cause.instruction);
	}
}

static void add_hottest_call(annotation_summary *points, const struct annotation *annotation)
{
	uint32_t call = NO_ID;
	// A call is worth the summary when the time beneath it rivals the time in this code.
	int64_t most = MAX_OF(annotation->compilation->weight / 4, 0);
	for (uint32_t i = 0; i < annotation->disassembly.count; i++) {
		if (annotation->disassembly.instructions[i].weight_beneath > most) {
			most = annotation->disassembly.instructions[i].weight_beneath;
			call = i;
		}
	}
	if (call == NO_ID)
		return;
	struct buffer *text = add_point(points, "hot call", STYLE_PLAIN);
	buffer_printf(text, "%s of the run beneath ",
	              format_percent(percent_of(most, annotation->profile->weight)).text);
	name_instruction(points, annotation, call);
}

static void add_hottest_source(annotation_summary *points, const struct annotation *annotation)
{
	const struct annotation_source_line *hottest = NULL;
	vec_each(line, &annotation->source_lines)
		if (line->percent > (hottest ? hottest->percent : 0))
			hottest = line;
	if (hottest) {
		struct buffer *text = add_point(points, "hot line", STYLE_PLAIN);
		buffer_printf(text, "%s at %s:%u", format_percent(hottest->percent).text,
		              path_base_name(hottest->file), hottest->line);
		if (!isnan(annotation->ns_per_op))
			buffer_printf(
				text, ", %s ns/op",
				format_ns(annotation_ns_per_op(annotation, hottest->percent)).text);
		if (hottest->text)
			buffer_printf(text, "  %s", hottest->text);
	}
	if (annotation->files_in_doubt)
		buffer_puts(add_point(points, "source", STYLE_PLAIN),
		            "Inlined lines may be given this function's file, even those from "
		            "another.");
	if (annotation->newer_source)
		buffer_printf(add_point(points, "source", STYLE_WARM),
		              "%s is newer than the profile, so its lines may have moved.",
		              annotation->newer_source);
	if (annotation->changed_source)
		buffer_printf(add_point(points, "source", STYLE_WARM),
		              "%s has changed since the recording, so its text is not shown.",
		              annotation->changed_source);
	if (annotation->withheld_source)
		buffer_printf(add_point(points, "source", STYLE_PLAIN),
		              "%s is outside the working directory; --source-dir shows its text.",
		              annotation->withheld_source);
}

static void add_counts(annotation_summary *points, const struct execution_counts *counts)
{
	struct buffer *text = add_point(points, "counted", STYLE_PLAIN);
	if (counts->entries >= 0)
		buffer_printf(text, "%s entr%s; ", format_count(counts->entries).text,
		              counts->entries == 1 ? "y" : "ies");
	buffer_puts(text, counts->exact ? "exact for the time counted" : "~ marks an estimate");
	if (counts->minimal)
		buffer_puts(text, "; guards are assumed to hold");
	if (counts->caveat)
		buffer_puts(add_point(points, NULL, STYLE_WARM), counts->caveat);
}

static void add_focus(annotation_summary *points, const struct annotation *annotation)
{
	const struct inlined_focus *focus = annotation->focus;
	struct profile *profile = annotation->profile;
	struct buffer *text = add_point(points, "inlined", STYLE_PLAIN);
	annotation_describe_focus(text, annotation);
	if (annotation->marked_instructions)
		buffer_printf(text, "; + marks its %u instruction%s",
		              annotation->marked_instructions,
		              plural(annotation->marked_instructions));
	for (uint32_t i = annotation->disassembly.count; i--;)
		if (annotation->lines[i].is_marked)
			vec_last(points)->instruction = i;
	for (size_t i = 0; i < MIN_OF(focus->holders.count, HOLDERS_SHOWN); i++) {
		const struct holder *holder = &focus->holders.items[i];
		const struct compilation *other = profile_compilation(profile, holder->compilation);
		if (other != annotation->compilation)
			buffer_printf(
				add_point(points, NULL, STYLE_PLAIN),
				"%s of the run in %s%s%s: --inlined -c %zu",
				format_percent(percent_of(holder->amount.weight, profile->weight))
					.text,
				profile_function(profile, other->function)->id.name,
				other->tier ? ", " : "", other->tier ?: "", i + 1);
	}
	if (focus->holders.count > HOLDERS_SHOWN)
		buffer_printf(add_point(points, NULL, STYLE_PLAIN),
		              "%zu compilations hold it: --inlined -c all", focus->holders.count);
	if (focus->function < profile->function_count) {
		uint32_t own = profile_hottest_compilation(profile, focus->function);
		buffer_printf(
			add_point(points, NULL, STYLE_PLAIN),
			"%s of the run in its own code: -c %u",
			format_percent(profile_function_percent(profile, focus->function)).text,
			profile_compilation(profile, own)->index);
	}
}

annotation_summary annotation_summarise(const struct annotation *annotation)
{
	annotation_summary points = {0};
	if (annotation->compilation->end_reason)
		append_ending(add_point(&points, "ended", STYLE_WARM), annotation->compilation);
	if (annotation->focus)
		add_focus(&points, annotation);
	if (!annotation->is_one_of_all)
		add_siblings(&points, annotation);
	add_hottest(&points, annotation);
	add_hottest_call(&points, annotation);
	add_hottest_source(&points, annotation);
	if (annotation->code->counts)
		add_counts(&points, annotation->code->counts);
	if (!annotation->disassembly.count)
		buffer_puts(add_point(&points, "no code", STYLE_WARM),
		            annotation_why_no_code(annotation));
	else if (annotation->graph.incomplete)
		buffer_printf(add_point(&points, "flow", STYLE_DIM), "Loops may be inexact: %s.",
		              annotation->graph.incomplete);
	static const enum style note_styles[] = {[NOTE_UNPATCHED_TEMPLATE] = STYLE_HOT,
	                                         [NOTE_PATCHED] = STYLE_WARM,
	                                         [NOTE_FEW_SAMPLES] = STYLE_WARM,
	                                         [NOTE_SKID] = STYLE_DIM};
	for (uint32_t i = 0; i < annotation->note_count; i++) {
		const struct annotation_note *note = &annotation->notes[i];
		buffer_printf(add_point(&points, "note", note_styles[note->kind]), "%s: %s",
		              note_kind_name(note->kind), note->text);
	}
	return points;
}
