#include "common/stream/writer.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "common/record/private.h"
#include "common/stream/perf_file.h"

enum {
	BUFFER_SIZE = 256 << 10,
	DIRECT_MIN = 32 << 10, /* a run of this size is worth a write of its own */
	PACK_MAX = 60000,      /* bytes that fit in one record, however badly they compress */
	UNPACKED_MAX = 528384, /* what perf will allocate for each record that it expands */
};

struct pd_writer_state {
	struct pd_output output;
	struct pd_file_writer *file; /* NULL for a pipe */
	struct pd_buffer buffer;
	uint64_t written; /* bytes that have left the buffer */
	bool begun, has_attr;
	enum pd_ending ending;
	bool spare_older;	/* if it is incomplete, an older file of that name stays */
	struct pd_buffer early; /* features that came before the attrs, which perf needs first */

	int level;
	ZSTD_CCtx *zstd;
	struct pd_buffer unpacked;
};

struct pd_writer *pd_writer_open(const char *path, int level)
{
	return pd_writer_over(pd_output_open(path, 0600), level);
}

struct pd_writer *pd_writer_over(struct pd_output output, int level)
{
	if (isatty(output.fd))
		pd_misuse(
		    "will not write a binary stream to a terminal; add '| %s', or use -o FILE",
		    strcmp(getprogname(), "pdhist") == 0 ? "pdprint" : "pdhist | pdprint");

	struct pd_writer *out = pd_alloc(1, sizeof(*out));
	struct pd_writer_state *s = out->state = pd_alloc(1, sizeof(*s));

	s->output = output;
	out->output = &s->output;
	s->level = level;
	if (output.path && !output.is_stream)
		s->file = pd_alloc(1, sizeof(*s->file));
	else
		pd_pipe_grow(output.fd);
	return out;
}

static void send(struct pd_writer_state *s, const void *data, size_t size)
{
	pd_output_write(&s->output, data, size);
	s->written += size;
}

static void drain(struct pd_writer_state *s)
{
	send(s, s->buffer.data, s->buffer.size);
	s->buffer.size = 0;
}

static void begin(struct pd_writer_state *s)
{
	if (s->begun)
		return;
	s->begun = true;
	if (s->output.keeps_partial)
		pd_output_keep_partial(&s->output);
	if (s->file) {
		pd_file_begin(s->file, &s->buffer, s->output.keeps_partial);
	} else {
		pd_put64(&s->buffer, PD_MAGIC);
		pd_put64(&s->buffer, PD_PIPE_HEADER_SIZE);
	}
}

static void put_plain(struct pd_writer_state *s, const void *data, size_t size)
{
	begin(s);
	if (size >= DIRECT_MIN || s->buffer.size + size > BUFFER_SIZE)
		drain(s);
	if (size >= DIRECT_MIN)
		send(s, data, size);
	else
		pd_put(&s->buffer, data, size);
}

static void start_packing(struct pd_writer_state *s)
{
	const uint32_t fields[] = { 0, 1 /* zstd */, (uint32_t)s->level, 1, UNPACKED_MAX };
	struct pd_buffer b = { 0 };

	s->zstd = ZSTD_createCCtx();
	if (!s->zstd)
		pd_fail("out of memory");
	ZSTD_CCtx_setParameter(s->zstd, ZSTD_c_compressionLevel, s->level);
	pd_put_feature(&b, PD_FEATURE_COMPRESSED, fields, sizeof(fields));

	struct pd_record rec = pd_record_at(b.data);

	if (!s->file || !pd_file_take_header_record(s->file, &rec))
		put_plain(s, b.data, b.size);
	free(b.data);
}

/* All compressed records are one zstd stream, flushed at the end of each and never ended. */
static void pack(struct pd_writer_state *s)
{
	if (!s->unpacked.size)
		return;
	if (!s->zstd)
		start_packing(s);
	begin(s);

	size_t start = pd_record_begin(&s->buffer, PD_RECORD_COMPRESSED, 0);
	size_t room = PD_RECORD_MAX - PD_HEADER_SIZE;
	ZSTD_inBuffer in = { .src = s->unpacked.data, .size = s->unpacked.size };
	ZSTD_outBuffer packed = { .dst = pd_extend(&s->buffer, room), .size = room };
	size_t left = ZSTD_compressStream2(s->zstd, &packed, &in, ZSTD_e_flush);

	if (left != 0)
		pd_fail("cannot compress: %s", ZSTD_getErrorName(left));
	s->buffer.size -= room - packed.pos;
	pd_record_end(&s->buffer, start);
	s->unpacked.size = 0;
	if (s->buffer.size >= BUFFER_SIZE)
		drain(s);
}

