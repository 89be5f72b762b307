// --stdio2 and the TUI rewrite an instruction's operands, and lose parts of them in doing so.
#include "formats/listing/profilers/profiler.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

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
	bool is_branch = matches(text, "{j|call|b |bl }*");
	while ((*at == '%' || *at == '$') && strchr(at, ','))
		at = strchr(at, ',') + 1;
	size_t length = clipped_own_name(at, block);
	length = length || is_branch || block->arch == ARCH_ARM64 ? length : clipped_data_name(at);
	return length ? arena_printf(arena, "%.*s?%s%s", (int)(at - text), text,
	                             is_branch ? "" : "(%rip)", at + length)
	              : text;
}

// Of the operand of an inc or dec, --stdio2 keeps only the first word.
static const struct rewrite lost_addresses[] = {
	{"$text={{lock |}{inc|dec} {BYTE|{D|Q|}WORD}}", "$text PTR [?]"},
	{"$text={{lock |}{inc|dec} {byte|{d|q|}word}}", "$text ptr [?]"},
	{NULL},
};

// A name with an open bracket was cut, as is any row that fills perf's buffer.
bool row_is_clipped(const char *body, const char *text)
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

struct instruction_text block_row_text(const struct listing_block *block, const char *body,
                                       struct arena *arena)
{
	if (!block->is_addressed)
		body = without_clipped_name(
			without_own_name(with_single_spaces(body, arena), block, arena), block,
			arena);
	struct instruction_text parts = instruction_text_split(body, arena);
	parts.text = rewrite(parts.text, lost_addresses, arena) ?: parts.text;
	parts.comment = block->is_region ? parts.comment : NULL;
	return parts;
}
