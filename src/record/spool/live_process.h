// One running process, as far as live_memory needs it: where its code lies, and copies of the pages
// that were read.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "code/scan/call_sites.h"
#include "record/spool/live_memory.h"

enum code_kind {
	CODE_GENERATED,
	// Precompiled code that calls through cells as generated code does, such as .NET's.
	CODE_ASSEMBLY,
	CODE_NATIVE,
	CODE_UNMAPPED,
};

struct code_range {
	uint64_t start, end;
	enum code_kind kind;
};

struct live_page {
	uint64_t address;
	uint8_t *bytes; // As last read; NULL before that.
	uint64_t read_ns; // When it was last seen to hold `bytes`, or last tried.
	uint64_t changed_ns; // When it was first seen to hold them.
	uint64_t written_ns; // The time on its last record.
	uint64_t scan_ns, scan_interval_ns; // When to look for its call targets again.
	// Those of its calls that go through a cell or a stub, and so may lead elsewhere later.
	VEC(struct destination) detours;
	uint32_t change_count;
	uint32_t unchecked_samples; // Samples since it was read, not counting those in its callees.
	bool is_pending; // Sampled since the last poll.
	bool awaits_scan; // Then it stays in the list of pending pages.
};

struct live_process {
	uint32_t pid;
	uint32_t reader; // The thread to read through: the first one may have ended.
	uint64_t last_mapping_ns;
	uint64_t first_scan_ns, last_scan_ns; // When any of its pages was searched for calls.
	VEC(struct code_range) ranges; // Sorted and disjoint.
	VEC(struct live_page *) pages;
	struct id_map page_by_address;
	bool has_jitdump;
	int denied_errno; // Why it may not be read, or 0.
};

void live_process_map(struct live_process *process, struct code_range range);
enum code_kind live_process_kind(const struct live_process *process, uint64_t address);
// Finds or adds the page that holds the address. It stays put until the pages are forgotten.
struct live_page *live_process_page(struct live_process *process, uint64_t address);
// NULL unless it has been read.
struct live_page *live_process_known_page(const struct live_process *process, uint64_t address);
// Never stops or changes the process.
bool live_process_read(struct live_process *process, uint64_t address, void *out, size_t size);
void live_process_forget_pages(struct live_process *process);
void live_process_deinit(struct live_process *process);
