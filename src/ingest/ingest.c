#include "ingest/ingest.h"

#include "base/text.h"
#include "ingest/address/kernel_code.h"
#include "ingest/address/locate.h"
#include "ingest/address/native_code.h"
#include "ingest/address/placement.h"
#include "ingest/bodies.h"
#include "ingest/detail/call_targets.h"
#include "ingest/detail/detail.h"
#include "ingest/detail/source_maps.h"
#include "ingest/focus.h"
#include "ingest/live/code.h"
#include "ingest/residence.h"
#include "ingest/unwind/marks.h"
#include "ingest/unwind/stacks.h"

#include <fcntl.h>
#include <inttypes.h>

enum {
	// For residence_limit. Reading a page or a compilation may touch any part of a file.
	SAMPLE_REACH = 1,
	LIVE_SAMPLE_REACH = 8,
	PAGE_REACH = 32,
	CODE_REACH = 32,
};

static void on_machine(struct event_sink *sink, enum arch arch)
{
	ingest_of(sink, sink)->arch = arch;
}

static void on_counter(struct event_sink *sink, const struct counter_event *counter)
{
	struct profile *profile = ingest_of(sink, sink)->profile;
	profile->has_stacks |= counter->has_stacks;
	if (counter->number < profile->events.count)
		profile->events.items[counter->number].precision = counter->precision;
	else
		vec_push(&profile->events,
		         (struct sampled_event){profile_intern(profile, counter->name),
		                                counter->precision, counter->frequency_hz});
}

// For an event that changes what lies at some address from that time on.
static void check_punctual(struct ingest *ingest, uint64_t time_ns)
{
	ingest->is_outdated |= ingest->resolved_until_ns && time_ns <= ingest->resolved_until_ns;
}

static void on_task(struct event_sink *sink, const struct task_event *task)
{
	struct ingest *ingest = ingest_of(sink, sink);
	if (task->change == TASK_EXIT)
		return;
	if (task_starts_image(task)) {
		check_punctual(ingest, task->time_ns);
		ingest->is_outdated |= task->time_ns < ingest->last_image_ns;
	}
	struct task_event copy = *task;
	copy.name = task->change == TASK_FORK ? NULL : arena_strdup(&ingest->arena, task->name);
	vec_push(&ingest->tasks, copy);
}

static void on_mapping(struct event_sink *sink, const struct mapping_event *event)
{
	struct ingest *ingest = ingest_of(sink, sink);
	if (event->pid != KERNEL_PID) {
		check_punctual(ingest, event->time_ns);
		uint32_t file = native_file_id(ingest, event);
		vec_push(&ingest->mappings,
		         (struct mapping){event->time_ns, event->address, event->size,
		                          event->file_offset, event->pid, file});
	} else if (starts_with(event->path, "[kernel.kallsyms]")) {
		ingest->kernel.text_address = event->address;
		if (event->build_id.size)
			native_path_facts(ingest, "[kernel.kallsyms]")->build_id = event->build_id;
		kernel_prepare(ingest);
	}
}

static void on_build_id(struct event_sink *sink, const char *path, const struct build_id *id)
{
	native_path_facts(ingest_of(sink, sink), path)->build_id = *id;
}

static void on_code_load(struct event_sink *sink, const struct code_load_event *event)
{
	struct ingest *ingest = ingest_of(sink, sink);
	struct code_load_event load = *event;
	// With a copy, a large dump's pages are needed again only for the code that is shown.
	load.symbol = load.symbol_length
	                      ? arena_strndup(&ingest->arena, load.symbol, load.symbol_length)
	                      : "[unnamed JIT code]";
	rules_correct_load(&load);
	struct body body = body_blank(ingest, BODY_JIT);
	body.address = load.address;
	body.size = (uint32_t)MIN_OF(load.size, UINT32_MAX);
	body.load_ns = load.time_ns;
	body.code_index = load.code_index;
	body.symbol = load.symbol;
	body.bytes = load.bytes;
	body.lines = load.lines;
	body.pid = load.pid;
	body.origin = load.origin;
	body.arch = load.arch;
	vec_push(&ingest->loads, body_add(ingest, &body));
	if (load.origin == CODE_FROM_JITDUMP)
		check_punctual(ingest, load.time_ns);
}

static void on_code_move(struct event_sink *sink, const struct code_move_event *move)
{
	check_punctual(ingest_of(sink, sink), move->time_ns);
	vec_push(&ingest_of(sink, sink)->moves, *move);
}

