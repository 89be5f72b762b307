#include "tui/terminal.h"

#include "base/containers/vec.h"
#include "base/text.h"

#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

enum {
	ESCAPE_DELAY_MS = 50,
	SGR_BOLD = 1,
	SGR_DIM = 2,
	SGR_BLACK = 30,
};

static struct error *check_type(void)
{
	int found;
	bool is_known = setupterm(NULL, STDOUT_FILENO, &found) == OK;
	bool can_place_text = is_known && tigetstr("cup");
	if (is_known)
		del_curterm(cur_term);
	const char *type = getenv("TERM");
	return can_place_text
	               ? NULL
	               : error_new("view: cannot draw on a terminal of type '%s'; try TERM=xterm",
	                           type ? type : "");
}

struct error *terminal_init(struct terminal *terminal)
{
	*terminal = (struct terminal){0};
	if (!isatty(STDOUT_FILENO))
		return error_new("view: standard output is not a terminal; report, annotate and "
		                 "diff print text");
	TRY(check_type());
	terminal->keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	return terminal->keys ? NULL : error_errno("view: no terminal to read keys from: /dev/tty");
}

static void restore_screen(void)
{
	if (stdscr && !isendwin())
		endwin();
}

// endwin is not async-signal-safe. But the process is dying anyway, and the user's terminal must be
// restored.
static void restore_and_die(int number)
{
	restore_screen();
	raise(number);
}

