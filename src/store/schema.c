#include "store/schema.h"

#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

static const struct field summary_fields[] = {
	FIELD(struct summary_row, written_by, FIELD_TEXT),
	FIELD(struct summary_row, samples, FIELD_COUNT),
	FIELD(struct summary_row, lost, FIELD_COUNT),
	FIELD(struct summary_row, has_stacks, FIELD_BOOL),
	FIELD(struct summary_row, is_listing, FIELD_BOOL),
	FIELD(struct summary_row, start_ns, FIELD_TIME),
	FIELD(struct summary_row, end_ns, FIELD_TIME),
	FIELD(struct summary_row, events, FIELD_U32),
	FIELD(struct summary_row, threads, FIELD_U32),
	FIELD(struct summary_row, settings, FIELD_U32),
	FIELD(struct summary_row, warnings, FIELD_U32),
	FIELD(struct summary_row, functions, FIELD_U32),
	FIELD(struct summary_row, compilations, FIELD_U32),
	FIELD(struct summary_row, decisions, FIELD_U32),
	FIELD(struct summary_row, frames, FIELD_U32),
	FIELD(struct summary_row, sample_blocks, FIELD_U32),
	FIELD(struct summary_row, weight, FIELD_COUNT, FIELD_SINCE_2),
	FIELD(struct summary_row, benchmarks, FIELD_U32, FIELD_SINCE_2),
	FIELD(struct summary_row, forks, FIELD_U32, FIELD_SINCE_2),
	FIELD(struct summary_row, phases, FIELD_U32, FIELD_SINCE_2),
	FIELD(struct summary_row, workers, FIELD_U32, FIELD_SINCE_2),
};

static const struct field event_fields[] = {
	FIELD(struct sampled_event, name, FIELD_TEXT, FIELD_REQUIRED),
	FIELD(struct sampled_event, precision, FIELD_INT),
	FIELD(struct sampled_event, frequency_hz, FIELD_SIGNED),
	FIELD(struct sampled_event, samples, FIELD_COUNT),
};

static const struct field thread_fields[] = {
	FIELD(struct thread, pid, FIELD_U32),
	FIELD(struct thread, tid, FIELD_U32),
	FIELD(struct thread, name, FIELD_TEXT),
	FIELD(struct thread, samples, FIELD_COUNT),
};

static const struct field setting_fields[] = {
	FIELD(struct setting, key, FIELD_TEXT, FIELD_REQUIRED),
	FIELD(struct setting, value, FIELD_TEXT, FIELD_REQUIRED),
};

static const struct field warning_fields[] = {{"text", 0, FIELD_TEXT, FIELD_REQUIRED}};

static const struct field function_fields[] = {
	{"name", offsetof(struct function, id.name), FIELD_TEXT, FIELD_REQUIRED | FIELD_DISTINCT},
	{"module", offsetof(struct function, id.module), FIELD_TEXT},
	{"signature", offsetof(struct function, id.signature), FIELD_TEXT},
	{"position", offsetof(struct function, id.position), FIELD_TEXT, FIELD_DISTINCT},
	{"runtime", offsetof(struct function, id.runtime), FIELD_RUNTIME},
	FIELD(struct function, samples, FIELD_COUNT),
	FIELD(struct function, total_samples, FIELD_COUNT),
	FIELD(struct function, first_compilation, FIELD_U32),
	FIELD(struct function, compilation_count, FIELD_U32),
	FIELD(struct function, weight, FIELD_COUNT, FIELD_SINCE_2),
	FIELD(struct function, total_weight, FIELD_COUNT, FIELD_SINCE_2),
};

static const struct field compilation_fields[] = {
	FIELD(struct compilation, function, FIELD_U32),
	{"number", offsetof(struct compilation, index), FIELD_U32},
	FIELD(struct compilation, symbol, FIELD_TEXT, FIELD_REQUIRED | FIELD_DISTINCT),
	FIELD(struct compilation, tier, FIELD_TEXT),
	FIELD(struct compilation, arch, FIELD_ARCH),
	FIELD(struct compilation, pid, FIELD_U32),
	FIELD(struct compilation, address, FIELD_ADDRESS),
	FIELD(struct compilation, size, FIELD_U32),
	FIELD(struct compilation, code_index, FIELD_SIGNED),
	FIELD(struct compilation, samples, FIELD_COUNT),
	FIELD(struct compilation, total_samples, FIELD_COUNT),
	FIELD(struct compilation, run_percent, FIELD_REAL),
	FIELD(struct compilation, listed_at, FIELD_U32),
	FIELD(struct compilation, load_ns, FIELD_TIME),
	FIELD(struct compilation, end_ns, FIELD_TIME),
	FIELD(struct compilation, first_sample_ns, FIELD_TIME),
	FIELD(struct compilation, last_sample_ns, FIELD_TIME),
	FIELD(struct compilation, end_reason, FIELD_TEXT),
	FIELD(struct compilation, end_place, FIELD_TEXT),
	FIELD(struct compilation, weight, FIELD_COUNT, FIELD_SINCE_2),
	FIELD(struct compilation, total_weight, FIELD_COUNT, FIELD_SINCE_2),
	FIELD(struct compilation, level, FIELD_U32, FIELD_SINCE_2),
};

