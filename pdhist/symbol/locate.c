#include "pdhist/symbol/locate.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "pdhist/symbol/debuginfod.h"
#include "pdhist/symbol/kernel.h"
#include "pdhist/symbol/unpack.h"

static const char debug_root[] = "/usr/lib/debug";

char *locate_by_id(const char *root, const char *folder, const struct pd_build_id *id,
		   const char *suffix)
{
	char text[PD_BUILD_ID_TEXT];

	pd_build_id_text(id, text);

	char *path = pd_format("%s%s/.build-id/%.2s/%s%s", root, folder, text,
			       id->size ? text + 2 : "", suffix);

	/* An old record pads a short id with zeros, and tools differ on which form names it. */
	for (size_t size = 16; size >= 8 && id->size > size && access(path, F_OK) != 0; size /= 2) {
		if (strspn(text + 2 * size, "0") != 2 * (id->size - size))
			break;
		free(path);
		path = pd_format("%s%s/.build-id/%.2s/%.*s%s", root, folder, text,
				 (int)(2 * size - 2), text + 2, suffix);
	}
	return path;
}

static int open_expanded(const char *path)
{
	const char *dot = strrchr(path, '.');
	int fd = pd_open_regular(path);
	struct stat st;

	if (fd < 0 || !dot || (strcmp(dot, ".xz") != 0 && strcmp(dot, ".zst") != 0) ||
	    fstat(fd, &st) != 0 || st.st_size > UNPACKED_MAX)
		return fd;

	void *data = pd_alloc((size_t)st.st_size + 1, 1);
	ssize_t size = read(fd, data, (size_t)st.st_size);

	close(fd);
	fd = size > 0 ? unpack(data, (size_t)size) : -1;
	free(data);
	return fd;
}

/* Closes fd.  An id of size 0 matches any. */
static bool accept_file(struct elf_file *file, int fd, const char *path,
			const struct pd_build_id *id)
{
	if (fd < 0)
		return false;

	if (elf_file_open(file, fd, path) && id->size && !pd_build_id_equal(&file->id, id))
		elf_file_close(file);
	close(fd);
	return file->elf;
}

bool locate_try(struct elf_file *file, char *path, const struct pd_build_id *id)
{
	bool ok = path && accept_file(file, open_expanded(path), path, id);

	free(path);
	return ok;
}

/* With no build-id to go by, only the very file that was mapped will do.  Frees path. */
static bool try_mapped(struct binary *b, const struct dso *dso, char *path)
{
	struct stat st;

	if (b->build_id.size || (dso->inode && stat(path, &st) == 0 && st.st_ino == dso->inode))
		return locate_try(&b->code, path, &b->build_id);
	free(path);
	return false;
}

/* A live process still has its files, even in another mount namespace or when they are deleted. */
static bool try_process(struct resolver *r, const struct dso *dso, struct binary *b,
			const char *path)
{
	const struct map *map = &dso->first_map;

	return (b->build_id.size || !resolver_is_elsewhere(r)) &&
	       (try_mapped(b, dso, pd_format("/proc/%d/root%s", dso->pid, path)) ||
		try_mapped(b, dso, pd_format("/proc/%d/exe", dso->pid)) ||
		try_mapped(b, dso,
			   pd_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, dso->pid,
				     map->start, map->start + map->size)));
}

static bool try_by_id(struct resolver *r, struct binary *b)
{
	const struct pd_build_id *id = &b->build_id;

	return id->size &&
	       (locate_try(&b->code, locate_by_id("", r->opt->cache, id, "/elf"), id) ||
		locate_try(&b->code, locate_by_id("", r->opt->cache, id, "/vdso"), id) ||
		locate_try(&b->code, locate_by_id("", r->opt->cache, id, ""), id) ||
		locate_try(&b->code, locate_by_id(r->opt->symfs, debug_root, id, ""), id));
}

/* Our own is the recorded one if the ids agree, or the kernels and the processes' widths do. */
static bool try_own_vdso(struct resolver *r, const struct dso *dso, struct binary *b)
{
	bool wide = dso->first_map.start > UINT32_MAX;

	return (b->build_id.size || (wide == (sizeof(void *) == 8) && kernel_is_running(r))) &&
	       accept_file(&b->code, pd_open_vdso(), dso->path, &b->build_id);
}

