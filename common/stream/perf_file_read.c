/* Reading file mode: its header and features become the records of pipe mode. */
#include "common/stream/perf_file.h"

#include <byteswap.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/stream/swap.h"

struct header_reader {
	struct pd_reader *in;
	int fd;
	uint64_t base, size; /* of the recording within the file */
	uint64_t budget;     /* sections do not overlap, so together they cannot exceed the size */
	uint64_t end;	     /* of the last section so far */
	struct pd_buffer *records;
};

static struct pd_walk walk_of(const struct header_reader *r, const struct pd_buffer *bytes)
{
	return (struct pd_walk){ .c = pd_cursor_of(bytes->data, bytes->size),
				 .swap = r->in->foreign };
}

static struct pd_section take_section(struct pd_walk *w)
{
	struct pd_section section = { .offset = pd_walk_field(w, 8) };

	section.size = pd_walk_field(w, 8);
	return section;
}

/* Replace what bytes holds with a section.  `at` is where its place was stated. */
static bool load(struct header_reader *r, struct pd_section section, uint64_t at, const char *what,
		 struct pd_buffer *bytes)
{
	bytes->size = 0;
	if (!section.size)
		return true;
	if (section.offset > r->size || section.size > r->size - section.offset) {
		pd_reader_damage(r->in, r->base + at,
				 "%s (%" PRIu64 " bytes at %" PRIu64
				 ") cannot be in a file of %" PRIu64
				 " bytes; check that it was copied whole",
				 what, section.size, section.offset, r->size);
		return false;
	}
	if (section.size > r->budget || section.size > PD_PAYLOAD_MAX) {
		pd_reader_damage(r->in, r->base + at, "%s cannot have %" PRIu64 " bytes", what,
				 section.size);
		return false;
	}
	r->budget -= section.size;
	if (r->end < section.offset + section.size)
		r->end = section.offset + section.size;
	if (pread(r->fd, pd_extend(bytes, section.size), section.size,
		  (off_t)(r->base + section.offset)) == (ssize_t)section.size)
		return true;
	pd_reader_damage(r->in, r->base + section.offset, "%s cannot be read", what);
	return false;
}

static bool read_attrs(struct header_reader *r, struct pd_section section, uint64_t entry_size)
{
	struct pd_buffer table = { 0 }, ids = { 0 };
	uint64_t attr_size = entry_size - sizeof(struct pd_section);

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > PD_ATTR_MAX ||
	    section.size / entry_size > PD_EVENTS_MAX) {
		pd_reader_damage(r->in, r->base + 16,
				 "the events cannot take %" PRIu64 " bytes, at %" PRIu64 " each",
				 section.size, entry_size);
		return false;
	}

	bool ok = load(r, section, 24, "the list of events", &table);

	for (struct pd_walk w = walk_of(r, &table); ok && pd_left(&w.c) >= entry_size;) {
		const unsigned char *attr = w.c.pos;

		pd_walk_attr(&w, attr_size);

		uint64_t at = section.offset + (uint64_t)(w.c.pos - table.data);

		load(r, take_section(&w), at, "an event's ids", &ids);

		struct pd_walk words = walk_of(r, &ids);

		pd_walk(&words, "*");
		pd_put_attr(r->records, attr, attr_size, ids.data, ids.size / 8);
	}
	free(table.data);
	free(ids.data);
	return ok;
}

/* Before the tracing data named tracepoints, this section did. */
static void read_event_types(struct header_reader *r, struct pd_section section)
{
	enum { NAME_SIZE = 64 };
	struct pd_buffer table = { 0 };

	load(r, section, 56, "the list of event types", &table);
	for (struct pd_walk w = walk_of(r, &table); pd_left(&w.c) >= 8 + NAME_SIZE;) {
		size_t start = pd_record_begin(r->records, PD_RECORD_EVENT_TYPE, 0);

		pd_put64(r->records, pd_walk_field(&w, 8));
		pd_put(r->records, w.c.pos, NAME_SIZE);
		pd_take(&w.c, NAME_SIZE, 1);
		pd_record_end(r->records, start);
	}
	free(table.data);
}

/* Entries from before Linux 2.6.35 have no pid, which shows in where the kernel's path starts. */
static bool lacks_pids(const struct pd_buffer *table)
{
	enum { OLD_PATH = 32 };
	static const char kernel[] = "[kernel.kallsyms]";

	return table->size >= OLD_PATH + sizeof(kernel) &&
	       memcmp(table->data + OLD_PATH, kernel, sizeof(kernel)) == 0;
}

static void put_build_ids(struct header_reader *r, const struct pd_buffer *table, uint64_t offset)
{
	bool old = lacks_pids(table);

	for (struct pd_walk w = walk_of(r, table); pd_left(&w.c);) {
		uint64_t at = offset + (uint64_t)(w.c.pos - table->data);

		pd_walk_field(&w, 4);

		uint16_t misc = (uint16_t)pd_walk_field(&w, 2);
		uint64_t size = pd_walk_field(&w, 2);
		uint32_t pid = old ? UINT32_MAX : (uint32_t)pd_walk_field(&w, 4);
		uint64_t rest = size - (old ? 8 : 12);
		const void *body = pd_take(&w.c, rest, 1);

		if (w.c.overrun || rest > PD_RECORD_MAX - 12) {
			pd_reader_damage(r->in, r->base + at,
					 "a build-id entry cannot have %" PRIu64 " bytes", size);
			return;
		}

		size_t start = pd_record_begin(r->records, PD_RECORD_BUILD_ID, misc);

		pd_put32(r->records, pid);
		pd_put(r->records, body, rest);
		pd_record_end(r->records, start);
	}
}

