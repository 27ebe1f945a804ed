/* Each thread's counter values, from READ records. */
#ifndef PDPRINT_THREADS_H
#define PDPRINT_THREADS_H

#include "common/hist.h"

/* One sum for each process, thread and event, in that order.  The caller frees. */
struct pd_thread_count *threads_sum(const struct pd_hist *h, size_t *count);

#endif
