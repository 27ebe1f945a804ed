/* A report as one page that needs no network.  page.js has the type of its data, Profile. */
#include <stdlib.h>

#include "pdprint/format/format.h"
#include "pdprint/header/features.h"
#include "pdprint/picture/assets.h"
#include "pdprint/picture/flame.h"
#include "pdprint/picture/markup.h"

struct page {
	struct printer *printer;
	struct pd_buffer *out, scratch;
	struct pd_hist hist; /* the input, with the flags that the table wants; a loan */
	struct ranking ranking;
	struct labels labels;
	struct pd_hist cells; /* only its strings are used: the distinct texts of the table */
};

/* Where there are stacks, a caller with no samples of its own has a row too. */
static struct pd_hist as_table(const struct pd_hist *h)
{
	struct pd_hist table = *h;

	if (h->flags & PD_HIST_STACKS)
		table.flags |= PD_HIST_CHILDREN;
	return table;
}

static void put_fact(void *context, const char *name, const char *value)
{
	struct page *page = context;

	put_comma(page->out);
	put_char(page->out, '[');
	put_quoted(page->out, printable(&page->scratch, name));
	put_char(page->out, ',');
	put_quoted(page->out, printable(&page->scratch, value));
	put_char(page->out, ']');
}

static void put_facts(struct page *page)
{
	const struct pd_meta *meta = page->printer->meta;
	struct describer describer = { meta, false, put_fact, page };

	put_text(page->out, ",\"facts\":[");
	if (page->hist.flags & PD_HIST_HOSTS)
		put_fact(page, "hosts", "several were merged; what follows describes one of them");
	for (uint32_t id = 0; id < PD_FEATURES; id++)
		if (meta->features[id].present &&
		    !feature_describe(&describer, id, pd_feature(meta, id)))
			put_fact(page, "warning", "a part of the header is malformed");
	put_char(page->out, ']');
}

static void put_columns(struct page *page)
{
	put_text(page->out, ",\"columns\":[");
	for (uint32_t column = 0; column < page->ranking.nr_keys; column++) {
		enum pd_key key = page->ranking.keys[column];

		put_comma(page->out);
		put_format(page->out, "{\"heading\":\"%s\",\"numeric\":%s}", pd_keys[key].heading,
			   key_aligns_right(key) ? "true" : "false");
	}
	put_char(page->out, ']');
}

static void put_row(struct page *page, const struct line *line)
{
	const struct pd_hist *h = &page->hist;
	bool is_function =
	    pd_hist_has_key(h, PD_KEY_SYMBOL) || pd_hist_has_key(h, PD_KEY_SYMBOL_TO);

	/* labels_put() lists them all, so a function's index is its number. */
	put_item(page->out, is_function ? 1 + page->labels.input.frames[line->frame] / 2 : 0);
	put_item(page->out, line->self.samples);
	put_item(page->out, line->self.period);
	put_item(page->out, ranking_weight(&page->ranking, line));
	for (uint32_t column = 0; column < page->ranking.nr_keys; column++) {
		page->scratch.size = 0;
		ranking_put_key(&page->ranking, line, column, &page->scratch);
		put_char(&page->scratch, '\0');
		put_item(page->out, pd_hist_string(&page->cells, (const char *)page->scratch.data));
	}
}

/* Its lines are those from start to end. */
static void put_event(struct page *page, uint32_t event, size_t start, size_t end)
{
	const struct pd_hist *h = &page->hist;
	const struct pd_hist_event *about = &h->events.items[event];
	struct pd_buffer *out = page->out;
	bool *chosen = pd_alloc(h->events.count, sizeof(*chosen));
	struct flame flame;

	chosen[event] = true;
	flame_init(&flame, h, &page->labels.input, chosen, false);
	put_comma(out);
	put_text(out, "{\"name\":");
	put_quoted(out, printable(&page->scratch, pd_hist_text(h, about->name)));
	put_text(out, ",\"unit\":");
	put_quoted(out, printable(&page->scratch, pd_hist_text(h, about->unit)));
	put_text(out, ",\"whole\":");
	put_unsigned(out, ranking_whole(&page->ranking, event));
	put_text(out, ",\"tree\":");
	flame_put(&flame, &page->labels, 0, out);
	put_text(out, ",\"rows\":[");
	for (size_t place = start; place < end; place++)
		put_row(page, ranking_line(&page->ranking, place));
	put_text(out, "]}");
	flame_free(&flame);
	free(chosen);
}

static void put_events(struct page *page)
{
	size_t start = 0;

	put_text(page->out, ",\"events\":[");
	for (uint32_t event = 0; event < page->hist.events.count; event++) {
		size_t end = ranking_event_end(&page->ranking, event, start);

		if (end > start || page->hist.events.items[event].kept.samples)
			put_event(page, event, start, end);
		start = end;
	}
	put_text(page->out, "],\"cells\":[");
	for (uint32_t n = 0; n < page->cells.strings.count; n++) {
		put_comma(page->out);
		put_quoted(page->out, pd_hist_text(&page->cells, n));
	}
	put_char(page->out, ']');
}

static void put_data(struct page *page, const struct pd_hist *h)
{
	const struct options *opt = page->printer->opt;

	put_format(page->out,
		   "{\"inverted\":%s,\"stacks\":%s,\"children\":%s,\"limit\":%g,\"lost\":",
		   opt->inverted ? "true" : "false", h->flags & PD_HIST_STACKS ? "true" : "false",
		   h->flags & PD_HIST_CHILDREN ? "true" : "false", opt->ranking.percent_limit);
	put_unsigned(page->out, h->lost);
	put_format(page->out, ",\"incomplete\":%s",
		   h->flags & PD_HIST_INCOMPLETE ? "true" : "false");
	put_facts(page);
	put_columns(page);
	for (size_t i = 0; i < page->labels.all.count; i++)
		page->labels.all.items[i].listed = true;
	put_text(page->out, ",\"functions\":");
	labels_put(&page->labels, page->out);
	put_events(page);
	put_char(page->out, '}');
}

static void html_histogram(struct printer *p, const struct pd_hist *h)
{
	struct page page = { .printer = p, .out = &p->text, .hist = as_table(h) };
	struct ranking_options options = p->opt->ranking;

	options.group = false; /* the selector has every event */
	ranking_init(&page.ranking, &page.hist, &options, pd_put_escaped);
	labels_init(&page.labels, h, NULL);
	pd_hist_init(&page.cells);
	put_format(page.out,
		   "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		   "<style>\n%s%s</style>\n%s<script id=\"data\" type=\"application/json\">",
		   flame_css, page_css, page_html);
	put_data(&page, h);
	put_format(page.out, "</script>\n<script>\n%s%s%s%s%s</script>\n</html>", calls_js, flame_js,
		   search_js, table_js, page_js);
	printer_end_line(p);
	pd_hist_free(&page.cells);
	labels_free(&page.labels);
	ranking_free(&page.ranking);
	free(page.scratch.data);
}

const struct format html_format = {
	.name = "html",
	.for_people = true,
	.one_table = true,
	.single = true,
	.picture = true,
	.takes_detail = true,
	.suffix = ".html",
	.escape = pd_put_escaped,
	.histogram = html_histogram,
};
