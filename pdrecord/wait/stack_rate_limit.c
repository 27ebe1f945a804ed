/*
 * Which short waits keep their stacks.  All do while that is cheap.  Beyond it, a wait's chance
 * goes by its length and by nothing else about it, so those that are kept can stand for the rest.
 */
#include "pdrecord/wait/wait.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"

enum { STACKS_A_SECOND = 2000, BYTES_A_SECOND = 5000000 };

/* In debt beyond the burst, each doubling halves the chances, until they match the budget. */
enum { BURST = 500 * PD_MILLISECOND, DOUBLING = 50 * PD_MILLISECOND, DOUBLINGS_MAX = 16 };
enum { SURE_LENGTH = 20 * PD_MICROSECOND }; /* of a wait that is still kept before any doubling */

bool stack_rate_limit_keeps(const struct rate_limit *limit, uint64_t end, uint64_t length,
			    bool is_first)
{
	uint64_t debt = rate_limit_debt(limit, end);
	uint64_t doublings = (debt - MIN(debt, BURST)) / DOUBLING;

	return debt <= BURST ||
	       (doublings <= DOUBLINGS_MAX &&
		(is_first || arc4random_uniform((uint32_t)SURE_LENGTH << doublings) < length));
}

void stack_rate_limit_spend(struct rate_limit *limit, uint64_t end, size_t bytes)
{
	rate_limit_spend(limit, end,
			 MAX(PD_SECOND / STACKS_A_SECOND, bytes * (PD_SECOND / BYTES_A_SECOND)));
}
