/* The reading end of a kernel ring buffer.  It makes no system calls, so tests can supply one. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "common/record/record.h"

struct ring {
	struct perf_event_mmap_page *control;
	const unsigned char *data;
	const unsigned char *aux; /* NULL if there is no AUX ring */
	size_t size, aux_size;	  /* powers of two */
};

bool ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring); /* with its AUX ring; a zeroed one is allowed */

/* Lend each record that is waiting to take, whole, and give their room back to the kernel. */
typedef void ring_take_fn(void *context, const struct pd_record *rec);
void ring_read(const struct ring *ring, ring_take_fn *take, void *context);

/* The same in steps.  A record is lent until its release; one that wraps is copied to joined. */
uint64_t ring_head(const struct ring *ring);
struct pd_record ring_record(const struct ring *ring, uint64_t place, struct pd_buffer *joined);
void ring_release(const struct ring *ring, uint64_t place);

static inline uint64_t ring_tail(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_tail, __ATOMIC_RELAXED);
}

size_t ring_used(const struct ring *ring); /* in bytes */

/* Of two places in one ring. */
static inline bool ring_is_before(uint64_t place, uint64_t other)
{
	return (int32_t)(uint32_t)(other - place) > 0;
}

/* Append the TIME_CONV record that puts cycle counts on the samples' clock, if the kernel can. */
void ring_put_time_conv(const struct ring *ring, struct pd_buffer *records);

/* Likewise for AUX data, if any is waiting, as an AUXTRACE record of that queue and CPU. */
void ring_read_aux(const struct ring *ring, uint32_t queue, int cpu, struct pd_buffer *records);
