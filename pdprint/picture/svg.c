/*
 * A flame graph as one SVG.  The boxes are drawn here, for viewers that run no scripts; where
 * scripts run, flame.js draws them again from a tree that also has frames too narrow to see.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "pdprint/model/runtimes.h"
#include "pdprint/picture/flame.h"
#include "pdprint/picture/markup.h"
#include "pdprint/picture/picture.h"
#include "pdprint/web/assets.h"

enum { WIDTH = 1200, TOP = 76, LINE = 19 }; /* pixels; a comparison has one more line on top */

struct picture {
	struct printer *printer;
	struct pd_buffer *out, scratch;
	struct labels labels;
	struct flame flame, baseline;
	struct flame runtime_only;   /* its totals are NULL if there are no runtime frames */
	const char *runtime;	     /* from runtime_name() */
	struct growth_side sides[2]; /* the baseline and the input */
	bool timed;		     /* the period is nanoseconds */
	const char *unit; /* NULL unless periods are shown in it, or in place of unknown samples */
	uint64_t drawn;	  /* the least period of a box */
	uint32_t rows, top;
	uint64_t *waited; /* by node: the part of its period that was spent waiting */

	uint64_t *before; /* by node: its period in the baseline; NULL if there is none */
	uint64_t gone;
	double scale; /* the change, in points, that has the deepest colour */
};

static double change_of(const struct picture *pic, uint32_t node)
{
	return percent_of(pic->flame.totals[node].period, pic->flame.whole) -
	       percent_of(pic->before[node], pic->baseline.whole);
}

static void compare(struct picture *pic, const struct pd_hist *h, const bool *ours,
		    const bool *chosen)
{
	struct printer *p = pic->printer;
	const struct pd_hist *old = p->baseline;

	if ((h->flags ^ old->flags) & PD_HIST_STACKS)
		pd_fail(
		    "--diff: only %s has stacks; record both with -g, or use pdhist --no-stacks",
		    h->flags & PD_HIST_STACKS ? "the input" : "the baseline");
	flame_init(&pic->baseline, old, &pic->labels.baseline, chosen, p->opt);
	if (p->choice.name && total_is_empty(pic->baseline.totals[0]))
		pd_fail("--diff: the baseline has no samples of %s; choose an event with pdhist -e",
			p->choice.name);
	pic->before = flame_match(&pic->flame, &pic->baseline, &pic->gone);
	pic->scale = LEAST_SCALE;
	for (uint32_t n = 0; n < pic->flame.tree.nodes.count; n++)
		pic->scale = MAX(pic->scale, fabs(change_of(pic, n)));
	pic->top += LINE;
	pic->sides[0] =
	    (struct growth_side){ old, &pic->labels.baseline, chosen, pic->baseline.whole };
	pic->sides[1] = (struct growth_side){ h, &pic->labels.input, ours, pic->flame.whole };
}

static uint32_t depth_of(const struct tree *tree, uint32_t node)
{
	uint32_t depth = 0;

	for (; node; node = tree->nodes.items[node].parent)
		depth++;
	return depth;
}

static void choose_boxes(struct picture *pic)
{
	const struct flame *f = &pic->flame;
	uint64_t visible = f->totals[0].period / WIDTH / 2 + 1;

	pic->drawn = flame_threshold(f, MAX(visible, f->kept), BOXES_MAX);
	pic->rows = 1;
	for (uint32_t n = 0; (n = flame_next(f, n, pic->drawn));)
		pic->rows = MAX(pic->rows, depth_of(&f->tree, n) + 1);
}

/*
 * In an inverted picture, the frame that names a waker takes the place of [waiting].  The frames
 * beyond it are then the sleeper's, so it must not have the kind that says they are the waker's.
 */
static void take_wakers_for_waits(struct labels *labels)
{
	for (size_t n = 0; n < labels->all.count; n++)
		if (labels->all.items[n].kind == CODE_WAKER)
			labels->all.items[n].kind = CODE_WAITING;
}

static void find_waits(struct picture *pic)
{
	const struct flame *f = &pic->flame;
	const struct tree_node *nodes = f->tree.nodes.items;
	bool inverted = pic->printer->opt->inverted;

	pic->waited = pd_alloc(f->tree.nodes.count, sizeof(*pic->waited));
	for (size_t n = 1; n < f->tree.nodes.count; n++)
		if (function_of(&pic->labels, nodes[n].name)->kind == CODE_WAITING ||
		    (inverted && pic->waited[nodes[n].parent]))
			pic->waited[n] = f->totals[n].period;
	for (size_t n = f->tree.nodes.count - 1; n && !inverted; n--)
		pic->waited[nodes[n].parent] += pic->waited[n];
}

