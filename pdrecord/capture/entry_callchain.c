/*
 * The step that completes call chains at a function's entry, where no frame pointer leads to the
 * caller yet.  The probe has fetched that address.  The kernel adds it only from Linux 6.12, and if
 * the function begins by making a frame.
 */
#include <stdlib.h>

#include "pdrecord/probe/registers.h"
#include "pdrecord/step/step.h"
#include "pdrecord/system/tracefs.h"

struct callers {
	struct pd_buffer longer;
	size_t offsets[]; /* of the field in each event's raw data, or 0 */
};

static void *open_step(struct capture *c)
{
	struct callers *all = pd_alloc(1, sizeof(*all) + c->events->count * sizeof(size_t));
	bool has_any = false;

	for (const struct event *e = c->events->items; e < c->events->items + c->events->count; e++)
		if (e->is_uprobe && e->call_graph.kind == CALL_GRAPH_FP)
			has_any |= all->offsets[e->index] =
			    tracefs_offset(e->tracepoint, PROBE_CALLER);
	if (has_any)
		return all;
	free(all);
	return NULL;
}

static bool take_sample(struct capture *c, void *state, struct item *item)
{
	struct callers *all = state;
	const struct pd_items *chain = &item->fields.callchain, *raw = &item->fields.raw;
	const struct pd_record *rec = &item->rec;
	size_t offset = all->offsets[item->event->index];
	uint64_t caller = offset && offset + 8 <= raw->count ? pd_load64(raw->data + offset) : 0;

	(void)c;
	if (!caller || chain->count < 2 || pd_word(chain, 0) != PERF_CONTEXT_USER ||
	    rec->size + 8 > PD_RECORD_MAX || (chain->count > 2 && pd_word(chain, 2) == caller))
		return true;

	const unsigned char *body = pd_body(rec).pos, *rest = chain->data + 16;

	all->longer.size = 0;
	pd_record_begin(&all->longer, rec->type, rec->misc);
	pd_put(&all->longer, body, (size_t)(chain->data - 8 - body));
	pd_put64(&all->longer, chain->count + 1);
	pd_put(&all->longer, chain->data, 16);
	pd_put64(&all->longer, caller);
	pd_put(&all->longer, rest, (size_t)(rec->data + rec->size - rest));
	item->rec = pd_record_end(&all->longer, 0);
	pd_parse_sample(item->layout, &item->rec, &item->fields);
	return true;
}

static void close_step(struct capture *c, void *state)
{
	(void)c;
	free(((struct callers *)state)->longer.data);
	free(state);
}

const struct step entry_callchain_step = { open_step, take_sample, .close = close_step };
