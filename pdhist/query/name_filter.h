/*
 * A filter by a list of names, such as --comms.  It suggests near matches for those that never
 * occur.
 */
#pragma once

#include "common/hist/hist.h"

struct wanted_name {
	char *text;
	bool matched;
};

struct name_filter { /* zero it to begin; it then lets everything pass */
	const char *flag;
	PD_ARRAY(struct wanted_name) wanted; /* sorted */
	struct pd_hist seen; /* its strings are the names that failed, for suggestions */
};

/* Add a list such as "a,b" or "file://PATH", which has a name on each line. */
void name_filter_add(struct name_filter *f, const char *flag, const char *list);

/* Whether name is wanted, or else its alias, which may be NULL. */
bool name_filter_passes(struct name_filter *f, const char *name, const char *alias);

/*
 * Whether name contains one of the wanted texts.  label, from pd_frame_label() or NULL, is searched
 * too, but only for a text that has "+0x".
 */
bool name_filter_finds(struct name_filter *f, const char *name, const char *label);

void name_filter_report(const struct name_filter *f); /* warn of each that matched nothing */
void name_filter_free(struct name_filter *f);
