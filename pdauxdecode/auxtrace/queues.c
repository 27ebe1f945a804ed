#include "pdauxdecode/auxtrace/queues.h"

#include <stdlib.h>

/* Later stages hold everything between two rounds, so rounds wait only so many bytes for a CPU. */
enum { WITHHELD_MAX = 16 << 20 };

/* A CPU or thread that is traced.  Its queue is unknown until its first AUXTRACE record. */
struct origin {
	uint32_t queue; /* 1 + the queue's number, or 0 */
	bool awaited;	/* rounds wait for that first record */
};

struct queue *queues_await(struct queues *queues, uint64_t number)
{
	if (number >= QUEUES_MAX)
		return NULL;
	while (queues->all.count <= number)
		*PD_PUSH(queues->all) = (struct queue){ 0 };
	queues->all.items[number].awaited = true;
	return &queues->all.items[number];
}

static struct origin *origin_of(struct queues *queues, int32_t cpu, int32_t tid)
{
	uint64_t key = (uint64_t)(uint32_t)cpu << 32 | (cpu < 0 ? (uint32_t)tid : 0);
	struct origin *origin = pd_map_get(&queues->origins, key);

	if (!origin) {
		origin = pd_alloc(1, sizeof(*origin));
		pd_map_set(&queues->origins, key, origin);
	}
	return origin;
}

static void set_awaited(struct queues *queues, struct origin *origin, bool awaited)
{
	queues->origins_awaited = queues->origins_awaited - origin->awaited + awaited;
	origin->awaited = awaited;
}

void queues_expect(struct queues *queues, int32_t cpu, int32_t tid)
{
	struct origin *origin = origin_of(queues, cpu, tid);

	if (origin->queue)
		queues_await(queues, origin->queue - 1);
	else
		set_awaited(queues, origin, true);
}

bool queues_note_data(struct queues *queues, uint32_t number, int32_t cpu, int32_t tid)
{
	if (!queues_await(queues, number))
		return false;

	struct origin *origin = origin_of(queues, cpu, tid);

	origin->queue = number + 1;
	set_awaited(queues, origin, false);
	return true;
}

bool queues_end_round(struct queues *queues)
{
	if (queues->origins_awaited && queues->withheld < WITHHELD_MAX)
		return false;
	for (size_t at = 0; queues->origins_awaited;)
		set_awaited(queues, pd_map_next(&queues->origins, &at), false);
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

void queues_free(struct queues *queues)
{
	free(queues->all.items);
	pd_map_free(&queues->origins, free);
}
