// HotSpot's inspector, on memory that was saved while it inspected Words.hot, from
// tests/workloads/references-java. If it comes to read other memory, save the files again:
//
//	WORDS_SECRET=hunter2 JITSCOPE_SAVE_INSPECTIONS=DIR JITSCOPE_SAVE_SYMBOL=Words.hot
//	jitscope record -- java -Xbatch -XX:-TieredCompilation -XX:+UseG1GC
//		-XX:CompileCommand=dontinline,Words::hot Words 2
//	awk '!seen[$0]++' DIR/*.memory | gzip -9n >tests/fixtures/hotspot/jdk17.memory.gz
#include "base/text.h"
#include "isa/isa.h"
#include "record/inspect/replay.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/vm/code_cache.h"
#include "runtime/hotspot/vm/names.h"
#include "runtime/hotspot/vm/nmethod.h"
#include "support/testing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

static const char *const fixtures[] = {"jdk17", "jdk25"};

// `edits` are lines of the same format, which win over the saved ones.
static char *saved_memory(const char *fixture, const char *edits)
{
	AUTO_FREE char *path =
		xasprintf(SOURCE_DIR "/tests/fixtures/hotspot/%s.memory.gz", fixture);
	gzFile file = gzopen(path, "r");
	assert_non_null(file);
	struct buffer text = {0};
	buffer_puts(&text, edits);
	char chunk[1 << 14];
	for (int size; (size = gzread(file, chunk, sizeof(chunk))) > 0;)
		buffer_append(&text, chunk, (size_t)size);
	gzclose(file);
	return text.data;
}

// One line for each fact, without its offset.
static char *facts_in(const char *memory)
{
	struct target *target = NULL;
	CLEANUP(facts_deinit) struct fact_list facts = {0};
	assert_ok(replay_open(memory, &target));
	replay_inspect(target, &hotspot_inspector, "Words.hot(", &facts);
	target_destroy(target);
	struct buffer out = {0};
	buffer_printf(&out, "level %u\n", facts.level);
	vec_each(reference, &facts.references)
		buffer_printf(&out, "%s %s\n", reference_kind_name(reference->kind),
		              reference->name);
	vec_each(role, &facts.roles)
		if (role->reason)
			buffer_printf(&out, "%s: %s\n", role->role ? role_name(role->role) : "work",
			              role->reason);
	if (facts.plain_numbers.count)
		buffer_puts(&out, "plain numbers\n");
	return out.data;
}

static char *facts_after(const char *fixture, const char *edits)
{
	AUTO_FREE char *memory = saved_memory(fixture, edits);
	return facts_in(memory);
}

// A line that changes the first byte of a static field, or of a field of what that points to. The
// keyword is "memory", or "later" for a change during the inspection.
static char *edit_of(const char *fixture, const char *keyword, const char *root, const char *field,
                     uint8_t byte)
{
	AUTO_FREE char *memory = saved_memory(fixture, "");
	struct target *target = NULL;
	assert_ok(replay_open(memory, &target));
	struct vm vm;
	assert_true(vm_init(&vm, target));
	uint64_t address = field ? vm_static(&vm, root, 8) + (uint64_t)vm_offset(&vm, field)
	                         : vm_static_address(&vm, root);
	vm_deinit(&vm);
	target_destroy(target);
	return xasprintf("%s %" PRIx64 " %02x\n", keyword, address, byte);
}

static void saved_code_gets_the_names_in_its_source(void **state)
{
	static const char *const expected[] = {
		"level 4\n",
		"class Words$Circle\n",
		"class Words$Line\n",
		"string apple\n",
		"static Words.hits\n",
		"static Words.SECRET\n",
		"field Words.mixed\n",
		"field Words.last\n",
		"method Words$Shape.area\n",
		"runtime inline cache\n",
		"runtime card table\n",
		"runtime thread._tlab._top\n",
		"bounds-check: range_check\n",
		"work: unstable_if\n",
		"implicit null_check\n",
		"plain numbers\n",
	};
	for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
		AUTO_FREE char *facts = facts_after(fixtures[i], "");
		for (size_t j = 0; j < COUNT_OF(expected); j++)
			assert_contains(facts, expected[j]);
		assert_null(strstr(facts, "hunter2"));
		assert_null(strstr(facts, "Words.misses"));
	}
}