/* Code that mostly waited has the colour of waiting.  flame.js has the same rule. */
static enum code_kind kind_of(const struct picture *pic, uint32_t node)
{
	uint32_t label = pic->flame.tree.nodes.items[node].name;
	enum code_kind kind = function_of(&pic->labels, label)->kind;

	if (kind != CODE_COMMAND && kind != CODE_WAKER &&
	    pic->waited[node] > pic->flame.totals[node].period / 2)
		return CODE_WAITING;
	return label % 2 && kind == CODE_USER ? CODE_INLINED : kind;
}

static void put_count(struct pd_buffer *out, uint64_t count)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, count);
	put_grouped(out, digits);
}

static void put_cost(struct picture *pic, struct pd_total total)
{
	if (pic->timed)
		put_duration(pic->out, total.period);
	if (!pic->timed && pic->unit) {
		put_count(pic->out, total.period);
		put_text(pic->out, *pic->unit ? " " : "");
		put_markup(pic->out, printable(&pic->scratch, pic->unit));
	}
	if (pic->unit && !total.samples)
		return;
	put_text(pic->out, pic->timed || pic->unit ? ", " : "");
	put_count(pic->out, total.samples);
	put_text(pic->out, total.samples == 1 ? " sample" : " samples");
}

static void put_heading(struct picture *pic, const struct pd_hist *h)
{
	const struct printer *p = pic->printer;
	struct pd_buffer *out = pic->out;

	put_format(out, "<text class=\"title\" x=\"%d\" y=\"26\">%s%s", MARGIN,
		   p->opt->inverted ? "Inverted flame graph" : "Flame graph",
		   pic->before ? " of changes" : "");
	if (p->choice.name) {
		put_text(out, ": ");
		put_markup(out, printable(&pic->scratch, p->choice.name));
	}
	put_format(out, "</text>\n<text class=\"note\" x=\"%d\" y=\"45\">", MARGIN);
	put_cost(pic, pic->flame.totals[0]);
	put_text(out, h->flags & PD_HIST_INCOMPLETE ? ", incomplete" : "");
	if (h->losses.amounts[PD_LOSS_LOST]) {
		put_text(out, ", and ");
		put_count(out, h->losses.amounts[PD_LOSS_LOST]);
		put_text(out, " lost");
	}
	if (pd_losses_missing(&h->losses) > 0)
		put_format(out, ", lacking %.0f%% of the CPU time", pd_losses_missing(&h->losses));
	if (h->losses.amounts[PD_LOSS_WAITING])
		put_text(out, ", lacking some waits");
	if (!(h->flags & PD_HIST_STACKS))
		put_text(out, ", with no stacks");
	put_char(out, '.');
	if (pic->gone)
		put_format(out,
			   " %.2f%% of the baseline is in stacks that are gone; "
			   "swap the two to see them.",
			   percent_of(pic->gone, pic->baseline.whole));
	put_text(out, "</text>\n");
}

static void put_swatch(struct pd_buffer *out, int x, char letter, int shade)
{
	put_format(out, "<rect class=\"%c%d\" x=\"%d\" y=\"55\" width=\"11\" height=\"11\"/>",
		   letter, shade, x);
}

/* Gives the x of what follows. */
static int put_caption(struct pd_buffer *out, int x, const char *text)
{
	put_format(out, "<text class=\"note\" x=\"%d\" y=\"65\">%s</text>\n", x + 16, text);
	return x + 34 + 7 * (int)strlen(text);
}

static void put_kinds(struct picture *pic)
{
	const struct {
		enum code_kind kind;
		const char *caption;
	} kinds[] = { { CODE_USER, "user" },	       { CODE_INLINED, "inlined" },
		      { CODE_KERNEL, "kernel" },       { CODE_JIT, "JIT" },
		      { CODE_RUNTIME, pic->runtime },  { CODE_WAITING, "mostly waiting" },
		      { CODE_PREEMPTED, "preempted" }, { CODE_WAKER, "woken by" },
		      { CODE_UNKNOWN, "unknown" },     { CODE_COMMAND, "command" } };
	bool present[128] = { false };
	int x = MARGIN;

	for (uint32_t n = 0; (n = flame_next(&pic->flame, n, pic->flame.kept));)
		present[kind_of(pic, n)] = true;
	for (size_t i = 0; i < PD_COUNT(kinds); i++) {
		if (present[kinds[i].kind]) {
			put_swatch(pic->out, x, (char)kinds[i].kind, 1);
			x = put_caption(pic->out, x, kinds[i].caption);
		}
	}
}

