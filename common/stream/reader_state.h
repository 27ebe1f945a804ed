/* What the reader's parts share: reader_open.c finds recordings, and reader.c their records. */
#pragma once

#include <sys/stat.h>

#include "common/stream/perf_file.h"
#include "common/stream/source.h"

enum { PD_DAMAGE_SHOWN = 5 };

struct pd_reader_state {
	struct pd_chunk_pool pool;
	struct pd_source outer;	  /* the input */
	struct pd_source inner;	  /* what its compressed records expand to */
	struct pd_source made_up; /* records that stand for a header; they come first */
	struct pd_source *lender; /* whose window the reader has taken over, or NULL */
	uint64_t packed_offset;	  /* of the last compressed record */

	struct pd_file_plan plan;
	struct pd_buffer feature; /* a foreign one, or simpleperf's pieces, being joined */
	bool ended;		  /* the recording has */
	bool another;		  /* one begins where it ended */
	bool end_due;		  /* it has promised an end mark */
	bool order_stated, unknown_seen;
	uint64_t damage_count;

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

/* Go on to the next data.N of a folder; false if there is none. */
bool pd_reader_next_part(struct pd_reader *in);

/* Have records, which this frees, come before any others. */
void pd_reader_make_up(struct pd_reader *in, struct pd_buffer *records, uint64_t offset);
