/*
 * A histogram as it is listed: rows whose event and key values are equal make one line.  Lines
 * come by event, then by falling period, then by key.
 */
#ifndef PDPRINT_VIEW_H
#define PDPRINT_VIEW_H

#include "pdprint/keys.h"
#include "pdprint/radix.h"

struct line {
	struct pd_total self;
	uint32_t event;
	uint32_t row, frame; /* the first that made it */
};

struct view {
	const struct pd_hist *hist;
	struct names names;
	uint32_t nr_keys;
	const struct key *keys[PD_KEYS];

	PD_ARRAY(struct line) lines; /* as they were met; view_line() has their order */
	struct pd_buffer values;     /* nr_keys words for each line */
	struct sortable *order;
	struct pd_index index;
};

void view_init(struct view *view, const struct pd_hist *h); /* borrows h */
void view_free(struct view *view);

static inline const struct line *view_line(const struct view *view, size_t place)
{
	return &view->lines.items[view->order[place].item];
}

/* The place after the last line of event, whose lines (if it has any) begin at start. */
size_t view_event_end(const struct view *view, uint32_t event, size_t start);

/* The period that a line's overhead is a share of. */
uint64_t view_whole(const struct view *view, const struct line *line);

struct subject view_subject(const struct view *view, uint32_t row, uint32_t frame);

/* These append text that is safe for a terminal. */
void view_put_event(struct view *view, uint32_t event, struct pd_buffer *out);
void view_put_key(struct view *view, const struct line *line, uint32_t column,
		  struct pd_buffer *out);

#endif
