#include "support/example_profile.h"

#include "base/clock.h"
#include "model/builder/profile_builder.h"
#include "runtime/v8/v8.h"

#include <inttypes.h>
#include <string.h>

enum {
	BASELINE,
	OPTIMISED,
	NATIVE,
	MAIN,
	CODE_SIZE = 64
};

struct example_source {
	struct profile_source source;
	uint8_t salt;
};

#define COPY_OF(code, array) arena_copy(&(code)->arena, (array), sizeof(array))

static void add_detail(struct code *code)
{
	static const struct source_frame frames[] = {{"inner", "a.js", 7, 12},
	                                             {NULL, "a.js", 0, UNKNOWN_COUNT}};
	struct source_position positions[] = {{0, 1, frames + 1}, {8, 2, frames}, {20, 0, NULL}};
	struct call_target targets[] = {{16, "memcpy", NULL}, {40, "other", "(int32)"}};
	struct block_count blocks[] = {{0, 1000, 0}, {8, 99000, 12.5}};
	struct edge_count edges[] = {{0, 8, 1000, 0, false, true},
	                             {8, NO_ID, UNKNOWN_COUNT, NAN, true, false}};
	struct open_frames open[] = {{8, 2}};
	struct execution_counts counts[] = {{true, false, 1000, 4321, 1.25, 8, "sampled",
	                                     COPY_OF(code, blocks), COPY_OF(code, edges), 2, 2,
	                                     COPY_OF(code, open), COUNT_OF(open), 3.5}};
	struct switch_case cases[] = {{24, 48}, {24, 8}, {24, 48}};
	struct cold_jump cold_jumps[] = {{28, 48}, {34, NO_ID}};
	code->cases = COPY_OF(code, cases);
	code->case_count = COUNT_OF(cases);
	code->cold_jumps = COPY_OF(code, cold_jumps);
	code->cold_jump_count = COUNT_OF(cold_jumps);
	code->positions = COPY_OF(code, positions);
	code->position_count = COUNT_OF(positions);
	code->targets = COPY_OF(code, targets);
	code->target_count = COUNT_OF(targets);
	code->counts = COPY_OF(code, counts);
	code->source = BYTES_LIVE;
	code->patched_bytes = 5;
	code->changed_while_sampled = true;
}

static struct error *load_code(struct profile *profile, uint32_t id, struct code *code)
{
	uint32_t origin = profile_compilation(profile, id)->origin;
	if (origin == MAIN) {
		code->why_no_bytes = "a perf map has no bytes";
		return NULL;
	}
	uint8_t salt = origin == NATIVE ? 0 : ((struct example_source *)profile->source)->salt;
	uint8_t *bytes = arena_array(&code->arena, CODE_SIZE, 1);
	for (unsigned i = 0; i < CODE_SIZE; i++)
		bytes[i] = (uint8_t)(i * 7 + origin + salt);
	code->bytes = bytes;
	code->source = origin == NATIVE ? BYTES_FILE : BYTES_JITDUMP;
	if (origin == OPTIMISED)
		add_detail(code);
	return NULL;
}

static void destroy(struct profile_source *source)
{
	free(source);
}

static void add_compilations(struct profile_builder *builder)
{
	static const struct function_name hot = {"hot", "a.js", "(x)", "3:14", &v8_runtime};
	const struct function_name names[] = {
		hot, hot, {"memcpy", "/lib/libc.so.6", .runtime = &native_runtime}, {"main"}};
	static const char *const tiers[] = {"Sparkplug", "TurboFan", "native", NULL};
	for (uint32_t origin = 0; origin < COUNT_OF(names); origin++) {
		struct compilation compilation = compilation_unknown(
			profile_builder_function(builder, &names[origin]), names[origin].name);
		compilation.origin = origin;
		compilation.tier = tiers[origin];
		compilation.arch = ARCH_X86_64;
		compilation.size = CODE_SIZE;
		compilation.address = 0xffff800000001000 + 0x100ULL * origin;
		if (origin <= OPTIMISED) {
			compilation.pid = 10;
			compilation.code_index = 40 + origin;
			compilation.load_ns = NS_PER_SECOND / 2 + 3 * NS_PER_SECOND * origin;
		}
		if (origin == BASELINE) {
			compilation.end_ns = 4 * NS_PER_SECOND;
			compilation.end_reason = "wrong map";
			compilation.end_place = "a.js:4:1";
		}
		profile_builder_compilation(builder, &compilation);
	}
}

