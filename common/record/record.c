#include "common/record/record.h"

#include <assert.h>

enum { PIECE_FIRST = 1, PIECE_LAST = 2, PIECE_MAX = 65496 };

size_t pd_record_begin(struct pd_buffer *b, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	pd_put(b, &header, sizeof(header));
	return b->size - sizeof(header);
}

struct pd_record pd_record_end(struct pd_buffer *b, size_t start)
{
	uint16_t size = (uint16_t)(b->size - start);

	assert(b->size - start <= PD_RECORD_MAX);
	memcpy(b->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return pd_record_at(b->data + start);
}

void pd_put_pieces(struct pd_buffer *b, uint32_t kind, uint32_t tag, const void *data, size_t size)
{
	struct pd_cursor c = pd_cursor_of(data, size);

	do {
		size_t start = pd_record_begin(b, PD_RECORD_EVENT_UPDATE, 0), left = pd_left(&c);
		uint16_t length = left < PIECE_MAX ? (uint16_t)left : PIECE_MAX;
		uint16_t flags =
		    (left == size ? PIECE_FIRST : 0) | (left == length ? PIECE_LAST : 0);

		pd_put64(b, kind);
		pd_put64(b, 0); /* the first event's: perf insists on an id that it knows */
		pd_put32(b, tag);
		pd_put(b, &flags, sizeof(flags));
		pd_put(b, &length, sizeof(length));
		pd_put(b, c.pos, length);
		pd_put_zeros(b, -(size_t)length % 8);
		pd_record_end(b, start);
		c.pos += length;
	} while (pd_left(&c));
}

bool pd_parse_piece(const struct pd_record *rec, uint32_t kind, struct pd_piece *piece)
{
	struct pd_cursor c = pd_body(rec);

	if (rec->type != PD_RECORD_EVENT_UPDATE || pd_u64(&c) != kind)
		return false;
	pd_u64(&c);
	piece->tag = pd_u32(&c);

	uint16_t flags = pd_u16(&c), length = pd_u16(&c);
	const void *data = pd_take(&c, length, 1);

	piece->first = flags & PIECE_FIRST;
	piece->last = flags & PIECE_LAST;
	piece->data = pd_cursor_of(data, data ? length : 0);
	return !c.overrun;
}

const char *pd_record_name(uint32_t type)
{
	/* clang-format off */
	static const char *const names[PD_RECORD_TYPES] = {
		NULL, "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ",
		"SAMPLE", "MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH",
		"SWITCH_CPU_WIDE", "NAMESPACES", "KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE",
		"AUX_OUTPUT_HW_ID", "CALLCHAIN_DEFERRED",
		[PD_RECORD_ATTR] = "ATTR", "EVENT_TYPE", "TRACING_DATA", "BUILD_ID",
		"FINISHED_ROUND", "ID_INDEX", "AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR",
		"THREAD_MAP", "CPU_MAP", "STAT_CONFIG", "STAT", "STAT_ROUND", "EVENT_UPDATE",
		"TIME_CONV", "FEATURE", "COMPRESSED", "FINISHED_INIT", "COMPRESSED2",
		"BPF_METADATA", "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
	};
	/* clang-format on */

	return type < PD_RECORD_TYPES ? names[type] : NULL;
}
