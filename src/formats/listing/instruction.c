// Separates an instruction's text from the symbols, comments and remarks around it.
#include "formats/listing/block.h"

#include "base/text.h"
#include "isa/isa.h"

#include <ctype.h>

size_t symbol_split_offset(const char *symbol, uint64_t *offset)
{
	size_t length = strlen(symbol), digits = length;
	while (digits && isxdigit((unsigned char)symbol[digits - 1]))
		digits--;
	*offset = 0;
	if (digits < 3 || digits == length || !strchr("+-", symbol[digits - 3]) ||
	    !starts_with(symbol + digits - 2, "0x"))
		return length;
	*offset = strtoull(symbol + digits - 3, NULL, 16);
	return digits - 3;
}

static bool is_relative_to(const char *symbol, const char *origin, uint64_t *offset)
{
	uint64_t origin_offset;
	size_t length = symbol_split_offset(symbol, offset);
	if (!origin || symbol_split_offset(origin, &origin_offset) != length ||
	    strncmp(symbol, origin, length) != 0)
		return false;
	*offset -= origin_offset;
	return true;
}

bool block_owns_symbol(const struct listing_block *block, const char *symbol, uint64_t *offset)
{
	return is_relative_to(symbol, block->symbol, offset) ||
	       is_relative_to(symbol, block->alias, offset);
}

struct function_name block_name_target(const struct listing_block *block, const char *symbol,
                                       enum flow flow, struct arena *arena)
{
	enum {
		PLAUSIBLE_OFFSET = 0x1000
	};
	uint64_t offset;
	if (block_owns_symbol(block, symbol, &offset))
		return !offset && flow == FLOW_CALL ? block->name.function
		                                    : (struct function_name){0};
	// objdump counts from the nearest symbol, however far that is.
	size_t length = symbol_split_offset(symbol, &offset);
	if (starts_with(symbol, "_GLOBAL_OFFSET_TABLE_"))
		return (struct function_name){0};
	if (offset &&
	    (starts_with(symbol, "_init+") || memmem(symbol, length, ".cold", strlen(".cold"))))
		symbol = arena_strndup(arena, symbol, length);
	else if (offset)
		return (struct function_name){
			.name = flow != FLOW_CALL && offset < PLAUSIBLE_OFFSET ? symbol : NULL};
	// Some perfs take every entry of the PLT for the function that precedes it.
	if (starts_with(symbol, "*ABS*") || !strcmp(symbol, "_init") || strchr("@", *symbol))
		return (struct function_name){0};
	struct symbol_name name = symbol_name_parse(symbol, arena);
	if (runtime_table(name.function.runtime, listing)->symbols_are_distinct)
		return name.function;
	symbol = arena_strndup(arena, symbol, MAX_OF(strcspn(symbol, "@"), 1));
	return listed_native_name(symbol, NULL, arena).function;
}

// .NET writes a type parameter as "!!0".
static bool starts_remark(const char *at)
{
	return (uint8_t)*at >= 0x80 ||
	       (matches(at, "{<-|<=|<<|//|/\\*|--|\\*\\*|!!}*") && !matches(at, "!!$number*"));
}

// arm64's immediates are "#1", and x86's comments "# 1".
static char *end_of_instruction(char *text)
{
	char *at = text;
	for (; *at && *at != ';'; at++) {
		if (at == text || at[-1] != ' ')
			continue;
		bool follows_address = at - text > 1 && isxdigit((unsigned char)at[-2]);
		bool is_comment = *at == '#' && (!at[1] || at[1] == ' ' ||
		                                 (isalpha((unsigned char)at[1]) && at[-2] != ','));
		if (is_comment || starts_remark(at) || (*at == '<' && follows_address))
			break;
	}
	return at;
}

// Names hold angle brackets of their own. One that a narrow window cut off is no name.
static const char *read_bracketed(const char *open, struct arena *arena)
{
	int depth = 0;
	for (const char *at = open; *at; at++) {
		depth += (*at == '<') - (*at == '>');
		if (!depth && (!at[1] || at[1] == ' '))
			return arena_strndup(arena, open + 1, (size_t)(at - open - 1));
	}
	return ends_with(open, ">") ? arena_strndup(arena, open + 1, strlen(open) - 2) : NULL;
}

char *with_single_spaces(const char *text, struct arena *arena)
{
	char *copy = arena_strdup(arena, text), *to = copy;
	for (const char *at = copy; *at; at++)
		if (!isblank((unsigned char)*at) || !isblank((unsigned char)at[1]))
			*to++ = isblank((unsigned char)*at) ? ' ' : *at;
	*to = '\0';
	return copy;
}

struct instruction_text instruction_text_split(const char *body, struct arena *arena)
{
	struct instruction_text parts = {.text = with_single_spaces(body, arena)};
	char *end = end_of_instruction(parts.text);
	const char *open = *end == '<' && !starts_remark(end) ? end
	                   : *end == '#'                      ? strchr(end, '<')
	                                                      : NULL;
	parts.symbol = open ? read_bracketed(open, arena) : NULL;
	parts.comment = arena_strdup(arena, strchr(end, ';'));
	while (end > parts.text && end[-1] == ' ')
		end--;
	*end = '\0';
	return parts;
}

bool instruction_parse(enum arch arch, const char *body, struct instruction_text *parts,
                       struct insn *insn, struct arena *arena)
{
	if (isa_parse(arch, parts->text, insn))
		return true;
	const char *start = rewrite_if(body ?: "", "$text={$word $name}  *", "$text", arena);
	struct instruction_text shorter = instruction_text_split(start ?: "", arena);
	if (!start || !isa_parse(arch, shorter.text, insn))
		return false;
	*parts = shorter;
	return true;
}
