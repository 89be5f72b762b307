// The dialects of objdump, llvm-objdump, gdb and lldb, and formats that are known but not read.
#include "formats/listing/printouts/printout.h"

#include "base/text.h"

#include <ctype.h>

// The name in "0000000000001130 <name>:", or NULL. With -F, a file offset stands before the colon.
static const char *symbol_in(const char *line, uint64_t *address)
{
	const char *end = printed_hex(line, address);
	return end && end - line >= 8 && starts_with(end, " <") && ends_with(end, ":") &&
	                       strchr(end, '>')
	               ? end + 2
	               : NULL;
}

static bool objdump_claims(const char *line)
{
	struct printed_row row;
	uint64_t address;
	return (strstr(line, "file format ") && strchr(line, ':')) || symbol_in(line, &address) ||
	       (printed_row_read(line, &row) && row.bytes && !starts_with(line, "0x") &&
	        text_is_instruction(row.text));
}

static void begin_native(struct printout *printout, const char *symbol, size_t length)
{
	symbol = arena_strndup(printout->arena, symbol, length);
	printout_begin(printout, symbol,
	               listed_native_name(symbol, printout->file, printout->arena));
}

// A long instruction's bytes go on in rows that have no text.
static bool read_row(struct printout *printout, const char *line)
{
	struct printed_row row;
	if (!printed_row_read(line, &row) || (!*row.text && !row.bytes))
		return false;
	struct printed_row *last =
		printout->function.rows.count ? vec_last(&printout->function.rows) : NULL;
	if (starts_with(row.text, "R_")) {
		printout_add_comment(printout, row.text);
	} else if (*row.text) {
		if (last && row.address < last->address && !printout->function.symbol)
			printout_end(printout);
		if (row.bytes)
			row.bytes = arena_copy_range(printout->arena, row.bytes, row.text);
		printout_add_row(printout, row);
	} else if (last && last->bytes && strlen(last->bytes) < strlen("00 ") * 32) {
		last->bytes = arena_printf(printout->arena, "%s %s", last->bytes, row.bytes);
	}
	return last || *row.text;
}

// With source, any other line inside a function is a line of that.
static bool read_source(struct printout *printout, const char *line)
{
	if (!printout->is_open || text_is_instruction(line))
		return false;
	printout_add_source(printout, line);
	return true;
}

static bool objdump_read_line(struct printout *printout, char *line)
{
	uint64_t address;
	const char *symbol = symbol_in(line, &address), *format = strstr(line, "file format ");
	if (symbol) {
		// objdump leaves out a run of zeros, which between functions is padding.
		printout->next.follows_gap = false;
		begin_native(printout, symbol, (size_t)(strrchr(symbol, '>') - symbol));
		printout->function.has_start = true;
		printout->function.start = address;
	} else if (format && strchr(line, ':') && strchr(line, ':') < format) {
		printout_end(printout);
		printout->file = arena_strndup(printout->arena, line, strcspn(line, ":"));
		format += strlen("file format ");
		if (!strstr(format, "x86-64") && !strstr(format, "aarch64") &&
		    !strstr(format, "arm64") && strcmp(format, "binary") != 0)
			printout_refuse_arch(printout, format);
	} else if (starts_with(line, "Disassembly of section ")) {
		printout_end(printout);
	} else {
		return read_row(printout, line) || read_source(printout, line);
	}
	return true;
}

// In an object file, a call's operand is a blank that the relocation after it fills.
static void objdump_read_names(const struct printed_row *row, const struct insn *insn,
                               struct arena *arena, struct printed_names *out)
{
	if (!row->comments)
		return;
	const char *name = after_blanks(row->comments + strcspn(row->comments, " \t\n"));
	name = arena_strndup(arena, name, strcspn(name, "+-\n"));
	*out = (struct printed_names){.is_relocated = true};
	if (*name && *name != '.' && insn->flow != FLOW_NEXT)
		out->target = listed_native_name(name, NULL, arena).function;
	else if (*name && *name != '.')
		out->reference = (struct reference){.kind = REFERENCE_STATIC, .name = name};
}

static const struct listing_dialect objdump = {
	.name = "objdump",
	.runtime = &native_runtime,
	.claims = objdump_claims,
	.read_line = objdump_read_line,
	.read_names = objdump_read_names,
};

