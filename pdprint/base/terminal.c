#include "pdprint/base/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/child.h"

static bool is_dumb(void)
{
	const char *term = getenv("TERM");

	return !term || !*term || strcmp(term, "dumb") == 0;
}

bool colour_is_wanted(enum colour_choice choice, bool suitable)
{
	const char *no_colour = getenv("NO_COLOR");

	return choice == COLOUR_ALWAYS ||
	       (choice == COLOUR_AUTO && suitable && !(no_colour && *no_colour));
}

struct terminal terminal_of(int fd, enum colour_choice choice)
{
	struct terminal t = { .present = isatty(fd) };
	struct winsize size;

	if (t.present && ioctl(fd, TIOCGWINSZ, &size) == 0) {
		t.width = size.ws_col;
		t.height = size.ws_row;
	}
	t.addressable = t.present && !is_dumb();
	t.colour = colour_is_wanted(choice, t.addressable);
	return t;
}

static void wait_for_pager(void)
{
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	while (wait(NULL) > 0)
		continue;
}

/* Wait for the pager first, or it would share the terminal with the shell. */
static void die_after_pager(int signal_number)
{
	wait_for_pager();
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

static bool spawn_pager(const char *command, int input)
{
	const char *const shell[] = { "sh", "-c", command, NULL };
	const char *const less[] = { "less", NULL };
	const int fds[] = { input, PD_CHILD_INHERIT, PD_CHILD_INHERIT };
	pid_t pid;

	setenv("LESS", "FRX", 0); /* leave at once if it all fits, and show colour */
	return pd_child_start(command ? shell : less, fds, &pid) == 0;
}

void pager_start(void)
{
	const char *command = getenv("PD_PAGER") ? getenv("PD_PAGER") : getenv("PAGER");
	int ends[2];

	if (command ? !*command || strcmp(command, "cat") == 0 : is_dumb())
		return;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	if (spawn_pager(command, ends[0])) {
		dup2(ends[1], STDOUT_FILENO);
		if (isatty(STDERR_FILENO))
			dup2(ends[1], STDERR_FILENO);
		atexit(wait_for_pager);
		signal(SIGINT, die_after_pager);
	}
	close(ends[0]);
	close(ends[1]);
}
