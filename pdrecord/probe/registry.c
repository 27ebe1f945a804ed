/*
 * A recorder's probes are in the group pdrecord_N, and it holds a lock on byte N of uprobe_events.
 * Unlike a pid, that says in every container whether the owner lives.
 */
#include "pdrecord/probe/registry.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdrecord/system/id_set.h"
#include "pdrecord/system/tracefs.h"

#define GROUP "pdrecord_"

enum { RETRY_MS = 50, RETRIES = 1200 };

struct registry {
	int fd, parent_pipe;
	long number;
};

static bool lock(int fd, long number, short type)
{
	struct flock range = { .l_type = type, .l_start = number, .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &range) == 0;
}

static bool tell(int fd, char *command)
{
	bool done = write(fd, command, strlen(command)) >= 0;
	int error = errno;

	free(command);
	errno = error;
	return done;
}

/* The events of all recorders, as "N/EVENT".  A line of the file begins "p:GROUP/EVENT ". */
static struct names list_events(int fd)
{
	struct pd_buffer text = { 0 };
	struct names events = { 0 };
	char block[4096];

	for (ssize_t size; (size = pread(fd, block, sizeof(block), (off_t)text.size)) > 0;)
		pd_put(&text, block, (size_t)size);
	pd_put_zeros(&text, 1);
	for (char *rest = (char *)text.data, *line; (line = strsep(&rest, "\n"));) {
		if (!*line || strncmp(line + 1, ":" GROUP, strlen(":" GROUP)) != 0)
			continue;
		line += 1 + strlen(":" GROUP);
		if (line[strspn(line, "0123456789")] == '/')
			*PD_PUSH(events) = pd_format("%.*s", (int)strcspn(line, " "), line);
	}
	free(text.data);
	names_sort(&events);
	return events;
}

/* Remove our events and those of the dead.  False if one of ours is still in use. */
static bool sweep(const struct registry *r)
{
	struct names events = list_events(r->fd);
	bool done = true;

	for (size_t i = 0; i < events.count; i++) {
		long number = strtol(events.items[i], NULL, 10);

		if (!lock(r->fd, number, F_WRLCK))
			continue;
		if (!tell(r->fd, pd_format("-:" GROUP "%s\n", events.items[i])))
			done &= number != r->number || errno != EBUSY;
		if (number != r->number)
			lock(r->fd, number, F_UNLCK);
	}
	names_free(&events);
	return done;
}

/* It keeps no other descriptor, or a reader of our output would wait for it. */
static _Noreturn void run_cleanup_process(struct registry r, int parent_pipe)
{
	struct id_set open = { 0 };
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "pd-janitor");
	id_set_add_folder(&open, "/proc/self/fd");
	for (size_t i = 0; i < open.count; i++)
		if (open.items[i] != r.fd && open.items[i] != parent_pipe)
			close(open.items[i]);
	close(r.parent_pipe);
	if (chdir("/") == 0 && read(parent_pipe, &byte, 1) == 1) /* we have done it ourselves */
		_exit(EXIT_SUCCESS);
	for (int n = 0; n < RETRIES && !sweep(&r); n++)
		poll(NULL, 0, RETRY_MS);
	_exit(EXIT_SUCCESS);
}

/* It is no child of ours, and has left our session by the time that this returns. */
static void start_janitor(struct registry *r)
{
	int ends[2], status = 0;
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;

	if (pid < 0)
		pd_fail_errno("cannot start the process that removes probes");
	r->parent_pipe = ends[1];
	if (pid == 0) {
		setsid();
		pid = fork();
		if (pid == 0)
			run_cleanup_process(*r, ends[0]);
		_exit(pid < 0);
	}
	close(ends[0]);
	waitpid(pid, &status, 0);
	if (status)
		pd_fail("cannot start the process that removes probes");
}

struct registry *registry_open(void)
{
	char *problem = tracefs_problem(), *path = tracefs_path("uprobe_events");
	struct registry *r = pd_alloc(1, sizeof(*r));

	r->fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC); /* O_TRUNC would remove everyone's */
	if (r->fd < 0 && errno == ENOENT && !problem)
		pd_fail("this kernel has no probes: it was built without CONFIG_UPROBE_EVENTS");
	if (r->fd < 0)
		pd_fail("probes need root, or CAP_PERFMON and the right to write %s: %s", path,
			problem && errno == ENOENT ? "tracefs is not mounted" : strerror(errno));
	for (r->number = getpid(); !lock(r->fd, r->number, F_WRLCK); r->number++)
		if (errno != EAGAIN && errno != EACCES)
			pd_fail_errno("cannot lock %s", path);
	free(problem);
	free(path);
	sweep(r);
	start_janitor(r);
	return r;
}

/* By its descriptor, it is the file that was read, wherever that is and whatever its name. */
void registry_add(struct registry *r, const char *event, const struct probe *probe)
{
	const struct binary *b = probe->binary;
	uint64_t counter = probe->semaphore ? binary_offset(b, probe->semaphore, PF_W) : 0;
	char *semaphore = counter ? pd_format("(%#" PRIx64 ")", counter) : pd_strdup("");

	if (probe->semaphore && !counter)
		pd_fail("%s: a probe's semaphore is not in the file's data", b->path);
	if (!tell(r->fd, pd_format("p:" GROUP "%ld/%s /proc/self/fd/%d:%#" PRIx64 "%s %s\n",
				   r->number, event, b->fd, binary_offset(b, probe->address, PF_X),
				   semaphore, probe->fields)))
		pd_fail_errno("the kernel refuses a probe at %#" PRIx64 " in %s%s", probe->address,
			      b->path, counter ? " (its semaphore takes Linux 4.20)" : "");
	free(semaphore);
}

char *registry_tracepoint(const struct registry *r, const char *event)
{
	return pd_format(GROUP "%ld:%s", r->number, event);
}

void registry_close(struct registry *r)
{
	if (!r)
		return;
	if (sweep(r))
		send(r->parent_pipe, "", 1, MSG_NOSIGNAL);
	close(r->parent_pipe);
	close(r->fd);
	free(r);
}
