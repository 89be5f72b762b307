// Finds a text's dialect, and collects the rows of each function as the dialect reads them.
#include "formats/listing/printouts/printout.h"

#include "base/text.h"
#include "formats/text/pasted_text.h"

#include <ctype.h>

struct printed_row *printout_last_row(const struct printout *printout)
{
	return printout->function.rows.count ? vec_last(&printout->function.rows) : NULL;
}

bool printout_has_rows(const struct printout *printout, const struct fields *fields)
{
	return printout->function.rows.count;
}

void printout_add_source(struct printout *printout, const struct fields *fields)
{
	notes_append(&printout->next.before, printout->line, printout->arena);
}

void printout_add_comment(struct printout *printout, const struct fields *fields)
{
	struct printed_row *last = printout_last_row(printout);
	if (last)
		notes_append(&last->comments, fields->comment, printout->arena);
}

void printout_refuse_arch(struct printout *printout, const struct fields *fields)
{
	if (!printout->listing->refusal)
		printout->listing->refusal =
			arena_printf(printout->arena,
		                     "line %u: this listing from %s is of %s code, and jitscope "
		                     "reads only x86-64 and arm64",
		                     printout->line_number, printout->dialect->name, fields->name);
}

void printout_end(struct printout *printout, const struct fields *fields)
{
	if (printout->is_open)
		printed_code_add(printout);
	vec_deinit(&printout->function.rows);
	vec_deinit(&printout->function.data);
	printout->function = (struct printed_function){0};
	printout->next = (struct printed_row){0};
	printout->is_open = false;
}

void printout_set_mark(struct printout *printout)
{
	printout->mark.blocks = printout->listing->blocks.count;
	printout->mark.warnings = printout->listing->warnings.count;
	printout->mark.unreadable = printout->listing->unreadable;
	printout->mark.line_number = printout->line_number;
}

void printout_discard_since_mark(struct printout *printout)
{
	struct listing *listing = printout->listing;
	printout_end(printout, NULL);
	while (listing->blocks.count > printout->mark.blocks)
		block_deinit(&listing->blocks.items[--listing->blocks.count]);
	listing->warnings.count = printout->mark.warnings;
	listing->unreadable = printout->mark.unreadable;
}

static void open_function(struct printout *printout, const char *symbol, struct symbol_name name)
{
	if (!name.function.name || !*name.function.name)
		name.function.name = "(unnamed)";
	name.function.runtime = printout->dialect->runtime;
	printout->function.line_number = printout->line_number;
	printout->function.symbol = symbol;
	printout->function.name = name;
	printout->is_open = true;
}

void printout_begin(struct printout *printout, const char *symbol, struct symbol_name name)
{
	printout_end(printout, NULL);
	open_function(printout, symbol, name);
}

void printout_add_row(struct printout *printout, const struct fields *fields)
{
	if (!printout->is_open)
		open_function(printout, NULL, (struct symbol_name){0});
	struct printed_row row = printout->next;
	row.line_number = printout->line_number;
	row.has_address |= fields->hex != NULL;
	row.address = fields->hex ? hex_value(fields->hex) : row.address;
	row.bytes = fields->bytes;
	row.text = fields->text;
	notes_append(&row.comments, fields->comment, printout->arena);
	vec_push(&printout->function.rows, row);
	printout->next = (struct printed_row){0};
}

void printout_add_data(struct printout *printout, struct printed_data data, uint64_t value,
                       size_t size)
{
	for (; data.size < size; value >>= 8)
		data.bytes[data.size++] = (uint8_t)value;
	// After a gap, nothing shows what this continues.
	if (data.label || data.address || !printout->next.follows_gap)
		vec_push(&printout->function.data, data);
}

struct reference printed_reference(const char *text, const struct reference_rule *rules,
                                   struct arena *arena)
{
	for (; text && rules->pattern; rules++) {
		const char *name = rewrite_if(text, rules->pattern, rules->name ?: "", arena);
		if (name)
			return (struct reference){.kind = rules->kind,
			                          .name = rules->name ? name : NULL,
			                          .noun = rules->noun};
	}
	return (struct reference){0};
}

static const struct listing_dialect *claimant(const struct listing_dialect *dialect,
                                              const char *line)
{
	for (; dialect && dialect->name; dialect++)
		for (const char *const *sign = dialect->signs; *sign; sign++)
			if (matches(line, *sign))
				return dialect;
	return NULL;
}

static size_t trimmed_length(const char *text, size_t length)
{
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return length;
}

const struct listing_dialect *dialect_of_line(const char *text, size_t length)
{
	char copy[LINE_START_BYTES];
	length = trimmed_length(text, MIN_OF(length, sizeof(copy) - 1));
	*(char *)mempcpy(copy, text, length) = '\0';
	const char *line = after_blanks(copy);
	const struct listing_dialect *found = NULL;
	for (const struct runtime *const *runtime = all_runtimes; !found && *runtime; runtime++)
		found = claimant(runtime_table(*runtime, listing)->dialects, line);
	return found ? found : claimant(disassembler_dialects, line);
}

