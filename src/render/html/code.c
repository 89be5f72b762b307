// Members that are unknown, zero or false are left out, since most are.
#include "render/html/code.h"

#include "base/text.h"
#include "isa/isa.h"
#include "render/html/profile.h"
#include "render/json/result.h"
#include "render/source.h"
#include "render/words/annotation.h"
#include "view/annotation/arrows.h"

#include <ctype.h>

enum {
	ARROW_LANES = 8,
	MAX_ARROW_ROWS = 300,
	// Arrows may be longer in the unfolded layout. The page also uses that one while only some
	// folds are open, which shortens them.
	MAX_UNFOLDED_ARROW_ROWS = 1000,
};

struct writer {
	struct json *json;
	struct annotation *annotation;
	const uint32_t *callee_of;
	struct written *written;
	bool with_source;
	struct source_listing source;
	struct buffer phrase;
};

static void write_positive(struct json *json, const char *key, int64_t count)
{
	if (count > 0)
		json_int(json, key, count);
}

static void write_share(struct json *json, double percent)
{
	if (percent > 0)
		json_number(json, "percent", fmax(percent, 1e-4), HTML_SHARE_DECIMALS);
}

static void write_known_id(struct json *json, const char *key, uint32_t id)
{
	if (id != NO_ID)
		json_int(json, key, id);
}

static void write_flag(struct json *json, const char *key, bool flag)
{
	if (flag)
		json_bool(json, key, true);
}

// Empties the phrase.
static void write_phrase(struct writer *writer, const char *key)
{
	if (writer->phrase.size)
		json_string(writer->json, key, writer->phrase.data);
	buffer_truncate(&writer->phrase, 0);
}

static void write_written_registers(struct json *json, const struct insn *insn)
{
	json_begin_array(json, "writes");
	for (unsigned reg = 0; reg < REG_FLAGS; reg++)
		if (insn->writes & REG_BIT(reg))
			json_int(json, NULL, reg);
	json_end_array(json);
}

// The functions that were inlined where the instruction comes from, the outermost first.
static void write_inlined(struct writer *writer, uint32_t index)
{
	const struct annotation *annotation = writer->annotation;
	const struct source_position *position = annotation->lines[index].position;
	uint32_t offset = annotation->disassembly.instructions[index].offset;
	if (!position || position->frame_count < 2 || offset == NO_ID)
		return;
	uint32_t site = written_site_at(writer->written, annotation->compilation_id, offset);
	json_begin_array(writer->json, "inlined");
	for (uint32_t i = 1; i < writer->written->sites.items[site].frame_count; i++)
		json_int(writer->json, NULL, site_frames(writer->written, site)[i].function);
	json_end_array(writer->json);
}

static void write_instruction(struct writer *writer, uint32_t index)
{
	struct json *json = writer->json;
	const struct annotation *annotation = writer->annotation;
	const struct instruction *instruction = &annotation->disassembly.instructions[index];
	const struct annotation_line *line = &annotation->lines[index];
	json_begin_object(json, NULL);
	json_string(json, "mnemonic", line->mnemonic);
	json_string(json, "operands", line->operands);
	write_known_id(json, "offset", instruction->offset);
	write_positive(json, "label", line->label);
	write_positive(json, "samples",
	               count_add(instruction->samples, MAX_OF(instruction->samples_inside, 0)));
	write_share(json, instruction->percent);
	if (event_shares_peak(line->events) > 0)
		html_write_event_shares(json, "events", line->events);
	if (line->executions >= 0)
		json_string(json, "executions", annotation_executions(line).text);
	if (!instruction->jumps_inside)
		write_known_id(json, "jump", instruction->jump);
	write_known_id(json, "callee", writer->callee_of[index]);
	if (line->target)
		json_string(json, "target", line->target);
	write_known_id(json, "blamed_for", line->blamed_for);
	write_known_id(json, "source", line->source_line);
	write_known_id(json, "line", writer->source.line_of_instruction[index]);
	write_inlined(writer, index);
	write_flag(json, "marked", line->is_marked);
	write_flag(json, "padding", instruction->insn.traits & INSN_PADDING);
	write_written_registers(json, &instruction->insn);
	annotation_describe_instruction(&writer->phrase, annotation, index);
	write_phrase(writer, "remark");
	if (line->position)
		annotation_describe_position(&writer->phrase, line->position);
	write_phrase(writer, "position");
	json_end_object(json);
}

