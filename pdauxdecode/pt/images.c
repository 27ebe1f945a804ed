#include "pdauxdecode/pt/images.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { OPEN_MAX = 128, ANCESTORS_MAX = 64 };

static uint32_t *newest_of(struct images *images, int32_t pid)
{
	struct pd_probe probe = pd_index_probe(&images->by_pid, pd_hash(0, (uint32_t)pid));

	for (uint32_t n; pd_index_next(&images->by_pid, &probe, &n);)
		if (images->all.items[images->newest.items[n] - 1].pid == pid)
			return &images->newest.items[n];
	pd_index_add(&images->by_pid, &probe, images->newest.count);
	*PD_PUSH(images->all) = (struct image){ .pid = pid };
	*PD_PUSH(images->newest) = (uint32_t)images->all.count;
	return &images->newest.items[images->newest.count - 1];
}

static struct image *image_at(struct images *images, int32_t pid, uint64_t time)
{
	uint32_t newest = *newest_of(images, pid);
	struct image *image = &images->all.items[newest - 1];

	while (image->since > time && image->earlier)
		image = &images->all.items[image->earlier - 1];
	return image;
}

/* Records from different CPUs come out of order, so later mappings may be in the older image. */
static void begin_image(struct images *images, int32_t pid, int32_t parent, uint64_t time)
{
	uint32_t *link = newest_of(images, pid);
	struct image *image = PD_PUSH(images->all);

	while (images->all.items[*link - 1].since > time)
		link = &images->all.items[*link - 1].earlier;

	struct image *before = &images->all.items[*link - 1];
	size_t kept = 0;

	*image = (struct image){ pid, parent, time, MAX(time, before->changed), *link, { 0 } };
	*link = (uint32_t)images->all.count;
	for (size_t n = 0; n < before->mappings.count; n++)
		if (before->mappings.items[n].since > time)
			*PD_PUSH(image->mappings) = before->mappings.items[n];
		else
			before->mappings.items[kept++] = before->mappings.items[n];
	before->mappings.count = kept;
}

static struct code_file *file_of(struct images *images, const struct pd_mmap *m, uint64_t time)
{
	struct pd_probe probe =
	    pd_index_probe(&images->by_path, pd_hash_bytes(m->filename, strlen(m->filename)));

	for (uint32_t n; pd_index_next(&images->by_path, &probe, &n);) {
		const struct pd_mapped *known = &images->files.items[n]->mapped;

		if (strcmp(known->path, m->filename) == 0 && known->ino == m->ino &&
		    known->ino_generation == m->ino_generation &&
		    pd_build_id_equal(&known->id, &m->build_id))
			return images->files.items[n];
	}

	struct code_file *file = pd_alloc(1, sizeof(*file));

	*file = (struct code_file){ .mapped = { pd_strdup(m->filename), m->build_id, m->pid,
						m->start, m->len, m->ino, m->ino_generation, time },
				    .number = (uint32_t)images->files.count,
				    .fd = -1 };
	pd_index_add(&images->by_path, &probe, images->files.count);
	return *PD_PUSH(images->files) = file;
}

static void add_mapping(struct images *images, const struct pd_mmap *m, uint64_t time)
{
	struct image *image = image_at(images, m->pid, time);

	*PD_PUSH(image->mappings) =
	    (struct mapping){ m->start, m->len, m->pgoff, time,
			      pd_mmap_is_anonymous(m) ? NULL : file_of(images, m, time) };
	image->changed = MAX(image->changed, time);
}

void images_learn(struct images *images, const struct pd_record *rec, uint64_t time)
{
	struct pd_mmap mmap;
	struct pd_comm comm;
	struct pd_task task;

	if ((rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) &&
	    pd_parse_mmap(rec, &mmap) && mmap.prot & PROT_EXEC && mmap.pid > 0)
		add_mapping(images, &mmap, time);
	else if (rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC &&
		 pd_parse_comm(rec, &comm))
		begin_image(images, comm.pid, 0, time);
	else if (rec->type == PERF_RECORD_FORK && pd_parse_task(rec, &task) &&
		 task.pid != task.ppid)
		begin_image(images, task.pid,
			    rec->misc & PERF_RECORD_MISC_FORK_EXEC ? 0 : task.ppid, time);
}

