// What V8 prints for --print-opt-code, --print-maglev-code and --print-wasm-code. The layout is
// that of src/diagnostics/disassembler.cc and of Code::Disassemble, as observed on Node 20 and 26.
//
// V8 has a syntax of its own, so the bytes beside the text are decoded instead.
#include "runtime/v8/print_code.h"
#include "runtime/v8/roles.h"
#include "runtime/v8/v8.h"

#include "base/text.h"

#include <inttypes.h>

enum section {
	BETWEEN_CODE,
	IN_HEADING,
	IN_SOURCE,
};

// "0x7fa9f4005b88     8  0f853276e41f         jnz ...". The second number is the offset.
#define PLACE "$address $detail={$hex} "
#define TEXT "$code{ |}{$comment|}"

static const struct rewrite tiers[] = {
	{"{TURBOFAN|OPTIMIZED|TurboFan}*", "TurboFan"},
	{"MAGLEV*", "Maglev"},
	{"BASELINE*", "Sparkplug"},
	{"Liftoff*", "Liftoff"},
	{NULL},
};

static void read_heading(struct printout *printout, const struct fields *fields)
{
	if (printout->state != IN_HEADING)
		printout_begin(printout, "(anonymous)",
		               (struct symbol_name){.function.name = "(anonymous)"});
	printout->state = IN_HEADING;
	struct printed_function *function = &printout->function;
	if (fields->name)
		function->symbol = function->name.function.name = fields->name;
	else
		function->name.tier =
			rewrite(fields->text, tiers, printout->arena) ?: function->name.tier;
}

static void begin_code(struct printout *printout, const struct fields *fields)
{
	if (printout->state != IN_HEADING)
		printout_begin(printout, NULL, (struct symbol_name){0});
	printout->function.size = strtoull(fields->text, NULL, 0);
	printout->state = BETWEEN_CODE;
}

static void end_code(struct printout *printout, const struct fields *fields)
{
	printout_end(printout, fields);
	printout->state = strstr(printout->line, "source") ? IN_SOURCE : BETWEEN_CODE;
}

static void add_row(struct printout *printout, const struct fields *fields)
{
	struct printed_function *function = &printout->function;
	uint64_t start = hex_value(fields->hex) - hex_value(fields->detail);
	if (function->rows.count && start != function->start)
		printout_end(printout, fields);
	printout_add_row(printout, fields);
	struct printed_row *row = printout_last_row(printout);
	row->is_data = matches(row->text, "{jump table|constant|.long|dd }*");
	// An entry of a jump table is printed as an address, and not in the order of memory.
	if (starts_with(row->text, "jump table entry"))
		row->bytes = arena_printf(printout->arena, "%016" PRIx64,
		                          __builtin_bswap64(hex_value(fields->bytes)));
	function->has_start = true;
	function->start = start;
	printout->state = BETWEEN_CODE;
}

static bool is_after_heading(const struct printout *printout, const struct fields *fields)
{
	return printout->is_open && printout->state != IN_HEADING;
}

static bool is_in_source(const struct printout *printout, const struct fields *fields)
{
	return printout->state == IN_SOURCE;
}

static bool has_no_rows(const struct printout *printout, const struct fields *fields)
{
	return !printout->function.rows.count;
}

// A heading has "kind = TURBOFAN" for JavaScript, and "compiler: TurboFan" for WebAssembly.
static const struct line_rule lines[] = {
	{"---*", end_code},
	{"{Source positions:|Deoptimization Input Data}*", end_code, is_after_heading},
	{"{Inlined functions|Safepoints|RelocInfo|Handler Table} (*", end_code, is_after_heading},
	{"Instructions (size = $text", begin_code},
	{"*", NULL, is_in_source},
	{PLACE "$bytes " TEXT, add_row},
	{PLACE "$bytes={$hex} $text={{jump table|constant|.long|dd }*}", add_row},
	{"$comment={;;*}", printout_add_comment},
	{"{-|[|]}*", printout_add_source, is_after_heading}, // From --code-comments.
	{"name{ =|:} $name", read_heading},
	{"{kind|compiler}{ =|:} $text", read_heading},
	{"*", NULL, has_no_rows},
	{NULL},
};

static const struct reference_rule operands[] = {
	{"*(root ($name)){,*| *|}", REFERENCE_RUNTIME, "$name", "root"},
	{"*(external {value|reference} ($name)){,*| *|}", REFERENCE_RUNTIME, "$name", "runtime"},
	{NULL},
};

// Addresses and lengths differ between runs, and are left out.
#define OBJECT "*object: $hex <"
static const struct reference_rule objects[] = {
	{OBJECT "String[*]: {\"$name\"|\"\"|#$name|#|$name}>", REFERENCE_STRING, "$name"},
	{OBJECT "JSFunction (*", REFERENCE_METHOD, "(anonymous)", "function"},
	{OBJECT "JSFunction $word{ *|(*|>}", REFERENCE_METHOD, "$word", "function"},
	{OBJECT "Map*($name)>", REFERENCE_CLASS, "$name", "shape"},
	{OBJECT "$word{[*| *|>}", REFERENCE_OBJECT, "$word"},
	{NULL},
};

static void read_names(const struct printed_row *row, const struct insn *insn, struct arena *arena,
                       struct printed_names *out)
{
	out->reference = printed_reference(row->text, operands, arena);
	if (!out->reference.name)
		out->reference = printed_reference(row->comments, objects, arena);
	if (insn->flow != FLOW_NEXT)
		out->target.name =
			rewrite_if(row->text, "*{  (|(builtin (}$name)*", "Builtin:$name", arena);
	const char *reason =
		rewrite_if(row->comments ?: "", "*deopt reason '$name'", "$name", arena);
	if (reason && strcmp(reason, "(unknown)") != 0) {
		out->role =
			(struct stated_role){.role = v8_role_of_reason(reason), .reason = reason};
		out->target.name = out->target.name ?: "Builtin:DeoptimizationEntry_Eager";
	}
}

const struct listing_dialect v8_dialects[] = {
	{
		.name = "V8's --print-opt-code",
		.signs = SIGNS("Instructions (size = *", PLACE "$bytes {REX.W *|$instruction}"),
		.runtime = &v8_runtime,
		.lines = lines,
		.decodes_bytes = true,
		.read_names = read_names,
	},
	{
		.name = "V8's --print-bytecode",
		.signs = SIGNS("[generated bytecode for function*"),
		.advice = "print machine code with --print-opt-code",
	},
	{NULL},
};
