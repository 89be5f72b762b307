// What the files of the perf.data reader need from each other.
#pragma once

#include "formats/perf/data.h"

void perf_read_feature(struct perf_data *data, uint64_t feature, struct cursor in);
void perf_read_build_id(struct perf_data *data, uint16_t misc, struct cursor body);
// Ignores any other type of record. False if it is malformed.
bool spool_read_record(struct perf_data *data, struct perf_record *record);
// Accepts NULL.
void structure_reader_destroy(struct structure_reader *reader);
// Names and numbers the events, and tells the sink. Their samples must have been counted.
void perf_announce_events(struct perf_data *data);

// Reads the fields up to and including the period. False if they are not all there.
bool perf_read_sample_head(const struct perf_attr *attr, struct cursor *body,
                           struct sample_event *sample);

// Counters give running totals, so this keeps each one's last reading to subtract from the next.
struct perf_readings {
	struct id_map by_counter;
	VEC(uint64_t) totals;
};

struct perf_group_reading {
	struct cursor values; // Those not yet visited.
	size_t value_size;
	bool per_thread;
	uint32_t tid;
};

// Steps over a sample's PERF_SAMPLE_READ field. The result is empty unless it is a group's.
struct perf_group_reading perf_take_group_reading(const struct perf_attr *attr, struct cursor *body,
                                                  uint32_t tid);
// Gives the next member of the group and what it counted since its last reading; then NULL.
struct perf_attr *perf_next_member(const struct perf_data *data, struct perf_readings *readings,
                                   struct perf_group_reading *group, uint64_t *counted);
void perf_readings_deinit(struct perf_readings *readings);
