/* The terminal as the browser uses it.  Keys come from /dev/tty, as standard input has the data. */
#pragma once

#include <curses.h>

#include "common/base/memory.h"
#include "pdprint/base/terminal.h"

#define NCURSES_WIDECHAR 1

/* Special keys lie beyond Unicode, so that any other key can be its character. */
enum screen_key {
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_SPECIAL = 0x110000, /* on its own, it means a key to ignore */
	PRESS_UP = PRESS_SPECIAL + KEY_UP,
	PRESS_DOWN = PRESS_SPECIAL + KEY_DOWN,
	PRESS_LEFT = PRESS_SPECIAL + KEY_LEFT,
	PRESS_RIGHT = PRESS_SPECIAL + KEY_RIGHT,
	PRESS_PAGE_UP = PRESS_SPECIAL + KEY_PPAGE,
	PRESS_PAGE_DOWN = PRESS_SPECIAL + KEY_NPAGE,
	PRESS_HOME = PRESS_SPECIAL + KEY_HOME,
	PRESS_END = PRESS_SPECIAL + KEY_END,
	PRESS_BACKSPACE = PRESS_SPECIAL + KEY_BACKSPACE,
	PRESS_RESIZE = PRESS_SPECIAL + KEY_RESIZE,
	PRESS_HANGUP = PRESS_SPECIAL + KEY_MAX + 1,
};

enum style { STYLE_PLAIN, STYLE_HEADING, STYLE_BAR, STYLE_SELECTED };

/* Exits 1 if there is no terminal.  From here on, any exit or fatal signal restores it. */
void screen_open(bool colour);
void screen_close(void);

size_t screen_width(void);
size_t screen_height(void);

/* Show a whole line; text must be escaped UTF-8 that fits. */
void screen_put(size_t line, enum style style, enum heat heat, const struct pd_buffer *text);

uint32_t screen_read_key(void);	       /* refreshes the screen first */
bool screen_has_key(int milliseconds); /* likewise; whether a key comes in time */

/* Every screen of the browser is a scrolling list with a title, a heading and a status line. */

struct list {
	size_t count, cursor, top;
	struct pd_buffer title, heading, status; /* escaped */

	/* Append the item's escaped text, and return its share in percent, for its colour. */
	double (*describe)(void *context, size_t item, struct pd_buffer *text);
	void *context;
};

void list_draw(struct list *list);
bool list_move(struct list *list, uint32_t key); /* false if the key is not one that moves */

/* Draw the list and handle movement until another key comes.  Returns 0 for a key that leaves. */
uint32_t list_next_key(struct list *list);

void list_read(struct list *list); /* show a read-only list until the user leaves */
void list_show_help(const char *const *lines, size_t count);
void list_free(struct list *list);
