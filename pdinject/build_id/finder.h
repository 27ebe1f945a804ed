/* This machine's binaries, and whether they are the ones that a recording means. */
#pragma once

#include <sys/utsname.h>

#include "common/record/meta.h"
#include "pdinject/build_id/binaries.h"

struct finder {
	struct utsname names;
	bool other_kernel; /* the recording gave an id for its kernel, and it is not ours */
};

void finder_init(struct finder *finder);

/* Take note of an id that the recording gives its kernel. */
void finder_compare_kernel(struct finder *finder, const struct pd_meta *meta,
			   const struct pd_build_id *recorded);

/* What shows that the recording is another machine's, such as "host name"; NULL if nothing. */
const char *finder_difference(const struct finder *finder, const struct pd_meta *meta);

struct found_id {
	struct pd_build_id id; /* of size 0 if there is none to give */
	const char *problem;   /* why not, unless the binary simply has none */
};

/* The id of a binary of a local recording, unless it has changed since it was mapped. */
struct found_id finder_find(const struct pd_meta *meta, const struct binary *binary);
