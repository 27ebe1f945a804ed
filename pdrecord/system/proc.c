#include "pdrecord/system/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pdrecord/system/id_set.h"

int proc_open(int32_t pid, int32_t tid, const char *name)
{
	char path[64];

	if (tid)
		snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	else
		snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static size_t read_text(int fd, char *text, size_t room)
{
	ssize_t got = fd < 0 ? -1 : pread(fd, text, room - 1, 0);
	size_t size = got > 0 ? (size_t)got : 0;

	text[size] = '\0';
	return size;
}

size_t proc_read(int32_t pid, int32_t tid, const char *name, char *text, size_t room)
{
	int fd = proc_open(pid, tid, name);
	size_t size = read_text(fd, text, room);
	int error = errno;

	if (fd >= 0)
		close(fd);
	errno = error;
	return size;
}

/* The line of groups has no bound, so the file is read by lines. */
static int64_t status_number(int32_t tid, const char *key, bool last)
{
	int fd = proc_open(tid, 0, "status");
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char line[256];
	int64_t value = -1;

	while (file && value < 0 && fgets(line, sizeof(line), file))
		if (strncmp(line, key, strlen(key)) == 0 && strchr(line, '\t'))
			value = strtoll(last ? strrchr(line, '\t') : strchr(line, '\t'), NULL, 10);
	if (file)
		fclose(file);
	return value;
}

int64_t proc_status(int32_t tid, const char *key)
{
	return status_number(tid, key, false);
}

int64_t proc_status_last(int32_t tid, const char *key)
{
	return status_number(tid, key, true);
}

bool proc_thread_lives(int32_t tid)
{
	char state = proc_stat_of(tid, tid).state;

	return state && state != 'Z' && state != 'X';
}

int32_t proc_live_thread(int32_t tid)
{
	struct id_set threads = { 0 };

	if (proc_thread_lives(tid))
		return tid;
	id_set_add_threads(&threads, tid);
	for (size_t i = 0; i < threads.count && !proc_thread_lives(tid); i++)
		tid = threads.items[i];
	free(threads.items);
	return tid;
}

/* The file begins "TID (COMM) STATE", and COMM may hold any byte. */
struct proc_stat proc_stat_read(int fd)
{
	struct proc_stat stat = { 0 };
	char text[1024];

	read_text(fd, text, sizeof(text));

	char *left = strchr(text, '('), *rest = strrchr(text, ')');

	if (!left || !rest || strlen(rest) < 4)
		return stat;
	*rest = '\0';
	strlcpy(stat.comm, left + 1, sizeof(stat.comm));
	stat.state = rest[2];
	rest += 3;
	for (size_t field = PROC_PARENT; field < PROC_FIELDS; field++)
		stat.fields[field] = strtoull(rest, &rest, 10);
	return stat;
}

struct proc_stat proc_stat_of(int32_t pid, int32_t tid)
{
	int fd = proc_open(pid, tid, "stat");
	struct proc_stat stat = proc_stat_read(fd);

	if (fd >= 0)
		close(fd);
	return stat;
}

bool proc_has_own_pids(void)
{
	const ino_t outermost = 0xeffffffc;
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != outermost;
}
