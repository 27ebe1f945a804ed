/* --cmdlines: what /proc says that a process was started with, while it is still there. */
#pragma once

#include "common/record/meta.h"

/*
 * For each COMM record between the offsets that begins a program, append a line if it is
 * caught.  meta is NULL for the records that describe running processes.
 */
void cmdlines_put(struct pd_buffer *records, size_t start, size_t end, const struct pd_meta *meta);
