#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "pdprint/base/radix.h"
#include "pdprint/output/prepare.h"
#include "pdprint/picture/markup.h"
#include "pdprint/picture/picture.h"

enum { LANE_SLICES_MAX = 1024 }; /* more than pdhist makes */

static void number_threads(struct detail *d)
{
	const struct pd_row *rows = d->hist->rows.items;
	size_t count = d->hist->rows.count;
	struct sortable *order = pd_alloc(2 * count + 1, sizeof(*order));

	for (uint32_t n = 0; n < count; n++)
		order[n] = (struct sortable){
			(uint64_t)(uint32_t)rows[n].tgid << 32 | (uint32_t)rows[n].pid, n
		};
	radix_sort(order, order + count, count);
	for (size_t i = 0; i < count; i++) {
		uint32_t n = order[i].item;

		if (!i || order[i].key != order[i - 1].key)
			*PD_PUSH(d->lives) = (struct lifetime){ n, n };
		d->threads[n] = (uint32_t)d->lives.count - 1;

		struct lifetime *life = &d->lives.items[d->threads[n]];

		life->first = rows[n].time < rows[life->first].time ? n : life->first;
		life->last = rows[n].time >= rows[life->last].time ? n : life->last;
	}
	free(order);
}

void detail_init(struct detail *d, const struct pd_hist *h)
{
	uint64_t last = 0;

	*d = (struct detail){ .hist = h,
			      .origin = h->rows.count ? UINT64_MAX : 0,
			      .slice = MAX(h->slice, 1),
			      .threads = pd_alloc(h->rows.count + 1, sizeof(*d->threads)),
			      .locations = pd_alloc(h->frames.count, sizeof(*d->locations)) };
	for (size_t n = 0; n < h->rows.count; n++) {
		const struct pd_row *row = &h->rows.items[n];

		d->origin = MIN(d->origin, row->time);
		last = MAX(last, row->time);
		d->locations[row->frame] = 1;
	}
	for (size_t n = 0; n < h->frames.count; n++) /* the runtime-only view gives these samples */
		d->locations[n] |=
		    frame_is_runtime(h, &h->frames.items[n]) || !h->frames.items[n].object;
	while ((last - d->origin) / d->slice >= LANE_SLICES_MAX)
		d->slice *= 2;
	d->slices = (uint32_t)((last - d->origin) / d->slice) + 1;
	for (uint32_t n = 0, count = 0; n < h->frames.count; n++)
		if (d->locations[n] || h->frames.items[n].site_line)
			d->locations[n] = ++count;
	number_threads(d);
}

void detail_free(struct detail *d)
{
	free(d->threads);
	free(d->locations);
	free(d->lives.items);
}

static void put_line(struct pd_buffer *out, struct pd_hist *texts, const char *file, uint32_t line)
{
	struct pd_buffer scratch = { 0 };

	put_item(out, pd_hist_string(texts, printable(&scratch, file)));
	put_item(out, line);
	free(scratch.data);
}

void detail_put(const struct detail *d, const struct stack_names *labels, struct pd_hist *texts,
		struct pd_buffer *out)
{
	const struct pd_hist *h = d->hist;

	put_format(out, "{\"origin\":%" PRId64 ",\"slice\":%" PRIu64 ",\"slices\":%u,\"threads\":[",
		   (int64_t)(d->origin - h->start), d->slice, d->slices);
	for (size_t n = 0; n < d->lives.count; n++) {
		const struct pd_row *row = &h->rows.items[d->lives.items[n].last];

		put_comma(out);
		put_format(out, "[%d,%d", row->tgid, row->pid);
		put_raw_string(out, pd_hist_text(h, row->comm));
		put_item(out, (row->time - h->rows.items[d->lives.items[n].first].time) / d->slice);
		put_char(out, ']');
	}
	put_text(out, "],\"locations\":[");
	for (size_t n = 0; n < h->frames.count; n++) {
		const struct pd_frame *frame = &h->frames.items[n];

		if (!d->locations[n])
			continue;
		put_comma(out);
		put_format(out, "[%u", labels->frames[n] / 2);
		/*
		 * A caller has only its call site, though the runtime-only view gives it samples
		 * too.
		 */
		put_line(out, texts, pd_hist_text(h, frame->line ? frame->file : frame->site_file),
			 frame->line ? frame->line : frame->site_line);
		put_format(out, ",\"0x%" PRIx64 "\"", frame->addr);
		if (frame->site_line)
			put_line(out, texts, pd_hist_text(h, frame->site_file), frame->site_line);
		put_char(out, ']');
	}
	put_text(out, "]}");
}
