/*
 * pprof's profile.proto.  Samples come before the tables that name them, so equal samples are first
 * added up as raw bytes, and named once the input has ended.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/hist/pprof.h"
#include "pdhist/formats/formats.h"

enum { FIELD_HEAD_MAX = 2 * PD_VARINT_MAX, MESSAGE_MAX = 64 << 20, TYPES_MAX = 256 };
enum { DEPTH_MAX = 1 << 20 }; /* one location may stand for any number of inlined frames */

struct field {
	uint64_t number, value;
	bool has_bytes;
	struct pd_cursor bytes;
};

/* Its locations and labels, as they were on the wire, and the place of its sums. */
struct raw_sample {
	size_t start, size, values;
};

struct value_type {
	uint64_t name, unit; /* strings */
};

struct parser {
	struct byte_stream *stream;
	struct profile *profile;

	struct pd_buffer text;
	PD_ARRAY(size_t) strings;		      /* offsets in text */
	struct pd_map mappings, locations, functions; /* by id, each a pd_buffer with its message */
	PD_ARRAY(struct value_type) types;
	struct value_type period_type;
	uint64_t period, date, duration, default_type;

	struct pd_buffer raw;
	PD_ARRAY(struct raw_sample) samples;
	struct pd_index index;
	PD_ARRAY(uint64_t) values;
	size_t width; /* the number of values that each sample has */

	PD_ARRAY(struct named_frame) frames;
	uint64_t negative, malformed; /* samples that are left out */
	bool has_dangling_id;
};

/* False at the end of the message, and with c->overrun if it is malformed. */
static bool next_field(struct pd_cursor *c, struct field *f)
{
	if (!pd_left(c) || c->overrun)
		return false;

	uint64_t tag = pd_varint(c), type = tag & 7;

	*f = (struct field){ .number = tag >> 3, .has_bytes = type == PD_PROTO_BYTES };
	if (type == PD_PROTO_VARINT || type == PD_PROTO_BYTES)
		f->value = pd_varint(c);
	else if (type == PD_PROTO_FIXED64 || type == PD_PROTO_FIXED32)
		pd_take(c, 1, type == PD_PROTO_FIXED64 ? 8 : 4);
	else
		c->overrun = true;

	const unsigned char *bytes = c->pos;

	if (f->has_bytes)
		pd_take(c, f->value, 1);
	f->bytes = (struct pd_cursor){ bytes, c->pos, false };
	c->overrun |= !f->number;
	return !c->overrun;
}

static uint64_t number_in(struct pd_cursor message, uint64_t number)
{
	for (struct field f; next_field(&message, &f);)
		if (f.number == number && !f.has_bytes)
			return f.value;
	return 0;
}

/* The last field may be cut off by the end of what we see. */
static bool knows_start(struct pd_cursor start)
{
	enum { ENOUGH = 3, TEXT_MAX = 12 };
	size_t count = 0, text = 0;

	while (text < pd_left(&start) && text < TEXT_MAX &&
	       (isprint(start.pos[text]) || isspace(start.pos[text])))
		text++;
	for (struct field f; text < TEXT_MAX && count < ENOUGH && next_field(&start, &f); count++)
		if (f.number > PD_PPROF_FIELD_MAX || (f.number <= PD_PPROF_STRING && !f.has_bytes))
			return false;
	return count == ENOUGH;
}

/* A repeated number comes packed, or as a field each time. */
static void put_numbers(struct pd_buffer *b, const struct field *f)
{
	if (f->has_bytes)
		pd_put(b, f->bytes.pos, pd_left(&f->bytes));
	else
		pd_put_varint(b, f->value);
}

/*
 * The sums of the sample whose bytes begin at `start` in raw.  They stay there only if it is new.
 */