static void release_early(struct pd_writer_state *s)
{
	put_plain(s, s->early.data, s->early.size);
	s->early.size = 0;
}

static void put_packable(struct pd_writer_state *s, const unsigned char *data, size_t size)
{
	if (s->early.size)
		release_early(s);
	if (!s->level) {
		put_plain(s, data, size);
		return;
	}
	while (size) {
		size_t part = PACK_MAX - s->unpacked.size;

		part = part < size ? part : size;
		pd_put(&s->unpacked, data, part);
		if (s->unpacked.size == PACK_MAX)
			pack(s);
		data += part;
		size -= part;
	}
}

void pd_writer_release_borrowed(struct pd_writer *out)
{
	if (out->run != out->run_end)
		put_packable(out->state, out->run, (size_t)(out->run_end - out->run));
	out->run = out->run_end = NULL;
}

void pd_write_kernel_records(struct pd_writer *out, const void *data, size_t size)
{
	struct pd_writer_state *s = out->state;

	if (out->run_end)
		pd_writer_release_borrowed(out);
	if (s->begun && !s->level && !s->early.size && size < DIRECT_MIN &&
	    s->buffer.size + size <= BUFFER_SIZE)
		pd_put(&s->buffer, data, size);
	else
		put_packable(s, data, size);
}

/* These say how the input was stored, and would be untrue of the output. */
static bool describes_storage(uint64_t id)
{
	return id == PD_FEATURE_AUXTRACE || id == PD_FEATURE_DIR_FORMAT ||
	       id == PD_FEATURE_COMPRESSED;
}

/* True if rec is a feature, and has been dealt with. */
static bool take_feature(struct pd_writer_state *s, const struct pd_record *rec)
{
	struct pd_piece piece = { .data = pd_body(rec) };
	bool whole = rec->type == PD_RECORD_FEATURE;

	if (!whole && !pd_parse_piece(rec, PD_UPDATE_FEATURE, &piece))
		return false;

	uint64_t id = whole ? pd_u64(&piece.data) : piece.tag;
	size_t size = pd_left(&piece.data);

	if (describes_storage(id) || id >= PD_FEATURES ||
	    (!size && id != PD_FEATURE_BRANCH_STACK && id != PD_FEATURE_STAT))
		return true;
	if (s->file)
		return pd_file_take_header_record(s->file, rec);
	if (whole)
		pd_put_feature(&s->early, (uint32_t)id, piece.data.pos, size);
	else
		pd_put(&s->early, rec->data, rec->size);
	if (s->has_attr) {
		pack(s);
		release_early(s);
	}
	return true;
}

static void put_mark(struct pd_writer_state *s, enum pd_update_kind kind, uint32_t tag)
{
	begin(s);
	pd_put_pieces(&s->buffer, kind, tag, NULL, 0);
}

void pd_write(struct pd_writer *out, const struct pd_record *rec)
{
	struct pd_writer_state *s = out->state;
	struct pd_piece piece;

	if (rec->type < PD_RECORD_ATTR || pd_is_private(rec) ||
	    pd_parse_piece(rec, PD_UPDATE_HISTOGRAM, &piece)) {
		pd_write_kernel_records(out, rec->data, rec->size);
		return;
	}
	pd_writer_release_borrowed(out);
	if (take_feature(s, rec) || (s->file && pd_file_take_header_record(s->file, rec)))
		return;
	pack(s);
	if (rec->type != PD_RECORD_ATTR && s->has_attr)
		release_early(s);
	begin(s);
	if (s->file && rec->type == PD_RECORD_AUXTRACE)
		pd_file_index_aux(s->file, s->written + s->buffer.size, pd_load16(rec->data + 6));
	put_plain(s, rec->data, rec->size);
	/* No sooner, since perf refuses an EVENT_UPDATE while it knows of no event. */
	if (rec->type == PD_RECORD_ATTR && !s->has_attr)
		put_mark(s, PD_UPDATE_BEGIN, 0);
	s->has_attr |= rec->type == PD_RECORD_ATTR;
}

