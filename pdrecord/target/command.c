#include "pdrecord/target/command.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdrecord/system/id_set.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };
enum { GRACE_MS = 1000, KILL_MS = 5000, GRACE_STEP_MS = 5 };

static _Noreturn void become(char *const argv[], bool divert, int channel)
{
	char go;

	if (divert && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		close(STDOUT_FILENO);
	if (read(channel, &go, 1) == 1) {
		execvp(argv[0], argv);

		int error = errno;
		send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(EXIT_CANNOT_RUN);
}

struct command command_prepare(char *const argv[], bool divert, sigset_t ignored)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		pd_fail_errno("cannot start %s", argv[0]);

	pid_t pid = fork();
	if (pid < 0)
		pd_fail_errno("cannot start %s", argv[0]);
	if (pid == 0) {
		close(ends[0]);
		signals_release(&ignored);
		become(argv, divert, ends[1]);
	}
	close(ends[1]);
	return (struct command){ .name = argv[0],
				 .pid = pid,
				 .channel = ends[0],
				 .diverted = divert,
				 .ignored = ignored };
}

static bool reap(struct command *command, int flags)
{
	int status;

	if (!command->ended && waitpid(command->pid, &status, flags) > 0) {
		command->ended = true;
		command->status =
		    WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNALLED + WTERMSIG(status);
	}
	return command->ended;
}

bool command_start(struct command *command)
{
	int error = 0;

	send(command->channel, "", 1, MSG_NOSIGNAL);
	if (read(command->channel, &error, sizeof(error)) == sizeof(error)) {
		reap(command, 0);
		pd_error("cannot run %s: %s", command->name, strerror(error));
		command->ended = true;
		command->status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	close(command->channel);
	return !error;
}

bool command_has_ended(struct command *command)
{
	return reap(command, WNOHANG);
}

static bool await_end(struct command *command, int milliseconds)
{
	for (; milliseconds > 0 && !command_has_ended(command); milliseconds -= GRACE_STEP_MS)
		poll(NULL, 0, GRACE_STEP_MS);
	return command_has_ended(command);
}

/* Add our children, which by now are the orphans that the command has left. */
static void list_children(struct id_set *children)
{
	char *path = pd_format("/proc/self/task/%d/children", getpid());

	id_set_add_listed(children, path);
	free(path);
}

/* Each that ends may leave us more. */
static void end_orphans(void)
{
	struct id_set told = { 0 };

	for (int waited = 0; waited < 2 * KILL_MS; waited += GRACE_STEP_MS) {
		struct id_set left = { 0 };

		while (waitpid(-1, NULL, WNOHANG) > 0)
			continue;
		list_children(&left);
		for (size_t i = 0; i < left.count; i++)
			if (waited >= KILL_MS || !id_set_has(&told, left.items[i]))
				kill(left.items[i], waited >= KILL_MS ? SIGKILL : SIGTERM);
		id_set_add_all(&told, &left);
		free(left.items);
		if (!left.count)
			break;
		poll(NULL, 0, GRACE_STEP_MS);
	}
	free(told.items);
}

int command_finish(struct command *command, struct stop_request stop)
{
	if (command_has_ended(command))
		return command->status;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (!stop.from_terminal) /* which signals the command as well */
		kill(command->pid, stop.signal && stop.signal != SIGPIPE ? stop.signal : SIGTERM);
	if (!await_end(command, GRACE_MS))
		kill(command->pid, SIGTERM);
	if (!await_end(command, KILL_MS))
		kill(command->pid, SIGKILL);
	reap(command, 0);
	end_orphans();
	return command->status;
}
