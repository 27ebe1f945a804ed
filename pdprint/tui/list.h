/*
 * A scrolling list with a title, a heading and a status line: what
 * every screen of the browser is.
 */
#pragma once

#include "pdprint/tui/screen.h"

struct list {
	size_t count, cursor, top;
	struct pd_buffer title, heading, status; /* escaped */

	/* Append the item's escaped text, and return its share in percent, for its colour. */
	double (*describe)(void *context, size_t item, struct pd_buffer *text);
	void *context;
};

void list_draw(struct list *list);
bool list_move(struct list *list, uint32_t key); /* false if it is no key for moving */

/* Show a list that can only be read, until it is left.  False if the terminal has gone. */
bool list_read(struct list *list);
void list_free(struct list *list);
