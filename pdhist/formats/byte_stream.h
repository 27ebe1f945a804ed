/*
 * The bytes of another tool's profile, without its gzip layer and in UTF-8 if it is UTF-16.  Only
 * the line or the message at hand is held in memory.
 */
#pragma once

#include "common/stream/reader.h"

enum { LINE_SIZE_MAX = 64 << 20, WHOLE_SIZE_MAX = 512 << 20 };

struct byte_stream {
	struct pd_reader *in;
	struct pd_buffer buffer; /* the bytes from `at` on have not been taken */
	size_t at;
	uint64_t offset;	 /* of the buffer's first byte */
	uint64_t line;		 /* the number of the line that was taken last */
	struct z_stream_s *gzip; /* or NULL */
	char newline;
	bool has_ended, is_within_gzip;
};

void byte_stream_open(struct byte_stream *s, struct pd_reader *in);
void byte_stream_close(struct byte_stream *s);

/* All the bytes at hand, without taking them.  They are fewer than `size` only at the end. */
struct pd_cursor byte_stream_peek(struct byte_stream *s, size_t size);

/*
 * Take the next line, without the space at its end.  It is valid until the next call, and may be
 * changed in place.  NULL at the end.
 */
char *byte_stream_line(struct byte_stream *s);

/* Report the line that was taken last as damage.  The reading goes on. */
void byte_stream_refuse_line(struct byte_stream *s, const char *problem);
