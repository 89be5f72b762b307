// Reads what a block's first lines say: the function, its file, the event, and what the numbers
// are.
#include "formats/listing/profilers/profiler.h"

#include "base/text.h"

#include <ctype.h>

// The whole number that the pattern finds, or UNKNOWN_COUNT.
static int64_t find_number(const char *text, const char *pattern, struct arena *arena)
{
	const char *number = rewrite_if(text, pattern, "$number", arena);
	return number && strlen(number) < 16 ? strtoll(number, NULL, 10) : UNKNOWN_COUNT;
}

// Commas part a group's events, but also the terms in "cpu/event=1,umask=2/".
static const char *first_event(const char *events, struct arena *arena)
{
	return rewrite_if(events, "{*\\{|}{ |}$name={$word/*/{$word|}|$detail}{ |}{,*|\\}*|}",
	                  "$name", arena);
}

static void read_stdio_header(struct listing_block *block, const char *header, struct arena *arena)
{
	struct fields found = {0};
	if (match_fields(header, "*Disassembly of $name for $text{(*|}", arena, &found)) {
		block->event = first_event(found.text, arena);
		block->samples = find_number(header, "* for *{(| }$number samples*", arena);
	}
	block->dso = found.name ?: rewrite_if(header, "*Disassembly of $word{ *|}", "$word", arena);
}

// Its count of samples is the whole run's, and mostly rounded.
static void read_run_header(struct listing_block *block, const char *header, struct arena *arena)
{
	block->event = first_event(rewrite_if(header, "*'$text'*", "$text", arena) ?: "", arena);
	block->frequency_hz = find_number(header, "* $number Hz*", arena);
	block->run_header = block->lines[0].whole;
}

// "name() DSO" from --stdio2, or "name  DSO [Percent: local period]" from the TUI.
static const char *read_title(struct listing_block *block, const char *title, struct arena *arena)
{
	static const char *const layouts[] = {
		"$name $detail={/$word} [Percent:*",
		"$name $detail={/*|$word} [Percent:*",
		"$name() $detail={/*|$word|[JIT]*}",
		"$name $detail={/$word}",
		"$name $detail={/*}",
	};
	struct fields found;
	for (size_t i = 0; i < COUNT_OF(layouts) && !strstr(title, "Event count"); i++) {
		if (match_fields(title, layouts[i], arena, &found)) {
			block->dso = found.detail;
			return found.name;
		}
	}
	return NULL;
}

static enum value_unit unit_in_title(const char *text)
{
	text += strcspn(text, "PSE");
	return starts_with(text, "Percent")             ? UNIT_PERCENT
	       : starts_with(text, "Samples")           ? UNIT_SAMPLES
	       : matches(text, "{Period|Event count}*") ? UNIT_WEIGHT
	                                                : UNIT_UNSTATED;
}

// The first line, with what a narrow window or a mailer wrapped onto the next ones.
static const char *unwrapped_header(const struct listing_block *block, struct arena *arena)
{
	const char *header = block->lines[0].whole;
	for (size_t i = 1; i < MIN_OF(block->line_count, 4); i++) {
		const struct listing_line *line = &block->lines[i];
		if (line->kind != LINE_TEXT || line->after_separator || line->whole[0] == '-')
			break;
		header = arena_printf(arena, "%s %s", header, line->whole);
	}
	return header;
}

// The "name():" that follows the symbol's line, behind a source line number in newer perfs.
static const char *read_function_line(const struct listing_line *line, struct arena *arena)
{
	return rewrite_if(line->after_separator ?: line->whole, "{$number |}$name():", "$name",
	                  arena);
}

// Such a line names whatever was inlined at that place. The function's own return is the last.
static const char *find_function_line(const struct listing_block *block, size_t first,
                                      struct arena *arena)
{
	const char *name = read_function_line(&block->lines[first], arena), *current = name;
	for (size_t i = first + 1; name && i < block->line_count; i++) {
		const char *next = read_function_line(&block->lines[i], arena);
		current = next ? next : current;
		if (block->lines[i].has_address && starts_with(block->lines[i].body, "ret"))
			name = current;
	}
	return name;
}

static void read_symbol_line(struct listing_block *block, size_t index, struct arena *arena)
{
	const struct listing_line *line = &block->lines[index];
	block->has_start = block->shows_start = true;
	block->start = line->address;
	block->alias = line->body;
	uint64_t offset;
	symbol_split_offset(line->body, &offset);
	if (!offset)
		block->symbol = rewrite_if(line->body, "$name{@@Base|}", "$name", arena);
	else if (!block->symbol && index + 1 < block->line_count)
		block->symbol = find_function_line(block, index + 1, arena);
	block->symbol = block->symbol ?: line->body;
}

