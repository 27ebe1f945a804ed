/* The filter: pass a stream on, with samples for its CPU-MSF data and rounds that hold for them. */
#pragma once

#include "common/stream/writer.h"

/* Borrows in and out.  With strip, CPU-MSF data is dropped once decoded. */
struct decoder *decoder_new(struct pd_reader *in, struct pd_writer *out, bool strip);
void decoder_push(struct decoder *d, const struct pd_record *rec); /* the record just read */
void decoder_finish(struct decoder *d); /* decodes what is left, reports losses, and frees d */
