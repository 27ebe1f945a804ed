/*
 * Any recording in, pipe-mode records in host byte order out.  A file's attrs, features and
 * build-ids come first, as records; compressed records come as what they hold.  The marks that
 * begin and end a stream are checked here, and not handed on.
 */
#pragma once

#include "common/base/message.h"
#include "common/record/meta.h"
#include "common/stream/chunk.h"

struct pd_reader_state;

struct pd_reader {
	struct pd_meta meta;	 /* up to date with the records read so far */
	const char *name;	 /* for messages */
	struct pd_chunk *chunk;	 /* holds the last record; pd_chunk_hold() extends the loan */
	bool synthesized;	 /* the last record stands for a part of a file's header */
	bool file_mode, foreign; /* how the recording is stored */
	bool damaged;
	/* If it is no recording at all: its bytes, and what they seem to be, for a message. */
	struct pd_source *other;
	const char *other_kind;
	bool is_live;  /* it comes through a pipe or a socket */
	bool stopped;  /* set it in on_refill, and the input ends there, as if it were whole */
	uint64_t date; /* the recording's, or 0 until the stream has given it */
	enum pd_ending ending; /* the worst so far, of all its recordings */

	/* The rest is private, and is here for the inline functions. */
	void (*on_refill)(void *context, bool idle);
	void *context;
	const unsigned char *pos, *end; /* host-order bytes in chunk that are not yet read */
	struct pd_reader_state *state;
};

/*
 * Open input, or if that is NULL standard input, or ./perf.data if that is a terminal.  Exits 1 if
 * it is no recording.  On a pipe, the process sits out its first SIGINT from here on.
 */
struct pd_reader *pd_reader_open(const char *input, bool force);

/* As pd_reader_open(), but bytes of another kind are no error.  They set `other`. */
struct pd_reader *pd_reader_open_any(const char *input, bool force);

/* The same for a descriptor, which it takes over; NULL, after a message, in place of an exit. */
struct pd_reader *pd_reader_from(int fd, const char *name);

/*
 * Have call, unless it is NULL, called before the reader takes back what it has lent, and before
 * it may block.  `idle` says that no input is waiting, so that now is the time to flush.
 */
static inline void pd_reader_on_refill(struct pd_reader *in, void (*call)(void *context, bool idle),
				       void *context)
{
	in->on_refill = call;
	in->context = context;
}

bool pd_read_slowly(struct pd_reader *in, struct pd_record *rec);

/* Whether a whole record of the kernel's, which needs no more of the reader, is at hand at p. */
static inline bool pd_reader_peek(const struct pd_reader *in, const unsigned char *p,
				  struct pd_record *rec)
{
	size_t left = (size_t)(in->end - p);

	if (left < PD_HEADER_SIZE)
		return false;
	*rec = pd_record_at(p);
	return rec->type - 1 < PD_RECORD_CALLCHAIN_DEFERRED && rec->size >= PD_HEADER_SIZE &&
	       rec->size <= left;
}

/*
 * A large record that was cut may take in the next stream's whole header, and end where one of its
 * records does.  Nearly all that are whole are stack dumps, which end with their own size.
 */
static inline bool pd_record_ends_well(const unsigned char *p, size_t size)
{
	enum { SMALL = 2048 };

	return size <= SMALL || size - pd_load64(p + size - 8) < SMALL;
}

/* If no record of the kernel's seems to begin at p, the one before may have been cut. */
static inline bool pd_reader_goes_on(const struct pd_reader *in, const unsigned char *p)
{
	enum { USUAL_MAX = 512 };
	struct pd_record next;

	return pd_reader_peek(in, p, &next) && next.size % 8 == 0 &&
	       (next.type == PERF_RECORD_SAMPLE || next.size <= USUAL_MAX);
}

/*
 * Lend the next record until the next call.  False at the recording's end, and at damage that
 * hides the rest, which it reports.  A record is whole, but its body is still untrusted.
 */
static inline bool pd_read(struct pd_reader *in, struct pd_record *rec)
{
	if (!pd_reader_peek(in, in->pos, rec) || !pd_reader_goes_on(in, in->pos + rec->size) ||
	    !pd_record_ends_well(in->pos, rec->size))
		return pd_read_slowly(in, rec);
	in->pos += rec->size;
	return true;
}

/* The byte offset of the record last read, or of the compressed record that held it. */
static inline uint64_t pd_reader_offset(const struct pd_reader *in, const struct pd_record *rec)
{
	return pd_chunk_offset(in->chunk, rec->data);
}

#define PD_NO_OFFSET UINT64_MAX

/* Say "INPUT: byte OFFSET: ...".  Past the first few, reports are only counted. */
PD_PRINTF(3) void pd_reader_report(struct pd_reader *in, uint64_t offset, const char *format, ...);
void pd_reader_fail(struct pd_reader *in); /* make pd_reader_close() false; reading goes on */
#define pd_reader_damage(in, ...) (pd_reader_fail(in), pd_reader_report(in, __VA_ARGS__))

/* The commonest damage: the record's fields do not fit in it. */
void pd_reader_malformed(struct pd_reader *in, uint64_t offset, const struct pd_record *rec);

/*
 * After the end: go on to the next recording, as in `cat a b |`, with an empty meta.  If this one
 * was damaged, it is named, and the next is sought.
 */
bool pd_reader_next(struct pd_reader *in);

/* Whether input is waiting, or arrives within the time. */
bool pd_reader_ready(const struct pd_reader *in, int milliseconds);

/* Whether path is the file that is being read. */
bool pd_reader_reads(const struct pd_reader *in, const char *path);

/* Exit 2 if it is, since text is to be written there.  output may be NULL; role is "input". */
void pd_reader_refuse_overwrite(const struct pd_reader *in, const char *output, const char *role);

/* Frees in, whose chunks must all be released.  False after damage or an unread recording. */
bool pd_reader_close(struct pd_reader *in);
