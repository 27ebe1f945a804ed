/*
 * Time order.  Equal times keep their input order.  Each FINISHED_ROUND releases everything up
 * to the latest time seen before the round before it, so about two rounds are held, in place.
 * Records with no time are handed over at once.
 */
#pragma once

#include "common/stream/reader.h"

enum pd_order_mode {
	PD_ORDER_ALL,		     /* every record in time order */
	PD_ORDER_SIDEBAND = 1 << 0,  /* samples keep their place only against the other records */
	PD_ORDER_ONE_ROUND = 1 << 1, /* nothing that has a time is handed over before the end */
	PD_ORDER_JOINED =
	    1 << 2, /* short spans of whole samples may come as one, in a copy with no chunk */
	PD_ORDER_MIXED = 1 << 3, /* a span with no event may hold any events' samples too */
};

/* One or more whole records, end to end.  All are samples of one event, or none is. */
struct pd_span {
	struct pd_record first; /* the only one, unless it is the kernel's or a private record */
	const unsigned char *end;
	const struct pd_event *event; /* of samples, whose fixed fields are known to fit; or NULL */
	const struct pd_chunk *chunk; /* for pd_chunk_offset() */
};

struct pd_order_counts {
	uint64_t late; /* records that came after their time had been released; they are kept */
	size_t held;   /* bytes of memory */
	uint64_t first_sample, last_sample; /* the least and greatest time read so far, or 0 */
};

enum pd_order_step {
	PD_ORDER_END,  /* the recording has ended, and everything has been handed over */
	PD_ORDER_SPAN, /* the span is filled, and lent until the next call */
	PD_ORDER_FULL, /* more than max_bytes is held: call pd_order_drain() or _page_out() */
};

/* It is shown each record that has a time, as that is read.  event is a sample's, or NULL. */
struct pd_order_watcher {
	void (*watch)(void *context, const struct pd_record *rec, const struct pd_event *event,
		      uint64_t time);
	void *context;
};

/* Borrows in and watcher, which may be NULL, and reads in from now on. */
struct pd_order *pd_order_new(struct pd_reader *in, unsigned modes, size_t max_bytes,
			      const struct pd_order_watcher *watcher);

/*
 * A FINISHED_ROUND comes after the records that it released.  A sample of no known event, or
 * one too short for its event, comes at once, with no event: the caller reports it.
 */
enum pd_order_step pd_order_next(struct pd_order *q, struct pd_span *span);

/* Hand over all that is held, in order, out of turn.  False when nothing is left. */
bool pd_order_drain(struct pd_order *q, struct pd_span *span);

/* Move what is held out of resident memory, and go on as before. */
void pd_order_page_out(struct pd_order *q);

struct pd_order_counts pd_order_counts(const struct pd_order *q);
void pd_order_free(struct pd_order *q);

/* The time of a kernel record or a private record, or 0 if it has none. */
uint64_t pd_record_time(const struct pd_meta *meta, const struct pd_record *rec);
