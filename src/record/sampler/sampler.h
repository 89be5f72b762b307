// This folder takes the samples, with perf events or else with ptrace. Either kind of sampler is a
// source of perf records about one process and its descendants.
#pragma once

#include "base/error.h"
#include "record/options.h"
#include "record/sampler/perf_records.h"

struct sampler_event {
	const char *name;
	struct perf_event_attr attr; // Describes its samples: see raw_sample.h.
};

struct sampler {
	const char *name;
	struct sampler_event events[MAX_RECORDED_EVENTS]; // Their samples have one layout.
	uint32_t event_count;
	int ready_fd; // Readable when `read` is urgent; or -1.
	bool polls; // From a thread of its own, which waits for SIGCHLD: keep that blocked.

	// Called once a launched command has done its exec.
	void (*start)(struct sampler *);
	// Only samples are switched; tasks and mappings are always reported.
	void (*set_sampling)(struct sampler *, bool on);
	// With sampling off, waits until no thread depends on us to go on running. May be NULL.
	void (*let_go)(struct sampler *);
	// Appends the whole records that are waiting, roughly in time order.
	void (*read)(struct sampler *, struct buffer *out);
	void (*destroy)(struct sampler *);
};

// With options->argv, `pid` has yet to exec. *refused tells a ban on perf events from other errors.
MUST_CHECK struct error *perf_sampler_create(const struct record_options *options, pid_t pid,
                                             bool sampling, bool *refused, struct sampler **out);
MUST_CHECK struct error *ptrace_sampler_create(const struct record_options *options, pid_t pid,
                                               bool sampling, struct sampler **out);
