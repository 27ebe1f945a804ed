/* A line for each named sample, laid out so that what reads perf script's text reads ours. */
#include "pdprint/table/table.h"

enum { NAME_WIDTH = 16, ID_WIDTH = 5, TIME_WIDTH = 12, PERIOD_WIDTH = 10, ADDRESS_WIDTH = 16 };

struct sample_printer {
	struct printer *printer;
	struct ranking *ranking;
	uint32_t keys; /* a bit for each */
	bool stacks;
};

#define KEY(name) (1U << PD_KEY_##name)

static void put_string(const struct sample_printer *s, uint32_t string)
{
	names_put(&s->ranking->names, s->ranking->names.rank[string], &s->printer->text);
}

static void put_who_and_when(const struct sample_printer *s, const struct pd_row *row)
{
	struct pd_buffer *b = &s->printer->text;
	size_t start = b->size;

	if (s->keys & KEY(COMM)) {
		put_string(s, row->comm);
		align_right(b, start, s->stacks ? 0 : NAME_WIDTH, ' ');
		put_char(b, ' ');
	}
	if (s->keys & (KEY(PID) | KEY(TGID))) {
		start = b->size;
		put_signed(b, s->keys & KEY(PID) ? row->pid : row->tgid);
		align_right(b, start, ID_WIDTH, ' ');
		put_char(b, ' ');
	}
	if (s->keys & KEY(CPU) && row->cpu >= 0) {
		put_char(b, '[');
		put_padded(b, (uint64_t)row->cpu, 3, '0');
		put_text(b, "] ");
	}
	if (s->keys & KEY(TIME)) {
		start = b->size;
		put_seconds(b, row->time);
		align_right(b, start, TIME_WIDTH + 3, ' ');
		b->size -= s->printer->opt->nanoseconds ? 0 : 3;
		put_text(b, ": ");
	}
}

static void put_frame(const struct sample_printer *s, uint32_t number, uint32_t keys)
{
	const struct pd_frame *frame = &s->ranking->hist->frames.items[number];
	const struct pd_object *object = &s->ranking->hist->objects.items[frame->object];
	struct pd_buffer *b = &s->printer->text;
	size_t start = b->size;

	if (keys & KEY(ADDR)) {
		put_hex(b, frame->addr);
		align_right(b, start, ADDRESS_WIDTH, ' ');
	}
	if (keys & KEY(SYMBOL)) {
		put_text(b, b->size > start ? " " : "");
		put_string(s, frame->symbol);
		if (frame->symbol && s->keys & KEY(ADDR)) {
			put_text(b, "+0x");
			put_hex(b, frame->symbol_offset);
		}
	}
	if (keys & KEY(DSO)) {
		put_text(b, b->size > start ? " (" : "(");
		if (frame->flags & PD_FRAME_INLINED)
			put_text(b, "inlined");
		else
			put_string(s, object->path ? object->path : object->name);
		put_char(b, ')');
	}
}

/* The keys that have no place of their own in perf's line. */
static void put_other_keys(const struct sample_printer *s, const struct line *line)
{
	const uint32_t inserted = KEY(COMM) | KEY(PID) | KEY(TGID) | KEY(CPU) | KEY(TIME) |
				  KEY(ADDR) | KEY(SYMBOL) | KEY(DSO) | KEY(TRACE);

	for (uint32_t n = 0; n < s->ranking->nr_keys; n++) {
		enum pd_key key = s->ranking->hist->keys[n];

		if (inserted >> key & 1)
			continue;
		put_format(&s->printer->text, " %s=", pd_keys[key].name);
		ranking_put_key(s->ranking, line, n, &s->printer->text);
	}
}

static void put_stack_frame(const struct sample_printer *s, uint32_t frame)
{
	put_char(&s->printer->text, '\t');
	put_frame(s, frame, KEY(ADDR) | KEY(SYMBOL) | KEY(DSO));
	printer_end_line(s->printer);
}

static void put_sample(const struct sample_printer *s, const struct line *line)
{
	const struct pd_hist *h = s->ranking->hist;
	const struct pd_row *row = &h->rows.items[line->row];
	struct pd_buffer *b = &s->printer->text;

	put_who_and_when(s, row);
	put_padded(b, line->self.period, PERIOD_WIDTH, ' ');
	put_char(b, ' ');
	ranking_put_event(s->ranking, row->event, b);
	put_char(b, ':');
	if (row->trace) {
		put_char(b, ' ');
		put_string(s, row->trace);
	}
	if (!s->stacks && s->keys & (KEY(ADDR) | KEY(SYMBOL) | KEY(DSO))) {
		put_text(b, "  ");
		put_frame(s, row->frame, s->keys);
	}
	put_other_keys(s, line);
	printer_end_line(s->printer);
	if (!s->stacks)
		return;
	if (!row->stack)
		put_stack_frame(s, row->frame);
	for (uint32_t n = row->stack; n; n = h->nodes.items[n].caller)
		put_stack_frame(s, h->nodes.items[n].frame);
	printer_end_line(s->printer);
}

void perf_script_print(struct printer *p, struct ranking *ranking)
{
	struct sample_printer s = { .printer = p,
				    .ranking = ranking,
				    .stacks = ranking->hist->flags & PD_HIST_STACKS &&
					      p->opt->graph.type != GRAPH_NONE };

	for (uint32_t n = 0; n < ranking->nr_keys; n++)
		s.keys |= 1U << ranking->hist->keys[n];
	for (size_t position = 0; position < ranking->count; position++)
		put_sample(&s, ranking_line(ranking, position));
}
