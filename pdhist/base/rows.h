/* Adding many rows to a histogram, for callers that do not need their numbers. */
#pragma once

#include "common/hist/hist.h"

/* As pd_hist_row(), but until pd_hist_settle_rows() the last few rows may equal earlier ones. */
static inline void rows_queue(struct pd_hist *h, const struct pd_row *row)
{
	*PD_PUSH(h->rows) = *row;
	if (h->rows.count - h->row_index.count >= PD_ROWS_BATCH)
		pd_hist_settle_rows(h);
}

/* Call this after changing the rows in place, to add up those that have become equal. */
static inline void rows_reindex(struct pd_hist *h)
{
	pd_index_free(&h->row_index);
	pd_hist_settle_rows(h);
}
