// What most commands do alike: open an input, pick a function, and deliver a result.
#pragma once

#include "cli/command.h"
#include "isa/insn.h"
#include "render/render.h"

#define DEFAULT_PROFILE "jitscope.profile"

// One line on standard error, made printable, after "jitscope: ".
PRINTF_LIKE(1, 2) void cli_say(const char *format, ...);

// Operand `index`, or DEFAULT_PROFILE.
const char *cli_input_path(const struct arguments *arguments, int index);
// Where a command that records is to save its profile. Fails early if it could not.
MUST_CHECK struct error *cli_recording_path(const struct arguments *arguments, const char **out);
// Opens an input and applies the filter options. Prints nothing.
MUST_CHECK struct error *cli_open(const struct arguments *arguments, const char *path,
                                  struct profile **out);
// The same, but quicker, for a command that shows nothing but the hottest function's own code.
MUST_CHECK struct error *cli_open_for_hottest(const struct arguments *arguments, const char *path,
                                              struct profile **out);
// The same for a profile that is compared with `first`. If --benchmark picked one of that profile's
// benchmarks, it picks the very same here, although it may match others too.
MUST_CHECK struct error *cli_open_beside(const struct arguments *arguments, const char *path,
                                         const struct profile *first, struct profile **out);
// The same for one paste of two listings.
MUST_CHECK struct error *cli_open_pair(const struct arguments *arguments, const char *path,
                                       struct profile **base, struct profile **new_side);
// Opens every operand, or the default, as one: profiles are added together, and runtimes' logs are
// joined to them.
MUST_CHECK struct error *cli_open_all(const struct arguments *arguments, struct profile **out);
bool cli_is_same_file(const char *a, const char *b);
// select_function, naming any other matches on standard error.
MUST_CHECK struct error *cli_function(struct profile *profile, const char *pattern,
                                      uint32_t *function);
// Refuses --tier together with --compilation.
MUST_CHECK struct error *cli_check_tier(const struct arguments *arguments);
// The compilation that --compilation N or --tier picks, or else the default.
MUST_CHECK struct error *cli_compilation(const struct arguments *arguments, struct profile *profile,
                                         uint32_t function, uint32_t *compilation);
// From --syntax.
enum syntax cli_syntax(const struct arguments *arguments);
// Fails if a fetch from the profile failed, else prints its warnings. Call once the result is
// ready, so that a failing command prints its one error line and nothing else.
MUST_CHECK struct error *cli_finish_profile(struct profile *profile);

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_MARKDOWN,
	FORMAT_HTML
};

// A result is drawn into memory and written only when whole.
struct result {
	enum format format; // From --format, else from the file's extension.
	struct render_options options;
	const char *path; // NULL for standard output.
	struct buffer out;
};

// `file_option` is "output", or "report" where -o names a profile. Fails early if that file cannot
// be written.
MUST_CHECK struct error *result_init(struct result *result, const struct arguments *arguments,
                                     const char *file_option);
// --limit, where 0 is all. Without it, text and Markdown get `for_reading`, JSON and HTML all.
MUST_CHECK struct error *result_limit(const struct result *result,
                                      const struct arguments *arguments, uint32_t for_reading,
                                      uint32_t *out);
MUST_CHECK struct error *result_deliver(struct result *result);
void result_deinit(struct result *result);
