/* Each CPU's raw data, in the files aux.smp.XX and aux.ctr.XX. */
#pragma once

#include "common/base/index.h"
#include "common/record/record.h"

struct logs { /* set folder, or leave it NULL for no logs; zero the rest */
	const char *folder;
	PD_ARRAY(char *) begun; /* the paths that this run has written to */
	struct pd_index index;
	bool failed;
};

/* kind is "smp" or "ctr".  A log that cannot be written costs one warning. */
void logs_append(struct logs *logs, const char *kind, int32_t cpu, struct pd_cursor data);
void logs_free(struct logs *logs);
