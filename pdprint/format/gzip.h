/* gzip, which pprof's files are wrapped in. */
#ifndef PDPRINT_FORMAT_GZIP_H
#define PDPRINT_FORMAT_GZIP_H

#include "common/base/memory.h"

void put_gzipped(struct pd_buffer *out, const struct pd_buffer *data);

#endif
