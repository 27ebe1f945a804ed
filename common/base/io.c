#include "common/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/message.h"

static bool has_failed(const struct pd_output *out)
{
	return out->error && *out->error;
}

static void fail(const struct pd_output *out, const char *action)
{
	if (!out->error)
		pd_fail_errno("cannot %s %s", action, out->name);
	if (!*out->error)
		*out->error = errno;
}

void pd_output_write(struct pd_output *out, const void *data, size_t size)
{
	for (const char *p = data; size && !has_failed(out);) {
		ssize_t written = write(out->fd, p, size);

		if (written >= 0) {
			p += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = out->fd, .events = POLLOUT }, 1, -1);
		} else if (errno == EPIPE && !out->error) {
			exit(EXIT_FAILURE); /* as quiet as the SIGPIPE that someone ignored */
		} else if (errno != EINTR) {
			fail(out, "write to");
		}
	}
}

void pd_write_all(int fd, const void *data, size_t size, const char *name)
{
	pd_output_write(&(struct pd_output){ .name = name, .fd = fd }, data, size);
}

int pd_temp_file(void)
{
	const char *folder = getenv("TMPDIR");

	folder = folder && *folder ? folder : "/tmp";

	char *path = pd_format("%s/pd-XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		pd_fail_errno("cannot make a temporary file in %s (TMPDIR names another place)",
			      folder);
	unlink(path);
	free(path);
	return fd;
}

void pd_pipe_grow(int fd)
{
	for (int size = 1 << 20; size > 1 << 16; size /= 2)
		if (fcntl(fd, F_SETPIPE_SZ, size) >= 0 || errno != EPERM)
			return;
}

/* The file to remove at an exit before its commit. */
static const char *unfinished; /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */

__attribute__((destructor)) static void remove_unfinished(void)
{
	if (unfinished)
		unlink(unfinished);
}

void pd_ignore_signal(int number)
{
	(void)number;
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* A name beside path that no glob matches. */
static char *hidden_path(const char *path)
{
	return pd_format("%.*s.pd-%08x", (int)(base_name(path) - path), path, arc4random());
}

/*
 * An unnamed file vanishes even on SIGKILL, but it takes /proc and a hard link to be given a name.
 * Numbered files are kept for long, often on a file system that has no links, so they do without.
 */
static void create_beside(struct pd_output *out, mode_t mode)
{
	char *copy = pd_strdup(out->path);

	if (!out->is_numbered && access("/proc/self/fd", F_OK) == 0)
		out->fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	free(copy);
	if (out->fd >= 0)
		return;

	char *hidden = hidden_path(out->path);

	out->fd = open(hidden, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	if (out->fd >= 0) {
		unfinished = out->temporary = hidden;
		return;
	}
	free(hidden);
	free(out->path);
	out->path = NULL;
	fail(out, "create");
}

struct pd_output pd_output_create(struct pd_output out, mode_t mode)
{
	const char *path = out.name;
	struct stat st;

	signal(SIGXFSZ,
	       pd_ignore_signal); /* a size limit is then a failed write, with its message */
	out.fd = -1;
	if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return (struct pd_output){ "stdout", out.error, .fd = STDOUT_FILENO };

	bool exists = stat(path, &st) == 0;

	if (exists && !S_ISREG(st.st_mode)) {
		out.fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
		if (out.fd < 0)
			fail(&out, "write to");
		return out;
	}
	out.path = exists ? realpath(path, NULL) : NULL; /* replace a link's target, not the link */
	out.path = out.path ? out.path : pd_strdup(path);
	create_beside(&out, mode);
	if (exists && fchmod(out.fd, st.st_mode & 0777) != 0)
		pd_note("%s: cannot keep the old file's permissions", path);
	return out;
}

struct pd_output pd_output_open(const char *path, mode_t mode)
{
	return pd_output_create((struct pd_output){ .name = path }, mode);
}

/* Where the file system lacks RENAME_NOREPLACE, as NFS does, an empty file claims the name. */
static int rename_if_free(const char *from, const char *to)
{
	int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);

	if (result == 0 || (errno != EINVAL && errno != ENOSYS))
		return result;

	int claim = open(to, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);

	if (claim < 0)
		return -1;
	close(claim);
	return rename(from, to);
}

/* Give the file another name, which this takes over, unless that is in use.  False, with errno. */
static bool take_name(struct pd_output *out, char *name)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", out->fd);
	if (out->temporary ? rename_if_free(out->temporary, name)
			   : linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW)) {
		int error = errno;

		free(name);
		errno = error;
		return false;
	}
	free(out->temporary);
	out->temporary = name;
	unfinished = out->is_partial ? NULL : name;
	return true;
}

void pd_output_keep_partial(struct pd_output *out)
{
	if (!out->path)
		return;
	out->is_partial = true;

	bool named = take_name(out, pd_format("%s.partial", out->path));

	for (unsigned n = 2; !named && errno == EEXIST; n++)
		named = take_name(out, pd_format("%s.partial.%u", out->path, n));
	out->is_partial = named;
	if (!named)
		pd_say(0, errno, "cannot create %s.partial, so a kill would leave nothing",
		       out->path);
}

void pd_make_folders(char *path, mode_t mode)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(path, mode);
	}
}

char *pd_dated_path(const char *pattern, time_t date)
{
	char path[PATH_MAX] = "";
	struct tm parts = { 0 };

	tzset(); /* the zone may have changed */
	localtime_r(&date, &parts);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	if (!strftime(path, sizeof(path), pattern, &parts))
		pd_misuse("%s: that makes no path of 1 to %d bytes", pattern, PATH_MAX - 1);
#pragma GCC diagnostic pop
	pd_make_folders(path, 0777);
	return pd_strdup(path);
}

static bool take_free_name(struct pd_output *out)
{
	const char *path = out->path, *name = base_name(path);
	const char *dot = *name ? strrchr(name + 1, '.') : NULL;
	bool named = take_name(out, pd_strdup(path));

	dot = dot ? dot : name + strlen(name);
	for (unsigned n = 2; !named && errno == EEXIST; n++)
		named = take_name(out, pd_format("%.*s.%u%s", (int)(dot - path), path, n, dot));
	return named;
}

void pd_output_commit(struct pd_output *out)
{
	if (!has_failed(out) && out->path && !out->temporary &&
	    !take_name(out, hidden_path(out->path)))
		fail(out, "create");
	if (out->fd >= 0 && out->fd != STDOUT_FILENO && close(out->fd) != 0)
		fail(out, "write to");
	out->fd = -1;
	if (!has_failed(out) && out->path &&
	    !(out->is_numbered ? take_free_name(out) : rename(out->temporary, out->path) == 0))
		fail(out, "create");
	if (!has_failed(out) || out->is_partial) {
		unfinished = NULL;
		free(out->temporary);
		out->temporary = NULL;
	}
	pd_output_discard(out);
}

void pd_output_discard(struct pd_output *out)
{
	if (out->fd >= 0 && out->fd != STDOUT_FILENO)
		close(out->fd);
	if (out->temporary) {
		unlink(out->temporary);
		unfinished = NULL;
	}
	free(out->path);
	free(out->temporary);
	*out = (struct pd_output){ .fd = -1 };
}
