// Turns the text of a row into one that isa_parse reads. The JIT's spellings are those of
// emitDispIns in src/coreclr/jit/emitxarch.cpp and emitarm64.cpp, as observed on .NET Core 3 to
// .NET 10. BenchmarkDotNet has x86-64 in Iced's MASM syntax, and arm64 in Capstone's.
#include "runtime/dotnet/listing/listing.h"

#include "base/text.h"

#define NAMED_REGISTER "r$name={ax|bx|cx|dx|si|di|bp}"
#define VECTOR "{x|y|z}mm$number"
#define HANDLE "{offset |MT_|MD_}"

enum {
	MAX_TEXT_BYTES = 256
};

static const struct rewrite rows[] = {
	{"align*", "nop"},
	{"int 3", "int3"},
	{"lea $word, $name={G_M*}", "lea $word, [rel $name]"},
	{"$text={{adr|adrp|add|ldr} *}[{@|HIGH RELOC |LOW RELOC }{@|}$name]", "$text$name"},
	{"$text={adr *}[$name]", "$text$name"},
	// A multiplication or division shows its implied operands.
	{"$word {edx:eax|rdx:rax|dx:ax}, $text", "$word $text"},
	// It prints "movzx rax, al", but encodes the 32-bit form.
	{"movzx r$number, $text", "movzx r$numberd, $text"},
	{"movzx " NAMED_REGISTER ", $text", "movzx e$name, $text"},
	// Between two registers, these have their source first. Observed on .NET 8 and 10.
	{"$word={vpmov{s|us|}{wb|db|dw|qb|qw|qd}} $name={" VECTOR
         "}$detail={ \\{*|}, $text={" VECTOR "}",
         "$word $text$detail, $name"},
	// Up to .NET 8, movd also stands for movq.
	{"$word={mov|vmov}d $text={*qword ptr*}", "$wordq $text"},
	// .NET 10's names for the predicates of an integer comparison. Its "false" is "not equal".
	{"vpcmpfalse$text", "vpcmpneq$text"},
	{"vpcmpge$text", "vpcmpnlt$text"},
	{"vpcmpgtu$text", "vpcmpnleu$text"},
	{NULL},
};

static const struct rewrite jit_words[] = {
	{"tail.jmp", "jmp"},
	{"rex.jmp", "jmp"},
	{"gword", "qword"},
	{"bword", "qword"},
	{"{SHORT|short|near ptr} ", ""},
	{"(LARGE{JMP|ADR|LDC})", ""},
	{"$hexH", "0x$hex"},
	// These are places that are addressed relative to the code. SharpLab shows where one is.
	{"[{(reloc)|reloc}]", "[rel ?]"},
	{"[{(reloc |reloc |classVar[|@}{@|}$name{)|]|}]", "[rel $name]"},
	{"[$name={" DOTNET_LABEL "|L????|0x????????$hex}]", "[rel $name]"},
	// A checked JIT names the local variable: "[V02 rbp-0x08]" or "[V01+0x08 rsp+0x10]".
	{"[{V$number|TEMP_$number}{+$hex|} ", "["},
	// A comma is missing in "#0x695D LSL #16", "xmm1 {rd-sae}" and "vblendvps ymm0 ymm1, ...".
	{"$hex LSL", "$hex, LSL"},
	{"$name={" VECTOR "|r$number} $detail={" VECTOR "|\\{r{n|d|u|z}}", "$name, $detail"},
	// These are arm64's.
	{"wip0", "w16"},
	{"xip0", "x16"},
	{"wip1", "w17"},
	{"xip1", "x17"},
	{"wpr", "w18"},
	{"xpr", "x18"},
	{"wfp", "w29"},
	{"wlr", "w30"},
	{"brk_{unix|windows}", "brk"},
	{NULL},
};

// An address in memory that is too wide for a displacement was relative to the code. A handle's
// number is not printed, so it becomes what the JIT writes for a number that it hides.
static const struct rewrite masm_words[] = {
	{"{short|near ptr} ", ""},
	{"[{" HANDLE "|CORINFO_|*(}*", "[rel ?]"},
	{HANDLE "*", "0xD1FFAB1E"},
	{"[$name={????????$hex}]", "[rel 0x$name]"},
	{"[$name={" DOTNET_LABEL "}", "[rel $name"},
	{"$name={?}", "$name"},
	{"$name={$number{$hex|}}", "0x$name"},
	{NULL},
};

// The JIT prints "xor rax, rax", but encodes the 32-bit form.
static const char *narrow_zeroing(const char *text, struct arena *arena)
{
	static const struct rewrite narrowed[] = {
		{"r$number", "r$numberd"}, {NAMED_REGISTER, "e$name"}, {NULL}};
	struct fields operands;
	bool zeroes = match_fields(text, "xor $name, $word", arena, &operands) &&
	              !strcmp(operands.name, operands.word);
	return zeroes ? rewrite_words(text, narrowed, arena) : NULL;
}

// arm64's ccmp has the flags that it sets as letters: "nzc".
static const char *number_flags(const char *text, struct arena *arena)
{
	struct fields ccmp;
	if (!match_fields(text, "$text={{f|}ccm*, }$name={{n|}{z|}{c|}{v|}}, $word", arena, &ccmp))
		return NULL;
	unsigned flags = 0;
	for (const char *letter = "nzcv"; *letter; letter++)
		flags = flags << 1 | (strchr(ccmp.name, *letter) != NULL);
	return arena_printf(arena, "%s#%u, %s", ccmp.text, flags, ccmp.word);
}

// Only MASM's syntax has no blank after the comma that follows the first operand.
int dotnet_spelling_of(const char *text, int known)
{
	const char *comma = text + strcspn(text, ",({");
	if (*comma != ',' || dotnet_listed_callee(text))
		return known;
	return comma[1] == ' ' ? SPELLING_JIT : SPELLING_MASM;
}

const char *dotnet_respell(const char *text, int spelling, struct arena *arena)
{
	const struct rewrite *words = spelling == SPELLING_MASM ? masm_words : jit_words;
	const char *callee = dotnet_listed_callee(text);
	// Only a name can be long, and the JIT has names only for callees.
	if (words == jit_words && (callee ?: strchr(text, '\0')) - text > MAX_TEXT_BYTES)
		return text;
	if (!callee) {
		const char *row = rewrite(text, rows, arena) ?: narrow_zeroing(text, arena);
		return rewrite_words(row ?: number_flags(text, arena) ?: text, words, arena);
	}
	// The callee is the operand, names the cell that is read, or follows the operand.
	const char *head = rewrite_words(arena_copy_range(arena, text, callee), words, arena);
	if (callee[-1] == '[')
		return arena_printf(arena, "%.*s [rel ?]", (int)strcspn(head, " \t"), head);
	return callee[-1] == ']' ? head : arena_printf(arena, "%s%s", head, callee);
}
