// Turns the text of a row into one that isa_parse reads. The JIT's spellings are those of
// emitDispIns in src/coreclr/jit/emitxarch.cpp and emitarm64.cpp, as observed on .NET Core 3 to
// .NET 10. BenchmarkDotNet has x86-64 in Iced's MASM syntax, and arm64 in Capstone's.
#include "runtime/dotnet/listing/listing.h"

#include "base/text.h"

#include <ctype.h>

static const char upper_hex[] = "0123456789ABCDEF";

static const struct respelling words[] = {
	{"tail.jmp", "jmp"},
	{"rex.jmp", "jmp"},
	{"gword", "qword"},
	{"bword", "qword"},
	{"SHORT", ""},
	{"short", ""},
	{"wip0", "w16"},
	{"wip1", "w17"},
	{"xip0", "x16"},
	{"xip1", "x17"},
	{"wpr", "w18"},
	{"xpr", "x18"},
	{"wfp", "w29"},
	{"wlr", "w30"},
	{"brk_unix", "brk"},
	{"brk_windows", "brk"},
	{NULL},
};

const char *respelling_of(const struct respelling *table, const char *word, size_t length)
{
	for (; table->printed; table++)
		if (strlen(table->printed) == length && !memcmp(table->printed, word, length))
			return table->usual;
	return NULL;
}

// arm64's ccmp has the flags that it sets as letters: "nzc".
static bool respell_flags(const char *word, size_t length, struct buffer *out)
{
	static const char letters[] = "vczn";
	if (!length || strspn(word, letters) != length || word[length] != ',' ||
	    !strstr(buffer_text(out), "ccm"))
		return false;
	unsigned flags = 0;
	for (size_t i = 0; i < length; i++)
		flags |= 1U << (strchr(letters, word[i]) - letters);
	buffer_printf(out, "#%u", flags);
	return true;
}

// A word of the operands. Returns its end.
static const char *respell_word(const char *at, struct buffer *out)
{
	if (!*at)
		return at;
	size_t length = 0;
	while (isalnum((unsigned char)at[length]) || (at[length] && strchr("_.", at[length])))
		length++;
	const char *usual = respelling_of(words, at, length);
	if (usual)
		buffer_puts(out, usual);
	else if (length > 1 && at[length - 1] == 'H' && strspn(at, upper_hex) == length - 1)
		buffer_printf(out, "0x%.*s", (int)length - 1, at);
	else if (!respell_flags(at, length, out))
		buffer_append(out, at, MAX_OF(length, 1));
	return at + MAX_OF(length, 1);
}

// The JIT's ways to write a place that is addressed relative to the code. Returns its end, or NULL.
static const char *respell_place(const char *at, enum arch arch, struct buffer *out)
{
	static const char *const openings[] = {"[(reloc", "[reloc",     "[HIGH RELOC", "[LOW RELOC",
	                                       "[@",      "[classVar[", NULL};
	const char *name =
		*at == '[' && dotnet_label_length(at + 1) ? at + 1 : after_any_prefix(at, openings);
	// SharpLab prints the address that the distance leads to.
	if (starts_with(at, "[0x") && strspn(at + 3, "0123456789abcdef") > 8)
		name = at + 1;
	if (!name || !strchr(name, ']'))
		return NULL;
	name += strspn(name, " @");
	int length = (int)strcspn(name, ")]");
	if (arch == ARCH_ARM64)
		buffer_printf(out, "%.*s", length, name);
	else
		buffer_printf(out, "[rel %.*s]", MAX_OF(length, 1), length ? name : "?");
	name = strchr(name, ']');
	return name + strspn(name, "]");
}

// The JIT prints "xor rax, rax" and "movzx rax, al", but encodes their 32-bit forms. Returns how
// many operands are printed too wide.
static int count_widened(const char *text, const char *operands)
{
	size_t length = strcspn(operands, ",");
	if (*operands != 'r' || !operands[length] || strchr("dwb", operands[length - 1]))
		return 0;
	const char *second = after_blanks(operands + length + 1);
	if (starts_with(text, "xor ") && strlen(second) == length &&
	    !memcmp(operands, second, length))
		return 2;
	return starts_with(text, "movzx ");
}

// Returns the operand after it.
static const char *narrow_register(const char *at, struct buffer *out)
{
	int length = (int)strcspn(at, ",");
	if (isdigit((unsigned char)at[1]))
		buffer_printf(out, "%.*sd", length, at);
	else
		buffer_printf(out, "e%.*s", length - 1, at + 1);
	if (!at[length])
		return at + length;
	buffer_puts(out, ", ");
	return after_blanks(at + length + 1);
}