static void add_samples(struct profile_builder *builder)
{
	static const struct thread threads[] = {
		{10, 10, "main"}, {10, 11, "worker"}, {20, 20, "child"}};
	for (size_t i = 0; i < COUNT_OF(threads); i++) {
		uint32_t id = profile_builder_thread(builder, threads[i].pid, threads[i].tid);
		builder->profile->threads.items[id].name = threads[i].name;
	}
	uint32_t root = profile_builder_frame(builder, NO_ID, MAIN, 9);
	uint32_t slow = profile_builder_frame(builder, root, BASELINE, 4);
	uint32_t fast = profile_builder_frame(builder, root, OPTIMISED, 8);
	uint32_t call = profile_builder_frame(builder, root, OPTIMISED, 20);
	uint32_t copy = profile_builder_frame(builder, call, NATIVE, 63);
	const uint32_t frame_and_thread[][2] = {{slow, 0}, {slow, 0}, {slow, 0}, {fast, 0},
	                                        {fast, 1}, {fast, 1}, {fast, 1}, {fast, 1},
	                                        {call, 1}, {copy, 1}, {copy, 2}, {root, 2}};
	for (size_t n = 0; n < COUNT_OF(frame_and_thread); n++) {
		uint32_t thread = frame_and_thread[n][1];
		profile_builder_sample(builder, &(struct sample){(1 + n) * NS_PER_SECOND, 1000 + n,
		                                                 frame_and_thread[n][0], thread,
		                                                 thread == 2});
	}
}

struct profile *example_profile(uint8_t salt)
{
	struct profile_builder builder;
	profile_builder_init(&builder, "example");
	struct profile *profile = builder.profile;
	profile->has_stacks = true;
	profile->lost = 3;
	vec_push(&profile->events, (struct sampled_event){"cpu-clock", -1, 1000});
	vec_push(&profile->events, (struct sampled_event){"cycles", 2, UNKNOWN_COUNT});
	profile_add_setting(profile, "command", "node a.js");
	profile_add_setting(profile, "added.EMPTY", "");
	profile_warn(profile, "not UTF-8: \xff\xfe");
	vec_push(&profile->decisions,
	         (struct inlining_decision){
			 "hot", "TurboFan", "inner", "memcpy", "too big", "far too big", .site = 14,
			 .static_count = 1, .dynamic_count = 52000, .warmup_count = 700,
			 .compile_id = 9, .compilation = OPTIMISED, .offset = 16});
	vec_push(&profile->decisions,
	         (struct inlining_decision){
			 "cold", NULL, "cold", "tiny", "small", .doubt = "no code", .inlined = true,
			 .superseded = true, .site = UNKNOWN_COUNT, .static_count = 2,
			 .dynamic_count = UNKNOWN_COUNT, .warmup_count = UNKNOWN_COUNT,
			 .compilation = NO_ID, .offset = NO_ID});
	add_compilations(&builder);
	add_samples(&builder);
	struct example_source *source = xmalloc(sizeof(*source));
	*source = (struct example_source){{.load_code = load_code, .destroy = destroy}, salt};
	return profile_builder_finish(&builder, &source->source);
}

struct profile *example_listing(void)
{
	struct profile_builder builder;
	profile_builder_init(&builder, "listing");
	builder.profile->is_listing = true;
	builder.profile->lost = UNKNOWN_COUNT;
	struct compilation compilation = compilation_unknown(
		profile_builder_function(&builder, &(struct function_name){"pasted"}), "pasted");
	compilation.arch = ARCH_ARM64;
	compilation.samples = UNKNOWN_COUNT;
	compilation.run_percent = 61.25;
	profile_builder_compilation(&builder, &compilation);
	struct profile *profile = profile_builder_finish(&builder, NULL);

	struct listing_row rows[] = {
		{NO_ID, "bl 1234", NO_ID, "callee", UNKNOWN_COUNT, 99.5, "x++;\n// why", false,
	         "(int)"},
		{12, "b.ne 0", 0, NULL, UNKNOWN_COUNT, NAN, NULL, true},
	};
	struct code *code = profile_code(profile, 0);
	code->rows = COPY_OF(code, rows);
	code->row_count = COUNT_OF(rows);
	code->is_fragment = true;
	return profile;
}

