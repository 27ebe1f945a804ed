/* What a stream says first: its events, and the machine that it comes from. */
#ifndef PDRECORD_HEADER_H
#define PDRECORD_HEADER_H

#include "pdrecord/event.h"

void header_put(struct pd_buffer *b, const struct event_list *events, const struct target *target,
		char *const argv[]);

#endif
