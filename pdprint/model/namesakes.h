/*
 * Functions that share a name: overloads, statics, instantiations.  They are kept apart where one
 * build has several, and otherwise the name is enough, so that different builds add up.
 */
#pragma once

#include "common/hist/hist.h"

enum namesake_style {
	NAMESAKES_JOINED,   /* no frame has a variant */
	NAMESAKES_APART,    /* a frame's variant is the least text that tells it from the others */
	NAMESAKES_LABELLED, /* that text is at the end of its symbol instead */
};

/* Call it once, before h is shown. */
void namesakes_settle(struct pd_hist *h, enum namesake_style style);
