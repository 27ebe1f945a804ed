/*
 * Add one histogram to another, matching by name, applying the filters, and regrouping by the keys
 * of the destination.
 */
#pragma once

#include "pdhist/merge/time_slices.h"
#include "pdhist/options.h"

/* The keys whose values follow from a histogram's rows under opt, as KEY() bits. */
uint32_t merge_known_keys(const struct pd_hist *from, const struct options *opt);

/* host is the name in the source's header, for rows that have none. */
void merge(struct pd_hist *to, struct time_slices *slices, const struct pd_hist *from,
	   const char *host, struct options *opt);
