// Debug counters: named counts of what a JIT decided, and of how often that mattered.
//
// A static counter is bumped while compiling. A dynamic one is an address that generated code
// increments. Names form a tree, as in OpenJ9:
//
//   a/b    what b counts is also added to a
//   a:b    b is shown as a ratio to a, and adds nothing to it
//   (...)  hides separators, as in a signature; may nest
//   a=10   sorts as a number, after a=9
//
// Every function but destroy is thread-safe. All accept NULL for the handle, meaning that every
// counter is off. A counter that is off takes no lock and no memory, and needs no generated code.
#ifndef JITSCOPE_COUNTERS_H
#define JITSCOPE_COUNTERS_H

#include <jitscope/common.h>

#ifdef __cplusplus
extern "C" {
#endif

enum jitscope_counter_kind {
	JITSCOPE_STATIC = 0,
	JITSCOPE_DYNAMIC = 1,
};

// A pattern turns on the counters whose whole name it matches, ignoring ASCII case; NULL turns on
// none. `*` is any run of characters, `?` is one, `[a-z]` and `[^a-z]` are classes, `|` or `,`
// parts alternatives, `\` escapes, and a leading `^` negates it all. It may be wrapped in braces.
struct jitscope_counters_options {
	size_t size;
	const struct jitscope_allocator *allocator;
	const char *static_pattern, *dynamic_pattern;
};

struct jitscope_counters;

enum jitscope_status jitscope_counters_create(const struct jitscope_counters_options *options,
                                              struct jitscope_counters **counters);
// Code that increments the dynamic counters must never run again.
void jitscope_counters_destroy(struct jitscope_counters *counters);

// Whether the counter is on; with a NULL name, whether any of that kind can be.
int jitscope_counters_enabled(const struct jitscope_counters *counters,
                              enum jitscope_counter_kind kind, const char *name);

// Bumps a static counter.
enum jitscope_status jitscope_counters_add(struct jitscope_counters *counters, const char *name,
                                           int64_t amount);

// Gives a dynamic counter's address, or NULL if it is off. It is aligned, and stays the same until
// destroy. A plain add can lose updates between threads; an atomic one cannot.
enum jitscope_status jitscope_counters_address(struct jitscope_counters *counters, const char *name,
                                               uint64_t **address);

// Records a call that was not inlined, as inliner.callSites/failed/REASON/(COMPILATION)/TIER: bumps
// the static counter and gives the dynamic one's address (`address` may be NULL). `compilation`
// names the root method being compiled. Characters that would change the name's shape, such as a
// slash in the reason or a parenthesis without its partner, become `_`.
//
// Call it where the call instruction is emitted, and increment the counter just before that
// instruction. Then sites that an earlier pass dropped from the inliner's list are counted too.
enum jitscope_status jitscope_counters_failed_call(struct jitscope_counters *counters,
                                                   const char *reason, const char *compilation,
                                                   const char *tier, uint64_t **address);

// A counter's value, with all that is added to it from below; 0 if there is no such counter.
int64_t jitscope_counters_value(struct jitscope_counters *counters, enum jitscope_counter_kind kind,
                                const char *name);

// Receives the next piece of a report, which has no NUL. Returns 0 to go on.
typedef int jitscope_write_fn(void *context, const char *text, size_t length);

// Writes a snapshot in OpenJ9's layout, which `jitscope inlining` reads. No lock is held during
// `write`. Control characters in names are shown as `?`.
enum jitscope_status jitscope_counters_report(struct jitscope_counters *counters,
                                              jitscope_write_fn *write, void *context);

#ifdef __cplusplus
}
#endif
#endif