// The family of each register's spelling that the operands use.
static void write_registers(struct json *json, const struct annotation *annotation)
{
	CLEANUP(string_map_deinit) struct string_map seen = {0};
	json_begin_object(json, "registers");
	for (uint32_t i = 0; i < annotation->disassembly.count; i++) {
		for (const char *word = annotation->lines[i].operands; *word;) {
			size_t length = 0;
			while (isalnum((unsigned char)word[length]))
				length++;
			uint32_t *slot = length && isalpha((unsigned char)*word)
			                         ? string_map_slot(&seen, word, length)
			                         : NULL;
			if (slot && *slot == NO_ID) {
				*slot = isa_register_from_name(annotation->disassembly.arch, word,
				                               length);
				AUTO_FREE char *name = xstrndup(word, length);
				if (*slot < REG_FLAGS)
					json_int(json, name, *slot);
			}
			word += MAX_OF(length, 1);
		}
	}
	json_end_object(json);
}

static void write_row(struct writer *writer, const struct annotation_row *row)
{
	static const char *const kinds[] = {
		[ROW_OF_FOLD] = "fold", [ROW_OF_LOOP] = "loop",     [ROW_OF_SOURCE] = "source",
		[ROW_OF_GAP] = "gap",   [ROW_OF_CALLEE] = "callee", [ROW_OF_DECISION] = "decision"};
	struct json *json = writer->json;
	const struct annotation *annotation = writer->annotation;
	if (row->kind == ROW_OF_INSTRUCTION) {
		json_int(json, NULL, row->instruction);
		return;
	}
	if (row->kind == ROW_OF_SOURCE && !writer->with_source)
		return;
	json_begin_object(json, NULL);
	json_string(json, "kind", kinds[row->kind]);
	json_int(json, "instruction", row->instruction);
	annotation_describe_row(&writer->phrase, annotation, row);
	write_phrase(writer, "text");
	if (row->kind == ROW_OF_FOLD) {
		json_int(json, "count", annotation->folds.items[row->index].count);
		write_share(json, annotation->folds.items[row->index].percent);
		html_write_event_shares(json, "events",
		                        &annotation->folds.items[row->index].events);
	} else if (row->kind == ROW_OF_CALLEE) {
		json_int(json, "callee",
		         annotation->lines[row->instruction].callees[row->index].compilation);
	}
	json_end_object(json);
}

