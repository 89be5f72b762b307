// What the keys do on the screen of one compilation's code.
#include "tui/screens/annotation_lines.h"
#include "tui/screens/screens.h"
#include "view/annotation/destination.h"

static struct annotation_fold *fold_around(struct annotation *annotation, uint32_t instruction)
{
	vec_each(fold, &annotation->folds)
		if (instruction >= fold->first && instruction - fold->first < fold->count)
			return fold;
	return NULL;
}

static void refold(struct annotation_screen *self)
{
	annotation_lay_out(self->annotation);
	screen_refresh(&self->screen);
}

static void go_to(struct annotation_screen *self, uint32_t instruction)
{
	struct annotation_fold *fold = fold_around(self->annotation, instruction);
	if (fold && !fold->open) {
		fold->open = true;
		refold(self);
	}
	screen_select(&self->screen, instruction, ROW_OF_INSTRUCTION);
}

static void destroy_annotation(struct annotation *annotation)
{
	if (annotation)
		annotation_deinit(annotation);
	free(annotation);
}

// On failure, the screen keeps what it has.
static bool load(struct annotation_screen *self, uint32_t compilation)
{
	struct session *session = self->screen.session;
	struct annotation *annotation = xcalloc(1, sizeof(*annotation)), *old = self->annotation;
	struct annotation_options options = {session->syntax, self->unfolded,
	                                     .focus = self->focus.written ? &self->focus : NULL};
	if (session_failed(session,
	                   annotation_init(annotation, self->profile, compilation, &options))) {
		destroy_annotation(annotation);
		return false;
	}
	if (old && old->compilation_id == compilation &&
	    old->folds.count == annotation->folds.count)
		for (size_t i = 0; i < old->folds.count; i++)
			annotation->folds.items[i].open = old->folds.items[i].open;
	source_pane_deinit(&self->pane);
	destroy_annotation(old);
	self->annotation = annotation;
	refold(self);
	return true;
}

static void start_at_hottest(struct annotation_screen *self)
{
	self->screen.cursor = self->screen.top = self->jumped_from.count = 0;
	const struct disassembly *code = &self->annotation->disassembly;
	uint32_t start = self->annotation->hottest_instruction;
	// If one call takes more time than all of this code, start with the cursor on it.
	int64_t most = MAX_OF(self->annotation->compilation->weight, 0);
	for (uint32_t i = 0; i < code->count; i++)
		if (code->instructions[i].weight_beneath > most) {
			most = code->instructions[i].weight_beneath;
			start = i;
		}
	if (start != NO_ID)
		go_to(self, start);
}

static void step_compilation(struct annotation_screen *self, bool forwards)
{
	const struct annotation *annotation = self->annotation;
	if (annotation->compilation->index ==
	    (forwards ? annotation->function->compilation_count : 1))
		session_say(self->screen.session, "this is the %s compilation",
		            forwards ? "last" : "first");
	else if (load(self,
	              forwards ? annotation->compilation_id + 1 : annotation->compilation_id - 1))
		start_at_hottest(self);
}

static int by_heat(const void *left, const void *right)
{
	const struct instruction *a = *(const struct instruction *const *)left;
	const struct instruction *b = *(const struct instruction *const *)right;
	return a->percent != b->percent ? COMPARE(b->percent, a->percent) : COMPARE(a, b);
}

static int by_time_beneath(const void *left, const void *right)
{
	const struct instruction *a = *(const struct instruction *const *)left;
	const struct instruction *b = *(const struct instruction *const *)right;
	int order = COMPARE(b->weight_beneath, a->weight_beneath);
	return order ? order : COMPARE(a, b);
}

typedef VEC(const struct instruction *) ranking;

