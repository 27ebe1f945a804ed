#include "pdprint/model/names.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "pdprint/base/radix.h"

/* A range of the order in which the strings' first `depth` bytes are equal. */
struct tie {
	size_t start, end, depth;
};

/* Up to 8 bytes as a number that sorts as they do.  Its last byte is 0 if the text has ended. */
static uint64_t prefix_of(const char *text)
{
	uint64_t prefix = 0;

	for (unsigned i = 0; i < 8 && text[i]; i++)
		prefix |= (uint64_t)(unsigned char)text[i] << (56 - 8 * i);
	return prefix;
}

/*
 * Sort by 8 bytes at a time, going deeper only where there are ties.  With qsort and strcmp
 * instead, printing a large histogram takes a fifth longer.
 */
static void sort_strings(const char *const *texts, struct sortable *order, size_t count)
{
	struct sortable *scratch = pd_resize(NULL, count, sizeof(*scratch));
	PD_ARRAY(struct tie) ties = { 0 };

	*PD_PUSH(ties) = (struct tie){ .end = count };
	while (ties.count) {
		struct tie tie = ties.items[--ties.count];

		for (size_t i = tie.start; i < tie.end; i++)
			order[i].key = prefix_of(texts[order[i].item] + tie.depth);
		radix_sort(order + tie.start, scratch, tie.end - tie.start);
		for (size_t start = tie.start, end; start < tie.end; start = end) {
			end = start + 1;
			while (end < tie.end && order[end].key == order[start].key)
				end++;
			if (end - start > 1 && order[start].key & 0xff)
				*PD_PUSH(ties) = (struct tie){ start, end, tie.depth + 8 };
		}
	}
	free(ties.items);
	free(scratch);
}

static void rank_texts(struct names *names, const char *const *texts, size_t count)
{
	struct sortable *order = pd_alloc(count, sizeof(*order));
	uint32_t ranks = 0;

	names->rank = pd_alloc(count, sizeof(*names->rank));
	names->ranked = pd_alloc(count, sizeof(*names->ranked));
	for (uint32_t i = 0; i < count; i++)
		order[i].item = i;
	sort_strings(texts, order, count);
	for (size_t i = 0; i < count; i++) {
		const char *text = texts[order[i].item];

		if (!ranks || strcmp(text, names->ranked[ranks - 1].text) != 0)
			names->ranked[ranks++].text = text;
		names->rank[order[i].item] = ranks - 1;
	}
	names->count = ranks;
	free(order);
}

void names_init(struct names *names, const struct pd_hist *h, const bool *shown, escape_fn *escape)
{
	size_t count = h->strings.count;
	const char **texts = pd_alloc(2 * count, sizeof(*texts)); /* the strings, then base names */
	uint32_t *bases = pd_alloc(count, sizeof(*bases));

	for (uint32_t n = 0; n < count; n++)
		texts[n] =
		    (!shown || shown[n]) && *pd_hist_text(h, n) ? pd_hist_text(h, n) : "[unknown]";
	for (size_t n = 0; n < h->frames.count; n++) {
		uint32_t file = h->frames.items[n].file;

		if (!file || bases[file])
			continue;

		const char *slash = strrchr(texts[file], '/');

		bases[file] = (uint32_t)count;
		texts[count++] = slash && slash[1] ? slash + 1 : texts[file];
	}
	*names = (struct names){ .escape = escape, .file_rank = bases };
	rank_texts(names, texts, count);
	for (size_t n = 0; n < h->strings.count; n++)
		bases[n] = names->rank[bases[n]];
	free(texts);
}

void names_free(struct names *names)
{
	free(names->rank);
	free(names->file_rank);
	free(names->ranked);
	free(names->escaped.data);
}

void names_put(struct names *names, uint32_t rank, struct pd_buffer *out)
{
	struct name *name = &names->ranked[rank];

	if (!name->size) {
		name->start = names->escaped.size;
		names->escape(&names->escaped, name->text);
		name->size = names->escaped.size - name->start;
	}
	pd_put(out, names->escaped.data + name->start, name->size);
}
