/* --tui: browse a histogram in the terminal. */
#pragma once

#include "common/stream/reader.h"
#include "pdprint/format/format.h"

extern const struct format tui_format;

/*
 * Take h over, leaving in its place one to free.  An interval's stays on the screen until the next;
 * any other is browsed until the user quits.
 */
void tui_show(struct printer *p, struct pd_hist *h);

/* For a live view: take keys until more input comes, or exit; and at its end, until one quits. */
void tui_wait(struct printer *p, const struct pd_reader *in);
void tui_finish(struct printer *p);
