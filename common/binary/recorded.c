#include "common/binary/recorded.h"
#include "common/record/date.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000, CLOCK_SLACK = NANOSECONDS / 100 };

char *pd_build_id_path(const char *root, const char *folder, const struct pd_build_id *id,
		       const char *suffix)
{
	char text[PD_BUILD_ID_TEXT] = "";
	int digits = (int)strlen(pd_build_id_text(id, text));

	/* An old record pads a short id with zeros, and tools differ on which form names it. */
	for (int used = 16;; used *= 2) {
		used = used < digits ? used : digits;

		char *path = pd_format("%s%s/.build-id/%.2s/%.*s%s", root, folder, text, used - 2,
				       text + 2, suffix);

		if (used == digits ||
		    ((int)strspn(text + used, "0") == digits - used && !access(path, F_OK)))
			return path;
		free(path);
	}
}

bool pd_is_elsewhere(const struct pd_meta *meta)
{
	const char *host = pd_feature_text(meta, PD_FEATURE_HOSTNAME);
	struct utsname here;

	return *host && uname(&here) == 0 && strcmp(host, here.nodename) != 0;
}

/*
 * A record's time as nanoseconds since 1970, or 0 if the stream cannot tell.  Time 0 stands for
 * the start of the recording, which is when the recorder read both clocks.
 */
static uint64_t wall_time(const struct pd_meta *meta, uint64_t time)
{
	uint64_t epoch = pd_header_epoch(meta);
	struct pd_cursor c = pd_feature(meta, PD_FEATURE_CLOCK_DATA);

	pd_u64(&c); /* its version and clock */
	return !epoch ? 0 : time ? time + epoch : pd_u64(&c);
}

static bool is_as_mapped(int fd, const struct pd_meta *meta, const struct pd_mapped_file *m)
{
	uint32_t generation[2] = { 0 }; /* declared as a long, but written as an int */
	uint64_t mapped = wall_time(meta, m->time);
	struct stat st;

	/* An overlay file system may put its layer's number in the high bits. */
	if (fstat(fd, &st) != 0 || (m->ino && (uint32_t)m->ino != (uint32_t)st.st_ino))
		return false;
	/* perf inject --jit writes its files after the event, and calls them generation 1. */
	if (m->ino_generation == 1 && strstr(m->path, "/jitted-"))
		return true;
	if (m->ino_generation && ioctl(fd, FS_IOC_GETVERSION, generation) == 0 &&
	    generation[0] != (uint32_t)m->ino_generation)
		return false;
	return !mapped || st.st_mtim.tv_sec < 0 ||
	       (uint64_t)st.st_mtim.tv_sec * NANOSECONDS + (uint64_t)st.st_mtim.tv_nsec <=
		   mapped + CLOCK_SLACK;
}

/* Takes path over, and keeps in *found the first verdict, or a better.  True if it is the file. */
static bool try(const struct pd_search_paths *places, const struct pd_mapped_file *m, char *path,
		struct pd_lookup_result *found)
{
	struct pd_lookup_result f = { .path = path, .fd = pd_open_regular(path) };

	f.error = errno;
	f.id = f.fd < 0 ? f.id : pd_build_id_of_elf(f.fd);
	if (f.fd < 0)
		f.verdict = PD_UNREADABLE;
	else if (m->id.size)
		f.verdict = pd_build_id_equal(&f.id, &m->id) ? PD_FOUND : PD_OTHER_BUILD;
	else if (places->meta && !*places->root)
		f.verdict = pd_is_elsewhere(places->meta)	  ? PD_OTHER_HOST
			    : is_as_mapped(f.fd, places->meta, m) ? PD_FOUND
								  : PD_CHANGED;
	if (f.verdict != PD_FOUND && f.fd >= 0)
		f.fd = (close(f.fd), -1);
	if (found->path && f.fd < 0 && !(f.verdict == PD_UNREADABLE && pd_is_shortage(f.error))) {
		free(path);
		return false;
	}
	free(found->path);
	*found = f;
	return f.fd >= 0;
}

/* A live process still has its files, even in another mount namespace or when they are deleted. */
static bool try_process(const struct pd_search_paths *places, const struct pd_mapped_file *m,
			struct pd_lookup_result *f)
{
	return m->pid > 0 && !*places->root && (m->id.size || m->ino) && /* pids are reused */
	       (try(places, m, pd_format("/proc/%d/root%s", m->pid, m->path), f) ||
		try(places, m, pd_format("/proc/%d/exe", m->pid), f) ||
		try(places, m,
		    pd_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, m->pid, m->start,
			      m->start + m->size),
		    f));
}

struct pd_lookup_result pd_find_recorded(const struct pd_search_paths *places,
					 const struct pd_mapped_file *m)
{
	static const char mark[] = " (deleted)", *const cached[] = { "/elf", "/vdso", "" };
	size_t length = strlen(m->path), cut = sizeof(mark) - 1;
	bool deleted = length > cut && strcmp(m->path + length - cut, mark) == 0;
	char *path = pd_format("%s%.*s", places->root, (int)(length - deleted * cut), m->path);
	struct pd_lookup_result f = { 0 };

	if (deleted && !m->id.size) /* its inode number may have gone to its successor */
		f = (struct pd_lookup_result){ PD_DELETED, .fd = -1, .path = path };
	else if (m->path[0] != '/' && places->meta) /* a name such as [vdso] */
		f = (struct pd_lookup_result){ PD_UNREADABLE, .fd = -1, .path = path,
					       .error = ENOENT };
	else if (try(places, m, path, &f))
		return f;
	if ((m->path[0] == '/' && try_process(places, m, &f)) || !m->id.size)
		return f;
	for (size_t n = 0; places->cache && n < PD_COUNT(cached); n++)
		if (try(places, m, pd_build_id_path("", places->cache, &m->id, cached[n]), &f))
			return f;
	try(places, m, pd_build_id_path(places->root, PD_DEBUG_ROOT, &m->id, ""), &f);
	return f;
}
