/* Prints --diff, as a table or as fields. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "pdprint/diff/diff.h"
#include "pdprint/output/field_writer.h"

enum { WIDTH_MAX = 40, SHARE_FIELDS = 5, AMOUNTS = 4, LABEL_WIDTH = 19, TIME_WIDTH = 10 };

/* The columns of -n and --show-total-period; each pair is in the order of the sides. */
static const struct amount {
	const char *name, *heading;
	bool period;
} amounts[AMOUNTS] = {
	{ "samples_before", "Samples before", false },
	{ "samples_after", "Samples after", false },
	{ "period_before", "Period before", true },
	{ "period_after", "Period after", true },
};

static bool is_asked(const struct printer *p, size_t amount)
{
	return amounts[amount].period ? p->opt->show_period : p->opt->show_samples;
}

/* The mean of the runs, since the sides need not have equally many. */
static uint64_t amount_of(const struct runs runs[2], const struct change *change, size_t amount)
{
	size_t side = amount % 2, count = runs[side].each.count;
	uint64_t sum = (amounts[amount].period ? change->weights : change->hits)[side];

	return sum / count + (sum % count * 2 >= count);
}

/* Append the next of a change's keys, and return where the one after it begins. */
static const char *put_key(struct pd_buffer *b, const char *keys)
{
	size_t length = strcspn(keys, "\t");

	pd_put(b, keys, length);
	return keys + length + (keys[length] != 0);
}

static bool is_listed(const struct printer *p, const struct change *change)
{
	return change->shares[BEFORE] >= p->opt->ranking.percent_limit ||
	       change->shares[AFTER] >= p->opt->ranking.percent_limit;
}

/* The change in points, or 0 if it would be printed as -0.00. */
static double shown_points(const struct change *change)
{
	double points = change_points(change);

	return points > -0.005 && points < 0.005 ? 0 : points;
}

static void put_fields(struct printer *p, const struct runs runs[2], const struct comparison *c)
{
	const struct pd_hist *h = &runs[AFTER].sum;
	const char *names[SHARE_FIELDS + AMOUNTS + 2 * LATENCIES + PD_KEYS + 1] = {
		"event", "before", "after", "change", "significant"
	};
	size_t count = SHARE_FIELDS;

	for (size_t n = 0; n < AMOUNTS; n++)
		if (is_asked(p, n))
			names[count++] = amounts[n].name;
	for (size_t n = 0; c->latency && n < 2 * (size_t)LATENCIES; n++)
		names[count++] = latencies[n / 2].sides[n % 2];
	for (size_t n = 0; n < h->nr_keys; n++)
		names[count++] = pd_keys[h->keys[n]].name;
	name_columns(p, names);
	for (size_t n = 0; n < c->changes.count; n++) {
		const struct change *change = &c->changes.items[n];
		const char *keys = pd_hist_text(&c->names, change->name);
		struct field_writer row = row_begin(p, names);

		if (!is_listed(p, change))
			continue;
		field_text(&row, event_name(h, change->event));
		put_format(field(&row), "%.2f", change->shares[BEFORE]);
		put_format(field(&row), "%.2f", change->shares[AFTER]);
		put_format(field(&row), "%.2f", shown_points(change));
		put_unsigned(field(&row), change->significant);
		for (size_t amount = 0; amount < AMOUNTS; amount++)
			if (is_asked(p, amount))
				put_unsigned(field(&row), amount_of(runs, change, amount));
		for (unsigned at = 0; c->latency && at < 2 * LATENCIES; at++)
			field_latency(&row,
				      change->distributions ? &change->distributions[at % 2] : NULL,
				      at / 2);
		for (size_t column = 0; column < h->nr_keys; column++) {
			keys = put_key(field(&row), keys);
			if (!key_is_number(h->keys[column]))
				quote(&row);
		}
		row_end(&row);
	}
}

static void measure(struct printer *p, const struct pd_hist *h, const struct comparison *c,
		    size_t widths[PD_KEYS])
{
	size_t start = p->text.size;

	for (size_t column = 0; column < h->nr_keys; column++)
		widths[column] = strlen(pd_keys[h->keys[column]].heading);
	for (size_t n = 0; n < c->changes.count; n++) {
		const char *keys = pd_hist_text(&c->names, c->changes.items[n].name);

		for (size_t column = 0; column < h->nr_keys && is_listed(p, &c->changes.items[n]);
		     column++) {
			keys = put_key(&p->text, keys);

			size_t width = text_width(&p->text, start);

			widths[column] =
			    width > widths[column] && width <= WIDTH_MAX ? width : widths[column];
			p->text.size = start;
		}
	}
}

/* With keys NULL, their headings. */
static void put_cells(struct printer *p, const struct pd_hist *h, const size_t widths[PD_KEYS],
		      const char *keys, size_t line)
{
	for (size_t column = 0; column < h->nr_keys; column++) {
		put_text(&p->text, "  ");

		size_t start = p->text.size;

		if (keys)
			keys = put_key(&p->text, keys);
		else
			put_text(&p->text, pd_keys[h->keys[column]].heading);
		if (column + 1 < h->nr_keys)
			align_left(&p->text, start, widths[column]);
	}
	if (p->terminal.width > 3)
		text_cut(&p->text, line, p->terminal.width, "...");
}

