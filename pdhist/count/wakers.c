#include "pdhist/count/wakers.h"

#include <stdlib.h>

enum { WAKEUPS_MAX = 1 << 16 }; /* by then, nearly all belong to waits that were counted */

struct wakeup {
	uint32_t name, stack;
	uint64_t time;
};

/* The raw data has the waker's name only if the stream does not describe that thread. */
void wakers_note(struct wakers *w, struct callchains *chains, const struct pd_event *event,
		 const struct pd_sample *sample, bool with_stack)
{
	struct threads *threads = &chains->symbolizer->machine->threads;
	char *given = pd_format("%.*s", (int)sample->raw.count,
				sample->raw.count ? (const char *)sample->raw.data : "");
	const struct thread *thread =
	    *given ? threads_get(threads, 0, 0) : threads_get(threads, sample->pid, sample->tid);
	struct wakeup wakeup = { .time = sample->time };

	wakeup.name = *given ? pd_hist_string(chains->symbolizer->hist, given)
			     : symbolizer_comm(chains->symbolizer, thread);
	free(given);

	const struct pd_runtime_stack *frames =
	    thread_frames_of(&thread->frames, sample->time, sample->time);
	struct pd_row row = { .mode = PERF_RECORD_MISC_KERNEL };

	if (with_stack && frames)
		merge_stacks(&w->merger, chains, frames, event, sample, thread, &row);
	else if (with_stack && (sample->callchain.count || sample->stack.count))
		row.stack = callchains_node(chains, event, sample, thread, row.mode);
	wakeup.stack = row.stack;
	if (w->wakeups.count == WAKEUPS_MAX)
		wakers_clear(w);
	free(pd_map_set(&w->wakeups, (uint32_t)sample->addr,
			memcpy(pd_alloc(1, sizeof(wakeup)), &wakeup, sizeof(wakeup))));
}

/*
 * Drop the waker's kernel frames, which only show how the kernel wakes a thread.  A stack with no
 * other frames stays whole.
 */
static uint32_t above_kernel(const struct pd_hist *h, uint32_t stack)
{
	for (uint32_t at = stack; at; at = h->nodes.items[at].caller) {
		const struct pd_frame *frame = &h->frames.items[h->nodes.items[at].frame];

		if (frame->object && h->objects.items[frame->object].kind != PD_OBJECT_KERNEL)
			return at;
	}
	return stack;
}

static uint32_t continue_stack(struct pd_hist *h, uint32_t stack, const struct wakeup *wakeup)
{
	const char *name = pd_hist_text(h, wakeup->name);
	bool bracketed = strcmp(name, "[timer]") == 0 || strcmp(name, "[interrupt]") == 0;
	char *text =
	    bracketed ? pd_format(PD_WOKEN_BY "%s", name + 1) : pd_format(PD_WOKEN_BY "%s]", name);
	struct pd_frame mark = { .symbol = pd_hist_string(h, text) };

	free(text);
	stack = pd_hist_node(h, stack, pd_hist_frame(h, &mark));
	for (uint32_t at = above_kernel(h, wakeup->stack); at; at = h->nodes.items[at].caller)
		stack = pd_hist_node(h, stack, h->nodes.items[at].frame);
	return stack;
}

uint32_t wakers_join(struct wakers *w, struct pd_hist *hist, int32_t tid, uint64_t start,
		     struct pd_row *row, bool with_stack)
{

	struct wakeup *wakeup = pd_map_get(&w->wakeups, (uint32_t)tid);

	if (!wakeup || !wakeup->time || wakeup->time + PD_EARLY_WAKEUP < start)
		return 0;
	if (with_stack && row->frame)
		row->stack = continue_stack(hist, row->stack, wakeup);
	wakeup->time = 0;
	return wakeup->name;
}

void wakers_clear(struct wakers *w)
{
	pd_map_free(&w->wakeups, free);
	stack_merger_free(&w->merger);
	*w = (struct wakers){ 0 };
}
