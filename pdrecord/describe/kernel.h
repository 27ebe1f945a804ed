/* Records for the running kernel and its modules. */
#pragma once

#include "pdrecord/event/event.h"

/* Append its build-id and, if any event samples it, where it and its modules are. */
void kernel_put(struct pd_buffer *b, const struct event_list *events);
