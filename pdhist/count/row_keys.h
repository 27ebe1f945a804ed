/* What a sample is worth under each ROW key of common/hist/keys.h. */
#pragma once

#include "pdhist/count/counter.h"

/* A row with the fields of the keys that are counted, and 0 in the rest. */
struct pd_row row_keys_compute(struct counter *c, const struct moment *moment);
