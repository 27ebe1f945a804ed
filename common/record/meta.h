/* What a stream says about itself: its events and its header features. */
#pragma once

#include "common/base/index.h"
#include "common/record/feature.h"
#include "common/record/sample.h"

enum { PD_EVENTS_MAX = 16384, PD_ATTR_MAX = 4096 };

struct pd_feature {
	bool present;
	struct pd_buffer payload; /* in host order, except for the tracing data */
};

struct pd_event_id {
	uint64_t id;
	struct pd_event *event;
};

/* Zero it to begin.  Events never move, and live until pd_meta_free(). */
struct pd_meta {
	PD_ARRAY(struct pd_event *) events;
	struct pd_feature features[PD_FEATURES]; /* BUILD_ID is absent: its records say it all */
	bool foreign_payloads; /* AUX data, raw data and stack dumps are in the other byte order */
	PD_ARRAY(struct pd_event_id) ids;
	struct pd_index id_index;
	struct pd_event_id by_low_bits[256]; /* of some ids; the kernel's are mostly consecutive */
};

/* Learn from a record, if it is one that tells.  Returns what is wrong with it, or NULL. */
const char *pd_meta_update(struct pd_meta *meta, const struct pd_record *rec);
void pd_meta_free(struct pd_meta *meta);

/* The event that lists id (0 means the first), or NULL. */
struct pd_event *pd_meta_event_by_id(const struct pd_meta *meta, uint64_t id);
struct pd_event *pd_meta_identify(const struct pd_meta *meta, const struct pd_record *rec);

/* Where a kernel record has the id that tells its event; NULL if it has none. */
const unsigned char *pd_meta_find_id(const struct pd_meta *meta, const struct pd_record *rec);

/*
 * The event of a kernel record.  NULL if there are no events, or if it is a sample with an id
 * that none lists; other records fall back on the first event.
 */
static inline struct pd_event *pd_event_of(const struct pd_meta *meta, const struct pd_record *rec)
{
	if (meta->events.count <= 1)
		return meta->events.count ? meta->events.items[0] : NULL;

	size_t at = meta->events.items[0]->layout.id;
	uint64_t id = rec->type == PERF_RECORD_SAMPLE && at && rec->size >= at + 8
			  ? pd_load64(rec->data + at)
			  : 0;
	const struct pd_event_id *likely = &meta->by_low_bits[id % PD_COUNT(meta->by_low_bits)];

	return id && likely->id == id ? likely->event : pd_meta_identify(meta, rec);
}

/* A feature's payload; empty if it is absent. */
static inline struct pd_cursor pd_feature(const struct pd_meta *meta, enum pd_feature_id id)
{
	return pd_cursor_of(meta->features[id].payload.data, meta->features[id].payload.size);
}

/* The text of a feature that is one string, such as HOSTNAME; "" if it is absent. */
static inline const char *pd_feature_text(const struct pd_meta *meta, enum pd_feature_id id)
{
	struct pd_cursor c = pd_feature(meta, id);
	return pd_str(&c);
}

/* Append an event's declaration.  Ids that do not fit in the record follow it privately. */
void pd_put_attr(struct pd_buffer *b, const void *attr, size_t attr_size, const void *ids,
		 size_t nr_ids);

/* Append the EVENT_UPDATE that names the event with this id. */
void pd_put_event_name(struct pd_buffer *b, uint64_t id, const char *name);
