#include "pdauxdecode/pt/files.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/message.h"
#include "common/binary/kernel.h"

static bool is_vdso(const char *path)
{
	return strcmp(path, "[vdso]") == 0;
}

/* A 32-bit process has a vDSO of its own, under the same name. */
static bool is_64_bit(uint64_t vdso_start)
{
	return vdso_start > UINT32_MAX;
}

void files_learn_kernel(struct files *files, const char *path, const struct pd_build_id *id)
{
	if (id->size && pd_is_kernel_image(path))
		files->kernel = *id;
}

struct code_file *files_learn(struct files *files, const struct pd_mmap *m, uint64_t time)
{
	uint64_t hash = pd_hash(pd_hash_bytes(m->filename, strlen(m->filename)),
				pd_hash_bytes(m->build_id.bytes, PD_BUILD_ID_MAX));
	struct pd_probe probe =
	    pd_index_probe(&files->index, pd_hash(pd_hash(hash, m->ino), m->ino_generation));

	for (uint32_t n; pd_index_next(&files->index, &probe, &n);) {
		const struct pd_mapped_file *known = &files->all.items[n]->mapped;

		if (strcmp(known->path, m->filename) == 0 && known->ino == m->ino &&
		    known->ino_generation == m->ino_generation &&
		    pd_build_id_equal(&known->id, &m->build_id) &&
		    (!is_vdso(known->path) || is_64_bit(known->start) == is_64_bit(m->start)))
			return files->all.items[n];
	}

	struct code_file *file = pd_alloc(1, sizeof(*file));

	*file = (struct code_file){ .mapped = { pd_strdup(m->filename), m->build_id, m->pid,
						m->start, m->len, m->ino, m->ino_generation, time },
				    .number = (uint32_t)files->all.count,
				    .fd = -1 };
	pd_index_add(&files->index, &probe, files->all.count);
	return *PD_PUSH(files->all) = file;
}

/* Take the ids of the file, if it has none, and of the kernel from the BUILD_ID records. */
static void read_listed_ids(struct files *files, struct pd_mapped_file *mapped)
{
	for (size_t at = 0; !mapped->id.size && at < files->build_ids->size;) {
		struct pd_record rec = pd_record_at(files->build_ids->data + at);
		struct pd_build_id_record listed;

		at += rec.size;
		if (!pd_parse_build_id_record(&rec, &listed))
			continue;
		if ((rec.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
			files_learn_kernel(files, listed.path, &listed.build_id);
		if (strcmp(listed.path, mapped->path) == 0)
			mapped->id = listed.build_id;
	}
}

static void close_all(struct files *files)
{
	while (files->nr_open) {
		struct code_file *file = files->open[--files->nr_open];

		close(file->fd);
		file->fd = -1;
	}
}

static bool kernel_may_be_running(const struct files *files)
{
	enum pd_match match = pd_compare_kernel(files->meta, &files->kernel);

	return match == PD_SAME || (match == PD_UNKNOWN && !pd_is_elsewhere(files->meta));
}

/*
 * Open our own vDSO if it is the recorded one.  perf's pipes give the vDSO no build-id, but it is
 * part of the kernel, so the kernels are then compared.
 */
static int open_own_vdso(const struct files *files, const struct pd_mapped_file *mapped)
{
	int fd = is_64_bit(mapped->start) == is_64_bit(UINTPTR_MAX) ? pd_open_vdso() : -1;

	if (fd < 0)
		return -1;

	struct pd_build_id own = pd_build_id_of_elf(fd);

	if (mapped->id.size ? pd_build_id_equal(&own, &mapped->id) : kernel_may_be_running(files))
		return fd;
	close(fd);
	return -1;
}

static void warn_missing(const struct pd_mapped_file *mapped, enum pd_lookup_status verdict)
{
	if (is_vdso(mapped->path) && !mapped->id.size)
		pd_warn("[vdso] has no build-id and is not the one here, so its part of the trace "
			"is left out; "
			"decode where it was recorded, or record to a file");
	else
		pd_warn("%s %s, so its part of the trace is left out; put the recorded file there, "
			"or in the build-id cache",
			mapped->path,
			verdict == PD_UNREADABLE || verdict == PD_DELETED
			    ? "cannot be read"
			    : "is not the recorded file");
}

static void open_file(struct files *files, struct code_file *file)
{
	struct pd_mapped_file mapped = file->mapped;
	char *cache = pd_build_id_cache();

	if (files->nr_open == FILES_OPEN_MAX)
		close_all(files);
	read_listed_ids(files, &mapped);

	struct pd_lookup_result found =
	    pd_find_recorded(&(struct pd_search_paths){ files->meta, "", cache }, &mapped);

	file->fd = found.fd < 0 && is_vdso(mapped.path) ? open_own_vdso(files, &mapped) : found.fd;
	file->missing = file->fd < 0;
	if (file->missing)
		warn_missing(&mapped, found.verdict);
	else
		files->open[files->nr_open++] = file;
	free(found.path);
	free(cache);
}

size_t files_read(struct files *files, struct code_file *file, uint64_t offset, void *bytes,
		  size_t size)
{
	if (file->fd < 0 && !file->missing)
		open_file(files, file);

	ssize_t got = file->missing ? 0 : pread(file->fd, bytes, size, (off_t)offset);

	return got > 0 ? (size_t)got : 0;
}

void files_free(struct files *files)
{
	close_all(files);
	for (size_t n = 0; n < files->all.count; n++) {
		free((char *)files->all.items[n]->mapped.path);
		free(files->all.items[n]);
	}
	free(files->all.items);
	pd_index_free(&files->index);
}
