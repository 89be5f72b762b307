#include "runtime/dotnet/lines/positions.h"

#include "base/containers/sort.h"
#include "runtime/dotnet/inspect/metadata/il.h"
#include "runtime/dotnet/lines/precompiled.h"

enum {
	MAX_DEPTH = 64,
	IL_UNKNOWN = -1,
};

// The compiled method, or one that was inlined into it.
struct method_lines {
	bool is_read, has_call_site;
	struct call_target name;
	const struct module *module;
	uint32_t token;
	int32_t call_site; // The IL offset of the statement that it was inlined into.
	sequence_points points;
	uint32_t document; // The last one asked for, whose path is `file`.
	const char *file;
};

struct position_writer {
	struct module_pdbs *pdbs;
	struct clr *clr;
	const struct debug_info *info;
	struct fact_list *facts;
	struct method_lines *methods; // By inlinee.
};

static struct method_lines *lines_of(struct position_writer *writer, uint32_t inlinee)
{
	struct method_lines *lines = &writer->methods[inlinee];
	if (lines->is_read)
		return lines;
	lines->is_read = true;
	const struct debug_info *info = writer->info;
	uint64_t address = inlinee ? info->inlinees.items[inlinee].method : info->method;
	struct dac_method method;
	if (!clr_method(writer->clr, address, &method))
		return lines;
	// A frame without a function says that the inlining is unknown.
	if (info->inlinees.count)
		lines->name = clr_method_name(writer->clr, address);
	lines->module = clr_module(writer->clr, method.module);
	lines->token = method.token;
	lines->points = pdb_sequence_points(module_pdb(writer->pdbs, writer->clr, lines->module),
	                                    method.token);
	return lines;
}

static const char *file_of(struct position_writer *writer, struct method_lines *lines,
                           uint32_t document)
{
	if (document == lines->document)
		return lines->file;
	const struct pdb *pdb = module_pdb(writer->pdbs, writer->clr, lines->module);
	AUTO_BUFFER struct buffer path = {0}, checksum = {0};
	lines->document = document;
	lines->file = pdb_document_path(pdb, document, &path)
	                      ? arena_strdup(&writer->facts->arena, path.data)
	                      : NULL;
	if (pdb_document_checksum(pdb, document, &checksum))
		facts_add_source_checksum(writer->facts, lines->file, checksum.data);
	return lines->file;
}

// NULL if the offset is in no statement.
static const struct sequence_point *point_at(const sequence_points *points, int32_t il)
{
	// All the code of a method with one statement is that statement's.
	if (points->count == 1)
		return points->items;
	// As in debuggers, the prologue goes with the first statement.
	if (il == IL_PROLOGUE)
		il = 0;
	size_t count =
		il < 0 ? 0 : COUNT_LEADING(i, points->count, points->items[i].il <= (uint32_t)il);
	return count ? &points->items[count - 1] : NULL;
}

static struct source_frame frame_at(struct position_writer *writer, uint32_t inlinee, int32_t il)
{
	struct method_lines *lines = lines_of(writer, inlinee);
	struct source_frame frame = {.function = lines->name.name,
	                             .signature = lines->name.signature,
	                             .bytecode = il < 0 ? UNKNOWN_COUNT : il};
	const struct sequence_point *point = point_at(&lines->points, il);
	if (point && point->line) {
		frame.file = file_of(writer, lines, point->document);
		frame.line = frame.file ? point->line : 0;
	}
	return frame;
}

static const char *called_name(const struct metadata *metadata, struct il_instruction call)
{
	if (!il_is_call(call))
		return "";
	if (token_table(call.token) == TABLE_METHOD_SPEC)
		call.token = metadata_value(metadata, call.token, METHOD_SPEC_METHOD);
	return member_name(metadata, call.token);
}

