/* The code that each process had mapped at each time, from the recorded binaries. */
#pragma once

#include "common/base/index.h"
#include "common/base/message.h"
#include "common/binary/recorded.h"
#include "common/record/sideband.h"

struct code_file {
	struct pd_mapped mapped; /* owns its path */
	uint32_t number;
	int fd;	      /* -1 while it is closed */
	bool missing; /* which has been said */
};

struct mapping {
	uint64_t start, size, offset, since;
	struct code_file *file; /* NULL for memory with no file */
};

struct image {		     /* of a process, from a fork or an exec on */
	int32_t pid, parent; /* that is 0 after an exec */
	uint64_t since;
	uint64_t changed; /* the time of its last mapping */
	uint32_t earlier; /* 1 + the image that the pid had before, or 0 */
	PD_ARRAY(struct mapping) mappings;
};

struct images { /* set the first two, and zero the rest */
	const struct pd_meta *meta;
	const struct pd_buffer *build_ids; /* BUILD_ID records */
	PD_ARRAY(struct image) all;
	PD_ARRAY(uint32_t) newest; /* for each pid, 1 + its image */
	PD_ARRAY(struct code_file *) files;
	struct pd_index by_pid, by_path;
	size_t open;
};

void images_learn(struct images *images, const struct pd_record *rec, uint64_t time);

/*
 * The part of a mapping around address that nothing newer covers; its size is 0 if there is none.
 * A trace's clock lags, so a mapping from after that time will do if there is no other.
 */
struct mapping images_find(struct images *images, int32_t pid, uint64_t time, uint64_t address);

uint64_t images_changed(struct images *images, int32_t pid); /* when it last mapped code */

/* The number of bytes read.  The first failure for a file says why. */
size_t images_read(struct images *images, struct code_file *file, uint64_t offset, void *bytes,
		   size_t size);

void images_free(struct images *images);
