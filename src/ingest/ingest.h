// This folder turns timed events into a profile: it attributes each sampled address to the code
// that was there at the time. discover/ finds a recording's jitdumps and perf maps, address/ looks
// addresses up, live/ checks the result against bytes read from the process, unwind/ builds stacks,
// detail/ fills in a function's code on demand, logs/ joins the runtimes' logs to it, and spool/
// reads what `record` writes. rules.h lists what all this asks of a runtime.
//
// Only functions that appear in a sample are kept, each with all its compilations. An input with no
// sampled event at all, such as a lone jitdump, keeps all its code.
#pragma once

#include "ingest/open.h"
#include "model/events.h"

struct buffer;
struct ingest;
struct subsample;

// `name` is the input's, for messages.
struct ingest *ingest_create(const char *name, const struct open_options *options);
struct event_sink *ingest_sink(struct ingest *ingest);
// The file of the mapping with that mapping_key is to be opened as `alias`; "" if it is lost.
void ingest_alias_file(struct ingest *ingest, const char *key, const char *alias);
// Takes over what a spool's inspectors found, and leaves only an incomplete entry in the buffer.
void ingest_take_facts(struct ingest *ingest, struct buffer *facts);
// Says that the input was made by `record` on this machine, into that private directory: the
// running kernel's symbols apply, and samples may be spilled there.
void ingest_mark_local(struct ingest *ingest, const char *directory);
// Just before the samples, narrows the work to the hottest function: see focus.h.
void ingest_focus(struct ingest *ingest, const struct subsample *subsample);
// Begins a round of samples, once all other events so far have come. False if one of those came too
// late, so that samples of an earlier round may be wrong.
bool ingest_place(struct ingest *ingest);
// In place of the sink's `sample`, while more events are expected. False if they could change what
// the sample's addresses stand for; it must then be given again later.
bool ingest_try_sample(struct ingest *ingest, const struct sample_event *sample);
// As the profile's source would.
void ingest_fill_code(struct ingest *ingest, const struct compilation *compilation,
                      struct code *code);
// The profile so far, with only the samples since the last snapshot in its log. It may outlive
// ingest_destroy. `options` may be NULL.
struct profile *ingest_snapshot(struct ingest *ingest, const struct open_options *options);
// The profile takes the ingest over, as its source of bytes, lines and call targets.
struct profile *ingest_finish(struct ingest *ingest);
// For giving up before ingest_finish. Accepts NULL.
void ingest_destroy(struct ingest *ingest);
