/*
 * pprof's profile.proto.  Strings, mappings, functions and locations keep the numbers that the
 * histogram's strings, objects and frames have; the last three count from 1.
 */
#include <stdlib.h>

#include "common/hist/pprof.h"
#include "pdprint/format/formats.h"

/* Our own strings follow the histogram's: these, then the names of all keys. */
enum { TEXT_UNKNOWN, TEXT_COUNT, TEXT_STATES, TEXT_KEYS = TEXT_STATES + PD_WAITING + 1 };

struct profile {
	const struct pd_hist *h;
	struct pd_buffer all, message, part;
};

static void put_number(struct pd_buffer *b, unsigned field, uint64_t value)
{
	if (!value)
		return;
	pd_put_varint(b, field << 3 | PD_PROTO_VARINT);
	pd_put_varint(b, value);
}

/* Move what has been put together in inner to outer, as a field. */
static void put_nested(struct pd_buffer *outer, unsigned field, struct pd_buffer *inner)
{
	pd_put_varint(outer, field << 3 | PD_PROTO_BYTES);
	pd_put_varint(outer, inner->size);
	pd_put(outer, inner->data, inner->size);
	inner->size = 0;
}

static uint64_t own_text(const struct profile *f, unsigned n)
{
	return f->h->strings.count + n;
}

static void put_string(struct profile *f, const char *text)
{
	pd_put_escaped(&f->message, text);
	put_nested(&f->all, PD_PPROF_STRING, &f->message);
}

static void put_strings(struct profile *f)
{
	for (uint32_t n = 0; n < f->h->strings.count; n++)
		put_string(f, pd_hist_text(f->h, n));
	put_string(f, "[unknown]");
	put_string(f, "count");
	for (uint32_t state = 0; state <= PD_WAITING; state++)
		put_string(f, state_name(state));
	for (enum pd_key key = 0; key < PD_KEYS; key++)
		put_string(f, pd_keys[key].name);
}

static void put_type(struct profile *f, unsigned field, const struct pd_hist_event *event)
{
	put_number(&f->message, PD_PPROF_TYPE_NAME, event->name);
	put_number(&f->message, PD_PPROF_TYPE_UNIT,
		   event->unit ? event->unit : own_text(f, TEXT_COUNT));
	put_nested(&f->all, field, &f->message);
}

/* The first event is the default type, and the period is the mean of its samples'. */
static void put_types(struct profile *f)
{
	const struct pd_hist_event *first = NULL;

	for (size_t n = 0; n < f->h->events.count; n++) {
		const struct pd_hist_event *event = &f->h->events.items[n];

		if (total_is_empty(event->all))
			continue;
		put_type(f, PD_PPROF_SAMPLE_TYPE, event);
		first = first ? first : event;
	}
	if (!first)
		return;
	put_number(&f->all, PD_PPROF_DEFAULT_TYPE, first->name);
	put_type(f, PD_PPROF_PERIOD_TYPE, first);
	if (first->all.samples && !(first->flags & PD_EVENT_UNCOUNTED))
		put_number(&f->all, PD_PPROF_PERIOD, first->all.period / first->all.samples);
}

/* Addresses are the object's own, so each mapping starts at 0.  pprof need not symbolize it. */
static void put_mappings(struct profile *f, bool programs)
{
	for (size_t n = 1; n < f->h->objects.count; n++) {
		const struct pd_object *object = &f->h->objects.items[n];
		const char *name = pd_hist_text(f->h, object->name);

		if (programs !=
		    (object->kind == PD_OBJECT_USER && name[0] != '[' && !strstr(name, ".so")))
			continue;
		put_number(&f->message, PD_PPROF_ID, n);
		put_number(&f->message, PD_PPROF_MAPPING_LIMIT, UINT64_MAX);
		put_number(&f->message, PD_PPROF_MAPPING_FILE, object->path);
		put_number(&f->message, PD_PPROF_MAPPING_BUILD_ID, object->build_id);
		put_number(&f->message, PD_PPROF_HAS_FUNCTIONS, 1);
		put_number(&f->message, PD_PPROF_HAS_FILES,
			   pd_hist_has_key(f->h, PD_KEY_SRCLINE) ||
			       pd_hist_has_key(f->h, PD_KEY_SRCFILE));
		put_number(&f->message, PD_PPROF_HAS_LINES, pd_hist_has_key(f->h, PD_KEY_SRCLINE));
		put_nested(&f->all, PD_PPROF_MAPPING, &f->message);
	}
}

