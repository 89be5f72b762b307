// What HotSpot prints for -XX:+PrintAssembly and -XX:CompileCommand=print. With the hsdis library
// it prints instructions, and without it bytes. The layout is that of nmethod::decode2 in
// share/code/nmethod.cpp, as observed on JDK 8, 11, 17 and 25.
#include "runtime/hotspot/print_assembly.h"
#include "runtime/hotspot/hotspot.h"

#include "base/text.h"

enum {
	GROUP_BYTES = 4, // Without hsdis, HotSpot takes this for the size of every instruction.
};

enum section {
	IN_CODE,
	IN_STUBS
};

// A recording of JDK 12 or earlier ends before the stub code, which holds the handlers. So that
// both show the same, the listings of those versions are read only up to there too.
enum layout {
	WITH_HANDLERS,
	WITHOUT_HANDLERS
};

// A hidden class's address is left out.
#define CLASS "'$name{+0x*|/0x*|}'"
#define METHOD "'$word' '$detail' in " CLASS

static const struct rewrite tiers[] = {
	{"{c1|C1}* @ *", "C1 OSR"},
	{"{c1|C1}*", "C1"},
	{"{c2|C2}* @ *", "C2 OSR"},
	{"{c2|C2}*", "C2"},
	{"{jvmci|JVMCI}* @ *", "JVMCI OSR"},
	{"{jvmci|JVMCI}*", "JVMCI"},
	{NULL},
};

const char *hotspot_listed_callee(const char *comments, struct arena *arena)
{
	static const struct rewrite routines[] = {
		{"*\\{runtime_call $name{()|}{\\}*|}", "$name"},
		{"; 0x* = $name", "$name"}, // Zing's.
		{NULL},
	};
	const char *name = rewrite(comments, routines, arena);
	// The bytecode names the callee only if the instruction is that call, not a trap in its
	// place.
	if (name || !matches(comments, "*{virtual|\\{static}_call}*"))
		return name;
	return rewrite_if(comments, "*;\\*invoke$word $name{ *|\\{*|}", "$name", arena);
}

// Turns "java/lang/String" into "java.lang.String".
static const char *dotted(const char *name, struct arena *arena)
{
	static const struct rewrite slashes[] = {{"/", "."}, {NULL}};
	return rewrite_words(name, slashes, arena);
}

// "Compiled method (c2)  42  2 %  4  Ledger::book @ 5 (10 bytes)".
static void begin_method(struct printout *printout, const struct fields *fields)
{
	struct arena *arena = printout->arena;
	const char *symbol = rewrite_if(fields->text, "* $text={$word::*}", "$text", arena);
	struct symbol_name name = {.function.name = rewrite_if(symbol ?: "", "$word::$name{ *|}",
	                                                       "$word.$name", arena),
	                           .tier = rewrite(fields->text, tiers, arena)};
	printout->state = IN_CODE;
	printout_begin(printout, symbol ?: printout->line, name);
}

static void read_extent(struct printout *printout, const struct fields *fields)
{
	struct printed_function *function = &printout->function;
	if (!printout->is_open)
		return;
	function->start = function->has_start ? function->start : hex_value(fields->hex);
	function->has_start = true;
	function->size = hex_value(fields->word) - function->start;
	function->variant = WITHOUT_HANDLERS;
}

static void name_method(struct printout *printout, const struct fields *fields)
{
	struct function_name id = {.name = arena_printf(printout->arena, "%s.%s",
	                                                dotted(fields->name, printout->arena),
	                                                fields->word),
	                           .signature = fields->detail,
	                           .runtime = &hotspot_runtime};
	if (!printout->is_open || printout->function.name.function.signature)
		printout_begin(printout, id.name, (struct symbol_name){0});
	printout->function.name.function = id;
	printout->function.symbol = printout->function.symbol ?: id.name;
}

// hlt, or on arm64 zeros, fill the space after the code. The stubs before the handlers are patched
// at run time, so a recording takes them for data too.
static bool is_data(const struct printout *printout, const char *text)
{
	const struct printed_function *function = &printout->function;
	const char *last = function->rows.count ? vec_last(&function->rows)->text : NULL;
	if (!last)
		return false;
	// On arm64, the address of a message follows the trap dcps1.
	for (size_t back = 1; back <= MIN_OF(function->rows.count, 2); back++)
		if (starts_with(function->rows.items[function->rows.count - back].text ?: "",
		                "dcps1"))
			return true;
	return printout->state == IN_STUBS || (starts_with(text, "udf") && ends_with(text, "#0")) ||
	       (!strcmp(text, "hlt") && !starts_with(last, "call"));
}

static void add_row(struct printout *printout, const struct fields *fields)
{
	struct printed_function *function = &printout->function;
	if (printout->state == IN_STUBS && function->variant == WITHOUT_HANDLERS)
		function->size = MIN_OF(function->size, hex_value(fields->hex) - function->start);
	bool holds_data = fields->text && is_data(printout, fields->text);
	printout_add_row(printout, fields);
	printout_last_row(printout)->is_data = holds_data;
}

