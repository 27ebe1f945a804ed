/* The executable mappings that each process had at each time. */
#pragma once

#include "common/base/map.h"
#include "pdauxdecode/pt/files.h"
#include "pdauxdecode/pt/range_sets.h"

struct mapping {
	uint64_t start, size, offset, since;
	struct code_file *file; /* NULL for memory with no file */
};

struct address_spaces { /* set up files as its header says, and zero the rest */
	struct files files;
	PD_ARRAY(struct change) log;
	size_t applied;		 /* how many changes at the start of the log are in effect */
	struct pd_map processes; /* by pid */
	struct range_sets sets;
};

void spaces_learn(struct address_spaces *spaces, const struct pd_record *rec,
		  uint64_t time); /* in any order */

/*
 * Find the part of a mapping around address that nothing newer covers.  Its size is 0 if there is
 * none.  A trace's clock lags, so if nothing was mapped there at that time, a later mapping is
 * taken.  A lookup takes logarithmic time, after the records learnt since the last one have been
 * applied.
 */
struct mapping spaces_find(struct address_spaces *spaces, int32_t pid, uint64_t time,
			   uint64_t address);

uint64_t spaces_last_change(struct address_spaces *spaces,
			    int32_t pid); /* when it last mapped code */

void spaces_free(struct address_spaces *spaces);
