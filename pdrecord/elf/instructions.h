/* Machine code for x86-64 and arm64, decoded as far as placing probes needs. */
#pragma once

#include "pdrecord/elf/binary.h"

enum flow {
	FLOW_NEXT,
	FLOW_CALL, /* also a system call; either may never come back */
	FLOW_RETURN,
	FLOW_JUMP,
	FLOW_BRANCH, /* a jump on a condition */
	FLOW_TRAP,
};

struct instruction {
	uint64_t address;
	uint64_t target; /* of a call or a jump; 0 if that is indirect */
	uint64_t data;	 /* a fixed address that it loads from or computes, or 0 */
	enum flow flow;
	uint8_t size;
	bool lowers_sp, raises_sp;
	uint16_t reg; /* Capstone's number of its first operand, if that is a register; or 0 */
	bool adds_registers;		     /* into that one */
	bool reads_table;		     /* it has a memory operand with an index */
	uint16_t writes_saved, stores_saved; /* sets of the registers that a callee must preserve */
	bool is_padding;
	bool is_locked;	     /* glibc jumps past that prefix while it has only one thread */
	bool can_be_probed;  /* the kernel accepts it, and runs it as the processor would */
	bool changes_inputs; /* it writes a register that an entry's probe reads */
};

struct instructions {
	struct instruction *items;
	size_t count, capacity;
};

/* Append those of so many bytes.  Gives the address of the first byte that was not decoded. */
uint64_t instructions_decode(const struct binary *b, uint64_t address, uint64_t size,
			     struct instructions *all);

extern const char *const instructions_lack; /* why nothing can be decoded, or NULL */