/* Why the file at path may not stand for dso, for the caller to free; NULL if it may. */
static char *objection(struct resolver *r, const struct dso *dso, const struct binary *b,
		       const char *path, int fd)
{
	struct pd_build_id found = pd_build_id_of_elf(fd);
	char texts[2][PD_BUILD_ID_TEXT], magic[SELFMAG];
	struct stat st;

	if (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
		return pd_format("%s: not an ELF file, so it gives no names", path);
	if (b->build_id.size && pd_build_id_equal(&found, &b->build_id))
		return pd_format("%s: damaged, so it gives no names", path);
	if (b->build_id.size)
		return pd_format(
		    "%s: its build-id is %s, not the recorded %s, so it gives no names; point "
		    "--symfs at that build, or record with pdinject --cache",
		    path, found.size ? pd_build_id_text(&found, texts[0]) : "missing",
		    pd_build_id_text(&b->build_id, texts[1]));
	if (*r->opt->symfs)
		return NULL;

	/* Inode numbers compare only within one device. */
	if (dso->inode && fstat(fd, &st) == 0 && st.st_dev == dso->device &&
	    st.st_ino != dso->inode)
		return pd_format(
		    "%s: replaced since it was recorded, so it gives no names; if it is the "
		    "same build, say --symfs /",
		    path);
	return NULL;
}

/* The last resort: whatever is at the path now, unless something speaks against it. */
static char *try_unproven(struct resolver *r, const struct dso *dso, struct binary *b,
			  const char *path)
{
	int fd = pd_open_regular(path);

	if (fd < 0 && errno == ENOENT) {
		pd_note("%s: not found, so it gives no names", path);
		return NULL;
	}
	if (fd < 0)
		return pd_format("%s: %s, so it gives no names", path,
				 errno == EINVAL ? "not a regular file" : strerror(errno));

	if (!b->build_id.size && !*r->opt->symfs && resolver_is_elsewhere(r)) {
		if (!r->warned_elsewhere)
			pd_warn("%s and others: recorded on %s with no build-id, so this machine's "
				"files give "
				"no names; if they are the same, say --symfs /",
				path, pd_feature_text(r->meta, PD_FEATURE_HOSTNAME));
		r->warned_elsewhere = true;
		close(fd);
		return NULL;
	}

	char *problem = objection(r, dso, b, path, fd);

	if (!problem && !elf_file_open(&b->code, fd, path))
		problem = pd_format("%s: damaged, so it gives no names", path);
	close(fd);
	return problem;
}

static void adopt_build_id(struct binary *b)
{
	int fd = b->code.elf && !b->build_id.size ? pd_open_regular(b->code.path) : -1;

	if (fd < 0)
		return;
	b->build_id = pd_build_id_of_elf(fd);
	close(fd);
}

/* The length of the path without the mark that the kernel adds once the file is unlinked. */
static int living_length(const char *path)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(path), cut = sizeof(mark) - 1;

	return (int)(length > cut && strcmp(path + length - cut, mark) == 0 ? length - cut
									    : length);
}

char *locate_code(struct resolver *r, const struct dso *dso, struct binary *b)
{
	char *name = pd_format("%.*s", living_length(dso->path), dso->path);
	char *path = pd_format("%s%s", r->opt->symfs, name), *problem = NULL;
	bool deleted = strcmp(name, dso->path) != 0;
	bool found;

	if (name[0] != '/')
		found = try_by_id(r, b) || (strcmp(name, "[vdso]") == 0 && try_own_vdso(r, dso, b));
	else /* a deleted file's inode number may have gone to its successor */
		found = ((!deleted || b->build_id.size) && try_mapped(b, dso, pd_strdup(path))) ||
			(!*r->opt->symfs && try_process(r, dso, b, deleted ? dso->path : name)) ||
			try_by_id(r, b);
	if (!found &&
	    !locate_try(&b->code, server_fetch(&r->servers, &b->build_id, false), &b->build_id) &&
	    name[0] == '/') {
		if (deleted && !b->build_id.size)
			problem = pd_format("%s: deleted while in use, and no build-id says "
					    "whether the file there now "
					    "is the same, so it gives no names",
					    name);
		else
			problem = try_unproven(r, dso, b, path);
	}
	adopt_build_id(b);
	free(name);
	free(path);
	return problem;
}

