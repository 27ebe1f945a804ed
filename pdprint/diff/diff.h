/* --diff: printing a comparison, and the gates that fail a build on a regression. */
#pragma once

#include "pdprint/diff/comparison.h"
#include "pdprint/diff/runs.h"
#include "pdprint/output/printer.h"

/* Compare the sums of the two sides, as a table or as fields. */
void diff_print(struct printer *p, const struct runs runs[2]);

/* For a picture: warn, as diff_print() does, if the two sides' rows cannot match. */
void diff_check_names(const struct printer *p, const struct runs runs[2]);

/* The greatest outcome prevails, since doubt about one event does not undo proof from another. */
enum outcome { PASSED, UNJUDGED, REGRESSED };

/*
 * A gate gives its reasons on standard error, and never passes what it cannot judge.  --fail-above
 * tests each row's share, and --fail-slower each event's total.
 */
enum outcome gate_above(const struct runs runs[2], const struct options *opt);
enum outcome gate_slower(const struct runs runs[2], const struct options *opt);
