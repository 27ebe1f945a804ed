#include "pdhist/query/row_filter.h"

#include <stdlib.h>

enum verdict { TESTED = 1 << 0, PASSES = 1 << 1, IS_PARENT = 1 << 2 };

void row_filter_init(struct row_filter *s)
{
	s->wakeups = pd_hist_find_wakeups(s->from);
	stack_filter_init(&s->stacks, s->filter, s->from, s->wakeups);
	s->frame_verdicts = pd_alloc(s->from->frames.count, sizeof(*s->frame_verdicts));
	s->parents = pd_alloc(s->new_parents ? s->from->nodes.count : 0, sizeof(*s->parents));
}

void row_filter_free(struct row_filter *s)
{
	stack_filter_free(&s->stacks);
	free(s->frame_verdicts);
	free(s->parents);
	free(s->wakeups);
}

static bool test_frame(struct row_filter *s, uint32_t n, enum verdict question)
{
	const struct pd_frame *frame = &s->from->frames.items[n];
	struct filter *filter = s->filter;

	if (!s->frame_verdicts[n]) {
		bool passes = !(frame->flags & PD_FRAME_FILTERED) &&
			      !stack_filter_hides(&s->stacks, n) &&
			      filter_passes_frame(filter, s->from, frame);
		bool parent =
		    s->new_parents && frame->symbol &&
		    regexec(&filter->parent, pd_hist_text(s->from, frame->symbol), 0, NULL, 0) == 0;

		s->frame_verdicts[n] =
		    (uint8_t)(TESTED | (passes ? PASSES : 0) | (parent ? IS_PARENT : 0));
	}
	return s->frame_verdicts[n] & question;
}

static bool is_inlined(const struct row_filter *s, uint32_t node)
{
	return s->from->frames.items[s->from->nodes.items[node].frame].flags & PD_FRAME_INLINED;
}

uint32_t row_filter_stack_end(const struct row_filter *s, uint32_t n)
{
	const struct pd_node *nodes = s->from->nodes.items;

	if (s->max_stack >= STACK_DEPTH_MAX)
		return 0;
	n = stack_filter_own(&s->stacks, n);
	for (size_t depth = 0; n && depth < s->max_stack; n = nodes[n].caller)
		depth += !is_inlined(s, n) && !stack_filter_hides(&s->stacks, nodes[n].frame);
	return n;
}

uint32_t row_filter_trim_waker(const struct row_filter *s, uint32_t n)
{
	const struct pd_node *nodes = s->from->nodes.items;
	uint32_t wakeup = pd_without_waker(s->wakeups, n);
	size_t depth = 0;

	if (wakeup == n || stack_filter_hides(&s->stacks, nodes[wakeup].frame))
		return wakeup;
	if (s->max_stack >= STACK_DEPTH_MAX)
		return n;
	for (uint32_t at = n; at != wakeup; at = nodes[at].caller)
		depth += !is_inlined(s, at);
	/* A waker's outermost frame is the stack's last. */
	for (; n != wakeup && (depth > s->max_stack || is_inlined(s, n)); n = nodes[n].caller)
		depth -= !is_inlined(s, n);
	return n;
}

/* The innermost function on the stack that -p matches, as a string of from; or 0. */
static uint32_t parent_of(struct row_filter *s, uint32_t stack)
{
	const struct pd_node *nodes = s->from->nodes.items;
	uint32_t at = stack, end = row_filter_stack_end(s, stack);

	if (end) {
		while (at != end && !test_frame(s, nodes[at].frame, IS_PARENT))
			at = nodes[at].caller;
		return at == end ? 0 : s->from->frames.items[nodes[at].frame].symbol;
	}
	while (at && !s->parents[at] && !test_frame(s, nodes[at].frame, IS_PARENT))
		at = nodes[at].caller;

	uint32_t parent = !at		   ? 0
			  : s->parents[at] ? s->parents[at] - 1
					   : s->from->frames.items[nodes[at].frame].symbol;

	for (; stack != at; stack = nodes[stack].caller)
		s->parents[stack] = parent + 1;
	return parent;
}

static bool has_passing_caller(struct row_filter *s, uint32_t stack)
{
	const struct pd_node *nodes = s->from->nodes.items;

	uint32_t end = row_filter_stack_end(s, stack);

	while (stack != end && !test_frame(s, nodes[stack].frame, PASSES))
		stack = nodes[stack].caller;
	return stack != end;
}

bool row_filter_passes_frame(struct row_filter *s, uint32_t frame)
{
	return test_frame(s, frame, PASSES);
}

enum row_verdict row_filter_apply(struct row_filter *s, const struct pd_row *row, uint32_t *parent)
{
	struct filter *filter = s->filter;

	if (!filter_counts_row(filter, s->from, row))
		return ROW_UNCOUNTED;
	*parent =
	    s->new_parents ? parent_of(s, stack_filter_own(&s->stacks, row->stack)) : row->parent;

	if (!stack_filter_keeps(&s->stacks, filter, row))
		return ROW_DROPPED;

	bool passes = test_frame(s, stack_filter_leaf(&s->stacks, row), PASSES) ||
		      (row->source && test_frame(s, row->source, PASSES));

	if (!filter_passes_thread(filter, s->from, row) ||
	    (!passes &&
	     !(s->children && has_passing_caller(s, pd_without_waker(s->wakeups, row->stack)))) ||
	    (filter->exclude_other &&
	     (!*parent || strcmp(pd_hist_text(s->from, *parent), NO_PARENT) == 0)))
		return ROW_DROPPED;
	return passes ? ROW_KEPT : ROW_KEPT_FOR_CALLERS;
}
