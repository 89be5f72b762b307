// The lines of .NET's listings: headings, labels, rows, data and the last line.
//
// The bytes of DOTNET_JitDisasmWithCodeBytes give only sizes: they are printed before forward jumps
// are patched.
#include "runtime/dotnet/dotnet.h"
#include "runtime/dotnet/listing/listing.h"

#include "base/text.h"

#define HEADING "; Assembly listing for method "
#define TOTAL "; Total bytes of code"
#define TEXT "{$text $comment={//*}|$code{ |}{$comment|}}"
#define DATA "{$name={RWD$number} |}"

// As a recording spells them.
static const struct rewrite tiers[] = {
	{"* ({Tier0-|}FullOpts)*", "Optimized"},
	{"* ({Tier0-|}MinOpts)*", "MinOptJitted"},
	{"* (Tier0)*", "QuickJitted"},
	{"* (Instrumented Tier0)*", "InstrumentedTier"},
	{"* (Instrumented Tier1)*", "InstrumentedTierOptimized"},
	{"* (Tier1-OSR)*", "OptimizedTier1OSR"},
	{"* (Tier1)*", "OptimizedTier1"},
	{NULL},
};

static const struct rewrite other_processors[] = {
	{"*{ X86 | x86 |32bit}*", "32-bit x86"},
	{"* {ARM|Arm} *", "32-bit Arm"},
	{"*{LOONGARCH|LoongArch}*", "LoongArch"},
	{"*{RISCV|RiscV}*", "RISC-V"},
	{NULL},
};

// Disasmo may leave the class out.
static struct function_name method_named(const char *symbol, struct arena *arena)
{
	struct function_name id = dotnet_listed_method(symbol, arena);
	id.name = id.name ?: arena_strndup(arena, symbol, strcspn(symbol, "( "));
	id.runtime = &dotnet_runtime;
	return id;
}

static void begin_method(struct printout *printout, const struct fields *fields)
{
	struct symbol_name name = {.function = method_named(fields->name, printout->arena),
	                           .tier = rewrite(fields->name, tiers, printout->arena)};
	printout_begin(printout, fields->name, name);
	printout->function.counts_from_start = true;
	if (fields->comment && !strchr(fields->name, ':'))
		printout->function.variant = SPELLING_MASM;
}

// The state counts the JIT's methods that have begun and not ended.
static void begin_jit_method(struct printout *printout, const struct fields *fields)
{
	if (!printout->state++) {
		printout_end(printout, fields);
		printout_set_mark(printout);
	}
	begin_method(printout, fields);
}

// BenchmarkDotNet's "; Type.Method(Int32)", and SharpLab's, which is no comment. A line of source
// can have this shape too, but it comes inside a method.
static bool is_plain_heading(const struct printout *printout, const struct fields *fields)
{
	const struct printed_function *open = &printout->function;
	bool is_inside = printout->is_open && (open->symbol || !open->rows.count);
	return !printout->state && !(fields->comment && is_inside) &&
	       !matches(printout->line, ";  *") &&
	       !memchr(fields->name, ' ', strcspn(fields->name, "[(")) &&
	       dotnet_listed_method(fields->name, printout->arena).name;
}

static void end_method(struct printout *printout, const struct fields *fields)
{
	struct printed_function *function = &printout->function;
	// The end of a method that is not the open one shows that two threads printed at once.
	if (printout->state && printout->state-- && !function->symbol) {
		printout_discard_since_mark(printout);
		listing_warn(
			printout->listing, printout->line_number,
			"the methods from line %u to here are left out, because threads printed "
			"them at once and mixed their lines; list fewer methods",
			printout->mark.line_number);
		return;
	}
	// A checked JIT names the method again, which is all that the hunks of a diff may show.
	if (fields->name && !function->symbol)
		function->name.function = method_named(fields->name, printout->arena);
	function->size = fields->number ? strtoull(fields->number, NULL, 10) : 0;
	printout_end(printout, fields);
}