// An arrow's ends are given as instructions, since the page may leave rows out.
static void write_arrows(struct json *json, const struct annotation *annotation, bool open)
{
	const struct annotation_row *rows = annotation->rows.items;
	CLEANUP(arrow_layout_deinit)
	struct arrow_layout layout = arrows_lay_out(
		annotation, ARROW_LANES, open ? MAX_UNFOLDED_ARROW_ROWS : MAX_ARROW_ROWS);
	json_begin_array(json, open ? "unfolded_arrows" : "arrows");
	vec_each(arrow, &layout.arrows) {
		json_begin_object(json, NULL);
		json_int(json, "lane", arrow->lane);
		write_flag(json, "closes_loop", arrow->closes_loop);
		json_int(json, "to", rows[arrow->jumps->to].instruction);
		json_begin_array(json, "from");
		for (uint32_t i = 0; i < arrow->count; i++)
			json_int(json, NULL, rows[arrow->jumps[i].from].instruction);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_layout(struct writer *writer, bool open)
{
	vec_each(fold, &writer->annotation->folds)
		fold->open = open;
	annotation_lay_out(writer->annotation);
	json_begin_array(writer->json, open ? "unfolded_rows" : "rows");
	vec_each(row, &writer->annotation->rows)
		write_row(writer, row);
	json_end_array(writer->json);
	write_arrows(writer->json, writer->annotation, open);
}

static void write_block(struct json *json, const struct annotation *annotation,
                        const struct block *block)
{
	static const char *const exits[] = {[EXIT_RETURN] = "returns",
	                                    [EXIT_TAIL_CALL] = "jumps out",
	                                    [EXIT_THROW] = "throws",
	                                    [EXIT_UNKNOWN] = "destination unknown"};
	json_begin_object(json, NULL);
	json_int(json, "first", block->first);
	json_int(json, "count", block->count);
	write_share(json, block->percent);
	write_known_id(json, "loop", block->loop);
	write_flag(json, "throws", block->throws);
	write_flag(json, "guard", block->is_guard);
	write_flag(json, "padding", block->is_padding);
	if (block->exit != EXIT_NONE)
		json_string(json, "exit", exits[block->exit]);
	json_begin_array(json, "edges");
	for (uint32_t i = 0; i < block->edge_count; i++) {
		const struct flow_edge *edge = &annotation->graph.edges[block->first_edge + i];
		json_begin_object(json, NULL);
		json_int(json, "to", edge->to);
		write_flag(json, "taken", edge->kind != EDGE_FALL_THROUGH);
		write_flag(json, "guessed", edge->guessed);
		write_flag(json, "closes_loop", edge_closes_loop(annotation, edge));
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_graph(struct json *json, const struct annotation *annotation)
{
	const struct flow_graph *graph = &annotation->graph;
	json_begin_array(json, "blocks");
	for (uint32_t i = 0; i < graph->block_count; i++)
		write_block(json, annotation, &graph->blocks[i]);
	json_end_array(json);
	json_begin_array(json, "loops");
	for (uint32_t i = 0; i < graph->loop_count; i++) {
		json_begin_object(json, NULL);
		json_int(json, "header", graph->loops[i].header);
		json_int(json, "first", annotation->loops[i].first);
		json_int(json, "depth", graph->loops[i].depth);
		write_known_id(json, "parent", graph->loops[i].parent);
		write_share(json, graph->loops[i].percent);
		json_int(json, "instructions", graph->loops[i].instructions);
		json_int(json, "guards", graph->loops[i].guards);
		json_end_object(json);
	}
	json_end_array(json);
}

void html_write_summary(struct json *json, const char *key, const annotation_summary *points)
{
	json_begin_array(json, key);
	vec_each(point, points) {
		json_begin_object(json, NULL);
		json_string(json, "topic", point->topic);
		json_string(json, "text", buffer_text(&point->text));
		write_flag(json, "warns", point->style == STYLE_WARM || point->style == STYLE_HOT);
		write_flag(json, "aside", point->style == STYLE_DIM);
		write_known_id(json, "instruction", point->instruction);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_source_lines(struct json *json, const struct annotation *annotation)
{
	json_begin_array(json, "source");
	vec_each(line, &annotation->source_lines) {
		json_begin_object(json, NULL);
		json_string(json, "file", path_base_name(line->file));
		json_int(json, "line", line->line);
		json_string(json, "text", line->text);
		write_share(json, line->percent);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_listed_line(struct writer *writer, const struct listed_line *line)
{
	struct json *json = writer->json;
	json_begin_object(json, NULL);
	json_int(json, "file", line->file);
	json_int(json, "number", line->number);
	if (line->text && writer->with_source)
		json_string(json, "text", line->text);
	write_share(json, line->percent);
	if (line->total.weight > line->self.weight)
		json_number(json, "total_percent", line->total_percent, HTML_SHARE_DECIMALS);
	if (line->instructions.count) {
		json_begin_array(json, "instructions");
		vec_each(index, &line->instructions)
			json_int(json, NULL, *index);
		json_end_array(json);
	}
	json_end_object(json);
}

static void write_source_listing(struct writer *writer)
{
	json_begin_array(writer->json, "files");
	vec_each(file, &writer->source.files) {
		source_describe_file(&writer->phrase, file);
		json_string(writer->json, NULL, buffer_text(&writer->phrase));
		buffer_truncate(&writer->phrase, 0);
	}
	json_end_array(writer->json);
	json_begin_array(writer->json, "lines");
	vec_each(line, &writer->source.lines)
		write_listed_line(writer, line);
	json_end_array(writer->json);
}

static void write_bare_offsets(struct json *json, const struct annotation *annotation)
{
	json_begin_array(json, "bare_offsets");
	for (size_t i = 0; !annotation->disassembly.count && i < annotation->bare_offsets.count;
	     i++) {
		const struct bare_offset *bare = &annotation->bare_offsets.items[i];
		json_begin_object(json, NULL);
		json_int(json, "offset", bare->offset);
		json_count(json, "samples", bare->samples);
		write_share(json, bare->percent);
		html_write_event_shares(json, "events", bare->events);
		json_end_object(json);
	}
	json_end_array(json);
}

void html_write_code(struct json *json, struct annotation *annotation, const uint32_t *callee_of,
                     struct written *written, bool with_source)
{
	struct writer writer = {json, annotation, callee_of, written, with_source};
	source_listing_init(&writer.source, annotation);
	json_begin_object(json, NULL);
	json_int(json, "id", annotation->compilation_id);
	annotation_describe_figures(&writer.phrase, annotation);
	write_phrase(&writer, "figures");
	if (annotation->ns_per_op > 0)
		json_number(json, "ns_per_op", annotation->ns_per_op, NS_DECIMALS);
	write_known_id(json, "hottest", annotation->hottest_instruction);
	CLEANUP(annotation_summary_deinit)
	annotation_summary points = annotation_summarise(annotation);
	html_write_summary(json, "summary", &points);
	json_begin_array(json, "instructions");
	for (uint32_t i = 0; i < annotation->disassembly.count; i++)
		write_instruction(&writer, i);
	json_end_array(json);
	write_registers(json, annotation);
	write_layout(&writer, false);
	if (annotation->folds.count)
		write_layout(&writer, true);
	write_graph(json, annotation);
	write_source_lines(json, annotation);
	write_source_listing(&writer);
	write_bare_offsets(json, annotation);
	json_end_object(json);
	source_listing_deinit(&writer.source);
	buffer_deinit(&writer.phrase);
}
