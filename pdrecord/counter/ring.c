#include "pdrecord/counter/ring.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

bool ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page = (size_t)getpagesize();
	unsigned char *base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base != MAP_FAILED)
		*ring = (struct ring){ .control = (void *)base, .data = base + page, .size = size };
	return base != MAP_FAILED;
}

void ring_unmap(struct ring *ring)
{
	if (ring->aux)
		munmap((void *)ring->aux, ring->aux_size);
	if (ring->control)
		munmap(ring->control, (size_t)getpagesize() + ring->size);
	*ring = (struct ring){ 0 };
}

/* A 32-bit kernel's counters wrap at 32 bits, and no ring is that large. */
static size_t distance(uint64_t tail, uint64_t head)
{
	return (uint32_t)(head - tail);
}

static void copy_out(const unsigned char *data, size_t capacity, uint64_t tail, size_t size,
		     struct pd_buffer *to)
{
	size_t start = (size_t)tail & (capacity - 1);
	size_t before_wrap = size < capacity - start ? size : capacity - start;

	assert(size <= capacity);
	pd_put(to, data + start, before_wrap);
	pd_put(to, data, size - before_wrap);
}

uint64_t ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* A thread that has fallen behind may find a header overwritten, so its size is read only once. */
struct pd_record ring_record(const struct ring *ring, uint64_t place, struct pd_buffer *joined)
{
	size_t start = (size_t)place & (ring->size - 1) & ~(size_t)7;
	struct pd_record rec = pd_record_at(ring->data + start); /* a header never wraps */

	if (rec.size > ring->size - start) {
		rec.size = (uint32_t)MIN(rec.size, ring->size);
		joined->size = 0;
		copy_out(ring->data, ring->size, place, rec.size, joined);
		rec.data = joined->data;
	}
	return rec;
}

size_t ring_used(const struct ring *ring)
{
	return distance(ring_tail(ring), ring_head(ring));
}

void ring_release(const struct ring *ring, uint64_t place)
{
	__atomic_store_n(&ring->control->data_tail, place, __ATOMIC_RELEASE);
}

void ring_read(const struct ring *ring, ring_take_fn *take, void *context)
{
	uint64_t head = ring_head(ring);
	struct pd_buffer joined = { 0 };

	for (uint64_t place = ring_tail(ring); distance(place, head);) {
		struct pd_record rec = ring_record(ring, place, &joined);

		take(context, &rec);
		place += rec.size;
	}
	free(joined.data);
	ring_release(ring, head);
}

void ring_put_time_conv(const struct ring *ring, struct pd_buffer *records)
{
	struct perf_event_mmap_page page;
	uint32_t lock;

	do { /* the kernel raises the lock before a change and after it */
		lock = __atomic_load_n(&ring->control->lock, __ATOMIC_ACQUIRE);
		page = *ring->control;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (lock % 2 || lock != __atomic_load_n(&ring->control->lock, __ATOMIC_RELAXED));
	if (!page.cap_user_time_zero)
		return;

	size_t start = pd_record_begin(records, PD_RECORD_TIME_CONV, 0);

	pd_put64(records, page.time_shift);
	pd_put64(records, page.time_mult);
	pd_put64(records, page.time_zero);
	pd_put64(records, page.time_cycles);
	pd_put64(records, page.time_mask);
	pd_put(records, (uint8_t[8]){ 1, page.cap_user_time_short }, 8);
	pd_record_end(records, start);
}

void ring_read_aux(const struct ring *ring, uint32_t queue, int cpu, struct pd_buffer *records)
{
	uint64_t head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->aux_tail;
	size_t size = distance(tail, head), padding = -size % 8;

	if (!size)
		return;

	size_t start = pd_record_begin(records, PD_RECORD_AUXTRACE, 0);

	pd_put64(records, size + padding);
	pd_put64(records, tail);
	pd_put64(records, 0); /* the reference, which s390 does not use */
	pd_put32(records, queue);
	pd_put32(records, UINT32_MAX); /* any thread */
	pd_put32(records, (uint32_t)cpu);
	pd_put32(records, 0);
	pd_record_end(records, start);
	copy_out(ring->aux, ring->aux_size, tail, size, records);
	pd_put_zeros(records, padding);
	__atomic_store_n(&ring->control->aux_tail, head, __ATOMIC_RELEASE);
}
