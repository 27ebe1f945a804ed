/* Which level of memory served a load or a store. */
#include "pdauxdecode/spe/packet.h"
#include "pdauxdecode/spe/spe.h"

#define HIT(level, number)                                                                         \
	(PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level) | PERF_MEM_S(LVLNUM, number))
#define PEER (UINT64_C(2) << PERF_MEM_SNOOPX_SHIFT) /* from another core's cache */

/* The source numbers are from the cores' reference manuals.  Returns 0 for an unknown one. */
static uint64_t by_source(uint64_t source)
{
	static const uint64_t levels[] = {
		[0] = HIT(L1, L1) | PERF_MEM_S(SNOOP, NONE),
		[8] = HIT(L2, L2) | PERF_MEM_S(SNOOP, NONE),
		[9] = HIT(L2, L2) | PEER,		     /* a peer core */
		[10] = HIT(L3, L3) | PEER,		     /* the local cluster */
		[11] = HIT(L3, L3) | PERF_MEM_S(SNOOP, HIT), /* the system cache */
		[12] = HIT(L3, L3) | PEER,		     /* a peer cluster */
		[13] = HIT(REM_CCE1, ANY_CACHE) | PERF_MEM_S(REMOTE, REMOTE) | PEER,
		[14] = HIT(LOC_RAM, RAM) | PERF_MEM_S(SNOOP, NONE),
	};

	return source < PD_COUNT(levels) ? levels[source] : 0;
}

static uint64_t by_events(uint64_t events)
{
	uint64_t level = events & EVENT_REMOTE ? PERF_MEM_S(REMOTE, REMOTE) : 0;

	if (events & (EVENT_LLC_ACCESS | EVENT_LLC_MISS))
		return level | PERF_MEM_S(LVL, L3) |
		       (events & EVENT_LLC_MISS ? PERF_MEM_S(LVL, MISS) : PERF_MEM_S(LVL, HIT));
	if (events & (EVENT_L1_ACCESS | EVENT_L1_MISS))
		return level | PERF_MEM_S(LVL, L1) |
		       (events & EVENT_L1_MISS ? PERF_MEM_S(LVL, MISS) : PERF_MEM_S(LVL, HIT));
	return level;
}

uint64_t data_source_of(const struct operation *op, bool neoverse)
{
	if (!op->loads && !op->stores)
		return 0;

	uint64_t level = neoverse && op->loads && op->has_source ? by_source(op->source) : 0;
	uint64_t source = (op->loads ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE)) |
			  (level ? level : by_events(op->events));

	if (op->events & (EVENT_TLB_ACCESS | EVENT_TLB_MISS))
		source |=
		    PERF_MEM_S(TLB, WK) |
		    (op->events & EVENT_TLB_MISS ? PERF_MEM_S(TLB, MISS) : PERF_MEM_S(TLB, HIT));
	return source;
}
