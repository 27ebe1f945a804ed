#include "pdhist/query/stack_filter.h"

#include <stdlib.h>

enum { IS_SHOWN = 1 << STACK_PATTERNS, IS_TESTED = IS_SHOWN << 1 };

static uint8_t test_name(struct filter *filter, const char *name)
{
	uint8_t matches = IS_TESTED;

	for (enum stack_pattern n = 0; n < STACK_PATTERNS; n++) {
		struct pattern *pattern = &filter->patterns[n];

		if (pattern->text && regexec(&pattern->regex, name, 0, NULL, 0) == 0) {
			matches |= (uint8_t)(1U << n);
			pattern->has_matched = true;
		}
	}
	return matches;
}

void stack_filter_init(struct stack_filter *s, struct filter *filter, const struct pd_hist *from,
		       const uint32_t *wakeups)
{
	*s = (struct stack_filter){ .from = from, .wakeups = wakeups };
	if (!filter_stack_flag(filter))
		return;

	uint8_t *names = pd_alloc(from->strings.count, 1);

	s->frames = pd_alloc(from->frames.count, 1);
	s->stacks = pd_alloc(from->nodes.count, 1);
	for (size_t n = 1; n < from->frames.count; n++) {
		const struct pd_frame *frame = &from->frames.items[n];

		if (!names[frame->symbol])
			names[frame->symbol] =
			    test_name(filter, frame->symbol ? pd_hist_text(from, frame->symbol)
							    : "[unknown]");
		s->frames[n] = names[frame->symbol];
		filter->has_seen_inlines |=
		    frame->flags & PD_FRAME_INLINED || from->flags & HIST_INLINES_FOR_FILTER;
		if (frame->flags & PD_FRAME_INLINED && from->flags & HIST_INLINES_FOR_FILTER)
			s->frames[n] |= 1U << PATTERN_HIDE;
		s->frames[n] |= s->frames[n] & 1U << PATTERN_HIDE ? 0 : IS_SHOWN;
	}
	for (uint32_t n = 1; n < from->nodes.count; n++) {
		struct pd_node node = from->nodes.items[n];

		if (wakeups && wakeups[n] == n) /* a row cannot be charged to a waker's name */
			s->frames[node.frame] &= (uint8_t)~IS_SHOWN;
		s->stacks[n] = s->stacks[node.caller];
		if (pd_without_waker(wakeups, n) == n)
			s->stacks[n] |= s->frames[node.frame];
	}
	free(names);
}

void stack_filter_free(struct stack_filter *s)
{
	free(s->frames);
	free(s->stacks);
}

/* As in pprof, --focus and --ignore see hidden frames too, and a sample needs one that is shown. */
bool stack_filter_keeps(const struct stack_filter *s, const struct filter *filter,
			const struct pd_row *row)
{
	if (!s->frames)
		return true;

	unsigned matches = s->frames[row->frame] | s->stacks[row->stack];

	return (!filter->patterns[PATTERN_FOCUS].text || matches & 1U << PATTERN_FOCUS) &&
	       !(matches & 1U << PATTERN_IGNORE) && (matches & IS_SHOWN || !matches);
}

uint32_t stack_filter_leaf(const struct stack_filter *s, const struct pd_row *row)
{
	const struct pd_node *nodes = s->from->nodes.items;

	if (!stack_filter_hides(s, row->frame))
		return row->frame;

	bool may_be_inlined = s->from->events.items[row->event].flags & PD_EVENT_INLINED_ROWS;
	uint32_t innermost = 0;

	for (uint32_t n = stack_filter_own(s, row->stack); n; n = nodes[n].caller) {
		uint32_t frame = nodes[n].frame;

		if (stack_filter_hides(s, frame))
			continue;
		if (may_be_inlined || !(s->from->frames.items[frame].flags & PD_FRAME_INLINED))
			return frame;
		innermost = innermost ? innermost : frame;
	}
	return innermost;
}
