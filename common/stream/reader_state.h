/* What the reader's parts share: reader_open.c finds recordings, and reader.c their records. */
#pragma once

#include <sys/stat.h>

#include "common/stream/perf_file.h"
#include "common/stream/source.h"

enum { PD_DAMAGE_SHOWN = 5 };

struct pd_reader_state {
	struct pd_chunk_pool pool;
	struct pd_source outer;	      /* the input */
	struct pd_source inner;	      /* what its compressed records expand to */
	struct pd_source synthesized; /* records that stand for a header; they come first */
	struct pd_source *lender;     /* whose window the reader has taken over, or NULL */
	uint64_t packed_offset;	      /* of the last compressed record */

	struct pd_file_plan plan;
	struct pd_buffer feature; /* a foreign one, or simpleperf's pieces, being joined */
	bool ended;		  /* the recording has */
	bool another;		  /* one begins where it ended */
	bool lost_framing;	  /* it ended at damage, so another may begin anywhere */
	bool end_due;		  /* it has promised an end mark */
	bool order_stated, unknown_seen;
	uint64_t damage_count;

	/* For naming a damaged recording among several. */
	uint64_t number, start, earlier_date;
	bool is_bad;

	struct stat identity;
	char *name;
	int folder;		       /* of a --threads recording, or -1 */
	PD_ARRAY(unsigned long) parts; /* the N of each data.N that is yet to be read, falling */
	char *folder_name;

	bool show_progress;
	uint64_t next_progress; /* milliseconds on the monotonic clock */
};

const char *pd_reader_name_of(uint32_t type); /* for a message */
bool pd_reader_is_magic(const unsigned char *bytes);
bool pd_reader_begins_as_magic(const unsigned char *bytes, size_t size); /* as far as they go */

/* Try to have size bytes at hand.  It may block, and move the window. */
bool pd_reader_have(struct pd_reader *in, struct pd_source *from, size_t size);

/*
 * The header and payload size of the record so far into the window, whose bytes stay as they are.
 */
struct pd_record pd_reader_header(const struct pd_source *from, size_t at, bool foreign,
				  uint64_t *payload);

/*
 * If the input's next `size` bytes are cut off by another recording, how many come before that; or
 * 0.  `is_broken` says that they are known to be no whole record.
 */
size_t pd_reader_find_cut(struct pd_reader *in, size_t size, bool is_broken);

bool pd_reader_skip_to_start(struct pd_reader *in); /* of the next recording; false if none */
uint64_t pd_file_find_start(int fd, uint64_t from, uint64_t to); /* likewise; or `to` */

/* Go on to the next data.N of a folder; false if there is none. */
bool pd_reader_next_part(struct pd_reader *in);

/* Have records, which this frees, come before any others. */
void pd_reader_synthesize(struct pd_reader *in, struct pd_buffer *records, uint64_t offset);
