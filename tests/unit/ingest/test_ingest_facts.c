// Which compilation gets the facts of an inspection.
#include "formats/perf/spool.h"
#include "formats/perf/spool_facts.h"
#include "record/inspect/fact_list.h"
#include "support/scene.h"
#include "support/testing.h"

// movabs rax, POINTER; call rax; ret
#define CALLS(low_byte) "\x48\xb8" low_byte "\x22\x33\x44\x55\x7f\x00\x00\xff\xd0\xc3"
#define OTHER_CODE "\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\xc3"

static struct fact_list facts_naming(const char *class, const uint8_t *bytes, size_t size)
{
	struct fact_list facts = {.bytes = bytes, .size = (uint32_t)size};
	facts_add_reference(&facts, (struct reference){0, REFERENCE_CLASS, 1, class});
	return facts;
}

static void spool(struct buffer *out, uint64_t time_ns, struct fact_list facts)
{
	AUTO_BUFFER struct buffer encoded = {0};
	spool_facts_encode(&facts, &encoded);
	struct spool_facts header = {time_ns, 0x1000, SCENE_PID, (uint32_t)encoded.size};
	buffer_append(out, &header, sizeof(header));
	buffer_append(out, encoded.data, encoded.size);
	facts_deinit(&facts);
}

static const char *class_in(struct scene *s, const char *function)
{
	const struct code *code = scene_code(s, function, 1);
	assert_int_equal(code->is_inspected, code->reference_count);
	return code->reference_count ? code->references->name : "";
}

static void facts_go_to_the_code_that_lived_then(void **state)
{
	struct scene s;
	struct buffer facts = {0};
	scene_init(&s, ARCH_X86_64);
	const char *functions[] = {"f", "g", "h", "i"};
	for (uint64_t i = 0; i < COUNT_OF(functions); i++)
		scene_load(&s, 100 * i + 100, 0x1000, functions[i], CODE(CALLS("\x11")));
	spool(&facts, 150, facts_naming("F", CODE(CALLS("\x11"))));
	spool(&facts, 350, facts_naming("H", CODE(CALLS("\x99"))));
	spool(&facts, 450, facts_naming("Stranger", CODE(OTHER_CODE)));
	ingest_take_facts(s.ingest, &facts);
	for (uint64_t i = 0; i < COUNT_OF(functions); i++)
		scene_sample(&s, 100 * i + 110, 0x1000);
	scene_finish(&s);
	assert_string_equal(class_in(&s, "f"), "F");
	assert_string_equal(class_in(&s, "g"), "");
	assert_string_equal(class_in(&s, "h"), "H");
	assert_string_equal(class_in(&s, "i"), "");
	scene_deinit(&s);
}

static void the_names_are_those_of_the_bytes_that_are_kept(void **state)
{
	struct scene s;
	struct buffer facts = {0};
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 10, 0x1000, "f", CODE(CALLS("\x22")));
	spool(&facts, 20, facts_naming("Before", CODE(CALLS("\x11"))));
	spool(&facts, 30, facts_naming("Kept", CODE(CALLS("\x22"))));
	spool(&facts, 40, facts_naming(NULL, CODE(CALLS("\x22"))));
	spool(&facts, 50, facts_naming("After", CODE(CALLS("\x33"))));
	ingest_take_facts(s.ingest, &facts);
	scene_sample(&s, 15, 0x1000);
	scene_finish(&s);
	assert_string_equal(class_in(&s, "f"), "Kept");
	scene_deinit(&s);
}

static void spool_every_kind(struct buffer *out)
{
	struct fact_list facts = facts_naming("A", CODE(CALLS("\x11")));
	facts.level = 3;
	facts_name_function(&facts, "f<int>");
	facts_add_target(&facts, (struct call_target){10, "callee", "(int)"});
	facts_add_target(&facts, (struct call_target){99, "outside"});
	facts_add_role(&facts, 10, ROLE_ALLOCATION, "slow path");
	facts_add_plain_number(&facts, 0);
	struct source_frame frames[] = {{"inner", "a.cs", 7, UNKNOWN_COUNT}, {"f", "a.cs", 9, 4}};
	facts_add_position(&facts, (struct source_position){10, 2, frames});
	spool(out, 20, facts);
}

static struct scene scene_with(struct buffer *facts)
{
	struct scene s;
	scene_init(&s, ARCH_X86_64);
	scene_load(&s, 10, 0x1000, "f", CODE(CALLS("\x11")));
	ingest_take_facts(s.ingest, facts);
	buffer_deinit(facts);
	scene_sample(&s, 15, 0x1000);
	scene_finish(&s);
	return s;
}

static void every_kind_of_fact_arrives(void **state)
{
	struct buffer facts = {0};
	spool_every_kind(&facts);
	struct scene s = scene_with(&facts);
	assert_int_equal(scene_compilation(&s, "f<int>", 1)->level, 3);
	const struct code *code = scene_code(&s, "f<int>", 1);
	assert_int_equal(code->target_count, 1);
	assert_string_equal(code->targets->signature, "(int)");
	assert_string_equal(code->roles->reason, "slow path");
	assert_int_equal(code->plain_number_count, 1);
	assert_int_equal(code->positions->frames[0].bytecode, UNKNOWN_COUNT);
	assert_int_equal(code->positions->frames[1].line, 9);
	scene_deinit(&s);
}

static void damaged_facts_cost_no_samples(void **state)
{
	uint64_t seed = 1;
	for (int round = 0; round < 300; round++) {
		struct buffer facts = {0};
		spool_every_kind(&facts);
		facts.data[random_below(&seed, (uint32_t)facts.size)] = (char)random_next(&seed);
		buffer_truncate(&facts, facts.size - (round % 4 ? 0 : random_below(&seed, 60)));
		struct scene s = scene_with(&facts);
		const struct code *code = profile_code(s.profile, 0);
		assert_int_equal(code->hit_count, 1);
		for (size_t i = 0; i < code->reference_count; i++)
			assert_non_null(reference_kind_name(code->references[i].kind));
		scene_deinit(&s);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(facts_go_to_the_code_that_lived_then),
		cmocka_unit_test(the_names_are_those_of_the_bytes_that_are_kept),
		cmocka_unit_test(every_kind_of_fact_arrives),
		cmocka_unit_test(damaged_facts_cost_no_samples),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
