/* Every record, with its offset and fields. */
#pragma once

#include "common/stream/reader.h"
#include "pdprint/output/printer.h"

/* For the record just read.  One that is malformed is shown as bytes, and reported through in. */
void dump_record(struct printer *p, struct pd_reader *in, const struct pd_record *rec);