/* With change NULL, their headings. */
static void put_amounts(struct printer *p, const struct runs runs[2], const struct change *change)
{
	for (size_t n = 0; n < AMOUNTS; n++) {
		if (is_asked(p, n) && change)
			put_format(&p->text, " %14" PRIu64, amount_of(runs, change, n));
		else if (is_asked(p, n))
			put_format(&p->text, " %14s", amounts[n].heading);
	}
}

/* Beneath a row: a line for each side that has durations, and one for their change. */
static void put_latencies(struct printer *p, const struct pd_distribution sides[2])
{
	struct pd_buffer *b = &p->text;

	for (int side = BEFORE; side <= AFTER; side++) {
		if (!sides[side].count)
			continue;
		put_format(b, "%*s", LABEL_WIDTH, side == BEFORE ? "before" : "after");
		for (enum latency n = 0; n < LATENCIES; n++) {
			size_t start = b->size;

			put_duration(b, latency_of(&sides[side], n));
			align_right(b, start, TIME_WIDTH, ' ');
		}
		printer_end_line(p);
	}
	if (!sides[BEFORE].count || !sides[AFTER].count)
		return;
	put_format(b, "%*s", LABEL_WIDTH, "change");
	for (enum latency n = 0; n < LATENCIES; n++) {
		uint64_t before = latency_of(&sides[BEFORE], n);

		if (before)
			put_format(b, " %+*.0f%%", TIME_WIDTH - 2,
				   percent_of(latency_of(&sides[AFTER], n), before) - 100);
		else
			put_format(b, "%*s", TIME_WIDTH, "-");
	}
	printer_end_line(p);
}

static void put_latency_headings(struct pd_buffer *b)
{
	put_format(b, "\n%-*s", LABEL_WIDTH, "#");
	for (enum latency n = 0; n < LATENCIES; n++)
		put_format(b, "%*s", TIME_WIDTH, latencies[n].heading);
}

static void put_total(struct pd_buffer *b, const char *label, const struct estimate *t,
		      enum pd_timing timing)
{
	put_text(b, label);
	put_amount(b, t->period, timing);
	if (t->runs == 1)
		return;
	put_text(b, " (mean of ");
	if (t->kept < t->runs)
		put_format(b, "the fastest %zu of ", t->kept);
	put_format(b, "%zu runs, which vary by %.1f%%)", t->runs, 100 * t->spread);
}

static void put_filters(struct pd_buffer *b, const char *label, const struct pd_hist *h)
{
	if (!h->filters)
		return;
	put_text(b, label);
	pd_put_escaped(b, pd_hist_text(h, h->filters));
	put_char(b, '\n');
}

static void put_totals(struct pd_buffer *b, const struct estimate totals[2], enum pd_timing timing)
{
	put_total(b, "# Total before: ", &totals[BEFORE], timing);
	put_total(b, "\n# Total after:  ", &totals[AFTER], timing);
	if (totals[BEFORE].period > 0)
		put_format(b, ", %+.1f%%", estimate_growth(&totals[BEFORE], &totals[AFTER]));
	put_text(b, "\n#\n");
}

/* A row of the table.  For an event that is time, it has its part of each side's total. */
struct table_row {
	const struct change *change;
	double times[2];
	bool is_significant;
};

static double time_change(const struct table_row *row)
{
	return row->times[AFTER] - row->times[BEFORE];
}

static int compare_time_changes(const void *left, const void *right)
{
	const struct table_row *a = left, *b = right;
	double x = fabs(time_change(a)), y = fabs(time_change(b));

	return x != y ? PD_COMPARE(y, x) : PD_COMPARE(a->change, b->change);
}

/* A row's number of samples varies as a Poisson count does, and each stands for the mean period. */
static void add_times(struct table_row *row, const struct estimate totals[2])
{
	double variance = 0;

	for (int side = BEFORE; side <= AFTER; side++) {
		row->times[side] = row->change->shares[side] / 100 * totals[side].period;
		if (row->change->samples[side])
			variance += row->times[side] * totals[side].period /
				    (double)row->change->samples[side];
	}
	row->is_significant =
	    row->change->is_counted && fabs(time_change(row)) > STANDARD_ERRORS * sqrt(variance);
}

static void put_time(struct pd_buffer *b, const char *sign, double time)
{
	size_t start = b->size;

	put_text(b, sign);
	put_duration(b, (uint64_t)fabs(time));
	align_right(b, start, TIME_WIDTH, ' ');
}

