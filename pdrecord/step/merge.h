/* The rings' records in time order. */
#pragma once

#include "pdrecord/step/step.h"

typedef void merge_take_fn(void *context, struct item *item);

/* Unless `orders_samples`, samples are handed over as they lie in their rings. */
struct merge *merge_new(struct capture *c, bool orders_samples, merge_take_fn *take, void *context);

/*
 * Hand over the records up to c->time, and give their room back to the kernel.  That time must
 * have come before the call: whatever has caused one of these records is then in a ring too.
 */
void merge_pass(struct merge *m);
void merge_free(struct merge *m);
