#include "pdhist/count/deferred_callchain.h"

#include <stdlib.h>

enum { WAITING_MAX = 4096 };

static void release(struct deferred *d, struct waiting_sample *w, const struct pd_items *user)
{
	struct pd_record rec = pd_record_at(w->record);
	struct address_space *kernel = d->machine->kernel;
	struct pd_sample sample;

	pd_parse_sample(w->info.event, &rec, &sample);
	d->chain.size = 0;
	pd_put(&d->chain, sample.callchain.data, 8 * (sample.callchain.count - 2));
	pd_put64(&d->chain, (uint64_t)PERF_CONTEXT_USER);
	pd_put(&d->chain, user->data, 8 * user->count);
	sample.callchain = (struct pd_items){ d->chain.data, d->chain.size / 8 };
	w->thread.process = &w->process;
	w->info.thread = &w->thread;
	w->info.sample = &sample;
	d->machine->kernel = w->kernel;
	d->count(d->context, &w->info);
	d->machine->kernel = kernel;
	w->info.sample = NULL;
	space_release(w->kernel);
	space_release(w->process.space);
	free(w->thread.comm);
	free((void *)w->info.deltas);
	free(w->record);
}

static void release_oldest(struct deferred *d, size_t count)
{
	for (size_t n = 0; n < count; n++)
		release(d, &d->waiting.items[n], &(struct pd_items){ 0 });
	d->waiting.count -= count;
	for (size_t n = 0; n < d->waiting.count; n++)
		d->waiting.items[n] = d->waiting.items[count + n];
}

static void *copy_of(const void *data, size_t size)
{
	return size ? memcpy(pd_alloc(size, 1), data, size) : NULL;
}

void deferred_add(struct deferred *d, const struct sample_info *info, const struct pd_record *rec)
{
	const struct pd_items *chain = &info->sample->callchain;
	const struct thread *thread = info->thread;
	struct waiting_sample w = {
		.info = *info,
		.record = copy_of(rec->data, rec->size),
		.thread = *thread,
		.process = *thread->process,
		.kernel = space_share(d->machine->kernel),
		.cookie = pd_word(chain, chain->count - 1),
	};

	space_share(w.process.space);
	w.thread.frames = (struct thread_frames){ 0 }; /* it has no dump to merge them with */
	w.thread.deep = NULL;
	w.thread.comm = thread->comm ? pd_strdup(thread->comm) : NULL;
	w.info.deltas = copy_of(info->deltas, info->nr_deltas * sizeof(*info->deltas));
	if (d->waiting.count == WAITING_MAX)
		release_oldest(d, WAITING_MAX / 2);
	*PD_PUSH(d->waiting) = w;
}

bool deferred_complete(struct deferred *d, const struct pd_event *event,
		       const struct pd_record *rec)
{
	struct pd_cursor c = pd_body(rec);
	uint64_t cookie = pd_u64(&c);
	struct pd_items user = { .count = pd_u64(&c) };
	struct pd_sample who;
	size_t kept = 0;

	user.data = pd_take(&c, user.count, 8);
	if (c.overrun || !event || !pd_parse_trailer(event, rec, &who))
		return false;
	for (size_t n = 0; n < d->waiting.count; n++) {
		struct waiting_sample *w = &d->waiting.items[n];

		if (w->cookie == cookie && (w->thread.tid == who.tid || who.tid == -1))
			release(d, w, &user);
		else
			d->waiting.items[kept++] = *w;
	}
	d->waiting.count = kept;
	return true;
}

void deferred_flush(struct deferred *d, uint64_t until)
{
	size_t due = 0;

	while (due < d->waiting.count && d->waiting.items[due].info.time < until)
		due++;
	release_oldest(d, due);
}

void deferred_finish(struct deferred *d)
{
	release_oldest(d, d->waiting.count);
	free(d->waiting.items);
	free(d->chain.data);
}
