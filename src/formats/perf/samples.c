// The second pass over a perf.data: its samples.
#include "formats/perf/samples.h"
#include "formats/perf/reader.h"
#include "formats/perf/registers.h"
#include "model/stack_marks.h"

#include <linux/perf_event.h>

enum {
	WORD = sizeof(uint64_t),
	MAX_CALLERS = (UINT16_MAX + 1) / WORD, // More than a record has room for.
	BRANCH_SIZE = 3 * WORD,
	BRANCH_HAS_INDEX = 1 << 17,
	BRANCH_HAS_COUNTERS = 1 << 19,
};

struct perf_samples {
	struct perf_data *data;
	struct perf_walk walk;
	struct user_state user;
	struct perf_readings readings;
	struct perf_group_reading group; // Of the last sample.
	uint64_t callers[1 + 2 * MAX_CALLERS]; // A chain, its deferred part and the mark of a cut.
};

static inline uint64_t optional_word(struct cursor *in, uint64_t present)
{
	return present ? cursor_u64(in) : 0;
}

bool perf_read_sample_head(const struct perf_attr *attr, struct cursor *body,
                           struct sample_event *sample)
{
	uint64_t type = attr->sample_type;
	struct cursor in = *body;
	optional_word(&in, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = optional_word(&in, type & PERF_SAMPLE_IP);
	sample->pid = type & PERF_SAMPLE_TID ? cursor_u32(&in) : 0;
	sample->tid = type & PERF_SAMPLE_TID ? cursor_u32(&in) : 0;
	sample->time_ns = optional_word(&in, type & PERF_SAMPLE_TIME);
	optional_word(&in, type & PERF_SAMPLE_ADDR);
	optional_word(&in, type & PERF_SAMPLE_ID);
	optional_word(&in, type & PERF_SAMPLE_STREAM_ID);
	optional_word(&in, type & PERF_SAMPLE_CPU);
	sample->period =
		type & PERF_SAMPLE_PERIOD ? cursor_u64(&in) : perf_attr_nominal_period(attr);
	*body = in;
	return !in.overrun;
}

static inline bool is_address(uint64_t entry)
{
	return entry && entry < PERF_CONTEXT_MAX;
}

// Copies addresses up to the next mark or the end, and returns their number.
static uint32_t copy_addresses(struct cursor *chain, uint64_t *out)
{
	const uint8_t *entries = chain->data + chain->pos;
	bool big_endian = chain->big_endian;
	uint32_t count = 0;
	for (size_t limit = cursor_left(chain) / WORD; count < limit; count++) {
		uint64_t entry;
		memcpy(&entry, entries + (size_t)count * WORD, WORD);
		entry = big_endian ? __builtin_bswap64(entry) : entry;
		if (!is_address(entry))
			break;
		out[count] = entry;
	}
	chain->pos += (size_t)count * WORD;
	return count;
}

static bool take_mark(struct cursor *chain, uint64_t mark)
{
	struct cursor rest = *chain;
	if (cursor_u64(&rest) != mark)
		return false;
	*chain = rest;
	return true;
}

// A chain has a kernel part, then a user part. What follows any other mark is not an address here.
static void read_call_chain(struct perf_samples *reader, const struct perf_attr *attr,
                            struct cursor *body, struct sample_event *sample)
{
	uint64_t count = cursor_u64(body);
	struct cursor chain = cursor_slice(body, MIN_OF(count, body->size) * WORD);
	if (!cursor_left(&chain))
		return;
	uint64_t *entries = reader->callers;
	uint32_t in_kernel = 0;
	if (take_mark(&chain, PERF_CONTEXT_KERNEL) || sample->in_kernel)
		in_kernel = copy_addresses(&chain, entries);
	uint32_t walked_before = in_kernel;
	// A precise sample's chain starts where the interrupt came: after the sampled instruction,
	// and perhaps in the kernel by then.
	if (!sample->in_kernel)
		in_kernel = 0;
	take_mark(&chain, PERF_CONTEXT_USER);
	if (take_mark(&chain, PERF_DEFERRED_MARK)) {
		chain = perf_deferred_find(&reader->data->deferred, cursor_u64(&chain));
		take_mark(&chain, PERF_CONTEXT_USER);
		walked_before = 0;
	}
	uint32_t total = in_kernel + copy_addresses(&chain, entries + in_kernel);
	// The kernel stops at its limit without saying so.
	if (total > in_kernel && walked_before + total - in_kernel == attr->max_chain)
		entries[total++] = STACK_CUT_ADDRESS;
	bool repeats_leaf = (sample->in_kernel ? in_kernel : total) &&
	                    (entries[0] == sample->ip || attr->precision);
	sample->callers = entries + repeats_leaf;
	sample->caller_count = total - repeats_leaf;
	sample->kernel_callers = in_kernel ? in_kernel - repeats_leaf : 0;
}

static void skip_raw_and_branches(const struct perf_attr *attr, struct cursor *body)
{
	if (attr->sample_type & PERF_SAMPLE_RAW)
		cursor_take(body, cursor_u32(body));
	if (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
		return;
	uint64_t count = cursor_u64(body);
	optional_word(body, attr->branch_sample_type & BRANCH_HAS_INDEX);
	size_t each = BRANCH_SIZE + (attr->branch_sample_type & BRANCH_HAS_COUNTERS ? WORD : 0);
	cursor_take(body, MIN_OF(count, body->size) * each);
}

static void read_user_state(struct perf_samples *reader, const struct perf_attr *attr,
                            struct cursor *body, struct sample_event *sample)
{
	struct user_state *user = &reader->user;
	*user = (struct user_state){0};
	skip_raw_and_branches(attr, body);
	uint64_t abi = cursor_u64(body);
	perf_read_registers(reader->data->arch, abi ? attr->user_registers : 0, body, user);
	uint64_t room = optional_word(body, attr->sample_type & PERF_SAMPLE_STACK_USER);
	const uint8_t *stack = cursor_take(body, room);
	uint64_t used = optional_word(body, room);
	if (stack && used <= room && abi == PERF_SAMPLE_REGS_ABI_64 && !body->big_endian) {
		user->stack = stack;
		user->stack_size = (uint32_t)used;
	}
	// With --call-graph dwarf the kernel copies the stack instead of walking it.
	sample->lacks_user_callers = attr->omits_user_chain;
	if (attr->omits_user_chain ? user->pc && room
	                           : reader->data->arch == ARCH_ARM64 && user->known_registers)
		sample->user = user;
}

// As in perf, each member of a group gets the leader's sample, with what it has counted since the
// last one as its period.
static void emit_members(struct perf_samples *reader, struct perf_group_reading group,
                         struct sample_event sample)
{
	struct perf_data *data = reader->data;
	uint64_t counted;
	for (const struct perf_attr *member;
	     (member = perf_next_member(data, &reader->readings, &group, &counted));) {
		if (!member->is_counted_member || member->event == NO_ID || !counted)
			continue;
		sample.event = member->event;
		sample.period = counted;
		data->sink->sample(data->sink, &sample);
	}
}

static bool read_sample(struct perf_samples *reader, struct perf_record *record,
                        struct sample_event *sample)
{
	struct cursor *body = &record->body;
	const struct perf_attr *attr = perf_attrs_of_sample(&reader->data->attrs, *body);
	*sample = (struct sample_event){.callers = reader->callers};
	if (!attr || attr->event == NO_ID || !perf_read_sample_head(attr, body, sample))
		return false;
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->event = attr->event;
	sample->in_kernel = mode && mode != PERF_RECORD_MISC_USER;
	if (mode > PERF_RECORD_MISC_USER) // A hypervisor's or guest's address means nothing here.
		sample->ip = 0;
	reader->group = perf_take_group_reading(attr, body, sample->tid);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		read_call_chain(reader, attr, body, sample);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && attr->sample_type & PERF_SAMPLE_REGS_USER)
		read_user_state(reader, attr, body, sample);
	return true;
}

static void start_part(struct perf_samples *samples, const struct perf_part *part)
{
	perf_walk_init(&samples->walk, part, "reading the samples of");
}

struct perf_samples *perf_samples_create(struct perf_data *data)
{
	struct perf_samples *samples = xmalloc(sizeof(*samples));
	samples->data = data;
	samples->readings = (struct perf_readings){0};
	start_part(samples, data->parts.items);
	return samples;
}

void perf_samples_destroy_at(struct perf_samples **samples)
{
	perf_walk_deinit(&(*samples)->walk);
	perf_readings_deinit(&(*samples)->readings);
	free(*samples);
}

void perf_samples_seek(struct perf_samples *samples, size_t start, size_t end)
{
	perf_walk_seek(&samples->walk, start, end);
}

bool perf_samples_next(struct perf_samples *samples, struct sample_event *out)
{
	for (struct perf_record record; perf_walk_next(&samples->walk, &record);)
		if (record.type == PERF_RECORD_SAMPLE && read_sample(samples, &record, out))
			return true;
	return false;
}

size_t perf_samples_position(const struct perf_samples *samples)
{
	return samples->walk.outer.pos;
}

void perf_samples_emit(struct perf_samples *samples)
{
	struct event_sink *sink = samples->data->sink;
	for (struct sample_event sample; perf_samples_next(samples, &sample);) {
		sink->sample(sink, &sample);
		if (cursor_left(&samples->group.values))
			emit_members(samples, samples->group, sample);
	}
}

void perf_data_read_samples(struct perf_data *data)
{
	AUTO_PERF_SAMPLES struct perf_samples *samples = perf_samples_create(data);
	vec_each(part, &data->parts) {
		perf_walk_deinit(&samples->walk);
		start_part(samples, part);
		perf_samples_emit(samples);
	}
}
