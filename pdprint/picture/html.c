/* A report as one page that needs no network.  page.js has the type of its data, Profile. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/date.h"
#include "pdprint/diff/comparison.h"
#include "pdprint/header/header.h"
#include "pdprint/model/runtimes.h"
#include "pdprint/picture/flame.h"
#include "pdprint/picture/markup.h"
#include "pdprint/picture/picture.h"
#include "pdprint/web/assets.h"

/* The input or the baseline. */
struct report {
	struct pd_hist hist; /* borrowed, with the flags and keys that the table needs */
	struct ranking ranking;
	const struct stack_names *labels;
	const struct detail *detail; /* or NULL */
};

struct page {
	struct printer *printer;
	struct pd_buffer *out, scratch;
	struct report input, baseline;
	struct labels labels;
	struct detail detail;
	struct pd_hist cells; /* only its strings are used: the distinct texts of the table */
	struct pd_hist names; /* likewise: what the rows of the two sides are matched by */
};

static void report_init(struct report *report, const struct pd_hist *h, const struct options *opt)
{
	struct ranking_options options = opt->ranking;
	/* The script can split the rows again by command, but not by the other two keys. */
	bool merges_threads =
	    opt->merge_threads ||
	    (h->nr_keys > 1 && !pd_hist_has_key(h, PD_KEY_PID) && !pd_hist_has_key(h, PD_KEY_TGID));

	report->hist = *h;
	report->hist.flags &= ~(uint32_t)PD_HIST_SAMPLES;
	if (merges_threads)
		keys_merge_threads(&report->hist);
	/* Where there are stacks, a caller with no samples of its own has a row too. */
	if (h->flags & PD_HIST_STACKS)
		report->hist.flags |= PD_HIST_CHILDREN;
	options.group = false;	   /* the selector has every event */
	options.self_time = true;  /* as in the packed rows */
	options.percent_limit = 0; /* the script applies it to what is chosen */
	ranking_init(&report->ranking, &report->hist, &options, pd_put_escaped);
}

static void put_fact(void *context, const char *name, const char *value)
{
	struct page *page = context;

	put_comma(page->out);
	put_char(page->out, '[');
	put_raw_string(page->out, name);
	put_raw_string(page->out, value);
	put_char(page->out, ']');
}

static void put_facts(struct page *page)
{
	const struct pd_meta *meta = page->printer->meta;
	struct feature_sink sink = { meta, false, put_fact, page };

	put_text(page->out, ",\"facts\":[");
	if (page->input.hist.flags & PD_HIST_HOSTS)
		put_fact(page, "hosts", "several were merged; what follows describes one of them");
	if (page->input.hist.epoch && page->input.hist.start) {
		char text[PD_DATE_TEXT];

		put_fact(page, "from",
			 pd_date_text(page->input.hist.epoch + page->input.hist.start, text));
		put_fact(page, "to",
			 pd_date_text(page->input.hist.epoch + page->input.hist.end, text));
	}
	for (enum pd_loss loss = 0; loss < PD_LOSSES; loss++) {
		char *text = pd_loss_text(&page->input.hist.losses, loss);

		if (text)
			put_fact(page, "missing", text);
		free(text);
	}
	for (uint32_t id = 0; id < PD_FEATURES; id++)
		if (meta->features[id].present &&
		    !feature_describe(&sink, id, pd_feature(meta, id)))
			put_fact(page, "warning", "a part of the header is malformed");
	put_char(page->out, ']');
}

static void put_columns(struct page *page)
{
	put_text(page->out, ",\"columns\":[");
	for (uint32_t column = 0; column < page->input.hist.nr_keys; column++) {
		enum pd_key key = page->input.hist.keys[column];

		put_comma(page->out);
		put_format(page->out, "{\"heading\":\"%s\",\"numeric\":%s}", pd_keys[key].heading,
			   key_aligns_right(key) ? "true" : "false");
	}
	put_char(page->out, ']');
}

static void put_row(struct page *page, struct report *report, const struct line *line)
{
	const struct pd_hist *h = &report->hist;
	bool is_function =
	    pd_hist_has_key(h, PD_KEY_SYMBOL) || pd_hist_has_key(h, PD_KEY_SYMBOL_TO);

	/* labels_put() lists them all, so a function's index is its number. */
	put_item(page->out, is_function ? 1 + report->labels->frames[line->frame] / 2 : 0);
	for (uint32_t column = 0; column < h->nr_keys; column++) {
		page->scratch.size = 0;
		ranking_put_key(&report->ranking, line, column, &page->scratch);
		put_item(page->out, pd_hist_string(&page->cells, text_end(&page->scratch)));
	}
}

/* The event's lines are those from start to end. */
static void put_event(struct page *page, struct report *report, uint32_t event, size_t start,
		      size_t end)
{
	const struct pd_hist *h = &report->hist;
	const struct pd_hist_event *about = &h->events.items[event];
	struct pd_buffer *out = page->out;

	put_comma(out);
	put_text(out, "{\"name\":");
	put_raw_string(out, pd_hist_text(h, about->name));
	put_text(out, ",\"unit\":");
	put_raw_string(out, pd_hist_text(h, about->unit));
	put_format(out, ",\"whole\":%" PRIu64 ",\"timed\":%s",
		   ranking_whole(&report->ranking, event),
		   about->timing != PD_TIMING_NONE ? "true" : "false");
	packed_rows_put(&report->ranking, start, end, event, report->labels, report->detail, out);
	put_text(out, ",\"rows\":[");
	for (size_t position = start; position < end; position++)
		put_row(page, report, ranking_line(&report->ranking, position));
	put_text(out, "],\"names\":[");
	for (size_t position = start; page->printer->baseline && position < end; position++)
		put_item(out,
			 comparison_name(&report->ranking, ranking_line(&report->ranking, position),
					 &page->names, &page->scratch));
	put_text(out, "]}");
}

