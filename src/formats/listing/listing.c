#include "formats/listing/listing.h"

#include "base/text.h"
#include "formats/listing/pairs/pairs.h"
#include "formats/listing/printouts/printout.h"
#include "formats/listing/profile.h"
#include "formats/listing/profilers/profiler.h"

static void read_as(struct listing *listing, struct printer_evidence printer, const char *text,
                    size_t size)
{
	if (!printer.dialect)
		profiler_read(listing, text, size);
	else if (!printer.dialect->advice)
		printout_read(listing, printer.dialect, text, size);
	else
		listing->refusal = arena_printf(
			&listing->arena, "line %u: this is %s, which jitscope does not read; %s",
			printer.line_number, printer.dialect->name, printer.dialect->advice);
	if (printer.other)
		listing_warn(listing, printer.other_line_number,
		             "the listing from %s is not read beside one of another kind; save it "
		             "in a file of its own",
		             printer.other->name);
}

void listing_read_blocks(struct listing *listing, const char *text, size_t size)
{
	read_as(listing, printer_of(text, size), text, size);
}

static bool contains(const char *text, size_t size, const char *part)
{
	return size && memmem(text, size, part, strlen(part));
}

// Whether the text starts with instructions that have no address, label or share.
static bool has_bare_instructions(const char *text, size_t size)
{
	size_t count = 0;
	for (struct line_reader line = {text, text + size};
	     line_next(&line) && line.number < 1000;) {
		char copy[LINE_START_BYTES];
		count += text_is_instruction(listing_line_peek(line.text, line.length, copy).whole);
	}
	return count > 1;
}

bool listing_is_announced(const char *text, size_t size)
{
	return contains(text, size, "Source code & Disassembly of") ||
	       contains(text, size, region_grammar()->region) || printer_of(text, size).dialect ||
	       has_bare_instructions(text, size);
}

bool listing_recognise(const char *text, size_t size)
{
	enum {
		EXAMINED_BYTES = 256 << 10
	};
	if (!size)
		return false;
	AUTO_BUFFER struct buffer plain = {0};
	AUTO_LISTING struct listing listing = {0};
	listing_unwrap(text, MIN_OF(size, EXAMINED_BYTES), &plain);
	AUTO_SIDES struct sides sides = {0};
	const struct buffer *head = split_unified(&plain, &sides) ? &sides.texts[1] : &plain;
	listing_read_blocks(&listing, buffer_text(head), head->size);
	size_t readable = listing.refusal ? 2 : 0;
	vec_each(block, &listing.blocks)
		readable += block_count_readable(block) * (block->has_header ? 2 : 1);
	return readable >= 2;
}

static struct error *check_limits(const char *name, const char *text, size_t size)
{
	if (size > MAX_LISTING_BYTES)
		return error_new("%s: a listing can have at most %d MiB; annotate fewer functions, "
		                 "or open the perf.data",
		                 name, MAX_LISTING_BYTES >> 20);
	size_t lines = 0;
	for (size_t i = 0; i < size; i++)
		lines += text[i] == '\n';
	if (lines > MAX_LISTING_LINES)
		return error_new("%s: a listing can have at most %d lines; annotate fewer "
		                 "functions, or open the perf.data",
		                 name, MAX_LISTING_LINES);
	return NULL;
}

// Sets *boundary to the second listing's first block if the lines of two are mixed, else to 0.
static struct error *read_text(const char *name, const char *text, size_t size,
                               struct listing *listing, size_t *boundary)
{
	TRY(check_limits(name, text, size));
	AUTO_BUFFER struct buffer plain = {0};
	if (size)
		listing_unwrap(text, size, &plain);
	const char *start = buffer_text(&plain);
	*boundary = 0;
	struct printer_evidence printer = printer_of(start, plain.size);
	bool is_printout = printer.dialect;
	if (!pairs_read_mixed(listing, &plain, is_printout, boundary))
		read_as(listing, printer, start, plain.size);
	if (listing->refusal)
		return error_new("%s, %s", name, listing->refusal);

	if (*boundary == listing->blocks.count)
		*boundary = 0;
	if (listing->blocks.count)
		return NULL;
	if (listing->unreadable.count)
		return error_new("%s, line %zu: no instruction in this listing can be read as "
		                 "x86-64 or arm64",
		                 name, listing->unreadable.first);
	if (contains(text, size, region_grammar()->tables[0]))
		return error_new("%s: %s", name, region_grammar()->advice);
	if (is_printout)
		return error_new(
			"%s: the listing has a heading but no instructions; it is cut short", name);
	if (has_bare_instructions(start, plain.size))
		return error_new("%s: nothing shows who printed these instructions, so their "
		                 "numbers could be hex or decimal; paste them with their heading, "
		                 "labels or addresses",
		                 name);
	return error_new("%s: the listing has no instructions; it is cut short, or perf could not "
	                 "disassemble the function",
	                 name);
}

struct error *listing_read(const char *name, const char *text, size_t size, struct profile **out)
{
	AUTO_LISTING struct listing listing = {0};
	size_t boundary;
	TRY(read_text(name, text, size, &listing, &boundary));
	if (boundary)
		vec_push(&listing.warnings, "this holds two listings, shown together here; "
		                            "`jitscope diff` compares them");
	else if (vec_last(&listing.blocks)->run > MAX_OF(listing.blocks.items[0].run, 1))
		vec_push(&listing.warnings,
		         "this holds several perfasm reports; each share is of its own run");
	*out = listing_to_profile(name, &listing, 0, listing.blocks.count);
	return NULL;
}

struct error *listing_read_pair(const char *name, const char *text, size_t size,
                                struct profile **base, struct profile **new_side)
{
	AUTO_LISTING struct listing listing = {0};
	size_t boundary;
	TRY(read_text(name, text, size, &listing, &boundary));
	boundary = boundary ?: pairs_find_boundary(&listing);
	if (!boundary)
		return error_new("%s: this does not divide into two listings; give two inputs, as "
		                 "in `jitscope diff BASE NEW`",
		                 name);
	*base = listing_to_profile(name, &listing, 0, boundary);
	// What concerns the whole text is said once.
	listing.unreadable.count = 0;
	listing.ends_mid_line = false;
	listing.warnings.count = 0;
	*new_side = listing_to_profile(name, &listing, boundary, listing.blocks.count - boundary);
	return NULL;
}
