/* Near matches for a name that was mistyped. */
#pragma once

#include <stddef.h>

enum { PD_SUGGESTIONS = 3 };

struct pd_suggestions { /* set typed, and zero the rest */
	const char *typed;
	char *names[PD_SUGGESTIONS]; /* the nearest first */
	size_t distances[PD_SUGGESTIONS];
};

void pd_suggestions_offer(struct pd_suggestions *s, const char *name); /* copies it if it is near */

/* "; did you mean a, b or c?", or "" if none was near, for the caller to free.  Frees the names. */
char *pd_suggestions_finish(struct pd_suggestions *s);
