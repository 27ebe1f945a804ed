/* CPython, from 3.9 to 3.14. */
#include "pdrecord/python/python.h"

#include <stdlib.h>

#include "pdrecord/system/proc.h"

enum { THREAD_SLOTS = 1 << 10, STATE_SIZE = 192 /* as far as it is read */ };

struct cache {
	struct known_thread {
		struct remote_thread id;
		struct py_thread thread;
	} threads[THREAD_SLOTS];
	struct py_stack stack;
	struct py_texts texts;
};

static void *cache_new(void)
{
	return pd_alloc(1, sizeof(struct cache));
}

static void cache_free(void *state)
{
	struct cache *cache = state;

	free(cache->stack.frames.items);
	py_texts_free(&cache->texts);
	free(cache);
}

/* The number that the thread has in its own pid namespace. */
static uint64_t innermost_tid(struct remote_thread thread)
{
	int64_t tid = proc_status_last(thread.tid, "NSpid:");

	return (uint64_t)(tid > 0 ? tid : thread.tid);
}

static struct py_thread *thread_of(struct cache *cache, struct remote_thread id)
{
	struct known_thread *slot = &cache->threads[(uint32_t)id.tid % THREAD_SLOTS];

	if (slot->id.tid != id.tid || slot->id.pid != id.pid)
		*slot = (struct known_thread){ .id = id };
	return &slot->thread;
}

/* Python knows a thread by its struct pthread, which unlike a tid holds across forks. */
static bool read_frames(void *state, const void *process, const struct sampled_thread *sampled,
			struct named_frames *frames)
{
	struct cache *cache = state;
	const struct py_image *image = process;
	struct view *v = sampled->memory;
	struct py_thread *thread = thread_of(cache, sampled->id);

	thread->descriptor = remote_descriptor(sampled->id);
	thread->sp = sampled->registers[REGISTER_SP];
	if (!thread->descriptor && !thread->tid)
		thread->tid = innermost_tid(sampled->id);
	view_announce(v, image->runtime + image->layout.at[RUNTIME_INTERPRETERS], sizeof(uint64_t));
	if (thread->state)
		view_announce(v, thread->state, STATE_SIZE);
	frames->stack.loop = image->loop;
	frames->stack.loop_size = image->loop_size;
	py_find_frames(v, image, thread, &cache->stack);
	if (!v->failed)
		py_name_frames(v, image, &cache->stack, &cache->texts, frames);
	return !v->failed;
}

const struct runtime python_runtime = {
	"--python", "Python",  PYTHON_DSO, "add Python's frames",
	py_locate,  cache_new, cache_free, read_frames,
};
