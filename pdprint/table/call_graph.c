/* A line's call graph as text, drawn as perf report draws it. */
#include <stdlib.h>

#include "pdprint/model/symbols.h"
#include "pdprint/table/table.h"

enum { MARGIN = 12, STEP = 10, FLAT_MARGIN = 16 };

/* A branch that is yet to be drawn. */
struct branch {
	uint32_t node;
	uint64_t position; /* among its siblings, from 1 */
	size_t indent;	   /* how much of the prefix is its parent's */
};

struct drawing {
	struct printer *printer;
	const struct graph_options *opt;
	struct names *names;
	struct callgraph graph;
	uint64_t whole;
	struct pd_buffer prefix; /* blanks, and the bars of the branches that are still open */
	PD_ARRAY(struct branch) branches;
};

static const struct tree_node *node_at(const struct drawing *d, uint32_t node)
{
	return &d->graph.tree.nodes.items[node];
}

/* In a fractal graph the branches at a fork add up to 100%, as in perf. */
static uint64_t base_of(const struct drawing *d, uint32_t node)
{
	const struct call_cost *fork = &d->graph.costs[node_at(d, node)->parent];

	return d->opt->type == GRAPH_FRACTAL ? fork->total.period - fork->self.period : d->whole;
}

static void put_value(const struct drawing *d, const struct pd_total *cost, uint64_t base)
{
	struct pd_buffer *b = &d->printer->text;
	size_t start = b->size;

	if (d->opt->value == VALUE_PERCENT) {
		put_percent(b, cost->period, base);
		put_char(b, '%');
	} else {
		put_unsigned(b, d->opt->value == VALUE_PERIOD ? cost->period : cost->samples);
	}
	printer_colour(d->printer, start, heat_of(percent_of(cost->period, base)));
}

static void put_name(const struct drawing *d, uint32_t node)
{
	struct pd_buffer *b = &d->printer->text;
	size_t start = b->size, room = d->printer->terminal.width;

	callgraph_put_name(&d->graph, node, d->names, b);
	if (room && !d->printer->opt->separator && d->prefix.size + text_width(b, start) > room)
		short_names_shorten(b, start);
}

static void begin_line(const struct drawing *d, const char *text)
{
	pd_put(&d->printer->text, d->prefix.data, d->prefix.size);
	put_text(&d->printer->text, text);
}

/* Queue node as a branch if it is to be shown.  position counts its siblings from 1. */
static bool add_branch(struct drawing *d, uint32_t node, uint64_t position)
{
	if (!node || (d->opt->limit && position > d->opt->limit) ||
	    !reaches_percent(d->graph.costs[node].total.period, base_of(d, node),
			     d->opt->min_percent))
		return false;
	*PD_PUSH(d->branches) = (struct branch){ node, position, d->prefix.size };
	return true;
}

static bool has_one_way_on(const struct drawing *d, uint32_t node)
{
	uint32_t child = node_at(d, node)->child;

	return child && !node_at(d, child)->sibling && !d->graph.costs[node].self.period;
}

/* End the line with node, and list the frames that always follow it. */
static void put_run(struct drawing *d, uint32_t node)
{
	put_name(d, node);
	printer_end_line(d->printer);
	while (has_one_way_on(d, node)) {
		node = node_at(d, node)->child;
		begin_line(d, "");
		put_name(d, node);
		printer_end_line(d->printer);
	}
	add_branch(d, node_at(d, node)->child, 1);
}

static void put_branch(struct drawing *d, struct branch branch)
{
	d->prefix.size = branch.indent;

	bool more = add_branch(d, node_at(d, branch.node)->sibling, branch.position + 1);

	begin_line(d, "|\n");
	put_char(&d->prefix, more ? '|' : ' ');
	begin_line(d, "--");
	put_value(d, &d->graph.costs[branch.node].total, base_of(d, branch.node));
	put_text(&d->printer->text, "--");
	put_repeated(&d->prefix, ' ', STEP);
	put_run(d, branch.node);
}

static void put_tree(struct drawing *d)
{
	put_repeated(&d->prefix, ' ', MARGIN);
	if (has_one_way_on(d, 0)) {
		begin_line(d, "|\n");
		begin_line(d, "---");
		put_text(&d->prefix, "   ");
		put_run(d, node_at(d, 0)->child);
	} else if (!add_branch(d, node_at(d, 0)->child, 1)) {
		return;
	}
	while (d->branches.count)
		put_branch(d, d->branches.items[--d->branches.count]);
	printer_end_line(d->printer);
}

static void put_chain(struct drawing *d, uint32_t end)
{
	struct pd_buffer *b = &d->printer->text;
	bool folded = d->opt->type == GRAPH_FOLDED;

	put_repeated(b, ' ', folded ? 0 : MARGIN);
	put_value(d, &d->graph.costs[end].self, d->whole);
	for (uint32_t node = end; node; node = node_at(d, node)->parent)
		*PD_PUSH(d->branches) = (struct branch){ .node = node };
	for (char lead = ' '; d->branches.count; lead = ';') {
		put_char(b, (char)(folded ? lead : '\n'));
		put_repeated(b, ' ', folded ? 0 : FLAT_MARGIN);
		put_name(d, d->branches.items[--d->branches.count].node);
	}
	put_text(b, folded ? "" : "\n");
	printer_end_line(d->printer);
}

static void put_chains(struct drawing *d)
{
	struct sortable *order = pd_alloc(2 * d->graph.tree.nodes.count, sizeof(*order));
	size_t count = 0;

	for (uint32_t node = 0; (node = tree_next(&d->graph.tree, node));) {
		const struct pd_total *self = &d->graph.costs[node].self;

		if (!total_is_empty(*self) &&
		    reaches_percent(self->period, d->whole, d->opt->min_percent))
			order[count++] = (struct sortable){ .key = ~self->period, .item = node };
	}
	radix_sort(order, order + count, count);
	for (size_t n = 0; n < count && (!d->opt->limit || n < d->opt->limit); n++)
		put_chain(d, order[n].item);
	free(order);
}

void call_graph_print(struct printer *p, const struct callgraphs *all, const struct line *line)
{
	struct drawing d = { .printer = p,
			     .opt = &p->opt->graph,
			     .names = &all->ranking->names,
			     .whole = ranking_whole(all->ranking, line->event) };

	if (!all->first[ranking_number(all->ranking, line)])
		return;
	callgraph_init(&d.graph, all, line);
	if (d.opt->type == GRAPH_FLAT || d.opt->type == GRAPH_FOLDED)
		put_chains(&d);
	else
		put_tree(&d);
	callgraph_free(&d.graph);
	free(d.prefix.data);
	free(d.branches.items);
}