static void put_events(struct page *page, struct report *report, const char *field)
{
	size_t start = 0;

	put_format(page->out, ",\"%s\":[", field);
	for (uint32_t event = 0; event < report->hist.events.count; event++) {
		size_t end = ranking_event_end(&report->ranking, event, start);

		if (end > start || !total_is_empty(report->hist.events.items[event].kept))
			put_event(page, report, event, start, end);
		start = end;
	}
	put_char(page->out, ']');
}

/* The same events with no native frames, if there are a runtime's. */
static void put_runtime_only(struct page *page, const struct report *whole, const char *field)
{
	struct report report = { .labels = whole->labels, .detail = whole->detail };
	struct pd_hist view;

	if (!runtime_only_init(&view, &whole->hist))
		return;
	report_init(&report, &view, page->printer->opt);
	put_events(page, &report, field);
	ranking_free(&report.ranking);
	runtime_only_free(&view);
}

/* Which figures of a distribution are shown, and how its buckets are numbered. */
static void put_latencies(struct pd_buffer *out)
{
	put_format(out, ",\"bucketBits\":%d,\"latencies\":[", PD_BUCKET_BITS);
	for (size_t n = 0; n < LATENCIES; n++) {
		put_comma(out);
		put_format(out, "[\"%s\",%u]", latencies[n].heading, latencies[n].percent);
	}
	put_char(out, ']');
}

static void put_cells(struct page *page)
{
	put_text(page->out, ",\"cells\":[");
	for (uint32_t n = 0; n < page->cells.strings.count; n++)
		put_quoted(page->out, pd_hist_text(&page->cells, n));
	put_char(page->out, ']');
}

static void put_data(struct page *page, const struct pd_hist *h)
{
	const struct options *opt = page->printer->opt;

	put_format(page->out,
		   "{\"inverted\":%s,\"stacks\":%s,\"children\":%s,\"limit\":%g,\"lost\":",
		   opt->inverted ? "true" : "false", h->flags & PD_HIST_STACKS ? "true" : "false",
		   h->flags & PD_HIST_CHILDREN ? "true" : "false", opt->ranking.percent_limit);
	put_unsigned(page->out, h->losses.amounts[PD_LOSS_LOST]);
	put_format(page->out, ",\"missing\":%.0f", pd_losses_missing(&h->losses));
	put_format(page->out, ",\"incomplete\":%s,\"filters\":",
		   h->flags & PD_HIST_INCOMPLETE ? "true" : "false");
	put_raw_string(page->out, pd_hist_text(h, h->filters));
	if (h->epoch && h->start)
		put_format(page->out, ",\"date\":%.3f", (double)(h->epoch + h->start) / 1e6);
	if (runtime_name(h))
		put_format(page->out, ",\"runtime\":\"%s\"", runtime_name(h));
	put_latencies(page->out);
	put_facts(page);
	put_columns(page);
	for (size_t i = 0; i < page->labels.all.count; i++)
		page->labels.all.items[i].listed = true;
	put_text(page->out, ",\"functions\":");
	labels_put(&page->labels, page->out);
	put_events(page, &page->input, "events");
	put_runtime_only(page, &page->input, "runtimeOnly");
	if (page->printer->baseline) {
		put_events(page, &page->baseline, "baseline");
		put_runtime_only(page, &page->baseline, "runtimeOnlyBaseline");
	}
	if (page->input.detail) {
		put_text(page->out, ",\"detail\":");
		detail_put(&page->detail, page->input.labels, &page->cells, page->out);
	}
	put_cells(page);
	put_char(page->out, '}');
}

static void add_baseline(struct page *page, const struct pd_hist *h, const struct pd_hist *old)
{
	struct pd_hist regrouped = comparison_regroup(old, h);

	if ((h->flags ^ old->flags) & PD_HIST_STACKS)
		pd_fail("--diff: the page needs stacks on both sides or on neither; "
			"use pdhist --no-stacks");
	report_init(&page->baseline, &regrouped, page->printer->opt);
}

static void html_histogram(struct printer *p, const struct pd_hist *h)
{
	struct page page = { .printer = p, .out = &p->text };

	labels_init(&page.labels, h, p->baseline);
	page.input.labels = &page.labels.input;
	page.baseline.labels = &page.labels.baseline;
	report_init(&page.input, h, p->opt);
	if (p->baseline)
		add_baseline(&page, h, p->baseline);
	if (h->flags & PD_HIST_DETAIL) {
		detail_init(&page.detail, h);
		page.input.detail = &page.detail;
	}
	pd_hist_init(&page.cells);
	pd_hist_init(&page.names);
	put_format(page.out,
		   "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		   "<style>\n%s%s</style>\n%s<script id=\"data\" type=\"application/json\">",
		   flame_css, page_css, page_html);
	put_data(&page, h);
	put_text(page.out, "</script>\n");
	source_embed(p, h);
	put_text(page.out, "<script>\n");
	flame_put_script(page.out, page_js);
	put_text(page.out, "</script>\n</html>");
	printer_end_line(p);
	pd_hist_free(&page.cells);
	pd_hist_free(&page.names);
	labels_free(&page.labels);
	detail_free(&page.detail);
	ranking_free(&page.input.ranking);
	if (p->baseline)
		ranking_free(&page.baseline.ranking);
	free(page.scratch.data);
}

const struct format html_format = {
	.name = "html",
	.for_people = true,
	.single = true,
	.picture = true,
	.takes_detail = true,
	.suffixes = { ".html", ".htm" },
	.histogram = html_histogram,
};
