/* Call stacks and branch stacks: --call-graph and -j. */
#ifndef PDRECORD_STACKS_H
#define PDRECORD_STACKS_H

#include <linux/perf_event.h>
#include <stdint.h>

enum call_graph_kind { CALL_GRAPH_NONE, CALL_GRAPH_FP, CALL_GRAPH_DWARF, CALL_GRAPH_LBR };

struct call_graph {
	enum call_graph_kind kind;
	uint32_t dump_size; /* bytes of stack, for dwarf */
	uint16_t depth;	    /* for fp; 0 leaves it to the kernel */
};

/* Both exit 2 on misuse. */
struct call_graph call_graph_parse(const char *text);
uint64_t branch_filter_parse(const char *text); /* PERF_SAMPLE_BRANCH_* */

void call_graph_ask(const struct call_graph *graph, struct perf_event_attr *attr);

#endif
