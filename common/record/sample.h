/* Where a sample's fields are, and their values. */
#pragma once

#include "common/record/record.h"

/*
 * Byte offsets, worked out once per event; 0 for a field that is absent.  Those of a sample
 * count from the record's start, and those of the sample_id trailer back from its end.
 */
struct pd_layout {
	uint8_t ip, tid, time, addr, id, stream_id, cpu, period;
	uint8_t fixed;	 /* the least size of a sample: the header and the fields above */
	uint8_t trailer; /* its size */
	uint8_t trailer_tid, trailer_time, trailer_id, trailer_cpu;
};

struct pd_layout pd_layout_of(const struct perf_event_attr *attr);

struct pd_event {
	struct perf_event_attr attr; /* cut or zero-padded to the size that we know */
	struct pd_layout layout;
	uint32_t index;		   /* its place among the events */
	struct pd_buffer raw_attr; /* as it came, in host order */
	PD_ARRAY(uint64_t) ids;
	char *name, *unit; /* from EVENT_UPDATE, or NULL; see pd_event_name() */
	double scale;	   /* 1 unless an EVENT_UPDATE gave one */
	bool branch_counters;
};

/* Unaligned items in host order, lent by the record. */
struct pd_items {
	const unsigned char *data;
	uint64_t count;
};

static inline uint64_t pd_word(const struct pd_items *words, uint64_t n)
{
	return pd_load64(words->data + 8 * n);
}

/* Counter values, as a sample's READ field and a READ record hold them. */
struct pd_counts {
	struct pd_items values; /* each of `stride` bytes, starting with the value */
	uint64_t enabled, running;
	uint8_t stride, id; /* id is its offset within an item, or 0 */
};

struct pd_regs {
	uint64_t abi;
	struct pd_items values; /* one word for each bit of the attr's mask, lowest first */
};

/* An absent field is 0, but pid, tid and cpu are -1, and period is the attr's. */
struct pd_sample {
	uint64_t ip, time, addr, id, stream_id, period;
	int32_t pid, tid, cpu;
	struct pd_counts counts;
	struct pd_items callchain; /* words */
	struct pd_items raw;	   /* bytes, in the payloads' byte order */
	struct pd_items branches;  /* of three words: from, to, flags */
	struct pd_regs user_regs, intr_regs;
	struct pd_items stack; /* the bytes in use, in the payloads' byte order */
	struct pd_items aux;   /* bytes */
	uint64_t hw_idx, weight, data_src, transaction, phys_addr, cgroup;
	uint64_t data_page_size, code_page_size;
};

/* Every field of a SAMPLE record; false if they do not fit in it. */
bool pd_parse_sample(const struct pd_event *event, const struct pd_record *rec,
		     struct pd_sample *sample);

/* The pid, tid, time, id and cpu of any other kernel record's trailer; false if it is short. */
bool pd_parse_trailer(const struct pd_event *event, const struct pd_record *rec,
		      struct pd_sample *sample);

/* The offset at which such a record's trailer ends: nearly always its size. */
size_t pd_trailer_end(const struct pd_layout *layout, const struct pd_record *rec);

bool pd_parse_counts(struct pd_cursor *c, uint64_t read_format, struct pd_counts *counts);

/* Append the trailer that event's records have, from sample's pid, tid, time, id and cpu. */
void pd_put_trailer(struct pd_buffer *b, const struct pd_event *event,
		    const struct pd_sample *sample);
