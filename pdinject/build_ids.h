/*
 * Add the build-id of each binary that is hit, before its first sample.  There is no process
 * model: a binary is hit when an address falls where any process has mapped it.  So there may be
 * a few ids too many.
 */
#ifndef PDINJECT_BUILD_IDS_H
#define PDINJECT_BUILD_IDS_H

#include "common/writer.h"

/* Borrows in and out, and takes in->on_refill. */
struct build_ids *build_ids_new(struct pd_reader *in, struct pd_writer *out);

/* Pass on the record just read, after any ids that it calls for. */
void build_ids_pass(struct build_ids *b, const struct pd_record *rec);

void build_ids_finish(struct build_ids *b); /* writes whatever is held, then frees b */

#endif
