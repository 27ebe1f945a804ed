/*
 * /proc/kallsyms, which takes the kernel longer to print than most recordings take to count.  So it
 * is read by a job, and only the lines that matter are parsed.
 */
#pragma once

#include "pdhist/input/text_file.h"

struct live_kallsyms *live_kallsyms_start(void);

/* Both free it.  The first waits, and is false if it cannot be read; the second takes NULL. */
bool live_kallsyms_finish(struct live_kallsyms *live, struct text_file *file);
void live_kallsyms_cancel(struct live_kallsyms *live);

/*
 * Drop the kernel's lines that cannot name one of the addresses, which this sorts; unless the
 * symbol called reference is not at base, as in the recording.
 */
void live_kallsyms_narrow(struct text_file *file, const char *reference, uint64_t base,
			  uint64_t *addresses, size_t count);
