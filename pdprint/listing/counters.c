#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/record/event_name.h"
#include "pdprint/listing/listing.h"
#include "pdprint/model/total.h"
#include "pdprint/output/field_writer.h"

enum { ROUND_FINAL = 1, COUNT_TEXT = 32, COUNT_WIDTH = 18, NAME_WIDTH = 28 };

/* What one event counted in an interval, or in all. */
struct counter_line {
	const char *event, *unit; /* not yet escaped */
	uint64_t time;		  /* at its end, from the start */
	const char *count;	  /* scaled, in units; NULL if the event was never counted */
	char *ratio;		  /* or NULL */
	struct counter_sum raw;
	uint64_t runs;	 /* 0 without pdrecord -r */
	uint64_t spread; /* the standard error of their mean, in billionths of it */
};

static double spread_percent(uint64_t spread)
{
	return (double)spread / 1e7;
}

static void add_count(struct counters *counters, struct pd_reader *in, const struct pd_record *rec)
{
	struct pd_cursor c = pd_body(rec);
	uint64_t id = pd_u64(&c);

	pd_u64(&c); /* the CPU and thread */

	uint64_t value = pd_u64(&c), enabled = pd_u64(&c), running = pd_u64(&c);
	const struct pd_event *event = pd_meta_event_by_id(&in->meta, id);

	if (c.overrun) {
		pd_reader_malformed(in, pd_reader_offset(in, rec), rec);
		return;
	}
	if (!event) {
		pd_reader_damage(in, pd_reader_offset(in, rec),
				 "STAT record for id %" PRIu64 ", which no event has", id);
		return;
	}
	while (counters->events.count <= event->index)
		*PD_PUSH(counters->events) = (struct counter_state){ 0 };

	struct counter_state *state = &counters->events.items[event->index];

	state->round.value += value;
	state->round.enabled += enabled;
	state->round.running += running;
	state->in_round = true;
}

static uint64_t rise(uint64_t before, uint64_t now)
{
	return now > before ? now - before : 0;
}

/* An event that had the PMU for part of the time is taken to have gone on at the same rate. */
static double scaled(const struct counter_sum *sum)
{
	if (sum->running >= sum->enabled)
		return (double)sum->value;
	return sum->running ? (double)sum->value * (double)sum->enabled / (double)sum->running
			    : NAN;
}

static void settle(struct counter_state *state)
{
	state->risen = (struct counter_sum){ rise(state->before.value, state->round.value),
					     rise(state->before.enabled, state->round.enabled),
					     rise(state->before.running, state->round.running) };
	state->count = state->in_round ? scaled(&state->risen) : NAN;
}

static const char *count_text(const struct counter_sum *sum, double scale, char text[COUNT_TEXT])
{
	double count = scaled(sum);
	bool shared = sum->running < sum->enabled;

	if (isnan(count))
		return NULL;
	if (!isfinite(scale) || scale <= 0 || scale > 1e100) /* it comes from the stream */
		scale = 1;
	if (scale == 1 && !shared)
		snprintf(text, COUNT_TEXT, "%" PRIu64, sum->value);
	else if (count * scale >= 1e20)
		snprintf(text, COUNT_TEXT, "%.6e", count * scale);
	else
		snprintf(text, COUNT_TEXT, "%.*f", scale < 1 ? 3 : 0, count * scale);
	return text;
}

static void table_line(struct printer *p, const struct counter_line *line, bool timed)
{
	struct pd_buffer *b = &p->text;
	size_t start = b->size;

	if (timed) {
		put_seconds(b, line->time);
		align_right(b, start, 16, ' ');
		start = b->size;
	}
	put_char(b, ' ');
	put_grouped(b, line->count ? line->count : "<not counted>");
	align_right(b, start, COUNT_WIDTH, ' ');
	put_char(b, ' ');
	start = b->size;
	pd_put_escaped(b, line->unit);
	align_left(b, start, 6);
	put_char(b, ' ');
	start = b->size;
	pd_put_escaped(b, line->event);
	if (line->ratio) {
		align_left(b, start, NAME_WIDTH);
		put_format(b, " # %s", line->ratio);
	}
	if (line->count && line->runs > 1) {
		align_left(b, start, NAME_WIDTH);
		put_format(b, " ( +- %5.2f%% )", spread_percent(line->spread));
	}
	if (line->count && line->raw.running < line->raw.enabled) {
		align_left(b, start, NAME_WIDTH);
		put_format(b, " (scaled from %.2f%% of the time)",
			   percent_of(line->raw.running, line->raw.enabled));
	}
	printer_end_line(p);
}

static void fields_line(struct printer *p, const struct counter_line *line)
{
	/* Without pdrecord -r, the list ends before "runs". */
	const char *const names[] = { "event",	"time",	   "count",   "unit",
				      "raw",	"enabled", "running", line->runs ? "runs" : NULL,
				      "spread", NULL };

	name_columns(p, names);

	struct field_writer c = row_begin(p, names);

	field_text(&c, line->event);
	put_seconds(field(&c), line->time);
	if (line->count)
		put_text(field(&c), line->count);
	else
		field_absent(&c);
	field_text(&c, line->unit);
	put_unsigned(field(&c), line->raw.value);
	put_unsigned(field(&c), line->raw.enabled);
	put_unsigned(field(&c), line->raw.running);
	if (line->runs)
		put_unsigned(field(&c), line->runs);
	if (line->runs > 1 && line->count)
		put_format(field(&c), "%.2f", spread_percent(line->spread));
	else if (line->runs)
		field_absent(&c);
	row_end(&c);
}

