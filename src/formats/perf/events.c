// Names a perf.data's events, and reads the counters of a group that only its leader samples.
#include "formats/perf/reader.h"
#include "model/stack_marks.h"

#include "base/text.h"
#include "formats/reading.h"

#include <linux/perf_event.h>

enum {
	WORD = sizeof(uint64_t),
	FORMAT_LOST = 1 << 4
};

struct perf_group_reading perf_take_group_reading(const struct perf_attr *attr, struct cursor *body,
                                                  uint32_t tid)
{
	struct perf_group_reading group = {.per_thread = attr->inherit, .tid = tid};
	if (!(attr->sample_type & PERF_SAMPLE_READ))
		return group;
	uint64_t format = attr->read_format;
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
	size_t times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
	               !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	group.value_size =
		WORD * (size_t)(1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST));
	cursor_take(body, times * WORD);
	struct cursor values = cursor_slice(body, MIN_OF(count, body->size) * group.value_size);
	if (format & PERF_FORMAT_GROUP && format & PERF_FORMAT_ID)
		group.values = values;
	return group;
}

struct perf_attr *perf_next_member(const struct perf_data *data, struct perf_readings *readings,
                                   struct perf_group_reading *group, uint64_t *counted)
{
	while (cursor_left(&group->values)) {
		struct cursor value = cursor_slice(&group->values, group->value_size);
		uint64_t total = cursor_u64(&value), id = cursor_u64(&value);
		struct perf_attr *member = perf_attrs_by_id(&data->attrs, id);
		if (!member)
			continue;
		uint32_t *slot = id_map_slot(&readings->by_counter,
		                             group->per_thread ? hash_mix(id, group->tid) : id);
		if (*slot == NO_ID) {
			*slot = (uint32_t)readings->totals.count;
			vec_push(&readings->totals, 0);
		}
		uint64_t *last = &readings->totals.items[*slot];
		*counted = total > *last ? total - *last : 0;
		*last = total;
		return member;
	}
	return NULL;
}

void perf_readings_deinit(struct perf_readings *readings)
{
	id_map_deinit(&readings->by_counter);
	vec_deinit(&readings->totals);
}

static void name_events(struct perf_data *data)
{
	bool is_described = data->described_names.count == data->attrs.list.count;
	struct string_map uses = {0};
	for (size_t i = 0; i < data->attrs.list.count; i++) {
		struct perf_attr *attr = &data->attrs.list.items[i];
		if (!attr->name && is_described)
			attr->name = data->described_names.items[i];
		if (!attr->name || !*attr->name)
			attr->name = perf_attr_default_name(attr, &data->arena);
		uint32_t *count = string_map_slot(&uses, attr->name, strlen(attr->name));
		*count = *count == NO_ID ? 1 : *count + 1;
		if (*count > 1)
			attr->name = arena_printf(&data->arena, "%s#%u", attr->name, *count);
	}
	string_map_deinit(&uses);
}

static bool has_stacks(const struct perf_attr *attr)
{
	uint64_t copied_stack = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
	       (!attr->omits_user_chain || (attr->sample_type & copied_stack) == copied_stack);
}

static void explain_stacks(struct perf_data *data, const struct perf_attr *attr)
{
	bool is_unwound = attr->omits_user_chain || attr->max_chain == UINT16_MAX;
	if (has_stacks(attr))
		data->sink->setting(data->sink, SETTING_STACKS,
		                    is_unwound ? "unwound" : "frame pointers");
	else if (attr->samples && attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		sink_warn(data->sink,
		          "%s: its stacks are not of a kind that jitscope reads; record with "
		          "--call-graph dwarf or fp",
		          data->name);
}

// The precision in an event's attributes is only what was asked for, and arm64's driver accepts any
// without giving it. So a claim to have no skid counts only if most samples bear it out.
static int achieved_precision(const struct perf_attr *attr)
{
	if (attr->is_counted_member)
		return -1;
	bool is_false_claim = attr->precision > 1 && attr->exact_samples * 2 < attr->samples;
	return is_false_claim ? 0 : attr->precision;
}

void perf_announce_events(struct perf_data *data)
{
	name_events(data);
	uint32_t next_event = 0;
	vec_each(attr, &data->attrs.list) {
		attr->is_counted_member &= !attr->samples;
		if (perf_attr_is_dummy(attr) && !attr->samples && data->attrs.list.count > 1)
			continue;
		explain_stacks(data, attr);
		attr->event = next_event++;
		bool has_rate = attr->by_frequency && attr->period && attr->period <= INT64_MAX;
		data->sink->counter(data->sink,
		                    &(struct counter_event){
					    .number = attr->event,
					    .name = attr->name,
					    .precision = achieved_precision(attr),
					    .frequency_hz = has_rate ? (int64_t)attr->period : -1,
					    .has_stacks = has_stacks(attr)});
	}
}
