/*
 * Pipe-mode records in, a stream that stock perf reads out: a pipe, or a file with -o, compressed
 * with -z.  Write the attrs first, then features and the rest.  A failed write exits 1, unless the
 * output has a place for its error.
 */
#pragma once

#include "common/base/io.h"
#include "common/stream/reader.h"

struct pd_writer_state;

struct pd_writer {
	struct pd_output *output;

	/* The rest is private, and is here for the inline functions. */
	const unsigned char *run, *run_end; /* lent records that are not yet written */
	struct pd_writer_state *state;
};

/*
 * path is -o's and level -z's, or NULL and 0.  Exits 2 if the output is a terminal.  Call it before
 * pd_reader_open(), which may block.
 */
struct pd_writer *pd_writer_open(const char *path, int level);
struct pd_writer *pd_writer_over(struct pd_output output, int level); /* which it takes over */

void pd_write(struct pd_writer *out, const struct pd_record *rec);		    /* copies rec */
void pd_write_records(struct pd_writer *out, const void *data, size_t size);	    /* whole ones */
void pd_write_kernel_records(struct pd_writer *out, const void *data, size_t size); /* faster */
void pd_write_round(struct pd_writer *out); /* FINISHED_ROUND */
void pd_writer_flush(struct pd_writer *out);

/* Have out flushed before in blocks, so that pd_pass() may be used. */
void pd_writer_follow(struct pd_writer *out, struct pd_reader *in);

/* Write or copy what pd_pass() has borrowed; for a stage with an on_refill of its own. */
void pd_writer_release_borrowed(struct pd_writer *out);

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
 * Right after pd_pass(): pass on the kernel's records that follow, as far as they are at hand and
 * `passes` agrees.  That is inlined too, so a record costs no more than its test.
 */
static inline void pd_pass_while(struct pd_writer *out, struct pd_reader *in,
				 bool (*passes)(const void *context, const struct pd_record *rec),
				 const void *context)
{
	const unsigned char *p = in->pos;

	if (out->run_end != p)
		return;
	for (struct pd_record rec; pd_reader_peek(in, p, &rec) && passes(context, &rec);)
		p += rec.size;
	in->pos = out->run_end = p;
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
