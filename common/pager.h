/*
 * A second thread for the kernel's work on a mapped file: filling page tables ahead of the reader,
 * and emptying them behind it.  It never looks at a byte, so no result depends on it.
 */
#ifndef PD_PAGER_H
#define PD_PAGER_H

#include <stddef.h>

struct pd_pager;

struct pd_pager *pd_pager_start(void);	    /* NULL with one CPU, or if there can be no thread */
void pd_pager_stop(struct pd_pager *pager); /* after what was asked of it; NULL is allowed */

/* Both are done later, in the order of asking. */
void pd_pager_populate(struct pd_pager *pager, void *data, size_t size);
void pd_pager_unmap(struct pd_pager *pager, void *data, size_t size);

#endif