// This one is of Debian's JDK 17 for arm64, which ran under qemu-user.
static void arm64_code_gets_them_too(void **state)
{
	static const char *const expected[] = {
		"class Words$Circle\nclass Words$Circle\n", // For the move and for its movk.
		"string apple\n",
		"static Words.hits\n",
		"static Words.SECRET\n",
		"method Words$Shape.area\n",
		"runtime card table\n",
		"runtime thread._tlab._top\n",
		"bounds-check: range_check\n",
		"implicit null_check\n",
		"plain numbers\n",
	};
	struct error *err = isa_prepare(ARCH_ARM64);
	if (err) {
		error_destroy(err);
		skip_without("LLVM");
	}
	AUTO_FREE char *facts = facts_after("jdk17-arm64", "");
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_contains(facts, expected[i]);
}

// Each case has the widths of that JDK's relocInfo headers. The code has a long stretch without
// relocations, which a filler bridges, and then one relocation in each format.
static void relocations_are_read_in_each_coding(void **state)
{
	static const struct {
		enum arch arch;
		int version;
		unsigned type_width, format_width, unit;
	} cases[] = {
		{ARCH_X86_64, 11, 4, 2, 1}, {ARCH_X86_64, 17, 4, 2, 1}, {ARCH_X86_64, 21, 5, 3, 1},
		{ARCH_X86_64, 25, 5, 3, 1}, {ARCH_ARM64, 11, 4, 0, 1},  {ARCH_ARM64, 17, 4, 0, 1},
		{ARCH_ARM64, 17, 4, 1, 4},  {ARCH_ARM64, 21, 5, 2, 4},  {ARCH_ARM64, 25, 5, 2, 4},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		unsigned type_shift = 16 - cases[i].type_width, unit = cases[i].unit;
		unsigned format_shift = type_shift - cases[i].format_width;
		unsigned formats = 1u << cases[i].format_width, gap = (1u << format_shift) - 4;
		uint16_t words[1 + 8] = {(uint16_t)gap};
		for (unsigned format = 0; format < formats; format++)
			words[1 + format] = (uint16_t)(RELOCATION_POLL << type_shift |
			                               format << format_shift | 8 / unit);
		struct cursor bytes = {.data = (uint8_t *)words, .size = 2 * (1 + (size_t)formats)};
		CLEANUP(nmethod_deinit) struct nmethod nmethod = {0};
		assert_true(nmethod_read_relocations(&nmethod, cases[i].arch, cases[i].version,
		                                     bytes, 0, gap * unit + 8 * formats + 4));
		assert_int_equal(nmethod.relocations.count, formats);
		for (unsigned j = 0; j < formats; j++) {
			assert_int_equal(nmethod.relocations.items[j].type, RELOCATION_POLL);
			assert_int_equal(nmethod.relocations.items[j].offset,
			                 gap * unit + 8 * (j + 1));
		}
	}
}

static void an_unknown_version_gives_only_the_level(void **state)
{
	AUTO_FREE char *edit =
		edit_of("jdk25", "memory", "Abstract_VM_Version::_vm_major_version", NULL, 26);
	AUTO_FREE char *facts = facts_after("jdk25", edit);
	assert_string_equal(facts, "level 4\n");
}

