#include "pdrecord/remote_reader/reading.h"

#include <stdlib.h>

struct reading_cache {
	struct stack_tops *tops;
	void *of_runtime[RUNTIMES];
	struct view memory;
};

struct reading_cache *reading_cache_new(void)
{
	struct reading_cache *cache = pd_alloc(1, sizeof(*cache));

	cache->tops = stack_tops_new();
	return cache;
}

void reading_cache_free(struct reading_cache *cache)
{
	for (size_t n = 0; n < RUNTIMES; n++)
		if (cache->of_runtime[n])
			runtimes[n]->cache_free(cache->of_runtime[n]);
	free(cache->tops);
	free(cache);
}

void reading_clear(struct reading *r)
{
	r->has_frames = false;
	r->deep.ranges.count = r->deep.bytes.size = 0;
	r->failure = 0;
}

void reading_free(struct reading *r)
{
	if (!r)
		return;
	named_frames_free(&r->frames);
	deep_stack_free(&r->deep);
	free(r);
}

void reading_add_frames(struct reading *r, struct reading_cache *cache,
			const struct found_runtime *found, const struct perf_event_attr *attr,
			const struct pd_sample *sample)
{
	const struct runtime *runtime = runtimes[found->number];
	struct sampled_thread thread = { .id = { sample->pid, sample->tid },
					 .dump = sample->stack,
					 .memory = &cache->memory };
	void **own = &cache->of_runtime[found->number];

	for (unsigned n = 0; n < REGISTERS_MAX; n++)
		thread.registers[n] = register_value(attr, sample, n);
	*own = *own ? *own : runtime->cache_new();
	view_begin(thread.memory, thread.id);
	named_frames_clear(&r->frames);
	r->has_frames = runtime->read(*own, found->process, &thread, &r->frames);
	if (!r->has_frames)
		r->failure = thread.memory->was_denied ? PD_LOSS_DENIED : PD_LOSS_MOVED;
}

void reading_add_deep_stack(struct reading *r, struct reading_cache *cache,
			    const struct perf_event_attr *attr, const struct pd_sample *sample)
{
	unsigned char byte;

	deep_stack_read(&r->deep, cache->tops, attr, sample);
	errno = 0;
	if (!r->deep.bytes.size &&
	    !remote_read((struct remote_thread){ sample->pid, sample->tid }, r->deep.sp, &byte,
			 1) &&
	    remote_was_denied())
		r->failure = PD_LOSS_DENIED;
}
