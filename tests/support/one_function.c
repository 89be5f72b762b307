#include "support/one_function.h"

#include "model/builder/profile_builder.h"

#include <string.h>

static uint32_t add_function(struct profile_builder *builder, const char *name,
                             const struct one_function *function)
{
	struct function_name id = {.name = name, .runtime = function->runtime};
	struct compilation row = compilation_unknown(profile_builder_function(builder, &id), name);
	row.arch = function->arch ? function->arch : ARCH_X86_64;
	row.tier = function->tier;
	row.address = ONE_FUNCTION_ADDRESS;
	row.size = (uint32_t)strlen(function->hex) / 2;
	return profile_builder_compilation(builder, &row);
}

static void add_samples(struct profile_builder *builder, uint32_t frame, int64_t count)
{
	struct sample sample = {.frame = frame, .thread = profile_builder_thread(builder, 1, 1)};
	while (count-- > 0)
		profile_builder_sample(builder, &sample);
}

static void fill_code(struct code *code, const struct one_function *function)
{
	size_t size = strlen(function->hex) / 2;
	uint8_t *bytes = arena_new(&code->arena, uint8_t, size);
	for (size_t i = 0; i < size; i++) {
		char digits[] = {function->hex[2 * i], function->hex[2 * i + 1], 0};
		bytes[i] = (uint8_t)strtoul(digits, NULL, 16);
	}
	code->bytes = bytes;
	code->source = BYTES_JITDUMP;
	code->targets = arena_copy(&code->arena, function->targets, sizeof(function->targets));
	while (code->target_count < COUNT_OF(function->targets) &&
	       code->targets[code->target_count].name)
		code->target_count++;
}

struct profile *one_function_profile(const struct one_function *function, uint32_t *compilation)
{
	struct profile_builder builder;
	profile_builder_init(&builder, "test");
	vec_push(&builder.profile->events,
	         (struct sampled_event){.name = "cpu-clock", .precision = function->precision});
	uint32_t own = add_function(&builder, "subject", function);
	for (size_t i = 0; i < COUNT_OF(function->hits) && function->hits[i].samples; i++)
		add_samples(&builder,
		            profile_builder_frame(&builder, NO_ID, own, function->hits[i].offset),
		            function->hits[i].samples);
	if (function->beneath.samples) {
		builder.profile->has_stacks = true;
		uint32_t caller =
			profile_builder_frame(&builder, NO_ID, own, function->beneath.offset);
		uint32_t callee = add_function(&builder, "callee", function);
		add_samples(&builder, profile_builder_frame(&builder, caller, callee, 0),
		            function->beneath.samples);
	}
	struct profile *profile = profile_builder_finish(&builder, NULL);
	*compilation = strcmp(profile_compilation(profile, 0)->symbol, "subject") != 0;
	fill_code(profile_code(profile, *compilation), function);
	return profile;
}
