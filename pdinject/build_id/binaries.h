/* The binaries that a recording names, by the path that a BUILD_ID record would give them. */
#pragma once

#include "common/base/index.h"
#include "common/binary/kernel.h"
#include "common/record/sideband.h"

#define VDSO_NAME "[vdso]"

enum binary_kind { BINARY_FILE, BINARY_VDSO, BINARY_KERNEL, BINARY_MODULE };

struct binary {
	char *path;
	enum binary_kind kind;
	bool settled;	   /* its id is in the stream, or never will be */
	bool added;	   /* by us */
	bool ambiguous;	   /* the path has stood for more than one file */
	bool has_warned;   /* of another file under its path */
	uint64_t written;  /* when its file last was, as its id was added */
	uint32_t mappings; /* while it was not settled */

	/* What its mappings say of it; 0 where they do not. */
	int32_t pid; /* of the latest */
	uint64_t ino, ino_generation;
	uint64_t time; /* of the earliest */
	struct pd_build_id carried;

	struct pd_build_id stated; /* by the stream, so that only --cache has work to do */
	bool by_id;		   /* it stands for the mappings that carry that id */
};

/* Zero it to begin.  Binaries never move. */
struct binaries {
	PD_ARRAY(struct binary *) all;
	struct pd_index index;
};

/*
 * The binary that a mapping or a BUILD_ID record names; a new one if need be.  With an id, which
 * may be NULL, it is the one build of that name.
 */
struct binary *binaries_get(struct binaries *b, const char *name, bool in_kernel,
			    const struct pd_build_id *id);
void binaries_free(struct binaries *b);

bool binary_is_other_file(const struct binary *binary, const struct pd_mmap *mmap);

uint64_t binary_write_time(const struct binary *binary); /* 0 if another file has its path now */

/* Learn from a mapping of it that was made at time. */
void binary_mapped(struct binary *binary, const struct pd_mmap *mmap, uint64_t time);

int binary_open_vdso(const struct binary *binary); /* this machine's of that width, or -1 */
