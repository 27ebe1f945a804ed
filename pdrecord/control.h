/* Carrying out the commands of --control, and taking the snapshots of --last. */
#pragma once

#include "pdrecord/capture/pipeline.h"
#include "pdrecord/target/control_fd.h"

struct control { /* it borrows the first part; zero the rest */
	const struct options *opt;
	struct event_list *events;
	const struct counters *set;
	const struct sample_clock *clock;
	struct pipeline *pipeline; /* may be NULL under --stat */
	struct queue *queue;
	struct control_fd control;
	/* It enables the events for the first time, and sets has_begun. */
	void (*begin)(void *context);
	void *context;

	bool has_begun, owes_ack, told_to_stop;
	uint64_t disabled_since, disabled_for; /* of the present pause, or 0; of the earlier ones */
	uint64_t segment_began, segment_offset; /* of --last: its time, and the bytes before it */
};

void control_disable(struct control *s, const char *name,
		     bool disabled); /* as events_set_disabled() has them */
uint64_t control_time_disabled(const struct control *s);

void control_poll(struct control *s);		/* the commands and signals that have come */
void control_advance_window(struct control *s); /* after each pass, under --last */