static uint64_t *sums_of(struct parser *r, size_t start)
{
	size_t size = r->raw.size - start;
	struct pd_probe probe = pd_index_probe(&r->index, pd_hash_bytes(r->raw.data + start, size));

	for (uint32_t n; pd_index_next(&r->index, &probe, &n);) {
		const struct raw_sample *known = &r->samples.items[n];

		if (known->size == size &&
		    memcmp(r->raw.data + known->start, r->raw.data + start, size) == 0) {
			r->raw.size = start;
			return &r->values.items[known->values];
		}
	}
	pd_index_add(&r->index, &probe, r->samples.count);
	*PD_PUSH(r->samples) = (struct raw_sample){ start, size, r->values.count };
	for (size_t n = 0; n < r->width; n++)
		*PD_PUSH(r->values) = 0;
	return &r->values.items[r->values.count - r->width];
}

/*
 * A raw sample is its location ids, then a 0, which is no id, and then each label after its size.
 */
static void take_sample(struct parser *r, struct pd_cursor message)
{
	uint64_t values[TYPES_MAX], signs = 0;
	size_t start = r->raw.size, count = 0;
	struct pd_cursor c = message;
	bool has_labels = false;

	for (struct field f; next_field(&c, &f);) {
		has_labels |= f.number == PD_PPROF_SAMPLE_LABEL;
		if (f.number == PD_PPROF_SAMPLE_LOCATIONS)
			put_numbers(&r->raw, &f);
		if (f.number == PD_PPROF_SAMPLE_VALUES && !f.has_bytes && count < TYPES_MAX)
			signs |= values[count++] = f.value;
		while (f.number == PD_PPROF_SAMPLE_VALUES && pd_left(&f.bytes) && count < TYPES_MAX)
			signs |= values[count++] = pd_varint(&f.bytes);
	}
	pd_put_varint(&r->raw, 0);
	for (struct field f; has_labels && next_field(&message, &f);) {
		if (f.number == PD_PPROF_SAMPLE_LABEL && f.has_bytes) {
			pd_put_varint(&r->raw, f.value);
			put_numbers(&r->raw, &f);
		}
	}
	r->width = r->width ? r->width : r->types.count ? r->types.count : count;
	if (c.overrun || !count || count != r->width || signs >> 63) {
		*(signs >> 63 ? &r->negative : &r->malformed) += 1;
		r->raw.size = start;
		return;
	}

	uint64_t *sums = sums_of(r, start);

	for (size_t n = 0; n < count; n++)
		if (__builtin_add_overflow(sums[n], values[n], &sums[n]))
			sums[n] = UINT64_MAX; /* which profile_add() refuses */
}

static void free_message(void *message)
{
	if (message)
		free(((struct pd_buffer *)message)->data);
	free(message);
}

static void keep_message(struct pd_map *table, struct pd_cursor message)
{
	struct pd_buffer *copy = pd_alloc(1, sizeof(*copy));

	pd_put(copy, message.pos, pd_left(&message));
	free_message(pd_map_set(table, number_in(message, PD_PPROF_ID), copy));
}

static struct value_type value_type_of(struct pd_cursor message)
{
	return (struct value_type){ number_in(message, PD_PPROF_TYPE_NAME),
				    number_in(message, PD_PPROF_TYPE_UNIT) };
}

static void take_field(struct parser *r, const struct field *f)
{
	switch (f->number) {
	case PD_PPROF_SAMPLE_TYPE:
		*PD_PUSH(r->types) = value_type_of(f->bytes);
		break;
	case PD_PPROF_SAMPLE:
		take_sample(r, f->bytes);
		break;
	case PD_PPROF_MAPPING:
		keep_message(&r->mappings, f->bytes);
		break;
	case PD_PPROF_LOCATION:
		keep_message(&r->locations, f->bytes);
		break;
	case PD_PPROF_FUNCTION:
		keep_message(&r->functions, f->bytes);
		break;
	case PD_PPROF_STRING:
		*PD_PUSH(r->strings) = r->text.size;
		pd_put(&r->text, f->bytes.pos, pd_left(&f->bytes));
		pd_put(&r->text, "", 1);
		break;
	case PD_PPROF_DATE:
		r->date = f->value;
		break;
	case PD_PPROF_DURATION:
		r->duration = f->value;
		break;
	case PD_PPROF_PERIOD_TYPE:
		r->period_type = value_type_of(f->bytes);
		break;
	case PD_PPROF_PERIOD:
		r->period = f->value;
		break;
	case PD_PPROF_DEFAULT_TYPE:
		r->default_type = f->value;
		break;
	default:
		break;
	}
}