// perf inject names its files jitted-PID-INDEX.so.
static bool read_jitted_name(struct listing_block *block, struct arena *arena)
{
	const char *name = path_base_name(block->dso);
	if (!starts_with(name, "jitted-"))
		return false;
	block->pid = (uint32_t)strtoul(name + strlen("jitted-"), NULL, 10);
	block->code_index = find_number(name, "jitted-$word-$number*", arena);
	return true;
}

void block_parse_name(struct listing_block *block, struct arena *arena)
{
	bool is_native =
		block->dso && !read_jitted_name(block, arena) && !ends_with(block->dso, ".map");
	if (!block->symbol || !*block->symbol) {
		block->symbol = NULL;
		block->name = (struct symbol_name){.function = {.name = "(unnamed)"}};
		return;
	}
	block->name = symbol_name_parse(block->symbol, arena);
	if (!is_native ||
	    runtime_table(block->name.function.runtime, listing)->has_code_in_libraries)
		return;
	block->name = listed_native_name(block->symbol, block->dso, arena);
}

static void read_perf_heading(struct listing_block *block, const struct listing_line *before,
                              struct arena *arena)
{
	enum line_kind first = block->lines[0].kind;
	const char *header = unwrapped_header(block, arena);
	if (first == LINE_STDIO_HEADER)
		read_stdio_header(block, header, arena);
	else if (first == LINE_RUN_HEADER)
		read_run_header(block, header, arena);
	else if (first == LINE_COLUMNS && before && before->kind == LINE_TEXT &&
	         !line_is_marked_row(before))
		block->symbol = read_title(block, before->whole, arena);

	bool is_global =
		strcasestr(header, "percent: global") ||
		(first == LINE_COLUMNS && before && strstr(before->whole, "[Percent: global"));
	for (size_t i = 0;
	     i < block->line_count && !line_is_marked_row(&block->lines[i]) && !block->has_start;
	     i++) {
		const struct listing_line *line = &block->lines[i];
		if (line->kind == LINE_STDIO_HEADER || line->kind == LINE_COLUMNS ||
		    (line->kind == LINE_SYMBOL && isupper((unsigned char)line->whole[0])))
			block->unit = unit_in_title(line->whole);
		if (line->kind == LINE_SYMBOL)
			read_symbol_line(block, i, arena);
		else if (first == LINE_RUN_HEADER && line->kind == LINE_TEXT && i <= 3 &&
		         !block->symbol && !block->unit)
			block->symbol = read_title(block, line->whole, arena);
	}
	if (is_global && block->unit <= UNIT_PERCENT)
		block->unit = UNIT_RUN_PERCENT;
	block_parse_name(block, arena);
}

// Where no title says what the numbers are, their form does.
static void infer_unit(struct listing_block *block)
{
	bool fractions = false, percent_signs = false, has_0x = false;
	for (size_t i = 0; i < block->line_count; i++) {
		const struct listing_line *line = &block->lines[i];
		if (block->is_addressed ? !line_is_addressed(line) : !line_is_marked_row(line))
			continue;
		fractions |= line->value_count && !line->value_is_whole;
		percent_signs |= line->value_has_percent_sign;
		has_0x |= line->address_has_0x && !line->has_colon;
	}
	block->is_region |= has_0x && !block->has_header;
	if (block->is_region)
		block->unit = percent_signs ? UNIT_RUN_PERCENT
		              : fractions   ? UNIT_WEIGHT
		                            : UNIT_SAMPLES;
	else if (!block->unit || (block->unit == UNIT_SAMPLES && fractions && !block->has_header))
		block->unit = fractions ? UNIT_PERCENT : UNIT_SAMPLES;
}

void block_read_heading(struct listing_block *block, const struct listing_line *before,
                        struct arena *arena)
{
	block->is_region = block->lines[0].kind == LINE_REGION;
	read_perf_heading(block, before, arena);
	infer_unit(block);
	// A region's title is the last such line before its rows, also if its banner was left out.
	for (size_t i = 0;
	     block->is_region && i < block->line_count && !line_is_addressed(&block->lines[i]);
	     i++) {
		const struct listing_line *line = &block->lines[i];
		bool follows_banner = i == 1 && block->lines[0].kind == LINE_REGION &&
		                      !strchr(";#", line->body[0]);
		if (line->kind == LINE_TEXT &&
		    (follows_banner || strstr(line->whole, region_grammar()->title)))
			block->symbol =
				region_grammar()->read_title(line->whole, arena, &block->name)
					?: block->symbol;
	}
}
