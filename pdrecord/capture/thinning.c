/* The step that thins the samples of an event which runs faster than it is recorded. */
#include "pdrecord/step/step.h"

static void *open_step(struct capture *c)
{
	for (size_t i = 0; i < c->events->count; i++)
		if (c->events->items[i].thinning)
			return step_without_state();
	return NULL;
}

static bool take_sample(struct capture *c, void *state, struct item *item)
{
	(void)c;
	(void)state;
	if (!item->event->thinning)
		return true;
	item->fields.period =
	    thinner_take(&item->buffer->thinner, item->event->thinning, item->fields.period);
	return item->fields.period;
}

const struct step thinning_step = { open_step, .take_sample = take_sample };