// Steps through the ranked instructions, from the selected one or else from the first.
// Returns the new one's rank, from 1.
static size_t step_round(struct annotation_screen *self, const ranking *ranked, size_t step)
{
	const struct instruction *all = self->annotation->disassembly.instructions;
	struct screen_line selection = screen_selection(&self->screen);
	size_t rank = 0;
	for (size_t i = 0;
	     i < ranked->count && step && annotation_row_of(selection).kind != ROW_OF_FOLD; i++)
		if (ranked->items[i] - all == selection.item)
			rank = (i + step) % ranked->count;
	go_to(self, (uint32_t)(ranked->items[rank] - all));
	return rank + 1;
}

static void step_heat(struct annotation_screen *self, enum action action)
{
	const struct disassembly *code = &self->annotation->disassembly;
	AUTO_VEC ranking ranked = {0};
	for (uint32_t i = 0; i < code->count; i++)
		if (code->instructions[i].percent > 0)
			vec_push(&ranked, &code->instructions[i]);
	vec_sort(&ranked, by_heat);
	if (ranked.count)
		step_round(self, &ranked,
		           action == DO_HOTTEST ? 0
		           : action == DO_NEXT  ? 1
		                                : ranked.count - 1);
	else
		session_say(self->screen.session,
		            code->count ? "no instruction here has samples"
		                        : "this compilation came without its code");
}

static void step_call(struct annotation_screen *self)
{
	const struct disassembly *code = &self->annotation->disassembly;
	AUTO_VEC ranking ranked = {0};
	for (uint32_t i = 0; i < code->count; i++)
		if (code->instructions[i].insn.flow == FLOW_CALL ||
		    code->instructions[i].weight_beneath > 0)
			vec_push(&ranked, &code->instructions[i]);
	vec_sort(&ranked, by_time_beneath);
	if (ranked.count)
		session_say(self->screen.session, "call %zu of %zu%s", step_round(self, &ranked, 1),
		            ranked.count,
		            self->profile->has_stacks ? ", by the time beneath it" : "");
	else
		session_say(self->screen.session, "no call here");
}

static void toggle_fold(struct annotation_screen *self)
{
	struct annotation_fold *fold =
		fold_around(self->annotation, screen_selection(&self->screen).item);
	if (!fold) {
		session_say(self->screen.session, "only cold stretches fold; E unfolds them all");
		return;
	}
	fold->open = !fold->open;
	refold(self);
}

// Where the call's target is not in the profile, as for a stub, this is its hottest callee.
static uint32_t find_callee(const struct annotation *annotation, uint32_t instruction)
{
	CLEANUP(destinations_deinit) struct destinations index = {0};
	uint32_t callee = destinations_find(&index, annotation, instruction);
	const struct annotation_line *line = &annotation->lines[instruction];
	return callee == NO_ID && line->callee_count ? line->callees->compilation : callee;
}

static void follow(struct annotation_screen *self)
{
	struct session *session = self->screen.session;
	const struct annotation *annotation = self->annotation;
	struct screen_line selection = screen_selection(&self->screen);
	if (selection.item == NO_ID) {
		if (selection.part)
			go_to(self, selection.part - 1);
		else
			step_heat(self, DO_HOTTEST);
		return;
	}
	struct annotation_row row = annotation_row_of(selection);
	const struct annotation_line *line = &annotation->lines[row.instruction];
	uint32_t jump = annotation->disassembly.instructions[row.instruction].jump;
	bool is_code = row.kind == ROW_OF_INSTRUCTION;
	uint32_t callee = row.kind == ROW_OF_CALLEE ? line->callees[row.index].compilation
	                  : is_code                 ? find_callee(annotation, row.instruction)
	                                            : NO_ID;
	if (row.kind == ROW_OF_FOLD) {
		toggle_fold(self);
	} else if (is_code && jump != NO_ID) {
		vec_push(&self->jumped_from, row.instruction);
		go_to(self, jump);
	} else if (callee != NO_ID) {
		open_annotation(session, self->profile, callee, NO_ID);
	} else if (is_code && line->target) {
		session_say(session, "not in this profile, or not the only one of its name: %s",
		            line->target);
	} else {
		session_say(session, "no jump or call with a known destination on this line");
	}
}