static void print_event(struct counters *counters, struct printer *p, const struct pd_meta *meta,
			size_t n)
{
	struct counter_state *state = &counters->events.items[n];
	const struct pd_event *event = meta->events.items[n];
	char *name = pd_event_name(meta, event), text[COUNT_TEXT];
	struct counter_line line = {
		.event = name,
		.unit = event->unit ? event->unit : "",
		.time = counters->times[TIME_ELAPSED],
		.runs = counters->runs,
		.spread = state->spread,
		.ratio = ratio_text(counters, meta, n),
		.raw = state->risen,
	};

	line.count = count_text(&line.raw, event->scale, text);
	if (p->opt->format->dialect)
		fields_line(p, &line);
	else
		table_line(p, &line, counters->intervals);
	*state = (struct counter_state){ .before = state->round, .count = state->count };
	free(line.ratio);
	free(name);
}

/* What perf calls each time in a table, and as an event. */
static const struct {
	const char *label, *event;
} time_names[TIMES] = { { "elapsed", "duration_time" },
			{ "user", "user_time" },
			{ "sys", "system_time" } };

static void table_time(const struct counters *counters, struct printer *p, size_t n)
{
	struct pd_buffer *b = &p->text;
	double percent = spread_percent(counters->time_spreads[n]);
	size_t start = b->size;

	put_seconds(b, counters->times[n]);
	align_right(b, start, COUNT_WIDTH, ' ');
	start = b->size;
	if (counters->runs > 1)
		put_format(b, " +- %.6f", (double)counters->times[n] / 1e9 * percent / 100);
	put_format(b, " seconds %s", time_names[n].label);
	if (counters->runs > 1) {
		align_left(b, start, 8 + NAME_WIDTH); /* past the unit too */
		put_format(b, " ( +- %5.2f%% )", percent);
	}
	printer_end_line(p);
}

static void fields_time(const struct counters *counters, struct printer *p, size_t n)
{
	uint64_t elapsed = counters->times[TIME_ELAPSED];
	char text[COUNT_TEXT];
	struct counter_line line = { .event = time_names[n].event,
				     .unit = "ns",
				     .time = elapsed,
				     .raw = { counters->times[n], elapsed, elapsed },
				     .runs = counters->runs,
				     .spread = counters->time_spreads[n] };

	line.count = count_text(&line.raw, 1, text);
	fields_line(p, &line);
}

static void print_round(struct counters *counters, struct printer *p, const struct pd_meta *meta)
{
	bool table = !p->opt->format->dialect;

	if (table && !counters->seen) {
		put_text(&p->text, counters->intervals ? "#           Time  " : "# ");
		put_format(&p->text, "%*s Unit   Event", COUNT_WIDTH - 2, "Count");
		if (counters->runs > 1)
			put_format(&p->text, " (mean of %" PRIu64 " runs)", counters->runs);
		printer_end_line(p);
	}
	for (size_t n = 0; n < counters->events.count; n++)
		settle(&counters->events.items[n]);
	for (size_t n = 0; n < counters->events.count; n++)
		if (counters->events.items[n].in_round)
			print_event(counters, p, meta, n);
	if (table && !counters->intervals) {
		printer_end_line(p);
		for (size_t n = 0; n < (counters->has_cpu_times ? TIMES : 1); n++)
			table_time(counters, p, n);
	}
	for (size_t n = 0; !table && counters->runs && n < TIMES; n++)
		fields_time(counters, p, n);
	counters->seen = true;
}

/* What pdrecord puts after perf's fields of a final round. */
static void take_extension(struct counters *counters, struct pd_cursor *c)
{
	counters->has_cpu_times = c->pos < c->end;
	for (size_t n = TIME_USER; counters->has_cpu_times && n < TIMES; n++)
		counters->times[n] = pd_u64(c);
	counters->runs = c->pos < c->end ? pd_u64(c) : 0;
	for (size_t n = 0; counters->runs && n < TIMES; n++)
		counters->time_spreads[n] = pd_u64(c);
	for (size_t n = 0; counters->runs && n < counters->events.count; n++)
		counters->events.items[n].spread = pd_u64(c);
}

static void end_round(struct counters *counters, struct printer *p, struct pd_reader *in,
		      const struct pd_record *rec)
{
	const struct options *opt = p->opt;
	struct pd_cursor c = pd_body(rec);
	uint64_t kind = pd_u64(&c), time = pd_u64(&c);

	if (kind == ROUND_FINAL)
		take_extension(counters, &c);
	if (c.overrun) {
		pd_reader_malformed(in, pd_reader_offset(in, rec), rec);
		return;
	}
	if (!opt->format->lists || opt->table_flag || opt->graph.asked || opt->baseline)
		pd_fail("%s: these are counts, not a histogram; print them with no flags but "
			"--format table, tsv, csv or json",
			in->name);
	/* Perf repeats the last interval as final. */
	if (kind == ROUND_FINAL && counters->intervals) {
		for (size_t n = 0; n < counters->events.count; n++)
			counters->events.items[n].in_round = false;
		return;
	}
	counters->intervals = kind != ROUND_FINAL;
	counters->length = rise(counters->times[TIME_ELAPSED], time);
	counters->times[TIME_ELAPSED] = time;
	print_round(counters, p, &in->meta);
}

void counters_take(struct counters *counters, struct printer *p, struct pd_reader *in,
		   const struct pd_record *rec)
{
	if (rec->type == PD_RECORD_STAT)
		add_count(counters, in, rec);
	else
		end_round(counters, p, in, rec);
}

void counters_finish(struct counters *counters, struct pd_reader *in)
{
	size_t left = 0;

	for (size_t n = 0; n < counters->events.count; n++)
		left += counters->events.items[n].in_round;
	if (left && !counters->intervals) /* after intervals, perf always leaves one open */
		pd_warn("%s: the last round of counts has no end, and is left out", in->name);
	free(counters->events.items);
}
