/* From a sampled thread to the VM's object for it, which is known by its stack. */
#include "pdrecord/java/java.h"

#include <stdlib.h>
#include <sys/param.h>

#include "pdrecord/java/walk.h"

enum { THREAD_SLOTS = 1 << 12, THREADS_MAX = 1 << 15, THREADS_AT_ONCE = 128 };

struct cache {
	struct known_thread {
		int32_t tid;
		uint64_t serial;      /* of its VM */
		uint64_t java_thread; /* or 0 if it had none, while the VM's list was: */
		uint64_t list;
	} threads[THREAD_SLOTS];
	struct java_walk walk;
};

static void *cache_new(void)
{
	return pd_alloc(1, sizeof(struct cache));
}

static void cache_free(void *cache)
{
	java_walk_free(&((struct cache *)cache)->walk);
	free(cache);
}

/* The read fails if the thread has not yet noted where its stack is, as JDK 8 lists it sooner. */
static bool has_on_stack(struct view *v, const struct jvm *vm, uint64_t java_thread, uint64_t sp)
{
	uint64_t base = jvm_get(v, vm, JVM_THREAD_STACK_BASE, java_thread),
		 size = jvm_get(v, vm, JVM_THREAD_STACK_SIZE, java_thread);

	v->failed |= !base || !size;
	return sp < base && base - sp <= size;
}

static uint64_t search_array(struct view *v, const struct jvm *vm, uint64_t list, uint64_t sp)
{
	uint64_t all = jvm_get(v, vm, JVM_LIST_THREADS, list),
		 count = MIN(jvm_get(v, vm, JVM_LIST_LENGTH, list), THREADS_MAX);

	for (uint64_t n = 0; n < count; n++) {
		for (uint64_t next = n;
		     n % THREADS_AT_ONCE == 0 && next < MIN(count, n + THREADS_AT_ONCE); next++)
			view_announce(
			    v, view_word(v, all + 8 * next) + vm->at[JVM_THREAD_STACK_BASE], 16);
		if (has_on_stack(v, vm, view_word(v, all + 8 * n), sp))
			return view_word(v, all + 8 * n);
	}
	return 0;
}

static uint64_t search_chain(struct view *v, const struct jvm *vm, uint64_t thread, uint64_t sp)
{
	for (size_t n = 0; thread && n < THREADS_MAX;
	     n++, thread = jvm_get(v, vm, JVM_THREAD_NEXT, thread))
		if (has_on_stack(v, vm, thread, sp))
			return thread;
	return 0;
}

/*
 * The collector's threads are in no list, and are looked for again only once that has changed.  A
 * thread's object is freed when it detaches, and its stack's bounds are then cleared or
 * overwritten.
 */
static uint64_t find_thread(struct cache *cache, const struct jvm *vm,
			    const struct sampled_thread *thread)
{
	struct known_thread *known = &cache->threads[(uint32_t)thread->id.tid % THREAD_SLOTS];
	struct view *v = thread->memory;
	uint64_t sp = thread->registers[REGISTER_SP];
	bool is_same = known->tid == thread->id.tid && known->serial == vm->serial;
	bool is_array = jvm_has(vm, JVM_THREAD_LIST);

	if (is_same && known->java_thread && has_on_stack(v, vm, known->java_thread, sp))
		return known->java_thread;
	v->failed = false;

	uint64_t head = jvm_get(v, vm, is_array ? JVM_THREAD_LIST : JVM_THREAD_FIRST, 0);
	uint64_t list = pd_hash(head, jvm_get(v, vm, JVM_THREAD_COUNT, 0));

	if (is_same && !known->java_thread && known->list == list)
		return 0;

	uint64_t found = is_array ? search_array(v, vm, head, sp) : search_chain(v, vm, head, sp);

	/* A thread that is on another stack for now, as in a signal's handler, is not forgotten. */
	if (found || (!v->failed && !(is_same && known->java_thread)))
		*known = (struct known_thread){ thread->id.tid, vm->serial, found, list };
	return found;
}

static bool read_frames(void *state, const void *process, const struct sampled_thread *thread,
			struct named_frames *frames)
{
	struct cache *cache = state;
	const struct jvm *vm = process;

	view_announce(thread->memory, vm->interpreter_queue + vm->at[JVM_QUEUE_SIZE],
		      sizeof(int32_t));

	uint64_t java_thread = find_thread(cache, vm, thread);

	if (!java_thread)
		return !thread->memory->failed;
	thread->memory->failed = false; /* if so, for another thread */
	java_walk_thread(&cache->walk, vm, thread, java_thread, frames);
	frames->stack.loop = vm->own_code;
	return !thread->memory->was_denied;
}

const struct runtime java_runtime = {
	"--java",   "Java",    JAVA_DSO,   "add the frames of Java",
	jvm_locate, cache_new, cache_free, read_frames,
};
