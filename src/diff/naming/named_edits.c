// Says what was edited in the program's own words: "<class Circle> became <class Square>".
#include "base/text.h"
#include "code/scan/constants.h"
#include "diff/naming/names.h"
#include "diff/parts.h"

#include <inttypes.h>

enum {
	MAX_EDITS = 12,
	MAX_LONE_NAMES = 4,
	LARGE_NUMBER = 0x10000,
};

// What is known of one name, or of one edit's sentence.
enum mention {
	IN_BASE = 1 << SIDE_BASE,
	IN_NEW = 1 << SIDE_NEW,
	WAS_SAID = 1 << 2,
};

struct named_edit {
	const char *words[SIDE_COUNT];
	uint32_t heat_rank; // Of its loop. Code outside loops comes last.
	uint32_t row;
};

struct editor {
	struct comparison *c;
	struct arena arena;
	VEC(struct named_edit) edits;
	struct string_map mentions;
};

static uint32_t *mentions_of(struct editor *editor, const char *words)
{
	uint32_t *mentions = string_map_slot(&editor->mentions, words, strlen(words));
	*mentions = *mentions == NO_ID ? 0 : *mentions;
	return mentions;
}

static const char *callee_words(struct editor *editor, const char *name, const char *signature)
{
	return arena_printf(&editor->arena, "%s%s", name, signature ?: "()");
}

static const char *reference_words(struct editor *editor, const struct reference *reference)
{
	if (reference->kind == REFERENCE_METHOD)
		return callee_words(editor, reference->name, NULL);
	AUTO_BUFFER struct buffer words = {0};
	reference_append(&words, reference);
	return arena_printf(&editor->arena, "<%s>", words.data);
}

// Whether the next instruction moves its result to a vector register, as a JIT loads a double.
static bool loads_double(const struct disassembly *code, const struct instruction *load)
{
	const struct instruction *next = load + 1;
	return next < code->instructions + code->count &&
	       load->insn.operands[0].size == sizeof(double) && next->insn.vector_bytes &&
	       strstr(next->insn.mnemonic, "mov") && (next->insn.reads & load->insn.writes);
}

// In both bases, since the source may have either.
static const char *number_words(struct editor *editor, uint32_t row, enum side side,
                                uint8_t operand)
{
	const struct instruction *instruction = instruction_of(editor->c, row, side);
	const struct insn *insn = &instruction->insn;
	int64_t number = insn->operands[operand].value;
	const struct disassembly *code = &editor->c->sides[side].disassembly;
	if (constant_is_tagged(code, instruction, &number))
		return arena_printf(&editor->arena, "%" PRId64, number);
	if (loads_double(code, instruction)) {
		double real;
		memcpy(&real, &number, sizeof(real));
		return arena_printf(&editor->arena, "%.16g (bits 0x%" PRIx64 ")", real,
		                    (uint64_t)number);
	}
	uint64_t bits = insn->operands[0].size == 4 ? (uint32_t)number : (uint64_t)number;
	return arena_printf(&editor->arena, "0x%" PRIx64 " (%" PRId64 ")", bits, number);
}

static void add_edit(struct editor *editor, uint32_t row, const char *base, const char *new_one)
{
	uint32_t loop = home_of(&editor->c->function->rows[row]);
	if (strcmp(base, new_one) != 0)
		vec_push(&editor->edits, (struct named_edit){{base, new_one}, loop, row});
}

static void add_callee_edit(struct editor *editor, uint32_t row, const struct instruction *a,
                            const struct instruction *b)
{
	const struct reference *x = declared_callee(a), *y = declared_callee(b);
	if (compare_references(x, y) == NAMES_DIFFER)
		add_edit(editor, row, reference_words(editor, x), reference_words(editor, y));
	else if (a->target && b->target && strcmp(a->target, b->target) != 0)
		add_edit(editor, row, callee_words(editor, a->target, NULL),
		         callee_words(editor, b->target, NULL));
	else if (a->target && b->target)
		add_edit(editor, row, callee_words(editor, a->target, a->target_signature),
		         callee_words(editor, b->target, b->target_signature));
}

// A large immediate is worth mentioning if the runtime said that it is not a pointer.
static bool is_large_constant(const struct instruction *instruction, uint8_t number)
{
	const struct operand *operand = &instruction->insn.operands[number];
	return instruction->has_plain_number && operand->kind == OPERAND_IMMEDIATE &&
	       (operand->value >= LARGE_NUMBER || operand->value <= -LARGE_NUMBER);
}

static void add_constant_edits(struct editor *editor, uint32_t row, const struct instruction *a,
                               const struct instruction *b)
{
	const struct diff_cell *cells = editor->c->function->rows[row].cells;
	int64_t was, is;
	if (constant_is_tagged(&editor->c->sides[SIDE_BASE].disassembly, a, &was) &&
	    constant_is_tagged(&editor->c->sides[SIDE_NEW].disassembly, b, &is)) {
		add_edit(editor, row, arena_printf(&editor->arena, "%" PRId64, was),
		         arena_printf(&editor->arena, "%" PRId64, is));
		return;
	}
	if (a->constant && b->constant && cells[SIDE_BASE].constant && cells[SIDE_NEW].constant)
		add_edit(editor, row,
		         arena_printf(&editor->arena, "the constant %s", cells[SIDE_BASE].constant),
		         arena_printf(&editor->arena, "the constant %s", cells[SIDE_NEW].constant));
	uint8_t shared = MIN_OF(a->insn.operand_count, b->insn.operand_count);
	for (uint8_t i = 0; i < shared; i++)
		if ((is_large_constant(a, i) || is_large_constant(b, i)) &&
		    a->insn.operands[i].kind == b->insn.operands[i].kind && !reference_for(a, i) &&
		    !reference_for(b, i))
			add_edit(editor, row, number_words(editor, row, SIDE_BASE, i),
			         number_words(editor, row, SIDE_NEW, i));
}

