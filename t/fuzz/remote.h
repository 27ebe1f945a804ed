/* For the readers of runtimes: the input is mapped at BASE, as a process's memory. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "pdrecord/remote/runtime.h"
#include "t/fuzz/fuzz.h"

enum { BASE = 0x10000000, SIZE = 1 << 15 };

static inline unsigned char *map_input(const uint8_t *data, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	void *memory = mmap((void *)BASE, SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	return memcpy(memory, data, MIN(size, SIZE));
}

/* Whatever is read must fit a record, and be understood again. */
static inline void check_frames(struct named_frames *named)
{
	struct pd_buffer b = { 0 };
	struct pd_runtime_stack copy = { 0 };

	for (size_t n = 0; n < named->stack.frames.count; n++)
		named->stack.frames.items[n].function++; /* an id is never 0 */
	pd_put_runtime_stack(&b, &named->stack);
	if (b.size > PD_RECORD_MAX - PD_PRIVATE_SIZE ||
	    !pd_parse_runtime_stack(pd_cursor_of(b.data, b.size), &copy) ||
	    (copy.frames.count != named->stack.frames.count && !copy.is_cut))
		abort();
	pd_runtime_stack_free(&copy);
	free(b.data);
}

/* Read one thread several times, so that the last turn finds its answers in the cache. */
static inline void read_repeatedly(const struct runtime *runtime, const void *process,
				   const uint32_t registers[REGISTERS_MAX], int turns)
{
	static struct view view;
	struct sampled_thread thread = { .id = { getpid(), getpid() }, .memory = &view };
	struct named_frames named = { 0 };
	void *cache = runtime->cache_new();

	for (size_t n = 0; n < REGISTERS_MAX; n++)
		thread.registers[n] = registers[n];
	for (int turn = 0; turn < turns; turn++) {
		view_begin(&view, thread.id);
		named_frames_clear(&named);
		runtime->read(cache, process, &thread, &named);
		check_frames(&named);
	}
	runtime->cache_free(cache);
	named_frames_free(&named);
}
