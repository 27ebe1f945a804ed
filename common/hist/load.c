/* Numbers are ULEB128, so a histogram reads the same on any host.  pd-stream(5) lists the parts. */
#include "common/hist/load.h"

#include <stdlib.h>

enum { ROW_FIELDS = 16, NUMBER_MAX = 10 /* bytes */ };

static void put_numbers(struct pd_buffer *b, const uint64_t *numbers, size_t count)
{
	unsigned char *p = pd_extend(b, NUMBER_MAX * count);

	for (size_t n = 0; n < count; n++) {
		uint64_t value = numbers[n];

		for (; value >= 0x80; value >>= 7)
			*p++ = (unsigned char)(value | 0x80);
		*p++ = (unsigned char)value;
	}
	b->size = (size_t)(p - b->data);
}

#define PUT(b, ...)                                                                                \
	put_numbers(b, (const uint64_t[]){ __VA_ARGS__ },                                          \
		    PD_COUNT(((const uint64_t[]){ __VA_ARGS__ })))

/* A mask of the fields that are not 0, then those. */
static void put_row(struct pd_buffer *b, const struct pd_row *r)
{
	const uint64_t fields[ROW_FIELDS] = {
		r->samples,	   r->period,	     r->frame,	r->comm,
		r->mode,	   r->stack,	     r->event,	(uint32_t)r->pid,
		(uint32_t)r->tgid, (uint32_t)r->cpu, r->time,	r->source,
		r->mispredict,	   r->host,	     r->parent, r->trace,
	};
	uint64_t present[1 + ROW_FIELDS] = { 0 };
	size_t count = 1;

	for (size_t n = 0; n < ROW_FIELDS; n++) {
		if (fields[n]) {
			present[0] |= 1U << n;
			present[count++] = fields[n];
		}
	}
	put_numbers(b, present, count);
}

static void put_names(struct pd_buffer *b, const struct pd_hist *h)
{
	PUT(b, h->strings.count - 1);
	pd_put(b, h->text.data + 1, h->text.size - 1);
	PUT(b, h->objects.count - 1);
	for (const struct pd_object *o = h->objects.items + 1;
	     o < h->objects.items + h->objects.count; o++)
		PUT(b, o->name, o->path, o->build_id, o->kind);
	PUT(b, h->frames.count - 1);
	for (const struct pd_frame *f = h->frames.items + 1; f < h->frames.items + h->frames.count;
	     f++)
		PUT(b, f->object, f->symbol, f->addr, f->symbol_offset, f->file, f->line, f->flags,
		    f->function, f->variant);
	PUT(b, h->nodes.count - 1);
	for (size_t n = 1; n < h->nodes.count; n++)
		PUT(b, n - h->nodes.items[n].caller, h->nodes.items[n].frame);
}

static void put_counts(struct pd_buffer *b, const struct pd_hist *h)
{
	PUT(b, h->events.count);
	for (size_t n = 0; n < h->events.count; n++) {
		const struct pd_hist_event *e = &h->events.items[n];

		PUT(b, e->name, e->group, e->unit, e->all.samples, e->all.period, e->kept.samples,
		    e->kept.period);
	}
	PUT(b, h->thread_counts.count);
	for (size_t n = 0; n < h->thread_counts.count; n++) {
		const struct pd_thread_count *t = &h->thread_counts.items[n];

		PUT(b, t->event, (uint32_t)t->pid, (uint32_t)t->tgid, t->value);
	}
	PUT(b, h->rows.count);
	for (size_t n = 0; n < h->rows.count; n++)
		put_row(b, &h->rows.items[n]);
}

void pd_hist_write(struct pd_writer *out, const struct pd_hist *h)
{
	struct pd_buffer bytes = { 0 }, records = { 0 };

	PUT(&bytes, h->flags, h->single_keys, h->start, h->end, h->lost, h->throttles, h->nr_keys);
	for (size_t n = 0; n < h->nr_keys; n++)
		PUT(&bytes, h->keys[n]);
	put_names(&bytes, h);
	put_counts(&bytes, h);
	if (bytes.size > PD_PAYLOAD_MAX)
		pd_fail("the histogram is larger than 1 GB, which is the limit; use fewer keys");
	pd_put_pieces(&records, PD_UPDATE_HISTOGRAM, PD_HIST_VERSION, bytes.data, bytes.size);
	pd_write_records(out, records.data, records.size);
	free(bytes.data);
	free(records.data);
}

