/* File-mode perf.data: all that stands around the records.  Internal to common/. */
#pragma once

#include "common/base/io.h"
#include "common/stream/reader.h"

enum { PD_PIPE_HEADER_SIZE = 16, PD_EARLY_HEADER_SIZE = 72, PD_FILE_HEADER_SIZE = 104 };

struct pd_section {
	uint64_t offset, size;
};

struct pd_file_plan {
	uint64_t data_start, data_end; /* data_end may lie past the end of a file that was cut */
	uint64_t end;		       /* of the recording, where another may begin */
	bool killed;		       /* the header gives no size for the data */
};

/*
 * Append, as records, what the header of the recording at offset base says.  Damage goes to
 * in; false if it leaves nothing to read.
 */
bool pd_file_read_header(struct pd_reader *in, int fd, uint64_t base, uint64_t file_size,
			 struct pd_buffer *records, struct pd_file_plan *plan);

/* Convert a feature if it is foreign, and append it; one that cannot be costs a warning. */
void pd_file_put_feature(struct pd_reader *in, struct pd_buffer *records, uint64_t id,
			 struct pd_buffer *payload, uint32_t nr_cpus);

/* Collects what goes outside a file's data section.  Zero it to begin. */
struct pd_file_writer {
	struct pd_meta meta;
	struct pd_section attrs, data;
	uint64_t attr_size;
	size_t laid_out;	/* the number of events and ids that attrs covers */
	struct pd_buffer early; /* the records of features that came before the data */
};

/* Take rec if it belongs in the header; false if it belongs in the data. */
bool pd_file_take_header_record(struct pd_file_writer *file, const struct pd_record *rec);

/* Note that an AUXTRACE record stands at offset. */
void pd_file_index_aux(struct pd_file_writer *file, uint64_t offset, uint64_t size);

/*
 * Append all that precedes the data, with the header of a file whose writer was killed.  If the
 * file would outlive its writer, the features so far are also written as records, which that
 * header counts as the start of the data and the true header leaves out.
 */
void pd_file_begin(struct pd_file_writer *file, struct pd_buffer *out, bool outlives_writer);

/* With the data written up to offset end: write the rest and the true header, and free file. */
void pd_file_finish(struct pd_file_writer *file, struct pd_output *output, uint64_t end);
