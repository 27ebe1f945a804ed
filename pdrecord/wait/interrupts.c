#include "pdrecord/wait/interrupts.h"

#include <stdlib.h>

#include "pdrecord/system/machine.h"

enum { IN_HARD_IRQ = 0x08, IN_SOFT_IRQ = 0x10, IN_NMI = 0x40 };
enum { ENTRY, TIMERS };

/* Each reaches to the next symbol, unless one is named. */
static const struct {
	const char *start, *end;
} ranges[KERNEL_RANGES] = {
	[ENTRY] = { "__irqentry_text_start", "__irqentry_text_end" },
	[TIMERS] = { "__hrtimer_run_queues", NULL },
	{ "hrtimer_interrupt", NULL },
	{ "call_timer_fn", NULL },
	{ "run_timer_softirq", NULL },
};

void interrupts_load(struct interrupts *in)
{
	FILE *file = machine_open("/proc/kallsyms");
	char line[1024], *name;

	*in = (struct interrupts){ 0 };
	while (file && fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &name, 16);

		name += strlen(name) > 3 ? 3 : 0;
		name[strcspn(name, ".\n")] = '\0'; /* as the compiler may add ".isra.0" */
		for (size_t n = 0; n < KERNEL_RANGES; n++) {
			struct kernel_range *s = &in->ranges[n];

			if (!s->start && strcmp(name, ranges[n].start) == 0)
				s->start = address;
			else if (s->start && !s->end && address > s->start &&
				 (!ranges[n].end || strcmp(name, ranges[n].end) == 0))
				s->end = address;
		}
	}
	if (file)
		fclose(file);
}

static bool holds(const struct interrupts *in, size_t landmark, uint64_t address)
{
	return address >= in->ranges[landmark].start && address < in->ranges[landmark].end;
}

/* A thread that sends a packet to this machine does the soft interrupt's work itself. */
const char *interrupts_name(const struct interrupts *in, uint8_t flags, struct pd_items *chain)
{
	bool entered = false;
	uint64_t own = 0, sideband_timer = 0;

	for (; !entered && own < chain->count && pd_word(chain, own) != (uint64_t)PERF_CONTEXT_USER;
	     own++) {
		entered = holds(in, ENTRY, pd_word(chain, own));
		for (size_t n = TIMERS; n < KERNEL_RANGES; n++)
			sideband_timer =
			    holds(in, n, pd_word(chain, own)) ? own + 1 : sideband_timer;
	}
	if (!sideband_timer && !entered && !(flags & (IN_HARD_IRQ | IN_NMI)) &&
	    (!(flags & IN_SOFT_IRQ) || in->ranges[ENTRY].end))
		return NULL;
	chain->count = entered ? own : sideband_timer;
	return sideband_timer ? "[timer]" : "[interrupt]";
}
