#include "pdauxdecode/stream/queues.h"

/* Later stages hold all that comes between rounds, so a silent CPU is awaited only this long. */
enum { WITHHELD_MAX = 16 << 20 };

struct queue *queues_await(struct queues *queues, uint64_t number)
{
	if (number >= QUEUES_MAX)
		return NULL;
	while (queues->all.count <= number)
		*PD_PUSH(queues->all) = (struct queue){ 0 };
	queues->all.items[number].awaited = true;
	return &queues->all.items[number];
}

bool queues_end_round(struct queues *queues)
{
	for (size_t n = 0; n < queues->all.count; n++) {
		struct queue *queue = &queues->all.items[n];

		if (!queue->awaited || queue->reached >= queues->mark)
			continue;
		if (queues->withheld < WITHHELD_MAX)
			return false;
		queue->awaited = false;
	}
	queues->mark = queues->latest;
	queues->withheld = 0;
	return true;
}
