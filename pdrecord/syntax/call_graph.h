/* Call stacks and branch stacks: --call-graph and -j. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/record/sample.h"

enum { DUMP_MAX = 65528 };

/* The kernel's numbers for registers, as in asm/perf_regs.h. */
#if defined(__aarch64__)
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_PC = 32 };
#elif defined(__s390x__)
enum { REGISTER_FP = 11, REGISTER_SP = 15, REGISTER_PC = 33 };
#else
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 8 };
#endif
enum { REGISTERS_MAX = 64 };

enum call_graph_kind { CALL_GRAPH_NONE, CALL_GRAPH_FP, CALL_GRAPH_DWARF, CALL_GRAPH_LBR };

struct call_graph {
	enum call_graph_kind kind;
	uint32_t dump_size; /* bytes of stack, for dwarf; 0 for the default */
	uint16_t depth;	    /* for fp; 0 leaves it to the kernel */
};

/* Plain dwarf, which is to give whole stacks at a cost that need not be thought about. */
static inline bool call_graph_is_whole(const struct call_graph *graph)
{
	return graph->kind == CALL_GRAPH_DWARF && !graph->dump_size;
}

/* Both give NULL, or what is wrong, which the caller frees. */
char *call_graph_parse(const char *text, struct call_graph *graph);
char *branch_filter_parse(const char *text, uint64_t *bits); /* adds PERF_SAMPLE_BRANCH_* */

/* attr has its rate already. */
void call_graph_ask(const struct call_graph *graph, struct perf_event_attr *attr);

void call_graph_ask_registers(struct perf_event_attr *attr); /* those that dwarf takes */

/* Where a register stands among those that the attr asks for. */
static inline unsigned register_place(const struct perf_event_attr *attr, unsigned number)
{
	return (unsigned)__builtin_popcountll(attr->sample_regs_user &
					      ((UINT64_C(1) << number) - 1));
}

/* A user register of a sample, or 0 if it lacks that one. */
static inline uint64_t register_value(const struct perf_event_attr *attr,
				      const struct pd_sample *sample, unsigned number)
{
	return sample->user_regs.abi && attr->sample_regs_user >> number & 1
		   ? pd_word(&sample->user_regs.values, register_place(attr, number))
		   : 0;
}
