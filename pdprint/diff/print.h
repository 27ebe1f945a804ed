/* --diff. */
#pragma once

#include "pdprint/output/printer.h"

/* Compare h with p->baseline, as a table or as fields. */
void diff_print(struct printer *p, const struct pd_hist *h);
