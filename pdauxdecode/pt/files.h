/* The recorded binaries, each of which is looked for when its code is first read. */
#pragma once

#include "common/base/index.h"
#include "common/binary/recorded.h"
#include "common/record/sideband.h"

enum { FILES_OPEN_MAX = 128 };

struct code_file {
	struct pd_mapped_file mapped; /* owns its path */
	uint32_t number;
	int fd;	      /* -1 while it is closed */
	bool missing; /* it was not found, and a warning has said so */
};

struct files { /* set the first two, and zero the rest */
	const struct pd_meta *meta;
	const struct pd_buffer *build_ids; /* BUILD_ID records */
	PD_ARRAY(struct code_file *) all;
	struct pd_index index;
	struct pd_build_id kernel; /* the recorded kernel's */
	struct code_file *open[FILES_OPEN_MAX];
	size_t nr_open;
};

/* The file behind a mapping that was made at that time.  It lasts until files_free(). */
struct code_file *files_learn(struct files *files, const struct pd_mmap *mmap, uint64_t time);

void files_learn_kernel(struct files *files, const char *path,
			const struct pd_build_id *id); /* or a module */

/* Returns the number of bytes read.  A file's first failure causes a warning. */
size_t files_read(struct files *files, struct code_file *file, uint64_t offset, void *bytes,
		  size_t size);

void files_free(struct files *files);
