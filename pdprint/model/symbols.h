/* Rewriting the symbols of a histogram's frames before they are shown. */
#pragma once

#include "common/hist/hist.h"

/*
 * Several functions may share a name: overloads, statics and instantiations.  They are kept apart
 * if one build has several.  Otherwise the name alone counts, so that different builds add up.
 */

enum duplicate_style {
	DUPLICATES_MERGED,     /* no frame has a variant */
	DUPLICATES_IN_VARIANT, /* the least text that tells them apart is the variant */
	DUPLICATES_IN_SYMBOL,  /* that text is at the end of its symbol instead */
};

/* Call it once, before h is shown. */
void duplicates_resolve(struct pd_hist *h, enum duplicate_style style);

/* A stripped function has no symbol, and can be named by dso and address, as in "gzip+0x4a30". */

/*
 * Name the stripped functions, after duplicates_resolve().  An address means nothing in another
 * build, so builds of one dso are told apart, in that style.  If h will be compared with `other`,
 * only the builds that both have are named.
 */
void stripped_name_functions(struct pd_hist *h, const struct pd_hist *other,
			     enum duplicate_style style);

/* How much of the period shown was in stripped functions left unnamed.  Zero it to begin. */
struct stripped_share {
	uint64_t part, whole;
};

void stripped_count(struct stripped_share *share, const struct pd_hist *h,
		    const struct pd_row *row);

/* Suggest --name-unknown if that share is a tenth or more. */
void stripped_advise(const struct stripped_share *share);

/* Short names have no template arguments, as in "std::vector<>::push_back". */

/* Shorten the text from offset start to the buffer's end.  Any other name stays as it is. */
void short_names_shorten(struct pd_buffer *b, size_t start);

char *short_names_copy(const char *name);  /* for the caller to free */
void short_names_apply(struct pd_hist *h); /* to all its functions */
