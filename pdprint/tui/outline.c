#include "pdprint/tui/outline.h"

#include <stdlib.h>

#include "pdprint/model/symbols.h"
#include "pdprint/table/table.h"

static bool is_selected(const struct pd_hist *h, const struct selection *s,
			const struct pd_row *row)
{
	uint32_t dso = h->objects.items[h->frames.items[row->frame].object].name;

	if (row->event != s->event || (s->dso && strcmp(s->dso, pd_hist_text(h, dso)) != 0))
		return false;
	return !s->comm ||
	       (outline_has_threads(h) ? row->pid == s->tid
				       : strcmp(pd_hist_text(h, row->comm), s->comm) == 0);
}

/* Addresses are for the annotation; as a column they would split every function. */
static void select_rows(struct outline *o, const struct pd_hist *h, const struct selection *s)
{
	o->hist = *h;
	o->hist.rows = (typeof(h->rows)){ 0 };
	o->hist.nr_keys = o->hist.single_keys = 0;
	for (size_t n = 0; n < h->nr_keys; n++)
		if (h->keys[n] != PD_KEY_ADDR || !pd_hist_has_key(h, PD_KEY_SYMBOL))
			o->hist.keys[o->hist.nr_keys++] = h->keys[n];
	if (s->merge_threads)
		keys_merge_threads(&o->hist);
	for (size_t n = 0; n < h->rows.count; n++)
		if (is_selected(h, s, &h->rows.items[n]))
			*PD_PUSH(o->hist.rows) = h->rows.items[n];
}

static void search(struct outline *o, const struct pd_buffer *wanted)
{
	char *needle =
	    pd_format("%.*s", (int)wanted->size, wanted->size ? (char *)wanted->data : "");
	struct pd_buffer text = { 0 };

	for (size_t position = 0; position < o->ranking.count; position++) {
		for (uint32_t column = 0; *needle && column < o->ranking.nr_keys; column++) {
			ranking_put_key(&o->ranking, ranking_line(&o->ranking, position), column,
					&text);
			put_char(&text, ' ');
		}
		o->matches[position] = strcasestr(text_end(&text), needle);
		text.size = 0;
	}
	free(text.data);
	free(needle);
}

/* A frame with one caller does not step further in, so that deep stacks stay on the screen. */
static void list_graph(struct outline *o, uint32_t position)
{
	const struct open_graph *g = o->opened[position];
	const struct tree_node *nodes = g->graph.tree.nodes.items;
	uint32_t *depths = pd_alloc(g->graph.tree.nodes.count, sizeof(*depths));

	for (uint32_t node = 0; (node = tree_step(&g->graph.tree, node, g->open[node]));) {
		uint32_t parent = nodes[node].parent;

		depths[node] = depths[parent] + (!parent || nodes[nodes[parent].child].sibling ||
						 nodes[nodes[nodes[parent].parent].child].sibling);
		*PD_PUSH(o->items) = (struct item){ position, node, depths[node] };
	}
	free(depths);
}

static void list_items(struct outline *o)
{
	o->items.count = 0;
	for (uint32_t position = 0; position < o->ranking.count; position++) {
		if (!o->matches[position])
			continue;
		*PD_PUSH(o->items) = (struct item){ .position = position };
		if (o->opened[position])
			list_graph(o, position);
	}
}

void outline_init(struct outline *o, struct printer *p, const struct pd_hist *h,
		  const struct selection *selection)
{
	struct ranking_options options = p->opt->ranking;

	options.self_time = true; /* as the chains beneath a line have */
	*o = (struct outline){ 0 };
	select_rows(o, h, selection);
	ranking_init(&o->ranking, &o->hist, &options, pd_put_escaped);
	o->table = (struct table){ .printer = p,
				   .ranking = &o->ranking,
				   .end = o->ranking.count,
				   .event = selection->event };
	if (h->flags & PD_HIST_STACKS)
		callgraphs_init(&o->graphs, &o->ranking, selection->callers_first, 0);
	o->opened = pd_alloc(o->ranking.count, sizeof(struct open_graph *));
	o->matches = pd_alloc(o->ranking.count, sizeof(*o->matches));
	search(o, &selection->search);
	list_items(o);
}

