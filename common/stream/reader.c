#include "common/stream/reader_state.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/record/date.h"
#include "common/stream/swap.h"

enum read_result { TAKEN, NEEDS_INPUT, BROKEN, NEXT_RECORDING };

bool pd_reader_ready(const struct pd_reader *in, int milliseconds)
{
	return pd_source_ready(&in->state->outer, milliseconds);
}

static void show_progress(struct pd_reader_state *s)
{
	const struct pd_source *file = s->outer.feed ? s->outer.feed : &s->outer;
	char text[32];

	if (!s->show_progress || !file->seekable)
		return;

	uint64_t now = pd_clock_now() / PD_MILLISECOND;

	if (!s->next_progress)
		s->next_progress = now + 1000;
	if (now < s->next_progress)
		return;
	s->next_progress = now + 200;
	snprintf(text, sizeof(text), "%" PRIu64 "%% read", 100 * file->offset / file->file_size);
	pd_progress(text);
}

bool pd_reader_have(struct pd_reader *in, struct pd_source *from, size_t size)
{
	while (pd_source_left(from) < size) {
		if (in->on_refill)
			in->on_refill(in->context, !pd_source_ready(from, 0));
		if (in->stopped && from == &in->state->outer)
			return false;
		show_progress(in->state);
		/* A pipe is read a step at a time, so that each wait has its flush. */
		if (!pd_source_fill(from, from->seekable ? size : pd_source_left(from) + 1))
			return false;
	}
	return true;
}

static uint64_t offset_in(const struct pd_reader_state *s, const struct pd_source *from)
{
	return from == &s->inner ? s->packed_offset : pd_source_tell(from);
}

static bool looks_like_text(const unsigned char *bytes, size_t size)
{
	for (size_t n = 0; n < size && n < PD_HEADER_SIZE; n++)
		if (!isprint(bytes[n]) && !isspace(bytes[n]))
			return false;
	return size > 1;
}

/* Its types are from 32768 on, but for a TRACING_DATA that has the data within its size. */
static bool is_simpleperfs(bool foreign, struct pd_record rec)
{
	return !foreign && (rec.type >> 15 == 1 || (rec.type == PD_RECORD_TRACING_DATA &&
						    rec.size > 16 && rec.data[12] == '\027'));
}

struct pd_record pd_reader_header(const struct pd_source *from, size_t at, bool foreign,
				  uint64_t *payload)
{
	unsigned char copy[16] = { 0 };
	struct pd_walk w = { .c = pd_cursor_of(copy, sizeof(copy)), .swap = foreign };

	memcpy(copy, from->pos + at, MIN(pd_source_left(from) - at, sizeof(copy)));
	pd_walk(&w, "422");

	struct pd_record rec = pd_record_at(copy);

	pd_walk(&w, rec.type == PD_RECORD_TRACING_DATA ? "4" : "8");
	*payload = rec.size >= PD_HEADER_SIZE ? pd_payload_size(&rec) : 0;
	if (is_simpleperfs(foreign, rec)) /* misc is the upper half of the size */
		*payload = (uint32_t)rec.misc << 16;
	rec.data = NULL;
	return rec;
}

/* Whether another recording begins within the next `size` bytes.  If so, go there. */
static bool is_cut(struct pd_reader *in, struct pd_source *from, size_t size, bool is_broken)
{
	struct pd_reader_state *s = in->state;
	bool has_size = s->folder >= 0 || (in->file_mode && !s->plan.killed);
	size_t cut = from == &s->outer && !has_size ? pd_reader_find_cut(in, size, is_broken) : 0;

	/* These bytes may be all that is left of a stream in between. */
	if (!cut || (!s->end_due && pd_reader_begins_as_magic(from->pos, cut)))
		return cut;
	pd_reader_damage(in, pd_source_tell(from),
			 "record cut off after %zu bytes, where another stream begins", cut);
	from->pos += cut;
	s->end_due = false;
	return true;
}

static enum read_result take(struct pd_reader *in, struct pd_source *from, struct pd_record *rec)
{
	struct pd_reader_state *s = in->state;
	uint64_t payload;

