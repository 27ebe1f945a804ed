/* What --last keeps of the records that have left its window. */
#pragma once

#include "common/record/meta.h"
#include "common/record/record.h"

/* sideband.c */

/* Borrows meta.  Beyond `limit` bytes it drops the oldest mappings, and those of data first. */
struct sideband *sideband_new(const struct pd_meta *meta, size_t limit);

/* Take in a segment, whose records other than samples are in time order. */
void sideband_update(struct sideband *p, const struct pd_buffer *records);
size_t sideband_size(const struct sideband *p); /* in bytes */

/* Append it all.  The waits begin at that time. */
void sideband_put(struct sideband *p, uint64_t time, struct pd_buffer *b);
void sideband_free(struct sideband *p);

/* mappings.c */

/* Nothing reports an unmapping, so a mapping goes only once later ones hide all of it. */
void mappings_drop_hidden(struct pd_buffer *records);

/* Drop the oldest that are of data, or of any kind, until at most `size` bytes are left. */
void mappings_drop_oldest(struct pd_buffer *records, size_t size, bool only_data);
