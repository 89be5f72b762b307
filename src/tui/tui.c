// The loop: draw, read a key, and offer it to the top screen before giving it its usual meaning.
#include "tui/tui.h"

#include "tui/frame.h"
#include "tui/screens/screens.h"
#include "view/select.h"
#include "view/source/holders.h"

enum {
	MIN_WIDTH = 40, // The renderers need this many columns. A narrower terminal cuts lines.
	MAX_PATTERN = 200,
	COMPARED_AT_START = 1000, // Any other function is compared when it is opened.
};

struct tui {
	struct session session;
	struct terminal *terminal;
	struct diff diff;
	bool is_typing;
};

static struct screen *top_screen(struct tui *tui)
{
	return *vec_last(&tui->session.stack);
}

static void move_cursor(struct tui *tui, bool down, size_t distance)
{
	struct screen *screen = top_screen(tui);
	if (down && screen->kind->need_lines)
		screen->kind->need_lines(screen, screen->cursor + distance + 1);
	size_t page = frame_page_size(tui->terminal, screen), count = screen->lines.count;
	size_t last = count - MIN_OF(count, screen->kind->is_prose ? page : 1);
	size_t from = MIN_OF(screen->cursor, last);
	screen->cursor = down ? MIN_OF(from + distance, last) : from - MIN_OF(from, distance);
	if (distance > 1)
		screen->top =
			down ? screen->top + distance : screen->top - MIN_OF(screen->top, distance);
}

static bool move(struct tui *tui, enum action action)
{
	// Move by one line less than a page, since the column headings may cover one.
	size_t page = MAX_OF(frame_page_size(tui->terminal, top_screen(tui)), 2) - 1;
	size_t distance = action == DO_UP || action == DO_DOWN             ? 1
	                  : action == DO_PAGE_UP || action == DO_PAGE_DOWN ? page
	                  : action == DO_HALF_UP || action == DO_HALF_DOWN ? (page + 1) / 2
	                  : action == DO_FIRST || action == DO_LAST        ? SIZE_MAX / 4
	                                                                   : 0;
	if (distance)
		move_cursor(tui,
		            action == DO_DOWN || action == DO_PAGE_DOWN || action == DO_HALF_DOWN ||
		                    action == DO_LAST,
		            distance);
	return distance;
}

static void scroll_sideways(struct tui *tui, bool right)
{
	struct screen *screen = top_screen(tui);
	size_t from = screen->shift, step = MAX_OF(tui->terminal->width / 4, 1);
	screen->shift = right ? from + step : from - MIN_OF(from, step);
	screen_refresh(screen);
	if (!right)
		return;
	// Lines can be measured only now that they are laid out uncut.
	screen->shift = MAX_OF(MIN_OF(screen->shift, frame_overhang(tui->terminal, screen)), from);
	if (screen->shift == from)
		session_say(&tui->session, "no line in sight goes further right");
	if (!screen->shift)
		screen_refresh(screen);
}

static void clear_pattern(struct screen *screen)
{
	buffer_truncate(&screen->pattern, 0);
	if (screen->kind->filters)
		screen_refresh(screen);
}

static void erase_character(struct buffer *text)
{
	size_t size = text->size;
	while (size && (text->data[--size] & 0xc0) == 0x80)
		;
	buffer_truncate(text, size);
}

// A filter applies as it is typed; a search, on Enter.
static void type_key(struct tui *tui, int key)
{
	struct screen *screen = top_screen(tui);
	if (key == PRESS_ENTER) {
		tui->is_typing = false;
		if (!screen->kind->filters && screen->pattern.size)
			screen_search(screen, false);
		return;
	}
	if (key == PRESS_ESCAPE || key == CONTROL('U')) {
		tui->is_typing = key != PRESS_ESCAPE;
		clear_pattern(screen);
		return;
	}
	if (key == PRESS_BACKSPACE) {
		erase_character(&screen->pattern);
	} else if (key < ' ' || key > UINT8_MAX) {
		move(tui, action_of_key(key));
		return;
	} else if (screen->pattern.size < MAX_PATTERN) {
		buffer_putc(&screen->pattern, (char)key);
	}
	if (screen->kind->filters) {
		screen_refresh(screen);
		screen->cursor = 0;
	}
}

