/* --diff and --fail-above. */
#ifndef PDPRINT_DIFF_PRINT_H
#define PDPRINT_DIFF_PRINT_H

#include "pdprint/printer.h"

/* Compare h with p->baseline, as a table or as fields. */
void diff_print(struct printer *p, const struct pd_hist *h);

/* Whether any row has grown past --fail-above.  Each that has is named on standard error. */
bool diff_finds_regression(const struct printer *p, const struct pd_hist *h);

#endif
