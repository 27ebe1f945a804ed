/*
 * Sorted runs of records in one temporary file, merged as they are taken back.  Equal times come
 * back in the order in which they were added.  Runs are merged 32 at a time as they pile up, so
 * memory grows only with the logarithm of their number, by 3 MB a step.  A failed call exits 1.
 */
#pragma once

#include "common/record/record.h"

struct spill *spill_new(void); /* makes no file until it is needed */
void spill_free(struct spill *s);

/* spill_add() copies a kernel record to the open run, whose times must not fall. */
void spill_add(struct spill *s, const struct pd_record *rec, uint64_t time);
void spill_end_run(struct spill *s);

bool spill_is_empty(const struct spill *s);

/* Lend the earliest record until the next call, if its time is at most limit. */
bool spill_take(struct spill *s, uint64_t limit, struct pd_record *rec);
