/* Where a thread's stack ends, by what the kernel knows.  It costs a reading of /proc/PID/maps. */
#include "pdrecord/stack/stack.h"

#include "pdrecord/system/maps.h"
#include "pdrecord/system/proc.h"

enum { GUARD_MAX = 1 << 20 }; /* malloc's arenas have larger reserves between them */

/* A mapping's end is taken for the top if a guard lies below, as under a coroutine's stack. */
static struct stack_bounds mapping_at(struct remote_thread thread, uint64_t sp)
{
	struct stack_bounds bounds = { 0, UINT64_MAX, 0 };
	struct maps maps = { 0 };
	uint64_t guard_end = 0;

	maps_read(&maps, thread.pid, thread.tid);
	for (size_t n = 0; n < maps.all.count && !bounds.start; n++) {
		const struct pd_mmap *map = &maps.all.items[n];
		uint64_t end = map->start + map->len;

		if (sp < end)
			bounds = (struct stack_bounds){ map->start, end,
							map->start == guard_end ? end : 0 };
		guard_end = !map->prot && map->len <= GUARD_MAX ? end : 0;
	}
	maps_free(&maps);
	return bounds;
}

struct stack_bounds stack_bounds_find(struct remote_thread thread, uint64_t sp)
{
	struct stack_bounds bounds = mapping_at(thread, sp);

	if (!bounds.start)
		return bounds;

	uint64_t top = remote_descriptor(thread);

	/* The first thread's descriptor may share a mapping with anything. */
	if (top <= sp || top > bounds.end || (thread.tid == thread.pid && !bounds.top))
		top = proc_stat_of(thread.pid, thread.tid).fields[PROC_STACK_START];
	if (sp < top && top <= bounds.end)
		bounds.top = top;
	return bounds;
}
