// The dynamic linker's tables: which GOT slot a PLT entry jumps through, and what a slot is bound
// to.
#pragma once

#include "base/containers/map.h"
#include "symbols/elf_image.h"

struct plt_entry {
	uint64_t address, size;
	uint64_t slot; // 0 for the header and other code that only calls the linker.
};

// False if the address is in no PLT.
bool plt_entry_at(const struct elf_image *image, uint64_t address, struct plt_entry *out);

struct got_slot {
	const char *name; // NULL if the slot is filled by calling `resolver`.
	uint64_t resolver; // The address of an indirect function (IFUNC).
};

struct got {
	struct id_map by_address;
	VEC(struct got_slot) slots;
};

void got_init(struct got *got, const struct elf_image *image);
void got_deinit(struct got *got);
// NULL if no function is bound there.
const struct got_slot *got_find(const struct got *got, uint64_t address);