/* The checksum in .gnu_debuglink: CRC-32, as in gzip. */
static uint32_t checksum(const struct elf_file *file)
{
	uint32_t table[256], sum = UINT32_MAX;
	unsigned char block[1 << 16];
	ssize_t size;

	for (uint32_t n = 0; n < 256; n++) {
		table[n] = n;
		for (int bit = 0; bit < 8; bit++)
			table[n] = table[n] >> 1 ^ (table[n] & 1 ? 0xedb88320 : 0);
	}
	for (off_t at = 0; (size = pread(file->fd, block, sizeof(block), at)) > 0; at += size)
		for (ssize_t n = 0; n < size; n++)
			sum = sum >> 8 ^ table[(sum ^ block[n]) & 0xff];
	return ~sum;
}

/* A file without a build-id must have the checksum.  Frees path. */
static bool try_debug(struct binary *b, char *path, uint64_t sum)
{
	if (!locate_try(&b->debug, path, &b->build_id))
		return false;
	if ((b->build_id.size || checksum(&b->debug) == sum) &&
	    elf_file_section(&b->debug, ".symtab", NULL) &&
	    (!b->code.path || strcmp(b->debug.path, b->code.path) != 0))
		return true;
	elf_file_close(&b->debug);
	return false;
}

static bool try_debug_link(const struct resolver *r, const struct dso *dso, struct binary *b)
{
	Elf_Data *data = elf_section_data(elf_file_section(&b->code, ".gnu_debuglink", NULL));
	struct pd_cursor c = pd_cursor_of(data ? data->d_buf : NULL, data ? data->d_size : 0);
	const char *name = pd_cstr(&c), *root = r->opt->symfs, *slash = strrchr(dso->path, '/');

	if (!slash || pd_left(&c) < 4)
		return false;

	uint64_t sum = elf_file_load(&b->code, c.end - 4, 4);
	int folder = (int)(slash - dso->path);

	return try_debug(b, pd_format("%s%.*s/%s", root, folder, dso->path, name), sum) ||
	       try_debug(b, pd_format("%s%.*s/.debug/%s", root, folder, dso->path, name), sum) ||
	       try_debug(b, pd_format("%s%s%.*s/%s", root, debug_root, folder, dso->path, name),
			 sum);
}

void locate_debug_file(struct resolver *r, const struct dso *dso, struct binary *b)
{
	const struct pd_build_id *id = &b->build_id;
	const char *root = r->opt->symfs;

	if (b->debug_sought)
		return;
	b->debug_sought = true;
	if (try_debug_link(r, dso, b) || !id->size)
		return;

	char *process = pd_format("/proc/%d/root", dso->pid);

	(void)(try_debug(b, locate_by_id(root, debug_root, id, ".debug"), 0) ||
	       try_debug(b, pd_format("%s%s%s.debug", root, debug_root, dso->path), 0) ||
	       try_debug(b, pd_format("%s%s%s", root, debug_root, dso->path), 0) ||
	       try_debug(b, locate_by_id("", r->opt->cache, id, "/debug"), 0) ||
	       try_debug(b, locate_by_id("", r->opt->cache, id, "/elf"), 0) ||
	       try_debug(b, locate_by_id(process, debug_root, id, ".debug"), 0) ||
	       try_debug(b, server_fetch(&r->servers, id, true), 0));
	free(process);
}

/* The pid by which a process knows itself, which differs inside a pid namespace. */
static long inner_pid(int32_t pid)
{
	char *path = pd_format("/proc/%d/status", pid);
	struct text_file status = { 0 };
	long inner = pid;

	text_file_load(&status, path);
	for (char *line; (line = text_file_line(&status));)
		if (strncmp(line, "NStgid:\t", 8) == 0)
			inner = strtol(strrchr(line, '\t'), NULL, 10);
	free(status.text.data);
	free(path);
	return inner;
}

int locate_perf_map(const struct resolver *r, const struct dso *dso)
{
	char *inside = pd_format("/proc/%d/root/tmp/perf-%ld.map", dso->pid, inner_pid(dso->pid));
	char *outside = pd_format("%s%s", r->opt->symfs, dso->path);
	bool local = !resolver_is_elsewhere(r);
	int fd = local && !*r->opt->symfs ? pd_open_regular(inside) : -1;

	if (fd < 0 && (local || *r->opt->symfs)) {
		fd = pd_open_regular(outside);
		if (fd < 0 && errno != ENOENT)
			pd_warn("%s: %s, so it gives no names", outside,
				errno == EINVAL ? "not a regular file" : strerror(errno));
	}
	free(inside);
	free(outside);
	return fd;
}
