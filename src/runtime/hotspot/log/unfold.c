#include "runtime/hotspot/log/unfold.h"

#include "formats/text/unread_lines.h"
#include "runtime/hotspot/log/text_line.h"

enum {
	USUAL_WIDTH = 80,
	MIN_WIDTH = 60,
	MAX_WIDTH = 200,
	MAX_JOINED_BYTES = 4096,
	FIELD_GAP = 3, // The blanks between fields, which a wrap may drop.
	// How many apparent wraps prove that the log was wrapped. One or two can be chance: the
	// longest line may just be followed by the program's output.
	CONVINCING_BREAKS = 3,
};

// With the blanks at its end, which log_lines cuts off.
static size_t full_length(const struct log_lines *lines)
{
	return (size_t)(lines->piece.data + lines->piece_pos - 1 - lines->text);
}

static bool may_be_rest(const char *piece)
{
	return !line_is_filler(piece) && !printed_line_starts(piece);
}

// Whether the piece's first word would not have fitted after `length` columns.
static bool overflows(size_t length, size_t width, const char *piece)
{
	return length + 1 + strcspn(piece, " ") >= width;
}

// The length of the longest line, or 0 if that is too long or short for a width.
static size_t longest_line(const struct input_file *file)
{
	CLEANUP(log_lines_deinit) struct log_lines lines = {file};
	size_t longest = 0;
	while (longest <= MAX_WIDTH && log_lines_next(&lines))
		if (printed_line_starts(lines.text))
			longest = MAX_OF(longest, full_length(&lines));
	return longest >= MIN_WIDTH && longest <= MAX_WIDTH ? longest : 0;
}

void unfolded_lines_init(struct unfolded_lines *lines, const struct input_file *file)
{
	*lines = (struct unfolded_lines){.pieces = {file}};
	lines->has_piece = log_lines_next(&lines->pieces);
	size_t width = longest_line(file), breaks = 0, at_width = 0, far_short = 0, before = 0;
	CLEANUP(log_lines_deinit) struct log_lines scan = {file};
	while (width && log_lines_next(&scan)) {
		if (before && may_be_rest(scan.text) && overflows(before, width, scan.text)) {
			breaks++;
			at_width += before == width;
			far_short += before + FIELD_GAP < width;
		}
		before = printed_line_starts(scan.text) ? full_length(&scan) : 0;
	}
	if (breaks >= CONVINCING_BREAKS || (breaks && width == USUAL_WIDTH))
		lines->width = width;
	// The few breaks of another kind are the program's own output.
	lines->splits_words = at_width && far_short * 10 < breaks;
}

// Whether the next piece belongs to the line, whose last piece was `length` long.
static bool is_continued(const struct unfolded_lines *lines, size_t length)
{
	const char *piece = lines->pieces.text, *text = buffer_text(&lines->text);
	struct printed_line parts;
	if (printed_line_is_indentation(text) && printed_line_is_type_profile(piece))
		return true;
	if (!may_be_rest(piece))
		return false;
	if (!printed_line_is_type_profile(text) && !printed_line_parse(text, &parts))
		return true;
	return overflows(length + FIELD_GAP, lines->width, lines->splits_words ? "" : piece);
}

// Without the blanks at the ends of lines, a wrap between words can look like one within a word.
// The words that tell the verdict are never glued to the next.
static bool ends_with_verdict_word(const char *text)
{
	static const char *const words[] = {"  inline", "  force", "  failed", " failed to",
	                                    " to inline:"};
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (ends_with(text, words[i]))
			return true;
	return false;
}

bool unfolded_lines_next(struct unfolded_lines *lines)
{
	struct log_lines *pieces = &lines->pieces;
	struct buffer *text = &lines->text;
	if (!lines->has_piece)
		return false;
	buffer_truncate(text, 0);
	lines->number = pieces->number;
	for (bool is_of_log = printed_line_starts(pieces->text);;) {
		size_t length = full_length(pieces), blanks = length - strlen(pieces->text);
		// A deep call's indentation may fill the width by itself.
		bool is_indentation = lines->width && length == lines->width &&
		                      printed_line_is_indentation(pieces->text);
		// Even a wrap between words has to split one that is longer than a line.
		bool is_within_word = length >= lines->width &&
		                      (lines->splits_words ||
		                       !strchr(pieces->text + strspn(pieces->text, " "), ' '));
		buffer_puts(text, pieces->text);
		lines->is_unended = pieces->is_unended;
		lines->has_piece = log_lines_next(pieces);
		is_of_log |= is_indentation;
		if (!lines->has_piece || !lines->width || !is_of_log ||
		    text->size > MAX_JOINED_BYTES ||
		    !(is_indentation || is_continued(lines, length)))
			return true;
		is_within_word &=
			*pieces->text == ' ' || !ends_with_verdict_word(buffer_text(text));
		buffer_repeat(text, " ", blanks || is_within_word ? blanks : 1);
	}
}

void unfolded_lines_deinit(struct unfolded_lines *lines)
{
	buffer_deinit(&lines->text);
	log_lines_deinit(&lines->pieces);
}