	if (!pd_reader_have(in, from, PD_HEADER_SIZE))
		return NEEDS_INPUT;
	if (from == &s->outer && pd_reader_is_magic(from->pos))
		return NEXT_RECORDING;
	if ((memchr(from->pos, 'P', PD_HEADER_SIZE) || memchr(from->pos, '2', PD_HEADER_SIZE)) &&
	    is_cut(in, from, PD_HEADER_SIZE, true))
		return NEXT_RECORDING;
	if (looks_like_text(from->pos, PD_HEADER_SIZE)) {
		pd_reader_damage(in, offset_in(s, from),
				 "what follows looks like text, not records; "
				 "keep the recorder's messages (2>&1) out of the stream");
		return BROKEN;
	}
	*rec = pd_reader_header(from, 0, in->foreign, &payload);
	if (rec->size + payload < PD_HEADER_SIZE) {
		pd_reader_damage(in, offset_in(s, from),
				 "a record cannot have a size of %u; the rest cannot be read",
				 rec->size);
		return BROKEN;
	}
	if (pd_reader_have(in, from, rec->size))
		pd_reader_header(from, 0, in->foreign, &payload);
	else
		payload = 0;
	if (payload > PD_PAYLOAD_MAX) {
		if (is_cut(in, from, rec->size, true))
			return NEXT_RECORDING;
		pd_reader_damage(in, offset_in(s, from),
				 "this %s record claims a payload of %" PRIu64
				 " bytes, and the limit is 1 GB",
				 pd_reader_name_of(rec->type), payload);
		return BROKEN;
	}
	rec->size += (uint32_t)payload;

	bool is_whole = pd_reader_have(in, from, rec->size);

	if (!in->stopped &&
	    is_cut(in, from, is_whole ? rec->size : pd_source_left(from), !is_whole))
		return NEXT_RECORDING;
	if (!is_whole)
		return NEEDS_INPUT;
	rec->data = from->pos;
	return TAKEN;
}

/* No more bytes will come.  True if that is a clean end. */
static bool check_end(struct pd_reader *in, const struct pd_source *from)
{
	struct pd_reader_state *s = in->state;
	size_t left = pd_source_left(from);
	uint64_t offset = offset_in(s, from), payload;

	if (from->error) {
		pd_reader_damage(in, offset, "%s", from->error);
	} else if (left >= PD_HEADER_SIZE) {
		struct pd_record rec = pd_reader_header(from, 0, in->foreign, &payload);

		pd_reader_damage(in, offset,
				 "%s record cut off after %zu of %" PRIu64 " bytes; "
				 "check that its writer finished",
				 pd_reader_name_of(rec.type), left,
				 rec.size + (left < rec.size ? 0 : payload));
	} else if (left) {
		pd_reader_damage(in, offset,
				 "record cut off after %zu bytes of its header; "
				 "check that its writer finished",
				 left);
	} else if (from == &s->outer && offset < s->plan.data_end) {
		pd_reader_damage(in, offset,
				 "the file is cut off: its records should reach byte %" PRIu64
				 "; check that it was copied whole",
				 s->plan.data_end);
	} else {
		return true;
	}
	return false;
}

/* End the recording, unless there is more of it in another file. */
static void end_of_input(struct pd_reader *in, enum read_result why)
{
	struct pd_reader_state *s = in->state;
	bool clean = !in->stopped &&
		     (why == NEXT_RECORDING || (why == NEEDS_INPUT && check_end(in, &s->outer)));

	if (s->feature.size && !in->foreign)
		pd_reader_damage(in, pd_source_tell(&s->outer), "simpleperf's pieces have no end");
	s->feature.size = 0;
	if (clean && check_end(in, &s->inner) && s->end_due && !s->plan.killed)
		pd_reader_damage(in, pd_source_tell(&s->outer),
				 "the stream is incomplete: it has no end mark, so the stage that "
				 "wrote it was killed or failed");
	s->end_due = false;
	if (in->on_refill)
		in->on_refill(in->context, false);
	if (pd_reader_next_part(in))
		return;
	s->ended = true;
	s->another = why == NEXT_RECORDING;
	s->lost_framing = why == BROKEN && s->folder < 0 && (!in->file_mode || s->plan.killed);
	if (!s->another && in->file_mode && s->plan.end && s->plan.end < s->outer.file_size) {
		pd_source_seek(&s->outer, s->plan.end, UINT64_MAX);
		s->another =
		    pd_source_fill(&s->outer, 8) && (pd_reader_is_magic(s->outer.pos) ||
						     pd_reader_find_cut(in, PD_HEADER_SIZE, true));
	}
	if (s->folder < 0 && in->meta.features[PD_FEATURE_DIR_FORMAT].present)
		pd_warn("%s: the samples are in the files beside this one; give -i the folder",
			in->name);
}

