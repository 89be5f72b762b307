// V8's inspector, on memory that was saved while it inspected `hot`, from the base program in
// tests/support/v8_words.js. If it comes to read other memory, save the files again:
//
//	SECRET=hunter2xyzzy JITSCOPE_SAVE_INSPECTIONS=DIR JITSCOPE_SAVE_SYMBOL='hot /'
//	jitscope record -- node --allow-natives-syntax words.js
//
// Then drop repeated lines, and those that hold the text of Node's own scripts, and gzip the rest.
#include "base/text.h"
#include "record/inspect/replay.h"
#include "runtime/v8/inspect/layout.h"
#include "runtime/v8/v8.h"
#include "support/testing.h"

#include <inttypes.h>
#include <zlib.h>

#define AUTO_FACTS CLEANUP(facts_deinit)

enum {
	POINTER_IN_MOVABS = 2
};

static const char *const fixtures[] = {"node20", "node26"};

static char *saved_memory(const char *fixture)
{
	AUTO_FREE char *path = xasprintf(SOURCE_DIR "/tests/fixtures/v8/%s.memory.gz", fixture);
	gzFile file = gzopen(path, "r");
	assert_non_null(file);
	struct buffer text = {0};
	char chunk[1 << 14];
	for (int size; (size = gzread(file, chunk, sizeof(chunk))) > 0;)
		buffer_append(&text, chunk, (size_t)size);
	gzclose(file);
	return text.data;
}

// `edit` is a line of the same format, which wins over the saved ones.
static bool inspect(const char *memory, const char *edit, struct fact_list *facts)
{
	AUTO_FREE char *edited = xasprintf("%s%s", edit, memory);
	struct target *target = NULL;
	assert_ok(replay_open(edited, &target));
	bool has_opened = replay_inspect(target, &v8_inspector, "hot /", facts);
	target_destroy(target);
	return has_opened;
}

// One line for each fact, without its offset.
static char *describe(const struct fact_list *facts)
{
	struct buffer out = {0};
	buffer_putc(&out, '\n');
	vec_each(reference, &facts->references)
		buffer_printf(&out, "%s %s\n", reference_kind_name(reference->kind),
		              reference->name);
	vec_each(target, &facts->targets)
		buffer_printf(&out, "call %s\n", target->name);
	vec_each(role, &facts->roles)
		buffer_printf(&out, "%s: %s\n", role_name(role->role), role->reason);
	vec_each(position, &facts->positions) {
		for (const struct source_frame *frame = position->frames;
		     frame < position->frames + position->frame_count; frame++)
			buffer_printf(&out, "%s (%s) line %u;", frame->function, frame->position,
			              frame->line);
		buffer_putc(&out, '\n');
	}
	return out.data;
}

// The first number on the first line that has the text.
static uint64_t address_on_line(const char *memory, const char *text)
{
	const char *line = strstr(memory, text);
	assert_non_null(line);
	while (line[-1] != '\n')
		line--;
	return strtoull(strchr(line, ' '), NULL, 16);
}

static void saved_code_gets_the_names_in_its_source(void **state)
{
	static const char *const expected[] = {
		"\nclass Circle {r, x, tag}\n",
		"\nclass Array PACKED_ELEMENTS {length}\n",
		"\nclass Object {?, size}\n",
		"\nfield Circle.r\n",
		"\nstring round\n",
		"\nstatic SECRET: String\n",
		"\nstatic origin: Map\n",
		"\nstatic total\n",
		"\nstatic calls\n",
		"\nruntime true_value\n",
		"\ncall remote\n",
		"\ncall Runtime::StackGuardWithGap\n",
		"\nbounds-check: out of bounds\n",
		"\ntype-check: wrong map\n",
		"\narea (3:7) line 4;hot (15:13) line 19;\n",
	};
	for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
		AUTO_FREE char *memory = saved_memory(fixtures[i]);
		AUTO_FACTS struct fact_list facts = {0};
		assert_true(inspect(memory, "", &facts));
		AUTO_FREE char *text = describe(&facts);
		for (size_t j = 0; j < COUNT_OF(expected); j++)
			assert_contains(text, expected[j]);
		assert_null(strstr(text, "hunter2"));
		assert_true(facts.plain_numbers.count > 0);
	}
}

static void an_unknown_version_is_not_inspected(void **state)
{
	AUTO_FREE char *memory = saved_memory("node26");
	AUTO_FREE char *edit =
		xasprintf("memory %" PRIx64 " 07\n", address_on_line(memory, "Version6minor_E"));
	AUTO_FACTS struct fact_list facts = {0};
	assert_false(inspect(memory, edit, &facts));
}

static void an_object_that_moves_meanwhile_gets_no_name(void **state)
{
	for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
		AUTO_FREE char *memory = saved_memory(fixtures[i]);
		AUTO_FACTS struct fact_list before = {0}, after = {0};
		inspect(memory, "", &before);
		AUTO_BUFFER struct buffer edits = {0};
		vec_each(reference, &before.references)
			if (starts_with(reference->name, "Circle {"))
				buffer_printf(&edits, "later %" PRIx64 " 00\n",
				              address_on_line(memory, "hot /") + reference->offset +
				                      POINTER_IN_MOVABS);
		inspect(memory, buffer_text(&edits), &after);
		AUTO_FREE char *text = describe(&after);
		assert_null(strstr(text, "Circle"));
		assert_contains(text, "\nstring round\n");
	}
}

// The first word of an object that is being moved is its new address.
static void a_shape_whose_prototype_is_moving_gets_no_half_name(void **state)
{
	for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
		AUTO_FREE char *memory = saved_memory(fixtures[i]);
		AUTO_FACTS struct fact_list before = {0}, after = {0};
		inspect(memory, "", &before);
		uint64_t map = 0;
		vec_each(reference, &before.references)
			if (starts_with(reference->name, "Circle {"))
				memcpy(&map, before.bytes + reference->offset + POINTER_IN_MOVABS,
				       sizeof(map));
		struct target *target = NULL;
		assert_ok(replay_open(memory, &target));
		uint64_t prototype = target_number(target, map - HEAP_TAG + MAP_PROTOTYPE, WORD);
		target_destroy(target);
		AUTO_FREE char *edit =
			xasprintf("memory %" PRIx64 " 0010000000010000\n", prototype - HEAP_TAG);
		inspect(memory, edit, &after);
		AUTO_FREE char *text = describe(&after);
		assert_null(strstr(text, "{r, x, tag}"));
		assert_null(strstr(text, "\nfield r\n"));
		assert_contains(text, "\nstring round\n");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saved_code_gets_the_names_in_its_source),
		cmocka_unit_test(an_unknown_version_is_not_inspected),
		cmocka_unit_test(an_object_that_moves_meanwhile_gets_no_name),
		cmocka_unit_test(a_shape_whose_prototype_is_moving_gets_no_half_name),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
