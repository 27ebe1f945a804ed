#include "pdrecord/target/control_fd.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/cli/options.h"

enum { ARGUMENT_WAIT = 50 * PD_MILLISECOND }; /* for a command that is whole, yet may go on */

static const char *const words[] = { "enable", "disable", "snapshot", "stop", "ping", "evlist" };

/* Holding both ends, we neither wait for the program nor see it come and go. */
static int open_fifo(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode))
		pd_fail("--control: %s is not a FIFO; make one with mkfifo", path);

	int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		pd_fail_errno("--control: cannot open %s, which mkfifo makes", path);
	return fd;
}

static int open_number(const char *text)
{
	int fd = (int)pd_parse_number("--control fd:", text, 0, INT32_MAX);

	if (fcntl(fd, F_GETFD) < 0)
		pd_fail("--control: descriptor %d is not open", fd);
	return fd;
}

struct control_fd control_fd_open(const char *text)
{
	struct control_fd c = { .in = -1, .ack = -1 };

	if (!text)
		return c;

	char *copy = pd_strdup(text), *rest = copy;
	const char *kind = strsep(&rest, ":"), *in = strsep(&rest, ",");
	int (*opener)(const char *) = strcmp(kind, "fifo") == 0 ? open_fifo
				      : strcmp(kind, "fd") == 0 ? open_number
								: NULL;

	if (opener && in && *in) {
		c.in = opener(in);
		c.ack = rest && *rest ? opener(rest) : -1;
	}
	free(copy);
	if (c.in < 0)
		pd_misuse("--control %s: expected fifo:CONTROL[,ACK] or fd:CONTROL[,ACK]", text);
	return c;
}

static bool is_ready(int fd, short what)
{
	return poll(&(struct pollfd){ .fd = fd, .events = what }, 1, 0) > 0;
}

static struct control_command parse(const char *line)
{
	size_t length = strcspn(line, " "), kind = 0;

	while (kind < CONTROL_UNKNOWN &&
	       (strlen(words[kind]) != length || strncmp(line, words[kind], length) != 0))
		kind++;
	if (kind == CONTROL_UNKNOWN)
		pd_warn("--control: '%s' is no command; they are enable, disable, snapshot, stop, "
			"ping and evlist",
			line);
	return (struct control_command){ (enum control_verb)kind,
					 line + length + strspn(line + length, " ") };
}

static bool is_start_of(const char *text, const char *whole)
{
	return strlen(text) < strlen(whole) && strncmp(text, whole, strlen(text)) == 0;
}

/*
 * How long to wait for more of a line that has no end yet: PD_NEVER if it is only half a command.
 */
static uint64_t timeout_for(const char *line, const struct names *names)
{
	const char *space = strchr(line, ' ');
	bool is_half = false;

	for (size_t i = 0; !space && i < PD_COUNT(words); i++)
		is_half |= is_start_of(line, words[i]);
	for (size_t i = 0; space && i < names->count; i++) {
		if (strcmp(space + 1, names->items[i]) == 0)
			return ARGUMENT_WAIT;
		is_half |= is_start_of(space + 1, names->items[i]);
	}
	return is_half ? PD_NEVER : ARGUMENT_WAIT;
}

/* True at the end of a line, which is a newline or a NUL.  Programs send none, either or both. */
static bool read_line(struct control_fd *c, const struct names *names)
{
	for (char byte; is_ready(c->in, POLLIN);) {
		ssize_t got = read(c->in, &byte, 1);

		if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
			c->in = -1;
		if (got <= 0 || ((!byte || byte == '\n') && c->size))
			return got > 0 || c->in < 0;
		if (!byte || byte == '\n' || byte == '\r' || c->size == sizeof(c->line) - 1)
			continue;
		c->line[c->size++] = byte;
		c->line[c->size] = '\0';

		uint64_t timeout = timeout_for(c->line, names);

		c->due = timeout == PD_NEVER ? 0 : pd_clock_now() + timeout;
	}
	return c->due && pd_clock_now() >= c->due;
}

bool control_fd_next(struct control_fd *c, const struct names *names,
		     struct control_command *command)
{
	if (!read_line(c, names) || !c->size)
		return false;
	c->size = c->due = 0;
	*command = parse(c->line);
	return true;
}

void control_fd_acknowledge(const struct control_fd *c)
{
	static const char answer[] = "ack\n"; /* perf sends the NUL too */

	if (c->ack >= 0 &&
	    (!is_ready(c->ack, POLLOUT) || write(c->ack, answer, sizeof(answer)) < 0))
		pd_note("--control: nobody reads the acknowledgements");
}
