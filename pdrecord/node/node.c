/* From a sampled thread to its isolate, which is known by an entry frame on the thread's stack. */
#include "pdrecord/node/node.h"

#include <stdlib.h>

#include "pdrecord/node/walk.h"

enum { THREAD_SLOTS = 1 << 10, STACK_MAX = 64 << 20, THREAD_LOCAL_WORDS = 256 };

/* On x86-64, generated code keeps r13 this far into its isolate. */
enum { REGISTER_ROOT = 21, ROOT_BIAS = 128 };

struct cache {
	struct known_thread {
		int32_t tid;
		uint64_t serial; /* of its V8 */
		uint64_t isolate;
	} threads[THREAD_SLOTS];
	struct js_walk walk;
	uint64_t readings;
};

static void *cache_new(void)
{
	return pd_alloc(1, sizeof(struct cache));
}

static void cache_free(void *cache)
{
	js_walk_free(&((struct cache *)cache)->walk);
	free(cache);
}

static bool may_be_pointer(uint64_t word)
{
	return word >> 20 && !(word >> 47) && word % 8 == 0;
}

/* The collector's threads know the isolate too.  All but the first have their stack below `top`. */
static bool runs_here(const struct v8 *v8, const struct sampled_thread *thread, uint64_t isolate,
		      uint64_t top)
{
	uint64_t sp = thread->registers[REGISTER_SP];
	uint64_t fp =
	    may_be_pointer(isolate) ? view_word(thread->memory, isolate + v8->version.entry_fp) : 0;

	return fp - sp < STACK_MAX && (top < sp || fp < top) && js_is_entry_frame(v8, thread, fp);
}

/* V8 keeps the isolate in a thread-local variable, and those lie just below the thread's struct. */
static uint64_t search(const struct v8 *v8, const struct sampled_thread *thread)
{
	uint64_t top = remote_descriptor(thread->id), words[THREAD_LOCAL_WORDS];

	if (runs_here(v8, thread, thread->registers[REGISTER_ROOT] - ROOT_BIAS, top))
		return thread->registers[REGISTER_ROOT] - ROOT_BIAS;
	view_read(thread->memory, top - sizeof(words), words, sizeof(words));
	for (size_t n = 0; n < PD_COUNT(words); n++)
		if (may_be_pointer(words[n]))
			view_announce(thread->memory, words[n] + v8->version.entry_fp, 8);
	for (size_t n = PD_COUNT(words); n--;)
		if (runs_here(v8, thread, words[n], top))
			return words[n];
	return 0;
}

static bool read_frames(void *state, const void *process, const struct sampled_thread *thread,
			struct named_frames *frames)
{
	struct cache *cache = state;
	const struct v8 *v8 = process;
	struct view *v = thread->memory;
	struct known_thread *known = &cache->threads[(uint32_t)thread->id.tid % THREAD_SLOTS];
	uint64_t isolate =
	    known->tid == thread->id.tid && known->serial == v8->serial ? known->isolate : 0;

	if (isolate && !view_word(v, isolate + v8->version.entry_fp) && !v->failed)
		return true; /* it runs no JavaScript just now */
	if (!runs_here(v8, thread, isolate, 0))
		isolate = search(v8, thread);
	if (!isolate)
		return !v->was_denied;
	*known = (struct known_thread){ thread->id.tid, v8->serial, isolate };
	v->failed = false;

	struct heap heap = { v, v8, pd_hash(pd_hash(v8->serial, isolate), (uint32_t)known->tid),
			     ++cache->readings };

	return js_walk_thread(&cache->walk, heap, isolate, thread, frames);
}

const struct runtime node_runtime = {
	"--node",  "JavaScript", JS_DSO,     "add the frames of Node's JavaScript",
	v8_locate, cache_new,	 cache_free, read_frames,
};
