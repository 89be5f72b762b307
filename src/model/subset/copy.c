#include "model/subset/copy.h"

#include "base/text.h"

struct copy_source {
	struct profile_source source;
	VEC(struct profile *) inputs;
	struct code_owner *owners;
	const char *counts_caveat;
};

void profile_copy_init(struct profile_copy *copy, const char *name)
{
	*copy = (struct profile_copy){0};
	profile_builder_init(&copy->builder, name);
}

static void free_numbers(struct profile_copy *copy)
{
	free(copy->compilations);
	free(copy->frames);
	free(copy->threads);
	free(copy->events);
}

void profile_copy_deinit(struct profile_copy *copy)
{
	profile_builder_deinit(&copy->builder);
	vec_deinit(&copy->owners);
	vec_deinit(&copy->path);
	free_numbers(copy);
}

static uint32_t *no_ids(size_t count)
{
	return memset(xreallocarray(NULL, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

void profile_copy_from(struct profile_copy *copy, struct profile *input)
{
	free_numbers(copy);
	copy->input = input;
	copy->compilations = no_ids(input->compilation_count);
	copy->frames = no_ids(profile_frames(input)->count);
	copy->threads = no_ids(input->threads.count);
	copy->events = no_ids(input->events.count);
	// Functions that tie keep this order. Those that get no compilation are dropped at the end.
	for (uint32_t id = 0; id < input->function_count; id++)
		profile_builder_function(&copy->builder, &profile_function(input, id)->id);
}

uint32_t profile_copy_compilation(struct profile_copy *copy, uint32_t id)
{
	struct compilation compilation = *profile_compilation(copy->input, id);
	compilation.function = profile_builder_function(
		&copy->builder, &profile_function(copy->input, compilation.function)->id);
	compilation.samples = 0;
	compilation.first_sample_ns = compilation.last_sample_ns = 0;
	compilation.origin = (uint32_t)copy->owners.count;
	vec_push(&copy->owners, (struct code_owner){copy->input, id});
	return copy->compilations[id] = profile_builder_compilation(&copy->builder, &compilation);
}

void profile_copy_figures(struct profile_copy *copy, uint32_t id)
{
	struct compilation *added = &copy->builder.compilations.items[copy->compilations[id]];
	added->samples = added->weight = profile_compilation(copy->input, id)->samples;
}

void profile_copy_function(struct profile_copy *copy, uint32_t id)
{
	const struct function *function = profile_function(copy->input, id);
	for (uint32_t i = 0; i < function->compilation_count; i++)
		if (copy->compilations[function->first_compilation + i] == NO_ID)
			profile_copy_compilation(copy, function->first_compilation + i);
}

void profile_copy_unsampled_functions(struct profile_copy *copy)
{
	for (uint32_t id = 0; id < copy->input->function_count; id++) {
		const struct function *function = profile_function(copy->input, id);
		if (function->samples <= 0 && function->total_samples <= 0)
			profile_copy_function(copy, id);
	}
}

uint32_t profile_copy_frame(struct profile_copy *copy, uint32_t leaf)
{
	const struct frame *frames = copy->input->frames.items;
	uint32_t id = leaf;
	for (; id != NO_ID && copy->frames[id] == NO_ID;
	     id = copy->drops_stacks ? NO_ID : frames[id].parent)
		vec_push(&copy->path, id);
	for (uint32_t parent = id == NO_ID ? NO_ID : copy->frames[id]; copy->path.count;) {
		id = copy->path.items[--copy->path.count];
		uint32_t compilation = frames[id].compilation;
		if (copy->compilations[compilation] == NO_ID)
			profile_copy_function(
				copy, profile_compilation(copy->input, compilation)->function);
		parent = copy->frames[id] = profile_builder_frame(
			&copy->builder, parent, copy->compilations[compilation], frames[id].offset);
	}
	return copy->frames[leaf];
}

uint32_t profile_copy_thread(struct profile_copy *copy, uint32_t id)
{
	if (copy->threads[id] == NO_ID) {
		const struct thread *thread = &copy->input->threads.items[id];
		struct profile *profile = copy->builder.profile;
		copy->threads[id] =
			profile_builder_thread(&copy->builder, thread->pid, thread->tid);
		struct thread *added = &profile->threads.items[copy->threads[id]];
		if (!added->name)
			added->name = profile_intern(profile, thread->name);
	}
	return copy->threads[id];
}

struct sampled_event *profile_copy_event(struct profile_copy *copy, uint32_t id)
{
	struct profile *profile = copy->builder.profile;
	if (copy->events[id] != NO_ID)
		return &profile->events.items[copy->events[id]];
	struct sampled_event event = copy->input->events.items[id];
	event.name = profile_intern(profile, event.name);
	event.samples = 0;
	uint32_t found = 0;
	while (found < profile->events.count && profile->events.items[found].name != event.name)
		found++;
	if (found == profile->events.count)
		vec_push(&profile->events, event);
	copy->events[id] = found;

	struct sampled_event *united = &profile->events.items[found];
	united->precision = MIN_OF(united->precision, event.precision);
	if (united->frequency_hz != event.frequency_hz)
		united->frequency_hz = UNKNOWN_COUNT;
	return united;
}

void profile_copy_sample(struct profile_copy *copy, const struct sample *sample)
{
	struct sample added = *sample;
	profile_copy_event(copy, sample->event);
	added.event = copy->events[sample->event];
	added.thread = profile_copy_thread(copy, sample->thread);
	added.frame = profile_copy_frame(copy, sample->frame);
	profile_builder_sample(&copy->builder, &added);
}

void profile_copy_decision(struct profile_copy *copy, struct inlining_decision decision)
{
	struct profile *profile = copy->builder.profile;
	const char **texts[] = {&decision.root,        &decision.tier,   &decision.caller,
	                        &decision.callee,      &decision.reason, &decision.doubt,
	                        &decision.first_reason};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = profile_intern(profile, *texts[i]);
	if (decision.compilation != NO_ID)
		decision.compilation = copy->compilations[decision.compilation];
	if (decision.compilation == NO_ID)
		decision.offset = NO_ID;
	vec_push(&profile->decisions, decision);
}

void profile_copy_settings(struct profile_copy *copy, bool keeps_timings)
{
	struct profile *profile = copy->builder.profile;
	vec_each(setting, &copy->input->settings)
		if (keeps_timings || !(same_text(setting->key, "wall_seconds") ||
		                       same_text(setting->key, "cpu_seconds")))
			profile_add_setting(profile, setting->key, setting->value);
}

void profile_copy_notes(struct profile_copy *copy, bool keeps_timings)
{
	profile_copy_settings(copy, keeps_timings);
	profile_load_decisions(copy->input);
	vec_each(decision, &copy->input->decisions)
		profile_copy_decision(copy, *decision);
	vec_each(warning, &copy->input->warnings)
		profile_warn(copy->builder.profile, "%s", *warning);
}

static void add_caveat(struct code *code, const char *caveat)
{
	code->counts = arena_copy(&code->arena, code->counts, sizeof(*code->counts));
	const char *earlier = code->counts->caveat;
	code->counts->caveat =
		earlier ? arena_printf(&code->arena, "%s; %s", earlier, caveat) : caveat;
}

static struct error *load_code(struct profile *profile, uint32_t id, struct code *code)
{
	const struct copy_source *source = (const struct copy_source *)profile->source;
	struct code_owner owner = source->owners[profile_compilation(profile, id)->origin];
	size_t warning_count = owner.profile->warnings.count;
	bool was_held = profile_holds_code(owner.profile, owner.compilation);
	struct code *original = profile_code(owner.profile, owner.compilation);
	*code = *original;
	// The input's hits include samples that the copy may lack, and use its numbers.
	code->hit_count = code->callee_count = 0;
	// Code that the input already held may have been changed, and can't be fetched again, so it
	// is borrowed. Other code moves here, where profile_forget_code can free it.
	if (was_held) {
		code->arena = (struct arena){0};
	} else {
		original->arena = (struct arena){0};
		profile_forget_code(owner.profile, owner.compilation);
	}
	if (code->counts && source->counts_caveat)
		add_caveat(code, source->counts_caveat);
	while (warning_count < owner.profile->warnings.count)
		profile_warn(profile, "%s", owner.profile->warnings.items[warning_count++]);
	return profile_check(owner.profile);
}

static void leave_module(struct profile *profile, uint32_t id)
{
	const struct copy_source *source = (const struct copy_source *)profile->source;
	struct code_owner owner = source->owners[profile_compilation(profile, id)->origin];
	profile_leave_module(owner.profile, owner.compilation);
}

static void destroy(struct profile_source *base)
{
	struct copy_source *source = (struct copy_source *)base;
	vec_each(input, &source->inputs)
		profile_destroy(*input);
	vec_deinit(&source->inputs);
	free(source->owners);
	free(source);
}

struct profile *profile_copy_finish(struct profile_copy *copy, struct profile **inputs,
                                    size_t count)
{
	struct copy_source *source = xmalloc(sizeof(*source));
	*source = (struct copy_source){.source = {.load_code = load_code,
	                                          .leave_module = leave_module,
	                                          .destroy = destroy},
	                               .owners = copy->owners.items,
	                               .counts_caveat = copy->counts_caveat};
	copy->owners.items = NULL;
	for (size_t i = 0; i < count; i++)
		vec_push(&source->inputs, inputs[i]);
	return profile_builder_finish(&copy->builder, &source->source);
}
