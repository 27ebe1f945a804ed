/* The build-ids of ELF files and of the running kernel. */
#pragma once

#include "common/record/build_id.h"

/*
 * Open for reading a path that a recording names.  Gives -1 and errno (EINVAL if it is not a
 * regular file) without ever opening a FIFO or a device.
 */
int pd_open_regular(const char *path);

/* Whether an errno tells of our own want of descriptors or memory, and nothing about the file. */
bool pd_is_shortage(int error);

/* Each gives an id of size 0 if it finds none. */
struct pd_build_id pd_build_id_of_elf(int fd);		   /* of any class and byte order */
struct pd_build_id pd_build_id_of_notes(const char *path); /* such as /sys/kernel/notes */

/* The folder of perf's build-id cache, unless an option names another; the caller frees it. */
char *pd_build_id_cache(void);

/* This process's vDSO as a file that the caller closes, or -1 and errno. */
int pd_open_vdso(void);

/* A 32-bit process on a 64-bit kernel has another, under the same name.  This is perf's for it. */
#define PD_VDSO32_NAME "[vdso32]"

/* As pd_open_vdso(), for that one.  It runs a process for a moment, and works only on x86-64. */
int pd_open_vdso32(void);
