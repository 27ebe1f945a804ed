#include "pdrecord/ring.h"

#include <assert.h>

void ring_read(const struct ring *ring, struct pd_buffer *records)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;
	/* A 32-bit kernel's counters wrap at 32 bits, and no ring is that large. */
	size_t size = (uint32_t)(head - tail);
	size_t start = (size_t)tail & (ring->size - 1);
	size_t before_wrap = size < ring->size - start ? size : ring->size - start;

	assert(size <= ring->size);
	pd_put(records, ring->data + start, before_wrap);
	pd_put(records, ring->data, size - before_wrap);
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}
