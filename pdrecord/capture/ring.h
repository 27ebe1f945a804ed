/* The reading end of a kernel ring buffer.  It makes no system calls, so any memory will do. */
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

/*
 * Append the records that are waiting, all whole, and give their room back to the kernel.  True if
 * it had so little that it may have lost a record.
 */
bool ring_read(const struct ring *ring, struct pd_buffer *records);

/* The same, but each record is lent to put, which may append less than all of it. */
typedef void ring_put_fn(void *context, const struct pd_record *rec, struct pd_buffer *records);
bool ring_read_each(const struct ring *ring, ring_put_fn *put, void *context,
		    struct pd_buffer *records);

/* Append the TIME_CONV record that puts cycle counts on the samples' clock, if the kernel can. */
void ring_put_time_conv(const struct ring *ring, struct pd_buffer *records);

/* Likewise for AUX data, if any is waiting, as an AUXTRACE record of that queue and CPU. */
void ring_read_aux(const struct ring *ring, uint32_t queue, int cpu, struct pd_buffer *records);
