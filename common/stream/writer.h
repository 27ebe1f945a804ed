/*
 * Pipe-mode records in, a stream that stock perf reads out: a pipe, or a file with -o, compressed
 * with -z.  Write the attrs first, then features and the rest.  A failed write exits 1.
 */
#pragma once

#include "common/stream/reader.h"

struct pd_writer_state;

struct pd_writer {
	const unsigned char *run, *run_end; /* lent records that are not yet written */
	struct pd_writer_state *state;
};

/*
 * path is -o's and level -z's, or NULL and 0.  Exits 2 if the output is a terminal.  Call it before
 * pd_reader_open(), which may block.
 */
struct pd_writer *pd_writer_open(const char *path, int level);

/* For what cannot be made again: have a kill leave what was flushed; see pd_output_expose(). */
void pd_writer_expose(struct pd_writer *out);

void pd_write(struct pd_writer *out, const struct pd_record *rec);		    /* copies rec */
void pd_write_records(struct pd_writer *out, const void *data, size_t size);	    /* whole ones */
void pd_write_kernel_records(struct pd_writer *out, const void *data, size_t size); /* faster */
void pd_write_round(struct pd_writer *out); /* FINISHED_ROUND */
void pd_writer_flush(struct pd_writer *out);

/* Have out flushed before in blocks, so that pd_pass() may be used. */
void pd_writer_follow(struct pd_writer *out, struct pd_reader *in);

/* Write or copy what pd_pass() has borrowed; for a stage with an on_refill of its own. */
void pd_writer_settle(struct pd_writer *out);

void pd_pass_slowly(struct pd_writer *out, const struct pd_record *rec);

/* As pd_write(), for the record just read: a run of these leaves in one write, uncopied. */
static inline void pd_pass(struct pd_writer *out, const struct pd_record *rec)
{
	if (rec->data == out->run_end && rec->type < PD_RECORD_ATTR)
		out->run_end += rec->size;
	else
		pd_pass_slowly(out, rec);
}

/*
 * Close a reader whose records went to out.  If they were not all there, out is marked so.  An
 * incomplete output never replaces one of its inputs.
 */
void pd_writer_close_input(struct pd_writer *out, struct pd_reader *in);

/* Say that out is no better than that.  If it is incomplete, it replaces no older file. */
void pd_writer_mark(struct pd_writer *out, enum pd_ending ending);

/* End the stream, put a file in place, free out, and give the stage's exit status. */
int pd_writer_close(struct pd_writer *out);
int pd_filter_close(struct pd_reader *in, struct pd_writer *out); /* the input, then out */
