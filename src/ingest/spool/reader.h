// This folder reads a spool, either when it is complete or in rounds while it is being written.
//
// Each round takes in everything new but samples, and then resolves the samples that are older than
// a watermark. A sample that later records could still name better is held back for the end. If a
// record comes so late that it bears on a sample which was resolved, the reader is outdated, and
// the spool has to be read afresh. So rounds give every sample to the code that one reading would.
// Only the bytes of patched code may come from another moment of its life.
#pragma once

#include "ingest/open.h"

struct detail_stash;
struct spool_reader;

// `options` may be NULL.
struct spool_reader *spool_reader_create(const char *directory, const struct open_options *options);
// Accepts NULL.
void spool_reader_destroy(struct spool_reader *reader);
void spool_reader_destroy_at(struct spool_reader **reader);
#define AUTO_SPOOL_READER CLEANUP(spool_reader_destroy_at)

// After a failure of any function below, the reader can only be destroyed.

// Begins a round. Its watermark lies `lag_ns` before the latest record.
MUST_CHECK struct error *spool_reader_advance(struct spool_reader *reader, uint64_t lag_ns);
// How many mappings and pieces of code there are so far. Every round goes through them all.
size_t spool_reader_placed_items(const struct spool_reader *reader);
// Does a few milliseconds of the round's work: resolves samples, and then puts code that has
// settled into the stash. False once nothing is left to do.
bool spool_reader_work(struct spool_reader *reader, struct detail_stash *stash);
// For a spool that is complete. `stash` is the one that was filled, or NULL.
MUST_CHECK struct error *spool_reader_finish(struct spool_reader *reader,
                                             struct detail_stash *stash, struct profile **out);

// Instead of rounds: resolves every new sample by what is known now, and gives the profile so far.
// Its counts are of the whole recording, but profile_each_sample visits only the new samples.
MUST_CHECK struct error *spool_reader_snapshot(struct spool_reader *reader,
                                               const struct open_options *options,
                                               struct profile **out);