static void put_row(struct printer *p, const struct runs runs[2], const struct comparison *c,
		    const size_t widths[PD_KEYS], const struct table_row *row)
{
	const struct change *change = row->change;
	struct pd_buffer *b = &p->text;
	bool is_time = runs[AFTER].sum.events.items[change->event].timing;
	double growth = is_time ? time_change(row) : change_points(change);
	size_t start = b->size;

	if (is_time) {
		put_time(b, growth <= -1 ? "-" : "+", growth);
		put_text(b, row->is_significant ? " *" : "  ");
		put_time(b, "", row->times[BEFORE]);
		put_time(b, "", row->times[AFTER]);
		put_char(b, ' ');
	}
	put_format(b, "%8.2f%%  %7.2f%%  %+8.2f %c", change->shares[BEFORE], change->shares[AFTER],
		   shown_points(change), row->is_significant && !is_time ? '*' : ' ');
	put_amounts(p, runs, change);
	put_cells(p, &runs[AFTER].sum, widths, pd_hist_text(&c->names, change->name), start);
	if (row->is_significant)
		printer_colour(p, start, growth > 0 ? HEAT_HOT : HEAT_WARM);
	printer_end_line(p);
	if (change->distributions)
		put_latencies(p, change->distributions);
}

/* The table of one event, whose changes these are. */
static void put_event(struct printer *p, const struct runs runs[2], const struct comparison *c,
		      const size_t widths[PD_KEYS], const struct change *changes, size_t count)
{
	const struct pd_hist *h = &runs[AFTER].sum;
	const struct estimate totals[2] = { estimate_of(&runs[BEFORE],
							c->baseline_events[changes->event]),
					    estimate_of(&runs[AFTER], changes->event) };
	enum pd_timing timing = h->events.items[changes->event].timing;
	struct table_row *rows = pd_alloc(count, sizeof(*rows));
	struct pd_buffer *b = &p->text;

	put_text(b, "# Event '");
	pd_put_escaped(b, event_name(h, changes->event));
	put_text(b, changes->is_counted
			? "'; a * marks a change that sampling noise does not explain\n"
			: "'; the number of samples is unknown, and so is the noise\n");
	put_filters(b, "# Filters before: ", &runs[BEFORE].sum);
	put_filters(b, "# Filters after:  ", h);
	put_totals(b, totals, timing);

	size_t start = b->size;

	put_text(b, timing ? "#   Change      Before     After     Share    Share    Points  "
			   : "#  Before     After    Change  ");
	put_amounts(p, runs, NULL);
	put_cells(p, h, widths, NULL, start);
	if (c->latency && pd_has_durations(timing))
		put_latency_headings(b);
	put_text(b, "\n#\n");
	for (size_t n = 0; n < count; n++) {
		rows[n] =
		    (struct table_row){ &changes[n], .is_significant = changes[n].significant };
		if (timing)
			add_times(&rows[n], totals);
	}
	qsort(rows, count, sizeof(*rows), compare_time_changes);
	for (size_t n = 0; n < count; n++)
		if (is_listed(p, rows[n].change))
			put_row(p, runs, c, widths, &rows[n]);
	free(rows);
}

static void put_table(struct printer *p, const struct runs runs[2], const struct comparison *c)
{
	const struct change *all = c->changes.items;
	size_t widths[PD_KEYS] = { 0 };

	measure(p, &runs[AFTER].sum, c, widths);
	for (size_t start = 0, end = 0; start < c->changes.count; start = end) {
		while (end < c->changes.count && all[end].event == all[start].event)
			end++;
		put_text(&p->text, start ? "\n" : "");
		put_event(p, runs, c, widths, all + start, end - start);
	}
}

/* --fail-above says so itself. */
static void warn_of_mismatch(const struct printer *p, const struct comparison *c)
{
	if (!p->opt->gate_above && c->mismatch)
		pd_warn("--diff: %s", c->mismatch);
}

void diff_check_names(const struct printer *p, const struct runs runs[2])
{
	struct comparison c;

	comparison_init(&c, p->baseline, &runs[AFTER].sum, &p->opt->ranking, pd_put_escaped);
	warn_of_mismatch(p, &c);
	comparison_free(&c);
}

void diff_print(struct printer *p, const struct runs runs[2])
{
	const struct pd_hist *h = &runs[AFTER].sum;
	struct comparison c;

	comparison_init(&c, p->baseline, h, &p->opt->ranking, p->opt->format->escape);
	for (size_t n = 0; n < c.unpaired.count; n++)
		pd_warn("--diff: %s has no samples of %s, which is left out",
			side_name(c.unpaired.items[n].lacking),
			pd_hist_text(&c.names, c.unpaired.items[n].name));
	warn_of_mismatch(p, &c);
	if ((p->baseline->flags ^ h->flags) & PD_HIST_LATENCY)
		pd_warn("--diff: %s was made without pdhist --latency, so only shares are compared",
			side_name(h->flags & PD_HIST_LATENCY ? BEFORE : AFTER));
	if (p->opt->format->dialect)
		put_fields(p, runs, &c);
	else
		put_table(p, runs, &c);
	comparison_free(&c);
}
