/*
 * Finding where the next recording begins after a truncated one.  In `cat a b`, a cut in a leaves a
 * record whose stated size takes in the start of b.  But a whole record may hold a stream's header
 * too, as a dump of perf's own stack does.  So a header within a record counts only if the records
 * read on from it, or do not read on from that record.
 */
#include <byteswap.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/stream/reader_state.h"

enum {
	SOUND_RUN = 4,	 /* records in a row that are no accident */
	TYPES_MAX = 256, /* leaves room for those of a later perf */
	BLOCK = 64 << 10,
};

static bool is_foreign(const unsigned char *header)
{
	return pd_load64(header) != PD_MAGIC;
}

static uint64_t header_size(const unsigned char *header)
{
	return is_foreign(header) ? bswap_64(pd_load64(header + 8)) : pd_load64(header + 8);
}

static bool is_start(const unsigned char *bytes, size_t size, size_t at)
{
	if (at > size || size - at < PD_PIPE_HEADER_SIZE || !pd_reader_is_magic(bytes + at))
		return false;
	return header_size(bytes + at) == PD_PIPE_HEADER_SIZE ||
	       header_size(bytes + at) == PD_FILE_HEADER_SIZE;
}

/* Where the first stream begins, from `from` on and before `to`; or `to`. */
static size_t find_start(const unsigned char *bytes, size_t size, size_t from, size_t to)
{
	enum { F_AT = 3 }; /* in "PERFILE2", and one later in "2ELIFREP" */
	size_t end = MIN(size, to + F_AT + 1);

	for (size_t at = from + F_AT; at < end; at++) {
		const unsigned char *f = memchr(bytes + at, 'F', end - at);

		if (!f)
			break;
		at = (size_t)(f - bytes);
		if (at > from + F_AT && is_start(bytes, size, at - F_AT - 1))
			return at - F_AT - 1;
		if (is_start(bytes, size, at - F_AT))
			return MIN(at - F_AT, to);
	}
	return to;
}

/* A trial reading, by offsets from the record at hand. */
struct trial {
	size_t at;
	bool foreign;
	bool owes_end; /* pd wrote it, and it has not ended */
	bool has_ended;
	uint32_t type; /* of the last record */
};

static bool is_mark(const struct pd_source *from, const struct trial *t, uint64_t kind)
{
	return t->type == PD_RECORD_EVENT_UPDATE &&
	       pd_source_left(from) - t->at >= PD_HEADER_SIZE + sizeof(kind) &&
	       pd_load64(from->pos + t->at + PD_HEADER_SIZE) ==
		   (t->foreign ? bswap_64(kind) : kind);
}

/* Pass a record; false if there is no likely one. */
static bool step(struct pd_reader *in, struct trial *t)
{
	struct pd_source *from = &in->state->outer;
	uint64_t payload;

	if (t->has_ended || !pd_reader_have(in, from, t->at + PD_HEADER_SIZE))
		return false;

	struct pd_record rec = pd_reader_header(from, t->at, t->foreign, &payload);

	if (!rec.type || rec.type % 32768 >= TYPES_MAX || rec.type >> 16 ||
	    rec.size < PD_HEADER_SIZE || !pd_reader_have(in, from, t->at + rec.size))
		return false;
	pd_reader_header(from, t->at, t->foreign, &payload);
	if (payload > PD_PAYLOAD_MAX)
		return false;
	t->type = rec.type;
	t->has_ended = is_mark(from, t, PD_UPDATE_END);
	t->owes_end |= is_mark(from, t, PD_UPDATE_BEGIN) || rec.type == PD_RECORD_COMPRESSED;
	t->at += rec.size + payload;
	return true;
}

/* Whether the input ends just there, or another stream begins. */
static bool is_boundary(struct pd_reader *in, size_t at)
{
	struct pd_source *from = &in->state->outer;

	return pd_reader_have(in, from, at + PD_HEADER_SIZE) ? pd_reader_is_magic(from->pos + at)
							     : pd_source_left(from) == at;
}

/* How many records follow one of that size, up to SOUND_RUN. */
static unsigned run_after(struct pd_reader *in, size_t size)
{
	struct trial t = { .at = size, .foreign = in->foreign };
	unsigned count = 0;

	while (count < SOUND_RUN && !is_boundary(in, t.at) && step(in, &t))
		count++;
	return is_boundary(in, t.at) ? SOUND_RUN : count;
}

/* Whether the pipe stream at `start` goes on past the record's end.  `run` is the record's. */
static bool runs_past(struct pd_reader *in, size_t start, size_t size, unsigned run)
{
	struct trial t = { .at = start + PD_PIPE_HEADER_SIZE,
			   .foreign = is_foreign(in->state->outer.pos + start) };

	while (t.at < size && !is_boundary(in, t.at) && step(in, &t))
		continue;
	if (t.at != size)
		return run < SOUND_RUN && (is_boundary(in, t.at) || (t.at > size && step(in, &t)));
	/* Both readings go on in the same place, so only pd's marks can tell which is right. */
	if (is_boundary(in, t.at))
		return in->state->end_due;
	return step(in, &t) && (t.owes_end || t.type == PD_RECORD_ATTR);
}

size_t pd_reader_find_cut(struct pd_reader *in, size_t size, bool is_broken)
{
	struct pd_source *from = &in->state->outer;

	if (pd_source_left(from) < size + PD_PIPE_HEADER_SIZE && pd_source_ready(from, 0))
		pd_reader_have(in, from, pd_source_left(from) + 1);

	size_t first = find_start(from->pos, pd_source_left(from), 1, size);

	if (first == size)
		return 0;

	unsigned run = is_broken ? 0 : run_after(in, size);

	for (size_t at = first; at < size;
	     at = find_start(from->pos, pd_source_left(from), at + 1, size))
		if (header_size(from->pos + at) == PD_PIPE_HEADER_SIZE
			? runs_past(in, at, size, run)
			: run < SOUND_RUN)
			return at;
	return run ? 0 : first;
}

bool pd_reader_skip_to_start(struct pd_reader *in)
{
	struct pd_source *from = &in->state->outer;

	while (pd_reader_have(in, from, PD_PIPE_HEADER_SIZE)) {
		size_t left = pd_source_left(from), at = find_start(from->pos, left, 0, left);

		from->pos += MIN(at, left - PD_PIPE_HEADER_SIZE + 1);
		if (at < left)
			return true;
	}
	return false;
}

uint64_t pd_file_find_start(int fd, uint64_t from, uint64_t to)
{
	unsigned char block[BLOCK + PD_PIPE_HEADER_SIZE];

	for (ssize_t size; from < to && (size = pread(fd, block, sizeof(block), (off_t)from)) > 0;
	     from += BLOCK) {
		size_t at = find_start(block, (size_t)size, 0, BLOCK);

		if (at < BLOCK)
			return MIN(from + at, to);
	}
	return to;
}