static void read_fields(struct parser *r)
{
	struct byte_stream *s = r->stream;

	for (struct pd_cursor c; c = byte_stream_peek(s, FIELD_HEAD_MAX), pd_left(&c);) {
		uint64_t size = (pd_varint(&c) & 7) == PD_PROTO_BYTES ? pd_varint(&c) : 0;
		struct field f;

		c = byte_stream_peek(s, size <= MESSAGE_MAX ? FIELD_HEAD_MAX + (size_t)size : 0);
		if (size > MESSAGE_MAX || !next_field(&c, &f)) {
			pd_reader_damage(s->in, s->offset + s->at, "this pprof field is %s",
					 size > MESSAGE_MAX ? "larger than 64 MB"
							    : "malformed or cut off");
			return;
		}
		take_field(r, &f);
		s->at = (size_t)(c.pos - s->buffer.data);
	}
}

/* NULL for the empty string. */
static const char *text_of(struct parser *r, uint64_t index)
{
	r->has_dangling_id |= index && index >= r->strings.count;

	const char *text =
	    index < r->strings.count ? (char *)r->text.data + r->strings.items[index] : "";

	return *text ? text : NULL;
}

static bool is_text(struct parser *r, uint64_t index, const char *wanted)
{
	return text_of(r, index) && strcmp(text_of(r, index), wanted) == 0;
}

static struct pd_cursor message_of(struct parser *r, const struct pd_map *table, uint64_t id)
{
	const struct pd_buffer *message = pd_map_get(table, id);

	r->has_dangling_id |= id && !message;
	return message && message->size ? pd_cursor_of(message->data, message->size)
					: pd_cursor_of("", 0);
}

/* A location's frames, the innermost first.  All but the last are inlined. */
struct location {
	size_t first, count; /* in the parser's frames */
};

static struct location *name_location(struct parser *r, uint64_t id)
{
	struct pd_cursor message = message_of(r, &r->locations, id);
	struct pd_cursor mapping =
	    message_of(r, &r->mappings, number_in(message, PD_PPROF_LOCATION_MAPPING));
	const char *path = text_of(r, number_in(mapping, PD_PPROF_MAPPING_FILE));
	struct location *location = pd_alloc(1, sizeof(*location));
	struct named_frame frame = { .addr = number_in(message, PD_PPROF_LOCATION_ADDRESS),
				     .is_inlined = true };

	if (path)
		frame.object = profile_object(
		    r->profile, path, text_of(r, number_in(mapping, PD_PPROF_MAPPING_BUILD_ID)));
	location->first = r->frames.count;
	for (struct field f; next_field(&message, &f);) {
		if (f.number != PD_PPROF_LOCATION_LINE)
			continue;

		struct pd_cursor function =
		    message_of(r, &r->functions, number_in(f.bytes, PD_PPROF_LINE_FUNCTION));
		uint64_t name = number_in(function, PD_PPROF_FUNCTION_NAME);

		name = name ? name : number_in(function, PD_PPROF_FUNCTION_SYSTEM_NAME);
		frame.symbol = is_text(r, name, "[unknown]") ? NULL : text_of(r, name);
		frame.file = text_of(r, number_in(function, PD_PPROF_FUNCTION_FILE));
		frame.line = (uint32_t)number_in(f.bytes, PD_PPROF_LINE_NUMBER);
		*PD_PUSH(r->frames) = frame;
	}
	if (r->frames.count == location->first)
		*PD_PUSH(r->frames) = frame;
	r->frames.items[r->frames.count - 1].is_inlined = false;
	location->count = r->frames.count - location->first;
	return location;
}

/* A label is one of our keys, by its name or by another tool's; any other is the key trace:NAME. */
static enum pd_key key_of_label(const char *name)
{
	static const struct {
		const char *name;
		enum pd_key key;
	} aliases[] = { { "thread", PD_KEY_COMM },	{ "thread name", PD_KEY_COMM },
			{ "thread_name", PD_KEY_COMM }, { "thread id", PD_KEY_PID },
			{ "thread_id", PD_KEY_PID },	{ "tid", PD_KEY_PID } };

