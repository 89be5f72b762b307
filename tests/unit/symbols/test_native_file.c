#include "base/text.h"
#include "support/shell.h"
#include "support/testing.h"
#include "symbols/kernel_symbols.h"
#include "symbols/line_sections.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ARM64 "aarch64-linux-gnu-"
#define BUILD_ID "0102030405060708"

static const struct build_id library_id = {8, {1, 2, 3, 4, 5, 6, 7, 8}};

// Each test works in an empty directory, which is also its home.
static int enter_directory(void **state)
{
	char *directory = xstrdup("/tmp/jitscope-native-XXXXXX");
	*state = directory;
	return !mkdtemp(directory) || chdir(directory) || setenv("HOME", directory, 1) ||
	       unsetenv("PERF_BUILDID_DIR");
}

static int remove_directory(void **state)
{
	AUTO_FREE char *directory = *state;
	shell_run("rm -r %s", directory);
	return chdir("/");
}

static void build(const char *compiler, const char *flags)
{
	require_program(compiler);
	shell_run("%s -O2 -g -shared -fPIC -Wl,--build-id=0x" BUILD_ID " %s -o lib.so "
	          "'" SOURCE_DIR "/tests/data/native_library.c'",
	          compiler, flags);
}

static struct native_file *open_file(const char *name)
{
	AUTO_FREE char *path = realpath(name, NULL);
	struct native_file *file;
	assert_ok(native_file_open(&(struct native_request){.path = path, .trust_path = true},
	                           &file));
	return file;
}

static uint64_t number_from(char *output)
{
	uint64_t number = strtoull(output, NULL, 16);
	free(output);
	assert_true(number);
	return number;
}

static uint64_t address_of(const char *symbol)
{
	return number_from(shell_output("nm lib.so | grep ' %s$'", symbol));
}

static struct native_symbol symbol_at(struct native_file *file, uint64_t address)
{
	struct native_symbol symbol;
	assert_true(native_file_symbol_at(file, address, &symbol));
	return symbol;
}

static void assert_name(struct native_file *file, uint64_t address, const char *name)
{
	assert_string_equal(symbol_at(file, address).raw_name ?: "(none)", name);
}

static void check_symbols(const char *compiler)
{
	build(compiler, "");
	struct native_file *file = open_file("lib.so");
	assert_name(file, address_of("api") + 4, "api");
	assert_name(file, address_of("hidden"), "hidden");
	assert_name(file, address_of("outer") - 1, "label");
	assert_name(file, address_of("nested"), "nested");
	assert_name(file, address_of("tail"), "outer");
	struct native_symbol outer = symbol_at(file, address_of("outer")), none;
	assert_false(native_file_symbol_at(file, outer.address + outer.size, &none));
	assert_non_null(native_file_bytes(file, outer.address, outer.size));
	assert_null(native_file_bytes(file, outer.address, UINT64_MAX));
	native_file_destroy(file);
}

static void names_functions(void **state)
{
	check_symbols("gcc");
	check_symbols(ARM64 "gcc");
}

static void stripped_functions_have_bounds_and_no_name(void **state)
{
	build("gcc", "");
	shell_run("strip -o stripped.so lib.so");
	struct native_file *full = open_file("lib.so"), *stripped = open_file("stripped.so");
	uint64_t address = address_of("hidden");
	struct native_symbol found = symbol_at(stripped, address + 4);
	assert_null(found.raw_name);
	assert_int_equal(found.address, address);
	assert_int_equal(found.size, symbol_at(full, address).size);
	assert_name(stripped, address_of("api"), "api");
	native_file_destroy(full);
	native_file_destroy(stripped);
}

static void check_plt(const char *tools, const char *flags)
{
	AUTO_FREE char *compiler = xasprintf("%sgcc", tools);
	build(compiler, flags);
	struct native_file *file = open_file("lib.so");
	static const char *const names[] = {"elsewhere@plt", "__cxa_finalize@plt"};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		uint64_t address = number_from(
			shell_output("%sobjdump -d lib.so | grep '<%s>:'", tools, names[i]));
		assert_name(file, address + 7, names[i]);
		assert_int_equal(symbol_at(file, address + 7).address, address);
	}
	uint64_t slot = number_from(shell_output("readelf -rW lib.so | grep elsewhere"));
	assert_string_equal(native_file_slot_name(file, slot), "elsewhere");
	assert_null(native_file_slot_name(file, slot + 1));
	native_file_destroy(file);
}