static void unpack(struct pd_reader *in, const struct pd_record *rec)
{
	struct pd_reader_state *s = in->state;
	struct pd_cursor c = pd_body(rec);
	uint64_t size = rec->type == PD_RECORD_COMPRESSED2 ? pd_u64(&c) : pd_left(&c);
	const void *data = pd_take(&c, size, 1);

	s->packed_offset = pd_reader_offset(in, rec);
	/* With its header counted, no record that we pack is past the limit on expansion. */
	s->inner.packed_total += PD_HEADER_SIZE;
	if (c.overrun)
		s->inner.error = "this compressed record is shorter than it claims";
	else
		pd_source_supply(&s->inner, data, size);
}

/* A foreign feature can be converted only when whole; it then comes as made-up records. */
static bool convert_feature(struct pd_reader *in, const struct pd_record *rec)
{
	struct pd_buffer *feature = &in->state->feature, records = { 0 };
	struct pd_piece piece = { .first = true, .last = true, .data = pd_body(rec) };
	struct pd_cursor nr_cpus = pd_feature(&in->meta, PD_FEATURE_NRCPUS);
	uint64_t id;

	if (rec->type == PD_RECORD_FEATURE)
		id = pd_u64(&piece.data);
	else if (pd_parse_piece(rec, PD_UPDATE_FEATURE, &piece))
		id = piece.tag;
	else
		return false;
	if (piece.data.overrun || id >= PD_FEATURES || feature->size > PD_PAYLOAD_MAX)
		return false;
	if (piece.first)
		feature->size = 0;
	pd_put(feature, piece.data.pos, pd_left(&piece.data));
	if (piece.last) {
		pd_file_put_feature(in, &records, id, feature, pd_u32(&nr_cpus));
		pd_reader_synthesize(in, &records, pd_reader_offset(in, rec));
	}
	return true;
}

/* perf would stop at these, so they come as made-up records, once any pieces are joined. */
static void convert_simpleperfs(struct pd_reader *in, const struct pd_record *rec)
{
	struct pd_buffer *joined = &in->state->feature, records = { 0 };
	struct pd_cursor c = pd_cursor_of(rec->data, rec->size);

	if (rec->type == PD_SIMPLEPERF_SPLIT && joined->size <= PD_PAYLOAD_MAX)
		pd_put(joined, rec->data + PD_HEADER_SIZE, rec->size - PD_HEADER_SIZE);
	if (rec->type == PD_SIMPLEPERF_SPLIT)
		return;
	if (rec->type == PD_SIMPLEPERF_SPLIT_END) {
		c = pd_cursor_of(joined->data, joined->size);
		joined->size = 0;
	}

	uint32_t type = pd_u32(&c), upper = pd_u16(&c), size = upper << 16 | pd_u16(&c);
	bool whole = size == PD_HEADER_SIZE + pd_left(&c) && size <= PD_PAYLOAD_MAX;
	bool tracing = type == PD_RECORD_TRACING_DATA || type == PD_SIMPLEPERF_TRACING_DATA;
	size_t length = tracing ? pd_u32(&c) : pd_left(&c);

	if (!whole || c.overrun || length > pd_left(&c))
		pd_reader_damage(in, pd_reader_offset(in, rec), "simpleperf's record is not whole");
	else if (tracing)
		pd_put_feature(&records, PD_FEATURE_TRACING_DATA, c.pos, length);
	else
		pd_put_pieces(&records, PD_UPDATE_SIMPLEPERF, type, c.pos, length);
	pd_reader_synthesize(in, &records, pd_reader_offset(in, rec));
}

static bool take_mark(struct pd_reader *in, const struct pd_record *rec)
{
	struct pd_piece mark;
	bool begins = pd_parse_piece(rec, PD_UPDATE_BEGIN, &mark);

	if (!begins && !pd_parse_piece(rec, PD_UPDATE_END, &mark))
		return false;
	in->state->end_due = begins;
	if (mark.tag == PD_RECORDER_KILLED || mark.tag == PD_TRACE_SKIPPED) {
		in->ending = in->damaged ? PD_INCOMPLETE : mark.tag;
		pd_warn("%s: incomplete, since %s", in->name,
			mark.tag == PD_TRACE_SKIPPED ? "a part of its trace was damaged"
						     : "its recorder was killed");
	} else if (mark.tag != PD_WHOLE) {
		pd_reader_damage(in, pd_reader_offset(in, rec),
				 "the stream is incomplete: an earlier stage failed, or its "
				 "input was damaged");
	}
	return true;
}

