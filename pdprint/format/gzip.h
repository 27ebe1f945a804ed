/* gzip, which pprof's files are wrapped in. */
#pragma once

#include "common/base/memory.h"

void put_gzipped(struct pd_buffer *out, const struct pd_buffer *data);