static const struct field code_fields[] = {
	{"byte_source", offsetof(struct code_row, state.byte_source), FIELD_U32},
	{"patched_bytes", offsetof(struct code_row, state.patched_bytes), FIELD_U32},
	{"changed_while_sampled", offsetof(struct code_row, state.changed_while_sampled),
         FIELD_BOOL},
	{"is_fragment", offsetof(struct code_row, state.is_fragment), FIELD_BOOL},
	{"why_no_bytes", offsetof(struct code_row, state.why_no_bytes), FIELD_TEXT},
	{"hits", offsetof(struct code_row, samples.hits), FIELD_JSON},
	{"callees", offsetof(struct code_row, samples.callees), FIELD_JSON},
	{"detail_block", offsetof(struct code_row, state.detail_block), FIELD_U32},
};

static const struct field decision_fields[] = {
	FIELD(struct inlining_decision, root, FIELD_TEXT, FIELD_REQUIRED),
	FIELD(struct inlining_decision, tier, FIELD_TEXT),
	FIELD(struct inlining_decision, caller, FIELD_TEXT),
	FIELD(struct inlining_decision, callee, FIELD_TEXT),
	FIELD(struct inlining_decision, reason, FIELD_TEXT),
	FIELD(struct inlining_decision, first_reason, FIELD_TEXT),
	FIELD(struct inlining_decision, doubt, FIELD_TEXT),
	FIELD(struct inlining_decision, inlined, FIELD_BOOL),
	FIELD(struct inlining_decision, superseded, FIELD_BOOL),
	FIELD(struct inlining_decision, site, FIELD_SIGNED),
	FIELD(struct inlining_decision, static_count, FIELD_COUNT),
	FIELD(struct inlining_decision, dynamic_count, FIELD_COUNT),
	FIELD(struct inlining_decision, warmup_count, FIELD_COUNT),
	FIELD(struct inlining_decision, compile_id, FIELD_U32),
	FIELD(struct inlining_decision, compilation, FIELD_ID),
	FIELD(struct inlining_decision, offset, FIELD_ID),
};

static const struct field benchmark_fields[] = {
	FIELD(struct benchmark, name, FIELD_TEXT, FIELD_REQUIRED | FIELD_SINCE_2),
	FIELD(struct benchmark, harness, FIELD_TEXT, FIELD_REQUIRED | FIELD_SINCE_2),
	FIELD(struct benchmark, method, FIELD_TEXT, FIELD_SINCE_2),
	FIELD(struct benchmark, function, FIELD_TEXT, FIELD_SINCE_2),
	FIELD(struct benchmark, ns_per_op, FIELD_REAL, FIELD_SINCE_2),
};

static const struct field fork_fields[] = {
	FIELD(struct benchmark_fork, benchmark, FIELD_U32, FIELD_SINCE_2),
	FIELD(struct benchmark_fork, pid, FIELD_U32, FIELD_SINCE_2),
	FIELD(struct benchmark_fork, threads, FIELD_U32, FIELD_SINCE_2),
	FIELD(struct benchmark_fork, ns_per_op, FIELD_REAL, FIELD_SINCE_2),
	FIELD(struct benchmark_fork, set_up_share, FIELD_REAL, FIELD_SINCE_2 | FIELD_OPTIONAL),
};

static const struct field phase_fields[] = {
	FIELD(struct benchmark_phase, fork, FIELD_U32, FIELD_SINCE_2),
	FIELD(struct benchmark_phase, start_ns, FIELD_TIME, FIELD_SINCE_2),
	FIELD(struct benchmark_phase, end_ns, FIELD_TIME, FIELD_SINCE_2),
	FIELD(struct benchmark_phase, ns_per_op, FIELD_REAL, FIELD_SINCE_2),
};

static const struct field worker_fields[] = {
	FIELD(struct benchmark_worker, fork, FIELD_U32, FIELD_SINCE_2),
	FIELD(struct benchmark_worker, tid, FIELD_U32, FIELD_SINCE_2),
};

static const struct field detail_block_fields[] = {
	FIELD(struct detail_block, data, FIELD_BLOB, FIELD_REQUIRED),
	FIELD(struct detail_block, owners, FIELD_BLOB, FIELD_SINCE_2 | FIELD_OPTIONAL),
};

