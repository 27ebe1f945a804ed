/* What both gates ask of their evidence.  Where it falls short, these say so in flag's name. */
#pragma once

#include "pdprint/diff/comparison.h"
#include "pdprint/diff/runs.h"

bool evidence_is_whole(const char *flag, const struct runs *runs, enum side side);

/* samples has each side's count of the event, in its poorest run. */
bool evidence_is_enough(const char *flag, const uint64_t samples[2], const char *event);

/* The escape for names in a verdict. */
void put_unescaped(struct pd_buffer *out, const char *text);