void pd_write_records(struct pd_writer *out, const void *data, size_t size)
{
	for (struct pd_cursor c = pd_cursor_of(data, size); pd_left(&c);) {
		struct pd_record rec = pd_record_at(c.pos);

		rec.size += (uint32_t)pd_payload_size(&rec);
		pd_write(out, &rec);
		c.pos += rec.size;
	}
}

void pd_write_round(struct pd_writer *out)
{
	struct perf_event_header round = { .type = PD_RECORD_FINISHED_ROUND,
					   .size = sizeof(round) };

	pd_write_records(out, &round, sizeof(round));
}

void pd_pass_slowly(struct pd_writer *out, const struct pd_record *rec)
{
	if (rec->type == PD_RECORD_FINISHED_ROUND && rec->data == out->run_end &&
	    !out->state->level) {
		out->run_end += rec->size;
	} else if (rec->type >= PD_RECORD_ATTR) {
		pd_write(out, rec);
	} else {
		pd_writer_release_borrowed(out);
		out->run = rec->data;
		out->run_end = rec->data + rec->size;
	}
}

void pd_writer_flush(struct pd_writer *out)
{
	pd_writer_release_borrowed(out);
	pack(out->state);
	drain(out->state);
}

static void follow(void *out, bool idle)
{
	if (idle)
		pd_writer_flush(out);
	else
		pd_writer_release_borrowed(out);
}

void pd_writer_follow(struct pd_writer *out, struct pd_reader *in)
{
	pd_reader_on_refill(in, follow, out);
}

void pd_writer_close_input(struct pd_writer *out, struct pd_reader *in)
{
	struct pd_writer_state *s = out->state;
	enum pd_ending ending = in->ending;

	s->spare_older |= s->output.path && pd_reader_reads(in, s->output.path);
	pd_writer_release_borrowed(out);
	ending = pd_reader_close(in) ? ending : PD_INCOMPLETE;
	s->ending = ending > s->ending ? ending : s->ending;
}

void pd_writer_mark(struct pd_writer *out, enum pd_ending ending)
{
	out->state->ending = ending > out->state->ending ? ending : out->state->ending;
	out->state->spare_older |= ending == PD_INCOMPLETE;
}

static void put_in_place(struct pd_writer_state *s)
{
	struct stat older;

	if (s->ending == PD_INCOMPLETE && s->spare_older && s->output.path &&
	    stat(s->output.path, &older) == 0 && older.st_size) {
		pd_error("%s is left as it was; to save what is whole, give -o another name",
			 s->output.name);
		pd_output_discard(&s->output);
	} else {
		pd_output_commit(&s->output);
	}
}

int pd_writer_close(struct pd_writer *out)
{
	struct pd_writer_state *s = out->state;
	int status = s->ending == PD_INCOMPLETE ? EXIT_FAILURE : EXIT_SUCCESS;

	pd_writer_flush(out);
	if (s->file && !s->begun) /* a data size of 0 would say that we were killed */
		pd_write_round(out);
	release_early(s);
	if (s->has_attr || s->ending != PD_WHOLE) /* a file's header says where it ends */
		put_mark(s, PD_UPDATE_END, s->ending);
	drain(s);
	if (s->file)
		pd_file_finish(s->file, &s->output, s->written);
	pd_note("%s: wrote %ju bytes of records", s->output.name, (uintmax_t)s->written);
	put_in_place(s);
	ZSTD_freeCCtx(s->zstd);
	free(s->unpacked.data);
	free(s->early.data);
	free(s->buffer.data);
	free(s->file);
	free(s);
	free(out);
	return status;
}

int pd_filter_close(struct pd_reader *in, struct pd_writer *out)
{
	pd_writer_close_input(out, in);
	return pd_writer_close(out);
}
