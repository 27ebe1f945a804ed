/* The step of --filter.  It sees all that the kernel's own filter has let through. */
#include "pdrecord/step/step.h"

static void *open_step(struct capture *c)
{
	for (size_t i = 0; i < c->events->count; i++)
		if (c->events->items[i].filter.steps.count)
			return step_without_state();
	return NULL;
}

static bool take_sample(struct capture *c, void *state, struct item *item)
{
	const struct filter *filter = &item->event->filter;
	bool passes = !filter->steps.count || filter_keeps(filter, &item->fields);

	(void)state;
	c->filtered += !passes;
	return passes;
}

const struct step filter_step = { open_step, .take_sample = take_sample };
