/* An unwind rule says how to compute the caller's registers at one address. */
#pragma once

#include <stdbool.h>

#include "common/base/memory.h"

enum register_rule_kind {
	RECOVER_AT_OFFSET,     /* the value is stored at the CFA plus offset */
	RECOVER_FROM_REGISTER, /* the value is register `count` plus offset */
	RECOVER_EXPRESSION,    /* the value is the result of `count` operations from `offset` on */
	RECOVER_AT_EXPRESSION, /* the value is stored at the address that they compute */
};

struct register_rule {
	uint8_t target; /* a register, by its DWARF number */
	uint8_t kind;
	uint16_t count;
	int32_t offset;
};

struct dwarf_op { /* of a DWARF expression */
	uint8_t code;
	uint64_t operand, second;
};

struct unwind_rule {
	struct register_rule cfa; /* the canonical frame address */
	/* Its first register rule in the pool; unlisted registers keep their values. */
	uint32_t first;
	uint8_t count;
	uint8_t link; /* the register that then holds the return address */
	bool known, outermost, signal_frame;
	bool switches; /* the caller may be on another stack */
};

/* Storage for the variable parts of rules.  Zero it to begin. */
struct rule_pool {
	PD_ARRAY(struct register_rule) registers;
	PD_ARRAY(struct dwarf_op) operations;
};