	for (enum pd_key key = 0; key < PD_KEYS; key++)
		if (pd_keys[key].type <= PD_TYPE_STATE &&
		    strcmp(name, pd_key_is_field(key) ? pd_key_field(key) : pd_keys[key].name) == 0)
			return key;
	for (size_t n = 0; n < PD_COUNT(aliases); n++)
		if (strcmp(name, aliases[n].name) == 0)
			return aliases[n].key;
	return PD_KEYS;
}

static void take_label(struct parser *r, struct pd_cursor label, struct pd_row *row)
{
	const char *name = text_of(r, number_in(label, PD_PPROF_LABEL_KEY));
	const char *text = text_of(r, number_in(label, PD_PPROF_LABEL_TEXT));
	int64_t number = (int64_t)number_in(label, PD_PPROF_LABEL_NUMBER);
	enum pd_key key = name ? key_of_label(name) : PD_KEYS;
	char spelled[24];

	if (key == PD_KEYS)
		return;
	snprintf(spelled, sizeof(spelled), "%" PRId64, number);
	if (key == PD_KEY_STATE)
		row->state = !text			    ? 0
			     : strcmp(text, "waiting") == 0 ? PD_WAITING
							    : strcmp(text, "preempted") == 0;
	else if (pd_keys[key].type == PD_TYPE_TEXT)
		PD_ROW_VALUE(row, key) = pd_hist_string(&r->profile->hist, text ? text : spelled);
	else
		PD_ROW_VALUE(row, key) = (uint32_t)(text ? strtoll(text, NULL, 10) : number);
	r->profile->keys |= 1U << key;
}

/* What becomes of one sample type. */
struct column {
	size_t value; /* its place in a sample */
	uint64_t scale;
	uint32_t event;
};

struct columns {
	struct column list[TYPES_MAX];
	size_t count;
	size_t samples; /* the place of the number of samples, or SIZE_MAX */
};

static uint64_t nanoseconds_in(struct parser *r, uint64_t unit)
{
	return is_text(r, unit, "nanoseconds")	  ? 1
	       : is_text(r, unit, "microseconds") ? PD_MICROSECOND
	       : is_text(r, unit, "milliseconds") ? PD_MILLISECOND
	       : is_text(r, unit, "seconds")	  ? PD_SECOND
						  : 0;
}

static struct column column_of(struct parser *r, struct value_type type, size_t value)
{
	uint64_t scale = nanoseconds_in(r, type.unit);
	const char *name = text_of(r, type.name), *unit = text_of(r, type.unit);

	if (scale && is_text(r, type.name, "cpu"))
		name = "cpu-clock";
	else if (scale && is_text(r, type.name, "wall"))
		name = PD_WALL_EVENT;
	unit = scale ? "nanoseconds" : !unit || strcmp(unit, "count") == 0 ? "" : unit;
	return (struct column){ value, scale ? scale : 1,
				profile_event(r->profile, name ? name : "value", unit) };
}

/*
 * The type "samples" is the number of samples of the other types.  If it is alone, a period of time
 * makes it an event.  pprof shows the default type, or else the last, so that one comes first.
 */
static void choose_columns(struct parser *r, struct columns *c)
{
	const struct value_type *types = r->types.items;
	size_t count = r->types.count, first = count - 1;

	c->samples = SIZE_MAX;
	for (size_t n = 0; n < count; n++) {
		c->samples = is_text(r, types[n].name, "samples") ? n : c->samples;
		first = r->default_type && types[n].name == r->default_type ? n : first;
	}
	if (count == 1 && c->samples == 0 && r->period && nanoseconds_in(r, r->period_type.unit)) {
		c->list[c->count++] = column_of(r, r->period_type, 0);
		c->list[0].scale *= r->period;
		return;
	}
	if (first != c->samples || count == 1)
		c->list[c->count++] = column_of(r, types[first], first);
	for (size_t n = 0; n < count; n++)
		if (n != first && n != c->samples)
			c->list[c->count++] = column_of(r, types[n], n);
}

