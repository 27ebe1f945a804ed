/*
 * Adds a histogram's rows up into the lines of a report, and orders them.  Rows whose event and key
 * values are equal make one line.  Lines come by event, then by time if that is the first key, then
 * by falling period (that with children first, if it is wanted), then by key.  Under
 * PD_HIST_SAMPLES each row is a line, and keeps its order.
 *
 * A row of timed calls holds their self time.  A line has the whole duration instead if it is one
 * sample, or if it is keyed by function and children are not wanted.  Recursion then counts once.
 */
#pragma once

#include "pdprint/base/radix.h"
#include "pdprint/model/keys.h"
#include "pdprint/model/latency.h"
#include "pdprint/model/total.h"

struct ranking_options {
	double percent_limit; /* lines below it are not listed */
	bool absolute;	      /* shares are of all samples, not of those that passed the filters */
	bool group;	      /* only the lines of each group's leader are listed */
	bool full_paths;      /* of source files */
	bool self_time;	      /* lines keyed by function also have self time */
	bool modes;	      /* fill in ranking.modes */
};

struct line {
	struct pd_total self;
	uint64_t children;
	uint32_t event;
	uint32_t row, frame; /* the first row that made it, and with which frame */
	uint32_t visit;	     /* the number of the last walk that added to children */
};

/* A line's period in each cpumode. */
struct modes {
	uint64_t period[PERF_RECORD_MISC_GUEST_USER + 1];
};

struct ranking_event {
	uint32_t leader; /* itself, unless options.group is set */
	uint32_t next;	 /* the member after it, or 0 */
	uint64_t whole;	 /* see ranking_whole() */
};

struct ranking {
	const struct pd_hist *hist;
	struct ranking_options options;
	struct names names;
	bool children, latency, per_sample, has_guests;
	bool whole_calls;    /* its lines are by function, and have whole durations */
	bool by_frame_alone; /* every key is a part of the frame */
	uint32_t nr_keys;
	const enum pd_key *keys;
	struct ranking_event *events;

	PD_ARRAY(struct line) lines;  /* as they were met; ranking_line() has their order */
	PD_ARRAY(struct modes) modes; /* likewise */
	PD_ARRAY(struct pd_distribution) distributions; /* likewise, with latency */
	size_t count;					/* of those that are listed */

	struct pd_buffer values; /* nr_keys words for each line */
	struct sortable *order;
	struct pd_index index;
	uint32_t *recent;  /* by frame: 1 + the line that it last gave */
	uint32_t *wakeups; /* with children, from pd_hist_find_wakeups() */
	uint32_t walks;
};

/* Borrows h.  Names will be written through escape. */
void ranking_init(struct ranking *ranking, const struct pd_hist *h,
		  const struct ranking_options *options, escape_fn *escape);
void ranking_free(struct ranking *ranking);

static inline const struct line *ranking_line(const struct ranking *ranking, size_t position)
{
	return &ranking->lines.items[ranking->order[position].item];
}

static inline uint32_t ranking_number(const struct ranking *ranking, const struct line *line)
{
	return (uint32_t)(line - ranking->lines.items);
}

/* The distribution of a line's own calls or waits.  NULL if it has none, or line is NULL. */
static inline const struct pd_distribution *ranking_distribution(const struct ranking *ranking,
								 const struct line *line)
{
	const struct pd_distribution *d =
	    line && ranking->latency ? &ranking->distributions.items[ranking_number(ranking, line)]
				     : NULL;

	return d && d->count ? d : NULL;
}

/* The position after event's last line.  Its lines, if it has any, begin at start. */
size_t ranking_event_end(const struct ranking *ranking, uint32_t event, size_t start);

/* Another event's line with the same key values, or NULL. */
const struct line *ranking_peer(struct ranking *ranking, const struct line *line, uint32_t event);

/* The number of the line that a row counts for at frame, which is one of its stack's. */
uint32_t ranking_line_of(struct ranking *ranking, uint32_t row, uint32_t frame);

/* An event's samples and period, before or after the filters as the options say. */
const struct pd_total *ranking_total(const struct ranking *ranking, uint32_t event);

/*
 * The denominator of an event's shares: its total period, or its largest line's if that is more.  A
 * line can exceed the total when a filter has kept a call but not the calls within it.
 */
static inline uint64_t ranking_whole(const struct ranking *ranking, uint32_t event)
{
	return ranking->events[event].whole;
}

/* The period that a line is ranked by. */
static inline uint64_t ranking_weight(const struct ranking *ranking, const struct line *line)
{
	return ranking->children ? line->children : line->self.period;
}

struct row_view ranking_row_view(const struct ranking *ranking, uint32_t row, uint32_t frame);

/* Equal for two lines when they show the same in that column. */
uint64_t ranking_value(const struct ranking *ranking, const struct line *line, uint32_t column);

/* These append escaped text. */
void ranking_put_event(struct ranking *ranking, uint32_t event, struct pd_buffer *out);
void ranking_put_key(struct ranking *ranking, const struct line *line, uint32_t column,
		     struct pd_buffer *out);