static void on_memory(struct event_sink *sink, const struct memory_event *memory)
{
	residence_limit(ingest_of(sink, sink), PAGE_REACH);
	page_history_add(&ingest_of(sink, sink)->history, memory);
}

bool ingest_place(struct ingest *ingest)
{
	if (ingest->is_outdated)
		return false;
	stacks_forget_addresses(ingest->stacks);
	call_targets_destroy(ingest->target_cache);
	ingest->target_cache = NULL;
	placement_build(ingest);
	live_update_lives(ingest);
	if (!ingest->expects_more)
		bodies_settle_names(ingest);
	return true;
}

static bool add_sample(struct ingest *ingest, const struct sample_event *sample)
{
	if (!ingest->is_placed)
		ingest_place(ingest);
	residence_limit(ingest, ingest->history.pages.count ? LIVE_SAMPLE_REACH : SAMPLE_REACH);
	if (sample->event < ingest->profile->events.count)
		return stacks_add_sample(ingest, sample);
	ingest->profile->lost = count_add(ingest->profile->lost, 1);
	return true;
}

static void on_sample(struct event_sink *sink, const struct sample_event *sample)
{
	add_sample(ingest_of(sink, sink), sample);
}

bool ingest_try_sample(struct ingest *ingest, const struct sample_event *sample)
{
	// Even a sample that is held back leaves its outer frames resolved.
	ingest->resolved_until_ns = MAX_OF(ingest->resolved_until_ns, sample->time_ns);
	return add_sample(ingest, sample);
}

static void on_loss(struct event_sink *sink, uint64_t samples)
{
	struct profile *profile = ingest_of(sink, sink)->profile;
	profile->lost = count_add(profile->lost, (int64_t)samples);
}

static void on_setting(struct event_sink *sink, const char *key, const char *value)
{
	profile_add_setting(ingest_of(sink, sink)->profile, key, value);
}

static void on_warning(struct event_sink *sink, const char *text)
{
	profile_warn(ingest_of(sink, sink)->profile, "%s", text);
}

static void on_keep_file(struct event_sink *sink, struct input_file *file)
{
	input_file_release(file, 0, file->size);
	vec_push(&ingest_of(sink, sink)->kept_files, *file);
	*file = (struct input_file){0};
}

void ingest_fill_code(struct ingest *ingest, const struct compilation *compilation,
                      struct code *code)
{
	residence_limit(ingest, CODE_REACH);
	if (body_at(ingest, compilation->origin)->kind == BODY_MARK)
		marks_fill_code(ingest, compilation->origin, code);
	else
		code_detail_fill(ingest, compilation, code);
}

static struct error *load_code(struct profile *profile, uint32_t compilation, struct code *code)
{
	ingest_fill_code(ingest_of(profile->source, source), &profile->compilations[compilation],
	                 code);
	return NULL;
}

static void leave_module(struct profile *profile, uint32_t compilation)
{
	struct ingest *ingest = ingest_of(profile->source, source);
	residence_leave(ingest, body_at(ingest, profile->compilations[compilation].origin));
}

static void destroy_source(struct profile_source *source)
{
	ingest_destroy(ingest_of(source, source));
}

// The options that say which code to keep although it was never sampled.
static void take_wishes(struct ingest *ingest, const struct open_options *options)
{
	ingest->options.function = arena_strdup(&ingest->arena, options->function);
	ingest->options.kept_pid = options->kept_pid;
	ingest->options.kept_address = options->kept_address;
	ingest->options.kept_ns = options->kept_ns;
}

struct ingest *ingest_create(const char *name, const struct open_options *options)
{
	struct ingest *ingest = xmalloc(sizeof(*ingest));
	*ingest = (struct ingest){
		.sink = {on_machine, on_counter, on_task, on_mapping, on_build_id, on_code_load,
	                 on_code_move, on_memory, on_sample, on_loss, on_setting, on_warning,
	                 on_keep_file},
		.source = {.load_code = load_code,
	                   .leave_module = leave_module,
	                   .destroy = destroy_source},
		.kernel.unknown_body = NO_ID,
		.unmapped_body = NO_ID,
		.anonymous_body = NO_ID,
		.stacks = stacks_create(),
		.users = 1,
	};
	if (options) {
		take_wishes(ingest, options);
		ingest->options.symfs = arena_strdup(&ingest->arena, options->symfs);
		ingest->options.is_own_recording = options->is_own_recording;
	}
	profile_builder_init(&ingest->builder, name);
	ingest->builder.borrows_symbols = true;
	ingest->profile = ingest->builder.profile;
	return ingest;
}

