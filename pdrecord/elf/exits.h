/*
 * The instructions by which a function ends.  A probe overwrites a byte, so these are given only if
 * each is certain to be an instruction, and not data or the middle of another.
 */
#pragma once

#include "pdrecord/elf/binary.h"

struct exit {
	uint64_t address;
	bool is_jump;	    /* else a return */
	bool is_shared;	    /* it is in the code of another function */
	uint64_t to;	    /* the function that it jumps to, which may be this one; or 0 */
	const char *import; /* or else that function's name; NULL if it jumps through a pointer */
	uint64_t next;	    /* where it goes on if a conditional jump is not taken; or 0 */
};

struct exits {
	uint64_t entry; /* as entry_find() gives it */
	PD_ARRAY(struct exit) all;
	bool clobbers; /* it changes a register that by the ABI it would have to preserve */
	char *problem; /* why they are not known, or NULL */
};

struct exits exits_find(struct binary *b, uint64_t function);
void exits_free(struct exits *exits);

/* The first instruction that can be probed while the arguments are still in place; or 0. */
uint64_t entry_find(const struct binary *b, uint64_t function);
