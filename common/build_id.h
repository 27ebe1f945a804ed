/* Build-ids: in ELF files, in the running kernel, and in records. */
#ifndef PD_BUILD_ID_H
#define PD_BUILD_ID_H

#include "common/record.h"

enum { PD_BUILD_ID_MAX = 20, PD_BUILD_ID_TEXT = 2 * PD_BUILD_ID_MAX + 1 };

struct pd_build_id {
	uint8_t bytes[PD_BUILD_ID_MAX]; /* padded with zeros */
	uint8_t size;			/* 0 if there is none */
};

/* Old records pad a short id and omit its size, so sizes are not compared. */
static inline bool pd_build_id_equal(const struct pd_build_id *a, const struct pd_build_id *b)
{
	return memcmp(a->bytes, b->bytes, PD_BUILD_ID_MAX) == 0;
}

const char *pd_build_id_text(const struct pd_build_id *id, char text[PD_BUILD_ID_TEXT]);

/*
 * Open for reading a path that a recording names.  Gives -1 and errno (EINVAL if it is not a
 * regular file) without ever opening a FIFO or a device.
 */
int pd_open_regular(const char *path);

/* Each gives an id of size 0 if it finds none. */
struct pd_build_id pd_build_id_of_elf(int fd);		   /* of any class and byte order */
struct pd_build_id pd_build_id_of_notes(const char *path); /* such as /sys/kernel/notes */

/* The folder of perf's build-id cache, unless an option names another; the caller frees it. */
char *pd_build_id_cache(void);

/* This process's vDSO as a file that the caller closes, or -1. */
int pd_open_vdso(void);

#endif
