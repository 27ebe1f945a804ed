/*
 * Recognising code that a process has copied to huge pages.  Servers copy their code to huge pages
 * at its own address.  The kernel reports that as anonymous memory, like generated code, but the
 * copy should keep the file's names.  No record reports an unmapping, so memory over a library's
 * code may also be a JIT's, after the library was closed.  It counts as a copy only if its bounds
 * match that code's.  A program cannot be closed, so it needs no such match.
 */
#include "pdhist/model/machine.h"

#include <sys/param.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, SEGMENTS_MAX = 4 };

static uint64_t end_of(const struct map *map)
{
	return map->start + map->size;
}

static bool is_copy(const struct map *memory, const struct map *code)
{
	uint64_t end = end_of(code);
	bool starts =
	    memory->start == code->start || memory->start == code->start + -code->start % HUGE_PAGE;
	bool ends = end_of(memory) == end || end_of(memory) == end - end % HUGE_PAGE;
	/* A loader maps the first segment over the whole image; a JIT may use the .bss. */
	bool is_first = code->start + code->delta == 0;

	if (code->dso->is_permanent)
		return !is_first || starts || (memory->start | memory->size) % HUGE_PAGE == 0;
	if (is_first && memory->size >= HUGE_PAGE && end_of(memory) < end)
		return starts;
	return starts && ends && memory->size > PAGE; /* a single page could match by chance */
}

static bool is_other_build(const struct pd_mmap *mmap, const struct dso *dso)
{
	return mmap->build_id.size && !pd_build_id_equal(&mmap->build_id, &dso->build_id);
}

static void restore(struct process *process, const struct pd_mmap *mmap, const struct map *memory,
		    uint64_t *versions)
{
	uint64_t end = end_of(memory);

	for (int n = 0; n < SEGMENTS_MAX && end > memory->start; n++) {
		const struct map *code = space_nearest(process->code, end - 1);

		if (code->start >= end || end_of(code) <= memory->start)
			return;
		if (is_copy(memory, code) && !is_other_build(mmap, code->dso)) {
			struct map copy = *code;

			copy.start = MAX(code->start, memory->start);
			copy.size = MIN(end_of(code), end) - copy.start;
			copy.dso->is_permanent = true;
			process->space = space_insert(process->space, &copy, ++*versions);
		}
		end = code->start;
	}
}

void copied_code_apply(struct process *process, const struct pd_mmap *mmap, const struct map *map,
		       uint64_t *versions)
{
	if (pd_mmap_is_memory(mmap)) {
		restore(process, mmap, map, versions);
	} else if (map->dso->kind == DSO_FILE && !map->dso->by_address) {
		/* The program comes first, unless the recording began without describing it. */
		map->dso->is_permanent |= !process->code->count && !strstr(map->dso->name, ".so");
		process->code = space_insert(process->code, map, 0);
	}
}
