#include "common/base/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/message.h"

int pd_child_start(const char *const argv[], const int fds[3], pid_t *pid)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fds[fd] >= 0)
			posix_spawn_file_actions_adddup2(&actions, fds[fd], fd);
	/* These come last, since one of the descriptors above may itself be 0, 1 or 2. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fds[fd] == PD_CHILD_NULL)
			posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);

	int error = posix_spawnp(pid, argv[0], &actions, NULL, (char *const *)argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	return error;
}

struct pd_child_result pd_child_run(const char *const argv[], bool show_stderr)
{
	struct pd_buffer text = { 0 };
	char block[4096];
	int ends[2], status = 0; /* waitpid() leaves it at 0 if SIGCHLD is ignored */
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) != 0)
		pd_fail_errno("cannot run %s", argv[0]);

	const int fds[] = { PD_CHILD_NULL, ends[1],
			    show_stderr ? PD_CHILD_INHERIT : PD_CHILD_NULL };
	int error = pd_child_start(argv, fds, &pid);

	close(ends[1]);
	for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(ends[0], block, sizeof(block)))) > 0;)
		pd_put(&text, block, (size_t)size);
	close(ends[0]);
	while (!error && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	if (error || status) {
		free(text.data);
		return (struct pd_child_result){ .error = error };
	}
	pd_put_zeros(&text, 1);
	return (struct pd_child_result){ .output = (char *)text.data, .size = text.size - 1 };
}
