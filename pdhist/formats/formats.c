#include "pdhist/formats/formats.h"

#include <ctype.h>
#include <stdlib.h>

enum { SNIFF_SIZE = 256 << 10, SNIFF_LINES = 20 };

/* A line of perf script's may end in a number too, so it comes before folded stacks. */
static const struct format *const formats[] = {
	&cpuprofile_format,
	&perf_script_format,
	&folded_format,
	&pprof_format,
};

bool format_is_json(struct pd_cursor start)
{
	for (const char *wanted = "{\""; *wanted; wanted++) {
		while (pd_left(&start) && isspace(*start.pos))
			start.pos++;
		if (pd_u8(&start) != (uint8_t)*wanted)
			return false;
	}
	return true;
}

/*
 * A text is in a format if half of its first lines are, so that a bad first line costs only itself.
 */
static bool knows_text(const struct format *format, struct pd_cursor start, char newline)
{
	size_t known = 0, lines = 0;

	while (pd_left(&start) && lines < SNIFF_LINES) {
		const unsigned char *end = memchr(start.pos, newline, pd_left(&start));
		size_t size = end ? (size_t)(end - start.pos) : pd_left(&start);
		char *line = pd_format("%.*s", (int)size, (const char *)start.pos);

		start.pos += size + (end != NULL);
		for (size = strlen(line); size && isspace((unsigned char)line[size - 1]);)
			line[--size] = '\0';
		if (*line && !format_is_comment(line)) {
			lines++;
			known += format->knows_line(line);
		}
		free(line);
	}
	return known && 2 * known >= lines;
}

static const struct format *format_of(struct byte_stream *s)
{
	struct pd_cursor start = byte_stream_peek(s, SNIFF_SIZE);

	if (!memchr(start.pos, s->newline, pd_left(&start))) /* the first stack may be that deep */
		start = byte_stream_peek(s, format_is_json(start) ? 0 : LINE_SIZE_MAX);
	for (size_t n = 0; n < PD_COUNT(formats); n++)
		if (formats[n]->knows_line ? knows_text(formats[n], start, s->newline)
					   : formats[n]->knows_start(start))
			return formats[n];
	return NULL;
}

/* perf reads no stream that has no event, so the output declares one that never counts. */
static void declare_dummy(struct pd_meta *meta)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_period = 1 };
	struct pd_buffer record = { 0 };

	pd_put_attr(&record, &attr, attr.size, &(uint64_t){ 1 }, 1);

	struct pd_record rec = pd_record_at(record.data);

	pd_meta_update(meta, &rec);
	free(record.data);
}

bool formats_read(struct pd_reader *in, struct report *report)
{
	struct byte_stream s;
	struct profile p;

	byte_stream_open(&s, in);

	const struct format *format = format_of(&s);

	if (format) {
		declare_dummy(&in->meta);
		profile_init(&p, in, report);
		format->read(&s, &p);
		profile_finish(&p);
	} else {
		pd_error("%s: byte 0: %s%s", in->name, in->other_kind,
			 s.gzip ? ""
				: "; nor is it folded stacks, pprof, a .cpuprofile or the text of "
				  "perf script");
	}
	byte_stream_close(&s);
	return format;
}
