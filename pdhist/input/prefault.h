/*
 * Jobs for the kernel's work on a mapped file: filling page tables ahead of the reader,
 * and emptying them behind it.  They never look at a byte.
 */
#pragma once

#include "common/stream/reader.h"

struct prefaulter *prefaulter_start(struct pd_reader *in); /* NULL if it would not help */
void prefaulter_stop(struct prefaulter *prefaulter);	   /* once in is closed; NULL is allowed */