// The screen beneath may have been laid out for another size.
static void close_screen(struct tui *tui)
{
	screen_pop(&tui->session);
	if (tui->session.stack.count)
		screen_refresh(top_screen(tui));
}

// On the first screen, one stray Esc must not end the session.
static void go_back(struct tui *tui)
{
	struct screen *screen = top_screen(tui);
	if (screen->kind->filters && screen->pattern.size)
		clear_pattern(screen);
	else if (screen->kind->act && screen->kind->act(screen, DO_BACK))
		return;
	else if (tui->session.stack.count > 1)
		close_screen(tui);
	else
		session_say(&tui->session, "this is the first screen; q quits");
}

static void show_details(struct screen *screen)
{
	struct screen_line selection = screen_selection(screen);
	AUTO_BUFFER struct buffer text = {0};
	if (screen->kind->describe && selection.item != NO_ID)
		screen->kind->describe(screen, selection, &text);
	if (text.size)
		open_text(screen->session, "Details", text.data);
	else
		session_say(screen->session, "there is no more to say about this line");
}

static void perform(struct tui *tui, enum action action)
{
	struct session *session = &tui->session;
	struct screen *screen = top_screen(tui);
	switch (action) {
	case DO_BACK:
		go_back(tui);
		break;
	case DO_CLOSE:
		close_screen(tui);
		break;
	case DO_LEFT:
	case DO_RIGHT:
		scroll_sideways(tui, action == DO_RIGHT);
		break;
	case DO_SEARCH:
		tui->is_typing = true;
		clear_pattern(screen);
		break;
	case DO_NEXT_MATCH:
	case DO_PREVIOUS_MATCH:
		if (screen->kind->filters && screen->pattern.size)
			move_cursor(tui, action == DO_NEXT_MATCH, 1);
		else
			screen_search(screen, action == DO_PREVIOUS_MATCH);
		break;
	case DO_DETAILS:
		show_details(screen);
		break;
	case DO_WARNINGS:
		open_warnings(session);
		break;
	case DO_HELP:
		open_help(session);
		break;
	case DO_REPAINT:
		terminal_forget();
		break;
	default:
		if (!move(tui, action) && !(screen->kind->act && screen->kind->act(screen, action)))
			session_say(session, "that key does nothing here; ? lists the keys");
	}
}

static void fit_terminal(struct tui *tui)
{
	// Always with styles: without colour, the terminal still shows bold and dim.
	tui->session.width = MAX_OF(tui->terminal->width, MIN_WIDTH);
	tui->session.options =
		(struct render_options){true, tui->terminal->unicode, tui->session.width};
}

// Returns false when the user quits.
static bool handle_key(struct tui *tui, int key)
{
	if (key == TERMINAL_RESIZED) {
		fit_terminal(tui);
		screen_refresh(top_screen(tui));
		return true;
	}
	buffer_truncate(&tui->session.message, 0);
	if (key == TERMINAL_GONE || (!tui->is_typing && action_of_key(key) == DO_QUIT))
		return false;
	if (tui->is_typing)
		type_key(tui, key);
	else
		perform(tui, action_of_key(key));
	return tui->session.stack.count;
}

// What to show at the start.
struct first_view {
	uint32_t function[SIDE_COUNT]; // To open at once, or NO_ID.
	uint32_t compilation; // Of the base's function; NO_ID if that mostly ran inlined.
	struct written written; // Of the base.
	struct buffer remark;
};

static void first_view_deinit(struct first_view *first)
{
	written_deinit(&first->written);
	buffer_deinit(&first->remark);
}

