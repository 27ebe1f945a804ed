#include "pdinject/build_id/local.h"

#include <errno.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/message.h"

#define CHANGED "it has changed since it was mapped"
#define DELETED " (deleted)"

enum { NANOSECONDS = 1000000000, CLOCK_SLACK = NANOSECONDS / 100 };

void local_init(struct local *local)
{
	*local = (struct local){ .kernel = pd_build_id_of_notes("/sys/kernel/notes") };
	if (uname(&local->names) != 0)
		pd_fail_errno("uname");
}

void local_compare_kernel(struct local *local, const struct pd_build_id *recorded)
{
	local->other_kernel |= local->kernel.size && !pd_build_id_equal(&local->kernel, recorded);
}

static bool differs(const struct pd_meta *meta, enum pd_feature_id feature, const char *ours)
{
	const char *theirs = pd_feature_text(meta, feature);

	return *theirs && strcmp(theirs, ours) != 0;
}

const char *local_difference(const struct local *local, const struct pd_meta *meta)
{
	if (differs(meta, PD_FEATURE_HOSTNAME, local->names.nodename))
		return "host name";
	if (differs(meta, PD_FEATURE_OSRELEASE, local->names.release))
		return "kernel release";
	if (differs(meta, PD_FEATURE_ARCH, local->names.machine))
		return "architecture";
	if (meta->foreign_payloads)
		return "byte order";
	return local->other_kernel ? "kernel build-id" : NULL;
}

/*
 * A record's time as nanoseconds since 1970, or 0 if the stream cannot tell.  Time 0 stands for
 * the start of the recording, which is when the recorder read both clocks.
 */
static uint64_t wall_time(const struct pd_meta *meta, uint64_t time)
{
	if (!meta->events.count || !meta->events.items[0]->attr.use_clockid)
		return 0;

	int32_t clock = meta->events.items[0]->attr.clockid;
	if (clock == CLOCK_REALTIME && time)
		return time;

	struct pd_cursor c = pd_feature(meta, PD_FEATURE_CLOCK_DATA);
	uint32_t version = pd_u32(&c), reference_clock = pd_u32(&c);
	uint64_t wall = pd_u64(&c), reference = pd_u64(&c);
	if (c.overrun || version != 1 || reference_clock != (uint32_t)clock || !wall)
		return 0;
	return time ? wall + (time - reference) : wall;
}

static bool is_as_mapped(int fd, const struct pd_meta *meta, const struct binary *binary)
{
	struct stat st;
	union {
		uint32_t value; /* what file systems write */
		long declared;
	} generation = { .declared = 0 };

	/* An overlay file system may put its layer's number in the high bits. */
	if (fstat(fd, &st) != 0 || (binary->ino && (uint32_t)binary->ino != (uint32_t)st.st_ino))
		return false;
	if (binary->ino_generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	    generation.value != (uint32_t)binary->ino_generation)
		return false;

	uint64_t mapped = wall_time(meta, binary->time);
	return !mapped || st.st_mtim.tv_sec < 0 ||
	       (uint64_t)st.st_mtim.tv_sec * NANOSECONDS + (uint64_t)st.st_mtim.tv_nsec <=
		   mapped + CLOCK_SLACK;
}

static struct finding find_at(const char *path, const struct pd_meta *meta,
			      const struct binary *binary)
{
	struct finding found = { 0 };
	int fd = pd_open_regular(path);

	if (fd < 0)
		return (struct finding){ .problem = errno == EINVAL ? "it is not a regular file"
								    : strerror(errno) };
	if (is_as_mapped(fd, meta, binary))
		found.id = pd_build_id_of_elf(fd);
	else
		found.problem = CHANGED;
	close(fd);
	return found;
}

static struct finding find_file(const struct pd_meta *meta, const struct binary *binary)
{
	size_t length = strlen(binary->path);

	if (binary->path[0] != '/' || strncmp(binary->path, "/memfd:", strlen("/memfd:")) == 0)
		return (struct finding){ 0 };
	if (length > strlen(DELETED) &&
	    strcmp(binary->path + length - strlen(DELETED), DELETED) == 0)
		return (struct finding){ .problem = "it has been deleted or replaced" };

	struct finding found = find_at(binary->path, meta, binary);
	if (!found.problem || !binary->ino || binary->pid <= 0)
		return found;

	/* The path may belong to a container.  The inode guards against a reused pid. */
	char *inside = pd_format("/proc/%d/root%s", binary->pid, binary->path);
	struct finding other = find_at(inside, meta, binary);
	free(inside);
	return other.id.size ? other : found;
}

/* The loaded module's own id is better than its file's, which may be newer or compressed. */
static struct finding find_module(const struct pd_meta *meta, const struct binary *binary)
{
	const char *slash = strrchr(binary->path, '/');
	char *name = pd_strdup(slash ? slash + 1 : binary->path + (binary->path[0] == '['));

	name[strcspn(name, ".]")] = '\0';
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';

	char *notes = pd_format("/sys/module/%s/notes/.note.gnu.build-id", name);
	struct finding found = { .id = pd_build_id_of_notes(notes) };
	free(notes);
	free(name);
	return found.id.size ? found : find_file(meta, binary);
}

static struct finding find_vdso(void)
{
	struct finding found = { 0 };
	int fd = pd_open_vdso();

	if (fd >= 0) {
		found.id = pd_build_id_of_elf(fd);
		close(fd);
	}
	return found;
}

struct finding local_find(const struct local *local, const struct pd_meta *meta,
			  const struct binary *binary)
{
	struct finding found = { 0 };

	if (binary->ambiguous)
		return (struct finding){ .problem = "the name stands for more than one binary" };
	switch (binary->kind) {
	case BINARY_FILE:
		found = find_file(meta, binary);
		break;
	case BINARY_VDSO:
		found = find_vdso();
		break;
	case BINARY_KERNEL:
		found.id = local->kernel;
		break;
	case BINARY_MODULE:
		found = find_module(meta, binary);
		break;
	}
	if (found.id.size && binary->carried.size &&
	    !pd_build_id_equal(&found.id, &binary->carried))
		return (struct finding){ .problem = CHANGED };
	return found;
}