// Finds the caller's calls by the callee's name. Unknown unless all are in one statement.
static int32_t find_call(struct clr *clr, const struct method_lines *caller,
                         const struct method_lines *callee)
{
	if (caller->points.count < 2 || !callee->module)
		return IL_UNKNOWN;
	const struct metadata *metadata = &caller->module->metadata;
	const char *name = member_name(&callee->module->metadata, callee->token);
	struct cursor body = clr_il(clr, caller->module, caller->token);
	const struct sequence_point *found = NULL;
	for (struct il_instruction each; il_next(&body, &each);) {
		if (strcmp(called_name(metadata, each), name) != 0)
			continue;
		const struct sequence_point *point =
			point_at(&caller->points, (int32_t)each.offset);
		if (found && point != found)
			return IL_UNKNOWN;
		found = point;
	}
	return found ? (int32_t)found->il : IL_UNKNOWN;
}

// .NET 10 does not give call sites. The outermost call is in the method's own statement, and the
// others must be looked for.
static int32_t call_site(struct position_writer *writer, uint32_t callee, int32_t own_il)
{
	const struct inlinee *inlinee = &writer->info->inlinees.items[callee];
	if (writer->clr->version < 10)
		return (int32_t)inlinee->call_site;
	if (!inlinee->parent || inlinee->parent == NO_ID)
		return own_il;
	struct method_lines *lines = lines_of(writer, callee);
	if (!lines->has_call_site)
		lines->call_site = find_call(writer->clr, lines_of(writer, inlinee->parent), lines);
	lines->has_call_site = true;
	return lines->call_site;
}

// `own_il` is the statement of the compiled method itself that the code belongs to.
static void add_position(struct position_writer *writer, struct il_mapping at, int32_t own_il)
{
	struct source_frame frames[MAX_DEPTH];
	struct source_position position = {at.offset, .frames = frames};
	while (position.frame_count < MAX_DEPTH && at.inlinee != NO_ID) {
		frames[position.frame_count++] = frame_at(writer, at.inlinee, at.il);
		if (!at.inlinee)
			break;
		at.il = call_site(writer, at.inlinee, own_il);
		at.inlinee = writer->info->inlinees.items[at.inlinee].parent;
	}
	if (at.inlinee)
		position.frame_count = 0;
	facts_add_position(writer->facts, position);
}

// Goes through both tables side by side. Only the rich one knows inlined methods, and only the
// plain one knows where code comes from no statement.
static void add_all(struct position_writer *writer)
{
	const struct debug_info *info = writer->info;
	const struct il_mapping *plain = info->bounds.items, *rich = info->rich_bounds.items;
	size_t next_plain = 0, next_rich = 0;
	struct il_mapping own = {.il = IL_UNKNOWN};
	while (next_plain < info->bounds.count || next_rich < info->rich_bounds.count) {
		uint32_t offset = MIN_OF(
			next_plain < info->bounds.count ? plain[next_plain].offset : NO_ID,
			next_rich < info->rich_bounds.count ? rich[next_rich].offset : NO_ID);
		// Of several statements at one offset, all but the last have no code.
		while (next_plain < info->bounds.count && plain[next_plain].offset == offset)
			own = plain[next_plain++];
		struct il_mapping innermost = own;
		while (next_rich < info->rich_bounds.count && rich[next_rich].offset == offset)
			innermost = rich[next_rich++];
		bool is_in_no_statement = own.offset == offset && own.il < 0;
		add_position(writer, is_in_no_statement ? own : innermost, own.il);
	}
}

void dotnet_add_positions(struct module_pdbs *pdbs, struct inspection *inspection)
{
	struct clr *clr = inspection->clr;
	struct debug_info *info = &inspection->debug_info;
	size_t count = MAX_OF(info->inlinees.count, (size_t)1);
	AUTO_FREE struct method_lines *methods = xcalloc(count, sizeof(*methods));
	struct position_writer writer = {pdbs, clr, info, inspection->facts, methods};
	if (info->inlinees.count || lines_of(&writer, 0)->points.count) {
		uint64_t precompiled =
			precompiled_debug_info(&inspection->image, inspection->code->address);
		if (precompiled)
			debug_info_read_bounds(info, clr->target, clr->version, precompiled);
		add_all(&writer);
	}
	for (size_t i = 0; i < count; i++)
		vec_deinit(&methods[i].points);
}
