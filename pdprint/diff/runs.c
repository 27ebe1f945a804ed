/* Each later run is added into the first run's histogram, which renumbers its tables. */
#include "pdprint/diff/runs.h"

#include <stdlib.h>

#include "common/hist/load.h"
#include "pdprint/model/events.h"

/* Each array maps the added run's numbers to those of the sum. */
struct renumbering {
	uint32_t *strings, *objects, *frames, *nodes, *events;
};

static void append_events(struct pd_hist *to, const struct pd_hist *from,
			  const struct renumbering *m)
{
	bool *taken = pd_alloc(to->events.count + from->events.count, sizeof(*taken));

	for (size_t n = 0; n < from->events.count; n++) {
		const struct pd_hist_event *event = &from->events.items[n];
		uint32_t at = pd_hist_find_event(to, pd_hist_text(from, event->name), taken);

		if (at == to->events.count)
			*PD_PUSH(to->events) =
			    (struct pd_hist_event){ .name = m->strings[event->name],
						    .group = m->strings[event->group],
						    .unit = m->strings[event->unit],
						    .timing = event->timing };
		to->events.items[at].flags |= event->flags;
		total_add(&to->events.items[at].all, event->all);
		total_add(&to->events.items[at].kept, event->kept);
		taken[at] = true;
		m->events[n] = at;
	}
	free(taken);
}

static void append_code(struct pd_hist *to, const struct pd_hist *from, const struct renumbering *m)
{
	for (size_t n = 1; n < from->objects.count; n++) {
		struct pd_object object = from->objects.items[n];

		object.name = m->strings[object.name];
		object.path = m->strings[object.path];
		object.build_id = m->strings[object.build_id];
		m->objects[n] = pd_hist_object(to, &object);
	}
	for (size_t n = 1; n < from->frames.count; n++) {
		struct pd_frame frame = from->frames.items[n];

		frame.object = m->objects[frame.object];
		frame.symbol = m->strings[frame.symbol];
		frame.file = m->strings[frame.file];
		frame.variant = m->strings[frame.variant];
		frame.site_file = m->strings[frame.site_file];
		m->frames[n] = pd_hist_frame(to, &frame);
	}
	for (size_t n = 1; n < from->nodes.count; n++) {
		struct pd_node node = from->nodes.items[n];

		m->nodes[n] = pd_hist_node(to, m->nodes[node.caller], m->frames[node.frame]);
	}
}

static void append_rows(struct pd_hist *to, const struct pd_hist *from, const struct renumbering *m)
{
	for (size_t n = 0; n < from->rows.count; n++) {
		struct pd_row row = from->rows.items[n];

		row.event = m->events[row.event];
		row.frame = m->frames[row.frame];
		row.source = m->frames[row.source];
		row.stack = m->nodes[row.stack];
		for (size_t key = 0; key < PD_KEYS; key++)
			if (pd_keys[key].type == PD_TYPE_TEXT)
				PD_ROW_VALUE(&row, key) = m->strings[PD_ROW_VALUE(&row, key)];
		row.distribution = 0;
		pd_hist_add_distribution(to, pd_hist_row(to, &row), from, &from->rows.items[n]);
	}
}

/* Gives the number in `to` of each of from's events, for the caller to free. */
static uint32_t *append(struct pd_hist *to, const struct pd_hist *from)
{
	struct renumbering m = { .strings = pd_alloc(from->strings.count, sizeof(*m.strings)),
				 .objects = pd_alloc(from->objects.count, sizeof(*m.objects)),
				 .frames = pd_alloc(from->frames.count, sizeof(*m.frames)),
				 .nodes = pd_alloc(from->nodes.count, sizeof(*m.nodes)),
				 .events = pd_alloc(from->events.count, sizeof(*m.events)) };

	for (uint32_t n = 1; n < from->strings.count; n++)
		m.strings[n] = pd_hist_string(to, pd_hist_text(from, n));
	append_events(to, from, &m);
	append_code(to, from, &m);
	append_rows(to, from, &m);
	to->flags |= from->flags;
	to->single_keys = 0;
	pd_hist_add_filters(to, pd_hist_text(from, from->filters));
	pd_losses_add(&to->losses, &from->losses);
	free(m.strings);
	free(m.objects);
	free(m.frames);
	free(m.nodes);
	return m.events;
}