static void names_plt_entries(void **state)
{
	check_plt("x86_64-linux-gnu-", "");
	check_plt("x86_64-linux-gnu-", "-Wl,-z,ibtplt");
	check_plt(ARM64, "");
	check_plt(ARM64, "-Wl,-z,pac-plt");
}

static void append_frames(const struct source_position *position, struct buffer *out)
{
	for (uint32_t i = 0; i < position->frame_count; i++)
		buffer_printf(out, "%s\n%s:%u\n", position->frames[i].function,
		              position->frames[i].file, position->frames[i].line);
}

// Holds the positions that `name` gives against addr2line's for lib.so.
static void check_positions(const char *name)
{
	struct native_file *file = open_file(name);
	struct native_symbol symbol = symbol_at(file, address_of("hidden"));
	assert_string_equal(symbol.raw_name, "hidden");
	struct code code = {0};
	native_file_positions(file, symbol.address, symbol.size, &code);
	size_t first_count = code.position_count;
	assert_true(first_count > 3);
	native_file_forget(file);
	code.position_count = 0;
	native_file_positions(file, symbol.address, symbol.size, &code);
	native_file_destroy(file);
	assert_int_equal(code.position_count, first_count);

	AUTO_BUFFER struct buffer addresses = {0}, frames = {0};
	for (size_t offset = 0, at = 0; offset < symbol.size; offset++) {
		at += at + 1 < code.position_count && code.positions[at + 1].offset == offset;
		buffer_printf(&addresses, " %" PRIx64, symbol.address + offset);
		append_frames(&code.positions[at], &frames);
	}
	AUTO_FREE char *expected =
		shell_output("addr2line -fie lib.so %s | sed 's/ (discr.*//'", addresses.data);
	assert_contains(expected, "inner");
	assert_string_equal(buffer_text(&frames), expected);
	arena_deinit(&code.arena);
}

static void positions_match_addr2line(void **state)
{
	static const char *const flags[] = {"-gdwarf-4", "-gdwarf-4 -gz", "-gdwarf-5 -gz",
	                                    "-gdwarf-5 -gz=zlib-gnu"};
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		build("gcc", flags[i]);
		check_positions("lib.so");
	}
}

static void only_the_sections_for_lines_are_unpacked(void **state)
{
	build("gcc", "-gdwarf-5 -gz");
	shell_run("objcopy --decompress-debug-sections lib.so plain.so");
	CLEANUP(elf_image_deinit) struct elf_image packed = {0};
	CLEANUP(elf_image_deinit) struct elf_image plain = {0};
	CLEANUP(elf_image_deinit) struct elf_image unpacked = {0};
	assert_ok(elf_image_init(&packed, "lib.so"));
	assert_ok(elf_image_init(&plain, "plain.so"));
	assert_false(line_sections_unpack(&plain, &unpacked));
	assert_true(line_sections_unpack(&packed, &unpacked));
	const Elf_Data *ours = elf_section_data(elf_image_section_named(&unpacked, ".debug_info"));
	const Elf_Data *theirs = elf_section_data(elf_image_section_named(&plain, ".debug_info"));
	assert_int_equal(ours->d_size, theirs->d_size);
	assert_memory_equal(ours->d_buf, theirs->d_buf, theirs->d_size);
	assert_non_null(elf_image_section_named(&plain, ".debug_loclists"));
	assert_null(elf_image_section_named(&unpacked, ".debug_loclists"));
}

static void damaged_packed_lines_are_unknown(void **state)
{
	// The type of compression, the top and the bottom of the size, and the stream.
	static const unsigned places[] = {0, 15, 8, 40};
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		build("gcc", "-gdwarf-5 -gz");
		uint64_t start = number_from(
			shell_output("objdump -h lib.so | awk '$2 == \".debug_info\" {print $6}'"));
		FILE *library = fopen("lib.so", "r+");
		fseek(library, (long)(start + places[i]), SEEK_SET);
		int byte = fgetc(library);
		fseek(library, -1, SEEK_CUR);
		fputc(byte ^ 0x55, library);
		fclose(library);
		struct native_file *file = open_file("lib.so");
		struct native_symbol symbol = symbol_at(file, address_of("hidden"));
		struct code code = {0};
		native_file_positions(file, symbol.address, symbol.size, &code);
		native_file_destroy(file);
		assert_int_equal(code.position_count, 0);
	}
}

