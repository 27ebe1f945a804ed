#include "pdhist/locate/locate.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/base/message.h"
#include "common/binary/debug_paths.h"
#include "pdhist/base/resource_errors.h"
#include "pdhist/elf/decompress.h"

struct pd_build_id locate_kernel_id(const struct locator *l)
{
	const struct dso *kernel = l->machine->kernel_dso;

	return dsos_build_id(&l->machine->dsos,
			     kernel ? kernel : &(struct dso){ .kind = DSO_KERNEL });
}

enum pd_match locate_compare_kernel(const struct locator *l)
{
	struct pd_build_id recorded = locate_kernel_id(l);

	return pd_compare_kernel(l->meta, &recorded);
}

static int open_expanded(const char *path)
{
	const char *dot = strrchr(path, '.');
	int fd = resource_error_open(path);
	struct stat st;

	if (fd < 0 || !dot || (strcmp(dot, ".xz") != 0 && strcmp(dot, ".zst") != 0) ||
	    fstat(fd, &st) != 0 || st.st_size > DECOMPRESSED_MAX)
		return fd;

	void *data = pd_alloc((size_t)st.st_size + 1, 1);
	ssize_t size = read(fd, data, (size_t)st.st_size);

	close(fd);
	fd = size > 0 ? decompress_to_memfd(data, (size_t)size) : -1;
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

/* Our own vDSO is the recorded one if their build-ids match, or if the kernels are the same. */
static bool try_own_vdso(struct locator *l, const struct dso *dso, struct binary *b)
{
	bool is_ours = (dso->first_map.start > UINT32_MAX) == (sizeof(void *) == 8);

	if (!b->build_id.size &&
	    !((is_ours || dso->is_vdso32) && locate_compare_kernel(l) == PD_SAME))
		return false;
	return accept_file(
	    &b->code,
	    resource_error_checked(is_ours ? pd_open_vdso() : pd_open_vdso32(), dso->path),
	    is_ours ? dso->path : PD_VDSO32_NAME, &b->build_id);
}

static bool is_elf(const char *path)
{
	char magic[SELFMAG];
	int fd = resource_error_open(path);
	bool yes = read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;

	if (fd >= 0)
		close(fd);
	return yes;
}

/* The warning for a file that gives no names, for the caller to free; NULL if none is due. */
static char *explain(struct locator *l, const struct binary *b,
		     const struct pd_lookup_result *found)
{
	const char *path = found->path;
	char texts[2][PD_BUILD_ID_TEXT];

	switch (found->verdict) {
	case PD_UNREADABLE:
		if (found->error != ENOENT)
			return pd_format("%s: %s, so it gives no names", path,
					 found->error == EINVAL ? "not a regular file"
								: strerror(found->error));
		pd_note("%s: not found, so it gives no names", path);
		return NULL;
	case PD_OTHER_HOST:
		if (!l->warned_elsewhere)
			pd_warn("%s and others: recorded on %s with no build-id, so this machine's "
				"files give no names; if they are the same, say --symfs /",
				path, pd_feature_text(l->meta, PD_FEATURE_HOSTNAME));
		l->warned_elsewhere = true;
		return NULL;
	case PD_DELETED:
		return pd_format("%s: deleted while in use, and no build-id says whether the file "
				 "there now is the same, so it gives no names",
				 path);
	case PD_CHANGED:
		return pd_format("%s: replaced since it was recorded, so it gives no names; if it "
				 "is the same build, say --symfs /",
				 path);
	default:
		break;
	}
	if (!is_elf(path))
		return pd_format("%s: not an ELF file, so it gives no names", path);
	if (found->verdict == PD_FOUND)
		return pd_format("%s: damaged, so it gives no names", path);
	return pd_format("%s: its build-id is %s, not the recorded %s, so it gives no names; point "
			 "--symfs at that build, or record with pdinject --cache",
			 path, found->id.size ? pd_build_id_text(&found->id, texts[0]) : "missing",
			 pd_build_id_text(&b->build_id, texts[1]));
}

char *locate_code(struct locator *l, const struct dso *dso, struct binary *b)
{
	const struct pd_build_id *id = &b->build_id;
	struct pd_lookup_result found =
	    pd_find_recorded(&(struct pd_search_paths){ l->meta, l->opt->symfs, l->opt->cache },
			     &(struct pd_mapped_file){ .path = dso->path,
						       .id = *id,
						       .pid = dso->pid,
						       .start = dso->first_map.start,
						       .size = dso->first_map.size,
						       .ino = dso->inode,
						       .ino_generation = dso->generation,
						       .time = dso->time });

	if (found.verdict == PD_UNREADABLE)
		resource_error_check(found.error, found.path);

	bool ok = accept_file(&b->code, found.fd, found.path, id) ||
		  (strcmp(dso->path, "[vdso]") == 0 && try_own_vdso(l, dso, b)) ||
		  locate_try(&b->code, debuginfod_fetch(&l->servers, id, false), id);
	char *problem = ok || dso->path[0] != '/' ? NULL : explain(l, b, &found);

	b->absent = !ok && found.verdict == PD_UNREADABLE && found.error == ENOENT &&
		    dso->path[0] == '/' && strncmp(dso->path, "/memfd:", 7) != 0;
	if (!id->size)
		b->build_id = b->code.id;
	free(found.path);
	return problem;
}

/* The checksum in .gnu_debuglink. */
static uint64_t checksum(const struct elf_file *file)
{
	unsigned char block[1 << 16];
	uLong sum = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(file->fd, block, sizeof(block), at)) > 0; at += size)
		sum = crc32(sum, block, (uInt)size);
	return sum;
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

