/* The BPF programs that are loaded already, of which the kernel will say nothing. */
#pragma once

#include "pdrecord/event/event.h"

/*
 * If any event samples the kernel, append a KSYMBOL record for each of their functions, named as
 * in kallsyms.  Without CAP_SYS_ADMIN, or if the kernel hides its addresses, there are none.
 */
void bpf_put(struct pd_buffer *b, const struct event_list *events);
