#include "common/record/meta.h"

#include <stdlib.h>

enum { BRANCH_COUNTERS = 1 << 19 }; /* in branch_sample_type; newer than some kernel headers */

struct pd_event *pd_meta_event_by_id(const struct pd_meta *meta, uint64_t id)
{
	uint32_t hash = (uint32_t)pd_hash(0, id);
	struct pd_probe probe = { .hash = hash, .at = hash & meta->id_index.mask };

	for (uint32_t n; meta->ids.count && pd_index_next(&meta->id_index, &probe, &n);)
		if (meta->ids.items[n].id == id)
			return meta->ids.items[n].event;
	return id == 0 && meta->events.count ? meta->events.items[0] : NULL;
}

const unsigned char *pd_meta_find_id(const struct pd_meta *meta, const struct pd_record *rec)
{
	const struct pd_layout *l = &meta->events.items[0]->layout;

	if (rec->type == PERF_RECORD_SAMPLE)
		return l->id && rec->size >= l->id + 8U ? rec->data + l->id : NULL;
	if (!l->trailer_id || rec->size < (uint32_t)PD_HEADER_SIZE + l->trailer_id)
		return NULL;
	return rec->data + rec->size - l->trailer_id;
}

struct pd_event *pd_meta_identify(const struct pd_meta *meta, const struct pd_record *rec)
{
	if (!meta->events.count)
		return NULL;

	const unsigned char *id = pd_meta_find_id(meta, rec);
	struct pd_event *event = pd_meta_event_by_id(meta, id ? pd_load64(id) : 0);

	return event || rec->type == PERF_RECORD_SAMPLE ? event : meta->events.items[0];
}

/* An id that two events list belongs to the first. */
static void add_ids(struct pd_meta *meta, struct pd_event *event, struct pd_cursor c)
{
	while (pd_left(&c) >= 8) {
		uint64_t id = pd_u64(&c);
		struct pd_probe probe = pd_index_probe(&meta->id_index, pd_hash(0, id));
		bool known = id == 0;

		*PD_PUSH(event->ids) = id;
		for (uint32_t n; !known && pd_index_next(&meta->id_index, &probe, &n);)
			known = meta->ids.items[n].id == id;
		if (known)
			continue;
		meta->by_low_bits[id % PD_COUNT(meta->by_low_bits)] =
		    (struct pd_event_id){ id, event };
		pd_index_add(&meta->id_index, &probe, meta->ids.count);
		*PD_PUSH(meta->ids) = (struct pd_event_id){ .id = id, .event = event };
	}
}

/* Samples carry branch counters if any event of their group asks for them. */
static void share_branch_counters(struct pd_meta *meta)
{
	struct pd_cursor c = pd_feature(meta, PD_FEATURE_GROUP_DESC);

	for (uint64_t groups = pd_u32(&c), done = 0; groups && !c.overrun; groups--) {
		pd_str(&c);

		uint64_t first = pd_u32(&c), end = first + pd_u32(&c);
		bool any = false;

		/* Groups come in order and never overlap, which also bounds this work. */
		if (first < done || end == first || end > meta->events.count)
			return;
		done = end;
		for (uint64_t n = first; n < end; n++)
			any |= meta->events.items[n]->branch_counters;
		for (uint64_t n = first; n < end; n++)
			meta->events.items[n]->branch_counters = any;
	}
}

static const char *absorb_attr(struct pd_meta *meta, struct pd_cursor c)
{
	uint32_t size = pd_left(&c) >= 8 ? pd_load32(c.pos + 4) : 0;

	size = size ? size : PERF_ATTR_SIZE_VER0;

	const void *attr = pd_take(&c, size, 1);

	if (!attr || size < PERF_ATTR_SIZE_VER0)
		return "an event's attributes have an impossible size";
	if (size > PD_ATTR_MAX)
		return "an event's attributes take more than 4096 bytes, which is the limit";
	if (meta->events.count == PD_EVENTS_MAX)
		return "more than 16384 events, which is the limit";

	struct pd_event *event = pd_alloc(1, sizeof(*event));

	memcpy(&event->attr, attr, size < sizeof(event->attr) ? size : sizeof(event->attr));
	pd_put(&event->raw_attr, attr, size);
	event->layout = pd_layout_of(&event->attr);
	event->index = (uint32_t)meta->events.count;
	event->scale = 1;
	event->branch_counters = event->attr.branch_sample_type & BRANCH_COUNTERS;
	*PD_PUSH(meta->events) = event; /* NOLINT(bugprone-sizeof-expression) */
	add_ids(meta, event, c);
	return NULL;
}

