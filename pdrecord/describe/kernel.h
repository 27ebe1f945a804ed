/* Records for the running kernel and its modules. */
#ifndef PDRECORD_DESCRIBE_KERNEL_H
#define PDRECORD_DESCRIBE_KERNEL_H

#include "pdrecord/event/event.h"

/* Append its build-id and, if any event samples it, where it and its modules are. */
void kernel_put(struct pd_buffer *b, const struct event_list *events);

#endif
