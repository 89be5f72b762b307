// This folder turns timed events into a profile: it attributes each sampled address to the code
// that was there at the time. discover/ finds a recording's jitdumps and perf maps, address/ looks
// addresses up, live/ checks the result against bytes read from the process, unwind/ builds stacks,
// detail/ fills in a function's code on demand, and logs/ joins the runtimes' logs to it. rules.h
// lists what all this asks of a runtime.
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
// Takes over what a spool's inspectors found, before any sample, and zeroes the caller's buffer.
void ingest_take_facts(struct ingest *ingest, struct buffer *facts);
// Says that the input was made by `record` on this machine, into that private directory: the
// running kernel's symbols apply, and samples may be spilled there.
void ingest_mark_local(struct ingest *ingest, const char *directory);
// Just before the samples, narrows the work to the hottest function: see focus.h.
void ingest_focus(struct ingest *ingest, const struct subsample *subsample);
// The profile takes the ingest over, as its source of bytes, lines and call targets.
struct profile *ingest_finish(struct ingest *ingest);
// For giving up before ingest_finish. Accepts NULL.
void ingest_destroy(struct ingest *ingest);
