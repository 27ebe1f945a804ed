/* A table for each event or group, laid out as perf report --stdio lays its own out. */
#include "pdprint/table/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/record/date.h"
#include "pdprint/annotate/annotation.h"
#include "pdprint/model/symbols.h"

#define NO_ROW "# No row reaches --percent-limit\n"

/* Under -t, a cell must not hold the separator. */
static void hide_separator(struct pd_buffer *b, size_t start, const char *separator)
{
	size_t size = strlen(separator);

	for (unsigned char *at; (at = memmem(b->data + start, b->size - start, separator, size));) {
		memset(at, strchr(separator, '.') ? '_' : '.', size);
		start = (size_t)(at - b->data) + size;
	}
}

/* Append what goes before a cell, and return where the cell starts. */
static size_t cell_begin(const struct table *t, const struct column *c, const char *line_lead)
{
	const char *separator = t->printer->opt->separator;

	put_text(&t->printer->text, c == t->columns.items ? line_lead
				    : separator		  ? separator
							  : "  ");
	return t->printer->text.size;
}

/* Fit the cell that began at start to its column.  No line ends in blanks. */
static void cell_end(const struct table *t, const struct column *c, size_t start)
{
	struct pd_buffer *b = &t->printer->text;

	if (t->printer->opt->separator) {
		if (!c->right)
			hide_separator(b, start, t->printer->opt->separator);
		return;
	}
	if (c->shortens && text_width(b, start) > c->width)
		short_names_shorten(b, start);
	if (c->cut_mark)
		text_cut(b, start, c->width, c->cut_mark);
	if (c->right)
		align_right(b, start, c->width, ' ');
	else if (c + 1 < t->columns.items + t->columns.count)
		align_left(b, start, c->width);
}

/* As in perf, the count of a clock has no unit. */
static void put_unit_and_filters(const struct table *t)
{
	const struct pd_hist *h = t->ranking->hist;
	const struct pd_hist_event *event = &h->events.items[t->event];
	struct pd_buffer *b = &t->printer->text;

	if (event->unit && !event->timing && !t->is_group) {
		put_char(b, ' ');
		pd_put_escaped(b, pd_hist_text(h, event->unit));
	}
	if (!h->filters)
		return;
	put_text(b, "\n# Filters: ");
	pd_put_escaped(b, pd_hist_text(h, h->filters));
	if (event->kept.period < event->all.period)
		put_format(b, ", which left out %.2f%%",
			   100 - percent_of(event->kept.period, event->all.period));
}

/* line is any line of the table's event. */
static void put_title(const struct table *t, const struct line *line)
{
	struct ranking *ranking = t->ranking;
	struct pd_buffer *b = &t->printer->text;
	struct pd_total total = { 0 };
	uint32_t event = t->event;

	for (uint32_t n = 0; n < ranking->nr_keys; n++) {
		if (!(t->hidden_keys >> n & 1))
			continue;
		put_format(b, "# %s: ", pd_keys[ranking->hist->keys[n]].name);
		ranking_put_key(ranking, line, n, b);
		put_char(b, '\n');
	}
	do
		total_add(&total, *ranking_total(ranking, event));
	while ((event = ranking->events[event].next));
	if (ranking->hist->events.items[t->event].flags & PD_EVENT_UNCOUNTED)
		put_text(b, "# Samples: an unknown number, of event '");
	else
		put_format(b, "# Samples: %" PRIu64 " of event%s '", total.samples,
			   t->is_group ? "s" : "");
	event = t->event;
	do {
		put_text(b, event == t->event ? "" : ", ");
		ranking_put_event(ranking, event, b);
	} while ((event = ranking->events[event].next));
	put_format(b, "'\n# Event count (approx.): %" PRIu64, total.period);
	if (!t->printer->opt->separator)
		put_unit_and_filters(t);
	put_text(b, "\n#\n");
}

enum heading { HEADING_EVENTS, HEADING_NAMES, HEADING_RULE };

static void put_heading(const struct table *t, enum heading heading)
{
	struct pd_buffer *b = &t->printer->text;

	for (const struct column *c = t->columns.items; c < t->columns.items + t->columns.count;
	     c++) {
		if (heading == HEADING_EVENTS && !c->figure)
			break;

		size_t start = cell_begin(t, c, "# ");

		if (heading == HEADING_EVENTS)
			ranking_put_event(t->ranking, c->number, b);
		else if (heading == HEADING_NAMES)
			put_text(b, c->heading);
		else
			put_repeated(b, '.', c->width);
		if (!t->printer->opt->separator)
			text_cut(b, start, c->width, "");
		cell_end(t, c, start);
	}
	put_char(b, '\n');
}

