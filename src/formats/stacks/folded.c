#include "formats/stacks/folded.h"

#include "formats/stacks/named_stacks.h"

#include <ctype.h>

enum {
	HEAD_BYTES = 1 << 20,
	LINES_TO_RECOGNISE = 100,
	// Counts that add up to more are periods or times, and not numbers of samples.
	MAX_SAMPLES = 10 * 1000 * 1000,
};
#define MAX_TOTAL (1ULL << 56)

struct counted_stack {
	uint32_t frame;
	uint64_t count;
};

struct reader {
	struct named_stacks stacks;
	VEC(struct counted_stack) counted;
	uint64_t total, divisor; // The counts' sum, and their greatest common divisor.
	size_t with_two_counts;
};

// Cuts the number off the end of the line and returns it, or returns NULL.
static char *split_number(char *line)
{
	char *number = line + strlen(line);
	while (number > line && (isdigit((unsigned char)number[-1]) || number[-1] == '.'))
		number--;
	char *end = number;
	while (end > line && isblank((unsigned char)end[-1]))
		end--;
	if (end == number || end == line || !isdigit((unsigned char)*number))
		return NULL;
	*end = '\0';
	return number;
}

static bool holds_nothing(const char *line)
{
	return line_is_filler(line) || starts_with(line, "# ");
}

bool folded_recognise(const uint8_t *data, size_t size)
{
	struct input_file head = {.data = data, .size = MIN_OF(size, (size_t)HEAD_BYTES)};
	CLEANUP(log_lines_deinit) struct log_lines lines = {&head};
	size_t nested = 0, flat = 0, other = 0;
	while (nested + flat + other < LINES_TO_RECOGNISE && stack_lines_next(&lines)) {
		if (holds_nothing(lines.text))
			continue;
		const char *separator = strchr(lines.text, ';');
		if (!split_number(lines.text))
			other++;
		else if (separator && separator > lines.text && separator[-1] != ' ' &&
		         separator[1] != ' ')
			nested++;
		else
			flat++;
	}
	// A word and a number are weak evidence, so without stacks every line must fit.
	return nested ? nested + flat >= other : flat && !other && !lines.bad_line;
}

// FlameGraph and async-profiler end a name with its kind: "_[k]" for the kernel, "_[j]" for
// compiled code, and so on.
static struct named_frame frame_of(char *name)
{
	struct named_frame frame = {.symbol = name};
	size_t length = strlen(name), mark = strlen("_[k]");
	if (length > mark && starts_with(name + length - mark, "_[") && name[length - 1] == ']' &&
	    strchr("kjiw01", name[length - 2])) {
		frame.origin = name[length - 2] == 'k' ? FRAME_KERNEL : FRAME_OF_RUNTIME;
		name[length - mark] = '\0';
	}
	return frame;
}

static uint32_t add_stack(struct named_stacks *stacks, char *names)
{
	uint32_t frame = NO_ID;
	for (char *name; !named_stacks_is_full(stacks) && (name = strsep(&names, ";"));) {
		if (!*name && (names || frame != NO_ID))
			continue;
		stacks->builder.profile->has_stacks |= frame != NO_ID;
		struct named_frame named = frame_of(name);
		frame = profile_builder_frame(&stacks->builder, frame,
		                              named_stacks_compilation(stacks, &named), NO_ID);
	}
	return frame;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

static struct error *add_line(struct reader *reader, const struct log_lines *lines)
{
	char *stack = lines->text + strspn(lines->text, " \t"), *number = split_number(stack), *end;
	if (!number) {
		unread_lines_add(&reader->stacks.unread, lines->number);
		return NULL;
	}
	uint64_t count = strtoull(number, &end, 10);
	if (end[strspn(end, ".0")])
		return error_new("%s, line %zu: the count %.30s is not a whole number",
		                 lines->file->name, lines->number, number);
	if (count > MAX_TOTAL - reader->total)
		return error_new("%s, line %zu: the counts add up to more than 2^56",
		                 lines->file->name, lines->number);
	if (!count)
		return NULL;
	AUTO_FREE char *copy = xstrdup(stack);
	reader->with_two_counts += split_number(copy) != NULL;
	reader->total += count;
	reader->divisor = common_divisor(count, reader->divisor);
	vec_push(&reader->counted,
	         (struct counted_stack){add_stack(&reader->stacks, stack), count});
	return named_stacks_check(&reader->stacks, lines);
}

// How much of a count one sample stands for.
static uint64_t choose_period(const struct reader *reader)
{
	if (reader->total <= MAX_SAMPLES)
		return 1;
	struct profile *profile = reader->stacks.builder.profile;
	uint64_t most = (uint64_t)sample_weight(&(struct sample){.period = UINT64_MAX});
	bool is_fixed = reader->total / reader->divisor <= MAX_SAMPLES;
	profile_warn(profile,
	             "%s: the counts are too large to be samples, so they are taken as weights: "
	             "shares are exact, but %s counts as one sample",
	             profile->name, is_fixed ? "their common divisor" : "each line");
	return is_fixed ? MIN_OF(reader->divisor, most) : most;
}

static void add_samples(struct reader *reader)
{
	struct profile_builder *builder = &reader->stacks.builder;
	uint64_t period = choose_period(reader);
	struct sample sample = {.thread = profile_builder_thread(builder, 0, 0),
	                        .event = named_stacks_event(&reader->stacks, NULL)};
	vec_each(stack, &reader->counted) {
		sample.frame = stack->frame;
		for (uint64_t left = stack->count; left; left -= sample.period) {
			sample.period = MIN_OF(left, period);
			profile_builder_sample(builder, &sample);
		}
	}
}

static void reader_deinit(struct reader *reader)
{
	named_stacks_deinit(&reader->stacks);
	vec_deinit(&reader->counted);
}

struct error *folded_read(const struct input_file *file, struct profile **out)
{
	CLEANUP(reader_deinit) struct reader reader = {0};
	named_stacks_init(&reader.stacks, file->name);
	CLEANUP(log_lines_deinit) struct log_lines lines = {file};
	while (stack_lines_next(&lines))
		if (!holds_nothing(lines.text))
			TRY(add_line(&reader, &lines));
	if (!reader.total)
		return error_new("%s: the folded stacks hold no samples", file->name);
	if (reader.with_two_counts == reader.counted.count)
		return error_new("%s: has two counts on each line, as difffolded.pl writes; give "
		                 "'jitscope diff' the two files that it was made from",
		                 file->name);
	add_samples(&reader);
	*out = named_stacks_finish(&reader.stacks, &lines, "folded stacks");
	return NULL;
}
