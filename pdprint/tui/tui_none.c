/* Takes the place of the browser when pd is built without ncursesw. */
#include "pdprint/tui/tui.h"

struct browser *tui_show(struct browser *b, struct printer *p, struct pd_hist *h)
{
	(void)p;
	if (h->rows.count)
		pd_fail("--tui is not available: pd was built without libncurses-dev");
	return b;
}

void tui_wait(struct browser *b, const struct pd_reader *in)
{
	(void)b;
	(void)in;
}

void tui_finish(struct browser *b)
{
	(void)b;
}
