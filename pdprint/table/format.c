/* Aligned text for people: what a histogram becomes, and the other listings. */
#include <inttypes.h>

#include "pdprint/annotate/print.h"
#include "pdprint/table/parts.h"

static void table_histogram(struct printer *p, const struct pd_hist *h)
{
	struct ranking ranking;

	if (p->opt->annotate.symbol) {
		annotate_print(p, h);
		return;
	}
	ranking_init(&ranking, h, &p->opt->ranking, pd_put_escaped);
	if (ranking.per_sample)
		script_print(p, &ranking);
	else
		table_print(p, &ranking);
	ranking_free(&ranking);
	if (p->opt->threads)
		thread_table_print(p, h);
}

static void table_begin(struct printer *p, enum listing listing)
{
	static const char *const titles[] = {
		[LISTING_SAMPLES] =
		    "#  Tgid/Pid     CPU              Time      Period  Event: Address",
		[LISTING_STATS] = "Aggregated stats:",
		[LISTING_HEADER] = "# ========",
	};

	put_text(&p->text, titles[listing]);
	printer_end_line(p);
}

static void table_sample(struct printer *p, const struct raw_sample *sample)
{
	const struct pd_sample *s = sample->fields;
	struct pd_buffer *b = &p->text;
	size_t start = b->size;

	put_signed(b, s->pid);
	align_right(b, start, 7, ' ');
	put_char(b, '/');
	put_signed(b, s->tid);
	align_left(b, start, 15);
	start = b->size;
	if (s->cpu < 0)
		put_char(b, '-');
	else
		put_signed(b, s->cpu);
	align_right(b, start, 4, ' ');
	put_char(b, ' ');
	start = b->size;
	put_seconds(b, s->time);
	align_right(b, start, 17, ' ');
	put_char(b, ' ');
	start = b->size;
	put_unsigned(b, s->period);
	align_right(b, start, 11, ' ');
	put_text(b, "  ");
	put_text(b, sample->event);
	put_text(b, ": [");
	put_char(b, mode_letter(sample->mode));
	put_text(b, "] 0x");
	put_hex(b, s->ip);
	printer_end_line(p);
}

static void table_count(struct printer *p, const char *type, uint64_t count, uint64_t total)
{
	put_format(&p->text, "%20s events: %10" PRIu64 "  (%5.1f%%)", type, count,
		   100.0 * (double)count / (double)total);
	printer_end_line(p);
}

static void table_fact(struct printer *p, const char *name, const char *value)
{
	put_format(&p->text, "# %s : ", name);
	pd_put_escaped(&p->text, value);
	printer_end_line(p);
}

const struct format table_format = {
	.name = "table",
	.for_people = true,
	.escape = pd_put_escaped,
	.histogram = table_histogram,
	.listings = &(const struct listings){ table_begin, table_sample, table_count, table_fact },
};