static bool is_one_listed_function(const struct profile *profile)
{
	return profile && profile->is_listing && profile->function_count == 1;
}

// In a diff, it is enough that one side has the function.
static struct error *choose_function(const struct tui_start *start, struct first_view *first)
{
	struct profile *base = start->profiles[SIDE_BASE], *new_side = start->profiles[SIDE_NEW];
	if (!start->function && !is_one_listed_function(base) && !is_one_listed_function(new_side))
		return NULL;
	uint32_t id;
	struct error *err = new_side ? select_function(new_side, start->function, &id, NULL) : NULL;
	if (new_side && !err)
		first->function[SIDE_NEW] = id;
	error_destroy(err);
	err = new_side ? select_function(base, start->function, &id, &first->remark)
	               : select_written_function(&first->written, start->function, &id,
	                                         &first->remark);
	if (err && first->function[SIDE_NEW] != NO_ID) {
		error_destroy(err);
		return NULL;
	}
	TRY(err);
	first->function[SIDE_BASE] = id;
	if (new_side || is_mostly_inlined(&first->written, id))
		return NULL;
	return select_compilation(base, id, 0, &first->compilation);
}

static void open_first_screens(struct tui *tui, struct first_view *first)
{
	struct session *session = &tui->session;
	struct profile *base = session->profiles[SIDE_BASE];
	if (first->remark.size)
		session_say(session, "%s", first->remark.data);
	else if (base->warnings.count)
		session_say(session, "warning: %s", base->warnings.items[0]);
	if (session->profiles[SIDE_NEW]) {
		open_diff_table(session, &tui->diff, first->function);
		return;
	}
	uint32_t function = first->function[SIDE_BASE];
	open_functions(session, function < base->function_count ? function : NO_ID);
	if (first->compilation != NO_ID)
		open_annotation(session, base, first->compilation, NO_ID);
	else if (function != NO_ID)
		open_written(session, &first->written, function);
}

// A failed read of the profile leaves empty data, which must not be shown as real.
static struct error *check_profiles(const struct session *session)
{
	for (int side = 0; side < SIDE_COUNT && session->profiles[side]; side++)
		TRY(profile_check(session->profiles[side]));
	return NULL;
}

static void tui_deinit(struct tui *tui)
{
	while (tui->session.stack.count)
		screen_pop(&tui->session);
	for (int side = 0; side < SIDE_COUNT; side++)
		call_graph_deinit(&tui->session.graphs[side]);
	vec_deinit(&tui->session.stack);
	vec_deinit(&tui->session.diff_warnings);
	buffer_deinit(&tui->session.message);
	diff_deinit(&tui->diff);
}

struct error *tui_run(struct terminal *terminal, const struct tui_start *start)
{
	struct profile *base = start->profiles[SIDE_BASE], *new_side = start->profiles[SIDE_NEW];
	CLEANUP(first_view_deinit) struct first_view first = {{NO_ID, NO_ID}, NO_ID};
	written_init(&first.written, base);
	TRY(choose_function(start, &first));
	CLEANUP(tui_deinit)
	struct tui tui = {{.profiles = {base, new_side}, .syntax = start->syntax}, terminal};
	if (new_side)
		TRY(diff_init(
			&tui.diff, base, new_side, NULL,
			&(struct diff_options){start->syntax, .compared = COMPARED_AT_START}));
	TRY(terminal_start(terminal));
	fit_terminal(&tui);
	open_first_screens(&tui, &first);
	do {
		struct screen *screen = top_screen(&tui);
		if (screen->kind->need_lines)
			screen->kind->need_lines(screen, screen->cursor + terminal->height);
		TRY(check_profiles(&tui.session));
		frame_draw(terminal, screen, tui.is_typing);
	} while (handle_key(&tui, terminal_read(terminal)));
	return NULL;
}
