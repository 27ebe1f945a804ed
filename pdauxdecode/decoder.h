/* The filter: pass a stream on, with samples for its CPU-MSF data and rounds that hold for them. */
#pragma once

#include "common/stream/writer.h"

/* Borrows in and out.  With strip, CPU-MSF data is dropped once decoded. */
struct decoder *decoder_new(struct pd_reader *in, struct pd_writer *out, bool strip);
void decoder_push(struct decoder *d, const struct pd_record *rec); /* the record just read */

/* Decode what is left, report losses, and free d.  False if damaged data was skipped. */
bool decoder_finish(struct decoder *d);
