/*
 * Reading /proc/kallsyms, which takes the kernel longer to print than most recordings take to
 * count.  A job reads it, only as far as is needed, and only the lines near the hits are parsed.
 */
#pragma once

#include "pdhist/base/text_file.h"

/* The only addresses that will be looked up, if those are known, and the kernel's recorded base. */
struct kernel_hits {
	uint64_t *addresses;
	size_t count;
	const char *reference; /* a symbol */
	uint64_t base;	       /* its address */
};

struct live_kallsyms *live_kallsyms_start(void);

/*
 * Both free live.  The first sorts the hits and waits for the text, and returns false if that
 * cannot be read.  The second allows NULL.
 */
bool live_kallsyms_finish(struct live_kallsyms *live, struct kernel_hits *hits,
			  struct text_file *file);
void live_kallsyms_cancel(struct live_kallsyms *live);
