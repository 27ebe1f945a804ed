#include "pdrecord/flight/window.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <time.h>

#include "common/stream/order.h"
#include "common/stream/writer.h"
#include "pdrecord/describe/describe.h"
#include "pdrecord/flight/sideband.h"

enum { SEGMENTS = 16 }; /* so a recording is at most that part longer than was asked */
enum { PAST_BYTES_MIN = 1 << 20 };

struct segment {
	STAILQ_ENTRY(segment) link;
	struct pd_buffer records;
	uint64_t began; /* the time of its first record that has one, or 0 */
};

struct window {
	const struct options *opt;
	struct pd_meta meta;
	struct pd_buffer head;
	struct sideband *past;
	STAILQ_HEAD(, segment) segments;
	struct segment *last;
	size_t size;	      /* of those before the last */
	uint64_t latest;      /* of the records' times; they may reach this thread much later */
	uint64_t crowded_out; /* the end of the latest segment that had to go early, or 0 */
	bool has_failed;
};

static void begin_segment(struct window *w)
{
	w->last = pd_alloc(1, sizeof(*w->last));
	STAILQ_INSERT_TAIL(&w->segments, w->last, link);
}

struct window *window_new(const struct options *opt, const struct event_list *events,
			  struct pd_buffer *head)
{
	struct window *w = pd_alloc(1, sizeof(*w));

	*w = (struct window){ .opt = opt, .head = *head };
	w->past = sideband_new(&w->meta, MAX(opt->queue_bytes / 2, PAST_BYTES_MIN));
	*head = (struct pd_buffer){ 0 };
	header_declare(&w->meta, events);
	STAILQ_INIT(&w->segments);
	begin_segment(w);
	return w;
}

bool window_wants_segment(const struct options *opt, uint64_t age, size_t size)
{
	return age >= opt->last / SEGMENTS || size >= opt->queue_bytes / SEGMENTS;
}

void window_add(struct window *w, const struct pd_buffer *records)
{
	pd_put(&w->last->records, records->data, records->size);
	for (size_t at = 0; at < records->size;) {
		struct pd_record rec = pd_record_at(records->data + at);
		uint64_t time = pd_record_time(&w->meta, &rec);

		w->last->began = w->last->began ? w->last->began : time;
		w->latest = MAX(w->latest, time);
		at += rec.size;
	}
}

static void drop_first(struct window *w)
{
	struct segment *first = STAILQ_FIRST(&w->segments);

	STAILQ_REMOVE_HEAD(&w->segments, link);
	free(first->records.data);
	free(first);
}

static void let_go(struct window *w)
{
	for (struct segment *first; (first = STAILQ_FIRST(&w->segments)) != w->last;
	     drop_first(w)) {
		uint64_t next_began = STAILQ_NEXT(first, link)->began;
		uint64_t ended = next_began ? next_began : w->latest;
		bool is_old = ended + w->opt->last <= w->latest;

		if (!is_old && (w->size + sideband_size(w->past) <= w->opt->queue_bytes ||
				STAILQ_NEXT(first, link) == w->last))
			break;
		w->crowded_out = is_old ? w->crowded_out : ended;
		w->size -= first->records.size;
		sideband_update(w->past, &first->records);
	}
}

void window_end_segment(struct window *w)
{
	struct pd_buffer *records = &w->last->records;

	if (records->size) {
		records->data = pd_resize(records->data, records->size, 1);
		records->capacity = records->size;
	}
	w->size += records->size;
	w->last->began = w->last->began ? w->last->began : w->latest;
	begin_segment(w);
	let_go(w);
}

/* A sample that was held back for its wait may be older, and does no harm by coming first. */
static uint64_t first_time(const struct window *w)
{
	uint64_t first = PD_NEVER;
	const struct segment *s;
	unsigned rounds = 0;

	STAILQ_FOREACH(s, &w->segments, link)
	{
		for (size_t at = 0; at < s->records.size && (rounds < 2 || first == PD_NEVER);) {
			struct pd_record rec = pd_record_at(s->records.data + at);
			uint64_t time =
			    rec.type == PERF_RECORD_SAMPLE ? 0 : pd_record_time(&w->meta, &rec);

			first = time ? MIN(first, time) : first;
			rounds += rec.type == PD_RECORD_FINISHED_ROUND;
			at += rec.size;
		}
	}
	return first == PD_NEVER ? 0 : first;
}

void window_save(struct window *w)
{
	char *path = pd_dated_path(w->opt->common.output, time(NULL));
	int error = 0;
	struct pd_output file = { path, &error, .is_numbered = true, .keeps_partial = true };
	struct pd_writer *out = pd_writer_over(pd_output_create(file, 0600), w->opt->common.level);
	struct pd_buffer past = { 0 };
	const struct segment *s;
	uint64_t now = w->latest;

	let_go(w);
	if (w->crowded_out && w->crowded_out + w->opt->last > now)
		pd_warn("%s: it has only the last %.1f of %.1f s; raise --buffer, or record less",
			path, (double)(now - w->crowded_out) / PD_SECOND,
			(double)w->opt->last / PD_SECOND);
	sideband_put(w->past, first_time(w), &past);
	pd_write_records(out, w->head.data, w->head.size);
	pd_write_records(out, past.data, past.size);
	STAILQ_FOREACH(s, &w->segments, link)
	pd_write_records(out, s->records.data, s->records.size);
	pd_writer_close(out);
	if (error)
		pd_error("cannot save %s: %s; any part that was written is in a file that ends in "
			 ".partial",
			 path, strerror(error));
	w->has_failed |= error != 0;
	free(past.data);
	free(path);
}

bool window_close(struct window *w)
{
	bool is_whole = !w->has_failed;

	while (!STAILQ_EMPTY(&w->segments))
		drop_first(w);
	sideband_free(w->past);
	pd_meta_free(&w->meta);
	free(w->head.data);
	free(w);
	return is_whole;
}
