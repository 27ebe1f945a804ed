#include "pdrecord/event/processor.h"

bool processor_find(const char *name, const struct pmu *core, struct event_code *found)
{
	(void)name, (void)core, (void)found;
	return false;
}

void processor_list(const struct pmu *core, processor_event_fn *take, void *context)
{
	(void)core, (void)take, (void)context;
}

const char *processor_problem(void)
{
	return "for the processor's own names, install libpfm4-dev and build pd again";
}