struct event_sink *ingest_sink(struct ingest *ingest)
{
	return &ingest->sink;
}

void ingest_alias_file(struct ingest *ingest, const char *key, const char *alias)
{
	ingest->is_outdated |= ingest->resolved_until_ns != 0;
	native_path_facts(ingest, key)->alias = arena_strdup(&ingest->arena, alias);
}

void ingest_take_facts(struct ingest *ingest, struct buffer *facts)
{
	inspected_add(&ingest->inspected, facts);
}

void ingest_mark_local(struct ingest *ingest, const char *directory)
{
	int fd = ingest->is_local ? -1 : open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (fd >= 0)
		stacks_spill_to(ingest->stacks, fd);
	ingest->is_local = true;
	kernel_prepare(ingest);
}

void ingest_focus(struct ingest *ingest, const struct subsample *subsample)
{
	ingest_place(ingest);
	if (ingest->profile->events.count == 1)
		focus_on_hottest(ingest, subsample);
}

// Code that still ran after a part of it was overwritten did not end then.
static void set_ends(struct ingest *ingest)
{
	vec_each(compilation, &ingest->builder.compilations) {
		uint64_t end_ns = body_at(ingest, compilation->origin)->end_ns;
		compilation->end_ns = end_ns >= compilation->last_sample_ns ? end_ns : 0;
	}
}

static void keep_native_function(struct ingest *ingest)
{
	const struct open_options *options = &ingest->options;
	if (!options->kept_pid)
		return;
	struct spot spot = {spaces_at(&ingest->spaces, options->kept_pid, options->kept_ns),
	                    options->kept_address, options->kept_ns};
	body_compilation(ingest, locate(ingest, spot).body);
}

struct profile *ingest_snapshot(struct ingest *ingest, const struct open_options *options)
{
	take_wishes(ingest, options ?: &(struct open_options){0});
	struct sample_tree *tree = stacks_flush(ingest);
	keep_native_function(ingest);
	bodies_keep_unsampled(ingest);
	set_ends(ingest);
	ingest->users++;
	return profile_builder_snapshot(&ingest->builder, tree, &ingest->source);
}

struct profile *ingest_finish(struct ingest *ingest)
{
	if (!ingest->is_placed)
		ingest_place(ingest);
	residence_release_all(ingest);
	stacks_finish(ingest);
	kernel_settle(&ingest->kernel);
	keep_native_function(ingest);
	bodies_keep_unsampled(ingest);
	set_ends(ingest);
	placement_name_threads(ingest);
	native_note_builds(ingest);
	if (!ingest->focus)
		native_warn(ingest);
	if (ingest->ambiguous_samples)
		profile_warn(ingest->profile,
		             "%" PRId64
		             " sample%s ambiguous: several functions had the same address "
		             "and no times tell them apart, so the last one listed was taken",
		             ingest->ambiguous_samples,
		             ingest->ambiguous_samples == 1 ? " is" : "s are");
	return profile_builder_finish(&ingest->builder, &ingest->source);
}

void ingest_destroy(struct ingest *ingest)
{
	if (!ingest || --ingest->users)
		return;
	profile_builder_deinit(&ingest->builder);
	stacks_destroy(ingest->stacks);
	source_maps_destroy(ingest->source_maps);
	focus_destroy(ingest->focus);
	marks_destroy(ingest->marks);
	call_targets_destroy(ingest->target_cache);
	inspected_deinit(&ingest->inspected);
	page_history_deinit(&ingest->history);
	buffer_deinit(&ingest->reading_bytes);
	buffer_deinit(&ingest->reference_bytes);
	vec_deinit(&ingest->routine_links);
	string_map_deinit(&ingest->routines_by_page);
	native_deinit(ingest);
	kernel_settle(&ingest->kernel);
	spaces_deinit(&ingest->spaces);
	vec_each(file, &ingest->kept_files)
		input_file_deinit(file);
	vec_deinit(&ingest->kept_files);
	vec_deinit(&ingest->tasks);
	vec_deinit(&ingest->moves);
	vec_deinit(&ingest->mappings);
	vec_deinit(&ingest->bodies);
	vec_deinit(&ingest->loads);
	vec_deinit(&ingest->named_callees);
	arena_deinit(&ingest->arena);
	free(ingest);
}
