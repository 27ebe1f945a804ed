/* --tui: browse a histogram in the terminal. */
#pragma once

#include "common/stream/reader.h"
#include "pdprint/output/printer.h"

extern const struct format tui_format;

/*
 * Show h, and swap into *h a histogram for the caller to free.  An interval stays on the screen
 * until the next one.  Any other histogram is browsed until the user quits.  b and the result are
 * the open browser, or NULL.
 */
struct browser *tui_show(struct browser *b, struct printer *p, struct pd_hist *h);

/*
 * Both do nothing if b is NULL.  tui_wait() handles keys until more input comes, and exits if the
 * user quits.  tui_finish() handles keys until the user quits, and frees b.
 */
void tui_wait(struct browser *b, const struct pd_reader *in);
void tui_finish(struct browser *b);
