/* Records for the tasks that exist already, since the kernel reports only changes. */
#include "pdrecord/describe/describe.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/map.h"
#include "common/binary/elf_id.h"
#include "pdrecord/describe/image.h"
#include "pdrecord/system/maps.h"
#include "pdrecord/system/proc.h"

struct scan {
	struct pd_buffer *out;
	const struct event *first;
	struct pd_map build_ids; /* by a hash of device and inode, so that each file is read once */
	bool data_too;
	size_t denied; /* processes whose maps we may not read */
};

struct address_space {
	int pid;
	struct maps maps;
	struct image program, library;
	bool program_sought;
	size_t data; /* the mapping by which that library was placed; 0 until one is */
};

static void put_comm(struct scan *scan, int pid, int tid, const char *comm)
{
	size_t start = pd_record_begin(scan->out, PERF_RECORD_COMM, 0);

	pd_put32(scan->out, (uint32_t)pid);
	pd_put32(scan->out, (uint32_t)tid);
	pd_put_cstr(scan->out, comm);
	synthesized_record_end(scan->out, start, scan->first);
}

/* FORK_EXEC tells readers not to copy the parent's maps. */
static void put_fork(struct scan *scan, int pid, int tid, int parent)
{
	size_t start = pd_record_begin(scan->out, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC);

	pd_put32(scan->out, (uint32_t)pid);
	pd_put32(scan->out, (uint32_t)parent);
	pd_put32(scan->out, (uint32_t)tid);
	pd_put32(scan->out, (uint32_t)parent);
	pd_put64(scan->out, 0); /* time */
	synthesized_record_end(scan->out, start, scan->first);
}

static void put_thread(struct scan *scan, int pid, int tid)
{
	struct proc_stat stat = proc_stat_of(pid, tid);

	if (!stat.state)
		return;
	put_fork(scan, pid, tid, tid == pid ? (int)stat.fields[PROC_PARENT] : pid);
	put_comm(scan, pid, tid, stat.comm);
}

static struct pd_build_id build_id_of(struct scan *scan, const struct maps *maps,
				      const struct pd_mmap *map)
{
	uint64_t key = pd_hash(pd_hash(0, (uint64_t)map->maj << 32 | map->min), map->ino);
	struct pd_build_id *id = pd_map_get(&scan->build_ids, key);
	int fd = id ? -1 : maps_open_file(maps, map);

	if (fd >= 0) {
		id = pd_alloc(1, sizeof(*id));
		*id = pd_build_id_of_elf(fd);
		pd_map_set(&scan->build_ids, key, id);
		close(fd);
	}
	return id ? *id : (struct pd_build_id){ 0 };
}

static void put_mmap(struct scan *scan, const struct pd_mmap *map)
{
	uint16_t misc = PERF_RECORD_MISC_USER;

	if (!(map->prot & PROT_EXEC))
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	synthesized_record_end(scan->out, pd_mmap2_begin(scan->out, misc, map), scan->first);
}

/* Anonymous memory, a memfd, or a file in hugetlbfs, whose name may be any. */
static bool may_be_copy(const struct pd_mmap *map)
{
	return map->prot & PROT_EXEC &&
	       (pd_mmap_is_memory(map) ||
		(map->ino && (!map->build_id.size || strstr(map->filename, " (deleted)"))));
}

static bool is_data(const struct pd_mmap *map)
{
	return map->ino && map->prot & PROT_WRITE && map->flags & MAP_PRIVATE &&
	       !pd_mmap_is_memory(map);
}

/* The only library whose code mapping n can lie in: the next to have variables above it. */
static const struct image *library_above(struct address_space *space, size_t n)
{
	const struct pd_mmap *all = space->maps.all.items;
	size_t count = space->maps.all.count, data = n + 1;

	if (space->data > n)
		return &space->library;
	image_free(&space->library);
	while (data < count && !is_data(&all[data]))
		data++;
	while (data + 1 < count && is_data(&all[data + 1]) && all[data + 1].ino == all[data].ino)
		data++;
	if (data < count)
		image_of_library(&space->library, maps_open_file(&space->maps, &all[data]),
				 &all[data]);
	space->data = data;
	return &space->library;
}

/* If map has taken the place of image's code, put it as that code, under the file's name. */
static bool put_as_code(struct scan *scan, const struct pd_mmap *map, const struct image *image)
{
	bool any = false;

	for (size_t n = 0; n < image->code.count && strcmp(image->path, map->filename) != 0; n++) {
		struct pd_mmap part = image->code.items[n];
		uint64_t start = MAX(part.start, map->start);
		uint64_t end = MIN(part.start + part.len, map->start + map->len);

		if (start >= end)
			continue;
		part.pgoff += start - part.start;
		part.start = start;
		part.len = end - start;
		if (!any && part.len < map->len) /* the rest stays what it is */
			put_mmap(scan, map);
		put_mmap(scan, &part);
		any = true;
	}
	return any;
}

/* Servers copy their code to huge pages, and no reader could tell afterwards what was there. */
static bool put_as_copy(struct scan *scan, struct address_space *space, size_t n)
{
	const struct pd_mmap *map = &space->maps.all.items[n];

	if (!may_be_copy(map))
		return false;
	if (!space->program_sought)
		image_of_program(&space->program, space->pid, space->maps.tid);
	space->program_sought = true;
	return put_as_code(scan, map, &space->program) ||
	       put_as_code(scan, map, library_above(space, n));
}

static void put_maps(struct scan *scan, int pid)
{
	struct address_space space = { .pid = pid };

	if (!maps_read(&space.maps, pid, proc_live_thread(pid)))
		scan->denied += errno == EACCES || errno == EPERM;
	for (size_t n = 0; n < space.maps.all.count; n++) {
		struct pd_mmap *map = &space.maps.all.items[n];

		if (map->ino && map->prot & PROT_EXEC)
			map->build_id = build_id_of(scan, &space.maps, map);
		if ((map->prot & PROT_EXEC || scan->data_too) && !put_as_copy(scan, &space, n))
			put_mmap(scan, map);
	}
	maps_free(&space.maps);
	image_free(&space.program);
	image_free(&space.library);
}

static void put_process(struct scan *scan, int pid)
{
	struct id_set threads = { 0 };

	id_set_add_threads(&threads, pid);
	put_thread(scan, pid, pid); /* first, even if ids have wrapped around since it began */
	for (size_t i = 0; i < threads.count; i++)
		if (threads.items[i] != pid)
			put_thread(scan, pid, threads.items[i]);
	put_maps(scan, pid);
	free(threads.items);
}

void tasks_put(struct pd_buffer *b, const struct target *target, const struct event_list *events)
{
	struct scan scan = { .out = b, .first = events->items };
	struct id_set everyone = { 0 };
	const struct id_set *processes = &target->processes;

	for (size_t i = 0; i < events->count; i++)
		scan.data_too |= events->items[i].attr.mmap_data;
	if (target->kind == TARGET_COMMAND) { /* the kernel reports its exec and all after it */
		put_comm(&scan, processes->items[0], processes->items[0], "pdrecord-exec");
		return;
	}
	if (target->kind == TARGET_CPUS) {
		id_set_add_folder(&everyone, "/proc");
		processes = &everyone;
	}
	for (size_t i = 0; i < processes->count; i++)
		put_process(&scan, processes->items[i]);
	if (scan.denied)
		pd_warn("no permission to read the maps of %zu running process%s, whose code will "
			"go unnamed; that takes the capability SYS_PTRACE",
			scan.denied, scan.denied == 1 ? "" : "es");
	free(everyone.items);
	pd_map_free(&scan.build_ids, free);
}
