/* Each thread's counter values, from READ records. */
#pragma once

#include "common/hist/hist.h"

/* One sum for each process, thread and event, in that order.  The caller frees. */
struct pd_thread_count *thread_counts_sum(const struct pd_hist *h, size_t *count);
