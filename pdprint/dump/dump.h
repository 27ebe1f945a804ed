/* Every record, with its offset and fields. */
#ifndef PDPRINT_DUMP_H
#define PDPRINT_DUMP_H

#include "common/reader.h"
#include "pdprint/printer.h"

/* For the record just read.  One that is malformed is shown as bytes, and reported through in. */
void dump_record(struct printer *p, struct pd_reader *in, const struct pd_record *rec);

#endif
