#include "pdrecord/stacks.h"

#include <stdlib.h>
#include <strings.h>

#include "common/message.h"
#include "common/options.h"
#include "common/suggest.h"

enum { DUMP_DEFAULT = 8192, DUMP_MAX = 65528 };

/* The registers that unwinding may need, by the kernel's numbers in asm/perf_regs.h. */
#if defined(__x86_64__)
#define UNWIND_REGISTERS UINT64_C(0xff0fff) /* the kernel refuses ds, es, fs and gs */
#elif defined(__i386__)
#define UNWIND_REGISTERS UINT64_C(0xffff)
#elif defined(__aarch64__)
#define UNWIND_REGISTERS UINT64_C(0x1ffffffff) /* x0 to x30, sp and pc */
#elif defined(__s390x__)
#define UNWIND_REGISTERS UINT64_C(0x3ffffffff) /* r0 to r15, f0 to f15, the mask and pc */
#else
#define UNWIND_REGISTERS UINT64_C(0)
#endif

static const struct branch_kind {
	const char *name;
	uint64_t bit;
} branch_kinds[] = {
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "hw_index", PERF_SAMPLE_BRANCH_HW_INDEX },
};

static bool is_mode(const char *text, const char *mode)
{
	return strcspn(text, ",") == strlen(mode) && strncmp(text, mode, strlen(mode)) == 0;
}

struct call_graph call_graph_parse(const char *text)
{
	const char *comma = strchr(text, ',');

	if (is_mode(text, "fp")) {
		uint64_t depth =
		    comma ? pd_parse_number("--call-graph fp", comma + 1, 1, UINT16_MAX) : 0;

		return (struct call_graph){ .kind = CALL_GRAPH_FP, .depth = (uint16_t)depth };
	}
	if (is_mode(text, "dwarf")) {
		uint64_t size =
		    comma ? pd_parse_size("--call-graph dwarf", comma + 1, 1) : DUMP_DEFAULT;

		if (size > DUMP_MAX + 8) /* 64K stands for the most that there can be */
			pd_misuse("--call-graph %s: a sample holds at most %d bytes of stack", text,
				  DUMP_MAX);
		if (!UNWIND_REGISTERS)
			pd_misuse("--call-graph dwarf works on x86, arm64 and s390x; use fp here");
		size = size > DUMP_MAX ? DUMP_MAX : (size + 7) / 8 * 8;
		return (struct call_graph){ .kind = CALL_GRAPH_DWARF, .dump_size = (uint32_t)size };
	}
	if (strcmp(text, "lbr") != 0)
		pd_misuse("--call-graph %s: expected fp[,DEPTH], dwarf[,SIZE] or lbr", text);
	return (struct call_graph){ .kind = CALL_GRAPH_LBR };
}

static uint64_t branch_bit(const char *word, const char *list)
{
	struct pd_suggestions near = { .typed = word };

	for (size_t i = 0; i < PD_COUNT(branch_kinds); i++)
		if (strcasecmp(word, branch_kinds[i].name) == 0)
			return branch_kinds[i].bit;
	for (size_t i = 0; i < PD_COUNT(branch_kinds); i++)
		pd_suggestions_offer(&near, branch_kinds[i].name);

	char *hint = pd_suggestions_finish(&near);
	pd_misuse("-j %s: unknown kind of branch \"%s\"%s", list, word,
		  *hint ? hint : "; try any, any_call, any_ret, ind_call, cond, u or k");
}

uint64_t branch_filter_parse(const char *text)
{
	char *copy = pd_strdup(text), *rest = copy;
	uint64_t bits = 0;

	for (const char *word; (word = strsep(&rest, ","));)
		bits |= branch_bit(word, text);
	free(copy);
	return bits & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL ? bits : bits | PERF_SAMPLE_BRANCH_ANY;
}

void call_graph_ask(const struct call_graph *graph, struct perf_event_attr *attr)
{
	if (graph->kind == CALL_GRAPH_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = graph->depth;
	if (graph->kind == CALL_GRAPH_DWARF) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = UNWIND_REGISTERS;
		attr->sample_stack_user = graph->dump_size;
		attr->exclude_callchain_user = 1;
	} else if (graph->kind == CALL_GRAPH_LBR) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_HW_INDEX;
	}
}
