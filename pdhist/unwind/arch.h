/* The architectures whose stacks can be unwound, on any host. */
#pragma once

#include "common/record/meta.h"
#include "pdhist/cfi/registers.h"

struct arch {
	uint8_t word_size, nr_registers;
	uint8_t sp;			/* by DWARF number */
	uint8_t sampled_pc;		/* by the kernel's number */
	uint8_t sampled[REGISTERS_MAX]; /* the kernel's number for each DWARF register */
	uint8_t cfa_bias;		/* the CFA less the caller's stack pointer */
	uint8_t link;	    /* the link register, if frame pointers can miss it; else 0 */
	uint8_t fp;	    /* the frame pointer, by DWARF number, where Go keeps one; else 0 */
	bool signs;	    /* pointer authentication may fill a return address's upper bits */
	bool finds_fp;	    /* see fp_search() */
	bool walks_quickly; /* see quick_unwinder.h */
	bool (*follow_frame_pointer)(struct unwind_state *s); /* for code that has no rules */
	bool (*leave_signal_frame)(struct unwind_state *s); /* likewise, in the vDSO; may be NULL */
};

/*
 * Choose by the recording's `uname -m`, or else this host's, and by a sample's ABI.  NULL if that
 * is unsupported.
 */
const struct arch *arch_find(const struct pd_meta *meta, uint64_t abi);
