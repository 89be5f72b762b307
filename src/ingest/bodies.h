// Names pieces of code, and turns the wanted ones into compilations.
#pragma once

#include "ingest/state.h"

// A body in which everything optional is unknown, for the caller to fill in and add.
struct body body_blank(const struct ingest *ingest, enum body_kind kind);
uint32_t body_add(struct ingest *ingest, const struct body *body);
// For code whose name does not come from a symbol. The name's strings must outlive the ingest.
uint32_t body_add_named(struct ingest *ingest, struct body body, struct symbol_name name);
// Finds or adds the row for addresses that nothing names; `*id` remembers it.
uint32_t body_unknown(struct ingest *ingest, uint32_t *id, const char *name,
                      const struct runtime *runtime);
// The row for addresses that lie in no mapping.
uint32_t body_unmapped(struct ingest *ingest);
// Its bytes as its jitdump or ELF file has them, or NULL.
const uint8_t *body_recorded_bytes(const struct ingest *ingest, const struct body *body);

const struct symbol_name *body_name(struct ingest *ingest, uint32_t id);
void body_set_name(struct ingest *ingest, struct body *body, struct symbol_name name);
// Those of the runtime that made it. Never NULL.
const struct ingest_rules *body_rules(struct ingest *ingest, uint32_t id);
struct code_traits body_traits(struct ingest *ingest, uint32_t id);
// The body as a runtime's rules see it. Valid until a body is added.
struct code_record body_record(const struct ingest *ingest, uint32_t id);
// As a compilation of that function, without any samples.
struct compilation body_describe(struct ingest *ingest, uint32_t id, uint32_t function);
// The id of its compilation, which is added if need be. Only before the profile is finished.
uint32_t body_compilation(struct ingest *ingest, uint32_t id);
// Corrects names by what inspectors found and by their namesakes, also for compilations that were
// made before that was known.
void bodies_settle_names(struct ingest *ingest);
// Whether a load that was never sampled is wanted, by the samples so far.
bool body_is_wanted(struct ingest *ingest, uint32_t id);
// Adds the compilations that were never sampled but are wanted: see ingest.h.
void bodies_keep_unsampled(struct ingest *ingest);
