/*
 * The present time, as samples have it.  Their default clock cannot be read from outside the
 * kernel, so we have it sample a page fault of our own.
 */
#pragma once

#include "pdrecord/counter/ring.h"
#include "pdrecord/options.h"

struct sample_clock {
	const struct options *opt;
	int fd; /* of the event, or -1 */
	struct ring ring;
	unsigned char *page;
};

/* Only the thread that opens it may read it.  Borrows opt. */
struct sample_clock sample_clock_open(const struct options *opt);

uint64_t sample_clock_read(const struct sample_clock *clock); /* 0 if it cannot be told */

/* Append the private record that gives the present time and date, if they can be told. */
void sample_clock_put(const struct sample_clock *clock, struct pd_buffer *b);

/* The same for time 0, which readers take before any sample. */
void sample_clock_put_epoch(const struct sample_clock *clock, struct pd_buffer *b);

void sample_clock_close(struct sample_clock *clock);