void outline_free(struct outline *o)
{
	for (size_t position = 0; position < o->ranking.count; position++) {
		if (!o->opened[position])
			continue;
		callgraph_free(&o->opened[position]->graph);
		free(o->opened[position]->open);
		free(o->opened[position]);
	}
	callgraphs_free(&o->graphs);
	ranking_free(&o->ranking);
	free(o->table.columns.items);
	free(o->hist.rows.items);
	free(o->opened);
	free(o->matches);
	free(o->items.items);
}

static struct open_graph *graph_of(struct outline *o, uint32_t position)
{
	if (!o->opened[position]) {
		struct open_graph *g = pd_alloc(1, sizeof(*g));

		callgraph_init(&g->graph, &o->graphs, ranking_line(&o->ranking, position));
		g->open = pd_alloc(g->graph.tree.nodes.count, sizeof(*g->open));
		o->opened[position] = g;
	}
	return o->opened[position];
}

bool outline_set_open(struct outline *o, size_t item, bool open, bool all)
{
	if (item >= o->items.count || !(o->hist.flags & PD_HIST_STACKS))
		return false;

	struct open_graph *g = graph_of(o, o->items.items[item].position);
	const struct tree_node *nodes = g->graph.tree.nodes.items;
	uint32_t top = o->items.items[item].node;
	bool *below = pd_alloc(g->graph.tree.nodes.count, sizeof(*below));
	bool changed = g->open[top] != open && nodes[top].child;

	/* Opening goes on as far as the next fork.  A parent's number is below its child's. */
	below[top] = true;
	g->open[top] = open;
	for (size_t n = top + 1; n < g->graph.tree.nodes.count; n++) {
		uint32_t parent = nodes[n].parent;

		below[n] = below[parent] && (all || (open && !nodes[nodes[parent].child].sibling));
		g->open[n] = below[n] ? open : g->open[n];
	}
	free(below);
	list_items(o);
	return changed || all;
}

double outline_describe(void *outline, size_t item, struct pd_buffer *text)
{
	struct outline *o = outline;
	const struct item *it = &o->items.items[item];
	const struct open_graph *g = o->opened[it->position];
	const struct line *line = ranking_line(&o->ranking, it->position);
	uint64_t whole = ranking_whole(&o->ranking, line->event);
	bool forks =
	    it->node ? g->graph.tree.nodes.items[it->node].child : o->hist.flags & PD_HIST_STACKS;
	char mark = (char)(!forks ? ' ' : g && g->open[it->node] ? '-' : '+');

	if (!it->node) {
		table_copy_line(&o->table, line, text);
		text->data[0] = (unsigned char)mark;
		return percent_of(ranking_weight(&o->ranking, line), whole);
	}
	put_repeated(text, ' ', 2 * (size_t)it->depth);
	put_format(text, "%c %6.2f%%  ", mark,
		   percent_of(g->graph.costs[it->node].total.period, whole));

	size_t start = text->size;

	callgraph_put_name(&g->graph, it->node, &o->ranking.names, text);
	if (text_width(text, 0) > o->table.printer->terminal.width)
		short_names_shorten(text, start);
	return 0;
}

void outline_put_whole(struct outline *o, size_t item, struct pd_buffer *text)
{
	const struct item *it = &o->items.items[item];

	if (it->node)
		callgraph_put_name(&o->opened[it->position]->graph, it->node, &o->ranking.names,
				   text);
	for (uint32_t column = 0; !it->node && column < o->ranking.nr_keys; column++) {
		put_text(text, column ? "  " : "");
		ranking_put_key(&o->ranking, ranking_line(&o->ranking, it->position), column, text);
	}
}

const struct pd_frame *outline_frame(const struct outline *o, size_t item)
{
	const struct item *it = &o->items.items[item];
	const struct pd_frame *frames = o->hist.frames.items;
	const struct pd_frame *own = &frames[ranking_line(&o->ranking, it->position)->frame];

	if (!it->node)
		return own;

	/* A call chain knows only names, which are those of its ranks. */
	uint32_t rank = o->opened[it->position]->graph.tree.nodes.items[it->node].name >> 1;
	const struct pd_frame *found = frames;

	for (size_t n = 0; n < o->hist.frames.count; n++)
		if (o->ranking.names.rank[frames[n].symbol] == rank &&
		    (found == frames || frames[n].addr))
			found = &frames[n];
	return found;
}
