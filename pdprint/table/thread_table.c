/* Each thread's counts: a column for each event, or under --pretty raw a line. */
#include <stdlib.h>
#include <sys/param.h>

#include "pdprint/model/events.h"
#include "pdprint/table/table.h"

enum { ID_WIDTH = 8, COUNT_WIDTH = 16 };

static void put_cell(struct printer *p, const char *text, size_t width)
{
	const char *separator = p->opt->separator;

	put_text(&p->text, separator ? separator : "  ");

	size_t start = p->text.size;

	pd_put_escaped(&p->text, text);
	align_right(&p->text, start, separator ? 0 : width, ' ');
}

static void put_count(struct printer *p, uint64_t count, size_t width)
{
	put_cell(p, "", 0);
	put_padded(&p->text, count, p->opt->separator ? 0 : width, ' ');
}

static void put_thread(struct printer *p, const struct pd_thread_count *sum)
{
	if (p->opt->separator)
		put_format(&p->text, "%d%s%d", sum->tgid, p->opt->separator, sum->pid);
	else
		put_format(&p->text, "  %*d  %*d", ID_WIDTH, sum->tgid, ID_WIDTH, sum->pid);
}

static size_t event_width(const struct pd_hist *h, size_t event)
{
	return MAX(strlen(event_name(h, event)), COUNT_WIDTH);
}

static void put_raw(struct printer *p, const struct pd_hist *h, const struct pd_thread_count *sums,
		    size_t count)
{
	size_t width = 0;

	for (size_t event = 0; event < h->events.count; event++)
		width = MAX(width, event_width(h, event));
	put_cell(p, "Name", width);
	put_cell(p, "Count", COUNT_WIDTH);
	printer_end_line(p);
	for (size_t n = 0; n < count; n++) {
		put_thread(p, &sums[n]);
		put_cell(p, event_name(h, sums[n].event), width);
		put_count(p, sums[n].value, COUNT_WIDTH);
		printer_end_line(p);
	}
}

static void put_normal(struct printer *p, const struct pd_hist *h,
		       const struct pd_thread_count *sums, size_t count)
{
	for (size_t event = 0; event < h->events.count; event++)
		put_cell(p, event_name(h, event), event_width(h, event));
	printer_end_line(p);
	for (size_t n = 0; n < count;) {
		const struct pd_thread_count *thread = &sums[n];

		put_thread(p, thread);
		for (size_t event = 0; event < h->events.count; event++) {
			bool has = n < count && sums[n].tgid == thread->tgid &&
				   sums[n].pid == thread->pid && sums[n].event == event;

			put_count(p, has ? sums[n++].value : 0, event_width(h, event));
		}
		printer_end_line(p);
	}
}

void thread_table_print(struct printer *p, const struct pd_hist *h)
{
	size_t count;
	struct pd_thread_count *sums = thread_counts_sum(h, &count);

	if (count) {
		put_format(&p->text, "# %*s", p->opt->separator ? 0 : ID_WIDTH, "PID");
		put_cell(p, "TID", ID_WIDTH);
		if (p->opt->raw_threads)
			put_raw(p, h, sums, count);
		else
			put_normal(p, h, sums, count);
	}
	free(sums);
}
