#include "pdrecord/syntax/call_graph.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/memory.h"
#include "common/cli/suggest.h"

enum { DUMP_FOR_BURSTS = 8192 };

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

/* A leaf on arm64 makes no frame record, so its caller is only in the link register, x30. */
#if defined(__aarch64__)
#define LEAF_REGISTERS (UINT64_C(1) << 30)
#else
#define LEAF_REGISTERS UINT64_C(0)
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

/* A number, with K for 1024; 0 if it is anything else, or over 64K. */
static uint32_t amount_of(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || value > 65536)
		return 0;
	if (strcasecmp(end, "K") == 0)
		return value <= 64 ? (uint32_t)value * 1024 : 0;
	return *end ? 0 : (uint32_t)value;
}

char *call_graph_parse(const char *text, struct call_graph *graph)
{
	const char *comma = strchr(text, ',');
	uint32_t amount = comma ? amount_of(comma + 1) : 0;

	if (is_mode(text, "fp")) {
		if (comma && (!amount || amount > UINT16_MAX))
			return pd_format("expected a depth from 1 to %d", UINT16_MAX);
		graph->kind = CALL_GRAPH_FP;
		graph->depth = comma ? (uint16_t)amount : graph->depth;
	} else if (is_mode(text, "dwarf")) {
		if (comma && !amount)
			return pd_strdup("expected a size of at most 64K, which is all that a "
					 "sample holds");
		if (!UNWIND_REGISTERS)
			return pd_strdup("dwarf works on x86, arm64 and s390x; use fp here");
		graph->kind = CALL_GRAPH_DWARF;
		if (comma)
			graph->dump_size = amount > DUMP_MAX ? DUMP_MAX : (amount + 7) / 8 * 8;
	} else if (strcmp(text, "lbr") == 0) {
		graph->kind = CALL_GRAPH_LBR;
	} else if (strcmp(text, "no") == 0) {
		graph->kind = CALL_GRAPH_NONE;
	} else {
		return pd_strdup("expected fp[,DEPTH], dwarf[,SIZE], lbr or no");
	}
	return NULL;
}

static char *add_branch_kind(const char *word, uint64_t *bits)
{
	struct pd_suggestions near = { .typed = word };

	for (size_t i = 0; i < PD_COUNT(branch_kinds); i++) {
		if (strcasecmp(word, branch_kinds[i].name) == 0) {
			*bits |= branch_kinds[i].bit;
			return NULL;
		}
	}
	for (size_t i = 0; i < PD_COUNT(branch_kinds); i++)
		pd_suggestions_offer(&near, branch_kinds[i].name);

	char *hint = pd_suggestions_finish(&near);
	char *problem =
	    pd_format("unknown kind of branch \"%s\"%s", word,
		      *hint ? hint : "; try any, any_call, any_ret, ind_call, cond, u or k");

	free(hint);
	return problem;
}

char *branch_filter_parse(const char *text, uint64_t *bits)
{
	char *copy = pd_strdup(text), *rest = copy, *problem = NULL;

	for (const char *word; !problem && (word = strsep(&rest, ","));)
		problem = add_branch_kind(word, bits);
	free(copy);
	if (!(*bits & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*bits |= PERF_SAMPLE_BRANCH_ANY;
	return problem;
}

void call_graph_ask_registers(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = UNWIND_REGISTERS;
}

void call_graph_ask(const struct call_graph *graph, struct perf_event_attr *attr)
{
	if (graph->kind == CALL_GRAPH_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = graph->depth;
	if (graph->kind == CALL_GRAPH_FP && LEAF_REGISTERS) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = LEAF_REGISTERS;
	} else if (graph->kind == CALL_GRAPH_DWARF) {
		call_graph_ask_registers(attr);
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		/* Nothing spaces out the samples of an event that is sampled every time. */
		attr->sample_stack_user = graph->dump_size ? graph->dump_size
					  : !attr->freq && attr->sample_period == 1
					      ? DUMP_FOR_BURSTS
					      : DUMP_MAX;
		attr->exclude_callchain_user = 1;
	} else if (graph->kind == CALL_GRAPH_LBR) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_HW_INDEX;
	}
}
