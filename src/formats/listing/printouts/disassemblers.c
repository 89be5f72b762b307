// The dialects of objdump, llvm-objdump, gdb and lldb, and formats that are known but not read.
#include "formats/listing/printouts/printout.h"

#include "base/text.h"

// With -F, a file offset stands before the colon.
#define SYMBOL "$address <$name>{ (*)|}:"
#define GDB_ADDRESS "0x$hex{ <*>|}: $art"
#define BYTES_AND_TEXT "{$spaced_bytes|}$text={*}"

static void begin_function(struct printout *printout, const struct fields *fields)
{
	// objdump leaves out a run of zeros, which between functions is padding.
	printout->next.follows_gap &= !fields->hex;
	printout_begin(printout, fields->name,
	               listed_native_name(fields->name, printout->file, printout->arena));
	printout->function.has_start = fields->hex != NULL;
	printout->function.start = fields->hex ? hex_value(fields->hex) : 0;
}

static void begin_file(struct printout *printout, const struct fields *fields)
{
	printout_end(printout, fields);
	printout->file = fields->name;
}

// A long instruction's bytes go on in rows that have no text.
static void add_row(struct printout *printout, const struct fields *fields)
{
	struct printed_row *last = printout_last_row(printout);
	if (*fields->text) {
		if (last && hex_value(fields->hex) < last->address && !printout->function.symbol)
			printout_end(printout, fields);
		printout_add_row(printout, fields);
	} else if (last && last->bytes && fields->bytes &&
	           strlen(last->bytes) < strlen("00 ") * 32) {
		last->bytes = arena_printf(printout->arena, "%s %s", last->bytes, fields->bytes);
	}
}

// With source, any other line inside a function is a line of that.
static bool is_source(const struct printout *printout, const struct fields *fields)
{
	return printout->is_open && !text_is_instruction(printout->line);
}

// In an object file, a call's operand is a blank that the relocation after it fills.
static void read_relocation(const struct printed_row *row, const struct insn *insn,
                            struct arena *arena, struct printed_names *out)
{
	if (!row->comments)
		return;
	*out = (struct printed_names){.is_relocated = true};
	const char *name = rewrite_if(row->comments, "$word $name{+*|-*|}", "$name", arena);
	if (name && *name != '.' && insn->flow != FLOW_NEXT)
		out->target = listed_native_name(name, NULL, arena).function;
	else if (name && *name != '.')
		out->reference = (struct reference){.kind = REFERENCE_STATIC, .name = name};
}

static const struct line_rule objdump_lines[] = {
	{SYMBOL, begin_function},
	{"$name:*file format {*x86-64*|*aarch64*|*arm64*|binary}", begin_file},
	{"*:*file format $name", printout_refuse_arch},
	{"Disassembly of section *", printout_end},
	{ROW_ADDRESS "$comment={R_*}", printout_add_comment},
	{ROW_ADDRESS BYTES_AND_TEXT, add_row},
	{"*", printout_add_source, is_source},
	{NULL},
};

// "<+12>:" in a function's dump, and "<name+12>:" elsewhere, tell where the function starts.
static void add_gdb_row(struct printout *printout, const struct fields *fields)
{
	add_row(printout, fields);
	struct printed_function *function = &printout->function;
	struct fields distance;
	if (!function->has_start && function->rows.count &&
	    match_fields(printout->line, "*+$number>:*", printout->arena, &distance)) {
		function->has_start = true;
		function->start = hex_value(fields->hex) - strtoull(distance.number, NULL, 10);
	}
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(((const struct printed_row *)left)->address,
	               ((const struct printed_row *)right)->address);
}

// With /m, the rows are in the order of the source.
static void end_dump(struct printout *printout, const struct fields *fields)
{
	vec_sort(&printout->function.rows, compare_addresses);
	printout_end(printout, fields);
}

// A function's second range is the part that the compiler set aside as cold.
static void begin_range(struct printout *printout, const struct fields *fields)
{
	const struct printed_function *hot = &printout->function;
	if (!hot->symbol || !hot->rows.count)
		return;
	const char *cold = arena_printf(printout->arena, "%s.cold", hot->name.function.name);
	end_dump(printout, fields);
	begin_function(printout, &(struct fields){.name = cold});
}

// lldb names a callee in a comment, where gdb has a symbol in brackets.
static void read_comment(const struct printed_row *row, const struct insn *insn,
                         struct arena *arena, struct printed_names *out)
{
	const char *name =
		rewrite_if(row->text, "* ; {symbol stub for: |}$name{ at *|}", "$name", arena);
	if (name && insn->has_target && !strchr(name, '+'))
		out->target = listed_native_name(name, NULL, arena).function;
}

// The headings are written by print_disassembly in gdb/cli/cli-cmds.c (gdb 13).
static const struct line_rule gdb_lines[] = {
	{"Dump of assembler code for function $name:{ *|}", begin_function},
	{"{Dump of assembler code |End of assembler dump}*", end_dump},
	{"Address range *", begin_range},
	{"$art" GDB_ADDRESS BYTES_AND_TEXT, add_gdb_row},
	{"$word`$name:", begin_function}, // lldb's "a.out`main:".
	{"*", printout_add_source, is_source},
	{NULL},
};

const struct listing_dialect disassembler_dialects[] = {
	{
		.name = "gdb",
		.signs = SIGNS("Dump of assembler code *",
                               "{=> |}" GDB_ADDRESS "{$spaced_bytes|}$instruction"),
		.runtime = &native_runtime,
		.lines = gdb_lines,
		.read_names = read_comment,
	},
	{
		.name = "objdump",
		.signs = SIGNS("*:*file format *", SYMBOL, ROW_ADDRESS "$spaced_bytes$instruction"),
		.runtime = &native_runtime,
		.lines = objdump_lines,
		.read_names = read_relocation,
	},
	{"LuaJIT's -jdump", SIGNS("---- TRACE *"),
         "record the program with `jitscope record -- luajit ...`, which saves its traces"},
	{"a compiler's assembly source", SIGNS(".cfi_startproc", ".intel_syntax*"),
         "assemble it, and give the output of `objdump -dr`"},
	{"a layout of objdump", SIGNS("<$word>:", "???????????????? <*> $instruction"),
         "leave out --no-addresses, --no-leading-addr, --prefix-addresses and "
         "--symbolize-operands"},
	{"Go's assembly", SIGNS("TEXT *(SB)*"), "give the output of GNU's `objdump -d`"},
	{NULL},
};
