/* Records for the tasks that exist already, since the kernel reports only changes. */
#pragma once

#include "pdrecord/event/event.h"
#include "pdrecord/target/target.h"

/* Append the target's threads and code mappings.  Enable the events first, to miss nothing. */
void tasks_put(struct pd_buffer *b, const struct target *target, const struct event_list *events);
