#include "pdinject/build_id/finder.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/message.h"
#include "common/binary/recorded.h"

#define CHANGED "it has changed since it was mapped"

void finder_init(struct finder *finder)
{
	*finder = (struct finder){ 0 };
	if (uname(&finder->names) != 0)
		pd_fail_errno("uname");
}

void finder_compare_kernel(struct finder *finder, const struct pd_meta *meta,
			   const struct pd_build_id *recorded)
{
	finder->other_kernel |= pd_compare_kernel(meta, recorded) == PD_DIFFERS;
}

static bool differs(const struct pd_meta *meta, enum pd_feature_id feature, const char *ours)
{
	const char *theirs = pd_feature_text(meta, feature);

	return *theirs && strcmp(theirs, ours) != 0;
}

const char *finder_difference(const struct finder *finder, const struct pd_meta *meta)
{
	if (pd_is_elsewhere(meta))
		return "host name";
	if (differs(meta, PD_FEATURE_OSRELEASE, finder->names.release))
		return "kernel release";
	if (differs(meta, PD_FEATURE_ARCH, finder->names.machine))
		return "architecture";
	if (meta->foreign_payloads)
		return "byte order";
	return finder->other_kernel ? "kernel build-id" : NULL;
}

static struct found_id find_file(const struct pd_meta *meta, const struct binary *binary)
{
	if (binary->path[0] != '/' || strncmp(binary->path, "/memfd:", strlen("/memfd:")) == 0)
		return (struct found_id){ 0 };

	struct pd_lookup_result found =
	    pd_find_recorded(&(struct pd_search_paths){ .meta = meta, .root = "" },
			     &(struct pd_mapped_file){ .path = binary->path,
						       .pid = binary->pid,
						       .ino = binary->ino,
						       .ino_generation = binary->ino_generation,
						       .time = binary->time });

	free(found.path);
	if (found.verdict == PD_FOUND) {
		close(found.fd);
		return (struct found_id){ .id = found.id };
	}
	if (found.verdict == PD_UNREADABLE)
		return (struct found_id){ .problem = found.error == EINVAL
							 ? "it is not a regular file"
							 : strerror(found.error) };
	return (struct found_id){ .problem = found.verdict == PD_DELETED
						 ? "it has been deleted or replaced"
						 : CHANGED };
}

/* The loaded module's own id is better than its file's, which may be newer or compressed. */
static struct found_id find_module(const struct pd_meta *meta, const struct binary *binary)
{
	const char *bare = binary->path + (binary->path[0] == '[');
	char *name = pd_module_name(binary->path);

	name = name ? name : pd_format("%.*s", (int)strcspn(bare, "/]"), bare);

	char *notes = pd_format("/sys/module/%s/notes/.note.gnu.build-id", name);
	struct found_id found = { .id = pd_build_id_of_notes(notes) };
	free(notes);
	free(name);
	return found.id.size ? found : find_file(meta, binary);
}

static struct found_id find_vdso(const struct binary *binary)
{
	struct found_id found = { 0 };
	int fd = binary_open_vdso(binary);

	if (fd >= 0) {
		found.id = pd_build_id_of_elf(fd);
		close(fd);
	}
	return found;
}

struct found_id finder_find(const struct pd_meta *meta, const struct binary *binary)
{
	struct found_id found = { 0 };

	if (binary->ambiguous)
		return (struct found_id){ .problem = "the name stands for more than one binary" };
	switch (binary->kind) {
	case BINARY_FILE:
		found = find_file(meta, binary);
		break;
	case BINARY_VDSO:
		found = find_vdso(binary);
		break;
	case BINARY_KERNEL:
		found.id = pd_build_id_of_notes(PD_KERNEL_NOTES);
		break;
	case BINARY_MODULE:
		found = find_module(meta, binary);
		break;
	}
	if (found.id.size && binary->carried.size &&
	    !pd_build_id_equal(&found.id, &binary->carried))
		return (struct found_id){ .problem = CHANGED };
	return found;
}
