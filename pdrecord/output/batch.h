/*
 * Records on their way to the queue.  If the stream's reader is behind, samples are dropped first,
 * since the records that explain them have a reserve.  Drops are told in LOST records: those of
 * samples by event, once a pass has dropped none, and the others as soon as there is room.
 */
#pragma once

#include "pdrecord/event/event.h"
#include "pdrecord/output/queue.h"

struct batch {
	const struct event_list *events;
	struct queue *queue;
	size_t limit; /* --buffer */

	struct pd_buffer records; /* only the kernel's and private records may be appended freely */
	size_t plain_size;	  /* that are all of those two kinds; SIZE_MAX for all */
	size_t room_for_samples, room_for_others; /* SIZE_MAX if the reader keeps up */
	uint64_t *unreported; /* for each event, dropped samples that no LOST record has told of */
	uint64_t untold_others;
	bool dropping; /* samples, in this pass */
	uint64_t kept, dropped, dropped_others;
	uint64_t periods; /* of the kept samples that tell time */
};

/* Borrows both.  Finish with batch_free(). */
struct batch batch_new(const struct event_list *events, struct queue *queue, size_t limit);
void batch_free(struct batch *b);

void batch_begin(struct batch *b); /* a pass */

static inline bool batch_has_room(const struct batch *b) /* for samples and their private records */
{
	return b->records.size < b->room_for_samples;
}

/* Add a sample, with its dump trimmed, and with the time and the period that `fields` has. */
void batch_add_sample(struct batch *b, const struct pd_event *layout, const struct pd_record *rec,
		      const struct pd_sample *fields);
void batch_add_other(struct batch *b, const struct pd_record *rec); /* with rec's misc */
struct pd_buffer *batch_any_records(struct batch *b); /* to append those of other kinds */

void batch_tell_drops(struct batch *b, bool last); /* after the records of a pass */
void batch_push(struct batch *b);