static bool holds(const struct mapping *m, uint64_t address)
{
	return address - m->start < m->size;
}

/* Narrow first and last to what m leaves free around address. */
static void keep_clear(const struct mapping *m, uint64_t address, uint64_t *first, uint64_t *last)
{
	if (m->start > address)
		*last = MIN(*last, m->start - 1);
	else
		*first = MAX(*first, m->start + m->size);
}

struct mapping images_find(struct images *images, int32_t pid, uint64_t time, uint64_t address)
{
	struct mapping found = { 0 }, later = { 0 };
	uint64_t first = 0, last = UINT64_MAX;

	for (int depth = 0; pid > 0 && !found.size && depth < ANCESTORS_MAX; depth++) {
		const struct image *image = image_at(images, pid, time);

		for (size_t n = image->mappings.count; n-- && !found.size;) {
			const struct mapping *m = &image->mappings.items[n];

			if (m->since > time)
				later = !depth && holds(m, address) ? *m : later;
			else if (holds(m, address))
				found = *m;
			else
				keep_clear(m, address, &first, &last);
		}
		pid = image->parent;
		time = image->since;
	}
	if (!found.size)
		found = later;
	if (found.size) {
		first = MAX(first, found.start);
		found.size = MIN(last - first, found.size - 1 - (first - found.start)) + 1;
		found.offset += first - found.start;
		found.start = first;
	}
	return found;
}

uint64_t images_changed(struct images *images, int32_t pid)
{
	return image_at(images, pid, UINT64_MAX)->changed;
}

static void close_all(struct images *images)
{
	for (size_t n = 0; n < images->files.count; n++) {
		if (images->files.items[n]->fd >= 0)
			close(images->files.items[n]->fd);
		images->files.items[n]->fd = -1;
	}
	images->open = 0;
}

/* Only a build-id can show that it is the recorded one. */
static int open_own_vdso(const struct pd_build_id *recorded)
{
	int fd = recorded->size ? pd_open_vdso() : -1;
	struct pd_build_id own = fd < 0 ? *recorded : pd_build_id_of_elf(fd);

	if (fd < 0 || pd_build_id_equal(&own, recorded))
		return fd;
	close(fd);
	return -1;
}

static void open_file(struct images *images, struct code_file *file)
{
	struct pd_mapped mapped = file->mapped;
	char *cache = pd_build_id_cache();

	if (images->open++ == OPEN_MAX)
		close_all(images);
	for (size_t at = 0; !mapped.id.size && at < images->build_ids->size;) {
		struct pd_record rec = pd_record_at(images->build_ids->data + at);
		struct pd_listed_id listed;

		if (pd_parse_listed_id(&rec, &listed) && strcmp(listed.path, mapped.path) == 0)
			mapped.id = listed.build_id;
		at += rec.size;
	}
	struct pd_found found =
	    pd_find_recorded(&(struct pd_places){ images->meta, "", cache }, &mapped);

	file->fd = found.fd < 0 && strcmp(mapped.path, "[vdso]") == 0 ? open_own_vdso(&mapped.id)
								      : found.fd;
	file->missing = file->fd < 0;
	if (file->missing)
		pd_warn("%s %s, so its part of the trace is left out; put the recorded file there, "
			"or in the build-id cache",
			mapped.path,
			found.verdict == PD_UNREADABLE || found.verdict == PD_DELETED
			    ? "cannot be read"
			    : "is not the recorded file");
	free(found.path);
	free(cache);
}

size_t images_read(struct images *images, struct code_file *file, uint64_t offset, void *bytes,
		   size_t size)
{
	if (file->fd < 0 && !file->missing)
		open_file(images, file);

	ssize_t got = file->missing ? 0 : pread(file->fd, bytes, size, (off_t)offset);

	return got > 0 ? (size_t)got : 0;
}

void images_free(struct images *images)
{
	close_all(images);
	for (size_t n = 0; n < images->files.count; n++) {
		free((char *)images->files.items[n]->mapped.path);
		free(images->files.items[n]);
	}
	for (size_t n = 0; n < images->all.count; n++)
		free(images->all.items[n].mappings.items);
	free(images->all.items);
	free(images->newest.items);
	free(images->files.items);
	pd_index_free(&images->by_pid);
	pd_index_free(&images->by_path);
}