static bool try_installed(const struct locator *l, const struct dso *dso, struct binary *b)
{
	Elf_Data *data = elf_section_data(elf_file_section(&b->code, ".gnu_debuglink", NULL));
	struct pd_cursor c = pd_cursor_of(data ? data->d_buf : NULL, data ? data->d_size : 0);
	const char *name = pd_cstr(&c);
	bool has_link = pd_left(&c) >= 4 && strchr(dso->path, '/'), found = false;
	uint64_t sum = has_link ? elf_file_load(&b->code, c.end - 4, 4) : 0;
	struct pd_debug_paths paths =
	    pd_debug_paths(l->opt->symfs, dso->path, has_link ? name : NULL, &b->build_id);

	for (size_t n = 0; n < paths.count; n++)
		if (found)
			free(paths.items[n]);
		else
			found = try_debug(b, paths.items[n], sum);
	return found;
}

void locate_debug_file(struct locator *l, const struct dso *dso, struct binary *b)
{
	const struct pd_build_id *id = &b->build_id;

	if (b->debug_sought)
		return;
	b->debug_sought = true;
	if (try_installed(l, dso, b) || !id->size)
		return;

	char *process = pd_format("/proc/%d/root", dso->pid);

	(void)(try_debug(b, pd_build_id_path("", l->opt->cache, id, "/debug"), 0) ||
	       try_debug(b, pd_build_id_path("", l->opt->cache, id, "/elf"), 0) ||
	       try_debug(b, pd_build_id_path(process, PD_DEBUG_ROOT, id, ".debug"), 0) ||
	       try_debug(b, debuginfod_fetch(&l->servers, id, true), 0));
	free(process);
}

static bool has_dwarf(const struct elf_file *file)
{
	static const char *const sections[] = { ".debug_info", ".debug_frame", ".zdebug_info" };

	for (size_t n = 0; n < PD_COUNT(sections); n++)
		if (elf_file_section(file, sections[n], NULL))
			return true;
	return false;
}

struct elf_file *locate_dwarf_file(struct locator *l, struct dso *dso)
{
	struct binary *b = dso->binary;

	if (b->code.header.e_type == ET_REL) /* a module's addresses would need relocating */
		return NULL;
	if (elf_file_resume(&b->code) && !elf_file_section(&b->code, ".debug_info", NULL))
		locate_debug_file(l, dso, b);
	elf_file_resume(&b->debug);

	struct elf_file *file = has_dwarf(&b->debug)  ? &b->debug
				: has_dwarf(&b->code) ? &b->code
						      : NULL;

	if (file != &b->code)
		elf_file_suspend(&b->code);
	if (file != &b->debug)
		elf_file_suspend(&b->debug);
	return file;
}

static int open_cached_map(const struct locator *l, const struct dso *dso)
{
	char *path = pd_cached_map_path(l->opt->cache, dso->perf_map);
	int fd = resource_error_open(path);

	free(path);
	return fd;
}

/*
 * If pdinject --cache has seen the process, a map in /tmp is not used once another process has its
 * pid.
 */
int locate_perf_map(const struct locator *l, const struct dso *dso)
{
	bool was_seen = dso->perf_map.words[0] | dso->perf_map.words[1];
	int fd = was_seen && l->opt->cache ? open_cached_map(l, dso) : -1;

	if (fd >= 0 || (was_seen && !*l->opt->symfs &&
			pd_process_presence(dso->pid, dso->first_map.start) == PD_REPLACED))
		return fd;

	char *inside =
	    pd_format("/proc/%d/root/tmp/perf-%ld.map", dso->pid, pd_inner_pid(dso->pid));
	char *outside = pd_format("%s%s", l->opt->symfs, dso->path);
	bool local = !pd_is_elsewhere(l->meta);

	fd = local && !*l->opt->symfs ? resource_error_open(inside) : -1;
	if (fd < 0 && (local || *l->opt->symfs)) {
		fd = resource_error_open(outside);
		if (fd < 0 && errno != ENOENT)
			pd_warn("%s: %s, so it gives no names", outside,
				errno == EINVAL ? "not a regular file" : strerror(errno));
	}
	free(inside);
	free(outside);
	return fd;
}
