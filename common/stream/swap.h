/* Conversion, in place, of what a host of the other byte order wrote.  Internal to common/. */
#pragma once

#include "common/record/meta.h"
#include "common/record/walk.h"

/* The header must be in host order already.  Fields that do not fit are left to the parsers. */
void pd_swap_record(const struct pd_meta *meta, const struct pd_record *rec);
