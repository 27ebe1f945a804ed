/* The records of a sole event need no id.  Give them one, so that a second event can join it. */
#pragma once

#include "pdinject/sink.h"

/* Set the first two to begin, and free(record.data) to end. */
struct add_ids {
	struct pd_reader *in;
	const struct sink *next;

	const struct pd_event *event; /* whose records are tagged, or NULL */
	uint64_t id;
	struct pd_buffer record;
};

/* A sink's push.  It changes only a recording that has switch records and no ids. */
void add_ids_push(void *ids, const struct pd_record *rec, const struct pd_chunk *chunk);
