// This folder reads stacks whose frames another tool has already named: `perf script` text and
// folded stacks. This header builds a profile from them, which has no code.
#pragma once

#include "formats/text/log_lines.h"
#include "formats/text/unread_lines.h"
#include "model/builder/profile_builder.h"

enum frame_origin {
	FRAME_OF_RUNTIME, // The symbol is as a JIT wrote it, or nothing tells.
	FRAME_NATIVE,
	FRAME_KERNEL,
};

struct named_frame {
	enum frame_origin origin;
	const char *symbol; // NULL if the code has no name.
	const char *module; // NULL if unknown, which native code's never is.
	uint32_t pid; // Of code that processes do not share, or 0.
	uint64_t start; // The code's address, which tells compilations of one symbol apart; or 0.
};

struct named_stacks {
	struct profile_builder builder;
	struct string_map compilation_by_frame;
	struct buffer key;
	struct unread_lines unread;
};

void named_stacks_init(struct named_stacks *stacks, const char *name);
void named_stacks_deinit(struct named_stacks *stacks);

// As log_lines_next, but without the "> " of a quoted mail or comment.
bool stack_lines_next(struct log_lines *lines);

// `module` is the path of the mapping that holds the address, or NULL.
enum frame_origin frame_origin_of(uint64_t address, const char *module);

// These find or add. A NULL event is one that the input does not name.
uint32_t named_stacks_compilation(struct named_stacks *stacks, const struct named_frame *frame);
uint32_t named_stacks_event(struct named_stacks *stacks, const char *name);

// Whether there are too many distinct frames, and the error that says so.
bool named_stacks_is_full(const struct named_stacks *stacks);
MUST_CHECK struct error *named_stacks_check(const struct named_stacks *stacks,
                                            const struct log_lines *lines);

// Warns of the lines that could not be read as `format`, and returns the profile.
struct profile *named_stacks_finish(struct named_stacks *stacks, const struct log_lines *lines,
                                    const char *format);
