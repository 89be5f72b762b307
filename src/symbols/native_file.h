// This folder names the code that no JIT made: programs, shared libraries and the kernel.
//
// A native_file gives the symbols, bytes and source lines of one ELF file, each read on first use.
// Addresses are the file's own virtual addresses. Results live as long as the file.
#pragma once

#include "base/error.h"
#include "model/code.h"
#include "model/events.h"
#include "model/names/demangle.h"

#include <stdatomic.h>

struct native_file;

struct native_request {
	const char *path; // As it was mapped.
	const char *alias; // Where to look first, or NULL.
	const char *symfs; // NULL if none.
	struct build_id build_id; // As recorded. A file with another id is never used.
	// Whether a file at `path` may be used when no id was recorded.
	bool trust_path;
};

struct native_symbol {
	uint64_t address, size;
	const char *raw_name; // NULL for a stripped function whose bounds come from unwind data.
};

// Tries the alias, the symfs, the path and perf's build-id cache, and attaches a separate debug
// file if one matches. The error says why none would do, and is meant to become a warning.
MUST_CHECK struct error *native_file_open(const struct native_request *request,
                                          struct native_file **out);
// This process's own vDSO, for recordings made on this machine. NULL if it has none.
struct native_file *native_file_open_vdso(void);
// Accepts NULL.
void native_file_destroy(struct native_file *file);

struct elf_image;
const struct elf_image *native_file_image(const struct native_file *file);
enum arch native_file_arch(const struct native_file *file);
// Of size 0 if the file has none.
const struct build_id *native_file_build_id(const struct native_file *file);
// False if no loadable segment holds that file offset.
bool native_file_address_of(const struct native_file *file, uint64_t file_offset,
                            uint64_t *address);
// The address at which an executable mapping of that range of the file starts. Its first and last
// pages may hold parts of other segments too. False if the range has no code.
bool native_file_code_mapping_address(const struct native_file *file, uint64_t file_offset,
                                      uint64_t size, uint64_t *address);
// The function that contains the address, never merely the nearest. A PLT entry is "name@plt".
bool native_file_symbol_at(struct native_file *file, uint64_t address, struct native_symbol *out);
// A mark, such as its source file, that distinguishes the function at this address from others of
// the same name in the file. NULL if its name is unique.
const char *native_file_namesake_mark(struct native_file *file, uint64_t address);
// Visits every name of the function that starts here, or that this PLT entry stands for.
void native_file_each_alias(struct native_file *file, uint64_t address,
                            void (*visit)(const struct native_symbol *, void *), void *context);
// Visits every name of every function that has a size, other than resolvers and old versions.
void native_file_each_function(struct native_file *file,
                               void (*visit)(const struct native_symbol *, void *), void *context);
// The name that the dynamic linker binds to the GOT slot at this address, or NULL.
const char *native_file_slot_name(struct native_file *file, uint64_t address);
// NULL unless the whole range is in the file.
const uint8_t *native_file_bytes(const struct native_file *file, uint64_t address, uint64_t size);
// The same, but only from data that the program cannot change.
const uint8_t *native_file_constant(const struct native_file *file, uint64_t address,
                                    uint64_t size);
// Fills code->positions from DWARF, inlined frames included, in code->arena.
void native_file_positions(struct native_file *file, uint64_t address, uint64_t size,
                           struct code *code);
// The size of its compressed debug information, which native_file_positions would unpack; or 0.
size_t native_file_packed_debug_size(struct native_file *file);
// Gives the pages of its code and data back to the kernel. They stay readable.
void native_file_release_code(const struct native_file *file);
// The same for its symbols too.
void native_file_release(const struct native_file *file);
// Also frees what is slow to read again. Earlier results stay valid.
void native_file_forget(struct native_file *file);

// The running kernel's symbols, from /proc/kallsyms. NULL where their addresses are hidden, or
// once another thread sets `give_up`.
struct kernel_symbols *kernel_symbols_create(const atomic_bool *give_up);
// The running kernel's build id, to compare with a recording's. False if unknown.
bool kernel_build_id(struct build_id *out);
bool kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address,
                         struct native_symbol *out);
// What tells it from others of its name: its module, or a number in order of address. Or NULL.
const char *kernel_symbols_mark(const struct kernel_symbols *symbols,
                                const struct native_symbol *symbol);
// Accepts NULL.
void kernel_symbols_destroy(struct kernel_symbols *symbols);