/* As in pprof, a sample's row is its innermost function, even if inlined, unless --no-inline. */
static void add_sample(struct parser *r, const struct raw_sample *raw,
		       const struct columns *columns, struct pd_map *named)
{
	struct pd_cursor c = pd_cursor_of(r->raw.data + raw->start, raw->size);
	PD_ARRAY(size_t) path = { 0 };
	struct pd_row row = { 0 };

	for (uint64_t id; (id = pd_varint(&c)) && path.count <= DEPTH_MAX;) {
		struct location *location = pd_map_get(named, id);

		if (!location)
			pd_map_set(named, id, location = name_location(r, id));
		for (size_t n = 0; n < location->count; n++)
			*PD_PUSH(path) = location->first + n;
	}
	if (path.count > DEPTH_MAX) {
		pd_reader_damage(r->stream->in, PD_NO_OFFSET, "left out a stack of over %d frames",
				 DEPTH_MAX);
		free(path.items);
		return;
	}
	for (size_t n = path.count; n--;)
		row.stack = profile_call(r->profile, row.stack, &r->frames.items[path.items[n]]);
	while (pd_left(&c)) {
		uint64_t size = pd_varint(&c);
		const void *label = pd_take(&c, size, 1);

		if (c.overrun)
			break;
		take_label(r, pd_cursor_of(label, (size_t)size), &row);
	}
	size_t leaf = 0;

	while (r->profile->report->opt->inlines == CHOICE_NO && leaf < path.count &&
	       r->frames.items[path.items[leaf]].is_inlined)
		leaf++;
	for (const struct column *at = columns->list; at < columns->list + columns->count; at++) {
		const uint64_t *values = &r->values.items[raw->values];

		row.event = at->event;
		row.samples = columns->samples == SIZE_MAX ? 0 : values[columns->samples];
		if (__builtin_mul_overflow(values[at->value], at->scale, &row.period))
			row.period = UINT64_MAX;
		if (row.period)
			profile_add(r->profile, row,
				    leaf < path.count ? &r->frames.items[path.items[leaf]]
						      : &(struct named_frame){ 0 });
	}
	free(path.items);
}

static void add_samples(struct parser *r)
{
	struct pd_reader *in = r->stream->in;
	struct pd_hist *h = &r->profile->hist;
	struct columns columns = { 0 };
	struct pd_map named = { 0 };

	if (!r->types.count || r->types.count > TYPES_MAX ||
	    (r->samples.count && r->width != r->types.count)) {
		pd_reader_damage(
		    in, PD_NO_OFFSET,
		    "a pprof profile needs a type for each value of a sample, and at most %d",
		    TYPES_MAX);
		return;
	}
	choose_columns(r, &columns);
	h->start = 1;
	h->end = 1 + r->duration;
	h->epoch = r->date ? r->date - 1 : 0;
	for (size_t n = 0; n < r->samples.count; n++)
		add_sample(r, &r->samples.items[n], &columns, &named);
	pd_map_free(&named, free);
	if (r->negative)
		pd_reader_damage(in, PD_NO_OFFSET,
				 "left out %" PRIu64
				 " samples with negative values; to compare two "
				 "profiles, use pdprint --diff",
				 r->negative);
	if (r->malformed)
		pd_reader_damage(in, PD_NO_OFFSET,
				 "left out %" PRIu64
				 " samples that are malformed, or lack a value of each type",
				 r->malformed);
	if (r->has_dangling_id)
		pd_reader_damage(
		    in, PD_NO_OFFSET,
		    "it refers to names or locations that it lacks, which show as [unknown]");
}

static void read_pprof(struct byte_stream *s, struct profile *p)
{
	struct parser r = { .stream = s, .profile = p };

	read_fields(&r);
	add_samples(&r);
	pd_map_free(&r.mappings, free_message);
	pd_map_free(&r.locations, free_message);
	pd_map_free(&r.functions, free_message);
	pd_index_free(&r.index);
	free(r.text.data);
	free(r.strings.items);
	free(r.types.items);
	free(r.raw.data);
	free(r.samples.items);
	free(r.values.items);
	free(r.frames.items);
}

const struct format pprof_format = { .knows_start = knows_start, .read = read_pprof };