static void diff_with_neighbour(struct annotation_screen *self)
{
	const struct compilation *compilation = self->annotation->compilation;
	uint32_t later = MAX_OF(compilation->index, 2);
	if (self->annotation->function->compilation_count < 2)
		session_say(self->screen.session, "this function has only one compilation");
	else
		open_diff_rows(self->screen.session,
		               (struct profile *[]){self->profile, self->profile},
		               &(struct diff_choice){{compilation->function, compilation->function},
		                                     {later - 1, later}});
}

static void toggle_source(struct annotation_screen *self)
{
	struct session *session = self->screen.session;
	size_t lines = self->screen.lines.count;
	session->hides_source = !session->hides_source;
	screen_refresh(&self->screen);
	session_say(session, "source %s%s", session->hides_source ? "off" : "on",
	            lines == self->screen.lines.count ? "; there is none to show here" : "");
}

static void toggle_pane(struct screen *screen)
{
	struct session *session = screen->session;
	session->source_beside = !session->source_beside;
	screen_refresh(screen);
	if (session->source_beside && !screen_pane_width(screen))
		session_say(session,
		            screen->has_pane
		                    ? "the terminal is too narrow for source beside the code"
		                    : "this code has no source lines");
}

static void step_line(struct annotation_screen *self, bool forwards)
{
	if (!screen_pane_width(&self->screen)) {
		session_say(self->screen.session, "no source is beside the code; S shows it");
		return;
	}
	uint32_t instruction = source_pane_step(&self->pane, forwards);
	if (instruction == NO_ID) {
		session_say(self->screen.session, "no %s line has code",
		            forwards ? "later" : "earlier");
		return;
	}
	go_to(self, instruction);
	self->followed = instruction;
}

static size_t draw_pane(struct screen *screen, size_t rows, struct buffer *out)
{
	struct annotation_screen *self = (struct annotation_screen *)screen;
	uint32_t instruction = screen_selection(screen).item;
	if (instruction != self->followed)
		source_pane_follow(&self->pane, instruction);
	self->followed = instruction;
	struct render_options options = screen->session->options;
	options.width = screen_pane_width(screen) - 1;
	return source_pane_draw(&self->pane, out, rows, &options);
}

static bool is_lit(struct screen *screen, struct screen_line line)
{
	return line.item != NO_ID && annotation_row_of(line).kind == ROW_OF_INSTRUCTION &&
	       source_pane_lights(&((struct annotation_screen *)screen)->pane, line.item);
}

static bool act(struct screen *screen, enum action action)
{
	struct annotation_screen *self = (struct annotation_screen *)screen;
	switch (action) {
	case DO_FOLLOW:
		follow(self);
		break;
	case DO_BACK:
		if (!self->jumped_from.count)
			return false;
		go_to(self, self->jumped_from.items[--self->jumped_from.count]);
		break;
	case DO_PREVIOUS_COMPILATION:
	case DO_NEXT_COMPILATION:
		step_compilation(self, action == DO_NEXT_COMPILATION);
		break;
	case DO_HOTTEST:
	case DO_NEXT:
	case DO_PREVIOUS:
		step_heat(self, action);
		break;
	case DO_CALLS:
		step_call(self);
		break;
	case DO_FOLD:
		toggle_fold(self);
		break;
	case DO_UNFOLD_ALL:
	case DO_FOLD_ALL:
		self->unfolded = action == DO_UNFOLD_ALL;
		vec_each(fold, &self->annotation->folds)
			fold->open = self->unfolded;
		refold(self);
		break;
	case DO_SOURCE:
		toggle_source(self);
		break;
	case DO_SOURCE_BESIDE:
		toggle_pane(screen);
		break;
	case DO_NEXT_LINE:
	case DO_PREVIOUS_LINE:
		step_line(self, action == DO_NEXT_LINE);
		break;
	case DO_CALLERS:
		open_calls(screen->session, self->profile, self->annotation->compilation->function);
		break;
	case DO_SYNTAX:
		if (session_switch_syntax(screen->session, self->profile,
		                          self->annotation->compilation))
			load(self, self->annotation->compilation_id);
		break;
	case DO_DIFF:
		diff_with_neighbour(self);
		break;
	default:
		return false;
	}
	return true;
}

