#include "pdprint/output/prepare.h"

#include <stdlib.h>

#include "pdprint/model/events.h"
#include "pdprint/model/symbols.h"

/* Add a frame that has a name but no code. */
static uint32_t add_pseudo_frame(struct pd_hist *h, const char *name, uint32_t flags)
{
	struct pd_frame mark = { .symbol = pd_hist_string(h, name), .flags = flags };

	for (size_t n = 0; n < h->frames.count; n++) /* if there is a filter, it excludes this */
		mark.flags |= h->frames.items[n].flags & PD_FRAME_FILTERED;
	return pd_hist_frame(h, &mark);
}

/* Hang copies of the stacks that are cut from a root of their own. */
static void mark_cut_stacks(struct pd_hist *h)
{
	uint32_t *copies = pd_alloc(h->nodes.count, sizeof(*copies));
	PD_ARRAY(uint32_t) path = { 0 };

	for (size_t n = 0; n < h->rows.count; n++) {
		struct pd_row *row = &h->rows.items[n];

		if (!row->cut || !row->stack)
			continue;
		if (!copies[0])
			copies[0] = pd_hist_node(h, 0, add_pseudo_frame(h, "[cut]", 0));
		for (uint32_t at = row->stack; !copies[at]; at = h->nodes.items[at].caller)
			*PD_PUSH(path) = at;
		while (path.count) {
			uint32_t at = path.items[--path.count];
			struct pd_node old = h->nodes.items[at];

			copies[at] = pd_hist_node(h, copies[old.caller], old.frame);
		}
		row->stack = copies[row->stack];
	}
	free(path.items);
	free(copies);
}

/* Name the waits that have no stack, so that they do not pass for waits in unknown code. */
static void mark_unsampled(struct pd_hist *h)
{
	bool stacks = h->flags & PD_HIST_STACKS;
	uint32_t mark = 0;

	for (size_t n = 0; n < h->rows.count && (stacks || pd_hist_has_key(h, PD_KEY_SYMBOL));
	     n++) {
		struct pd_row *row = &h->rows.items[n];

		if (row->state == PD_RUNNING || row->frame)
			continue;
		row->frame = mark = mark ? mark : add_pseudo_frame(h, "[stack not sampled]", 0);
		row->stack = stacks ? pd_hist_node(h, 0, mark) : 0;
	}
}

/* Top each stack that was off the CPU with a frame that says so.  It has no cost of its own. */
static void mark_waits(struct pd_hist *h)
{
	uint32_t marks[PD_WAITING + 1] = { 0 };

	for (size_t n = 0; n < h->rows.count; n++) {
		struct pd_row *row = &h->rows.items[n];

		if (row->state == PD_RUNNING)
			continue;
		if (!marks[row->state])
			marks[row->state] = add_pseudo_frame(
			    h, row->state == PD_WAITING ? WAITING_FRAME : PREEMPTED_FRAME,
			    PD_FRAME_INLINED);
		if (!row->stack)
			row->stack = pd_hist_node(h, 0, row->frame);
		row->stack = pd_hist_node(h, row->stack, marks[row->state]);
	}
}

static void mark_native(struct pd_hist *h)
{
	if (h->flags & PD_HIST_STACKS && runtime_name(h))
		add_pseudo_frame(h, NATIVE_FRAME, 0);
}

/* Take from the frames what no key asked for, so that the output is as without --detail. */
static void drop_detail(struct pd_hist *h)
{
	bool lines = pd_hist_has_key(h, PD_KEY_SRCLINE),
	     addresses = pd_hist_has_key(h, PD_KEY_ADDR);
	bool files = lines || pd_hist_has_key(h, PD_KEY_SRCFILE);
	bool symbols = h->flags & PD_HIST_STACKS || pd_hist_has_key(h, PD_KEY_SYMBOL);
	bool objects = symbols || files || addresses || pd_hist_has_key(h, PD_KEY_DSO);

	for (struct pd_frame *f = h->frames.items; f < h->frames.items + h->frames.count; f++)
		*f = (struct pd_frame){ .object = objects ? f->object : 0,
					.symbol = symbols ? f->symbol : 0,
					.variant = symbols ? f->variant : 0,
					.function = symbols ? f->function : 0,
					.addr = addresses ? f->addr : 0,
					.symbol_offset = addresses ? f->symbol_offset : 0,
					.size = addresses ? f->size : 0,
					.file = files ? f->file : 0,
					.line = lines ? f->line : 0,
					.flags = f->flags };
	h->flags &= ~(uint32_t)PD_HIST_DETAIL;
}

/* other is the histogram that h is compared with, if any. */
static void prepare_one(struct pd_hist *h, const struct pd_hist *other, const struct options *opt)
{
	/* A gate's verdict is for a script, whatever is printed beside it. */
	bool for_people = opt->format->for_people && !opt->separator && !opt->gate &&
			  !(h->flags & PD_HIST_SAMPLES);
	enum duplicate_style style = other				   ? DUPLICATES_MERGED
				     : for_people && !opt->annotate.symbol ? DUPLICATES_IN_SYMBOL
									   : DUPLICATES_IN_VARIANT;

	if (h->flags & PD_HIST_DETAIL && !opt->format->takes_detail && !opt->annotate.symbol)
		drop_detail(h);
	if (opt->merge_threads && opt->format->lists) /* the other views do it themselves */
		keys_merge_threads(h);
	if (opt->short_names)
		short_names_apply(h);
	duplicates_resolve(h, opt->short_names ? DUPLICATES_MERGED : style);
	if (for_people || opt->name_unknown || opt->annotate.symbol)
		stripped_name_functions(h, other, style);
	if (for_people) {
		mark_unsampled(h);
		mark_cut_stacks(h);
	}
	if (opt->format->picture) {
		events_join(h);
		mark_waits(h);
		mark_native(h);
	}
}

void prepare(struct pd_hist *h, struct pd_hist *baseline, const struct options *opt)
{
	prepare_one(h, baseline, opt);
	if (baseline)
		prepare_one(baseline, h, opt);
}
