// Finds out what the unwinder needs to know of an address, and remembers it.
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/map.h"
#include "unwind/unwinder.h"

struct site {
	struct frame_site where; // Without bytes.
	uint64_t identity;
	struct native_file *file;
	uint64_t file_address;
	const uint8_t *bytes; // As unwind_code gave them.
	const struct frame_rule *rule; // NULL until sites_rule.
	uint8_t interpreter_part; // enum interpreter_part.
	uint8_t interpreter_owner; // An index into all_runtimes.
	bool is_from_dwarf, is_from_runtime; // Its rule is.
	bool starts_thread; // It is in the function that calls main, or a thread's own function.
	bool has_checked_call, follows_call;
};

struct sites {
	enum arch arch;
	// A hash picks a slot, which holds an index into `cache`, plus one. The sites lie close
	// together, so that memory is touched only as it is needed.
	uint32_t *slots;
	struct site *cache;
	uint32_t cached_count;
	struct id_map cfi_by_file;
	VEC(struct cfi *) cfis;
	struct string_map rule_by_content; // Few rules differ, so each is kept once.
	VEC(const struct frame_rule *) rules;
	struct arena arena;
	// Code that was read from a process, since a routine has many sites.
	struct buffer routines;
	struct id_map routine_by_key; // Where it starts in `routines`.
	struct buffer bytes; // Scratch.
};

void sites_init(struct sites *sites, enum arch arch);
// NULL if no executable mapping holds the address. Valid until the next call.
struct site *sites_find(struct sites *sites, struct unwind_process *process, uint64_t pc,
                        bool is_interrupted);
// Lives as long as `sites`.
const struct frame_rule *sites_rule(struct sites *sites, struct unwind_process *process,
                                    struct site *site);
// False if the bytes before the site show that it is no return address.
bool sites_may_follow_call(struct sites *sites, struct unwind_process *process, struct site *site);
void sites_deinit(struct sites *sites);
