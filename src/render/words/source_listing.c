#include "render/source.h"

#include "base/text.h"
#include "model/source_file.h"
#include "render/words/annotation.h"
#include "render/words/annotation_summary.h"
#include "render/words/benchmark.h"

enum {
	SHORT_FILE = 60, // Lines: shown whole.
	CONTEXT_LINES = 3, // On each side of a sampled line.
};

static const char *why_no_text(enum source_lookup outcome)
{
	static const char *const reasons[] = {
		[SOURCE_FOUND] = "",
		[SOURCE_MISSING] = "; not found, so name its folder with --source-dir",
		[SOURCE_NOT_ALLOWED] = "; to show it, name its folder with --source-dir",
		[SOURCE_TOO_LARGE] = "; it is larger than 64 MiB, the limit for a source file",
		[SOURCE_CHANGED] = "; it has changed since the recording",
	};
	return reasons[outcome];
}

void source_describe_file(struct buffer *out, const struct listed_file *file)
{
	buffer_printf(out, "%s  %s%s", source_file_path(file->name),
	              format_percent(file->percent).text, why_no_text(file->outcome));
}

static bool is_near_sample(const struct listed_line *lines, uint32_t count, uint32_t index,
                           uint32_t reach)
{
	for (uint32_t i = index - MIN_OF(index, reach); i < count && i <= index + reach; i++)
		if (lines[i].total.samples > 0 &&
		    llabs((long long)lines[i].number - lines[index].number) <= reach)
			return true;
	return false;
}

static void add_line(struct sheet *sheet, const struct annotation *annotation,
                     const struct listed_line *line)
{
	bool has_own = line->self.samples > 0,
	     has_inlined = line->total.samples > line->self.samples;
	AUTO_FREE char *number = xasprintf("%u", line->number);
	sheet_add_row(
		sheet,
		(struct sheet_row){
			{has_own ? format_percent(line->percent).text : NULL,
	                 has_own ? format_ns(annotation_ns_per_op(annotation, line->percent)).text
	                         : NULL,
	                 has_inlined ? format_percent(line->total_percent).text : NULL,
	                 has_own ? format_count(line->self.samples).text : NULL, number,
	                 line->text},
			line->percent});
}

// Returns how many lines it left out.
static uint32_t add_file(struct sheet *sheet, const struct source_listing *listing,
                         const struct listed_file *file, bool is_full)
{
	if (!is_full && !file->is_sampled)
		return file->line_count;
	AUTO_BUFFER struct buffer heading = {0};
	source_describe_file(&heading, file);
	vec_push(&sheet->tables,
	         (struct sheet_table){arena_strdup(&sheet->arena, heading.data),
	                              {{"self"},
	                               {isnan(listing->annotation->ns_per_op) ? NULL : "ns/op"},
	                               {"with inlined"},
	                               {"samples"},
	                               {"line"},
	                               {"source", SHEET_SOURCE}}});
	const struct listed_line *lines = &listing->lines.items[file->first_line];
	bool has_text = file->outcome == SOURCE_FOUND;
	is_full |= has_text && file->line_count <= SHORT_FILE;
	uint32_t left_out = 0, previous = 0;
	for (uint32_t i = 0; i < file->line_count; i++) {
		if (!is_full &&
		    !is_near_sample(lines, file->line_count, i, has_text ? CONTEXT_LINES : 0)) {
			left_out++;
			continue;
		}
		if (has_text && previous && lines[i].number > previous + 1)
			sheet_add_row(sheet, (struct sheet_row){{[4] = "..."}});
		add_line(sheet, listing->annotation, &lines[i]);
		previous = lines[i].number;
	}
	return left_out;
}

void sheet_of_source(struct sheet *sheet, const struct source_listing *listing, bool is_full)
{
	const struct annotation *annotation = listing->annotation;
	annotation_describe_name(&sheet->title, &annotation->function->id);
	annotation_describe_compilation(&sheet->summary, annotation);
	buffer_puts(&sheet->summary, "; ");
	annotation_describe_figures(&sheet->summary, annotation);
	if (annotation->focus) {
		AUTO_BUFFER struct buffer focus = {0};
		annotation_describe_focus(&focus, annotation);
		sheet_add_note(sheet, "%s.", buffer_text(&focus));
	}
	size_t left_out = 0;
	vec_each(file, &listing->files)
		left_out += add_file(sheet, listing, file,
		                     is_full || annotation->compilation->samples <= 0);
	if (!listing->files.count)
		sheet_add_note(sheet, "The input has no source lines for this code.");
	else if (listing->without_line.samples > 0)
		sheet_add_note(sheet, "%s of its samples have no line.",
		               format_percent(percent_of(listing->without_line.weight,
		                                         annotation->compilation->weight))
		                       .text);
	if (annotation->files_in_doubt)
		sheet_add_note(sheet, "Some lines were inlined, and may be of another file.");
	if (annotation->newer_source)
		sheet_add_note(sheet, "%s is newer than the profile, so its lines may have moved.",
		               annotation->newer_source);
	if (annotation->has_skid && listing->files.count)
		sheet_add_note(sheet, "A sample often lands just after the slow instruction, which "
		                      "may be on another line.");
	if (left_out)
		sheet_add_note(sheet, "--full shows the cold lines too");
}
