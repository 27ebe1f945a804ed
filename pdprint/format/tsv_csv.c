/* Tab- and comma-separated values: one line of column names, then plain rows. */
#include <stdlib.h>

#include "pdprint/format/formats.h"

/* Outermost first, as in a folded stack. */
static void put_stack(struct pd_buffer *b, struct ranking *ranking, const struct pd_row *row)
{
	const struct pd_hist *h = ranking->hist;
	PD_ARRAY(uint32_t) frames = { 0 };

	if (!row->stack)
		*PD_PUSH(frames) = row->frame;
	for (uint32_t n = row->stack; n; n = h->nodes.items[n].caller)
		*PD_PUSH(frames) = h->nodes.items[n].frame;
	while (frames.count--) {
		uint32_t symbol = h->frames.items[frames.items[frames.count]].symbol;

		folded_escape(b, ranking->names.ranked[ranking->names.rank[symbol]].text);
		if (frames.count)
			put_char(b, ';');
	}
	free(frames.items);
}

static bool starts_formula(const char *text)
{
	text += strspn(text, " \"");
	return *text && strchr("=+-@", *text);
}

/*
 * RFC 4180, and an apostrophe before what a spreadsheet would take for a formula.  In some
 * locales it splits at semicolons, whatever the quotes say, so a cell may begin there too.
 */
static void csv_quote(struct pd_buffer *b, size_t start)
{
	put_char(b, '\0');

	const char *field = (const char *)b->data + start;
	bool quoted = strpbrk(field, ",;\"") || *field == ' ';

	b->size--;
	if (!quoted && !starts_formula(field))
		return;

	char *text = pd_strdup(field);

	b->size = start;
	put_text(b, quoted ? "\"" : "");
	for (const char *at = text; *at; at++) {
		if ((at == text || at[-1] == ';') && starts_formula(at))
			put_char(b, '\'');
		put_repeated(b, *at, *at == '"' ? 2 : 1);
	}
	put_text(b, quoted ? "\"" : "");
	free(text);
}

const struct format tsv_format = {
	.name = "tsv",
	.suffixes = { ".tsv" },
	.escape = pd_put_escaped,
	.histogram = fields_histogram,
	.lists = true,
	.dialect = &(const struct dialect){ .separator = '\t', .stack = put_stack },
};

const struct format csv_format = {
	.name = "csv",
	.suffixes = { ".csv" },
	.escape = pd_put_escaped,
	.histogram = fields_histogram,
	.lists = true,
	.dialect =
	    &(const struct dialect){ .separator = ',', .quote = csv_quote, .stack = put_stack },
};
