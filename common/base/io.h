/* Writing files.  Unless it says otherwise, each of these exits 1, with one line, if it fails. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

void pd_write_all(int fd, const void *data, size_t size, const char *name);

/* An unnamed file in TMPDIR, which PD_TEMP_NAME stands for in messages. */
int pd_temp_file(void);
#define PD_TEMP_NAME "a temporary file in TMPDIR"

/* If fd is a pipe, make it as large as we may. */
void pd_pipe_grow(int fd);

void pd_ignore_signal(int number); /* a signal handler that does nothing */

/*
 * Where -o sends output.  A regular file appears under its name only at pd_output_commit(), so
 * an exit or a kill before then leaves the old one as it was.  NULL and "-" mean standard
 * output; that, a FIFO or a device is written directly.
 */
struct pd_output {
	const char *name;
	int *error;	    /* if set, a failure does not exit: the first errno is stored there */
	bool is_numbered;   /* a file that has the name stays, and this one becomes "a.2.hist" */
	bool is_stream;	    /* a writer puts pipe mode in it, even if it is a regular file */
	bool keeps_partial; /* a writer calls pd_output_keep_partial() as it begins */

	int fd;
	char *path;	 /* NULL unless it is a regular file */
	char *temporary; /* its name until the commit, if it has one */
	bool is_partial; /* a failure leaves it under that name */
};

struct pd_output pd_output_open(const char *path, mode_t mode);
struct pd_output pd_output_create(struct pd_output out, mode_t mode); /* set its first part */

/* Until the commit, call a regular file PATH.partial, so that a kill or a failure leaves it. */
void pd_output_keep_partial(struct pd_output *out);

void pd_output_write(struct pd_output *out, const void *data, size_t size);
void pd_output_commit(struct pd_output *out);
void pd_output_discard(struct pd_output *out);

void pd_make_folders(char *path, mode_t mode); /* those above it, as far as may be */

/* The path that strftime(3) makes of pattern, with its folders made as far as may be.  Free it. */
char *pd_dated_path(const char *pattern, time_t date);
