// What HotSpot prints for -XX:+PrintAssembly and -XX:CompileCommand=print. With the hsdis library
// it prints instructions, and without it bytes. The layout is that of nmethod::decode2 in
// share/code/nmethod.cpp, as observed on JDK 8, 11, 17 and 25.
#include "runtime/hotspot/print_assembly.h"
#include "runtime/hotspot/hotspot.h"

#include "base/text.h"

#include <strings.h>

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

static const char heading[] = "Compiled method (", method_mark[] = "# {method}";

const char *hotspot_listed_name(const char *at, size_t length, struct arena *arena)
{
	const char *scope = memmem(at, length, "::", 2);
	if (!scope)
		return arena_strndup(arena, at, length);
	return arena_printf(arena, "%.*s.%.*s", (int)(scope - at), at,
	                    (int)(at + length - scope - 2), scope + 2);
}

const char *hotspot_listed_callee(const char *comments, struct arena *arena)
{
	const char *name = strstr(comments, "{runtime_call ");
	if (name) {
		name += strlen("{runtime_call ");
		size_t length = strcspn(name, "}\n");
		length -= length > 2 && !strncmp(name + length - 2, "()", 2) ? 2 : 0;
		return length && name[0] != '}' ? arena_strndup(arena, name, length) : NULL;
	}
	if (starts_with(comments, "; 0x") && (name = strstr(comments, " = ")))
		return arena_strndup(arena, name + 3, strcspn(name + 3, "\n"));
	// The bytecode names the callee only if the instruction is that call, not a trap in its
	// place.
	name = strstr(comments, ";*invoke");
	if (!name || (!strstr(comments, "virtual_call}") && !strstr(comments, "{static_call}")))
		return NULL;
	name += strcspn(name, " \n");
	size_t length = *name == ' ' ? strcspn(++name, " {\n") : 0;
	return length ? arena_strndup(arena, name, length) : NULL;
}

static bool claims(const char *line)
{
	return strstr(line, heading) || starts_with(line, method_mark) ||
	       !strcmp(line, "[MachCode]") || starts_with(line, "Decoding compiled method") ||
	       (starts_with(line, "0x") && (strstr(line, " ;*") || strstr(line, " ;   {")));
}

// The class in "'java/lang/String'", at its first quote. A hidden class's address is left out.
static const char *quoted_class(const char *quote, struct arena *arena)
{
	char *name = arena_strndup(arena, quote + 1, strcspn(quote + 1, "'\n"));
	char *address = strstr(name, "+0x") ?: strstr(name, "/0x");
	if (address)
		*address = '\0';
	for (char *at = name; (at = strchr(at, '/'));)
		*at = '.';
	return name;
}

// "{method} {0x...} 'name' '(J)J' in 'Class'". The name is NULL if the text is not that.
static struct function_name quoted_method(const char *text, struct arena *arena)
{
	const char *name = strchr(text, '\''), *class = strstr(text, "' in '");
	const char *signature = name ? strstr(name, "' '") : NULL;
	if (!signature || !class || class < signature + 3)
		return (struct function_name){0};
	return (struct function_name){
		.name = arena_printf(arena, "%s.%.*s", quoted_class(class + strlen("' in "), arena),
	                             (int)MAX_OF(signature - name - 1, 0), name + 1),
		.signature = arena_copy_range(arena, signature + 3, class)};
}

// "Compiled method (c2)  42  2 %  4  Ledger::book @ 5 (10 bytes)".
static void read_heading(struct printout *printout, const char *text)
{
	struct symbol_name name = {0};
	const char *scope = strstr(text, "::"), *start = scope;
	while (start && start > text && start[-1] != ' ')
		start--;
	if (start)
		name.function.name =
			hotspot_listed_name(start, strcspn(start, " "), printout->arena);
	const char *compiler = text + strlen(heading);
	bool is_osr = strstr(text, " @ ");
	if (!strncasecmp(compiler, "c1)", 3))
		name.tier = is_osr ? "C1 OSR" : "C1";
	else if (!strncasecmp(compiler, "c2)", 3))
		name.tier = is_osr ? "C2 OSR" : "C2";
	else if (!strncasecmp(compiler, "jvmci)", 6))
		name.tier = is_osr ? "JVMCI OSR" : "JVMCI";
	printout->state = IN_CODE;
	printout_begin(printout, start ? start : text, name);
}

