#include "pdhist/count/deferred.h"

#include <stdlib.h>

enum { WAITING_MAX = 4096 };

static void release(struct deferred *d, struct waiting_sample *w, const struct pd_items *user)
{
	struct pd_record rec = pd_record_at(w->record);
	struct pd_sample sample;

	pd_parse_sample(w->event, &rec, &sample);
	d->chain.size = 0;
	pd_put(&d->chain, sample.callchain.data, 8 * (sample.callchain.count - 2));
	pd_put64(&d->chain, (uint64_t)PERF_CONTEXT_USER);
	pd_put(&d->chain, user->data, 8 * user->count);
	sample.callchain = (struct pd_items){ d->chain.data, d->chain.size / 8 };
	d->count(d->context, w->event, &sample, rec.misc);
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

bool deferred_hold(struct deferred *d, const struct pd_event *event, const struct pd_record *rec,
		   const struct pd_sample *sample)
{
	const struct pd_items *chain = &sample->callchain;

	if (!deferred_is_unfinished(chain))
		return false;
	if (d->waiting.count == WAITING_MAX)
		release_oldest(d, WAITING_MAX / 2);
	*PD_PUSH(d->waiting) =
	    (struct waiting_sample){ .event = event,
				     .record = memcpy(pd_alloc(rec->size, 1), rec->data, rec->size),
				     .tid = sample->tid,
				     .cookie = pd_word(chain, chain->count - 1) };
	return true;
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

		if (w->cookie == cookie && (w->tid == who.tid || who.tid == -1))
			release(d, w, &user);
		else
			d->waiting.items[kept++] = *w;
	}
	d->waiting.count = kept;
	return true;
}

void deferred_finish(struct deferred *d)
{
	release_oldest(d, d->waiting.count);
	free(d->waiting.items);
	free(d->chain.data);
	*d = (struct deferred){ .count = d->count, .context = d->context };
}
