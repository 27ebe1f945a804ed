#include "pdhist/elf/symtab.h"

#include <stdlib.h>

enum { RADIX_BITS = 13, RADIX = 1 << RADIX_BITS };

void symtab_reserve(struct symtab *tab, size_t more)
{
	tab->symbols.items = pd_grow(tab->symbols.items, &tab->symbols.capacity,
				     tab->symbols.count + more, sizeof(*tab->symbols.items));
}

void symtab_set_file(struct symtab *tab, const char *file)
{
	if (!tab->files.count || tab->files.items[tab->files.count - 1] != file)
		*PD_PUSH(tab->files) = file;
	tab->symbols.items[tab->symbols.count - 1].file = tab->files.count % (1 << 29);
}

/* A stable radix sort.  With qsort(3), a whole report on a run of clang takes a quarter longer. */
static void sort(struct symtab *tab)
{
	struct symbol *from = tab->symbols.items;
	size_t count = tab->symbols.count;
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t n = 1; n < count; n++) {
		varying |= from[n].start ^ from[0].start;
		sorted &= from[n - 1].start <= from[n].start;
	}
	if (sorted)
		return;

	struct symbol *to = pd_resize(NULL, count, sizeof(*to));

	while (varying) {
		int shift = __builtin_ctzll(varying);
		uint32_t starts[RADIX + 1] = { 0 };
		struct symbol *spare = from;

		for (size_t n = 0; n < count; n++)
			starts[(from[n].start >> shift) % RADIX + 1]++;
		for (size_t n = 0; n < RADIX; n++)
			starts[n + 1] += starts[n];
		for (size_t n = 0; n < count; n++)
			to[starts[(from[n].start >> shift) % RADIX]++] = from[n];
		from = to;
		to = spare;
		varying &= ~((uint64_t)(RADIX - 1) << shift);
	}
	free(to);
	tab->symbols.items = from;
	tab->symbols.capacity = count;
}

/* A single @ marks a version that is kept only for old programs, such as cfree for free. */
static int rank_of(const struct symbol *symbol)
{
	const char *at = strchr(symbol->name, '@');

	return at && at[1] != '@' ? SYMBOL_OBSOLETE : symbol->rank;
}

bool symbol_is_better(const struct symbol *a, const struct symbol *b)
{
	if (a->sized != b->sized)
		return a->sized;
	if (rank_of(a) != rank_of(b))
		return rank_of(a) > rank_of(b);

	size_t marks_a = strspn(a->name, "_"), marks_b = strspn(b->name, "_");

	if (marks_a != marks_b)
		return marks_a < marks_b;
	return strcspn(a->name, "@") > strcspn(b->name, "@");
}

static void drop_aliases(struct symtab *tab)
{
	struct symbol *s = tab->symbols.items;
	size_t kept = 1;

	for (size_t n = 1; n < tab->symbols.count; n++) {
		if (s[n].start != s[kept - 1].start)
			s[kept++] = s[n];
		else if (symbol_is_better(&s[n], &s[kept - 1]))
			s[kept - 1] = s[n];
	}
	tab->symbols.count = kept;
}

/* End sizeless symbols at the next, and drop those that are only labels within a function. */
static void set_ends(struct symtab *tab)
{
	struct symbol *s = tab->symbols.items;
	uint32_t kept = 1;

	for (size_t n = 1; n < tab->symbols.count; n++) {
		uint32_t outer = kept;

		if (!s[kept - 1].sized && s[kept - 1].end > s[n].start)
			s[kept - 1].end = s[n].start;
		while (outer && s[outer - 1].end <= s[n].start)
			outer = s[outer - 1].outer;
		s[n].outer = outer;
		if (s[n].sized || !outer)
			s[kept++] = s[n];
	}
	tab->symbols.count = kept;
}

void symtab_finish(struct symtab *tab)
{
	if (!tab->symbols.count)
		return;
	sort(tab);
	drop_aliases(tab);
	set_ends(tab);
}

struct symtab_range symtab_look_up(const struct symtab *tab, uint64_t address)
{
	const struct symbol *s = tab->symbols.items;
	uint32_t low = 0, high = (uint32_t)tab->symbols.count;

	if (!high || address < s[0].start)
		return (struct symtab_range){ .last = high ? s[0].start - 1 : UINT64_MAX };
	while (low < high) { /* low ends as the number of symbols that start at or below it */
		uint32_t middle = low + (high - low) / 2;

		if (s[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}

	struct symtab_range answer = { .first = s[low - 1].start,
				       .last = low < tab->symbols.count ? s[low].start - 1
									: UINT64_MAX };

	for (; low && s[low - 1].end <= address; low = s[low - 1].outer)
		answer.first = s[low - 1].end > answer.first ? s[low - 1].end : answer.first;
	if (low) {
		answer.symbol = &s[low - 1];
		answer.last =
		    answer.symbol->end <= answer.last ? answer.symbol->end - 1 : answer.last;
	}
	return answer;
}

void symtab_free(struct symtab *tab)
{
	free(tab->symbols.items);
	free(tab->files.items);
	*tab = (struct symtab){ 0 };
}
