/* Switching events off and on, as --control asks. */
#pragma once

#include "pdrecord/counter/counters.h"
#include "pdrecord/system/machine.h"

/*
 * Set is_disabled of the event of that name, or of all for "", with all that serves it.  False,
 * after a warning, if there is no such event.
 */
bool events_set_disabled(struct event_list *events, const char *name, bool disabled);

void events_apply_disabled(const struct event_list *events,
			   const struct counters *set); /* tell the kernel */
bool events_are_all_disabled(const struct event_list *events);
void events_print_states(const struct event_list *events); /* their names, on standard error */
struct names
events_control_names(const struct event_list *events); /* by which they can be switched */