// Addresses in memory that are too wide for a displacement were relative to the code.
static void respell_masm(const char *at, struct buffer *out)
{
	static const char *const handles[] = {"offset ", "MT_", "MD_", NULL};
	while (*at) {
		size_t length = 0, digits = strspn(at + 1, upper_hex);
		while (isalnum((unsigned char)at[length]))
			length++;
		if (*at == '[' && (strchr(at, '(') || starts_with(at + 1, "CORINFO_") ||
		                   after_any_prefix(at + 1, handles))) {
			buffer_puts(out, "[rel ?]");
			return;
		}
		if (after_any_prefix(at, handles)) {
			buffer_puts(out,
			            "0xD1FFAB1E"); // As the JIT writes an address that it hides.
			return;
		}
		if (*at == '[' &&
		    ((digits > 8 && at[1 + digits] == ']') || dotnet_label_length(at + 1)))
			buffer_puts(out, "[rel ");
		else if (length > 1 && strspn(at, upper_hex) == length)
			buffer_printf(out, "0x%.*s", (int)length, at);
		else
			buffer_append(out, at,
			              length = dotnet_label_length(at) ?: MAX_OF(length, 1));
		at += MAX_OF(length, 1);
	}
}

// Returns the end of the mnemonic.
static const char *respell_mnemonic(const char *text, struct buffer *out)
{
	// .NET 10's names for the predicates of an integer comparison. Its "false" is "not equal".
	static const struct respelling predicates[] = {
		{"vpcmpfalse", "vpcmpneq"}, {"vpcmpge", "vpcmpnlt"}, {"vpcmpgtu", "vpcmpnleu"}};
	const char *rest = text;
	for (size_t i = 0; i < COUNT_OF(predicates); i++) {
		if (starts_with(text, predicates[i].printed)) {
			buffer_puts(out, predicates[i].usual);
			rest += strlen(predicates[i].printed);
		}
	}
	rest = respell_word(rest, out);
	// Up to .NET 8, movd also stands for movq.
	if ((starts_with(text, "movd ") || starts_with(text, "vmovd ")) &&
	    strstr(text, "qword ptr"))
		out->data[out->size - 1] = 'q';
	return rest;
}

// The checked JIT names the local variable in an address: "[V02 rbp-0x08]", "[V01+0x08 rsp+0x10]".
static const char *after_variable(const char *at)
{
	size_t length = strcspn(at, " ]");
	bool is_variable =
		(*at == 'V' && isdigit((unsigned char)at[1])) || starts_with(at, "TEMP_");
	return is_variable && at[length] == ' ' ? at + length + 1 : at;
}

static void respell_operands(const char *at, const char *end, enum arch arch, struct buffer *out)
{
	static const char *const lack_comma[] = {" LSL", " {r", " xmm", " ymm", NULL};
	while (at < end) {
		const char *after_place = respell_place(at, arch, out);
		// A comma is missing in "#0x695D LSL #16", "xmm1 {rd-sae}" and "vblendvps ymm0
		// ymm1, ...".
		if (!after_place && after_any_prefix(at, lack_comma) &&
		    isxdigit((unsigned char)at[-1]))
			buffer_putc(out, ',');
		at = after_place ? after_place : respell_word(after_variable(at), out);
	}
}

void dotnet_respell(const char *text, int spelling, enum arch arch, struct buffer *out)
{
	if (starts_with(text, "align")) {
		buffer_puts(out, "nop");
		return;
	}
	const char *at = after_blanks(respell_mnemonic(text, out));
	at += starts_with(at, "near ptr ") ? strlen("near ptr ") : 0;
	if (!strcmp(buffer_text(out), "int") && !strcmp(at, "3")) {
		buffer_putc(out, '3');
		return;
	}
	buffer_puts(out, *at ? " " : "");
	const char *callee = dotnet_listed_callee(text);
	if (callee && (callee == at || callee[-1] == '[')) {
		buffer_puts(out, callee == at ? callee : "[rel ?]");
	} else if (spelling == SPELLING_MASM && arch == ARCH_X86_64) {
		respell_masm(at + (starts_with(at, "short ") ? strlen("short ") : 0), out);
	} else if (starts_with(text, "lea") && strstr(at, ", G_M")) {
		buffer_printf(out, "%.*s, [rel %s]", (int)strcspn(at, ","), at, strstr(at, "G_M"));
	} else {
		for (int widened = count_widened(text, at); widened--;)
			at = narrow_register(at, out);
		// The implied operands of a multiplication or division: "edx:eax, ".
		size_t implied = strcspn(at, ",[ ");
		if (at[implied] == ',' && memchr(at, ':', implied))
			at = after_blanks(at + implied + 1);
		respell_operands(at, callee ?: at + strlen(at), arch, out);
	}
}