// The heading is written by print_disassembly in gdb/cli/cli-cmds.c (gdb 13).
static const char gdb_heading[] = "Dump of assembler code ";

static bool gdb_claims(const char *line)
{
	struct printed_row row;
	return starts_with(line, gdb_heading) ||
	       ((starts_with(line, "0x") || starts_with(line, "=> 0x")) &&
	        printed_row_read(line, &row) && text_is_instruction(row.text));
}

// "<+12>:" in a function's dump, and "<name+12>:" elsewhere, tell where the function starts.
static void read_distance(struct printout *printout, const char *line)
{
	struct printed_function *function = &printout->function;
	const char *end = strstr(line, ">:"), *digits = end;
	if (!end || function->has_start)
		return;
	while (digits > line && isdigit((unsigned char)digits[-1]))
		digits--;
	if (digits == line || digits[-1] != '+')
		return;
	function->has_start = true;
	function->start = vec_last(&function->rows)->address - strtoull(digits, NULL, 10);
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(((const struct printed_row *)left)->address,
	               ((const struct printed_row *)right)->address);
}

static bool gdb_read_line(struct printout *printout, char *line)
{
	struct printed_function *function = &printout->function;
	const char *name = strstr(line, "for function ");
	if (starts_with(line, gdb_heading) && name && ends_with(line, ":")) {
		name += strlen("for function ");
		begin_native(printout, name, strlen(name) - 1);
	} else if (starts_with(line, "Address range ") && function->symbol) {
		// A second range is the part that the compiler set aside as cold.
		if (function->rows.count) {
			name = arena_printf(printout->arena, "%s.cold",
			                    function->name.function.name);
			begin_native(printout, name, strlen(name));
		}
	} else if ((name = strchr(line, '`')) && ends_with(line, ":") && !strstr(line, "0x")) {
		begin_native(printout, name + 1, strlen(name) - 2); // lldb's "a.out`main:".
	} else if (starts_with(line, gdb_heading) || starts_with(line, "End of assembler dump")) {
		vec_sort(&function->rows, compare_addresses); // With /m they follow the source.
		printout_end(printout);
	} else if (strstr(line, "0x") && read_row(printout, line)) {
		read_distance(printout, line);
	} else {
		return read_source(printout, line);
	}
	return true;
}

static const struct listing_dialect gdb = {
	.name = "gdb",
	.runtime = &native_runtime,
	.claims = gdb_claims,
	.read_line = gdb_read_line,
};

static bool is_trace_dump(const char *line)
{
	return starts_with(line, "---- TRACE ");
}

static const struct listing_dialect trace_dump = {
	.name = "LuaJIT's -jdump",
	.claims = is_trace_dump,
	.advice = "record the program with `jitscope record -- luajit ...`, which saves its traces",
};

static bool is_assembler_source(const char *line)
{
	return !strcmp(line, ".cfi_startproc") || starts_with(line, ".intel_syntax");
}

static const struct listing_dialect assembler_source = {
	.name = "a compiler's assembly source",
	.claims = is_assembler_source,
	.advice = "assemble it, and give the output of `objdump -dr`",
};

// A heading or label that is only "<name>:", or a row that starts "0000000000001134 <name+0x4> ".
static bool has_other_addresses(const char *line)
{
	uint64_t address;
	const char *end = printed_hex(line, &address), *close = strstr(line, "> ");
	if (end && end - line == 16 && starts_with(end, " <") && close && !strstr(line, ">:"))
		return text_is_instruction(close + 2);
	return *line == '<' && ends_with(line, ">:") && !strchr(line, ' ');
}

static const struct listing_dialect other_objdump = {
	.name = "a layout of objdump",
	.claims = has_other_addresses,
	.advice = "leave out --no-addresses, --no-leading-addr, --prefix-addresses and "
		  "--symbolize-operands",
};

static bool is_go_objdump(const char *line)
{
	return starts_with(line, "TEXT ") && strstr(line, "(SB)");
}

static const struct listing_dialect go_objdump = {
	.name = "Go's assembly",
	.claims = is_go_objdump,
	.advice = "give the output of GNU's `objdump -d`",
};

const struct listing_dialect *const disassembler_dialects[] = {
	&objdump, &gdb, &trace_dump, &assembler_source, &other_objdump, &go_objdump, NULL};