static void put_scale(struct picture *pic)
{
	char *grew = pd_format("share grew (the deepest colours are %.1f points)", pic->scale);
	int x = MARGIN - 12;

	for (int level = LEVELS; level; level--)
		put_swatch(pic->out, x += 12, 'b', level);
	x = put_caption(pic->out, x, "share fell") - 12;
	for (int level = 1; level <= LEVELS; level++)
		put_swatch(pic->out, x += 12, 'r', level);
	put_caption(pic->out, x, grew);
	free(grew);
	put_format(pic->out, "<text class=\"note\" x=\"%d\" y=\"%d\">", MARGIN, 65 + LINE);
	growth_put(pic->out, &pic->labels, &pic->sides[0], &pic->sides[1]);
	put_text(pic->out, "</text>\n");
}

/* The time follows the name if both fit.  flame.js has the same rule. */
static void put_label(struct picture *pic, const char *name, uint64_t period, double x, uint64_t y,
		      double width)
{
	double room = (width - 2 * INSET) / LETTER_WIDTH;

	if (room < 3)
		return;
	put_format(pic->out, "<text x=\"%.1f\" y=\"%" PRIu64 "\">", x + INSET, y + ROW - 5);
	pic->scratch.size = 0;
	put_format(&pic->scratch, "%s · ", name);
	put_duration(&pic->scratch, period);
	if (pic->timed && text_width(&pic->scratch, 0) <= (size_t)room)
		name = text_end(&pic->scratch);
	put_fitted(pic->out, name, (size_t)room);
	put_text(pic->out, "</text>");
}

/* start is the period to the left of it. */
static void put_box(struct picture *pic, uint32_t node, uint64_t start)
{
	const struct flame *f = &pic->flame;
	struct pd_buffer *out = pic->out;
	uint32_t label = f->tree.nodes.items[node].name, depth = depth_of(&f->tree, node);
	const char *name = node ? function_of(&pic->labels, label)->name : "all";
	double percent_width = (WIDTH - 2 * MARGIN) / 100.0;
	double x = MARGIN + percent_of(start, f->totals[0].period) * percent_width;
	double width = percent_of(f->totals[node].period, f->totals[0].period) * percent_width;
	uint64_t y = pic->top +
		     ROW * (uint64_t)(pic->printer->opt->inverted ? depth : pic->rows - 1 - depth);

	put_text(out, "<g><title>");
	put_markup(out, name);
	put_text(out, " (");
	put_cost(pic, f->totals[node]);
	put_format(out, ", %.2f%%", percent_of(f->totals[node].period, pic->flame.whole));
	if (pic->before) {
		double change = change_of(pic, node);
		long level = lround(LEVELS * sqrt(fabs(change) / pic->scale));

		put_format(out, ", %+.2f points)</title><rect class=\"%c%ld\"", change,
			   level && change < 0 ? 'b' : 'r', level);
	} else {
		put_format(out, ")</title><rect class=\"%c%u\"",
			   node ? kind_of(pic, node) : CODE_COMMAND,
			   node ? function_of(&pic->labels, label)->shade : 0);
	}
	put_format(out, " x=\"%.1f\" y=\"%" PRIu64 "\" width=\"%.1f\" height=\"%d\"/>", x, y,
		   width > 2 ? width - 0.7 : width, ROW - 1);
	put_label(pic, node ? function_of(&pic->labels, label)->brief : name,
		  f->totals[node].period, x, y, width);
	put_text(out, "</g>");
	printer_end_line(pic->printer);
}

static void put_boxes(struct picture *pic)
{
	const struct flame *f = &pic->flame;
	const struct tree_node *nodes = f->tree.nodes.items;
	uint64_t *starts = pd_alloc(f->tree.nodes.count, sizeof(*starts));
	uint32_t node = 0;

	do {
		uint64_t start = starts[node];

		put_box(pic, node, start);
		for (uint32_t n = nodes[node].child; n; n = nodes[n].sibling) {
			starts[n] = start;
			start += f->totals[n].period;
		}
	} while ((node = flame_next(f, node, pic->drawn)));
	free(starts);
}

static void list_functions(struct picture *pic, const struct flame *f)
{
	for (uint32_t n = 0; (n = flame_next(f, n, f->kept));)
		function_of(&pic->labels, f->tree.nodes.items[n].name)->listed = true;
}

static void put_baseline(struct picture *pic)
{
	uint32_t node = 0;

	put_text(pic->out, ",\"baseline\":{");
	flame_put(&pic->baseline, &pic->labels, pic->out);
	put_format(pic->out, ",\"scale\":%.17g,\"periods\":[", pic->scale);
	do
		put_item(pic->out, pic->before[node]);
	while ((node = flame_next(&pic->flame, node, pic->flame.kept)));
	put_text(pic->out, "]}");
}