void pd_file_put_feature(struct pd_reader *in, struct pd_buffer *records, uint64_t id,
			 struct pd_buffer *payload, uint32_t nr_cpus)
{
	if (in->foreign && !pd_swap_feature(id, payload->data, payload->size, nr_cpus))
		pd_warn("%s: header feature %" PRIu64 " is unknown and in the other byte order, "
			"so it is left out",
			in->name, id);
	else if (payload->size || id == PD_FEATURE_BRANCH_STACK || id == PD_FEATURE_STAT)
		pd_put_feature(records, (uint32_t)id, payload->data, payload->size);
}

/* The bitmap is an array of the writer's unsigned long, and only its content tells their size. */
static size_t list_features(const unsigned char *bitmap, bool big_endian, uint8_t ids[PD_FEATURES])
{
	enum { HOSTNAME = 1 << PD_FEATURE_HOSTNAME };
	size_t flip = 0, count = 0;

	if (big_endian && !(bitmap[7] & HOSTNAME) && !(bitmap[3] & HOSTNAME))
		flip = pd_load32(bitmap) && !pd_load32(bitmap + 4) ? 3 : 7;
	else if (big_endian)
		flip = bitmap[7] & HOSTNAME ? 7 : 3;
	for (size_t n = 0; n < PD_FEATURES; n++)
		if (bitmap[(n / 8) ^ flip] >> n % 8 & 1)
			ids[count++] = (uint8_t)n;
	return count;
}

static void read_features(struct header_reader *r, const unsigned char *bitmap, uint64_t offset)
{
	struct pd_buffer table = { 0 }, payload = { 0 }, late = { 0 };
	struct pd_buffer *records = r->records;
	uint8_t ids[PD_FEATURES];
	size_t count = list_features(bitmap, r->in->foreign != PD_HOST_BIG_ENDIAN, ids);
	uint32_t nr_cpus = 0;

	if (!load(r, (struct pd_section){ offset, 16 * count }, offset, "the table of features",
		  &table))
		count = 0;

	struct pd_walk w = walk_of(r, &table);

	for (size_t n = 0; n < count; n++) {
		struct pd_section section = take_section(&w);
		bool cut = section.offset <= r->size && section.size > r->size - section.offset;

		/* perf wants tracing data and build-ids after the other features. */
		r->records = ids[n] <= PD_FEATURE_BUILD_ID ? &late : records;
		if (!load(r, section, offset + 16 * n, "a header feature", &payload)) {
			if (cut) /* the rest would only say the same */
				break;
		} else if (ids[n] == PD_FEATURE_BUILD_ID) {
			put_build_ids(r, &payload, section.offset);
		} else {
			pd_file_put_feature(r->in, r->records, ids[n], &payload, nr_cpus);
			if (ids[n] == PD_FEATURE_NRCPUS && payload.size >= 4)
				nr_cpus = pd_load32(payload.data);
		}
	}
	r->records = records;
	pd_put(records, late.data, late.size);
	free(table.data);
	free(payload.data);
	free(late.data);
}

static bool read_sections(struct header_reader *r, const struct pd_buffer *header,
			  struct pd_file_plan *plan)
{
	struct pd_walk w = walk_of(r, header);

	pd_take(&w.c, PD_PIPE_HEADER_SIZE, 1);

	uint64_t entry_size = pd_walk_field(&w, 8);
	struct pd_section attrs = take_section(&w), data = take_section(&w);
	struct pd_section event_types = take_section(&w);

	if (!read_attrs(r, attrs, entry_size))
		return false;
	if (data.offset > r->size || data.offset < header->size ||
	    data.size > UINT64_MAX - r->base - data.offset) {
		pd_reader_damage(r->in, r->base + 40,
				 "the records (%" PRIu64 " bytes at %" PRIu64
				 ") cannot be in a file of %" PRIu64 " bytes",
				 data.size, data.offset, r->size);
		return false;
	}
	read_event_types(r, event_types);

	uint64_t end = data.size ? data.offset + data.size : r->size;

	if (data.size && end <= r->size && pd_left(&w.c))
		read_features(r, w.c.pos, end);
	*plan = (struct pd_file_plan){ .data_start = r->base + data.offset,
				       .data_end = r->base + end,
				       .end = r->base + (end > r->end ? end : r->end),
				       .killed = !data.size };
	return true;
}

bool pd_file_read_header(struct pd_reader *in, int fd, uint64_t base, uint64_t file_size,
			 struct pd_buffer *records, struct pd_file_plan *plan)
{
	struct header_reader r = { .in = in,
				   .fd = fd,
				   .base = base,
				   .size = file_size - base,
				   .budget = file_size - base,
				   .records = records };
	struct pd_buffer header = { 0 };
	uint64_t size = 0;

	if (pread(fd, &size, sizeof(size), (off_t)base + 8) == sizeof(size) && in->foreign)
		size = bswap_64(size);
	size = size == PD_EARLY_HEADER_SIZE ? size : PD_FILE_HEADER_SIZE;

	bool ok = load(&r, (struct pd_section){ 0, size }, 0, "the header", &header) &&
		  read_sections(&r, &header, plan);

	free(header.data);
	return ok;
}
