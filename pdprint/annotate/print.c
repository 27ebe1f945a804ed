/* Prints --annotate. */
#include <inttypes.h>
#include <stdlib.h>

#include "pdprint/annotate/annotation.h"

enum { SHARE_WIDTH = 8, COUNT_WIDTH = 13, ADDRESS_WIDTH = 8, SUGGESTIONS = 5 };

static void put_count(struct pd_buffer *b, const struct code_line *line, uint64_t count)
{
	if (line->is_instruction)
		put_padded(b, count, COUNT_WIDTH, ' ');
	else
		put_repeated(b, ' ', COUNT_WIDTH);
}

static void put_line(struct printer *p, const struct pd_hist *h, const struct function *f,
		     const struct code_line *line)
{
	struct pd_buffer *b = &p->text;
	size_t start = b->size;

	put_text(b, " ");
	if (line->is_instruction)
		put_percent(b, line->total.period, f->total.period);
	align_right(b, start, SHARE_WIDTH, ' ');
	if (p->opt->show_samples)
		put_count(b, line, line->total.samples);
	if (p->opt->show_period)
		put_count(b, line, line->total.period);
	put_text(b, *line->text ? " : " : " :");
	if (line->is_instruction)
		put_format(b, "%*" PRIx64 ":   ", ADDRESS_WIDTH, line->addr);
	code_put(b, line->text);
	annotation_put_srcline(b, h, line);
	printer_colour(p, start, heat_of(percent_of(line->total.period, f->total.period)));
	printer_end_line(p);
}

static void put_title(struct printer *p, const struct pd_hist *h, const struct function *f)
{
	const struct pd_hist_event *event = &h->events.items[f->event];
	struct pd_buffer *b = &p->text;

	put_text(b, "# ");
	pd_put_escaped(b, pd_hist_text(h, h->frames.items[f->frame].symbol));
	pd_put_escaped(b, pd_hist_text(h, h->frames.items[f->frame].variant));
	put_text(b, " in ");
	pd_put_escaped(b, pd_hist_text(h, h->objects.items[f->object].name));
	put_format(b, ": %" PRIu64 " samples, ", f->total.samples);
	put_percent(b, f->total.period, total_of(event, p->opt->ranking.absolute)->period);
	put_text(b, "% of event '");
	pd_put_escaped(b, pd_hist_text(h, event->name));
	put_text(b, "'\n#\n#Percent");
	if (p->opt->show_samples)
		put_format(b, "%*s", COUNT_WIDTH, "Samples");
	if (p->opt->show_period)
		put_format(b, "%*s", COUNT_WIDTH, "Period");
	put_format(b, " : %*s    Instruction\n", ADDRESS_WIDTH, "Address");
}

static void put_function(struct printer *p, const struct pd_hist *h, const struct function *f)
{
	struct annotation a;
	char *problem = annotation_init(&a, h, f, &p->opt->annotate);

	if (problem) {
		pd_error("--annotate %s: %s", p->opt->annotate.symbol, problem);
		p->failed = true;
	} else {
		put_title(p, h, f);
		for (size_t n = 0; n < a.lines.count; n++)
			put_line(p, h, f, &a.lines.items[n]);
		if (a.end_unknown)
			put_text(&p->text,
				 "# The function's size is unknown; no samples follow.\n");
		printer_end_line(p);
		if (p->opt->annotate.source && !a.has_source)
			pd_warn("--source: none found for %s; compile with -g, and keep the source "
				"where it was",
				p->opt->annotate.symbol);
	}
	free(problem);
	annotation_free(&a);
}

/* Name the busiest symbols whose names hold the wanted one, or else the busiest of all. */
static void suggest(const struct pd_hist *h, const char *wanted)
{
	struct sortable *order = pd_alloc(2 * h->strings.count, sizeof(*order));
	struct pd_buffer names = { 0 };
	size_t count = 0, alike = 0;

	for (size_t n = 0; n < h->rows.count; n++) {
		const struct pd_frame *frame = &h->frames.items[h->rows.items[n].frame];

		if (!(frame->flags & PD_FRAME_FILTERED))
			order[frame->symbol].key += h->rows.items[n].period;
	}
	for (uint32_t n = 1; n < h->strings.count; n++) {
		if (!order[n].key)
			continue;
		alike += strcasestr(pd_hist_text(h, n), wanted) != NULL;
		order[count++] = (struct sortable){ .key = ~order[n].key, .item = n };
	}
	radix_sort(order, order + count, count);
	for (size_t n = 0, shown = 0; n < count && shown < SUGGESTIONS; n++) {
		const char *name = pd_hist_text(h, order[n].item);

		if (!alike || strcasestr(name, wanted))
			put_format(&names, "%s%s", shown++ ? ", " : "; try ", name);
	}
	pd_error("--annotate %s: no symbol of that name has samples%s", wanted, text_end(&names));
	free(names.data);
	free(order);
}

void annotate_print(struct printer *p, const struct pd_hist *h)
{
	struct functions functions = functions_find(h, p->opt->annotate.symbol);

	if (!functions.count) {
		suggest(h, p->opt->annotate.symbol);
		p->failed = true;
	}
	for (size_t n = 0; n < functions.count; n++)
		put_function(p, h, &functions.items[n]);
	functions_free(&functions);
}