static void put_headings(const struct table *t)
{
	if (t->is_group)
		put_heading(t, HEADING_EVENTS);
	put_heading(t, HEADING_NAMES);
	if (t->printer->opt->separator)
		return;
	put_heading(t, HEADING_RULE);
	put_text(&t->printer->text, "#\n");
}

static void put_line(const struct table *t, const struct line *line)
{
	for (const struct column *c = t->columns.items; c < t->columns.items + t->columns.count;
	     c++) {
		size_t start = cell_begin(t, c, t->printer->opt->separator ? "" : "  ");
		double percent = column_put(t, c, line);

		cell_end(t, c, start);
		printer_colour(t->printer, start, heat_of(percent));
	}
}

void table_copy_line(const struct table *t, const struct line *line, struct pd_buffer *out)
{
	struct pd_buffer *b = &t->printer->text;
	size_t start = b->size;

	if (line) {
		put_line(t, line);
	} else {
		put_heading(t, HEADING_NAMES);
		b->data[start] = ' ';
		b->size--;
	}
	pd_put(out, b->data + start, b->size - start);
	b->size = start;
}

/* Separated fields are for a program to read, so graphs must be asked for there. */
static bool wants_graphs(const struct options *opt, const struct pd_hist *h)
{
	return h->flags & PD_HIST_STACKS && opt->graph.type != GRAPH_NONE &&
	       (opt->graph.asked || !opt->separator);
}

/* For each event that gets a table, find one of its lines, listed or not.  Free the result. */
static const struct line **find_tables(const struct printer *p, const struct ranking *ranking)
{
	const struct line **lines = pd_alloc(ranking->hist->events.count, sizeof(struct line *));

	for (size_t n = 0; !p->opt->separator && n < ranking->lines.count; n++) {
		const struct line *line = &ranking->lines.items[n];

		if (ranking->events[line->event].leader == line->event)
			lines[line->event] = line;
	}
	for (size_t position = 0; position < ranking->count; position++)
		lines[ranking_line(ranking, position)->event] = ranking_line(ranking, position);
	return lines;
}

/* The most lines for each table.  In a live view, the events' tables share the screen. */
static size_t most_lines(const struct printer *p, const struct ranking *ranking, size_t tables)
{
	enum { SCREEN_HEADING = 3, TABLE_HEADING = 8 };

	if (!p->live || !p->terminal.height)
		return SIZE_MAX;

	size_t headings =
	    SCREEN_HEADING + tables * (TABLE_HEADING + (ranking->hist->filters ? 1U : 0U));

	size_t each = tables * (p->opt->distribution ? 1 + latency_bars_height(ranking) : 1);

	return tables && p->terminal.height >= headings + each
		   ? (p->terminal.height - headings) / each
		   : 1;
}

static void put_table(struct table *t, const struct line *any, const struct callgraphs *graphs)
{
	columns_choose(t);
	put_title(t, t->start < t->end ? ranking_line(t->ranking, t->start) : any);
	put_headings(t);
	for (size_t position = t->start; position < t->end; position++) {
		const struct line *line = ranking_line(t->ranking, position);

		put_line(t, line);
		printer_end_line(t->printer);
		if (t->printer->opt->distribution && ranking_distribution(t->ranking, line))
			latency_bars_print(t->printer, ranking_distribution(t->ranking, line));
		if (graphs)
			call_graph_print(t->printer, graphs, line);
	}
	if (t->start == t->end)
		put_text(&t->printer->text, NO_ROW);
	printer_end_line(t->printer);
}

static void put_nothing(struct printer *p, const struct ranking *ranking)
{
	if (ranking->hist->flags & PD_HIST_INTERVAL && !p->opt->separator) {
		put_format(&p->text, "# %s: ", pd_keys[PD_KEY_TIME].name);
		put_seconds(&p->text, ranking->hist->start);
		put_char(&p->text, '\n');
	}
	put_text(&p->text, ranking->lines.count ? NO_ROW "\n" : "# No samples\n\n");
}

