/* Adding to a histogram.  Each gives the number of an equal item, adding one if there is none. */
#pragma once

#include "common/hist/hist.h"

/* The bytes from a row's time on that tell it from others; they hold no padding. */
enum { ROW_IDENTITY = offsetof(struct pd_row, mode) + 4 - offsetof(struct pd_row, time) };

uint32_t intern_object(struct pd_hist *h, const struct pd_object *object);
uint32_t intern_frame(struct pd_hist *h, const struct pd_frame *frame);
uint32_t intern_node(struct pd_hist *h, uint32_t caller, uint32_t frame);
uint32_t intern_row(struct pd_hist *h, const struct pd_row *row); /* and adds its sums */

/* After frames have changed: put real[n], if not 0, for frame n, and join what has become equal. */
void intern_again(struct pd_hist *h, const uint32_t *real);