/* svg.js has the type, Picture. */
static void put_data(struct picture *pic)
{
	struct pd_buffer *out = pic->out;

	list_functions(pic, &pic->flame);
	if (pic->before)
		list_functions(pic, &pic->baseline);
	if (pic->runtime_only.totals)
		list_functions(pic, &pic->runtime_only);
	put_format(
	    out, "{\"inverted\":%s,\"functions\":", pic->printer->opt->inverted ? "true" : "false");
	labels_put(&pic->labels, out);
	put_text(out, ",\"unit\":");
	if (pic->unit)
		put_raw_string(out, pic->unit);
	else
		put_text(out, "null");
	put_format(out, ",\"timed\":%s,", pic->timed ? "true" : "false");
	flame_put(&pic->flame, &pic->labels, out);
	if (pic->before)
		put_baseline(pic);
	if (pic->runtime_only.totals) {
		put_format(out, ",\"runtimeOnly\":{\"name\":\"%s\",", pic->runtime);
		flame_put(&pic->runtime_only, &pic->labels, out);
		put_char(out, '}');
	}
	put_char(out, '}');
}

static void put_picture(struct picture *pic, const struct pd_hist *h)
{
	struct pd_buffer *out = pic->out;
	size_t height = pic->top + ROW * (size_t)pic->rows + MARGIN;

	put_format(out,
		   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		   "viewBox=\"0 0 %d %zu\">\n<style><![CDATA[\n%s%s]]></style>\n"
		   "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
		   WIDTH, height, WIDTH, height, flame_css, svg_css);
	/* Or else a phone lays it out as a desktop would, and shrinks that. */
	put_text(out, "<meta xmlns=\"http://www.w3.org/1999/xhtml\" name=\"viewport\" "
		      "content=\"width=device-width, initial-scale=1\"/>\n");
	put_text(out, "<g id=\"boxes\" class=\"flame\">\n");
	if (pic->flame.totals[0].period)
		put_boxes(pic);
	put_format(
	    out, "</g>\n<g id=\"heading\"><rect class=\"paper\" width=\"100%%\" height=\"%u\"/>\n",
	    pic->top - 2);
	put_heading(pic, h);
	if (pic->before)
		put_scale(pic);
	else
		put_kinds(pic);
	put_text(out, "</g>\n<script id=\"data\" type=\"application/json\">");
	put_data(pic);
	put_text(out, "</script>\n<script><![CDATA[\n");
	flame_put_script(out, svg_js);
	put_text(out, "]]></script>\n</svg>");
	printer_end_line(pic->printer);
}

static void svg_histogram(struct printer *p, const struct pd_hist *h)
{
	struct picture pic = {
		.printer = p, .out = &p->text, .top = TOP, .runtime = runtime_name(h)
	};
	bool *chosen = event_choose(&p->choice, h);
	bool *chosen_before = p->baseline ? event_match(&p->choice, p->baseline) : NULL;
	struct pd_hist runtime_only;

	labels_init(&pic.labels, h, p->baseline);
	if (p->opt->merge_threads)
		labels_drop_commands(&pic.labels);
	if (p->opt->inverted)
		take_wakers_for_waits(&pic.labels);
	flame_init(&pic.flame, h, &pic.labels.input, chosen, p->opt);
	for (size_t n = 0; n < h->events.count; n++) {
		const struct pd_hist_event *event = &h->events.items[n];

		pic.timed |= chosen[n] && event->timing != PD_TIMING_NONE;
		if (chosen[n] &&
		    (event->flags & PD_EVENT_UNCOUNTED || (event->unit && !event->timing)))
			pic.unit = pd_hist_text(h, event->unit);
	}
	if (p->baseline) {
		compare(&pic, h, chosen, chosen_before);
	} else if (runtime_only_init(&runtime_only, h)) {
		flame_init(&pic.runtime_only, &runtime_only, &pic.labels.input, chosen, p->opt);
		runtime_only_free(&runtime_only);
	}
	find_waits(&pic);
	choose_boxes(&pic);
	put_picture(&pic, h);
	flame_free(&pic.flame);
	flame_free(&pic.baseline);
	flame_free(&pic.runtime_only);
	free(chosen_before);
	labels_free(&pic.labels);
	free(pic.before);
	free(pic.waited);
	free(pic.scratch.data);
	free(chosen);
}

const struct format flamegraph_format = {
	.name = "flamegraph",
	.for_people = true,
	.single = true,
	.picture = true,
	.suffixes = { ".svg" },
	.histogram = svg_histogram,
};