static inline uint64_t number(struct pd_cursor *c)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && c->pos < c->end; shift += 7) {
		uint64_t byte = *c->pos++;

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	c->overrun = true;
	return 0;
}

static inline uint32_t checked(struct pd_cursor *c, uint64_t value, uint64_t limit)
{
	c->overrun |= value >= limit;
	return c->overrun ? 0 : (uint32_t)value;
}

static inline uint32_t below(struct pd_cursor *c, uint64_t limit)
{
	return checked(c, number(c), limit);
}

#define EACH_ITEM(c) for (uint64_t left = number(c); left && !(c)->overrun; left--)

static void parse_names(struct pd_cursor *c, struct pd_hist *h, uint32_t version)
{
	EACH_ITEM (c) {
		const char *text = pd_cstr(c);

		*PD_PUSH(h->strings) = (uint32_t)h->text.size;
		pd_put(&h->text, text, strlen(text) + 1);
	}
	EACH_ITEM (c) {
		struct pd_object *o = PD_PUSH(h->objects);

		o->name = below(c, h->strings.count);
		o->path = below(c, h->strings.count);
		o->build_id = below(c, h->strings.count);
		o->kind = below(c, PD_OBJECT_JIT + 1);
	}
	EACH_ITEM (c) {
		struct pd_frame *f = PD_PUSH(h->frames);

		*f = (struct pd_frame){ .object = below(c, h->objects.count) };
		f->symbol = below(c, h->strings.count);
		f->addr = number(c);
		f->symbol_offset = (uint32_t)number(c);
		f->file = below(c, h->strings.count);
		f->line = (uint32_t)number(c);
		f->flags = (uint32_t)number(c);
		if (version >= 2) {
			f->function = number(c);
			f->variant = below(c, h->strings.count);
		}
	}
	EACH_ITEM (c) {
		size_t n = h->nodes.count;
		struct pd_node *node = PD_PUSH(h->nodes);

		node->caller = checked(c, n - number(c), n);
		node->frame = below(c, h->frames.count);
	}
}

static void parse_row(struct pd_cursor *c, struct pd_hist *h)
{
	uint64_t f[ROW_FIELDS] = { 0 };

	for (uint32_t mask = below(c, 1U << ROW_FIELDS); mask; mask &= mask - 1)
		f[__builtin_ctz(mask)] = number(c);

	struct pd_row row = {
		.samples = f[0],
		.period = f[1],
		.frame = checked(c, f[2], h->frames.count),
		.comm = checked(c, f[3], h->strings.count),
		.mode = (uint16_t)checked(c, f[4], PERF_RECORD_MISC_CPUMODE_MASK + 1),
		.stack = checked(c, f[5], h->nodes.count),
		.event = checked(c, f[6], h->events.count),
		.pid = (int32_t)f[7],
		.tgid = (int32_t)f[8],
		.cpu = (int32_t)f[9],
		.time = f[10],
		.source = checked(c, f[11], h->frames.count),
		.mispredict = (uint16_t)checked(c, f[12], PD_MISPREDICT_YES + 1),
		.host = checked(c, f[13], h->strings.count),
		.parent = checked(c, f[14], h->strings.count),
		.trace = checked(c, f[15], h->strings.count),
	};

	if (!c->overrun)
		*PD_PUSH(h->rows) = row;
}

