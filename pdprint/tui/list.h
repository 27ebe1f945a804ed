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

/* Show it, and move in it, until another key comes; 0 if that is one that leaves. */
uint32_t list_next_key(struct list *list);

void list_read(struct list *list); /* show one that can only be read, until it is left */
void list_show_help(const char *const *lines, size_t count);
void list_free(struct list *list);
