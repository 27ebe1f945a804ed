/* gzip, which pprof's files are wrapped in. */
#ifndef PDPRINT_GZIP_H
#define PDPRINT_GZIP_H

#include "common/memory.h"

void put_gzipped(struct pd_buffer *out, const struct pd_buffer *data);

#endif
