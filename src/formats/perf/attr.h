// The events of a perf.data, each of which lays its records out in its own way.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "base/cursor.h"

enum {
	MAX_PERF_ATTRS = 1 << 14
};

struct perf_attr {
	uint32_t type;
	uint64_t config;
	uint64_t period; // Per second if by_frequency.
	uint64_t sample_type, read_format, branch_sample_type, user_registers;
	int precision;
	uint32_t max_chain; // The most addresses that the kernel put in a call chain.
	bool by_frequency, inherit, has_trailer, omits_user_chain, is_monotonic;

	const char *name;
	uint64_t samples;
	uint64_t exact_samples; // Those that the kernel marked as free of skid.
	bool is_counted_member; // Of a group that only its leader samples, and it counted
	                        // something.
	uint32_t event; // Its number for the sink, or NO_ID.
};

struct perf_attrs {
	VEC(struct perf_attr) list;
	struct id_map by_id;
};

// `attr` holds a perf_event_attr of any size. False if it is too short, or one too many.
bool perf_attrs_add(struct perf_attrs *attrs, struct cursor attr, struct cursor ids);
// These give NULL if there is no such event.
struct perf_attr *perf_attrs_by_id(const struct perf_attrs *attrs, uint64_t id);
struct perf_attr *perf_attrs_of_sample(const struct perf_attrs *attrs, struct cursor body);
// The time at the end of a kernel record that is not a sample, or 0.
uint64_t perf_attrs_record_time(const struct perf_attrs *attrs, struct cursor body);
void perf_attrs_deinit(struct perf_attrs *attrs);

// perf's name for the event, for a file that does not give one.
const char *perf_attr_default_name(const struct perf_attr *attr, struct arena *arena);
// perf adds one of these to carry mappings; it never samples.
bool perf_attr_is_dummy(const struct perf_attr *attr);
// Its periods are nanoseconds.
bool perf_attr_is_clock(const struct perf_attr *attr);
// For samples that carry no period.
uint64_t perf_attr_nominal_period(const struct perf_attr *attr);
