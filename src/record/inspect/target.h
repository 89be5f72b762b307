// A read-only view of the process that an inspector asks about: a live one, which keeps running,
// or one that is replayed from saved reads (replay.h).
#pragma once

#include "base/attributes.h"
#include "model/arch.h"

struct target;

enum {
	TARGET_WARNING_SIZE = 256
};

enum arch target_arch(const struct target *target);
// Adds a warning to the profile. Only the last one of an inspection is kept.
__attribute__((format(printf, 2, 3))) void target_warn(struct target *target, const char *format,
                                                       ...);

// A read may give bytes from an earlier moment of this inspection, which saves most system calls.
// So only target_number_now and target_unchanged_since tell whether a word has changed. After this
// call, reads give nothing older than it. Call it before following a list that grows.
void target_forget_reads(struct target *target);
// False unless all of it could be read.
bool target_read(struct target *target, uint64_t address, void *out, size_t size);
// An unsigned number of 1, 2, 4 or 8 bytes; 0 if it cannot be read.
uint64_t target_number(struct target *target, uint64_t address, size_t size);
// The same, after target_forget_reads.
uint64_t target_number_now(struct target *target, uint64_t address, size_t size);
// Reads a NUL-terminated text. False if it cannot be read or does not fit.
bool target_text(struct target *target, uint64_t address, char *out, size_t capacity);

// A collector may move an object while it is being read. To be sure of a name, take a mark before
// reading the first pointer, and keep the name only if all that was read since is still the same.
// So avoid reading words that change all the time, such as counters, in between. Marks may nest,
// and hold until the inspector returns.
size_t target_mark(const struct target *target);
bool target_unchanged_since(struct target *target, size_t mark);
// Says that an object was seen to be moving, or to have moved since the inspection began. What was
// read before may no longer match what is read now, so the inspection will be repeated. The marks
// that were taken so far count as changed.
void target_note_move(struct target *target);
bool target_saw_move(const struct target *target);

// A mapped file. Everything here lives as long as the target.
struct target_module {
	const char *path; // As the process sees it.
	// A path by which we can open it and the files beside it, even in a container. NULL in a
	// replay.
	const char *local_path;
	uint64_t base; // Where its first byte is mapped.
};

// The first module whose base name matches the fnmatch pattern, or NULL.
const struct target_module *target_module(struct target *target, const char *pattern);
// The module that is mapped at the address, or NULL.
const struct target_module *target_module_at(struct target *target, uint64_t address);
// The address in the process of a module's ELF symbol, by its mangled name; 0 if it has none.
uint64_t target_symbol(struct target *target, const struct target_module *module, const char *name);
// The demangled name of the ELF function or variable that starts at the address, or NULL.
const char *target_symbol_at(struct target *target, uint64_t address);
// The symbol that the runtime's jitdump or perf map gave to the code around the address, or NULL.
// `start` may be NULL.
const char *target_code_at(struct target *target, uint64_t address, uint64_t *start);
