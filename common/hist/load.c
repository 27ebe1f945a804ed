/* Numbers are ULEB128, so a histogram reads the same on any host.  pd-stream(5) lists the parts. */
#include "common/hist/load.h"

#include <stdlib.h>

#include "common/hist/wire.h"

/* clang-format off */
#define FIELD(type, name, limit) { offsetof(struct type, name), sizeof((struct type){ 0 }.name), limit }
#define ROW(id, name, alias, heading, type, bit) [bit] = FIELD(pd_row, name, type),
#define LOSS(name) FIELD(pd_hist, losses.amounts[PD_LOSS_##name], NUMBER)
#define LAYOUT(...) { { __VA_ARGS__ }, PD_COUNT(((struct pd_field[]){ __VA_ARGS__ })) }

/* What a field must be below.  The first four are the types of ROW keys. */
enum limit { TEXT, NUMBER, STATE, VERDICT, KIND, MODE, TIMING, OBJECT, FRAME, NODE, EVENT, LIMITS };

const struct pd_wire pd_wire = {
	.head = LAYOUT(FIELD(pd_hist, flags, NUMBER), FIELD(pd_hist, single_keys, NUMBER),
		FIELD(pd_hist, start, NUMBER), FIELD(pd_hist, end, NUMBER),
		LOSS(LOST), LOSS(THROTTLES), FIELD(pd_hist, slice, NUMBER),
		FIELD(pd_hist, filters, NUMBER), LOSS(CPU_TIME), LOSS(SAMPLED), LOSS(EXCLUDED),
		LOSS(WAITING), LOSS(READINGS), LOSS(REFUSED), LOSS(CALLS), LOSS(UNPAIRED),
		LOSS(CALLS_LOST), FIELD(pd_hist, epoch, NUMBER), LOSS(MOVED), LOSS(NO_PRIORITY),
		LOSS(REAL_TIME), LOSS(NO_CPU), LOSS(OVER_BUDGET), LOSS(DENIED), LOSS(UNKNOWN_RUNTIME),
		LOSS(UNTIMED), LOSS(UNCOUNTED)),
	.object = LAYOUT(FIELD(pd_object, name, TEXT), FIELD(pd_object, path, TEXT),
		FIELD(pd_object, build_id, TEXT), FIELD(pd_object, kind, KIND)),
	.frame = LAYOUT(FIELD(pd_frame, object, OBJECT), FIELD(pd_frame, symbol, TEXT),
		FIELD(pd_frame, addr, NUMBER), FIELD(pd_frame, symbol_offset, NUMBER),
		FIELD(pd_frame, file, TEXT), FIELD(pd_frame, line, NUMBER),
		FIELD(pd_frame, flags, NUMBER), FIELD(pd_frame, function, NUMBER),
		FIELD(pd_frame, variant, TEXT), FIELD(pd_frame, size, NUMBER),
		FIELD(pd_frame, site_file, TEXT), FIELD(pd_frame, site_line, NUMBER)),
	.event = LAYOUT(FIELD(pd_hist_event, name, TEXT), FIELD(pd_hist_event, group, TEXT),
		FIELD(pd_hist_event, unit, TEXT), FIELD(pd_hist_event, all.samples, NUMBER),
		FIELD(pd_hist_event, all.period, NUMBER), FIELD(pd_hist_event, kept.samples, NUMBER),
		FIELD(pd_hist_event, kept.period, NUMBER), FIELD(pd_hist_event, timing, TIMING),
		FIELD(pd_hist_event, flags, NUMBER)),
	.thread_count = LAYOUT(FIELD(pd_thread_count, event, EVENT),
		FIELD(pd_thread_count, pid, NUMBER), FIELD(pd_thread_count, tgid, NUMBER),
		FIELD(pd_thread_count, value, NUMBER)),
	.row = LAYOUT(FIELD(pd_row, samples, NUMBER), FIELD(pd_row, period, NUMBER),
		FIELD(pd_row, frame, FRAME), [4] = FIELD(pd_row, mode, MODE),
		FIELD(pd_row, stack, NODE), FIELD(pd_row, event, EVENT),
		[10] = FIELD(pd_row, time, NUMBER), FIELD(pd_row, source, FRAME),
		[16] = FIELD(pd_row, cut, NUMBER), PD_KEY_TABLE(ROW, PD_KEY_SKIP)
		[24] = FIELD(pd_row, nested, NUMBER), FIELD(pd_row, recursive, NUMBER)),
};
/* clang-format on */