// The constant pool has a line for each four bytes. It precedes the code.
static void add_constant(struct printout *printout, const struct fields *fields)
{
	if (printout->is_open)
		printout_add_data(printout,
		                  (struct printed_data){.address = hex_value(fields->hex)},
		                  hex_value(fields->word), sizeof(uint32_t));
}

// Without hsdis, comments come before their bytes.
static void add_comment(struct printout *printout, const struct fields *fields)
{
	if (fields->hex || printout->next.comments)
		notes_append(&printout->next.comments, fields->comment, printout->arena);
	else
		printout_add_comment(printout, fields);
}

static void begin_section(struct printout *printout, const struct fields *fields)
{
	const char *title = printout->line;
	struct printed_function *function = &printout->function;
	// JDK 13 introduced these two.
	if (matches(title, "[{Disassembly|MachCode}]"))
		function->variant = WITH_HANDLERS;
	bool is_handler = strstr(title, "Handler");
	bool is_left_out = starts_with(title, "[Stub Code]") ||
	                   (is_handler && function->variant == WITHOUT_HANDLERS);
	printout->state = is_left_out ? IN_STUBS : IN_CODE;
	if (is_handler || strstr(title, "Entry Point]"))
		printout_add_source(printout, fields);
}

#define ENDING "{[/MachCode]|[/Disassembly]|{Immutable|}OopMap|=====|Decoding compiled method}*"
#define ADDRESS "$art0x$hex: $art"

static const struct line_rule lines[] = {
	{"*Compiled method ($text", begin_method},
	{ENDING, printout_end, printout_has_rows},
	{ENDING, NULL},
	{"{main|stub} code [$hex,$word]*", read_extent},
	{"# \\{method}*" METHOD "*", name_method},
	{"{[|#}*", begin_section},
	{";;*", printout_add_source},
	{"{" ADDRESS "|}$comment={;*}", add_comment},
	{ADDRESS "0x$word={????????}{ *|}", add_constant},
	// A crash report also shows the words of the stack, and bytes without text.
	{"{--*|*(offset:*}", NULL},
	{ADDRESS "{0x*|????????????????{ *|}|$spaced_bytes}", NULL},
	{ADDRESS "$bytes={????{ ????{ \\|*|}|}|??|???? ??}", add_row},
	{ADDRESS "{$spaced_bytes|}$code{ |}{$comment|}", add_row},
	{NULL},
};

// A relocation belongs to the instruction that starts in the group of bytes, and a bytecode to the
// call that ends in it.
static bool comment_applies(const char *comment, uint64_t group, uint64_t address,
                            const struct insn *insn)
{
	uint64_t end = address + insn->size;
	if (starts_with(comment, ";   {"))
		return address - group < GROUP_BYTES && end >= group + GROUP_BYTES;
	return insn->flow == FLOW_CALL && end - 1 - group < GROUP_BYTES;
}

static const struct reference_rule references[] = {
	{"*\\{metadata(" CLASS "$detail={[*]|})*", REFERENCE_CLASS, "$name$detail"},
	{"*\\{metadata(\\{type array $name}*", REFERENCE_CLASS, "$name[]"},
	{"*\\{metadata(method data*" METHOD "*", REFERENCE_RUNTIME, "$name.$word", "profile of"},
	{"*\\{metadata(*" METHOD "*", REFERENCE_METHOD, "$name.$word"},
	{"*\\{oop(\"{|$name}\"\\{0x*", REFERENCE_STRING, "$name"},
	{"*\\{oop(* = " CLASS "*", REFERENCE_CLASS, "$name", "mirror of"},
	{"*\\{oop(a " CLASS "*", REFERENCE_OBJECT, "$name"},
	{"*\\{oop(*", REFERENCE_OBJECT, "array"},
	{NULL},
};

static void read_names(const struct printed_row *row, const struct insn *insn, struct arena *arena,
                       struct printed_names *out)
{
	if (!row->comments)
		return;
	if (insn->flow != FLOW_NEXT)
		out->target.name = hotspot_listed_callee(row->comments, arena);
	else
		out->reference = printed_reference(row->comments, references, arena);
	if (out->reference.name && out->reference.kind != REFERENCE_STRING)
		out->reference.name = dotted(out->reference.name, arena);
	if (strstr(row->comments, "{poll"))
		out->role.role = ROLE_SAFEPOINT;
}

const struct listing_dialect hotspot_dialects[] = {
	{
		.name = "HotSpot's PrintAssembly",
		.signs = SIGNS("*Compiled method (*", "# \\{method}*", "[MachCode]",
                               "Decoding compiled method*", "0x* ;{\\*|   \\{}*"),
		.runtime = &hotspot_runtime,
		.lines = lines,
		.comment_applies = comment_applies,
		.read_names = read_names,
	},
	{
		.name = "HotSpot's PrintOptoAssembly",
		.signs = SIGNS("*: #* <- * Freq: *"),
		.advice = "print machine code with -XX:CompileCommand=print,Class::method",
	},
	{NULL},
};
