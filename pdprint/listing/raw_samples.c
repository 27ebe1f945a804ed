#include <inttypes.h>
#include <stdlib.h>

#include "common/record/event_name.h"
#include "pdprint/listing/listing.h"
#include "pdprint/output/field_writer.h"

static const char *const columns[] = {
	"event", "time", "period", "pid", "tgid", "cpu", "addr", NULL
};

static const char *name_of(struct samples *s, const struct pd_meta *meta,
			   const struct pd_event *event, escape_fn *escape)
{
	while (s->names.count <= event->index)
		*PD_PUSH(s->names) = NULL;
	if (!s->names.items[event->index]) {
		struct pd_buffer escaped = { 0 };
		char *name = pd_event_name(meta, event);

		escape(&escaped, name);
		free(name);
		s->names.items[event->index] = text_end(&escaped);
	}
	return s->names.items[event->index];
}

static void put_heading(struct printer *p)
{
	if (p->opt->format->dialect)
		name_columns(p, columns);
	else
		put_text(&p->text,
			 "#  Tgid/Pid     CPU              Time      Period  Event: Address\n");
}

static void fields_line(struct printer *p, const char *event, const struct pd_sample *s)
{
	struct field_writer c = row_begin(p, columns);

	put_text(field(&c), event);
	quote(&c);
	put_seconds(field(&c), s->time);
	put_unsigned(field(&c), s->period);
	put_signed(field(&c), s->tid);
	put_signed(field(&c), s->pid);
	put_signed(field(&c), s->cpu);
	put_text(field(&c), "0x");
	put_hex(&p->text, s->ip);
	quote(&c);
	row_end(&c);
}

static void table_line(struct printer *p, const char *event, const struct pd_sample *s,
		       uint16_t mode)
{
	struct pd_buffer *b = &p->text;
	size_t start = b->size;

	put_signed(b, s->pid);
	align_right(b, start, 7, ' ');
	put_char(b, '/');
	put_signed(b, s->tid);
	align_left(b, start, 15);
	start = b->size;
	if (s->cpu < 0)
		put_char(b, '-');
	else
		put_signed(b, s->cpu);
	align_right(b, start, 4, ' ');
	put_char(b, ' ');
	start = b->size;
	put_seconds(b, s->time);
	align_right(b, start, 17, ' ');
	put_char(b, ' ');
	put_padded(b, s->period, 11, ' ');
	put_text(b, "  ");
	put_text(b, event);
	put_text(b, ": [");
	put_char(b, mode_letter(mode));
	put_text(b, "] 0x");
	put_hex(b, s->ip);
	printer_end_line(p);
}

static void print_deltas(struct samples *s, struct printer *p, const struct pd_meta *meta,
			 struct pd_sample *fields, uint16_t mode)
{
	for (size_t n = 0; n < s->totals.deltas.count; n++) {
		struct pd_delta delta = s->totals.deltas.items[n];
		const char *name = name_of(s, meta, delta.event, p->opt->format->escape);

		fields->period = delta.period;
		if (p->opt->format->dialect)
			fields_line(p, name, fields);
		else
			table_line(p, name, fields, mode);
	}
}

void samples_print(struct samples *s, struct printer *p, struct pd_reader *in,
		   const struct pd_record *rec)
{
	const struct pd_meta *meta = &in->meta;
	const struct pd_event *event = pd_event_of(meta, rec);
	struct pd_sample fields;

	if (!s->seen++)
		put_heading(p);
	if (!event) {
		s->totals.undeclared++;
	} else if (!pd_parse_sample(event, rec, &fields)) {
		pd_reader_malformed(in, pd_reader_offset(in, rec), rec);
	} else {
		pd_counter_totals_take(&s->totals, meta, event, &fields);
		print_deltas(s, p, meta, &fields, rec->misc);
	}
}

void samples_finish(struct samples *s, const struct pd_reader *in)
{
	if (s->totals.undeclared)
		pd_warn("%s: left out %" PRIu64 " samples of events that it does not declare",
			in->name, s->totals.undeclared);
	for (size_t i = 0; i < s->names.count; i++)
		free(s->names.items[i]);
	free(s->names.items);
	pd_counter_totals_free(&s->totals);
}
