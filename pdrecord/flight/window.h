/*
 * --last: the latest records, held in memory until they are asked for.  They are let go a segment
 * at a time, and no sample needs a private record from the segment before its own.
 */
#pragma once

#include "pdrecord/event/event.h"
#include "pdrecord/options.h"

/* Borrows opt.  It takes over head, with which each recording is to begin. */
struct window *window_new(const struct options *opt, const struct event_list *events,
			  struct pd_buffer *head);

/* Whether a segment that is so old and has so many bytes should end. */
bool window_wants_segment(const struct options *opt, uint64_t age, size_t size);

void window_add(struct window *w, const struct pd_buffer *records);
void window_end_segment(struct window *w);

/* As a new file, named by -o for the present time.  If that fails, it says so and goes on. */
void window_save(struct window *w);
bool window_close(struct window *w); /* frees it; false if any saving has failed */
