// Tells the lines of a labelled listing apart: headings, labels, rows, data and the last line.
//
// The bytes of DOTNET_JitDisasmWithCodeBytes give only sizes: they are printed before forward jumps
// are patched.
#include "runtime/dotnet/dotnet.h"
#include "runtime/dotnet/listing/listing.h"

#include "base/text.h"

#include <ctype.h>

static const char jit_heading[] = "; Assembly listing for method ",
		  total[] = "; Total bytes of code";
static const char digits[] = "0123456789", upper_hex[] = "0123456789ABCDEF";

// As a recording spells them.
static const struct respelling tiers[] = {
	{"Tier0-FullOpts", "Optimized"},
	{"Tier0-MinOpts", "MinOptJitted"},
	{"Tier0", "QuickJitted"},
	{"Instrumented Tier0", "InstrumentedTier"},
	{"Instrumented Tier1", "InstrumentedTierOptimized"},
	{"Tier1-OSR", "OptimizedTier1OSR"},
	{"Tier1", "OptimizedTier1"},
	{"FullOpts", "Optimized"},
	{"MinOpts", "MinOptJitted"},
	{NULL},
};

// The JIT's "G_M000_IG02", BenchmarkDotNet's "M00_L01" or SharpLab's "L001a".
size_t dotnet_label_length(const char *text)
{
	if (*text == 'L')
		return strspn(text + 1, "0123456789abcdef") == 4 ? 5 : 0;
	const char *at = after_any_prefix(text, (const char *const[]){"G_M", "M", NULL});
	if (!at || !isdigit((unsigned char)*at))
		return 0;
	at = after_any_prefix(at + strspn(at, digits), (const char *const[]){"_IG", "_L", NULL});
	return at ? (size_t)(at - text) + strspn(at, digits) : 0;
}

// Its length, if the line starts with a label and its colon.
static size_t defined_label(const char *line)
{
	size_t length = dotnet_label_length(line);
	return line[length] == ':' ? length : 0;
}

// "## .NET 8.0.8 (8.0.824.36612), X64 RyuJIT AVX2".
static bool is_job_title(const char *line)
{
	return starts_with(line, "## .NET") && strstr(line, "JIT");
}

// "4883EC28  sub rsp, 40". Without a letter, the first word could be a count of samples.
static bool has_code_bytes(const char *line)
{
	size_t length = strspn(line, upper_hex);
	return length % 2 == 0 && length > strspn(line, digits) && line[length] == ' ' &&
	       !starts_with(line, "0000") && text_is_instruction(line + length);
}

static bool claims(const char *line)
{
	size_t label = defined_label(line);
	if (label)
		return *line != 'L' || text_is_instruction(line + label + 1);
	return starts_with(line, jit_heading) || starts_with(line, total) || has_code_bytes(line) ||
	       (starts_with(line, "; Method ") && strchr(line, '(')) ||
	       (is_job_title(line) && !strstr(line, "bit "));
}

static void begin_method(struct printout *printout, const char *symbol, struct function_name id)
{
	struct symbol_name name = {.function = id};
	for (const char *at = symbol; (at = strstr(at, " (")); at += 2)
		name.tier = respelling_of(tiers, at + 2, strcspn(at + 2, ")")) ?: name.tier;
	printout_begin(printout, symbol, name);
	printout->function.counts_from_start = true;
}

// Disasmo may leave the class out.
static struct function_name jit_name(const char *symbol, struct arena *arena)
{
	struct function_name id = dotnet_listed_method(symbol, arena);
	id.name = id.name ?: arena_strndup(arena, symbol, strcspn(symbol, "( "));
	return id;
}

// The state counts the JIT's methods that have begun and not ended.
static void read_jit_heading(struct printout *printout, const char *symbol)
{
	if (!printout->state++) {
		printout_end(printout);
		printout_set_mark(printout);
	}
	begin_method(printout, symbol, jit_name(symbol, printout->arena));
}