static void read_processor(struct printout *printout, const struct fields *fields)
{
	const char *other = rewrite(printout->line, other_processors, printout->arena);
	if (other)
		printout_refuse_arch(printout, &(struct fields){.name = other});
	if (*printout->line == '#')
		printout_end(printout, fields);
}

// "dd 00000031h ; case G_M000_IG04", or "dd G_M000_IG04 - G_M000_IG02" in a diffable listing.
static void add_case(struct printout *printout, const struct fields *fields)
{
	printout_add_data(printout,
	                  (struct printed_data){fields->name, .destination = fields->detail}, 0, 0);
}

// "dq 3FE0000000000000h, ...".
static void add_constants(struct printout *printout, const struct fields *fields)
{
	struct printed_data data = {fields->name};
	uint64_t number;
	for (const char *at = fields->text; (at = printed_hex(at, &number)); data.label = NULL) {
		printout_add_data(printout, data, number, 1U << strcspn("bwdq", fields->word));
		at += strspn(at, "h, \t");
	}
}

// A loop in a prolog has no label: "jne SHORT -5 instr" counts from the next row, and arm64's
// "bge pc-16 (-4 instructions)" from its own.
static const char *label_prolog_loop(struct printout *printout, const char *text)
{
	struct fields loop;
	if (!match_fields(text, "$text{$detail={pc-* (}|}-$number instr*", printout->arena, &loop))
		return text;
	size_t back = strtoul(loop.number, NULL, 10) - !loop.detail;
	size_t count = printout->function.rows.count;
	if (!back || back > count)
		return text;
	const char *label = arena_printf(printout->arena, "prolog_loop_%zu", count - back);
	notes_append(&printout->function.rows.items[count - back].labels, label, printout->arena);
	return arena_printf(printout->arena, "%s%s", loop.text, label);
}

// Outside a method, only a known instruction starts one. Inside, a row is whatever is no sentence.
static bool is_row(const struct printout *printout, const struct fields *fields)
{
	const char *text = fields->text;
	if (!printout->is_open && !printout->next.labels)
		return text_is_instruction(dotnet_respell(
			text, dotnet_spelling_of(text, SPELLING_JIT), printout->arena));
	size_t first = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789._");
	return !strcmp(text, "(bad)") ||
	       (*text >= 'a' && *text <= 'z' && strchr(" \t", text[first]) &&
	        (printout->is_indented || fields->bytes || !ends_with(text, ".")));
}

// Without bytes after it, only BenchmarkDotNet's long number is an address, and not the bytes. Its
// arm64 rows are spelled like the JIT's, so there the row before tells.
static bool is_addressed_row(const struct printout *printout, const struct fields *fields)
{
	const struct printed_row *last = printout_last_row(printout);
	return (printout->function.variant == SPELLING_MASM ||
	        (last && last->address > UINT32_MAX && !last->bytes)) &&
	       is_row(printout, fields);
}

static void add_row(struct printout *printout, const struct fields *fields)
{
	struct printed_function *function = &printout->function;
	function->variant = dotnet_spelling_of(fields->text, function->variant);
	function->counts_from_start &= !fields->hex || hex_value(fields->hex) <= UINT32_MAX;
	struct fields row = *fields;
	row.text = label_prolog_loop(printout, row.text);
	struct printed_row *last = printout_last_row(printout);
	if (!last || strcmp(last->text, "lock") != 0) {
		printout_add_row(printout, &row);
		return;
	}
	last->text = arena_printf(printout->arena, "lock %s", row.text);
	if (last->bytes && row.bytes)
		last->bytes = arena_printf(printout->arena, "%s %s", last->bytes, row.bytes);
	notes_append(&last->comments, row.comment, printout->arena);
}

// SharpLab's labels are offsets, and each has its row on the same line.
static void add_label(struct printout *printout, const struct fields *fields)
{
	if (fields->hex) {
		printout->next.address = hex_value(fields->hex);
		printout->next.has_address = printout->function.counts_from_start = true;
	}
	notes_append(&printout->next.labels, fields->name, printout->arena);
	if (fields->text)
		add_row(printout, fields);
}