static void put_tables(struct printer *p, struct ranking *ranking, const struct callgraphs *graphs)
{
	const struct line **lines = find_tables(p, ranking);
	struct table t = { .printer = p, .ranking = ranking };
	size_t tables = 0;

	for (size_t n = 0; n < ranking->hist->events.count; n++)
		tables += lines[n] != NULL;
	if (!tables)
		put_nothing(p, ranking);
	for (size_t most = most_lines(p, ranking, tables); t.event < ranking->hist->events.count;
	     t.event++) {
		size_t end = ranking_event_end(ranking, t.event, t.start);

		t.end = end - t.start > most ? t.start + most : end;
		if (lines[t.event])
			put_table(&t, lines[t.event], graphs);
		t.start = end;
	}
	free(t.columns.items);
	free(lines);
}

static void put_losses(struct printer *p, const struct pd_hist *h)
{
	bool for_scripts = p->opt->separator; /* their heading must not change */
	char from[PD_DATE_TEXT], until[PD_DATE_TEXT];

	put_format(&p->text, "# Total Lost Samples: %" PRIu64 "\n",
		   h->losses.amounts[PD_LOSS_LOST]);
	if (h->epoch && h->start && !for_scripts && (h->flags & PD_HIST_INTERVAL || h->filters))
		put_format(&p->text, "# From %s until %s\n",
			   pd_date_text(h->start + h->epoch, from),
			   pd_date_text(h->end + h->epoch, until));
	p->losses_shown = true;
	for (enum pd_loss loss = PD_LOSS_LOST + 1; loss < PD_LOSSES; loss++) {
		char *text = pd_loss_text(&h->losses, loss);

		if (text && for_scripts)
			p->losses_shown = false;
		else if (text)
			put_format(&p->text, "# %c%s\n", toupper(*text), text + 1);
		free(text);
	}
	if (h->flags & PD_HIST_INCOMPLETE && !for_scripts)
		put_text(&p->text, "# Incomplete: a part of the input is missing\n");
	put_text(&p->text, "#\n");
}

/*
 * A group's table has a cell for each line and member, so members that share few lines make it
 * grow as the square of the histogram, with nothing in it but zeros.
 */
static void check_cells(const struct ranking *ranking)
{
	enum { EMPTY_CELLS_MAX = 20000000 };
	uint64_t cells = 0;

	for (size_t start = 0, end; start < ranking->count; start = end) {
		uint32_t event = ranking_line(ranking, start)->event;

		end = ranking_event_end(ranking, event, start);
		do
			cells += end - start;
		while ((event = ranking->events[event].next));
	}
	if (cells > ranking->lines.count + EMPTY_CELLS_MAX)
		pd_fail("--group: the table would have %" PRIu64
			" cells, over 20 million of them empty, "
			"which is the limit; leave out --group, or give --percent-limit or fewer "
			"sort keys",
			cells);
}

static void table_print(struct printer *p, struct ranking *ranking)
{
	const struct graph_options *graph = &p->opt->graph;
	struct callgraphs graphs;

	if (p->opt->distribution && !ranking->latency)
		pd_fail("--distribution: this histogram has none; make it with pdhist --latency");
	if (!p->live)
		check_cells(ranking);
	if (p->live) {
		p->terminal =
		    terminal_of(p->output.fd, p->opt->colour); /* it may have been resized */
		put_text(&p->text, "\033[H\033[J");
	}
	put_losses(p, ranking->hist);
	if (p->live || !wants_graphs(p->opt, ranking->hist)) {
		put_tables(p, ranking, NULL);
		return;
	}
	callgraphs_init(&graphs, ranking,
			graph->order == ORDER_DEFAULT ? ranking->children
						      : graph->order == ORDER_CALLER,
			graph->type == GRAPH_FRACTAL ? 0 : graph->min_percent);
	put_tables(p, ranking, &graphs);
	callgraphs_free(&graphs);
}

static void table_histogram(struct printer *p, const struct pd_hist *h)
{
	struct ranking ranking;

	if (p->opt->annotate.symbol) {
		annotate_print(p, h);
		return;
	}
	ranking_init(&ranking, h, &p->opt->ranking, pd_put_escaped);
	if (ranking.per_sample)
		perf_script_print(p, &ranking);
	else
		table_print(p, &ranking);
	ranking_free(&ranking);
	if (p->opt->threads)
		thread_table_print(p, h);
}

const struct format table_format = {
	.name = "table",
	.for_people = true,
	.escape = pd_put_escaped,
	.histogram = table_histogram,
	.lists = true,
};
