// Takes the input as text, and as bytes whose printed text goes back through the parser.
#include "base/alloc.h"
#include "fuzz/fuzzing.h"
#include "isa/isa.h"

#include <string.h>

static void check_spans(const struct insn *insn, const char *text)
{
	for (unsigned i = 0; i < insn->operand_count; i++)
		if ((size_t)insn->operands[i].text_start + insn->operands[i].text_length >
		    strlen(text))
			abort();
}

static void parse(const char *text)
{
	struct insn insn;
	if (isa_parse(ARCH_X86_64, text, &insn))
		check_spans(&insn, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	parse(text);
	for (int syntax = SYNTAX_INTEL; syntax <= SYNTAX_ATT; syntax++) {
		AUTO_BUFFER struct buffer printed = {0};
		struct insn insn;
		if (isa_decode(ARCH_X86_64, data, size, 0x1000, syntax, &insn, &printed)) {
			check_spans(&insn, printed.data);
			parse(printed.data);
		}
	}
	return 0;
}