static const char *shown(const char *text)
{
	return text ? text : "<null>";
}

static void describe_counts(const struct execution_counts *counts, struct buffer *out)
{
	buffer_printf(out, "counts %d %d %" PRId64 " %" PRId64 " %a %u %s\n", counts->minimal,
	              counts->exact, counts->entries, counts->hits, counts->ns_per_execution,
	              counts->timed_block, shown(counts->caveat));
	buffer_printf(out, "entries error %a\n", counts->entries_error);
	for (size_t i = 0; i < counts->open_count; i++)
		buffer_printf(out, "open %u %u\n", counts->open[i].block, counts->open[i].frames);
	for (size_t i = 0; i < counts->block_count; i++)
		buffer_printf(out, "block %u %" PRId64 " %a\n", counts->blocks[i].offset,
		              counts->blocks[i].count, counts->blocks[i].error);
	for (size_t i = 0; i < counts->edge_count; i++) {
		const struct edge_count *edge = &counts->edges[i];
		buffer_printf(out, "edge %u %u %" PRId64 " %a %d %d\n", edge->from, edge->to,
		              edge->count, edge->error, edge->assumed, edge->probed);
	}
}

static void describe_position(const struct source_position *position, struct buffer *out)
{
	buffer_printf(out, "position %u\n", position->offset);
	for (uint32_t i = 0; i < position->frame_count; i++) {
		const struct source_frame *frame = &position->frames[i];
		buffer_printf(out, " in %s %s %u %" PRId64 "\n", shown(frame->function),
		              shown(frame->file), frame->line, frame->bytecode);
	}
}

static void describe_facts(const struct code *code, struct buffer *out)
{
	buffer_puts(out, code->is_inspected ? "inspected\n" : "");
	for (size_t i = 0; i < code->reference_count; i++) {
		const struct reference *reference = &code->references[i];
		buffer_printf(out, "reference %u %u %u %s %s\n", reference->offset, reference->kind,
		              reference->operand, reference->name, shown(reference->noun));
	}
	for (size_t i = 0; i < code->plain_number_count; i++)
		buffer_printf(out, "plain number %u\n", code->plain_numbers[i].offset);
	for (size_t i = 0; i < code->role_count; i++)
		buffer_printf(out, "role %u %u %s\n", code->roles[i].offset, code->roles[i].role,
		              shown(code->roles[i].reason));
}

static void describe_code(const struct code *code, uint32_t size, struct buffer *out)
{
	buffer_printf(out, "code %" PRIx64 " %d %u %d %s %d\n",
	              code->bytes ? hash_bytes(code->bytes, size) : 0, code->source,
	              code->patched_bytes, code->changed_while_sampled, shown(code->why_no_bytes),
	              code->is_fragment);
	for (size_t i = 0; i < code->row_count; i++) {
		const struct listing_row *row = &code->rows[i];
		buffer_printf(out, "row %u %s %s %s %" PRId64 " %a %s %d %s\n", row->offset,
		              row->text,
		              row->jump_row == NO_ID ? "-" : code->rows[row->jump_row].text,
		              shown(row->target), row->samples, row->percent, shown(row->source),
		              row->follows_gap, shown(row->target_signature));
	}
	for (size_t i = 0; i < code->target_count; i++)
		buffer_printf(out, "target %u %s %s\n", code->targets[i].offset,
		              code->targets[i].name, shown(code->targets[i].signature));
	for (size_t i = 0; i < code->alias_count; i++)
		buffer_printf(out, "alias %u %s\n", code->aliases[i].offset, code->aliases[i].name);
	for (size_t i = 0; i < code->position_count; i++)
		describe_position(&code->positions[i], out);
	for (size_t i = 0; i < code->case_count; i++)
		buffer_printf(out, "case %u %u\n", code->cases[i].jump, code->cases[i].destination);
	for (size_t i = 0; i < code->cold_jump_count; i++)
		buffer_printf(out, "cold jump %u %u\n", code->cold_jumps[i].jump,
		              code->cold_jumps[i].way_back);
	for (size_t i = 0; i < code->constant_count; i++)
		buffer_printf(out, "constant %u %s\n", code->constants[i].offset,
		              code->constants[i].hex);
	describe_facts(code, out);
	for (size_t i = 0; i < code->hit_count; i++)
		buffer_printf(out, "hit %u %" PRId64 " %" PRId64 "\n", code->hits[i].offset,
		              code->hits[i].samples, code->hits[i].weight);
	for (size_t i = 0; i < code->callee_count; i++)
		buffer_printf(out, "callee %u %u %" PRId64 " %" PRId64 "\n",
		              code->callees[i].offset, code->callees[i].callee,
		              code->callees[i].samples, code->callees[i].weight);
	if (code->counts)
		describe_counts(code->counts, out);
}

