/* Adding to a histogram.  Each gives the number of an equal item, adding one if there is none. */
#ifndef PDHIST_OUTPUT_INTERN_H
#define PDHIST_OUTPUT_INTERN_H

#include "common/hist/hist.h"

uint32_t intern_object(struct pd_hist *h, const struct pd_object *object);
uint32_t intern_frame(struct pd_hist *h, const struct pd_frame *frame);
uint32_t intern_node(struct pd_hist *h, uint32_t caller, uint32_t frame);
uint32_t intern_row(struct pd_hist *h, const struct pd_row *row); /* and adds its sums */

#endif
