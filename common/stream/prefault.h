/*
 * A second thread for the kernel's work on a mapped file: filling page tables ahead of the reader,
 * and emptying them behind it.  It never looks at a byte, so no result depends on it.
 */
#ifndef PD_STREAM_PREFAULT_H
#define PD_STREAM_PREFAULT_H

#include <stddef.h>

struct pd_prefaulter;

struct pd_prefaulter *
pd_prefaulter_start(void); /* NULL with one CPU, or if there can be no thread */
void pd_prefaulter_stop(
    struct pd_prefaulter *prefaulter); /* after what was asked of it; NULL is allowed */

/* Both are done later, in the order of asking. */
void pd_prefaulter_populate(struct pd_prefaulter *prefaulter, void *data, size_t size);
void pd_prefaulter_unmap(struct pd_prefaulter *prefaulter, void *data, size_t size);

#endif