// A profiler's heading, or an instruction with a share.
static bool is_from_profiler(const char *text, size_t length)
{
	char copy[LINE_START_BYTES];
	struct listing_line line = listing_line_peek(text, length, copy);
	if (line.kind == LINE_STDIO_HEADER || line.kind == LINE_RUN_HEADER ||
	    line.kind == LINE_COLUMNS || line.kind == LINE_REGION)
		return true;
	if (line.kind != LINE_TEXT || !line.value_count ||
	    (line.value_is_whole && !line_is_addressed(&line)))
		return false;
	return line_is_addressed(&line) || text_is_instruction(line.body);
}

// Runtimes print rows as disassemblers do, so a runtime's claim outweighs a disassembler's.
enum claim {
	NO_CLAIM,
	BY_DISASSEMBLER,
	BY_FOREIGN_FORMAT,
	BY_RUNTIME
};

static enum claim rank_of(const struct listing_dialect *dialect)
{
	return !dialect                              ? NO_CLAIM
	       : dialect->advice                     ? BY_FOREIGN_FORMAT
	       : dialect->runtime == &native_runtime ? BY_DISASSEMBLER
	                                             : BY_RUNTIME;
}

struct printer_evidence printer_of(const char *text, size_t size)
{
	struct printer_evidence found = {0};
	bool has_samples = false;
	for (struct line_reader line = {.rest = text, .end = text + size}; line_next(&line);) {
		const struct listing_dialect *dialect = dialect_of_line(line.text, line.length);
		if (rank_of(dialect) > rank_of(found.dialect)) {
			found.dialect = dialect;
			found.line_number = (uint32_t)line.number;
		} else if (rank_of(dialect) == BY_RUNTIME && dialect != found.dialect &&
		           !found.other) {
			found.other = dialect;
			found.other_line_number = (uint32_t)line.number;
		}
		has_samples = has_samples || (!dialect && is_from_profiler(line.text, line.length));
	}
	if (!has_samples)
		return found;
	// Profilers quote disassemblers, and perfasm quotes HotSpot.
	bool is_quoted = !found.dialect || rank_of(found.dialect) < BY_RUNTIME ||
	                 runtime_table(found.dialect->runtime, listing)->regions;
	return (struct printer_evidence){.other = is_quoted ? NULL : found.dialect,
	                                 .other_line_number = found.line_number};
}

static bool read_by_rules(struct printout *printout)
{
	for (const struct line_rule *rule = printout->dialect->lines; rule->pattern; rule++) {
		struct fields fields;
		if (!match_fields(printout->line, rule->pattern, printout->arena, &fields) ||
		    (rule->applies && !rule->applies(printout, &fields)))
			continue;
		if (rule->read)
			rule->read(printout, &fields);
		return true;
	}
	return false;
}

// Inside a function every line counts. Around functions there is prose, and the program's output.
static void read_line(struct printout *printout)
{
	const char *line = printout->line;
	if (line_is_filler(line)) {
		if (printout->function.rows.count)
			printout_end(printout, NULL);
		printout->state = printout->is_open ? printout->state : 0;
	} else if (text_is_gap(line)) {
		printout->next.follows_gap = true;
		printout->next.has_address = false;
	} else if (!read_by_rules(printout) &&
	           (printout->function.rows.count ||
	            matches(line, "{" ROW_ADDRESS "{$spaced_bytes|}|}$instruction"))) {
		listing_count_unreadable(printout->listing, printout->line_number);
	}
}

void printout_read(struct listing *listing, const struct listing_dialect *dialect, const char *text,
                   size_t size)
{
	struct printout printout = {
		.arena = &listing->arena, .listing = listing, .dialect = dialect};
	size_t first_block = listing->blocks.count;
	for (struct line_reader line = {.rest = text, .end = text + size};
	     !listing->refusal && line_next(&line);) {
		size_t length =
			trimmed_length(line.text, MIN_OF(line.length, MAX_LISTING_LINE_BYTES));
		if (!length)
			continue;
		char *copy = arena_strndup(printout.arena, line.text, length);
		printout.line_number = (uint32_t)line.number;
		printout.is_indented = isblank((unsigned char)*copy);
		printout.line = after_blanks(copy);
		read_line(&printout);
	}
	printout_end(&printout, NULL);
	size_t rows = 0, readable = 0;
	for (size_t i = first_block; i < listing->blocks.count; i++) {
		rows += listing->blocks.items[i].rows.count;
		readable += block_count_readable(&listing->blocks.items[i]);
	}
	// The few rows that did parse are look-alikes, such as 32-bit Arm's branches.
	printout.line_number = (uint32_t)listing->unreadable.first;
	if (readable * 2 < rows)
		printout_refuse_arch(&printout, &(struct fields){.name = "another processor's"});
}