static const char *absorb_feature(struct pd_meta *meta, uint64_t id, struct pd_cursor c, bool first)
{
	if (id >= PD_FEATURES)
		return "a feature number is above 255";

	struct pd_feature *feature = &meta->features[id];

	/* perf ends a pipe's features with an empty one, whose number varies with its version. */
	if (!pd_left(&c) && id != PD_FEATURE_BRANCH_STACK && id != PD_FEATURE_STAT)
		return NULL;
	if (first)
		feature->payload.size = 0;
	if (feature->payload.size + pd_left(&c) > PD_PAYLOAD_MAX)
		return "a feature is larger than 1 GB, which is the limit";
	feature->present = true;
	pd_put(&feature->payload, c.pos, pd_left(&c));
	if (id == PD_FEATURE_GROUP_DESC)
		share_branch_counters(meta);
	return NULL;
}

static void replace_text(char **text, struct pd_cursor *c)
{
	free(*text);
	*text = pd_format("%.*s", (int)pd_left(c), c->pos);
}

static const char *absorb_update(struct pd_meta *meta, const struct pd_record *rec)
{
	struct pd_cursor c = pd_body(rec);
	uint64_t kind = pd_u64(&c);
	struct pd_event *event = pd_meta_event_by_id(meta, pd_u64(&c));
	struct pd_piece piece;

	if (c.overrun)
		return "an EVENT_UPDATE record is too short";
	if (pd_parse_piece(rec, PD_UPDATE_FEATURE, &piece))
		return absorb_feature(meta, piece.tag, piece.data, piece.first);
	if (pd_parse_piece(rec, PD_UPDATE_PAYLOAD_ORDER, &piece))
		meta->foreign_payloads = (piece.tag != 0) != PD_HOST_BIG_ENDIAN;
	else if (event && pd_parse_piece(rec, PD_UPDATE_IDS, &piece))
		add_ids(meta, meta->events.items[meta->events.count - 1], piece.data);
	else if (event && (kind == PD_UPDATE_NAME || kind == PD_UPDATE_UNIT))
		replace_text(kind == PD_UPDATE_NAME ? &event->name : &event->unit, &c);
	else if (event && kind == PD_UPDATE_SCALE && pd_left(&c) >= sizeof(event->scale))
		memcpy(&event->scale, c.pos, sizeof(event->scale));
	return NULL;
}

const char *pd_meta_update(struct pd_meta *meta, const struct pd_record *rec)
{
	struct pd_cursor c = pd_body(rec);

	switch (rec->type) {
	case PD_RECORD_ATTR:
		return absorb_attr(meta, c);
	case PD_RECORD_TRACING_DATA:
		return absorb_feature(meta, PD_FEATURE_TRACING_DATA, pd_payload(rec), true);
	case PD_RECORD_EVENT_UPDATE:
		return absorb_update(meta, rec);
	case PD_RECORD_FEATURE: {
		uint64_t id = pd_u64(&c);

		return c.overrun ? "a FEATURE record is too short"
				 : absorb_feature(meta, id, c, true);
	}
	default:
		return NULL;
	}
}

void pd_meta_free(struct pd_meta *meta)
{
	for (size_t n = 0; n < meta->events.count; n++) {
		struct pd_event *event = meta->events.items[n];

		free(event->raw_attr.data);
		free(event->ids.items);
		free(event->name);
		free(event->unit);
		free(event);
	}
	for (size_t n = 0; n < PD_FEATURES; n++)
		free(meta->features[n].payload.data);
	free(meta->events.items);
	free(meta->ids.items);
	pd_index_free(&meta->id_index);
	*meta = (struct pd_meta){ 0 };
}

void pd_put_attr(struct pd_buffer *b, const void *attr, size_t attr_size, const void *ids,
		 size_t nr_ids)
{
	size_t start = pd_record_begin(b, PD_RECORD_ATTR, 0);
	size_t room = (PD_RECORD_MAX - PD_HEADER_SIZE - attr_size) / 8;
	size_t count = nr_ids < room ? nr_ids : room;
	uint32_t size = (uint32_t)attr_size;

	pd_put(b, attr, attr_size);
	memcpy(b->data + start + PD_HEADER_SIZE + offsetof(struct perf_event_attr, size), &size, 4);
	pd_put(b, ids, 8 * count);
	pd_record_end(b, start);
	if (count < nr_ids)
		pd_put_pieces(b, PD_UPDATE_IDS, 0, (const unsigned char *)ids + 8 * count,
			      8 * (nr_ids - count));
}

void pd_put_event_name(struct pd_buffer *b, uint64_t id, const char *name)
{
	size_t start = pd_record_begin(b, PD_RECORD_EVENT_UPDATE, 0);
	size_t length = strnlen(name, PD_RECORD_MAX - 64);

	pd_put64(b, PD_UPDATE_NAME);
	pd_put64(b, id);
	pd_put(b, name, length);
	pd_put_zeros(b, 8 - length % 8);
	pd_record_end(b, start);
}
