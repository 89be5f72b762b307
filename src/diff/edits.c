// Sums up changed rows in words: the edits in one loop, and the calls that came or went.
#include "base/text.h"
#include "diff/parts.h"

enum {
	MAX_MNEMONICS = 4,
	MAX_CALLEES = 4,
	// With more altered rows in one loop, they are not grouped by how they changed.
	MAX_ALTERED = 20,
};

enum edit {
	EDIT_ADDED,
	EDIT_REMOVED,
	EDIT_REPLACED,
	EDIT_SCALED,
	EDIT_UNSCALED,
	EDIT_OPERANDS,
	EDIT_CALLEE,
	EDIT_REFERENCE,
	EDIT_CONSTANT,
	EDIT_DESTINATION,
	EDIT_INPUTS,
	EDIT_ORDER,
	EDIT_CONDITION,
	EDIT_ANY,
	EDIT_COUNT
};

static const char *const edit_labels[EDIT_COUNT] = {
	[EDIT_ADDED] = "added: ",
	[EDIT_REMOVED] = "removed: ",
	[EDIT_REPLACED] = "",
	[EDIT_SCALED] = "now with a scaled index: ",
	[EDIT_UNSCALED] = "no longer with a scaled index: ",
	[EDIT_OPERANDS] = "other operands: ",
	[EDIT_CALLEE] = "another callee: ",
	[EDIT_REFERENCE] = "another reference: ",
	[EDIT_CONSTANT] = "another constant or offset: ",
	[EDIT_DESTINATION] = "another destination: ",
	[EDIT_INPUTS] = "other data flow: ",
	[EDIT_ORDER] = "reordered: ",
	[EDIT_CONDITION] = "under another condition: ",
	[EDIT_ANY] = "changed: ",
};

// Equal phrases, counted.
struct phrase {
	const char *text;
	uint32_t count, order;
	double percent;
};

struct phrases {
	struct arena arena;
	struct string_map by_text;
	VEC(struct phrase) list;
};

static void phrases_deinit(struct phrases *phrases)
{
	arena_deinit(&phrases->arena);
	string_map_deinit(&phrases->by_text);
	vec_deinit(&phrases->list);
}

static struct phrase *find_phrase(struct phrases *phrases, const char *text)
{
	uint32_t *slot = string_map_slot(&phrases->by_text, text, strlen(text));
	if (*slot == NO_ID) {
		*slot = (uint32_t)phrases->list.count;
		vec_push(&phrases->list,
		         (struct phrase){arena_strdup(&phrases->arena, text), .order = *slot});
	}
	return &phrases->list.items[*slot];
}

static int compare_phrases(const void *left, const void *right)
{
	const struct phrase *a = left, *b = right;
	return a->percent != b->percent ? COMPARE(b->percent, a->percent)
	       : a->count != b->count   ? COMPARE(b->count, a->count)
	                                : COMPARE(a->order, b->order);
}

static double row_share(const struct diff_row *row)
{
	return larger_share(row->cells[SIDE_BASE].percent, row->cells[SIDE_NEW].percent);
}

static bool has_scaled_index(const struct insn *insn)
{
	for (uint8_t i = 0; i < insn->operand_count; i++)
		if (insn->operands[i].kind == OPERAND_MEMORY && insn->operands[i].scale > 1)
			return true;
	return false;
}

static enum edit edit_of(const struct diff_row *row, const struct instruction *base,
                         const struct instruction *new_one)
{
	if (!base || !new_one)
		return base ? EDIT_REMOVED : EDIT_ADDED;
	if (row->differences & DIFFERS_OPERATION)
		return EDIT_REPLACED;
	bool was_scaled = has_scaled_index(&base->insn);
	if (row->differences & DIFFERS_OPERAND)
		return was_scaled == has_scaled_index(&new_one->insn) ? EDIT_OPERANDS
		       : was_scaled                                   ? EDIT_UNSCALED
		                                                      : EDIT_SCALED;
	return row->differences & DIFFERS_CALLEE        ? EDIT_CALLEE
	       : row->differences & DIFFERS_REFERENCE   ? EDIT_REFERENCE
	       : row->differences & DIFFERS_CONSTANT    ? EDIT_CONSTANT
	       : row->differences & DIFFERS_DESTINATION ? EDIT_DESTINATION
	       : row->differences & DIFFERS_DATA_FLOW   ? EDIT_INPUTS
	       : row->differences & DIFFERS_ORDER       ? EDIT_ORDER
	                                                : EDIT_CONDITION;
}

static void add_edit(struct phrases edits[EDIT_COUNT], const struct comparison *c, uint32_t index,
                     bool in_detail)
{
	const struct diff_row *row = &c->function->rows[index];
	const struct instruction *base = instruction_of(c, index, SIDE_BASE);
	const struct instruction *new_one = instruction_of(c, index, SIDE_NEW);
	enum edit edit = base && new_one && !in_detail ? EDIT_ANY : edit_of(row, base, new_one);
	AUTO_FREE char *text =
		base && new_one && edit == EDIT_REPLACED
			? xasprintf("%s became %s", base->insn.mnemonic, new_one->insn.mnemonic)
			: xstrdup((base ? base : new_one)->insn.mnemonic);
	struct phrase *phrase = find_phrase(&edits[edit], text);
	phrase->count++;
	phrase->percent += row_share(row);
}

