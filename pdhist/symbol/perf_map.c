#include "pdhist/symbol/perf_map.h"

#include <stdlib.h>

static int compare(const void *a, const void *b)
{
	return PD_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static size_t index_of(const uint64_t *edges, size_t count, uint64_t edge)
{
	return (size_t)((const uint64_t *)bsearch(&edge, edges, count, sizeof(edge), compare) -
			edges);
}

/* The first range from n on that no line has claimed. */
static size_t first_free(size_t *next, size_t n)
{
	while (next[n] != n)
		n = next[n] = next[next[n]];
	return n;
}

/* The lines' bounds divide memory into ranges, which the lines claim from the last to the first. */
static void claim(const struct symtab *lines, struct symtab *tab)
{
	uint64_t *edges = pd_alloc(2 * lines->symbols.count, sizeof(*edges));
	size_t *next = pd_alloc(2 * lines->symbols.count, sizeof(*next));
	size_t count = 0;

	for (size_t n = 0; n < lines->symbols.count; n++) {
		edges[2 * n] = lines->symbols.items[n].start;
		edges[2 * n + 1] = lines->symbols.items[n].end;
	}
	qsort(edges, 2 * lines->symbols.count, sizeof(*edges), compare);
	for (size_t n = 0; n < 2 * lines->symbols.count; n++) {
		next[n] = n;
		if (!count || edges[n] != edges[count - 1])
			edges[count++] = edges[n];
	}
	for (size_t n = lines->symbols.count; n--;) {
		const struct symbol *line = &lines->symbols.items[n];
		size_t end = index_of(edges, count, line->end);

		for (size_t at = index_of(edges, count, line->start);
		     (at = first_free(next, at)) < end;) {
			symtab_add(tab, line->name, edges[at], edges[at + 1] - edges[at], 0,
				   SYMBOL_GLOBAL);
			next[at] = at + 1;
		}
	}
	free(edges);
	free(next);
}

size_t perf_map_parse(struct text_file *file, struct symtab *tab)
{
	struct symtab lines = { 0 };
	uint64_t start, size;
	size_t bad = 0;

	for (char *line; (line = text_file_line(file));) {
		if (!text_take_hex(&line, &start) || !text_take_hex(&line, &size) ||
		    start + size < start)
			bad++;
		else if (size)
			symtab_add(&lines, line, start, size, 0, SYMBOL_GLOBAL);
	}
	claim(&lines, tab);
	symtab_free(&lines);
	return bad;
}