static void add_edits_of_row(struct editor *editor, uint32_t row)
{
	const struct instruction *a = instruction_of(editor->c, row, SIDE_BASE);
	const struct instruction *b = instruction_of(editor->c, row, SIDE_NEW);
	unsigned differences = editor->c->function->rows[row].differences;
	if (!a || !b || (differences & DIFFERS_OPERATION))
		return;
	if (differences & DIFFERS_CALLEE)
		add_callee_edit(editor, row, a, b);
	if (differences & DIFFERS_CONSTANT)
		add_constant_edits(editor, row, a, b);
	for (uint32_t i = 0; (differences & DIFFERS_REFERENCE) && i < a->reference_count; i++) {
		const struct reference *x = &a->references[i], *y = counterpart_in(b, x);
		if (compare_references(x, y) == NAMES_DIFFER)
			add_edit(editor, row, reference_words(editor, x),
			         reference_words(editor, y));
	}
}

static void note_names(struct editor *editor, enum side side)
{
	const struct code *code = editor->c->sides[side].code;
	for (size_t i = 0; i < code->reference_count; i++)
		*mentions_of(editor, reference_words(editor, &code->references[i])) |= 1U << side;
}

// Where much has changed, two instructions that merely look alike may have been paired. An edit is
// more likely real if one of its names came or went altogether.
static bool is_mere_exchange(struct editor *editor, const struct named_edit *edit)
{
	return (*mentions_of(editor, edit->words[SIDE_BASE]) & IN_NEW) &&
	       (*mentions_of(editor, edit->words[SIDE_NEW]) & IN_BASE);
}

static int hottest_first(const void *left, const void *right)
{
	const struct named_edit *a = left, *b = right;
	return COMPARE(a->heat_rank, b->heat_rank) ?: COMPARE(a->row, b->row);
}

static void say_edits(struct editor *editor)
{
	vec_sort(&editor->edits, hottest_first);
	uint32_t count = 0;
	for (int exchanges = 0; exchanges < 2; exchanges++) {
		vec_each(edit, &editor->edits) {
			const char *sentence =
				arena_printf(&editor->arena, "%s became %s", edit->words[SIDE_BASE],
			                     edit->words[SIDE_NEW]);
			if (is_mere_exchange(editor, edit) != exchanges ||
			    *mentions_of(editor, sentence))
				continue;
			*mentions_of(editor, sentence) = WAS_SAID;
			if (++count > MAX_EDITS)
				continue;
			diff_say(editor->c, FINDING_HEADING, "%s", sentence);
			for (int side = 0; side < SIDE_COUNT; side++)
				*mentions_of(editor, edit->words[side]) |= WAS_SAID;
		}
	}
	if (count > MAX_EDITS)
		diff_say(editor->c, FINDING_HEADING, "%u more name%s or constant%s changed",
		         count - MAX_EDITS, plural(count - MAX_EDITS), plural(count - MAX_EDITS));
}

// Fields are named only where that can be proven, and calls have a finding of their own.
static bool is_always_named(const struct reference *reference)
{
	return reference->kind == REFERENCE_CLASS || reference->kind == REFERENCE_STATIC ||
	       reference->kind == REFERENCE_STRING;
}

// Reports the names that occur on only one side. An edit may change the instructions around a name
// so much that it has no partner.
static void say_lone_names(struct editor *editor, enum side side)
{
	AUTO_BUFFER struct buffer list = {0};
	uint32_t count = 0;
	for (uint32_t row = 0; row < editor->c->function->row_count; row++) {
		const struct instruction *instruction = instruction_of(editor->c, row, side);
		if (!instruction || editor->c->function->rows[row].kind < ROW_CHANGED)
			continue;
		for (uint32_t i = 0; i < instruction->reference_count; i++) {
			const char *words = reference_words(editor, &instruction->references[i]);
			if (!is_always_named(&instruction->references[i]) ||
			    *mentions_of(editor, words) != 1U << side)
				continue;
			*mentions_of(editor, words) |= WAS_SAID;
			if (++count <= MAX_LONE_NAMES)
				buffer_printf(&list, "%s%s", list.size ? ", " : "", words);
		}
	}
	if (count > MAX_LONE_NAMES)
		buffer_printf(&list, " and %u more", count - MAX_LONE_NAMES);
	if (count)
		diff_say(editor->c, FINDING_HEADING, "it %s refers to %s",
		         side == SIDE_NEW ? "now" : "no longer", list.data);
}

void diff_say_named_edits(struct comparison *c)
{
	struct editor editor = {c};
	note_names(&editor, SIDE_BASE);
	note_names(&editor, SIDE_NEW);
	for (uint32_t row = 0; row < c->function->row_count; row++)
		add_edits_of_row(&editor, row);
	say_edits(&editor);
	if (c->function->has_facts) {
		say_lone_names(&editor, SIDE_NEW);
		say_lone_names(&editor, SIDE_BASE);
	}
	arena_deinit(&editor.arena);
	vec_deinit(&editor.edits);
	string_map_deinit(&editor.mentions);
}