/* Each version has the first so many of today's fields, or all if there is no number. */
static const struct version {
	uint8_t head, frame, event, row;
} versions[PD_HIST_VERSION + 1] = {
	[1] = { .head = 5, .frame = 7, .event = 7, .row = 16 },
	[2] = { .head = 8, .frame = 10, .event = 7, .row = 20 },
	[3] = { .head = 18, .event = 8, .row = 24 },
};

struct parser {
	struct pd_cursor c;
	uint64_t most[LIMITS];
	struct pd_fields row; /* with the places that this program has for trace:FIELD */
};

static inline void parse_field(struct parser *p, struct pd_field field, void *item)
{
	uint64_t value = pd_varint(&p->c);

	p->c.overrun |= value > p->most[field.limit];
	value = p->c.overrun ? 0 : value;
	if (field.size == sizeof(value))
		memcpy((char *)item + field.offset, &value, sizeof(value));
	else
		memcpy((char *)item + field.offset, &(uint32_t){ (uint32_t)value }, 4);
}

static void parse_item(struct parser *p, const struct pd_fields *layout, size_t count, void *item)
{
	for (size_t n = 0; n < (count ? count : layout->count); n++)
		parse_field(p, layout->fields[n], item);
}

#define EACH_ITEM(p) for (uint64_t left = pd_varint(&(p)->c); left && !(p)->c.overrun; left--)
#define ADD(array) memset(PD_PUSH(array), 0, sizeof(*(array).items))
#define PARSE_LIST(p, array, layout, fields)                                                       \
	EACH_ITEM (p) {                                                                            \
		parse_item(p, layout, fields, ADD(array));                                         \
		(array).count -= (p)->c.overrun;                                                   \
	}

static enum pd_key parse_field_key(struct parser *p, enum pd_key written)
{
	enum pd_key key = pd_field_key(pd_cstr(&p->c));

	for (size_t n = 0; key < PD_KEYS && n < p->row.count; n++)
		if (pd_wire.row.fields[n].offset == pd_keys[written].offset)
			p->row.fields[n].offset = pd_keys[key].offset;
	return key;
}

static void parse_keys(struct parser *p, struct pd_hist *h)
{
	EACH_ITEM (p) {
		uint64_t key = pd_varint(&p->c);

		if (key < PD_KEYS && pd_key_is_field((enum pd_key)key))
			key = parse_field_key(p, (enum pd_key)key);
		p->c.overrun |= key >= PD_KEYS || pd_hist_has_key(h, (enum pd_key)key);
		if (!p->c.overrun)
			h->keys[h->nr_keys++] = (enum pd_key)key;
	}
}

static void parse_names(struct parser *p, struct pd_hist *h, const struct version *version)
{
	EACH_ITEM (p) {
		const char *text = pd_cstr(&p->c);

		*PD_PUSH(h->strings) = (uint32_t)h->text.size;
		pd_put(&h->text, text, strlen(text) + 1);
	}
	p->most[TEXT] = h->strings.count - 1;
	h->filters = h->filters < h->strings.count ? h->filters : 0;
	PARSE_LIST(p, h->objects, &pd_wire.object, 0)
	p->most[OBJECT] = h->objects.count - 1;
	PARSE_LIST(p, h->frames, &pd_wire.frame, version->frame)
	p->most[FRAME] = h->frames.count - 1;
	EACH_ITEM (p) {
		uint64_t caller = h->nodes.count - pd_varint(&p->c), frame = pd_varint(&p->c);

		p->c.overrun |= caller >= h->nodes.count || frame >= h->frames.count;
		if (!p->c.overrun)
			*PD_PUSH(h->nodes) = (struct pd_node){ (uint32_t)caller, (uint32_t)frame };
	}
	p->most[NODE] = h->nodes.count - 1;
	h->loaded_nodes = h->nodes.count;
	h->loaded_frames = h->frames.count;
}

/* That of the last row. */
static void parse_distribution(struct pd_cursor *c, struct pd_hist *h)
{
	uint64_t left = pd_varint(c), next = 0;
	struct pd_distribution d = { 0 };

	if (!left)
		return;
	d.sum = pd_varint(c);
	d.min = pd_varint(c);
	d.max = pd_varint(c);
	for (; left && !c->overrun; left--) {
		uint64_t skipped = pd_varint(c), count = pd_varint(c);

		c->overrun |= skipped >= PD_BUCKETS - next || !count || d.count + count < count;
		*PD_PUSH(d.buckets) = (struct pd_bucket){ count, (uint32_t)(next + skipped) };
		next += skipped + 1;
		d.count += count;
	}
	c->overrun = c->overrun || d.min > d.max ||
		     d.buckets.items[0].number != pd_bucket_of(d.min) ||
		     next - 1 != pd_bucket_of(d.max);
	if (!c->overrun)
		pd_distribution_add(pd_hist_distribution(h, (uint32_t)h->rows.count - 1), &d);
	free(d.buckets.items);
}

