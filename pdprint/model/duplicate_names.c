/*
 * Tells apart functions that share a name.  One pass finds the symbols whose frames differ in
 * function or variant.  Only those frames are sorted, by symbol, dso and build.  If one build has
 * several functions of a name, all of that name are told apart: by variant, and by address where
 * that is not enough.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "pdprint/model/symbols.h"

/* The fields that can tell one frame from another.  Strings are given by number. */
struct named_frame {
	uint32_t symbol, variant, dso, build;
	uint64_t function;
	uint32_t frame;
};

static int by_function(const void *left, const void *right)
{
	const struct named_frame *a = left, *b = right;

	return a->symbol != b->symbol ? PD_COMPARE(a->symbol, b->symbol)
	       : a->dso != b->dso     ? PD_COMPARE(a->dso, b->dso)
	       : a->build != b->build ? PD_COMPARE(a->build, b->build)
				      : PD_COMPARE(a->function, b->function);
}

static int by_variant(const void *left, const void *right)
{
	const struct named_frame *a = left, *b = right;

	return a->variant != b->variant ? PD_COMPARE(a->variant, b->variant) : by_function(a, b);
}

static bool one_build_has_several(const struct named_frame *b, const struct named_frame *end)
{
	for (b++; b < end; b++)
		if (b->dso == b[-1].dso && b->build == b[-1].build &&
		    (b->function != b[-1].function || b->variant != b[-1].variant))
			return true;
	return false;
}

static void label(struct pd_hist *h, const struct named_frame *b, bool by_address,
		  enum duplicate_style style)
{
	bool shown = style == DUPLICATES_IN_SYMBOL;
	const char *name = shown ? pd_hist_text(h, b->symbol) : "";
	const char *variant = pd_hist_text(h, b->variant);
	char *text = by_address ? pd_format("%s%s @0x%" PRIx64, name, variant, b->function)
				: pd_format("%s%s", name, variant);
	struct pd_frame *frame = &h->frames.items[b->frame];

	*(shown ? &frame->symbol : &frame->variant) = pd_hist_string(h, text);
	free(text);
}

/* Where variants are equal too, only the address is left, and that means nothing across builds. */
static void tell_apart(struct pd_hist *h, struct named_frame *b, const struct named_frame *end,
		       enum duplicate_style style)
{
	qsort(b, (size_t)(end - b), sizeof(*b), by_variant);
	while (b < end) {
		const struct named_frame *last = b;

		while (last + 1 < end && last[1].variant == b->variant && last[1].dso == b->dso)
			last++;
		for (bool by_address = last->build == b->build && last->function != b->function;
		     b <= last; b++)
			label(h, b, by_address, style);
	}
}

static bool is_identified(const struct pd_frame *f)
{
	return f->symbol && (f->function || f->variant);
}

/* For each string, whether it is the symbol of frames that may be of different functions. */
static bool *find_ambiguous(const struct pd_hist *h)
{
	uint32_t *seen = pd_alloc(h->strings.count, sizeof(*seen));
	bool *ambiguous = pd_alloc(h->strings.count, sizeof(*ambiguous));

	for (uint32_t n = 0; n < h->frames.count; n++) {
		const struct pd_frame *f = &h->frames.items[n],
				      *last = &h->frames.items[seen[f->symbol]];

		if (!is_identified(f))
			continue;
		ambiguous[f->symbol] |= seen[f->symbol] && (last->function != f->function ||
							    last->variant != f->variant);
		seen[f->symbol] = n;
	}
	free(seen);
	return ambiguous;
}

void duplicates_resolve(struct pd_hist *h, enum duplicate_style style)
{
	PD_ARRAY(struct named_frame) all = { 0 };
	bool *ambiguous = find_ambiguous(h);

	for (uint32_t n = 0; n < h->frames.count; n++) {
		struct pd_frame *f = &h->frames.items[n];
		const struct pd_object *o = &h->objects.items[f->object];

		if (style != DUPLICATES_MERGED && ambiguous[f->symbol] && is_identified(f))
			*PD_PUSH(all) = (struct named_frame){ f->symbol,   f->variant,	o->name,
							      o->build_id, f->function, n };
		f->variant = 0;
	}
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), by_function);
	for (size_t start = 0, end; start < all.count; start = end) {
		for (end = start + 1;
		     end < all.count && all.items[end].symbol == all.items[start].symbol;)
			end++;
		if (one_build_has_several(all.items + start, all.items + end))
			tell_apart(h, all.items + start, all.items + end, style);
	}
	free(all.items);
	free(ambiguous);
}
