/* The interpreters of DWARF's call frame instructions and of the expressions within them. */
#pragma once

#include "pdhist/cfi/decoder.h"
#include "pdhist/cfi/registers.h"
#include "pdhist/cfi/rule.h"

/* What a CIE (common information entry) says about its FDEs. */
struct cie_info {
	uint64_t code_alignment, data_alignment, link;
	uint8_t encoding; /* of addresses */
	bool signal_frame;
	struct decoder instructions;
};

/*
 * Run the instructions `own` of the FDE for the function at start, as far as address, and give the
 * rule there.  False if they are damaged or define no CFA.
 */
bool cfi_interpret(const struct cie_info *common, struct decoder own, uint64_t start,
		   uint64_t address, unsigned nr_registers, struct rule_pool *rules,
		   struct unwind_rule *rule);

/* Append operations to the pool: the expression in d, or one that gives the CFA plus offset. */
void expression_add(struct rule_pool *rules, struct decoder d);
void expression_add_cfa(struct rule_pool *rules, int32_t offset);

/* False if the expression needs a value that the sample lacks, or an unsupported operation. */
bool expression_evaluate(struct unwind_state *s, const struct dwarf_op *ops, size_t count,
			 uint64_t cfa, uint64_t *result);
