/*
 * A queue's trace comes in buffers that end anywhere, and libipt can start only at a sync point (a
 * PSB packet).  So the data since the last sync point, the tail, is put before the next buffer, and
 * the query results that it has already given are skipped.
 *
 * That would take quadratic time where many small buffers share a sync point.  So rereading is
 * limited to REREAD_PER_BYTE times the data, and past that a buffer waits for the next.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "pdauxdecode/pt/pt.h"

enum { PACKET_MAX = 16, TAIL_MAX = 16 << 20 };
enum { REREAD_PER_BYTE = 8, REREAD_FREE = 256 << 10 };

/* Open a decoder at the last sync point in the tail's first size bytes, or return NULL. */
static struct pt_packet_decoder *open_at_last_sync(const struct tail *t, size_t size, uint64_t *at)
{
	struct pt_config config = { .size = sizeof(config),
				    .begin = t->bytes.data,
				    .end = t->bytes.data + size };
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);

	if (decoder && pt_pkt_sync_backward(decoder) >= 0 &&
	    pt_pkt_get_sync_offset(decoder, at) >= 0)
		return decoder;
	pt_pkt_free_decoder(decoder);
	return NULL;
}

/* Reduce size to leave out a cut packet, and any whose meaning depends on what follows. */
static size_t whole_size(const struct tail *t, size_t size)
{
	uint64_t whole = 0, at;
	struct pt_packet_decoder *decoder = open_at_last_sync(t, size, &whole);
	bool in_sync = false, waits = false;

	if (!decoder)
		return 0;
	for (struct pt_packet p; pt_pkt_next(decoder, &p, sizeof(p)) >= 0;) {
		in_sync = p.type == ppt_psb || (in_sync && p.type != ppt_psbend);
		waits = p.type == ppt_fup || p.type == ppt_mode || p.type == ppt_ovf ||
			(waits && (p.type == ppt_pad || p.type == ppt_mtc || p.type == ppt_cyc));
		if (!in_sync && !waits)
			pt_pkt_get_offset(decoder, &whole);
	}
	pt_pkt_get_offset(decoder, &at);
	pt_pkt_free_decoder(decoder);
	return size - at > PACKET_MAX ? size : whole; /* a bad packet is kept, to be reported */
}

/* How many final zeros may be perf's padding.  Only the next buffer shows whether they are. */
static size_t padding_of(const struct tail *t)
{
	size_t count = 0;

	while (count < MIN(AUX_PADDING_MAX, t->bytes.size - t->whole) &&
	       !t->bytes.data[t->bytes.size - 1 - count])
		count++;
	return count;
}

static void drop_front(struct tail *t, size_t size)
{
	t->bytes.size -= size;
	t->whole -= size;
	t->dropped += size;
	memmove(t->bytes.data, t->bytes.data + size, t->bytes.size);
}

/* Follow all but the last `held` bytes, and keep what the next time will need. */
static void follow_tail(struct flow *f, size_t held)
{
	struct tail *t = &f->tail;
	uint64_t seen = 0, last_sync = 0;

	if (t->whole && (seen = flow_count_results(f)) == UINT64_MAX) {
		seen = 0;
		drop_front(t, t->whole); /* its damage has been reported */
	}
	t->whole = whole_size(t, t->bytes.size - held);
	flow_follow(f, seen);
	pt_pkt_free_decoder(open_at_last_sync(t, t->whole, &last_sync));
	drop_front(t, last_sync);
	t->buffers.items[0] = t->buffers.items[t->buffers.count - 1];
	t->buffers.count = 1;
	t->reread += t->next_reread;
	t->next_reread = t->bytes.size;
}

/* Finish the tail, which nothing continues.  Returns false if it never had a sync point. */
static bool end_tail(struct flow *f)
{
	struct tail *t = &f->tail;

	if (t->bytes.size > t->whole)
		follow_tail(f, 0);

	bool synced = t->whole || t->bytes.size <= PACKET_MAX;

	t->dropped += t->bytes.size;
	t->bytes.size = t->whole = t->next_reread = 0;
	return synced;
}

/* Both join functions prepare the tail for data, and return how many of its bytes are repeats. */
static size_t join_by_position(struct flow *f, const struct aux_data *data)
{
	struct tail *t = &f->tail;
	bool gap = data->position > t->position;
	uint64_t overlap = gap ? 0 : t->position - data->position;

	if (overlap <= AUX_PADDING_MAX && overlap <= t->bytes.size - t->whole) {
		t->bytes.size -= overlap;
		overlap = 0;
	}
	if (overlap >= pd_left(&data->bytes))
		return pd_left(&data->bytes);

	bool cut = t->bytes.size && aux_was_truncated_at(f->pt->ctx, data, t->position);

	if (cut || gap) {
		end_tail(f);
		if (!cut) /* a truncation has already been counted */
			flow_count_gap(f, GAP_LOST_DATA);
		flow_reset(f);
	}
	t->position = data->position + pd_left(&data->bytes);
	return overlap;
}

static size_t join_snapshot(struct flow *f, const struct aux_data *data)
{
	struct pd_buffer *last = &f->tail.snapshot;
	size_t padding = MIN(padding_of(&f->tail), last->size), repeated = 0;

	if (last->size)
		repeated =
		    snapshot_overlap(pd_cursor_of(last->data, last->size - padding), data->bytes);
	if (repeated) {
		f->tail.bytes.size -= padding;
	} else {
		f->pt->gaps[GAP_LOST_DATA] += !end_tail(f);
		flow_reset(f);
	}
	last->size = 0;
	pd_put(last, data->bytes.pos, pd_left(&data->bytes));
	return repeated;
}

void reassembly_add(struct flow *f, const struct aux_data *data)
{
	struct tail *t = &f->tail;

	if (!pd_left(&data->bytes))
		return;

	size_t old = f->pt->snapshots ? join_snapshot(f, data) : join_by_position(f, data);
	size_t size = pd_left(&data->bytes) - old;

	if (!size)
		return;
	if (t->next_reread > TAIL_MAX) {
		end_tail(f);
		flow_count_gap(f, GAP_LOST_DATA);
		flow_reset(f);
	}
	f->data = *data;
	*PD_PUSH(t->buffers) =
	    (struct buffer_start){ t->dropped + t->bytes.size, data->offset + old };
	pd_put(&t->bytes, data->bytes.pos + old, size);
	if (t->reread + t->next_reread <=
	    REREAD_FREE + REREAD_PER_BYTE * (t->dropped + t->bytes.size))
		follow_tail(f, padding_of(t)); /* padding must not complete a cut packet */
}

void reassembly_finish(struct flow *f)
{
	f->pt->gaps[GAP_LOST_DATA] += !end_tail(f);
	free(f->tail.bytes.data);
	free(f->tail.buffers.items);
	free(f->tail.snapshot.data);
}