// As in "2 mov, jae and 7 more".
static void append_phrases(struct buffer *out, struct phrases *phrases)
{
	vec_sort(&phrases->list, compare_phrases);
	uint32_t more = 0;
	for (size_t i = 0; i < phrases->list.count; i++) {
		const struct phrase *phrase = &phrases->list.items[i];
		if (i >= MAX_MNEMONICS && phrases->list.count > MAX_MNEMONICS + 1) {
			more += phrase->count;
			continue;
		}
		buffer_puts(out, i ? ", " : "");
		if (phrase->count > 1)
			buffer_printf(out, "%u ", phrase->count);
		buffer_puts(out, phrase->text);
	}
	if (more)
		buffer_printf(out, " and %u more", more);
}

// Moves between loops have a line of their own.
static bool is_edit_in(const struct diff_row *row, uint32_t loop)
{
	bool changed_loop = row->cells[SIDE_BASE].loop != row->cells[SIDE_NEW].loop;
	return home_of(row) == loop &&
	       (row->kind > ROW_MOVED || (row->kind == ROW_MOVED && !changed_loop));
}

// One line for what came and went, and one for what was altered.
void diff_say_edits(struct comparison *c, uint32_t loop)
{
	const struct diff_row *rows = c->function->rows;
	uint32_t altered = 0;
	unsigned ways = 0;
	for (uint32_t i = 0; i < c->function->row_count; i++) {
		if (rows[i].kind > ROW_CHANGED || !is_edit_in(&rows[i], loop))
			continue;
		altered++;
		ways |= 1U << edit_of(&rows[i], instruction_of(c, i, SIDE_BASE),
		                      instruction_of(c, i, SIDE_NEW));
	}
	bool in_detail = altered <= MAX_ALTERED || __builtin_popcount(ways) <= 3;
	struct phrases edits[EDIT_COUNT] = {0};
	for (uint32_t i = 0; i < c->function->row_count; i++)
		if (is_edit_in(&rows[i], loop))
			add_edit(edits, c, i, in_detail);
	AUTO_BUFFER struct buffer line = {0};
	for (enum edit edit = 0; edit < EDIT_COUNT; edit++) {
		if (edits[edit].list.count) {
			buffer_printf(&line, "%s%s", line.size ? "; " : "", edit_labels[edit]);
			append_phrases(&line, &edits[edit]);
		}
		phrases_deinit(&edits[edit]);
		if (line.size && (edit == EDIT_REMOVED || edit + 1 == EDIT_COUNT)) {
			diff_say(c, FINDING_DETAIL, "%s", line.data);
			buffer_truncate(&line, 0);
		}
	}
}

// Counts, by callee, the calls that the other side of their row lacks. Calls that throw are left
// out, as they are reported with their guard.
static void count_lone_calls(const struct comparison *c, enum side side, struct phrases *calls)
{
	for (uint32_t i = 0; i < c->function->row_count; i++) {
		const struct diff_row *row = &c->function->rows[i];
		const struct instruction *call = instruction_of(c, i, side);
		if (!call || row->kind < ROW_MOVED ||
		    (call->insn.flow != FLOW_CALL && !call->target) ||
		    only_fails(&c->sides[side].graph, c->alignment.rows[i].instruction[side]) ||
		    (row->cells[!side].text && !(row->differences & DIFFERS_CALLEE)))
			continue;
		struct phrase *phrase = find_phrase(calls, call->target ? call->target : "");
		phrase->count++;
		phrase->percent += depth_of(c, row, side);
	}
}

void diff_say_calls(struct comparison *c, enum side side)
{
	CLEANUP(phrases_deinit) struct phrases own = {0};
	CLEANUP(phrases_deinit) struct phrases other = {0};
	count_lone_calls(c, side, &own);
	count_lone_calls(c, !side, &other);
	vec_sort(&own.list, compare_phrases);
	AUTO_BUFFER struct buffer line = {0};
	uint32_t listed = 0, more = 0, total = 0;
	vec_each(call, &own.list) {
		uint32_t across = find_phrase(&other, call->text)->count;
		uint32_t count = call->count - MIN_OF(call->count, across);
		total += count;
		if (!count || listed++ >= MAX_CALLEES) {
			more += count;
			continue;
		}
		buffer_puts(&line, line.size ? ", " : "");
		if (!*call->text)
			buffer_printf(&line, "%u without a name", count);
		else
			buffer_printf(&line, count > 1 ? "%s (%u)" : "%s", call->text, count);
		buffer_puts(&line, call->percent > 0 && count == call->count ? " in a loop" : "");
	}
	if (more)
		buffer_printf(&line, ", %u more", more);
	if (total)
		diff_say(c, FINDING_HEADING, "%s %s: %s", total > 1 ? "calls" : "a call",
		         side == SIDE_NEW ? "appeared" : "vanished", line.data);
}
