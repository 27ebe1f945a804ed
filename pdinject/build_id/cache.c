#include "pdinject/build_id/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/io.h"
#include "common/base/message.h"
#include "common/binary/recorded.h"

enum { BLOCK = 1 << 18 };

/* Closes fd unless it is the file with that id. */
static int if_matching(int fd, const struct pd_build_id *id)
{
	struct pd_build_id found = fd < 0 ? *id : pd_build_id_of_elf(fd);

	if (pd_build_id_equal(&found, id))
		return fd;
	close(fd);
	return -1;
}

static int open_file(const struct binary *binary, const struct pd_build_id *id)
{
	struct pd_lookup_result found = pd_find_recorded(
	    &(struct pd_search_paths){ .root = "" },
	    &(struct pd_mapped_file){ .path = binary->path, .id = *id, .pid = binary->pid });

	free(found.path);
	return found.fd;
}

/* Without the privilege, every address reads as 0; the first few may be 0 anyway. */
static bool shows_addresses(int fd)
{
	char *text = pd_alloc(BLOCK + 1, 1);
	size_t size = 0;
	bool shown = false;

	for (ssize_t got = 1; got > 0 && size<BLOCK; size += got> 0 ? (size_t)got : 0)
		got = read(fd, text + size, BLOCK - size);
	for (const char *line = text; !shown && (line = strchr(line, '\n'));)
		shown = strtoull(++line, NULL, 16) != 0;
	free(text);
	return lseek(fd, 0, SEEK_SET) == 0 && shown;
}

static int open_listing(const struct cache *cache, const struct pd_build_id *id)
{
	struct pd_build_id running = pd_build_id_of_notes(PD_KERNEL_NOTES);

	if (cache->kallsyms)
		return open(cache->kallsyms, O_RDONLY | O_CLOEXEC);

	int fd = pd_build_id_equal(&running, id) ? pd_open_regular("/proc/kallsyms") : -1;

	if (fd < 0 || shows_addresses(fd))
		return fd;
	close(fd);
	return -1;
}

static bool copy_bytes(int from, int to)
{
	char *block = pd_alloc(BLOCK, 1);
	ssize_t size;

	while ((size = read(from, block, BLOCK)) > 0 && write(to, block, (size_t)size) == size)
		continue;
	free(block);
	return size == 0;
}

/* A copy, not a link, since a rebuild may write over the file in place. */
static bool copy_to(int from, char *path)
{
	char *temporary = pd_format("%s.XXXXXX", path);

	pd_make_folders(path, 0700);

	int to = mkostemp(temporary, O_CLOEXEC);
	bool copied = to >= 0 && copy_bytes(from, to);
	bool ok = to >= 0 && close(to) == 0 && copied && rename(temporary, path) == 0;
	int error = errno;

	if (!ok && to >= 0)
		unlink(temporary);
	free(temporary);
	errno = error;
	return ok;
}

/* FOLDER/usr/bin/prog/ID/elf, and FOLDER/.build-id/I/D as a link to its folder. */
static void store(const struct cache *cache, const char *home, const struct pd_build_id *build_id,
		  const char *name, int fd)
{
	char id[PD_BUILD_ID_TEXT];
	char *path =
	    pd_format("%s/%s/%s%s", cache->folder, home, pd_build_id_text(build_id, id), name);
	char *link = pd_build_id_path("", cache->folder, build_id, "");
	char *target = pd_format("../../%s/%s", home, id);

	pd_make_folders(link, 0700);
	if (!copy_to(fd, path) || (unlink(link), symlink(target, link) != 0 && errno != EEXIST))
		pd_warn("cannot write %s: %s", path, strerror(errno));
	else
		pd_note("cached %s", path);
	free(path);
	free(link);
	free(target);
}

void cache_add(const struct cache *cache, const struct binary *binary, const struct pd_build_id *id)
{
	bool kernel = binary->kind == BINARY_KERNEL, vdso = binary->kind == BINARY_VDSO;
	const char *name = kernel ? "/kallsyms" : vdso ? "/vdso" : "/elf";

	if (!(cache->binaries || (kernel && cache->kallsyms)) ||
	    (!kernel && !vdso && binary->path[0] != '/'))
		return;

	char *kept = pd_build_id_path("", cache->folder, id, name);
	bool known = !kernel && access(kept, R_OK) == 0; /* a listing changes with each boot */

	free(kept);
	if (known)
		return;

	int fd = kernel ? open_listing(cache, id)
		 : vdso ? if_matching(binary_open_vdso(binary), id)
			: open_file(binary, id);

	if (fd >= 0) { /* a path from the recording must not lead out of the cache */
		store(cache,
		      strstr(binary->path, "/..") ? "[elsewhere]"
						  : binary->path + (binary->path[0] == '/'),
		      id, name, fd);
		close(fd);
	} else if (kernel) {
		pd_warn("the kernel's symbols are not cached: it is not the running one, or "
			"kernel.kptr_restrict hides them; use --kallsyms");
	} else if (binary->kind != BINARY_MODULE) { /* the listing names those */
		pd_warn("%s: not cached, as no file with its build-id is left", binary->path);
	}
}
