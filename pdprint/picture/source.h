/* The text of hot lines, and the instructions of hot functions, for the page. */
#pragma once

#include "pdprint/output/printer.h"

/*
 * Append the script element that source.js reads, with what --source and --instructions ask for;
 * with neither, nothing.  What cannot be read, or is past the limits, costs a warning.
 */
void source_embed(struct printer *p, const struct pd_hist *h);