static const struct field block_fields[] = {{"data", 0, FIELD_BLOB, FIELD_REQUIRED}};

static const struct layout tables[TABLE_COUNT] = {
	[TABLE_PROFILE] = LAYOUT("profile", struct summary_row, summary_fields),
	[TABLE_EVENTS] = LAYOUT("events", struct sampled_event, event_fields),
	[TABLE_THREADS] = LAYOUT("threads", struct thread, thread_fields),
	[TABLE_SETTINGS] = LAYOUT("settings", struct setting, setting_fields),
	[TABLE_WARNINGS] = LAYOUT("warnings", const char *, warning_fields),
	[TABLE_FUNCTIONS] = LAYOUT("functions", struct function, function_fields),
	[TABLE_COMPILATIONS] = LAYOUT("compilations", struct compilation, compilation_fields),
	[TABLE_CODE] = LAYOUT("code", struct code_row, code_fields),
	[TABLE_DECISIONS] = LAYOUT("decisions", struct inlining_decision, decision_fields),
	[TABLE_DETAIL_BLOCKS] = LAYOUT("detail_blocks", struct detail_block, detail_block_fields),
	[TABLE_FRAME_BLOCKS] = LAYOUT("frame_blocks", struct span, block_fields),
	[TABLE_SAMPLE_BLOCKS] = LAYOUT("sample_blocks", struct span, block_fields),
	[TABLE_BENCHMARKS] = LAYOUT("benchmarks", struct benchmark, benchmark_fields),
	[TABLE_FORKS] = LAYOUT("forks", struct benchmark_fork, fork_fields),
	[TABLE_PHASES] = LAYOUT("phases", struct benchmark_phase, phase_fields),
	[TABLE_WORKERS] = LAYOUT("workers", struct benchmark_worker, worker_fields),
};

_Static_assert(COUNT_OF(compilation_fields) <= MAX_FIELDS, "the widest table must fit");

const struct layout *table_layout(enum table table)
{
	return &tables[table];
}

const struct layout *frame_layout(void)
{
	static const struct field fields[] = {
		FIELD(struct frame, parent, FIELD_ID),
		FIELD(struct frame, compilation, FIELD_U32),
		FIELD(struct frame, offset, FIELD_U32),
		FIELD(struct frame, samples, FIELD_COUNT, FIELD_REQUIRED),
		FIELD(struct frame, weight, FIELD_COUNT, FIELD_SINCE_2),
	};
	static const struct layout layout = LAYOUT("frames", struct frame, fields);
	return &layout;
}

void table_definition(const struct layout *layout, struct buffer *out)
{
	static const char *const type_names[] = {[VALUE_INTEGER] = "INTEGER",
	                                         [VALUE_REAL] = "REAL",
	                                         [VALUE_TEXT] = "TEXT",
	                                         [VALUE_BLOB] = "BLOB"};
	buffer_printf(out, "CREATE TABLE %s(id INTEGER PRIMARY KEY", layout->name);
	for (size_t i = 0; i < layout->field_count; i++)
		buffer_printf(out, ", %s %s", layout->fields[i].name,
		              type_names[field_value_type(&layout->fields[i])]);
	buffer_puts(out, ", checksum INTEGER");
}

const char *view_definitions(void)
{
	return "CREATE VIEW hits(compilation, offset, samples, weight) AS"
	       " SELECT code.id, json_extract(value, '$[0]'), json_extract(value, '$[1]'),"
	       " json_extract(value, '$[2]') FROM code, json_each(code.hits);"
	       "CREATE VIEW calls(compilation, offset, callee, samples, weight) AS"
	       " SELECT code.id, json_extract(value, '$[0]'), json_extract(value, '$[1]'),"
	       " json_extract(value, '$[2]'), json_extract(value, '$[3]')"
	       " FROM code, json_each(code.callees);";
}

int64_t row_checksum(const struct layout *layout, uint32_t id, const struct value *values)
{
	uint64_t words[2 + 2 * MAX_FIELDS];
	words[0] = XXH3_64bits(layout->name, strlen(layout->name));
	words[1] = id;
	size_t count = 2;
	for (const struct value *value = values; value < values + layout->field_count; value++) {
		words[count++] = value->type;
		if (value->type == VALUE_TEXT || value->type == VALUE_BLOB)
			words[count] = XXH3_64bits(value->span.data, value->span.size);
		else // An integer, or a real number's bits.
			words[count] = value->type == VALUE_NULL ? 0 : (uint64_t)value->integer;
		count++;
	}
	return (int64_t)XXH3_64bits(words, count * sizeof(*words));
}
