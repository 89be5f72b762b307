#include "model/names/event_name.h"

#include "base/alloc.h"
#include "base/text.h"

#include <string.h>

// perf writes an event's modifiers after a colon or a slash.
static bool is_separator(char c)
{
	return c == ':' || c == '/';
}

static bool starts_with_parts(const char *name, const char *parts)
{
	size_t at = 0;
	for (; parts[at]; at++)
		if (name[at] != parts[at] && !(is_separator(name[at]) && is_separator(parts[at])))
			return false;
	return at && (!name[at] || name[at] == ',' || is_separator(name[at]) ||
	              is_separator(parts[at - 1]));
}

// The prefixes are the names that Linux 6.1 gives the cores' counters, in
// arch/x86/events/intel/core.c, arch/arm64/kernel/perf_event.c and drivers/perf/apple_m1_cpu_pmu.c.
static const char *without_core(const char *name)
{
	static const char *const cores[] = {"cpu/", "cpu_", "armv8_", "armv9_", "apple_"};
	const char *slash = strchr(name, '/');
	for (size_t i = 0; slash && i < COUNT_OF(cores); i++)
		if (starts_with(name, cores[i]))
			return slash + 1;
	return name;
}

bool event_name_matches(const char *name, const char *wanted)
{
	return starts_with_parts(name, wanted) || starts_with_parts(without_core(name), wanted);
}

bool event_names_agree(const char *a, const char *b)
{
	return same_text(without_core(a), without_core(b));
}

char *event_name_for_all_cores(const char *name)
{
	char *shared = xstrdup(without_core(name)), *slash = strchr(shared, '/');
	if (slash)
		*slash = slash[1] ? ':' : '\0';
	return shared;
}
