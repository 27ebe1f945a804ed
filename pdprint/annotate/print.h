/* --annotate, laid out as perf annotate --stdio lays it out. */
#pragma once

#include "pdprint/output/printer.h"

/* What cannot be shown costs an error, and sets p->failed. */
void annotate_print(struct printer *p, const struct pd_hist *h);