// BenchmarkDotNet's "; Type.Method(Int32)", and SharpLab's, which is no comment. Lines of source
// can have this shape too, but they are indented.
static bool read_plain_heading(struct printout *printout, const char *line)
{
	bool is_comment = starts_with(line, "; ");
	const char *symbol = line + (is_comment ? 2 : 0);
	if (printout->state || !ends_with(line, ")") || isblank((unsigned char)*symbol) ||
	    (is_comment && printout->is_open && !printout->function.rows.count))
		return false;
	struct function_name id = dotnet_listed_method(symbol, printout->arena);
	if (!id.name || memchr(symbol, ' ', strcspn(symbol, "[(")) ||
	    (is_comment && printout->function.rows.count && printout->function.symbol))
		return false;
	begin_method(printout, symbol, id);
	printout->function.variant =
		is_comment && !strchr(symbol, ':') ? SPELLING_MASM : SPELLING_JIT;
	return true;
}

static void read_total(struct printout *printout, const char *line)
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
	const char *symbol = strstr(line, " for method ");
	if (symbol && !function->symbol) {
		function->name.function =
			jit_name(symbol + strlen(" for method "), printout->arena);
		function->name.function.runtime = &dotnet_runtime;
	}
	function->size = strtoull(line + strcspn(line, digits), NULL, 10);
	printout_end(printout);
}

static void read_target_processor(struct printout *printout, const char *line)
{
	static const struct respelling others[] = {{" X86 ", "32-bit x86"},
	                                           {"32bit", "32-bit x86"},
	                                           {" ARM ", "32-bit Arm"},
	                                           {"LOONGARCH", "LoongArch"},
	                                           {"RISCV", "RISC-V"}};
	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (strcasestr(line, others[i].printed))
			printout_refuse_arch(printout, others[i].usual);
}

// "RWD00 dq 3FE0000000000000h, ..." and the lines that go on from it.
static bool read_data(struct printout *printout, char *line)
{
	enum {
		MAX_DIGITS = 128 // Those of the widest vector.
	};
	size_t label = starts_with(line, "RWD") ? 3 + strspn(line + 3, digits) : 0;
	const char *at = after_blanks(line + label);
	if (*at != 'd' || !at[1] || !strchr("bwdq", at[1]) || !isblank((unsigned char)at[2]))
		return false;
	struct printed_function *function = &printout->function;
	if (label)
		vec_push(&function->data,
		         (struct printed_data){arena_strndup(printout->arena, line, label), ""});
	if (!function->data.count || (!label && printout->next.follows_gap))
		return true;
	int size = 1 << strcspn("bwdq", (char[]){at[1], '\0'});
	const char **hex = &vec_last(&function->data)->hex;
	uint64_t number;
	for (at += 2; strlen(*hex) < MAX_DIGITS && (at = printed_hex(after_blanks(at), &number));
	     at += strspn(at, "h,"))
		for (int i = 0; i < size; i++)
			*hex = arena_printf(printout->arena, "%s%02x", *hex,
			                    (uint8_t)(number >> 8 * i));
	return true;
}

// A loop in a prolog has no label: "jne SHORT -5 instr" counts from the next row, and arm64's
// "bge pc-16 (-4 instructions)" from its own.
static const char *label_prolog_loop(struct printout *printout, const char *text)
{
	const char *unit = strstr(text, " instr"), *minus = strrchr(text, '-');
	if (!unit || !minus)
		return text;
	const char *operand = strstr(text, "pc-");
	size_t back = strtoul(minus + 1, NULL, 10) - !operand,
	       count = printout->function.rows.count;
	if (!back || back > count)
		return text;
	const char *label = arena_printf(printout->arena, "prolog_loop_%zu", count - back);
	notes_append(&printout->function.rows.items[count - back].labels, label, printout->arena);
	return arena_printf(printout->arena, "%.*s%s", (int)((operand ?: minus) - text), text,
	                    label);
}

// Takes off what may stand before the text: a checked JIT's "IN0001:", an offset or an address, and
// the bytes.
static struct printed_row read_columns(struct printout *printout, const char *at)
{
	struct printed_row row = {0};
	bool is_numbered =
		starts_with(at, "IN") && strspn(at + 2, "0123456789abcdef") == 4 && at[6] == ':';
	at = is_numbered ? after_blanks(at + 7) : at;
	size_t length = strspn(at, "0123456789ABCDEFabcdef");
	const char *next = after_blanks(at + length);
	bool is_address = is_numbered || strspn(next, upper_hex) ||
	                  printout->function.variant == SPELLING_MASM ||
	                  (length == 16 && starts_with(at, "0000"));
	if (length >= 6 && next > at + length && isdigit((unsigned char)*at) && is_address) {
		row.has_address = printed_hex(at, &row.address) != NULL;
		at = next;
	}
	length = strspn(at, upper_hex);
	if (length && isblank((unsigned char)at[length])) {
		row.bytes = arena_strndup(printout->arena, at, length);
		at = after_blanks(at + length);
	}
	row.text = at;
	return row;
}

