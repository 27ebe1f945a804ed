/*
 * Passes a stream on, hands its AUX data to the right decoder, and holds back each FINISHED_ROUND
 * until it is true of the decoded samples too.
 */
#pragma once

#include "pdauxdecode/auxtrace/decoder.h"

/* The decoder for the type in an AUXTRACE_INFO record, or NULL if there is none. */
const struct aux_decoder *aux_decoder_of_type(uint32_t number);

/* It borrows in, out and itrace.  With strip, records that only decoding needs are dropped. */
struct dispatcher *dispatcher_new(struct pd_reader *in, struct pd_writer *out,
				  const struct itrace *itrace, bool strip);
void dispatcher_push(struct dispatcher *d, const struct pd_record *rec); /* the record just read */

/* Decode what is left, report losses, and free d.  Returns false if damaged data was skipped. */
bool dispatcher_finish(struct dispatcher *d);
