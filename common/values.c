#include "common/values.h"

#include <stdlib.h>

uint64_t *pd_value_of(struct pd_values *values, uint64_t id)
{
	struct pd_probe probe = pd_index_probe(&values->index, pd_hash(0, id));

	for (uint32_t n; values->all.items && pd_index_next(&values->index, &probe, &n);)
		if (values->all.items[n].id == id)
			return &values->all.items[n].value;
	pd_index_add(&values->index, &probe, values->all.count);

	struct pd_value *added = PD_PUSH(values->all);

	*added = (struct pd_value){ .id = id };
	return &added->value;
}

void pd_values_free(struct pd_values *values)
{
	free(values->all.items);
	pd_index_free(&values->index);
}
