/* The filter: pass a stream on, with samples for its AUX data and rounds that hold for them. */
#pragma once

#include "common/stream/writer.h"
#include "pdauxdecode/samples/itrace.h"

/* Borrows all three.  With strip, what served only the decoding is dropped. */
struct decoder *decoder_new(struct pd_reader *in, struct pd_writer *out,
			    const struct itrace *itrace, bool strip);
void decoder_push(struct decoder *d, const struct pd_record *rec); /* the record just read */

/* Decode what is left, report losses, and free d.  False if damaged data was skipped. */
bool decoder_finish(struct decoder *d);
