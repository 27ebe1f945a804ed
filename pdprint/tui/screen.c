#include "pdprint/tui/screen.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "common/base/message.h"

enum { ESCAPE_DELAY_MS = 50 };

/* There is one terminal, and the handlers of signals and of exit(3) take no argument. */
static struct {
	FILE *tty; /* NULL when it is not open */
	int fd;
	SCREEN *curses;
	bool colour;
	struct termios modes; /* as they were */
	char restore[256];    /* resets the terminal in a signal handler, where curses is unsafe */
} session;		      /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */

static void die_tidily(int number)
{
	if (session.tty) {
		(void)!write(session.fd, session.restore, strlen(session.restore));
		tcsetattr(session.fd, TCSANOW, &session.modes);
	}
	raise(number);
}

static void guard(void)
{
	static const int signals[] = { SIGHUP,	SIGINT, SIGQUIT, SIGTERM, SIGPIPE,
				       SIGABRT, SIGBUS, SIGSEGV, SIGFPE };
	static const char *const undo[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	const struct sigaction once = { .sa_handler = die_tidily, .sa_flags = (int)SA_RESETHAND };

	for (size_t n = 0; n < PD_COUNT(undo); n++) {
		const char *sequence = tigetstr(undo[n]);

		strlcat(session.restore, sequence ? sequence : "", sizeof(session.restore));
	}
	for (size_t n = 0; n < PD_COUNT(signals); n++)
		sigaction(signals[n], &once, NULL);
	atexit(screen_close);
}

void screen_open(bool colour)
{
	FILE *tty = fopen("/dev/tty", "r+e");

	if (!tty || tcgetattr(fileno(tty), &session.modes) != 0)
		pd_fail("--tui needs a terminal; without it, pdprint prints a table");
	session.curses = newterm(NULL, tty, tty);
	if (!session.curses)
		pd_fail(
		    "--tui: the terminal type '%s' is unknown; set TERM, or install its terminfo",
		    getenv("TERM") ? getenv("TERM") : "");
	session.fd = fileno(tty);
	session.tty = tty;
	guard();
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	session.colour =
	    colour && has_colors() && start_color() == OK && use_default_colors() == OK;
	if (session.colour) {
		init_pair(HEAT_WARM, COLOR_GREEN, -1);
		init_pair(HEAT_HOT, COLOR_RED, -1);
	}
}

void screen_close(void)
{
	FILE *tty = session.tty;

	if (!tty)
		return;
	endwin();
	session.tty = NULL;
	delscreen(session.curses);
	fclose(tty);
}

size_t screen_width(void)
{
	return (size_t)COLS;
}

size_t screen_height(void)
{
	return (size_t)LINES;
}

void screen_put(size_t line, enum style style, enum heat heat, const struct pd_buffer *text)
{
	static const attr_t attributes[] = { [STYLE_HEADING] = A_BOLD,
					     [STYLE_BAR] = A_REVERSE,
					     [STYLE_SELECTED] = A_REVERSE | A_BOLD };
	short pair = (short)(session.colour && style == STYLE_PLAIN ? heat : HEAT_NONE);

	if (move((int)line, 0) == ERR)
		return;
	clrtoeol();
	if (text->size)
		addnstr((const char *)text->data, (int)text->size);
	mvchgat((int)line, 0, -1, attributes[style], pair, NULL);
}

uint32_t screen_read_key(void)
{
	wint_t code;

	errno = 0;

	int kind = get_wch(&code);

	if (kind == ERR)
		return errno == EINTR || errno == EILSEQ ? PRESS_SPECIAL : PRESS_HANGUP;
	if (kind != KEY_CODE_YES)
		return code == 0x7f || code == '\b' ? PRESS_BACKSPACE : code;
	return code == KEY_ENTER ? PRESS_ENTER : PRESS_SPECIAL + code;
}

bool screen_has_key(int milliseconds)
{
	struct pollfd tty = { .fd = session.fd, .events = POLLIN };

	timeout(milliseconds);

	int key = getch();

	timeout(-1);
	if (key != ERR)
		ungetch(key);
	return key != ERR || (poll(&tty, 1, 0) > 0 && tty.revents & (POLLHUP | POLLERR));
}
