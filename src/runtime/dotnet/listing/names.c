// Spells the methods, classes and strings of a listing as a recording does.
#include "runtime/dotnet/listing/listing.h"

#include "base/text.h"

static const struct respelling type_arguments[] = {
	{"bool", "System.Boolean"},  {"char", "System.Char"},
	{"sbyte", "System.SByte"},   {"ubyte", "System.Byte"},
	{"byte", "System.Byte"},     {"short", "System.Int16"},
	{"ushort", "System.UInt16"}, {"int", "System.Int32"},
	{"uint", "System.UInt32"},   {"long", "System.Int64"},
	{"ulong", "System.UInt64"},  {"nint", "System.IntPtr"},
	{"nuint", "System.UIntPtr"}, {"float", "System.Single"},
	{"double", "System.Double"}, {NULL},
};

// "Type`1[int]:Method(long):long:this" becomes "Type`1[System.Int32]::Method" and "(long)".
static struct function_name jit_method(const char *text, struct arena *arena)
{
	AUTO_BUFFER struct buffer name = {0};
	const char *at = text;
	while (*at && *at != '(') {
		size_t length = MAX_OF(strcspn(at, "[],:("), 1);
		const char *usual = at > text && strchr("[,", at[-1])
		                            ? respelling_of(type_arguments, at, length)
		                            : NULL;
		if (usual || *at == ':')
			buffer_puts(&name, usual ? usual : "::");
		else
			buffer_append(&name, at, length);
		at += length;
	}
	const char *close = strchr(at, ')');
	return (struct function_name){.name = arena_strdup(arena, buffer_text(&name)),
	                              .signature = close ? arena_copy_range(arena, at, close + 1)
	                                                 : NULL};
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

static struct function_name callee_named(const char *name, struct arena *arena)
{
	if (starts_with(name, "CORINFO_"))
		return (struct function_name){
			.name = arena_strndup(arena, name, strcspn(name, "] "))};
	return dotnet_listed_method(name, arena);
}

// The JIT's comment on a number is "'text'" or a class. People's own comments have blanks.
static struct reference reference_in(const char *comment, struct arena *arena)
{
	if (*comment == '\'' && comment[1] && ends_with(comment, "'"))
		return (struct reference){
			.kind = REFERENCE_STRING,
			.name = arena_strndup(arena, comment + 1, strlen(comment) - 2)};
	if (starts_with(comment, "data for "))
		return (struct reference){
			.kind = REFERENCE_STATIC,
			.name = jit_method(comment + strlen("data for "), arena).name};
	bool is_class = !strpbrk(comment, " :(") && strchr(comment, '.');
	return (struct reference){.kind = REFERENCE_CLASS,
	                          .name = is_class ? jit_method(comment, arena).name : NULL};
}

void dotnet_read_listed_names(const struct printed_row *row, const struct insn *insn,
                              struct arena *arena, struct printed_names *out)
{
	static const char *const marks[] = {"// code for ", "// ", "; ", NULL};
	const char *comment = row->comments ? after_any_prefix(row->comments, marks) : NULL;
	const char *data = strstr(row->text, "@RWD"), *handle = strstr(row->text, "offset ");
	if (insn->flow != FLOW_NEXT) {
		const char *name = dotnet_listed_callee(row->text);
		if (name || (comment && is_callee(comment)))
			out->target = callee_named(name ?: comment, arena);
	} else if (data) {
		out->data_label = arena_strndup(arena, data + 1, strcspn(data + 1, "]"));
	} else if (strstr(row->text, "MT_") && !strchr(row->text, '(')) {
		const char *name = strstr(row->text, "MT_") + strlen("MT_");
		size_t length = strlen(name) -
		                (name - 4 >= row->text && name[-4] == '[' && ends_with(name, "]"));
		out->reference = (struct reference){
			.kind = REFERENCE_CLASS,
			.name = without_assemblies(name, name + length, NULL, arena)};
	} else if (handle) {
		handle += strlen("offset ");
		out->reference = (struct reference){
			.kind = REFERENCE_METHOD,
			.name = benchmark_method(handle + (starts_with(handle, "MD_") ? 3 : 0),
		                                 arena)
		                        .name};
	} else if (comment && insn->operand_count == 2 &&
	           insn->operands[1].kind == OPERAND_IMMEDIATE && strstr(row->text, "0x")) {
		out->reference = reference_in(comment, arena);
	}
}
