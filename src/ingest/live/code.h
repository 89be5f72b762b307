// This folder uses the bytes that `record` read from the running process. This header checks a
// location against them. Code that was replaced in place becomes a body of its own, and so does
// each routine that no record describes.
#pragma once

#include "ingest/address/locate.h"

// locate(), corrected by live bytes where there are any.
struct location live_locate(struct ingest *ingest, struct spot spot);
// For when the spaces have changed: code may turn out to have ended, and pages to have changed.
void live_update_lives(struct ingest *ingest);
// A hash of all that live_fill_bytes goes by.
uint64_t live_basis(const struct ingest *ingest, const struct body *body, uint64_t time_ns);
// Sets a body's bytes, their source and how they were patched. `time_ns` picks among patches.
void live_fill_bytes(struct ingest *ingest, uint32_t id, uint64_t time_ns, struct code *code);
// Copies what the process held there, by the best evidence. Returns how many bytes are known.
size_t live_read(struct ingest *ingest, struct spot spot, uint8_t *out, size_t size);
