/* Sorting one recording by time. */
#pragma once

#include "common/stream/writer.h"

/*
 * Copy in to out in time order, with rounds that let a later stage hold little.  What is held
 * beyond max_bytes is spilled to a temporary file.  Damage is reported through in.
 */
void sort_recording(struct pd_reader *in, struct pd_writer *out, size_t max_bytes);
