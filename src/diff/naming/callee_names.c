#include "diff/naming/callee_names.h"

#include "base/text.h"
#include "code/calls.h"
#include "diff/idioms.h"
#include "diff/pairs/pairing.h"

// Only debug files hold the aliases by which a library calls its own functions: glibc's
// "__GI_name" (include/libc-symbols.h) and GCC's "name.localalias".
static bool is_local_alias(const char *alias, const char *name)
{
	return (starts_with(alias, "__GI_") && !strcmp(alias + strlen("__GI_"), name)) ||
	       (starts_with(alias, name) && !strcmp(alias + strlen(name), ".localalias"));
}

// A callee has type arguments in its name only if it was inspected itself.
static bool is_instantiation(const struct runtime *runtime, const char *name, const char *generic)
{
	return starts_with(name, generic) &&
	       length_without_arguments(runtime, name) == strlen(generic);
}

static bool same_name(const struct runtime *runtime, const char *a, const char *b)
{
	return same_but_for_counters(a, b) || is_local_alias(a, b) || is_local_alias(b, a) ||
	       is_instantiation(runtime, a, b) || is_instantiation(runtime, b, a);
}

// Number 0 is the name that is shown, and the aliases follow.
static struct call_target name_number(const struct instruction *call, uint32_t number)
{
	return number ? call->aliases[number - 1]
	              : (struct call_target){.name = call->target,
	                                     .signature = call->target_signature};
}

bool name_same_callee(const struct runtime *runtime, const struct instruction *a,
                      const struct instruction *b)
{
	const char *(*job_of)(const char *) = runtime_table(runtime, diff)->job_of_callee;
	if (job_of && strcmp(a->target, b->target) != 0 &&
	    !strcmp(job_of(a->target), job_of(b->target)))
		return true;
	for (uint32_t i = 0; i <= a->alias_count; i++)
		for (uint32_t k = 0; k <= b->alias_count; k++) {
			struct call_target x = name_number(a, i), y = name_number(b, k);
			const struct function_name id = {.name = x.name, .runtime = runtime};
			if (same_name(runtime, x.name, y.name) &&
			    (!x.signature || !y.signature ||
			     function_role(&id) == FUNCTION_HELPER ||
			     same_but_for_counters(x.signature, y.signature)))
				return true;
		}
	return false;
}

static bool is_renamed(const struct runtime *runtime, const struct instruction *call)
{
	const struct diff_idioms *idioms = runtime_table(runtime, diff);
	const struct function_name callee = {
		.name = call->target, .signature = call->target_signature, .runtime = runtime};
	return idioms->inspector_renames && idioms->inspector_renames(&callee);
}

// An inspector names the method that was declared, with its own types. A symbol names the code that
// runs, which may be inherited, or shared between instantiations.
bool may_differ_by_inspection(const struct runtime *runtime, const struct instruction *a,
                              const struct instruction *b)
{
	AUTO_FREE char *x = xstrndup(a->target, length_without_arguments(runtime, a->target));
	AUTO_FREE char *y = xstrndup(b->target, length_without_arguments(runtime, b->target));
	return names_match(x, y, MATCH_METHOD) || is_renamed(runtime, a) || is_renamed(runtime, b);
}
