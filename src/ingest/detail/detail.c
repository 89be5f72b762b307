#include "ingest/detail/detail.h"

#include "formats/jit/jitdump.h"
#include "ingest/bodies.h"
#include "ingest/detail/call_targets.h"
#include "ingest/detail/cold_parts.h"
#include "ingest/detail/data.h"
#include "ingest/detail/source_maps.h"
#include "ingest/live/code.h"
#include "ingest/live/readings.h"
#include "model/names/tier.h"
#include "symbols/native_file.h"

enum {
	SAMPLES_WORTH_FLOW = 5,
	FLOW_BYTES_PER_SAMPLE = 32,
};

// Reading a native function's flow may take a disassembly, and saving reads every function.
static bool is_worth_flow(const struct profile *profile, const struct compilation *compilation)
{
	int64_t samples_so_far = 0;
	vec_each(event, &profile->events)
		samples_so_far += event->samples;
	return compilation->samples >= SAMPLES_WORTH_FLOW &&
	       (compilation->samples >= samples_so_far / 100 ||
	        compilation->samples >= compilation->size / FLOW_BYTES_PER_SAMPLE);
}

static const char *why_unknown(const struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	if (id == ingest->anonymous_body && ingest->is_local)
		return "no jitdump or perf map covers these addresses, and the code was gone "
		       "before it "
		       "could be read from the process";
	if (id == ingest->anonymous_body)
		return "no jitdump or perf map covers these addresses; `jitscope record` reads "
		       "such "
		       "code from the running process";
	if (body->file == NO_ID)
		return "these addresses lie in no mapping that was recorded";
	const struct mapped_file *file = &ingest->files.items[body->file];
	const char *advice = rules_precompiled_advice(file->path);
	if (advice)
		return advice;
	return file->problem ? file->problem
	                     : "no symbol covers these addresses; install the file's debug symbols";
}

static const char *why_no_bytes(const struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	if (body->name->function.runtime == &kernel_runtime)
		return "kernel code is not recorded; `perf annotate` can show it, given vmlinux";
	if (body->live && body->live->is_torn)
		return "the code was replaced at about the time of these samples, so they may "
		       "belong "
		       "to the compilation before this one or to the next";
	if (body->kind == BODY_UNKNOWN)
		return why_unknown(ingest, id);
	if (body->kind == BODY_NATIVE)
		return "the file has this symbol but not its code; point --symfs at the full file";
	if (tier_kind(body->name->tier) == TIER_INTERPRETER && body->origin == CODE_FROM_JITDUMP)
		return "the function was interpreted, so it had no machine code of its own, and "
		       "offsets are in its bytecode";
	if (ingest->is_local)
		return "the runtime gave no bytes, and the code was not read from the process, "
		       "which "
		       "needs it to be sampled a few milliseconds before it goes away";
	if (body->origin == CODE_FROM_PERF_MAP)
		return "a perf map has names but no code; `jitscope record` reads the bytes from "
		       "the "
		       "running process, or have the runtime write a jitdump";
	return "the jitdump has no bytes for this code; `jitscope record` reads them from the "
	       "running process";
}

// A moment at which it was running, if it ever was.
static uint64_t typical_time(const struct ingest *ingest, const struct compilation *compilation)
{
	const struct body *body = body_at(ingest, compilation->origin);
	struct span life = ingest->spaces.all.items[body->space].life;
	uint64_t first = compilation->first_sample_ns, last = compilation->last_sample_ns;
	uint64_t time_ns = first                 ? first + (last - first) / 2
	                   : body->first_seen_ns ? body->first_seen_ns
	                   : body->load_ns       ? body->load_ns
	                                         : END_OF_TIME;
	return MIN_OF(MAX_OF(time_ns, life.from), life.until - 1);
}

void code_detail_fill(struct ingest *ingest, const struct compilation *compilation,
                      struct code *code)
{
	uint32_t id = compilation->origin;
	struct body body = *body_at(ingest, id);
	uint64_t time_ns = body.space == NO_ID ? 0 : typical_time(ingest, compilation);
	live_fill_bytes(ingest, id, time_ns, code);
	if (body.kind == BODY_NATIVE)
		native_file_positions(ingest->files.items[body.file].native, body.address,
		                      body.size, code);
	else if (body.lines.data)
		jitdump_read_lines(&body.lines, body.name->function.runtime, body.address,
		                   body.size, code);
	if (code->bytes) {
		call_targets_fill(ingest, id, time_ns, code);
		if (ingest_must_retry(ingest))
			return;
		inspected_fill(&ingest->inspected, &body, code);
	} else {
		code->why_no_bytes = why_no_bytes(ingest, id);
	}
	source_maps_fill(ingest, &body, code);
	if (!code->bytes || (body.kind == BODY_NATIVE && !ingest->options.kept_pid &&
	                     !is_worth_flow(ingest->profile, compilation)))
		return;
	if (body.kind == BODY_NATIVE)
		cold_parts_fill(ingest->files.items[body.file].native, compilation, code);
	code_data_fill(ingest, compilation, time_ns, code);
}

uint64_t code_detail_basis(struct ingest *ingest, const struct compilation *compilation)
{
	const struct body *body = body_at(ingest, compilation->origin);
	if (body->space == NO_ID)
		return 1;
	const struct inspection *inspection = inspected_last(&ingest->inspected, body);
	uint64_t basis = live_basis(ingest, body, typical_time(ingest, compilation));
	basis = hash_mix(basis, inspection ? inspection->time_ns : 0);
	basis = hash_mix(basis,
	                 body->kind == BODY_NATIVE && is_worth_flow(ingest->profile, compilation));
	return hash_mix(basis, call_targets_basis(ingest, compilation->origin)) | 1;
}
