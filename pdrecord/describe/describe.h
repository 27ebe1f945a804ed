/* The records that say what exists already, since the kernel reports only changes. */
#pragma once

#include "common/record/meta.h"
#include "pdrecord/event/event.h"
#include "pdrecord/event/pmu.h"
#include "pdrecord/target/target.h"

/* header.c */

void header_put(struct pd_buffer *b, const struct options *opt, const struct event_list *all,
		const struct target *target, const struct pmus *pmus);

/* The events as a reader would see them, hidden ones too. */
void header_declare(struct pd_meta *meta, const struct event_list *all);

/*
 * End a record that stands for one of the kernel's.  Its trailer is all zeros, which means the
 * first event and no time.
 */
void synthesized_record_end(struct pd_buffer *b, size_t start, const struct event *first);

/* kernel.c */

/* Append its build-id and, if any event samples it, where it and its modules are. */
void kernel_put(struct pd_buffer *b, const struct event_list *events);

/* bpf.c */

/*
 * If any event samples the kernel, append a KSYMBOL record for each of their functions, named as
 * in kallsyms.  Without CAP_SYS_ADMIN, or if the kernel hides its addresses, there are none.
 */
void bpf_put(struct pd_buffer *b, const struct event_list *events);

/* tasks.c */

/* Append the target's threads and code mappings.  Enable the events first, to miss nothing. */
void tasks_put(struct pd_buffer *b, const struct target *target, const struct event_list *events);
