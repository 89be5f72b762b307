// This folder turns a sample's registers and copied stack into its callers, for both samplers and
// for `perf record --call-graph dwarf`.
//
// One loop does it. At each frame it takes the first rule that it can get: a runtime's (rules.h),
// DWARF's (cfi.h), or one read from the instructions, which falls back on the frame pointer
// (code_rule.h). A stack that the rules do not lead to its thread's entry is cut, never guessed.
#pragma once

#include "base/containers/vec.h"
#include "model/events.h"
#include "unwind/rules.h"

struct native_file;

// What lies at an address.
struct unwind_code {
	// Rules are cached under this and the address, so it must change when the code does.
	uint64_t identity;
	struct native_file *file; // NULL unless it is ELF code. It must outlive the unwinder.
	uint64_t file_address;
	// From a jitdump or perf map, or NULL. It must last for as long as `identity` is given out.
	const char *symbol;
	uint64_t start, size;
	const uint8_t *bytes; // NULL to have them read.
};

// A process at the time of one sample. Embed this in the owner's struct.
struct unwind_process {
	// False if no executable mapping holds the address. `out` arrives zeroed.
	bool (*find_code)(struct unwind_process *, uint64_t address, struct unwind_code *out);
	// Returns how many bytes are known.
	size_t (*read_code)(struct unwind_process *, uint64_t address, uint8_t *out, size_t size);
	// These two are for a live process, and otherwise NULL. The first gives what a runtime may
	// ask of it. The second gives the address that is to stand for an interpreted frame,
	// or 0.
	struct frame_process (*for_runtime)(struct unwind_process *, size_t runtime_index);
	uint64_t (*mark_interpreted)(struct unwind_process *, const struct interpreted_method *);
};

struct unwind_sample {
	uint64_t time_ns;
	uint64_t pc;
	struct registers registers;
	struct stack_copy stack;
	// The return addresses that the kernel found by following frame pointers, if it did. They
	// carry a stack on past the copy, for as long as each frame is known to keep that pointer.
	const uint64_t *chain;
	size_t chain_length;
};

// It has no chain, and points into the same stack.
struct unwind_sample unwind_sample_of(enum arch arch, const struct user_state *user,
                                      uint64_t time_ns);

enum {
	MAX_UNWOUND_FRAMES = 7900 // A perf record has room for these and the kernel's.
};

struct unwound_stack {
	// Innermost first: the sampled address, then return addresses. Code that a signal
	// interrupted has its address plus one, since readers look up each caller less one. A stack
	// that is cut ends with STACK_CUT_ADDRESS.
	VEC(uint64_t) frames;
	bool met_unnamed_code; // So the result may improve once more is known of the process.
};

struct unwinder;

struct unwinder *unwinder_create(enum arch arch);
// Replaces the content of `out`.
void unwinder_walk(struct unwinder *unwinder, struct unwind_process *process,
                   const struct unwind_sample *sample, struct unwound_stack *out);
// The first frame of unwinder_walk alone: the sampled address, or an interpreted frame's mark.
uint64_t unwinder_leaf(struct unwinder *unwinder, struct unwind_process *process,
                       const struct unwind_sample *sample);
// For a sample with a link register and no stack: the caller that a chain of frame pointers skips
// because the sampled function has no frame. 0 if there is none.
uint64_t unwinder_frameless_caller(struct unwinder *unwinder, struct unwind_process *process,
                                   const struct unwind_sample *sample);
// Accepts NULL.
void unwinder_destroy(struct unwinder *unwinder);
