/* A number for each of a recording's counter ids.  Zero it to begin. */
#ifndef PD_VALUES_H
#define PD_VALUES_H

#include "common/index.h"
#include "common/memory.h"

struct pd_value {
	uint64_t id, value;
};

struct pd_values {
	PD_ARRAY(struct pd_value) all;
	struct pd_index index;
};

uint64_t *pd_value_of(struct pd_values *values, uint64_t id); /* 0 at first; lent until the next */
void pd_values_free(struct pd_values *values);

#endif
