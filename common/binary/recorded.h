/*
 * Finding the file that a recording mapped.  A file is that one if it has the recorded build-id.
 * With none recorded, the host must be this one, and the file must have the inode number and
 * generation, and be older than the mapping, as far as the recording gives those.
 */
#pragma once

#include "common/binary/elf_id.h"
#include "common/record/meta.h"

#define PD_DEBUG_ROOT "/usr/lib/debug"

struct pd_mapped_file { /* what is known of the file; all but path may be 0 */
	const char *path;
	struct pd_build_id id;
	int32_t pid;
	uint64_t start, size; /* of a mapping in that process */
	uint64_t ino, ino_generation;
	uint64_t time; /* of the earliest mapping */
};

struct pd_search_paths {
	const struct pd_meta *meta; /* NULL to judge by the build-id alone */
	const char *root;	    /* "", or a folder whose files only a build-id can refute */
	const char *cache;	    /* perf's build-id cache, or NULL */
};

enum pd_lookup_status {
	PD_FOUND,
	PD_UNREADABLE,
	PD_OTHER_BUILD,
	PD_OTHER_HOST,
	PD_CHANGED,
	PD_DELETED
};

struct pd_lookup_result {
	enum pd_lookup_status verdict;
	int fd;		       /* for the caller to close; -1 unless it is found */
	char *path;	       /* for the caller to free: that file's, or else the one judged */
	struct pd_build_id id; /* of the file at path */
	int error;	       /* why it is unreadable */
};

/*
 * At its path, through its process if that lives, or by build-id.  The verdict is on the first,
 * unless a shortage has kept another from being opened.
 */
struct pd_lookup_result pd_find_recorded(const struct pd_search_paths *places,
					 const struct pd_mapped_file *mapped);

/* Whether the recording names another host. */
bool pd_is_elsewhere(const struct pd_meta *meta);

/* ROOT FOLDER "/.build-id/ab/cdef" SUFFIX, for the caller to free. */
char *pd_build_id_path(const char *root, const char *folder, const struct pd_build_id *id,
		       const char *suffix);