static bool are_alike(const struct pd_hist *a, const struct pd_hist *b)
{
	return a->nr_keys == b->nr_keys &&
	       !memcmp(a->keys, b->keys, a->nr_keys * sizeof(*a->keys)) &&
	       !((a->flags ^ b->flags) &
		 (PD_HIST_STACKS | PD_HIST_CHILDREN | PD_HIST_BRANCHES | PD_HIST_LATENCY));
}

void runs_add(struct runs *runs, struct pd_hist *h, const char *name, const struct options *opt)
{
	bool first = !runs_count(runs), has_period = false;

	if (!first && !are_alike(&runs->sum, h))
		pd_fail("%s: histogram %zu has other keys, stacks or --latency than the first; "
			"make all the runs "
			"of --diff with the same options",
			name, runs_count(runs) + 1);
	/* The type of core that ran the program is a matter of chance. */
	if (opt->gate || opt->format->picture)
		events_join(h);

	uint32_t *events = first ? NULL : append(&runs->sum, h);
	struct run run = { .nr_events = (first ? h : &runs->sum)->events.count,
			   .losses = h->losses,
			   .incomplete = h->flags & PD_HIST_INCOMPLETE };

	run.totals = pd_alloc(run.nr_events, sizeof(*run.totals));
	for (size_t n = 0; n < h->events.count; n++) {
		run.totals[first ? n : events[n]] =
		    *total_of(&h->events.items[n], opt->ranking.absolute);
		if (h->events.items[n].timing == PD_TIMING_WAIT ||
		    h->events.items[n].timing == PD_TIMING_WALL)
			run.waited += h->events.items[n].all.period;
		run.samples += h->events.items[n].all.samples;
		has_period |= h->events.items[n].all.period > 0;
	}
	/* Neither a part of a wait nor another tool's stack need count as a sample. */
	if (run.samples || has_period) {
		*PD_PUSH(runs->each) = run;
	} else {
		runs->empty++;
		free(run.totals);
	}
	free(events);
	if (first)
		runs->sum = *h;
	else
		pd_hist_free(h);
}

void runs_load_baseline(struct runs *runs, const struct options *opt)
{
	const char *path = opt->baseline;
	struct pd_reader *in = pd_reader_open(path, opt->common.force);
	struct pd_hist_loader loader = { 0 };
	struct pd_hist next;
	bool series = false;

	pd_reader_refuse_overwrite(in, opt->common.output, "baseline");
	do {
		for (struct pd_record rec; pd_read(in, &rec);) {
			if (pd_hist_load(&loader, in, &rec, pd_reader_offset(in, &rec), &next) !=
			    PD_HIST_READY)
				continue;
			series |= next.flags & (PD_HIST_SAMPLES | PD_HIST_INTERVAL) ||
				  (opt->gate_above && runs_count(runs));
			if (series)
				pd_hist_free(&next);
			else
				runs_add(runs, &next, path, opt);
		}
		if (pd_hist_load_end(&loader, in, &next))
			pd_hist_free(&next);
	} while (pd_reader_next(in));
	if (!pd_reader_close(in))
		exit(EXIT_FAILURE);
	if (series || !runs_count(runs))
		pd_fail("--diff %s: it holds %s; make one with pdhist -i %s -o BASELINE", path,
			series ? "a series of histograms" : "no histogram", path);
}

void runs_free(struct runs *runs)
{
	for (size_t n = 0; n < runs->each.count; n++)
		free(runs->each.items[n].totals);
	free(runs->each.items);
	pd_hist_free(&runs->sum);
}
