#include "render/words/inlining.h"

#include "base/text.h"

#include <inttypes.h>

struct inlining_columns inlining_columns(const struct inlining *inlining)
{
	struct inlining_columns columns = {0};
	vec_each(failure, &inlining->failures) {
		columns.samples |= failure->samples >= 0;
		columns.callee_samples |= failure->callee_samples >= 0;
		columns.dynamic |= failure->decision.dynamic_count >= 0;
		columns.static_count |= failure->decision.static_count >= 0;
	}
	columns.callee_samples &= !columns.samples;
	return columns;
}

void inlining_describe_totals(struct buffer *out, const struct inlining *inlining)
{
	static const char *const rankings[] = {
		[RANKED_BY_SAMPLES] = "what each callee itself cost when called from there",
		[RANKED_BY_CALLEE_SAMPLES] = "each call's likely share of its callee's samples",
		[RANKED_BY_DYNAMIC] = "how often each call ran",
		[RANKED_BY_STATIC] = "how often the JIT so decided",
	};
	int64_t count = (int64_t)inlining->failures.count;
	if (!count && !inlining->has_log) {
		buffer_puts(out, "no inlining decisions");
		return;
	}
	buffer_printf(out, "%s failure%s to inline", count ? format_count(count).text : "no",
	              plural(count));
	if (inlining->function)
		buffer_printf(out, " for %s", inlining->function);
	if (inlining->reason)
		buffer_printf(out, " with '%s' in the reason", inlining->reason);
	if (count > 1)
		buffer_printf(out, ", ranked by %s", rankings[inlining->ranking]);
}

void inlining_describe_call(struct buffer *out, const struct inlining_failure *failure)
{
	const struct inlining_decision *decision = &failure->decision;
	const char *caller = decision->caller ? decision->caller : decision->root;
	if (!decision->callee && !decision->caller && failure->logged)
		return;
	if (caller)
		buffer_printf(out, "%s -> ", caller);
	buffer_puts(out, decision->callee ? decision->callee : "(unknown)");
	if (failure->other_callees)
		buffer_printf(out, " and %u more", failure->other_callees);
}

void inlining_describe_reason(struct buffer *out, const struct inlining_failure *failure)
{
	const struct inlining_decision *decision = &failure->decision;
	buffer_puts(out, decision->reason ? decision->reason : NO_REASON_LOGGED);
	if (decision->first_reason)
		buffer_printf(out, " (at first: %s)", decision->first_reason);
}

void inlining_describe_compilation(struct buffer *out, struct profile *profile,
                                   const struct inlining_decision *decision)
{
	buffer_puts(out, decision->root ? decision->root : "an unknown compilation");
	if (decision->tier)
		buffer_printf(out, ", %s", decision->tier);
	if (decision->compilation != NO_ID) {
		const struct compilation *compilation =
			profile_compilation(profile, decision->compilation);
		uint32_t count =
			profile_function(profile, compilation->function)->compilation_count;
		if (count > 1)
			buffer_printf(out, " (%u of %u)", compilation->index, count);
	} else if (decision->compile_id) {
		buffer_printf(out, " (id %u)", decision->compile_id);
	}
}

void inlining_describe_site(struct buffer *out, const struct inlining_failure *failure)
{
	size_t start = out->size;
	if (failure->place)
		buffer_puts(out, failure->place);
	if (failure->decision.site >= 0)
		buffer_printf(out, "%sbytecode %" PRId64, out->size > start ? ", " : "",
		              failure->decision.site);
	if (failure->call_count > 1)
		buffer_printf(out, "%s%u call instructions", out->size > start ? ", " : "",
		              failure->call_count);
}

void inlining_describe_group(struct buffer *out, const struct inlining *inlining,
                             const struct inlining_group *group)
{
	const struct inlining_decision *first =
		&inlining->failures.items[group->failures[0]].decision;
	if (inlining->grouping == GROUP_BY_REASON)
		buffer_puts(out, group->reason ? group->reason : NO_REASON_LOGGED);
	else if (inlining->grouping == GROUP_BY_CALLEE)
		buffer_puts(out, first->callee ? first->callee : "an unknown callee");
	else
		inlining_describe_compilation(out, inlining->profile, first);
}

const char *inlining_demotion_heading(enum demotion demotion)
{
	static const char *const headings[] = {
		[DEMOTED_SUPERSEDED] =
			"in code that a higher tier replaced, or that was never finished",
		[DEMOTED_THROWS] = "calls that only throw",
		[DEMOTED_NOISE] = "built-ins, and callees that had hardly run",
	};
	return headings[demotion];
}

bool inlining_shows_history(const struct inlining *inlining, const struct inlining_history *history)
{
	return history->deoptimizations || inlining->function;
}

void inlining_describe_history(struct buffer *out, const struct inlining *inlining,
                               const struct inlining_history *history)
{
	if (history->keeps_deoptimizing)
		buffer_printf(out, "keeps being deoptimised (%u times)", history->deoptimizations);
	else if (history->deoptimizations)
		buffer_printf(out, "deoptimised %s",
		              history->deoptimizations == 1 ? "once" : "twice");
	else
		buffer_puts(out, "never deoptimised");
}
