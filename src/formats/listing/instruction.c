// Separates an instruction's text from the symbols, comments and remarks around it.
#include "formats/listing/block.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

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
	return starts_with(at, "<-") || starts_with(at, "<=") || starts_with(at, "<<") ||
	       starts_with(at, "//") || starts_with(at, "/*") || starts_with(at, "--") ||
	       starts_with(at, "**") || (starts_with(at, "!!") && !isdigit((unsigned char)at[2])) ||
	       (uint8_t)*at >= 0x80;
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

static char *with_single_spaces(const char *text, struct arena *arena)
{
	char *copy = arena_strdup(arena, text), *to = copy;
	for (const char *at = copy; *at; at++)
		if (!isblank((unsigned char)*at) || !isblank((unsigned char)at[1]))
			*to++ = isblank((unsigned char)*at) ? ' ' : *at;
	*to = '\0';
	return copy;
}

// Where it has no better name, --stdio2 spells any address as the function's own name plus an
// offset. That says nothing but the offset, and the name can hold any character.
static char *without_own_name(char *text, const struct listing_block *block, struct arena *arena)
{
	char *operands = strchr(text, ' ');
	const char *origins[] = {block->symbol, block->alias};
	for (size_t i = 0; operands && i < COUNT_OF(origins); i++) {
		if (!origins[i])
			continue;
		uint64_t origin_offset;
		size_t length = symbol_split_offset(origins[i], &origin_offset);
		char *at = length ? memmem(operands, strlen(operands), origins[i], length) : NULL,
		     *end;
		if (!at || !strchr(" ,*", at[-1]) || !starts_with(at + length, "+0x"))
			continue;
		uint64_t offset = strtoull(at + length, &end, 16) - origin_offset;
		bool is_data =
			at[-1] == '*' || strpbrk(end, "%$") || text + strcspn(text, "%$") < at;
		return arena_printf(
			arena, is_data ? "%.*sstart+0x%" PRIx64 "(%%rip)%s" : "%.*s0x%" PRIx64 "%s",
			(int)(at - text), text, offset, end);
	}
	return text;
}

// --stdio2 copies a name from "<name+0x10>" only up to its first '>', or to the end of its row.
// Returns the length of what is left of the function's own name at `at`, or 0.
static size_t clipped_own_name(const char *at, const struct listing_block *block)
{
	enum {
		SHORTEST = 4
	};
	const char *name = block->symbol ? block->symbol : "";
	size_t length = 0;
	while (at[length] && at[length] == name[length])
		length++;
	if (length < SHORTEST)
		return 0;
	if (name[length] == '>')
		return !at[length] || starts_with(at + length, ",%") ? length : 0;
	bool is_jit = block->name.function.runtime != &native_runtime;
	return is_jit && name[length] && !at[length] && strpbrk(at, " :") ? length : 0;
}

// The same for any name of data, in AT&T syntax.
static size_t clipped_data_name(const char *at)
{
	const char *end = strstr(at, ",%");
	size_t length = end ? (size_t)(end - at) : strlen(at);
	bool is_name = isalpha((unsigned char)*at) || *at == '_';
	return is_name && memchr(at, '<', length) && !memchr(at, '>', length) &&
	                       !memmem(at, length, " <", 2) && !memmem(at, length, "operator<", 9)
	               ? length
	               : 0;
}

static char *without_clipped_name(char *text, const struct listing_block *block,
                                  struct arena *arena)
{
	char *at = strchr(text + (starts_with(text, "lock ") ? strlen("lock ") : 0), ' ');
	if (!at)
		return text;
	at++;
	bool is_branch = text[0] == 'j' || starts_with(text, "call") || starts_with(text, "b ") ||
	                 starts_with(text, "bl ");
	while ((*at == '%' || *at == '$') && strchr(at, ','))
		at = strchr(at, ',') + 1;
	size_t length = clipped_own_name(at, block);
	length = length || is_branch || block->arch == ARCH_ARM64 ? length : clipped_data_name(at);
	return length ? arena_printf(arena, "%.*s?%s%s", (int)(at - text), text,
	                             is_branch ? "" : "(%rip)", at + length)
	              : text;
}

// Of the operand of an inc or dec, --stdio2 keeps only the first word.
static char *with_lost_address(char *text, struct arena *arena)
{
	static const char *const sizes[] = {" BYTE", " WORD", " DWORD", " QWORD"};
	const char *name = text + (starts_with(text, "lock ") ? strlen("lock ") : 0);
	if (!starts_with(name, "inc ") && !starts_with(name, "dec "))
		return text;
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (!strcasecmp(name + strlen("inc"), sizes[i]))
			return arena_printf(arena, "%s %s [?]", text,
			                    ends_with(text, sizes[i]) ? "PTR" : "ptr");
	return text;
}

// A name with an open bracket was cut, as is any row that fills perf's buffer.
static bool is_clipped(const char *body, const char *text)
{
	enum {
		ROW_BUFFER_BYTES = 255
	};
	int depth = 0;
	for (const char *at = text; *at; at++)
		depth += (*at == '<') - (*at == '>');
	return strlen(body) == ROW_BUFFER_BYTES || ends_with(text, " ?") ||
	       (depth > 0 && !strstr(text, "operator<"));
}

struct instruction_text instruction_text_split(const char *body, const struct listing_block *block,
                                               struct arena *arena)
{
	struct instruction_text parts = {.text = with_single_spaces(body, arena)};
	if (!block->is_addressed)
		parts.text = without_clipped_name(without_own_name(parts.text, block, arena), block,
		                                  arena);
	char *end = end_of_instruction(parts.text);
	const char *open = *end == '<' && !starts_remark(end) ? end
	                   : *end == '#'                      ? strchr(end, '<')
	                                                      : NULL;
	parts.symbol = open ? read_bracketed(open, arena) : NULL;
	const char *comment = block->is_region ? strchr(end, ';') : NULL;
	parts.comment = comment ? arena_strdup(arena, comment) : NULL;
	while (end > parts.text && end[-1] == ' ')
		end--;
	*end = '\0';
	parts.text = with_lost_address(parts.text, arena);
	parts.is_clipped = !block->is_addressed && is_clipped(body, parts.text);
	return parts;
}