static bool may_be_row(struct printout *printout, const struct printed_row *row)
{
	const char *text = row->text;
	size_t first = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789._");
	if (!printout->is_open && !printout->next.labels)
		return printout_knows(printout, text);
	return !strcmp(text, "(bad)") ||
	       (islower((unsigned char)*text) &&
	        (!text[first] || isblank((unsigned char)text[first])) &&
	        (printout->is_indented || row->bytes || !ends_with(text, ".")));
}

static bool read_row(struct printout *printout, char *line)
{
	struct printed_function *function = &printout->function;
	char *mark = line + strcspn(line, ";");
	const char *comment = printed_comment_cut(
		line, memmem(line, (size_t)(mark - line), "//", 2) ? "//" : ";", printout->arena);
	struct printed_row row = read_columns(printout, line);
	if (starts_with(row.text, "align") && (!row.text[5] || strstr(row.text, "[0 bytes")))
		return true;
	// Only MASM's syntax has no blank after the comma that follows the first operand.
	const char *comma = row.text + strcspn(row.text, ",({");
	if (*comma == ',' && !dotnet_listed_callee(row.text))
		function->variant = comma[1] == ' ' ? SPELLING_JIT : SPELLING_MASM;
	if (!may_be_row(printout, &row))
		return false;
	function->counts_from_start &= !row.has_address || row.address <= UINT32_MAX;
	row.text = label_prolog_loop(printout, row.text);
	struct printed_row *last = function->rows.count ? vec_last(&function->rows) : NULL;
	if (last && !strcmp(last->text, "lock")) {
		last->text = arena_printf(printout->arena, "lock %s", row.text);
		if (last->bytes && row.bytes)
			last->bytes =
				arena_printf(printout->arena, "%s %s", last->bytes, row.bytes);
	} else {
		printout_add_row(printout, row);
	}
	printout_add_comment(printout, comment);
	return true;
}

// SharpLab's labels are offsets, and each has its row on the same line.
static bool read_label(struct printout *printout, char *line, size_t length)
{
	const char *offset = strstr(line, "offset=");
	offset = *line == 'L' ? line + 1 : offset ? offset + strlen("offset=") : NULL;
	if (offset && printed_hex(offset, &printout->next.address))
		printout->next.has_address = printout->function.counts_from_start = true;
	line[length] = '\0';
	printout_add_label(printout, line);
	char *rest = line + length + 1;
	return *line != 'L' || read_row(printout, rest + strspn(rest, " \t"));
}

static bool read_line(struct printout *printout, char *line)
{
	// Another thread may break into the middle of a line.
	const char *heading = strstr(line, jit_heading), *end = strstr(line, total);
	if (heading) {
		read_jit_heading(printout, heading + strlen(jit_heading));
	} else if (end) {
		read_total(printout, end);
	} else if (starts_with(line, "; Method ") && claims(line)) {
		line += strlen("; Method ");
		begin_method(printout, line, jit_name(line, printout->arena));
	} else if (defined_label(line)) {
		return read_label(printout, line, defined_label(line));
	} else if (starts_with(line, "; Emitting ")) {
		read_target_processor(printout, line);
	} else if (starts_with(line, "## ") || starts_with(line, "Unwind Info:")) {
		printout_end(printout);
		read_target_processor(printout, is_job_title(line) ? line : "");
	} else if (read_plain_heading(printout, line)) {
		return true;
	} else if (*line != ';') {
		return read_data(printout, line) || read_row(printout, line);
	} else if (printout->function.symbol && !strchr(printout->function.symbol, ':') &&
	           line[1] != ';') {
		printout_add_source(printout, after_blanks(line + 1)); // BenchmarkDotNet's C#.
	}
	return true;
}

const struct listing_dialect dotnet_labelled_listing = {
	.name = "BenchmarkDotNet or .NET's JitDisasm",
	.runtime = &dotnet_runtime,
	.claims = claims,
	.read_line = read_line,
	.respell = dotnet_respell,
	.read_names = dotnet_read_listed_names,
};