static void describe_functions(struct profile *profile, struct buffer *out)
{
	// Compilations first and backwards, to fetch in another order than that of the file.
	for (uint32_t id = profile->compilation_count; id-- > 0;) {
		const struct compilation *c = profile_compilation(profile, id);
		buffer_printf(out, "compilation %s %u %s %s %d %u %" PRIx64 " %u %" PRId64,
		              profile_function(profile, c->function)->id.name, c->index, c->symbol,
		              shown(c->tier), c->arch, c->pid, c->address, c->size, c->code_index);
		buffer_printf(out, " %" PRId64 " %" PRId64 " %a %s %s", c->samples,
		              c->total_samples, c->run_percent, shown(c->end_reason),
		              shown(c->end_place));
		if (c->level)
			buffer_printf(out, "level %u\n", c->level);
		buffer_printf(out, " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", c->load_ns,
		              c->end_ns, c->first_sample_ns, c->last_sample_ns);
		buffer_printf(out, "weights %" PRId64 " %" PRId64 "\n", c->weight, c->total_weight);
		describe_code(profile_code(profile, id), c->size, out);
	}
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const struct function *f = profile_function(profile, id);
		buffer_printf(out, "function %s %s %s %s %s %" PRId64 " %" PRId64 " %u %u %u\n",
		              f->id.name, shown(f->id.module), shown(f->id.signature),
		              shown(f->id.position), shown(runtime_name(f->id.runtime)), f->samples,
		              f->total_samples, f->first_compilation, f->compilation_count,
		              profile_hottest_compilation(profile, id));
		buffer_printf(out, "weights %" PRId64 " %" PRId64 " of %" PRId64 "\n", f->weight,
		              f->total_weight, profile->weight);
	}
}

static void describe_sample(const struct sample *sample, void *out)
{
	buffer_printf(out, "sample %" PRIu64 " %" PRIu64 " %u %u %u\n", sample->time_ns,
	              sample->period, sample->frame, sample->thread, sample->event);
}

struct error *profile_describe(struct profile *profile, struct buffer *out)
{
	buffer_printf(out, "profile %" PRId64 " %" PRId64 " %d %d %" PRIu64 " %" PRIu64 "\n",
	              profile->samples, profile->lost, profile->has_stacks, profile->is_listing,
	              profile->start_ns, profile->end_ns);
	vec_each(event, &profile->events)
		buffer_printf(out, "event %s %d %" PRId64 " %" PRId64 "\n", event->name,
		              event->precision, event->frequency_hz, event->samples);
	vec_each(thread, &profile->threads)
		buffer_printf(out, "thread %u %u %s %" PRId64 "\n", thread->pid, thread->tid,
		              shown(thread->name), thread->samples);
	vec_each(setting, &profile->settings)
		buffer_printf(out, "setting %s=%s\n", setting->key, setting->value);
	vec_each(warning, &profile->warnings)
		buffer_printf(out, "warning %s\n", *warning);
	describe_functions(profile, out);
	vec_each(frame, profile_frames(profile))
		buffer_printf(out, "frame %u %u %u %" PRId64 " %" PRId64 "\n", frame->parent,
		              frame->compilation, frame->offset, frame->samples, frame->weight);
	profile_each_sample(profile, describe_sample, out);
	profile_load_decisions(profile);
	vec_each(d, &profile->decisions)
		buffer_printf(out,
		              "decision %s %s %s %s %s %s %d %" PRId64 " %" PRId64 " %" PRId64
		              " %u %u %s %d %" PRId64 " %u\n",
		              d->root, shown(d->tier), shown(d->caller), shown(d->callee),
		              shown(d->reason), shown(d->doubt), d->inlined, d->site,
		              d->static_count, d->dynamic_count, d->compilation, d->offset,
		              shown(d->first_reason), d->superseded, d->warmup_count,
		              d->compile_id);
	return profile_check(profile);
}