static void restore_on_sudden_end(void)
{
	static const int faults[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
	const struct sigaction action = {.sa_handler = restore_and_die,
	                                 .sa_flags = (int)SA_RESETHAND};
	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		struct sigaction old;
		if (!sigaction(faults[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(faults[i], &action, NULL);
	}
	atexit(restore_screen);
}

static struct error *watch_signals(struct terminal *terminal)
{
	static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH};
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(watched); i++)
		sigaddset(&set, watched[i]);
	terminal->signals = signalfd(-1, &set, SFD_CLOEXEC);
	if (terminal->signals < 0)
		return error_errno("view: signalfd");
	sigprocmask(SIG_BLOCK, &set, &terminal->old_mask);
	return NULL;
}

static void start_colors(struct terminal *terminal)
{
	const char *refused = getenv("NO_COLOR");
	terminal->color = !(refused && *refused) && has_colors() && start_color() == OK &&
	                  use_default_colors() == OK;
	for (short color = COLOR_RED; terminal->color && color <= COLOR_WHITE; color++)
		init_pair(color, color, -1);
}

// LINES and COLUMNS in the environment are often stale, so the terminal itself is asked.
static void measure(struct terminal *terminal)
{
	struct winsize size;
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	terminal->width = (size_t)COLS;
	terminal->height = (size_t)LINES;
	terminal_forget();
}

struct error *terminal_start(struct terminal *terminal)
{
	// Only LC_CTYPE: numbers keep their decimal point.
	setlocale(LC_CTYPE, "");
	terminal->unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
	TRY(watch_signals(terminal));
	terminal->curses = newterm(NULL, stdout, terminal->keys);
	if (!terminal->curses)
		return error_new("view: cannot set up the terminal");
	restore_on_sudden_end();
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	// Over ssh, TERM often names a terminal that spells these otherwise.
	define_key("\033[H", KEY_HOME);
	define_key("\033[1~", KEY_HOME);
	define_key("\033[F", KEY_END);
	define_key("\033[4~", KEY_END);
	define_key("\033[Z", KEY_BTAB);
	start_colors(terminal);
	measure(terminal);
	return NULL;
}

void terminal_deinit(struct terminal *terminal)
{
	if (terminal->curses) {
		restore_screen();
		delscreen(terminal->curses);
	}
	if (terminal->keys && terminal->keys != stdin)
		fclose(terminal->keys);
	if (terminal->signals <= 0)
		return;
	close(terminal->signals);
	// Curses' own handlers would turn these into exit status 1.
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	sigprocmask(SIG_SETMASK, &terminal->old_mask, NULL);
	if (terminal->ending_signal)
		raise(terminal->ending_signal);
}

// A sequence that curses does not know must not act as Esc and then as some letters.
static int read_after_escape(void)
{
	int next = getch();
	if (next != '[' && next != 'O') {
		if (next != ERR)
			ungetch(next);
		return PRESS_ESCAPE;
	}
	do
		next = getch();
	while (next != ERR && next < '@');
	return PRESS_OTHER;
}

static int translate(int key)
{
	static const int pairs[][2] = {
		{KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
		{KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
		{KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
		{KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
		{KEY_BTAB, PRESS_BACK_TAB}, {KEY_F(1), PRESS_F1},
		{KEY_ENTER, PRESS_ENTER},   {KEY_BACKSPACE, PRESS_BACKSPACE},
		{'\b', PRESS_BACKSPACE},    {KEY_RESIZE, TERMINAL_RESIZED},
	};
	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		if (pairs[i][0] == key)
			return pairs[i][1];
	if (key == PRESS_ESCAPE)
		return read_after_escape();
	return key > 0 && key <= UINT8_MAX ? key : PRESS_OTHER;
}

static int read_signal(struct terminal *terminal)
{
	struct signalfd_siginfo info;
	if (read(terminal->signals, &info, sizeof(info)) != sizeof(info))
		return TERMINAL_GONE;
	if (info.ssi_signo == SIGWINCH)
		return TERMINAL_RESIZED;
	terminal->ending_signal = (int)info.ssi_signo;
	return TERMINAL_GONE;
}

static int wait_for_key(struct terminal *terminal)
{
	for (;;) {
		int key = getch(), waiting = 0;
		if (key != ERR)
			return translate(key);
		struct pollfd sources[] = {{terminal->signals, POLLIN},
		                           {fileno(terminal->keys), POLLIN}};
		// Interrupted by Ctrl-Z, after which the size may be another.
		if (poll(sources, COUNT_OF(sources), -1) < 0)
			return errno == EINTR ? TERMINAL_RESIZED : TERMINAL_GONE;
		if (sources[0].revents)
			return read_signal(terminal);
		if (ioctl(sources[1].fd, FIONREAD, &waiting) || !waiting)
			return TERMINAL_GONE;
	}
}

int terminal_read(struct terminal *terminal)
{
	int key = wait_for_key(terminal);
	if (key == TERMINAL_RESIZED)
		measure(terminal);
	return key;
}

// A line's text, and how each of its bytes looks.
struct styled_line {
	struct buffer text;
	VEC(attr_t) looks;
};

static const char *read_style(const char *code, attr_t *look)
{
	for (code += strlen("\033"); *code == '[' || *code == ';';) {
		char *end;
		long number = strtol(code + 1, &end, 10);
		*look = number == SGR_BOLD   ? *look | A_BOLD
		        : number == SGR_DIM  ? *look | A_DIM
		        : number > SGR_BLACK ? *look | (attr_t)COLOR_PAIR(number - SGR_BLACK)
		                             : A_NORMAL;
		code = end;
	}
	return code + (*code == 'm');
}

static void styled_line_init(struct styled_line *styled, const char *line)
{
	*styled = (struct styled_line){0};
	for (attr_t look = A_NORMAL; *line && *line != '\n';) {
		if (*line == '\033') {
			line = read_style(line, &look);
			continue;
		}
		buffer_putc(&styled->text, *line++);
		vec_push(&styled->looks, look);
	}
}

static void styled_line_deinit(struct styled_line *styled)
{
	buffer_deinit(&styled->text);
	vec_deinit(&styled->looks);
}

void append_unstyled(struct buffer *out, const char *line)
{
	CLEANUP(styled_line_deinit) struct styled_line styled;
	styled_line_init(&styled, line);
	buffer_puts(out, buffer_text(&styled.text));
}

static void underline(struct styled_line *styled, const char *marked)
{
	const char *text = buffer_text(&styled->text);
	size_t length = strlen(marked);
	for (const char *at = text; length && (at = strcasestr(at, marked)); at += length)
		for (size_t i = (size_t)(at - text), end = i + length;
		     i < end && i < styled->looks.count; i++)
			styled->looks.items[i] |= A_UNDERLINE | A_BOLD;
}

// Returns the columns that it takes, whether or not they were within `room`.
static size_t draw_character(const struct terminal *terminal, uint32_t character, size_t room)
{
	wchar_t wide = (wchar_t)character;
	int width = terminal->unicode || character < 0x80 ? wcwidth(wide) : -1;
	if (width >= 0) {
		if ((size_t)width <= room)
			addnwstr(&wide, 1);
		return (size_t)width;
	}
	// Draw one placeholder for each column that the renderer counted.
	AUTO_BUFFER struct buffer bytes = {0};
	utf8_append(&bytes, character);
	size_t counted = text_width(buffer_text(&bytes));
	for (size_t i = 0; i < counted && i < room; i++)
		addch('?');
	return counted;
}

void terminal_draw(const struct terminal *terminal, size_t row, const char *line, bool inverted,
                   const char *marked)
{
	terminal_draw_in(terminal, row, (struct span){0, terminal->width}, line, inverted, marked);
}

void terminal_draw_in(const struct terminal *terminal, size_t row, struct span span,
                      const char *line, bool inverted, const char *marked)
{
	CLEANUP(styled_line_deinit) struct styled_line styled;
	styled_line_init(&styled, line);
	underline(&styled, marked ? marked : "");
	attr_t ground = inverted ? A_REVERSE : A_NORMAL;
	attr_t dropped = inverted ? A_COLOR | A_DIM : terminal->color ? 0 : A_COLOR;
	attrset(A_NORMAL);
	if (mvhline((int)row, (int)span.first, ' ' | ground, (int)span.count) == ERR)
		return;
	const char *text = buffer_text(&styled.text);
	size_t end = span.skipped + span.count;
	for (size_t at = 0, column = 0; at < styled.looks.count && column < end;) {
		attrset((styled.looks.items[at] & ~dropped) | ground);
		const char *next = text + at;
		bool is_in_sight = column >= span.skipped;
		column += draw_character(terminal, utf8_next(&next, text + styled.text.size),
		                         is_in_sight ? end - column : 0);
		// The left edge may cut a wide character in half.
		if (!is_in_sight && column > span.skipped)
			addch(' ');
		at = (size_t)(next - text);
	}
}

void terminal_show(bool with_caret)
{
	curs_set(with_caret);
	refresh();
}

void terminal_forget(void)
{
	clearok(curscr, true);
}
