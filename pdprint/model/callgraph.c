#include "pdprint/model/callgraph.h"

#include <stdlib.h>

#include "pdprint/base/text.h"

static void add_part(struct callgraphs *all, const bool *wanted, uint32_t row, uint32_t node,
		     uint32_t frame)
{
	if (!frame_counts(all->ranking->hist, frame))
		return;

	uint32_t line = ranking_line_of(all->ranking, row, frame), first = all->first[line];

	if (!wanted[line])
		return;
	if (!first || all->parts.items[first].row != row) {
		all->first[line] = (uint32_t)all->parts.count;
		*PD_PUSH(all->parts) =
		    (struct line_part){ .row = row, .node = node, .next = first };
	} else if (all->callers_first && all->parts.items[first].node) {
		all->parts.items[first].node = node; /* recursion: begin at the outermost call */
	}
}

void callgraphs_init(struct callgraphs *all, struct ranking *ranking, bool callers_first,
		     double min_percent)
{
	const struct pd_hist *h = ranking->hist;
	bool *wanted = pd_alloc(ranking->lines.count + 1, sizeof(*wanted));

	*all =
	    (struct callgraphs){ .ranking = ranking,
				 .callers_first = callers_first,
				 .wakeups = pd_hist_find_wakeups(h),
				 .first = pd_alloc(ranking->lines.count + 1, sizeof(*all->first)) };
	*PD_PUSH(all->parts) = (struct line_part){ 0 };
	for (size_t position = 0; position < ranking->count; position++) {
		const struct line *line = ranking_line(ranking, position);

		wanted[ranking_number(ranking, line)] =
		    reaches_percent(ranking_weight(ranking, line),
				    ranking_whole(ranking, line->event), min_percent);
	}
	for (uint32_t n = 0; n < h->rows.count; n++) {
		const struct pd_row *row = &h->rows.items[n];

		add_part(all, wanted, n, 0, row->frame);
		for (uint32_t node = ranking->children ? pd_without_waker(all->wakeups, row->stack)
						       : 0;
		     node; node = h->nodes.items[node].caller)
			add_part(all, wanted, n, node, h->nodes.items[node].frame);
	}
	free(wanted);
}

void callgraphs_free(struct callgraphs *all)
{
	free(all->first);
	free(all->wakeups);
	free(all->parts.items);
}

static uint32_t name_of(const struct ranking *ranking, uint32_t frame)
{
	const struct pd_frame *f = &ranking->hist->frames.items[frame];

	return ranking->names.rank[f->symbol] << 1 | (f->flags & PD_FRAME_INLINED ? 1 : 0);
}

void callgraph_put_name(const struct callgraph *graph, uint32_t node, struct names *names,
			struct pd_buffer *out)
{
	uint32_t name = graph->tree.nodes.items[node].name;

	names_put(names, name >> 1, out);
	put_text(out, name & 1 ? " (inlined)" : "");
}

/* Gives the node at which the share's chain ends.  path is scratch space. */
static uint32_t add_chain(struct tree *tree, const struct callgraphs *all,
			  const struct line_part *part, struct pd_buffer *path)
{
	const struct pd_node *nodes = all->ranking->hist->nodes.items;
	const struct pd_row *row = &all->ranking->hist->rows.items[part->row];
	uint32_t end = 0;

	if (!row->stack)
		return tree_child(tree, 0, name_of(all->ranking, row->frame));
	if (!all->callers_first) {
		uint32_t first =
		    part->node ? part->node : pd_without_waker(all->wakeups, row->stack);

		for (uint32_t n = first; n; n = nodes[n].caller)
			end = tree_child(tree, end, name_of(all->ranking, nodes[n].frame));
		return end;
	}
	for (uint32_t n = row->stack; n != nodes[part->node].caller; n = nodes[n].caller)
		pd_put32(path, name_of(all->ranking, nodes[n].frame));
	while (path->size) {
		path->size -= sizeof(uint32_t);
		end = tree_child(tree, end, pd_load32(path->data + path->size));
	}
	return end;
}

static void add_up(struct callgraph *graph)
{
	uint64_t *weights = pd_alloc(graph->tree.nodes.count, sizeof(*weights));

	for (size_t n = graph->tree.nodes.count; n--;) {
		struct call_cost *cost = &graph->costs[n];

		total_add(&cost->total, cost->self);
		weights[n] = cost->total.period;
		if (n)
			total_add(&graph->costs[graph->tree.nodes.items[n].parent].total,
				  cost->total);
	}
	tree_sort(&graph->tree, weights);
	free(weights);
}

void callgraph_init(struct callgraph *graph, const struct callgraphs *all, const struct line *line)
{
	PD_ARRAY(struct call_cost) costs = { 0 };
	struct pd_buffer path = { 0 };

	tree_init(&graph->tree, 0);
	*PD_PUSH(costs) = (struct call_cost){ 0 };
	for (uint32_t n = all->first[ranking_number(all->ranking, line)]; n;
	     n = all->parts.items[n].next) {
		const struct line_part *part = &all->parts.items[n];
		const struct pd_row *row = &all->ranking->hist->rows.items[part->row];
		uint32_t end = add_chain(&graph->tree, all, part, &path);

		while (costs.count < graph->tree.nodes.count)
			*PD_PUSH(costs) = (struct call_cost){ 0 };
		total_add(&costs.items[end].self, total_of_row(row));
	}
	free(path.data);
	graph->costs = costs.items;
	add_up(graph);
}

void callgraph_free(struct callgraph *graph)
{
	tree_free(&graph->tree);
	free(graph->costs);
}
