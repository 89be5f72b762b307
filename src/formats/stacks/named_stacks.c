#include "formats/stacks/named_stacks.h"

#include "base/file/input_limits.h"
#include "formats/text/pasted_text.h"

void named_stacks_init(struct named_stacks *stacks, const char *name)
{
	*stacks = (struct named_stacks){0};
	profile_builder_init(&stacks->builder, name);
	stacks->builder.profile->lost = UNKNOWN_COUNT;
	profile_add_setting(stacks->builder.profile, "input", path_base_name(name));
}

void named_stacks_deinit(struct named_stacks *stacks)
{
	profile_builder_deinit(&stacks->builder);
	string_map_deinit(&stacks->compilation_by_frame);
	buffer_deinit(&stacks->key);
}

bool stack_lines_next(struct log_lines *lines)
{
	if (!log_lines_next(lines))
		return false;
	while (lines->text[0] == '>')
		lines->text += lines->text[1] == ' ' ? 2 : 1;
	return true;
}

// A JIT's code is in anonymous memory, or is named from a perf map or the files of `perf inject`.
static bool is_jit_module(const char *module)
{
	const char *name = path_base_name(module);
	return !*module || (starts_with(name, "perf-") && ends_with(name, ".map")) ||
	       starts_with(name, "jitted-") || starts_with(module, "//anon") ||
	       starts_with(module, "/memfd:") || starts_with(module, "[JIT]");
}

enum frame_origin frame_origin_of(uint64_t address, const char *module)
{
	if (address >> 48 == 0xffff || (module && starts_with(module, "[kernel")))
		return FRAME_KERNEL;
	return module && !is_jit_module(module) ? FRAME_NATIVE : FRAME_OF_RUNTIME;
}

// "malloc@@GLIBC_2.2.5" is malloc, but "malloc@plt" is not.
static const char *without_version(const char *symbol, struct arena *arena)
{
	const char *at = strchr(symbol, '@');
	return at && at > symbol && !ends_with(at, "@plt") ? arena_copy_range(arena, symbol, at)
	                                                   : symbol;
}

// Unnamed code gets the names that it has in a recording.
static struct function_name unnamed_code(const struct named_frame *frame, struct arena *arena)
{
	if (frame->origin == FRAME_KERNEL)
		return (struct function_name){.name = "[kernel]", .runtime = &kernel_runtime};
	if (frame->origin == FRAME_NATIVE)
		return (struct function_name){
			arena_printf(arena, "[unknown in %s]", path_base_name(frame->module)),
			frame->module};
	return (struct function_name){frame->module ? "[unknown JIT code]" : "[unknown]"};
}

static struct symbol_name name_of(const struct named_frame *frame, struct arena *arena)
{
	if (!frame->symbol)
		return (struct symbol_name){unnamed_code(frame, arena)};
	if (starts_with(frame->symbol, "[unknown"))
		return (struct symbol_name){{.name = frame->symbol}};
	if (frame->origin == FRAME_OF_RUNTIME)
		return symbol_name_parse(frame->symbol, arena);
	if (frame->origin == FRAME_NATIVE)
		return symbol_name_native(without_version(frame->symbol, arena), frame->module,
		                          arena);
	return (struct symbol_name){
		{.name = frame->symbol, .module = "[kernel]", .runtime = &kernel_runtime},
		"native"};
}

uint32_t named_stacks_compilation(struct named_stacks *stacks, const struct named_frame *frame)
{
	struct buffer *key = &stacks->key;
	buffer_truncate(key, 0);
	buffer_varint(key, frame->origin);
	buffer_varint(key, frame->pid);
	buffer_varint(key, frame->start);
	buffer_puts(key, frame->symbol ? frame->symbol : "");
	buffer_putc(key, '\0');
	buffer_puts(key, frame->module ? frame->module : "");
	uint32_t *slot = string_map_slot(&stacks->compilation_by_frame, key->data, key->size);
	if (*slot == NO_ID) {
		CLEANUP(arena_deinit) struct arena arena = {0};
		struct symbol_name name = name_of(frame, &arena);
		struct compilation compilation = compilation_unknown(
			profile_builder_function(&stacks->builder, &name.function),
			frame->symbol ? frame->symbol : name.function.name);
		compilation.tier = name.tier;
		compilation.pid = frame->pid;
		compilation.address = frame->start;
		*slot = profile_builder_compilation(&stacks->builder, &compilation);
	}
	return *slot;
}

uint32_t named_stacks_event(struct named_stacks *stacks, const char *name)
{
	struct profile *profile = stacks->builder.profile;
	name = name ? name : "an unnamed event";
	for (uint32_t id = 0; id < profile->events.count; id++)
		if (!strcmp(profile->events.items[id].name, name))
			return id;
	vec_push(&profile->events, ((struct sampled_event){.name = profile_intern(profile, name),
	                                                   .precision = -1,
	                                                   .frequency_hz = UNKNOWN_COUNT}));
	return (uint32_t)profile->events.count - 1;
}

bool named_stacks_is_full(const struct named_stacks *stacks)
{
	return stacks->builder.tree.frames.count > MAX_NAMED_FRAMES;
}

struct error *named_stacks_check(const struct named_stacks *stacks, const struct log_lines *lines)
{
	if (!named_stacks_is_full(stacks))
		return NULL;
	return error_new("%s, line %zu: more than %d distinct frames, the limit for stacks as text",
	                 lines->file->name, lines->number, MAX_NAMED_FRAMES);
}

struct profile *named_stacks_finish(struct named_stacks *stacks, const struct log_lines *lines,
                                    const char *format)
{
	struct profile *profile = stacks->builder.profile;
	const char *name = lines->file->name;
	if (stacks->unread.count)
		profile_warn(profile, UNREAD_LINES_FORMAT,
		             UNREAD_LINES_ARGUMENTS(name, stacks->unread, format));
	if (lines->bad_line)
		profile_warn(profile, "%s, line %zu: " NOT_TEXT_ADVICE, name, lines->bad_line);
	return profile_builder_finish(&stacks->builder, NULL);
}