static void parse_counts(struct pd_cursor *c, struct pd_hist *h)
{
	EACH_ITEM (c) {
		struct pd_hist_event e = { .name = below(c, h->strings.count) };

		e.group = below(c, h->strings.count);
		e.unit = below(c, h->strings.count);
		e.all.samples = number(c);
		e.all.period = number(c);
		e.kept.samples = number(c);
		e.kept.period = number(c);
		c->overrun |= h->events.count == PD_EVENTS_MAX;
		if (!c->overrun)
			*PD_PUSH(h->events) = e;
	}
	EACH_ITEM (c) {
		struct pd_thread_count t = { .event = below(c, h->events.count) };

		t.pid = (int32_t)number(c);
		t.tgid = (int32_t)number(c);
		t.value = number(c);
		if (!c->overrun)
			*PD_PUSH(h->thread_counts) = t;
	}
	EACH_ITEM (c)
		parse_row(c, h);
}

/* Returns the number of bytes that made sense, or SIZE_MAX if all did. */
static size_t parse(const struct pd_hist_loader *loader, struct pd_hist *h)
{
	const struct pd_buffer *bytes = &loader->bytes;
	struct pd_cursor cursor = pd_cursor_of(bytes->data, bytes->size), *c = &cursor;

	pd_hist_init(h);
	h->flags = (uint32_t)number(c);
	h->single_keys = (uint32_t)number(c);
	h->start = number(c);
	h->end = number(c);
	h->lost = number(c);
	h->throttles = loader->version >= 2 ? number(c) : 0;
	EACH_ITEM (c) {
		enum pd_key key = below(c, PD_KEYS);

		c->overrun |= pd_hist_has_key(h, key);
		if (!c->overrun)
			h->keys[h->nr_keys++] = key;
	}
	parse_names(c, h, loader->version);
	parse_counts(c, h);
	return c->overrun || pd_left(c) ? bytes->size - pd_left(c) : SIZE_MAX;
}

static bool is_readable(const struct pd_hist_loader *loader)
{
	return loader->version >= 1 && loader->version <= PD_HIST_VERSION;
}

enum pd_hist_step pd_hist_load(struct pd_hist_loader *loader, struct pd_reader *in,
			       const struct pd_record *rec, uint64_t offset, struct pd_hist *h)
{
	struct pd_cursor body = pd_body(rec);
	struct pd_piece piece;

	if (rec->type != PD_RECORD_EVENT_UPDATE || pd_u64(&body) != PD_UPDATE_HISTOGRAM)
		return PD_HIST_OTHER;
	if (!pd_parse_piece(rec, PD_UPDATE_HISTOGRAM, &piece)) {
		pd_reader_malformed(in, offset, rec);
		return PD_HIST_MORE;
	}
	if (piece.first == loader->started)
		pd_reader_damage(in, offset, "a piece of a histogram is missing before this one");
	if (piece.first)
		*loader = (struct pd_hist_loader){ .bytes = { loader->bytes.data, 0,
							      loader->bytes.capacity },
						   .offset = offset,
						   .version = piece.tag,
						   .started = true };
	if (!loader->started)
		return PD_HIST_MORE;
	if (is_readable(loader) && loader->bytes.size <= PD_PAYLOAD_MAX)
		pd_put(&loader->bytes, piece.data.pos, pd_left(&piece.data));
	if (!piece.last)
		return PD_HIST_MORE;
	loader->started = false;
	if (!is_readable(loader)) {
		pd_reader_damage(in, loader->offset,
				 "this histogram has format version %u, and this "
				 "pd reads 1 to %d; use a newer pd",
				 loader->version, PD_HIST_VERSION);
		return PD_HIST_MORE;
	}

	size_t good = parse(loader, h);

	if (good != SIZE_MAX)
		pd_reader_damage(in, loader->offset,
				 "this histogram is damaged after %zu of its %zu "
				 "bytes, and %zu rows",
				 good, loader->bytes.size, h->rows.count);
	return PD_HIST_READY;
}

bool pd_hist_load_end(struct pd_hist_loader *loader, struct pd_reader *in, struct pd_hist *h)
{
	bool cut = loader->started && is_readable(loader);

	if (cut)
		parse(loader, h);
	if (loader->started && !in->damaged)
		pd_reader_damage(in, loader->offset,
				 "this histogram is cut off: it has no end mark");
	free(loader->bytes.data);
	*loader = (struct pd_hist_loader){ 0 };
	return cut;
}