/* Whether rec is for the caller. */
static bool absorb(struct pd_reader *in, struct pd_source *from, const struct pd_record *rec)
{
	struct pd_reader_state *s = in->state;

	if (rec->type == PD_RECORD_COMPRESSED || rec->type == PD_RECORD_COMPRESSED2) {
		if (from == &s->outer)
			unpack(in, rec);
		else
			s->inner.error = "a compressed record holds another";
		return false;
	}
	if (from != &s->synthesized && is_simpleperfs(in->foreign, pd_record_at(rec->data))) {
		convert_simpleperfs(in, rec);
		return false;
	}
	if (rec->type == PD_RECORD_FINISHED_ROUND) /* it would speak for one file of the folder */
		return s->folder < 0;
	if (take_mark(in, rec) ||
	    (in->foreign && from != &s->synthesized && convert_feature(in, rec)))
		return false;
	if (!pd_record_name(rec->type) && !s->unknown_seen) {
		s->unknown_seen = true;
		pd_warn("%s: byte %" PRIu64
			": records of type %u are unknown to this version of pd",
			in->name, pd_reader_offset(in, rec), rec->type);
	}

	struct pd_private priv;

	if (!in->date && pd_parse_private(rec, &priv) && priv.time && pd_private_epoch(priv))
		in->date = priv.time + pd_private_epoch(priv);

	const char *problem = pd_meta_update(&in->meta, rec);

	if (problem)
		pd_reader_damage(in, pd_reader_offset(in, rec), "%s", problem);
	return !problem;
}

/* The mark follows the attrs, as perf requires of it, and precedes all payloads. */
static bool state_payload_order(struct pd_reader *in, const struct pd_record *next)
{
	struct pd_reader_state *s = in->state;
	struct pd_buffer records = { 0 };

	if (s->order_stated || !in->meta.events.count || next->type == PD_RECORD_ATTR)
		return false;
	s->order_stated = true;
	pd_put_pieces(&records, PD_UPDATE_PAYLOAD_ORDER, !PD_HOST_BIG_ENDIAN, NULL, 0);
	pd_reader_synthesize(in, &records, pd_source_tell(&s->outer));
	return true;
}

/* The source whose next record rec now is, or NULL at the end. */
static struct pd_source *find_record(struct pd_reader *in, struct pd_record *rec)
{
	struct pd_reader_state *s = in->state;

	while (!s->ended) {
		if (pd_source_left(&s->synthesized)) {
			*rec = pd_record_at(s->synthesized.pos);
			rec->size += (uint32_t)pd_payload_size(rec);
			return &s->synthesized;
		}

		struct pd_source *from = &s->inner;
		enum read_result result = from->zstd ? take(in, from, rec) : NEEDS_INPUT;

		if (result == NEEDS_INPUT && from->error) {
			check_end(in, from);
			result = BROKEN;
		} else if (result == NEEDS_INPUT) {
			result = take(in, from = &s->outer, rec);
		}
		if (result != TAKEN)
			end_of_input(in, result);
		else if (!in->foreign || !state_payload_order(in, rec))
			return from;
	}
	return NULL;
}

bool pd_read_slowly(struct pd_reader *in, struct pd_record *rec)
{
	struct pd_reader_state *s = in->state;

	if (s->lender)
		s->lender->pos = (unsigned char *)in->pos;
	s->lender = NULL;
	in->pos = in->end = NULL;
	for (struct pd_source *from; (from = find_record(in, rec));) {
		from->pos += rec->size;
		in->chunk = from->chunk;
		in->synthesized =
		    from == &s->synthesized && (in->file_mode || rec->type != PD_RECORD_FEATURE);
		if (from == &s->inner) {
			from->chunk->derived = true;
			from->chunk->offset = s->packed_offset;
		}
		if (in->foreign && from != &s->synthesized) {
			pd_walk(&(struct pd_walk){ pd_cursor_of(rec->data, PD_HEADER_SIZE), true },
				"422");
			pd_swap_record(&in->meta, rec);
		}
		if (!absorb(in, from, rec))
			continue;
		if (!in->foreign && from != &s->synthesized) {
			s->lender = from;
			in->pos = from->pos;
			in->end = from->end;
		}
		return true;
	}
	return false;
}
