/* Choosing and adding up events.  One event on several core types counts as one. */
#pragma once

#include "common/hist/hist.h"

static inline const char *event_name(const struct pd_hist *h, size_t event)
{
	return pd_hist_text(h, h->events.items[event].name);
}

/* Merge each event that was recorded on several core types into the first of them. */
void events_join(struct pd_hist *h);

/* The event shown by a format that holds only one.  It lasts across histograms.  Zero it first. */
struct event_choice {
	/* With no core type: "cycles" for "cpu_atom/cycles/".  NULL until there is one. */
	char *name;
	PD_ARRAY(char *) left_out;
};

/*
 * Say for each of h's events whether it is the chosen one, in an array that the caller frees.
 * The first with samples is chosen, and each of the others is named once in a warning.
 */
bool *event_choose(struct event_choice *choice, const struct pd_hist *h);

/* The same for another histogram, but with no new choice and no warning. */
bool *event_match(const struct event_choice *choice, const struct pd_hist *h);
void event_choice_free(struct event_choice *choice);

/* Add up the READ records' values by process, thread and event, in that order.  Free the result. */
struct pd_thread_count *thread_counts_sum(const struct pd_hist *h, size_t *count);