static void parse_counts(struct parser *p, struct pd_hist *h, const struct version *version)
{
	EACH_ITEM (p) {
		p->c.overrun |= h->events.count == PD_EVENTS_MAX;
		parse_item(p, &pd_wire.event, version->event, ADD(h->events));
		h->events.count -= p->c.overrun;
	}
	p->most[EVENT] = h->events.count - 1;
	PARSE_LIST(p, h->thread_counts, &pd_wire.thread_count, 0)
	EACH_ITEM (p) {
		uint64_t mask = pd_varint(&p->c);
		struct pd_row *row = ADD(h->rows);

		p->c.overrun |= mask >> (version->row ? version->row : pd_wire.row.count) != 0;
		for (; mask && !p->c.overrun; mask &= mask - 1)
			parse_field(p, p->row.fields[__builtin_ctzll(mask)], row);
		if (h->flags & PD_HIST_LATENCY)
			parse_distribution(&p->c, h);
		h->rows.count -= p->c.overrun;
	}
	if (!h->events.count && h->rows.count + h->thread_counts.count) {
		p->c.overrun = true;
		h->rows.count = h->thread_counts.count = 0;
	}
}

/* Before version 3, only its name and unit said what an event's period means. */
static void infer_timings(struct pd_hist *h)
{
	for (struct pd_hist_event *e = h->events.items; e < h->events.items + h->events.count;
	     e++) {
		e->timing = pd_timing_of_name(pd_hist_text(h, e->name));
		if (!e->timing && strcmp(pd_hist_text(h, e->unit), "nanoseconds") == 0)
			e->timing = PD_TIMING_CLOCK;
	}
}

/* Returns the number of bytes that made sense, or SIZE_MAX if all did. */
static size_t parse(const struct pd_hist_loader *loader, struct pd_reader *in, struct pd_hist *h)
{
	const struct version *version = &versions[loader->version];
	struct parser p = { .c = pd_cursor_of(loader->bytes.data, loader->bytes.size),
			    .row = pd_wire.row,
			    .most = { [NUMBER] = UINT64_MAX,
				      [STATE] = PD_WAITING,
				      [VERDICT] = PD_VERDICT_YES,
				      [KIND] = PD_OBJECT_JIT,
				      [TIMING] = PD_TIMINGS - 1,
				      [MODE] = PERF_RECORD_MISC_CPUMODE_MASK } };

	pd_hist_init(h);
	parse_item(&p, &pd_wire.head, version->head, h);
	if (loader->version < 3)
		h->flags &= ~(uint32_t)PD_HIST_LATENCY;
	if (!in->date && h->epoch && h->start)
		in->date = h->start + h->epoch;
	if (!p.c.overrun && loader->skips && loader->skips(loader->context, h))
		return SIZE_MAX;
	parse_keys(&p, h);
	parse_names(&p, h, version);
	parse_counts(&p, h, version);
	if (loader->version < 3 && h->events.count)
		infer_timings(h);
	return p.c.overrun || pd_left(&p.c) ? loader->bytes.size - pd_left(&p.c) : SIZE_MAX;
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
	if (piece.first) {
		loader->bytes.size = 0;
		loader->offset = offset;
		loader->version = piece.tag;
		loader->started = true;
	}
	if (!loader->started)
		return PD_HIST_MORE;
	if (is_readable(loader) && loader->bytes.size <= PD_PAYLOAD_MAX)
		pd_put(&loader->bytes, piece.data.pos, pd_left(&piece.data));
	if (!piece.last)
		return PD_HIST_MORE;
	loader->started = false;
	if (!is_readable(loader)) {
		pd_reader_damage(in, loader->offset,
				 "this histogram has format version %u, and this pd reads 1 to %d; "
				 "use a newer pd",
				 loader->version, PD_HIST_VERSION);
		return PD_HIST_MORE;
	}

	size_t good = parse(loader, in, h);

	if (good != SIZE_MAX)
		pd_reader_damage(
		    in, loader->offset,
		    "this histogram is damaged after %zu of its %zu bytes, and %zu rows", good,
		    loader->bytes.size, h->rows.count);
	return PD_HIST_READY;
}

bool pd_hist_load_end(struct pd_hist_loader *loader, struct pd_reader *in, struct pd_hist *h)
{
	bool cut = loader->started && is_readable(loader);

	if (cut)
		parse(loader, in, h);
	if (loader->started && !in->damaged)
		pd_reader_damage(in, loader->offset,
				 "this histogram is cut off: it has no end mark");
	free(loader->bytes.data);
	*loader = (struct pd_hist_loader){ 0 };
	return cut;
}