static void objects_get_no_names_during_a_collection(void **state)
{
	static const char *const keywords[] = {"memory", "later"};
	for (size_t i = 0; i < COUNT_OF(keywords); i++) {
		AUTO_FREE char *edit = edit_of("jdk17", keywords[i], "Universe::_collectedHeap",
		                               "CollectedHeap::_is_gc_active", 1);
		AUTO_FREE char *facts = facts_after("jdk17", edit);
		assert_contains(facts, "class Words$Circle\n");
		assert_null(strstr(facts, "string "));
		assert_null(strstr(facts, "static "));
		assert_null(strstr(facts, "object "));
	}
}

static void code_that_is_replaced_meanwhile_gets_no_names(void **state)
{
	AUTO_FREE char *memory = saved_memory("jdk17", "");
	struct target *target = NULL;
	assert_ok(replay_open(memory, &target));
	struct vm vm;
	assert_true(vm_init(&vm, target));
	const char *line = strstr(memory, "Words.hot(");
	while (line[-1] != '\n')
		line--;
	uint64_t blob = vm_find_blob(&vm, strtoull(line + strlen("code "), NULL, 16));
	AUTO_FREE char *edit = xasprintf("later %" PRIx64 " ffffff00\n",
	                                 blob + (uint64_t)vm_offset(&vm, "nmethod::_compile_id"));
	vm_deinit(&vm);
	target_destroy(target);
	AUTO_FREE char *facts = facts_after("jdk17", edit);
	assert_string_equal(facts, "level 0\n");
}

// The JVM may free or rewrite anything while it is being read.
static void damaged_memory_costs_only_names(void **state)
{
	uint64_t seed = 1;
	for (size_t round = 0; round < 24; round++) {
		AUTO_FREE char *memory = saved_memory(fixtures[round % COUNT_OF(fixtures)], "");
		char *inspection = strstr(memory, "Words.hot(");
		assert_non_null(inspection);
		for (char *line = inspection; (line = strstr(line + 1, "\nmemory "));) {
			char *digits = strchr(line + strlen("\nmemory "), ' ') + 1;
			uint32_t length = (uint32_t)strcspn(digits, "\n");
			for (uint32_t left = length / 128 * (round % 3); left; left--)
				digits[random_below(&seed, length)] =
					"0178f"[random_below(&seed, 5)];
		}
		AUTO_FREE char *facts = facts_in(memory);
		assert_null(strstr(facts, "hunter2"));
	}
}

static void names_are_spelled_as_in_java(void **state)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	assert_string_equal(vm_spell_class("[[Ljava/util/Map$Entry;", &arena),
	                    "java.util.Map$Entry[][]");
	assert_string_equal(vm_spell_class("a/B$$Lambda+0x00c0", &arena), "a.B$$Lambda/0x00c0");
	// U+1D465 is a pair of surrogates in the JVM's UTF-8.
	assert_string_equal(
		vm_spell_method("a/B", "\xed\xa0\xb5\xed\xb1\xa5", "([JLa/B;Z)[I", &arena),
		"int[] a.B.\xf0\x9d\x91\xa5(long[], a.B, boolean)");
	assert_null(vm_spell_method("a/B", "f", "I", &arena));
	// The agent gets a hidden class from JVMTI, with a dot and a semicolon.
	assert_string_equal(vm_spell_method("a/C+$$Lambda.0x00c0;", "f", "(ZZZZZZZZ)Z", &arena),
	                    "boolean a.C+$$Lambda/0x00c0.f(boolean, boolean, boolean, boolean, "
	                    "boolean, boolean, boolean, boolean)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saved_code_gets_the_names_in_its_source),
		cmocka_unit_test(arm64_code_gets_them_too),
		cmocka_unit_test(relocations_are_read_in_each_coding),
		cmocka_unit_test(an_unknown_version_gives_only_the_level),
		cmocka_unit_test(objects_get_no_names_during_a_collection),
		cmocka_unit_test(code_that_is_replaced_meanwhile_gets_no_names),
		cmocka_unit_test(damaged_memory_costs_only_names),
		cmocka_unit_test(names_are_spelled_as_in_java),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
