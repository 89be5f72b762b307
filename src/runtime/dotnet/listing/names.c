// Spells the methods, classes and strings of a listing as a recording does.
#include "runtime/dotnet/listing/listing.h"

#include "base/text.h"

// The JIT's words for types, which a recording spells out among type arguments.
static const struct rewrite jit_spellings[] = {
	{"bool", "System.Boolean"},
	{"char", "System.Char"},
	{"sbyte", "System.SByte"},
	{"{u|}byte", "System.Byte"},
	{"short", "System.Int16"},
	{"ushort", "System.UInt16"},
	{"int", "System.Int32"},
	{"uint", "System.UInt32"},
	{"long", "System.Int64"},
	{"ulong", "System.UInt64"},
	{"nint", "System.IntPtr"},
	{"nuint", "System.UIntPtr"},
	{"float", "System.Single"},
	{"double", "System.Double"},
	{":", "::"},
	{NULL},
};

// "Type`1[int]:Method(long):long:this" becomes "Type`1[System.Int32]::Method" and "(long)".
static struct function_name jit_method(const char *text, struct arena *arena)
{
	const char *name = arena_strndup(arena, text, strcspn(text, "("));
	return (struct function_name){
		.name = rewrite_words(name, jit_spellings, arena),
		.signature = rewrite_if(text + strlen(name), "$text={*)}*", "$text", arena)};
}

// A recording writes "[[Type, Assembly]]" as "[Type]". `dot` becomes "::", and may be NULL.
static const char *without_assemblies(const char *text, const char *end, const char *dot,
                                      struct arena *arena)
{
	AUTO_BUFFER struct buffer name = {0};
	for (const char *at = text; at < end; at++) {
		if (starts_with(at, ", ") && memchr(at, ']', (size_t)(end - at)))
			at = strchr(at, ']');
		else if (at == dot)
			buffer_puts(&name, "::");
		else if (*at != '[' || at == text || !strchr("[,", at[-1]))
			buffer_putc(&name, *at);
	}
	return arena_strdup(arena, buffer_text(&name));
}

// "Type.Method(Int32)", "Type..ctor()", or "List`1[[System.Int32, System.Private.CoreLib]].Add(T)".
static struct function_name benchmark_method(const char *text, struct arena *arena)
{
	const char *dot = NULL, *at = text;
	for (int depth = 0; *at && (depth || *at != '('); at++) {
		depth += (*at == '[') - (*at == ']');
		if (!depth && *at == ' ')
			return (struct function_name){0};
		if (!depth && *at == '.' && (!dot || dot != at - 1))
			dot = at;
	}
	const char *close = strrchr(at, ')');
	if (!dot || !close)
		return (struct function_name){0};
	return (struct function_name){.name = without_assemblies(text, at, dot, arena),
	                              .signature = arena_copy_range(arena, at, close + 1)};
}

// Only the JIT has a colon before the parameters.
struct function_name dotnet_listed_method(const char *text, struct arena *arena)
{
	if (starts_with(text, "(dynamicClass):"))
		text = arena_printf(arena, "dynamicClass%s", strchr(text, ':'));
	return text[strcspn(text, ":(")] == ':' ? jit_method(text, arena)
	                                        : benchmark_method(text, arena);
}

static bool is_callee(const char *text)
{
	size_t length = strcspn(text, ":( ");
	return starts_with(text, "CORINFO_") || (text[length] == ':' && text[length + 1] != '[') ||
	       (text[length] == '(' && memchr(text, '.', length)) || strstr(text, "]](") ||
	       strstr(text, "]].");
}

// "call Name", "call [Name]", "call qword ptr [Name]" or "call [rax+0x20]Name".
const char *dotnet_listed_callee(const char *text)
{
	static const char *const mnemonics[] = {"call ", "jmp ", "tail.jmp ", "rex.jmp ",
	                                        "bl ",   "b ",   NULL};
	static const char *const sizes[] = {"qword ptr ", "gword ptr ", "near ptr ", NULL};
	const char *at = after_any_prefix(text, mnemonics);
	if (!at)
		return NULL;
	at = after_blanks(at);
	at = after_any_prefix(at, sizes) ?: at;
	const char *close = at + 1 + strcspn(at + (*at != '\0'), "[]:`.");
	if (*at == '[' && *close == ']' && !starts_with(at, "[CORINFO_"))
		at = close + 1;
	else
		at += *at == '[';
	return is_callee(at) ? at : NULL;
}

// BenchmarkDotNet names a handle in the operand.
static const struct reference_rule handles[] = {
	{"*[MT_$name]", REFERENCE_CLASS, "$name"},
	{"*{ |,}MT_$name", REFERENCE_CLASS, "$name"},
	{"*offset {MD_|}$name", REFERENCE_METHOD, "$name"},
	{NULL},
};

// The JIT names a number in a comment. People's own comments have blanks.
static const struct reference_rule numbers[] = {
	{"'$name={*}'", REFERENCE_STRING, "$name"},
	{"data for $name", REFERENCE_STATIC, "$name"},
	{"*{ |:|(}*", REFERENCE_CLASS, NULL},
	{"$name={*.*}", REFERENCE_CLASS, "$name"},
	{NULL},
};

void dotnet_read_listed_names(const struct printed_row *row, const struct insn *insn,
                              struct arena *arena, struct printed_names *out)
{
	static const char *const marks[] = {"// code for ", "// ", "; ", NULL};
	const char *comment = row->comments ? after_any_prefix(row->comments, marks) : NULL;
	struct reference *found = &out->reference;
	out->data_label = rewrite_if(row->text, "*@$name={RWD$number}]*", "$name", arena);
	if (insn->flow != FLOW_NEXT) {
		const char *callee = dotnet_listed_callee(row->text);
		callee = callee ?: comment && is_callee(comment) ? comment : NULL;
		if (callee && starts_with(callee, "CORINFO_"))
			out->target.name = arena_strndup(arena, callee, strcspn(callee, "] "));
		else if (callee)
			out->target = dotnet_listed_method(callee, arena);
	} else if ((*found = printed_reference(row->text, handles, arena)).name) {
		found->name = found->kind == REFERENCE_METHOD
		                      ? benchmark_method(found->name, arena).name
		                      : without_assemblies(found->name, strchr(found->name, '\0'),
		                                           NULL, arena);
	} else if (insn->operand_count == 2 && insn->operands[1].kind == OPERAND_IMMEDIATE &&
	           strstr(row->text, "0x")) {
		*found = printed_reference(comment, numbers, arena);
		if (found->name && found->kind != REFERENCE_STRING)
			found->name = jit_method(found->name, arena).name;
	}
}
