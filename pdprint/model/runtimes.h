/*
 * The language runtimes whose functions have frames of their own, each in a dso such as [python].
 */
#pragma once

#include "common/hist/hist.h"

struct runtime {
	const char *dso;
	const char *name;		  /* of the language, for people */
	char *(*brief)(const char *name); /* a function's short name, which the caller frees */
};

const struct runtime *runtime_of(const struct pd_hist *h,
				 const struct pd_frame *frame); /* or NULL */

static inline bool frame_is_runtime(const struct pd_hist *h, const struct pd_frame *frame)
{
	return runtime_of(h, frame);
}

/* The name of the runtime that h has frames of: "Runtime" if it has several, and NULL if none. */
const char *runtime_name(const struct pd_hist *h);