// " main code      [0x...480,0x...500] = 128", and the stub code after it.
static void read_extent(struct printed_function *function, const char *line)
{
	uint64_t start, end;
	const char *open = strchr(line, '['), *comma = open ? printed_hex(open + 1, &start) : NULL;
	if (!comma || *comma != ',' || !printed_hex(comma + 1, &end))
		return;
	function->start = function->has_start ? function->start : start;
	function->has_start = true;
	function->size = end - function->start;
	function->variant = WITHOUT_HANDLERS;
}

static void read_method_mark(struct printout *printout, const char *line)
{
	struct function_name id = quoted_method(line, printout->arena);
	if (!id.name)
		return;
	if (!printout->is_open || printout->function.name.function.signature)
		printout_begin(printout, id.name, (struct symbol_name){0});
	id.runtime = &hotspot_runtime;
	printout->function.name.function = id;
	printout->function.symbol = printout->function.symbol ?: id.name;
}

// "4881 ec18 | 0000 0048".
static bool is_bytes(const char *text)
{
	return strspn(text, "0123456789abcdef") == 4 && !text[strspn(text, "0123456789abcdef |")];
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

static bool read_row(struct printout *printout, char *line)
{
	const char *comment = printed_comment_cut(line, ";", printout->arena);
	struct printed_row row;
	if (!printed_row_read(line, &row))
		return false;
	// A constant, or a word of the stack in a crash report.
	if (starts_with(row.text, "0x") || strspn(row.text, "0123456789abcdef") == 16)
		return true;
	if (!*row.text) {
		// Without hsdis, comments come before their bytes.
		if (comment)
			printout_add_early_comment(printout, comment);
		return comment;
	}
	row.is_data = is_data(printout, row.text);
	struct printed_function *function = &printout->function;
	if (printout->state == IN_STUBS && function->variant == WITHOUT_HANDLERS)
		function->size = MIN_OF(function->size, row.address - function->start);
	if (is_bytes(row.text))
		row = (struct printed_row){
			.has_address = true, .address = row.address, .bytes = row.text};
	printout_add_row(printout, row);
	printout_add_comment(printout, comment);
	return true;
}

static void read_comment(struct printout *printout, const char *line)
{
	if (starts_with(line, ";;"))
		printout_add_source(printout, line);
	else if (printout->next.comments)
		printout_add_early_comment(printout, line);
	else
		printout_add_comment(printout, line);
}

static void read_section_title(struct printout *printout, const char *line)
{
	struct printed_function *function = &printout->function;
	// JDK 13 introduced these two.
	if (!strcmp(line, "[Disassembly]") || !strcmp(line, "[MachCode]"))
		function->variant = WITH_HANDLERS;
	bool is_handler = strstr(line, "Handler");
	bool is_left_out = starts_with(line, "[Stub Code]") ||
	                   (is_handler && function->variant == WITHOUT_HANDLERS);
	printout->state = is_left_out ? IN_STUBS : IN_CODE;
	if (is_handler || strstr(line, "Entry Point]"))
		printout_add_source(printout, line);
}

static bool read_line(struct printout *printout, char *line)
{
	static const char *const ends[] = {
		"[/MachCode]", "[/Disassembly]", "ImmutableOopMap",
		"OopMap",      "=====",          "Decoding compiled method",
		NULL};
	const char *title = strstr(line, heading);
	bool has_rows = printout->function.rows.count;
	if (title) {
		read_heading(printout, title);
	} else if (after_any_prefix(line, ends)) {
		if (has_rows)
			printout_end(printout);
	} else if (starts_with(line, "main code") || starts_with(line, "stub code")) {
		if (printout->is_open)
			read_extent(&printout->function, line);
	} else if (starts_with(line, method_mark)) {
		read_method_mark(printout, line);
	} else if (*line == '[' || *line == '#') {
		read_section_title(printout, line);
	} else if (*line == ';') {
		read_comment(printout, line);
	} else if (strstr(line, "0x") && !strstr(line, "(offset:") && read_row(printout, line)) {
		return true;
	} else {
		return starts_with(line, "--") || strstr(line, "(offset:");
	}
	return true;
}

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

static struct reference read_metadata(const char *text, struct arena *arena)
{
	const char *close = *text == '\'' ? strchr(text + 1, '\'') : NULL;
	if (close)
		return (struct reference){
			.kind = REFERENCE_CLASS,
			.name = arena_printf(arena, "%s%.*s", quoted_class(text, arena),
		                             (int)strspn(close + 1, "[]"), close + 1)};
	if (starts_with(text, "{type array "))
		return (struct reference){.kind = REFERENCE_CLASS,
		                          .name = arena_printf(arena, "%.*s[]",
		                                               (int)strcspn(text + 12, "}"),
		                                               text + 12)};
	bool is_profile = starts_with(text, "method data");
	return (struct reference){.kind = is_profile ? REFERENCE_RUNTIME : REFERENCE_METHOD,
	                          .noun = is_profile ? "profile of" : NULL,
	                          .name = quoted_method(text, arena).name};
}

// "\"text\"{0x...}", "a 'Class'{0x...}" or "a 'java/lang/Class'{0x...} = 'Class'".
static struct reference read_object(const char *text, struct arena *arena)
{
	const char *mirrored = strstr(text, " = '"), *end = strstr(text + (*text == '"'), "\"{0x");
	if (*text == '"' && end)
		return (struct reference){.kind = REFERENCE_STRING,
		                          .name = arena_copy_range(arena, text + 1, end)};
	if (mirrored)
		return (struct reference){.kind = REFERENCE_CLASS,
		                          .noun = "mirror of",
		                          .name = quoted_class(mirrored + 3, arena)};
	return (struct reference){.kind = REFERENCE_OBJECT,
	                          .name = starts_with(text, "a '") ? quoted_class(text + 2, arena)
	                                                           : "array"};
}

static void read_names(const struct printed_row *row, const struct insn *insn, struct arena *arena,
                       struct printed_names *out)
{
	if (!row->comments)
		return;
	const char *metadata = strstr(row->comments, "{metadata("),
		   *object = strstr(row->comments, "{oop(");
	if (insn->flow != FLOW_NEXT)
		out->target.name = hotspot_listed_callee(row->comments, arena);
	else if (metadata)
		out->reference = read_metadata(metadata + strlen("{metadata("), arena);
	else if (object)
		out->reference = read_object(object + strlen("{oop("), arena);
	if (strstr(row->comments, "{poll"))
		out->role.role = ROLE_SAFEPOINT;
}

const struct listing_dialect hotspot_print_assembly = {
	.name = "HotSpot's PrintAssembly",
	.runtime = &hotspot_runtime,
	.claims = claims,
	.read_line = read_line,
	.comment_applies = comment_applies,
	.read_names = read_names,
};

// "01a  B2: #  out( B5 B3 ) <- in( B1 )  Freq: 0.8".
static bool is_opto_block(const char *line)
{
	return strstr(line, ": #") && strstr(line, " <- ") && strstr(line, " Freq: ");
}

const struct listing_dialect hotspot_opto_assembly = {
	.name = "HotSpot's PrintOptoAssembly",
	.claims = is_opto_block,
	.advice = "print machine code with -XX:CompileCommand=print,Class::method",
};