static bool instruction_matches(const struct annotation_screen *self, uint32_t index)
{
	const struct annotation_line *line = &self->annotation->lines[index];
	AUTO_BUFFER struct buffer text = {0};
	if (line->label)
		buffer_printf(&text, "L%u: ", line->label);
	buffer_printf(&text, "%s %s ", line->mnemonic, line->operands);
	annotation_explain_instruction(&text, self->annotation, index);
	return screen_matches(&self->screen, text.data);
}

static void reveal(struct screen *screen)
{
	struct annotation_screen *self = (struct annotation_screen *)screen;
	bool any = false;
	vec_each(fold, &self->annotation->folds)
		for (uint32_t i = 0; i < fold->count && !fold->open; i++) {
			fold->open = instruction_matches(self, fold->first + i);
			any |= fold->open;
		}
	if (any)
		refold(self);
}

static void deinit(struct screen *screen)
{
	struct annotation_screen *self = (struct annotation_screen *)screen;
	source_pane_deinit(&self->pane);
	destroy_annotation(self->annotation);
	inlined_focus_deinit(&self->focus);
	vec_deinit(&self->jumped_from);
}

static const struct screen_kind annotation_kind = {
	.hints = "? help  [ ] compilation  Enter follow  Left back  H hottest  c calls  "
		 "g summary  / search  E unfold  s source  d diff  S beside  x callers",
	.lay_out = annotation_screen_lay_out,
	.act = act,
	.describe = annotation_screen_describe,
	.reveal = reveal,
	.draw_pane = draw_pane,
	.is_lit = is_lit,
	.deinit = deinit,
};

void open_annotation(struct session *session, struct profile *profile, uint32_t compilation,
                     uint32_t offset)
{
	struct annotation_screen *self = screen_push(session, &annotation_kind, sizeof(*self));
	self->profile = profile;
	if (!load(self, compilation)) {
		screen_pop(session);
		return;
	}
	uint32_t instruction =
		offset == NO_ID ? NO_ID : disassembly_find(&self->annotation->disassembly, offset);
	if (instruction == NO_ID)
		start_at_hottest(self);
	else
		go_to(self, instruction);
}

static uint32_t hottest_marked(const struct annotation *annotation)
{
	const struct instruction *all = annotation->disassembly.instructions;
	uint32_t hottest = NO_ID;
	for (uint32_t i = 0; i < annotation->disassembly.count; i++)
		if (annotation->lines[i].is_marked &&
		    (hottest == NO_ID || all[i].percent > all[hottest].percent))
			hottest = i;
	return hottest;
}

void open_written(struct session *session, struct written *written, uint32_t function)
{
	struct profile *profile = written->profile;
	if (!is_mostly_inlined(written, function)) {
		open_annotation(session, profile, profile_hottest_compilation(profile, function),
		                NO_ID);
		return;
	}
	struct annotation_screen *self = screen_push(session, &annotation_kind, sizeof(*self));
	self->profile = profile;
	inlined_focus_init(&self->focus, written, function);
	if (!self->focus.holders.count)
		session_say(session, "no compilation is known to hold that function");
	if (!self->focus.holders.count || !load(self, self->focus.holders.items->compilation)) {
		screen_pop(session);
		return;
	}
	uint32_t instruction = hottest_marked(self->annotation);
	if (instruction != NO_ID)
		go_to(self, instruction);
}
