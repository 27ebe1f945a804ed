/* Conversion, in place, of what a host of the other byte order wrote.  Internal to common/. */
#ifndef PD_SWAP_H
#define PD_SWAP_H

#include "common/meta.h"

/* Goes through fields, and with `swap` turns each into host order. */
struct pd_walk {
	struct pd_cursor c;
	bool swap;
};

uint64_t pd_walk_field(struct pd_walk *w, size_t size); /* its value */
void pd_walk_attr(struct pd_walk *w, size_t size);

/*
 * A layout has a character for each field:
 *
 *	1 2 4 8		a number of that many bytes
 *	x		8 bytes that stay as they are
 *	s		a u32 size, then that many bytes
 *	(...)		the fields within, as often as the last number before it says
 *	*		u64 to the end
 */
void pd_walk(struct pd_walk *w, const char *layout);

/* The header must be in host order already.  Fields that do not fit are left to the parsers. */
void pd_swap_record(const struct pd_meta *meta, const struct pd_record *rec);

/* False if pd does not know its layout.  nr_cpus is the first number of NRCPUS. */
bool pd_swap_feature(uint64_t id, void *payload, size_t size, uint32_t nr_cpus);

/* Whether a feature in host order has all the fields of its layout. */
bool pd_feature_parses(uint64_t id, const void *payload, size_t size);

#endif