static void follows_only_a_matching_debug_link(void **state)
{
	static const char *const flags[] = {"", "-Wl,--build-id=none"};
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		build("gcc", flags[i]);
		shell_run("mkdir -p .debug && objcopy --only-keep-debug lib.so .debug/lib.dbg && "
		          "objcopy -S --add-gnu-debuglink=.debug/lib.dbg lib.so stripped.so");
		check_positions("stripped.so");

		uint64_t address = address_of("hidden");
		build("gcc", "-Wl,--build-id=0xffffffffffffffff");
		shell_run("objcopy --only-keep-debug lib.so .debug/lib.dbg");
		struct native_file *file = open_file("stripped.so");
		assert_name(file, address, "(none)");
		native_file_destroy(file);
	}
}

static void assert_finds_hidden(const struct native_request *request)
{
	struct native_file *file;
	assert_ok(native_file_open(request, &file));
	assert_name(file, address_of("hidden"), "hidden");
	native_file_destroy(file);
}

static void finds_only_the_recorded_build(void **state)
{
	AUTO_FREE char *path = xasprintf("%s/other.so", (char *)*state);
	struct native_request request = {.path = path, .build_id = library_id, .trust_path = true};
	struct native_file *file;
	build("gcc", "-Wl,--build-id=0xffffffff");
	shell_run("mv lib.so other.so");
	build("gcc", "");
	assert_error(native_file_open(&request, &file), "(recorded " BUILD_ID ", found ffffffff)");
	assert_error(native_file_open(&(struct native_request){.path = path}, &file),
	             "no build id");

	request.alias = "lib.so";
	assert_finds_hidden(&request);

	request.alias = NULL;
	request.symfs = "root";
	shell_run("d=root/usr/lib/debug/.build-id/01; mkdir -p $d root$HOME && "
	          "cp lib.so $d/02030405060708.debug && strip -o root%s lib.so",
	          path);
	assert_finds_hidden(&request);

	request.symfs = NULL;
	shell_run("d=.debug/.build-id/01/02030405060708; mkdir -p $d && cp lib.so $d/elf");
	assert_finds_hidden(&request);
	shell_run("mv .debug cache");
	setenv("PERF_BUILDID_DIR", "cache", 1);
	assert_finds_hidden(&request);
}

