// The files behind mappings: each is opened when an address in it is first needed.
#pragma once

#include "ingest/state.h"

// Finds or adds. Valid until the next call.
struct path_facts *native_path_facts(struct ingest *ingest, const char *path);
uint32_t native_file_id(struct ingest *ingest, const struct mapping_event *mapping);
// Points mappings at the files that the recorder held for them. Before any file is opened.
void native_apply_aliases(struct ingest *ingest);
// Whether a mapping of it must be a program's or library's code, and not a JIT's own heap.
bool native_is_library(const struct ingest *ingest, uint32_t id);

// The mapping's file, and the file's own address for that one. NULL if either is unknown.
struct native_file *native_address(struct ingest *ingest, const struct mapping *mapping,
                                   uint64_t address, uint64_t *file_address);
// The function at that address, or NO_ID.
uint32_t native_body(struct ingest *ingest, const struct mapping *mapping, uint64_t address,
                     uint32_t *offset);
uint32_t native_unknown_body(struct ingest *ingest, uint32_t id);
struct native_symbol;
struct body native_symbol_body(struct ingest *ingest, enum body_kind kind,
                               const struct native_symbol *symbol);

// Warns of the sampled files that could not be used.
void native_warn(struct ingest *ingest);
// Adds the build ids of the files that samples touched to the settings.
void native_note_builds(struct ingest *ingest);
void native_deinit(struct ingest *ingest);
