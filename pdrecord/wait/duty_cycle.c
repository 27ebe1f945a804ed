/* The windows come at random, so each wait has the same chance, whatever the program's rhythm. */
#include "pdrecord/wait/wait.h"

#include <stdlib.h>
#include <sys/param.h>

/* Switching the event reaches every thread's copy, so with many threads windows grow. */
enum { WINDOW_MIN = 2 * PD_MILLISECOND, WINDOW_PER_COST = 8 };

/* Gives a window's length. */
static uint64_t switch_event(const struct counters *set, struct event *event, bool is_off)
{
	uint64_t before = pd_clock_read(CLOCK_THREAD_CPUTIME_ID);

	event->is_duty_cycled_off = is_off;
	counters_switch(set, event);

	uint64_t cost = pd_clock_read(CLOCK_THREAD_CPUTIME_ID) - before;

	return MAX(WINDOW_MIN, WINDOW_PER_COST * cost);
}

uint64_t duty_cycle_advance(const struct counters *set, struct event *event, uint64_t parts)
{
	if (event->is_duty_cycled_off)
		return switch_event(set, event, false);
	if (parts == 1) { /* once more, for a thread that was being cloned the last time */
		switch_event(set, event, false);
		return 0;
	}

	uint64_t mean = (parts - 1) * switch_event(set, event, true);

	return mean / 2 + mean / 1024 * arc4random_uniform(1024);
}