static void refuses_what_is_no_elf_file(void **state)
{
	shell_run("mkfifo fifo && : > empty && seq 100 > text");
	static const char *const cases[][2] = {
		{"fifo", "not a regular file"}, {".", "not a regular file"},
		{"empty", "not an ELF"},        {"text", "not an ELF"},
		{"absent", "No such file"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", (char *)*state, cases[i][0]);
		struct native_request request = {.path = path, .trust_path = true};
		struct native_file *file;
		assert_error(native_file_open(&request, &file), cases[i][1]);
	}
}

static void never_waits_on_a_supplement_that_is_a_fifo(void **state)
{
	build("gcc", "");
	shell_run("mkfifo fifo && printf '%%s\\0abcd' $HOME/fifo > link && "
	          "objcopy --add-section .gnu_debugaltlink=link lib.so");
	struct native_file *file = open_file("lib.so");
	struct code code = {0};
	native_file_positions(file, address_of("hidden"), 16, &code);
	assert_int_equal(code.position_count, 0);
	native_file_destroy(file);
}

static void reads_a_file_without_program_headers(void **state)
{
	shell_run("echo 'int only(void) { return 1; }' | gcc -c -xc -o jitted.so -");
	uint64_t offset = number_from(
		shell_output("objdump -h jitted.so | awk '$2 == \".text\" {print $6}'"));
	struct native_file *file = open_file("jitted.so");
	uint64_t address;
	assert_false(native_file_address_of(file, 0, &address));
	assert_true(native_file_address_of(file, offset + 1, &address));
	assert_name(file, address, "only");
	native_file_destroy(file);
}

static void reads_the_vdso(void **state)
{
	struct native_file *file = native_file_open_vdso();
	if (!file)
		skip_without("the vDSO");
	bool found = false;
	struct native_symbol symbol;
	for (uint64_t offset = 0, address; native_file_address_of(file, offset, &address);
	     offset += 4)
		found |= native_file_symbol_at(file, address, &symbol) && symbol.raw_name &&
		         ends_with(symbol.raw_name, "clock_gettime");
	assert_true(found);
	native_file_destroy(file);
}

static void demangles(void **state)
{
	static const char *const cases[][2] = {
		{"_ZN2v88internal4Heap7CollectEi", "v8::internal::Heap::Collect(int)"},
		{"_Znwm@plt", "operator new(unsigned long)@plt"},
		{"_Z1fv.cold", "f() [clone .cold]"},
		{"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
		{"_RNvCs1234_7mycrate3foo", "mycrate::foo"},
		{"_Zbroken", "_Zbroken"},
		{"i", "i"},
	};
	CLEANUP(arena_deinit) struct arena arena = {0};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(demangle(cases[i][0], &arena), cases[i][1]);

	// Each parameter is twice as long as the one before.
	AUTO_BUFFER struct buffer doubling = {0};
	buffer_puts(&doubling, "_Z1f1A1BIS_S_E");
	for (const char *id = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *id; id++)
		buffer_printf(&doubling, "S0_IS%c_S%c_E", *id, *id);
	assert_string_equal(demangle(doubling.data, &arena), doubling.data);
}

static void reads_kallsyms(void **state)
{
	shell_run("printf '%%s\\n' '0 A percpu' 'ffff1040 t second' 'ffff1000 T first' "
	          "'ffff1080 D data' 'ffff2000 t in_module\t[m]' 'ffff2010 t last' > shown; "
	          "echo '0000 T first' > hidden");
	assert_null(kernel_symbols_read("hidden", NULL));
	struct kernel_symbols *symbols = kernel_symbols_read("shown", NULL);
	struct native_symbol symbol;
	assert_true(kernel_symbols_find(symbols, 0xffff103f, &symbol));
	assert_string_equal(symbol.raw_name, "first");
	assert_int_equal(symbol.size, 0x40);
	assert_true(kernel_symbols_find(symbols, 0xffff2000, &symbol));
	assert_string_equal(symbol.raw_name, "in_module");
	assert_false(kernel_symbols_find(symbols, 0xffff0fff, &symbol));
	assert_false(kernel_symbols_find(symbols, 0xffff1080, &symbol));
	assert_false(kernel_symbols_find(symbols, 0xffffffff, &symbol));
	kernel_symbols_destroy(symbols);
}

static void kernel_functions_of_one_name_are_told_apart(void **state)
{
	shell_run("printf '%%s\\n' 'ffff1000 t show' 'ffff1010 T alone' 'ffff1020 t show' "
	          "'ffff1030 t show\t[ext4]' 'ffff1040 t last' > kallsyms");
	struct kernel_symbols *symbols = kernel_symbols_read("kallsyms", NULL);
	static const char *const marks[] = {"#1", "none", "#2", "ext4"};
	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		struct native_symbol symbol;
		assert_true(kernel_symbols_find(symbols, 0xffff1008 + 0x10 * i, &symbol));
		assert_string_equal(kernel_symbols_mark(symbols, &symbol) ?: "none", marks[i]);
	}
	kernel_symbols_destroy(symbols);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_directory, remove_directory)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(names_functions),
		TEST(stripped_functions_have_bounds_and_no_name),
		TEST(names_plt_entries),
		TEST(positions_match_addr2line),
		TEST(only_the_sections_for_lines_are_unpacked),
		TEST(damaged_packed_lines_are_unknown),
		TEST(follows_only_a_matching_debug_link),
		TEST(finds_only_the_recorded_build),
		TEST(refuses_what_is_no_elf_file),
		TEST(never_waits_on_a_supplement_that_is_a_fifo),
		TEST(reads_a_file_without_program_headers),
		TEST(reads_the_vdso),
		TEST(demangles),
		TEST(reads_kallsyms),
		TEST(kernel_functions_of_one_name_are_told_apart),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