static void put_frame(struct profile *f, size_t n)
{
	const struct pd_frame *frame = &f->h->frames.items[n];
	uint64_t name = frame->symbol ? frame->symbol : own_text(f, TEXT_UNKNOWN);

	/* With no system name, pprof leaves the name alone rather than demangle it again. */
	put_number(&f->message, PD_PPROF_ID, n + 1);
	put_number(&f->message, PD_PPROF_FUNCTION_NAME, name);
	put_number(&f->message, PD_PPROF_FUNCTION_FILE, frame->file);
	put_nested(&f->all, PD_PPROF_FUNCTION, &f->message);

	put_number(&f->message, PD_PPROF_ID, n + 1);
	put_number(&f->message, PD_PPROF_LOCATION_MAPPING, frame->object);
	put_number(&f->message, PD_PPROF_LOCATION_ADDRESS, frame->addr);
	put_number(&f->part, PD_PPROF_LINE_FUNCTION, n + 1);
	put_number(&f->part, PD_PPROF_LINE_NUMBER, frame->line);
	put_nested(&f->message, PD_PPROF_LOCATION_LINE, &f->part);
	put_nested(&f->all, PD_PPROF_LOCATION, &f->message);
}

static void put_label(struct profile *f, enum pd_key key, unsigned field, uint64_t value)
{
	if (!pd_hist_has_key(f->h, key) || (field == PD_PPROF_LABEL_TEXT && !value))
		return;
	put_number(&f->part, PD_PPROF_LABEL_KEY, own_text(f, TEXT_KEYS + key));
	put_number(&f->part, field, value);
	if (field ==
	    PD_PPROF_LABEL_NUMBER) /* without a unit, a number of 0 would read as no label */
		put_number(&f->part, PD_PPROF_LABEL_UNIT, own_text(f, TEXT_KEYS + key));
	put_nested(&f->message, PD_PPROF_SAMPLE_LABEL, &f->part);
}

static void put_sample(struct profile *f, const struct pd_row *row)
{
	const struct pd_hist *h = f->h;

	if (!row->stack)
		pd_put_varint(&f->part, row->frame + 1);
	for (uint32_t node = row->stack; node; node = h->nodes.items[node].caller)
		pd_put_varint(&f->part, h->nodes.items[node].frame + 1);
	put_nested(&f->message, PD_PPROF_SAMPLE_LOCATIONS, &f->part);
	for (size_t n = 0; n < h->events.count; n++)
		if (!total_is_empty(h->events.items[n].all))
			pd_put_varint(&f->part, n == row->event ? row->period : 0);
	put_nested(&f->message, PD_PPROF_SAMPLE_VALUES, &f->part);
	for (enum pd_key key = 0; key < PD_KEYS; key++)
		if (pd_keys[key].type == PD_TYPE_TEXT)
			put_label(f, key, PD_PPROF_LABEL_TEXT, PD_ROW_VALUE(row, key));
	for (enum pd_key key = 0; key < PD_KEYS; key++)
		if (pd_keys[key].type == PD_TYPE_NUMBER)
			put_label(f, key, PD_PPROF_LABEL_NUMBER,
				  (uint64_t)(int32_t)PD_ROW_VALUE(row, key));
	put_label(f, PD_KEY_STATE, PD_PPROF_LABEL_TEXT, own_text(f, TEXT_STATES + row->state));
	put_nested(&f->all, PD_PPROF_SAMPLE, &f->message);
}

/* The events' periods cannot be added, so the one with the largest share stands for all. */
static void count_stripped(struct printer *p, const struct pd_hist *h)
{
	struct stripped_share *shares = pd_alloc(h->events.count, sizeof(*shares));

	for (const struct pd_row *row = h->rows.items; row < h->rows.items + h->rows.count; row++)
		stripped_count(&shares[row->event], h, row);
	for (size_t n = 0; n < h->events.count; n++)
		if (percent_of(shares[n].part, shares[n].whole) >
		    percent_of(p->stripped.part, p->stripped.whole))
			p->stripped = shares[n];
	free(shares);
}

static void pprof_histogram(struct printer *p, const struct pd_hist *h)
{
	struct profile f = { .h = h };

	count_stripped(p, h);
	put_types(&f);
	for (size_t n = 0; n < h->rows.count; n++)
		if (frame_counts(h, h->rows.items[n].frame))
			put_sample(&f, &h->rows.items[n]);
	put_mappings(&f, true); /* pprof takes the first for the program */
	put_mappings(&f, false);
	for (size_t n = 0; n < h->frames.count; n++)
		put_frame(&f, n);
	put_strings(&f);
	/* Different hosts' clocks have nothing in common. */
	put_number(&f.all, PD_PPROF_DURATION,
		   h->flags & PD_HIST_HOSTS || h->end < h->start ? 0 : h->end - h->start);
	put_gzipped(&p->text, &f.all);
	free(f.all.data);
	free(f.message.data);
	free(f.part.data);
}

const struct format pprof_format = {
	.name = "pprof",
	.suffixes = { ".pb.gz", ".pprof", ".pprof.gz", ".pb" },
	.single = true,
	.binary = true,
	.histogram = pprof_histogram,
};
