#include "pdhist/frame/merge_stacks.h"

#include <stdlib.h>
#include <sys/param.h>

#define RETURNED SIZE_MAX /* its native frame had returned when the sample was taken */

/* A frame of the merged stack. */
struct merged_frame {
	const struct pd_runtime_frame *runtime; /* NULL for a native frame */
	struct location location;
};

static bool is_loop(const struct stack_merger *w, size_t n)
{
	return w->native.items[n].frame_sp &&
	       w->native.items[n].address - w->stack->loop < w->stack->loop_size;
}

/*
 * The native frame whose stack range holds anchor.  It is native->count if that frame lies beyond
 * those that were unwound.
 */
static size_t match_by_anchor(const struct frame_list *native, uint64_t anchor, size_t from,
			      bool ends_in_runtime)
{
	const struct listed_frame *frames = native->items;

	for (size_t n = from; n + 1 < native->count; n++)
		if (frames[n].frame_sp && frames[n].frame_sp <= anchor &&
		    anchor < frames[n + 1].frame_sp)
			return n;
	if (ends_in_runtime && frames[native->count - 1].frame_sp <= anchor)
		return native->count - 1;
	for (size_t n = 0; !from && n < native->count; n++)
		if (frames[n].frame_sp)
			return anchor < frames[n].frame_sp ? RETURNED : native->count;
	return native->count;
}

/*
 * With no anchors, pair the runtime's frames with the native frames of its evaluation loop.  The
 * innermost loop may have no runtime frame at this instant, so a whole stack is paired from the
 * outside.  A loop that is in a cold part of its function is missed, and then the innermost loop
 * gets two frames.
 */
static void match_by_count(struct stack_merger *w, bool whole)
{
	size_t *anchors = w->anchors.items, count = w->anchors.count, beyond = w->native.count;
	size_t done = 0, last = beyond;

	for (size_t step = 0; step < beyond && done < count; step++) {
		size_t n = whole ? beyond - 1 - step : step;

		if (is_loop(w, n)) {
			anchors[whole ? count - 1 - done : done] = last = n;
			done++;
		}
	}
	for (; done < count; done++)
		anchors[whole ? count - 1 - done : done] = whole ? last : beyond;
}

static void match_frames(struct stack_merger *w, enum cut cut)
{
	const struct pd_runtime_frame *frames = w->stack->frames.items;
	size_t from = 0, native_frame = 0;

	w->anchors.count = 0;
	for (size_t n = 0; n < w->stack->frames.count; n++) {
		if (frames->anchor && (!n || frames[n].anchor != frames[n - 1].anchor))
			native_frame = match_by_anchor(&w->native, frames[n].anchor, from,
						       cut == CUT_IN_RUNTIME);
		from = native_frame == RETURNED ? from : native_frame;
		*PD_PUSH(w->anchors) = native_frame;
	}
	if (!frames->anchor)
		match_by_count(w, !cut && !w->stack->is_cut);
}

/*
 * Under -X perf, a generated stub calls the loop.  It is left out, as it repeats the frame's name.
 */
static bool is_left_out(const struct stack_merger *w, size_t n, size_t inner_native, bool between)
{
	const struct dso *dso = w->native.items[n].location.dso;

	return (between && dso == w->own_code) ||
	       (n == inner_native + 1 && dso && dso->kind == DSO_JIT);
}

static void list_merged_frames(struct stack_merger *w)
{
	size_t next = 0, count = w->anchors.count, inner_native = RETURNED;

	w->merged.count = 0;
	while (next < count && w->anchors.items[next] == RETURNED)
		next++;
	for (size_t n = 0; n <= w->native.count; n++) {
		for (; next < count && w->anchors.items[next] <= n; next++, inner_native = n)
			*PD_PUSH(w->merged) =
			    (struct merged_frame){ .runtime = &w->stack->frames.items[next] };
		if (n == w->native.count || n == inner_native ||
		    (inner_native != RETURNED && is_left_out(w, n, inner_native, next < count)))
			continue;
		*PD_PUSH(w->merged) =
		    (struct merged_frame){ .location = w->native.items[n].location };
	}
}

static uint32_t frame_of(struct symbolizer *s, const struct pd_runtime_frame *runtime)
{
	struct pd_function function =
	    runtime_function(&s->machine->threads.functions, runtime->function);
	struct pd_frame frame = { .line = s->details & DETAIL_LINE ? runtime->line : 0 };
	uint32_t dso = pd_hist_string(s->hist, function.dso);

	if (s->details & DETAIL_DSO)
		frame.object =
		    pd_hist_object(s->hist, &(struct pd_object){ dso, dso, .kind = PD_OBJECT_JIT });
	if (s->details & DETAIL_SYMBOL) {
		frame.symbol = pd_hist_string(s->hist, function.name);
		frame.variant = pd_hist_string(s->hist, function.variant);
	}
	if (s->details & DETAIL_FILE)
		frame.file = pd_hist_string(s->hist, function.file);
	if (s->hist->flags & PD_HIST_DETAIL) {
		frame.site_file = frame.file;
		frame.site_line = frame.line;
	}
	return pd_hist_frame(s->hist, &frame);
}

void merge_stacks(struct stack_merger *w, struct callchains *k,
		  const struct pd_runtime_stack *stack, const struct pd_event *event,
		  const struct pd_sample *sample, const struct thread *thread, struct pd_row *row)
{
	struct pd_hist *h = k->symbolizer->hist;

	w->stack = stack;
	w->own_code = symbolizer_locate(k->symbolizer, thread->process->space, stack->loop).dso;
	k->unwinder.runtime = stack;
	callchains_list(k, event, sample, thread, row->mode, &w->native);
	k->unwinder.runtime = NULL;
	match_frames(w, k->cut);
	list_merged_frames(w);

	const struct merged_frame *merged = w->merged.items;

	if (merged->runtime)
		row->frame = frame_of(k->symbolizer, merged->runtime);
	if (!(h->flags & PD_HIST_STACKS))
		return;
	row->stack = 0;
	row->cut = w->merged.count > k->max_depth ? CUT_NOT
		   : w->stack->is_cut		  ? CUT_BY_SIZE
						  : k->cut;
	for (size_t n = MIN(w->merged.count, k->max_depth); n--;)
		if (merged[n].runtime)
			row->stack =
			    pd_hist_node(h, row->stack, frame_of(k->symbolizer, merged[n].runtime));
		else
			row->stack = symbolizer_push(k->symbolizer, row->stack, merged[n].location);
}

void stack_merger_free(struct stack_merger *w)
{
	free(w->native.items);
	free(w->anchors.items);
	free(w->merged.items);
}