// Only BenchmarkDotNet, whose names have no colon, puts the C# in comments.
static void add_source(struct printout *printout, const struct fields *fields)
{
	if (printout->function.symbol && !strchr(printout->function.symbol, ':'))
		notes_append(&printout->next.before, fields->text, printout->arena);
}

// Another thread may break into the middle of a line with a heading or a total.
static const struct line_rule labelled_lines[] = {
	{"*" HEADING "$name", begin_jit_method},
	{"*" TOTAL "{:|}{ $number|}{* for method $name|*}", end_method},
	{"; Method $name={*(*}", begin_method},
	{"$name={" DOTNET_LABEL "}:{*offset=$hex*|*}", add_label},
	{"$name={L$hex={????}}:{ |}" TEXT, add_label},
	{"{; Emitting |## .NET*JIT}*", read_processor},
	{"{## |Unwind Info:}*", printout_end},
	{"{$comment={; }|}$name={*)}", begin_method, is_plain_heading},
	{";{;*|}", NULL},
	{";{ |}$text", add_source},
	{DATA "d{d|q} {$hexh ; case |}$detail={" DOTNET_LABEL "}*", add_case},
	{DATA "d$word={b|w|d|q} $text", add_constants},
	{"{IN????: |}{$hex |}{$BYTES |}align{| [0 bytes*| ;*}", NULL},
	{"IN????: {$hex={??????} |}{$BYTES |}" TEXT, add_row, is_row}, // From a checked JIT.
	{"$hex $BYTES " TEXT, add_row, is_row},
	{"$hex={0000????????????} " TEXT, add_row, is_row},
	{"$address " TEXT, add_row, is_addressed_row},
	{"{$BYTES |}" TEXT, add_row, is_row},
	{NULL},
};

// The layout of the Windows debuggers, which BenchmarkDotNet used before version 0.12.1. An address
// is "00007ffd`6a3c1450", or "04a10450" in a 32-bit process.

static void add_debugger_row(struct printout *printout, const struct fields *fields)
{
	struct fields row = *fields;
	row.hex = arena_printf(printout->arena, "%s%s", fields->word, fields->hex);
	printout_add_row(printout, &row);
}

static bool names_method(const struct printout *printout, const struct fields *fields)
{
	return dotnet_listed_method(fields->name, printout->arena).name;
}

static void begin_debugger_method(struct printout *printout, const struct fields *fields)
{
	begin_method(printout, fields);
	printout->function.counts_from_start = false;
}

static void refuse_32_bit(struct printout *printout, const struct fields *fields)
{
	printout_refuse_arch(printout, &(struct fields){.name = "32-bit x86"});
}

static const struct line_rule debugger_lines[] = {
	{"$word={????????}`$hex $bytes $text", add_debugger_row},
	{"????????`$hex $name", begin_debugger_method, names_method},
	{"???????? $bytes $text", refuse_32_bit},
	{"{;|## |IL_}*", NULL},
	{NULL},
};

const struct listing_dialect dotnet_dialects[] = {
	{
		.name = "BenchmarkDotNet or .NET's JitDisasm",
		// Code bytes without a letter among them could be a count of samples.
		.signs = SIGNS(HEADING "*", TOTAL "*", "; Method *(*", DOTNET_LABEL ":*",
                               "L????:$instruction", "## .NET*, {X64|X86|Arm64|Arm} *JIT*",
                               "$LETTERED_BYTES $instruction"),
		.runtime = &dotnet_runtime,
		.lines = labelled_lines,
		.respell = dotnet_respell,
		.read_names = dotnet_read_listed_names,
	},
	{
		.name = "an older BenchmarkDotNet or a Windows debugger",
		// A perf map's lines have this shape too, but no instruction for a name.
		.signs = SIGNS("????????{`$hex|} $bytes $instruction"),
		.runtime = &dotnet_runtime,
		.lines = debugger_lines,
		.decodes_bytes = true,
	},
	{NULL},
};
